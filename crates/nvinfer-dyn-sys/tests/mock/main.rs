//! A mock of TensorRT, compiled against each release's real headers, judges the generated code.

#![cfg(target_os = "linux")]

mod build;
mod callbacks;
mod factories;
mod headers;
mod inventory;
mod slots;
mod source;

use std::ffi::{CStr, c_char};

use build::{RELEASES, Release};

/// Runs `body` in a process for each release, with its mock as TensorRT.
fn with_each_mock(body: impl FnOnce(&Release)) {
    dynload_testkit::in_child(&RELEASES, |release, child| use_mock(child, release), body);
}

fn use_mock(child: &mut std::process::Command, release: &Release) {
    child.env("NVINFER_DYN_PATH", release.mock());
    child.envs(std::env::var_os("LIBCLANG_PATH").map(|dir| ("LIBCLANG_PATH", dir)));
}

/// One of the mock's own functions.
///
/// # Safety
/// `F` must be its signature in library.cpp.
unsafe fn mock<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's promise.
    unsafe { nvinfer_dyn_sys::load().unwrap().export(name) }.unwrap()
}

/// What the mock has written down since it was last asked.
fn journal() -> String {
    // SAFETY: that is its signature, and the text lives until the next call.
    let text = unsafe { CStr::from_ptr(mock::<extern "C" fn() -> *const c_char>("mock_take_journal")()) };
    text.to_string_lossy().into_owned()
}
