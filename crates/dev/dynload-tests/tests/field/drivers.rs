//! The search prefers a copy that this machine's driver and GPU can run.

use std::ffi::OsStr;
use std::path::PathBuf;

use dynload_testkit::Outcome;

use crate::world::*;

/// A driver with the file names that NVIDIA's installer gives it.
fn driver(world: &World, cuda: &str) -> PathBuf {
    if cfg!(windows) {
        return world.write("driver/nvcuda.dll", &fixture("DRIVER"));
    }
    let branch = match &cuda[..2] {
        "11" => 470,
        "12" => 550,
        _ => 580,
    };
    let file = world.write(format!("driver/libcuda.so.{branch}.54.15"), &fixture("DRIVER"));
    #[cfg(unix)]
    {
        _ = std::fs::remove_file(world.path("driver/libcuda.so.1"));
        std::os::unix::fs::symlink(&file, world.path("driver/libcuda.so.1")).unwrap();
    }
    file
}

/// Runs the probe beside a driver, which exits if CUDA is initialised.
fn with_driver(world: &mut World, cuda: &str, path: &[&str], steps: &[&dyn AsRef<OsStr>]) -> Outcome {
    let driver = driver(world, cuda);
    world.set_text("DRIVER_CUDA", cuda).set(LOADER_PATH, &[&["driver"], path].concat());
    // Windows keeps the driver in a system directory, where a test cannot put it.
    let open: &[&dyn AsRef<OsStr>] = if cfg!(windows) { &[&"host_opens", &driver] } else { &[] };
    world.run(&[open, steps].concat())
}

/// A wheel's copy for a major release of CUDA, below a directory of packages.
fn build_for(world: &World, cuda: u32, packages: &str) -> PathBuf {
    let kind = world.kind;
    let wheel = |index: usize| kind.wheels[index].replace('@', packages);
    if kind.key == "tensorrt" {
        world.write(format!("{packages}/tensorrt_cu{cuda}_libs-11.4.0.dist-info/RECORD"), b"");
        return world.install(wheel(0));
    }
    world.install_as(wheel(usize::from(cuda < 13)), kind.newest - (13 - cuda), &fixture("PLAIN"))
}

const CUDA: [&Kind; 3] = [&CUFFT, &NVJPEG, &TENSORRT];

#[test]
fn the_first_copy_that_the_driver_can_run_is_taken_from_any_place() {
    for mut world in worlds(&CUDA) {
        let (new, old) = (build_for(&world, 13, "first"), build_for(&world, 12, "second"));
        world.set("PYTHONPATH", &["first", "second"]);
        let outcome = with_driver(&mut world, "12040", &[], &[&"load", &"finder", &"copies"]);
        outcome.prints(format!("loaded {}", old.display()));
        outcome.prints(format!("copy {} (Python environment): it is built for CUDA 13", new.display()));
        with_driver(&mut world, "13000", &[], &[&"load"])
            .prints(format!("loaded {}", new.display()))
            .omits("notice: ");
    }
}

#[test]
fn the_driver_also_decides_among_copies_in_one_place() {
    for mut world in worlds(&[&CUFFT, &NVJPEG]) {
        let files = [11, 12, 13].map(|cuda| build_for(&world, cuda, "site"));
        world.set("PYTHONPATH", &["site"]);
        for (driver, file) in [("11080", 0), ("12000", 1), ("13010", 2), ("14000", 2)] {
            with_driver(&mut world, driver, &[], &[&"load"])
                .prints(format!("loaded {}", files[file].display()));
        }
    }
}

#[test]
fn if_the_driver_can_run_none_the_first_is_taken_with_a_warning_that_names_the_package() {
    for (mut world, package) in
        worlds(&CUDA).zip(["nvidia-cufft-cu11", "nvidia-nvjpeg-cu11", "tensorrt-cu11"])
    {
        let first = build_for(&world, 13, "first");
        build_for(&world, 12, "second");
        world.set("PYTHONPATH", &["first", "second"]);
        let outcome = with_driver(&mut world, "11040", &[], &[&"warnings"]);
        outcome.prints(format!("warning: loaded {}, but it is built for CUDA 13", first.display()));
        outcome.prints("only CUDA 11.4").prints(format!("`pip install {package}`")).prints("notice: ");
    }
}

#[test]
fn a_resident_copy_and_the_users_own_path_still_win() {
    for mut world in worlds(&CUDA) {
        let new = build_for(&world, 13, "new");
        build_for(&world, 12, "old");
        let loaded = format!("loaded {} (", new.display());
        with_driver(world.set("PYTHONPATH", &["old"]), "12040", &[], &[&"host_opens", &new, &"load"])
            .prints(&loaded);
        world.set_text(world.kind.variable, &new);
        with_driver(&mut world, "12040", &[], &[&"load"]).prints(&loaded).prints("only CUDA 12.4");
    }
}

