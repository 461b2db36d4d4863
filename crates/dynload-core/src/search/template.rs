//! Turns the directory templates of a description into paths.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::host::Host;
use crate::name::between;

/// The paths that the templates stand for below `base`. Only those with a `*` are known to exist.
pub(crate) fn expand(host: &dyn Host, base: &Path, templates: &[&str]) -> Vec<PathBuf> {
    let mut all = Vec::new();
    for template in templates {
        let mut paths = vec![if template.starts_with('/') { "/".into() } else { base.to_owned() }];
        for component in template.split('/').filter(|component| !component.is_empty()) {
            paths = descend(host, paths, component);
        }
        all.extend(paths);
    }
    all
}

fn descend(host: &dyn Host, mut paths: Vec<PathBuf>, component: &str) -> Vec<PathBuf> {
    if let Some(variable) = component.strip_prefix('$') {
        return Vec::from_iter(host.var(variable).map(PathBuf::from));
    }
    if component.contains('*') {
        let mut found = Vec::new();
        for dir in paths {
            let names = host.list(&dir).unwrap_or_default();
            let names = names.iter().filter_map(|name| name.to_str());
            let names = names.filter(|name| matches(component, name));
            found.extend(in_order(names.map(|name| ((Reverse(numbers(name)), name), dir.join(name)))));
        }
        return found;
    }
    let triple;
    let component = match (component, host.arch()) {
        ("{lib}", arch) if arch.contains("64") => "lib64",
        ("{lib}", _) => "lib",
        ("{triple}", "arm") => "arm-linux-gnueabihf",
        ("{triple}", "x86") => "i386-linux-gnu",
        ("{triple}", arch) => {
            triple = format!("{arch}-linux-gnu");
            &triple
        }
        _ => component,
    };
    paths.iter_mut().for_each(|path| path.push(component));
    paths
}

/// Whether a name fits one component of a template.
pub(crate) fn matches(component: &str, name: &str) -> bool {
    match component.split_once('*') {
        Some((prefix, suffix)) => between(name, prefix, suffix).is_some(),
        None => component.eq_ignore_ascii_case(name),
    }
}

/// The numbers in a name, so that `v12.10` ranks above `v12.9`.
fn numbers(name: &str) -> Vec<u32> {
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Paths by rising key; equal keys keep their order. The lists are short, and `sort` would add
/// several kilobytes to every user's binary for each type of key.
pub(crate) fn in_order<K: Ord>(keyed: impl Iterator<Item = (K, PathBuf)>) -> Vec<PathBuf> {
    let (mut keys, mut paths) = (Vec::new(), Vec::new());
    for (key, path) in keyed {
        let at = keys.partition_point(|other| *other <= key);
        keys.insert(at, key);
        paths.insert(at, path);
    }
    paths
}

/// A directory of a loader's search path, with `$ORIGIN` replaced. `None` if that is unknown.
pub(crate) fn with_origin(dir: &Path, origin: Option<&Path>) -> Option<PathBuf> {
    match dir.strip_prefix("$ORIGIN").or_else(|_| dir.strip_prefix("${ORIGIN}")) {
        Ok(rest) if rest.as_os_str().is_empty() => origin.map(PathBuf::from),
        Ok(rest) => Some(origin?.join(rest)),
        Err(_) => Some(dir.into()),
    }
}
