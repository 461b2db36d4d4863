//! The wording of each reason not to use a file, and of its remedy.

use std::fmt::{self, Display, Formatter};
use std::{env, io};

use crate::model::{Cause, Os, Refusal};

/// Why a file cannot be used. It prints as a clause, such as "it is empty (0 bytes)".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason(pub(crate) Refusal);

impl Reason {
    /// A vendor crate's own reason, as a clause such as "it lacks its kernels".
    pub fn new(clause: impl Into<String>) -> Self {
        Self(Refusal::Vendor(clause.into()))
    }

    /// Whether there is no such file at all.
    pub fn is_absent(&self) -> bool {
        matches!(self.0, Refusal::Absent)
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Reason {}

impl Display for Refusal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("it does not exist"),
            Self::Unreadable(None) => f.write_str("it cannot be read"),
            Self::Unreadable(Some(code)) => {
                write!(f, "it cannot be read: {}", io::Error::from_raw_os_error(*code))
            }
            Self::DanglingLink(target) => write!(f, "it is a dangling symlink to {}", target.display()),
            Self::Directory => f.write_str("it is a directory"),
            Self::NotAFile => f.write_str("it is not a regular file"),
            Self::Empty => f.write_str("it is empty (0 bytes)"),
            Self::Text => f.write_str("it is text, not a library"),
            Self::NotALibrary if Os::CURRENT == Os::Windows => f.write_str("it is not a DLL"),
            Self::NotALibrary => f.write_str("it is not a shared library"),
            Self::Truncated { size, needed } => {
                write!(f, "it is truncated ({size} of at least {needed} bytes)")
            }
            Self::Damaged(part) => write!(f, "it is damaged (in its {part})"),
            Self::OtherProcessor(theirs) => write!(
                f,
                "it is built for another processor ({}; this program is {})",
                theirs.unwrap_or("an unknown one"),
                env::consts::ARCH
            ),
            Self::OtherLibc => f.write_str("it is built for glibc, and this program runs on musl"),
            Self::Stub => f.write_str("it is a stub, which serves only for linking and does nothing"),
            Self::OtherLibrary { wanted, function } => {
                write!(f, "it is another library: it exports no function of {wanted}, such as {function}")
            }
            Self::UnknownMajor { major, limit, variable } => {
                let than = if major > limit { "newer" } else { "older" };
                write!(f, "its major release is {major}, {than} than the {limit} that this program knows")?;
                match variable {
                    Some(variable) => write!(f, "; setting {variable} to it will load it anyway"),
                    None => Ok(()),
                }
            }
            Self::TooOld { found, wanted } => {
                f.write_str("its version is ")?;
                match found[..] {
                    [] => f.write_str("unknown"),
                    [major, minor, patch, ..] => write!(f, "{major}.{minor}.{patch}"),
                    [major, ..] => write!(f, "{major}"),
                }?;
                write!(f, ", and this program needs {wanted} or later")?;
                if found.starts_with(&[wanted.major, wanted.minor]) {
                    f.write_str(" (the version that the library reports counts, and not its package's)")?;
                }
                Ok(())
            }
            Self::WorldWritable => f.write_str("anyone may write to its directory"),
            Self::Needs(file, refusal) => write!(f, "it needs {}, and {refusal}", file.display()),
            Self::DependencyAbsent(name, None) => write!(f, "its dependency {name} is absent"),
            Self::DependencyAbsent(name, Some(message)) => {
                write!(f, "its dependency {name} is absent ({message})")
            }
            Self::Loader(error) => match error.cause {
                Some(cause) => write!(f, "{} ({})", cause.clause(), error.message),
                None => write!(f, "the system loader says: {}", error.message),
            },
            Self::Blocked(cause) => f.write_str(cause.clause()),
            Self::Vendor(clause) => f.write_str(clause),
        }
    }
}

impl Cause {
    pub(super) fn clause(self) -> &'static str {
        match self {
            Self::StaticProgram => "this is a static program, which cannot load libraries",
            Self::ForkedWhileLoading => "this process was forked while another thread was loading a library",
            Self::NoDescriptors => "the process has no file descriptors left",
            Self::NoMemory => "the process has no memory left to map it",
            Self::NoExecMount => "its file system is mounted noexec",
            Self::ExecutableStack => "it asks for an executable stack, which this system refuses",
            Self::UndefinedSymbol => "a library that it needs lacks a symbol, and is probably too old for it",
        }
    }

    /// A clause that follows "To fix it, ".
    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::StaticProgram => {
                "link the program dynamically: build it with `-C target-feature=-crt-static`"
            }
            Self::ForkedWhileLoading => "load the library before the fork, or `exec` after it",
            Self::NoDescriptors => "close some files, or raise the limit with `ulimit -n`",
            Self::NoMemory => "free some memory, or raise the limit with `ulimit -v`",
            Self::NoExecMount => "move the install to another file system, or remount this one with `exec`",
            Self::ExecutableStack => {
                "install a newer release, or run `patchelf --clear-execstack` on the file, \
                 or set GLIBC_TUNABLES=glibc.rtld.execstack=2"
            }
            Self::UndefinedSymbol => {
                "update the library that should have that symbol, or install a release that was built for this system"
            }
        }
    }
}
