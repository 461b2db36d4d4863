//! The last step: opens a copy that has passed the check, and makes the checks that need it open.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use once_cell::race::OnceBox;

use super::check::{Checked, require};
use crate::description::Description;
use crate::error::printable;
use crate::hooks::Verdict;
use crate::install::{Opened, Plan, open_logged, open_planned};
use crate::loaded::{AskVersion, Loaded};
use crate::model::{Access, Candidate, Origin, Refusal, Spec, Version};
use crate::os::{self, Handle, Mode};

/// The files that we have begun to open. A thread that finds one of them in the process, because another
/// thread was faster, learns here where it really came from.
static OPENING: Mutex<Origins> = Mutex::new(Vec::new());
type Origins = Vec<(PathBuf, Origin)>;

/// A copy that fails here is closed again.
pub(super) fn open(
    description: &'static Description,
    ask_version: AskVersion,
    candidate: &Candidate,
    Checked { install, verdict, .. }: Checked,
    plan: &Plan,
) -> Result<Loaded, Refusal> {
    let (path, mut origin) = (&candidate.path, candidate.origin);
    let opened = if let Access::Resident(_) = candidate.access {
        with_opening(&mut |opening| {
            origin = opening.iter().find(|(file, _)| file == path).map_or(origin, |(_, first)| *first);
        });
        Opened { library: open_logged(path, Mode::Resident).map_err(Refusal::Loader)?, preloaded: Vec::new() }
    } else {
        with_opening(&mut |opening| opening.push((path.clone(), origin)));
        open_planned(&install.resolver(), plan, path)?
    };
    first_export(&description.spec, &opened.library)?;
    description
        .hooks
        .check_opened(&install, &|name| opened.library.address(name))
        .map_err(|reason| reason.0)?;

    let mut warnings = Vec::new();
    if let Verdict::Warning(warning) | Verdict::LastResort(warning) = verdict {
        warnings.push(printable(&format_args!("loaded {}, but {warning}", path.display())));
    }
    let loaded = Loaded {
        description,
        ask_version,
        opened,
        identity: install.identity,
        origin,
        passed_over: Vec::new(),
        version: OnceBox::new(),
        warnings: Mutex::new(warnings),
    };
    require_version(&loaded, install.context.request.min_version)?;
    Ok(loaded)
}

/// Forgets that a file was opened, so that it counts as the process's own if somebody else loads it.
pub(super) fn forget(file: &Path) {
    with_opening(&mut |opening| opening.retain(|(known, _)| known != file));
}

/// Refuses an open copy whose version is less than the wanted one, or unknown.
pub(crate) fn require_version(loaded: &Loaded, wanted: Option<Version>) -> Result<(), Refusal> {
    let Some(wanted) = wanted else { return Ok(()) };
    match loaded.version_without_start() {
        Some(Version { major, minor, patch }) => require(wanted, vec![major, minor, patch]),
        None => Err(Refusal::TooOld { found: Vec::new(), wanted }),
    }
}

/// Has the system's loader find a name, and returns the file that it took, which is then in the process.
pub(super) fn open_by_name(
    spec: &Spec,
    name: &Path,
    files: &[PathBuf],
) -> Result<(Handle, Candidate), Refusal> {
    for file in files {
        match os::linkage(file) {
            Err(refusal) if !refusal.is_skipped_by_loader() => return Err(refusal.of_needed(file.clone())),
            _ => {}
        }
    }
    let handle = open_logged(name, Mode::Name).map_err(Refusal::Loader)?;
    let path = os::file_of(first_export(spec, &handle)?).unwrap_or_else(|| name.into());
    let access = Access::Resident(os::linkage(&path).unwrap_or_default().soname);
    Ok((handle, Candidate { path, origin: Origin::System, access }))
}

/// The address of one of the library's functions, which shows that the file is the library.
fn first_export(spec: &Spec, library: &Handle) -> Result<*const c_void, Refusal> {
    for function in spec.functions {
        let address = library.address(function);
        if !address.is_null() {
            return Ok(address);
        }
    }
    Err(Refusal::OtherLibrary { wanted: spec.name, function: spec.functions.first().unwrap_or(&"") })
}

fn with_opening(work: &mut dyn FnMut(&mut Origins)) {
    os::without_fork(|| work(&mut OPENING.lock().unwrap_or_else(PoisonError::into_inner)));
}
