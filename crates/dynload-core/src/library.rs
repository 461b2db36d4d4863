//! A library's state in the process: not loaded yet, or loaded for good.

use std::env;
use std::path::Path;

use log::Level;
use once_cell::race::OnceBox;

use crate::description::Description;
use crate::error::{Attempt, Error, ErrorKind, Failure, Reason, log, printable};
use crate::hooks::Verdict;
use crate::host::{Host, Machine};
use crate::install::Context;
use crate::loaded::{AskVersion, Loaded};
use crate::model::{Cause, Origin, Refusal, Request, Version};
use crate::os;
use crate::pipeline::{Search, each_candidate};

/// One library, as a static of its vendor crate.
///
/// No lock is held while a file is opened, or a constructor that calls `load()` could deadlock
/// against the system loader's lock. Threads may search side by side, and the first to finish wins.
#[must_use]
pub struct Library {
    pub(crate) description: Description,
    pub(crate) ask_version: AskVersion,
    loaded: OnceBox<Loaded>,
}

impl Library {
    /// A library that has not been loaded.
    pub const fn new(description: Description) -> Self {
        Self { description, ask_version: |_| None, loaded: OnceBox::new() }
    }

    /// How to ask an open copy for its version. Use [`Loaded::export`], not the generated statics.
    pub const fn version(mut self, ask: fn(&Loaded) -> Option<Version>) -> Self {
        self.ask_version = ask;
        self
    }

    /// The library, if it has been loaded.
    #[inline]
    pub fn loaded(&'static self) -> Option<&'static Loaded> {
        self.loaded.get()
    }

    /// The library, which is searched for unless it has been loaded.
    ///
    /// # Errors
    /// If there is no usable copy.
    #[inline]
    pub fn load(&'static self) -> Result<&'static Loaded, Error> {
        match self.loaded() {
            Some(loaded) => Ok(loaded),
            None => self.find(Request::default()),
        }
    }

    /// Whether the library loads, and its vendor crate knows nothing that keeps it from running.
    pub fn is_available(&'static self) -> bool {
        self.load().is_ok() && self.description.hooks.can_run(None)
    }

    /// The library at `path`.
    ///
    /// # Errors
    /// If the path leads to no usable copy, or another file is already in use.
    ///
    /// # Safety
    /// The file must be a release of the described library.
    pub unsafe fn load_from(&'static self, path: &Path) -> Result<&'static Loaded, Error> {
        let request = Request { path: Some((Origin::LoadFrom, path.into())), ..Request::default() };
        let loaded = self.find(request.clone())?;
        let mut is_there = false;
        each_candidate(&self.context(request)?, &mut |candidate| {
            is_there = os::is_same_file(&candidate.path, loaded.path());
            is_there
        });
        if is_there {
            return Ok(loaded);
        }
        Err(Error::new(
            ErrorKind::AlreadyLoaded,
            format_args!(
                "{} cannot be loaded from {}: {} is already in use, and a process keeps one copy.\n\
                 To fix it, call load_from before anything else of this crate.",
                self.description.spec.name,
                printable(&path.display()),
                printable(&loaded.path().display())
            ),
        ))
    }

    /// The copy in use, or else the best that a vendor crate's request allows.
    ///
    /// # Errors
    /// If there is no usable copy.
    ///
    /// # Safety
    /// A file with the library's name in the install of [`Request::beside`] must be a release of it.
    pub unsafe fn load_with(&'static self, request: Request) -> Result<&'static Loaded, Error> {
        self.find(request)
    }

    pub(crate) fn find(&'static self, request: Request) -> Result<&'static Loaded, Error> {
        if let Some(loaded) = self.loaded() {
            return Ok(loaded);
        }
        let search = Search::run(&self.description, self.context(request)?, Some(self.ask_version));
        let mut attempts = Vec::new();
        for (candidate, verdict) in search.verdicts {
            let refusal = match verdict {
                Verdict::Refused(Reason(refusal)) => refusal,
                Verdict::LastResort(warning) => Refusal::Vendor(warning),
                Verdict::Valid | Verdict::Warning(_) => continue,
            };
            attempts.push(Attempt::new(candidate.path, candidate.origin, refusal));
        }
        if let Some(loaded) = search.loaded {
            return Ok(self.publish(Loaded { passed_over: attempts, ..loaded }, search.log.warnings));
        }
        // Another thread may have succeeded where this one did not.
        self.loaded().ok_or_else(|| {
            Error::after_search(Failure {
                spec: search.context.spec,
                platform: search.context.platform,
                request: search.context.request.clone(),
                log: search.log,
                refused: attempts,
                cause: search.blocker.or_else(|| os::is_out_of_descriptors().then_some(Cause::NoDescriptors)),
                ignored_variables: os::is_privileged(),
            })
        })
    }

    /// Completes a request with the user's variable and the vendor crate's hook.
    pub(crate) fn context(&'static self, mut request: Request) -> Result<Context<'static>, Error> {
        if let (None, Some(variable)) = (&request.path, self.description.spec.variable) {
            request.path = Machine.var(variable).map(|value| (Origin::Variable(variable), value.into()));
        }
        self.description.hooks.adjust(&mut request)?;
        Ok(Context::new(&self.description.spec, request, &Machine))
    }

    fn publish(&'static self, found: Loaded, mut warnings: Vec<String>) -> &'static Loaded {
        let outcome = self.loaded.set(Box::new(found));
        let loaded = self.loaded().expect("this thread or another has set it");
        if let Err(loser) = outcome {
            // The copy that lost the race stays mapped, since it may have started threads.
            loser.opened.keep();
            return loaded;
        }
        let spec = &self.description.spec;
        for warning in loaded.warnings() {
            log(Level::Warn, format_args!("{}: {warning}", spec.name));
        }
        if os::is_privileged() && spec.variable.and_then(env::var_os).is_some() {
            warnings.push(Failure::IGNORED_VARIABLES.into());
        }
        for warning in warnings {
            loaded.warn(warning);
        }
        log(
            Level::Info,
            format_args!("{}: loaded {} ({})", spec.name, loaded.path().display(), loaded.origin),
        );
        loaded
    }
}
