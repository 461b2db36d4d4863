//! What is known of cuFFT's files.

use dynload_core::cuda;
use dynload_core::vendor::{Description, Follows, Name, Platform, Renamed};

const INSTALL: &str = "install the CUDA Toolkit, or run `pip install nvidia-cufft` \
                       (`nvidia-cufft-cu12` for a CUDA 12 driver)";

pub(crate) static DESCRIPTION: Description = Description {
    name: "cuFFT",
    variable: "CUFFT_DYN_PATH",
    functions: crate::generated::FUNCTIONS,
    // In cuFFT 11 the plain name is an older function with five arguments.
    renamed: &[Renamed {
        function: "cufftXtSetJITCallback",
        since: 12,
        before: "__cufftXtSetJITCallback_12_7",
    }],
    follows: Some(Follows { runtime: cuda::RUNTIME, majors: &[(11, 10), (12, 11), (13, 12)] }),
    // SAFETY: that is the signature of `cufftGetProperty`.
    version: |library| unsafe { cuda::version(library, "cufftGetProperty") },
    linux: Platform {
        names: &[Name::versioned("libcufft.so.#", 10, 12), Name::plain("libcufft.so")],
        wheels: &["nvidia/cu1*/lib", "nvidia/cufft/lib"],
        opens_later: &[
            (11, "libnvJitLink.so.12"),
            (11, "libnvrtc.so.12"),
            (12, "libnvJitLink.so.13"),
            (12, "libnvrtc.so.13"),
        ],
        install: INSTALL,
        ..cuda::LINUX
    },
    windows: Platform {
        names: &[Name::versioned("cufft64_#.dll", 10, 12)],
        // PyTorch's Windows wheels carry their own copy.
        wheels: &["nvidia/cu1*/bin/x86_64", "nvidia/cu1*/bin", "nvidia/cufft/bin", "torch/lib"],
        opens_later: &[
            (11, "nvJitLink_120_0.dll"),
            (11, "nvrtc64_120_0.dll"),
            (11, "nvrtc-builtins64_12*.dll"),
            (12, "nvJitLink_130_0.dll"),
            (12, "nvrtc64_130_0.dll"),
            (12, "nvrtc-builtins64_13*.dll"),
        ],
        install: INSTALL,
        ..cuda::WINDOWS
    },
    ..cuda::LIBRARY
};
