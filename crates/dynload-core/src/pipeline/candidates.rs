//! The second step: the files in a place that have the library's name, best first.

use std::cmp::Reverse;
use std::path::Path;

use super::places::by_name;
use crate::host::expand;
use crate::install::Context;
use crate::model::{
    Access, Candidate, Kind, Origin, PathSet, Place, SearchLog, file_name, identify, identify_renamed,
    sorted, spellings,
};

/// Reads places, each directory only once.
#[derive(Default)]
pub(super) struct Lister {
    seen: PathSet,
    pub log: SearchLog,
}

impl Lister {
    /// A place's directories rank as one: the best file in any of them is tried first.
    pub fn candidates(&mut self, context: &Context<'_>, place: &Place) -> Vec<Candidate> {
        let mut found = match &place.kind {
            Kind::Candidates(known) | Kind::System(known) => known.clone(),
            _ => Vec::new(),
        };
        for dir in context.directories(place) {
            if !self.seen.insert(dir.clone()) {
                continue;
            }
            if self.log.places.last().is_none_or(|last| (last.0, &last.1) != (place.origin, &place.root)) {
                self.log.places.push((place.origin, place.root.clone()));
            }
            self.read(context, place, &dir, &mut found);
            self.log.directories.push(dir);
            self.log.origins.push(place.origin);
        }
        best_first(context, found)
    }

    /// Listing a directory also finds releases that we do not know, and files that have lost their links.
    /// Where that is too slow or is forbidden, the known names are tried.
    fn read(&mut self, context: &Context<'_>, place: &Place, dir: &Path, found: &mut Vec<Candidate>) {
        let Context { host, platform, .. } = *context;
        let mut files = Vec::new();
        match if let Kind::System(_) = place.kind { None } else { Some(host.list(dir)) } {
            Some(Ok(names)) => {
                for name in names {
                    if identify(platform.names, name.as_encoded_bytes()).is_some() {
                        files.push(dir.join(name));
                    } else if name == "glibc-hwcaps" && matches!(place.origin, Origin::LoaderPath(_)) {
                        add_hardware_builds(context, dir, found);
                    }
                }
            }
            unlisted => {
                if unlisted.is_some() {
                    self.log.unreadable.push(dir.into());
                }
                for name in if host.exists(dir) { spellings(platform.names) } else { Vec::new() } {
                    if host.exists(&dir.join(&name)) {
                        files.push(dir.join(name));
                    }
                }
            }
        }
        for path in files {
            let is_shared = place.origin == Origin::Executable && host.anyone_may_write(dir);
            let access = if is_shared { Access::Forbidden } else { Access::File };
            found.push(Candidate { path, origin: place.origin, access });
        }
    }
}

/// glibc prefers a build for this processor in a subdirectory, and only it can judge which that is.
fn add_hardware_builds(context: &Context<'_>, dir: &Path, found: &mut Vec<Candidate>) {
    for name in spellings(context.platform.names) {
        let mut builds = expand(context.host, dir, &[&format!("glibc-hwcaps/*/{name}")]);
        builds.retain(|build| context.host.exists(build));
        if !builds.is_empty() {
            builds.push(dir.join(&name));
            found.extend(by_name(context.host, name.into(), builds));
        }
    }
}

/// The lowest goes first. Each field counts only where those before it are equal.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The file is known only by the functions that it defines.
    is_unnamed: bool,
    is_unknown_major: bool,
    /// Which of the description's names the file has.
    name: usize,
    /// The file is not the release that goes with the runtime in the process.
    is_unpreferred: bool,
    major: Reverse<Option<u32>>,
    /// The soname goes before the longer name of the file that it links to.
    is_long: bool,
    release: Reverse<Vec<u32>>,
}

fn best_first(context: &Context<'_>, candidates: Vec<Candidate>) -> Vec<Candidate> {
    if candidates.len() < 2 {
        return candidates;
    }
    let runtime = context.process().major_of(context.spec.runtime);
    let pair = context.spec.runtime_majors.iter().find(|(theirs, _)| Some(*theirs) == runtime);
    let mut ranks = Vec::new();
    for candidate in &candidates {
        ranks.push(rank(context, candidate, pair.map(|(_, ours)| *ours)));
    }
    let mut ranked = Vec::new();
    for index in sorted(ranks.len(), &|a, b| ranks[a].cmp(&ranks[b])) {
        ranked.push(candidates[index].clone());
    }
    ranked
}

fn rank(context: &Context<'_>, candidate: &Candidate, preferred: Option<u32>) -> Rank {
    let names = context.platform.names;
    let by_soname = match &candidate.access {
        Access::Resident(Some(soname)) => identify_renamed(names, soname.as_bytes()),
        _ => None,
    };
    let identified = by_soname
        .or_else(|| identify_renamed(names, file_name(&candidate.path)))
        // Apple's framework is named by its whole path.
        .or_else(|| identify(names, candidate.path.as_os_str().as_encoded_bytes()));
    let Some((name, release)) = identified else { return Rank { is_unnamed: true, ..Rank::default() } };
    let major = release.first().copied();
    Rank {
        is_unnamed: false,
        is_unknown_major: major.is_some_and(|major| !names[name].knows(major)),
        name,
        is_unpreferred: major != preferred,
        major: Reverse(major),
        is_long: release.len() > 1,
        release: Reverse(release),
    }
}
