//! What a vendor crate knows of its library, as data.
//!
//! Directories are written as templates, with `/` on every system. A component may hold one
//! `*` (matches are taken highest version first), or be `$VARIABLE`, `{lib}` (`lib64` on
//! 64-bit targets, else `lib`) or `{triple}` (Debian's, such as `x86_64-linux-gnu`).

use crate::host::Os;
use crate::install::Install;
use crate::library::Library;
use crate::name::Name;
use crate::{Error, Loaded, Version};

/// One step of the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Copies that the process has loaded.
    Resident,
    /// The program's own directory.
    Executable,
    /// `LD_LIBRARY_PATH`, `PATH` or `DYLD_LIBRARY_PATH`.
    LoaderPath,
    /// The active Python environment.
    Python,
    /// The active conda environment.
    Conda,
    /// The installs that [`Description::root_variables`] name.
    VendorRoots,
    /// Where the system's loader would look.
    System,
    /// [`Platform::well_known`], then the Python installs that are not virtual environments.
    WellKnown,
}

/// A library on one operating system.
#[derive(Clone, Copy)]
pub struct Platform {
    /// Its file names, best first. None where the vendor does not ship it.
    pub names: &'static [Name],
    /// The order of the search.
    pub order: &'static [Step],
    /// Its directories below `site-packages`.
    pub wheels: &'static [&'static str],
    /// Its directory below the prefix, if its wheel installs there and not into `site-packages`.
    pub wheel_data: &'static [&'static str],
    /// Its directories below the root of an install, which is itself searched too.
    pub below_root: &'static [&'static str],
    /// Roots where installers put it.
    pub well_known: &'static [&'static str],
    /// The rest of an install. Where the library lies below a directory that matches the
    /// first template, the second is taken from that directory's parent.
    pub siblings: &'static [(&'static str, &'static str)],
    /// Files that the given major release opens by name when it needs them. They may be absent.
    pub opens_later: &'static [(u32, &'static str)],
    /// How to get it: a clause that follows "To fix it, ".
    pub install: &'static str,
}

impl Platform {
    /// A system that the library does not exist for, and the base for the others.
    pub const NONE: Self = Self {
        names: &[],
        order: &[
            Step::Resident,
            Step::Executable,
            Step::LoaderPath,
            Step::Python,
            Step::Conda,
            Step::VendorRoots,
            Step::System,
            Step::WellKnown,
        ],
        wheels: &[],
        wheel_data: &[],
        below_root: &[],
        well_known: &[],
        siblings: &[],
        opens_later: &[],
        install: "",
    };
}

/// A runtime whose release, if the process has loaded one, picks ours.
#[derive(Clone, Copy)]
pub struct Follows {
    /// The runtime's file names, on any system.
    pub runtime: &'static [Name],
    /// Each major of the runtime, with the major of ours that goes with it.
    pub majors: &'static [(u32, u32)],
}

/// A function that older releases export under another name.
pub struct Renamed {
    /// The name that we give it, and that releases export from `since` on.
    pub function: &'static str,
    /// The first major release that exports it under that name.
    pub since: u32,
    /// Its export in the releases before.
    pub before: &'static str,
}

/// Refuses an install before it is opened, with the reason.
pub type Inspect = fn(&Install) -> Result<(), String>;

/// Runs before the named function is first handed out.
pub type BeforeUse = fn(&'static Loaded, &str) -> Result<(), Error>;

/// A library on every operating system.
#[derive(Clone, Copy)]
pub struct Description {
    /// Its name in messages.
    pub name: &'static str,
    /// The variable that overrides the search.
    pub variable: &'static str,
    /// The vendor's variables that name the root of an install.
    pub root_variables: &'static [&'static str],
    /// The functions that are bound. A file that exports none of them is another library.
    pub functions: &'static [&'static str],
    /// Functions whose export depends on the release.
    pub renamed: &'static [Renamed],
    /// Text that only the vendor's link-time stubs contain.
    pub stub_marker: Option<&'static str>,
    /// The runtime whose release is preferred to the newest.
    pub follows: Option<Follows>,
    /// The library whose install and major release this one must come from.
    pub part_of: Option<&'static Library>,
    /// Asks the library for its version. Use [`Loaded::export`], not the generated statics.
    pub version: fn(&Loaded) -> Option<Version>,
    /// Checks what the file itself does not tell.
    pub inspect: Option<Inspect>,
    /// Does what must wait until the library is used.
    pub before_use: Option<BeforeUse>,
    /// The library on Linux and other ELF systems.
    pub linux: Platform,
    /// The library on Windows.
    pub windows: Platform,
    /// The library on macOS.
    pub macos: Platform,
    /// The library on Android.
    pub android: Platform,
}

impl Description {
    /// The base that descriptions fill in.
    pub const EMPTY: Self = Self {
        name: "",
        variable: "",
        root_variables: &[],
        functions: &[],
        renamed: &[],
        stub_marker: None,
        follows: None,
        part_of: None,
        version: |_| None,
        inspect: None,
        before_use: None,
        linux: Platform::NONE,
        windows: Platform::NONE,
        macos: Platform::NONE,
        android: Platform::NONE,
    };

    /// The part for one system.
    pub fn on(&self, os: Os) -> &Platform {
        match os {
            Os::Linux => &self.linux,
            Os::Windows => &self.windows,
            Os::MacOs => &self.macos,
            Os::Android => &self.android,
        }
    }
}
