//! What an ELF process has loaded.

#[path = "image.rs"]
mod image;

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, ptr, slice};

use image::Image;

use super::native::{path_at, path_from};
use super::{was_forked_while_loading, without_fork};
use crate::model::{Module, Process, lines, position};

/// A module's file, by a path that does not depend on the current directory.
fn file(image: &Image<'_>) -> Option<PathBuf> {
    match &image.name {
        Some(name) if name.is_absolute() || name.parent() == Some(Path::new("")) => Some(name.clone()),
        Some(name) => mapped_file(image.start()?).or_else(|| Some(name.clone())),
        // The kernel takes `ld.so ./program` for a run of `ld.so`.
        None if kernel::started_loader_itself() => mapped_file(image.start()?),
        None => env::current_exe().ok(),
    }
}

/// The file that is mapped at an address. A line of the map is `START-END ... PATH`, in rising order.
fn mapped_file(address: usize) -> Option<PathBuf> {
    let maps = fs::read("/proc/self/maps").ok()?;
    for line in lines(&maps) {
        let range = &line[..position(line, b' ')?];
        let end = str::from_utf8(&range[position(range, b'-')? + 1..]).ok()?;
        if usize::from_str_radix(end, 16).ok()? > address {
            return Some(path_from(&line[position(line, b'/')?..]));
        }
    }
    None
}

fn each_image(mut visit: &mut dyn FnMut(&Image<'_>)) {
    type Visit<'a> = &'a mut dyn FnMut(&Image<'_>);
    unsafe extern "C" fn step(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader keeps the module mapped during the call, and `visit` is ours.
        unsafe {
            let libc::dl_phdr_info { dlpi_addr, dlpi_name, dlpi_phdr, dlpi_phnum, .. } = *info;
            if !dlpi_phdr.is_null() {
                let segments = slice::from_raw_parts(dlpi_phdr, dlpi_phnum.into());
                // Some loaders name the executable, by an `argv[0]` that anyone may choose.
                let name = if kernel::is_executable(dlpi_phdr.cast()) { None } else { path_at(dlpi_name) };
                (*visit.cast::<Visit<'_>>())(&Image::new(dlpi_addr as usize, segments, name));
            }
        }
        0
    }
    // The loader's list may be locked for good in such a child.
    if !was_forked_while_loading() {
        // SAFETY: `step` gets the pointer back with the type that it has here.
        without_fork(|| unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) });
    }
}

const OWN_CODE: *const c_void = each_image as *const c_void;

pub(crate) fn process() -> Process {
    let mut process = Process { started_by: kernel::started_by(), ..Process::default() };
    for argument in env::args_os() {
        process.arguments.push(argument);
    }
    each_image(&mut |image| match &image.name {
        None if process.executable.is_none() => process.executable = file(image),
        None => {}
        Some(_) => {
            let Some(path) = file(image) else { return };
            if image.holds(OWN_CODE) && path.is_absolute() {
                process.own_library = Some(path.clone());
            }
            process.modules.push(Module { path, soname: image.soname() });
        }
    });
    process
}

/// The loaded files that themselves define at least so many of the symbols.
pub(crate) fn defining(symbols: &[&str], at_least: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    each_image(&mut |image| {
        if image.defines(symbols, at_least)
            && let Some(file) = file(image)
        {
            files.push(file);
        }
    });
    files
}

/// The loaded file that holds an address.
pub(crate) fn file_of(address: *const c_void) -> Option<PathBuf> {
    let mut found = None;
    each_image(&mut |image| {
        if image.holds(address) {
            found = file(image);
        }
    });
    found
}

/// The name by which the loader knows the shared library that holds this code.
pub(super) fn own_name() -> Option<PathBuf> {
    let mut name = None;
    each_image(&mut |image| {
        if image.holds(OWN_CODE) {
            name = image.name.clone();
        }
    });
    name
}

/// Whether the program was linked with no loader. Its `dlopen` fails, or brings a second C library.
pub(super) fn is_static() -> bool {
    let mut has_loader = false;
    each_image(&mut |image| has_loader |= image.names_a_loader());
    !has_loader
}

/// What Linux told the process at its start.
#[cfg(any(target_os = "linux", target_os = "android"))]
mod kernel {
    use super::super::native::auxiliary;
    use super::{PathBuf, c_void, path_at, ptr};

    pub fn started_by() -> Option<PathBuf> {
        // SAFETY: it is null, or a C string that lasts as long as the process.
        unsafe { path_at(ptr::with_exposed_provenance(auxiliary(libc::AT_EXECFN))) }
    }

    pub fn started_loader_itself() -> bool {
        auxiliary(libc::AT_BASE) == 0
    }

    pub fn is_executable(segments: *const c_void) -> bool {
        auxiliary(libc::AT_PHDR) == segments.addr()
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod kernel {
    use super::{PathBuf, c_void};

    pub fn started_by() -> Option<PathBuf> {
        None
    }

    pub fn started_loader_itself() -> bool {
        false
    }

    pub fn is_executable(_: *const c_void) -> bool {
        false
    }
}
