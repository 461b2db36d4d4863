#![doc = include_str!("../README.md")]

mod create;
mod description;
mod hooks;
mod kernels;
mod layers;
mod neighbours;
mod openmp;
mod parts;
mod plan;
mod problem;
mod release;
#[cfg_attr(not(target_os = "linux"), path = "scope/none.rs")]
#[cfg_attr(target_os = "linux", path = "scope/linux.rs")]
mod scope;
mod start;
mod surroundings;
mod typed;

#[allow(warnings, missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated {
    dynload_core::generated!("bindings.rs");
}

pub use create::DftiCreateDescriptorX;
pub use generated::*;
pub use start::{Threading, threading};
pub use typed::*;

#[doc(hidden)]
pub use description::LIBRARY;

dynload_core::surface!(LIBRARY);
