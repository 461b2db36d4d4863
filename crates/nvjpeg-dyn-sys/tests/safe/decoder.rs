//! The decoder, on a mock of the driver and nvJPEG, and on the GPU.

use std::fs;
use std::path::Path;
use std::process::Command;

use dynload_testkit::{in_child, run, site};
use image::RgbImage;
use jpeg_encoder::{ColorType, SamplingFactor};
use nvjpeg_dyn_sys::safe::{self, Backend, Decoder, FileError, Picture};

use crate::files::{END_OF_IMAGE, Kind, USUAL, baseline_kind, distance, find, picture, with_frame_bytes};

type Decoded = Result<(RgbImage, Backend), FileError>;

fn decode(decoder: &mut Decoder, files: &[Vec<u8>]) -> Vec<Decoded> {
    let stream = decoder.stream().clone();
    let download = |it: Picture<'_>| {
        let pixels = stream.clone_dtoh(it.pixels()).unwrap();
        assert_eq!(pixels.len(), 3 * it.width() * it.height());
        (RgbImage::from_raw(it.width() as u32, it.height() as u32, pixels).unwrap(), it.backend())
    };
    let results: Vec<_> = decoder.decode(files).unwrap().into_iter().map(|it| it.map(download)).collect();
    assert_eq!(results.len(), files.len());
    results
}

/// The status of the mock's decoding functions. After a failure, the CPU decodes every file.
const NVJPEG_SUCCEEDS: &str = "0";
const NVJPEG_FAILS: &str = "3";

fn on_mock(status: &str, test: impl Fn(&mut Decoder)) {
    let dir = tempfile::tempdir().unwrap();
    let set_up = |_: &(), child: &mut Command| {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/safe/mock.cpp");
        let library = dir.path().join("libcuda.so.1");
        run(Command::new("c++").args(["-O1", "-shared", "-fPIC", "-o"]).arg(&library).arg(source)).exits(0);
        // cudarc tries this name first, and must not find a real driver under it.
        std::os::unix::fs::symlink(&library, dir.path().join("libcuda.so")).unwrap();
        child.env("LD_LIBRARY_PATH", dir.path()).env("NVJPEG_DYN_PATH", library).env("MOCK_STATUS", status);
    };
    in_child(&[()], set_up, |()| with_and_without_hardware(test));
}

fn with_and_without_hardware(test: impl Fn(&mut Decoder)) {
    let stream = safe::device(0).unwrap().new_stream().unwrap();
    test(&mut Decoder::new(&stream).unwrap());
    test(&mut Decoder::without_hardware(&stream).unwrap());
}

/// Runs the test with each release of nvJPEG.
fn on_gpu(test: impl Fn(&mut Decoder)) {
    let releases = [
        ("nvjpeg-11.9", "nvidia/nvjpeg/lib/libnvjpeg.so.11"),
        ("nvjpeg-12.4", "nvidia/nvjpeg/lib/libnvjpeg.so.12"),
        ("nvjpeg-13.3", "nvidia/cu13/lib/libnvjpeg.so.13"),
    ];
    let set_up = |(package, file): &(&str, &str), child: &mut Command| {
        child.env("NVJPEG_DYN_PATH", site(package).join(file));
        child.envs(["PATH", "LD_LIBRARY_PATH"].iter().filter_map(|it| Some((it, std::env::var_os(it)?))));
    };
    in_child(&releases, set_up, |_| with_and_without_hardware(test));
}

fn baseline_files(count: usize) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let file = |_| {
        let picture = picture(random.u32(64..130), random.u32(64..100), random.choice([0, 20, 255]).unwrap());
        baseline_kind(&mut random).encode(&picture)
    };
    (0..count).map(file).collect()
}

fn every_kind_agrees_with_another_decoder(decoder: &mut Decoder) {
    use SamplingFactor::{R_4_1_1, R_4_2_0, R_4_2_2, R_4_4_0, R_4_4_4};
    let mut cases = Vec::new();
    for colours in [ColorType::Rgb, ColorType::Luma, ColorType::Cmyk, ColorType::CmykAsYcck] {
        for sampling in [R_4_4_4, R_4_2_2, R_4_2_0, R_4_4_0, R_4_1_1] {
            for (is_progressive, restart_interval) in [(false, 0), (false, 3), (true, 0), (true, 3)] {
                cases.push(Kind { colours, sampling, is_progressive, restart_interval, ..USUAL });
            }
        }
    }
    // The sides are not multiples of a block's.
    let picture = picture(103, 67, 20);
    let files: Vec<_> = cases.iter().map(|kind| kind.encode(&picture)).collect();
    for ((kind, file), decoded) in cases.iter().zip(&files).zip(decode(decoder, &files)) {
        let (found, _) = decoded.unwrap_or_else(|error| panic!("{kind:?}: {error}"));
        let distance = distance(&found, &image::load_from_memory(file).unwrap().into_rgb8());
        assert!(distance <= 4, "{kind:?} is off by {distance}");
    }
}

