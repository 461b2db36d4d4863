//! All that the listing of places and candidates asks of a machine, so that any system's rules can be
//! run against a made-up one.

mod template;
mod variables;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub(crate) use template::{expand, matches};
pub(crate) use variables::{absolute_entries, directories_in, loader_path, on_path};

use crate::model::{Os, Process};
use crate::os;

/// A machine, and a process on it.
pub trait Host {
    /// Its operating system.
    fn os(&self) -> Os;
    /// Its processor, as in [`std::env::consts::ARCH`].
    fn arch(&self) -> &'static str;
    /// A variable that is set, is not empty, and may be trusted.
    fn var(&self, name: &str) -> Option<OsString>;
    /// The names in a directory. One that does not exist has none. After an error, its files may
    /// still be reached by name.
    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>>;
    /// Whether anything has this path, a dangling link included.
    fn exists(&self, path: &Path) -> bool;
    /// Whether a path leads to a directory.
    fn is_directory(&self, path: &Path) -> bool;
    /// A path with its links resolved, where that can be done.
    fn real_path(&self, path: &Path) -> PathBuf;
    /// At most `limit` bytes from the start of a regular file, or nothing.
    fn read(&self, file: &Path, limit: u64) -> Vec<u8>;
    /// Whether every user may put files in a directory.
    fn anyone_may_write(&self, dir: &Path) -> bool;
    /// Whether every user may add files to a directory, but not replace another's, as in `/tmp`.
    fn is_shared(&self, dir: &Path) -> bool;
    /// The current directory, or an empty path.
    fn current_directory(&self) -> PathBuf;
    /// The process, with only what may be trusted.
    fn process(&self) -> Process;
    /// The loaded files that themselves define at least so many of the symbols.
    fn defining(&self, symbols: &[&str], at_least: usize) -> Vec<PathBuf>;
    /// The directories that a program's file tells the system's loader to search.
    fn run_path(&self, program: &Path) -> Vec<PathBuf>;
    /// The directories of the system's loader in its order, if it tells them.
    fn loader_directories(&self) -> Option<Vec<PathBuf>>;
}

/// This machine and process.
pub(crate) struct Machine;

impl Host for Machine {
    fn os(&self) -> Os {
        Os::CURRENT
    }

    fn arch(&self) -> &'static str {
        env::consts::ARCH
    }

    fn var(&self, name: &str) -> Option<OsString> {
        env::var_os(name).filter(|value| !value.is_empty() && !os::is_privileged())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        match fs::read_dir(dir) {
            Ok(mut entries) => {
                while let Some(Ok(entry)) = entries.next() {
                    names.push(entry.file_name());
                }
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => return Err(error),
        }
        Ok(names)
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn is_directory(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        os::real_path(path)
    }

    fn read(&self, file: &Path, limit: u64) -> Vec<u8> {
        os::read_start(file, limit)
    }

    fn anyone_may_write(&self, dir: &Path) -> bool {
        os::anyone_may_write(dir)
    }

    fn is_shared(&self, dir: &Path) -> bool {
        os::is_shared(dir)
    }

    fn current_directory(&self) -> PathBuf {
        env::current_dir().unwrap_or_default()
    }

    fn process(&self) -> Process {
        let process = os::process();
        // Whoever starts a set-uid program can hard-link it into a directory of their own.
        if os::is_privileged() { Process { modules: process.modules, ..Process::default() } } else { process }
    }

    fn defining(&self, symbols: &[&str], at_least: usize) -> Vec<PathBuf> {
        os::defining(symbols, at_least)
    }

    fn run_path(&self, program: &Path) -> Vec<PathBuf> {
        os::linkage(program).unwrap_or_default().run_path
    }

    fn loader_directories(&self) -> Option<Vec<PathBuf>> {
        os::loader_directories()
    }
}
