//! Reading names and small files, which need not be UTF-8.

use std::path::Path;

/// The numbers in a text: 3 and 12 in `python3.12`. Such lists order as releases do.
pub(crate) fn numbers_in(text: &[u8]) -> Vec<u32> {
    let mut numbers = Vec::new();
    let mut current: Option<u32> = None;
    for &byte in text {
        if byte.is_ascii_digit() {
            current = Some(current.unwrap_or(0).saturating_mul(10).saturating_add((byte - b'0').into()));
        } else if let Some(number) = current.take() {
            numbers.push(number);
        }
    }
    if let Some(number) = current {
        numbers.push(number);
    }
    numbers
}

/// What `text` has between `prefix` and `suffix`. Case matters to no vendor, and Windows ignores it.
pub(crate) fn between<'a>(text: &'a [u8], prefix: &str, suffix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    let (middle, end) = rest.split_at_checked(rest.len().checked_sub(suffix.len())?)?;
    (start.eq_ignore_ascii_case(prefix.as_bytes()) && end.eq_ignore_ascii_case(suffix.as_bytes()))
        .then_some(middle)
}

/// Whether `text`, which need not be UTF-8, holds `part`.
pub(crate) fn contains(text: &[u8], part: &str) -> bool {
    part.is_empty() || text.windows(part.len()).any(|window| window == part.as_bytes())
}

/// The last component of a path, which need not be UTF-8.
pub(crate) fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

pub(crate) fn position(text: &[u8], wanted: u8) -> Option<usize> {
    text.iter().position(|&byte| byte == wanted)
}

/// The lines that are not blank, without a byte order mark or trailing blanks, for any line ending.
pub(crate) fn lines(text: &[u8]) -> Vec<&[u8]> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut lines = Vec::new();
    for line in text.split(|byte| matches!(byte, b'\n' | b'\r')) {
        if !line.trim_ascii_end().is_empty() {
            lines.push(line.trim_ascii_end());
        }
    }
    lines
}
