//! A library that is in use.

use std::ffi::c_void;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use log::Level;
use once_cell::race::OnceBox;

use crate::description::Description;
use crate::error::{Attempt, log, printable};
use crate::host::Machine;
use crate::install::{Context, Identity, Install, Opened};
use crate::model::{Origin, Request, Version};
use crate::os::{self, Mode, without_fork};

/// How a vendor crate asks an open copy for its version.
pub(crate) type AskVersion = fn(&Loaded) -> Option<Version>;

/// A library that has been loaded. It stays loaded for the life of the process.
pub struct Loaded {
    pub(crate) description: &'static Description,
    pub(crate) ask_version: AskVersion,
    pub(crate) opened: Opened,
    pub(crate) identity: Identity,
    pub(crate) origin: Origin,
    /// The copies that the search met first.
    pub(crate) passed_over: Vec<Attempt>,
    pub(crate) version: OnceBox<Version>,
    pub(crate) warnings: Mutex<Vec<String>>,
}

impl Loaded {
    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.identity.file
    }

    /// The step of the search that found it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The release, which the library is asked for on the first call, or `None` if it does not say.
    pub fn version(&self) -> Option<Version> {
        if self.version.get().is_none() {
            // A thread that lost this race had the same answer.
            _ = self.version.set(Box::new((self.ask_version)(self)?));
        }
        self.version.get().copied()
    }

    /// The bound functions that this release lacks.
    pub fn missing_functions(&self) -> Vec<&'static str> {
        let mut missing = Vec::new();
        for &function in self.description.spec.functions {
            if !self.exports(self.export_name(function)) {
                missing.push(function);
            }
        }
        missing
    }

    /// What a user should know: copies that were refused, a driver that is too old, or threads that
    /// are missing. Some arise at the first call. They are text for people, and go to `log` too.
    pub fn warnings(&self) -> Vec<String> {
        let mut all = Vec::new();
        for attempt in &self.passed_over {
            all.push(format!("refused {attempt}"));
        }
        self.with_warnings(&mut |warnings| all.extend_from_slice(warnings));
        all
    }

    /// The other files that the library needs, now or later, as they are found on this machine.
    /// The system's own libraries are among them.
    pub fn companions(&self) -> Vec<PathBuf> {
        let install = self.install();
        install.resolver().companions(self.description.hooks.companions(&install))
    }
}

/// For hooks and generated code.
impl Loaded {
    /// The install that the file belongs to.
    pub fn install(&self) -> Install {
        let context = Rc::new(Context::new(&self.description.spec, Request::default(), &Machine));
        Install { context, identity: self.identity.clone(), may_open: true }
    }

    /// The copies that the search met before this one, and did not take.
    pub fn passed_over(&self) -> &[Attempt] {
        &self.passed_over
    }

    /// Adds to [`warnings`](Self::warnings) and to the log, unless it has been said.
    pub fn warn(&self, text: String) {
        let (text, mut is_new) = (printable(&text), false);
        self.with_warnings(&mut |warnings| {
            is_new = !warnings.contains(&text);
            if is_new {
                warnings.push(text.clone());
            }
        });
        if is_new {
            log(Level::Warn, format_args!("{}: {text}", self.description.spec.name));
        }
    }

    /// The file of the copy that a loaded module stands for, itself or through its dependencies, if that
    /// is not this copy.
    pub fn other_copy_in(&self, module: &Path) -> Option<PathBuf> {
        let theirs = os::open(module, Mode::Resident).ok()?;
        let function = self.description.spec.functions.iter().find(|function| self.exports(function))?;
        let address = theirs.address(function);
        (address != self.address(function)).then(|| os::file_of(address).unwrap_or_else(|| module.into()))
    }

    /// Whether the file exports `name`.
    pub fn exports(&self, name: &str) -> bool {
        !self.address(name).is_null()
    }

    /// The function that the file exports as `name`.
    ///
    /// # Safety
    /// `F` must be a pointer to a function with the export's true signature.
    #[inline]
    pub unsafe fn export<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<Option<F>>() == size_of::<usize>(), "`F` must be a function pointer") };
        let address = self.address(name);
        // SAFETY: `Option<F>` is a nullable pointer, and the caller vouches for its type.
        unsafe { (&raw const address).cast::<Option<F>>().read() }
    }

    /// The name under which this release exports one of the bound functions.
    pub fn export_name(&self, function: &'static str) -> &'static str {
        for &(name, since, before) in self.description.spec.renamed {
            // With no version, the old name is the safe one: it has never had two meanings.
            if name == function && self.version().is_none_or(|version| version.major < since) {
                return before;
            }
        }
        function
    }

    /// The version, without starting a library that asking would start.
    pub(crate) fn version_without_start(&self) -> Option<Version> {
        self.description.hooks.file_version(&self.install()).or_else(|| self.version())
    }

    /// The copy as messages name it: `cuFFT 12.0.0, loaded from FILE,`.
    pub(crate) fn title(&self) -> String {
        let (name, file) = (self.description.spec.name, printable(&self.path().display()));
        match self.version_without_start() {
            Some(version) => format!("{name} {version}, loaded from {file},"),
            None => format!("{name} of unknown version, loaded from {file},"),
        }
    }

    fn address(&self, name: &str) -> *const c_void {
        self.opened.library.address(name)
    }

    fn with_warnings(&self, work: &mut dyn FnMut(&mut Vec<String>)) {
        without_fork(|| work(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner)));
    }
}

impl fmt::Debug for Loaded {
    // The version is left out, since asking for it may have effects.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded")
            .field("library", &self.description.spec.name)
            .field("path", &self.path())
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
