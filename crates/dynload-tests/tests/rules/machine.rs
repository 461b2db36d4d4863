//! A made-up machine, on which the search of any operating system can run here.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use dynload_core::vendor::{Candidate, Host, Library, Listing, Os, Paths, Search};

pub struct Machine {
    os: Os,
    pub arch: &'static str,
    pub files: BTreeMap<String, Vec<u8>>,
    variables: BTreeMap<&'static str, String>,
    pub programs: Vec<PathBuf>,
    pub run_paths: Vec<PathBuf>,
    /// How often the search has touched the disk.
    pub questions: Cell<usize>,
}

impl Machine {
    pub fn new(os: Os, files: &[&str], variables: &[(&'static str, &str)]) -> Self {
        Self {
            os,
            arch: "x86_64",
            files: files.iter().map(|file| (file.replace('\\', "/"), Vec::new())).collect(),
            variables: variables.iter().map(|(name, value)| (*name, value.to_string())).collect(),
            programs: Vec::new(),
            run_paths: Vec::new(),
            questions: Cell::new(0),
        }
    }

    /// The candidates in order, with `/` throughout. A name for the loader to resolve is in `<>`.
    pub fn order(&self, library: &Library) -> Vec<String> {
        let mut order = Vec::new();
        Search::new(library.description, self).run(&mut |Candidate { path, by_name, refusal, .. }| {
            order.extend(
                refusal.is_none().then(|| if by_name { format!("<{}>", plain(path)) } else { plain(path) }),
            );
            false
        });
        order
    }

    /// Likewise, but only files.
    pub fn files_found(&self, library: &Library) -> Vec<String> {
        self.order(library).into_iter().filter(|found| !found.starts_with('<')).collect()
    }

    fn below(&self, dir: &Path) -> impl Iterator<Item = &str> {
        self.questions.set(self.questions.get() + 1);
        let dir = plain(dir).trim_end_matches('/').to_owned() + "/";
        self.files.keys().filter_map(move |file| file.strip_prefix(&dir)?.split('/').next())
    }
}

fn plain(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

impl Host for Machine {
    fn os(&self) -> Os {
        self.os
    }
    fn arch(&self) -> &'static str {
        self.arch
    }
    fn var(&self, name: &str) -> Option<OsString> {
        self.variables.get(name).map(OsString::from)
    }
    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr)) -> Listing {
        if dir.ends_with("closed") {
            return Listing::Closed;
        }
        let mut names: Vec<_> = self.below(dir).collect();
        names.dedup();
        names.iter().for_each(|name| each(name.as_ref()));
        Listing::Complete
    }
    fn exists(&self, path: &Path) -> bool {
        self.below(path).next().is_some() || self.files.contains_key(&plain(path))
    }
    fn is_directory(&self, path: &Path) -> bool {
        self.below(path).next().is_some()
    }
    fn read(&self, file: &Path) -> Vec<u8> {
        self.files.get(&plain(file)).cloned().unwrap_or_default()
    }
    fn anyone_may_write(&self, _: &Path) -> bool {
        false
    }
    fn programs(&self) -> &[PathBuf] {
        &self.programs
    }
    fn run_paths(&self) -> Paths {
        let mut paths = Paths::default();
        self.run_paths.iter().for_each(|path| paths.add(path));
        paths
    }
    fn loader_directories(&self) -> Option<Paths> {
        None
    }
    fn resident(&self) -> &[PathBuf] {
        &[]
    }
}
