//! Helps the builder to find its resource libraries, which it opens by name in mid-build.
//!
//! A wheel's `libnvinfer.so` finds them through its run path. An archive's may need
//! `LD_LIBRARY_PATH`, and on Windows any of them needs `PATH`. On Linux it is no use loading them
//! first, as their sonames differ from the names that the builder asks for.

use core::ffi::c_char;
use core::sync::atomic::{AtomicBool, Ordering};
use std::ffi::CString;

use dynload_core::vendor::log;

use crate::object::MSVC;
use crate::{Error, Loaded, Origin};

const SET_PATH: &str = "setInternalLibraryPath";

/// Acts when the first builder is about to be made, unless the program has chosen a directory.
pub(crate) fn before_use(library: &'static Loaded, function: &str) -> Result<(), Error> {
    static SETTLED: AtomicBool = AtomicBool::new(false);
    if function == SET_PATH {
        SETTLED.store(true, Ordering::Relaxed);
    } else if function == "createInferBuilder_INTERNAL" && !SETTLED.load(Ordering::Relaxed) {
        // Whoever loaded a resident copy may have set it up already.
        if library.origin() != Origin::Resident {
            offer(library);
        }
    }
    Ok(())
}

fn offer(library: &Loaded) {
    let install = library.install();
    let resources = install.files_named("nvinfer_builder_resource");
    type SetPath = unsafe extern "C" fn(*const c_char) -> bool;
    // SAFETY: this is the header's signature.
    if let Some(set_path) = unsafe { library.export::<SetPath>(SET_PATH) } {
        // The header says that it is prepended to a name, so it gets a final separator.
        let directory = install.directory().join("").into_os_string().into_encoded_bytes();
        if let (Some(_), Ok(directory)) = (resources.first(), CString::new(directory)) {
            // SAFETY: it is a C string, which is never freed in case TensorRT keeps the pointer.
            if !unsafe { set_path(directory.into_raw()) } {
                log::warn!("TensorRT refuses to look beside itself for its builder's resources");
            }
        }
    } else if MSVC {
        for why in resources.iter().filter_map(|name| install.open_global(name.to_str()?).err()) {
            log::warn!("TensorRT's builder may lack a resource: {why}");
        }
    }
}
