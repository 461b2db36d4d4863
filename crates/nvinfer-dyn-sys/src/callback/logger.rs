//! `ILogger`, which every factory needs.

use core::{
    cell::RefCell,
    ffi::{c_char, c_void},
    fmt, ptr,
};
use std::sync::OnceLock;

use dynload_core::vendor::{log, pin_this_code};

use super::{
    contained,
    interface::{Function, Identity, Instance},
    text,
};
use crate::{Error, ILogger, Severity, object::slots};

type Sink = Box<dyn Fn(Severity, &str) + Send + Sync>;

/// Receives TensorRT's messages.
///
/// TensorRT keeps a global pointer to a logger that it was given, and may go on using that one
/// when it is given another. So a logger is never freed: make one, and copy this handle.
/// For the same reason, a `cdylib` that has made one stays loaded.
#[derive(Clone, Copy)]
pub struct Logger(&'static Instance<Sink>);

impl Logger {
    /// A logger that calls `sink`, from any thread. If `sink` panics, that message is dropped.
    ///
    /// # Errors
    /// If TensorRT cannot be loaded, or is a release that we do not know.
    pub fn new(sink: impl Fn(Severity, &str) + Send + Sync + 'static) -> Result<Self, Error> {
        let identity = Identity {
            name: c"ILogger",
            language: slots::ILogger_getAPILanguage,
            info: slots::ILogger_getInterfaceInfo,
        };
        let methods = [(slots::ILogger_log, receive as Function)];
        let instance = Instance::<Sink>::new(identity, &methods, Box::new(sink))?;
        pin_this_code();
        Ok(Self(Box::leak(Box::new(instance))))
    }

    /// The logger that forwards to the `log` crate, with the target `tensorrt`.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn to_log() -> Result<Self, Error> {
        static SHARED: OnceLock<Logger> = OnceLock::new();
        if let Some(logger) = SHARED.get() {
            return Ok(*logger);
        }
        let logger = Self::new(|severity, message| {
            let level = match severity {
                Severity::kINTERNAL_ERROR | Severity::kERROR => log::Level::Error,
                Severity::kWARNING => log::Level::Warn,
                Severity::kINFO => log::Level::Info,
                _ => log::Level::Debug,
            };
            log::log!(target: "tensorrt", level, "{message}");
        })?;
        Ok(*SHARED.get_or_init(|| logger))
    }

    /// The C++ object, which is valid for the life of the process.
    pub fn as_ptr(self) -> *mut ILogger {
        ptr::from_ref(self.0).cast_mut().cast()
    }
}

impl fmt::Debug for Logger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Logger").field(&self.as_ptr()).finish()
    }
}

thread_local! {
    /// Kept by thread and not by logger, as TensorRT may report to an earlier logger.
    #[allow(clippy::missing_const_for_thread_local, reason = "it is const, which clippy misses on Android")]
    static ERRORS: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs a factory, and returns the errors that it logs too, each on a new, indented line.
pub(crate) fn errors_during(factory: &dyn Fn() -> *mut c_void) -> (*mut c_void, String) {
    let swap = |errors| ERRORS.try_with(|cell| cell.replace(errors)).ok().flatten();
    let outer = swap(Some(String::new()));
    let object = factory();
    (object, swap(outer).unwrap_or_default())
}

/// # Safety
/// `message` must be null or a C string.
unsafe extern "C" fn receive(this: &Instance<Sink>, severity: Severity, message: *const c_char) {
    // SAFETY: the caller's promise.
    let message = unsafe { text(message) }.unwrap_or_default();
    if matches!(severity, Severity::kINTERNAL_ERROR | Severity::kERROR) {
        // TensorRT also logs from exit handlers, when thread-locals are gone.
        let _ = ERRORS.try_with(|cell| {
            if let Some(errors) = &mut *cell.borrow_mut() {
                errors.push_str("\n  ");
                errors.push_str(message.trim_ascii_end());
            }
        });
    }
    contained(|| (this.state)(severity, &message));
}
