//! Where pip and conda put libraries. Python is never run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::places::{self, Place};
use super::{Search, template};
use crate::Origin;
use crate::host::{Host, Os};

const VENV_MARKER: &str = "pyvenv.cfg";

/// The Python environments that the process runs in.
pub(super) fn active(search: &Search<'_>) -> Vec<Place> {
    let host = search.host;
    let mut places = Vec::new();
    let mut venvs = Vec::new();
    for program in host.programs() {
        // An extension module belongs to the environment that holds it, activated or not.
        let is_site = |dir: &&Path| dir.ends_with("site-packages") || dir.ends_with("dist-packages");
        if let Some(site) = program.ancestors().find(is_site) {
            let depth = if host.os() == Os::Windows { 2 } else { 3 };
            let prefix = site.ancestors().nth(depth).unwrap_or(site);
            places.push(wheels(search, Origin::Python, site, &[site.to_owned()]));
            places.push(prefix_itself(search, Origin::Python, prefix));
        }
    }
    venvs.extend(host.var("VIRTUAL_ENV").map(PathBuf::from));
    // Containers and scripts put a venv on PATH, or install a program in it, and never activate it.
    let python = python_on_path(host);
    let scripts = host.programs().first().and_then(|program| program.parent());
    let implied = [python.as_deref(), scripts].into_iter().flatten().filter_map(Path::parent);
    venvs.extend(implied.filter(|venv| host.exists(&venv.join(VENV_MARKER))).map(PathBuf::from));
    for venv in venvs {
        places.extend(prefix(search, Origin::Python, &venv));
        if let Some(base) = shared_base(host, &venv) {
            places.extend(prefix(search, Origin::Python, &base));
        }
    }
    // `pip install --target`
    for site in absolute_entries(host, "PYTHONPATH") {
        places.push(wheels(search, Origin::Python, &site, std::slice::from_ref(&site)));
    }
    places
}

pub(super) fn conda(search: &Search<'_>) -> Vec<Place> {
    let dir = search.host.var("CONDA_PREFIX");
    dir.map_or(Vec::new(), |dir| prefix(search, Origin::Conda, dir.as_ref()))
}

/// Where `pip install` puts things when no environment is active.
pub(super) fn inactive(search: &Search<'_>) -> Vec<Place> {
    let host = search.host;
    let user_and_system: &[&str] = match host.os() {
        Os::Linux => &["$PYTHONUSERBASE", "$HOME/.local", "/usr/local"],
        Os::MacOs => &["$PYTHONUSERBASE", "$HOME/Library/Python/*", "$HOME/.local", "/usr/local"],
        Os::Windows => &["$PYTHONUSERBASE", "$APPDATA/Python"],
        Os::Android => return Vec::new(),
    };
    let mut prefixes = template::expand(host, Path::new(""), user_and_system);
    match python_on_path(host) {
        // pyenv's shims stand for any of its versions.
        Some(dir) if dir.ends_with("shims") => {
            prefixes.extend(template::expand(host, dir.parent().unwrap_or(&dir), &["versions/*"]));
        }
        Some(dir) if host.os() == Os::Windows => prefixes.push(dir),
        // The system's Python installs below /usr/local.
        Some(dir) if dir != Path::new("/usr/bin") && dir != Path::new("/bin") => {
            prefixes.extend(dir.parent().map(PathBuf::from));
        }
        _ => {}
    }
    prefixes.iter().flat_map(|dir| prefix(search, Origin::WellKnown, dir)).collect()
}

/// The wheels in a directory that the user named, be it an environment or its `site-packages`.
pub(super) fn inside(search: &Search<'_>, origin: Origin, dir: &Path) -> Vec<Place> {
    let mut places = prefix(search, origin, dir);
    places.push(wheels(search, origin, dir, &[dir.to_owned()]));
    places
}

/// An environment's wheels, then its own library directories.
fn prefix(search: &Search<'_>, origin: Origin, prefix: &Path) -> Vec<Place> {
    let host = search.host;
    let mut places = Vec::new();
    if !search.platform.wheels.is_empty() && host.exists(prefix) {
        let sites: &[&str] = match host.os() {
            Os::Windows => &["Lib/site-packages", "Python*/site-packages"],
            _ => &["lib/py*/site-packages", "lib64/py*/site-packages", "lib/py*/dist-packages"],
        };
        let mut sites = template::expand(host, prefix, sites);
        sites.retain(|site| host.exists(site));
        places.extend(sites.first().map(|first| wheels(search, origin, first, &sites)));
    }
    places.push(prefix_itself(search, origin, prefix));
    places
}

fn wheels(search: &Search<'_>, origin: Origin, label: &Path, sites: &[PathBuf]) -> Place {
    let dirs = sites.iter().flat_map(|site| template::expand(search.host, site, search.platform.wheels));
    Place::new(origin, label.into(), dirs.collect())
}

/// conda's packages, and wheels such as MKL's that install outside `site-packages`.
fn prefix_itself(search: &Search<'_>, origin: Origin, prefix: &Path) -> Place {
    let mut place = places::root(search, origin, prefix.into());
    if search.host.os() == Os::Windows {
        place.dirs.extend(places::root(search, origin, prefix.join("Library")).dirs);
    }
    place
}

/// The directory of the `python` that a shell would run.
fn python_on_path(host: &dyn Host) -> Option<PathBuf> {
    let python = if host.os() == Os::Windows { "python.exe" } else { "python3" };
    absolute_entries(host, "PATH").into_iter().find(|dir| host.exists(&dir.join(python)))
}

fn absolute_entries(host: &dyn Host, variable: &str) -> Vec<PathBuf> {
    let mut dirs = host.os().split(&host.var(variable).unwrap_or_default());
    dirs.retain(|dir| host.os().is_absolute(dir));
    dirs
}

/// The Python install whose packages a venv made with `--system-site-packages` sees.
fn shared_base(host: &dyn Host, venv: &Path) -> Option<PathBuf> {
    let config = host.read(&venv.join(VENV_MARKER))?;
    let config = String::from_utf8_lossy(&config);
    let value = |wanted: &str| {
        let mut pairs = config.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    value("include-system-site-packages").filter(|flag| flag.eq_ignore_ascii_case("true"))?;
    let home = Path::new(value("home")?);
    let base = if home.file_name() == Some(OsStr::new("bin")) { home.parent()? } else { home };
    host.os().is_absolute(base).then(|| base.into())
}
