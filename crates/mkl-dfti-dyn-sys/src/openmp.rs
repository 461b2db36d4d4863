//! Which OpenMP runtime MKL's threads run on.
//!
//! Only one runtime of Intel's kind, which LLVM's is, may start where the others can see it: the second ends
//! the process. So one that the process has is shared, and one that we open is kept out of sight.

use std::env;
use std::path::{Path, PathBuf};

use dynload_core::vendor::{Install, Os, defining, global_definer, module_named};

use crate::layers::{GNU, INTEL, INTEL_ENTRY, Layer};
use crate::problem::Problem;

/// What both OpenMP layers ask of a runtime while they share out work.
const QUERIES: [&str; 4] =
    ["omp_get_thread_num", "omp_get_num_threads", "omp_get_max_threads", "omp_in_parallel"];

/// The runtime for a layer: the one of its kind that the process has, whatever a wheel has named it, or else
/// the install's or the system's.
pub(crate) fn runtime(layer: &Layer, install: &Install) -> Result<Option<PathBuf>, Problem> {
    let Some(name) = layer.runtime() else { return Ok(None) };
    match loaded(layer) {
        Some(file) => Ok(Some(file)),
        None => install.find(name).map(Some).map_err(|reason| Problem::Runtime(name, reason)),
    }
}

fn loaded(layer: &Layer) -> Option<PathBuf> {
    // Outside Linux a layer names the file that it binds to.
    let entry = layer.openmp_entry.filter(|_| Os::CURRENT == Os::Linux)?;
    let (whole, intels_kind) = (defining(QUERIES[0]), defining(INTEL_ENTRY));
    // Intel's kind has GNU's entry points too.
    let mut files = defining(entry).into_iter().filter(|file| layer != GNU || !intels_kind.contains(file));
    files.find(|file| whole.contains(file))
}

/// Fails if starting Intel's kind of runtime could end the process.
pub(crate) fn require_safe_start(layer: &Layer, runtime: &Path) -> Result<(), Problem> {
    if layer != INTEL {
        return Ok(());
    }
    let loaded = defining(INTEL_ENTRY);
    let is_loaded = loaded.iter().any(|file| file == runtime);
    let is_in_sight = match Os::CURRENT {
        Os::Linux => is_loaded,
        // There a neighbour has made the choice: conda's libiomp5md.dll passes every call to LLVM's.
        _ => layer.runtime().and_then(module_named).is_none(),
    };
    let allows_two = |value: String| ["true", "1", "on", "yes"].contains(&&*value.to_ascii_lowercase());
    match loaded.iter().find(|file| *file != runtime) {
        _ if !is_in_sight => Ok(()),
        Some(other) if !env::var("KMP_DUPLICATE_LIB_OK").is_ok_and(allows_two) => {
            Err(Problem::TwoRuntimes(other.clone(), runtime.into()))
        }
        _ if is_loaded && !has_shared_memory() => Err(Problem::NoSharedMemory(runtime.into())),
        _ => Ok(()),
    }
}

#[cfg(target_os = "linux")]
fn has_shared_memory() -> bool {
    // SAFETY: the path is a C string.
    unsafe { libc::access(c"/dev/shm".as_ptr(), libc::W_OK) == 0 }
}

#[cfg(not(target_os = "linux"))]
fn has_shared_memory() -> bool {
    true
}

/// For a layer with no scope of its own, the global runtime that its calls bind to, if there is one.
///
/// All of them must reach the same. If one runtime starts the threads and another is asked for their numbers,
/// every thread does the first share of the work, and no status tells.
pub(crate) fn global_runtime(layer: &Layer) -> Result<Option<PathBuf>, Problem> {
    let Some(entry) = layer.openmp_entry else { return Ok(None) };
    let of_entry = global_definer(entry);
    match QUERIES.into_iter().map(global_definer).find(|file| *file != of_entry) {
        Some(other) => Err(Problem::Clash(other.or(of_entry).unwrap_or_default())),
        None => Ok(of_entry),
    }
}

/// Whether a loaded runtime is GNU's own, whose threads a forked child waits for in vain.
#[cfg(target_os = "linux")]
pub(crate) fn is_gnus(runtime: &Path) -> bool {
    let defines = |symbol| defining(symbol).iter().any(|file| file == runtime);
    defines(crate::layers::GNU_ENTRY) && !defines(INTEL_ENTRY)
}
