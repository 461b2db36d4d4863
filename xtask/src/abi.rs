//! `cargo xtask abi`: C compilers judge the checked-in Rust against each release's headers.

use std::fs;

use anyhow::Result;
use dynload_bindgen::{Target, check};

use crate::sdk::Sdk;
use crate::shell::{c_compiler, root};

pub fn run(sdk: Sdk<'_>) -> Result<()> {
    let mut compilers = vec![c_compiler()];
    if sdk.has_own("zig") {
        let zig = sdk.zig()?;
        let others = Target::ALL.into_iter().filter(|target| *target != Target::X86Linux);
        compilers.extend(others.map(|target| dynload_bindgen::zig::compiler(&zig, target)));
    }
    for (name, library) in sdk.pins.crates(None)? {
        let dir = root().join("crates").join(name);
        // TensorRT's headers are C++, and its crate's tests have the C++ compiler judge them.
        if fs::read_to_string(dir.join("bindgen.toml"))?.parse::<toml::Table>()?.contains_key("cxx") {
            continue;
        }
        let releases =
            library.release.iter().map(|release| sdk.headers(release)).collect::<Result<Vec<_>>>()?;
        for compiler in &compilers {
            check(&dir, &releases, compiler)?
                .to_string()
                .lines()
                .for_each(|line| println!("{name}'s {line}"));
        }
    }
    Ok(())
}
