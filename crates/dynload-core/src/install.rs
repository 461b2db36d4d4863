//! One copy of a library, and the files that belong with it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::dependencies::{Dependencies, resident};
use crate::description::Platform;
use crate::host::{Host, Machine};
use crate::loaded::real_path;
use crate::search::template;
use crate::sys::{Handle, Mode};

/// One copy of a library, with what lies around it.
pub struct Install {
    pub(crate) platform: &'static Platform,
    pub(crate) file: PathBuf,
    pub(crate) name: String,
    pub(crate) major: Option<u32>,
}

/// Whether the process has loaded a file of this name.
pub fn is_resident(name: &str) -> bool {
    resident(&Machine::default(), name.as_ref()).is_some()
}

impl Install {
    /// The library's directory.
    pub fn directory(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// The name that the library gives itself, or failing that its file's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a sound copy of a companion library can be had, from this install or the system.
    pub fn can_open(&self, companion: &str) -> Result<(), String> {
        let machine = Machine::default();
        Dependencies::new(self, &machine).companion(companion).map(drop)
    }

    /// Loads a companion library for good, and shows its symbols to the libraries loaded after
    /// it. This is only for vendors whose files use symbols that they do not link to.
    pub fn open_global(&self, companion: &str) -> Result<(), String> {
        let machine = Machine::default();
        let mut dependencies = Dependencies::new(self, &machine);
        let file = dependencies.companion(companion)?;
        dependencies.open(&file, Mode::Global).map(Handle::keep).map(drop)
    }

    /// The library's directory, then the others of its install.
    pub(crate) fn directories(&self, host: &dyn Host) -> Vec<PathBuf> {
        /// How far above a library the root of its package can be.
        const DEPTH: usize = 5;
        let mut dirs: Vec<PathBuf> = Vec::new();
        for file in [self.file.clone(), real_path(&self.file)] {
            let mut found = Vec::from_iter(file.parent().map(PathBuf::from));
            for &(ancestor, siblings) in self.platform.siblings {
                let named = |dir: &&Path| {
                    dir.file_name().and_then(OsStr::to_str).is_some_and(|n| template::matches(ancestor, n))
                };
                let base = file.ancestors().skip(1).take(DEPTH).find(named).and_then(Path::parent);
                if let Some(base) = base.filter(|base| !host.anyone_may_write(base)) {
                    found.extend(template::expand(host, base, &[siblings]));
                }
            }
            for dir in found {
                if !dirs.contains(&dir) {
                    dirs.push(dir);
                }
            }
        }
        dirs
    }
}
