//! Decodes a file's planes on the CPU, with the `zune-jpeg` crate.

use std::collections::VecDeque;
use std::sync::Mutex;

use cudarc::driver::{CudaStream, DriverError, HostSlice, PinnedHostSlice, result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::colour::{Colours, Layout};
use super::file::File;
use super::gpu::pinned;
use super::header::{END_OF_IMAGE, Header, START_OF_SCAN, next_marker, next_segment};
use super::{Backend, FileError};

/// A larger buffer is freed after use, because the system cannot page out pinned memory.
const MAX_IDLE_BUFFER: usize = 64 << 20;

/// A buffer is reused only after this many others, by when its copy to the GPU has usually finished.
const SPARE_BUFFERS: usize = 8;

/// Decodes into pinned buffers, for the same reasons as `Staging` has.
#[derive(Debug, Default)]
pub struct Cpu {
    idle_buffers: Mutex<VecDeque<PinnedHostSlice<u8>>>,
}

impl Cpu {
    /// Decodes a file's planes, queues their copy to the GPU, and sets the file's `cpu_outcome`.
    ///
    /// # Safety
    /// The file's `planes_at` must have room for its planes.
    pub unsafe fn decode(&self, file: &mut File<'_>, stream: &CudaStream) -> Result<(), DriverError> {
        let size = file.layout.planes_size();
        let mut buffer = match self.idle_buffer() {
            Some(buffer) if buffer.len() >= size => buffer,
            _ => pinned(stream.context(), size.next_multiple_of(2 << 20))?,
        };
        let outcome = decode_planes(file.bytes, &file.layout, &mut buffer.as_mut_slice()?[..size]);
        if outcome.is_ok() {
            // SAFETY: the caller vouches for the target. The guard makes cudarc wait for the copy before the
            // buffer is next written or freed.
            unsafe {
                let (planes, _guard) = buffer.stream_synced_slice(stream);
                result::memcpy_htod_async(file.planes_at, &planes[..size], stream.cu_stream())?;
            }
        }
        (file.backend, file.cpu_outcome) = (Backend::Cpu, Some(outcome));
        if buffer.len() <= MAX_IDLE_BUFFER {
            self.idle_buffers.lock().unwrap().push_back(buffer);
        }
        Ok(())
    }

    fn idle_buffer(&self) -> Option<PinnedHostSlice<u8>> {
        let mut idle = self.idle_buffers.lock().unwrap();
        if idle.len() > SPARE_BUFFERS { idle.pop_front() } else { None }
    }
}

/// What a file's channels mean, by libjpeg's rules.
pub fn colours(file: &[u8]) -> Result<Colours, FileError> {
    match open(file)?.input_colorspace() {
        Some(ColorSpace::Luma) => Ok(Colours::Grey),
        Some(ColorSpace::YCbCr) => Ok(Colours::YCbCr),
        Some(ColorSpace::RGB) => Ok(Colours::Rgb),
        Some(ColorSpace::CMYK) => Ok(Colours::Cmyk),
        Some(ColorSpace::YCCK) => Ok(Colours::Ycck),
        _ => Err(FileError::Unsupported("an unknown colour space")),
    }
}

fn decode_planes(file: &[u8], layout: &Layout, mut buffer: &mut [u8]) -> Result<(), FileError> {
    let (padded, scans) = pad_scans(file).ok_or_else(|| FileError::corrupt("it has no end marker"))?;
    let frame = Header::read(file)?.frame;
    if frame.is_progressive && !frame.components.iter().all(|it| has_every_coefficient(&scans, it.id)) {
        return Err(FileError::corrupt("some of its scans are missing"));
    }
    let mut decoder = open(&padded)?;
    // Stray bytes in the header are harmless, but missing or invalid data must be an error.
    decoder.set_options(decoder.options().set_strict_mode(true));

    // No damage to this file may leave an earlier file's pixels in place.
    buffer.fill(0);
    let mut planes: Vec<_> =
        layout.planes().iter().filter_map(|it| buffer.split_off_mut(..it.size())).collect();
    let pitches: Vec<_> = layout.planes().iter().map(|it| it.pitch as usize).collect();
    decoder.raw_output().decode_into_planes_strided(&mut planes, &pitches).map_err(FileError::corrupt)
}

/// Returns a decoder that has read the file's header.
fn open(file: &[u8]) -> Result<JpegDecoder<ZCursor<&[u8]>>, FileError> {
    let options = DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options.set_strict_mode(false));
    decoder.decode_headers().map_err(FileError::corrupt)?;
    Ok(decoder)
}

/// Copies a file with a run of one bits after each scan's data, and also returns the scans' headers.
///
/// Where a progressive scan ends early, `zune-jpeg` continues with zero bits, even in its strict mode.
/// A run of ones is never a Huffman code, so it turns that into an error. A complete scan ignores it.
fn pad_scans(file: &[u8]) -> Option<(Vec<u8>, Vec<&[u8]>)> {
    let (mut padded, mut scans) = (Vec::with_capacity(file.len() + 4096), Vec::new());
    let (mut rest, mut follows_scan) = (file, false);
    loop {
        let (mut data, segment) = rest.split_at(next_marker(rest)?);
        // A marker may be preceded by any number of 0xff bytes.
        while let [before @ .., 0xff] = data {
            data = before;
        }
        padded.extend_from_slice(data);
        if follows_scan {
            padded.extend_from_slice([[0xff, 0]; 128].as_flattened());
        }
        if segment[1] == END_OF_IMAGE {
            padded.extend_from_slice(&segment[..2]);
            return Some((padded, scans));
        }
        rest = segment;
        let (marker, body) = next_segment(&mut rest)?;
        padded.extend_from_slice(&segment[..segment.len() - rest.len()]);
        follows_scan = marker == START_OF_SCAN;
        scans.extend(follows_scan.then_some(body));
    }
}

/// Whether a progressive file's scans hold all 64 coefficients of a channel, at any precision.
fn has_every_coefficient(scans: &[&[u8]], channel: u8) -> bool {
    let holds = |scan: &[u8], coefficient| match scan {
        [_, channels @ .., first, last, _] => {
            (*first..=*last).contains(&coefficient) && channels.iter().step_by(2).any(|id| *id == channel)
        }
        _ => false,
    };
    (0..64).all(|coefficient| scans.iter().any(|scan| holds(scan, coefficient)))
}