#[test]
#[cfg(windows)]
fn where_the_drivers_name_does_not_show_its_release_the_advice_names_both_packages() {
    with_driver(&mut World::new(&CUFFT), "12040", &[], &[&"load"])
        .prints("`pip install nvidia-cufft` (`nvidia-cufft-cu12` for a CUDA 12 driver)");
}

#[test]
#[cfg(unix)]
fn with_nothing_installed_the_advice_names_the_package_for_the_driver() {
    for (kind, driver, package) in [
        (&CUFFT, "12040", "nvidia-cufft-cu12"),
        (&CUFFT, "13000", "nvidia-cufft"),
        (&NVJPEG, "11080", "nvidia-nvjpeg-cu11"),
        (&TENSORRT, "12040", "tensorrt-cu12"),
        (&TENSORRT, "12040", "\"tensorrt-rtx-cu12<1.8\""),
        (&TENSORRT, "13000", "tensorrt-cu13"),
    ] {
        with_driver(&mut World::new(kind), driver, &[], &[&"load"])
            .prints(format!("`pip install {package}`"));
    }
}

#[test]
fn of_two_tensorrt_wheels_in_one_directory_the_one_that_was_installed_last_counts() {
    for (last, is_too_new) in [(12, false), (13, true)] {
        let mut world = World::new(&TENSORRT);
        let [_, file] = [12, 13].map(|cuda| build_for(&world, cuda, "site"));
        let size = file.metadata().unwrap().len();
        let record = format!("tensorrt_libs/{},sha256=x,{size}\r\n", TENSORRT.file(11));
        world.write(format!("site/tensorrt_cu{last}_libs-11.4.0.dist-info/RECORD"), record.as_bytes());
        let outcome = with_driver(world.set("PYTHONPATH", &["site"]), "12040", &[], &[&"load"]);
        assert_eq!(outcome.stdout.contains("built for CUDA 13"), is_too_new, "{outcome}");
    }
}

#[cfg(unix)]
mod unix {
    use super::*;

    #[test]
    fn a_broken_driver_or_its_stub_does_not_decide() {
        for (dir, bytes) in [("truncated", &fixture("DRIVER")[..5000]), ("stubs", &fixture("DRIVER"))] {
            let mut world = World::new(&NVJPEG);
            let [_, newest] = [12, 13].map(|cuda| build_for(&world, cuda, "site"));
            world.write(format!("{dir}/libcuda.so.1"), bytes);
            world.set_text("DRIVER_CUDA", "12040").set(LOADER_PATH, &[dir]).set("PYTHONPATH", &["site"]);
            world.loads(&newest, "Python environment");
        }
    }

