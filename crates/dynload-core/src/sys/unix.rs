//! Linux, Android and macOS.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};

use super::{Mode, OS};
use crate::check::{Fault, Linkage};
use crate::host::Os;
use crate::name::find;
use crate::paths::Paths;

const RTLD_NOLOAD: c_int = if matches!(OS, Os::MacOs) { 0x10 } else { 4 };

#[repr(C)]
struct DlInfo {
    file: *const c_char,
    base: *const c_void,
    symbol: [*const c_void; 2],
}

unsafe extern "C" {
    fn dladdr(address: *const c_void, info: *mut DlInfo) -> c_int;
}

/// # Safety
/// The library's constructors are run.
pub(super) unsafe fn open(path: &Path, mode: Mode) -> Result<libloading::Library, libloading::Error> {
    let flags = match mode {
        // Bound lazily, a symbol that a dependency lacks would end the process at its first use.
        Mode::Path | Mode::Name => RTLD_NOW | RTLD_LOCAL,
        Mode::Global => RTLD_NOW | RTLD_GLOBAL,
        Mode::Resident => RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD,
    };
    // SAFETY: passed on to the caller.
    unsafe { Library::open(Some(path), flags) }.map(Into::into)
}

/// Whether the loader's complaint is about `name` itself, not about something that it needs.
pub(crate) fn is_about(words: &str, name: &Path) -> bool {
    let says = |text| find(words.as_bytes(), text).is_some();
    name.to_str().is_some_and(says) && !says("needed by")
}

#[inline(never)]
pub(crate) fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// # Safety
/// `name` must be null or a C string.
unsafe fn path_at(name: *const c_char) -> Option<PathBuf> {
    // SAFETY: passed on to the caller.
    let bytes = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_bytes())?;
    (!bytes.is_empty()).then(|| path_from(bytes))
}

/// The loaded file that holds an address.
pub(crate) fn file_of(address: *const c_void) -> Option<PathBuf> {
    let null = std::ptr::null();
    let mut info = DlInfo { file: std::ptr::null(), base: null, symbol: [null; 2] };
    // SAFETY: `info` has the layout of `Dl_info`, and `file` stays null or becomes a C string.
    unsafe {
        dladdr(address, &mut info);
        path_at(info.file)
    }
}

pub(crate) fn anyone_may_write(dir: &Path) -> bool {
    dir.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o002 != 0)
}

pub(crate) fn linkage(path: &Path, size: u64) -> Result<Linkage, Fault> {
    match OS {
        // dyld checks a file's bounds itself.
        Os::MacOs => Ok(Linkage { size, ..Linkage::default() }),
        _ => super::elf::read(path, size),
    }
}

/// These loaders name a missing dependency themselves.
pub(crate) fn unmet_imports(_: &Path) -> Vec<PathBuf> {
    Vec::new()
}

/// The directories in which the loader looks for the program's libraries, if it tells.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn loader_directories() -> Option<Paths> {
    const RTLD_DI_SERINFO: c_int = 4;
    const RTLD_DI_SERINFOSIZE: c_int = 5;
    /// `Dl_serinfo` is a size and a count, then a name and flags for each directory, then the names.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Pair(*const c_char, u32);
    unsafe extern "C" {
        fn dlinfo(handle: *mut c_void, request: c_int, info: *mut Pair) -> c_int;
    }
    // SAFETY: the program is loaded already, so nothing is run.
    let program = unsafe { Library::open(None::<&Path>, RTLD_LAZY) }.ok()?.into_raw();
    let mut sizes = [Pair(std::ptr::null(), 0); 2];
    // SAFETY: the second buffer has the size that the first call asked for, and starts with its answer.
    unsafe {
        (dlinfo(program, RTLD_DI_SERINFOSIZE, sizes.as_mut_ptr()) == 0).then_some(())?;
        let mut info = vec![sizes[0]; sizes[0].0.addr() / size_of::<Pair>() + 2];
        (dlinfo(program, RTLD_DI_SERINFO, info.as_mut_ptr()) == 0).then_some(())?;
        let mut dirs = Paths::default();
        for Pair(name, _) in info.iter().skip(1).take(sizes[0].1 as usize) {
            dirs.push(path_at(*name)?);
        }
        Some(dirs)
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn loader_directories() -> Option<Paths> {
    None
}

/// Whether the process has more rights than whoever set its environment.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(crate) fn is_privileged() -> bool {
    const AT_SECURE: std::ffi::c_ulong = 23;
    unsafe extern "C" {
        safe fn getauxval(key: std::ffi::c_ulong) -> std::ffi::c_ulong;
    }
    getauxval(AT_SECURE) != 0
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub(crate) fn is_privileged() -> bool {
    unsafe extern "C" {
        safe fn issetugid() -> c_int;
    }
    issetugid() != 0
}

/// The libraries of the process. `RTLD_NOLOAD` by name would not do: it searches the disk too.
#[cfg(not(target_vendor = "apple"))]
pub(crate) fn resident() -> Paths {
    /// The start of `dl_phdr_info`.
    #[repr(C)]
    struct Object {
        base: usize,
        name: *const c_char,
    }
    type Callback = extern "C" fn(&Object, usize, &mut Paths) -> c_int;
    #[allow(improper_ctypes, reason = "C only passes the list on")]
    unsafe extern "C" {
        fn dl_iterate_phdr(callback: Callback, files: &mut Paths) -> c_int;
    }
    extern "C" fn collect(object: &Object, _: usize, files: &mut Paths) -> c_int {
        // SAFETY: the loader keeps the name alive during the call.
        if let Some(path) = unsafe { path_at(object.name) } {
            files.push(path);
        }
        0
    }
    let mut files = Paths::default();
    // SAFETY: the callback has the right signature, and gets `files` back as its last argument.
    unsafe { dl_iterate_phdr(collect, &mut files) };
    files
}

#[cfg(target_vendor = "apple")]
pub(crate) fn resident() -> Paths {
    unsafe extern "C" {
        safe fn _dyld_image_count() -> u32;
        safe fn _dyld_get_image_name(index: u32) -> *const c_char;
    }
    let mut files = Paths::default();
    // SAFETY: dyld returns a C string, or null for an index that has gone.
    let names = (0.._dyld_image_count()).filter_map(|index| unsafe { path_at(_dyld_get_image_name(index)) });
    names.for_each(|name| files.push(name));
    files
}
