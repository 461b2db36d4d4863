//! What the two examples share.

mod draft;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use nvinfer_dyn_sys::{self as nvinfer, Dims, Logger, Severity};

pub use draft::{Draft, Kind};

/// Writes a line to stderr. `eprintln!` would panic if that is a closed pipe.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Does a job with the command line's arguments. Any failure is printed, and is exit status 1.
pub fn run<T: clap::Parser>(job: fn(T) -> Result<()>) -> ExitCode {
    let arguments = T::try_parse().unwrap_or_else(|why| {
        let _ = why.print();
        std::process::exit(why.use_stderr().into())
    });
    let closed_pipe = |why: &io::Error| why.kind() == io::ErrorKind::BrokenPipe;
    match job(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has all that it wants.
        Err(why) if why.downcast_ref().is_some_and(closed_pipe) => ExitCode::SUCCESS,
        Err(why) => {
            note(format_args!("error: {why:#}"));
            ExitCode::FAILURE
        }
    }
}

#[derive(clap::Args)]
pub struct Setup {
    /// A library of plugins to load, beside NVIDIA's own. Repeat it for each.
    #[arg(long = "plugin", value_name = "LIBRARY")]
    plugins: Vec<PathBuf>,
    /// Print all of TensorRT's messages, and not only its warnings and errors.
    #[arg(long, short)]
    verbose: bool,
}

impl Setup {
    /// Loads TensorRT and the plugins, and makes a logger that writes to stderr.
    pub fn start(&self) -> Result<Logger> {
        let verbose = self.verbose;
        let logger = Logger::new(move |severity, message| {
            if verbose || severity.0 <= Severity::kWARNING.0 {
                note(format_args!("TensorRT: {}", message.trim_end()));
            }
        })?;
        nvinfer::register_plugins(logger)?;
        for library in &self.plugins {
            // SAFETY: the user has named the library, and so trusts it.
            unsafe { nvinfer::load_plugin_library(library) }?;
        }
        Ok(logger)
    }
}

/// Parses a shape such as `1x3x224x224`.
pub fn shape(text: &str) -> Result<Dims> {
    let extents = text.split('x').map(|extent| extent.parse::<u32>().map(i64::from));
    let extents: Result<Vec<_>, _> = extents.collect();
    let extents = extents.with_context(|| format!("{text:?} is not a shape like 1x3x224x224"))?;
    Dims::new(&extents).with_context(|| format!("{text:?} has too many dimensions"))
}
