//! NVIDIA's driver, which the CUDA libraries run on.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, sys};

use crate::library::{Failure, Library};
use crate::report::Report;

impl Library {
    /// Marks a library that runs on NVIDIA's driver, so that its report tells of that driver.
    pub const fn on_cuda(self) -> Self {
        Self { describe_driver: Some(describe_driver), ..self }
    }
}

fn describe_driver(report: &mut Report) {
    report.cuda_driver = dynload_cuda::driver().map(|driver| format!("{}.{}", driver.major, driver.minor));
}

/// A stream on the first GPU, and the GPU's name. `needed` is the major release of CUDA that the
/// library was built for, if that is known.
pub fn stream(needed: Option<u32>) -> Result<(Arc<CudaStream>, String), Failure> {
    // SAFETY: this only opens the driver's library, without which cudarc would panic.
    let Some(driver) = dynload_cuda::driver().filter(|_| unsafe { sys::is_culib_present() }) else {
        let text = "It loads, but there is no NVIDIA driver. Install one, or give the container the GPU.";
        return Err(Failure::no_device(text));
    };
    // The library's own warning names the package to install.
    if let Some(needed) = needed.filter(|&needed| needed > driver.major) {
        return Err(Failure::no_device(format!("It loads, but needs a driver for CUDA {needed}.")));
    }
    let context = CudaContext::new(0).map_err(|why| {
        Failure::no_device(format!("It loads, but the NVIDIA driver has no GPU for it: {:?}.", why.0))
    })?;
    Ok((context.new_stream()?, context.name()?))
}
