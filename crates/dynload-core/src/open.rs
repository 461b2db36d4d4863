//! Tries candidates: check the file, bring in what it needs, open it, see that it is the library.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use once_cell::race::OnceBox;

use crate::check::{Linkage, is_stub, linkage};
use crate::dependencies::{Dependencies, loader_says};
use crate::host::Os;
use crate::install::Install;
use crate::name::identify;
use crate::paths::{Paths, file_name, is_same_file, real_path};
use crate::search::{Candidate, Search};
use crate::sys::{self, Handle, Mode};
use crate::{Attempt, Loaded, Origin};

/// The files that we have begun to open. A thread that finds one of them resident, because
/// another thread was faster, learns here where it really came from. Never held across an open.
pub(crate) type Opening = Mutex<Vec<(PathBuf, Origin)>>;

/// The state of one search's attempts.
pub(crate) struct Opener<'a> {
    search: &'a Search<'a>,
    opening: &'a Opening,
    pub refused: Vec<Attempt>,
    /// The system loader's first answer to a name that it did not find.
    pub loader_said: Option<String>,
    /// The real paths of the refused files, and the names that could lead the loader to them.
    barred: Paths,
}

impl<'a> Opener<'a> {
    pub fn new(search: &'a Search<'a>, opening: &'a Opening) -> Self {
        Self { search, opening, refused: Vec::new(), loader_said: None, barred: Paths::default() }
    }

    /// Loads a candidate, or records why not.
    pub fn open(&mut self, candidate: Candidate<'_>) -> Option<Loaded> {
        // The current directory may change, and a bare name would start the loader's search.
        let is_file = !candidate.by_name && candidate.origin != Origin::Resident;
        let absolute = if is_file { std::path::absolute(candidate.path).ok() } else { None };
        let mut candidate = Candidate { path: absolute.as_deref().unwrap_or(candidate.path), ..candidate };
        if self.is_barred(candidate) {
            return None;
        }
        let outcome = match candidate.refusal {
            Some(reason) => Err(reason.into()),
            None if is_file => self.open_file_or_target(candidate),
            None => self.open_unchecked(candidate)?,
        };
        let (mut handle, install) = outcome.map_err(|reason| self.refuse(candidate, reason)).ok()?;
        handle.keep();
        if candidate.origin == Origin::Resident {
            candidate.origin = self.first_origin(&install.file, Origin::Resident);
        }
        let (description, passed_over) = (self.search.description, std::mem::take(&mut self.refused));
        Some(Loaded {
            description,
            handle,
            install,
            origin: candidate.origin,
            passed_over,
            version: OnceBox::new(),
        })
    }

    /// Records why a candidate is not the library in use, without opening it.
    pub fn review(&mut self, candidate: Candidate<'_>, in_use: Option<&Loaded>) {
        let path = candidate.path;
        if candidate.by_name
            || self.is_barred(candidate)
            || in_use.is_some_and(|used| is_same_file(used.path(), path))
        {
            return;
        }
        let tried = in_use.and_then(|used| used.passed_over.iter().find(|tried| tried.path == path));
        let reason = tried.map(|tried| &*tried.reason).or(candidate.refusal).map(String::from);
        let reason = reason.or_else(|| self.vet(path).err());
        self.refuse(candidate, reason.unwrap_or_else(|| "a copy that ranks higher is in use".into()));
    }

    fn open_file_or_target(
        &self,
        Candidate { path, origin, .. }: Candidate<'_>,
    ) -> Result<(Handle, Install), String> {
        let outcome = self.open_file(path, origin);
        // The rest of the install may lie beside a link's target, not beside the link.
        if outcome.is_err()
            && path.is_symlink()
            && let Ok(opened) = self.open_file(&real_path(path), origin)
        {
            return Ok(opened);
        }
        outcome
    }

    #[inline(never)]
    fn open_file(&self, path: &Path, origin: Origin) -> Result<(Handle, Install), String> {
        let (install, linkage) = self.vet(path)?;
        let mut dependencies = Dependencies::new(&install, self.search.host);
        dependencies.plan(&linkage)?;
        self.first_origin(path, origin);
        let handle = dependencies.open(path, Mode::Path)?;
        self.first_export(&handle)?;
        drop(dependencies);
        Ok((handle, install))
    }

