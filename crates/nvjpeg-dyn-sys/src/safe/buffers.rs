//! The GPU memory for a batch's planes and pixels, and the step from one to the other.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DriverError};

use super::colour::Job;
use super::file::File;
use super::gpu::{Kernel, Waiter, grow};

#[derive(Debug)]
pub struct Buffers {
    waiter: Waiter,
    to_rgb: Kernel<Job>,
    planes: CudaSlice<u8>,
    pub rgb: CudaSlice<u8>,
}

impl Buffers {
    pub fn new(stream: &Arc<CudaStream>) -> Result<Self, DriverError> {
        Ok(Self {
            waiter: Waiter::new(stream.clone())?,
            to_rgb: Kernel::load(stream, include_str!("colour.ptx"), c"to_rgb")?,
            planes: stream.alloc_zeros(1)?,
            rgb: stream.alloc_zeros(1)?,
        })
    }

    /// Gives each file its place in the buffers.
    pub fn allocate(&mut self, files: &mut [&mut File<'_>]) -> Result<(), DriverError> {
        let rgb_size = |file: &File<'_>| file.layout.rgb_size().next_multiple_of(256);
        grow(&mut self.planes, files.iter().map(|it| it.layout.planes_size()).sum())?;
        grow(&mut self.rgb, files.iter().map(|it| rgb_size(it)).sum())?;
        let (mut planes_at, mut rgb_offset) = (self.planes.device_ptr(&self.waiter.stream).0, 0);
        for file in files {
            (file.planes_at, file.rgb_offset) = (planes_at, rgb_offset);
            planes_at += file.layout.planes_size() as u64;
            rgb_offset += rgb_size(file);
        }
        // Neither the JPEG hardware nor the lanes wait for this stream's earlier work.
        self.waiter.wait()
    }

    /// # Safety
    /// The files must be among those of the last call to [`Self::allocate`].
    pub unsafe fn convert_to_rgb(&mut self, files: &[&mut File<'_>]) -> Result<(), DriverError> {
        let (rgb, _writing) = self.rgb.device_ptr_mut(&self.waiter.stream);
        let job =
            |it: &File<'_>| Job { planes: it.planes_at, rgb: rgb + it.rgb_offset as u64, layout: it.layout };
        let jobs: Vec<_> =
            files.iter().filter(|it| !matches!(it.cpu_outcome, Some(Err(_)))).map(|it| job(it)).collect();
        // Each picture's rows are shared among enough blocks to fill the GPU.
        let blocks = if jobs.len() < 32 { 512 } else { 128 };
        // SAFETY: `allocate` has made room for each job's planes and pixels.
        unsafe { self.to_rgb.run(&jobs, blocks, 128) }
    }
}
