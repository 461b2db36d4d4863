//! `cargo xtask api`: lists each crate's features and public items, so that a break shows in a diff.

use std::fs;

use anyhow::Result;

use crate::generated;
use crate::pins::Pins;
use crate::shell::{Run, cargo, root, target_dir};

#[derive(clap::Args)]
pub struct Args {
    /// Change nothing, and fail if a listing would change
    #[arg(long)]
    check: bool,
}

pub fn run(pins: &Pins, args: &Args) -> Result<()> {
    // RUSTC_BOOTSTRAP would outdate the usual build, so this one has its own directory.
    let out = target_dir().join("api");
    let mut files = Vec::new();
    for name in pins.crates(None)?.into_iter().map(|(name, _)| name).chain(["dynload-core"]) {
        let mut rustdoc = cargo("rustdoc --quiet --lib -Zunstable-options --output-format json");
        rustdoc.args(["--package", name, "--target-dir"]).arg(&out).env("RUSTC_BOOTSTRAP", "1").run()?;
        let items =
            public_api::Builder::from_rustdoc_json(out.join(format!("doc/{}.json", name.replace('-', "_"))))
                .omit_blanket_impls(true)
                // The vendor crates have hundreds of C types, whose traits all come from the generator.
                .omit_auto_trait_impls(name != "dynload-core")
                .omit_auto_derived_impls(name != "dynload-core")
                .build()?;

        let dir = root().join("crates").join(name);
        let manifest: toml::Table = fs::read_to_string(dir.join("Cargo.toml"))?.parse()?;
        let features = manifest.get("features").and_then(toml::Value::as_table).into_iter().flatten();
        let mut text =
            String::from("# Written by `cargo xtask api`. A line may be added, but none may change or go.\n");
        text.extend(features.map(|(feature, _)| format!("feature {feature}\n")));
        let own = format!("{}::", name.replace('-', "_"));
        text.extend(
            items
                .items()
                .map(|item| format!("{item}\n").replace(&own, "").replace("core::ffi::primitives::", "")),
        );
        files.push((dir.join("public-api.txt"), text));
    }
    generated::write_or_check(&files, args.check, "cargo xtask api")
}
