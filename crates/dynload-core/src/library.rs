//! A library's state in the process: not loaded yet, or loaded for good.

use std::path::Path;
use std::sync::Mutex;

use once_cell::race::OnceBox;

use crate::description::Description;
use crate::explain::Failure;
use crate::host::{Host, Machine};
use crate::open::{Opener, Opening};
use crate::paths::is_same_file;
use crate::search::{Search, Trail};
use crate::{Attempt, Error, ErrorKind, Loaded, Origin};

/// One library, as a static of its vendor crate.
///
/// No lock is held while a file is opened, or a constructor that calls `load()` could deadlock
/// against the system loader's lock. Threads may search side by side, and the first to finish wins.
pub struct Library {
    /// What is known of it.
    pub description: &'static Description,
    loaded: OnceBox<Loaded>,
    opening: Opening,
}

/// Every copy that a search would meet if it did not stop at the first good one.
#[derive(Default)]
pub struct Survey {
    /// The copies that are not in use, each with the reason.
    pub others: Vec<Attempt>,
    /// Where the search looked.
    pub trail: Trail,
}

impl Library {
    /// A library that has not been loaded.
    pub const fn new(description: &'static Description) -> Self {
        Self { description, loaded: OnceBox::new(), opening: Mutex::new(Vec::new()) }
    }

    /// The library, if it has been loaded.
    #[inline]
    pub fn loaded(&'static self) -> Option<&'static Loaded> {
        self.loaded.get()
    }

    /// The library, which is searched for unless it has been loaded.
    #[inline]
    pub fn load(&'static self) -> Result<&'static Loaded, Error> {
        match self.loaded.get() {
            Some(loaded) => Ok(loaded),
            None => self.find(None),
        }
    }

    /// The library at `path`.
    ///
    /// # Safety
    /// The file must be a release of the described library.
    pub unsafe fn load_from(&'static self, path: &Path) -> Result<&'static Loaded, Error> {
        let loaded = match self.loaded.get() {
            Some(loaded) => loaded,
            None => self.find(Some(path))?,
        };
        let mut same = false;
        self.with_search(Some(path), &mut |search| {
            search.run(&mut |candidate| {
                same = is_same_file(candidate.path, loaded.path());
                same
            });
        })?;
        if same {
            return Ok(loaded);
        }
        Err(Error::new(
            ErrorKind::AlreadyLoaded,
            format_args!(
                "{} cannot be loaded from {}: {} is already in use, and a process keeps one copy.\n\
                 To fix it, call load_from before anything else of this crate.",
                self.description.name,
                path.display(),
                loaded.path().display()
            ),
        ))
    }

    /// Runs the whole search without opening anything. Call [`Self::load`] first.
    pub fn survey(&'static self) -> Result<Survey, Error> {
        let mut survey = Survey::default();
        self.with_search(None, &mut |search| {
            let mut opener = Opener::new(search, &self.opening);
            survey.trail = search.run(&mut |candidate| {
                opener.review(candidate, self.loaded.get());
                false
            });
            survey.others = opener.refused;
        })?;
        Ok(survey)
    }

    /// Sets up the search on this machine. Fails if the library that this one is a part of does.
    fn with_search(&self, path: Option<&Path>, work: &mut dyn FnMut(&Search<'_>)) -> Result<(), Error> {
        let whole = self.description.part_of.map(Library::load).transpose()?;
        let (machine, variable) = (Machine::new(), self.description.variable);
        let value = machine.var(variable);
        let only = match (path, &value) {
            _ if whole.is_some() => None,
            (Some(path), _) => Some((Origin::LoadFrom, path)),
            (None, value) => value.as_ref().map(|value| (Origin::Variable(variable), value.as_ref())),
        };
        work(&Search { only, whole, ..Search::new(self.description, &machine) });
        Ok(())
    }

    #[cold]
    fn find(&'static self, path: Option<&Path>) -> Result<&'static Loaded, Error> {
        let mut error = None;
        self.with_search(path, &mut |search| {
            let mut opener = Opener::new(search, &self.opening);
            let trail = search
                .run(&mut |candidate| opener.open(candidate).map(|found| self.publish(found)).is_some());
            if self.loaded.get().is_none() {
                let mut failure = Failure::new(search, trail);
                (failure.refused, failure.loader_said) = (opener.refused, opener.loader_said);
                error = Some(Error::after_search(failure));
            }
        })?;
        // Another thread may have succeeded where this one did not.
        self.loaded.get().ok_or_else(|| error.expect("a search loads the library or fails"))
    }

    fn publish(&self, found: Loaded) {
        let name = self.description.name;
        for attempt in &found.passed_over {
            log::warn!("{name}: refused {attempt}");
        }
        log::info!("{name}: loaded {} ({})", found.path().display(), found.origin);
        // The loser of a race is dropped, but its library stays mapped: it may have threads.
        let _ = self.loaded.set(Box::new(found));
    }
}
