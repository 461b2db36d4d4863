//! Finds the libraries that a library needs.

use std::path::{Path, PathBuf};

use crate::check::{Fault, Linkage, linkage};
use crate::host::{Host, Os};
use crate::install::Install;
use crate::name::{find, same};
use crate::paths::{Paths, file_name, is_same_file};
use crate::search::system::{self, Cache};
use crate::sys::{self, Handle, Mode};

/// The rest of the C library that the process already runs on.
const C_LIBRARY: [&[u8]; 3] = [b"libdl.so.2", b"libpthread.so.0", b"librt.so.1"];

/// The file of this name that the process has loaded.
#[inline(never)]
pub(crate) fn resident<'a>(host: &'a dyn Host, name: &Path) -> Option<&'a PathBuf> {
    host.resident().iter().find(|path| same(file_name(path), name.as_os_str().as_encoded_bytes()))
}

/// Works out what must be loaded by path before a library, because the system's loader would
/// miss it or take a broken copy.
pub(crate) struct Dependencies<'a> {
    install: &'a Install,
    host: &'a dyn Host,
    install_dirs: Option<Paths>,
    cache: Option<Cache>,
    visited: Paths,
    /// Each file after those that it needs.
    preload: Paths,
}

/// What the look for one dependency has met so far.
#[derive(Default)]
struct Look {
    found: Option<(PathBuf, Linkage)>,
    /// The first broken copy.
    fault: Option<String>,
}

impl Look {
    /// Tries `files` in turn, unless a sound one has been found.
    #[inline(never)]
    fn among(&mut self, files: &[PathBuf]) {
        for file in files {
            if self.found.is_some() {
                return;
            }
            match linkage(file) {
                Ok(linkage) => self.found = Some((file.clone(), linkage)),
                Err(Fault::Broken(why)) if self.fault.is_none() => self.fault = Some(needs(file, &why)),
                Err(_) => {}
            }
        }
    }

    #[inline(never)]
    fn below(&mut self, dirs: &[PathBuf], name: &Path) {
        let mut files = Paths::default();
        files.add_below(dirs, name);
        self.among(&files);
    }
}

#[inline(never)]
fn needs(file: &Path, fault: &str) -> String {
    format!("it needs {}, and {fault}", file.display())
}

#[inline(never)]
fn absent(name: &Path, words: &str) -> String {
    format!("its dependency {} is absent ({words})", name.display())
}

#[inline(never)]
pub(crate) fn loader_says(words: &str) -> String {
    format!("the system loader says: {words}")
}

impl<'a> Dependencies<'a> {
    pub fn new(install: &'a Install, host: &'a dyn Host) -> Self {
        Self {
            install,
            host,
            install_dirs: None,
            cache: None,
            visited: Paths::default(),
            preload: Paths::default(),
        }
    }

    /// Plans for all that the library itself needs, now or later.
    pub fn plan(&mut self, linkage: &Linkage) -> Result<(), String> {
        self.needs_of(linkage)?;
        let (Install { platform, major, .. }, host) = (self.install, self.host);
        for (_, name) in platform.opens_later.iter().filter(|(of, _)| Some(*of) == *major) {
            let mut own = Paths::default();
            for dir in self.install_dirs() {
                own.expand(host, dir, &[name]);
            }
            // If the install has none, finding one is left to the library and the loader.
            if let Some(name) = own.iter().find(|file| host.exists(file)).and_then(|file| file.file_name()) {
                self.resolve(name.as_ref(), linkage, &own)?;
            }
        }
        Ok(())
    }

    /// Opens `file` after what was planned. If it fails, the rest is unloaded again.
    pub fn open(&mut self, file: &Path, mode: Mode) -> Result<Handle, String> {
        let mut preloaded = Vec::new();
        for path in self.preload.iter() {
            // One that fails here is reported by the loader, as a need of `file`.
            if let Ok(handle) = sys::open(path, Mode::Path) {
                preloaded.push(handle);
            }
        }
        let handle = sys::open(file, mode).or_else(|words| self.after_failure(file, mode, &words, 0))?;
        preloaded.iter_mut().for_each(Handle::keep);
        Ok(handle)
    }

