//! Where a file was found, and why it was not used.

use std::fmt;
use std::path::{Path, PathBuf};

/// The step of the search that led to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The path given to `load_from`.
    LoadFrom,
    /// The library's own variable, such as `CUFFT_DYN_PATH`.
    Variable(&'static str),
    /// A copy that the process had already loaded.
    Resident,
    /// The directory of the executable, or of the shared library that holds this code.
    Executable,
    /// The loader's search path in this variable, such as `LD_LIBRARY_PATH`.
    LoaderPath(&'static str),
    /// The active Python environment.
    Python,
    /// The active conda environment.
    Conda,
    /// The install that this variable of the vendor's names, such as `CUDA_HOME`.
    VendorRoot(&'static str),
    /// The places that the system's loader searches.
    System,
    /// A directory where installers are known to put the library.
    WellKnown,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match *self {
            Self::LoadFrom => "load_from",
            Self::Variable(name) | Self::LoaderPath(name) | Self::VendorRoot(name) => name,
            Self::Resident => "already in the process",
            Self::Executable => "beside the program",
            Self::Python => "Python environment",
            Self::Conda => "conda environment",
            Self::System => "system loader",
            Self::WellKnown => "well-known directory",
        })
    }
}

/// A file that was found and refused.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(crate) path: PathBuf,
    pub(crate) origin: Origin,
    pub(crate) reason: String,
}

impl Attempt {
    /// The file. It is a bare name where the system's loader was asked for one.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The step of the search that led to it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Why it was refused, with the system loader's own words where it had any.
    /// This is text for people, and its wording may change.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.path.display(), self.origin, self.reason)
    }
}
