//! Which drivers an OpenCL loader would start, judged from files: asking the loader would start them all.
//!
//! On Linux each loader reads `.icd` files from a directory that is compiled into it, and conda's is
//! not the system's. On Windows they all read the registry, so none is better than another.

mod hardware;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use dynload_core::vendor::{Hooks, Install, Os, Verdict};

/// Prefers a loader that has a driver.
pub(crate) struct NeedsADriver;

// SAFETY: it names no file and no address.
unsafe impl Hooks for NeedsADriver {
    fn check(&self, copy: &Install) -> Verdict {
        let Some(registry) = Registry::of(copy) else { return Verdict::Valid };
        let mut problems = String::new();
        for entry in &registry.entries {
            match entry.problem(copy) {
                Some(problem) => problems += &format!(" ({}: {problem})", entry.source),
                None => return Verdict::Valid,
            }
        }
        Verdict::LastResort(format!(
            "no driver that works is registered with it in {}{problems}; install your GPU's driver, or PoCL \
             to run on the CPU",
            registry.location.display()
        ))
    }
}

/// What one loader reads to find its drivers.
pub struct Registry {
    /// The directory of `.icd` files, or the one file or driver that ocl-icd takes in its place.
    pub location: PathBuf,
    /// The variable that chose the location, if any did.
    pub variable: Option<&'static str>,
    /// Whether the loader is Khronos's or a vendor's build of it, and not ocl-icd.
    pub is_khronos: bool,
    /// The drivers that it would try.
    pub entries: Vec<Entry>,
}

/// One driver that a loader would try.
pub struct Entry {
    /// What names the driver.
    pub source: Source,
    /// The driver's path or name, as the loader reads it.
    pub driver: PathBuf,
}

/// What names a driver.
pub enum Source {
    /// An `.icd` file.
    File(PathBuf),
    /// A variable.
    Variable(&'static str),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(f),
            Self::Variable(name) => f.write_str(name),
        }
    }
}

impl Registry {
    /// `None` outside Linux, for a driver in a loader's place, and for a loader that we do not understand.
    pub fn of(loader: &Install) -> Option<Self> {
        /// No loader is larger.
        const LARGEST: u64 = 4 << 20;
        const FILENAMES: &str = "OCL_ICD_FILENAMES";
        if Os::CURRENT != Os::Linux {
            return None;
        }
        let code = read(loader.file(), LARGEST);
        let strings: Vec<&[u8]> =
            code.split(|byte| *byte == 0).filter(|it| it.len() >= "OCL_ICD_".len()).collect();
        let has = |end: &str| strings.iter().find(|string| string.ends_with(end.as_bytes()));
        // Machine code may come right before the directory's text.
        let text = has("/OpenCL/vendors").or(has("/OpenCL/vendors/"))?.utf8_chunks().last()?.valid();
        let built_in = &text[text.find('/')?..];

        // Each kind of loader knows other variables, and has the names of its own among its strings.
        let value = |name| env::var_os(name).filter(|_| has(name).is_some());
        let is_khronos = has(FILENAMES).is_some();
        let mut registry =
            Self { location: built_in.into(), variable: None, is_khronos, entries: Vec::new() };
        for name in ["OPENCL_VENDOR_PATH", "OCL_ICD_VENDORS"] {
            // Only Khronos's loader takes an empty value literally.
            if let Some(value) = value(name).filter(|value| is_khronos || !value.is_empty()) {
                (registry.location, registry.variable) = (registry.resolve(name, value), Some(name));
            }
        }
        for driver in env::split_paths(&value(FILENAMES).unwrap_or_default()) {
            if !driver.as_os_str().is_empty() {
                registry.entries.push(Entry { source: Source::Variable(FILENAMES), driver });
            }
        }
        registry.read_location();
        Some(registry)
    }

    /// ocl-icd looks for an `.icd` file with a bare name in its directory first.
    fn resolve(&self, variable: &str, value: OsString) -> PathBuf {
        let in_directory = self.location.join(&value);
        let is_bare_name = variable == "OCL_ICD_VENDORS" && Path::new(&value).file_name() == Some(&value);
        if !self.is_khronos && is_bare_name && in_directory.is_file() { in_directory } else { value.into() }
    }

    fn read_location(&mut self) {
        let is_icd = |file: &Path| file.extension() == Some(OsStr::new("icd"));
        match (fs::read_dir(&self.location), self.variable) {
            (Ok(files), _) => {
                let files = files.flatten().map(|entry| entry.path());
                self.entries.extend(files.filter(|file| is_icd(file)).map(Entry::in_file));
            }
            // Only ocl-icd takes an `.icd` file or a driver in place of a directory.
            (Err(_), Some(_)) if !self.is_khronos && is_icd(&self.location) => {
                self.entries.push(Entry::in_file(self.location.clone()));
            }
            (Err(_), Some(variable)) if !self.is_khronos => {
                self.entries
                    .push(Entry { source: Source::Variable(variable), driver: self.location.clone() });
            }
            (Err(_), _) => {}
        }
    }
}

impl Entry {
    /// Loaders strip one `\n` and nothing else, so a file with CRLF names a driver that does not exist.
    fn in_file(file: PathBuf) -> Self {
        const LONGEST: u64 = 4 << 10;
        let text = read(&file, LONGEST);
        let name = text.strip_suffix(b"\n").unwrap_or(&text);
        #[cfg(unix)]
        let driver = <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
        #[cfg(not(unix))]
        let driver = String::from_utf8_lossy(name).into_owned().into();
        Self { source: Source::File(file), driver }
    }

    /// The driver's file, as the loader would find it.
    ///
    /// # Errors
    /// If there is none, or only a broken one.
    pub fn file(&self, loader: &Install) -> Result<PathBuf, dynload_core::vendor::Reason> {
        match self.driver.to_str() {
            Some(name) if !name.contains('/') => loader.find(name),
            _ => Ok(self.driver.clone()),
        }
    }

    /// Why the driver cannot give a device, as far as files tell.
    pub fn problem(&self, loader: &Install) -> Option<String> {
        if self.driver.as_os_str().is_empty() {
            return Some("it names no driver, or cannot be read".into());
        }
        let driver = self.driver.display();
        match self.file(loader).and_then(|file| loader.check_with_dependencies(&file)) {
            Err(reason) => Some(format!("it names `{driver}`, and {reason}")),
            Ok(()) => hardware::lack(&self.driver).map(|lack| format!("it names `{driver}`, and {lack}")),
        }
    }
}

/// The start of a regular file, or nothing.
fn read(file: &Path, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    if file.is_file() {
        let _ = File::open(file).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    }
    bytes
}
