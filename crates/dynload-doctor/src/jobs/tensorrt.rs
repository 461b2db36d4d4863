//! Building and running an engine that doubles four numbers.

use anyhow::{Context, Result, ensure};
use cudarc::driver::{CudaStream, DevicePtr};
use nvinfer_dyn_sys::*;

use super::{cuda, verify};

/// Which product was loaded, and which companions it has.
pub fn family() -> Vec<String> {
    let mut notes = Vec::from_iter(product().map(|product| format!("Product: {product}")));
    for (name, library) in [("ONNX parser", &PARSER), ("Plugin library", &PLUGIN)] {
        notes.push(match library.load() {
            Ok(loaded) => format!("{name}: {}", loaded.path().display()),
            Err(error) if error.kind() == ErrorKind::NotFound => format!("{name}: not in this install"),
            Err(error) => error.to_string().lines().next().unwrap_or_default().into(),
        });
    }
    notes
}

pub fn run() -> Result<String> {
    // Its errors and warnings become the row's notes.
    let logger = Logger::to_log()?;
    let (stream, gpu) = cuda::stream(None)?;
    let runtime = createInferRuntime(logger)?;
    let builder = match createInferBuilder(logger) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            return Ok(format!("It started on {gpu}. It has no builder, so no engine was run."));
        }
        builder => builder?,
    };
    // SAFETY: the builder and the runtime are alive.
    let found = unsafe { double(&builder, &runtime, &stream, &[1.0, 2.0, 3.0, 4.0]) };
    verify(&found.with_context(|| format!("On {gpu}"))?, &[2.0, 4.0, 6.0, 8.0], 1e-2)?;
    Ok(format!("It built an engine and ran it on {gpu}."))
}

/// # Safety
/// No other thread may use the builder or the runtime.
unsafe fn double(
    builder: &IBuilder,
    runtime: &IRuntime,
    stream: &std::sync::Arc<CudaStream>,
    values: &[f32; 4],
) -> Result<Vec<f32>> {
    let flags = 1 << NetworkDefinitionCreationFlag::named("kSTRONGLY_TYPED")?.0;
    let (input, output) = (stream.clone_htod(values)?, stream.alloc_zeros(values.len())?);
    // SAFETY: each object is new and ours, and is dropped before the one that made it. The buffers
    // have the tensors' sizes, and live until the stream is idle.
    unsafe {
        let network = Owned::from_raw(builder.createNetworkV2(flags)?).context("it made no network")?;
        let x = network.addInput(c"x".as_ptr(), DataType::kFLOAT, &Dims::new(&[4]).context("no shape")?)?;
        ensure!(!x.is_null(), "it made no input");
        let sum =
            network.addElementWise(x, x, ElementWiseOperation::kSUM)?.as_ref().context("it made no layer")?;
        (*sum.getOutput(0)?).setName(c"y".as_ptr())?;
        network.markOutput(sum.getOutput(0)?)?;
        let config = Owned::from_raw(builder.createBuilderConfig()?).context("it made no configuration")?;
        let plan = builder.buildSerializedNetwork(network.as_ptr(), config.as_ptr())?;
        let plan = Owned::from_raw(plan).context("it could not build an engine")?;
        let engine = runtime.deserializeCudaEngine(plan.data()?, plan.size()?)?;
        let engine = Owned::from_raw(engine).context("it could not load the engine that it built")?;
        let context = engine.createExecutionContext(ExecutionContextAllocationStrategy::kSTATIC)?;
        let context = Owned::from_raw(context).context("it made no execution context")?;
        let started = context.setTensorAddress(c"x".as_ptr(), input.device_ptr(stream).0 as _)?
            && context.setTensorAddress(c"y".as_ptr(), output.device_ptr(stream).0 as _)?
            && context.enqueueV3(stream.cu_stream().cast())?;
        let found = stream.clone_dtoh(&output)?;
        stream.synchronize()?;
        ensure!(started, "it could not run the engine");
        Ok(found)
    }
}
