//! The one way in which a vendor crate adds its own code to the search.

use std::ffi::c_void;
use std::path::PathBuf;

use crate::error::{Error, Reason};
use crate::install::Install;
use crate::model::{Request, Version};

/// What the search makes of one copy of a library. Each text is a clause about that copy, such as
/// "it is built for CUDA 13".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing is known against the copy.
    Valid,
    /// The copy is valid, and the user is told this if it is loaded.
    Warning(String),
    /// The copy would load, but is unlikely to work on this machine. The search goes on, and comes back
    /// to it, with this warning, only if it finds no better.
    LastResort(String),
    /// The copy is not used.
    Refused(Reason),
}

/// What a description's data cannot say of a library. The methods stand in the order in which they
/// are called, and each does nothing by default.
///
/// # Safety
/// Safe code runs the files that `adjust` leads the search to, and calls the addresses that `prepare`
/// returns. Those must be the library's files, and functions with the bound signatures.
#[allow(unused_variables)]
pub unsafe trait Hooks: Sync {
    /// Completes a request before the search starts.
    ///
    /// # Errors
    /// If the search is pointless. The error is that of `load()`.
    fn adjust(&self, request: &mut Request) -> Result<(), Error> {
        Ok(())
    }

    /// Reads a copy's version from its files, for a library that must not be asked before it is chosen.
    /// Where this does not tell, a copy that may be too old is opened, asked, and closed again.
    fn file_version(&self, copy: &Install) -> Option<Version> {
        None
    }

    /// Judges a copy that has passed the core's own checks, before it is opened.
    fn check(&self, copy: &Install) -> Verdict {
        Verdict::Valid
    }

    /// Judges a copy that has just been opened. `export` gives the address of a function, or null.
    ///
    /// # Errors
    /// If the copy is to be closed again, and the search is to go on.
    fn check_opened(&self, copy: &Install, export: &dyn Fn(&str) -> *const c_void) -> Result<(), Reason> {
        Ok(())
    }

    /// The files that the loaded copy opens by itself, for `Loaded::companions`.
    fn companions(&self, copy: &Install) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Tells, with no effects, whether `prepare` would succeed for a function. With `None`, it tells that
    /// for the library's functions at large. `is_available` asks this.
    fn can_run(&self, function: Option<&str>) -> bool {
        true
    }

    /// Does the work that must wait until the loaded library is used. It runs when a function is first
    /// handed out, once for each function and racing thread. An address replaces the file's own export.
    ///
    /// # Errors
    /// If the function cannot run. The error is that of `Symbol::get`.
    fn prepare(&self, function: &str) -> Result<Option<*const c_void>, Error> {
        Ok(None)
    }
}

pub(crate) struct NoHooks;

// SAFETY: the default methods name no file and no address.
unsafe impl Hooks for NoHooks {}
