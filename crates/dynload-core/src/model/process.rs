//! What a process is made of.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Name, file_name, identify_renamed};

/// The running program.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Its file, with links resolved.
    pub executable: Option<PathBuf>,
    /// The shared library that holds this code, if the executable does not.
    pub own_library: Option<PathBuf>,
    /// Its command line, from the name that it was started by.
    pub arguments: Vec<OsString>,
    /// The path that the kernel was given to start it, which may be a script's.
    pub started_by: Option<PathBuf>,
    /// Its shared libraries, in the order in which they were loaded.
    pub modules: Vec<Module>,
}

impl Process {
    /// The files that the program's own code may be in.
    pub(crate) fn programs(&self) -> Vec<&Path> {
        let mut programs = Vec::new();
        programs.extend(self.executable.as_deref());
        programs.extend(self.own_library.as_deref());
        programs
    }

    /// The loaded file that the system's loader would take for this name.
    pub(crate) fn module_named(&self, name: &str) -> Option<&Path> {
        for module in &self.modules {
            let [soname, file] = module.names();
            if soname.eq_ignore_ascii_case(name.as_bytes()) || file.eq_ignore_ascii_case(name.as_bytes()) {
                return Some(&module.path);
            }
        }
        None
    }

    /// The first number in the name of a loaded module that has one of these names.
    pub(crate) fn major_of(&self, names: &[Name]) -> Option<u32> {
        self.modules.iter().find_map(|module| module.identify(names))?.1.first().copied()
    }
}

/// A shared library that a process has loaded.
#[derive(Clone, Debug)]
pub struct Module {
    /// The path that it was opened by.
    pub path: PathBuf,
    /// The name that it gives itself.
    pub soname: Option<String>,
}

impl Module {
    /// The names by which a loader may know the module.
    pub(crate) fn names(&self) -> [&[u8]; 2] {
        let file = file_name(&self.path);
        [self.soname.as_ref().map_or(file, String::as_bytes), file]
    }

    /// Which of `names` the module has, and the release that it tells.
    pub(crate) fn identify(&self, names: &[Name]) -> Option<(usize, Vec<u32>)> {
        let [soname, file] = self.names();
        identify_renamed(names, soname).or_else(|| identify_renamed(names, file))
    }
}
