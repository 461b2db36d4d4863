//! Gives each macro a type, by declaring a C constant of that type for clang to evaluate.
//!
//! bindgen by itself makes most macros `u32`, and skips those with a cast.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};
use regex::Regex;

use crate::job::Release;
use crate::recipe::{Module, matches};

/// What the declared constants' names start with.
pub(super) const PREFIX: &str = "dynload_constant_";

/// C source that declares a constant for each macro. A macro that no rule covers stops the
/// generation from pinned headers, and is left out with `lenient`. So is one whose type `is_missing`.
pub(super) fn declarations(
    module: &Module,
    release: &Release,
    lenient: bool,
    is_missing: &dyn Fn(&str) -> bool,
) -> Result<String> {
    let mut text = String::new();
    for header in &module.macro_headers {
        let mut paths = release.include.iter().map(|dir| dir.join(header));
        match paths.find(|path| path.is_file()) {
            Some(path) => text += &String::from_utf8_lossy(&fs::read(path)?),
            None if lenient => {}
            None => None.with_context(|| format!("{header} is not among the pinned headers"))?,
        }
    }
    let comment = Regex::new(r"^\s*/\*+\s*(.*?)\s*(\*/)?\s*$")?;
    let define = Regex::new(r"^\s*#\s*define\s+(\w+)\s+[^\s/]")?;
    let mut source = String::new();
    let mut declared = std::collections::HashSet::new();
    let mut section = None;
    for line in text.lines() {
        if let Some(comment) = comment.captures(line) {
            section = section_type(module, &comment[1], section);
        } else if let Some(name) = define.captures(line).map(|found| found[1].to_owned())
            && !matches(&module.drop, &name)
            && declared.insert(name.clone())
        {
            let by_name = module.constants.iter().find(|(pattern, _)| matches(pattern, &name));
            let declaration = match by_name.map(|(_, ty)| ty).or(section.as_ref()) {
                Some(ty) if ty == "none" || is_missing(ty) => continue,
                Some(ty) if lenient || ty.contains('*') => {
                    format!("static {ty} const {PREFIX}{name} = {name};")
                }
                Some(ty) => format!(
                    "static {ty} const {PREFIX}{name} = {name};\n_Static_assert(({ty}) ({name}) == ({name}) \
                     || ({name}) != ({name}), \"{name} does not fit {ty}: give it another type in `constants`\");"
                ),
                None if lenient => continue,
                None => format!("#error bindgen.toml gives {name} no type, and does not drop it"),
            };
            writeln!(source, "#ifdef {name}\n{declaration}\n#endif")?;
        }
    }
    Ok(source)
}

/// The type of the macros below a comment.
fn section_type(module: &Module, comment: &str, before: Option<String>) -> Option<String> {
    let (pattern, template) = module.sections.iter().find(|(pattern, _)| matches(pattern, comment))?;
    if template == "same" {
        return before;
    }
    Some(pattern.regex.replace(comment, template).into_owned())
}
