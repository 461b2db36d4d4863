//! Networks made layer by layer, on TensorRT-RTX.

use std::ffi::CStr;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use nvinfer_dyn_sys::*;

use crate::{assert_says, with_each, with_rtx};

static MESSAGES: Mutex<String> = Mutex::new(String::new());
static EVENTS: AtomicUsize = AtomicUsize::new(0);
static WEIGHTS: [f32; 12] = [0.5; 12];

/// Adds `y = relu(x w)` transposed, and sees that TensorRT understood it.
///
/// # Safety
/// The network must be empty.
unsafe fn fill(network: &INetworkDefinition) -> Result<(), Error> {
    let dims = |extents: &[i64]| Dims::new(extents).unwrap();
    // SAFETY: the network owns all that is added to it, and the weights are static.
    unsafe {
        let x = network.addInput(c"x".as_ptr(), DataType::kFLOAT, &dims(&[2, 3]))?;
        let weights = Weights { type_: DataType::kFLOAT, values: WEIGHTS.as_ptr().cast(), count: 12 };
        let constant = &*network.addConstant(&dims(&[3, 4]), weights)?;
        let plain = MatrixOperation::kNONE;
        let product = &*network.addMatrixMultiply(x, plain, constant.getOutput(0)?, plain)?;
        let relu = &*network.addActivation(product.getOutput(0)?, ActivationType::kRELU)?;
        relu.setName(c"rectifier".as_ptr())?;
        let shuffle = &*network.addShuffle(relu.getOutput(0)?)?;
        shuffle.setFirstTranspose(&Permutation { order: [1, 0, 2, 3, 4, 5, 6, 7] })?;
        (*shuffle.getOutput(0)?).setName(c"y".as_ptr())?;
        network.markOutput(shuffle.getOutput(0)?)?;

        assert_eq!((network.getNbLayers()?, network.getNbInputs()?, network.getNbOutputs()?), (4, 1, 1));
        let (layer, y) = (&*network.getLayer(2)?, &*network.getOutput(0)?);
        assert_eq!(
            (CStr::from_ptr(layer.getName()?), layer.getType()?),
            (c"rectifier", LayerType::kACTIVATION)
        );
        assert_eq!((CStr::from_ptr(y.getName()?), y.getType()?), (c"y", DataType::kFLOAT));
        assert_eq!(y.getDimensions()?.extents(), Some(&[4, 2][..]));
        assert_eq!(relu.getActivationType()?, ActivationType::kRELU);
        assert_eq!(constant.getWeights()?, weights);
    }
    Ok(())
}

/// The size of the engine, if the monitor lets it be built.
fn build(verdict: ControlFlow<()>) -> Result<usize, Error> {
    let logger = Logger::new(|_, message| *MESSAGES.lock().unwrap() += message)?;
    let monitor = ProgressMonitor::new(move |_| {
        EVENTS.fetch_add(1, Ordering::Relaxed);
        verdict
    })?;
    let builder = createInferBuilder(logger)?;
    // SAFETY: each object is new and ours.
    unsafe {
        let flags = 1 << NetworkDefinitionCreationFlag::named("kSTRONGLY_TYPED")?.0;
        let network = Owned::from_raw(builder.createNetworkV2(flags)?).unwrap();
        fill(&network)?;
        let config = Owned::from_raw(builder.createBuilderConfig()?).unwrap();
        config.setProgressMonitor(monitor.as_ptr())?;
        config.setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, 5 << 30)?;
        assert_eq!(config.getMemoryPoolLimit(MemoryPoolType::kWORKSPACE)?, 5 << 30);
        assert_eq!(builder.platformHasFastFp16().unwrap_err().kind(), ErrorKind::MissingFunction);
        Owned::checked(|| builder.buildSerializedNetwork(network.as_ptr(), config.as_ptr()))?.size()
    }
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn a_network_reads_back_and_builds_with_messages_and_progress() {
    with_each(&["tensorrt-rtx-1.7"], |_| {
        assert!(build(ControlFlow::Continue(())).unwrap() > size_of_val(&WEIGHTS));
        assert!(EVENTS.load(Ordering::Relaxed) > 0);
        let messages = MESSAGES.lock().unwrap();
        assert!(messages.contains("rectifier"), "{messages}");
    });
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn a_monitor_cancels_a_build() {
    with_each(&["tensorrt-rtx-1.7"], |_| {
        assert_eq!(build(ControlFlow::Break(())).unwrap_err().kind(), ErrorKind::Failed)
    });
}

#[test]
#[cfg(unix)]
#[ignore = "needs TensorRT-RTX 1.5"]
fn the_oldest_rtx_layout_builds_too() {
    with_each(&["tensorrt-rtx-1.5"], |_| assert!(build(ControlFlow::Continue(())).unwrap() > 0));
}

struct Panicking;

impl Write for Panicking {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        panic!("on purpose")
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
#[ignore = "needs TensorRT-RTX"]
fn a_plan_goes_to_any_writer_whose_failure_is_the_error() {
    // SAFETY: each object is new and ours.
    with_rtx(|| unsafe {
        let builder = createInferBuilder(Logger::to_log()?)?;
        let network = Owned::checked(|| builder.createNetworkV2(0))?;
        fill(&network)?;
        let config = Owned::checked(|| builder.createBuilderConfig())?;
        let whole = Owned::checked(|| builder.buildSerializedNetwork(network.as_ptr(), config.as_ptr()))?;
        let whole = std::slice::from_raw_parts(whole.data()?.cast::<u8>(), whole.size()?);

        let mut plan = BufWriter::with_capacity(1 << 20, Vec::new());
        assert_eq!(builder.write_plan(&network, &config, &mut plan)?, whole.len() as u64);
        assert!(plan.get_ref() == whole);

        let full = builder.write_plan(&network, &config, &mut [0; 100][..]).unwrap_err();
        assert_says(&full, ErrorKind::Failed, "cannot write the plan: failed to write whole buffer");
        assert_says(
            &builder.write_plan(&network, &config, Panicking).unwrap_err(),
            ErrorKind::Failed,
            "panicked",
        );
        Ok(())
    });
}
