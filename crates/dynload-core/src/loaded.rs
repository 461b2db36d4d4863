//! A library that is in use.

use std::fmt;
use std::path::Path;

use once_cell::race::OnceBox;

use crate::description::Description;
use crate::install::Install;
use crate::sys::Handle;
use crate::{Attempt, Error, ErrorKind, Origin};

/// A library's release, as the library itself reports it. Versions order as releases do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The major release: 12 in cuFFT 12.5.0, and 2025 in MKL 2025.3.1.
    pub major: u32,
    /// The minor release, which MKL calls the update.
    pub minor: u32,
    /// The patch level, or 0 where the library reports none.
    pub patch: u32,
}

impl Version {
    /// A version to compare with.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}.{}", self.major, self.minor, self.patch))
    }
}

/// A library that has been loaded. It stays loaded for the life of the process.
pub struct Loaded {
    pub(crate) description: &'static Description,
    pub(crate) handle: Handle,
    pub(crate) install: Install,
    pub(crate) origin: Origin,
    pub(crate) passed_over: Vec<Attempt>,
    pub(crate) version: OnceBox<Version>,
}

impl Loaded {
    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.install.file
    }

    /// The step of the search that found it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The release, which the library is asked for on the first call, or `None` if it does not say.
    pub fn version(&self) -> Option<Version> {
        let ask = || (self.description.version)(self).map(Box::new).ok_or(());
        self.version.get_or_try_init(ask).ok().copied()
    }

    /// The install that the file belongs to.
    #[doc(hidden)]
    pub fn install(&self) -> &Install {
        &self.install
    }

    /// Whether the file exports `name`.
    #[doc(hidden)]
    pub fn exports(&self, name: &str) -> bool {
        !self.handle.address(name).is_null()
    }

    /// The function that the file exports as `name`.
    ///
    /// # Safety
    /// `F` must be a pointer to a function with the export's true signature.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn export<F: Copy>(&self, name: &str) -> Option<F> {
        let address = self.handle.address(name);
        // SAFETY: `Option<F>` is a nullable pointer, and the caller vouches for its type.
        unsafe { (&raw const address).cast::<Option<F>>().read() }
    }

    /// The name under which this release exports one of the bound functions.
    #[doc(hidden)]
    pub fn export_name(&self, function: &'static str) -> &'static str {
        let rule = self.description.renamed.iter().find(|rule| rule.function == function);
        match rule {
            // With no version, the old name is the safe one: it has never had two meanings.
            Some(rule) if self.version().is_none_or(|v| v.major < rule.since) => rule.before,
            _ => function,
        }
    }

    /// The bound functions that this release lacks.
    #[doc(hidden)]
    pub fn missing_functions(&self) -> Vec<&'static str> {
        let functions = self.description.functions.iter().copied();
        functions.filter(|name| !self.exports(self.export_name(name))).collect()
    }

    /// The library's name and version, for a message.
    pub(crate) fn title(&self) -> String {
        match self.version() {
            Some(version) => format!("{} {version}", self.description.name),
            None => format!("{} of unknown version", self.description.name),
        }
    }

    /// The error for a function that this release lacks.
    pub(crate) fn lacks(&self, function: &str) -> Error {
        Error::new(
            ErrorKind::MissingFunction,
            format_args!(
                "{function} is not available: {}, loaded from {}, does not export it.\n\
                 To fix it, install a release that has it (the function's documentation lists them), \
                 and set {} to choose among several.",
                self.title(),
                self.path().display(),
                self.description.variable
            ),
        )
    }
}

impl fmt::Debug for Loaded {
    // The version is left out, since asking MKL for it has effects.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded")
            .field("library", &self.description.name)
            .field("path", &self.path())
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
