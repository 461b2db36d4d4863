//! What MKL needs of the process in order to open its parts. It ends the process for want of any.

use std::{env, fs};

use dynload_core::vendor::{Os, module_named};

use crate::kernels::kernels;
use crate::parts::Parts;
use crate::problem::Problem;

pub(crate) fn require(parts: &Parts<'_>) -> Result<(), Problem> {
    if Os::CURRENT == Os::Linux {
        fs::read_link("/proc/self/exe").map_err(Problem::NoProc)?;
    }
    // The kernel is the last part that MKL must have.
    let has_started = || kernels().any(|kernel| module_named(&parts.name(kernel)).is_some());
    match env::current_dir() {
        Err(error) if !has_started() => Err(Problem::NoCurrentDirectory(error)),
        _ => Ok(()),
    }
}

/// Fails if a limit on the address space leaves no room for these parts and the threads.
#[cfg(target_os = "linux")]
pub(crate) fn require_room(parts: &Parts<'_>, wanted: &[String], has_threads: bool) -> Result<(), Problem> {
    const RUNTIME_AND_TABLES: u64 = 32 << 20;
    const STACK: u64 = 9 << 20;
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the struct is valid for the write.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if limit.rlim_cur == libc::RLIM_INFINITY {
        return Ok(());
    }
    let is_loaded = |part: &str| module_named(&parts.name(part)).is_some();
    let size =
        |part: &str| if is_loaded(part) { 0 } else { parts.path(part).metadata().map_or(0, |it| it.len()) };
    let threads = if has_threads { std::thread::available_parallelism().map_or(1, usize::from) } else { 0 };
    let bytes =
        wanted.iter().map(|part| size(part)).sum::<u64>() + threads as u64 * STACK + RUNTIME_AND_TABLES;
    let (length, flags) =
        (usize::try_from(bytes).unwrap_or(usize::MAX), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and is removed untouched.
    unsafe {
        let room = libc::mmap(std::ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0);
        if room == libc::MAP_FAILED {
            return Err(Problem::NoRoom { bytes });
        }
        libc::munmap(room, length);
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn require_room(_: &Parts<'_>, _: &[String], _: bool) -> Result<(), Problem> {
    Ok(())
}
