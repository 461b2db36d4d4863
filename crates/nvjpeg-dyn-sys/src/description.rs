//! What is known of nvJPEG's files.

use dynload_core::cuda;
use dynload_core::vendor::{Description, Follows, Name, Platform};

const INSTALL: &str = "install the CUDA Toolkit, or run `pip install nvidia-nvjpeg` \
                       (`nvidia-nvjpeg-cu12` for a CUDA 12 driver)";

pub(crate) static DESCRIPTION: Description = Description {
    name: "nvJPEG",
    variable: "NVJPEG_DYN_PATH",
    functions: crate::generated::FUNCTIONS,
    follows: Some(Follows { runtime: cuda::RUNTIME, majors: &[(11, 11), (12, 12), (13, 13)] }),
    // SAFETY: that is the signature of `nvjpegGetProperty`.
    version: |library| unsafe { cuda::version(library, "nvjpegGetProperty") },
    linux: Platform {
        // Jetson has an unrelated libnvjpeg.so, which is refused for its exports.
        names: &[Name::versioned("libnvjpeg.so.#", 11, 13), Name::plain("libnvjpeg.so")],
        wheels: &["nvidia/cu1*/lib", "nvidia/nvjpeg/lib"],
        install: INSTALL,
        ..cuda::LINUX
    },
    windows: Platform {
        names: &[Name::versioned("nvjpeg64_#.dll", 11, 13)],
        wheels: &["nvidia/cu1*/bin/x86_64", "nvidia/cu1*/bin", "nvidia/nvjpeg/bin"],
        install: INSTALL,
        ..cuda::WINDOWS
    },
    ..cuda::LIBRARY
};
