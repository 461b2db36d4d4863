//! Reads a library's file before the system's loader does, which a broken one can crash or hang.

#[cfg(not(windows))]
mod elf;
mod ld_cache;
#[cfg(windows)]
mod pe;

use std::path::{Path, PathBuf};

pub(crate) use ld_cache::LdCache;
#[cfg(windows)]
pub(crate) use pe::imports;

use super::native::is_out_of_descriptors;
use crate::model::{Cause, Refusal};

/// What a valid file asks of the loader.
#[derive(Default)]
pub(crate) struct Linkage {
    pub size: u64,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// Where the file wants its dependencies looked for.
    pub run_path: Vec<PathBuf>,
    /// Whether the run path goes before `LD_LIBRARY_PATH`, as `DT_RPATH` does.
    pub run_path_first: bool,
}

/// Checks a file, and reads what it asks of the loader, in bounded time and memory.
pub(crate) fn linkage(path: &Path) -> Result<Linkage, Refusal> {
    let mut metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        metadata = match path.metadata().map_err(Refusal::from) {
            Err(Refusal::Absent) => return Err(Refusal::DanglingLink(path.read_link()?)),
            other => other?,
        };
    }
    match metadata.len() {
        _ if metadata.is_dir() => Err(Refusal::Directory),
        _ if !metadata.is_file() => Err(Refusal::NotAFile),
        0 => Err(Refusal::Empty),
        // macOS's dyld checks a file's bounds itself.
        size if cfg!(target_vendor = "apple") => Ok(Linkage { size, ..Linkage::default() }),
        size => match read(path, size) {
            Err(Refusal::Unreadable(_)) if is_out_of_descriptors() => {
                Err(Refusal::Blocked(Cause::NoDescriptors))
            }
            other => other,
        },
    }
}

#[cfg(not(windows))]
use elf::read;
#[cfg(windows)]
use pe::read;

/// The DLLs that a file imports. An ELF file's needs are all in its [`Linkage`].
#[cfg(not(windows))]
pub(crate) fn imports(_: &Path) -> Vec<String> {
    Vec::new()
}
