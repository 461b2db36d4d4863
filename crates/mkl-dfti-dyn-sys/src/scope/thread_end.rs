//! Keeps `fork` from copying MKL while one of its callers' threads ends.
//!
//! For each thread that has used it, MKL's core has a destructor that takes every lock of its allocator. A
//! child that inherited them would spin for ever. A program cannot well avoid that moment, since neither
//! `thread::scope` nor Python's `join` waits for such destructors.

use std::ffi::{c_int, c_void};

use dynload_core::vendor::{module_holding, without_fork};
use once_cell::race::OnceBox;

type Destructor = unsafe extern "C" fn(*mut c_void);

/// The core's only destructor.
static MKLS: OnceBox<Destructor> = OnceBox::new();

/// Stands in for `pthread_key_create`. OpenMP's destructors are left alone: they wait for locks that
/// OpenMP's own fork handler holds.
pub(super) unsafe extern "C" fn key_create(
    key: *mut libc::pthread_key_t,
    mut destructor: Option<Destructor>,
) -> c_int {
    if let Some(theirs) = destructor
        && is_in_the_core(theirs)
        && MKLS.set(Box::new(theirs)).is_ok()
    {
        destructor = Some(destroy_without_fork);
    }
    // SAFETY: the key is the caller's, and this code is never unloaded.
    unsafe { libc::pthread_key_create(key, destructor) }
}

unsafe extern "C" fn destroy_without_fork(value: *mut c_void) {
    if let Some(destroy) = MKLS.get() {
        // SAFETY: the value belongs to the key that this destructor was given for.
        without_fork(|| unsafe { destroy(value) });
    }
}

fn is_in_the_core(function: Destructor) -> bool {
    let file = module_holding(function as *const c_void).unwrap_or_default();
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libmkl_core"))
}
