//! The samples of a WAV file.

use std::io::ErrorKind::UnexpectedEof;

use anyhow::{Context, Result, bail, ensure};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::FormatReader;
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::default::formats::WavReader;

pub struct Wav {
    pub rate: u32,
    pub channels: usize,
    reader: WavReader<'static>,
    decoder: Box<dyn AudioDecoder>,
    /// A program that writes to a pipe cannot know the length, and states none or about 2 GiB.
    is_streamed: bool,
    decoded: Vec<f32>,
}

impl Wav {
    pub fn new(bytes: Box<dyn MediaSource>) -> Result<Self> {
        let reader =
            WavReader::try_new(MediaSourceStream::new(bytes, Default::default()), Default::default())?;
        let track = reader.tracks().first().context("it has no track")?;
        let format =
            track.codec_params.as_ref().and_then(|codec| codec.audio()).context("it has no sound")?;
        let decoder = symphonia::default::get_codecs().make_audio_decoder(format, &Default::default())?;
        let rate = format.sample_rate.filter(|rate| *rate > 0).context("it has no sample rate")?;
        let channels = format.channels.as_ref().map_or(0, |channels| channels.count());
        ensure!(channels > 0, "it has no channel");
        let frame_bytes = channels as u64 * u64::from(format.bits_per_coded_sample.unwrap_or(8)).div_ceil(8);
        let is_streamed = track.num_frames.is_none_or(|frames| frames * frame_bytes >= 0x7fff_0000);
        Ok(Self { rate, channels, reader, decoder, is_streamed, decoded: Vec::new() })
    }

    /// The next `count` samples, interleaved and within -1 to 1. Fewer at the end.
    pub fn take(&mut self, count: usize) -> Result<Vec<f32>> {
        let mut samples: Vec<f32> = Vec::new();
        while self.decoded.len() < count {
            let packet = match self.reader.next_packet() {
                Err(Error::IoError(error)) if error.kind() == UnexpectedEof => match self.is_streamed {
                    true => None,
                    false => bail!("it is cut short"),
                },
                packet => packet?,
            };
            let Some(packet) = packet else { break };
            self.decoder.decode(&packet)?.copy_to_vec_interleaved(&mut samples);
            ensure!(samples.iter().all(|sample| sample.is_finite()), "a sample is not a number");
            self.decoded.append(&mut samples);
        }
        Ok(self.decoded.drain(..count.min(self.decoded.len())).collect())
    }
}
