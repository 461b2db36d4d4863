#![doc = include_str!("README.md")]

/// This package's directory. Cargo keeps it on disk while build scripts run.
#[doc(hidden)]
pub const DIR: &str = env!("CARGO_MANIFEST_DIR");
