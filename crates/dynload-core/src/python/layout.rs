//! What lies where in a Python install.

use std::path::{Path, PathBuf};

use super::pth;
use crate::host::{Host, expand};
use crate::model::{Kind, Origin, Os, Places, Platform, Process, file_name, numbers_in};

/// Adds the places of Python's installs and environments to a list.
pub(crate) struct Python<'a> {
    pub(super) host: &'a dyn Host,
    pub(super) process: &'a Process,
    pub(super) platform: &'a Platform,
    pub(super) places: &'a mut Places,
    /// The venvs that have been added. Several rules usually lead to the same one.
    pub(super) venvs: Vec<PathBuf>,
}

impl<'a> Python<'a> {
    pub fn new(
        host: &'a dyn Host,
        process: &'a Process,
        platform: &'a Platform,
        places: &'a mut Places,
    ) -> Self {
        Self { host, process, platform, places, venvs: Vec::new() }
    }

    /// A prefix's wheels, then its own library directories.
    pub fn add_prefix(&mut self, origin: Origin, prefix: &Path) {
        if !self.platform.wheels.is_empty() {
            self.add_sites(origin, prefix, &[]);
        }
        self.add_libraries(origin, prefix);
    }

    /// A prefix, then what its `.pth` files add.
    pub(super) fn add_environment(&mut self, origin: Origin, prefix: &Path) {
        let sites = self.add_sites(origin, prefix, &[]);
        self.add_libraries(origin, prefix);
        self.add_pth_entries(&sites);
    }

    /// Only what one release of Python imports from a prefix. The rest of the prefix may be the system's.
    fn add_wheels(&mut self, prefix: &Path, release: &[u32]) {
        let sites = self.add_sites(Origin::Python, prefix, release);
        if !is_system(prefix) {
            self.places.push(Origin::Python, prefix, Kind::WheelData);
        }
        self.add_pth_entries(&sites);
    }

    /// The packages of `pip install --user`, as one release of Python imports them.
    pub(super) fn add_user_wheels(&mut self, release: &[u32]) {
        if self.host.var("PYTHONNOUSERSITE").is_some() {
            return;
        }
        for base in user_bases(self.host) {
            self.add_wheels(&base, release);
            if self.host.var("PYTHONUSERBASE").is_some() {
                break;
            }
        }
    }

    /// The packages of a Python install. For the system's Python, pip installs below `/usr/local`.
    pub(super) fn add_install_wheels(&mut self, prefix: &Path, release: &[u32]) {
        if is_system(prefix) {
            self.add_wheels("/usr/local".as_ref(), release);
            self.add_wheels("/usr".as_ref(), release);
        } else {
            self.add_wheels(prefix, release);
        }
    }

    /// conda's packages, and wheels such as MKL's that install outside `site-packages`.
    pub(super) fn add_libraries(&mut self, origin: Origin, prefix: &Path) {
        self.places.push(origin, prefix, Kind::Install);
        if self.host.os() == Os::Windows {
            self.places.push(origin, &prefix.join("Library"), Kind::Install);
        }
    }

    /// An entry of Python's path, and what its wheels installed in the prefix above it.
    pub(super) fn add_path_entry(&mut self, dir: &Path) {
        if let Some(prefix) = self.add_unpacked(dir)
            && !is_system(prefix)
        {
            self.places.push(Origin::Python, prefix, Kind::WheelData);
        }
    }

    /// A directory of packages, with all the libraries of the prefix that it is in.
    pub(super) fn add_packages(&mut self, dir: &Path) {
        if let Some(prefix) = self.add_unpacked(dir) {
            self.add_libraries(Origin::Python, prefix);
        }
    }

