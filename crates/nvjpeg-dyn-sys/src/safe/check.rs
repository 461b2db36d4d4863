//! Checks that a file's data covers its whole picture, before nvJPEG sees the file.
//!
//! nvJPEG reports success for a file whose data ends early. The JPEG hardware then fills the rest of the
//! picture from an internal buffer, which still holds an earlier file's pixels. Clearing the output does
//! not help, and no flag turns this into an error. So the kernel in `check.cu` counts each file's blocks.
//! On the CPU, that would take longer than the decoding does.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError, ValidAsZeroBits};
use rayon::prelude::*;

use super::Backend;
use super::file::File;
use super::gpu::{Kernel, Staging, grow};

/// The `Interval` of `check.cu`.
#[derive(Debug)]
#[repr(C)]
struct Job {
    file: u64,
    failed: u64,
    start: u32,
    end: u32,
    mcus: u32,
    luma_blocks: u16,
    blocks: u16,
}

// SAFETY: a job is `repr(C)`, and holds only integers.
unsafe impl DeviceRepr for Job {}
// SAFETY: as above.
unsafe impl ValidAsZeroBits for Job {}

#[derive(Debug)]
pub struct Checker {
    kernel: Kernel<Job>,
    host: Staging,
    device: CudaSlice<u8>,
    /// A byte for each file, which the kernel sets if the file fails.
    failures: CudaSlice<u8>,
}

impl Checker {
    pub fn new(stream: &Arc<CudaStream>) -> Result<Self, DriverError> {
        let kernel = Kernel::load(stream, include_str!("check.ptx"), c"check")?;
        let (host, device) = (Staging::new(stream.context())?, stream.alloc_zeros(1)?);
        Ok(Self { kernel, host, device, failures: stream.alloc_zeros(1)? })
    }

    /// Checks the files that have a scan, and leaves those that fail to the CPU. The bytes of the others are
    /// replaced by copies in `for_nvjpeg`, which are made here while the files are in the CPU's cache.
    pub fn check<'a>(
        &mut self,
        files: &mut [&mut File<'a>],
        for_nvjpeg: &'a mut Staging,
    ) -> Result<(), DriverError> {
        let files: Vec<_> = files.iter_mut().filter_map(|file| Some((file.scan.take()?, file))).collect();
        if files.is_empty() {
            return Ok(());
        }
        let sizes: Vec<_> = files.iter().map(|(scan, _)| scan.size()).collect();
        let (stream, size) = (self.device.stream().clone(), sizes.iter().sum());
        grow(&mut self.device, size)?;
        let file_sizes = files.iter().map(|(_, file)| file.bytes.len()).collect();
        let places = (&files, self.host.split(sizes)?, for_nvjpeg.split(file_sizes)?);
        let copies: Vec<_> = places
            .into_par_iter()
            .map(|((scan, file), scan_place, file_place)| {
                let (intervals, trailer) = scan.copy_to(scan_place)?;
                // nvJPEG sees only what has been checked, and not the video that a phone may append.
                let bytes = &mut file_place[..file.bytes.len() - trailer];
                bytes.copy_from_slice(&file.bytes[..bytes.len()]);
                Some((intervals, &*bytes))
            })
            .collect();
        stream.memcpy_htod(&self.host.as_slice()?[..size], &mut self.device)?;

        grow(&mut self.failures, files.len())?;
        stream.memset_zeros(&mut self.failures)?;
        let (mut file, mut jobs) = (self.device.device_ptr(&stream).0, Vec::new());
        for (((scan, _), copy), failed) in
            files.iter().zip(&copies).zip(self.failures.device_ptr(&stream).0..)
        {
            jobs.extend(copy.iter().flat_map(|(intervals, _)| intervals).map(|it| Job {
                file,
                failed,
                start: it.bytes.start as u32,
                end: it.bytes.end as u32,
                mcus: it.mcus as u32,
                luma_blocks: scan.luma_blocks as u16,
                blocks: scan.blocks as u16,
            }));
            file += scan.size() as u64;
        }
        // SAFETY: each job lies within its file's copy, and has a byte in `failures`.
        unsafe { self.kernel.run(&jobs, 1, 512) }?;

        let failures = stream.clone_dtoh(&self.failures)?;
        stream.synchronize()?;
        for (((_, file), copy), failed) in files.into_iter().zip(copies).zip(failures) {
            match copy {
                Some((_, bytes)) if failed == 0 => file.bytes = bytes,
                _ => file.backend = Backend::Cpu,
            }
        }
        Ok(())
    }
}
