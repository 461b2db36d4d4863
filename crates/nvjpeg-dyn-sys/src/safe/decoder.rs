//! Takes a batch of files through the check, the decoders and the colour kernel.

use std::sync::Arc;

use cudarc::driver::{CudaStream, CudaView, DriverError};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::check::Checker;
use super::error::{FileError, driver_error};
use super::file::File;
use super::gpu::Staging;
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
/// Creating a decoder takes a fraction of a second, so keep it for many batches. It holds on to the memory
/// of its largest batch: about 6 to 9 bytes on the GPU for each pixel, and pinned host memory of about 2.5
/// times the files' size.
#[derive(Debug)]
pub struct Decoder {
    stream: Arc<CudaStream>,
    checker: Checker,
    /// The copies of a batch's files that nvJPEG reads.
    copies: Staging,
    scheduler: Arc<Scheduler>,
    buffers: Buffers,
}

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
    /// Clones take turns on the JPEG hardware. While one waits, CUDA kernels decode some of its pictures
    /// that have over a million pixels, so their [`Backend`] can differ from run to run.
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
            copies: Staging::new(stream.context())?,
            buffers: Buffers::new(stream)?,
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
        let mut readable: Vec<_> = files.iter_mut().flatten().collect();
        self.checker.check(&mut readable, &mut self.copies).map_err(driver_error)?;
        self.buffers.allocate(&mut readable).map_err(driver_error)?;
        // SAFETY: the files have been checked, and `allocate` has made room for them.
        unsafe {
            self.scheduler.decode(&mut readable, &self.stream).map_err(driver_error)?;
            self.buffers.convert_to_rgb(&readable).map_err(driver_error)?;
        }
        let picture = |File { layout, rgb_offset, backend, cpu_outcome, .. }| {
            cpu_outcome.transpose()?;
            let pixels = self.buffers.rgb.slice(rgb_offset..rgb_offset + layout.rgb_size());
            Ok(Picture { width: layout.width as usize, height: layout.height as usize, pixels, backend })
        };
        Ok(files.into_iter().map(|file| file.and_then(picture)).collect())
    }
}
