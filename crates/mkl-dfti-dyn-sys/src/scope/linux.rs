//! Gives MKL a symbol scope of its own.
//!
//! MKL's parts do not link to each other, so its dispatcher makes them all global. They then take over a
//! later FFTW's or PyTorch's calls, and their own calls go to whichever OpenMP or MKL came first. Here they
//! are opened instead as the dependencies of one shim. With `RTLD_LOCAL` nobody else sees their symbols,
//! and with `RTLD_DEEPBIND` they see each other's before the process's.

#[path = "thread_end.rs"]
mod thread_end;

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use dynload_core::vendor::{module_named, pin_this_code, without_fork};
use dynload_shim::Shim;
use once_cell::race::OnceBox;

use crate::parts::{CORE, Parts};
use crate::problem::Problem;

/// glibc's value. No other C library can load MKL.
const RTLD_DEEPBIND: c_int = 0x8;

/// What a process may define in place of the C library, which `RTLD_DEEPBIND` would bypass: its allocator, a
/// sanitizer's threads, and the variables of which an executable holds the live copy.
const OF_THE_PROCESS: [&CStr; 19] = [
    c"malloc",
    c"calloc",
    c"realloc",
    c"free",
    c"aligned_alloc",
    c"memalign",
    c"posix_memalign",
    c"pthread_create",
    c"pthread_detach",
    c"pthread_exit",
    c"pthread_join",
    c"environ",
    c"_environ",
    c"__environ",
    c"program_invocation_name",
    c"__progname_full",
    c"stdin",
    c"stdout",
    c"stderr",
];

/// The files of the scope, which a kernel that MKL opens later must see too.
static MEMBERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) struct Scope(Shim);

impl Scope {
    /// `binds_now` finds at once any function that one of the files needs and none has.
    pub fn open(parts: &Parts<'_>, files: Vec<PathBuf>, binds_now: bool) -> Result<Self, Problem> {
        // The kernels call libm without linking to it.
        let members = [vec![definitions()?.path().into()], files, vec!["libm.so.6".into()]].concat();
        with_members(|known| known.clone_from(&members));
        let binding = if binds_now { libc::RTLD_NOW } else { libc::RTLD_LAZY };
        // SAFETY: these are the parts of the loaded MKL, and their runtime.
        unsafe { Shim::open(&name(parts), &members, binding | RTLD_DEEPBIND) }
            .map(Self)
            .map_err(Problem::Scope)
    }

    pub fn address(&self, function: &str) -> Option<*const c_void> {
        Some(self.0.address(function)).filter(|address| !address.is_null())
    }
}

/// Whether an install's parts are in a scope already. Each extension module in a process has its own copy of
/// this crate, and they know each other's work by the shim's soname.
pub(crate) fn holds(parts: &Parts<'_>) -> bool {
    module_named(&name(parts)).is_some()
}

fn name(parts: &Parts<'_>) -> String {
    let core = parts.path(CORE);
    format!("dynload: the scope of {}", core.canonicalize().unwrap_or(core).display())
}

/// Opens an OpenMP runtime out of the process's sight, and sees that it has the layer's entry point.
pub(crate) fn open_openmp(_: &Parts<'_>, runtime: &Path, entry: &str) -> Result<(), Problem> {
    let members = [definitions()?.path().into(), runtime.into()];
    // SAFETY: it is the runtime of the loaded MKL.
    let shim = unsafe { Shim::open("dynload: MKL's OpenMP", &members, libc::RTLD_NOW | RTLD_DEEPBIND) };
    if shim.map_err(Problem::Scope)?.address(entry).is_null() {
        return Err(Problem::NoOpenMp(runtime.into()));
    }
    Ok(())
}

/// The first member of the scope, whose definitions go before those of the C library.
fn definitions() -> Result<&'static Shim, Problem> {
    static DEFINITIONS: OnceBox<Shim> = OnceBox::new();
    DEFINITIONS.get_or_try_init(|| {
        pin_this_code();
        let mut definitions = vec![
            ("dlopen", dlopen_in_scope as *const c_void),
            ("pthread_key_create", thread_end::key_create as *const c_void),
            ("shm_open", shm_open_unregistered as *const c_void),
        ];
        for name in OF_THE_PROCESS {
            // SAFETY: the name is a C string.
            let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
            if let (Ok(name), false) = (name.to_str(), address.is_null()) {
                definitions.push((name, address));
            }
        }
        Shim::defining("dynload: MKL's C library", &definitions).map(Box::new).map_err(Problem::Scope)
    })
}

/// MKL opens its kernel itself, and up to 2024 asks that it become global. Here it joins the scope instead.
unsafe extern "C" fn dlopen_in_scope(file: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the caller passes null or a C string, and wants that library's code to run.
    without_fork(|| unsafe {
        let path = (!file.is_null()).then(|| Path::new(OsStr::from_bytes(CStr::from_ptr(file).to_bytes())));
        let is_part =
            |path: &&Path| path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libmkl_"));
        let Some(part) = path.filter(is_part) else { return libc::dlopen(file, flags) };
        let if_loaded = || libc::dlopen(file, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if if_loaded().is_null() && part.exists() {
            let mut members = with_members(|members| members.clone());
            members.push(part.into());
            // After a failure the part is still not loaded, which is the answer.
            _ = Shim::open("dynload: MKL's kernel", &members, libc::RTLD_LAZY | RTLD_DEEPBIND);
        }
        if_loaded()
    })
}

/// Intel's and LLVM's OpenMP register in shared memory, and the second to start ends the process, lest the two
/// share calls. One in a scope shares none, so it registers where no other looks. That needs no `/dev/shm`
/// either, for want of which older releases end the process too.
unsafe extern "C" fn shm_open_unregistered(name: *const c_char, flags: c_int, mode: libc::mode_t) -> c_int {
    // SAFETY: the caller passes a C string, and `errno` is this thread's own.
    unsafe {
        if !CStr::from_ptr(name).to_bytes().starts_with(b"/__KMP_REGISTERED_LIB_") {
            libc::shm_open(name, flags, mode)
        } else if flags & libc::O_CREAT != 0 {
            libc::syscall(libc::SYS_memfd_create, name, libc::MFD_CLOEXEC) as c_int
        } else {
            *libc::__errno_location() = libc::ENOENT;
            -1
        }
    }
}

fn with_members<T>(work: impl FnOnce(&mut Vec<PathBuf>) -> T) -> T {
    without_fork(|| work(&mut MEMBERS.lock().unwrap_or_else(PoisonError::into_inner)))
}
