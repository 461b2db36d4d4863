//! MKL's threading and interface layers, and the variables that choose them.

use std::env;
use std::ffi::c_int;

use dynload_core::vendor::Os;

use crate::problem::Problem;
use crate::{
    MKL_INTERFACE_GNU, MKL_INTERFACE_ILP64, MKL_INTERFACE_LP64, MKL_LONG, MKL_THREADING_GNU,
    MKL_THREADING_INTEL, MKL_THREADING_SEQUENTIAL, MKL_THREADING_TBB,
};

/// A threading layer.
#[derive(PartialEq)]
pub(crate) struct Layer {
    pub code: c_int,
    /// Its value in `MKL_THREADING_LAYER`.
    pub name: &'static str,
    pub part: &'static str,
    /// Its runtime on Linux, Windows and macOS.
    runtime: Option<[&'static str; 3]>,
    /// A function that it calls to run its threads, if that runtime is an OpenMP.
    pub openmp_entry: Option<&'static str>,
}

/// Intel's and LLVM's OpenMP define both of these, and GNU's only the second.
pub(crate) const INTEL_ENTRY: &str = "__kmpc_fork_call";
pub(crate) const GNU_ENTRY: &str = "GOMP_parallel";

pub(crate) const INTEL: &Layer = &Layer {
    code: MKL_THREADING_INTEL,
    name: "INTEL",
    part: "intel_thread",
    runtime: Some(["libiomp5.so", "libiomp5md.dll", "libiomp5.dylib"]),
    openmp_entry: Some(INTEL_ENTRY),
};
pub(crate) const SEQUENTIAL: &Layer = &Layer {
    code: MKL_THREADING_SEQUENTIAL,
    name: "SEQUENTIAL",
    part: "sequential",
    runtime: None,
    openmp_entry: None,
};
pub(crate) const GNU: &Layer = &Layer {
    code: MKL_THREADING_GNU,
    name: "GNU",
    part: "gnu_thread",
    runtime: Some(["libgomp.so.1", "libgomp-1.dll", "libgomp.1.dylib"]),
    openmp_entry: Some(GNU_ENTRY),
};
const TBB: &Layer = &Layer {
    code: MKL_THREADING_TBB,
    name: "TBB",
    part: "tbb_thread",
    runtime: Some(["libtbb.so.12", "tbb12.dll", "libtbb.12.dylib"]),
    openmp_entry: None,
};
pub(crate) const LAYERS: [&Layer; 4] = [INTEL, SEQUENTIAL, GNU, TBB];

impl Layer {
    pub fn runtime(&self) -> Option<&'static str> {
        self.runtime.map(|[linux, windows, macos]| match Os::CURRENT {
            Os::Windows => windows,
            Os::MacOs => macos,
            _ => linux,
        })
    }

    pub fn with_code(code: c_int) -> Result<&'static Self, Problem> {
        LAYERS.into_iter().find(|layer| layer.code == code).ok_or(Problem::UnknownLayerCode(code))
    }

    /// The layer in `MKL_THREADING_LAYER`.
    pub fn from_variable() -> Result<Option<&'static Self>, Problem> {
        Self::named(&variable("MKL_THREADING_LAYER"))
    }

    /// MKL skips quotes and spaces, and takes `SEQ`. It reads `OMP` as no choice.
    fn named(value: &str) -> Result<Option<&'static Self>, Problem> {
        let name =
            value.trim_matches(|c: char| c.is_ascii_punctuation() || c.is_whitespace()).to_ascii_uppercase();
        if name.is_empty() || name.contains("OMP") || name == "OPENMP" {
            return Ok(None);
        }
        let layer = LAYERS.into_iter().find(|layer| layer.name.starts_with(&name));
        layer.map(Some).ok_or(Problem::UnknownLayerName(name))
    }

    /// Says that a problem keeps this layer from starting.
    pub fn blame(&self, problem: Problem) -> Problem {
        Problem::Layer(self.name, Box::new(problem))
    }
}

/// An interface layer: `MKL_INTERFACE_ILP64` and `MKL_INTERFACE_GNU`, as flags.
#[derive(Clone, Copy)]
pub(crate) struct Interface(pub c_int);

/// In the order of their codes.
pub(crate) const INTERFACE_PARTS: [&str; 4] = ["intel_lp64", "intel_ilp64", "gf_lp64", "gf_ilp64"];

impl Interface {
    pub const DEFAULT: Self = Self(MKL_INTERFACE_LP64);

    /// The layer in `MKL_INTERFACE_LAYER`.
    pub fn from_variable() -> Self {
        Self::named(&variable("MKL_INTERFACE_LAYER"))
    }

    /// This is no more lenient than MKL, since a neighbour's calls go through the same layer.
    fn named(value: &str) -> Self {
        let flag = |item: &str| match item.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())
        {
            Some("ILP64" | "ilp64") => MKL_INTERFACE_ILP64,
            Some("GNU" | "gnu") if Os::CURRENT == Os::Linux => MKL_INTERFACE_GNU,
            _ => MKL_INTERFACE_LP64,
        };
        Self(value.split(',').map(flag).fold(MKL_INTERFACE_LP64, |flags, flag| flags | flag))
    }

    /// Its part, where the dispatcher does not hold it.
    pub fn part(self) -> Result<Option<&'static str>, Problem> {
        let wide = self.0 & MKL_INTERFACE_ILP64 != 0;
        // DFTI takes only MKL_LONG, so where that has 64 bits anyway, ILP64 changes nothing.
        if wide && size_of::<MKL_LONG>() < 8 {
            return Err(Problem::WideInterface);
        }
        let gnu = self.0 & MKL_INTERFACE_GNU != 0 && Os::CURRENT == Os::Linux;
        let has_part = Os::CURRENT != Os::Windows && usize::BITS == 64;
        Ok(has_part.then_some(INTERFACE_PARTS[2 * usize::from(gnu) + usize::from(wide)]))
    }
}

fn variable(name: &str) -> String {
    env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()
}
