//! The text of a failed search: what was wanted, what was found, and what to do.

use crate::description::Description;
use crate::host::Os;
use crate::name::Name;
use crate::search::Trail;
use crate::{Attempt, Error, ErrorKind, Origin};

/// How many directories of each step the text shows.
const SHOWN: usize = 3;
/// Of more file names than this, only the newest are shown.
const NAMES_SHOWN: usize = 6;

/// The error for a search that loaded nothing. `loader_said` is the system loader's answer
/// when it was asked by name.
pub fn explain(
    description: &Description,
    os: Os,
    trail: Trail,
    refused: Vec<Attempt>,
    loader_said: Option<&str>,
) -> Error {
    let Description { name, variable, .. } = description;
    let platform = description.on(os);
    let kind = match (&trail.only, refused.is_empty()) {
        (Some(_), _) => ErrorKind::WrongPath,
        (None, true) => ErrorKind::NotFound,
        (None, false) => ErrorKind::Unusable,
    };
    let unshipped = kind == ErrorKind::NotFound && platform.names.is_empty();

    let mut text = format!("{name} could not be loaded");
    if let Some((origin, path)) = &trail.only {
        text += &format!(" from {origin} = \"{}\"", path.display());
    }
    text += &match (refused.first(), &trail.only) {
        (Some(first), Some((_, path))) if first.path == *path => format!(": {}.", first.reason),
        (Some(first), _) => format!(": {} was refused: {}.", first.path.display(), first.reason),
        (None, Some(_)) => ": that directory holds none of its files.".into(),
        (None, None) if unshipped => ": it does not exist for this operating system.".into(),
        (None, None) => ": it was not found, and is probably not installed.".into(),
    };

    let mut wanted: Vec<String> = platform.names.iter().flat_map(Name::spellings).collect();
    if wanted.len() > NAMES_SHOWN {
        let versioned = platform.names.iter().filter(|name| name.is_versioned());
        wanted = versioned.filter_map(|name| name.spellings().next()).collect();
        wanted.push("or an older release".into());
    }
    if !wanted.is_empty() {
        text += &format!("\nWanted: {}", wanted.join(", "));
    }
    // A single refusal has been told in the first line.
    if refused.len() > 1 {
        text += "\nRefused:";
        refused.iter().for_each(|attempt| text += &format!("\n  {attempt}"));
    }
    if !trail.places.is_empty() || loader_said.is_some() {
        text += "\nSearched:";
        text += &summary(&trail, loader_said);
    }

    let choose = format!("set {variable} to the library's file or directory");
    text += &match &trail.only {
        Some((Origin::LoadFrom, _)) => "\nTo fix it, pass the library's file or directory, or \
                                        call load() to search the machine."
            .into(),
        Some(_) => format!("\nTo fix it, {choose}, or unset it to search the machine."),
        None if unshipped => String::new(),
        None if description.part_of.is_some() => format!("\nTo fix it, {}.", platform.install),
        None if kind == ErrorKind::Unusable => {
            format!(
                "\nTo fix it, mend that copy, or {}.\nIf a sound copy is elsewhere, {choose}.",
                platform.install
            )
        }
        None => format!("\nTo fix it, {}.\nIf it is installed elsewhere, {choose}.", platform.install),
    };
    let searched = trail.directories.into_iter().map(|(_, dir)| dir).collect();
    Error::after_search(kind, text, refused, searched)
}

/// A line for each step, with its first few places.
fn summary(trail: &Trail, loader_said: Option<&str>) -> String {
    let mut text = String::new();
    for step in trail.places.chunk_by(|a, b| a.0 == b.0) {
        text += &format!("\n  {}: ", step[0].0);
        for (index, (_, place)) in step.iter().take(SHOWN).enumerate() {
            text += &format!("{}{}", if index == 0 { "" } else { ", " }, place.display());
        }
        if step.len() > SHOWN {
            text += &format!(" and {} more", step.len() - SHOWN);
        }
    }
    if let Some(words) = loader_said {
        text += &format!("\n  by name: {words}");
    }
    text
}
