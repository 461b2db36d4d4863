//! Looks at a file before the system's loader does, which a broken one can crash or hang.

use std::path::Path;
use std::{fmt, io};

use crate::host::Host;
use crate::name::find;
use crate::paths::{Paths, file_name, real_path};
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

impl Fault {
    #[inline(never)]
    pub(crate) fn broken(reason: fmt::Arguments<'_>) -> Self {
        Self::Broken(fmt::format(reason))
    }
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
    #[inline(never)]
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Absent,
            _ => Self::broken(format_args!("it cannot be read: {error}")),
        }
    }
}

/// What a sound file asks of the loader.
#[derive(Debug, Default)]
pub(crate) struct Linkage {
    pub(crate) size: u64,
    pub(crate) soname: Option<String>,
    pub(crate) needed: Paths,
    /// Where it wants its dependencies looked for.
    pub(crate) run_path: Paths,
    /// Whether that goes before `LD_LIBRARY_PATH`, as `DT_RPATH` does.
    pub(crate) run_path_first: bool,
}

/// Checks a file, and reads what it asks of the loader, in bounded time and memory.
pub(crate) fn linkage(path: &Path) -> Result<Linkage, Fault> {
    let mut metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        metadata = match path.metadata().map_err(Fault::from) {
            Err(Fault::Absent) => {
                let target = path.read_link()?;
                return Err(Fault::broken(format_args!("it is a dangling symlink to {}", target.display())));
            }
            other => other?,
        };
    }
    let fault = match metadata.len() {
        _ if metadata.is_dir() => "a directory",
        _ if !metadata.is_file() => "not a regular file",
        0 => "empty (0 bytes)",
        size => return sys::linkage(path, size),
    };
    Err(Fault::broken(format_args!("it is {fault}")))
}

/// Checks that a file is a whole library for this processor.
pub fn check(path: &Path) -> Result<(), Fault> {
    linkage(path).map(drop)
}

/// Whether a file is one of the stand-ins that toolkits have for linking, which load and do
/// nothing. It is told by its directory or, once copied out of that, by the vendor's marker.
pub(crate) fn is_stub(host: &dyn Host, path: &Path, size: u64, marker: Option<&str>) -> bool {
    const LARGEST_STUB: u64 = 256 << 10;
    let in_stubs = |path: &Path| path.parent().is_some_and(|dir| file_name(dir) == b"stubs");
    in_stubs(path)
        || size <= LARGEST_STUB
            && (in_stubs(&real_path(path))
                || marker.is_some_and(|text| find(&host.read(path), text).is_some()))
}
