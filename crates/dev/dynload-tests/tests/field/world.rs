//! A scratch machine for one case: files in a temporary directory, and a probe that sees only those.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use dynload_testkit::{Outcome, bare, run};
use tempfile::TempDir;

pub const PROBE: &str = env!("CARGO_BIN_EXE_probe");
/// What the probe's `compute` must print.
pub const COMPUTED: &str = "peaks [(5, 0.500000)]";

const fn on(linux: &'static str, windows: &'static str) -> &'static str {
    if cfg!(windows) { windows } else { linux }
}

pub const LOADER_PATH: &str = on("LD_LIBRARY_PATH", "PATH");
pub const SITE: &str = on("lib/python3.13t/site-packages", "Lib/site-packages");
pub const PREFIX_LIB: &str = on("lib", "Library/bin");
pub const NEEDED: &str = on("libneeded.so.1", "needed.dll");

/// One library, as the vendor's packages have it.
pub struct Kind {
    pub key: &'static str,
    pattern: &'static str,
    pub newest: u32,
    pub variable: &'static str,
    pub root_variable: &'static str,
    /// Where its wheels put it, below an environment's prefix. `@` is `site-packages`.
    pub wheels: &'static [&'static str],
    /// A function that the fixture lacks.
    pub lacked: &'static str,
    machine_has_it: OnceLock<bool>,
}

const fn kind(
    [key, pattern, variable, root_variable, lacked]: [&'static str; 5],
    newest: u32,
    wheels: &'static [&'static str],
) -> Kind {
    Kind { key, pattern, newest, variable, root_variable, wheels, lacked, machine_has_it: OnceLock::new() }
}

const CU13: &str = on("@/nvidia/cu13/lib", "@/nvidia/cu13/bin/x86_64");

pub static CUFFT: Kind = kind(
    ["cufft", on("libcufft.so.#", "cufft64_#.dll"), "CUFFT_DYN_PATH", "CUDA_HOME", "cufftPlan2d"],
    12,
    &[CU13, on("@/nvidia/cufft/lib", "@/nvidia/cufft/bin")],
);
pub static NVJPEG: Kind = kind(
    ["nvjpeg", on("libnvjpeg.so.#", "nvjpeg64_#.dll"), "NVJPEG_DYN_PATH", "CUDA_PATH", "nvjpegDecode"],
    13,
    &[CU13, on("@/nvidia/nvjpeg/lib", "@/nvidia/nvjpeg/bin")],
);
pub static MKL: Kind = kind(
    ["mkl", on("libmkl_rt.so.#", "mkl_rt.#.dll"), "MKL_DFTI_DYN_PATH", "MKLROOT", "DftiComputeForward"],
    3,
    &[PREFIX_LIB],
);
pub static TENSORRT: Kind = kind(
    ["tensorrt", on("libnvinfer.so.#", "nvinfer_#.dll"), "NVINFER_DYN_PATH", "TENSORRT_ROOT", "getLogger"],
    11,
    &["@/tensorrt_libs", "@/tensorrt_rtx_libs", "@/tensorrt_lean_libs", "@/tensorrt_dispatch_libs"],
);
pub static OPENCL: Kind = kind(
    ["opencl", on("libOpenCL.so.#", "OpenCL.dll"), "OPENCL_DYN_PATH", "CUDA_HOME", "clFinish"],
    1,
    &[CU13, PREFIX_LIB],
);

pub static ALL: [&Kind; 5] = [&CUFFT, &NVJPEG, &MKL, &TENSORRT, &OPENCL];
/// Those with more than one major release.
pub static VERSIONED: [&Kind; 4] = [&CUFFT, &NVJPEG, &MKL, &TENSORRT];

impl Kind {
    pub fn file(&self, major: u32) -> String {
        self.pattern.replace('#', &major.to_string())
    }
}

/// One of build.rs's variants of the fixture.
pub fn fixture(variant: &str) -> Vec<u8> {
    let file = if variant == "OTHER" { NEEDED.into() } else { format!("{variant}.bin") };
    fs::read(Path::new(env!("OUT_DIR")).join(file)).unwrap()
}

/// The shared library that is built from `examples/plugin.rs`.
#[cfg(unix)]
pub fn plugin() -> PathBuf {
    Path::new(PROBE).with_file_name("examples").join("libplugin.so")
}

