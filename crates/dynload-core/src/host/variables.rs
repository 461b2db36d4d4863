//! The directories that environment variables name.

use std::path::{Path, PathBuf};

use super::Host;
use crate::model::{Os, Places, Process, position};
use crate::os::LD_SEPARATORS;

/// The absolute entries of a list of directories.
pub(crate) fn absolute_entries(host: &dyn Host, variable: &str) -> Vec<PathBuf> {
    let mut entries = Vec::new();
    for entry in host.os().split(&host.var(variable).unwrap_or_default()) {
        if host.os().is_absolute(&entry) {
            entries.push(entry);
        }
    }
    entries
}

/// The first file of this name on `PATH`.
pub(crate) fn on_path(host: &dyn Host, name: &Path) -> Option<PathBuf> {
    for dir in absolute_entries(host, "PATH") {
        let file = dir.join(name);
        if host.exists(&file) {
            return Some(file);
        }
    }
    None
}

/// The directory in a variable such as `CUDA_HOME`. People also append to one as if it were a list, so
/// each entry of a list counts. A variable that names no directory gets a warning.
pub(crate) fn directories_in(host: &dyn Host, variable: &str, places: &mut Places) -> Vec<PathBuf> {
    let Some(value) = host.var(variable) else { return Vec::new() };
    if host.is_directory(value.as_ref()) {
        return vec![value.into()];
    }
    let mut directories = Vec::new();
    for entry in absolute_entries(host, variable) {
        if host.is_directory(&entry) {
            directories.push(entry);
        }
    }
    if directories.is_empty() {
        let hint = match value.as_encoded_bytes() {
            [b'~' | b'$' | b'%' | b'"' | b'\'', ..] => {
                " (only a shell expands `~` and variables, or removes quotes)"
            }
            _ => "",
        };
        places.warnings.push(format!("{variable} is `{}`, which is not a directory{hint}.", value.display()));
    }
    directories
}

/// The directories in the loader's variable, as the system's loader reads it.
pub(crate) fn loader_path(host: &dyn Host, process: &Process) -> Vec<PathBuf> {
    let os = host.os();
    if os == Os::Windows {
        // PATH is set for finding programs, so "." in it is no request for libraries.
        return absolute_entries(host, os.loader_variable());
    }
    let list = host.var(os.loader_variable()).unwrap_or_default();
    let separators = if os == Os::Linux { LD_SEPARATORS } else { b":" };
    let mut directories =
        os.split_at(&list, separators, process.executable.as_deref().and_then(Path::parent));
    for dir in &mut directories {
        if let Some(expanded) = as_the_loader_expands(host, dir) {
            *dir = expanded;
        }
    }
    directories
}

/// What `$LIB` and `$PLATFORM` stand for is compiled into glibc. It tells only its finished directories,
/// so this is the first of those that fits the text before and after the tokens.
fn as_the_loader_expands(host: &dyn Host, dir: &Path) -> Option<PathBuf> {
    let text = dir.components().as_path().as_os_str().as_encoded_bytes();
    let start = &text[..position(text, b'$')?];
    let mut end = text;
    while let Some(dollar) = position(end, b'$') {
        let rest = &end[dollar + 1..];
        let token =
            ["LIB", "{LIB}", "PLATFORM", "{PLATFORM}"].into_iter().find(|it| rest.starts_with(it.as_bytes()));
        end = &rest[token?.len()..];
    }
    host.loader_directories()?.into_iter().find(|known| {
        let known = known.as_os_str().as_encoded_bytes();
        known.len() > start.len() + end.len() && known.starts_with(start) && known.ends_with(end)
    })
}
