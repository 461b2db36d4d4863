//! Whether the machine has the GPU that an OpenCL driver serves. Distributions install such drivers on
//! every machine, and containers keep them.

use std::path::Path;
use std::{env, fs};

/// Why the driver has no device here, if it is one that we know and has none.
pub(super) fn lack(driver: &Path) -> Option<&'static str> {
    let name = driver.file_name()?.to_str()?;
    let exists = |node: &str| Path::new(node).exists();
    // WSL hands every vendor's GPU through this one node.
    if exists("/dev/dxg") && !name.contains("OpenCL") {
        return None;
    }
    let (has_device, lack) = match name.split_once(".so")?.0 {
        // Clover
        "libMesaOpenCL" => (has_gpu_of(&["amdgpu", "radeon", "nouveau"]), "Mesa has no GPU here"),
        "libRusticlOpenCL" => match env::var("RUSTICL_ENABLE") {
            Ok(chosen) if ["llvmpipe", "swrast", "lp", "zink"].iter().any(|it| chosen.contains(it)) => {
                return None;
            }
            Ok(chosen) if !chosen.is_empty() => (has_gpu_of(&[]), "Mesa has no GPU here"),
            // A distribution can enable only these by default.
            _ => {
                (has_gpu_of(&["amdgpu", "asahi", "msm", "msm_dpu"]), "RUSTICL_ENABLE names no device for it")
            }
        },
        "libigdrcl" => (has_gpu_of(&["i915", "xe"]), "there is no Intel GPU here"),
        "libamdocl64" => (exists("/dev/kfd") || has_gpu_of(&["amdgpu"]), "there is no AMD GPU here"),
        // The device nodes are made on first use, so the kernel's module counts too.
        "libnvidia-opencl" => (
            exists("/dev/nvidiactl") || exists("/proc/driver/nvidia"),
            "NVIDIA's kernel module is not loaded",
        ),
        _ => return None,
    };
    (!has_device).then_some(lack)
}

/// Whether a GPU is served by one of these kernel drivers, or with none named, by any.
fn has_gpu_of(kernel_drivers: &[&str]) -> bool {
    let nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten().map(|node| node.file_name());
    nodes.filter(|node| node.as_encoded_bytes().starts_with(b"renderD")).any(|node| {
        // Where sysfs is hidden, the GPU may be any.
        let Ok(driver) = fs::read_link(Path::new("/sys/class/drm").join(node).join("device/driver")) else {
            return true;
        };
        kernel_drivers.is_empty() || kernel_drivers.iter().any(|name| driver.ends_with(name))
    })
}
