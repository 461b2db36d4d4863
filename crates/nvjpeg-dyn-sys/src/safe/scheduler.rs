//! Shares files among the JPEG hardware, nvJPEG's CUDA kernels and the CPU.
//!
//! A `Decoder` and its clones take turns on the JPEG hardware. Worker threads decode the files that the
//! hardware does not support. While a batch waits for its turn, they also take some of its other files.

use std::cmp::Reverse;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaStream, DriverError};
use dynload_core::ErrorKind;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Backend;
use super::cpu::Cpu;
use super::file::File;
use super::gpu::{Object, Waiter};
use super::hardware::Hardware;
use super::lane::Lane;
use crate::*;

/// Each lane keeps buffers for its largest picture, so their number is limited.
const MAX_LANES: usize = 16;

/// Below this many pixels, launching nvJPEG's kernels costs about as much as decoding on the CPU.
const LARGE_PICTURE: u32 = 1 << 20;

/// The fields are dropped in order, so each comes before those that it uses.
#[derive(Debug)]
pub struct Scheduler {
    /// These are not rayon's global threads, which must stay free to prepare the next batches.
    workers: ThreadPool,
    hardware: Option<Hardware>,
    lanes: [Mutex<Option<Lane>>; MAX_LANES],
    cpu: Cpu,
    pub handle: Object<nvjpegHandle>,
    gpu: Arc<CudaContext>,
}

impl Scheduler {
    /// The GPU's context must be current.
    pub fn new(gpu: &Arc<CudaContext>, use_hardware: bool) -> Result<Self, Error> {
        // SAFETY: the handle is paired with its destructor, and null selects the default allocators.
        let create = |backend| unsafe {
            Object::new(|it| nvjpegCreateEx(backend, null_mut(), null_mut(), 0, it), *symbols::nvjpegDestroy)
        };
        let (hardware, handle) = match use_hardware.then(|| create(NVJPEG_BACKEND_HARDWARE)) {
            Some(Ok(handle)) => (Hardware::new(&handle, gpu).ok(), handle),
            _ => (None, create(NVJPEG_BACKEND_DEFAULT)?),
        };
        // A few cores are left for reading the files and feeding the hardware.
        let threads = rayon::current_num_threads() - rayon::current_num_threads() / 8;
        let workers = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
            Error::new(ErrorKind::Failed, format_args!("The decoder could not start its threads."))
                .with_source(error)
        })?;
        let (lanes, cpu) = Default::default();
        Ok(Self { workers, hardware, lanes, cpu, handle, gpu: gpu.clone() })
    }

    /// Decodes the files' planes. Work that is queued on `stream` afterwards can read them.
    ///
    /// # Safety
    /// The files must be checked, and each file's `planes_at` must have room for its planes.
    pub unsafe fn decode(&self, files: &mut [&mut File<'_>], stream: &CudaStream) -> Result<(), DriverError> {
        // The hardware is fastest when its engines work on files of a similar size at once.
        files.sort_by_key(|file| Reverse(file.bytes.len()));
        // SAFETY: the caller vouches for the files.
        unsafe { self.share(files, stream) }?;

        let nvjpeg_failed =
            |file: &&mut &mut File<'_>| file.backend == Backend::Cpu && file.cpu_outcome.is_none();
        let left: Vec<_> = files.iter_mut().filter(nvjpeg_failed).collect();
        if left.is_empty() {
            return Ok(());
        }
        // SAFETY: the caller vouches for the files.
        self.workers
            .install(|| left.into_par_iter().try_for_each(|it| unsafe { self.cpu.decode(it, stream) }))
    }

    /// # Safety
    /// As for [`Self::decode`].
    unsafe fn share(&self, files: &mut [&mut File<'_>], stream: &CudaStream) -> Result<(), DriverError> {
        let is_supported = |file: &&mut File<'_>| self.hardware.as_ref().is_some_and(|it| it.supports(file));
        let (supported, others): (Vec<_>, Vec<_>) =
            files.iter_mut().map(|it| &mut **it).partition(is_supported);
        let (count, queue, failure) = (supported.len(), Mutex::new(supported), Mutex::new(Ok(())));
        // Pictures with fewer pixels than `cpu_limit` are decoded on the CPU, even if nvJPEG could do it.
        let work = |file: &mut File<'_>, cpu_limit: u32| {
            let use_lane =
                file.backend == Backend::Cuda && file.layout.width * file.layout.height >= cpu_limit;
            // SAFETY: the caller vouches for the file.
            let done =
                unsafe { if use_lane { self.decode_in_lane(file) } else { self.cpu.decode(file, stream) } };
            if done.is_err() {
                *failure.lock().unwrap() = done;
            }
        };
        let help = || {
            let Some(file) = queue.lock().unwrap().pop() else { return };
            work(file, LARGE_PICTURE);
        };
        self.workers.in_place_scope_fifo(|scope| {
            for file in others {
                scope.spawn_fifo(|_| work(file, 0));
            }
            let Some(hardware) = self.hardware.as_ref().filter(|_| count > 0) else { return Ok(()) };
            let is_helped = hardware.is_busy();
            if is_helped {
                (0..count).for_each(|_| scope.spawn_fifo(|_| help()));
            }
            let take_files = || {
                let mut queue = queue.lock().unwrap();
                // The workers get the files that would leave some of the hardware's engines idle.
                let end = queue.len() - if is_helped { queue.len() % hardware.engines } else { 0 };
                queue.drain(..end).collect()
            };
            // SAFETY: the hardware supports the files, and the caller vouches for the rest.
            unsafe { hardware.decode(take_files) }
        })?;
        failure.into_inner().unwrap()
    }

    /// # Safety
    /// As for [`Self::decode`].
    unsafe fn decode_in_lane(&self, file: &mut File<'_>) -> Result<(), DriverError> {
        self.gpu.bind_to_thread()?;
        let mut slot = self.lanes[rayon::current_thread_index().unwrap_or(0) % MAX_LANES].lock().unwrap();
        let lane = match slot.take() {
            Some(lane) => Ok(lane),
            None => Lane::new(&self.handle, Waiter::new(self.gpu.new_stream()?)?),
        };
        match lane {
            // SAFETY: the caller vouches for the file.
            Ok(lane) => unsafe { slot.insert(lane).decode(file) }?,
            Err(status) => file.nvjpeg_failed(status),
        }
        Ok(())
    }
}

// SAFETY: nvJPEG's handle is thread safe, and its other objects are behind locks.
unsafe impl Sync for Scheduler {}

impl Drop for Scheduler {
    fn drop(&mut self) {
        // nvJPEG frees its memory in the current context.
        let _ = self.gpu.bind_to_thread();
    }
}
