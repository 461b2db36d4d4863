//! A search with a program's own settings, and the listing of a library's copies.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, printable};
use crate::hooks::Verdict;
use crate::library::Library;
use crate::loaded::Loaded;
use crate::model::{Origin, Request, Version};
use crate::os;
use crate::pipeline::{Search, each_candidate, require_version};

/// A search for a library, from a vendor crate's `finder()`. With no settings, it is that of `load()`.
#[derive(Clone)]
#[must_use = "a finder does nothing until it is asked to `load` or to list its `copies`"]
pub struct Finder {
    library: &'static Library,
    request: Request,
}

impl Library {
    /// A search that takes a program's settings.
    pub fn finder(&'static self) -> Finder {
        Finder { library: self, request: Request::default() }
    }
}

impl Finder {
    /// The library's name in messages, such as `cuFFT`.
    pub fn name(&self) -> &'static str {
        self.library.description.spec.name
    }

    /// Refuses copies that are older than this, or do not tell their version. The search goes on.
    ///
    /// The version that the library itself reports counts, and not the number of its package.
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
        let loaded = self.library.find(self.request.clone())?;
        let Err(refusal) = require_version(loaded, self.request.min_version) else { return Ok(loaded) };
        Err(Error::new(
            ErrorKind::Unsupported,
            format_args!(
                "{} is already in use, but {refusal}.\n\
                 To fix it, install such a release, and ask for it before anything else of this crate is used.",
                loaded.title()
            ),
        ))
    }

    /// Every copy that the search meets: the one in use, those that seem usable from best to worst,
    /// then the refused ones.
    ///
    /// It opens no library. So until [`load`](Self::load) has run, it knows neither the GPU driver's
    /// release, nor a version that the files do not tell, nor what only the system's loader would find
    /// or refuse.
    pub fn copies(&self) -> Vec<Found> {
        let Ok(context) = self.library.context(self.request.clone()) else { return Vec::new() };
        let (mut usable, mut last_resorts, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        let in_use = self.library.loaded();
        if let Some(loaded) = in_use {
            let refusal = require_version(loaded, self.request.min_version).err().map(|it| printable(&it));
            usable.push(Found { path: loaded.path().into(), origin: loaded.origin(), refusal });
        }
        // The copies that `load()` tried stand in the same order, and it may know more of them.
        let mut tried = in_use.map_or(&[][..], Loaded::passed_over);
        for (candidate, verdict) in Search::run(&self.library.description, context, None).verdicts {
            let attempt = tried.iter().position(|attempt| attempt.path() == candidate.path);
            let (list, refusal) = match (verdict, attempt) {
                _ if in_use.is_some_and(|loaded| os::is_same_file(loaded.path(), &candidate.path)) => {
                    continue;
                }
                (Verdict::Refused(reason), _) => (&mut refused, Some(printable(&reason))),
                (Verdict::LastResort(warning), _) => (&mut last_resorts, Some(printable(&warning))),
                (_, Some(index)) => (&mut refused, Some(tried[index].reason().into())),
                (_, None) => (&mut usable, None),
            };
            list.push(Found { path: candidate.path, origin: candidate.origin, refusal });
            tried = &tried[attempt.map_or(0, |index| index + 1)..];
        }
        // With nothing better, the first of the last resorts is the one that would be loaded.
        if let (true, Some(first)) = (usable.is_empty(), last_resorts.first_mut()) {
            first.refusal = None;
        }
        usable.append(&mut last_resorts);
        usable.append(&mut refused);
        usable
    }

    /// Every directory that the search looks in, in order, with the step that leads to it.
    pub fn directories(&self) -> Vec<(Origin, PathBuf)> {
        let Ok(context) = self.library.context(self.request.clone()) else { return Vec::new() };
        let log = each_candidate(&context, &mut |_| false);
        let mut directories = Vec::new();
        for (index, dir) in log.directories.into_iter().enumerate() {
            directories.push((log.origins[index], dir));
        }
        directories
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

/// A copy of a library, in the listing of a [`Finder`].
#[derive(Clone, Debug)]
pub struct Found {
    path: PathBuf,
    origin: Origin,
    refusal: Option<String>,
}

impl Found {
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The step of the search that leads to it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Why it is passed over, or `None` if nothing is known against it. This is text for people,
    /// and its wording may change.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }
}
