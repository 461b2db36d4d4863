//! Decodes batches of JPEG files to RGB pictures on the GPU, with no `unsafe` in your code.
//!
//! ```no_run
//! use nvjpeg_dyn_sys::safe::{self, Decoder};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let stream = safe::device(0)?.new_stream()?;
//! let mut decoder = Decoder::new(&stream)?;
//! let files = [std::fs::read("cat.jpg")?, std::fs::read("dog.jpg")?];
//! for picture in decoder.decode(&files)? {
//!     match picture {
//!         Ok(picture) => println!("{:?}", &stream.clone_dtoh(picture.pixels())?[..3]),
//!         Err(error) => println!("skipped: {error}"),
//!     }
//! }
//! # Ok(()) }
//! ```
//!
//! The pixels are those of Pillow's `Image.open(file).convert("RGB")`, or within a few levels of them.
//! As in Pillow, the Exif orientation and the colour profile are not applied.
//!
//! A file goes through three steps:
//!
//! 1. A kernel checks that its data covers the whole picture, because nvJPEG does not.
//! 2. nvJPEG decodes it if it is an ordinary baseline file. The `zune-jpeg` crate decodes the others on
//!    the CPU, such as progressive and CMYK files.
//! 3. A kernel converts the decoded channels to RGB.
//!
//! The CPU's work uses about as many threads as the current [rayon](https://docs.rs/rayon) pool has. For the
//! highest rate, give about six threads a decoder each from [`Decoder::try_clone`], so that their steps overlap.
//! Also set `CUDA_DEVICE_MAX_CONNECTIONS=32` before CUDA starts, or kernels will queue behind the JPEG hardware.
//!
//! JPEG has no checksum, so damage that leaves the data well formed cannot be detected. Such a file decodes
//! to a damaged picture, which never holds another file's pixels.

mod buffers;
mod check;
mod colour;
mod cpu;
mod decoder;
mod error;
mod file;
mod gpu;
mod hardware;
mod header;
mod lane;
mod scan;
mod scheduler;

use std::sync::Arc;

pub use cudarc;
use cudarc::driver::CudaContext;
pub use decoder::{Backend, Decoder, Picture};
pub use error::FileError;

use crate::Error;

/// The most pixels that a picture may have: about 268 million, or 16,384 by 16,384.
///
/// A larger picture is refused from its header, before any memory is allocated for it.
pub const MAX_PIXELS: usize = 1 << 28;

/// Opens the GPU with this ordinal. Where there is no driver this returns an error, while cudarc panics.
pub fn device(ordinal: usize) -> Result<Arc<CudaContext>, Error> {
    dynload_cuda::DRIVER.load()?;
    CudaContext::new(ordinal).map_err(error::driver_error)
}

/// Reads a picture's width and height from its header. Use this to keep a batch within a memory budget.
pub fn dimensions(file: &[u8]) -> Result<(usize, usize), FileError> {
    header::Header::read(file).map(|header| (header.frame.width, header.frame.height))
}