    /// Takes a copy that the process has loaded, or asks the loader for a name. The file is known
    /// only afterwards, and may have changed or gone. `None` if the loader knows no such name.
    fn open_unchecked(
        &mut self,
        Candidate { path, by_name, .. }: Candidate<'_>,
    ) -> Option<Result<(Handle, Install), String>> {
        let handle = match sys::open(path, if by_name { Mode::Name } else { Mode::Resident }) {
            Ok(handle) => handle,
            Err(words) if by_name && sys::is_about(&words, path) => {
                self.loader_said.get_or_insert(words);
                return None;
            }
            Err(words) => return Some(Err(loader_says(&words))),
        };
        let install = self.first_export(&handle).and_then(|export| {
            let file = if by_name { sys::file_of(export) } else { std::path::absolute(path).ok() };
            let file = file.as_deref().unwrap_or(path);
            self.vet_sound(file, &linkage(file).unwrap_or_default())
        });
        Some(install.map(|install| (handle, install)))
    }

    /// All that can be told of a file without opening it.
    #[inline(never)]
    fn vet(&self, path: &Path) -> Result<(Install, Linkage), String> {
        let linkage = linkage(path).map_err(|fault| fault.to_string())?;
        Ok((self.vet_sound(path, &linkage)?, linkage))
    }

    #[inline(never)]
    fn vet_sound(&self, path: &Path, linkage: &Linkage) -> Result<Install, String> {
        let Search { description, platform, host, .. } = *self.search;
        if is_stub(host, path, linkage.size, description.stub_marker) {
            return Err("it is a stub, which serves only for linking and does nothing".into());
        }
        let name = linkage.soname.clone();
        let name = name.unwrap_or_else(|| String::from_utf8_lossy(file_name(&real_path(path))).into_owned());
        // A bare name may link to any release.
        if let Some(reason) = self.search.wrong_release(name.as_bytes()) {
            return Err(reason);
        }
        let major = |name: &[u8]| identify(platform.names, name)?.1.major();
        let major = major(name.as_bytes()).or_else(|| major(file_name(path)));
        let install = Install { platform, file: path.into(), name, major };
        description.inspect.map_or(Ok(()), |inspect| inspect(&install))?;
        Ok(install)
    }

    /// The address of one of the library's functions, which shows that it is the library.
    #[inline(never)]
    fn first_export(&self, handle: &Handle) -> Result<*const c_void, String> {
        let description = self.search.description;
        description
            .functions
            .iter()
            .map(|name| handle.address(name))
            .find(|address| !address.is_null())
            .ok_or_else(|| {
                let example = description.functions.first().unwrap_or(&"");
                format!(
                    "it is another library: it exports no function of {}, such as {example}",
                    description.name
                )
            })
    }

    #[inline(never)]
    fn is_barred(&self, Candidate { path, by_name, .. }: Candidate<'_>) -> bool {
        !self.barred.is_empty() && (self.barred.has(path) || !by_name && self.barred.has(&real_path(path)))
    }

    #[inline(never)]
    fn refuse(&mut self, Candidate { path, origin, refusal, .. }: Candidate<'_>, reason: String) {
        // Android's loader refuses by path what it allows by name.
        if Os::CURRENT != Os::Android || self.vet(path).is_err() {
            let real = real_path(path);
            for name in [path.file_name(), real.file_name()].into_iter().flatten() {
                self.barred.add(name.as_ref());
            }
            // A file that was refused for its place or link may be fine when reached another way.
            if refusal.is_none() && origin != Origin::Resident {
                self.barred.push(real);
            }
        }
        self.refused.push(Attempt { path: path.into(), origin, reason });
    }

    /// The origin with which this file was first offered: `origin`, unless that has happened before.
    #[inline(never)]
    fn first_origin(&self, path: &Path, origin: Origin) -> Origin {
        let mut opening = self.opening.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, first)) = opening.iter().find(|(known, _)| known.as_os_str() == path.as_os_str()) {
            return *first;
        }
        opening.push((path.into(), origin));
        origin
    }
}
