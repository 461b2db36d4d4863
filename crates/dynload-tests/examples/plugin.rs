//! A shared library that uses our crates, as a Python extension or a plugin would.

use cufft_dyn_sys as cufft;

/// Says where cuFFT comes from, then plans a transform and returns the status.
#[unsafe(no_mangle)]
pub extern "C" fn plugin_plan() -> i32 {
    match cufft::load() {
        Ok(library) => println!("loaded {} ({})", library.path().display(), library.origin()),
        Err(error) => {
            println!("{error}");
            return -1;
        }
    }
    // SAFETY: the handle is valid for the write.
    unsafe { cufft::cufftPlan1d(&mut 0, 64, cufft::CUFFT_C2C, 1) }.0
}

/// Makes a logger, of which TensorRT may keep a pointer. Returns 0 if that worked.
#[unsafe(no_mangle)]
pub extern "C" fn plugin_log() -> i32 {
    nvinfer_dyn_sys::Logger::new(|_, message| println!("{message}")).is_err().into()
}
