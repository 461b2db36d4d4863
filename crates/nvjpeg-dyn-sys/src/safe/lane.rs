//! Decodes one file at a time with nvJPEG's CUDA kernels, which every GPU can run.
//!
//! Each file also takes work on the CPU, so several are decoded at once, each in a *lane* with its own stream.

use std::ptr::null_mut;

use cudarc::driver::DriverError;

use super::file::File;
use super::gpu::{Object, Waiter};
use crate::*;

/// The fields are dropped in order, so each comes before those that it uses.
#[derive(Debug)]
pub struct Lane {
    state: Object<nvjpegJpegState>,
    _buffers: (Object<nvjpegBufferPinned>, Object<nvjpegBufferDevice>),
    parser: Object<nvjpegJpegStream>,
    parameters: Object<nvjpegDecodeParams>,
    decoder: Object<nvjpegJpegDecoder>,
    handle: nvjpegHandle_t,
    waiter: Waiter,
}

// SAFETY: nvJPEG's handle is thread safe, and everything else is the lane's own.
unsafe impl Send for Lane {}

impl Lane {
    /// The handle must outlive the lane.
    pub fn new(handle: &Object<nvjpegHandle>, waiter: Waiter) -> Result<Self, nvjpegStatus_t> {
        use symbols as s;
        let handle = handle.raw;
        // SAFETY: each object is paired with its destructor, and null selects the default allocators.
        unsafe {
            let backend = NVJPEG_BACKEND_GPU_HYBRID;
            let decoder =
                Object::new(|it| nvjpegDecoderCreate(handle, backend, it), *s::nvjpegDecoderDestroy)?;
            let parameters =
                Object::new(|it| nvjpegDecodeParamsCreate(handle, it), *s::nvjpegDecodeParamsDestroy)?;
            let parser = Object::new(|it| nvjpegJpegStreamCreate(handle, it), *s::nvjpegJpegStreamDestroy)?;
            let pinned = Object::new(
                |it| nvjpegBufferPinnedCreate(handle, null_mut(), it),
                *s::nvjpegBufferPinnedDestroy,
            )?;
            let device = Object::new(
                |it| nvjpegBufferDeviceCreate(handle, null_mut(), it),
                *s::nvjpegBufferDeviceDestroy,
            )?;
            let state = Object::new(
                |it| nvjpegDecoderStateCreate(handle, decoder.raw, it),
                *s::nvjpegJpegStateDestroy,
            )?;
            nvjpegDecodeParamsSetOutputFormat(parameters.raw, NVJPEG_OUTPUT_UNCHANGED).ok()?;
            nvjpegStateAttachPinnedBuffer(state.raw, pinned.raw).ok()?;
            nvjpegStateAttachDeviceBuffer(state.raw, device.raw).ok()?;
            Ok(Self { state, _buffers: (pinned, device), parser, parameters, decoder, handle, waiter })
        }
    }

    /// Decodes a file, and waits for it. If nvJPEG fails, the file is left to the CPU.
    ///
    /// # Safety
    /// The file must be checked, and its `planes_at` must have room for its planes.
    pub unsafe fn decode(&mut self, file: &mut File<'_>) -> Result<(), DriverError> {
        let (handle, decoder, state, parser) =
            (self.handle, self.decoder.raw, self.state.raw, self.parser.raw);
        let on = self.waiter.stream.cu_stream().cast();
        // SAFETY: the file has this length, and the caller vouches for its target.
        let queue = || unsafe {
            nvjpegJpegStreamParse(handle, file.bytes.as_ptr(), file.bytes.len(), 0, 0, parser).ok()?;
            nvjpegDecodeJpegHost(handle, decoder, state, self.parameters.raw, parser).ok()?;
            nvjpegDecodeJpegTransferToDevice(handle, decoder, state, parser, on).ok()?;
            nvjpegDecodeJpegDevice(handle, decoder, state, &mut file.target(), on).ok()
        };
        queue().unwrap_or_else(|status| file.nvjpeg_failed(status));
        self.waiter.wait()
    }
}
