//! The child process, which touches one library and tells the parent as it goes.

use std::io::{Write, stdout};
use std::process::ExitCode;

use dynload_core::ErrorKind;
use log::{Level, LevelFilter};
use serde::{Deserialize, Serialize};

use crate::jobs::NoDevice;
use crate::library::Id;
use crate::report::{Directory, OtherCopy, Row, Status};

/// Starts an event, on a stream that the libraries print to as well.
pub const MARK: &str = "dynload-doctor-event:";

#[derive(Deserialize, Serialize)]
pub enum Event {
    /// What is about to be done, in case the process does not survive it.
    Doing(String),
    Note(String),
    /// All that is known so far.
    Row(Box<Row>),
    Done,
}

fn send(event: &Event) {
    // If the parent has gone, nobody is left to tell.
    let _ = writeln!(stdout(), "{MARK}{}", serde_json::to_string(event).unwrap_or_default());
}

/// Passes on what the crates tell the `log` facade.
struct Forward;

impl log::Log for Forward {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        match record.level() {
            Level::Error | Level::Warn => send(&Event::Note(record.args().to_string())),
            Level::Debug if record.target().starts_with("dynload_core") => {
                send(&Event::Doing(record.args().to_string()));
            }
            _ => {}
        }
    }

    fn flush(&self) {}
}

pub fn run(id: Id, check: bool) -> ExitCode {
    log::set_logger(&Forward).expect("this is the only logger");
    log::set_max_level(LevelFilter::Debug);
    let mut row = Row::new(id);
    let update = |row: &Row, next: &str| {
        send(&Event::Row(Box::new(row.clone())));
        send(&Event::Doing(next.into()));
    };

    let loaded = id.library().load();
    add_trail(id, &mut row);
    match loaded {
        Err(error) => {
            row.status = if error.kind() == ErrorKind::NotFound { Status::Absent } else { Status::Unusable };
            row.detail = Some(error.to_string());
        }
        Ok(loaded) => {
            row.status = Status::Found;
            row.path = Some(loaded.path().display().to_string());
            row.origin = Some(loaded.origin().to_string());
            update(&row, "asking for its version");
            row.version = loaded.version().map(|version| version.to_string());
            row.missing_functions = loaded.missing_functions().into_iter().map(String::from).collect();
            if id == Id::Tensorrt {
                row.notes = crate::jobs::tensorrt::family();
            }
            if check {
                update(&row, "running the check");
                let (status, detail) = match id.job()() {
                    Ok(done) => (Status::Works, done),
                    Err(why) if why.is::<NoDevice>() => (Status::NoDevice, format!("{why:#}")),
                    Err(why) => (Status::Failed, format!("{why:#}")),
                };
                (row.status, row.detail) = (status, Some(detail));
            }
        }
    }
    update(&row, "exiting");
    send(&Event::Done);
    ExitCode::SUCCESS
}

fn add_trail(id: Id, row: &mut Row) {
    let Ok(survey) = id.library().survey() else { return };
    row.other_copies.extend(survey.others.iter().map(|copy| OtherCopy {
        path: copy.path().display().to_string(),
        origin: copy.origin().to_string(),
        reason: copy.reason().into(),
    }));
    row.searched.extend(
        (survey.trail.directories())
            .map(|(origin, dir)| Directory { path: dir.display().to_string(), origin: origin.to_string() }),
    );
}
