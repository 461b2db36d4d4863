//! From a description and a machine to the files worth trying, best first. Nothing is opened here.

mod python;
mod steps;
pub(crate) mod system;
pub(crate) mod template;

use std::path::{Path, PathBuf};

use crate::description::{Description, Platform};
use crate::host::{Host, Listing};
use crate::name::{identify, spellings};
use crate::paths::{PathSet, Paths, Rank, Ranked, file_name};
use crate::{Loaded, Origin};

/// A file that may be the library.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// The file, or the name to ask the system's loader for.
    pub path: &'a Path,
    /// The step that found it.
    pub origin: Origin,
    /// Whether `path` is for the system's loader to resolve.
    pub by_name: bool,
    /// Why it must not be opened, where its name or place already tells.
    pub refusal: Option<&'a str>,
}

/// Where a search looked.
#[derive(Debug, Default)]
pub struct Trail {
    /// Each place: an environment, an install or a directory.
    pub(crate) places: Paths,
    /// For each place, its step and where its directories end.
    pub(crate) steps: Vec<(Origin, usize)>,
    pub(crate) directories: Paths,
    /// Those of them that could not be listed.
    pub(crate) closed: Paths,
}

impl Trail {
    /// Each directory, with the step that led to it.
    pub fn directories(&self) -> impl Iterator<Item = (Origin, &PathBuf)> {
        let origin = |index| self.steps[self.steps.partition_point(|(_, end)| *end <= index)].0;
        self.directories.iter().enumerate().map(move |(index, dir)| (origin(index), dir))
    }
}

/// Takes a candidate, and returns whether the search is over.
type Visit<'a> = &'a mut dyn FnMut(Candidate<'_>) -> bool;

/// What to look for, and on which machine.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub(crate) description: &'static Description,
    pub(crate) platform: &'static Platform,
    pub(crate) host: &'a dyn Host,
    /// The path that replaces the search.
    pub(crate) only: Option<(Origin, &'a Path)>,
    /// The library that this one is a part of.
    pub(crate) whole: Option<&'static Loaded>,
}

/// The state of one run. Places are read only as they are reached.
struct Run<'a> {
    search: Search<'a>,
    host: &'a dyn Host,
    visit: Visit<'a>,
    over: bool,
    /// The step in progress.
    origin: Origin,
    /// Why nothing that is found now may be opened.
    refusal: Option<&'a str>,
    trail: Trail,
    seen: PathSet,
    preferred_major: Option<u32>,
}

impl<'a> Search<'a> {
    /// The search for a library on any machine.
    pub fn new(description: &'static Description, host: &'a dyn Host) -> Self {
        Self { description, platform: description.on(host.os()), host, only: None, whole: None }
    }

    /// Hands each candidate to `visit`, in the order in which they are to be tried.
    pub fn run(&self, visit: Visit<'_>) -> Trail {
        // For a part, the places outside the install serve only to explain what is wrong.
        let foreign =
            self.whole.map(|whole| format!("it is not from the install of {}", whole.path().display()));
        let mut run = Run {
            search: *self,
            host: self.host,
            visit,
            over: false,
            origin: Origin::Resident,
            refusal: None,
            trail: Trail::default(),
            seen: PathSet::default(),
            preferred_major: self.preferred_major(),
        };
        run.all_steps(foreign.as_deref());
        run.trail
    }

    /// The major that goes with the runtime in the process.
    fn preferred_major(&self) -> Option<u32> {
        let follows = self.description.follows.as_ref()?;
        let runtime = self.host.resident().iter().find_map(|path| identify(follows.runtime, file_name(path)));
        let runtime = runtime?.1.major()?;
        follows.majors.iter().find(|pair| pair.0 == runtime).map(|pair| pair.1)
    }