    /// Windows does not say which import it missed, and looks neither in sibling directories nor
    /// on PATH. Imports are read only after a failure, since that means reading a whole section.
    fn after_failure(&mut self, file: &Path, mode: Mode, words: &str, depth: u8) -> Result<Handle, String> {
        const DEEPEST: u8 = 8;
        if Os::CURRENT != Os::Windows || depth == DEEPEST {
            let blamed = find(words.as_bytes(), ": cannot open").map(|end| Path::new(&words[..end]));
            let blamed = blamed.filter(|name| self.visited.has(name));
            return Err(blamed.map_or_else(|| loader_says(words), |name| absent(name, words)));
        }
        let mut imports = Vec::new();
        for name in sys::unmet_imports(file) {
            let mut look = Look::default();
            look.below(self.install_dirs(), &name);
            look.below(&system::loader_path(self.host), &name);
            let (path, _) = look.found.ok_or_else(|| look.fault.unwrap_or_else(|| absent(&name, words)))?;
            let opened = sys::open(&path, Mode::Path);
            let opened = opened.or_else(|words| self.after_failure(&path, Mode::Path, &words, depth + 1));
            imports.push(opened.map_err(|why| needs(&path, &why))?);
        }
        if imports.is_empty() {
            return Err(loader_says(words));
        }
        sys::open(file, mode).map_err(|words| loader_says(&words))
    }

    /// The copy of a companion to use: the resident one, the install's, or the system's.
    pub fn companion(&mut self, name: &str) -> Result<PathBuf, String> {
        if let Some(path) = resident(self.host, name.as_ref()) {
            return Ok(path.clone());
        }
        let mut own = Paths::default();
        own.add_below(self.install_dirs(), name.as_ref());
        self.resolve(name.as_ref(), &Linkage::default(), &own)?.ok_or_else(|| format!("{name} was not found"))
    }

    #[inline(never)]
    fn needs_of(&mut self, linkage: &Linkage) -> Result<(), String> {
        for name in linkage.needed.iter() {
            if !C_LIBRARY.contains(&file_name(name)) {
                self.resolve(name, linkage, &[])?;
            }
        }
        Ok(())
    }

    /// Picks the file for `name`: the first sound one among `preferred`, the loader's places and
    /// the install. An error if there are only broken ones, and `None` if there is nothing to do.
    fn resolve(
        &mut self,
        name: &Path,
        by: &Linkage,
        preferred: &[PathBuf],
    ) -> Result<Option<PathBuf>, String> {
        if resident(self.host, name).is_some() || self.visited.has(name) {
            return Ok(None);
        }
        self.visited.add(name);
        let (mut look, loader) = (Look::default(), self.as_the_loader_does(name, by));
        look.among(preferred);
        // Our flags keep the Windows loader away from PATH, and from where the library lies.
        let loader_gets_there = loader.fault.is_none() && Os::CURRENT != Os::Windows;
        let loaders_file = loader.found.as_ref().filter(|_| loader_gets_there).map(|(file, _)| file.clone());
        look = Look { found: look.found.or(loader.found), fault: look.fault.or(loader.fault) };
        if look.found.is_none() {
            look.below(self.install_dirs(), name);
        }
        let Some((file, linkage)) = look.found else { return look.fault.map_or(Ok(None), Err) };
        self.needs_of(&linkage)?;
        if !loaders_file.is_some_and(|theirs| is_same_file(&theirs, &file)) {
            self.preload.add(&file);
        }
        Ok(Some(file))
    }

    /// Looks where the system's loader would, in its order.
    #[inline(never)]
    fn as_the_loader_does(&mut self, name: &Path, by: &Linkage) -> Look {
        let (mut look, host) = (Look::default(), self.host);
        look.below(if by.run_path_first { &by.run_path } else { &[] }, name);
        look.below(&system::loader_path(host), name);
        look.below(if by.run_path_first { &[] } else { &by.run_path }, name);
        if look.found.is_none() {
            let cache = self.cache.get_or_insert_with(|| Cache::read(host));
            look.among(&cache.find(&|soname| soname == name.as_os_str().as_encoded_bytes()));
            look.below(&system::directories(host), name);
        }
        look
    }

    #[inline(never)]
    fn install_dirs(&mut self) -> &[PathBuf] {
        self.install_dirs.get_or_insert_with(|| self.install.directories(self.host))
    }
}
