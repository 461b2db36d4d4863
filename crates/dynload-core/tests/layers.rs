//! Each layer of the core imports only those above it, and only `os` has a `cfg`.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 17] = [
    "model",
    "os",
    "host",
    "python",
    "error",
    "install",
    "hooks",
    "description",
    "loaded",
    "pipeline",
    "library",
    "finder",
    "symbol",
    "macros",
    "process",
    "testing",
    "manual",
];

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

/// Each source file but `lib.rs`: its path below `src`, its layer's number, and its code.
fn sources() -> Vec<(PathBuf, usize, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let source = |file: PathBuf| {
        let below = file.strip_prefix(&src).unwrap().to_owned();
        let top = Path::new(below.iter().next().unwrap()).file_stem().unwrap();
        let layer = LAYERS.iter().position(|layer| top == *layer);
        let layer = layer.unwrap_or_else(|| panic!("{below:?} is in no layer"));
        let text = fs::read_to_string(file).unwrap();
        let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        (below, layer, code.join("\n"))
    };
    files(&src)
        .into_iter()
        .filter(|file| !file.ends_with("lib.rs") && !file.ends_with("links.md"))
        .map(source)
        .collect()
}

/// The items at the crate's root that code names. What a macro names as `$crate` is its user's import.
fn imports(code: &str) -> Vec<String> {
    let name = |path: &str| path.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let code = code.replace("$crate::", "");
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(name).filter(|name: &String| !name.is_empty()).collect()
}

#[test]
fn imports_are_seen_in_every_form() {
    let code =
        "use crate::report::Error; use crate::{os, plan::Resolver}; crate::Loaded::new(); $crate::Symbol";
    assert_eq!(imports(code), ["report", "os", "plan", "Loaded"]);
}

#[test]
fn no_layer_imports_one_below_it() {
    let sources = sources();
    assert!((0..LAYERS.len()).all(|layer| sources.iter().any(|source| source.1 == layer)));
    for (file, layer, code) in sources {
        for import in imports(&code) {
            assert!(LAYERS[..=layer].contains(&&*import), "{file:?} imports {import}");
        }
        // So many steps up lead out of the layer.
        let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
        assert!(!code.contains(&"super::".repeat(depth)), "{file:?} leaves its layer by `super`");
    }
}

#[test]
fn only_the_os_layer_has_code_for_one_system() {
    for (file, layer, code) in sources() {
        let mut conditions = code.lines().filter(|line| line.contains("cfg(") || line.contains("cfg!("));
        assert!(LAYERS[layer] == "os" || conditions.all(|line| line.contains("feature =")), "{file:?}");
    }
}
