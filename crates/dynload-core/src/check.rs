//! Looks at a file before the system's loader does, which a broken one can crash or hang.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::sys;

/// Why a file cannot be loaded.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// There is nothing at the path.
    Absent,
    /// It is built for another processor, so a loader passes over it.
    Foreign(String),
    /// Anything else.
    Broken(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => "it does not exist",
            Self::Foreign(reason) | Self::Broken(reason) => reason,
        })
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Broken(format!("it cannot be read: {error}"))
    }
}

/// What a sound file asks of the loader.
#[derive(Debug, Default)]
pub struct Linkage {
    pub(crate) size: u64,
    pub(crate) soname: Option<String>,
    pub(crate) needed: Vec<PathBuf>,
    /// Where it wants its dependencies looked for.
    pub(crate) run_path: Vec<PathBuf>,
    /// Whether that goes before `LD_LIBRARY_PATH`, as `DT_RPATH` does.
    pub(crate) run_path_first: bool,
}

/// Checks that `path` is a whole library for this processor, in bounded time and memory.
pub fn check(path: &Path) -> Result<Linkage, Fault> {
    let broken = |reason: &str| Err(Fault::Broken(reason.into()));
    let metadata = match (path.metadata(), || path.read_link()) {
        (Ok(metadata), _) => metadata,
        (Err(error), link) => {
            return match (error.kind(), link()) {
                (io::ErrorKind::NotFound, Ok(target)) => {
                    broken(&format!("it is a dangling symlink to {}", target.display()))
                }
                (io::ErrorKind::NotFound | io::ErrorKind::NotADirectory, _) => Err(Fault::Absent),
                _ => Err(error.into()),
            };
        }
    };
    if metadata.is_dir() {
        return broken("it is a directory");
    }
    if !metadata.is_file() {
        return broken("it is not a regular file");
    }
    if metadata.len() == 0 {
        return broken("it is empty (0 bytes)");
    }
    sys::linkage(path, metadata.len())
}

/// Whether a file is one of the stand-ins that toolkits have for linking, which load and do
/// nothing. It is told by its directory or, once copied out of that, by the vendor's marker.
pub(crate) fn is_stub(path: &Path, size: u64, marker: Option<&str>) -> bool {
    const LARGEST_STUB: u64 = 256 << 10;
    let in_stubs = |path: &Path| path.parent().is_some_and(|dir| dir.ends_with("stubs"));
    let has = |marker: &str| {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(LARGEST_STUB).read_to_end(&mut bytes));
        read.is_ok() && bytes.windows(marker.len()).any(|window| window == marker.as_bytes())
    };
    in_stubs(path)
        || size <= LARGEST_STUB && (in_stubs(&crate::loaded::real_path(path)) || marker.is_some_and(has))
}
