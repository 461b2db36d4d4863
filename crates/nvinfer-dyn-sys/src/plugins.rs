//! Registering NVIDIA's plugins, and those of other libraries.

use std::path::Path;

use libloading::Library;

use crate::reports::{Watch, with_detail};
use crate::{Error, ErrorKind, Logger, Severity, load_plugins, path};

/// Registers NVIDIA's own plugins, which a model or a plan may need. Returns whether there are any.
///
/// Most models need none, so it is no error if the plugin library is absent, as in TensorRT-RTX. If
/// it is there and cannot be loaded, `logger` gets a warning, and the error of a model that does
/// need a plugin has the cause.
///
/// # Errors
/// If the plugin library fails to register them.
pub fn register_plugins(logger: Logger) -> Result<bool, Error> {
    let register = match crate::initLibNvInferPlugins.get() {
        Ok(register) => register,
        Err(why) if why.kind() == ErrorKind::NotFound => return Ok(false),
        Err(why) => {
            logger.log(Severity::kWARNING, &format!("NVIDIA's plugins are not available: {why}"));
            return Ok(false);
        }
    };
    let watch = Watch::start();
    // SAFETY: the logger lives for ever, and the namespace is a C string.
    let done = unsafe { register(logger.as_ptr().cast(), c"".as_ptr()) };
    watch.finish("initLibNvInferPlugins", done, |done| !done)
}

/// Loads a library of plugins for the life of the process, whether it registers them as it is loaded
/// or, as from TensorRT 8.6 on, lists them for the registry.
///
/// # Errors
/// If TensorRT or the library cannot be loaded, or the registry refuses it.
///
/// # Safety
/// The library's code is run, and must have been built for the loaded release.
pub unsafe fn load_plugin_library(file: impl AsRef<Path>) -> Result<(), Error> {
    let file = file.as_ref();
    let refuse = |why: &dyn std::error::Error| {
        let cause = why.source().unwrap_or(why);
        Error::new(ErrorKind::Failed, format_args!("cannot load the plugin library {file:?}: {cause}"))
    };
    // TensorRT is loaded first, so that the library binds to that copy.
    let registry = crate::getPluginRegistry.get()?;
    // The system's loader would search for a bare name.
    let whole = std::path::absolute(file).map_err(|why| refuse(&why))?;
    // SAFETY: the caller's promise. The symbol is only looked up, and the registry lives for ever.
    unsafe {
        let library = Box::leak(Box::new(Library::new(&whole).map_err(|why| refuse(&why))?));
        if library.get::<*const ()>("setLoggerFinder").is_ok() {
            (*registry()).loadLibrary(path::for_tensorrt(&whole)?.as_ptr())?;
        }
    }
    Ok(())
}

/// Adds to an error about a plugin why NVIDIA's plugin library cannot be loaded, if that is so.
#[cold]
pub(crate) fn explain(error: Error) -> Error {
    let is_about_a_plugin = error.to_string().to_lowercase().contains("plugin");
    match is_about_a_plugin.then(load_plugins) {
        Some(Err(why)) if why.kind() != ErrorKind::NotFound => with_detail(error, &why.to_string()),
        _ => error,
    }
}
