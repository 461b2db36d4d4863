//! Classifies a folder of JPEG files on the GPU.
//!
//! Each thread takes a batch of files through all the stages, on a stream of its own. While one
//! thread runs the model, the others read and decode.

mod files;
mod loader;
mod model;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use nvjpeg_dyn_sys::safe::Decoder;

use loader::Loader;
use model::{Model, Scores};
use report::Report;

const QUEUES: &str = "CUDA_DEVICE_MAX_CONNECTIONS";

/// Prints the five best classes of each JPEG file in a folder, with their scores.
#[derive(Parser)]
struct Arguments {
    /// An ONNX model for ImageNet, or a TensorRT plan of one that you trust. A plan starts faster.
    model: PathBuf,
    /// The folder of pictures. Its subfolders are included.
    folder: PathBuf,
    /// The names of the classes, one on each line. The default is their numbers.
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Save the TensorRT plan to a new file.
    #[arg(long, value_name = "PLAN")]
    save: Option<PathBuf>,
    /// How many batches are processed at once.
    #[arg(long, default_value_t = 6, value_parser = 1..=64)]
    threads: i64,
    /// Decode with CUDA kernels, as on a GPU that has no JPEG hardware.
    #[arg(long)]
    no_hardware: bool,
}

fn main() -> ExitCode {
    // By default CUDA puts all streams on 8 queues, where kernels then wait behind the JPEG hardware.
    #[allow(clippy::disallowed_methods, reason = "a program may read its own environment")]
    if env::var_os(QUEUES).is_none() {
        // SAFETY: no other thread has started.
        unsafe { env::set_var(QUEUES, "32") };
    }
    let Err(why) = run(&Arguments::parse()) else { return ExitCode::SUCCESS };
    // A closed pipe means that a reader such as `head` has finished.
    if why.downcast_ref().is_some_and(|why: &io::Error| why.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {why:#}");
    ExitCode::FAILURE
}

fn run(Arguments { model, folder, labels, save, threads, no_hardware }: &Arguments) -> Result<()> {
    let (files, unlisted) = files::find(folder)?;
    let labels = labels.as_deref().map(files::read_labels).transpose()?;
    nvjpeg_dyn_sys::load()?;
    let plan = model::plan(model).with_context(|| format!("cannot load {model:?}"))?;
    if let Some(path) = save {
        let saved = fs::File::create_new(path).and_then(|mut file| file.write_all(&plan));
        saved.with_context(|| format!("cannot write {path:?}"))?;
    }
    // SAFETY: the plan has just been built, or the user has named it, as they would a program to run.
    let model = &unsafe { Model::new(&plan) }.with_context(|| format!("cannot load {model:?}"))?;
    let labels = &labels.unwrap_or_else(|| (0..model.classes).map(|class| class.to_string()).collect());
    ensure!(labels.len() == model.classes, "there are {} labels for {} classes", labels.len(), model.classes);

    let batches = files.chunks(model.batch);
    let threads = batches.len().min(*threads as usize);
    // A decoder needs up to 9 bytes for each pixel. Together they get about a quarter of the GPU's memory.
    let max_pixels = model.gpu.total_mem()? / 4 / 9 / threads.max(1);
    let new_decoder = if *no_hardware { Decoder::without_hardware } else { Decoder::new };
    let decoder = new_decoder(&model.gpu.new_stream()?)?;
    let loader = |_| Loader::new(decoder.try_clone()?, model.batch, model.side, max_pixels);
    let mut loaders = (0..threads).map(loader).collect::<Result<Vec<_>>>()?;

    let mut report = Report::new(files.len() + unlisted.len());
    unlisted.iter().for_each(|error| report.failure(format_args!("cannot read {folder:?} in full: {error}")));
    thread::scope(|scope| {
        let mut receivers = Vec::new();
        for (first, loader) in loaders.iter_mut().enumerate() {
            let (sender, receiver) = mpsc::sync_channel(1);
            let mut scores = model.scores(loader.input.values.stream())?;
            let mut share = batches.clone().skip(first).step_by(threads);
            scope.spawn(move || {
                share.try_for_each(|files| sender.send(classify(files, loader, &mut scores, model, labels)))
            });
            receivers.push(receiver);
        }
        // The threads take the batches in turn, so this keeps the files in order.
        for (files, receiver) in batches.zip(receivers.iter().cycle()) {
            report.batch(files, receiver.recv()??)?;
        }
        anyhow::Ok(())
    })?;
    report.finish()
}

/// Returns the five best classes of each file in a batch, or the reason why it has none.
fn classify(
    files: &[PathBuf],
    loader: &mut Loader,
    scores: &mut Scores,
    model: &Model,
    labels: &[String],
) -> Result<Vec<Result<String>>> {
    let (outcomes, scores) = (loader.load(files)?, model.infer(&loader.input.values, scores)?);
    let rows = outcomes.into_iter().zip(scores.chunks(model.classes));
    Ok(rows.map(|(outcome, scores)| outcome.map(|()| best_five(scores, labels))).collect())
}

fn best_five(scores: &[f32], labels: &[String]) -> String {
    let mut best: Vec<_> = scores.iter().zip(labels).collect();
    let order = |a: &(&f32, _), b: &(&f32, _)| b.0.total_cmp(a.0);
    if best.len() > 5 {
        best.select_nth_unstable_by(5, order);
        best.truncate(5);
    }
    best.sort_by(order);
    best.iter().map(|(score, label)| format!("\t{label} {score:.3}")).collect()
}
