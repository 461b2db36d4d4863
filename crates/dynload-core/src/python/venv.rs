//! Virtual environments, and their `pyvenv.cfg`.

use std::path::Path;

use super::layout::{Python, above};
use crate::host::Host;
use crate::model::{Origin, file_name, lines, numbers_in, position};
use crate::os::path_from;

const CONFIG: &str = "pyvenv.cfg";
/// A real `pyvenv.cfg` has a few lines.
const LONGEST_CONFIG: u64 = 64 << 10;

/// The virtual environment that has a program in its `bin` or `Scripts`.
pub(super) fn holding<'a>(host: &dyn Host, program: &'a Path) -> Option<&'a Path> {
    let venv = above(program, 2);
    (host.exists(&venv.join(CONFIG)) && !host.is_shared(venv)).then_some(venv)
}

impl Python<'_> {
    /// A venv. If it was made with `--system-site-packages`, then also the user's packages, unless
    /// Python was told to leave them out, and those of the install that it was made from.
    pub(super) fn add_venv(&mut self, venv: &Path, with_user: bool) {
        if self.venvs.contains(&venv.into()) {
            return;
        }
        self.venvs.push(venv.into());
        self.add_environment(Origin::Python, venv);

        // As in Python, the last of a repeated key wins, and the base is seen unless a key says otherwise.
        let config = self.host.read(&venv.join(CONFIG), LONGEST_CONFIG);
        let (mut sees_base, mut home, mut release) = (true, None, Vec::new());
        for line in lines(&config) {
            let Some(equals) = position(line, b'=') else { continue };
            let value = line[equals + 1..].trim_ascii();
            match &line[..equals].trim_ascii().to_ascii_lowercase()[..] {
                b"include-system-site-packages" => sees_base = value.eq_ignore_ascii_case(b"true"),
                b"home" => home = Some(path_from(value)),
                b"version" | b"version_info" => release = numbers_in(value),
                _ => {}
            }
        }
        let Some(home) = home.filter(|home| sees_base && self.host.os().is_absolute(home)) else { return };
        let base = above(&home, (file_name(&home) == b"bin").into());
        if with_user {
            self.add_user_wheels(&release);
        }
        self.add_install_wheels(base, &release);
        self.add_libraries(Origin::Python, base);
    }
}
