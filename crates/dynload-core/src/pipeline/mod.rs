//! The search, in four steps: places, candidates, check, open.
//!
//! `load()`, `copies()` and `directories()` all run it, and differ only in the step that they stop after.

mod candidates;
mod check;
mod open;
mod places;

use std::rc::Rc;

use candidates::Lister;
use check::check;
pub(crate) use open::require_version;

use crate::description::Description;
use crate::error::Reason;
use crate::hooks::Verdict;
use crate::install::Context;
use crate::loaded::{AskVersion, Loaded};
use crate::model::{Access, Candidate, Cause, Os, PathSet, Refusal, SearchLog, file_name};
use crate::os;

/// The first two steps: hands each candidate to `visit`, best first, until that returns true.
pub(crate) fn each_candidate(context: &Context<'_>, visit: &mut dyn FnMut(Candidate) -> bool) -> SearchLog {
    let mut lister = Lister::default();
    for &step in places::steps(context) {
        let mut places = places::of_step(context, step);
        lister.log.warnings.append(&mut places.warnings);
        for place in &places.list {
            for candidate in lister.candidates(context, place) {
                if visit(candidate) {
                    return lister.log;
                }
            }
        }
    }
    lister.log
}

/// All four steps, and what they came to.
pub(crate) struct Search {
    pub context: Rc<Context<'static>>,
    description: &'static Description,
    /// `None` stops the search after the check.
    ask_version: Option<AskVersion>,
    /// The real paths of the files that have been judged, and the names that could lead the loader to them.
    seen: PathSet,
    loader_message: Option<String>,
    /// What keeps this process from opening any library.
    pub blocker: Option<Cause>,
    /// Every candidate that was not loaded, in order.
    pub verdicts: Vec<(Candidate, Verdict)>,
    pub loaded: Option<Loaded>,
    pub log: SearchLog,
}

impl Search {
    /// With `ask_version`, the search opens the best copy and ends there. Without, it checks every copy.
    pub fn run(
        description: &'static Description,
        context: Context<'static>,
        ask_version: Option<AskVersion>,
    ) -> Self {
        let context = Rc::new(context);
        let (seen, loader_message, verdicts, loaded, log) = Default::default();
        let blocker = if ask_version.is_some() { os::blocker() } else { None };
        let mut search = Self {
            context: context.clone(),
            description,
            ask_version,
            seen,
            blocker,
            loader_message,
            verdicts,
            loaded,
            log,
        };
        let log = each_candidate(&context, &mut |candidate| search.visit(candidate));
        search.log = SearchLog { loader_message: search.loader_message.take(), ..log };

        let mut index = 0;
        while ask_version.is_some() && search.loaded.is_none() && index < search.verdicts.len() {
            if let (candidate, Verdict::LastResort(_)) = search.verdicts[index].clone() {
                search.verdicts[index].1 = search.judge(&candidate, true);
                if search.loaded.is_some() {
                    search.verdicts.remove(index);
                }
            }
            index += 1;
        }
        search
    }

    /// Returns whether the candidate was loaded.
    fn visit(&mut self, mut candidate: Candidate) -> bool {
        let is_by_name = matches!(candidate.access, Access::ByName(_));
        // The current directory may change, and a bare name would start the loader's own search.
        if let (Access::File, Ok(path)) = (&candidate.access, std::path::absolute(&candidate.path)) {
            candidate.path = path;
        }
        let known_as = || if is_by_name { candidate.path.clone() } else { os::real_path(&candidate.path) };
        let may_ask = self.ask_version.is_some() && self.blocker.is_none();
        if is_by_name && !may_ask || !self.seen.is_empty() && self.seen.contains(&known_as()) {
            return false;
        }

        let verdict = self.judge(&candidate, false);
        let refusal = match &verdict {
            _ if self.loaded.is_some() => return true,
            Verdict::Refused(Reason(refusal)) => Some(refusal),
            _ => None,
        };
        if let Some(Refusal::Loader(error)) = refusal {
            if is_by_name && os::missing_file(error, &candidate.path.to_string_lossy()) {
                self.loader_message.get_or_insert(error.message.clone());
                return false;
            }
            // Android's loader refuses by path what it allows by name.
            if Os::CURRENT == Os::Android {
                self.verdicts.push((candidate, verdict));
                return false;
            }
        }
        let real = known_as();
        // Asked for this name, the loader would meet the same file, unless it is one that it passes over.
        if !refusal.is_some_and(Refusal::is_skipped_by_loader) {
            self.seen.insert(os::path_from(file_name(&candidate.path)));
            self.seen.insert(os::path_from(file_name(&real)));
        }
        // A file that was refused for its place, or as it was loaded, may be valid when reached another way.
        if refusal.is_none() || candidate.access == Access::File {
            self.seen.insert(real);
        }
        self.verdicts.push((candidate, verdict));
        false
    }

    /// Checks a candidate, and opens it if the search goes that far.
    fn judge(&mut self, candidate: &Candidate, is_last_resort: bool) -> Verdict {
        let mut outcome = self.check_and_open(candidate, is_last_resort);
        // The rest of an install may lie beside a link's target, and not beside the link.
        if outcome.is_err() && candidate.access == Access::File && candidate.path.is_symlink() {
            let target = Candidate { path: os::real_path(&candidate.path), ..candidate.clone() };
            if let Ok(verdict) = self.check_and_open(&target, is_last_resort) {
                outcome = Ok(verdict);
            }
        }
        outcome.unwrap_or_else(|refusal| Verdict::Refused(Reason(refusal)))
    }

    fn check_and_open(&mut self, candidate: &Candidate, is_last_resort: bool) -> Result<Verdict, Refusal> {
        if let Some(cause) = self.blocker {
            return Err(Refusal::Blocked(cause));
        }
        // Which file a name stands for is known only once the loader has opened it.
        let opened_by_name = match &candidate.access {
            Access::ByName(files) => Some(open::open_by_name(self.context.spec, &candidate.path, files)?),
            _ => None,
        };
        let candidate = opened_by_name.as_ref().map_or(candidate, |(_, file)| file);

        let checked = check(&self.context, self.description.hooks, candidate, self.ask_version.is_some())?;
        let verdict = checked.verdict.clone();
        if self.ask_version.is_some() && matches!(verdict, Verdict::LastResort(_)) && !is_last_resort {
            // It is judged again if nothing better is found.
            return Ok(verdict);
        }
        let plan = checked.plan()?;
        if let Some(ask_version) = self.ask_version {
            let opened = open::open(self.description, ask_version, candidate, checked, &plan);
            self.loaded = Some(opened.inspect_err(|_| open::forget(&candidate.path))?);
        }
        Ok(verdict)
    }
}
