//! What `docs/migrating.md` promises to programs that are not rewritten.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use dynload_testkit::{in_child, package};
use opencl_dyn_sys as opencl;

#[test]
#[ignore = "needs Intel's OpenCL loader and platform"]
fn after_our_load_opencl3_uses_a_loader_that_is_on_no_path() {
    let set_up = |_: &(), child: &mut Command| {
        child.env("OPENCL_DYN_PATH", package("venv"));
        child.env("OCL_ICD_FILENAMES", package("venv").join("lib/libintelocl.so"));
    };
    in_child(&[()], set_up, |()| {
        dynload_shim::alias(opencl::load().unwrap(), "libOpenCL.so.1").unwrap();
        let ours = opencl::load().unwrap().path().canonicalize().unwrap();
        let platforms = opencl3::platform::get_platforms().unwrap();
        assert!(platforms.iter().any(|platform| platform.name().unwrap().contains("Intel")));

        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let files = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
        let loaders: BTreeSet<_> = files.filter(|file| file.contains("/libOpenCL")).map(Path::new).collect();
        assert_eq!(loaders, BTreeSet::from([&*ours]));
    });
}
