//! Runs bindgen.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use bindgen::{Builder, EnumVariation, Formatter, RustTarget};

use super::constants::PREFIX;
use super::layout::Target;
use crate::job::Release;
use crate::recipe::Module;

/// The name of bindgen's table of functions.
pub(super) const TABLE: &str = "Table";

/// The name under which clang sees [`Input::source`].
pub(super) const WRAPPER: &str = "dynload_wrapper.h";

/// What clang is given, to read one release for one target.
pub(super) struct Input {
    pub source: String,
    pub arguments: Vec<String>,
    pub target: Target,
}

impl Input {
    pub fn new(crate_dir: &Path, module: &Module, release: &Release, target: Target) -> Result<Self> {
        let wrapper = module.wrapper(crate_dir);
        let source =
            fs::read_to_string(&wrapper).with_context(|| format!("cannot read {}", wrapper.display()))?;
        let (headers, crate_dir) = (dynload_headers::DIR, utf8(crate_dir)?);
        let mut arguments = vec![format!("--target={}", target.triple()), format!("-isystem{headers}/libc")];
        arguments.extend(["-nostdinc", "-w", "-Wno-implicit-function-declaration"].map(String::from));
        let own = module.clang_args.iter();
        arguments.extend(own.map(|arg| arg.replace("{headers}", headers).replace("{crate}", crate_dir)));
        arguments.extend(release.defines.iter().map(|define| format!("-D{define}")));
        for dir in &release.include {
            // After our stand-ins, or /usr/include would bring in the machine's C library.
            arguments.push(format!("-idirafter{}", utf8(dir)?));
        }
        Ok(Self { source, arguments, target })
    }
}

/// bindgen's output for the input, with the C source `constants` after it.
pub(super) fn bindgen(module: &Module, input: &Input, constants: &str) -> Result<syn::File> {
    let mut builder = Builder::default()
        .header_contents(WRAPPER, &format!("{}\n{constants}", input.source))
        .clang_args(&input.arguments)
        .detect_include_paths(false)
        .dynamic_library_name(TABLE)
        .allowlist_function(&module.functions.source)
        .allowlist_var(format!("{PREFIX}.*"))
        .default_enum_style(EnumVariation::NewType { is_bitfield: false, is_global: true })
        .prepend_enum_name(false)
        .disable_name_namespacing()
        .generate_comments(false)
        .layout_tests(false)
        .generate_cstr(true)
        .use_core()
        .rust_target(RustTarget::stable(82, 0).ok().context("bindgen does not know Rust 1.82")?)
        .formatter(Formatter::None);
    if let Some(types) = &module.types {
        builder = builder.allowlist_type(&types.source);
    }
    if let Some(types) = &module.foreign_types {
        builder = builder.blocklist_type(&types.source);
    }
    Ok(syn::parse_file(&builder.generate()?.to_string())?)
}

fn utf8(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("bindgen takes only UTF-8 paths, and {} is not one", path.display()))
}
