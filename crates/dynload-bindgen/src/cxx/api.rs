//! The union of all releases: one set of types and methods, with a slot for each layout.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The name and key under which a class's deleting destructor is listed among its methods.
pub(super) const DESTRUCTOR: &str = "~";

/// A set of minor releases, one bit each. The top bit also stands for all later ones.
pub(super) type Minors = u32;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Api {
    /// In order of preference, should two cover one release.
    pub layouts: Vec<Layout>,
    pub aliases: BTreeMap<String, String>,
    pub structs: BTreeMap<String, Struct>,
    pub enums: BTreeMap<String, Enum>,
    pub classes: BTreeMap<String, Class>,
    pub methods: Vec<Method>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Layout {
    pub module: String,
    pub title: String,
    pub major: u32,
    pub minors: Minors,
    /// The newest minor release whose headers were read.
    pub newest: u32,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub(super) struct Struct {
    /// Name and type.
    pub fields: Vec<(String, String)>,
    /// Name, type and value.
    pub constants: Vec<(String, String, String)>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Enum {
    pub inner: String,
    pub constants: Vec<Constant>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Constant {
    pub name: String,
    /// The value, if it means this constant or nothing in every pinned layout.
    pub everywhere: Option<i64>,
    /// The value in each layout that has the constant, by module.
    pub values: BTreeMap<String, i64>,
}

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Class {
    pub base: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Method {
    pub class: String,
    pub key: String,
    /// The Rust name.
    pub name: String,
    pub signature: Signature,
    /// By module.
    pub slots: BTreeMap<String, Slot>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Signature {
    /// Name and type.
    pub parameters: Vec<(String, String)>,
    pub result: Option<String>,
    /// MSVC returns these from a method in a way that no C function can be declared to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub returns_struct: bool,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub(super) struct Slot {
    pub field: u8,
    pub itanium: u8,
    pub msvc: u8,
    pub minors: Minors,
}

impl Signature {
    /// Whether a call made for one suits the other. Names and `const` may change freely.
    pub fn suits(&self, other: &Self) -> bool {
        let types = |signature: &Self| -> Vec<_> {
            let parameters = signature.parameters.iter().map(|(_, ty)| ty.as_str());
            let all = parameters.chain([signature.result.as_deref().unwrap_or("()")]);
            all.map(|ty| ty.replace("*const", "*mut")).collect()
        };
        types(self) == types(other)
    }
}

impl Api {
    /// TOML with one item on each line, so that a diff shows which items changed.
    pub fn to_toml(&self) -> Result<String> {
        let mut arrays = format!("# {}\n", super::emit::NOTICE);
        let mut tables = String::new();
        for (section, value) in toml::Table::try_from(self)? {
            if let Some(items) = value.as_array() {
                writeln!(arrays, "\n{section} = [")?;
                for item in items {
                    writeln!(arrays, "{item},")?;
                }
                writeln!(arrays, "]")?;
            } else if let Some(items) = value.as_table() {
                writeln!(tables, "\n[{section}]")?;
                for (name, item) in items {
                    writeln!(tables, "{name} = {item}")?;
                }
            }
        }
        Ok(arrays + &tables)
    }
}
