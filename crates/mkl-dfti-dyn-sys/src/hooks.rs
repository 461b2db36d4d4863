//! Where the core's search calls on this crate.

use std::ffi::c_void;
use std::path::PathBuf;

use dynload_core::vendor::{Hooks, Install, Reason, Verdict};
use dynload_core::{Error, Version};

use crate::start::{SET_INTERFACE, SET_THREADING};
use crate::{create, plan, release, start};

pub(crate) struct Mkl;

// SAFETY: the addresses are those of the same functions, in the interface layer of the same install, or
// of one of ours with the same signature.
unsafe impl Hooks for Mkl {
    fn file_version(&self, copy: &Install) -> Option<Version> {
        release::of_install(copy)
    }

    fn check(&self, copy: &Install) -> Verdict {
        plan::check(copy)
            .map_or_else(|problem| Verdict::Refused(Reason::new(problem.to_string())), |()| Verdict::Valid)
    }

    fn companions(&self, copy: &Install) -> Vec<PathBuf> {
        plan::files(copy)
    }

    fn can_run(&self, function: Option<&str>) -> bool {
        matches!(function, Some(SET_THREADING | SET_INTERFACE))
            || crate::load().is_ok_and(start::would_succeed)
    }

    fn prepare(&self, function: &str) -> Result<Option<*const c_void>, Error> {
        match function {
            // The dispatcher only records these choices, which must be possible before MKL starts.
            SET_THREADING | SET_INTERFACE => Ok(None),
            create::COMMIT => start::start(crate::load()?).map(|_| Some(create::commit_address())),
            _ => Ok(start::start(crate::load()?)?.address(function)),
        }
    }
}
