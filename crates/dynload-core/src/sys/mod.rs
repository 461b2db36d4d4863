//! All that differs between operating systems. No other module has a `cfg` for one.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::Path;

use crate::host::Os;

#[cfg(not(windows))]
mod elf;
#[cfg_attr(not(windows), path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub(crate) use native::{
    anyone_may_write, file_of, is_about, is_privileged, linkage, loader_directories, path_from, resident,
    unmet_imports,
};

pub(crate) const OS: Os = if cfg!(windows) {
    Os::Windows
} else if cfg!(target_vendor = "apple") {
    Os::MacOs
} else if cfg!(target_os = "android") {
    Os::Android
} else {
    Os::Linux
};

/// How to open a library.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// By its absolute path.
    Path,
    /// By a name that the system's loader resolves.
    Name,
    /// Only if the process has it already.
    Resident,
    /// By its absolute path, with its symbols visible to later libraries.
    Global,
}

/// An open library. Dropping it closes the library, unless it is kept.
pub(crate) struct Handle {
    library: ManuallyDrop<libloading::Library>,
    kept: bool,
}

impl Handle {
    /// Never closes the library: it may have started threads or registered exit handlers.
    pub fn keep(&mut self) {
        self.kept = true;
    }

    /// The address of an export, or null.
    #[inline(never)]
    pub fn address(&self, name: &str) -> *const c_void {
        // SAFETY: the symbol is read as an untyped address.
        unsafe { self.library.get::<*const c_void>(name) }.map_or(std::ptr::null(), |symbol| *symbol)
    }
}

impl Drop for Handle {
    #[inline(never)]
    fn drop(&mut self) {
        if !self.kept {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.library) }
        }
    }
}

/// Opens a library, or returns the system loader's own words.
pub(crate) fn open(path: &Path, mode: Mode) -> Result<Handle, String> {
    log::debug!("opening {}", path.display());
    // SAFETY: this runs the library's constructors. The file is either one that the machine
    // offers under the library's name, which a linked program would trust too, or one that the
    // caller of `load_from` vouched for.
    match unsafe { native::open(path, mode) } {
        Ok(library) => Ok(Handle { library: ManuallyDrop::new(library), kept: false }),
        Err(libloading::Error::DlOpen { source }) => Err(source.to_string()),
        Err(libloading::Error::LoadLibraryExW { source }) if OS == Os::Windows => Err(source.to_string()),
        Err(_) => Err("it gave no reason".into()),
    }
}