pub struct World {
    pub kind: &'static Kind,
    dir: TempDir,
    variables: Vec<(&'static str, OsString)>,
    program: PathBuf,
    /// A directory, and the system's one that it hides from the probe.
    mount: Option<(PathBuf, &'static str)>,
}

/// A child that is forked while a program is being copied holds it open, and it cannot be run.
static COPYING: RwLock<()> = RwLock::new(());

impl World {
    pub fn new(kind: &'static Kind) -> Self {
        let dir = tempfile::Builder::new()
            .prefix("a wörld ")
            .tempdir_in(std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap())
            .unwrap();
        fs::create_dir(dir.path().join("current")).unwrap();
        Self { kind, dir, variables: Vec::new(), program: PROBE.into(), mount: None }
    }

    pub fn path(&self, below: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(below.as_ref()).components().collect()
    }

    pub fn write(&self, file: impl AsRef<Path>, bytes: &[u8]) -> PathBuf {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Puts a valid copy of the newest release into a directory, and returns its file.
    pub fn install(&self, dir: impl AsRef<Path>) -> PathBuf {
        self.install_as(dir, self.kind.newest, &fixture("PLAIN"))
    }

    pub fn install_as(&self, dir: impl AsRef<Path>, major: u32, bytes: &[u8]) -> PathBuf {
        let name = self.kind.file(major);
        if self.kind.key == "mkl" {
            for part in ["mkl_core", "mkl_def", "mkl_intel_lp64", "mkl_sequential"] {
                self.write(dir.as_ref().join(name.replace("mkl_rt", part)), &fixture("OTHER"));
            }
        }
        self.write(dir.as_ref().join(name), bytes)
    }

    /// Installs a wheel into the environment at `prefix`.
    pub fn pip_install(&self, prefix: &str, wheel: &str) -> PathBuf {
        self.install(Path::new(prefix).join(wheel.replace('@', SITE)))
    }

    /// Sets a variable to one or more of this world's directories.
    pub fn set(&mut self, variable: &'static str, dirs: &[impl AsRef<Path>]) -> &mut Self {
        let value = std::env::join_paths(dirs.iter().map(|dir| self.path(dir))).unwrap();
        self.set_text(variable, value)
    }

    pub fn set_text(&mut self, variable: &'static str, value: impl Into<OsString>) -> &mut Self {
        self.variables.push((variable, value.into()));
        self
    }

    /// Runs the probe from this directory from now on.
    pub fn ship_to(&mut self, dir: &str) -> PathBuf {
        self.ship_as(Path::new(dir).join(Path::new(PROBE).file_name().unwrap()))
    }

    /// Runs a copy of the probe that has this path from now on.
    pub fn ship_as(&mut self, file: impl AsRef<Path>) -> PathBuf {
        self.program = self.path(file);
        fs::create_dir_all(self.program.parent().unwrap()).unwrap();
        let _alone = COPYING.write();
        fs::copy(PROBE, &self.program).unwrap();
        self.program.clone()
    }

    /// Starts the probe through a link from now on, as a venv's Python is.
    #[cfg(all(unix, target_arch = "x86_64"))]
    pub fn start_through(&mut self, link: &str) {
        let link = self.path(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(&self.program, &link).unwrap();
        self.program = link;
    }

    /// Shows the probe one of this world's directories in place of the system's from now on. It needs root.
    #[cfg(all(unix, target_arch = "x86_64"))]
    pub fn mount(&mut self, dir: &str, over: &'static str) {
        self.mount = Some((self.path(dir), over));
    }

    pub fn command(&self) -> std::process::Command {
        let mut probe = bare(&self.program);
        if let Some((dir, over)) = &self.mount {
            const SCRIPT: &str = r#"/bin/mount --bind "$1" "$2" && shift 2 && exec "$@""#;
            probe = bare("/usr/bin/unshare");
            probe.args(["--mount", "/bin/sh", "-c", SCRIPT, "sh"]).arg(dir).arg(over).arg(&self.program);
        }
        // Wine lacks the calls with which Intel's OpenMP places its threads.
        probe.envs(cfg!(windows).then_some(("KMP_AFFINITY", "disabled")));
        probe.current_dir(self.path("current")).envs(self.variables.clone()).arg(self.kind.key);
        probe
    }

    /// Runs the probe's steps, with nothing of the machine's own in sight. It must exit well.
    #[track_caller]
    pub fn run(&self, steps: &[&dyn AsRef<OsStr>]) -> Outcome {
        let _not_while_copying = COPYING.read();
        let machine_has_it = self
            .kind
            .machine_has_it
            .get_or_init(|| !run(bare(PROBE).args([self.kind.key, "load"])).stdout.starts_with("NotFound"));
        let mut probe = self.command();
        probe.envs(machine_has_it.then_some(("PROBE_HIDE_SYSTEM", "1")));
        let outcome = run(probe.args(steps.iter().map(|step| step.as_ref())));
        outcome.exits(0);
        outcome
    }

    #[track_caller]
    pub fn loads(&self, file: &Path, origin: &str) -> Outcome {
        let outcome = self.run(&[&"load"]);
        outcome.prints(format!("loaded {} ({origin})", file.display()));
        outcome
    }

    /// Asserts that loading fails with this kind of error.
    #[track_caller]
    pub fn fails(&self, kind: &str) -> Outcome {
        let outcome = self.run(&[&"load"]);
        assert!(outcome.stdout.starts_with(&format!("{kind}: ")), "{outcome}");
        outcome
    }
}

/// A fresh world for each of these libraries.
pub fn worlds(kinds: &[&'static Kind]) -> impl Iterator<Item = World> {
    kinds.iter().map(|kind| World::new(kind))
}
