//! From a description and a machine to the files worth trying, best first. Nothing is opened here.

pub(crate) mod places;
mod python;
pub(crate) mod system;
pub(crate) mod template;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use crate::description::{Description, Platform, Step};
use crate::host::Host;
use crate::name::{Name, identify};
use crate::{Loaded, Origin};
use places::Place;

/// A file that may be the library.
#[derive(Debug)]
pub struct Candidate {
    /// The file, or the name to ask the system's loader for.
    pub path: PathBuf,
    /// The step that found it.
    pub origin: Origin,
    /// Whether `path` is for the system's loader to resolve.
    pub by_name: bool,
    /// Why it must not be opened, where its name or place already tells.
    pub refusal: Option<String>,
}

/// Where a search looked.
#[derive(Debug, Default)]
pub struct Trail {
    /// The one path that the user asked for, if any.
    pub only: Option<(Origin, PathBuf)>,
    /// Each place: an environment, an install or a directory.
    pub places: Vec<(Origin, PathBuf)>,
    /// Each directory of those places.
    pub directories: Vec<(Origin, PathBuf)>,
}

/// All of a library's candidates on `host`, in the order in which they would be tried.
pub fn candidates(description: &'static Description, host: &dyn Host) -> (Vec<Candidate>, Trail) {
    let mut all = Vec::new();
    let trail = Search::new(description, host).run(&mut |candidate| {
        all.push(candidate);
        false
    });
    (all, trail)
}

/// What to look for, and on which machine.
pub(crate) struct Search<'a> {
    pub description: &'static Description,
    pub platform: &'static Platform,
    pub host: &'a dyn Host,
    /// The path that replaces the search.
    pub only: Option<(Origin, PathBuf)>,
    /// The library that this one is a part of.
    pub whole: Option<&'static Loaded>,
}

/// Takes a candidate, and returns whether the search is over.
type Visit<'a> = &'a mut dyn FnMut(Candidate) -> bool;

/// The state of one run. Places are read only as they are reached.
struct Run<'a> {
    search: &'a Search<'a>,
    visit: Visit<'a>,
    trail: Trail,
    seen: HashSet<OsString>,
    preferred_major: Option<u32>,
}

impl<'a> Search<'a> {
    pub fn new(description: &'static Description, host: &'a dyn Host) -> Self {
        Self { description, platform: description.on(host.os()), host, only: None, whole: None }
    }

    pub fn run(&self, visit: Visit<'_>) -> Trail {
        let mut run = Run {
            search: self,
            visit,
            trail: Trail { only: self.only.clone(), ..Trail::default() },
            seen: HashSet::new(),
            preferred_major: self.preferred_major(),
        };
        run.all();
        run.trail
    }

    /// The major that goes with the runtime in the process.
    fn preferred_major(&self) -> Option<u32> {
        let follows = self.description.follows.as_ref()?;
        let runtime =
            self.host.resident().iter().find_map(|path| {
                identify(follows.runtime, path.file_name()?.to_str()?)?.1.first().copied()
            })?;
        follows.majors.iter().find(|pair| pair.0 == runtime).map(|pair| pair.1)
    }

    /// Why a file of this name is the wrong release, if it is.
    pub fn wrong_release(&self, file_name: &str) -> Option<String> {
        let (rank, release) = identify(self.platform.names, file_name)?;
        let major = *release.first()?;
        if let Some(whole) = self.whole {
            let (wanted, name) = (whole.install.major?, whole.description.name);
            let version = || whole.version().map_or(wanted.to_string(), |v| v.to_string());
            return (major != wanted)
                .then(|| format!("it is release {major}, but the {name} in use is {}", version()));
        }
        let known = &self.platform.names[rank].known;
        if known.contains(&major) || self.only.is_some() {
            return None;
        }
        let (than, limit) =
            if major > *known.end() { ("newer", known.end()) } else { ("older", known.start()) };
        Some(format!(
            "its major release is {major}, {than} than the {limit} that this program knows; \
             setting {} to it will load it anyway",
            self.description.variable
        ))
    }
}

