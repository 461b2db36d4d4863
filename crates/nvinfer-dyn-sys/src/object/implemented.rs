//! A Rust value that C++ takes for an instance of one of its abstract classes.

use core::{
    fmt,
    marker::PhantomData,
    mem::MaybeUninit,
    ops::Deref,
    panic::AssertUnwindSafe,
    ptr,
    sync::atomic::{AtomicBool, Ordering},
};
use std::sync::Arc;

use dynload_core::vendor::{log, pin_this_code};

use super::{
    call::FREE,
    convert::Misfit,
    layout::MSVC,
    table::{Function, Table},
};
use crate::reports::report;

/// A C++ object of the class `I`, whose methods are those of a Rust value.
///
/// Each interface has a trait and an `implement` function, which makes one of these:
///
/// ```no_run
/// use core::ffi::c_char;
/// use nvinfer_dyn_sys::{Error, IExecutionContext, IProfiler, Profiler};
/// use std::sync::Mutex;
///
/// struct Total(Mutex<f32>);
///
/// impl Profiler for Total {
///     unsafe fn reportLayerTime(&self, _layer: *const c_char, ms: f32) {
///         *self.0.lock().unwrap() += ms;
///     }
/// }
///
/// unsafe fn profile(context: &IExecutionContext, run: impl Fn()) -> Result<f32, Error> {
///     let total = IProfiler::implement(Total(Mutex::new(0.0)))?;
///     unsafe { context.setProfiler(total.as_ptr())? };
///     run();
///     Ok(*total.0.lock().unwrap())
/// }
/// ```
///
/// # How long it lives
/// Dropping this handle never frees the object under TensorRT. The value is dropped once the handle
/// is gone and C++ has deleted or destroyed the object, as TensorRT does with the plugins that it
/// gets from `clone` or a creator. It never does with the others, such as allocators: those stay for
/// the life of the process, unless you [`reclaim`](Self::reclaim) them. A `cdylib` that has made
/// one stays loaded.
///
/// # How it is called
/// - From any thread, with what the C++ method would get. A reference is a pointer, which is valid
///   during the call. The types are the same on every release, except behind a `void` pointer: on
///   TensorRT 8, the data of a `kDIMS` plugin field has 32-bit extents.
/// - The methods that only describe the interface, such as `getInterfaceInfo`, are supplied. So are
///   `getCapabilityInterface`, and `destroy`, which runs `Drop`.
/// - A panic stops at the border. C++ then gets `false`, -1, a size of 0, a rank of -1, an empty
///   string, no fields or null, as it does for a result that the release cannot hold. The method of
///   TensorRT's that this thread is inside then returns an error.
pub struct Implemented<I, T>(Arc<Instance<T>>, PhantomData<fn() -> I>);

struct Instance<T> {
    /// The object itself, then its capabilities.
    faces: Vec<Face<T>>,
    /// Whether C++ still has its own count of the `Arc`.
    held: AtomicBool,
    value: T,
}

/// What C++ has a pointer to.
#[repr(C)]
pub(crate) struct Face<T> {
    /// Points into `table`. C++ reads only this field, so it must come first.
    vtable: *const Function,
    table: Table,
    instance: *const Instance<T>,
}

// SAFETY: the pointers lead to functions, to a table that is never written again, and to the
// instance, which is shared as through an `Arc`.
unsafe impl<T: Send + Sync> Send for Face<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Face<T> {}

impl<I, T> Implemented<I, T> {
    pub(crate) fn new(value: T, tables: Vec<Table>) -> Self {
        pin_this_code();
        let instance = Arc::new_cyclic(|own| {
            let face = |table: Table| Face { vtable: table.as_ptr(), table, instance: own.as_ptr() };
            Instance { faces: tables.into_iter().map(face).collect(), held: AtomicBool::new(true), value }
        });
        // This count is C++'s.
        core::mem::forget(Arc::clone(&instance));
        Self(instance, PhantomData)
    }

    /// The C++ object, to pass to a method or to return from one.
    pub fn as_ptr(&self) -> *mut I {
        self.0.faces.as_ptr().cast_mut().cast()
    }

    /// Frees the C++ object, and gives the value back.
    ///
    /// # Safety
    /// Nothing may use the object's pointer again: whatever was given it must be gone, or be done
    /// with it.
    pub unsafe fn reclaim(self) -> T {
        // SAFETY: the face is alive, and the caller promises the rest.
        unsafe { destroy(self.0.faces.as_ptr()) };
        Arc::into_inner(self.0).expect("the handle has the only other count").value
    }
}

impl<I, T> Deref for Implemented<I, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<I, T> fmt::Debug for Implemented<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Implemented").field(&self.as_ptr()).finish()
    }
}

/// Runs the user's code where unwinding would cross into C++. `None` if it panicked, which the
/// panic hook has then reported.
pub(crate) fn contained<T>(code: impl FnOnce() -> T) -> Option<T> {
    // Dropping the payload could panic again.
    std::panic::catch_unwind(AssertUnwindSafe(code)).map_err(core::mem::forget).ok()
}

/// Runs a trait's method for C++, which gets `failure` if it panics or a value cannot be converted.
///
/// # Safety
/// The face must be alive.
pub(crate) unsafe fn answer<T, R>(
    face: *const Face<T>,
    name: &str,
    failure: R,
    method: impl FnOnce(&T) -> Result<R, Misfit>,
) -> R {
    // SAFETY: the caller's promise, and an instance outlives its faces.
    let value = unsafe { &(*(*face).instance).value };
    let why = match contained(|| method(value)) {
        Some(Ok(result)) => return result,
        Some(Err(misfit)) => misfit.error(name).to_string(),
        None => format!("{name} panicked"),
    };
    // TensorRT cannot be told that a method with no result failed, but the call that led here can.
    report(&why);
    contained(|| log::error!("{why}"));
    failure
}

/// `getCapabilityInterface`
///
/// # Safety
/// The face must be alive.
pub(crate) unsafe extern "C" fn capability<T>(face: *const Face<T>, kind: i32) -> *const Face<T> {
    // SAFETY: the caller's promise, and an instance outlives its faces.
    let faces = unsafe { &(*(*face).instance).faces };
    usize::try_from(kind).ok().and_then(|kind| faces.get(kind + 1)).map_or(ptr::null(), ptr::from_ref)
}

/// Gives up C++'s count of the instance.
///
/// # Safety
/// The face must be alive, and C++ must not use it again.
pub(crate) unsafe extern "C" fn destroy<T>(face: *const Face<T>) {
    // SAFETY: the caller's promise. `held` lets only one caller take the count that `new` left.
    unsafe {
        let instance = (*face).instance;
        if (*instance).held.swap(false, Ordering::AcqRel) {
            contained(|| drop(Arc::from_raw(instance)));
        }
    }
}

/// The deleting destructor. Only MSVC passes flags to it, and reads a result.
///
/// # Safety
/// As for [`destroy`].
pub(crate) unsafe extern "C" fn delete<T>(face: *const Face<T>, flags: MaybeUninit<u32>) -> *const Face<T> {
    // SAFETY: the caller's promise, and MSVC does pass the flags.
    unsafe {
        if !MSVC || flags.assume_init() & FREE != 0 {
            destroy(face);
        }
    }
    face
}
