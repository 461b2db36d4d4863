//! The system's loader, its file formats, and what the process has loaded. All `cfg` stands here.

mod binary;
mod loader;

#[cfg(not(windows))]
mod fork;

#[cfg_attr(not(windows), path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

#[cfg_attr(not(any(windows, target_vendor = "apple")), path = "modules/elf.rs")]
#[cfg_attr(target_vendor = "apple", path = "modules/apple.rs")]
#[cfg_attr(windows, path = "modules/windows.rs")]
mod modules;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use binary::{LdCache, Linkage, imports, linkage};
#[cfg(not(windows))]
use fork::was_forked_while_loading;
#[cfg(not(windows))]
pub use fork::without_fork;
pub(crate) use loader::{Handle, Mode, open};
pub(crate) use modules::{defining, file_of, process};
#[cfg(windows)]
use native::was_forked_while_loading;
#[cfg(windows)]
pub use native::without_fork;
pub(crate) use native::{
    anyone_may_write, global_address, is_out_of_descriptors, is_privileged, is_shared, loader_directories,
    missing_file, path_from,
};

use crate::model::{Cause, Os};

impl Os {
    /// The system that this code was built for.
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_vendor = "apple") {
        Self::MacOs
    } else if cfg!(target_os = "android") {
        Self::Android
    } else {
        Self::Linux
    };
}

/// What separates the entries of `LD_LIBRARY_PATH`, for the C library in use.
pub(crate) const LD_SEPARATORS: &[u8] = if cfg!(target_env = "musl") { b":\n" } else { b":;" };

/// What keeps this process from loading any library at all.
pub(crate) fn blocker() -> Option<Cause> {
    if was_forked_while_loading() {
        Some(Cause::ForkedWhileLoading)
    } else {
        modules::is_static().then_some(Cause::StaticProgram)
    }
}

/// Keeps the shared library that holds this code loaded for good. Call it before a vendor's
/// library, which is never unloaded, is given a pointer to a Rust function.
pub fn pin_this_code() {
    if let Some(name) = modules::own_name()
        && let Ok(handle) = open(&name, Mode::Resident)
    {
        handle.keep();
    }
}

/// The start of a regular file, or nothing. Opening a pipe would block.
pub(crate) fn read_start(path: &Path, limit: u64) -> Vec<u8> {
    let size = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len().min(limit),
        _ => 0,
    };
    let mut bytes = vec![0; size as usize];
    if size > 0 && File::open(path).and_then(|mut file| file.read_exact(&mut bytes)).is_err() {
        bytes.clear();
    }
    bytes
}

/// A path with its links resolved, where that can be done.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    native::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// Whether two paths lead to one file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || real_path(a) == real_path(b)
}
