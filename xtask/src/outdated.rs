//! `cargo xtask outdated`: notices a vendor release that the pins do not have.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::pins::{Pins, Source};
use crate::shell::{Run, cargo, python};

pub fn run(pins: &Pins) -> Result<()> {
    let mut pinned: BTreeMap<(bool, &str), Vec<&str>> = BTreeMap::new();
    for (_, library) in pins.crates(None)? {
        // The packages of the slow tests are old on purpose.
        for (_, package) in library.packages.iter().filter(|(id, _)| !library.extra.contains(id)) {
            let (is_wheel, spec) = match &package.source {
                Source::Pip(requirement) => (true, requirement.split_once("==")),
                Source::Crate(spec) => (false, spec.split_once('@')),
            };
            let (name, version) = spec.context("a pin has no version")?;
            pinned.entry((is_wheel, name)).or_default().push(version);
        }
    }
    let mut newer = Vec::new();
    for ((is_wheel, name), versions) in pinned {
        let (mut ask, before) = match is_wheel {
            true => (python("-m pip --disable-pip-version-check index versions"), "Available versions: "),
            false => (cargo("info --quiet --registry crates-io"), "version: "),
        };
        let answer = ask.arg(name).read()?;
        let latest = answer.lines().find_map(|line| line.strip_prefix(before)?.split([',', ' ', '+']).next());
        let latest = latest.with_context(|| format!("no version of {name} in:\n{answer}"))?;
        println!("{name} {latest}");
        if !versions.contains(&latest) {
            newer.push(format!("{name} {latest}"));
        }
    }
    ensure!(newer.is_empty(), "not pinned yet: {}\nSee docs/maintaining.md.", newer.join(", "));
    Ok(())
}
