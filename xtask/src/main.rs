//! The project's commands, one to a file.

mod bindgen;
mod demo;
mod fetch;
mod pins;
mod sdk;
mod shell;
mod test;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, tests and measures dynload")]
enum Command {
    /// Rewrite the checked-in bindings from the pinned headers
    Bindgen(bindgen::Args),
    /// Find the strongest frequencies in a WAV file, with cuFFT or else MKL
    Demo(demo::Args),
    /// Fetch pinned packages, and print where they are
    Fetch(fetch::Args),
    /// Run all the tests, those on the real libraries included
    Test(test::Args),
}

fn run(command: Command) -> anyhow::Result<()> {
    let pins = pins::Pins::read()?;
    let sdk = sdk::Sdk::host(&pins);
    match command {
        Command::Bindgen(args) => bindgen::run(sdk, &args),
        Command::Demo(args) => demo::run(sdk, &args),
        Command::Fetch(args) => fetch::run(sdk, &args),
        Command::Test(args) => test::run(sdk, &args),
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
