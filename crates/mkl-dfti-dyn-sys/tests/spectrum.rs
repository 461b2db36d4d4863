//! The `spectrum` example, on files whose tones are known.

use std::f64::consts::TAU;
use std::io::Cursor;

use dynload_testkit::{Outcome, example, run};
use hound::{SampleFormat, WavSpec, WavWriter};

/// 440 Hz at half of full scale and 1234.5 Hz at a tenth. Every second channel is inverted.
fn wav(channels: u16, bits_per_sample: u16, sample_format: SampleFormat, seconds: f64) -> Vec<u8> {
    let spec = WavSpec { channels, sample_rate: 44100, bits_per_sample, sample_format };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    for at in 0..(44100.0 * seconds) as u32 {
        let tone = |hertz: f64| (TAU * hertz * f64::from(at) / 44100.0).sin();
        for channel in 0..channels {
            let value = (0.5 * tone(440.0) + 0.1 * tone(1234.5)) * (-1_f64).powi(channel.into());
            match sample_format {
                SampleFormat::Float => writer.write_sample(value as f32),
                SampleFormat::Int => {
                    writer.write_sample((value * f64::from(bits_per_sample - 1).exp2()) as i32)
                }
            }
            .unwrap();
        }
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

fn spectrum(bytes: &[u8]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    run(example("spectrum").arg(file.path()))
}

#[test]
#[ignore = "needs MKL"]
fn the_tones_are_found_in_every_format() {
    use SampleFormat::{Float, Int};
    let plain = wav(1, 16, Int, 1.0);
    let with_odd_chunk =
        [b"RIFF\xff\xff\xff\xff", &plain[8..36], b"note\x03\0\0\0odd\0", &plain[36..]].concat();
    let from_a_pipe = [b"RIFF\xff\xff\xff\xff", &plain[8..40], &[0xff; 4], &plain[44..]].concat();
    for file in [
        plain,
        with_odd_chunk,
        from_a_pipe,
        wav(1, 8, Int, 1.0),
        wav(2, 24, Int, 3.3),
        wav(6, 32, Float, 0.7),
    ] {
        let outcome = spectrum(&file);
        let numbers = outcome.exits(0).stdout.split_whitespace().filter_map(|word| word.parse::<f64>().ok());
        let found: Vec<_> = numbers.collect();
        for (index, expected) in [440.0, -6.0, 1234.5, -20.0].into_iter().enumerate() {
            assert!((found[index] - expected).abs() < 0.6, "{outcome}");
        }
    }
}

#[test]
fn a_file_that_is_cut_short_is_a_message() {
    let whole = wav(1, 16, SampleFormat::Int, 1.0);
    spectrum(&whole[..whole.len() / 2]).exits(1).complains("cut short");
}

#[test]
fn a_file_that_is_no_recording_is_a_message() {
    let whole = wav(1, 16, SampleFormat::Int, 0.1);
    let mut too_many_channels = wav(6, 24, SampleFormat::Int, 0.1);
    too_many_channels[22] = 255;
    for bytes in [&[][..], b"ID3 this is an MP3 file", &whole[..30], &too_many_channels] {
        spectrum(bytes).exits(1).complains("as a WAV file");
    }
    spectrum(&wav(1, 16, SampleFormat::Int, 0.0)).exits(1).complains("too short");
}
