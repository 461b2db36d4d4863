//! A vendor crate's `bindgen.toml`. Every pattern is a regular expression for a whole name.
#![allow(missing_docs, reason = "the README is the reference")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The library's name in docs and messages.
    pub name: String,
    pub machine: Option<Machine>,
    pub module: Vec<Module>,
    /// Present if the library has C++ classes.
    pub(crate) cxx: Option<crate::cxx::Recipe>,
}

/// How `buildtime-bindgen` finds the headers.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Machine {
    /// A vendor header that marks the right directory.
    pub header: String,
    /// Our variable, a list of include directories.
    pub variable: String,
    /// The vendor's variables for the root of an install. The search at run time gets them as
    /// `ROOT_VARIABLES`.
    pub root_variables: Vec<String>,
    /// Names for pkg-config. Versioned ones, such as `cufft-12.4`, are found too.
    pub pkg_config: Vec<String>,
    /// Roots to try when nothing else names one.
    #[serde(default)]
    pub default_roots: Vec<String>,
}

/// One generated file, with the functions of one shared library.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Module {
    /// The file's name, without `.rs`.
    pub name: String,
    /// The wrapper header, from the crate's directory. `{headers}` stands for `headers/`.
    pub header: String,
    /// More arguments for clang. `{headers}` stands for `headers/`, and `{crate}` for the crate.
    #[serde(default)]
    pub clang_args: Vec<String>,
    /// The `Library` static that the functions come from, if not `crate::LIBRARY`.
    pub library: Option<String>,
    /// The ABI of functions and callbacks, if not `C`.
    pub abi: Option<String>,
    pub functions: Pattern,
    /// Types to bind even though no function names them.
    pub types: Option<Pattern>,
    /// Types that the crate defines elsewhere, and `imports` brings in.
    pub foreign_types: Option<Pattern>,
    #[serde(default)]
    pub imports: Vec<String>,
    /// Names to leave out: sentinels, and the headers' own versions.
    pub drop: Option<Pattern>,
    /// Enums and integer typedefs that are statuses.
    #[serde(default)]
    pub statuses: Vec<String>,
    /// Vendor headers whose macros become constants.
    #[serde(default)]
    pub macro_headers: Vec<String>,
    /// Each macro's C type, by its name, or `none` for one that is no constant. The first match holds.
    #[serde(default)]
    pub constants: Vec<(Pattern, String)>,
    /// The C type of the other macros, by the comment above them. `$1` is the pattern's first
    /// group, and `same` keeps the type of the comment before.
    #[serde(default)]
    pub sections: Vec<(Pattern, String)>,
    #[serde(default)]
    pub retype: Vec<Retype>,
    /// Functions to bind under another name, in place of any that has that name.
    #[serde(default)]
    pub rename: BTreeMap<String, String>,
    /// Names whose meaning differs between releases, and for which the newest one's holds.
    pub newest_wins: Option<Pattern>,
    /// Functions that are no exports, and become the fields of `Extensions`.
    pub extensions: Option<Pattern>,
    pub feature: Option<Feature>,
    /// Records whose unnamed unions are bound as their first members alone.
    pub first_member: Option<Pattern>,
    /// Structs that are complex numbers.
    pub complex: Option<Pattern>,
    /// Names for a function's first parameters. The first match holds.
    #[serde(default)]
    pub parameters: Vec<(Pattern, Vec<String>)>,
    /// The address of a function's page. The first match holds.
    #[serde(default)]
    pub links: Vec<(Pattern, String)>,
    /// More paragraphs for a function's documentation. Every match counts.
    #[serde(default)]
    pub notes: Vec<(Pattern, String)>,
}

/// A Cargo feature for what the newest headers declare only when a macro is defined.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feature {
    pub name: String,
    pub define: String,
}

/// Gives a type of its own to what C passes as a plain integer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retype {
    pub functions: Pattern,
    /// Parameter names, or `return`.
    pub at: Pattern,
    pub from: String,
    pub to: String,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub source: String,
    pub regex: Regex,
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        Ok(Self { regex: Regex::new(&format!("^(?:{source})$"))?, source })
    }
}

/// Whether there is a pattern, and it matches.
pub(crate) fn matches<'a>(pattern: impl Into<Option<&'a Pattern>>, name: &str) -> bool {
    pattern.into().is_some_and(|pattern| pattern.regex.is_match(name))
}

impl Module {
    /// Where the wrapper header is.
    pub fn wrapper(&self, crate_dir: &Path) -> PathBuf {
        crate_dir.join(self.header.replace("{headers}", dynload_headers::DIR))
    }
}

impl Recipe {
    /// Whether the library has C++ classes.
    pub fn has_classes(&self) -> bool {
        self.cxx.is_some()
    }

    pub fn read(crate_dir: &Path) -> Result<Self> {
        let path = crate_dir.join("bindgen.toml");
        let read = || anyhow::Ok(toml::from_str(&fs::read_to_string(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
