//! From a WAV file to its strongest frequencies, with the Fourier transform left to the caller.

use std::f32::consts::TAU;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hound::{SampleFormat, WavReader};

const LONGEST_FRAME: usize = 1 << 16;
const SHORTEST_FRAME: usize = 16;
const SHOWN: usize = 5;
/// Peaks this many decibels below the strongest are noise.
const FLOOR: f64 = 50.0;

pub struct Recording {
    reader: WavReader<Box<dyn Read>>,
    name: String,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Self::new(Box::new(BufReader::new(file)), name)
    }

    pub fn new(bytes: Box<dyn Read>, name: String) -> Result<Self> {
        let reader = WavReader::new(bytes).with_context(|| {
            format!("cannot read {name} as a WAV file of integer or 32-bit float samples")
        })?;
        ensure!(reader.spec().sample_rate > 0, "cannot read {name}: its sample rate is zero");
        ensure!(reader.duration() as usize >= SHORTEST_FRAME, "{name} is too short to have a frequency");
        Ok(Self { reader, name })
    }

    /// The recording is cut into equal frames of this many samples, so memory stays small.
    pub fn frame_length(&self) -> usize {
        let samples = self.reader.duration() as usize;
        samples / samples.div_ceil(LONGEST_FRAME)
    }

    /// A line for each of the strongest frequencies.
    pub fn strongest(mut self, transform: impl FnMut(&mut [f32]) -> Result<Vec<[f32; 2]>>) -> Result<String> {
        let hertz_per_bin = f64::from(self.reader.spec().sample_rate) / self.frame_length() as f64;
        let levels = self.levels(transform).with_context(|| format!("cannot analyse {}", self.name))?;
        let mut peaks = Vec::new();
        for (before, window) in levels.windows(3).enumerate() {
            if let [left, middle, right] = *window
                && middle > left
                && middle >= right
            {
                // The top of the parabola through the three bins.
                let shift = (left - right) / (2.0 * (left - 2.0 * middle + right));
                peaks.push(((before + 1) as f64 + shift, middle - (left - right) * shift / 4.0));
            }
        }
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        let Some(&(_, top)) = peaks.first() else { return Ok("no tone: it is silent\n".into()) };
        let shown = peaks.iter().take(SHOWN).filter(|(_, level)| *level > top - FLOOR);
        Ok(shown.map(|(bin, level)| format!("{:9.1} Hz {level:6.1} dB\n", bin * hertz_per_bin)).collect())
    }

    /// Each bin's mean power, in decibels against a full-scale sine. Channels are transformed
    /// apart, since they could cancel in a mix.
    fn levels(&mut self, mut transform: impl FnMut(&mut [f32]) -> Result<Vec<[f32; 2]>>) -> Result<Vec<f64>> {
        let (spec, length) = (self.reader.spec(), self.frame_length());
        let (channels, frames) = (usize::from(spec.channels), self.reader.duration() as usize / length);
        let full_scale = (f32::from(spec.bits_per_sample) - 1.0).exp2();
        let mut samples: Box<dyn Iterator<Item = hound::Result<f32>>> = match spec.sample_format {
            SampleFormat::Float => Box::new(self.reader.samples()),
            SampleFormat::Int => Box::new(self.reader.samples::<i32>().map(|s| Ok(s? as f32 / full_scale))),
        };
        let hann: Vec<_> = (0..length).map(|at| 1.0 - (TAU * at as f32 / length as f32).cos()).collect();
        let mut power = vec![0.0; length / 2 + 1];
        for _ in 0..frames {
            let block = samples.by_ref().take(length * channels).collect::<Result<Vec<_>, _>>();
            let block = block.context("its samples are cut short, or in a format that is not supported")?;
            ensure!(block.iter().all(|sample| sample.is_finite()), "a sample is not a number");
            for channel in 0..channels {
                let own = || block[channel..].iter().step_by(channels);
                let mean = (own().map(|&sample| f64::from(sample)).sum::<f64>() / length as f64) as f32;
                let mut frame: Vec<_> =
                    own().zip(&hann).map(|(sample, hann)| (sample - mean) * hann).collect();
                for (sum, [re, im]) in power.iter_mut().zip(transform(&mut frame)?) {
                    *sum += f64::from(re).powi(2) + f64::from(im).powi(2);
                }
            }
        }
        let scale = (2.0 / length as f64).powi(2) / (frames * channels) as f64;
        Ok(power.iter().map(|power| 10.0 * (power * scale).max(1e-30).log10()).collect())
    }
}
