//! Reads an install's release from its files, without running any of them.
//!
//! No name tells it: `libmkl_rt.so.2` is any release from 2022 to 2025. A compiler's mark or a DLL's version
//! resource only tells two builds apart. The numbers stand only in the first instructions of the function
//! that reports them.

#[cfg_attr(not(windows), path = "elf.rs")]
#[cfg_attr(windows, path = "pe.rs")]
mod format;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use dynload_core::Version;
use dynload_core::vendor::{Install, check};

use crate::parts::{CORE, Parts};
use crate::problem::Problem;

const REPORTER: &str = "mkl_serv_get_version";
const YEARS: std::ops::Range<u32> = 2017..2100;
/// Enough for the stores of all four numbers.
const START: u64 = 96;

/// The version that `MKL_Get_Version` would give.
pub(crate) fn of_install(install: &Install) -> Option<Version> {
    // A library with no parts has the core linked into it.
    of_core(&Parts::of(install).map_or_else(|| install.file().into(), |parts| parts.path(CORE)))
}

/// Fails if one of these parts is from another build than the core, as after pip has installed over conda.
pub(crate) fn require_one_build(parts: &Parts<'_>, names: &[String]) -> Result<(), Problem> {
    let core = parts.path(CORE);
    let Some(of_core) = build_mark(&core) else { return Ok(()) };
    for part in names.iter().filter(|name| *name != CORE).map(|name| parts.path(name)) {
        if build_mark(&part).is_some_and(|mark| mark.contradicts(&of_core)) {
            return Err(Problem::MixedReleases { part, core });
        }
    }
    Ok(())
}

/// Whether [`require_one_build`] can tell this install's release from every other.
pub(crate) fn build_marks_tell(parts: &Parts<'_>) -> bool {
    build_mark(&parts.path(CORE)).is_some_and(|mark| mark.is_unique())
}

fn build_mark(path: &Path) -> Option<format::BuildMark> {
    format::Image::new(&File::open(path).ok()?)?.build_mark()
}

fn of_core(path: &Path) -> Option<Version> {
    check(path).ok()?;
    let file = File::open(path).ok()?;
    let image = format::Image::new(&file)?;
    let start = image.address_of(REPORTER)?;
    let at = |address, length| read(&file, image.offset_of(address)?, length);
    let code = at(start, START)?;
    stored(&code).or_else(|| {
        let (distance, length) = constant(&code)?;
        copied(&at(start.checked_add_signed(distance)?, length)?)
    })
}

/// The numbers of code that stores each into an `MKLVersion`: the year, and at offsets 8 and 12 the
/// update and the patch. A zero may be stored in any way, or not at all.
fn stored(code: &[u8]) -> Option<Version> {
    const STORE: u8 = 0xc7;
    // The opcode, up to three bytes that say where to, and the number.
    let is_stored = |at: usize| code[at.saturating_sub(4)..at.saturating_sub(1)].contains(&STORE);
    let mut numbers =
        (0..code.len()).filter(|at| is_stored(*at)).filter_map(|at| Some((at, number(code, at)?)));
    let (_, year) = numbers.find(|(_, number)| YEARS.contains(number))?;
    let numbers: Vec<_> = numbers.filter(|(_, number)| *number < 100).collect();
    let field =
        |offset| numbers.iter().find(|(at, _)| code[at - 1] == offset).map_or(0, |(_, number)| *number);
    Some(Version::new(year, field(8), field(12)))
}

/// For code that copies the numbers from a constant, how far from the code's start that lies, and its length.
fn constant(code: &[u8]) -> Option<(i64, u64)> {
    // `movups` or `movaps` into `xmm0`, from a distance that is counted from the next instruction.
    let at = code.windows(4).position(|bytes| matches!(bytes, [_, 0x0f, 0x10 | 0x28, 0x05]))?;
    // With this prefix it is `movss`, which takes only the year and leaves zeros.
    let length = if code[at] == 0xf3 { 4 } else { 16 };
    Some((at as i64 + 8 + i64::from(number(code, at + 4)?.cast_signed()), length))
}

fn copied(numbers: &[u8]) -> Option<Version> {
    let year = number(numbers, 0).filter(|year| YEARS.contains(year))?;
    let [update, patch] = [8, 12].map(|at| number(numbers, at).unwrap_or(0));
    (update < 100 && patch < 100).then(|| Version::new(year, update, patch))
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// As many of these bytes as the file has.
fn read(mut file: &File, offset: u64, length: u64) -> Option<Vec<u8>> {
    /// The core's largest table has less than 2 MiB, whatever a damaged header claims.
    const LONGEST: u64 = 16 << 20;
    let mut bytes = Vec::with_capacity(length.min(LONGEST) as usize);
    file.seek(SeekFrom::Start(offset)).ok()?;
    file.take(length.min(LONGEST)).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compilers write the stores in ways that the pinned releases do not all show.
    #[test]
    fn a_zero_may_be_stored_in_any_way() {
        let year = [0xc7, 0x45, 0, 0xe8, 7, 0, 0]; // mov dword [rbp], 2024
        let year_and_minor = [0x48, 0xc7, 0x07, 0xe8, 7, 0, 0]; // mov qword [rdi], 2024
        let zeros = [0x89, 0x45, 4, 0x89, 0x45, 8]; // mov [rbp + 4], eax; mov [rbp + 8], eax
        let update_and_patch = [0xc7, 0x47, 8, 2, 0, 0, 0, 0xc7, 0x47, 12, 1, 0, 0, 0];
        assert_eq!(stored(&[&year[..], &zeros].concat()), Some(Version::new(2024, 0, 0)));
        assert_eq!(
            stored(&[&year_and_minor[..], &update_and_patch].concat()),
            Some(Version::new(2024, 2, 1))
        );
        assert_eq!(stored(&update_and_patch), None);
        assert_eq!(stored(&year[..6]), None);
    }

    /// MKL 2026.0 loads only the year, and unrelated bytes follow it.
    #[test]
    fn a_constant_may_hold_only_the_year() {
        assert_eq!(constant(&[0xfb, 0xf3, 0x0f, 0x10, 0x05, 100, 0, 0, 0]), Some((109, 4)));
        assert_eq!(constant(&[0xfb, 0x0f, 0x28, 0x05, 100, 0, 0, 0]), Some((108, 16)));
        assert_eq!(copied(&2026_u32.to_le_bytes()), Some(Version::new(2026, 0, 0)));
        assert_eq!(copied(&[&2026_u32.to_le_bytes()[..], &[0xfc; 12]].concat()), None);
    }
}
