//! What the real installers make, with nothing but the environment's own variable set.

#![cfg(unix)]

use std::process::Command;

use dynload_testkit::run;

use crate::world::*;

#[test]
#[ignore = "installs 1 GB of wheels with pip"]
fn extra_after_pip_install_all_five_load_and_mkl_computes() {
    let home = World::new(&MKL);
    let venv = home.path("env");
    run(Command::new("python3").args(["-m", "venv"]).arg(&venv)).exits(0);
    let wheels = ["nvidia-cufft", "nvidia-nvjpeg", "mkl", "tensorrt-rtx-cu13-libs", "nvidia-cuda-opencl"];
    run(Command::new(venv.join("bin/python")).args(["-m", "pip", "install", "--no-cache-dir"]).args(wheels))
        .exits(0);
    for mut world in worlds(&ALL) {
        let outcome = world.set_text("VIRTUAL_ENV", &venv).run(&[&"load", &"version"]);
        outcome.prints(format!("loaded {}", venv.display()));
    }
    World::new(&MKL).set_text("VIRTUAL_ENV", &venv).run(&[&"compute"]).prints(COMPUTED).omits("notice: ");
}

#[test]
#[ignore = "installs MKL from conda-forge with micromamba"]
fn extra_mkl_from_conda_forge_computes() {
    let mut world = World::new(&MKL);
    let prefix = world.path("env");
    run(Command::new("micromamba")
        .args(["create", "--yes", "--channel", "conda-forge", "mkl", "--prefix"])
        .arg(&prefix))
    .exits(0);
    let outcome = world.set("CONDA_PREFIX", &["env"]).run(&[&"load", &"compute"]);
    outcome.prints("(conda environment)").prints(COMPUTED).omits("notice: ");
}
