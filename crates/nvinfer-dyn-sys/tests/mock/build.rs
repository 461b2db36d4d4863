//! Compiles the mock against each pinned release's headers.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dynload_testkit::{package, run, shared_library};

use crate::headers::{Headers, LINUX, stand_ins};
use crate::inventory::{CONSTANTS, METHODS, STRUCTS, Struct};
use crate::source;

pub struct Release {
    package: &'static str,
    pub name: &'static str,
    pub major: u32,
    /// Its layout's module of constants.
    pub module: &'static str,
    built: OnceLock<PathBuf>,
}

const fn release(package: &'static str, name: &'static str, major: u32, module: &'static str) -> Release {
    Release { package, name, major, module, built: OnceLock::new() }
}

pub static RELEASES: [Release; 7] = [
    release("tensorrt-headers-10.16", "TRT-Enterprise-10.16", 10, "v10"),
    release("tensorrt-headers-11.0", "TRT-Enterprise-11.0", 11, "v11"),
    release("tensorrt-headers-11.1", "TRT-Enterprise-11.1", 11, "v11"),
    release("tensorrt-headers-11.4", "TRT-Enterprise-11.4", 11, "v11"),
    release("tensorrt-headers-11.4", "TRT-RTX-1.5", 1, "rtx1"),
    release("tensorrt-headers-11.4", "TRT-RTX-1.6", 1, "rtx1"),
    release("tensorrt-headers-11.4", "TRT-RTX-1.7", 1, "rtx1"),
];

/// The classes that have methods in Rust.
pub fn bound() -> BTreeSet<&'static str> {
    METHODS.iter().map(|method| method.class).collect()
}

impl Release {
    pub fn include(&self) -> PathBuf {
        package(self.package).join("TensorRT-Headers").join(self.name)
    }

    /// The value that Rust has for this release's constant, such as `DataType::kHALF`.
    pub fn constant(&self, path: &str) -> Option<i64> {
        let in_module = format!("{}::{path}", self.module);
        let mut values = CONSTANTS.iter().filter(|(own, _)| *own == path || *own == in_module).map(|it| it.1);
        let first = values.next()?;
        assert!(values.all(|other| other == first), "{path} has two values for {}", self.name);
        Some(first)
    }

    /// A directory with the mock as TensorRT and as its parser, and a mock of the CUDA driver.
    pub fn mock(&self) -> &Path {
        self.built.get_or_init(|| {
            let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(self.name);
            let _ = fs::remove_dir_all(&dir);
            fs::create_dir_all(&dir).unwrap();
            let headers = Headers::read(&self.include(), LINUX);
            let classes = source::classes(&headers, &bound()).unwrap();
            fs::write(dir.join("classes.inc"), classes + &self.assertions(&headers).unwrap()).unwrap();

            let [library, parser] = match self.major {
                1 => ["libtensorrt_rtx", "libtensorrt_onnxparser_rtx"],
                _ => ["libnvinfer", "libnvonnxparser"],
            }
            .map(|stem| dir.join(format!("{stem}.so.{}", self.major)));
            let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mock");
            let mut compile = shared_library(&sources.join("library.cpp"), &library);
            compile.args(["-std=c++17", "-w", "-fno-access-control", "-I"]).arg(self.include());
            run(compile.arg("-I").arg(&dir).arg("-idirafter").arg(stand_ins())).exits(0);
            fs::hard_link(library, parser).unwrap();
            run(&mut shared_library(&sources.join("cuda.cpp"), &dir.join("libcuda.so"))).exits(0);
            dir
        })
    }

    /// C++ that compiles only if Rust has every constant right, and every struct's layout.
    fn assertions(&self, headers: &Headers) -> Result<String, std::fmt::Error> {
        let mut out = String::new();
        for (path, cxx) in &headers.constants {
            // Enums inside the classes that are not bound have no use in Rust.
            if CONSTANTS.iter().any(|(own, _)| own.rsplit("::").nth(1) == path.split("::").next()) {
                let value =
                    self.constant(path).unwrap_or_else(|| panic!("{path} of {} is unbound", self.name));
                writeln!(out, "static_assert(static_cast<long long>({cxx}) == {value});")?;
            }
        }
        for Struct { name, size, align, offsets } in STRUCTS {
            let Some(class) = headers.classes.get(*name) else { continue };
            let cxx = &class.qualified;
            writeln!(out, "static_assert(sizeof({cxx}) == {size} && alignof({cxx}) == {align});")?;
            for (field, offset) in *offsets {
                writeln!(
                    out,
                    "static_assert(offsetof({cxx}, {}) == {offset});",
                    field.trim_end_matches('_')
                )?;
            }
        }
        Ok(out)
    }
}
