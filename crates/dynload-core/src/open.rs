//! Tries candidates: check the file, bring in what it needs, open it, see that it is the library.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use once_cell::race::OnceBox;

use crate::check::{Linkage, check, is_stub};
use crate::dependencies::Dependencies;
use crate::host::{Machine, Os};
use crate::install::Install;
use crate::loaded::real_path;
use crate::name::identify;
use crate::search::{Candidate, Search};
use crate::sys::{self, Handle, Mode};
use crate::{Attempt, Loaded, Origin};

/// The files that we have begun to open. A thread that finds one of them resident, because
/// another thread was faster, learns here where it really came from. Never held across an open.
pub(crate) type Opening = Mutex<Vec<(PathBuf, Origin)>>;

/// The state of one search's attempts.
pub(crate) struct Opener<'a> {
    search: &'a Search<'a>,
    machine: &'a Machine,
    opening: &'a Opening,
    pub refused: Vec<Attempt>,
    /// The system loader's first answer to a name that it did not find.
    pub loader_said: Option<String>,
    /// The real paths of the refused files, and the names that could lead the loader to them.
    barred: HashSet<OsString>,
}

impl<'a> Opener<'a> {
    pub fn new(search: &'a Search<'a>, machine: &'a Machine, opening: &'a Opening) -> Self {
        Self { search, machine, opening, refused: Vec::new(), loader_said: None, barred: HashSet::new() }
    }

    /// Loads a candidate, or records why not.
    pub fn open(&mut self, candidate: Candidate) -> Option<Loaded> {
        if self.is_barred(&candidate) {
            return None;
        }
        let Candidate { path, origin, .. } = &candidate;
        let outcome = match &candidate.refusal {
            Some(reason) => Err(reason.clone()),
            None if candidate.by_name => self.open_by_name(path)?,
            None if *origin == Origin::Resident => self.adopt(path),
            None => self.open_file(path, *origin).or_else(|reason| {
                // The rest of the install may lie beside a link's target, not beside the link.
                let real = real_path(path);
                let elsewhere = path.is_symlink() && real.parent() != path.parent();
                elsewhere.then(|| self.open_file(&real, *origin).ok()).flatten().ok_or(reason)
            }),
        };
        match outcome {
            Ok((handle, install)) => Some(Loaded {
                description: self.search.description,
                handle: handle.keep(),
                origin: self.true_origin(&install.file, *origin),
                install,
                passed_over: std::mem::take(&mut self.refused),
                version: OnceBox::new(),
            }),
            Err(reason) => {
                self.refuse(candidate, reason);
                None
            }
        }
    }

    /// Records why a candidate is not the library in use, without opening it.
    pub fn review(&mut self, candidate: Candidate, in_use: Option<&Loaded>) {
        let path = &candidate.path;
        if candidate.by_name || self.is_barred(&candidate) || in_use.is_some_and(|used| used.is(path)) {
            return;
        }
        let tried = in_use.and_then(|used| used.passed_over.iter().find(|tried| tried.path == *path));
        let reason = tried.map(|tried| tried.reason.clone()).or_else(|| candidate.refusal.clone());
        let reason = reason.or_else(|| self.vet(path).err());
        self.refuse(candidate, reason.unwrap_or_else(|| "a copy that ranks higher is in use".into()));
    }

    fn open_file(&self, path: &Path, origin: Origin) -> Result<(Handle, Install), String> {
        let (install, linkage) = self.vet(path)?;
        let mut dependencies = Dependencies::new(&install, self.machine);
        dependencies.plan(&linkage)?;
        self.announce(path, origin);
        let handle = self.verify(dependencies.open(path, Mode::Path)?)?;
        Ok((handle, install))
    }

    /// Takes a copy that the process has loaded. Its file may have changed or gone since.
    fn adopt(&self, path: &Path) -> Result<(Handle, Install), String> {
        let handle = sys::open(path, Mode::Resident);
        let handle = self.verify(handle.map_err(|words| format!("the system loader says: {words}"))?)?;
        let linkage = check(path).unwrap_or_default();
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Ok((handle, self.vet_sound(&path, &linkage)?))
    }

