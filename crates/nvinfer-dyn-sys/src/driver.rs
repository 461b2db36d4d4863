//! Which build of TensorRT this machine's driver can run.

use dynload_core::vendor::{Install, Verdict};

/// The first release of TensorRT-RTX whose classes we do not know.
const UNKNOWN_RTX: &str = "1.8";

pub(crate) fn advice() -> String {
    if dynload_cuda::is_jetson() {
        return "run `sudo apt install nvidia-jetpack`".into();
    }
    let newest = dynload_cuda::newest_cuda();
    let cuda = newest.map_or(13, |cuda| cuda.clamp(11, 13));
    let mut advice = format!("run `pip install tensorrt-cu{cuda}`");
    if cuda >= 12 {
        advice +=
            &format!(" (or `pip install \"tensorrt-rtx-cu{cuda}<{UNKNOWN_RTX}\"` for a GeForce or RTX card)");
    }
    advice += " in an active Python environment";
    if newest.is_none() {
        advice += ", with `cu12` for a CUDA 12 driver";
    }
    advice + ", or set TENSORRT_ROOT to an unpacked archive"
}

/// The builds for each CUDA have the same names, exports and dependencies. Where nothing around a copy
/// tells them apart, it is still known that there is no TensorRT-RTX, and no TensorRT 11, for CUDA 11.
pub(crate) fn verdict(copy: &Install) -> Verdict {
    let at_least = copy.major().filter(|major| matches!(major, 1 | 11..)).map(|_| 12);
    dynload_cuda::verdict(copy, dynload_cuda::cuda_of(copy).or(at_least))
}
