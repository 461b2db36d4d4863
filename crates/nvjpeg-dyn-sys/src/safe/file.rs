//! One file on its way through a batch.

use super::colour::Layout;
use super::header::Header;
use super::scan::Scan;
use super::{Backend, FileError, cpu};
use crate::{nvjpegImage_t, nvjpegStatus_t};

pub struct File<'a> {
    pub bytes: &'a [u8],
    /// The number of bytes before the first scan's data.
    pub header_size: usize,
    pub layout: Layout,
    /// The decoder that is to take the file. Any step that cannot handle the file changes this to `Cpu`.
    pub backend: Backend,
    /// The data of a plain baseline file, until it has been checked.
    pub scan: Option<Scan<'a>>,
    /// This is set once the CPU has tried to decode the file.
    pub cpu_outcome: Option<Result<(), FileError>>,
    /// The GPU address of the file's planes, and the offset of its pixels in the decoder's buffer.
    pub planes_at: u64,
    pub rgb_offset: usize,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, FileError> {
        let header = Header::read(bytes)?;
        // Each 8×8 block takes at least a bit. This keeps a tiny file from claiming gigabytes.
        if header.data.len() < header.frame.width * header.frame.height / (64 * 8) {
            return Err(FileError::corrupt("it has too little data for its size"));
        }
        let (layout, scan) = (Layout::new(&header.frame, cpu::colours(bytes)?), Scan::find(&header));
        let backend = if scan.is_some() { Backend::Cuda } else { Backend::Cpu };
        let header_size = bytes.len() - header.data.len();
        Ok(Self { bytes, header_size, layout, backend, scan, cpu_outcome: None, planes_at: 0, rgb_offset: 0 })
    }

    /// Where nvJPEG is to write the planes.
    pub fn target(&self) -> nvjpegImage_t {
        let mut target = nvjpegImage_t::default();
        for (index, plane) in self.layout.planes().iter().enumerate() {
            target.channel[index] = (self.planes_at + u64::from(plane.offset)) as *mut u8;
            target.pitch[index] = plane.pitch as usize;
        }
        target
    }

    pub fn nvjpeg_failed(&mut self, status: nvjpegStatus_t) {
        log::warn!("nvJPEG failed with {status}, so the CPU decodes the file.");
        self.backend = Backend::Cpu;
    }
}
