//! A library's file names, and the release that a name tells.

/// A file name, in which `#` stands for a release such as `12`, `12.0.0.61` or `1_7`.
#[derive(Debug)]
pub struct Name {
    pattern: &'static str,
    /// Where the `#` is.
    mark: Option<u8>,
    pub(crate) oldest: u8,
    pub(crate) newest: u8,
}

/// The first numbers in a name, and how many it has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Release {
    pub numbers: [u32; 4],
    pub count: usize,
}

impl Release {
    #[inline(never)]
    pub fn of(text: &[u8]) -> Self {
        let (mut release, mut in_number) = (Self::default(), false);
        for byte in text {
            release.count += usize::from(byte.is_ascii_digit() && !in_number);
            in_number = byte.is_ascii_digit();
            if in_number && let Some(number) = release.numbers.get_mut(release.count - 1) {
                *number = number.saturating_mul(10).saturating_add((byte - b'0').into());
            }
        }
        release
    }

    pub fn major(self) -> Option<u32> {
        (self.count > 0).then_some(self.numbers[0])
    }
}

impl Name {
    /// A name with a `#`, and the oldest and newest majors that the bindings are right for.
    pub const fn versioned(pattern: &'static str, oldest: u8, newest: u8) -> Self {
        let mut mark = 0;
        while pattern.as_bytes()[mark as usize] != b'#' {
            mark += 1;
        }
        Self { pattern, mark: Some(mark), oldest, newest }
    }

    /// A name that tells no release.
    pub const fn plain(name: &'static str) -> Self {
        Self { pattern: name, mark: None, oldest: 0, newest: 0 }
    }

    pub(crate) fn is_versioned(&self) -> bool {
        self.mark.is_some()
    }

    pub(crate) fn knows(&self, major: u32) -> bool {
        (self.oldest.into()..=self.newest.into()).contains(&major)
    }

    /// The numbers that `file` has in place of the `#`, if it is this name.
    fn release(&self, file: &[u8]) -> Option<Release> {
        let Some(mark) = self.mark else { return same(file, self.pattern.as_bytes()).then(Release::default) };
        let numbers = between(file, self.pattern, mark.into())?;
        let is_release = numbers.iter().all(|byte| byte.is_ascii_digit() || b"._".contains(byte));
        (is_release && numbers.first()?.is_ascii_digit()).then(|| Release::of(numbers))
    }

    /// This name for one major release.
    #[inline(never)]
    pub(crate) fn spell(&self, major: u8) -> String {
        match self.mark.map(usize::from) {
            Some(mark) => format!("{}{major}{}", &self.pattern[..mark], &self.pattern[mark + 1..]),
            None => self.pattern.into(),
        }
    }
}

/// Every name for every known major, best first.
#[inline(never)]
pub(crate) fn spellings(names: &[Name]) -> crate::paths::Paths {
    let mut all = crate::paths::Paths::default();
    for name in names {
        for major in (name.oldest..name.newest + 1).rev() {
            all.push(name.spell(major).into());
        }
    }
    all
}

/// Which of `names` a file has, and the release that it tells.
#[inline(never)]
pub(crate) fn identify(names: &[Name], file: &[u8]) -> Option<(usize, Release)> {
    names.iter().enumerate().find_map(|(index, name)| Some((index, name.release(file)?)))
}

/// What `text` has where `pattern` has its byte number `mark`, if the rest is the same.
#[inline(never)]
pub(crate) fn between<'a>(text: &'a [u8], pattern: &str, mark: usize) -> Option<&'a [u8]> {
    let (prefix, suffix) = (pattern.as_bytes().get(..mark)?, pattern.as_bytes().get(mark + 1..)?);
    let (start, rest) = text.split_at_checked(prefix.len())?;
    let (middle, end) = rest.split_at_checked(rest.len().checked_sub(suffix.len())?)?;
    (same(start, prefix) && same(end, suffix)).then_some(middle)
}

/// Case matters to no vendor, and Windows ignores it.
#[inline(never)]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.eq_ignore_ascii_case(b))
}

/// Where `part` first stands in `text`. It spares each binary the 3 KiB of `str::contains`.
#[inline(never)]
pub fn find(text: &[u8], part: &str) -> Option<usize> {
    (0..text.len()).find(|&at| text[at..].starts_with(part.as_bytes()))
}
