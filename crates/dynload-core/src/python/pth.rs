//! The directories that `.pth` files add to Python's path.
//!
//! A line is a directory, or else code that Python would run. We run nothing, and take from code
//! only the literal in `site.addsitedir("...")`, by which launchers chain their environments.

use std::path::{Path, PathBuf};

use super::launch::absolute;
use super::literal::added_sites;
use crate::host::{Host, expand};
use crate::model::{Name, PathSet, Process, file_name, lines, numbers_in, sorted};
use crate::os::path_from;

// Both limits are far beyond any real environment, and reaching one gives a warning.
const LONGEST_FILE: u64 = 256 << 10;
const DEEPEST: usize = 64;

/// What the sites' files add, in Python's order.
pub(super) fn directories(
    host: &dyn Host,
    process: &Process,
    sites: &[PathBuf],
    warnings: &mut Vec<String>,
) -> Vec<PathBuf> {
    let mut reader = Reader {
        host,
        minor: 0,
        entries: PathSet::default(),
        sites: PathSet::default(),
        found: Vec::new(),
        warnings,
    };
    for site in sites {
        reader.entries.insert(site.clone());
        reader.sites.insert(site.clone());
    }
    for site in sites {
        reader.minor = match numbers_in(file_name(site.parent().unwrap_or(site)))[..] {
            [3, minor, ..] => minor,
            _ => minor_of_dll(process).unwrap_or(0),
        };
        reader.read_site(site, 0);
    }
    reader.found
}

/// The 12 of a loaded `python312.dll`. On Windows no other name tells Python's release.
pub(super) fn minor_of_dll(process: &Process) -> Option<u32> {
    process.major_of(&[Name::versioned("python3#.dll", 0, 0)])
}

struct Reader<'a> {
    host: &'a dyn Host,
    /// The minor release of the Python 3 whose files these are, or 0.
    minor: u32,
    /// The entries of the path that have been met.
    entries: PathSet,
    /// The directories whose files have been read, or will be.
    sites: PathSet,
    found: Vec<PathBuf>,
    warnings: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn read_site(&mut self, site: &Path, depth: usize) {
        if depth > DEEPEST {
            let site = site.display();
            return self
                .warnings
                .push(format!("Only {DEEPEST} levels of addsitedir are followed, so not {site}."));
        }
        let files = expand(self.host, site, &["*.pth"]);
        for index in sorted(files.len(), &|a, b| file_name(&files[a]).cmp(file_name(&files[b]))) {
            if !file_name(&files[index]).starts_with(b".") {
                self.read_file(site, &files[index], depth);
            }
        }
    }

    fn read_file(&mut self, site: &Path, file: &Path, depth: usize) {
        let text = self.host.read(file, LONGEST_FILE);
        if text.len() as u64 == LONGEST_FILE {
            self.warnings.push(format!(
                "Only the first {} KiB of {} are read.",
                LONGEST_FILE >> 10,
                file.display()
            ));
        }
        // From 3.15 Python strips leading blanks, and runs no code where a `.start` file stands in for it.
        let is_recent = self.minor >= 15;
        for line in lines(&text) {
            let line = if is_recent { line.trim_ascii_start() } else { line };
            if line.starts_with(b"import ") || line.starts_with(b"import\t") {
                if is_recent && self.host.exists(&file.with_extension("start")) {
                    continue;
                }
                for dir in added_sites(line) {
                    if self.host.os().is_absolute(&dir) {
                        self.add_site(&absolute(self.host, site, &dir), depth + 1);
                    }
                }
            } else if !line.starts_with(b"#") {
                self.add(absolute(self.host, site, &path_from(line)));
            }
        }
    }

    fn add_site(&mut self, dir: &Path, depth: usize) {
        self.add(dir.into());
        if self.sites.insert(dir.into()) {
            self.read_site(dir, depth);
        }
    }

    fn add(&mut self, dir: PathBuf) {
        if self.entries.insert(dir.clone()) && self.host.is_directory(&dir) {
            self.found.push(dir);
        }
    }
}
