//! Windows.

use std::ffi::{OsString, c_void};
use std::fs::File;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library};
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{LittleEndian, ReadCache, pe};

use super::Mode;
use crate::check::{Fault, Linkage};
use crate::paths::Paths;

#[cfg(target_pointer_width = "64")]
type Headers = pe::ImageNtHeaders64;
#[cfg(target_pointer_width = "32")]
type Headers = pe::ImageNtHeaders32;
type Module = *mut c_void;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentProcess() -> *mut c_void;
    fn K32EnumProcessModules(process: *mut c_void, modules: *mut Module, bytes: u32, needed: &mut u32)
    -> i32;
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: &mut Module) -> i32;
    fn GetModuleFileNameW(module: Module, name: *mut u16, length: u32) -> u32;
}

/// # Safety
/// The library's entry point is run.
pub(super) unsafe fn open(path: &Path, mode: Mode) -> Result<libloading::Library, libloading::Error> {
    // Unlike the default search, these flags leave out the current directory.
    let flags = match mode {
        Mode::Resident => return Library::open_already_loaded(path).map(Into::into),
        Mode::Name => LOAD_LIBRARY_SEARCH_DEFAULT_DIRS,
        Mode::Path | Mode::Global => LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR,
    };
    // SAFETY: passed on to the caller.
    unsafe { Library::load_with_flags(path, flags) }.map(Into::into)
}

/// Whether the loader's complaint is that it found no such module.
pub(crate) fn is_about(words: &str, _: &Path) -> bool {
    words.ends_with("(os error 126)")
}

pub(crate) fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

fn file_of_module(module: Module) -> Option<PathBuf> {
    const LONGEST_PATH: u32 = 32_768;
    let mut name = vec![0; LONGEST_PATH as usize];
    // SAFETY: the buffer has the stated length, and a stale module only makes the call fail.
    let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH) };
    (length != 0).then(|| OsString::from_wide(&name[..length as usize]).into())
}

/// The loaded file that holds an address.
pub(crate) fn file_of(address: *const c_void) -> Option<PathBuf> {
    const FROM_ADDRESS_WITH_UNCHANGED_REFCOUNT: u32 = 4 | 2;
    let mut module = std::ptr::null_mut();
    // SAFETY: with this flag the address is only compared, not read.
    let found = unsafe { GetModuleHandleExW(FROM_ADDRESS_WITH_UNCHANGED_REFCOUNT, address, &mut module) };
    (found != 0).then(|| file_of_module(module))?
}

pub(crate) fn resident() -> Paths {
    const MOST: usize = 4096;
    let mut modules: Vec<Module> = vec![std::ptr::null_mut(); MOST];
    let mut bytes = 0;
    let room = size_of_val(&modules[..]) as u32;
    // SAFETY: the buffer has the stated size.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut bytes) };
    modules.truncate(bytes as usize / size_of::<Module>());
    let mut files = Paths::default();
    modules.into_iter().filter_map(file_of_module).for_each(|file| files.push(file));
    files
}

/// This loader does not tell where it looks.
pub(crate) fn loader_directories() -> Option<Paths> {
    None
}

/// Windows has no set-uid programs.
pub(crate) fn is_privileged() -> bool {
    false
}

/// Windows itself loads from the program's directory, whoever may write to it.
pub(crate) fn anyone_may_write(_: &Path) -> bool {
    false
}

/// Checks the headers. The loader would survive a bad file, but say only "bad format".
pub(crate) fn linkage(path: &Path, size: u64) -> Result<Linkage, Fault> {
    let data = ReadCache::new(File::open(path)?);
    let no_dll = |error| Fault::Broken(format!("it is not a DLL, or its headers are damaged ({error})"));
    let mut offset = pe::ImageDosHeader::parse(&data).map_err(no_dll)?.nt_headers_offset().into();
    let foreign = || Fault::Foreign("it is built for another processor".into());
    if object::read::pe::optional_header_magic(&data).map_err(no_dll)?
        != if size_of::<usize>() == 8 {
            pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC
        } else {
            pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC
        }
    {
        return Err(foreign());
    }
    let (headers, _) = Headers::parse(&data, &mut offset).map_err(no_dll)?;
    let machine = headers.file_header().machine.get(LittleEndian);
    // Windows on Arm has hybrid DLLs that serve x86-64 programs, so the loader has the last word.
    if cfg!(target_arch = "aarch64") && machine == pe::IMAGE_FILE_MACHINE_AMD64 {
        return Err(foreign());
    }
    let needed = headers.sections(&data, offset).map_err(no_dll)?.max_section_file_offset();
    if needed > size {
        return Err(Fault::Broken(format!("it is truncated ({size} of at least {needed} bytes)")));
    }
    Ok(Linkage { size, ..Linkage::default() })
}

/// The DLLs that a file imports and that the loader cannot provide by name.
pub(crate) fn unmet_imports(path: &Path) -> Vec<PathBuf> {
    let imports = || {
        let data = ReadCache::new(File::open(path).ok()?);
        let table = PeFile::<Headers, _>::parse(&data).ok()?.import_table().ok()??;
        let mut descriptors = table.descriptors().ok()?;
        let mut names = Vec::new();
        while let Some(import) = descriptors.next().ok()? {
            names.push(path_from(table.name(import.name.get(LittleEndian)).ok()?));
        }
        Some(names)
    };
    let mut names = imports().unwrap_or_default();
    names.retain(|name| super::open(name, Mode::Name).is_err());
    names
}
