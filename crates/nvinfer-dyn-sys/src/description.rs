//! TensorRT's libraries: their names, and where installers put them.

use dynload_core::vendor::{Description, Install, Name, Platform};

use crate::{LIBRARY, Loaded, Product, Version, generated, resources};

const LINUX: Platform = Platform {
    wheels: &[
        "tensorrt_libs",
        "tensorrt", // 8.5
        "tensorrt_rtx_libs",
        "tensorrt_lean_libs",
        "tensorrt_dispatch_libs",
    ],
    below_root: &["lib", "lib64", "lib/{triple}", "targets/*/lib"],
    // Distribution packages, containers and JetPack use the system's directories. These are where
    // people unpack the archives.
    well_known: &[
        "/usr/local/tensorrt",
        "/usr/local/TensorRT*",
        "/opt/tensorrt",
        "/opt/TensorRT*",
        "/usr/local/cuda",
        "/run/current-system/sw", // NixOS
        "$HOME/.nix-profile",
    ],
    // Up to 8, the plugin library links to cuBLAS and cuDNN, which have wheels of their own.
    siblings: &[("tensorrt*", "nvidia/*/lib")],
    ..Platform::NONE
};

const WINDOWS: Platform = Platform {
    wheels: LINUX.wheels,
    below_root: &["bin", "lib"],
    well_known: &[
        "$ProgramFiles/NVIDIA GPU Computing Toolkit/TensorRT*",
        "$ProgramFiles/TensorRT*",
        // NVIDIA's guide offers copying the DLLs into the toolkit.
        "$ProgramFiles/NVIDIA GPU Computing Toolkit/CUDA/v*",
    ],
    siblings: &[("tensorrt*", "nvidia/*/bin")],
    ..Platform::NONE
};

const ROOT_VARIABLES: &[&str] =
    &["TENSORRT_ROOT", "TENSORRT_DIR", "TENSORRT_HOME", "TRT_ROOT", "TENSORRT_RTX_ROOT"];

const INSTALL: &str = "run `pip install tensorrt` (or `pip install tensorrt-rtx` for a GeForce or \
    RTX card) in an active Python environment, or set TENSORRT_ROOT to an unpacked archive";

const COMMON: Description =
    Description { variable: "NVINFER_DYN_PATH", root_variables: ROOT_VARIABLES, ..Description::EMPTY };

pub(crate) static NVINFER: Description = Description {
    name: "TensorRT",
    functions: generated::nvinfer::FUNCTIONS,
    version,
    before_use: Some(resources::before_use),
    linux: Platform {
        names: &[
            Name::versioned("libnvinfer.so.#", 8, 11),
            Name::plain("libnvinfer.so"),
            Name::versioned("libtensorrt_rtx.so.#", 1, 1),
            Name::plain("libtensorrt_rtx.so"),
            Name::versioned("libnvinfer_lean.so.#", 8, 11),
            Name::plain("libnvinfer_lean.so"),
            Name::versioned("libnvinfer_dispatch.so.#", 8, 11),
            Name::plain("libnvinfer_dispatch.so"),
        ],
        install: INSTALL,
        ..LINUX
    },
    windows: Platform {
        names: &[
            Name::versioned("nvinfer_#.dll", 10, 11),
            Name::plain("nvinfer.dll"),
            Name::versioned("tensorrt_rtx_#.dll", 1, 1),
            Name::versioned("nvinfer_lean_#.dll", 10, 11),
            Name::plain("nvinfer_lean.dll"),
            Name::versioned("nvinfer_dispatch_#.dll", 10, 11),
            Name::plain("nvinfer_dispatch.dll"),
        ],
        install: INSTALL,
        ..WINDOWS
    },
    ..COMMON
};

const INSTALL_PLUGIN: &str = "install the full TensorRT with its plugin library, of the same \
    release and in the same directory (TensorRT-RTX and the lean and dispatch runtimes have none)";

pub(crate) static PLUGIN: Description = Description {
    name: "TensorRT's plugin library",
    functions: generated::plugin::FUNCTIONS,
    part_of: Some(&LIBRARY),
    inspect: Some(plugin_fits),
    linux: Platform {
        names: &[Name::versioned("libnvinfer_plugin.so.#", 8, 11), Name::plain("libnvinfer_plugin.so")],
        install: INSTALL_PLUGIN,
        ..LINUX
    },
    windows: Platform {
        names: &[Name::versioned("nvinfer_plugin_#.dll", 10, 11), Name::plain("nvinfer_plugin.dll")],
        install: INSTALL_PLUGIN,
        ..WINDOWS
    },
    ..COMMON
};

const INSTALL_PARSER: &str = "install the full TensorRT or TensorRT-RTX with its ONNX parser, of \
    the same release and in the same directory (the lean and dispatch runtimes have none)";

pub(crate) static PARSER: Description = Description {
    name: "TensorRT's ONNX parser",
    functions: generated::parser::FUNCTIONS,
    part_of: Some(&LIBRARY),
    inspect: Some(parser_fits),
    linux: Platform {
        names: &[
            Name::versioned("libnvonnxparser.so.#", 8, 11),
            Name::versioned("libtensorrt_onnxparser_rtx.so.#", 1, 1),
            Name::plain("libnvonnxparser.so"),
            Name::plain("libtensorrt_onnxparser_rtx.so"),
        ],
        install: INSTALL_PARSER,
        ..LINUX
    },
    windows: Platform {
        names: &[
            Name::versioned("nvonnxparser_#.dll", 10, 11),
            Name::versioned("tensorrt_onnxparser_rtx_#.dll", 1, 1),
            Name::plain("nvonnxparser.dll"),
        ],
        install: INSTALL_PARSER,
        ..WINDOWS
    },
    ..COMMON
};

fn version(library: &Loaded) -> Option<Version> {
    // SAFETY: this has been its signature in every release.
    let get = unsafe { library.export::<unsafe extern "C" fn() -> i32>("getInferLibVersion") }?;
    // SAFETY: it takes nothing and returns a constant.
    let number = u32::try_from(unsafe { get() }).ok().filter(|&number| number > 0)?;
    // 8503 is 8.5.3. From 10 on, and in RTX, the minor version has two digits: 110400, 10701.
    let unit = if number < 10_000 { 1_000 } else { 10_000 };
    Some(Version::new(number / unit, number % unit / 100, number % 100))
}

/// The plugin library registers its plugins with `libnvinfer`, whatever else is in use.
fn plugin_fits(_: &Install) -> Result<(), String> {
    match crate::product() {
        Ok(Product::Full) | Err(_) => Ok(()),
        Ok(other) => Err(format!("it belongs to the full TensorRT, and this is the {other}")),
    }
}

/// A parser calls TensorRT's tables itself, so it must be for the same layout. The major version
/// does not settle that for RTX, whose DLLs have the minor one in their names.
fn parser_fits(install: &Install) -> Result<(), String> {
    let Some(used) = LIBRARY.loaded().and_then(Loaded::version) else { return Ok(()) };
    let name = install.name().to_ascii_lowercase();
    let fits = match name.strip_prefix("tensorrt_onnxparser_rtx_") {
        Some(release) => release == format!("{}_{}.dll", used.major, used.minor),
        // `nvonnxparser.dll` is from before the DLLs had a version.
        None => name != "nvonnxparser.dll" || (5..10).contains(&used.major),
    };
    fits.then_some(()).ok_or_else(|| format!("it is not the parser of release {used}"))
}
