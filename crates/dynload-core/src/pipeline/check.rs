//! The third step: the verdict on a candidate, from its files alone.

use std::path::Path;
use std::rc::Rc;

use crate::error::Reason;
use crate::hooks::{Hooks, Verdict};
use crate::install::{Context, Identity, Install, Plan};
use crate::model::{
    Access, Candidate, Origin, Refusal, Version, contains, file_name, identify, identify_renamed,
};
use crate::os::{self, Linkage};

/// A copy that nothing refuses so far. What it links to is checked by [`plan`](Self::plan).
pub(super) struct Checked {
    pub install: Install,
    pub verdict: Verdict,
    /// What it links to, unless it is loaded already.
    linkage: Option<Linkage>,
}

impl Checked {
    /// Checks its dependencies, and tells what must be opened before it.
    pub fn plan(&self) -> Result<Plan, Refusal> {
        let mut resolver = self.install.resolver();
        if let Some(linkage) = &self.linkage {
            resolver.plan_library(linkage)?;
        }
        Ok(resolver.plan)
    }
}

/// `may_open` tells the vendor crate whether it may open other libraries, such as a driver, to judge.
pub(super) fn check(
    context: &Rc<Context<'static>>,
    hooks: &dyn Hooks,
    Candidate { path, access, origin }: &Candidate,
    may_open: bool,
) -> Result<Checked, Refusal> {
    let linkage = match access {
        Access::Forbidden => return Err(Refusal::WorldWritable),
        // The file of a loaded copy may have changed or gone, and its dependencies are loaded too.
        Access::Resident(soname) => {
            let size = os::linkage(path).map_or(0, |linkage| linkage.size);
            Linkage { size, soname: soname.clone(), ..Linkage::default() }
        }
        _ => os::linkage(path)?,
    };
    let identity = identify_copy(context, path, &linkage)?;
    if is_stub(context, path, linkage.size) {
        return Err(Refusal::Stub);
    }
    let install = Install { context: context.clone(), identity, may_open };
    if let Some(wanted) = context.request.min_version {
        require(wanted, version_in_files(&install, hooks))?;
    }

    let verdict = match hooks.check(&install) {
        Verdict::Refused(Reason(refusal)) => return Err(refusal),
        // A process cannot hold two copies, so the one that it has is never a last resort.
        Verdict::LastResort(warning) if *origin == Origin::Resident => Verdict::Warning(warning),
        verdict => verdict,
    };
    Ok(Checked { install, verdict, linkage: (*access == Access::File).then_some(linkage) })
}

/// Refuses a version that is less than the wanted one in the numbers that are known of it.
pub(super) fn require(wanted: Version, found: Vec<u32>) -> Result<(), Refusal> {
    let known = found.len().min(3);
    if found[..known] < [wanted.major, wanted.minor, wanted.patch][..known] {
        return Err(Refusal::TooOld { found, wanted });
    }
    Ok(())
}

/// As many numbers of a copy's version as its files tell.
fn version_in_files(install: &Install, hooks: &dyn Hooks) -> Vec<u32> {
    let Context { spec, platform, .. } = *install.context;
    if let Some(Version { major, minor, patch }) = hooks.file_version(install) {
        return vec![major, minor, patch];
    }
    let Some(major) = install.major().filter(|_| spec.version_in_name) else { return Vec::new() };
    match identify(platform.names, file_name(&os::real_path(install.file()))) {
        // A soname with two numbers, such as `libnvrtc.so.11.2`, serves later minor releases too.
        Some((_, release)) if release.len() > 2 && release[0] == major => release,
        _ => vec![major],
    }
}

/// Reads a copy's major release from its names, and refuses one that the bindings are not right for.
fn identify_copy(context: &Context<'_>, path: &Path, linkage: &Linkage) -> Result<Identity, Refusal> {
    let Context { spec, platform, request, .. } = context;
    let name = match &linkage.soname {
        Some(soname) => soname.clone(),
        None => String::from_utf8_lossy(file_name(&os::real_path(path))).into_owned(),
    };
    let mut own_major = None;
    // The soname goes first, since a file with a bare name may be a link to any release.
    for name in [name.as_bytes(), file_name(path)] {
        let Some((index, release)) = identify_renamed(platform.names, name) else { continue };
        let (known, Some(&major)) = (&platform.names[index], release.first()) else { continue };
        if !known.knows(major) && request.path.is_none() && request.beside.is_none() {
            let limit = major.clamp(known.oldest, known.newest);
            return Err(Refusal::UnknownMajor { major, limit, variable: spec.variable });
        }
        own_major = own_major.or(Some(major));
    }
    Ok(Identity { file: path.into(), name, major: own_major })
}

/// Whether a file is one of the stand-ins that toolkits have for linking, which load and do
/// nothing. It is told by its directory or, once copied out of that, by the vendor's marker.
fn is_stub(context: &Context<'_>, path: &Path, size: u64) -> bool {
    const LARGEST_STUB: u64 = 256 << 10;
    let in_stubs = |path: &Path| path.parent().is_some_and(|dir| file_name(dir) == b"stubs");
    let has = |marker| contains(&os::read_start(path, LARGEST_STUB), marker);
    in_stubs(path)
        || size <= LARGEST_STUB
            && (in_stubs(&os::real_path(path)) || context.spec.stub_marker.is_some_and(has))
}
