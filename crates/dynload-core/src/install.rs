//! One copy of a library, and the files that belong with it.

use std::path::{Path, PathBuf};

use crate::dependencies::{Dependencies, resident};
use crate::description::Platform;
use crate::host::{Host, Machine};
use crate::name::find;
use crate::paths::{Paths, file_name, real_path};
use crate::search::template;
use crate::sys::{self, Mode};

/// One copy of a library, with what lies around it.
pub struct Install {
    pub(crate) platform: &'static Platform,
    pub(crate) file: PathBuf,
    pub(crate) name: String,
    pub(crate) major: Option<u32>,
}

/// Whether the process has loaded a file of this name.
pub fn is_resident(name: &str) -> bool {
    resident(&Machine::new(), name.as_ref()).is_some()
}

/// Keeps the shared library that holds this code loaded for good, because a vendor's library,
/// which is never unloaded, has been given a pointer into it.
pub fn pin_this_code() {
    if let Some(own) = Machine::new().programs().get(1)
        && let Ok(mut handle) = sys::open(own, Mode::Resident)
    {
        handle.keep();
    }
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

    /// The names in the library's directory that hold `part`.
    pub fn files_named(&self, part: &str) -> Paths {
        let mut names = Paths::default();
        Machine::new().list(self.directory(), &mut |name| {
            if find(name.as_encoded_bytes(), part).is_some() {
                names.add(name.as_ref());
            }
        });
        names
    }

    /// Whether a sound copy of a companion library can be had, from this install or the system.
    pub fn can_open(&self, companion: &str) -> Result<(), String> {
        let machine = Machine::new();
        Dependencies::new(self, &machine).companion(companion).map(drop)
    }

    /// Loads a companion library for good, and shows its symbols to the libraries loaded after
    /// it. This is only for vendors whose files use symbols that they do not link to.
    pub fn open_global(&self, companion: &str) -> Result<(), String> {
        let machine = Machine::new();
        let mut dependencies = Dependencies::new(self, &machine);
        let file = dependencies.companion(companion)?;
        dependencies.open(&file, Mode::Global).map(|mut handle| handle.keep())
    }

    /// The library's directory, then the others of its install.
    pub(crate) fn directories(&self, host: &dyn Host) -> Paths {
        let (mut dirs, real) = (Paths::default(), real_path(&self.file));
        self.add_directories(host, &self.file, &mut dirs);
        if real.as_os_str() != self.file.as_os_str() {
            self.add_directories(host, &real, &mut dirs);
        }
        dirs
    }

    #[inline(never)]
    fn add_directories(&self, host: &dyn Host, file: &Path, dirs: &mut Paths) {
        /// How far above a library the root of its package can be.
        const DEPTH: usize = 5;
        let own = file.parent().unwrap_or(file);
        dirs.add(own);
        for (ancestor, siblings) in self.platform.siblings {
            let package = own.ancestors().take(DEPTH).find(|dir| template::matches(ancestor, file_name(dir)));
            if let Some(base) = package.and_then(Path::parent).filter(|base| !host.anyone_may_write(base)) {
                dirs.expand(host, base, &[siblings]);
            }
        }
    }
}
