//! A TensorRT engine that takes a batch of square RGB pictures, and returns a score for each class.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use cudarc::driver::sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC;
use cudarc::driver::{CudaContext, CudaSlice};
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

        // A first run checks the types, and gives the output's shape.
        let mut session = engine.session()?;
        let blank = session.stream().alloc_zeros::<f32>(shape.iter().product())?;
        session.run(&[Input::device(&input, &shape, &blank)])?;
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

    /// Returns the scores of a whole batch of pictures.
    pub fn infer(&self, pictures: &CudaSlice<f32>) -> Result<Vec<f32>> {
        let (stream, shape) = (pictures.stream(), [self.batch, 3, self.side, self.side]);
        let (input, mut scores) =
            (Input::device(&self.input, &shape, pictures), stream.alloc_zeros(self.batch * self.classes)?);
        // This only queues the run, so the next thread can queue its own while this one sleeps.
        let finished = {
            let mut session = self.session.lock().unwrap();
            session.run_into(&[input], &mut [Output::device(&self.output, &mut scores)])?;
            session.stream().record_event(Some(CU_EVENT_BLOCKING_SYNC))?
        };
        finished.synchronize()?;
        Ok(stream.clone_dtoh(&scores)?)
    }
}
