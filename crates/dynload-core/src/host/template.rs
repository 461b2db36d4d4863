//! Turns the directory templates of a description into paths.

use std::path::{Path, PathBuf};

use super::Host;
use crate::model::{between, numbers_in, sorted};

/// What the templates stand for below `base`. Only a component with a `*` is known to exist.
pub(crate) fn expand(host: &dyn Host, base: &Path, templates: &[&str]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for template in templates {
        let start = if template.starts_with('/') { Path::new("/") } else { base };
        Expansion { host, base, paths: &mut paths }.follow(start.into(), template);
    }
    paths
}

struct Expansion<'a> {
    host: &'a dyn Host,
    base: &'a Path,
    paths: &'a mut Vec<PathBuf>,
}

impl Expansion<'_> {
    /// Adds the paths that the rest of a template stands for below `dir`.
    fn follow(&mut self, mut dir: PathBuf, template: &str) {
        if template.is_empty() {
            return self.paths.push(dir);
        }
        let (component, rest) = template.split_once('/').unwrap_or((template, ""));
        if let Some(variable) = component.strip_prefix('$') {
            if let Some(value) = self.host.var(variable) {
                self.follow(value.into(), rest);
            }
        } else if component.contains('*') {
            for path in self.matching(&dir, component) {
                self.follow(path, rest);
            }
        } else if component == "{self}" {
            self.follow(dir.join(self.base.file_name().unwrap_or_default()), rest);
        } else if let Some(names) = names_for(component, self.host.arch()) {
            for name in names {
                self.follow(dir.join(name), rest);
            }
        } else {
            if !component.is_empty() {
                dir.push(component);
            }
            self.follow(dir, rest);
        }
    }

    /// The entries of a directory that match, with the highest numbers first: `v12.10`, then `v12.9`.
    fn matching(&self, dir: &Path, component: &str) -> Vec<PathBuf> {
        let (mut names, mut numbers) = (Vec::new(), Vec::new());
        for name in self.host.list(dir).unwrap_or_default() {
            if matches(component, name.as_encoded_bytes()) {
                numbers.push(numbers_in(name.as_encoded_bytes()));
                names.push(name);
            }
        }
        let mut paths = Vec::new();
        for index in sorted(names.len(), &|a, b| numbers[b].cmp(&numbers[a]).then(names[a].cmp(&names[b]))) {
            paths.push(dir.join(&names[index]));
        }
        paths
    }
}

fn names_for(component: &str, arch: &str) -> Option<&'static [&'static str]> {
    Some(match (component, arch) {
        ("{lib}", "arm" | "x86") => &["lib"],
        ("{lib}", _) => &["lib64"],
        ("{cpu}", "aarch64") => &["arm64", "aarch64"],
        ("{cpu}", _) => &["x64", "x86_64"],
        ("{triple}", "arm") => &["arm-linux-gnueabihf"],
        ("{triple}", "x86") => &["i386-linux-gnu"],
        ("{triple}", "aarch64") => &["aarch64-linux-gnu"],
        ("{triple}", "powerpc64") => &["powerpc64le-linux-gnu"],
        ("{triple}", "riscv64") => &["riscv64-linux-gnu"],
        ("{triple}", _) => &["x86_64-linux-gnu"],
        _ => return None,
    })
}

/// Whether a name fits one component of a template.
pub(crate) fn matches(component: &str, name: &[u8]) -> bool {
    match component.split_once('*') {
        Some((prefix, suffix)) => between(name, prefix, suffix).is_some(),
        None => name.eq_ignore_ascii_case(component.as_bytes()),
    }
}
