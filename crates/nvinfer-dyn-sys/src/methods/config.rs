//! The builder's configuration.

use crate::{Error, ErrorKind, IBuilderConfig, object::reference};

impl IBuilderConfig {
    #[doc = reference!(IBuilderConfig::setMaxAuxStreams)]
    pub unsafe fn setMaxAuxStreams(&self, nbStreams: i32) -> Result<(), Error> {
        // TensorRT ignores a negative number with only a warning.
        if nbStreams < 0 {
            let text = format_args!("IBuilderConfig::setMaxAuxStreams failed: the number is negative");
            return Err(Error::new(ErrorKind::Failed, text));
        }
        // SAFETY: the caller's promise.
        unsafe { self.setMaxAuxStreams_raw(nbStreams) }
    }
}
