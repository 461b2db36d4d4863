//! The operating systems, and how each writes paths.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The operating systems whose conventions differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    pub(crate) fn loader_variable(self) -> &'static str {
        match self {
            Self::Linux | Self::Android => "LD_LIBRARY_PATH",
            Self::Windows => "PATH",
            Self::MacOs => "DYLD_LIBRARY_PATH",
        }
    }

    /// The entries of a list such as `PATH`. `env::split_paths` knows only the running system, and
    /// any system's search must run here.
    pub(crate) fn split(self, list: &OsStr) -> Vec<PathBuf> {
        self.split_at(list, if self == Self::Windows { b";" } else { b":" }, None)
    }

    /// The entries of a list, with a leading `$ORIGIN` replaced. Empty ones are dropped: to a loader
    /// they mean the current directory, but they are left over from `X=$X:dir`, and nobody asks for them.
    pub(crate) fn split_at(self, list: &OsStr, separators: &[u8], origin: Option<&Path>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for mut entry in list.as_encoded_bytes().split(|byte| separators.contains(byte)) {
            if let (Self::Windows, [b'"', quoted @ .., b'"']) = (self, entry) {
                entry = quoted;
            }
            let mut path = OsString::new();
            if let Some(rest) = entry.strip_prefix(b"$ORIGIN").or(entry.strip_prefix(b"${ORIGIN}")) {
                let Some(origin) = origin else { continue };
                path.push(origin);
                entry = rest;
            }
            // SAFETY: an `OsStr` may be cut at ASCII characters.
            path.push(unsafe { OsStr::from_encoded_bytes_unchecked(entry) });
            if !path.is_empty() {
                paths.push(path.into());
            }
        }
        paths
    }

    pub(crate) fn is_absolute(self, path: &Path) -> bool {
        match path.as_os_str().as_encoded_bytes() {
            [_, b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..] => self == Self::Windows,
            [b'/', ..] => self != Self::Windows,
            _ => false,
        }
    }
}
