//! The steps of the search.

use std::path::{Path, PathBuf};
use std::slice;

use super::{Candidate, Run, system};
use crate::Origin;
use crate::description::Step;
use crate::host::Os;
use crate::name::{identify, spellings};
use crate::paths::Paths;

impl<'a> Run<'a> {
    /// `foreign` refuses what lies outside the install that the library is a part of.
    pub(super) fn all_steps(&mut self, foreign: Option<&'a str>) {
        if let Some((origin, path)) = self.search.only {
            self.origin = origin;
            return self.only(path);
        }
        if self.search.platform.names.is_empty() {
            return;
        }
        if let Some(whole) = self.search.whole {
            self.origin = whole.origin;
            self.place(whole.install.directory(), &whole.install.directories(self.host));
        }
        for step in self.search.platform.order {
            self.refusal = foreign;
            match step {
                _ if self.over => break,
                Step::Resident => self.resident(),
                Step::Executable => self.beside_programs(),
                Step::LoaderPath => {
                    self.origin = Origin::LoaderPath(self.host.os().loader_variable());
                    self.each_directory(&system::loader_path(self.host));
                }
                Step::Python => self.active_python(),
                Step::Conda => self.conda(),
                Step::VendorRoots => self.vendor_roots(),
                Step::System => self.system(),
                Step::WellKnown => self.well_known(),
            }
        }
    }

    /// The user's own path: a file, a directory, an install, or a Python environment.
    fn only(&mut self, path: &Path) {
        if self.host.is_directory(path) {
            self.root(path);
            self.prefix(path);
            self.packages(path);
        } else {
            (self.visit)(Candidate { path, origin: self.origin, by_name: false, refusal: None });
        }
    }

    fn resident(&mut self) {
        self.origin = Origin::Resident;
        self.offer(&self.ranked(self.host.resident()).paths, false);
    }

    fn beside_programs(&mut self) {
        self.origin = Origin::Executable;
        let other_refusal = self.refusal;
        for program in self.host.programs() {
            let dir = program.parent().unwrap_or(program);
            let shared = self.host.anyone_may_write(dir);
            self.refusal = if shared { Some("anyone may write to its directory") } else { other_refusal };
            self.place(dir, &[dir.into()]);
        }
    }

    #[inline(never)]
    fn each_directory(&mut self, dirs: &[PathBuf]) {
        for dir in dirs {
            self.place(dir, slice::from_ref(dir));
        }
    }

    fn vendor_roots(&mut self) {
        for variable in self.search.description.root_variables {
            if let Some(root) = self.host.var(variable) {
                self.origin = Origin::VendorRoot(variable);
                self.root(root.as_ref());
            }
        }
    }

    /// The root of an install, with the library's directories below it.
    #[inline(never)]
    pub(super) fn root(&mut self, root: &Path) {
        let mut dirs = Paths::default();
        dirs.add(root);
        if !self.over && self.host.exists(root) {
            for template in self.search.platform.below_root {
                // A path that the user gave is searched, and nothing outside it.
                if self.search.only.is_none() || !template.starts_with("..") {
                    dirs.expand(self.host, root, &[template]);
                }
            }
        }
        self.place(root, &dirs);
    }

    fn system(&mut self) {
        let (host, names) = (self.host, self.search.platform.names);
        self.origin = Origin::System;
        let (dirs, told, mut unusual) =
            (system::directories(host), host.loader_directories(), host.run_paths());
        for dir in told.as_deref().unwrap_or_default() {
            if dir.has_root() && !dirs.has(dir) {
                unusual.add(dir);
            }
        }
        self.each_directory(&unusual);
        let cache = system::Cache::read(host);
        let cached = cache.find(&|soname| identify(names, soname).is_some());
        if let Some(first) = dirs.first() {
            let root = if host.os() == Os::Linux { system::CACHE.as_ref() } else { first.as_path() };
            // These directories hold thousands of files, so they are not listed.
            self.place_with(root, &dirs, false, &cached);
        }
        // A loader that has only its cache and the usual directories can find nothing more.
        let exhausted = told.is_some() && unusual.is_empty() && cache.is_known();
        if !self.over && !exhausted && self.refusal.is_none() {
            for name in self.ranked(&spellings(names)).paths.iter() {
                if system::may_ask_for(host, name) {
                    self.offer(slice::from_ref(name), true);
                }
            }
        }
    }

    fn well_known(&mut self) {
        self.origin = Origin::WellKnown;
        let mut roots = Paths::default();
        roots.expand(self.host, "".as_ref(), self.search.platform.well_known);
        for root in roots.iter() {
            self.root(root);
        }
        self.inactive_python();
    }
}
