#![doc = include_str!("../README.md")]

mod build_script;
mod c;
mod cxx;
mod recipe;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[doc(hidden)]
pub use build_script::build_script;
#[doc(hidden)]
pub use c::model;
use recipe::Recipe;

/// One set of a vendor's headers.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Release {
    /// What the docs call it, such as `12.5`.
    pub name: String,
    /// Its include directories.
    pub include: Vec<PathBuf>,
    /// Macros to define, as `NAME=VALUE`.
    pub defines: Vec<String>,
}

/// What to generate.
#[doc(hidden)]
#[derive(Debug)]
pub struct Job {
    /// The vendor crate, which holds `bindgen.toml`.
    pub crate_dir: PathBuf,
    /// The pinned releases, oldest first, or the one on the build machine.
    pub releases: Vec<Release>,
    /// Whether the headers are the build machine's, which add to the checked-in output.
    pub from_machine: bool,
}

/// A generated file.
#[doc(hidden)]
#[derive(Debug)]
pub struct Output {
    /// Its name, below `src/generated` or `OUT_DIR`.
    pub file: String,
    /// Its contents.
    pub text: String,
}

/// Generates all the files of one vendor crate.
#[doc(hidden)]
pub fn generate(job: &Job) -> Result<Vec<Output>> {
    let recipe = Recipe::read(&job.crate_dir)?;
    let mut outputs = Vec::new();
    for module in &recipe.module {
        let file = format!("{}.rs", module.name);
        let text = c::generate(job, &recipe.name, module)
            .with_context(|| format!("cannot generate {file} for {}", recipe.name))?;
        outputs.push(Output { file, text });
    }
    if recipe.cxx.is_some() {
        outputs.extend(cxx::generate(job)?);
    }
    Ok(outputs)
}

/// Where a vendor crate keeps its generated files.
#[doc(hidden)]
pub fn generated_dir(crate_dir: &Path) -> PathBuf {
    crate_dir.join("src").join("generated")
}
