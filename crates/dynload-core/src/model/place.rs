//! Where the search looks, and the files that it finds there.

use std::path::{Path, PathBuf};

use super::Origin;

/// Somewhere to look, which has not been read yet.
#[derive(Clone)]
pub(crate) struct Place {
    pub origin: Origin,
    /// The directory that stands for the place in messages.
    pub root: PathBuf,
    pub kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// A directory of libraries.
    Directory,
    /// The root of an install. Nothing outside it is searched.
    Install,
    /// The root of an install that a vendor's installer made, which may have put libraries beside it.
    VendorInstall,
    /// A directory of Python packages.
    Wheels,
    /// Where wheels put the files that are not in a package.
    WheelData,
    /// The directories of one install, which are known already.
    Directories(Vec<PathBuf>),
    /// The system loader's directories, which are too large to list, and these entries of its cache.
    System(Vec<Candidate>),
    /// No directory, but candidates that are known already.
    Candidates(Vec<Candidate>),
}

/// The list to which a step of the search adds its places.
#[derive(Clone, Default)]
pub(crate) struct Places {
    pub list: Vec<Place>,
    /// What the user set that could not be followed, as whole sentences.
    pub warnings: Vec<String>,
}

impl Places {
    pub fn push(&mut self, origin: Origin, root: &Path, kind: Kind) {
        self.list.push(Place { origin, root: root.into(), kind });
    }
}

/// A file that may be the library.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The file, or the name to ask the system's loader for.
    pub path: PathBuf,
    /// The step that found it.
    pub origin: Origin,
    /// How it is to be opened.
    pub access: Access,
}

/// How a candidate is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    /// By its path.
    File,
    /// Not at all, because anyone may write to its directory.
    Forbidden,
    /// The process has it already, with this soname.
    Resident(Option<String>),
    /// The system's loader resolves the name. It may take any of these files, so all must be valid.
    ByName(Vec<PathBuf>),
}

/// Where a search has looked.
#[derive(Default)]
pub(crate) struct SearchLog {
    /// Each environment, install or directory, as messages call it.
    pub places: Vec<(Origin, PathBuf)>,
    pub directories: Vec<PathBuf>,
    /// The step that led to each of the directories.
    pub origins: Vec<Origin>,
    /// The directories that could not be listed.
    pub unreadable: Vec<PathBuf>,
    /// The warnings of all the steps that were taken.
    pub warnings: Vec<String>,
    /// The system loader's first answer to a name that it did not find.
    pub loader_message: Option<String>,
}
