//! The path of the Python that this process is, worked out as Python works it out.

use std::path::{Component, Path, PathBuf};

use super::launch::{Options, absolute, base_of, started_as, unchanged_directory};
use super::layout::{Python, is_conda, prefix_of};
use super::{pth, venv};
use crate::host::{Host, matches};
use crate::model::{Origin, Os, file_name, numbers_in};

impl Python<'_> {
    /// All that the process imports from, in its order. Nothing if the process is not Python.
    pub(super) fn add_import_path(&mut self) {
        let (host, process) = (self.host, self.process);
        let Some(executable) = &process.executable else { return };
        if !matches("python*", file_name(executable)) && !matches("pypy*", file_name(executable)) {
            return;
        }
        let options = Options::of(process);
        let variable = |name| if options.ignores_variables { None } else { host.var(name) };

        // Python made its relative paths absolute at its start. If it is unknown where that was, they are
        // left out, since the current directory may by now be one that nobody meant to load code from.
        let mut start = unchanged_directory(host);
        if let Some(script) = options.script
            && let Some((base, dir)) = script_directory(host, script)
        {
            // `../main.py` leads to the same file from any of several directories, so it shows no start.
            if !script.components().any(|component| component == Component::ParentDir) {
                start = start.or(base);
            }
            let is_safe_path = options.ignores_script || variable("PYTHONSAFEPATH").is_some();
            if !is_safe_path && !host.anyone_may_write(&dir) {
                self.add_path_entry(&dir);
            }
        }
        let resolved = |path: &Path| match &start {
            Some(start) => Some(absolute(host, start, path)),
            None => host.os().is_absolute(path).then(|| absolute(host, Path::new(""), path)),
        };
        for entry in host.os().split(&variable("PYTHONPATH").unwrap_or_default()) {
            if let Some(dir) = resolved(&entry) {
                self.add_path_entry(&dir);
            }
        }

        if let Some(venv) = venv::holding(host, &started_as(host, process, executable)) {
            return self.add_venv(venv, !options.ignores_user);
        }
        // On Windows and macOS a venv's Python may start the base's, and leave no trace of itself.
        if let Some(venv) = host.var("VIRTUAL_ENV").filter(|_| host.os() != Os::Linux) {
            return self.add_venv(venv.as_ref(), !options.ignores_user);
        }

        let mut release = numbers_in(file_name(executable));
        if let (..2, Some(minor)) = (release.len(), pth::minor_of_dll(process)) {
            release = vec![3, minor];
        }
        if !options.ignores_user {
            self.add_user_wheels(&release);
        }
        let home = match variable("PYTHONHOME") {
            Some(home) => resolved(home.as_ref()),
            None => Some(prefix_of(host, executable).into()),
        };
        if let Some(home) = home {
            self.add_install_wheels(&home, &release);
            if is_conda(host, &home) {
                self.add_libraries(Origin::Conda, &home);
            }
        }
    }
}

/// The directory that a relative script was named from, and the one that the script puts on the path.
fn script_directory(host: &dyn Host, script: &Path) -> Option<(Option<PathBuf>, PathBuf)> {
    // Given a directory, Python runs its `__main__.py`.
    for file in [script.join("__main__.py"), script.into()] {
        let is_absolute = host.os().is_absolute(&file);
        let base = if is_absolute { None } else { base_of(host, &file) };
        let path = absolute(host, base.as_deref().unwrap_or(Path::new("")), &file);
        if (is_absolute || base.is_some()) && host.exists(&path) && !host.is_directory(&path) {
            return Some((base, host.real_path(&path).parent()?.into()));
        }
    }
    None
}
