//! Calls a C++ virtual function as the C function that it is underneath.

use core::{
    cell::UnsafeCell,
    ffi::c_void,
    marker::PhantomPinned,
    mem::{MaybeUninit, transmute},
};

use super::layout::{Layout, MSVC, lacks};
use crate::Error;

/// The start of a C++ object, which may change behind a shared reference and must not move.
#[repr(C)]
pub(crate) struct Object(UnsafeCell<[u8; 0]>, PhantomPinned);

// SAFETY: nothing can be done with an `Object` but call an unsafe method, whose caller answers
// for TensorRT's rules on threads.
unsafe impl Sync for Object {}

/// A virtual function, and the `this` that it expects.
pub(crate) struct Target {
    this: *mut c_void,
    function: *const c_void,
}

/// # Safety
/// `object` must be a live instance of the class that `row` belongs to.
unsafe fn resolve(object: *mut c_void, row: u16, name: &str) -> Result<Target, Error> {
    let slot = Layout::current(name)?.slot(row).ok_or_else(|| lacks(name))?;
    // SAFETY: the slot is from this release's headers. They say that the field holds a pointer to
    // a polymorphic object, whose first word points to a table with this entry.
    unsafe {
        let this = match slot.field {
            0 => object,
            field => *object.cast::<*mut c_void>().add(field),
        };
        let table = *this.cast::<*const *const c_void>();
        Ok(Target { this, function: *table.add(slot.index) })
    }
}

/// Calls the method in `row`, which returns nothing, a number or a pointer.
///
/// # Safety
/// As for [`resolve`], and `A` and `R` must be the method's own types.
#[inline]
pub(crate) unsafe fn call<A: Arguments, R>(
    object: &Object,
    row: u16,
    name: &str,
    arguments: A,
) -> Result<R, Error> {
    // SAFETY: the caller's promise.
    unsafe { Ok(arguments.pass(resolve(object.0.get().cast(), row, name)?)) }
}

/// Calls a method that returns a struct. MSVC returns even a small one through a pointer, and
/// passes that after `this`, where a C function would have it first.
///
/// # Safety
/// As for [`call`].
#[inline]
pub(crate) unsafe fn call_for_struct<A: Arguments, R>(
    object: &Object,
    row: u16,
    name: &str,
    arguments: A,
) -> Result<R, Error> {
    // SAFETY: the caller's promise. Under MSVC the method has written its result on return.
    unsafe {
        let target = resolve(object.0.get().cast(), row, name)?;
        if !MSVC {
            return Ok(arguments.pass(target));
        }
        let mut result = MaybeUninit::uninit();
        arguments.pass_after(target, result.as_mut_ptr());
        Ok(result.assume_init())
    }
}

/// C++'s `delete`, given the row of the class's destructor.
///
/// # Safety
/// As for [`resolve`], and nothing may use the object afterwards.
pub(crate) unsafe fn delete(object: *mut c_void, row: u16, name: &str) -> Result<(), Error> {
    /// MSVC has one destructor, which frees the memory only if asked to.
    const FREE: u32 = 1;
    // SAFETY: the caller's promise, and these are the two ABIs' deleting destructors.
    unsafe {
        let target = resolve(object, row, name)?;
        if MSVC { (FREE,).pass::<()>(target) } else { ().pass::<()>(target) }
    }
    Ok(())
}

/// A tuple of a method's arguments.
pub(crate) trait Arguments {
    /// # Safety
    /// The target must take these arguments and return an `R`.
    unsafe fn pass<R>(self, target: Target) -> R;

    /// # Safety
    /// The target must take `result`, then these arguments.
    unsafe fn pass_after<R>(self, target: Target, result: *mut R);
}

macro_rules! arguments {
    ($($A:ident)*) => {
        #[allow(non_snake_case)]
        impl<$($A),*> Arguments for ($($A,)*) {
            #[inline]
            unsafe fn pass<R>(self, target: Target) -> R {
                type Function<R, $($A),*> = unsafe extern "C" fn(*mut c_void, $($A),*) -> R;
                let ($($A,)*) = self;
                // SAFETY: the caller's promise. Both ABIs pass `this` as a first argument.
                unsafe {
                    let function = transmute::<*const c_void, Function<R, $($A),*>>(target.function);
                    function(target.this, $($A),*)
                }
            }

            #[inline]
            unsafe fn pass_after<R>(self, target: Target, result: *mut R) {
                type Function<R, $($A),*> = unsafe extern "C" fn(*mut c_void, *mut R, $($A),*);
                let ($($A,)*) = self;
                // SAFETY: the caller's promise.
                unsafe {
                    let function = transmute::<*const c_void, Function<R, $($A),*>>(target.function);
                    function(target.this, result, $($A),*)
                }
            }
        }
        arguments!(@shorter $($A)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($A:ident)*) => { arguments!($($A)*); };
}

arguments!(A B C D E F G H I J K L);
