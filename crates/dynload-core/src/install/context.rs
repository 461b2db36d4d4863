//! What one search looks for, and what it has learnt of the machine so far.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use crate::host::{Host, expand, loader_path, matches};
use crate::model::{Kind, Os, Place, Places, Platform, Process, Request, Spec, file_name};
use crate::os::LdCache;
use crate::python::Python;

/// Each fact is read when it is first needed, and is then kept, so that the work for many copies of a
/// library grows in step with their number.
pub(crate) struct Context<'a> {
    pub spec: &'static Spec,
    pub platform: &'static Platform,
    pub request: Request,
    pub host: &'a dyn Host,
    process: OnceCell<Process>,
    python: OnceCell<Places>,
    ld_cache: OnceCell<LdCache>,
    loader_path: OnceCell<Vec<PathBuf>>,
    python_directories: OnceCell<Vec<PathBuf>>,
    /// The answers of [`files_in`](Self::files_in).
    files: RefCell<Vec<(List, String, Vec<PathBuf>)>>,
}

/// The lists of directories that are the same for every copy, and may be long.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    LoaderPath,
    /// The directories that the system's loader tells.
    Loader,
    /// Where the wheels on Python's path have the library's companions.
    Python,
}

impl<'a> Context<'a> {
    pub fn new(spec: &'static Spec, request: Request, host: &'a dyn Host) -> Self {
        let (process, python, ld_cache, loader_path, python_directories, files) = Default::default();
        let platform = spec.platform(host.os());
        Self {
            spec,
            platform,
            request,
            host,
            process,
            python,
            ld_cache,
            loader_path,
            python_directories,
            files,
        }
    }

    pub fn process(&self) -> &Process {
        self.process.get_or_init(|| self.host.process())
    }

    /// What adds Python's places to a list.
    pub fn python<'p>(&'p self, places: &'p mut Places) -> Python<'p> {
        Python::new(self.host, self.process(), self.platform, places)
    }

    /// The Python environments that the process runs in.
    pub fn active_python(&self) -> &Places {
        self.python.get_or_init(|| {
            let mut places = Places::default();
            self.python(&mut places).add_active();
            places
        })
    }

    pub fn loader_path(&self) -> &[PathBuf] {
        self.loader_path.get_or_init(|| loader_path(self.host, self.process()))
    }

    pub fn ld_cache(&self) -> &LdCache {
        const LARGEST: u64 = 64 << 20;
        self.ld_cache.get_or_init(|| match self.host.os() {
            Os::Linux => LdCache(self.host.read(LdCache::PATH.as_ref(), LARGEST)),
            _ => LdCache::default(),
        })
    }

    /// The absolute directories of the system's loader, if it tells them. It tells an empty entry of its
    /// variable as `.`, which is left out.
    pub fn loader_directories(&self) -> Option<Vec<PathBuf>> {
        let mut directories = self.host.loader_directories()?;
        directories.retain(|dir| dir.has_root());
        Some(directories)
    }

    /// The loader's built-in directories.
    pub fn system_directories(&self) -> Vec<PathBuf> {
        let templates: &[&str] = match self.host.os() {
            Os::Linux => &["/usr/lib/{triple}", "/lib/{triple}", "/usr/{lib}", "/{lib}", "/usr/lib", "/lib"],
            Os::Windows => &["$SystemRoot/System32"],
            Os::MacOs => &["/usr/local/lib", "/usr/lib"],
            // An app may open the system's libraries by name only.
            Os::Android => &[],
        };
        expand(self.host, Path::new(""), templates)
    }

    /// The directories of a place that may hold the library.
    pub fn directories(&self, Place { root, kind, .. }: &Place) -> Vec<PathBuf> {
        let (host, platform) = (self.host, self.platform);
        match kind {
            Kind::Directory => vec![root.clone()],
            Kind::Install | Kind::VendorInstall if !host.exists(root) => vec![root.clone()],
            Kind::Install | Kind::VendorInstall => {
                let may_leave = matches!(kind, Kind::VendorInstall);
                let mut directories = vec![root.clone()];
                for template in platform.below_root {
                    let way_up =
                        template.strip_suffix(template.trim_start_matches("../")).unwrap_or_default();
                    if way_up.is_empty() || may_leave && !host.is_shared(&root.join(way_up)) {
                        directories.append(&mut expand(host, root, &[template]));
                    }
                }
                directories
            }
            Kind::Wheels => expand(host, root, platform.wheels),
            Kind::WheelData => expand(host, root, platform.wheel_data),
            Kind::Directories(directories) => directories.clone(),
            Kind::System(_) => {
                let mut directories = self.system_directories();
                // On most systems those at the root are only links into `/usr`.
                if host.os() == Os::Linux && host.real_path("/lib".as_ref()) == Path::new("/usr/lib") {
                    directories.retain(|dir| dir.starts_with("/usr"));
                }
                directories
            }
            Kind::Candidates(_) => Vec::new(),
        }
    }

    /// A file's directory, then the others of its install, also around the target of a link.
    pub fn install_directories(&self, file: &Path) -> Vec<PathBuf> {
        /// How far above a library the root of its package can be.
        const DEPTH: usize = 5;
        let (mut directories, target) = (Vec::new(), self.host.real_path(file));
        for own in [file.parent(), target.parent().filter(|dir| Some(*dir) != file.parent())] {
            let Some(own) = own else { continue };
            directories.push(own.to_owned());
            for (ancestor, siblings) in self.platform.siblings {
                let package = own.ancestors().take(DEPTH).find(|dir| matches(ancestor, file_name(dir)));
                if let Some(base) = package.and_then(Path::parent)
                    && !self.host.anyone_may_write(base)
                {
                    directories.append(&mut expand(self.host, base, &[siblings]));
                }
            }
        }
        directories
    }

    /// Whether a file lies in one of the places that Python imports from.
    pub(super) fn is_pythons(&self, file: &Path) -> bool {
        self.active_python().list.iter().any(|place| file.starts_with(&place.root))
    }

    /// The files of this name, which may be a template, in a list of directories.
    pub(super) fn files_in(&self, list: List, name: &str) -> Vec<PathBuf> {
        for (known_list, known_name, files) in &*self.files.borrow() {
            if *known_list == list && known_name == name {
                return files.clone();
            }
        }
        let directories = match list {
            List::LoaderPath => self.loader_path(),
            List::Loader => &self.loader_directories().unwrap_or_default(),
            List::Python => self.python_directories.get_or_init(|| self.companion_directories()),
        };
        let files = self.files_below(directories, name);
        self.files.borrow_mut().push((list, name.into(), files.clone()));
        files
    }

    pub(super) fn files_below(&self, directories: &[PathBuf], name: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for dir in directories {
            for file in expand(self.host, dir, &[name]) {
                if self.host.exists(&file) {
                    files.push(file);
                }
            }
        }
        files
    }

    fn companion_directories(&self) -> Vec<PathBuf> {
        let mut directories = Vec::new();
        for place in &self.active_python().list {
            if !matches!(place.kind, Kind::Wheels) {
                directories.append(&mut self.directories(place));
            } else if !self.platform.wheels.is_empty() {
                for (_, siblings) in self.platform.siblings {
                    directories.append(&mut expand(self.host, &place.root, &[siblings]));
                }
            }
        }
        directories
    }
}
