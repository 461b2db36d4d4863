//! Where pip and conda put libraries. Python is never run: its files and its command line are read.

mod interpreter;
mod launch;
mod layout;
mod literal;
mod pth;
mod venv;

use std::path::{Path, PathBuf};

pub(crate) use layout::Python;
use layout::{above, is_conda, is_system, prefix_of, site_holding, user_bases};

use crate::host::{Host, absolute_entries, directories_in, expand, on_path};
use crate::model::{Kind, Origin, Os, file_name};

impl Python<'_> {
    /// The Python environments that the process runs in. The list must be empty at the start.
    pub fn add_active(&mut self) {
        let (host, process) = (self.host, self.process);
        self.add_own_path();

        for venv in directories_in(host, "VIRTUAL_ENV", self.places) {
            self.add_venv(&venv, true);
        }
        // Containers and scripts put a venv on PATH, or install a program in it, and never activate it.
        let python = python_on_path(host);
        let mut programs = launch::program_paths(host, process);
        if let Some(python) = &python {
            programs.insert(0, python);
        }
        for program in programs {
            if let Some(venv) = venv::holding(host, program) {
                self.add_venv(venv, true);
            }
        }

        for dir in absolute_entries(host, "PYTHONPATH") {
            self.add_packages(&dir);
        }

        // A program may add to Python's path as it runs. The modules that it has imported show where to.
        let mut previous = None;
        for module in &process.modules {
            if let Some(site) = site_holding(&module.path)
                && previous.replace(site) != Some(site)
            {
                self.add_path_entry(site);
            }
        }
    }

    /// The conda environment that holds the program, whether or not it is active, then the active one.
    pub fn add_conda(&mut self) {
        let host = self.host;
        // A program is in `bin`, or on Windows at the top, in `Scripts` or in `Library/bin`.
        let depths: &[usize] = if host.os() == Os::Windows { &[1, 2, 3] } else { &[2] };
        'programs: for program in launch::program_paths(host, self.process) {
            for &depth in depths {
                let prefix = above(program, depth);
                if is_conda(host, prefix) && !host.anyone_may_write(prefix) {
                    self.add_environment(Origin::Conda, prefix);
                    break 'programs;
                }
            }
        }
        for prefix in directories_in(host, "CONDA_PREFIX", self.places) {
            self.add_environment(Origin::Conda, &prefix);
        }
    }

    /// Where `pip install` puts things when no environment is active.
    pub fn add_inactive(&mut self) {
        let host = self.host;
        let mut prefixes = user_bases(host);
        match host.os() {
            Os::Android => return,
            Os::Windows => {}
            Os::Linux | Os::MacOs => prefixes.push("/usr/local".into()),
        }
        if let Some(python) = python_on_path(host)
            && let prefix = prefix_of(host, &python)
            && !host.is_shared(prefix)
        {
            if file_name(above(&python, 1)) == b"shims" {
                prefixes.append(&mut pyenv_versions(host, above(&python, 2)));
            } else if !is_system(prefix) {
                prefixes.push(prefix.into());
            }
        }
        for prefix in prefixes {
            self.add_prefix(Origin::WellKnown, &prefix);
        }
    }

    /// Where the program was imported from. If the process is Python, also all that it imports from.
    fn add_own_path(&mut self) {
        self.add_import_path();
        let mut path = std::mem::take(&mut self.places.list);
        self.add_around_programs();
        // A place that is on Python's path ranks where Python ranks it, and any other goes first. The
        // two may name one directory in different ways, through `..` or a link.
        if !self.places.list.is_empty() && !path.is_empty() {
            let mut on_path = Vec::new();
            for place in &path {
                on_path.push(self.host.real_path(&place.root));
            }
            self.places.list.retain(|own| !on_path.contains(&self.host.real_path(&own.root)));
        }
        self.places.list.append(&mut path);
    }

    fn add_around_programs(&mut self) {
        /// How deep in its package an extension module can be.
        const DEPTH: usize = 5;
        let (host, process) = (self.host, self.process);
        let mut is_installed = false;
        for program in process.programs() {
            if let Some(site) = site_holding(program) {
                self.add_packages(site);
                is_installed = true;
            }
        }
        let (Some(extension), false) = (&process.own_library, is_installed) else { return };
        // A bundle, or `pip install --target`, has the wheels beside the extension's package.
        for depth in 1..=DEPTH {
            let dir = above(extension, depth);
            if dir == extension || host.anyone_may_write(dir) {
                break;
            }
            self.places.push(Origin::Python, dir, Kind::Wheels);
            // Any directory may have a `lib`, so that counts only where a wheel was installed.
            if !self.platform.wheel_data.is_empty() && !expand(host, dir, &["*.dist-info"]).is_empty() {
                self.places.push(Origin::Python, dir, Kind::WheelData);
            }
        }
    }
}

/// The `python` that a shell would run.
fn python_on_path(host: &dyn Host) -> Option<PathBuf> {
    on_path(host, if host.os() == Os::Windows { "python.exe" } else { "python3" }.as_ref())
}

/// The versions that pyenv's shims stand for. `3.12` selects any `3.12.x`.
fn pyenv_versions(host: &dyn Host, root: &Path) -> Vec<PathBuf> {
    /// A longer text is no list of versions.
    const LONGEST: u64 = 256;
    let chosen = match host.var("PYENV_VERSION") {
        Some(variable) => variable.into_encoded_bytes(),
        None => host.read(&root.join("version"), LONGEST),
    };
    let mut prefixes = Vec::new();
    for version in chosen.split(|byte| *byte == b':' || byte.is_ascii_whitespace()) {
        if let ([_, ..], Ok(version)) = (version, str::from_utf8(version)) {
            prefixes.append(&mut expand(host, root, &[&format!("versions/{version}*")]));
        }
    }
    prefixes
}
