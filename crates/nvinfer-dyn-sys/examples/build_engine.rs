//! Builds a TensorRT engine from an ONNX model.

mod common;

use std::ffi::{CStr, CString};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, slice};

use anyhow::{Context, Result, bail, ensure};
use nvinfer_dyn_sys::{
    self as nvinfer, BuilderFlag, Dims, IBuilder, IBuilderConfig, INetworkDefinition,
    NetworkDefinitionCreationFlag, OptProfileSelector, Owned, Product, Progress, ProgressMonitor,
    plan_release,
};

use common::{Draft, Kind, note};

const PLAN: Kind = ("a plan", |start| plan_release(start).is_some());
const CACHE: Kind =
    ("a timing cache", |start| start.get(1..4) == Some(b"trt") && plan_release(start).is_none());

/// Builds a TensorRT engine from an ONNX model.
#[derive(clap::Parser)]
struct Arguments {
    /// The ONNX model.
    model: PathBuf,
    /// Where to write the engine. Only a plan is ever overwritten.
    plan: PathBuf,
    /// The shapes of a dynamic input: NAME=1x128, or NAME=1x1,1x128,8x256 for the least, the
    /// usual and the greatest. Repeat it for each such input.
    #[arg(long = "shape", value_name = "NAME=SHAPES", value_parser = range)]
    ranges: Vec<(String, [Dims; 3])>,
    /// Let TensorRT 8 or 10 compute in half precision. Later releases follow the model's types.
    #[arg(long)]
    fp16: bool,
    /// A file that keeps the kernels' timings, so that the next build is quicker. RTX times none.
    #[arg(long, value_name = "FILE")]
    timing_cache: Option<PathBuf>,
    #[command(flatten)]
    setup: common::Setup,
}

fn range(text: &str) -> Result<(String, [Dims; 3])> {
    let (input, shapes) = text.rsplit_once('=').context("expected NAME=SHAPES")?;
    match shapes.split(',').map(common::shape).collect::<Result<Vec<_>>>()?[..] {
        [only] => Ok((input.to_owned(), [only; 3])),
        [least, usual, greatest] => Ok((input.to_owned(), [least, usual, greatest])),
        _ => bail!("expected one shape or three"),
    }
}

fn main() -> ExitCode {
    common::run(build)
}

fn build(Arguments { model, plan, ranges, fp16, timing_cache, setup }: Arguments) -> Result<()> {
    // A build can take minutes, so find out now whether its results can be kept.
    let plan_draft = Draft::new(&plan, PLAN)?;
    let cache_draft = timing_cache.as_ref().map(|path| Draft::new(path, CACHE)).transpose()?;
    let timings = timing_cache.filter(|path| path.exists()).map(fs::read).transpose()?.unwrap_or_default();

    let logger = setup.start()?;
    let (builder, product) = (nvinfer::createInferBuilder(logger)?, nvinfer::product()?);
    // SAFETY: each object is new and ours, and the timings outlive the build.
    unsafe {
        let config = Owned::checked(|| builder.createBuilderConfig())?;
        if fp16 {
            config
                .setFlag(BuilderFlag::kFP16)
                .context("--fp16 needs TensorRT 8 or 10: convert the model instead")?;
        }
        // TensorRT 8 has no strong typing, and a strongly typed network takes no precision flags.
        let kind = match NetworkDefinitionCreationFlag::named("kSTRONGLY_TYPED") {
            Ok(flag) if !fp16 => flag,
            _ => NetworkDefinitionCreationFlag::named("kEXPLICIT_BATCH")?,
        };
        let network = Owned::checked(|| builder.createNetworkV2(1 << kind.0))?;
        nvinfer::createParser(&network, logger)?
            .parse_file(&model)
            .with_context(|| format!("cannot parse {model:?}"))?;
        add_profile(&builder, &network, &config, &ranges)?;
        let mut cache = None;
        if let Some(draft) = cache_draft.filter(|_| product != Product::Rtx) {
            let loaded = Owned::checked(|| config.createTimingCache(timings.as_ptr().cast(), timings.len()))?;
            config.setTimingCache(loaded.as_ptr(), false).context("cannot use the timing cache")?;
            cache = Some((loaded, draft));
        }
        // TensorRT 8 has no monitor.
        if let Ok(monitor) = ProgressMonitor::new(show_progress) {
            config.setProgressMonitor(monitor.as_ptr())?;
        }

        note(format_args!("building {} layers with {product}", network.getNbLayers()?));
        let size = builder.write_plan(&network, &config, plan_draft.file.as_file())?;
        plan_draft.save()?;
        if let Some((cache, mut draft)) = cache {
            let bytes = Owned::checked(|| cache.serialize())?;
            draft.file.write_all(slice::from_raw_parts(bytes.data()?.cast(), bytes.size()?))?;
            draft.save()?;
        }
        Ok(writeln!(io::stdout(), "wrote {plan:?} ({size} bytes)")?)
    }
}

fn show_progress(event: Progress<'_>) -> ControlFlow<()> {
    match event {
        Progress::Start { phase, parent: None, .. } => note(phase.escape_debug()),
        Progress::Step { phase, step } => {
            note(format_args!("  {}: step {} done", phase.escape_debug(), step + 1))
        }
        _ => {}
    }
    ControlFlow::Continue(())
}

/// Gives each dynamic input the range of shapes that the engine must serve.
///
/// # Safety
/// The network and the configuration must be this builder's.
unsafe fn add_profile(
    builder: &IBuilder,
    network: &INetworkDefinition,
    config: &IBuilderConfig,
    ranges: &[(String, [Dims; 3])],
) -> Result<()> {
    let selectors = [OptProfileSelector::kMIN, OptProfileSelector::kOPT, OptProfileSelector::kMAX];
    // SAFETY: the network owns its tensors and their names, and the builder owns the profile.
    unsafe {
        let mut inputs = Vec::new();
        for index in 0..network.getNbInputs()? {
            let tensor = &*network.getInput(index)?;
            let (name, shape) = (CStr::from_ptr(tensor.getName()?).to_str()?, tensor.getDimensions()?);
            ensure!(
                shape.volume().is_some() || ranges.iter().any(|(input, _)| input == name),
                "the input {name:?} has the dynamic shape {:?}: give it --shape {}=SHAPES",
                shape.extents().unwrap_or_default(),
                name.escape_debug()
            );
            inputs.push(name);
        }
        if ranges.is_empty() {
            return Ok(());
        }
        let profile = &*builder.createOptimizationProfile()?;
        for (input, shapes) in ranges {
            ensure!(inputs.contains(&&**input), "there is no input {input:?}, only {inputs:?}");
            let name = CString::new(input.as_str())?;
            for (selector, shape) in selectors.into_iter().zip(shapes) {
                profile
                    .setDimensions(name.as_ptr(), selector, shape)
                    .with_context(|| format!("{input:?} cannot have these shapes"))?;
            }
        }
        config
            .addOptimizationProfile(profile)
            .context("each extent must be least, usual, greatest in order")?;
    }
    Ok(())
}
