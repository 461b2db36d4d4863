//! The first step, and the whole order of the search: where to look, best first.

use std::path::{Path, PathBuf};

use crate::host::{Host, directories_in, expand, on_path};
use crate::install::Context;
use crate::model::{Access, Candidate, Kind, Origin, Os, Places, Step, spellings};
use crate::os::LdCache;

/// The steps of one search. A path that the user gave replaces them all, so any single one stands for it.
pub(super) fn steps(context: &Context<'_>) -> &'static [Step] {
    match (&context.request.path, context.platform.names) {
        (Some(_), _) => &[Step::Resident],
        (None, []) => &[],
        (None, _) => context.platform.order,
    }
}

/// The places of one step. They are worked out only when the search reaches it.
pub(super) fn of_step(context: &Context<'_>, step: Step) -> Places {
    let Context { host, spec, platform, request, .. } = context;
    let (host, mut places) = (*host, Places::default());
    if let Some((origin, path)) = &request.path {
        add_given(context, *origin, path, &mut places);
        return places;
    }
    match step {
        Step::Resident => {
            places.push(Origin::Resident, Path::new(""), Kind::Candidates(resident(context)));
            if let Some((origin, file)) = &request.beside {
                let directories = Kind::Directories(context.install_directories(file));
                places.push(*origin, file.parent().unwrap_or(file), directories);
            }
            for path in &request.also_in {
                if host.exists(path) {
                    add_given(context, Origin::AlsoIn, path, &mut places);
                }
            }
        }
        Step::Executable => {
            for program in context.process().programs() {
                places.push(Origin::Executable, program.parent().unwrap_or(program), Kind::Directory);
            }
        }
        Step::LoaderPath => {
            for dir in context.loader_path() {
                places.push(Origin::LoaderPath(host.os().loader_variable()), dir, Kind::Directory);
            }
        }
        Step::Python => places = context.active_python().clone(),
        Step::Conda => context.python(&mut places).add_conda(),
        Step::VendorRoots => {
            for variable in spec.root_variables {
                for root in directories_in(host, variable, &mut places) {
                    places.push(Origin::VendorRoot(variable), &root, Kind::VendorInstall);
                }
            }
        }
        Step::System => add_system(context, &mut places),
        Step::WellKnown => {
            for name in platform.programs {
                // The program on PATH is often a link, and the install is where that leads.
                if let Some(program) = on_path(host, name.as_ref())
                    && let Some(root) = host.real_path(&program).ancestors().nth(2)
                    && !host.is_shared(root)
                {
                    places.push(Origin::WellKnown, root, Kind::VendorInstall);
                }
            }
            for root in expand(host, Path::new(""), platform.well_known) {
                places.push(Origin::WellKnown, &root, Kind::VendorInstall);
            }
            context.python(&mut places).add_inactive();
        }
    }
    places
}

/// A path that somebody named: a file, a directory, an install, or a Python environment.
fn add_given(context: &Context<'_>, origin: Origin, path: &Path, places: &mut Places) {
    if !context.host.is_directory(path) {
        let file = Candidate { path: path.into(), origin, access: Access::File };
        return places.push(origin, path, Kind::Candidates(vec![file]));
    }
    places.push(origin, path, Kind::Install);
    context.python(places).add_prefix(origin, path);
    places.push(origin, path, Kind::Wheels);
    places.push(origin, path, Kind::WheelData);
}

/// The copies that the process has loaded. Wheels rename their files, and conda opens them through links,
/// so a copy is known by its soname or its file's name, or else by the functions that it defines.
fn resident(context: &Context<'_>) -> Vec<Candidate> {
    /// With fewer functions, any library that has a static copy inside would count.
    const FEWEST_FUNCTIONS: usize = 3;
    let Context { host, spec, platform, .. } = context;
    let definers = host.defining(spec.functions, FEWEST_FUNCTIONS.max(spec.functions.len() * 3 / 4));
    let foreign = if definers.is_empty() { Vec::new() } else { host.defining(spec.foreign_symbols, 1) };
    let mut copies = Vec::new();
    for module in &context.process().modules {
        let has_functions = definers.contains(&module.path) && !foreign.contains(&module.path);
        if has_functions || module.identify(platform.names).is_some() {
            let access = Access::Resident(module.soname.clone());
            copies.push(Candidate { path: module.path.clone(), origin: Origin::Resident, access });
        }
    }
    copies
}

/// Where the system's loader looks. Asking it by name would open a file unchecked, and a truncated one
/// kills the process. So its places are searched like any other, and it is asked only where it could
/// know more.
fn add_system(context: &Context<'_>, places: &mut Places) {
    let (host, usual, told) = (context.host, context.system_directories(), context.loader_directories());
    for program in context.process().programs() {
        for dir in host.run_path(program) {
            places.push(Origin::System, &dir, Kind::Directory);
        }
    }
    for dir in told.as_deref().unwrap_or_default() {
        if !usual.contains(dir) {
            places.push(Origin::System, dir, Kind::Directory);
        }
    }
    let could_know_more = told.is_none() || !places.list.is_empty() || !context.ld_cache().is_current();

    if let Some(first) = usual.first() {
        let root = if host.os() == Os::Linux { Path::new(LdCache::PATH) } else { first };
        places.push(Origin::System, root, Kind::System(cached(context)));
    }
    // Asked by name, the loader could bring in a whole other install than the one that is wanted.
    if could_know_more && context.request.beside.is_none() {
        let mut names = Vec::new();
        for name in spellings(context.platform.names) {
            names.extend(by_name(host, name.into(), Vec::new()));
        }
        places.push(Origin::System, Path::new(""), Kind::Candidates(names));
    }
}

/// What `ld.so.cache` has. Among builds for certain processors, the loader is left to choose.
fn cached(context: &Context<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for name in context.platform.names {
        let entries = context.ld_cache().starting_with(name.prefix);
        for entry in &entries {
            if name.release(entry.soname).is_none() {
                continue;
            }
            if !entry.needs_hardware {
                candidates.push(Candidate {
                    path: entry.file.clone(),
                    origin: Origin::System,
                    access: Access::File,
                });
                continue;
            }
            let mut builds = Vec::new();
            for build in &entries {
                if build.soname == entry.soname {
                    builds.push(build.file.clone());
                }
            }
            candidates.extend(by_name(context.host, crate::os::path_from(entry.soname), builds));
        }
    }
    candidates
}

/// A name to ask the loader for, unless that could lead it to the current directory.
pub(super) fn by_name(host: &dyn Host, name: PathBuf, files: Vec<PathBuf>) -> Option<Candidate> {
    let is_safe = match host.os() {
        // An empty entry in LD_LIBRARY_PATH or in a run path means the current directory.
        Os::Linux | Os::Android => !host.exists(&name),
        // dyld tries the current directory for any bare name. Frameworks have a path, but no file.
        Os::MacOs => name.has_root(),
        // Our flags leave the current directory out.
        Os::Windows => true,
    };
    is_safe.then_some(Candidate { path: name, origin: Origin::System, access: Access::ByName(files) })
}