/// Each file that lacks data follows a good one, whose pixels nvJPEG would show in its place.
fn missing_data_is_an_error_for_that_file(decoder: &mut Decoder) {
    let mut random = fastrand::Rng::with_seed(2);
    let mut good = baseline_files(12);
    good.push(Kind { is_progressive: true, ..USUAL }.encode(&picture(90, 70, 20)));
    let mut files = Vec::new();
    for file in good {
        let (data, end) = (find(&file, 0xda) + 14, file.len() - END_OF_IMAGE.len());
        let (cut, third) = (random.usize(data..end - 3), (end - data) / 3);
        for bad in [
            [&file[..cut], END_OF_IMAGE].concat(),
            [&file[..end - 3], END_OF_IMAGE].concat(),
            [&file[..data + third], &file[end - third..]].concat(),
            file[..cut].to_vec(),
            [&file[..cut], &vec![0; file.len() - cut]].concat(),
            file[..random.usize(2..data)].to_vec(),
        ] {
            files.extend([file.clone(), bad]);
        }
    }
    for (index, pair) in decode(decoder, &files).chunks(2).enumerate() {
        let errors = [&pair[0], &pair[1]].map(|it| it.as_ref().err());
        assert!(matches!(errors, [None, Some(FileError::Corrupt(_))]), "pair {index}: {errors:?}");
    }
}

/// Damage that cannot be detected must give the same pixels whatever was decoded before.
fn damaged_files_do_not_depend_on_earlier_ones(decoder: &mut Decoder) {
    let (mut random, good) = (fastrand::Rng::with_seed(3), baseline_files(10));
    let damage = |file: &Vec<u8>| {
        let mut file = file.clone();
        // Half of the changes fall in the header.
        let end = if random.bool() { find(&file, 0xda) + 14 } else { file.len() };
        file[random.usize(2..end)] = random.u8(..);
        file
    };
    let damaged: Vec<_> = good.iter().cycle().take(200).map(damage).collect();
    let [first, second] = [0, 255].map(|level| {
        let flat = RgbImage::from_pixel(130, 100, [level, 255 - level, level].into());
        let earlier: Vec<_> = (0..20).map(|_| baseline_kind(&mut random).encode(&flat)).collect();
        decode(decoder, &vec![earlier; 20].concat());
        decode(decoder, &damaged)
    });
    assert!(first.iter().any(Result::is_ok) && first.iter().any(Result::is_err));
    for (index, (first, second)) in first.iter().zip(&second).enumerate() {
        assert!(first == second, "file {index} was decoded in two ways");
    }
}

fn baseline_files_go_to_nvjpeg(decoder: &mut Decoder) {
    let mut files = baseline_files(60);
    // A thumbnail has markers of its own, and phones append data to the file.
    let thumbnail = b"\xff\xd8\xff\xe1\0\x08\xff\xd8\xff\xda\xff\xd9";
    files.push([thumbnail, &files[0][2..], b"a video"].concat());
    for (index, decoded) in decode(decoder, &files).into_iter().enumerate() {
        assert_ne!(decoded.unwrap().1, Backend::Cpu, "file {index}");
    }
    assert!(decode(decoder, &[]).is_empty());
}

/// Decodes the files repeatedly on several clones at once, and returns every backend that was used.
/// `is_judged` selects the backends whose pixels must be right.
fn decode_on_clones(decoder: &Decoder, files: &[Vec<u8>], is_judged: fn(Backend) -> bool) -> Vec<Backend> {
    let expected: Vec<_> = files.iter().map(|it| image::load_from_memory(it).unwrap().into_rgb8()).collect();
    let work = |mut clone: Decoder| {
        let batches: Vec<_> = (0..8).map(|_| decode(&mut clone, files)).collect();
        let judge = |(decoded, expected): (Decoded, _)| {
            let (found, backend) = decoded.unwrap();
            assert!(!is_judged(backend) || distance(&found, expected) <= 4, "wrong pixels on {backend:?}");
            backend
        };
        batches.into_iter().flatten().zip(expected.iter().cycle()).map(judge).collect::<Vec<_>>()
    };
    let clones = [(); 6].map(|()| decoder.try_clone().unwrap());
    std::thread::scope(|scope| {
        let threads = clones.map(|clone| scope.spawn(|| work(clone)));
        threads.into_iter().flat_map(|it| it.join().unwrap()).collect()
    })
}

