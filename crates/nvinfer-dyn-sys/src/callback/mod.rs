//! C++ interfaces implemented by Rust closures.

mod logger;
mod progress;

pub use logger::Logger;
pub use progress::{Progress, ProgressMonitor};
