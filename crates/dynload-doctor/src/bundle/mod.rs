//! `bundle`: copies libraries to where a program is shipped from, and proves that they load there.

mod additions;
mod copy;
mod foreign;
mod licence_text;
mod licences;
mod plan;
mod progress;
pub mod render;
mod staged;

use std::env;
use std::path::{self, Path};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::library::Id;
use crate::report::{Report, Row, Status, lossy};
use crate::request::Request;
use crate::supervise;
use plan::{Kind, Plan};

/// What was done. This is the JSON that the README documents.
#[derive(Serialize)]
pub struct Bundle {
    /// Its rows tell of the copies in the bundle.
    #[serde(flatten)]
    pub proof: Report,
    #[serde(serialize_with = "lossy")]
    directory: path::PathBuf,
    #[serde(flatten)]
    plan: Plan,
}

impl Bundle {
    /// The machine that makes a bundle need not have a GPU.
    pub fn is_proved(&self) -> bool {
        self.proof.libraries.iter().all(|row| matches!(row.status, Status::Works | Status::NoDevice))
    }
}

pub fn make(ids: &[Id], directory: &Path, limit: Duration) -> Result<Bundle> {
    ensure!(matches!(env::consts::OS, "linux" | "windows"), "bundles are made only on Linux and Windows");
    let directory = path::absolute(directory).context("--into needs a directory")?;
    let found = supervise::probe(ids, &Request { list_files: true, ..Request::default() }, limit)?;
    let mut plan = Plan::new(&found, &directory)?;
    copy::all(&mut plan.files, &directory)?;

    progress::tell("Checking the bundle in a cleared environment\n");
    let request =
        Request { check: true, list_files: true, bundle: Some(directory.clone()), ..Request::default() };
    let mut rows = supervise::probe(ids, &request, limit)?;
    for row in &mut rows {
        if let Some(why) = stray_file(row, &plan, &directory) {
            row.conclude(Status::Failed, why);
        }
    }
    Ok(Bundle { proof: Report::new(rows), directory, plan })
}

/// Says so if the proof has leant on a file that another machine would not have.
fn stray_file(row: &Row, plan: &Plan, directory: &Path) -> Option<String> {
    let (library, companions) = row.files.split_first()?;
    let is_at =
        |file: &Path, name: &Path| same_file::is_same_file(file, directory.join(name)).unwrap_or(false);
    let ours = plan.files.iter().find(|file| file.kind == Kind::Library && file.library == row.id)?;
    if !is_at(library, &ours.path) {
        return Some(format!(
            "A program there loads {}, and not the bundle's {}.",
            library.display(),
            ours.path.display()
        ));
    }
    // A run path or the system's cache can lead back to the file that was copied, for as long as it exists.
    let is_bundled = |file: &Path| {
        let name = Path::new(file.file_name().unwrap_or_default());
        is_at(file, name) || copy::are_alike(file, &directory.join(name)).is_ok_and(|alike| alike)
    };
    let stray = companions.iter().find(|file| foreign::owner(file).is_none() && !is_bundled(file))?;
    Some(format!("A program there takes {} from outside the bundle.", stray.display()))
}
