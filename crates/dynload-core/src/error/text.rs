//! Text on its way to a terminal or a log.

use std::cell::Cell;
use std::fmt::{self, Display};

/// A value as one line that is safe to print. A path or a variable may hold control characters, with which
/// it could clear a terminal or forge a line of a log; they become escapes such as `\u{1b}`.
pub fn printable(value: &dyn Display) -> String {
    escape(&format!("{value}"), false)
}

pub(super) fn escape(text: &str, keeps_lines: bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !(keeps_lines && character == '\n') {
            escaped += &format!("{}", character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Writes to the `log` facade, unless the program's logger caused the message. A logger may call `load()`.
pub(crate) fn log(level: log::Level, message: fmt::Arguments<'_>) {
    thread_local! {
        #[allow(clippy::missing_const_for_thread_local, reason = "it is, but not as Android expands it")]
        static IN_LOGGER: Cell<bool> = const { Cell::new(false) };
    }
    if level <= log::max_level() && !IN_LOGGER.replace(true) {
        log::log!(level, "{}", printable(&message));
        IN_LOGGER.set(false);
    }
}
