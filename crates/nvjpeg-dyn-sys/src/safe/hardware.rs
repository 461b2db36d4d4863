//! Decodes batches of files with nvJPEG on the GPU's JPEG hardware.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaStream, DriverError};
use rayon::prelude::*;

use super::Backend;
use super::error::driver_error;
use super::file::File;
use super::gpu::{Object, Staging, wait};
use super::header::END_OF_IMAGE;
use crate::*;

/// A file with a copy of its bytes in pinned memory, from which the hardware decodes half as fast again.
pub struct Staged<'a, 'b> {
    pub file: &'a mut File<'b>,
    copy: &'a [u8],
}

impl<'a, 'b> Staged<'a, 'b> {
    /// Copies the files, and sorts them so that the engines work on files of a similar size at once.
    pub fn copy(
        mut files: Vec<&'a mut File<'b>>,
        staging: &'a mut Staging,
    ) -> Result<Vec<Self>, DriverError> {
        files.sort_by_key(|file| Reverse(file.bytes.len()));
        let places = staging.split(files.iter().map(|file| file.bytes.len()).collect())?;
        let stage = |(file, copy): (&'a mut File<'b>, &'a mut [u8])| {
            copy.copy_from_slice(file.bytes);
            Self { file, copy }
        };
        Ok(files.into_par_iter().zip(places).map(stage).collect())
    }
}

#[derive(Debug)]
pub struct Hardware {
    /// How many files the hardware decodes at once.
    pub engines: usize,
    /// Batches use these in turn, so that one is submitted while the previous one finishes.
    states: Vec<Mutex<State>>,
    /// The index of the next state. It stays locked while a batch is submitted.
    turn: Mutex<usize>,
    parser: Mutex<Object<nvjpegJpegStream>>,
    handle: nvjpegHandle_t,
}

// SAFETY: nvJPEG's handle is thread safe, and its other objects may move between threads.
unsafe impl Send for Hardware {}

impl Hardware {
    /// The handle must have the hardware backend, and must outlive the result.
    pub fn new(handle: &Object<nvjpegHandle>, gpu: &Arc<CudaContext>) -> Result<Self, Error> {
        let (handle, mut engines, mut cores) = (handle.raw, 1, 1);
        let states = (0..2).map(|_| State::new(handle, gpu).map(Mutex::new)).collect::<Result<_, _>>()?;
        // SAFETY: both numbers are valid for a write, and the parser is paired with its destructor.
        let parser = unsafe {
            if let Ok(describe) = symbols::nvjpegGetHardwareDecoderInfo.get() {
                describe(handle, &mut engines, &mut cores).ok()?;
            }
            Object::new(|it| nvjpegJpegStreamCreate(handle, it), *symbols::nvjpegJpegStreamDestroy)?
        };
        let engines = (engines * cores).max(1) as usize;
        Ok(Self { engines, states, turn: Mutex::new(0), parser: Mutex::new(parser), handle })
    }

    /// Whether the hardware takes this file. It has limits on a picture's size.
    pub fn supports(&self, file: &File<'_>) -> bool {
        if file.backend == Backend::Cpu {
            return false;
        }
        // nvJPEG would search the whole file for markers, so it gets the header with one byte of data.
        let bytes = [&file.bytes[..file.header_size], &[0, 0xff, END_OF_IMAGE]].concat();
        let (parser, mut refusal) = (self.parser.lock().unwrap(), 0);
        // SAFETY: the bytes have this length, and the last pointer is valid for its write.
        let is_read = unsafe {
            nvjpegJpegStreamParseHeader(self.handle, bytes.as_ptr(), bytes.len(), parser.raw).ok().is_ok()
                && nvjpegDecodeBatchedSupported(self.handle, parser.raw, &mut refusal).ok().is_ok()
        };
        is_read && refusal == 0
    }

    /// Whether another batch is being decoded.
    pub fn is_busy(&self) -> bool {
        self.states.iter().any(|state| state.try_lock().is_err())
    }

    /// Waits for a turn, decodes the files that `take_files` then returns, and waits for them.
    ///
    /// # Safety
    /// The files must be checked and supported, and each file's `planes_at` must have room for its planes.
    pub unsafe fn decode<'a, 'b: 'a>(
        &self,
        take_files: impl FnOnce() -> Vec<Staged<'a, 'b>>,
    ) -> Result<(), DriverError> {
        let mut turn = self.turn.lock().unwrap();
        let (state, mut files) = (self.states[*turn].lock().unwrap(), take_files());
        if files.is_empty() {
            return Ok(());
        }
        *turn = (*turn + 1) % self.states.len();

        let (data, lengths): (Vec<_>, Vec<_>) =
            files.iter().map(|it| (it.copy.as_ptr(), it.copy.len())).unzip();
        let mut targets: Vec<_> = files.iter().map(|it| it.file.target()).collect();
        let (handle, raw, on) = (self.handle, state.state.raw, state.stream.cu_stream().cast());
        // SAFETY: the arrays have an entry for each file, and live until the stream is idle.
        let mut submit = || unsafe {
            nvjpegDecodeBatchedInitialize(handle, raw, data.len() as i32, 1, NVJPEG_OUTPUT_UNCHANGED).ok()?;
            nvjpegDecodeBatched(handle, raw, data.as_ptr(), lengths.as_ptr(), targets.as_mut_ptr(), on).ok()
        };
        match submit() {
            Ok(()) => files.iter_mut().for_each(|it| it.file.backend = Backend::Hardware),
            Err(status) => files.iter_mut().for_each(|it| it.file.nvjpeg_failed(status)),
        }
        drop(turn);
        wait(&state.stream)
    }
}

#[derive(Debug)]
struct State {
    state: Object<nvjpegJpegState>,
    stream: Arc<CudaStream>,
}

impl State {
    fn new(handle: nvjpegHandle_t, gpu: &Arc<CudaContext>) -> Result<Self, Error> {
        // The engines wait for small kernels that copy their output, so those go before other kernels.
        let stream = gpu.new_stream_with_priority(-1).map_err(driver_error)?;
        // SAFETY: the state is paired with its destructor.
        unsafe {
            let state =
                Object::new(|it| nvjpegJpegStateCreate(handle, it), *symbols::nvjpegJpegStateDestroy)?;
            // Preallocating gives the state a memory pool, which grows as needed. Without one, batches of
            // mixed subsampling are five times slower. Preallocating a single 4:2:0 pixel is not enough.
            if let Ok(preallocate) = symbols::nvjpegDecodeBatchedPreAllocate.get() {
                preallocate(handle, state.raw, 128, 640, 640, NVJPEG_CSS_444, NVJPEG_OUTPUT_UNCHANGED)
                    .ok()?;
            }
            Ok(Self { state, stream })
        }
    }
}
