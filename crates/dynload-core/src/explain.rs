//! The text of a failed search: what was wanted, what was found, and what to do.

use std::fmt::{Display, Formatter, Result};
use std::path::PathBuf;

use crate::description::{Description, Platform};
use crate::name::spellings;
use crate::search::{Search, Trail};
use crate::{Attempt, ErrorKind, Origin};

/// How many places of each step the text shows.
const SHOWN: usize = 3;
/// Of more file names than this, only the newest are shown.
const NAMES_SHOWN: usize = 6;

/// A search that loaded nothing. It is put into words only if it is printed.
pub struct Failure {
    description: &'static Description,
    platform: &'static Platform,
    only: Option<(Origin, PathBuf)>,
    pub(crate) trail: Trail,
    pub(crate) refused: Vec<Attempt>,
    /// The system loader's first answer to a name that it did not find.
    pub(crate) loader_said: Option<String>,
}

impl Failure {
    /// A search that has met no file so far.
    pub fn new(search: &Search<'_>, trail: Trail) -> Self {
        let Search { description, platform, only, .. } = *search;
        let only = only.map(|(origin, path)| (origin, path.into()));
        Self { description, platform, only, trail, refused: Vec::new(), loader_said: None }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match (&self.only, self.refused.is_empty()) {
            (Some(_), _) => ErrorKind::WrongPath,
            (None, true) => ErrorKind::NotFound,
            (None, false) => ErrorKind::Unusable,
        }
    }

    fn cause(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} could not be loaded", self.description.name)?;
        if let Some((origin, path)) = &self.only {
            write!(f, " from {origin} = \"{}\"", path.display())?;
        }
        match (self.refused.first(), &self.only) {
            (Some(first), Some((_, path))) if first.path.as_os_str() == path => {
                write!(f, ": {}.", first.reason)
            }
            (Some(first), _) => write!(f, ": {} was refused: {}.", first.path.display(), first.reason),
            (None, Some(_)) if !self.trail.closed.is_empty() => {
                f.write_str(": that directory cannot be read.")
            }
            (None, Some(_)) => f.write_str(": that directory holds none of its files."),
            _ if self.platform.names.is_empty() => {
                f.write_str(": it does not exist for this operating system.")
            }
            _ => f.write_str(": it was not found, and is probably not installed."),
        }
    }

    fn wanted(&self, f: &mut Formatter<'_>) -> Result {
        let (all, mut before) = (spellings(self.platform.names), "\nWanted: ");
        if all.len() <= NAMES_SHOWN {
            return all.iter().try_for_each(|name| {
                write!(f, "{}{}", std::mem::replace(&mut before, ", "), name.display())
            });
        }
        for name in self.platform.names.iter().filter(|name| name.is_versioned()) {
            write!(f, "{}{}", std::mem::replace(&mut before, ", "), name.spell(name.newest))?;
        }
        f.write_str(", or an older release")
    }

    /// A line for each step, with its first few places.
    fn searched(&self, f: &mut Formatter<'_>) -> Result {
        let mut places = self.trail.places.iter();
        if places.len() > 0 || self.loader_said.is_some() {
            f.write_str("\nSearched:")?;
        }
        for step in self.trail.steps.chunk_by(|a, b| a.0 == b.0) {
            write!(f, "\n  {}", step[0].0)?;
            let (mut count, mut last) = (0, None);
            for place in places.by_ref().take(step.len()) {
                let is_new = last.replace(place.as_os_str()) != Some(place.as_os_str());
                if is_new && count < SHOWN {
                    write!(f, "{} {}", if count == 0 { ":" } else { "," }, place.display())?;
                }
                count += usize::from(is_new);
            }
            if count > SHOWN {
                write!(f, " and {} more", count - SHOWN)?;
            }
        }
        self.loader_said.iter().try_for_each(|words| write!(f, "\n  by name: {words}"))
    }

    fn advice(&self, f: &mut Formatter<'_>) -> Result {
        let (variable, install) = (self.description.variable, self.platform.install);
        let choose = "to the library's file or directory";
        match (&self.only, self.refused.is_empty()) {
            (Some((Origin::LoadFrom, _)), _) => f.write_str(
                "\nTo fix it, pass the library's file or directory, or call load() to search the machine.",
            ),
            (Some(_), _) => {
                write!(f, "\nTo fix it, set {variable} {choose}, or unset it to search the machine.")
            }
            _ if self.platform.names.is_empty() => Ok(()),
            _ if self.description.part_of.is_some() => write!(f, "\nTo fix it, {install}."),
            (_, true) => {
                write!(f, "\nTo fix it, {install}.\nIf it is installed elsewhere, set {variable} {choose}.")
            }
            (_, false) => {
                write!(
                    f,
                    "\nTo fix it, mend that copy, or {install}.\nIf a sound copy is elsewhere, set {variable} {choose}."
                )
            }
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.cause(f)?;
        self.wanted(f)?;
        // A single refusal has been told in the first line.
        if self.refused.len() > 1 {
            f.write_str("\nRefused:")?;
            self.refused.iter().try_for_each(|attempt| write!(f, "\n  {attempt}"))?;
        }
        self.searched(f)?;
        for dir in self.trail.closed.iter().take(SHOWN) {
            write!(f, "\nCould not look into {}: check its permissions.", dir.display())?;
        }
        self.advice(f)
    }
}
