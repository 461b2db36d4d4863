//! Takes a batch of files through the check, the decoders and the colour kernel.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, CudaView, DevicePtr, DevicePtrMut, DriverError};
use rayon::prelude::*;

use super::check::Checker;
use super::colour::Job;
use super::error::{FileError, driver_error};
use super::file::File;
use super::gpu::{Kernel, Staging, grow, wait};
use super::scheduler::Scheduler;
use crate::{Error, nvjpegHandle_t};

/// What decoded a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// nvJPEG, on the JPEG hardware that GPUs such as the A100 and H100 have.
    Hardware,
    /// nvJPEG, with CUDA kernels.
    Cuda,
    /// The `zune-jpeg` crate, on the CPU.
    Cpu,
}

/// A decoded picture in the GPU's memory.
///
/// It borrows the [`Decoder`]'s buffer, which the next batch reuses. To keep the pixels for longer, copy
/// them with `stream.clone_dtod(picture.pixels())`.
#[derive(Debug)]
pub struct Picture<'a> {
    width: usize,
    height: usize,
    pixels: CudaView<'a, u8>,
    backend: Backend,
}

impl<'a> Picture<'a> {
    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The rows from top to bottom, with three bytes (red, green, blue) for each pixel and no padding.
    pub fn pixels(&self) -> &CudaView<'a, u8> {
        &self.pixels
    }

    /// What decoded the picture.
    pub fn backend(&self) -> Backend {
        self.backend
    }
}

/// Decodes batches of JPEG files to RGB pictures on one GPU. The [module](super) has an example.
///
/// Creating a decoder takes a fraction of a second, so keep it for many batches. It holds on to the GPU
/// memory of its largest batch, which is about 6 to 9 bytes for each pixel.
#[derive(Debug)]
pub struct Decoder {
    stream: Arc<CudaStream>,
    checker: Checker,
    /// The check uses this first, and then the JPEG hardware.
    staging: Staging,
    scheduler: Arc<Scheduler>,
    to_rgb: Kernel<Job>,
    planes: CudaSlice<u8>,
    rgb: CudaSlice<u8>,
}

type Batch<'a> = [Result<File<'a>, FileError>];

impl Decoder {
    /// Creates a decoder that works on this stream. It uses the GPU's JPEG hardware if there is any.
    pub fn new(stream: &Arc<CudaStream>) -> Result<Self, Error> {
        Self::create(stream, true)
    }

    /// Creates a decoder that uses only CUDA kernels, even if the GPU has JPEG hardware.
    pub fn without_hardware(stream: &Arc<CudaStream>) -> Result<Self, Error> {
        Self::create(stream, false)
    }

    /// Creates a decoder for another thread. It has a new stream and its own buffers, and shares nvJPEG's
    /// handle with this one. That is quicker than [`new`](Self::new), and decodes faster too.
    ///
    /// Clones take turns on the JPEG hardware. While one waits, the CPU and CUDA kernels decode some of its
    /// files, so a file's [`Backend`] can differ from run to run.
    pub fn try_clone(&self) -> Result<Self, Error> {
        let stream = self.stream.context().new_stream().map_err(driver_error)?;
        Self::with_scheduler(&stream, self.scheduler.clone()).map_err(driver_error)
    }

    fn create(stream: &Arc<CudaStream>, use_hardware: bool) -> Result<Self, Error> {
        crate::load()?;
        stream.context().bind_to_thread().map_err(driver_error)?;
        let scheduler = Arc::new(Scheduler::new(stream.context(), use_hardware)?);
        Self::with_scheduler(stream, scheduler).map_err(driver_error)
    }

    fn with_scheduler(stream: &Arc<CudaStream>, scheduler: Arc<Scheduler>) -> Result<Self, DriverError> {
        Ok(Self {
            stream: stream.clone(),
            scheduler,
            checker: Checker::new(stream)?,
            staging: Staging::new(stream.context())?,
            to_rgb: Kernel::load(stream, include_str!("colour.ptx"), c"to_rgb")?,
            planes: stream.alloc_zeros(1)?,
            rgb: stream.alloc_zeros(1)?,
        })
    }

    /// The stream on which the decoder works.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// nvJPEG's handle, for the raw functions such as those that encode. The decoder still owns it.
    pub fn as_raw(&self) -> nvjpegHandle_t {
        self.scheduler.handle.raw
    }

    /// Decodes the files, waits until they are done, and returns a result for each in the same order.
    ///
    /// # Errors
    /// The outer error means that the GPU failed, for example because the batch does not fit in its
    /// memory. A bad file has a [`FileError`] of its own, and does not affect the others.
    pub fn decode<F>(&mut self, files: &[F]) -> Result<Vec<Result<Picture<'_>, FileError>>, Error>
    where
        F: AsRef<[u8]> + Sync,
    {
        let mut files: Vec<_> = files.par_iter().map(|it| File::read(it.as_ref())).collect();
        self.run(&mut files).map_err(driver_error)?;
        let picture = |File { layout, rgb_offset, backend, .. }| Picture {
            width: layout.width as usize,
            height: layout.height as usize,
            pixels: self.rgb.slice(rgb_offset..rgb_offset + layout.rgb_size()),
            backend,
        };
        Ok(files.into_iter().map(|file| file.map(picture)).collect())
    }

    fn run(&mut self, files: &mut Batch<'_>) -> Result<(), DriverError> {
        self.checker.check(files.iter_mut().flatten(), &mut self.staging)?;
        self.allocate(files)?;
        // SAFETY: the files have been checked, and `allocate` has made room for them.
        unsafe {
            self.scheduler.decode(files.iter_mut().flatten().collect(), &mut self.staging, &self.stream)
        }?;
        for result in files.iter_mut() {
            if let Ok(File { cpu_outcome: Some(Err(error)), .. }) = result {
                *result = Err(error.clone());
            }
        }
        self.convert_to_rgb(files)
    }

    /// Gives each file its place in the buffers.
    fn allocate(&mut self, files: &mut Batch<'_>) -> Result<(), DriverError> {
        let rgb_size = |file: &File<'_>| file.layout.rgb_size().next_multiple_of(256);
        grow(&mut self.planes, files.iter().flatten().map(|it| it.layout.planes_size()).sum())?;
        grow(&mut self.rgb, files.iter().flatten().map(rgb_size).sum())?;
        let (mut planes_at, mut rgb_offset) = (self.planes.device_ptr(&self.stream).0, 0);
        for file in files.iter_mut().flatten() {
            (file.planes_at, file.rgb_offset) = (planes_at, rgb_offset);
            planes_at += file.layout.planes_size() as u64;
            rgb_offset += rgb_size(file);
        }
        // Neither the JPEG hardware nor the lanes wait for this stream's earlier work.
        wait(&self.stream)
    }

    fn convert_to_rgb(&mut self, files: &Batch<'_>) -> Result<(), DriverError> {
        let (rgb, _writing) = self.rgb.device_ptr_mut(&self.stream);
        let job =
            |it: &File<'_>| Job { planes: it.planes_at, rgb: rgb + it.rgb_offset as u64, layout: it.layout };
        let jobs: Vec<_> = files.iter().flatten().map(job).collect();
        // Each picture's rows are shared among enough blocks to fill the GPU.
        let blocks = if jobs.len() < 32 { 512 } else { 128 };
        // SAFETY: `allocate` has made room for each job's planes and pixels.
        unsafe { self.to_rgb.run(&jobs, blocks, 128) }
    }
}