/// Pillow's files are named for what they are, and each lies beside Pillow's pixels.
fn pillow_agrees(decoder: &mut Decoder, dir: &Path) {
    let paths = fs::read_dir(dir).unwrap().map(|it| it.unwrap().path());
    let paths: Vec<_> = paths.filter(|it| it.extension().unwrap() == "jpg").collect();
    let files: Vec<_> = paths.iter().map(|it| fs::read(it).unwrap()).collect();
    assert!(!files.is_empty());
    for (path, decoded) in paths.iter().zip(decode(decoder, &files)) {
        let (found, backend) = decoded.unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let distance = distance(&found, &image::open(path.with_extension("ppm")).unwrap().into_rgb8());
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(backend != Backend::Cpu || !name.starts_with("baseline"), "{name} did not reach nvJPEG");
        // nvJPEG's CUDA kernels round the inverse DCT differently from libjpeg.
        let allowed = if backend == Backend::Cuda { 4 } else { 0 };
        assert!(distance <= allowed, "{path:?} is off by {distance} on {backend:?}");
    }
}

#[test]
fn the_cpu_decodes_every_kind_when_nvjpeg_fails() {
    on_mock(NVJPEG_FAILS, |decoder| {
        every_kind_agrees_with_another_decoder(decoder);
        decode_on_clones(decoder, &baseline_files(8), |_| true);
    });
}

#[test]
fn only_complete_baseline_files_reach_nvjpeg() {
    on_mock(NVJPEG_SUCCEEDS, |decoder| {
        baseline_files_go_to_nvjpeg(decoder);
        missing_data_is_an_error_for_that_file(decoder);

        let mut grey = Kind { colours: ColorType::Luma, ..USUAL }.encode(&picture(70, 50, 20));
        let (expected, at) = (image::load_from_memory(&grey).unwrap().into_rgb8(), find(&grey, 0xc0) + 11);
        grey[at] = 0x22;
        let (found, backend) = decode(decoder, &[grey]).remove(0).unwrap();
        assert_eq!((distance(&found, &expected), backend), (0, Backend::Cpu));
    });
}

#[test]
fn clones_share_only_large_pictures_between_the_hardware_and_the_kernels() {
    on_mock(NVJPEG_SUCCEEDS, |decoder| {
        let files = [baseline_files(1), vec![USUAL.encode(&picture(1100, 1000, 0)); 4]].concat();
        let alone = decode(decoder, &files).into_iter().map(|it| it.unwrap().1).collect::<Vec<_>>();
        assert!(alone.iter().all(|backend| *backend == alone[0]), "{alone:?}");

        let backends = decode_on_clones(decoder, &files, |_| false);
        assert!(backends.chunks(files.len()).all(|batch| batch[0] == alone[0]), "{backends:?}");
        assert!(backends.contains(&Backend::Cuda) && !backends.contains(&Backend::Cpu), "{backends:?}");
    });
}

#[test]
fn random_damage_is_survived() {
    on_mock(NVJPEG_FAILS, damaged_files_do_not_depend_on_earlier_ones);
}

#[test]
fn rare_kinds_and_huge_pictures_are_refused_by_name() {
    for (file, expected) in [
        (b"\x89PNG".to_vec(), FileError::NotJpeg),
        (Vec::new(), FileError::NotJpeg),
        (with_frame_bytes(1, &[0xc9]), FileError::Unsupported("arithmetic coding")),
        (with_frame_bytes(1, &[0xc3]), FileError::Unsupported("lossless coding")),
        (with_frame_bytes(1, &[0xc5]), FileError::Unsupported("hierarchical coding")),
        (with_frame_bytes(4, &[12]), FileError::Unsupported("12-bit samples")),
        (with_frame_bytes(14, &[0x31]), FileError::Unsupported("fractional subsampling")),
        (with_frame_bytes(5, &[0x40, 0, 0x40, 1]), FileError::TooLarge { width: 16385, height: 16384 }),
    ] {
        assert_eq!(safe::dimensions(&file), Err(expected));
    }
    assert_eq!(safe::dimensions(&with_frame_bytes(5, &[0x40, 0, 0x40, 0])), Ok((16384, 16384)));
}

#[test]
#[ignore = "needs nvJPEG and an NVIDIA GPU"]
fn gpu_good_files_are_decoded_and_bad_ones_are_errors() {
    on_gpu(|decoder| {
        baseline_files_go_to_nvjpeg(decoder);
        every_kind_agrees_with_another_decoder(decoder);
        missing_data_is_an_error_for_that_file(decoder);
        damaged_files_do_not_depend_on_earlier_ones(decoder);
        let large = vec![USUAL.encode(&picture(1200, 900, 20)); 9];
        decode_on_clones(decoder, &[baseline_files(40), large].concat(), |_| true);
    });
}

#[test]
#[ignore = "needs nvJPEG, an NVIDIA GPU, and Python with Pillow and NumPy"]
fn gpu_the_pixels_are_pillows() {
    let files = std::cell::LazyCell::new(|| {
        let dir = tempfile::tempdir().unwrap();
        run(Command::new("python3").args(["-c", include_str!("pillow.py")]).arg(dir.path())).exits(0);
        dir
    });
    on_gpu(|decoder| pillow_agrees(decoder, files.path()));
}
