//! TensorRT's C++ objects: which table the loaded release uses, and calls through it.

mod call;
mod dims;
mod factory;
mod layout;
#[macro_use]
mod macros;
mod owned;

pub use factory::{
    createInferBuilder, createInferRefitter, createInferRuntime, createParser, createParserRefitter,
};
pub use generated::*;
pub(crate) use layout::{Layout, MSVC};
pub use owned::{Delete, Owned};

#[allow(warnings, missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated {
    use core::ffi::{c_char, c_void};

    use super::call::{Object, call, call_for_struct};
    use crate::Error;

    dynload_core::generated!("types.rs");
    dynload_core::generated!("classes.rs");
}

#[allow(dead_code, non_upper_case_globals, clippy::all)]
pub(crate) mod slots {
    dynload_core::generated!("slots.rs");
}
