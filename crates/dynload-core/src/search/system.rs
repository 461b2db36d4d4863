//! Where the system's loader looks.
//!
//! Asking it by name would open a file unchecked, and a truncated one kills the process. So its
//! places are searched like any other, and it is asked only for names that they did not have.

use std::ffi::CStr;
use std::path::Path;

use crate::host::{Host, Os};
use crate::name::find;
use crate::paths::Paths;

pub(crate) const CACHE: &str = "/etc/ld.so.cache";

/// The loader's built-in directories.
pub(crate) fn directories(host: &dyn Host) -> Paths {
    let templates: &[&str] = match host.os() {
        Os::Linux => &["/usr/lib/{triple}", "/lib/{triple}", "/usr/{lib}", "/{lib}", "/usr/lib", "/lib"],
        Os::Windows => &["$SystemRoot/System32"],
        Os::MacOs => &["/usr/local/lib", "/usr/lib"],
        // An app may open the system's libraries by name only.
        Os::Android => &[],
    };
    let mut dirs = Paths::default();
    dirs.expand(host, "".as_ref(), templates);
    dirs
}

/// Whether asking the loader for `name` cannot lead it to the current directory.
pub(super) fn may_ask_for(host: &dyn Host, name: &Path) -> bool {
    match host.os() {
        // An empty entry in LD_LIBRARY_PATH or in a run path means the current directory.
        Os::Linux | Os::Android => !host.exists(name),
        // dyld tries the current directory for any bare name. Frameworks have a path, but no file.
        Os::MacOs => name.has_root(),
        // Our flags leave the current directory out.
        Os::Windows => true,
    }
}

/// The directories in the loader's variable.
#[inline(never)]
pub(crate) fn loader_path(host: &dyn Host) -> Paths {
    let (os, origin) = (host.os(), host.programs().first().and_then(|program| program.parent()));
    // PATH is set for finding programs, so "." in it is no request for libraries.
    os.split(&host.var(os.loader_variable()).unwrap_or_default(), origin, os != Os::Windows)
}

/// glibc's index of the directories in `ld.so.conf`.
pub(crate) struct Cache(Vec<u8>);

impl Cache {
    const MAGIC: &str = "glibc-ld.so.cache1.1";
    const COUNT_AT: usize = 20;
    const HEADER: usize = 48;
    const ENTRY: usize = 24;

    pub fn read(host: &dyn Host) -> Self {
        Self(if host.os() == Os::Linux { host.read(CACHE.as_ref()) } else { Vec::new() })
    }

    /// Whether there is a cache, in the format of glibc 2.32 and later.
    pub fn is_known(&self) -> bool {
        self.0.starts_with(Self::MAGIC.as_bytes())
    }

    /// The files whose soname is wanted, in the loader's order.
    #[inline(never)]
    pub fn find(&self, wanted: &dyn Fn(&[u8]) -> bool) -> Paths {
        // Before glibc 2.32, a table in an older format comes first.
        let table = &self.0[find(&self.0, Self::MAGIC).unwrap_or(self.0.len())..];
        let number = |at: usize| Some(u32::from_ne_bytes(*table.get(at..)?.first_chunk()?) as usize);
        let text = |at| Some(CStr::from_bytes_until_nul(table.get(number(at)?..)?).ok()?.to_bytes());
        let mut files = Paths::default();
        for index in 0..number(Self::COUNT_AT).unwrap_or(0).min(table.len() / Self::ENTRY) {
            // An entry is flags, the offsets of the soname and of the path, and hardware bits.
            let entry = Self::HEADER + index * Self::ENTRY;
            if text(entry + 4).is_some_and(wanted)
                && let Some(path) = text(entry + 8)
            {
                files.push(crate::sys::path_from(path));
            }
        }
        files
    }
}
