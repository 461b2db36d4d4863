//! Finds the libraries that a library needs. Nothing is opened here.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::context::{Context, List};
use crate::model::{Os, Refusal, file_name};
use crate::os::{self, Linkage};

/// The other files of the C library that the process already runs on.
const C_LIBRARY: [&str; 3] = ["libdl.so.2", "libpthread.so.0", "librt.so.1"];

/// What must be done before a file is opened.
#[derive(Default)]
pub(crate) struct Plan {
    /// The files that the system's loader would miss, or take a broken copy of. They are to be
    /// opened by path, in this order.
    pub preload: Vec<PathBuf>,
    /// Every name that was looked for.
    pub names: Vec<String>,
    /// Those of the names for which there was no file. The system's loader may still know one.
    pub absent: Vec<String>,
}

/// Looks for the files that one copy of a library needs, and makes a plan of them.
pub(crate) struct Resolver<'a> {
    context: &'a Context<'a>,
    file: &'a Path,
    major: Option<u32>,
    directories: OnceCell<Vec<PathBuf>>,
    pub plan: Plan,
}

/// What the search for one dependency has met.
#[derive(Default)]
struct Lookup {
    valid: Option<(PathBuf, Linkage)>,
    /// The first broken copy before the valid one.
    broken: Option<Refusal>,
}

impl Lookup {
    /// Goes on to more files, unless a valid one has been found.
    fn next(&mut self, files: &dyn Fn() -> Vec<PathBuf>) {
        if self.valid.is_some() {
            return;
        }
        for file in files() {
            match os::linkage(&file) {
                Ok(linkage) => return self.valid = Some((file, linkage)),
                Err(refusal) if refusal.is_skipped_by_loader() || self.broken.is_some() => {}
                Err(refusal) => self.broken = Some(refusal.of_needed(file)),
            }
        }
    }

    fn outcome(self) -> Result<Option<(PathBuf, Linkage)>, Refusal> {
        match (self.valid, self.broken) {
            (None, Some(refusal)) => Err(refusal),
            (valid, _) => Ok(valid),
        }
    }
}

impl<'a> Resolver<'a> {
    pub fn new(context: &'a Context<'a>, file: &'a Path, major: Option<u32>) -> Self {
        Self { context, file, major, directories: OnceCell::new(), plan: Plan::default() }
    }

    /// Plans for all that the library itself needs, now or later. The install's own companions go first,
    /// so that one which the library also links to is not left to the loader.
    pub fn plan_library(&mut self, linkage: &Linkage) -> Result<(), Refusal> {
        let companions = self.installed(self.context.platform.opens_later);
        if !companions.is_empty() {
            // A companion asks for these itself, so the library's run path does not count for them.
            for file in self.installed(self.context.platform.companions_open_later) {
                self.plan_installed(file, &Linkage::default())?;
            }
        }
        for file in companions {
            self.plan_installed(file, linkage)?;
        }
        self.plan_needs(linkage)
    }

    /// Plans for the files that `linkage` links to.
    pub fn plan_needs(&mut self, linkage: &Linkage) -> Result<(), Refusal> {
        for name in &linkage.needed {
            if !C_LIBRARY.contains(&name.as_str()) {
                self.plan_file(name, linkage, Lookup::default())?;
            }
        }
        Ok(())
    }

    /// The copy of a companion to use: the one in the process, the install's, or the system's.
    pub fn find(&self, name: &str, by: &Linkage) -> Result<Option<PathBuf>, Refusal> {
        if let Some(file) = self.context.process().module_named(name) {
            return Ok(Some(file.into()));
        }
        let mut lookup = Lookup::default();
        self.look_in_install(name, &mut lookup);
        self.look_as_the_loader(name, by, &mut lookup);
        Ok(lookup.outcome()?.map(|(file, _)| file))
    }

