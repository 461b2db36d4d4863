//! Where a library lies on one operating system.

use super::{Name, Os};

/// One step of the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Copies that the process has loaded.
    Resident,
    /// The program's own directory.
    Executable,
    /// `LD_LIBRARY_PATH`, `PATH` or `DYLD_LIBRARY_PATH`.
    LoaderPath,
    /// The Python environments that the process runs in.
    Python,
    /// The conda environment that holds the program, and the active one.
    Conda,
    /// The installs that the vendor's variables name.
    VendorRoots,
    /// Where the system's loader would look.
    System,
    /// The installs of [`Platform::programs`], [`Platform::well_known`], and then the Python installs
    /// that are not virtual environments.
    WellKnown,
}

/// A library on one operating system.
///
/// Directories are written as templates, with `/` on every system. A component may hold one `*`,
/// whose matches are taken highest version first, or be one of these:
///
/// | Component | Stands for |
/// |---|---|
/// | `$NAME` | That variable's value |
/// | `{lib}` | `lib64` on 64-bit targets, else `lib` |
/// | `{self}` | The name of the directory that the template starts from |
/// | `{triple}` | Debian's name for the target, such as `x86_64-linux-gnu` |
/// | `{cpu}` | Windows's names for the processor: `x64` and `x86_64`, or `arm64` and `aarch64` |
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Platform {
    pub(crate) names: &'static [Name],
    pub(crate) order: &'static [Step],
    pub(crate) wheels: &'static [&'static str],
    pub(crate) wheel_data: &'static [&'static str],
    pub(crate) below_root: &'static [&'static str],
    pub(crate) well_known: &'static [&'static str],
    pub(crate) programs: &'static [&'static str],
    pub(crate) siblings: &'static [(&'static str, &'static str)],
    pub(crate) opens_later: &'static [(u32, &'static str)],
    pub(crate) companions_open_later: &'static [(u32, &'static str)],
    pub(crate) advice: fn() -> String,
}

impl Platform {
    /// No names and no directories. For a library that installs like most, start from
    /// [`usual`](Self::usual).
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
        programs: &[],
        siblings: &[],
        opens_later: &[],
        companions_open_later: &[],
        advice: || "install it".into(),
    };

    /// The places where most libraries install on a system: below a conda environment, a Python
    /// prefix or a root variable, and where the system's package managers put them. It still needs
    /// [`names`](Self::names).
    pub const fn usual(os: Os) -> Self {
        let unix = Self::NONE.wheel_data(&["lib"]).below_root(&["lib", "lib64", "lib/{triple}"]);
        match os {
            Os::Linux => unix.well_known(&[
                "/usr/local",
                "/home/linuxbrew/.linuxbrew",
                "/run/current-system/sw", // NixOS
                "$HOME/.nix-profile",
            ]),
            // Homebrew, and MacPorts
            Os::MacOs => unix.well_known(&["/opt/homebrew", "/usr/local", "/opt/local"]),
            Os::Windows => Self::NONE.wheel_data(&["Library/bin"]).below_root(&["bin", "bin/{cpu}", "lib"]),
            Os::Android => Self::NONE,
        }
    }

    /// Its file names, best first.
    pub const fn names(self, names: &'static [Name]) -> Self {
        Self { names, ..self }
    }

    /// The order of the search, if it is not that in which [`Step`] lists them.
    pub const fn order(self, order: &'static [Step]) -> Self {
        Self { order, ..self }
    }

    /// Its directories below `site-packages`.
    pub const fn wheels(self, wheels: &'static [&'static str]) -> Self {
        Self { wheels, ..self }
    }

    /// Its directories below Python's prefix, if its wheel installs there.
    pub const fn wheel_data(self, wheel_data: &'static [&'static str]) -> Self {
        Self { wheel_data, ..self }
    }

    /// Its directories below the root of an install, which is itself searched too.
    pub const fn below_root(self, below_root: &'static [&'static str]) -> Self {
        Self { below_root, ..self }
    }

    /// Roots where installers put it.
    pub const fn well_known(self, well_known: &'static [&'static str]) -> Self {
        Self { well_known, ..self }
    }

    /// Programs that come with it, such as `nvcc`. One on `PATH` lies in the `bin` of an install.
    pub const fn programs(self, programs: &'static [&'static str]) -> Self {
        Self { programs, ..self }
    }

    /// The rest of an install, where its dependencies may be. If the library lies below a directory
    /// that matches a pair's first template, the second is taken from that directory's parent.
    pub const fn siblings(self, siblings: &'static [(&'static str, &'static str)]) -> Self {
        Self { siblings, ..self }
    }

    /// Files that the given major release opens by name when it needs them. They may be absent.
    /// One that is in the install is loaded with the library, unless the loader would take that very file.
    /// So this is also the place for a dependency that must not come from another install.
    pub const fn opens_later(self, opens_later: &'static [(u32, &'static str)]) -> Self {
        Self { opens_later, ..self }
    }

    /// Files that those in turn open by name. The library's run path does not help them, so one that
    /// is in the install is loaded with it.
    pub const fn companions_open_later(self, files: &'static [(u32, &'static str)]) -> Self {
        Self { companions_open_later: files, ..self }
    }

    /// How to get it on this machine: a clause that follows "To fix it, ". It is asked for only when
    /// an error is printed, so it must not load a library.
    pub const fn advice(self, advice: fn() -> String) -> Self {
        Self { advice, ..self }
    }
}