    #[test]
    fn a_listing_does_not_open_the_driver() {
        let mut world = World::new(&CUFFT);
        world.install("lib");
        with_driver(&mut world, "12040", &["lib"], &[&"finder", &"copies", &"maps"])
            .prints("copy ")
            .omits("libcuda");
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[ignore = "needs the pinned releases"]
    fn real_wheels_are_told_apart() {
        use dynload_testkit::site;
        for (kind, [new, old]) in
            [(&CUFFT, ["cufft-12.5", "cufft-11.4"]), (&NVJPEG, ["nvjpeg-13.3", "nvjpeg-12.4"])]
        {
            let mut world = World::new(kind);
            world.set_text("PYTHONPATH", std::env::join_paths([site(new), site(old)]).unwrap());
            with_driver(&mut world, "12040", &[], &[&"load"])
                .prints(format!("loaded {}", site(old).display()));
        }
        for id in ["tensorrt-lean-10", "tensorrt-rtx-1.7"] {
            let mut world = World::new(&TENSORRT);
            with_driver(world.set_text("PYTHONPATH", site(id)), "12040", &[], &[&"load"])
                .prints("built for CUDA 13");
        }
    }

    #[test]
    fn printing_an_error_does_not_open_the_driver() {
        for mut world in worlds(&CUDA) {
            with_driver(&mut world, "12040", &[], &[&"load", &"maps"]).prints("-cu12").omits("libcuda.so.5");
        }
    }

    #[test]
    fn the_toolkits_stub_in_the_drivers_name_is_passed_over_and_named() {
        for mut world in worlds(&CUDA) {
            build_for(&world, 13, "first");
            let old = build_for(&world, 12, "second");
            let stub = world.write("kit/libcuda.so.1", &fixture("DRIVER_STUB"));
            driver(&world, "12040");
            world.set_text("DRIVER_CUDA", "12040").set(LOADER_PATH, &["kit", "driver"]);
            world.set("PYTHONPATH", &["first", "second"]).loads(&old, "Python environment").prints(&stub);
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[ignore = "needs root, to mount made-up PCI devices"]
    fn extra_as_root_a_card_that_cuda_13_dropped_gets_the_copy_for_12() {
        let [p100, v100, t4, h100] = ["0x15f8", "0x1db4", "0x1eb8", "0x2330"];
        for (gpus, cuda) in [(&[p100][..], 12), (&[v100], 12), (&[t4], 13), (&[v100, h100], 13)] {
            for mut world in worlds(&[&CUFFT, &NVJPEG]) {
                for (slot, id) in gpus.iter().enumerate() {
                    world.write(format!("bus/pci/devices/{slot}/vendor"), b"0x10de\n");
                    world.write(format!("bus/pci/devices/{slot}/device"), format!("{id}\n").as_bytes());
                }
                driver(&world, "13000");
                world.set_text("DRIVER_CUDA", "13000").set(LOADER_PATH, &["driver"]);
                world.set("PYTHONPATH", &["first", "second"]).mount("bus", "/sys/bus");
                let advice = world.fails("NotFound").stdout;
                assert_eq!(advice.contains("-cu12`"), cuda == 12, "{advice}");
                let files = [build_for(&world, 13, "first"), build_for(&world, 12, "second")];
                world.loads(&files[13 - cuda], "Python environment");
            }
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[ignore = "needs root, to mount made-up PCI devices"]
    fn extra_as_root_an_old_card_gets_the_last_tensorrt_that_runs_on_it() {
        let cards =
            [("0x15f8", 8, "tensorrt<9"), ("0x1db4", 10, "-cu12<10.5"), ("0x1eb8", 11, "tensorrt-cu12`")];
        for (gpu, major, advice) in cards {
            let mut world = World::new(&TENSORRT);
            world.write("bus/pci/devices/0/vendor", b"0x10de\n");
            world.write("bus/pci/devices/0/device", gpu.as_bytes());
            driver(&world, "12040");
            world.set_text("DRIVER_CUDA", "12040").set(LOADER_PATH, &["driver", "11", "10", "8"]);
            world.mount("bus", "/sys/bus");
            world.fails("NotFound").prints(advice);
            let install = |major: u32| world.install_as(major.to_string(), major, &fixture("PLAIN"));
            let files = [11, 10, 8].map(|major| (major, install(major)));
            world.loads(&files.iter().find(|it| it.0 == major).unwrap().1, LOADER_PATH);
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    #[ignore = "needs root, to mount made-up PCI devices"]
    fn extra_as_root_a_card_before_turing_gets_a_cudnn_that_runs_on_it() {
        use crate::toolkit::{cublas, cudnn};
        for (gpu, is_old) in [("0x1b80", true), ("0x1db4", true), ("0x1eb8", false)] {
            let mut world = World::new(&CUFFT);
            world.write("bus/pci/devices/0/vendor", b"0x10de\n");
            world.write("bus/pci/devices/0/device", gpu.as_bytes());
            cublas(&world, "9.11.0", 12);
            world.set("PYTHONPATH", &["9.11.0", "9.10.2"]).mount("bus", "/sys/bus");
            let requirement = if is_old { "\"nvidia-cudnn-cu12<9.11\"" } else { "nvidia-cudnn-cu12" };
            world.run(&[&"toolkit", &"12", &"cuDNN"]).prints(format!("`pip install {requirement}`"));

            let files = ["9.11.0", "9.10.2"].map(|release| {
                let file = cudnn(&world, release, 12);
                let records =
                    |version| world.path(format!("{release}/nvidia_cudnn_cu12-{version}.dist-info"));
                std::fs::rename(records("1.0"), records(release)).unwrap();
                file
            });
            let outcome = world.run(&[&"toolkit", &"12", &"cuDNN"]);
            outcome.prints(format!("loaded {}", files[usize::from(is_old)].display()));
        }
    }

    #[test]
    #[ignore = "needs NVIDIA's driver and nvidia-smi"]
    fn gpu_the_drivers_release_is_the_one_that_nvidia_smi_shows() {
        let driver = dynload_cuda::driver().unwrap();
        let shown = format!("CUDA Version: {}.{}", driver.major, driver.minor);
        dynload_testkit::run(&mut std::process::Command::new("nvidia-smi")).prints(shown);
    }
}
