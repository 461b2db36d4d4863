//! The places of each step of the search.

use std::path::{Path, PathBuf};

use super::{Search, python, system, template};
use crate::Origin;
use crate::description::Step;
use crate::host::{Host, Os};

/// Directories that rank as one: the best file in any of them is tried first.
pub(super) struct Place {
    pub origin: Origin,
    /// What messages call it.
    pub root: PathBuf,
    pub dirs: Vec<PathBuf>,
    /// Files that are known without a look at any directory.
    pub files: Vec<PathBuf>,
    /// Whether the directories are small enough to list.
    pub listed: bool,
    /// Why nothing here may be opened.
    pub refusal: Option<String>,
}

impl Place {
    pub fn new(origin: Origin, root: PathBuf, dirs: Vec<PathBuf>) -> Self {
        Self { origin, root, dirs, files: Vec::new(), listed: true, refusal: None }
    }

    fn directory(origin: Origin, dir: PathBuf) -> Self {
        Self::new(origin, dir.clone(), vec![dir])
    }
}

pub(super) fn of(search: &Search<'_>, step: Step) -> Vec<Place> {
    match step {
        Step::Resident => Vec::new(),
        Step::Executable => beside_programs(search),
        Step::LoaderPath => {
            let origin = Origin::LoaderPath(search.host.os().loader_variable());
            loader_path(search.host).into_iter().map(|dir| Place::directory(origin, dir)).collect()
        }
        Step::Python => python::active(search),
        Step::Conda => python::conda(search),
        Step::VendorRoots => {
            let variables = search.description.root_variables.iter();
            let set = variables.filter_map(|&name| Some((name, search.host.var(name)?)));
            set.map(|(name, dir)| root(search, Origin::VendorRoot(name), dir.into())).collect()
        }
        Step::System => system_places(search),
        Step::WellKnown => {
            let roots = template::expand(search.host, Path::new(""), search.platform.well_known);
            let mut places: Vec<_> =
                roots.into_iter().map(|dir| root(search, Origin::WellKnown, dir)).collect();
            places.extend(python::inactive(search));
            places
        }
    }
}

/// The root of an install, with the library's directories below it.
pub(super) fn root(search: &Search<'_>, origin: Origin, root: PathBuf) -> Place {
    let mut dirs = vec![root.clone()];
    if search.host.exists(&root) {
        // A path that the user gave is searched, and nothing outside it.
        let inside = |template: &&str| search.only.is_none() || !template.starts_with("..");
        let below: Vec<_> = search.platform.below_root.iter().copied().filter(inside).collect();
        dirs.extend(template::expand(search.host, &root, &below));
    }
    Place::new(origin, root, dirs)
}

fn beside_programs(search: &Search<'_>) -> Vec<Place> {
    let dirs = search.host.programs().iter().filter_map(|program| program.parent());
    dirs.map(|dir| Place {
        refusal: search.host.anyone_may_write(dir).then(|| "anyone may write to its directory".into()),
        ..Place::directory(Origin::Executable, dir.into())
    })
    .collect()
}

/// The directories in the loader's variable.
pub(crate) fn loader_path(host: &dyn Host) -> Vec<PathBuf> {
    let os = host.os();
    let mut dirs = os.split(&host.var(os.loader_variable()).unwrap_or_default());
    match os {
        // PATH is set for finding programs, so "." in it is no request for libraries.
        Os::Windows => dirs.retain(|dir| os.is_absolute(dir)),
        _ => {
            let origin = host.programs().first().and_then(|program| program.parent());
            dirs = dirs.iter().filter_map(|dir| template::with_origin(dir, origin)).collect();
        }
    }
    dirs
}

fn system_places(search: &Search<'_>) -> Vec<Place> {
    let host = search.host;
    let run_paths = host.run_paths().into_iter();
    let mut places: Vec<_> = run_paths.map(|dir| Place::directory(Origin::System, dir)).collect();
    let dirs = system::directories(host);
    let ours = |name: &str| crate::name::identify(search.platform.names, name).is_some();
    let files = system::Cache::read(host).find(&ours);
    let root = if host.os() == Os::Linux { Some(system::CACHE.into()) } else { dirs.first().cloned() };
    // These directories hold thousands of files.
    places.extend(root.map(|root| Place { files, listed: false, ..Place::new(Origin::System, root, dirs) }));
    places
}
