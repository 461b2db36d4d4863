//! C++ interfaces implemented by Rust closures.

mod interface;
mod logger;
mod progress;

use core::{
    ffi::{CStr, c_char},
    panic::AssertUnwindSafe,
};
use std::borrow::Cow;

pub use logger::Logger;
pub(crate) use logger::errors_during;
pub use progress::{Progress, ProgressMonitor};

/// Runs the user's code where unwinding would cross into C++. `None` if it panicked, which the
/// panic hook has then reported.
fn contained<T>(code: impl FnOnce() -> T) -> Option<T> {
    // Dropping the payload could panic again.
    std::panic::catch_unwind(AssertUnwindSafe(code)).map_err(core::mem::forget).ok()
}

/// # Safety
/// `text` must be null, or a C string that outlives the result.
unsafe fn text<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}
