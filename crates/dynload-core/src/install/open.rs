//! Opens a file after what its plan says must come first.

use std::path::Path;

use log::Level;

use super::dependencies::{Plan, Resolver};
use crate::error::log;
use crate::model::{LoaderError, Os, Refusal};
use crate::os::{self, Handle, Linkage, Mode};

/// A library, and what was opened for it. Dropping it closes them all.
pub(crate) struct Opened {
    pub library: Handle,
    pub preloaded: Vec<Handle>,
}

impl Opened {
    /// Never closes any of them.
    pub fn keep(self) {
        self.library.keep();
        for handle in self.preloaded {
            handle.keep();
        }
    }
}

/// Logs what is about to be opened, since a library's constructor may never return.
pub(crate) fn open_logged(path: &Path, mode: Mode) -> Result<Handle, LoaderError> {
    log(Level::Debug, format_args!("opening {}", path.display()));
    os::open(path, mode)
}

pub(crate) fn open_planned(resolver: &Resolver<'_>, plan: &Plan, file: &Path) -> Result<Opened, Refusal> {
    let mut preloaded = Vec::new();
    for path in &plan.preload {
        // If one fails here, the loader reports it below, as a dependency of `file`.
        if let Ok(handle) = open_logged(path, Mode::Path) {
            preloaded.push(handle);
        }
    }
    let library = match open_logged(file, Mode::Path) {
        Ok(library) => library,
        Err(error) if Os::CURRENT == Os::Windows => open_with_imports(resolver, file, error, 0)?,
        Err(error) => {
            return Err(match plan.names.iter().find(|name| os::missing_file(&error, name)) {
                Some(name) => Refusal::DependencyAbsent(name.clone(), Some(error.message)),
                None => Refusal::Loader(error),
            });
        }
    };
    Ok(Opened { library, preloaded })
}

/// Windows does not say which import it missed, and looks neither in sibling wheels nor on `PATH`. So after
/// it has failed, the imports are read, and each that it cannot find is opened by path.
fn open_with_imports(
    resolver: &Resolver<'_>,
    file: &Path,
    error: LoaderError,
    depth: u8,
) -> Result<Handle, Refusal> {
    const DEEPEST: u8 = 8;
    let mut imports = Vec::new();
    for name in os::imports(file) {
        if depth == DEEPEST || open_logged(name.as_ref(), Mode::Name).is_ok() {
            continue;
        }
        let Some(path) = resolver.find(&name, &Linkage::default())? else {
            return Err(Refusal::DependencyAbsent(name, Some(error.message)));
        };
        let opened = open_logged(&path, Mode::Path)
            .or_else(|error| open_with_imports(resolver, &path, error, depth + 1));
        imports.push(opened.map_err(|refusal| refusal.of_needed(path))?);
    }
    if imports.is_empty() { Err(error) } else { open_logged(file, Mode::Path) }.map_err(Refusal::Loader)
}
