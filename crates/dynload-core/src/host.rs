//! All that the search asks of a machine, so that it can be run against a made-up one.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::paths::Paths;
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

    /// The entries of a path list, with `$ORIGIN` replaced. Empty ones are dropped: to a loader they
    /// mean the current directory, but they are left by `X=$X:dir`, not asked for.
    #[inline(never)]
    pub(crate) fn split(self, list: &OsStr, origin: Option<&Path>, keep_relative: bool) -> Paths {
        let separator = if self == Self::Windows { b';' } else { b':' };
        let mut paths = Paths::default();
        for entry in list.as_encoded_bytes().split(|&byte| byte == separator) {
            let entry = match entry {
                [b'"', quoted @ .., b'"'] if self == Self::Windows => quoted,
                _ => entry,
            };
            let below_origin = entry.strip_prefix(b"$ORIGIN").or_else(|| entry.strip_prefix(b"${ORIGIN}"));
            // SAFETY: an `OsStr` may be cut at ASCII characters.
            let rest = unsafe { OsStr::from_encoded_bytes_unchecked(below_origin.unwrap_or(entry)) };
            match (below_origin, origin) {
                (Some(_), Some(origin)) => {
                    let mut path = origin.as_os_str().to_owned();
                    path.push(rest);
                    paths.push(path.into());
                }
                (None, _) if self.is_absolute(entry) || keep_relative && !entry.is_empty() => {
                    paths.add(rest.as_ref());
                }
                _ => {}
            }
        }
        paths
    }

    pub(crate) fn is_absolute(self, path: &[u8]) -> bool {
        match path {
            [_, b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..] => self == Self::Windows,
            [b'/', ..] => self != Self::Windows,
            _ => false,
        }
    }
}

/// How the listing of a directory ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// All its names were handed over. One that does not exist has none.
    Complete,
    /// It cannot be listed, though its files may be reached by name.
    Closed,
}

/// A machine, and a process on it.
pub trait Host {
    /// Its operating system.
    fn os(&self) -> Os;
    /// Its processor, as in [`std::env::consts::ARCH`].
    fn arch(&self) -> &'static str;
    /// A variable that is set, is not empty, and may be trusted.
    fn var(&self, name: &str) -> Option<OsString>;
    /// Hands over each name in a directory.
    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr)) -> Listing;
    /// Whether anything has this path, a dangling link included.
    fn exists(&self, path: &Path) -> bool;
    /// Whether a path leads to a directory.
    fn is_directory(&self, path: &Path) -> bool;
    /// The start of a regular file, or nothing.
    fn read(&self, file: &Path) -> Vec<u8>;
    /// Whether every user may put files in a directory.
    fn anyone_may_write(&self, dir: &Path) -> bool;
    /// The executable, and the shared library that holds this code, if there is one.
    fn programs(&self) -> &[PathBuf];
    /// The directories that those files tell the system's loader to search.
    fn run_paths(&self) -> Paths;
    /// All the directories of the system's loader, if it tells them.
    fn loader_directories(&self) -> Option<Paths>;
    /// The libraries that the process has loaded.
    fn resident(&self) -> &[PathBuf];
}

/// This machine and process, for the length of one search.
pub(crate) struct Machine {
    programs: Paths,
    resident: Paths,
}

impl Machine {
    #[inline(never)]
    pub fn new() -> Self {
        let (mut programs, resident) = (Paths::default(), sys::resident());
        // Whoever starts a set-uid program can hard-link it into a directory of their own.
        if !sys::is_privileged() {
            if let Ok(executable) = env::current_exe() {
                programs.push(executable);
            }
            // glibc names the executable by `argv[0]`, which anyone may choose. It is not resident.
            if let Some(own) = sys::file_of(Self::new as *const _)
                && own.is_absolute()
                && resident.has(&own)
            {
                programs.push(own);
            }
        }
        Self { programs, resident }
    }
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

    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr)) -> Listing {
        match fs::read_dir(dir).map_err(|error| error.kind()) {
            Ok(mut entries) => {
                while let Some(Ok(entry)) = entries.next() {
                    each(&entry.file_name());
                }
                Listing::Complete
            }
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Listing::Complete,
            Err(_) => Listing::Closed,
        }
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn is_directory(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn read(&self, file: &Path) -> Vec<u8> {
        const LIMIT: u64 = 4 << 20;
        // Opening a pipe would block.
        let size = file.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |it| it.len().min(LIMIT));
        let mut bytes = vec![0; size as usize];
        if size > 0 && fs::File::open(file).and_then(|mut file| file.read_exact(&mut bytes)).is_err() {
            bytes.clear();
        }
        bytes
    }

    fn anyone_may_write(&self, dir: &Path) -> bool {
        sys::anyone_may_write(dir)
    }

    fn programs(&self) -> &[PathBuf] {
        &self.programs
    }

    fn run_paths(&self) -> Paths {
        let mut dirs = Paths::default();
        for program in self.programs() {
            if let Ok(linkage) = crate::check::linkage(program) {
                dirs.add_all(&linkage.run_path);
            }
        }
        dirs
    }

    fn loader_directories(&self) -> Option<Paths> {
        sys::loader_directories()
    }

    fn resident(&self) -> &[PathBuf] {
        &self.resident
    }
}
