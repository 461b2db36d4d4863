//! What a vendor crate knows of its library.

use crate::hooks::{Hooks, NoHooks};
use crate::model::{Name, Os, Platform, Spec};

/// A library on every operating system. It exists on none until it is given a [`Platform`] for one.
#[derive(Clone, Copy)]
#[must_use]
pub struct Description {
    pub(crate) spec: Spec,
    pub(crate) hooks: &'static dyn Hooks,
}

impl Description {
    /// A library with its name in messages, and the generated list of its functions.
    ///
    /// A file that exports none of those is another library. One that the process has loaded, and that
    /// defines three quarters of them and at least three, is this library whatever it is called.
    pub const fn new(name: &'static str, functions: &'static [&'static str]) -> Self {
        let spec = Spec {
            name,
            functions,
            foreign_symbols: &[],
            variable: None,
            root_variables: &[],
            renamed: &[],
            stub_marker: None,
            runtime: &[],
            runtime_majors: &[],
            version_in_name: false,
            platforms: [Platform::NONE; 4],
        };
        Self { spec, hooks: &NoHooks }
    }

    /// The library on one system.
    pub const fn on(mut self, os: Os, platform: Platform) -> Self {
        self.spec.platforms[os as usize] = platform;
        self
    }

    /// The variable by which a user replaces the search, such as `CUFFT_DYN_PATH`.
    pub const fn variable(mut self, variable: &'static str) -> Self {
        self.spec.variable = Some(variable);
        self
    }

    /// The vendor's variables that name the root of an install.
    pub const fn root_variables(mut self, variables: &'static [&'static str]) -> Self {
        self.spec.root_variables = variables;
        self
    }

    /// Symbols that give away another library with the same functions, as `DftiCommitDescriptor` tells
    /// MKL from FFTW. A loaded file that defines one does not count, unless it has this library's name.
    pub const fn foreign_symbols(mut self, symbols: &'static [&'static str]) -> Self {
        self.spec.foreign_symbols = symbols;
        self
    }

    /// Functions that older releases export under another name. Each has its bound name, the first
    /// major release that exports it so, and its export before that.
    pub const fn renamed(mut self, renamed: &'static [(&'static str, u32, &'static str)]) -> Self {
        self.spec.renamed = renamed;
        self
    }

    /// Text that only the vendor's link-time stubs contain.
    pub const fn stub_marker(mut self, text: &'static str) -> Self {
        self.spec.stub_marker = Some(text);
        self
    }

    /// A runtime whose release, if the process has loaded one, is preferred to the newest: its
    /// file names on any system, and each of its majors with the library's that goes with it.
    pub const fn follows(mut self, runtime: &'static [Name], majors: &'static [(u32, u32)]) -> Self {
        self.spec.runtime = runtime;
        self.spec.runtime_majors = majors;
        self
    }

    /// Says that the numbers in the files' names are the start of the version, as in
    /// `libcufft.so.11.2.1` but not in `libOpenCL.so.1`. A copy that is too old is then never opened.
    pub const fn version_in_name(mut self) -> Self {
        self.spec.version_in_name = true;
        self
    }

    /// The vendor crate's own code for choosing and starting a copy. It replaces any earlier hooks.
    pub const fn hooks(mut self, hooks: &'static dyn Hooks) -> Self {
        self.hooks = hooks;
        self
    }
}
