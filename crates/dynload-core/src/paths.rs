//! Collections of paths.
//!
//! The search runs once, but its code is in every user's binary. These keep their methods out of
//! line, where the standard collections' would be copied to each place that uses them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::mem::{ManuallyDrop, take};
use std::ops::Deref;
use std::path::{Path, PathBuf};

/// A list of paths.
#[derive(Debug, Default)]
pub struct Paths(ManuallyDrop<Vec<PathBuf>>);

impl Paths {
    /// Appends a path.
    #[inline(never)]
    pub fn push(&mut self, path: PathBuf) {
        self.0.push(path);
    }

    /// Appends a copy of a path.
    #[inline(never)]
    pub fn add(&mut self, path: &Path) {
        self.push(path.into());
    }

    #[inline(never)]
    pub(crate) fn add_all(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.add(path);
        }
    }

    /// Appends `name` below each of `dirs`.
    #[inline(never)]
    pub(crate) fn add_below(&mut self, dirs: &[PathBuf], name: &Path) {
        for dir in dirs {
            self.push(dir.join(name));
        }
    }

    /// Whether it has a path that is spelled just so.
    #[inline(never)]
    pub(crate) fn has(&self, path: &Path) -> bool {
        self.iter().any(|own| own.as_os_str() == path.as_os_str())
    }
}

impl Deref for Paths {
    type Target = [PathBuf];

    fn deref(&self) -> &[PathBuf] {
        &self.0
    }
}

impl Drop for Paths {
    #[inline(never)]
    fn drop(&mut self) {
        take(&mut *self.0);
    }
}

/// The place of a path in an order: lower is better.
pub(crate) type Rank = [u32; 8];

/// Paths by rising rank. Those of one rank keep the order in which they came.
#[derive(Default)]
pub(crate) struct Ranked {
    ranks: Vec<Rank>,
    pub paths: Paths,
}

impl Ranked {
    #[inline(never)]
    pub fn insert(&mut self, rank: Rank, path: PathBuf) {
        let at = self.ranks.iter().rposition(|other| *other <= rank).map_or(0, |before| before + 1);
        self.ranks.insert(at, rank);
        self.paths.0.insert(at, path);
    }
}

/// Paths as they are spelled.
#[derive(Default)]
pub(crate) struct PathSet(ManuallyDrop<HashSet<OsString, BuildHasherDefault<DefaultHasher>>>);

impl PathSet {
    /// Returns whether the path is new.
    #[inline(never)]
    pub fn insert(&mut self, path: &Path) -> bool {
        self.0.insert(path.into())
    }
}

impl Drop for PathSet {
    #[inline(never)]
    fn drop(&mut self) {
        take(&mut *self.0);
    }
}

/// A path with its links resolved, where that can be done.
#[inline(never)]
pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// The last component of a path, which need not be UTF-8.
#[inline(never)]
pub(crate) fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

/// Whether two paths lead to one file.
#[inline(never)]
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.as_os_str() == b.as_os_str() || real_path(a).as_os_str() == real_path(b).as_os_str()
}