    /// The files that the library opens later, and all that the library, those files and `extra` link to.
    pub fn companions(&self, extra: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut wanted = extra;
        wanted.append(&mut self.installed(self.context.platform.opens_later));
        wanted.append(&mut self.installed(self.context.platform.companions_open_later));
        wanted.push(self.file.into());
        let mut files: Vec<PathBuf> = Vec::new();
        while let Some(file) = wanted.pop() {
            if files.iter().any(|known| file_name(known) == file_name(&file)) {
                continue;
            }
            let Ok(mut linkage) = os::linkage(&file) else { continue };
            linkage.needed.append(&mut os::imports(&file));
            for name in &linkage.needed {
                let mut lookup = Lookup::default();
                lookup.next(&|| Vec::from_iter(self.context.process().module_named(name).map(PathBuf::from)));
                self.look_as_the_loader(name, &linkage, &mut lookup);
                self.look_in_install(name, &mut lookup);
                wanted.extend(lookup.valid.map(|(file, _)| file));
            }
            files.push(file);
        }
        // The first is the library itself.
        files.split_off(files.len().min(1))
    }

    /// Plans for a file of the install that `by` will ask for by its name.
    fn plan_installed(&mut self, file: PathBuf, by: &Linkage) -> Result<(), Refusal> {
        let mut preferred = Lookup::default();
        preferred.next(&|| vec![file.clone()]);
        self.plan_file(&String::from_utf8_lossy(file_name(&file)), by, preferred)
    }

    /// Picks the file for `name`: the preferred one, or else the first valid one in the loader's places or
    /// in the install. It is an error if there are only broken ones.
    fn plan_file(&mut self, name: &str, by: &Linkage, preferred: Lookup) -> Result<(), Refusal> {
        if self.context.process().module_named(name).is_some() || self.plan.names.contains(&name.into()) {
            return Ok(());
        }
        self.plan.names.push(name.into());
        let mut loader = Lookup::default();
        self.look_as_the_loader(name, by, &mut loader);
        // The loader stops at a broken file. Our flags keep that of Windows away from PATH.
        let unaided = match (&loader.valid, &loader.broken) {
            (Some((file, _)), None) if Os::CURRENT != Os::Windows => Some(file.clone()),
            _ => None,
        };
        let mut lookup =
            Lookup { valid: preferred.valid.or(loader.valid), broken: preferred.broken.or(loader.broken) };
        self.look_in_install(name, &mut lookup);
        let Some((file, linkage)) = lookup.outcome()? else {
            self.plan.absent.push(name.into());
            return Ok(());
        };
        self.plan_needs(&linkage)?;
        if !unaided.is_some_and(|unaided| os::is_same_file(&unaided, &file)) {
            self.plan.preload.push(file);
        }
        Ok(())
    }

    /// Looks where the system's loader would, in its order.
    fn look_as_the_loader(&self, name: &str, by: &Linkage, lookup: &mut Lookup) {
        let context = self.context;
        let (early, late) = by.run_path.split_at(if by.run_path_first { by.run_path.len() } else { 0 });
        lookup.next(&|| context.files_below(early, name));
        lookup.next(&|| context.files_in(List::LoaderPath, name));
        lookup.next(&|| context.files_below(late, name));
        lookup.next(&|| {
            let mut files = Vec::new();
            for entry in context.ld_cache().starting_with(name) {
                if entry.soname == name.as_bytes() && !entry.needs_hardware {
                    files.push(entry.file);
                }
            }
            files
        });
        lookup.next(&|| context.files_below(&context.system_directories(), name));
        // glibc may have been built with directories of its own, as on NixOS.
        lookup.next(&|| context.files_in(List::Loader, name));
    }

    fn look_in_install(&self, name: &str, lookup: &mut Lookup) {
        lookup.next(&|| self.context.files_below(self.directories(), name));
        lookup.next(&|| self.on_pythons_path(name));
    }

    /// Those of the files for this release that the install has. Finding the others is left to the
    /// library and the loader.
    fn installed(&self, templates: &[(u32, &str)]) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for &(major, template) in templates {
            if Some(major) == self.major {
                let mut found = self.context.files_below(self.directories(), template);
                if found.is_empty() {
                    found = self.on_pythons_path(template);
                }
                files.extend(found.into_iter().next());
            }
        }
        files
    }

    /// A copy from Python's path may have its companions in the other entries, as under Bazel.
    fn on_pythons_path(&self, name: &str) -> Vec<PathBuf> {
        if self.context.is_pythons(self.file) {
            self.context.files_in(List::Python, name)
        } else {
            Vec::new()
        }
    }

    fn directories(&self) -> &[PathBuf] {
        self.directories.get_or_init(|| self.context.install_directories(self.file))
    }
}
