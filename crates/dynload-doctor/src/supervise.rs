//! Runs a probe as a child process, so that a crash or a hang is one row of the report.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{env, thread};

use wait_timeout::ChildExt;

use crate::library::Id;
use crate::probe::{Event, MARK};
use crate::report::{Row, Status};

/// How many of a library's own last lines are kept.
const TAIL: usize = 8;
const LONGEST_LINE: u64 = 16 << 20;
/// How long the pipe may stay open after the child has ended. A driver's helper can inherit it.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Heard {
    row: Option<Row>,
    doing: Option<String>,
    notes: Vec<String>,
    printed: VecDeque<String>,
    done: bool,
}

pub fn probe(id: Id, check: bool, limit: Duration) -> Row {
    supervise(id, check, limit).unwrap_or_else(|error| Row {
        detail: Some(format!("The doctor cannot start itself as a child process: {error}")),
        ..Row::new(id)
    })
}

fn supervise(id: Id, check: bool, limit: Duration) -> io::Result<Row> {
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(env::current_exe()?)
        .args(["probe", &id.word()])
        .args(check.then_some("--check"))
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let heard = Arc::new(Mutex::new(Heard::default()));
    let (finished, has_finished) = mpsc::channel();
    thread::spawn({
        let heard = Arc::clone(&heard);
        move || finished.send(listen(reader, &heard))
    });

    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        child.kill()?;
        // A process that is stuck in a driver does not die.
        child.wait_timeout(GRACE)?;
    }
    let _ = has_finished.recv_timeout(GRACE);
    let heard = std::mem::take(&mut *heard.lock().unwrap_or_else(PoisonError::into_inner));

    let mut row = heard.row.unwrap_or_else(|| Row::new(id));
    row.notes.extend(heard.notes);
    let what = match status {
        Some(status) if status.success() && heard.done => return Ok(row),
        Some(status) => (Status::Crashed, format!("The process ended ({status})")),
        None => (Status::TimedOut, format!("The process was stopped after {} s", limit.as_secs())),
    };
    let printed: String = heard.printed.iter().map(|line| format!("\n> {line}")).collect();
    let doing = heard.doing.unwrap_or_else(|| "searching".into());
    (row.status, row.detail) = (what.0, Some(format!("{} while {doing}.{printed}", what.1)));
    Ok(row)
}

fn listen(pipe: PipeReader, heard: &Mutex<Heard>) -> io::Result<()> {
    let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
    while pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
        let line = String::from_utf8_lossy(&bytes);
        let (printed, event) = line.split_once(MARK).unwrap_or((&line, ""));
        let mut heard = heard.lock().unwrap_or_else(PoisonError::into_inner);
        if !printed.trim().is_empty() {
            heard.printed.push_back(printed.trim_end().chars().take(300).collect());
            if heard.printed.len() > TAIL {
                heard.printed.pop_front();
            }
        }
        match serde_json::from_str(event) {
            Ok(Event::Doing(what)) => heard.doing = Some(what),
            Ok(Event::Note(note)) if !heard.notes.contains(&note) => heard.notes.push(note),
            Ok(Event::Row(row)) => heard.row = Some(*row),
            Ok(Event::Done) => heard.done = true,
            Ok(Event::Note(_)) | Err(_) => {}
        }
        bytes.clear();
    }
    Ok(())
}
