//! Where pip and conda put libraries. Python is never run.

use std::path::{Path, PathBuf};

use super::Run;
use crate::Origin;
use crate::host::{Host, Os};
use crate::name::same;
use crate::paths::{Paths, file_name};
use crate::sys::path_from;

const VENV_MARKER: &str = "pyvenv.cfg";

impl Run<'_> {
    /// The Python environments that the process runs in.
    pub(super) fn active_python(&mut self) {
        let host = self.host;
        self.origin = Origin::Python;
        for program in host.programs() {
            // An extension module belongs to the environment that holds it, activated or not.
            if let Some(site) = program.ancestors().find(|dir| is_site(dir)) {
                self.packages(site);
            }
        }
        if let Some(venv) = host.var("VIRTUAL_ENV") {
            self.venv(venv.as_ref());
        }
        if self.over {
            return;
        }
        // Containers and scripts put a venv on PATH, or install a program in it, and never activate it.
        for program in [python_on_path(host).as_ref(), host.programs().first()].into_iter().flatten() {
            let venv = above(program, 2);
            if host.exists(&venv.join(VENV_MARKER)) {
                self.venv(venv);
            }
        }
        for target in entries(host, "PYTHONPATH").iter() {
            self.packages(target);
        }
    }

    pub(super) fn conda(&mut self) {
        self.origin = Origin::Conda;
        if let Some(prefix) = self.host.var("CONDA_PREFIX") {
            self.prefix(prefix.as_ref());
        }
    }

    /// Where `pip install` puts things when no environment is active.
    pub(super) fn inactive_python(&mut self) {
        let host = self.host;
        let user_and_system: &[&str] = match host.os() {
            Os::Linux => &["$PYTHONUSERBASE", "$HOME/.local", "/usr/local"],
            Os::MacOs => &["$PYTHONUSERBASE", "$HOME/Library/Python/*", "$HOME/.local", "/usr/local"],
            Os::Windows => &["$PYTHONUSERBASE", "$APPDATA/Python"],
            Os::Android => return,
        };
        let mut prefixes = Paths::default();
        prefixes.expand(host, "".as_ref(), user_and_system);
        if let Some(python) = python_on_path(host) {
            let prefix = above(&python, if host.os() == Os::Windows { 1 } else { 2 });
            if file_name(above(&python, 1)) == b"shims" {
                add_pyenv_versions(host, above(&python, 2), &mut prefixes);
            // The system's Python installs below /usr/local.
            } else if !matches!(prefix.as_os_str().as_encoded_bytes(), b"/" | b"/usr") {
                prefixes.add(prefix);
            }
        }
        for prefix in prefixes.iter() {
            self.prefix(prefix);
        }
    }

    /// A venv, then the install whose packages it sees if it was made with `--system-site-packages`.
    #[inline(never)]
    fn venv(&mut self, venv: &Path) {
        self.prefix(venv);
        if self.over {
            return;
        }
        let config = self.host.read(&venv.join(VENV_MARKER));
        let home = setting(&config, "home");
        if same(setting(&config, "include-system-site-packages"), b"true") && self.host.os().is_absolute(home)
        {
            let home = path_from(home);
            self.prefix(above(&home, (file_name(&home) == b"bin").into()));
        }
    }

    /// An environment's wheels, then its own library directories.
    #[inline(never)]
    pub(super) fn prefix(&mut self, prefix: &Path) {
        let (host, wheels) = (self.host, self.search.platform.wheels);
        if !wheels.is_empty() && !self.over && host.exists(prefix) {
            let (mut pythons, mut sites) = (Paths::default(), Paths::default());
            let on_windows = host.os() == Os::Windows;
            pythons.expand(
                host,
                prefix,
                if on_windows { &["Lib", "Python*"] } else { &["lib/py*", "lib64/py*"] },
            );
            sites.add_below(&pythons, "site-packages".as_ref());
            sites.add_below(&pythons, "dist-packages".as_ref());
            for site in sites.iter() {
                if host.exists(site) {
                    self.wheels(site, wheels);
                }
            }
        }
        self.prefix_itself(prefix);
    }

    /// A directory of packages, and what was installed with them. That lies in the prefix above a
    /// `site-packages`, and among the packages after `pip install --target`.
    #[inline(never)]
    pub(super) fn packages(&mut self, dir: &Path) {
        self.wheels(dir, self.search.platform.wheels);
        self.wheels(dir, self.search.platform.wheel_data);
        if is_site(dir) && self.search.only.is_none() {
            self.prefix_itself(above(dir, if self.host.os() == Os::Windows { 2 } else { 3 }));
        }
    }

    #[inline(never)]
    fn wheels(&mut self, site: &Path, templates: &[&str]) {
        let mut dirs = Paths::default();
        dirs.expand(self.host, site, templates);
        self.place(site, &dirs);
    }

    /// conda's packages, and wheels such as MKL's that install outside `site-packages`.
    #[inline(never)]
    fn prefix_itself(&mut self, prefix: &Path) {
        self.root(prefix);
        if self.host.os() == Os::Windows {
            self.root(&prefix.join("Library"));
        }
    }
}

fn is_site(dir: &Path) -> bool {
    matches!(file_name(dir), b"site-packages" | b"dist-packages")
}

#[inline(never)]
fn above(path: &Path, levels: usize) -> &Path {
    path.ancestors().nth(levels).unwrap_or(path)
}

/// The `python` that a shell would run.
#[inline(never)]
fn python_on_path(host: &dyn Host) -> Option<PathBuf> {
    let python = if host.os() == Os::Windows { "python.exe" } else { "python3" };
    entries(host, "PATH").iter().map(|dir| dir.join(python)).find(|file| host.exists(file))
}

/// The absolute entries of a list of directories.
#[inline(never)]
fn entries(host: &dyn Host, variable: &str) -> Paths {
    host.os().split(&host.var(variable).unwrap_or_default(), None, false)
}

/// The versions that pyenv's shims stand for. `3.12` selects any `3.12.x`.
fn add_pyenv_versions(host: &dyn Host, root: &Path, prefixes: &mut Paths) {
    let chosen = host
        .var("PYENV_VERSION")
        .map_or_else(|| host.read(&root.join("version")), |it| it.into_encoded_bytes());
    /// A longer text is no list of versions.
    const LONGEST: usize = 256;
    for version in
        chosen[..chosen.len().min(LONGEST)].split(|byte| *byte == b':' || byte.is_ascii_whitespace())
    {
        if let Ok(version) = str::from_utf8(version)
            && !version.is_empty()
        {
            prefixes.expand(host, root, &[&format!("versions/{version}*")]);
        }
    }
}

/// The value of `key = value` in `pyvenv.cfg`.
#[inline(never)]
fn setting<'a>(config: &'a [u8], key: &str) -> &'a [u8] {
    for line in config.split(|byte| matches!(byte, b'\n' | b'\r')) {
        if let Some(equals) = line.iter().position(|byte| *byte == b'=')
            && same(line[..equals].trim_ascii(), key.as_bytes())
        {
            return line[equals + 1..].trim_ascii();
        }
    }
    &[]
}
