#![doc = include_str!("../README.md")]

mod description;
mod extension;

#[allow(warnings, missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated {
    dynload_core::generated!("bindings.rs");
}

pub use extension::Extension;
pub use generated::*;

dynload_core::surface!(description::DESCRIPTION);
