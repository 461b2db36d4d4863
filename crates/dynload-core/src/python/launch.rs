//! How a program was started: by which path, in which directory, and with which of Python's options.

use std::path::{Component, Path, PathBuf};

use crate::host::{Host, absolute_entries};
use crate::model::{Os, Process};

/// The path by which the executable was started. That is how a venv's Python, which is only a link,
/// knows its environment.
pub(super) fn started_as(host: &dyn Host, process: &Process, executable: &Path) -> PathBuf {
    let mut guesses = Vec::new();
    for path in [process.arguments.first().map(Path::new), process.started_by.as_deref()] {
        match path {
            Some(path) if host.os().is_absolute(path) => guesses.push(absolute(host, Path::new(""), path)),
            Some(name) if name.parent() == Some(Path::new("")) => {
                for dir in absolute_entries(host, "PATH") {
                    guesses.push(absolute(host, &dir, name));
                }
            }
            Some(path) => guesses.extend(base_of(host, path).map(|start| absolute(host, &start, path))),
            None => {}
        }
    }
    for guess in guesses {
        // On Windows a venv's Python is a launcher, which passes its own name on.
        if host.exists(&guess) && (host.os() == Os::Windows || host.real_path(&guess) == executable) {
            return guess;
        }
    }
    executable.into()
}

/// The executable, then the link or script that it was started through.
pub(super) fn program_paths<'a>(host: &dyn Host, process: &'a Process) -> Vec<&'a Path> {
    let mut paths = Vec::new();
    paths.extend(process.executable.as_deref());
    if let Some(link) = &process.started_by
        && host.os().is_absolute(link)
        && process.started_by != process.executable
    {
        paths.push(link);
    }
    paths
}

/// The current directory, if the process has never left it. A shell records where it starts a program in
/// `PWD`, and `chdir` does not change that. Other launchers leave the variable unset or stale.
pub(super) fn unchanged_directory(host: &dyn Host) -> Option<PathBuf> {
    let current = host.current_directory();
    (host.real_path(host.var("PWD")?.as_ref()) == current).then_some(current)
}

/// The directory from which a relative path on the command line led to a file at the start. There is
/// none if the path leads nowhere, or to different files from directories that the process may have left.
pub(super) fn base_of(host: &dyn Host, file: &Path) -> Option<PathBuf> {
    // Where the file lies, if the path leads to one from this directory.
    let from = |base: &Path| {
        let path = absolute(host, base, file);
        if host.exists(&path) { Some(host.real_path(path.parent()?)) } else { None }
    };
    if let Some(current) = unchanged_directory(host) {
        return from(&current).map(|_| current);
    }
    let current = host.current_directory();
    let shells = absolute_entries(host, "PWD").pop().filter(|dir| from(dir).is_some());
    let Some(here) = from(&current) else { return shells };
    // A program most often moves down, into a directory of its data.
    for other in current.ancestors().chain(shells.as_deref()) {
        if from(other).is_some_and(|there| there != here) {
            return None;
        }
    }
    Some(current)
}

/// A path as Python makes it absolute: `..` is taken out without asking the file system.
pub(super) fn absolute(host: &dyn Host, base: &Path, path: &Path) -> PathBuf {
    let mut tidy = if host.os().is_absolute(path) { PathBuf::new() } else { base.to_owned() };
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.pop() => {}
            _ => tidy.push(component),
        }
    }
    tidy
}

/// What Python's command line says of its path.
#[derive(Default)]
pub(super) struct Options<'a> {
    pub ignores_variables: bool,
    pub ignores_user: bool,
    pub ignores_script: bool,
    /// The file or the directory that Python runs.
    pub script: Option<&'a Path>,
}

impl<'a> Options<'a> {
    pub fn of(process: &'a Process) -> Self {
        let mut options = Self::default();
        let mut arguments = process.arguments.iter();
        arguments.next();
        while let Some(argument) = arguments.next() {
            let [b'-', letters @ ..] = argument.as_encoded_bytes() else {
                options.script = Some(argument.as_ref());
                break;
            };
            for (index, letter) in letters.iter().enumerate() {
                options.ignores_variables |= matches!(letter, b'E' | b'I');
                options.ignores_user |= matches!(letter, b's' | b'I');
                options.ignores_script |= matches!(letter, b'P' | b'I');
                match letter {
                    // What follows these is not Python's.
                    b'c' | b'm' => return options,
                    // These take a value, in the same argument or in the next.
                    b'W' | b'X' if index + 1 == letters.len() => _ = arguments.next(),
                    b'W' | b'X' => break,
                    b'-' if letters == b"-check-hash-based-pycs" => {
                        arguments.next();
                        break;
                    }
                    _ => {}
                }
            }
            // The script is the standard input.
            if letters.is_empty() {
                break;
            }
        }
        options
    }
}