    /// Adds a directory of packages, and returns its prefix if it has one. `pip install --target` puts a
    /// wheel's other files among the packages, and Bazel puts them in `data` beside the directory.
    fn add_unpacked<'p>(&mut self, dir: &'p Path) -> Option<&'p Path> {
        self.places.push(Origin::Python, dir, Kind::Wheels);
        self.places.push(Origin::Python, dir, Kind::WheelData);
        if !is_site(dir) || self.host.is_shared(above(dir, 1)) {
            return None;
        }
        self.places.push(Origin::Python, &dir.with_file_name("data"), Kind::WheelData);
        let is_shallow = self.host.os() == Os::Windows && file_name(above(dir, 1)) != b"python";
        Some(above(dir, if is_shallow { 2 } else { 3 })).filter(|prefix| !self.host.is_shared(prefix))
    }

    fn add_pth_entries(&mut self, sites: &[PathBuf]) {
        for dir in pth::directories(self.host, self.process, sites, &mut self.places.warnings) {
            self.add_path_entry(&dir);
        }
    }

    /// Adds and returns a prefix's directories of packages, for one release of Python or, with no
    /// numbers, for all.
    fn add_sites(&mut self, origin: Origin, prefix: &Path, release: &[u32]) -> Vec<PathBuf> {
        let host = self.host;
        let mut sites = Vec::new();
        if !host.exists(prefix) {
            return sites;
        }
        // conda's Python for Windows has `lib/python` from 3.15.
        let templates: &[&str] = if host.os() == Os::Windows {
            &["lib/python", "Lib", "Python*"]
        } else {
            &["lib/py*", "lib64/py*"]
        };
        let pythons = expand(host, prefix, templates);
        for name in ["site-packages", "dist-packages"] {
            for python in &pythons {
                let site = python.join(name);
                if serves(python, release) && host.exists(&site) {
                    self.places.push(origin, &site, Kind::Wheels);
                    sites.push(site);
                }
            }
        }
        sites
    }
}

/// Whether a directory such as `python3.12`, `Python312` or `Python312-arm64` serves a release of Python.
/// Debian's `python3` and Windows's `Lib` serve all.
fn serves(dir: &Path, release: &[u32]) -> bool {
    let [major, minor, ..] = *release else { return true };
    match numbers_in(file_name(dir))[..] {
        [] => true,
        [joined, ..] if joined > 9 => numbers_in(format!("{major}{minor}").as_bytes()) == [joined],
        [first] => first == major,
        [first, second, ..] => (first, second) == (major, minor),
    }
}

/// Where `pip install --user` puts things. The first is the one that Python uses.
pub(super) fn user_bases(host: &dyn Host) -> Vec<PathBuf> {
    let templates: &[&str] = match host.os() {
        Os::Linux | Os::Android => &["$PYTHONUSERBASE", "$HOME/.local"],
        Os::MacOs => &["$PYTHONUSERBASE", "$HOME/Library/Python/*", "$HOME/.local"],
        Os::Windows => &[
            "$PYTHONUSERBASE",
            "$APPDATA/Python",
            // The Microsoft Store's Python
            "$LOCALAPPDATA/Packages/PythonSoftwareFoundation.Python.*/LocalCache/local-packages",
        ],
    };
    let mut bases = expand(host, Path::new(""), templates);
    // Python resolved a relative one at its start, and the current directory may be another by now.
    bases.retain(|base| host.os().is_absolute(base));
    bases
}

/// The install that a `python` is the program of.
pub(super) fn prefix_of<'a>(host: &dyn Host, python: &'a Path) -> &'a Path {
    above(python, if host.os() == Os::Windows { 1 } else { 2 })
}

/// The `site-packages` that a file lies below.
pub(super) fn site_holding(file: &Path) -> Option<&Path> {
    file.ancestors().find(|dir| is_site(dir))
}

fn is_site(dir: &Path) -> bool {
    matches!(file_name(dir), b"site-packages" | b"dist-packages")
}

pub(super) fn is_system(prefix: &Path) -> bool {
    prefix == Path::new("/") || prefix == Path::new("/usr")
}

pub(super) fn is_conda(host: &dyn Host, prefix: &Path) -> bool {
    host.exists(&prefix.join("conda-meta"))
}

/// The directory so many levels above a path, or the path itself if there is none.
pub(super) fn above(path: &Path, levels: usize) -> &Path {
    path.ancestors().nth(levels).unwrap_or(path)
}
