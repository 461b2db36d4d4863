//! Copies a plan's files: all of them, or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::additions::Additions;
use super::plan::{Item, Kind};
use super::progress;
use super::staged::Staged;
use crate::system::Interrupts;

/// How much is copied between looks at the progress, and at signals.
const STEP: u64 = 8 << 20;

pub fn all(files: &mut [Item], directory: &Path) -> Result<()> {
    mark_the_absent(files, directory)?;
    let cannot_write = || format!("cannot write to {}", directory.display());
    // Locals are dropped in reverse order, so a signal ends the process only after a failed run is undone.
    let interrupts = Interrupts::put_off();
    let mut additions = Additions::default();
    additions.create_directories(directory).with_context(cannot_write)?;
    let paths: Vec<_> = files.iter().map(|file| file.path.as_path()).collect();
    Staged::clear_away(directory, &paths).with_context(cannot_write)?;

    let mut absent: Vec<_> = files.iter().filter(|file| file.copied).collect();
    // Libraries come last, so that no program finds one without its companions.
    absent.sort_by_key(|file| file.kind == Kind::Library);
    let mut staged = Vec::new();
    for (index, file) in absent.iter().enumerate() {
        let line = progress::Line::new(index + 1, absent.len(), file);
        staged.push(stage(file, directory, &line, &interrupts).with_context(|| {
            format!(
                "cannot copy {} to {}, so nothing was added there",
                file.source.display(),
                directory.display()
            )
        })?);
    }
    for (file, staged) in absent.iter().zip(staged) {
        let path = directory.join(&file.path);
        match additions.publish(staged, &path) {
            // Another run has been quicker.
            Err(error) if error.kind() == ErrorKind::AlreadyExists && are_alike(&file.source, &path)? => {}
            published => published.with_context(|| {
                format!("cannot create {}, so nothing was added to {}", path.display(), directory.display())
            })?,
        }
    }
    additions.keep();
    Ok(())
}

/// Marks the files that are to be copied, and fails if others have their names.
fn mark_the_absent(files: &mut [Item], directory: &Path) -> Result<()> {
    let mut clashes = Vec::new();
    for file in files {
        if let Some(obstacle) = obstacle(directory, &file.path) {
            let clash = format!("{} is there, and is a link or a file, not a directory.", obstacle.display());
            if !clashes.contains(&clash) {
                clashes.push(clash);
            }
            continue;
        }
        let path = directory.join(&file.path);
        let cannot_read = || format!("cannot read {}", path.display());
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => file.copied = true,
            Err(error) => return Err(error).with_context(cannot_read),
            // A link may lead nowhere once the directory has moved.
            Ok(there) if !there.is_file() => {
                clashes.push(format!("{} is there, and is no plain file.", path.display()))
            }
            Ok(_) if are_alike(&file.source, &path).with_context(cannot_read)? => {}
            Ok(_) => clashes.push(format!(
                "{} is there, and differs from {}.",
                path.display(),
                file.source.display()
            )),
        }
    }
    ensure!(
        clashes.is_empty(),
        "nothing was copied, since other files have the names of the bundle's.\n{}\n\
         To fix it, remove those, or bundle into another directory.",
        clashes.join("\n")
    );
    Ok(())
}

/// What stands where a file below `directory` needs a directory. Writing through a link would put
/// the file outside the bundle.
fn obstacle(directory: &Path, file: &Path) -> Option<PathBuf> {
    let parents = file.ancestors().skip(1).filter(|parent| *parent != Path::new(""));
    parents
        .map(|parent| directory.join(parent))
        .filter(|path| path.symlink_metadata().is_ok_and(|there| !there.is_dir()))
        .last()
}

fn stage(
    file: &Item,
    directory: &Path,
    line: &progress::Line,
    interrupts: &Interrupts,
) -> io::Result<Staged> {
    let (source, staged) = (File::open(&file.source)?, Staged::new(directory, &file.path)?);
    let mut done = 0;
    while let count @ 1.. = io::copy(&mut (&source).take(STEP), &mut staged.file())? {
        done += count;
        line.update(done);
        interrupts.check()?;
    }
    if done != file.bytes {
        return Err(io::Error::other("it has changed meanwhile"));
    }
    // Some file systems tell only now that they are full.
    staged.file().sync_all()?;
    interrupts.check()?;
    Ok(staged)
}

/// Whether two files hold the same bytes.
pub fn are_alike(one: &Path, other: &Path) -> io::Result<bool> {
    let files = [File::open(one)?, File::open(other)?];
    if files[0].metadata()?.len() != files[1].metadata()?.len() {
        return Ok(false);
    }
    let mut parts = [Vec::new(), Vec::new()];
    loop {
        for (file, part) in files.iter().zip(&mut parts) {
            part.clear();
            file.take(STEP).read_to_end(part)?;
        }
        if parts[0] != parts[1] || parts[0].is_empty() {
            return Ok(parts[0] == parts[1]);
        }
    }
}
