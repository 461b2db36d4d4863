//! Turns any `false` or null into an [`Error`], where it would otherwise be a question's answer.

use core::panic::Location;

use crate::{Delete, Error, ErrorKind, Owned, product, reports::with_detail};

/// What a method returns to say whether it worked: a `bool`, or a pointer.
pub trait Verdict: sealed::Sealed {
    /// What is left of it after success: nothing, or the pointer.
    type Success;

    #[doc(hidden)]
    fn success(self) -> Option<Self::Success>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bool {}
    impl<T> Sealed for *const T {}
    impl<T> Sealed for *mut T {}
}

impl Verdict for bool {
    type Success = ();

    fn success(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Verdict for *const T {
    type Success = Self;

    fn success(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }
}

impl<T> Verdict for *mut T {
    type Success = Self;

    fn success(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }
}

/// Calls a method, and makes an error of a `false` or a null from it.
///
/// A method that acts, such as `setInputShape`, does that by itself. This is for a question whose
/// "no" the program cannot go on with.
///
/// ```no_run
/// use nvinfer_dyn_sys::{Error, IExecutionContext, checked};
///
/// unsafe fn require_shapes(context: &IExecutionContext) -> Result<(), Error> {
///     checked(|| unsafe { context.allInputDimensionsSpecified() })
/// }
/// ```
///
/// # Errors
/// The method's own, or one of the kind [`Failed`](ErrorKind::Failed). A failure has the caller's
/// file and line.
#[track_caller]
pub fn checked<V: Verdict>(call: impl FnOnce() -> Result<V, Error>) -> Result<V::Success, Error> {
    located(call().map(V::success))
}

impl<T: Delete> Owned<T> {
    /// Takes over the new object that a method such as `createNetworkV2` returns.
    ///
    /// # Errors
    /// As for [`checked`].
    ///
    /// # Safety
    /// As for [`from_raw`](Self::from_raw).
    #[track_caller]
    pub unsafe fn checked(call: impl FnOnce() -> Result<*mut T, Error>) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        located(call().map(|object| unsafe { Self::from_raw(object) }))
    }
}

#[track_caller]
fn located<T>(outcome: Result<Option<T>, Error>) -> Result<T, Error> {
    match outcome {
        Ok(Some(success)) => Ok(success),
        other => Err(failed(other.err(), Location::caller())),
    }
}

#[cold]
fn failed(error: Option<Error>, caller: &Location<'_>) -> Error {
    let no = || Error::new(ErrorKind::Failed, format_args!("{} gave false or null", product::describe()));
    with_detail(error.unwrap_or_else(no), &format!("The call is at {caller}."))
}
