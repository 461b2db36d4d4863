//! `build_engine` overwrites only a plan, and only a timing cache.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use dynload_testkit::{Outcome, run};
use nvinfer_dyn_sys::plan_release;

use crate::examples::{OLD_PLAN, without_device};
use crate::onnx::{WEIGHTS, write_with_weights};

fn build(dir: &Path, arguments: &[&str]) -> Outcome {
    run(without_device("build_engine", "tensorrt-rtx-1.7").current_dir(dir).arg("model.onnx").args(arguments))
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn a_file_of_another_kind_a_pipe_and_a_device_stay_as_they_are() {
    let dir = tempfile::tempdir().unwrap();
    let (dir, model) = (dir.path(), write_with_weights(dir.path(), 1.0));
    fs::copy(model, dir.join("second.onnx")).unwrap();
    fs::write(dir.join("old.plan"), OLD_PLAN).unwrap();
    symlink(WEIGHTS, dir.join("link")).unwrap();
    symlink("/dev/null", dir.join("device")).unwrap();
    symlink("loop", dir.join("loop")).unwrap();
    run(Command::new("mkfifo").arg(dir.join("pipe"))).exits(0);
    let files = ["model.onnx", WEIGHTS, "second.onnx", "link", "old.plan"];
    let state = || (files.map(|name| fs::read(dir.join(name)).unwrap()), fs::read_dir(dir).unwrap().count());
    let before = state();

    for name in files[..4].iter().chain(&["pipe", "device", "."]) {
        build(dir, &[name]).exits(1).complains("not a plan");
    }
    build(dir, &["loop"]).exits(1).complains("cannot write");
    for name in files {
        build(dir, &["new.plan", "--timing-cache", name]).exits(1).complains("not a timing cache");
    }
    assert!(state() == before);
    assert!(fs::metadata(dir.join("pipe")).unwrap().file_type().is_fifo() && dir.join("device").is_symlink());
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn a_plan_is_replaced_behind_its_link_and_keeps_its_mode() {
    let dir = tempfile::tempdir().unwrap();
    let (dir, _) = (dir.path(), write_with_weights(dir.path(), 1.0));
    fs::create_dir(dir.join("plans")).unwrap();
    symlink("plans/latest", dir.join("link")).unwrap();
    symlink("one.plan", dir.join("plans/latest")).unwrap();
    let plan = dir.join("plans/one.plan");
    // The link dangles at first.
    for mode in [None, Some(0o600), Some(0o664)] {
        if let Some(mode) = mode {
            fs::write(&plan, OLD_PLAN).unwrap();
            fs::set_permissions(&plan, Permissions::from_mode(mode)).unwrap();
        }
        build(dir, &["link", "--timing-cache", "timings"]).exits(0);
        assert_eq!(plan_release(&fs::read(&plan).unwrap()).unwrap().major, 1);
        assert!(mode.is_none_or(|mode| fs::metadata(&plan).unwrap().permissions().mode() & 0o777 == mode));
        assert!(dir.join("link").is_symlink() && dir.join("plans/latest").is_symlink());
    }
}
