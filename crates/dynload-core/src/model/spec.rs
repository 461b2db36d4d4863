//! The data in a library's description.

use super::{Name, Os, Platform};

/// `Description` has a setter for each field, which documents it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub functions: &'static [&'static str],
    pub foreign_symbols: &'static [&'static str],
    pub variable: Option<&'static str>,
    pub root_variables: &'static [&'static str],
    pub renamed: &'static [(&'static str, u32, &'static str)],
    pub stub_marker: Option<&'static str>,
    pub runtime: &'static [Name],
    pub runtime_majors: &'static [(u32, u32)],
    pub version_in_name: bool,
    /// In the order in which [`Os`] lists the systems.
    pub platforms: [Platform; 4],
}

impl Spec {
    pub fn platform(&self, os: Os) -> &Platform {
        &self.platforms[os as usize]
    }
}
