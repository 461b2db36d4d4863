//! Shares files among the JPEG hardware, nvJPEG's CUDA kernels and the CPU.
//!
//! A `Decoder` and its clones take turns on the JPEG hardware. Meanwhile, other threads decode the files that
//! the hardware does not support. While a batch waits for its turn, lanes also take some of its large pictures.

use std::cmp::Reverse;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaStream, DriverError};
use dynload_core::ErrorKind;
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

/// Smaller pictures wait for the hardware. Decoding them elsewhere takes so many calls to the driver that the
/// hardware loses more than is gained.
const LARGE_PICTURE: u32 = 1 << 20;

/// The fields are dropped in order, so each comes before those that it uses.
#[derive(Debug)]
pub struct Scheduler {
    /// The two pools leave rayon's global threads free to prepare the next batches.
    cpu_threads: ThreadPool,
    lane_threads: ThreadPool,
    hardware: Option<Hardware>,
    /// A lane for each of `lane_threads`, which is created when it is first needed.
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
        // Some cores are left for reading the files and feeding the hardware. Large files need more of them.
        let cores = rayon::current_num_threads();
        let (cpu_threads, lane_threads) = (pool(cores - cores / 8)?, pool(MAX_LANES.min(cores - cores / 4))?);
        let (lanes, cpu) = Default::default();
        Ok(Self { cpu_threads, lane_threads, hardware, lanes, cpu, handle, gpu: gpu.clone() })
    }

    /// Decodes the files' planes. Work that is queued on `stream` afterwards can read them.
    ///
    /// # Safety
    /// The files must be checked, and each file's `planes_at` must have room for its planes.
    pub unsafe fn decode(&self, files: &mut [&mut File<'_>], stream: &CudaStream) -> Result<(), DriverError> {
        // The hardware is fastest when its engines work on files of a similar size at once.
        files.sort_by_key(|file| Reverse(file.bytes.len()));
        let failure = Mutex::new(Ok(()));
        let record = |outcome: Result<(), DriverError>| {
            if outcome.is_err() {
                *failure.lock().unwrap() = outcome;
            }
        };
        // SAFETY: the caller vouches for the file.
        let on_cpu = |file: &mut File<'_>| record(unsafe { self.cpu.decode(file, stream) });
        // SAFETY: the caller vouches for the file.
        let in_lane = |file: &mut File<'_>| record(unsafe { self.decode_in_lane(file) });

        let (for_cpu, for_nvjpeg) =
            files.iter_mut().map(|it| &mut **it).partition::<Vec<_>, _>(|it| it.backend == Backend::Cpu);
        self.cpu_threads.in_place_scope(|scope| {
            for_cpu.into_iter().for_each(|file| scope.spawn(|_| on_cpu(file)));
            // SAFETY: the caller vouches for the files.
            record(unsafe { self.decode_with_nvjpeg(for_nvjpeg, &in_lane) });
        });
        // nvJPEG has failed on these.
        let left = files.iter_mut().filter(|it| it.backend == Backend::Cpu && it.cpu_outcome.is_none());
        self.cpu_threads.in_place_scope(|scope| left.for_each(|file| scope.spawn(|_| on_cpu(file))));
        failure.into_inner().unwrap()
    }

    /// # Safety
    /// As for [`Self::decode`].
    unsafe fn decode_with_nvjpeg(
        &self,
        files: Vec<&mut File<'_>>,
        in_lane: &(impl Fn(&mut File<'_>) + Sync),
    ) -> Result<(), DriverError> {
        let is_supported = |file: &&mut File<'_>| self.hardware.as_ref().is_some_and(|it| it.supports(file));
        let (supported, unsupported) = files.into_iter().partition::<Vec<_>, _>(is_supported);
        let is_busy = self.hardware.as_ref().is_some_and(Hardware::is_busy);
        let is_shared =
            |file: &&mut File<'_>| is_busy && file.layout.width * file.layout.height >= LARGE_PICTURE;
        let (shared, others) = supported.into_iter().partition::<Vec<_>, _>(is_shared);
        let (count, shared) = (shared.len(), Mutex::new(shared));
        let next_shared = || shared.lock().unwrap().pop();

        self.lane_threads.in_place_scope_fifo(|scope| {
            unsupported.into_iter().for_each(|file| scope.spawn_fifo(|_| in_lane(file)));
            (0..count).for_each(|_| scope.spawn_fifo(|_| next_shared().into_iter().for_each(in_lane)));
            let Some(hardware) = self.hardware.as_ref().filter(|_| count + others.len() > 0) else {
                return Ok(());
            };
            let take_files = || {
                // The lanes keep the few pictures that would leave some of the hardware's engines idle.
                let mut shared = shared.lock().unwrap();
                let end = shared.len() - shared.len() % hardware.engines;
                shared.drain(..end).chain(others).collect()
            };
            // SAFETY: the hardware supports the files, and the caller vouches for the rest.
            unsafe { hardware.decode(take_files) }
        })
    }

    /// # Safety
    /// As for [`Self::decode`].
    unsafe fn decode_in_lane(&self, file: &mut File<'_>) -> Result<(), DriverError> {
        self.gpu.bind_to_thread()?;
        let mut slot = self.lanes[self.lane_threads.current_thread_index().unwrap_or(0)].lock().unwrap();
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

fn pool(threads: usize) -> Result<ThreadPool, Error> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
        Error::new(ErrorKind::Failed, format_args!("The decoder could not start its threads."))
            .with_source(error)
    })
}

// SAFETY: nvJPEG's handle is thread safe, and its other objects are behind locks.
unsafe impl Sync for Scheduler {}

impl Drop for Scheduler {
    fn drop(&mut self) {
        // nvJPEG frees its memory in the current context.
        let _ = self.gpu.bind_to_thread();
    }
}
