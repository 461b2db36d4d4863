//! Turns the directory templates of a description into paths.

use std::path::Path;

use crate::host::Host;
use crate::name::{Release, between, same};
use crate::paths::{Paths, Ranked};

impl Paths {
    /// Appends what the templates stand for below `base`. Only those with a `*` are known to exist.
    #[inline(never)]
    pub(crate) fn expand(&mut self, host: &dyn Host, base: &Path, templates: &[&str]) {
        for template in templates {
            self.descend(host, if template.starts_with('/') { "/".as_ref() } else { base }, template);
        }
    }

    fn descend(&mut self, host: &dyn Host, dir: &Path, template: &str) {
        if template.is_empty() {
            return self.add(dir);
        }
        let end = template.bytes().position(|byte| byte == b'/').unwrap_or(template.len());
        let (component, rest) = (&template[..end], template.get(end + 1..).unwrap_or_default());
        let mut next = Ranked::default();
        if let Some(variable) = component.strip_prefix('$') {
            if let Some(value) = host.var(variable) {
                next.paths.push(value.into());
            }
        } else if star(component).is_some() {
            host.list(dir, &mut |name| {
                if matches(component, name.as_encoded_bytes()) {
                    // The highest numbers first, so that `v12.10` ranks above `v12.9`.
                    let [a, b, c, d] = Release::of(name.as_encoded_bytes()).numbers;
                    next.insert([!a, !b, !c, !d, 0, 0, 0, 0], dir.join(name));
                }
            });
        } else {
            next.paths.push(dir.join(substitute(component, host.arch())));
        }
        for path in next.paths.iter() {
            self.descend(host, path, rest);
        }
    }
}

fn substitute<'a>(component: &'a str, arch: &str) -> &'a str {
    match (component, arch) {
        ("{lib}", "arm" | "x86") => "lib",
        ("{lib}", _) => "lib64",
        ("{triple}", "arm") => "arm-linux-gnueabihf",
        ("{triple}", "x86") => "i386-linux-gnu",
        ("{triple}", "aarch64") => "aarch64-linux-gnu",
        ("{triple}", "powerpc64") => "powerpc64le-linux-gnu",
        ("{triple}", "riscv64") => "riscv64-linux-gnu",
        ("{triple}", _) => "x86_64-linux-gnu",
        _ => component,
    }
}

fn star(component: &str) -> Option<usize> {
    component.bytes().position(|byte| byte == b'*')
}

/// Whether a name fits one component of a template.
#[inline(never)]
pub(crate) fn matches(component: &str, name: &[u8]) -> bool {
    match star(component) {
        Some(star) => between(name, component, star).is_some(),
        None => same(name, component.as_bytes()),
    }
}
