//! Shows which libraries a machine has, whether they work, and what to do if not.

use std::process::ExitCode;

use dynload_doctor::{ALL, Doctor};

fn main() -> ExitCode {
    ALL.iter().copied().fold(Doctor::new(), Doctor::with).main()
}
