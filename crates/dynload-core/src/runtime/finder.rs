//! A search that takes a program's wishes.

use std::fmt;
use std::path::PathBuf;

use super::{Found, Library, Loaded, listing};
use crate::model::{Origin, Request, Version};
use crate::report::{self, Error};
use crate::search::Search;

/// A search for a library, from a vendor crate's `finder()`. With no wishes, it is that of `load()`.
#[derive(Clone)]
#[must_use = "a finder does nothing until it is asked to `load` or to list its `copies`"]
pub struct Finder {
    library: &'static Library,
    request: Request,
}

impl Finder {
    pub(super) fn new(library: &'static Library) -> Self {
        Self { library, request: Request::default() }
    }

    /// The library's name in messages, such as `cuFFT`.
    pub fn name(&self) -> &'static str {
        self.library.description.name
    }

    /// Refuses copies that are older than this, or do not tell their version. The search goes on.
    pub fn min_version(mut self, version: Version) -> Self {
        self.request.min_version = Some(version);
        self
    }

    /// Also looks in a directory, the root of an install or a Python environment: after a copy that
    /// the process has loaded, and before every other place. It is no error if it is absent, and the
    /// user's `*_DYN_PATH` still wins. Several are searched in the order given.
    ///
    /// # Safety
    /// A file there that has the library's name must be a release of the library. Its initialisation
    /// code is run, and safe functions will call it.
    pub unsafe fn also_in(mut self, directory: impl Into<PathBuf>) -> Self {
        self.request.also_in.push(directory.into());
        self
    }

    /// The version that was given to [`min_version`](Self::min_version).
    pub fn required_version(&self) -> Option<Version> {
        self.request.min_version
    }

    /// The directories that were given to [`also_in`](Self::also_in), in order.
    pub fn extra_directories(&self) -> &[PathBuf] {
        &self.request.also_in
    }

    /// Finds and loads the library, or returns the copy that is already in use.
    ///
    /// # Errors
    /// If there is no usable copy, or the one in use is too old.
    pub fn load(&self) -> Result<&'static Loaded, Error> {
        let loaded = self.library.find(&self.request)?;
        let Some(wanted) = self.request.min_version else { return Ok(loaded) };
        match loaded.quiet_version() {
            Some(version) if version >= wanted => Ok(loaded),
            version => Err(report::too_old_in_use(&self.library.description, loaded.path(), version, wanted)),
        }
    }

    /// Every copy that the search meets: the one in use, those that seem usable from best to worst,
    /// then the refused ones.
    ///
    /// It opens no library. So until [`load`](Self::load) has run, it knows neither the GPU driver's
    /// release, nor a version that the files do not tell, nor what only the system's loader would find
    /// or refuse.
    pub fn copies(&self) -> Vec<Found> {
        self.library
            .with_context(&self.request, |context| listing::copies(self.library, context))
            .unwrap_or_default()
    }

    /// Every directory that the search looks in, in order, with the step that leads to it.
    pub fn directories(&self) -> Vec<(Origin, PathBuf)> {
        let directories = self.library.with_context(&self.request, |context| {
            let mut search = Search::new(context);
            search.by_ref().for_each(drop);
            search.trail.origins.into_iter().zip(search.trail.directories).collect()
        });
        directories.unwrap_or_default()
    }
}

impl fmt::Debug for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finder")
            .field("library", &self.name())
            .field("min_version", &self.request.min_version)
            .field("also_in", &self.request.also_in)
            .finish()
    }
}
