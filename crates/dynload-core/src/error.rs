//! The one error type of all the crates.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Attempt;

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No file of the library was found.
    NotFound,
    /// The library was found, but no copy of it can be used as it is installed.
    Unusable,
    /// The path given to `load_from` or in the `*_DYN_PATH` variable leads to no usable copy.
    WrongPath,
    /// `load_from` named another file than the one that is already in use.
    AlreadyLoaded,
    /// The loaded release lacks the function or method.
    MissingFunction,
    /// The loaded release or product cannot do what was asked.
    Unsupported,
    /// The library was called, and reported a failure.
    Failed,
}

/// Why a library or one of its functions cannot be used.
///
/// `{}` prints everything: what was wanted, what was found, and what to do. So does `{:?}`,
/// which keeps `unwrap` and a `main` that returns `Result` readable.
#[derive(Clone)]
pub struct Error(Arc<Details>);

struct Details {
    kind: ErrorKind,
    text: String,
    attempts: Vec<Attempt>,
    searched: Vec<PathBuf>,
}

impl Error {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, text: String) -> Self {
        Self::after_search(kind, text, Vec::new(), Vec::new())
    }

    pub(crate) fn after_search(
        kind: ErrorKind,
        text: String,
        attempts: Vec<Attempt>,
        searched: Vec<PathBuf>,
    ) -> Self {
        Self(Arc::new(Details { kind, text, attempts, searched }))
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Each file that was found and refused, in the order of the search.
    pub fn attempts(&self) -> &[Attempt] {
        &self.0.attempts
    }

    /// Each directory that was searched, in order. The text shows only the first few.
    pub fn searched(&self) -> &[PathBuf] {
        &self.0.searched
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl std::error::Error for Error {}
