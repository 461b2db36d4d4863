//! What is known of OpenCL's loaders.

use dynload_core::vendor::{Description, Name, Platform, Step};
use dynload_core::{Loaded, Version, cuda};

/// The system goes before environments and toolkits, whose loaders can hide its drivers.
const SYSTEM_FIRST: &[Step] = &[
    Step::Resident,
    Step::Executable,
    Step::LoaderPath,
    Step::System,
    Step::Python,
    Step::Conda,
    Step::VendorRoots,
    Step::WellKnown,
];

pub(crate) static DESCRIPTION: Description = Description {
    name: "OpenCL",
    variable: "OPENCL_DYN_PATH",
    root_variables: &["OPENCL_ROOT", "OCL_ROOT", "CMPLR_ROOT", "ROCM_PATH", "CUDA_HOME", "CUDA_PATH"],
    functions: crate::generated::FUNCTIONS,
    version,
    linux: Platform {
        names: &[Name::versioned("libOpenCL.so.#", 1, 1), Name::plain("libOpenCL.so")],
        order: SYSTEM_FIRST,
        wheels: &["nvidia/cu1*/lib", "nvidia/cuda_opencl/lib"],
        wheel_data: &["lib"],
        below_root: &["lib", "lib64", "targets/*/lib", "linux/lib", "opencl/lib"],
        well_known: &[
            "/opt/intel/oneapi/compiler/latest",
            "/opt/rocm",
            "/usr/local/cuda",
            "/opt/cuda",
            "/run/opengl-driver", // NixOS
            "/run/current-system/sw",
            "$HOME/.nix-profile",
        ],
        siblings: cuda::LINUX.siblings,
        install: "install a loader (`apt install ocl-icd-libopencl1`, `dnf install ocl-icd`) and \
                  your GPU's driver, or `pocl-opencl-icd` to run on the CPU",
        ..Platform::NONE
    },
    windows: Platform {
        names: &[Name::plain("OpenCL.dll")],
        // Here conda and the toolkits put themselves on PATH.
        order: &[
            Step::Resident,
            Step::Executable,
            Step::System,
            Step::LoaderPath,
            Step::Python,
            Step::Conda,
            Step::VendorRoots,
            Step::WellKnown,
        ],
        wheels: &["nvidia/cu1*/bin/x86_64", "nvidia/cuda_opencl/bin"],
        wheel_data: &["Library/bin"],
        below_root: cuda::WINDOWS.below_root,
        well_known: &["$ProgramFiles(x86)/Intel/oneAPI/compiler/latest"],
        siblings: cuda::WINDOWS.siblings,
        install: "install your GPU's driver, or run `pip install intel-opencl-rt` to run on the CPU",
        ..Platform::NONE
    },
    macos: Platform {
        names: &[
            Name::plain("/System/Library/Frameworks/OpenCL.framework/OpenCL"),
            Name::versioned("libOpenCL.#.dylib", 1, 1),
            Name::plain("libOpenCL.dylib"),
        ],
        order: SYSTEM_FIRST,
        below_root: &["lib"],
        well_known: &["/opt/homebrew/opt/opencl-icd-loader", "/usr/local/opt/opencl-icd-loader"],
        install: "run `brew install opencl-icd-loader pocl`, as this macOS has no OpenCL framework",
        ..Platform::NONE
    },
    android: Platform {
        // Mali and PowerVR phones may have only the driver itself.
        names: &[
            Name::plain("libOpenCL.so"),
            Name::plain("libGLES_mali.so"),
            Name::plain("libmali.so"),
            Name::plain("libPVROCL.so"),
        ],
        order: &[Step::Resident, Step::Executable, Step::LoaderPath, Step::System, Step::WellKnown],
        below_root: &["egl"],
        well_known: &["/system/vendor/{lib}", "/vendor/{lib}", "/system/{lib}"],
        install: "add `<uses-native-library android:name=\"libOpenCL.so\" android:required=\"false\"/>` \
                  to the app's manifest; some phones have no OpenCL at all",
        ..Platform::NONE
    },
    ..Description::EMPTY
};

/// The newest OpenCL whose functions the loader exports. Asking a platform would start its driver.
fn version(library: &Loaded) -> Option<Version> {
    const FIRST_IN: [(&str, u32, u32); 8] = [
        ("clGetKernelSuggestedLocalWorkSize", 3, 1),
        ("clCreateBufferWithProperties", 3, 0),
        ("clSetProgramSpecializationConstant", 2, 2),
        ("clCloneKernel", 2, 1),
        ("clSVMAlloc", 2, 0),
        ("clCreateImage", 1, 2),
        ("clCreateSubBuffer", 1, 1),
        ("clGetPlatformIDs", 1, 0),
    ];
    let found = FIRST_IN.iter().find(|(function, ..)| library.exports(function));
    found.map(|&(_, major, minor)| Version::new(major, minor, 0))
}
