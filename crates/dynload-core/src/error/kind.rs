//! The kinds of error.

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No file of the library was found.
    NotFound,
    /// The library was found, but no copy of it can be used as it is installed.
    Unusable,
    /// The path given to `load_from` or in the `*_DYN_PATH` variable leads to no usable copy.
    WrongPath,
    /// `load_from` named another file than the one that is already in use.
    AlreadyLoaded,
    /// The loaded release lacks the function or method.
    MissingFunction,
    /// The loaded release or product cannot do what was asked.
    Unsupported,
    /// The library was called, and reported a failure.
    Failed,
}
