//! Shows which libraries a machine has, whether they work, and what to do if not.

mod jobs;
mod library;
mod probe;
mod render;
mod report;
mod supervise;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};

use library::Id;
use report::{Report, Status};

/// Shows which of cuFFT, nvJPEG, MKL, TensorRT and OpenCL this machine has, and from where.
#[derive(Parser)]
#[command(version, disable_help_subcommand = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The libraries to look at [default: all]
    #[arg(value_name = "LIBRARY", ignore_case = true)]
    libraries: Vec<Id>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// Also show every directory searched, and the copies that lost
    #[arg(long, short, global = true)]
    verbose: bool,
    /// How long each library may take
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

#[derive(Subcommand)]
enum Command {
    /// Run a small job on each library and verify the answer. Exits 1 unless all of them work
    Check {
        /// The libraries to check [default: all]
        #[arg(value_name = "LIBRARY", ignore_case = true)]
        libraries: Vec<Id>,
    },
    /// The doctor's own child process, which looks at one library
    #[command(hide = true)]
    Probe {
        library: Id,
        #[arg(long)]
        check: bool,
    },
}

fn main() -> ExitCode {
    let Arguments { command, mut libraries, json, verbose, timeout } = Arguments::parse();
    let check = command.is_some();
    match command {
        Some(Command::Probe { library, check }) => return probe::run(library, check),
        Some(Command::Check { libraries: more }) => libraries.extend(more),
        None => {}
    }
    let asked = Id::value_variants().iter().filter(|id| libraries.is_empty() || libraries.contains(id));
    let limit = Duration::from_secs(timeout.into());
    let report = Report::new(thread::scope(|scope| {
        let probes: Vec<_> =
            asked.map(|&id| scope.spawn(move || supervise::probe(id, check, limit))).collect();
        probes.into_iter().map(|probe| probe.join().expect("supervising does not panic")).collect()
    }));

    let text = if json { render::json(&report) } else { render::text(&report, verbose) };
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the report: {error}");
            ExitCode::FAILURE
        }
        _ if check && report.libraries.iter().any(|row| row.status != Status::Works) => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    }
}
