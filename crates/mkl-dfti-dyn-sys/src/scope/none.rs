//! Outside Linux each import names its library, so MKL needs no scope: the dispatcher opens the parts.

use std::ffi::c_void;
use std::path::{Path, PathBuf};

use crate::parts::Parts;
use crate::problem::Problem;

pub(crate) struct Scope;

impl Scope {
    pub fn open(_: &Parts<'_>, _: Vec<PathBuf>, _: bool) -> Result<Self, Problem> {
        Ok(Self)
    }

    pub fn address(&self, _: &str) -> Option<*const c_void> {
        None
    }
}

pub(crate) fn holds(_: &Parts<'_>) -> bool {
    false
}

pub(crate) fn open_openmp(parts: &Parts<'_>, runtime: &Path, _: &str) -> Result<(), Problem> {
    parts.preload(runtime)
}
