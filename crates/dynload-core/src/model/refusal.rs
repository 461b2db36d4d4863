//! The reasons not to use a file. `error` has their wording.

use std::io;
use std::path::PathBuf;

use super::Version;

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code))]
pub(crate) enum Refusal {
    Absent,
    /// With the system's error number.
    Unreadable(Option<i32>),
    DanglingLink(PathBuf),
    Directory,
    NotAFile,
    Empty,
    Text,
    NotALibrary,
    Truncated {
        size: u64,
        needed: u64,
    },
    /// With the part of the file that is damaged, such as "headers".
    Damaged(&'static str),
    /// A loader passes over such a file in silence. With the processor's name, if we know it.
    OtherProcessor(Option<&'static str>),
    /// The file needs glibc, and the program runs on musl.
    OtherLibc,
    Stub,
    OtherLibrary {
        wanted: &'static str,
        function: &'static str,
    },
    /// The major release is beyond `limit`, the nearest that the bindings are right for.
    UnknownMajor {
        major: u32,
        limit: u32,
        variable: Option<&'static str>,
    },
    /// `found` has as many of the version's numbers as are known.
    TooOld {
        found: Vec<u32>,
        wanted: Version,
    },
    WorldWritable,
    /// A file that this one needs is refused.
    Needs(PathBuf, Box<Refusal>),
    /// With the loader's message, if the loader was asked.
    DependencyAbsent(String, Option<String>),
    Loader(LoaderError),
    Blocked(Cause),
    /// A vendor crate's hook refused the file, with this clause.
    Vendor(String),
}

/// What keeps a process from loading a file that is itself valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code))]
pub(crate) enum Cause {
    StaticProgram,
    ForkedWhileLoading,
    NoDescriptors,
    NoMemory,
    NoExecMount,
    ExecutableStack,
    /// A library that the file needs is there, and lacks a symbol or a symbol version.
    UndefinedSymbol,
}

/// The system loader's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LoaderError {
    pub message: String,
    /// What the message means, if we know.
    pub cause: Option<Cause>,
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Absent,
            _ => Self::Unreadable(error.raw_os_error()),
        }
    }
}

impl Refusal {
    /// The refusal of a library that needs `file`, where `self` is the refusal of that file.
    pub fn of_needed(self, file: PathBuf) -> Self {
        Self::Needs(file, Box::new(self))
    }

    /// Whether the system's loader would go on to its next directory after meeting such a file.
    pub fn is_skipped_by_loader(&self) -> bool {
        matches!(self, Self::Absent | Self::OtherProcessor(_))
    }

    pub fn cause(&self) -> Option<Cause> {
        match self {
            Self::Blocked(cause) => Some(*cause),
            Self::Loader(error) => error.cause,
            Self::Needs(_, refusal) => refusal.cause(),
            _ => None,
        }
    }
}
