//! Where the system's loader looks.
//!
//! Asking it by name would open a file unchecked, and a truncated one kills the process. So its
//! places are searched like any other, and it is asked only for names that they did not have.

use std::ffi::CStr;
use std::path::{Path, PathBuf};

use super::template;
use crate::host::{Host, Os};

pub(crate) const CACHE: &str = "/etc/ld.so.cache";

/// The loader's built-in directories.
pub(crate) fn directories(host: &dyn Host) -> Vec<PathBuf> {
    let templates: &[&str] = match host.os() {
        Os::Linux => &["/usr/lib/{triple}", "/lib/{triple}", "/usr/{lib}", "/{lib}", "/usr/lib", "/lib"],
        Os::Windows => &["$SystemRoot/System32"],
        Os::MacOs => &["/usr/local/lib", "/usr/lib"],
        // An app may open the system's libraries by name only.
        Os::Android => &[],
    };
    template::expand(host, Path::new(""), templates)
}

/// Whether asking the loader for `name` cannot lead it to the current directory.
pub(super) fn may_ask_for(host: &dyn Host, name: &str) -> bool {
    match host.os() {
        // An empty entry in LD_LIBRARY_PATH or in a run path means the current directory.
        Os::Linux | Os::Android => !host.exists(Path::new(name)),
        // dyld tries the current directory for any bare name. Frameworks have a path, but no file.
        Os::MacOs => name.starts_with('/'),
        // Our flags leave the current directory out.
        Os::Windows => true,
    }
}

/// glibc's index of the directories in `ld.so.conf`.
pub(crate) struct Cache(Vec<u8>);

impl Cache {
    const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
    const COUNT_AT: usize = 20;
    const HEADER: usize = 48;
    const ENTRY: usize = 24;

    pub fn read(host: &dyn Host) -> Self {
        let bytes = if host.os() == Os::Linux { host.read(CACHE.as_ref()) } else { None };
        Self(bytes.unwrap_or_default())
    }

    /// The files whose soname is wanted, in the loader's order.
    pub fn find(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<PathBuf> {
        // Before glibc 2.32, a table in an older format comes first.
        let start = self.0.windows(Self::MAGIC.len()).position(|bytes| bytes == Self::MAGIC);
        let table = &self.0[start.unwrap_or(self.0.len())..];
        let number = |at: usize| Some(u32::from_ne_bytes(*table.get(at..)?.first_chunk()?) as usize);
        let text = |at| CStr::from_bytes_until_nul(table.get(number(at)?..)?).ok();
        let count = number(Self::COUNT_AT).unwrap_or(0).min(table.len() / Self::ENTRY);
        let entries = (0..count).map(|index| Self::HEADER + index * Self::ENTRY);
        // An entry is flags, the offsets of the soname and of the path, and hardware bits.
        entries
            .filter(|entry| text(entry + 4).and_then(|name| name.to_str().ok()).is_some_and(wanted))
            .filter_map(|entry| Some(crate::sys::path_from(text(entry + 8)?.to_bytes())))
            .collect()
    }
}
