//! Decodes batches of files with nvJPEG on the GPU's JPEG hardware.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, DriverError};

use super::Backend;
use super::error::driver_error;
use super::file::File;
use super::gpu::{Object, Waiter};
use super::header::END_OF_IMAGE;
use crate::*;

/// nvJPEG makes five calls to the driver for each file, so one thread cannot keep the hardware busy.
const STATES: usize = 3;

#[derive(Debug)]
pub struct Hardware {
    /// How many files the hardware decodes at once.
    pub engines: usize,
    /// Batches use these in turn.
    states: Vec<Mutex<State>>,
    batches: AtomicUsize,
    parser: Mutex<Object<nvjpegJpegStream>>,
    handle: nvjpegHandle_t,
}

// SAFETY: nvJPEG's handle is thread safe, and its other objects may move between threads.
unsafe impl Send for Hardware {}

impl Hardware {
    /// The handle must have the hardware backend, and must outlive the result.
    pub fn new(handle: &Object<nvjpegHandle>, gpu: &Arc<CudaContext>) -> Result<Self, Error> {
        let (handle, mut engines, mut cores) = (handle.raw, 1, 1);
        let states =
            (0..STATES).map(|_| State::new(handle, gpu).map(Mutex::new)).collect::<Result<_, _>>()?;
        // SAFETY: both numbers are valid for a write, and the parser is paired with its destructor.
        let parser = unsafe {
            if let Ok(describe) = symbols::nvjpegGetHardwareDecoderInfo.get() {
                describe(handle, &mut engines, &mut cores).ok()?;
            }
            Object::new(|it| nvjpegJpegStreamCreate(handle, it), *symbols::nvjpegJpegStreamDestroy)?
        };
        let engines = (engines * cores).max(1) as usize;
        Ok(Self { engines, states, batches: AtomicUsize::new(0), parser: Mutex::new(parser), handle })
    }

    /// Whether the hardware takes this file. It has limits on a picture's size.
    pub fn supports(&self, file: &File<'_>) -> bool {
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
        take_files: impl FnOnce() -> Vec<&'a mut File<'b>>,
    ) -> Result<(), DriverError> {
        let turn = self.batches.fetch_add(1, Ordering::Relaxed) % self.states.len();
        let (state, files) = (self.states[turn].lock().unwrap(), take_files());
        if files.is_empty() {
            return Ok(());
        }
        let (data, lengths): (Vec<_>, Vec<_>) =
            files.iter().map(|it| (it.bytes.as_ptr(), it.bytes.len())).unzip();
        let mut targets: Vec<_> = files.iter().map(|it| it.target()).collect();
        let (handle, raw, on) = (self.handle, state.state.raw, state.waiter.stream.cu_stream().cast());
        // SAFETY: the arrays have an entry for each file, and live until the stream is idle.
        let mut submit = || unsafe {
            nvjpegDecodeBatchedInitialize(handle, raw, data.len() as i32, 1, NVJPEG_OUTPUT_UNCHANGED).ok()?;
            nvjpegDecodeBatched(handle, raw, data.as_ptr(), lengths.as_ptr(), targets.as_mut_ptr(), on).ok()
        };
        match submit() {
            Ok(()) => files.into_iter().for_each(|it| it.backend = Backend::Hardware),
            Err(status) => files.into_iter().for_each(|it| it.nvjpeg_failed(status)),
        }
        state.waiter.wait()
    }
}

#[derive(Debug)]
struct State {
    state: Object<nvjpegJpegState>,
    waiter: Waiter,
}

impl State {
    fn new(handle: nvjpegHandle_t, gpu: &Arc<CudaContext>) -> Result<Self, Error> {
        let waiter = gpu.new_stream().and_then(Waiter::new).map_err(driver_error)?;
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
            Ok(Self { state, waiter })
        }
    }
}
