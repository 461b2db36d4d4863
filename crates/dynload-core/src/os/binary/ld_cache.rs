//! glibc's index of the directories in `ld.so.conf`.

use std::ffi::CStr;
use std::path::PathBuf;

use crate::os::path_from;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const COUNT_AT: usize = 20;
const HEADER: usize = 48;
/// An entry is flags, the offsets of the soname and of the path, a gap, and the hardware bits.
const ENTRY: usize = 24;

#[derive(Default)]
pub(crate) struct LdCache(pub Vec<u8>);

pub(crate) struct Entry<'a> {
    pub soname: &'a [u8],
    pub file: PathBuf,
    /// Whether the file is a build for certain processors, which only the loader can judge.
    pub needs_hardware: bool,
}

impl LdCache {
    pub const PATH: &str = "/etc/ld.so.cache";

    /// Whether there is a cache, in the format of glibc 2.32 and later.
    pub fn is_current(&self) -> bool {
        self.0.starts_with(MAGIC)
    }

    /// The entries whose soname starts with `prefix`, in the loader's order.
    pub fn starting_with(&self, prefix: &str) -> Vec<Entry<'_>> {
        // Before glibc 2.32, a table in an older format comes first.
        let mut table = &self.0[..];
        while !table.is_empty() && !table.starts_with(MAGIC) {
            table = &table[1..];
        }
        let mut entries = Vec::new();
        for index in 0..number(table, COUNT_AT).unwrap_or(0).min(table.len() / ENTRY) {
            if let Some(entry) = entry(table, HEADER + index * ENTRY, prefix) {
                entries.push(entry);
            }
        }
        entries
    }
}

fn entry<'a>(table: &'a [u8], at: usize, prefix: &str) -> Option<Entry<'a>> {
    let soname = table.get(number(table, at + 4)?..)?;
    if !soname.starts_with(prefix.as_bytes()) {
        return None;
    }
    let file = table.get(number(table, at + 8)?..)?;
    Some(Entry {
        soname: CStr::from_bytes_until_nul(soname).ok()?.to_bytes(),
        file: path_from(CStr::from_bytes_until_nul(file).ok()?.to_bytes()),
        needs_hardware: number(table, at + 16)? != 0 || number(table, at + 20)? != 0,
    })
}

fn number(table: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*table.get(at..)?.first_chunk()?) as usize)
}
