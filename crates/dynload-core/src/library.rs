//! A library's state in the process: not loaded yet, or loaded for good.

use std::path::{self, Path};
use std::sync::Mutex;

use once_cell::race::OnceBox;

use crate::description::Description;
use crate::explain::explain;
use crate::host::{Host, Machine};
use crate::open::{Opener, Opening};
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
        let machine = Machine::default();
        let mut same = false;
        self.search(&machine, Some(path))?.run(&mut |candidate| {
            same = loaded.is(&candidate.path);
            same
        });
        if same {
            return Ok(loaded);
        }
        let text = format!(
            "{} cannot be loaded from {}: {} is already in use, and a process keeps one copy.\n\
             To fix it, call load_from before anything else of this crate.",
            self.description.name,
            path.display(),
            loaded.path().display()
        );
        Err(Error::new(ErrorKind::AlreadyLoaded, text))
    }

    /// Runs the whole search without opening anything. Call [`Self::load`] first.
    pub fn survey(&'static self) -> Result<Survey, Error> {
        let machine = Machine::default();
        let search = self.search(&machine, None)?;
        let mut opener = Opener::new(&search, &machine, &self.opening);
        let trail = search.run(&mut |candidate| {
            opener.review(candidate, self.loaded.get());
            false
        });
        Ok(Survey { others: opener.refused, trail })
    }

    fn search<'a>(&'static self, machine: &'a Machine, path: Option<&Path>) -> Result<Search<'a>, Error> {
        let mut search = Search::new(self.description, machine);
        let variable = self.description.variable;
        if let Some(whole) = self.description.part_of {
            search.whole = Some(whole.load()?);
        } else if let Some(path) = path {
            search.only = Some((Origin::LoadFrom, path.to_owned()));
        } else if let Some(value) = machine.var(variable) {
            search.only = Some((Origin::Variable(variable), value.into()));
        }
        Ok(search)
    }

    #[cold]
    fn find(&'static self, path: Option<&Path>) -> Result<&'static Loaded, Error> {
        let machine = Machine::default();
        let search = self.search(&machine, path)?;
        let mut opener = Opener::new(&search, &machine, &self.opening);
        let mut found = None;
        let trail = search.run(&mut |mut candidate| {
            // The current directory may change, and a bare name would start the loader's search.
            if !candidate.by_name && candidate.origin != Origin::Resident {
                candidate.path = path::absolute(&candidate.path).unwrap_or(candidate.path);
            }
            found = opener.open(candidate);
            found.is_some()
        });
        if let Some(found) = found {
            let name = self.description.name;
            found.passed_over.iter().for_each(|attempt| log::warn!("{name}: refused {attempt}"));
            log::info!("{name}: loaded {} ({})", found.path().display(), found.origin);
            // The loser of a race is dropped, but its library stays mapped: it may have threads.
            return Ok(self.loaded.get_or_init(|| Box::new(found)));
        }
        match self.loaded.get() {
            Some(loaded_meanwhile) => Ok(loaded_meanwhile),
            None => {
                let said = opener.loader_said.as_deref();
                Err(explain(self.description, machine.os(), trail, opener.refused, said))
            }
        }
    }
}
