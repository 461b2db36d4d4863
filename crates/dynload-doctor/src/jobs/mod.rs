//! A small real job for each library, with an answer that is known beforehand.

mod cuda;
pub mod cufft;
pub mod mkl;
pub mod nvjpeg;
pub mod opencl;
pub mod tensorrt;

use std::fmt;

use anyhow::{Result, ensure};

/// Returns what it did. The process ends after it, so a job need not free what it makes.
pub type Job = fn() -> Result<String>;

/// The failure of a library that is sound, but has nothing to run on.
#[derive(Debug)]
pub struct NoDevice(String);

impl fmt::Display for NoDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoDevice {}

/// Four complex numbers, and their Fourier transform.
const SIGNAL: [f32; 8] = [1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0];
const SPECTRUM: [f32; 8] = [10.0, 0.0, -2.0, 2.0, -2.0, 0.0, -2.0, -2.0];

fn verify(found: &[f32], expected: &[f32], tolerance: f32) -> Result<()> {
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    ensure!(close && found.len() == expected.len(), "It computed {found:?}, and {expected:?} is right.");
    Ok(())
}
