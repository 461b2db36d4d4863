//! A file that was found, and why it was not used.

use std::fmt;
use std::path::{Path, PathBuf};

use super::text::printable;
use crate::model::{Origin, Refusal};

/// A file that was found and refused.
#[derive(Clone, Debug)]
pub struct Attempt {
    path: PathBuf,
    origin: Origin,
    pub(super) refusal: Refusal,
    reason: String,
}

impl Attempt {
    pub(crate) fn new(path: PathBuf, origin: Origin, refusal: Refusal) -> Self {
        Self { path, origin, reason: printable(&refusal), refusal }
    }

    /// The file. It is a bare name where the system's loader was asked for one.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The step of the search that led to it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Why it was refused, with the system loader's own message where it had one.
    /// This is text for people, and its wording may change.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", printable(&self.path.display()), self.origin, self.reason)
    }
}
