//! The products with no builder, and the releases whose classes we do not know.

use nvinfer_dyn_sys::*;

use crate::{NO_DRIVER, assert_says, with_each};

#[test]
#[ignore = "needs TensorRT's lean and dispatch runtimes"]
fn a_runtime_with_no_driver_fails_in_tensorrts_words() {
    let runtimes = ["tensorrt-lean-11", "tensorrt-dispatch-11", "tensorrt-lean-10", "tensorrt-dispatch-10"];
    with_each(&runtimes[..if cfg!(windows) { 2 } else { 4 }], |id| {
        assert_eq!(product().unwrap(), if id.contains("lean") { Product::Lean } else { Product::Dispatch });
        let logger = Logger::to_log().unwrap();
        assert_says(&createInferRuntime(logger).unwrap_err(), ErrorKind::Failed, NO_DRIVER);
        assert_says(&createInferBuilder(logger).unwrap_err(), ErrorKind::Unsupported, "pip install tensorrt");
    });
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn an_absent_plugin_library_fails_only_its_own_call() {
    with_each(&["tensorrt-rtx-1.7"], |_| {
        assert!(initLibNvInferPlugins.get().unwrap_err().to_string().contains("plugin library"));
        assert!(getNvOnnxParserVersion.is_available());
        createInferBuilder(Logger::to_log().unwrap()).unwrap();
    });
}

#[test]
#[cfg(unix)]
#[ignore = "needs TensorRT-RTX 1.4"]
fn an_rtx_with_other_tables_is_refused_by_version() {
    with_each(&["tensorrt-rtx-1.4"], |_| {
        assert_eq!(product().unwrap(), Product::Rtx);
        assert_says(&Logger::to_log().unwrap_err(), ErrorKind::Unsupported, "TensorRT-RTX 1.4.0");
    });
}

#[test]
#[cfg(unix)]
#[ignore = "needs TensorRT 8.5.3, cuBLAS 11 and cuDNN 8"]
fn extra_tensorrt_8_keeps_its_c_functions_and_its_plugins() {
    // The plugin library must find what it links to in the sibling wheels.
    let packages = tempfile::tempdir().unwrap();
    let set_up = |_: &(), child: &mut std::process::Command| {
        std::fs::create_dir(packages.path().join("nvidia")).unwrap();
        let wheels = [
            ("cublas-11", "nvidia/cublas"),
            ("cudnn-8", "nvidia/cudnn"),
            ("cudart-11", "nvidia/cuda_runtime"),
        ];
        for (id, dir) in wheels.into_iter().chain([("tensorrt-8", "tensorrt")]) {
            std::os::unix::fs::symlink(dynload_testkit::site(id).join(dir), packages.path().join(dir))
                .unwrap();
        }
        child.env("PYTHONPATH", packages.path());
    };
    dynload_testkit::in_child(&[()], set_up, |()| {
        assert_eq!(load().unwrap().version(), Some(Version::new(8, 5, 3)));
        assert_eq!(product().unwrap(), Product::Full);
        // SAFETY: the logger may be null, and the method is refused before the object is read.
        unsafe {
            assert!(initLibNvInferPlugins.get().unwrap()(std::ptr::null_mut(), c"".as_ptr()));
            let error = (*getPluginRegistry()).getAllCreators(&mut 0).unwrap_err();
            assert_says(&error, ErrorKind::Unsupported, "TensorRT 8.5.3");
        }
    });
}
