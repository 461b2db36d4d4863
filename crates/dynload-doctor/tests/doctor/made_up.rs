//! Libraries that a test compiles, and the circumstances of a process.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use dynload_testkit::{run, shared_library};

/// Enough of cuFFT 12.11.10 to load.
pub const CUFFT: &str = "int cufftGetProperty(int part, int *value) { *value = 12 - part; return 0; }";
/// Enough of nvJPEG 11.10.9.
pub const NVJPEG: &str = "int nvjpegGetProperty(int part, int *value) { *value = 11 - part; return 0; }";

/// A library in `dir`, made from this C source.
pub fn library(dir: &Path, name: &str, source: &str) -> PathBuf {
    linked_library(dir, name, source, &[])
}

/// The same, with more arguments for the linker, which runs in `dir`.
pub fn linked_library(dir: &Path, name: &str, source: &str, arguments: &[&str]) -> PathBuf {
    fs::create_dir_all(dir).unwrap();
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let includes =
        ["pthread", "signal", "stdio", "stdlib", "unistd"].map(|name| format!("#include <{name}.h>\n"));
    fs::write(&file, includes.concat() + source).unwrap();
    run(shared_library(file.path(), &dir.join(name))
        .current_dir(dir)
        .arg("-Wl,--no-as-needed")
        .args(arguments))
    .exits(0);
    dir.join(name)
}

/// The source of a library that runs these statements when it is opened.
pub fn on_opening(statements: &str) -> String {
    format!("__attribute__((constructor)) static void start(void) {{ {statements} }}")
}

/// Waits for something to come about. No test depends on how soon it does.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Sets a limit of the process that a command starts.
pub fn limit(command: &mut Command, resource: libc::__rlimit_resource_t, most: u64) {
    let set = move || {
        // SAFETY: the limit is valid for the read.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most as _, rlim_max: most as _ }) };
        Ok(())
    };
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(set) };
}

/// Makes a command heed a signal that this test may have been started to ignore, as under `nohup`.
pub fn heed(command: &mut Command, signal: libc::c_int) {
    let reset = move || {
        // SAFETY: it installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        Ok(())
    };
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(reset) };
}

/// Makes files' permissions hold for a command, even if root runs it.
pub fn obey_permissions(command: &mut Command) {
    /// `CAP_DAC_OVERRIDE` and `CAP_DAC_READ_SEARCH`.
    const CAPABILITIES: [libc::c_ulong; 2] = [1, 2];
    let give_up = || {
        for capability in CAPABILITIES {
            // SAFETY: it takes only numbers. It fails for an ordinary user, who has neither capability.
            unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability) };
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(give_up) };
}
