//! The one error type of all the crates, and the wording of all that can go wrong.

mod attempt;
mod failure;
mod kind;
mod refusal;
mod text;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use attempt::Attempt;
pub(crate) use failure::Failure;
pub use kind::ErrorKind;
pub use refusal::Reason;
pub(crate) use text::log;
pub use text::printable;

/// Why a library or one of its functions cannot be used.
///
/// `{}` prints everything: what was wanted, what was found, and what to do. So does `{:?}`,
/// which keeps `unwrap` and a `main` that returns `Result` readable. Control characters in a path are
/// printed as escapes.
#[derive(Clone)]
pub struct Error(Arc<Details>);

enum Details {
    Search(Box<Failure>),
    Other(ErrorKind, String),
}

impl Error {
    /// An error of a vendor crate's own. The text should say what to do. Its line breaks are kept, and
    /// other control characters are escaped; pass a path through `printable` to escape those too.
    pub fn new(kind: ErrorKind, text: fmt::Arguments<'_>) -> Self {
        Self(Arc::new(Details::Other(kind, text::escape(&fmt::format(text), true))))
    }

    pub(crate) fn after_search(failure: Failure) -> Self {
        Self(Arc::new(Details::Search(Box::new(failure))))
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        match &*self.0 {
            Details::Search(failure) => failure.kind(),
            Details::Other(kind, _) => *kind,
        }
    }

    /// Each file that was found and refused, in the order of the search.
    pub fn attempts(&self) -> &[Attempt] {
        if let Details::Search(failure) = &*self.0 { &failure.refused } else { &[] }
    }

    /// Each directory that was searched, in order. The text shows only the first few.
    pub fn searched(&self) -> &[PathBuf] {
        if let Details::Search(failure) = &*self.0 { &failure.log.directories } else { &[] }
    }

    /// The text without the places that were searched: what is wrong, and what to do.
    pub fn summary(&self) -> String {
        if let Details::Search(failure) = &*self.0 { failure.text(false) } else { self.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Details::Search(failure) => f.write_str(&failure.text(true)),
            Details::Other(_, text) => f.write_str(text),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
