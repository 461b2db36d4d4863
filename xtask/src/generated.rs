//! Checked-in files that a command writes, and that the same command checks.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::shell::root;

/// Writes each file that differs. With `check`, fails instead, and names `command` as the fix.
pub fn write_or_check(files: &[(PathBuf, String)], check: bool, command: &str) -> Result<()> {
    let mut stale = String::new();
    for (path, text) in files {
        let (shown, old) =
            (path.strip_prefix(root())?.display(), fs::read_to_string(path).unwrap_or_default());
        if old == *text {
            println!("{shown} is up to date");
        } else if check {
            let line = old.lines().zip(text.lines()).take_while(|(old, new)| old == new).count();
            let [old, new] = [&old, text].map(|text| text.lines().nth(line).unwrap_or_default());
            stale += &format!("\n{shown}:{}\n  - {old}\n  + {new}", line + 1);
        } else {
            fs::create_dir_all(path.parent().context("a file has a directory")?)?;
            fs::write(path, text)?;
            println!("{shown} was rewritten");
        }
    }
    ensure!(stale.is_empty(), "out of date:{stale}\nRun `{command}`, and review the difference.");
    Ok(())
}
