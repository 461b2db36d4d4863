//! The ONNX parser.

use std::fs;
use std::path::Path;

use crate::{Error, ErrorKind, IParser, checked, path};

impl IParser {
    /// Parses an ONNX file. Weights that it keeps in other files are taken from beside it.
    ///
    /// # Errors
    /// If the file cannot be read or parsed.
    ///
    /// # Safety
    /// As for [`parse`](Self::parse).
    pub unsafe fn parse_file(&self, file: impl AsRef<Path>) -> Result<(), Error> {
        let file = file.as_ref();
        let model = fs::read(file)
            .map_err(|why| Error::new(ErrorKind::Failed, format_args!("cannot read {file:?}: {why}")))?;
        let location = path::for_tensorrt(file)?;
        // SAFETY: the caller's promise, and the parser copies the model and the path.
        checked(|| unsafe { self.parse(model.as_ptr().cast(), model.len(), location.as_ptr()) })
    }
}
