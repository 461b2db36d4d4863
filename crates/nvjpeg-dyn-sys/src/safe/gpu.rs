//! Small helpers for the CUDA driver, and an owner for nvJPEG's objects.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC;
use cudarc::driver::{
    CudaContext, CudaEvent, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError, PinnedHostSlice,
    ValidAsZeroBits, result, sys,
};

use crate::nvjpegStatus_t;

/// Waits for a stream by sleeping. `synchronize` would spin, and take a core from the CPU's work.
#[derive(Debug)]
pub struct Waiter {
    pub stream: Arc<CudaStream>,
    /// This is kept, because creating an event holds up every other thread's calls to the driver.
    event: CudaEvent,
}

impl Waiter {
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, DriverError> {
        Ok(Self { event: stream.context().new_event(Some(CU_EVENT_BLOCKING_SYNC))?, stream })
    }

    pub fn wait(&self) -> Result<(), DriverError> {
        self.event.record(&self.stream)?;
        self.event.synchronize()
    }
}

/// Replaces a buffer that is too short, with some room to spare for later batches.
pub fn grow<T: DeviceRepr + ValidAsZeroBits>(
    buffer: &mut CudaSlice<T>,
    length: usize,
) -> Result<(), DriverError> {
    if buffer.len() < length {
        let stream = buffer.stream().clone();
        // Free the old buffer first, so that the GPU never has to hold both.
        *buffer = stream.alloc_zeros(1)?;
        *buffer = stream.alloc_zeros(length + length / 4)?;
    }
    Ok(())
}

/// Allocates zeroed host memory that the GPU can read directly.
pub fn pinned(gpu: &Arc<CudaContext>, length: usize) -> Result<PinnedHostSlice<u8>, DriverError> {
    // SAFETY: the memory has this length, and is initialised before anything reads it.
    unsafe {
        let mut memory = gpu.alloc_pinned_with_flags::<u8>(length, 0)?;
        memory.as_mut_ptr()?.write_bytes(0, length);
        Ok(memory)
    }
}

/// Pinned memory for a batch on its way to the GPU. A copy from ordinary memory is slower, and holds up
/// other threads' calls to the driver.
#[derive(Debug)]
pub struct Staging(PinnedHostSlice<u8>);

impl Staging {
    pub fn new(gpu: &Arc<CudaContext>) -> Result<Self, DriverError> {
        pinned(gpu, 1).map(Self)
    }

    /// Returns consecutive parts of these sizes. The memory grows if it is too short.
    pub fn split(&mut self, sizes: Vec<usize>) -> Result<Vec<&mut [u8]>, DriverError> {
        let total: usize = sizes.iter().sum();
        if self.0.len() < total {
            self.0 = pinned(self.0.context(), total + total / 4)?;
        }
        let mut rest = self.0.as_mut_slice()?;
        Ok(sizes.into_iter().filter_map(|size| rest.split_off_mut(..size)).collect())
    }

    pub fn as_slice(&self) -> Result<&[u8], DriverError> {
        self.0.as_slice()
    }
}

/// A kernel whose only argument is an array of jobs, which the grid's x indexes.
///
/// cudarc's `CudaModule` needs its feature `nvrtc`, which would make some programs link that library.
#[derive(Debug)]
pub struct Kernel<Job> {
    jobs: CudaSlice<Job>,
    module: sys::CUmodule,
    function: sys::CUfunction,
    waiter: Waiter,
}

// SAFETY: a CUDA module belongs to a context, and not to a thread.
unsafe impl<Job> Send for Kernel<Job> {}

impl<Job: DeviceRepr + ValidAsZeroBits> Kernel<Job> {
    pub fn load(stream: &Arc<CudaStream>, ptx: &str, name: &CStr) -> Result<Self, DriverError> {
        let ptx = CString::new(ptx).expect("PTX is text");
        let (jobs, waiter) = (stream.alloc_zeros(1)?, Waiter::new(stream.clone())?);
        // SAFETY: the text ends with a NUL, and the driver checks that it is PTX.
        let module = unsafe { result::module::load_data(ptx.as_ptr().cast()) }?;
        // SAFETY: the module is loaded.
        let function = unsafe { result::module::get_function(module, name.into()) }?;
        Ok(Self { jobs, module, function, waiter })
    }

    /// Runs the jobs, each on this many blocks of this many threads, and waits for them.
    ///
    /// # Safety
    /// `Job` must be the kernel's type, and each job must describe memory that the kernel may use.
    pub unsafe fn run(&mut self, jobs: &[Job], blocks: u32, threads: u32) -> Result<(), DriverError> {
        if jobs.is_empty() {
            return Ok(());
        }
        let (stream, grid) = (self.jobs.stream().clone(), (jobs.len() as u32, blocks, 1));
        grow(&mut self.jobs, jobs.len())?;
        stream.memcpy_htod(jobs, &mut self.jobs)?;
        let mut address = self.jobs.device_ptr(&stream).0;
        // SAFETY: the module is loaded, its kernel takes one address, and the caller vouches for the jobs.
        unsafe {
            let arguments = &mut [(&raw mut address).cast()];
            result::launch_kernel(self.function, grid, (threads, 1, 1), 0, stream.cu_stream(), arguments)?;
        }
        self.waiter.wait()
    }
}

impl<Job> Drop for Kernel<Job> {
    fn drop(&mut self) {
        if self.jobs.stream().synchronize().is_ok() {
            // SAFETY: the module is ours, and its kernel is not running.
            let _ = unsafe { result::module::unload(self.module) };
        }
    }
}

type Destroy<T> = unsafe extern "C" fn(*mut T) -> nvjpegStatus_t;

/// One of nvJPEG's objects, which is destroyed when this is dropped.
#[derive(Debug)]
pub struct Object<T> {
    pub raw: *mut T,
    destroy: Destroy<T>,
}

// SAFETY: nvJPEG's objects may move between threads.
unsafe impl<T> Send for Object<T> {}

impl<T> Object<T> {
    /// # Safety
    /// `destroy` must be the function for the object that `create` writes.
    pub unsafe fn new(
        create: impl FnOnce(*mut *mut T) -> nvjpegStatus_t,
        destroy: Destroy<T>,
    ) -> Result<Self, nvjpegStatus_t> {
        let mut raw = null_mut();
        create(&mut raw).ok()?;
        Ok(Self { raw, destroy })
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and is not used again.
        let _ = unsafe { (self.destroy)(self.raw) };
    }
}
