//! One copy of a library, and the files that belong with it.

mod context;
mod dependencies;
mod open;

use std::path::{Path, PathBuf};
use std::rc::Rc;

pub(crate) use context::Context;
pub(crate) use dependencies::{Plan, Resolver};
pub(crate) use open::{Opened, open_logged, open_planned};

use crate::error::Reason;
use crate::host::expand;
use crate::model::{Refusal, Request};
use crate::os::{self, Linkage};

/// Which copy of a library a file is.
#[derive(Clone)]
pub(crate) struct Identity {
    pub file: PathBuf,
    /// The name that the library gives itself, or failing that its file's.
    pub name: String,
    /// The major release in that name.
    pub major: Option<u32>,
}

/// One copy of a library with what lies around it, as a vendor crate's hooks see it.
pub struct Install {
    pub(crate) context: Rc<Context<'static>>,
    pub(crate) identity: Identity,
    pub(crate) may_open: bool,
}

/// Checks that a file is a whole library for this processor, without opening it.
///
/// # Errors
/// If it is not.
pub fn check(path: &Path) -> Result<(), Reason> {
    os::linkage(path).map(drop).map_err(Reason)
}

impl Install {
    /// The library's file.
    pub fn file(&self) -> &Path {
        &self.identity.file
    }

    /// The directory of that file.
    pub fn directory(&self) -> &Path {
        self.file().parent().unwrap_or(self.file())
    }

    /// The name that the library gives itself, or failing that its file's.
    pub fn name(&self) -> &str {
        &self.identity.name
    }

    /// The major release in that name.
    pub fn major(&self) -> Option<u32> {
        self.identity.major
    }

    /// The major release of the runtime that goes with this copy, if `Description::follows` has only one.
    pub fn runtime_major(&self) -> Option<u32> {
        let mut pairs = self.context.spec.runtime_majors.iter().filter(|pair| Some(pair.1) == self.major());
        pairs.next().filter(|_| pairs.next().is_none()).map(|pair| pair.0)
    }

    /// What the search was asked for.
    pub fn request(&self) -> &Request {
        &self.context.request
    }

    /// How to get the library on this machine, from `Platform::advice`.
    pub fn advice(&self) -> String {
        (self.context.platform.advice)()
    }

    /// False while a hook runs for a listing, which promises to open no library.
    pub fn may_open(&self) -> bool {
        self.may_open
    }

    /// The files that a template, as in a `Platform`, stands for, from the library's directory.
    pub fn files(&self, template: &str) -> Vec<PathBuf> {
        let mut files = expand(self.context.host, self.directory(), &[template]);
        files.retain(|file| self.context.host.exists(file));
        files
    }

    /// The file of a companion library: the one that the process has, this install's, or the one that the
    /// system's loader would give this library. Nothing is opened.
    ///
    /// # Errors
    /// If there is none, or only broken ones.
    pub fn find(&self, name: &str) -> Result<PathBuf, Reason> {
        let found = self.resolver().find(name, &os::linkage(self.file()).unwrap_or_default());
        found.map_err(Reason)?.ok_or(Reason(Refusal::Absent))
    }

    /// Checks a library, and all that it links to, as the system's loader alone would find those.
    /// Nothing is opened.
    ///
    /// # Errors
    /// If one of the files is broken or absent.
    pub fn check_with_dependencies(&self, file: &Path) -> Result<(), Reason> {
        let mut resolver = Resolver::new(&self.context, file, None);
        resolver.plan_needs(&os::linkage(file).map_err(Reason)?).map_err(Reason)?;
        match resolver.plan.absent.pop() {
            Some(name) => Err(Reason(Refusal::DependencyAbsent(name, None))),
            None => Ok(()),
        }
    }

    /// Loads a companion for good, with its dependencies from this install. Its symbols stay local.
    ///
    /// # Errors
    /// If one of the files is broken, or the system's loader refuses it.
    ///
    /// # Safety
    /// The file's initialisation code is run, so it must be one that the library itself would open.
    pub unsafe fn preload(&self, file: &Path) -> Result<(), Reason> {
        let mut resolver = self.resolver();
        // A file that is loaded already may have changed or gone since.
        let linkage = match os::linkage(file) {
            Err(_) if self.context.process().modules.iter().any(|it| it.path == file) => Linkage::default(),
            outcome => outcome.map_err(Reason)?,
        };
        resolver.plan_needs(&linkage).map_err(Reason)?;
        open_planned(&resolver, &resolver.plan, file).map(Opened::keep).map_err(Reason)
    }

    pub(crate) fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.context, self.file(), self.major())
    }
}
