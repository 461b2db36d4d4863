//! Finds the libraries that a library needs.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::check::{Fault, Linkage, check};
use crate::host::{Host, Os};
use crate::install::Install;
use crate::loaded::real_path;
use crate::search::{places, system, template};
use crate::sys::{self, Handle, Mode};

/// The file of this name that the process has loaded.
pub(crate) fn resident<'a>(host: &'a dyn Host, name: &OsStr) -> Option<&'a PathBuf> {
    host.resident().iter().find(|path| path.file_name().is_some_and(|n| n.eq_ignore_ascii_case(name)))
}

/// Works out what must be loaded by path before a library, because the system's loader would
/// miss it or take a broken copy.
pub(crate) struct Dependencies<'a> {
    install: &'a Install,
    host: &'a dyn Host,
    install_dirs: OnceCell<Vec<PathBuf>>,
    cache: OnceCell<system::Cache>,
    visited: Vec<PathBuf>,
    /// Each file after those that it needs.
    preload: Vec<PathBuf>,
}

impl<'a> Dependencies<'a> {
    pub fn new(install: &'a Install, host: &'a dyn Host) -> Self {
        let (install_dirs, cache) = (OnceCell::new(), OnceCell::new());
        Self { install, host, install_dirs, cache, visited: Vec::new(), preload: Vec::new() }
    }

    /// Plans for all that the library itself needs, now or later.
    pub fn plan(&mut self, linkage: &Linkage) -> Result<(), String> {
        self.needs_of(linkage)?;
        let Install { platform, major, .. } = self.install;
        for (_, name) in platform.opens_later.iter().filter(|(of, _)| Some(*of) == *major) {
            let dirs = self.install_dirs().iter();
            let own: Vec<_> = dirs.flat_map(|dir| template::expand(self.host, dir, &[name])).collect();
            // A name with a `*` stands for the install's own file, if it has one.
            let matched = own.first().and_then(|file| file.file_name()).map(PathBuf::from);
            if let Some(name) = matched {
                self.resolve(&name, linkage, own)?;
            }
        }
        Ok(())
    }

    /// Opens `file` after what was planned. If it fails, the rest is unloaded again.
    pub fn open(&self, file: &Path, mode: Mode) -> Result<Handle, String> {
        // One that fails here is reported by the loader, as a need of `file`.
        let preloaded: Vec<_> = self.preload.iter().flat_map(|path| sys::open(path, Mode::Path)).collect();
        let handle = match sys::open(file, mode) {
            Ok(handle) => handle,
            Err(words) => self.open_with_imports(file, mode, words, 0)?,
        };
        preloaded.into_iter().map(Handle::keep).for_each(drop);
        Ok(handle)
    }

    /// Windows does not say which import it missed, and looks neither in sibling directories nor
    /// on PATH. Imports are read only after a failure, since that means reading a whole section.
    fn open_with_imports(&self, file: &Path, mode: Mode, words: String, depth: u8) -> Result<Handle, String> {
        const DEEPEST: u8 = 8;
        let mut imports = Vec::new();
        for name in sys::unmet_imports(file).into_iter().filter(|_| depth < DEEPEST) {
            let dirs = self.install_dirs().iter().cloned().chain(places::loader_path(self.host));
            let Some(path) = dirs.map(|dir| dir.join(&name)).find(|path| self.host.exists(path)) else {
                return Err(format!("its dependency {} is absent ({words})", name.display()));
            };
            let opened = sys::open(&path, Mode::Path)
                .or_else(|words| self.open_with_imports(&path, Mode::Path, words, depth + 1));
            imports.push(opened.map_err(|why| format!("it needs {}, and {why}", path.display()))?);
        }
        if imports.is_empty() {
            let is_blamed = |name: &&PathBuf| words.starts_with(&format!("{}: cannot open", name.display()));
            return Err(match self.visited.iter().find(is_blamed) {
                Some(name) => format!("its dependency {} is absent ({words})", name.display()),
                None => format!("the system loader says: {words}"),
            });
        }
        sys::open(file, mode).map_err(|words| format!("the system loader says: {words}"))
    }

    /// The copy of a companion to use: the resident one, the install's, or the system's.
    pub fn companion(&mut self, name: &str) -> Result<PathBuf, String> {
        if let Some(path) = resident(self.host, name.as_ref()) {
            return Ok(path.clone());
        }
        let own = self.install_dirs().iter().map(|dir| dir.join(name)).collect();
        let found = self.resolve(name.as_ref(), &Linkage::default(), own)?;
        found.ok_or_else(|| format!("{name} was not found"))
    }

    fn needs_of(&mut self, linkage: &Linkage) -> Result<(), String> {
        linkage.needed.iter().try_for_each(|name| self.resolve(name, linkage, Vec::new()).map(drop))
    }

    /// Picks the file for `name`: the first sound one among `preferred`, the loader's places and
    /// the install. An error if there are only broken ones, and `None` if there is nothing to do.
    fn resolve(
        &mut self,
        name: &Path,
        by: &Linkage,
        preferred: Vec<PathBuf>,
    ) -> Result<Option<PathBuf>, String> {
        if resident(self.host, name.as_os_str()).is_some() || self.visited.iter().any(|seen| seen == name) {
            return Ok(None);
        }
        self.visited.push(name.into());
        let mut fault = None;
        let mut first_sound = |paths: &mut dyn Iterator<Item = PathBuf>| {
            let mut met_broken = false;
            for path in paths {
                match check(&path) {
                    Ok(linkage) => return (Some((path, linkage)), met_broken),
                    Err(Fault::Broken(why)) => {
                        met_broken = true;
                        fault.get_or_insert(format!("it needs {}, and {why}", path.display()));
                    }
                    Err(Fault::Absent | Fault::Foreign(_)) => {}
                }
            }
            (None, met_broken)
        };
        let (own, _) = first_sound(&mut preferred.into_iter());
        let (loaders, loader_trips) = first_sound(&mut self.loader_candidates(name, by));
        // Our flags keep the Windows loader away from PATH, and from where the library lies.
        let loader_finds = loaders.as_ref().filter(|_| !loader_trips && self.host.os() != Os::Windows);
        let loader_finds = loader_finds.map(|(path, _)| path.clone());
        let found = own
            .or(loaders)
            .or_else(|| first_sound(&mut self.install_dirs().iter().map(|dir| dir.join(name))).0);
        let Some((path, linkage)) = found else {
            return fault.map_or(Ok(None), Err);
        };
        self.needs_of(&linkage)?;
        if !loader_finds.is_some_and(|theirs| theirs == path || real_path(&theirs) == real_path(&path)) {
            self.preload.push(path.clone());
        }
        Ok(Some(path))
    }

    /// Where the system's loader would look for a dependency, in its order.
    fn loader_candidates(&self, name: &Path, by: &Linkage) -> impl Iterator<Item = PathBuf> {
        let (mut dirs, mut then) = (places::loader_path(self.host), by.run_path.clone());
        if by.run_path_first {
            std::mem::swap(&mut dirs, &mut then);
        }
        dirs.extend(then);
        // The cache is read only if those directories fail.
        let system = std::iter::once_with(move || {
            let cache = self.cache.get_or_init(|| system::Cache::read(self.host));
            let mut files = cache.find(&|soname| name.as_os_str() == soname);
            files.extend(system::directories(self.host).iter().map(|dir| dir.join(name)));
            files
        });
        dirs.into_iter().map(move |dir| dir.join(name)).chain(system.flatten())
    }

    fn install_dirs(&self) -> &[PathBuf] {
        self.install_dirs.get_or_init(|| self.install.directories(self.host))
    }
}
