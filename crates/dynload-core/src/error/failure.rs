//! The text of a failed search: what was wanted, what was found, and what to do.

use std::fmt::Arguments;

use super::attempt::Attempt;
use super::kind::ErrorKind;
use super::text::printable;
use crate::model::{Cause, Origin, Platform, Refusal, Request, SearchLog, Spec, spellings};

/// How many places of each step the text shows.
const PLACES_SHOWN: usize = 3;
const REFUSALS_SHOWN: usize = 10;
/// Of more file names than this, only the newest are shown.
const NAMES_SHOWN: usize = 6;

/// A search that loaded nothing. It is put into words only if it is printed.
pub(crate) struct Failure {
    pub spec: &'static Spec,
    pub platform: &'static Platform,
    pub request: Request,
    pub log: SearchLog,
    pub refused: Vec<Attempt>,
    /// What would have kept any copy from loading.
    pub cause: Option<Cause>,
    pub ignored_variables: bool,
}

/// The lines of an error, each made safe to print.
struct Lines(String);

impl Lines {
    fn add(&mut self, line: Arguments<'_>) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.extend(line);
    }

    fn extend(&mut self, text: Arguments<'_>) {
        self.0 += &printable(&text);
    }
}

impl Failure {
    pub(super) fn kind(&self) -> ErrorKind {
        if self.request.path.is_some() {
            ErrorKind::WrongPath
        } else if self.refused.is_empty() && matches!(self.cause, None | Some(Cause::StaticProgram)) {
            ErrorKind::NotFound
        } else {
            ErrorKind::Unusable
        }
    }

    pub(super) fn text(&self, with_places: bool) -> String {
        let mut lines = Lines(String::new());
        lines.add(format_args!("{} could not be loaded", self.spec.name));
        if let Some((origin, path)) = &self.request.path {
            lines.extend(format_args!(" from {origin} = \"{}\"", path.display()));
        } else if self.platform.names.is_empty() {
            return lines.0 + ": it does not exist for this operating system.";
        }
        lines.extend(format_args!(": {}.", self.why()));
        self.add_warnings(&mut lines);
        self.add_wanted(&mut lines);
        // A single refusal has been told in the first line.
        if self.refused.len() > 1 {
            lines.add(format_args!("Refused:"));
            for attempt in &self.refused[..self.refused.len().min(REFUSALS_SHOWN)] {
                lines.add(format_args!("  {attempt}"));
            }
            if self.refused.len() > REFUSALS_SHOWN {
                lines.add(format_args!("  and {} more", self.refused.len() - REFUSALS_SHOWN));
            }
        }
        if with_places {
            self.add_searched(&mut lines);
        }
        self.add_advice(&mut lines);
        lines.0
    }

    fn why(&self) -> String {
        let text = match (self.cause, self.refused.first(), &self.request.path) {
            (Some(cause), ..) => cause.clause(),
            (_, Some(first), Some((_, path))) if first.path() == path => first.reason(),
            (_, Some(first), _) => {
                return format!("{} was refused: {}", first.path().display(), first.reason());
            }
            (_, None, Some(_)) if self.log.unreadable.is_empty() => "that directory holds none of its files",
            (_, None, Some(_)) => "that directory cannot be read",
            (_, None, None) if self.ignored_variables || !self.log.warnings.is_empty() => "it was not found",
            (_, None, None) => "it was not found, and is probably not installed",
        };
        text.into()
    }

    fn add_warnings(&self, lines: &mut Lines) {
        if self.ignored_variables {
            lines.add(format_args!("{}", Self::IGNORED_VARIABLES));
        }
        for warning in &self.log.warnings {
            lines.add(format_args!("{warning}"));
        }
        if self.cause.is_none() {
            for dir in &self.log.unreadable[..self.log.unreadable.len().min(PLACES_SHOWN)] {
                lines.add(format_args!("Could not look into {}: check its permissions.", dir.display()));
            }
        }
    }

    pub const IGNORED_VARIABLES: &str = "All environment variables were ignored, because the program is set-uid, set-gid or has file capabilities.";

    fn add_wanted(&self, lines: &mut Lines) {
        let mut names = spellings(self.platform.names);
        if names.len() > NAMES_SHOWN {
            names.clear();
            for name in self.platform.names {
                if name.is_versioned() {
                    names.push(name.spell(name.newest));
                }
            }
            names.push("or an older release".into());
        }
        let Some((first, others)) = names.split_first() else { return };
        lines.add(format_args!("Wanted: {first}"));
        for name in others {
            lines.extend(format_args!(", {name}"));
        }
        if let Some(version) = self.request.min_version {
            lines.extend(format_args!("; version {version} or later"));
        }
    }

    /// A line for each step, with its first few places.
    fn add_searched(&self, lines: &mut Lines) {
        if !self.log.places.is_empty() || self.log.loader_message.is_some() {
            lines.add(format_args!("Searched:"));
        }
        for step in self.log.places.chunk_by(|a, b| a.0 == b.0) {
            lines.add(format_args!("  {}: {}", step[0].0, step[0].1.display()));
            for (_, place) in &step[1..step.len().min(PLACES_SHOWN)] {
                lines.extend(format_args!(", {}", place.display()));
            }
            if step.len() > PLACES_SHOWN {
                lines.extend(format_args!(" and {} more", step.len() - PLACES_SHOWN));
            }
        }
        if let Some(message) = &self.log.loader_message {
            lines.add(format_args!("  by name: {message}"));
        }
    }

    fn add_advice(&self, lines: &mut Lines) {
        const CHOOSE: &str = "to the library's file or directory";
        let first = self.refused.first().map(|attempt| &attempt.refusal);
        lines.add(format_args!("To fix it, "));
        if let Some(cause) = self.cause.or(first.and_then(Refusal::cause)) {
            return lines.extend(format_args!("{}.", cause.remedy()));
        }
        let (first_try, elsewhere) = match (&self.request.path, first) {
            (Some((Origin::Variable(variable), _)), _) => {
                return lines
                    .extend(format_args!("set {variable} {CHOOSE}, or unset it to search the machine."));
            }
            (Some(_), _) => {
                return lines.extend(format_args!(
                    "pass the library's file or directory, or call load() to search the machine."
                ));
            }
            _ if self.request.beside.is_some() => ("", "it is installed"),
            (_, None | Some(Refusal::Stub | Refusal::OtherLibrary { .. })) => ("", "it is installed"),
            (_, Some(Refusal::UnknownMajor { major, limit, .. })) if major > limit => {
                ("update this program, or ", "a known release is")
            }
            (_, Some(Refusal::TooOld { .. } | Refusal::UnknownMajor { .. })) => {
                ("get a newer release: ", "one is")
            }
            (_, Some(Refusal::WorldWritable)) => {
                ("run `chmod o-w` on that directory, or ", "another copy is")
            }
            (_, Some(Refusal::OtherLibc)) => {
                return lines
                    .extend(format_args!("build the program for glibc, or install a build for musl."));
            }
            (_, Some(_)) => ("repair that copy, or ", "a valid copy is"),
        };
        lines.extend(format_args!("{first_try}{}.", (self.platform.advice)()));
        if let (Some(variable), false) = (self.spec.variable, self.ignored_variables) {
            lines.add(format_args!("If {elsewhere} elsewhere, set {variable} {CHOOSE}."));
        }
    }
}
