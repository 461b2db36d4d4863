#![doc = include_str!("../README.md")]

mod build_script;
mod c;
mod cxx;
mod generate;
mod job;
mod output;
mod recipe;

pub use build_script::build_script;
pub use generate::{Bindings, generate};
pub use job::Release;
// The rest is for this workspace's own checks, and is not promised.
#[doc(hidden)]
pub use {
    c::model,
    cxx::{Source, record},
    job::Job,
    output::{Output, generated_dir, save},
    recipe::{Module, Pattern, Recipe},
};
