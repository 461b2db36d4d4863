//! Windows.

use std::ffi::c_void;
use std::path::{Path, PathBuf};

// The standard library's adds `\\?\`, and so gives a path that equals no other.
pub(super) use dunce::canonicalize;
use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library};
use windows_sys::Win32::Foundation::{ERROR_MOD_NOT_FOUND, ERROR_NOT_ENOUGH_MEMORY, ERROR_PROC_NOT_FOUND};

use super::Mode;
use crate::model::{Cause, LoaderError};

/// # Safety
/// The library's entry point is run.
pub(super) unsafe fn open(path: &Path, mode: Mode) -> Result<libloading::Library, libloading::Error> {
    // Unlike the default search, these flags leave out the current directory.
    let flags = match mode {
        Mode::Resident => return Library::open_already_loaded(path).map(Into::into),
        Mode::Name => LOAD_LIBRARY_SEARCH_DEFAULT_DIRS,
        Mode::Path => LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR,
    };
    // SAFETY: passed on to the caller.
    unsafe { Library::load_with_flags(path, flags) }.map(Into::into)
}

/// libloading shows the error's number only in its text.
fn has_number(message: &str, number: u32) -> bool {
    message.ends_with(&format!("(os error {number})"))
}

/// What a message of the loader's means.
pub(super) fn cause(message: &str, _: &Path) -> Option<Cause> {
    [(ERROR_PROC_NOT_FOUND, Cause::UndefinedSymbol), (ERROR_NOT_ENOUGH_MEMORY, Cause::NoMemory)]
        .into_iter()
        .find_map(|(number, cause)| has_number(message, number).then_some(cause))
}

/// Whether the loader's complaint is that it found no file. It does not say for which name.
pub(crate) fn missing_file(error: &LoaderError, _: &str) -> bool {
    has_number(&error.message, ERROR_MOD_NOT_FOUND)
}

pub(crate) fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Each import names its DLL, so no symbol is global.
pub(crate) fn global_address(_: &str) -> *const c_void {
    std::ptr::null()
}

/// This loader does not tell where it looks.
pub(crate) fn loader_directories() -> Option<Vec<PathBuf>> {
    None
}

/// A process may have millions of handles.
pub(crate) fn is_out_of_descriptors() -> bool {
    false
}

/// Windows has no set-uid programs.
pub(crate) fn is_privileged() -> bool {
    false
}

/// Windows itself loads from the program's directory, whoever may write to it.
pub(crate) fn anyone_may_write(_: &Path) -> bool {
    false
}

pub(crate) use anyone_may_write as is_shared;

/// Does work that a forked child must not inherit half done. Windows has no `fork`.
pub fn without_fork<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub(super) fn was_forked_while_loading() -> bool {
    false
}
