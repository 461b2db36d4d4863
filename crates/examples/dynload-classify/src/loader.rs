//! Turns a batch of files into the model's input: `Decoder` decodes, and a kernel resizes and normalises.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use cudarc::driver::{CudaFunction, CudaSlice, CudaStream, DevicePtr, LaunchConfig, PushKernelArg};
use nvjpeg_dyn_sys::safe::{self, Decoder, FileError};
use rayon::prelude::*;

use crate::files;

/// A batch of large files is read in parts of this size, which is enough to keep the JPEG hardware busy.
const MAX_BYTES: usize = 48 << 20;

pub struct Loader {
    decoder: Decoder,
    /// Files with more pixels than this in all are decoded in parts, to fit the GPU's memory.
    max_pixels: usize,
    /// The contents of the files that are being decoded.
    contents: Vec<Vec<u8>>,
    pub input: Input,
}

impl Loader {
    pub fn new(decoder: Decoder, batch: usize, side: usize, max_pixels: usize) -> Result<Self> {
        let input = Input::new(decoder.stream(), batch, side)?;
        Ok(Self { decoder, max_pixels, contents: vec![Vec::new(); batch], input })
    }

    /// Writes each file's picture to its place in `input`, or returns the reason why it could not.
    pub fn load(&mut self, paths: &[PathBuf]) -> Result<Vec<Result<()>>> {
        let sizes = paths.iter().map(|path| path.metadata().map_or(0, |it| it.len() as usize));
        let mut outcomes = Vec::new();
        for part in split(sizes, MAX_BYTES) {
            let files = paths[part.clone()].par_iter().zip(&mut self.contents);
            outcomes.par_extend(files.map(|(path, bytes)| files::read(path, bytes)));
            let pixels =
                |bytes: &Vec<u8>| safe::dimensions(bytes).map_or(0, |(width, height)| width * height);
            for files in split(self.contents[..part.len()].iter().map(pixels), self.max_pixels) {
                self.decode(files, part.start, &mut outcomes)?;
            }
        }
        Ok(outcomes)
    }

    /// Decodes and resizes a range of `contents`, whose first file has the place `offset` in the batch.
    fn decode(&mut self, range: Range<usize>, offset: usize, outcomes: &mut [Result<()>]) -> Result<()> {
        let (files, mut jobs) = (&self.contents[range.clone()], Vec::new());
        let pictures = self.decoder.decode(files)?;
        for ((index, bytes), picture) in (offset + range.start..).zip(files).zip(&pictures) {
            match picture {
                _ if outcomes[index].is_err() => {}
                Ok(it) => jobs.push(self.input.job(it.pixels(), index, it.width(), it.height())),
                Err(FileError::NotJpeg) => outcomes[index] = self.input.load_png(bytes, index),
                Err(error) => outcomes[index] = Err(error.clone().into()),
            }
        }
        // SAFETY: the pictures are alive, and the decoder reuses their memory on this same stream.
        unsafe { self.input.resize(&jobs) }
    }
}

/// Splits a list into ranges whose sizes add up to at most `limit`. A larger item gets a range of its own.
fn split(sizes: impl Iterator<Item = usize>, limit: usize) -> Vec<Range<usize>> {
    let (mut ranges, mut total) = (Vec::<Range<usize>>::new(), 0_usize);
    for (index, size) in sizes.enumerate() {
        total = total.saturating_add(size);
        match ranges.last_mut() {
            Some(range) if total <= limit => range.end += 1,
            _ => {
                ranges.push(index..index + 1);
                total = size;
            }
        }
    }
    ranges
}

/// The `Job` of `resize.cu`: a picture's address, its place in the batch, its width and its height.
type Job = [u64; 4];

/// The model's input, and the kernel that writes it.
pub struct Input {
    /// Three square planes for each picture of the batch.
    pub values: CudaSlice<f32>,
    side: usize,
    jobs: CudaSlice<u64>,
    kernel: CudaFunction,
}

impl Input {
    fn new(stream: &Arc<CudaStream>, batch: usize, side: usize) -> Result<Self> {
        let kernel =
            stream.context().load_module(include_str!("resize.ptx").into())?.load_function("resize")?;
        let (values, jobs) = (stream.alloc_zeros(batch * 3 * side * side)?, stream.alloc_zeros(4 * batch)?);
        Ok(Self { values, side, jobs, kernel })
    }

    fn job(&self, pixels: &impl DevicePtr<u8>, index: usize, width: usize, height: usize) -> Job {
        [pixels.device_ptr(self.values.stream()).0, index as u64, width as u64, height as u64]
    }

    /// ImageNet has a PNG file that is named `.JPEG`.
    fn load_png(&mut self, bytes: &[u8], index: usize) -> Result<()> {
        let picture = image::load_from_memory(bytes)?.into_rgb8();
        let pixels = self.values.stream().clone_htod(picture.as_raw())?;
        let job = self.job(&pixels, index, picture.width() as usize, picture.height() as usize);
        // SAFETY: the pixels are alive, and are freed on this same stream.
        unsafe { self.resize(&[job]) }
    }

    /// # Safety
    /// Each job's index must be within the batch, and its pixels must stay valid until the kernel has run.
    unsafe fn resize(&mut self, jobs: &[Job]) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let (stream, side) = (self.values.stream().clone(), self.side as i32);
        stream.memcpy_htod(jobs.as_flattened(), &mut self.jobs)?;
        let grid_dim = ((self.side * self.side).div_ceil(256) as u32, jobs.len() as u32, 1);
        let grid = LaunchConfig { grid_dim, block_dim: (256, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: these are the kernel's parameters, and the caller vouches for the jobs.
        unsafe {
            stream.launch_builder(&self.kernel).arg(&self.jobs).arg(&mut self.values).arg(&side).launch(grid)
        }?;
        Ok(())
    }
}

#[test]
fn a_list_is_split_at_the_limit() {
    assert_eq!(split([4, 6, 1, 30, 0, 10, 0].into_iter(), 10), [0..2, 2..3, 3..4, 4..7]);
}
