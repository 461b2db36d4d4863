//! Opening a library, and reading its exports.

use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

use super::{native, was_forked_while_loading, without_fork};
use crate::model::{Cause, LoaderError};

/// How to open a library.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// By its absolute path.
    Path,
    /// By a name that the system's loader resolves.
    Name,
    /// Only if the process has it already.
    Resident,
}

/// An open library. Dropping it closes the library.
pub(crate) struct Handle(Option<libloading::Library>);

impl Handle {
    /// Never closes the library: it may have started threads or registered exit handlers.
    pub fn keep(self) {
        std::mem::forget(self);
    }

    /// The address of an export, or null.
    pub fn address(&self, name: &str) -> *const c_void {
        // SAFETY: the symbol is read as an untyped address.
        match self.0.as_ref().map(|library| unsafe { library.get::<*const c_void>(name) }) {
            Some(Ok(symbol)) => *symbol,
            _ => std::ptr::null(),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        without_fork(|| self.0 = None);
    }
}

pub(crate) fn open(path: &Path, mode: Mode) -> Result<Handle, LoaderError> {
    if was_forked_while_loading() {
        return Err(LoaderError {
            message: "it was not opened".into(),
            cause: Some(Cause::ForkedWhileLoading),
        });
    }
    // SAFETY: this runs the library's constructors. The file is either one that the machine
    // offers under the library's name, which a linked program would trust too, or one that the
    // caller of an `unsafe` function vouched for.
    match without_fork(|| unsafe { native::open(path, mode) }) {
        Ok(library) => Ok(Handle(Some(library))),
        Err(error) => {
            let message = error.source().unwrap_or(&error).to_string();
            Err(LoaderError { cause: native::cause(&message, path), message })
        }
    }
}
