//! A library's file names, and the release that a name tells.

use std::ops::RangeInclusive;

/// A file name, in which `#` stands for a release such as `12`, `12.0.0.61` or `1_7`.
#[derive(Debug)]
pub struct Name {
    pattern: &'static str,
    pub(crate) known: RangeInclusive<u32>,
}

impl Name {
    /// A name with a `#`, and the oldest and newest majors that the bindings are right for.
    pub const fn versioned(pattern: &'static str, oldest: u32, newest: u32) -> Self {
        Self { pattern, known: oldest..=newest }
    }

    /// A name that tells no release.
    pub const fn plain(name: &'static str) -> Self {
        Self::versioned(name, 0, 0)
    }

    pub(crate) fn is_versioned(&self) -> bool {
        self.pattern.contains('#')
    }

    /// The numbers that `file` has in place of the `#`, if it is this name.
    pub(crate) fn release(&self, file: &str) -> Option<Vec<u32>> {
        // Case matters to no one here, and Windows ignores it.
        let Some((before, after)) = self.pattern.split_once('#') else {
            return file.eq_ignore_ascii_case(self.pattern).then(Vec::new);
        };
        let numbers = between(file, before, after)?;
        numbers.split(['.', '_']).map(|number| number.parse().ok()).collect()
    }

    /// This name for each known major, newest first.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = String> {
        self.known.clone().rev().map(|major| self.pattern.replace('#', &major.to_string()))
    }
}

/// Which of `names` a file has, and the release that it tells.
pub(crate) fn identify(names: &[Name], file: &str) -> Option<(usize, Vec<u32>)> {
    names.iter().enumerate().find_map(|(rank, name)| Some((rank, name.release(file)?)))
}

/// What `text` holds between a prefix and a suffix, which are compared without case.
pub(crate) fn between<'a>(text: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    let (middle, end) = rest.split_at_checked(rest.len().checked_sub(suffix.len())?)?;
    (start.eq_ignore_ascii_case(prefix) && end.eq_ignore_ascii_case(suffix)).then_some(middle)
}
