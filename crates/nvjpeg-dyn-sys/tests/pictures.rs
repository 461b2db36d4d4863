//! nvJPEG's pictures, judged by an encoder and a decoder that are written in Rust.

use std::fs;

use dynload_testkit::{Outcome, example, run};
use image::{DynamicImage, Rgb, RgbImage};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

/// Its sides are no multiples of a block's, and its channels differ everywhere.
fn picture() -> DynamicImage {
    let wave = |at: u32, period: f32| (128.0 + 100.0 * (at as f32 / period).sin()) as u8;
    RgbImage::from_fn(203, 117, |x, y| Rgb([wave(x, 23.0), wave(y, 17.0), wave(x + y, 31.0)])).into()
}

fn jpeg(colour: ColorType, sampling: SamplingFactor, progressive: bool) -> Vec<u8> {
    let picture = if colour == ColorType::Luma { picture().into_luma8().into() } else { picture() };
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 92);
    encoder.set_sampling_factor(sampling);
    encoder.set_progressive(progressive);
    encoder.encode(picture.as_bytes(), picture.width() as u16, picture.height() as u16, colour).unwrap();
    bytes
}

/// Runs the example on a file with these contents, and returns the file that it wrote.
fn convert(command: &str, input: &[u8], output: &str) -> (Outcome, Option<Vec<u8>>) {
    let dir = tempfile::tempdir().unwrap();
    let (from, to) = (dir.path().join("input"), dir.path().join(output));
    fs::write(&from, input).unwrap();
    (run(example("jpeg").arg(command).arg(from).arg(&to)), fs::read(to).ok())
}

#[track_caller]
fn assert_alike(found: &[u8], expected: &DynamicImage, levels: u8) {
    let found = image::load_from_memory(found).unwrap();
    assert_eq!((found.width(), found.height()), (expected.width(), expected.height()));
    assert_eq!(found.color(), expected.color());
    let worst = found.as_bytes().iter().zip(expected.as_bytes()).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(worst <= Some(levels), "a value is off by {worst:?}");
}

#[test]
#[ignore = "needs nvJPEG and an NVIDIA GPU"]
fn gpu_decoding_agrees_with_an_independent_decoder() {
    use SamplingFactor::{R_4_2_0, R_4_4_4};
    // Decoders are free in how they stretch halved colour, so that has a wider bound.
    for (colour, sampling, progressive, levels) in [
        (ColorType::Rgb, R_4_4_4, false, 4),
        (ColorType::Rgb, R_4_4_4, true, 4),
        (ColorType::Rgb, R_4_2_0, false, 10),
        (ColorType::Luma, R_4_4_4, false, 1),
        (ColorType::Luma, R_4_4_4, true, 1),
    ] {
        let jpeg = jpeg(colour, sampling, progressive);
        let (outcome, png) = convert("decode", &jpeg, "out.png");
        outcome.exits(0);
        assert_alike(&png.unwrap(), &image::load_from_memory(&jpeg).unwrap(), levels);
    }
}

#[test]
#[ignore = "needs nvJPEG and an NVIDIA GPU"]
fn gpu_an_independent_decoder_reads_what_was_encoded() {
    let mut png = std::io::Cursor::new(Vec::new());
    picture().write_to(&mut png, image::ImageFormat::Png).unwrap();
    let (outcome, jpeg) = convert("encode", png.get_ref(), "out.jpg");
    outcome.exits(0);
    assert_alike(&jpeg.unwrap(), &picture(), 10);
}

#[test]
#[ignore = "needs nvJPEG and an NVIDIA GPU"]
fn gpu_a_jpeg_that_is_cut_short_is_a_message_and_no_picture() {
    // A thumbnail has an end marker of its own.
    let thumbnail = b"\xff\xd8\xff\xe1\0\x08\xff\xd8\xff\xda\xff\xd9";
    for progressive in [false, true] {
        let whole = jpeg(ColorType::Rgb, SamplingFactor::R_4_2_0, progressive);
        for length in [3, 100, whole.len() / 2, whole.len() - 1] {
            let (outcome, png) = convert("decode", &[thumbnail, &whole[2..length]].concat(), "out.png");
            outcome.exits(1).complains("it is cut short");
            assert_eq!(png, None);
        }
        convert("decode", &[thumbnail, &whole[2..], b"a trailer"].concat(), "out.png").0.exits(0);
    }
}

#[test]
fn a_jpeg_whose_channels_nvjpeg_would_take_for_others_is_refused() {
    // Adobe's segment takes the place of JFIF's, and its last byte says that the channels are RGB.
    let adobe = b"\xff\xd8\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0";
    let rgb = [adobe, &jpeg(ColorType::Rgb, SamplingFactor::R_4_4_4, false)[20..]].concat();
    convert("decode", &rgb, "out.png").0.exits(1).complains("it is stored as RGB");
}

#[test]
fn a_file_that_is_no_picture_is_a_message() {
    for input in [&b""[..], b"<html>404</html>"] {
        convert("decode", input, "out.png").0.exits(1).complains("it is not a JPEG file");
        convert("encode", input, "out.jpg").0.exits(1).complains("cannot encode");
    }
}

#[test]
fn a_second_input_is_not_taken_for_the_output() {
    convert("decode", b"", "second.jpg").0.exits(1).complains("name a .png");
    convert("encode", b"", "second.png").0.exits(1).complains("name a .jpg");
}

#[test]
fn the_example_does_not_panic_on_a_closed_pipe() {
    let mut decode = example("jpeg");
    assert_eq!(dynload_testkit::exit_code_unread(decode.args(["decode", "absent.jpg", "out.png"])), Some(1));
}
