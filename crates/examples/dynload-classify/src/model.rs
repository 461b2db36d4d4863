//! A TensorRT engine that takes a batch of square RGB pictures, and returns a score for each class.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, PinnedHostSlice};
use nvinfer_dyn_sys::safe::{Builder, Engine, Input, Output, Precision, Session};

/// The input's shape, wherever an ONNX model leaves it open.
const USUAL_SHAPE: [usize; 4] = [128, 3, 224, 224];

/// Reads a plan, or builds one from an ONNX model.
pub fn plan(path: &Path) -> Result<Vec<u8>> {
    let file = fs::read(path)?;
    if nvinfer_dyn_sys::plan_release(&file).is_some() {
        return Ok(file);
    }
    let builder = Builder::from_onnx(path)?.precision(Precision::Half)?;
    let [input] = &builder.inputs()?[..] else { bail!("the model must have one input") };
    let shape: Vec<_> =
        input.shape().iter().zip(USUAL_SHAPE).map(|(it, usual)| it.unwrap_or(usual)).collect();
    Ok(builder.shapes(input.name(), &shape, &shape, &shape)?.build()?)
}

pub struct Model {
    /// The threads share one session, because the model is much faster than the decoding.
    session: Mutex<Session>,
    input: String,
    output: String,
    pub gpu: Arc<CudaContext>,
    pub batch: usize,
    pub side: usize,
    pub classes: usize,
}

impl Model {
    /// # Safety
    /// The plan must be intact, and come from someone you trust.
    pub unsafe fn new(plan: &[u8]) -> Result<Self> {
        // SAFETY: the caller vouches for the plan.
        let engine = unsafe { Engine::from_plan(plan) }?;
        let ([input], [output]) = (engine.inputs(), engine.outputs()) else {
            bail!("the model must have one input and one output")
        };
        let (input, output) = (input.name().to_owned(), output.name().to_owned());
        let [_, shape, _] = engine.shape_range(&input)?;

        // The first run checks the types, and gives the output's shape. The second is recorded as a CUDA
        // graph, which saves a hundred calls to the driver on each batch.
        let mut session = engine.session()?;
        let blank = session.stream().alloc_zeros::<f32>(shape.iter().product())?;
        session.use_graph(true);
        for _ in 0..2 {
            session.run(&[Input::device(&input, &shape, &blank)])?;
        }
        let scores = session.output::<f32>(&output)?.len();
        let [batch, side, classes] = match (&shape[..], session.output_shape(&output)?) {
            (&[batch, 3, side, width], &[rows, classes, ..])
                if side == width && rows == batch && scores == rows * classes && scores > 0 =>
            {
                [batch, side, classes]
            }
            (x, y) => bail!("the model maps {x:?} to {y:?}, but must map [N, 3, S, S] to [N, classes]"),
        };
        Ok(Self {
            session: Mutex::new(session),
            input,
            output,
            gpu: engine.device().clone(),
            batch,
            side,
            classes,
        })
    }

    /// Allocates room for the scores of a batch, for the thread that works on this stream.
    pub fn scores(&self, stream: &Arc<CudaStream>) -> Result<Scores> {
        let device = stream.alloc_zeros(self.batch * self.classes)?;
        // SAFETY: `infer` fills the memory before it is read.
        let host = unsafe { self.gpu.alloc_pinned_with_flags(device.len(), 0) }?;
        Ok(Scores { device, host })
    }

    /// Returns the scores of a whole batch of pictures.
    pub fn infer<'a>(&self, pictures: &CudaSlice<f32>, scores: &'a mut Scores) -> Result<&'a [f32]> {
        let shape = [self.batch, 3, self.side, self.side];
        let input = Input::device(&self.input, &shape, pictures);
        // This only queues the run, so the next thread can queue its own while this one waits.
        self.session
            .lock()
            .unwrap()
            .run_into(&[input], &mut [Output::device(&self.output, &mut scores.device)])?;
        scores.device.stream().memcpy_dtoh(&scores.device, &mut scores.host)?;
        Ok(scores.host.as_slice()?)
    }
}

/// The model's output, and its copy on the host.
pub struct Scores {
    device: CudaSlice<f32>,
    host: PinnedHostSlice<f32>,
}
