//! What other code in the process has done with MKL already.

use std::path::PathBuf;

use dynload_core::vendor::{Os, defining, global_definer, is_same_file, module_named};

use crate::layers::{INTERFACE_PARTS, LAYERS, Layer};
use crate::parts::{CORE, Parts};
use crate::problem::Problem;
use crate::scope;

const IN_CORE: &str = "mkl_serv_cpu_detect";
const IN_THREADING_LAYER: &str = "mkl_serv_get_max_threads";
/// A library that has MKL linked into it has only what it uses, so these come from every part.
const SIGNS: [&str; 6] = [
    IN_CORE,
    "mkl_serv_get_version",
    "mkl_serv_malloc",
    IN_THREADING_LAYER,
    "MKL_Get_Version",
    "DftiCommitDescriptor",
];

/// Whether a neighbour has loaded this install's parts on Linux, with no scope of their own. They then bind to
/// the process's first definition of each symbol, and it is too late to change that.
pub(crate) fn has_loaded(parts: &Parts<'_>) -> bool {
    Os::CURRENT == Os::Linux
        && defining(IN_CORE).iter().any(|file| parts.is(CORE, file))
        && !scope::holds(parts)
}

/// Fails if this install's parts would call into another MKL's.
pub(crate) fn require_no_other_mkl(parts: &Parts<'_>) -> Result<(), Problem> {
    let others: Vec<PathBuf> = match Os::CURRENT {
        Os::Linux if has_loaded(parts) => SIGNS.into_iter().filter_map(global_definer).collect(),
        Os::Linux => Vec::new(),
        // There a loaded core is handed to every part that asks for its name.
        _ => Vec::from_iter(module_named(&parts.name(CORE))),
    };
    let is_own = |file: &PathBuf| {
        let mut own = LAYERS.iter().map(|layer| layer.part).chain(INTERFACE_PARTS).chain([CORE]);
        is_same_file(parts.install.file(), file) || own.any(|part| parts.is(part, file))
    };
    others.into_iter().find(|file| !is_own(file)).map_or(Ok(()), |file| Err(Problem::OtherMkl(file)))
}

/// This install's threading layer that the process has loaded, by starting MKL or by linking to its parts.
pub(crate) fn loaded_layer(parts: &Parts<'_>) -> Option<&'static Layer> {
    if Os::CURRENT != Os::Linux {
        return None;
    }
    let files = defining(IN_THREADING_LAYER);
    files.iter().find_map(|file| LAYERS.into_iter().find(|layer| parts.is(layer.part, file)))
}