impl Run<'_> {
    fn all(&mut self) -> bool {
        let search = self.search;
        if let Some((origin, path)) = &search.only {
            if search.host.list(path).is_ok() {
                return self.place(places::root(search, *origin, path.clone()))
                    || python::inside(search, *origin, path).into_iter().any(|place| self.place(place));
            }
            let (path, origin) = (path.clone(), *origin);
            return (self.visit)(Candidate { path, origin, by_name: false, refusal: None });
        }
        if search.platform.names.is_empty() {
            return false;
        }
        if let Some(whole) = search.whole {
            let dirs = whole.install.directories(search.host);
            if self.place(Place::new(whole.origin, whole.install.directory().into(), dirs)) {
                return true;
            }
        }
        search.platform.order.iter().any(|&step| self.step(step))
    }

    fn step(&mut self, step: Step) -> bool {
        let search = self.search;
        // For a part, the other places serve only to explain what is wrong.
        let foreign =
            search.whole.map(|whole| format!("it is not from the install of {}", whole.path().display()));
        if step == Step::Resident {
            let files = search.host.resident().iter().filter(|path| self.is_named(path));
            return self.offer(files.cloned().collect(), Origin::Resident, foreign.as_deref());
        }
        for mut place in places::of(search, step) {
            place.refusal = place.refusal.or_else(|| foreign.clone());
            if self.place(place) {
                return true;
            }
        }
        step == Step::System && foreign.is_none() && self.by_name()
    }

    fn place(&mut self, place: Place) -> bool {
        let mut files = place.files;
        files.retain(|file| self.is_named(file));
        let before = self.trail.directories.len();
        for dir in place.dirs {
            if self.seen.insert(dir.clone().into_os_string()) {
                self.files_in(&dir, place.listed, &mut files);
                self.trail.directories.push((place.origin, dir));
            }
        }
        let repeats = self.trail.places.last().is_some_and(|(_, root)| *root == place.root);
        if self.trail.directories.len() > before && !repeats {
            self.trail.places.push((place.origin, place.root));
        }
        self.offer(files, place.origin, place.refusal.as_deref())
    }

    /// Adds the library's files in `dir`. Listing also finds releases that we do not know, and
    /// files that have lost their links; where it is too slow or forbidden, known names are tried.
    fn files_in(&self, dir: &Path, listed: bool, files: &mut Vec<PathBuf>) {
        let Search { host, platform, .. } = self.search;
        match listed.then(|| host.list(dir)) {
            Some(Ok(names)) => {
                let ours = names.iter().filter(|name| self.rank(name).is_some());
                files.extend(ours.map(|name| dir.join(name)));
            }
            Some(Err(error)) if matches!(error.kind(), NotFound | NotADirectory) => {}
            _ if host.exists(dir) => {
                let paths = platform.names.iter().flat_map(Name::spellings).map(|n| dir.join(n));
                files.extend(paths.filter(|path| host.exists(path)));
            }
            _ => {}
        }
    }

    fn by_name(&mut self) -> bool {
        let Search { host, platform, .. } = self.search;
        let mut names: Vec<PathBuf> = Vec::new();
        for name in platform.names.iter().flat_map(Name::spellings) {
            if system::may_ask_for(*host, &name) {
                names.push(name.into());
            }
        }
        self.sorted(names).into_iter().any(|path| {
            (self.visit)(Candidate { path, origin: Origin::System, by_name: true, refusal: None })
        })
    }

    /// Visits the files of one place, best first.
    fn offer(&mut self, files: Vec<PathBuf>, origin: Origin, refusal: Option<&str>) -> bool {
        self.sorted(files).into_iter().any(|path| {
            let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
            let refusal = self.search.wrong_release(name).or_else(|| refusal.map(String::from));
            (self.visit)(Candidate { path, origin, by_name: false, refusal })
        })
    }

    fn sorted(&self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let keyed = files.into_iter().map(|file| (self.rank(file.file_name().unwrap_or_default()), file));
        template::in_order(keyed)
    }

    fn is_named(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.rank(name).is_some())
    }

    /// The place of a file name among the library's: lower is better. `None` if it is not one.
    fn rank(&self, file_name: &OsStr) -> Option<impl Ord + use<>> {
        let names = self.search.platform.names;
        let (name, release) = identify(names, file_name.to_str()?)?;
        let major = release.first().copied();
        let unknown = major.is_some_and(|major| !names[name].known.contains(&major));
        let unpreferred = major != self.preferred_major;
        // The soname goes before the longer name of the file that it links to.
        Some((unknown, name, unpreferred, Reverse(major), release.len() > 1, Reverse(release)))
    }
}
