//! What the tests of all the crates share.

pub mod fft;
mod process;
mod sdk;

pub use process::{Outcome, bare, example, in_child, run};
pub use sdk::{package, site};
