//! Which files go into a bundle, and under which names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use elf::{ElfStream, abi::DT_SONAME, endian::AnyEndian};
use serde::Serialize;

use super::foreign::{self, Owner};
use super::{copy, licences};
use crate::report::{Row, Status, lossy};

#[derive(Default, Serialize)]
pub struct Plan {
    pub files: Vec<Item>,
    pub left_out: Vec<LeftOut>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Item {
    /// Below the bundle's directory.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub kind: Kind,
    /// The id of the first library that needs it.
    pub library: String,
    #[serde(serialize_with = "lossy")]
    pub source: PathBuf,
    pub bytes: u64,
    /// False if the directory had it already.
    pub copied: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Library,
    Companion,
    Licence,
}

#[derive(Serialize)]
pub struct LeftOut {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub owner: Owner,
}

impl Plan {
    pub fn new(found: &[Row], directory: &Path) -> Result<Self> {
        let unfound = found.iter().filter(|row| row.status != Status::Found);
        let causes: Vec<_> = unfound
            .map(|row| format!("cannot bundle {}. {}", row.name, row.brief_detail().unwrap_or_default()))
            .collect();
        ensure!(causes.is_empty(), causes.join("\n\n"));
        let mut plan = Self::default();
        for row in found {
            plan.add_libraries(row)?;
        }
        plan.add_licences(directory)?;
        if plan.left_out.iter().any(|file| foreign::is_visual_cpp(&file.path)) {
            plan.notes.push("The other machine needs Microsoft's Visual C++ Redistributable.".into());
        }
        Ok(plan)
    }

    fn add_libraries(&mut self, row: &Row) -> Result<()> {
        let (library, companions) = row.files.split_first().context("the probe has named no file")?;
        if foreign::owner(library).is_some() {
            bail!(
                "cannot bundle {}: {} is this system's own, and each machine gets its own with its driver.\n\
                 To fix it, leave `{}` out of the command.",
                row.name,
                library.display(),
                row.id
            );
        }
        // It may have been found by a link's name or a full version, which nothing else asks for.
        self.add(
            Kind::Library,
            &row.id,
            library,
            name_of(&soname(library).unwrap_or_else(|| library.clone())),
        )?;
        for file in BTreeSet::from_iter(companions) {
            match foreign::owner(file) {
                None => self.add(Kind::Companion, &row.id, file, name_of(file))?,
                Some(_) if self.left_out.iter().any(|other| other.path == *file) => {}
                Some(owner) => self.left_out.push(LeftOut { path: file.clone(), owner }),
            }
        }
        Ok(())
    }

    fn add_licences(&mut self, directory: &Path) -> Result<()> {
        // What was found in the bundle itself has brought its licences before.
        let from_elsewhere = |file: &&Item| {
            !same_file::is_same_file(&file.source, directory.join(&file.path)).unwrap_or(false)
        };
        let libraries: Vec<_> = self
            .files
            .iter()
            .filter(from_elsewhere)
            .map(|file| (file.library.clone(), file.source.clone()))
            .collect();
        let (mut unlicensed, mut rejected) = (Vec::new(), BTreeSet::new());
        for (id, file) in libraries {
            let found = licences::of(&file);
            rejected.extend(found.rejected.iter().map(|file| file.display().to_string()));
            if found.texts.is_empty() {
                unlicensed.push(name_of(&file).display().to_string());
            }
            for licence in found.texts {
                if self.files.iter().all(|known| known.source != licence.source) {
                    self.add(Kind::Licence, &id, &licence.source, Path::new("licenses").join(licence.name))?;
                }
            }
        }
        if !rejected.is_empty() {
            let files = Vec::from_iter(rejected).join(", ");
            self.notes.push(format!("Not copied, since they do not read as the text of a licence: {files}"));
        }
        if !unlicensed.is_empty() {
            self.notes.push(format!(
                "No licence file was found for {}. Get the vendor's before you ship.",
                unlicensed.join(", ")
            ));
        }
        Ok(())
    }

    fn add(&mut self, kind: Kind, id: &str, source: &Path, path: PathBuf) -> Result<()> {
        let cannot_read = || format!("cannot read {}", source.display());
        if let Some(other) = self.files.iter().find(|other| other.path == path) {
            ensure!(
                copy::are_alike(source, &other.source).with_context(cannot_read)?,
                "{id} needs {}, and {} needs another file of that name, {}.\n\
                 To fix it, bundle releases that belong together.",
                source.display(),
                other.library,
                other.source.display()
            );
            return Ok(());
        }
        let bytes = fs::metadata(source).with_context(cannot_read)?.len();
        self.files.push(Item { path, kind, library: id.into(), source: source.into(), bytes, copied: false });
        Ok(())
    }
}

fn name_of(file: &Path) -> PathBuf {
    file.file_name().unwrap_or_default().into()
}

/// The name that an ELF library gives itself.
fn soname(library: &Path) -> Option<PathBuf> {
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(fs::File::open(library).ok()?).ok()?;
    let offset = elf.dynamic().ok()??.iter().find(|entry| entry.d_tag == DT_SONAME)?.d_val();
    let (_, strings) = elf.dynamic_symbol_table().ok()??;
    Some(strings.get(offset.try_into().ok()?).ok()?.into())
}
