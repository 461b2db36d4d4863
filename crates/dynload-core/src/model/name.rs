//! A library's file names, and the release that a name tells.

use super::{between, numbers_in, position};

/// One of a library's file names.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub(crate) prefix: &'static str,
    /// What follows the release, if the name has one.
    suffix: Option<&'static str>,
    pub(crate) oldest: u32,
    pub(crate) newest: u32,
}

impl Name {
    /// A name in which `#` stands for a release such as `12`, `12.0.0.61` or `1_7`, with the oldest
    /// and newest majors that the bindings are right for. Others are loaded only on request.
    ///
    /// # Panics
    /// If the pattern has no `#`, or `oldest` is the greater. In a static, that is an error at compile time.
    pub const fn versioned(pattern: &'static str, oldest: u32, newest: u32) -> Self {
        assert!(oldest <= newest);
        let mut mark = 0;
        while pattern.as_bytes()[mark] != b'#' {
            mark += 1;
        }
        Self { prefix: pattern.split_at(mark).0, suffix: Some(pattern.split_at(mark + 1).1), oldest, newest }
    }

    /// A name that tells no release.
    pub const fn plain(name: &'static str) -> Self {
        Self { prefix: name, suffix: None, oldest: 0, newest: 0 }
    }

    pub(crate) fn is_versioned(&self) -> bool {
        self.suffix.is_some()
    }

    pub(crate) fn knows(&self, major: u32) -> bool {
        self.oldest <= major && major <= self.newest
    }

    /// This name for one major release.
    pub(crate) fn spell(&self, major: u32) -> String {
        match self.suffix {
            Some(suffix) => format!("{}{major}{suffix}", self.prefix),
            None => self.prefix.into(),
        }
    }

    /// The numbers that `file` has in place of the `#`, if it is this name.
    pub(crate) fn release(&self, file: &[u8]) -> Option<Vec<u32>> {
        let middle = between(file, self.prefix, self.suffix.unwrap_or_default())?;
        let fits = match (self.suffix, middle) {
            (None, []) => true,
            (Some(_), [b'0'..=b'9', ..]) => {
                middle.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'_'))
            }
            _ => false,
        };
        if fits { Some(numbers_in(middle)) } else { None }
    }
}

/// Every name for every known major, best first.
pub(crate) fn spellings(names: &[Name]) -> Vec<String> {
    let mut all = Vec::new();
    for name in names {
        for age in 0..=name.newest - name.oldest {
            all.push(name.spell(name.newest - age));
        }
    }
    all
}

/// Which of `names` a file has, and the release that it tells.
pub(crate) fn identify(names: &[Name], file: &[u8]) -> Option<(usize, Vec<u32>)> {
    for (index, name) in names.iter().enumerate() {
        if let Some(release) = name.release(file) {
            return Some((index, release));
        }
    }
    None
}

/// As [`identify`], also for a name to which a wheel has added a hash: `libOpenCL-a5a9c2e2.so.1`.
pub(crate) fn identify_renamed(names: &[Name], file: &[u8]) -> Option<(usize, Vec<u32>)> {
    const SHORTEST_HASH: usize = 6;
    if let Some(found) = identify(names, file) {
        return Some(found);
    }
    let dash = position(file, b'-')?;
    let mut end = dash + 1;
    while end < file.len() && file[end].is_ascii_hexdigit() {
        end += 1;
    }
    if end - dash <= SHORTEST_HASH {
        return None;
    }
    let mut original = file[..dash].to_vec();
    original.extend_from_slice(&file[end..]);
    identify(names, &original)
}
