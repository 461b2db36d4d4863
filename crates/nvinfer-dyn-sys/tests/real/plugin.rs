//! As much of `IPluginV3` as TensorRT-RTX takes: its creator, and shared resources.
//!
//! RTX has no `addPluginV3`. Its ONNX parser asks a creator for a plugin, and aborts the process if
//! it gets one, from C++ too. So this creator declines.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use nvinfer_dyn_sys::{
    self as nvinfer, IPluginCreatorV3One, IPluginResource, IPluginV3, Logger, Owned, PluginCreatorV3One,
    PluginFieldCollection, PluginResource, TensorRTPhase, checked,
};

use crate::{onnx, with_rtx};

const NAME: &CStr = c"RustOperator";

/// Keeps the layer's name and the phase of each request. With the flag, it panics.
#[derive(Default)]
struct Creator(Mutex<Vec<(CString, TensorRTPhase)>>, AtomicBool);

impl PluginCreatorV3One for Creator {
    unsafe fn createPlugin(
        &self,
        layer: *const c_char,
        _: *const PluginFieldCollection,
        phase: TensorRTPhase,
    ) -> *mut IPluginV3 {
        // SAFETY: TensorRT passes a C string.
        self.0.lock().unwrap().push((unsafe { CStr::from_ptr(layer) }.into(), phase));
        null_mut()
    }

    unsafe fn getFieldNames(&self) -> *const PluginFieldCollection {
        assert!(!self.1.load(Relaxed), "on purpose");
        const { &PluginFieldCollection { nbFields: 0, fields: null() } }
    }

    unsafe fn getPluginName(&self) -> *const c_char {
        NAME.as_ptr()
    }

    unsafe fn getPluginVersion(&self) -> *const c_char {
        c"1".as_ptr()
    }

    unsafe fn getPluginNamespace(&self) -> *const c_char {
        c"".as_ptr()
    }
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn the_parser_finds_a_rust_creator_and_asks_it_for_a_plugin() {
    // SAFETY: each object is new and ours. The creator
    // is never freed.
    with_rtx(|| unsafe {
        let logger = Logger::to_log()?;
        let builder = nvinfer::createInferBuilder(logger)?;
        let (registry, creator) =
            (&*builder.getPluginRegistry()?, IPluginCreatorV3One::implement(Creator::default())?);
        checked(|| registry.registerCreator(creator.as_ptr(), c"".as_ptr()))?;
        assert_eq!(registry.getCreator(NAME.as_ptr(), c"1".as_ptr(), c"".as_ptr())?, creator.as_ptr());

        let network = Owned::checked(|| builder.createNetworkV2(0))?;
        let (parser, model) = (nvinfer::createParser(&network, logger)?, onnx::model(NAME.to_str()?));
        let error = parser.parse(model.as_ptr().cast(), model.len(), null()).unwrap_err();
        assert!(error.to_string().contains("RustOperator"), "{error}");
        assert_eq!(*creator.0.lock().unwrap(), [(c"node_of_y".into(), TensorRTPhase::kBUILD)]);

        // The parser follows the pointer to the fields with no check.
        creator.1.store(true, Relaxed);
        let network = Owned::checked(|| builder.createNetworkV2(0))?;
        let parser = nvinfer::createParser(&network, logger)?;
        let error = parser.parse(model.as_ptr().cast(), model.len(), null()).unwrap_err();
        assert!(error.to_string().contains("getFieldNames panicked"), "{error}");
        Ok(())
    });
}

/// Notes what happens to it and to its clones.
struct Resource(Arc<Mutex<Vec<&'static str>>>);

impl PluginResource for Resource {
    unsafe fn clone(&self) -> *mut IPluginResource {
        self.0.lock().unwrap().push("cloned");
        IPluginResource::implement(Self(self.0.clone())).map_or(null_mut(), |clone| clone.as_ptr())
    }

    unsafe fn release(&self) -> i32 {
        self.0.lock().unwrap().push("released");
        0
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        self.0.lock().unwrap().push("dropped");
    }
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn the_registry_clones_a_rust_resource_and_deletes_the_clone() {
    // SAFETY: the registry lives for ever, and the resource is never freed.
    with_rtx(|| unsafe {
        let (registry, events) = (&*nvinfer::getPluginRegistry(), Arc::default());
        let resource = IPluginResource::implement(Resource(Arc::clone(&events)))?;
        let acquire = || checked(|| registry.acquirePluginResource(NAME.as_ptr(), resource.as_ptr()));
        assert_eq!(acquire()?, acquire()?);
        assert_eq!(registry.releasePluginResource(NAME.as_ptr())?, 0);
        assert_eq!(*events.lock().unwrap(), ["cloned"]);
        assert_eq!(registry.releasePluginResource(NAME.as_ptr())?, 0);
        assert_eq!(*events.lock().unwrap(), ["cloned", "released", "dropped"]);
        Ok(())
    });
}
