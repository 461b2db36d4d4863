//! The CUDA driver, which three of the jobs need.

use std::sync::Arc;

use anyhow::Result;
use cudarc::driver::{CudaContext, CudaStream, sys};

use super::NoDevice;

/// A stream on the first GPU, and the GPU's name. `needed` is the major release of CUDA that the
/// library was built for, if that is known.
pub fn stream(needed: Option<u32>) -> Result<(Arc<CudaStream>, String)> {
    // SAFETY: this only opens the driver's library, without which cudarc would panic.
    if !unsafe { sys::is_culib_present() } {
        let text = "It loads, but there is no NVIDIA driver. Install one, or give the container the GPU.";
        return Err(NoDevice(text.into()).into());
    }
    let context = CudaContext::new(0).map_err(|why| {
        NoDevice(format!("It loads, but the NVIDIA driver has no GPU for it: {:?}.", why.0))
    })?;
    let mut version = 0;
    // SAFETY: `version` is valid for the write.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    let driver = u32::try_from(version)? / 1000;
    if let Some(needed) = needed.filter(|&needed| needed > driver) {
        return Err(NoDevice(format!(
            "It is built for CUDA {needed}, and the driver supports CUDA {driver}. \
             Update the driver, or install the library's release for CUDA {driver}."
        ))
        .into());
    }
    Ok((context.new_stream()?, context.name()?))
}