    /// Why a file of this name is the wrong release, if it is.
    pub(crate) fn wrong_release(&self, file_name: &[u8]) -> Option<String> {
        let (index, release) = identify(self.platform.names, file_name)?;
        let (major, name) = (release.major()?, &self.platform.names[index]);
        if let Some(whole) = self.whole {
            return (major != whole.install.major?)
                .then(|| format!("it is release {major}, but the one in use is {}", whole.title()));
        }
        if name.knows(major) || self.only.is_some() {
            return None;
        }
        let (than, limit) =
            if major > name.newest.into() { ("newer", name.newest) } else { ("older", name.oldest) };
        Some(format!(
            "its major release is {major}, {than} than the {limit} that this program knows; \
             setting {} to it will load it anyway",
            self.description.variable
        ))
    }
}

impl Run<'_> {
    /// Visits directories that rank as one: the best file in any of them is tried first.
    /// `root` is what messages call them.
    #[inline(never)]
    fn place(&mut self, root: &Path, dirs: &[PathBuf]) {
        self.place_with(root, dirs, true, &[]);
    }

    /// As `place`, with more files that are known already, and with or without listing.
    #[inline(never)]
    fn place_with(&mut self, root: &Path, dirs: &[PathBuf], listed: bool, known: &[PathBuf]) {
        if self.over {
            return;
        }
        let mut files = self.ranked(known);
        let before = self.trail.directories.len();
        for dir in dirs {
            if self.seen.insert(dir) {
                if self.files_in(dir, listed, &mut files) == Some(Listing::Closed) {
                    self.trail.closed.add(dir);
                }
                self.trail.directories.add(dir);
            }
        }
        if self.trail.directories.len() > before {
            self.trail.places.add(root);
            self.trail.steps.push((self.origin, self.trail.directories.len()));
        }
        self.offer(&files.paths, false);
    }

    /// Adds the library's files in `dir`. Listing also finds releases that we do not know, and
    /// files that have lost their links; where it is too slow or forbidden, known names are tried.
    fn files_in(&self, dir: &Path, listed: bool, files: &mut Ranked) -> Option<Listing> {
        let mut add = |name: &std::ffi::OsStr| {
            if let Some(rank) = self.rank(name.as_encoded_bytes()) {
                files.insert(rank, dir.join(name));
            }
        };
        let listing = listed.then(|| self.host.list(dir, &mut add));
        if listing.is_none_or(|listing| listing == Listing::Closed) && self.host.exists(dir) {
            for name in spellings(self.search.platform.names).iter() {
                if self.host.exists(&dir.join(name)) {
                    add(name.as_os_str());
                }
            }
        }
        listing
    }

    /// Those of `paths` that have one of the library's names.
    #[inline(never)]
    fn ranked(&self, paths: &[PathBuf]) -> Ranked {
        let mut files = Ranked::default();
        for path in paths {
            // Apple's framework is named by its whole path.
            let rank = self.rank(file_name(path)).or_else(|| self.rank(path.as_os_str().as_encoded_bytes()));
            if let Some(rank) = rank {
                files.insert(rank, path.clone());
            }
        }
        files
    }

    #[inline(never)]
    fn offer(&mut self, files: &[PathBuf], by_name: bool) {
        for path in files {
            if !self.over {
                let wrong = self.search.wrong_release(file_name(path));
                let refusal = wrong.as_deref().or(self.refusal);
                self.over = (self.visit)(Candidate { path, origin: self.origin, by_name, refusal });
            }
        }
    }

    /// The place of a file name among the library's. `None` if it is not one of them.
    #[inline(never)]
    fn rank(&self, file_name: &[u8]) -> Option<Rank> {
        let names = self.search.platform.names;
        let (index, release) = identify(names, file_name)?;
        let unknown = release.major().is_some_and(|major| !names[index].knows(major));
        let unpreferred = release.major() != self.preferred_major;
        let [major, minor, patch, build] = release.numbers;
        // The soname goes before the longer name of the file that it links to.
        let longer = release.count > 1;
        Some([
            unknown.into(),
            index as u32,
            unpreferred.into(),
            !major,
            longer.into(),
            !minor,
            !patch,
            !build,
        ])
    }
}
