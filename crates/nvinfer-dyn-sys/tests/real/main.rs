//! The real libraries. Only the `gpu_` test needs a GPU; the others hide any that there is.

mod builder;
mod examples;
mod family;
mod onnx;

use dynload_testkit::{in_child, package};

/// How TensorRT's own errors begin. On Windows it is not asked, since it would crash.
const NO_DRIVER: &str = if cfg!(windows) { "there is no CUDA driver" } else { "Error Code" };

/// Runs `body` in a process for each of these packages, with no device.
fn with_each(packages: &[&str], body: impl FnOnce(&&str)) {
    let set_up = |id: &&str, child: &mut std::process::Command| {
        child.env("VIRTUAL_ENV", package(id)).env("CUDA_VISIBLE_DEVICES", "");
    };
    in_child(packages, set_up, body);
}

#[track_caller]
fn assert_says(error: &nvinfer_dyn_sys::Error, kind: nvinfer_dyn_sys::ErrorKind, text: &str) {
    assert!(error.kind() == kind && error.to_string().contains(text), "{:?}: {error}", error.kind());
}
