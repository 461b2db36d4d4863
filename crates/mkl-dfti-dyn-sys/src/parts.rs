//! The files of one install.
//!
//! `libmkl_rt` is only a dispatcher. It opens its parts on first use, and ends the process if one fails.

use std::ffi::c_int;
use std::path::{Path, PathBuf};

use dynload_core::vendor::{Install, Os, check, is_same_file, module_named};

use crate::layers::{INTERFACE_PARTS, Interface};
use crate::problem::Problem;

pub(crate) const CORE: &str = "core";

/// Where a dispatcher's parts lie, and what they are called.
pub(crate) struct Parts<'a> {
    pub install: &'a Install,
    /// Set if the library is no dispatcher, but this interface layer, to which a neighbour has linked.
    pub interface: Option<Interface>,
    directory: PathBuf,
    prefix: &'a str,
    suffix: String,
}

impl<'a> Parts<'a> {
    /// `None` for a library that was linked with all that it needs, as by MKL's custom builder.
    pub fn of(install: &'a Install) -> Option<Self> {
        let is_named = |part: &&str| install.name().contains(&format!("mkl_{part}"));
        let interface = INTERFACE_PARTS.iter().position(is_named).filter(|_| Os::CURRENT == Os::Linux);
        let (prefix, suffix) = split_name(install.name(), interface.map_or("rt", |at| INTERFACE_PARTS[at]))?;
        let interface = interface.map(|at| Interface(at as c_int));
        let mut parts = Self { install, interface, directory: install.directory().into(), prefix, suffix };
        // A neighbour may have opened the dispatcher through a link in another directory.
        if !parts.path(CORE).exists()
            && module_named(install.name()).is_some()
            && let Ok(target) = install.file().canonicalize()
        {
            parts.directory = target.parent()?.into();
        }
        Some(parts)
    }

    pub fn name(&self, part: &str) -> String {
        format!("{}mkl_{part}{}", self.prefix, self.suffix)
    }

    pub fn path(&self, part: &str) -> PathBuf {
        self.directory.join(self.name(part))
    }

    /// Fails unless the part is there and valid.
    pub fn require(&self, part: &str) -> Result<(), Problem> {
        let path = self.path(part);
        check(&path).map_err(|reason| Problem::Part(path, reason))
    }

    /// Whether the part is there. A broken one is an error, since MKL would map it and crash.
    pub fn has(&self, part: &str) -> Result<bool, Problem> {
        match self.require(part) {
            Err(Problem::Part(_, reason)) if reason.is_absent() => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Loads the runtime of a threading layer.
    pub fn preload(&self, runtime: &Path) -> Result<(), Problem> {
        // SAFETY: it is the file that MKL's layer would open, or the one that stands for it in the process.
        unsafe { self.install.preload(runtime) }.map_err(|reason| Problem::Part(runtime.into(), reason))
    }

    /// Whether a loaded file is this install's part.
    pub fn is(&self, part: &str, loaded: &Path) -> bool {
        is_same_file(&self.path(part), loaded)
    }
}

/// What stands before and after a part's name in its file's. A wheel may have added `-<hash>` to the
/// dispatcher's, but that still asks for its parts by the names that Intel gave them.
fn split_name<'a>(name: &'a str, part: &str) -> Option<(&'a str, String)> {
    let (prefix, rest) = name.split_once(&format!("mkl_{part}"))?;
    let pieces = rest.split('.').map(|piece| piece.split_once('-').map_or(piece, |(plain, _hash)| plain));
    Some((prefix, pieces.collect::<Vec<_>>().join(".")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn parts_are_named_after_the_dispatcher_without_a_wheels_hash() {
        for (dispatcher, core) in [
            ("libmkl_rt.so", "libmkl_core.so"),
            ("libmkl_rt-0a1b2c3d.so.2", "libmkl_core.so.2"),
            ("libmkl_rt.2.dylib", "libmkl_core.2.dylib"),
            ("mkl_rt.3-0a1b2c3d.dll", "mkl_core.3.dll"),
        ] {
            let (prefix, suffix) = super::split_name(dispatcher, "rt").unwrap();
            assert_eq!(format!("{prefix}mkl_core{suffix}"), core);
        }
    }
}
