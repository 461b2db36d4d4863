//! All that the search asks of a machine, so that it can be run against a made-up one.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::sys;

/// The operating systems whose conventions differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    /// Linux, and any other ELF system.
    Linux,
    /// Windows.
    Windows,
    /// macOS.
    MacOs,
    /// Android.
    Android,
}

impl Os {
    /// The system that this code was built for.
    pub const CURRENT: Self = sys::OS;

    pub(crate) fn loader_variable(self) -> &'static str {
        match self {
            Self::Linux | Self::Android => "LD_LIBRARY_PATH",
            Self::Windows => "PATH",
            Self::MacOs => "DYLD_LIBRARY_PATH",
        }
    }

    /// The entries of a path list. Empty ones are dropped: to a loader they mean the current
    /// directory, but they are left by `X=$X:dir`, not asked for.
    pub(crate) fn split(self, list: &OsStr) -> Vec<PathBuf> {
        let separator = if self == Self::Windows { b';' } else { b':' };
        let entries = list.as_encoded_bytes().split(|&byte| byte == separator);
        let entries = entries.map(|entry| match entry {
            [b'"', quoted @ .., b'"'] if self == Self::Windows => quoted,
            _ => entry,
        });
        entries
            .filter(|entry| !entry.is_empty())
            // SAFETY: an `OsStr` may be cut at ASCII characters.
            .map(|entry| unsafe { OsStr::from_encoded_bytes_unchecked(entry) }.into())
            .collect()
    }

    pub(crate) fn is_absolute(self, path: &Path) -> bool {
        match path.as_os_str().as_encoded_bytes() {
            [_, b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..] => self == Self::Windows,
            [b'/', ..] => self != Self::Windows,
            _ => false,
        }
    }
}

/// A machine, and a process on it.
pub trait Host {
    /// Its operating system.
    fn os(&self) -> Os;
    /// Its processor, as in [`std::env::consts::ARCH`].
    fn arch(&self) -> &'static str;
    /// A variable that is set, is not empty, and may be trusted.
    fn var(&self, name: &str) -> Option<OsString>;
    /// The names in a directory.
    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>>;
    /// Whether anything has this path, a dangling link included.
    fn exists(&self, path: &Path) -> bool;
    /// The start of a regular file.
    fn read(&self, file: &Path) -> Option<Vec<u8>>;
    /// Whether every user may put files in a directory.
    fn anyone_may_write(&self, dir: &Path) -> bool;
    /// The executable, and the shared library that holds this code, if there is one.
    fn programs(&self) -> &[PathBuf];
    /// The directories that those files tell the system's loader to search.
    fn run_paths(&self) -> Vec<PathBuf>;
    /// The libraries that the process has loaded.
    fn resident(&self) -> &[PathBuf];
}

/// This machine and process, for the length of one search.
#[derive(Default)]
pub(crate) struct Machine {
    programs: OnceCell<Vec<PathBuf>>,
    resident: OnceCell<Vec<PathBuf>>,
}

impl Host for Machine {
    fn os(&self) -> Os {
        Os::CURRENT
    }

    fn arch(&self) -> &'static str {
        env::consts::ARCH
    }

    fn var(&self, name: &str) -> Option<OsString> {
        env::var_os(name).filter(|value| !value.is_empty() && !sys::is_privileged())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        let entries = fs::read_dir(dir)?.map_while(Result::ok);
        Ok(entries.map(|entry| entry.file_name()).collect())
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn read(&self, file: &Path) -> Option<Vec<u8>> {
        const LIMIT: u64 = 4 << 20;
        // Opening a pipe would block.
        let size = file.metadata().ok().filter(fs::Metadata::is_file)?.len().min(LIMIT);
        let mut bytes = Vec::with_capacity(size as usize);
        fs::File::open(file).ok()?.take(size).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn anyone_may_write(&self, dir: &Path) -> bool {
        sys::anyone_may_write(dir)
    }

    fn programs(&self) -> &[PathBuf] {
        self.programs.get_or_init(|| {
            // Whoever starts a set-uid program can hard-link it into a directory of their own.
            if sys::is_privileged() {
                return Vec::new();
            }
            let mut programs = Vec::from_iter(env::current_exe().ok());
            programs.extend(sys::own_library().filter(|path| path.is_absolute()));
            programs
        })
    }

    fn run_paths(&self) -> Vec<PathBuf> {
        let files = self.programs().iter().filter_map(|file| crate::check::check(file).ok());
        files.flat_map(|file| file.run_path).collect()
    }

    fn resident(&self) -> &[PathBuf] {
        self.resident.get_or_init(sys::resident)
    }
}
