//! cuFFT, and a transform of four points.

use anyhow::Context;
use cudarc::driver::DevicePtr;
use cufft_dyn_sys as cufft;

use super::{cuda, verify};
use crate::library::{Failure, Library};

/// cuFFT, as `cufft`. Its job is a transform on the first GPU.
pub const CUFFT: Library =
    Library { aliases: &["cufft-dyn-sys"], ..Library::new("cufft", cufft::finder, job).on_cuda() };

/// Four complex numbers, and their Fourier transform.
const SIGNAL: [f32; 8] = [1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0];
const SPECTRUM: [f32; 8] = [10.0, 0.0, -2.0, 2.0, -2.0, 0.0, -2.0, -2.0];

fn job() -> Result<String, Failure> {
    // cuFFT 12 belongs to CUDA 13.
    let (stream, gpu) = cuda::stream(cufft::load()?.version().map(|version| version.major + 1))?;
    let data = stream.clone_htod(&SIGNAL)?;
    let (address, mut plan) = (data.device_ptr(&stream).0, 0);
    // SAFETY: the buffer has the planned size, and lives until the stream is idle.
    unsafe {
        cufft::cufftPlan1d.get()?(&mut plan, 4, cufft::CUFFT_C2C, 1).ok().context("cufftPlan1d failed")?;
        cufft::cufftSetStream.get()?(plan, stream.cu_stream().cast())
            .ok()
            .context("cufftSetStream failed")?;
        cufft::cufftExecC2C.get()?(plan, address as _, address as _, cufft::CUFFT_FORWARD)
            .ok()
            .context("cufftExecC2C failed")?;
    }
    let found = stream.clone_dtoh(&data)?;
    stream.synchronize()?;
    verify(&found, &SPECTRUM, 1e-4)?;
    Ok(format!("It computed a transform on {gpu}."))
}
