//! OpenCL, and a kernel on every device.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result};
use opencl_dyn_sys as cl;

use super::verify;
use crate::library::{Failure, Library};

/// OpenCL, as `opencl`. Its job is a kernel on every device, and it works if one device does.
pub const OPENCL: Library =
    Library { aliases: &["opencl-dyn-sys"], is_loader: true, ..Library::new("opencl", cl::finder, job) };

const SOURCE: &CStr = c"kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";
const MOST: usize = 64;

fn job() -> Result<String, Failure> {
    let mut lines = Vec::new();
    let mut works = false;
    for device in devices()? {
        let mut name = [0_u8; 1024];
        // SAFETY: the device is valid, and the size is the buffer's.
        let _ = unsafe {
            cl::clGetDeviceInfo.get()?(
                device,
                cl::CL_DEVICE_NAME,
                name.len() - 1,
                name.as_mut_ptr().cast(),
                null_mut(),
            )
        };
        let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy();
        // SAFETY: the device is valid.
        let outcome = unsafe { square(device) };
        works |= outcome.is_ok();
        lines.push(match outcome {
            Ok(()) => format!("It ran a kernel on {}.", name.trim()),
            Err(why) => format!("On {}: {}", name.trim(), why.detail),
        });
    }
    if works { Ok(lines.join("\n")) } else { Err(lines.join("\n").into()) }
}

fn devices() -> Result<Vec<cl::cl_device_id>, Failure> {
    let (mut platforms, mut count) = ([null_mut(); MOST], 0);
    // SAFETY: the array has the stated length.
    let status =
        unsafe { cl::clGetPlatformIDs.get()?(MOST as cl::cl_uint, platforms.as_mut_ptr(), &mut count) };
    if status == cl::CL_PLATFORM_NOT_FOUND_KHR || status == cl::CL_SUCCESS && count == 0 {
        return Err(Failure::no_device(format!(
            "The loader is there, but no driver is registered with it ({status}). \
             Install your GPU's driver, or PoCL to run on the CPU."
        )));
    }
    status.ok().context("clGetPlatformIDs failed")?;
    let mut all = Vec::new();
    for platform in platforms.into_iter().take(count as usize) {
        let (mut devices, mut count) = ([null_mut(); MOST], 0);
        // SAFETY: the platform is valid, and the array has the stated length.
        let status = unsafe {
            cl::clGetDeviceIDs.get()?(
                platform,
                cl::CL_DEVICE_TYPE_ALL,
                MOST as cl::cl_uint,
                devices.as_mut_ptr(),
                &mut count,
            )
        };
        all.extend(devices.into_iter().take(if status == cl::CL_SUCCESS { count as usize } else { 0 }));
    }
    if all.is_empty() {
        return Err(Failure::no_device("A driver is registered with the loader, but has no device."));
    }
    Ok(all)
}

fn made<T>(what: &str, create: impl FnOnce(&mut cl::Status) -> T) -> Result<T> {
    let mut status = cl::CL_SUCCESS;
    let object = create(&mut status);
    status.ok().map(|()| object).with_context(|| format!("cannot create a {what}"))
}

/// # Safety
/// The device must be valid.
unsafe fn square(device: cl::cl_device_id) -> Result<(), Failure> {
    let mut x = [1_f32, 2.0, 3.0, 4.0];
    let (size, host) = (size_of_val(&x), x.as_mut_ptr().cast());
    // SAFETY: every object is live, and every size is that of its pointer's target.
    unsafe {
        let context =
            made("context", |status| cl::clCreateContext(null(), 1, &device, None, null_mut(), status))?;
        let queue = made("queue", |status| cl::clCreateCommandQueue(context, device, 0, status))?;
        let source = &mut SOURCE.as_ptr();
        let program =
            made("program", |status| cl::clCreateProgramWithSource(context, 1, source, null(), status))?;
        cl::clBuildProgram(program, 1, &device, null(), None, null_mut()).ok().context("cannot compile")?;
        let kernel = made("kernel", |status| cl::clCreateKernel(program, c"square".as_ptr(), status))?;
        let buffer = made("buffer", |status| {
            cl::clCreateBuffer(context, cl::CL_MEM_COPY_HOST_PTR, size, host, status)
        })?;
        cl::clSetKernelArg(kernel, 0, size_of::<cl::cl_mem>(), (&raw const buffer).cast()).ok()?;
        cl::clEnqueueNDRangeKernel(queue, kernel, 1, null(), &4, null(), 0, null(), null_mut()).ok()?;
        cl::clEnqueueReadBuffer(queue, buffer, cl::CL_TRUE, 0, size, host, 0, null(), null_mut()).ok()?;
    }
    verify(&x, &[1.0, 4.0, 9.0, 16.0], 1e-4)
}