    /// `None` if the loader knows no such name.
    fn open_by_name(&mut self, name: &Path) -> Option<Result<(Handle, Install), String>> {
        let handle = match sys::open(name, Mode::Name) {
            Ok(handle) => handle,
            Err(words) if sys::is_about(&words, name) => {
                self.loader_said.get_or_insert(words);
                return None;
            }
            Err(words) => return Some(Err(format!("the system loader says: {words}"))),
        };
        Some(self.verify(handle).and_then(|handle| {
            let path = self.first_export(&handle).and_then(sys::file_of).unwrap_or_else(|| name.into());
            let install = self.vet_sound(&path, &check(&path).unwrap_or_default())?;
            Ok((handle, install))
        }))
    }

    /// All that can be told of a file without opening it.
    fn vet(&self, path: &Path) -> Result<(Install, Linkage), String> {
        let linkage = check(path).map_err(|fault| fault.to_string())?;
        Ok((self.vet_sound(path, &linkage)?, linkage))
    }

    fn vet_sound(&self, path: &Path, linkage: &Linkage) -> Result<Install, String> {
        let Search { description, platform, .. } = self.search;
        if is_stub(path, linkage.size, description.stub_marker) {
            return Err("it is a stub, which serves only for linking and does nothing".into());
        }
        let name = linkage.soname.clone().unwrap_or_else(|| {
            real_path(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
        });
        // A bare name may link to any release.
        if let Some(reason) = self.search.wrong_release(&name) {
            return Err(reason);
        }
        let major = |name: &str| identify(platform.names, name)?.1.first().copied();
        let major = major(&name).or_else(|| major(path.file_name()?.to_str()?));
        let install = Install { platform, file: path.into(), name, major };
        description.inspect.map_or(Ok(()), |inspect| inspect(&install))?;
        Ok(install)
    }

    fn verify(&self, handle: Handle) -> Result<Handle, String> {
        let description = self.search.description;
        match self.first_export(&handle) {
            Some(_) => Ok(handle),
            None => Err(format!(
                "it is another library: it exports no function of {}, such as {}",
                description.name,
                description.functions.first().unwrap_or(&"")
            )),
        }
    }

    fn first_export(&self, handle: &Handle) -> Option<*const std::ffi::c_void> {
        let functions = self.search.description.functions.iter();
        functions.map(|name| handle.address(name)).find(|address| !address.is_null())
    }

    fn is_barred(&self, candidate: &Candidate) -> bool {
        match candidate.by_name {
            _ if self.barred.is_empty() => false,
            true => self.barred.contains(candidate.path.as_os_str()),
            false => self.barred.contains(real_path(&candidate.path).as_os_str()),
        }
    }

    fn refuse(&mut self, Candidate { path, origin, refusal, .. }: Candidate, reason: String) {
        // Android's loader refuses by path what it allows by name.
        if Os::CURRENT != Os::Android || self.vet(&path).is_err() {
            let real = real_path(&path);
            let names = [&path, &real].map(|path| path.file_name().map(OsStr::to_owned));
            self.barred.extend(names.into_iter().flatten());
            // A file that was refused for its place or link may be fine when reached another way.
            if refusal.is_none() && origin != Origin::Resident {
                self.barred.insert(real.into());
            }
        }
        self.refused.push(Attempt { path, origin, reason });
    }

    fn announce(&self, path: &Path, origin: Origin) {
        let mut opening = self.opening.lock().unwrap_or_else(PoisonError::into_inner);
        if !opening.iter().any(|(known, _)| known == path) {
            opening.push((path.into(), origin));
        }
    }

    fn true_origin(&self, path: &Path, origin: Origin) -> Origin {
        let opening = self.opening.lock().unwrap_or_else(PoisonError::into_inner);
        let ours = opening.iter().find(|(known, _)| origin == Origin::Resident && known == path);
        ours.map_or(origin, |(_, origin)| *origin)
    }
}
