//! Runs the generator on one crate.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};

use crate::job::{Job, Release};
use crate::output::{self, Output, generated_dir};
use crate::recipe::Recipe;
use crate::{c, cxx};

/// The files that [`generate`] made, which are not yet on disk.
#[derive(Debug)]
#[must_use = "call `write` to save the files"]
pub struct Bindings(Vec<(PathBuf, String)>);

impl Bindings {
    /// Each file's path and text, for a check that the saved ones are up to date.
    pub fn files(&self) -> &[(PathBuf, String)] {
        &self.0
    }

    /// Saves the files. None is replaced until all have been written in full.
    ///
    /// # Errors
    /// If one cannot be written, or its path holds a link or a file that the generator did not write.
    pub fn write(&self) -> Result<()> {
        output::save(&self.0)
    }

    pub(crate) fn below(dir: &Path, outputs: Vec<Output>) -> Self {
        Self(outputs.into_iter().map(|output| (dir.join(output.file), output.text)).collect())
    }
}

/// Generates a crate's `src/generated` as its `bindgen.toml` asks: the union of the `releases`,
/// which come oldest first.
///
/// # Errors
/// If the recipe, a header or libclang cannot be read, or two releases give one name different meanings.
pub fn generate(crate_dir: impl AsRef<Path>, releases: &[Release]) -> Result<Bindings> {
    ensure!(!releases.is_empty(), "there is no release to generate bindings from");
    let job = Job { crate_dir: crate_dir.as_ref().into(), releases: releases.into(), from_machine: false };
    Ok(Bindings::below(&generated_dir(&job.crate_dir), job.run()?))
}

impl Job {
    /// Generates all the crate's files.
    pub fn run(&self) -> Result<Vec<Output>> {
        // The `clang` crate allows one user in a process at a time.
        static LIBCLANG: Mutex<()> = Mutex::new(());
        let _alone = LIBCLANG.lock().unwrap_or_else(PoisonError::into_inner);

        let recipe = Recipe::read(&self.crate_dir)?;
        let files: Vec<_> = recipe.module.iter().map(|module| format!("{}.rs", module.name)).collect();
        output::check_names(files.iter().map(String::as_str))?;
        require_libclang()?;
        let mut outputs = Vec::new();
        for (module, file) in recipe.module.iter().zip(files) {
            let text = c::generate(self, &recipe, module)
                .with_context(|| format!("cannot generate {file} for {}", recipe.name))?;
            outputs.push(Output { file, text });
        }
        if let Some(classes) = &recipe.cxx {
            outputs.extend(cxx::generate(self, classes)?);
            output::check_names(outputs.iter().map(|output| output.file.as_str()))?;
        }
        Ok(outputs)
    }
}

fn require_libclang() -> Result<()> {
    if let Err(why) = clang::Clang::new() {
        bail!(
            "Generating bindings needs libclang.\n\
             Install it (libclang-dev, LLVM, or `pip install libclang`) and, if it is still not \
             found, set LIBCLANG_PATH to its directory.\n{why}"
        );
    }
    Ok(())
}
