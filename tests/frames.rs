//! The frames library against the reference loops.

use crate::reference::frames::Frame;
use crate::suite::Suite;
use fastrand::Rng;
use radiant::cuda::{Device, Pinned, Pitch, Size};
use radiant::frames::{Conversion, Format, Matrix, Op, Pipeline, Range, Video};
use radiant::{Backend, Error};
use std::io::{self, Read};

pub fn register(suite: &mut Suite) {
    suite.both(every_operation_and_format_at_every_width);
    suite.both(random_chains_of_operations);
    suite.both(every_format_becomes_every_other);
    suite.both(the_longest_sides_are_taken);
    suite.both(known_values);
    suite.both(the_area_filter_gives_the_mean);
    suite.both(colour_bars_have_their_standard_values);
    suite.both(a_stream_in_odd_pieces_keeps_its_order);
    suite.both(a_failure_at_either_end_stops_the_stream);
    suite.gpu(many_large_frames_in_flight_stay_apart);
    suite.plain(operations_are_written_as_they_are_parsed);
}

const FORMATS: [Format; 8] = {
    use Format::*;
    [Bgra, Rgba, Rgb24, Gray, Yuv420p, Nv12, Yuv422p, Yuv444p]
};
const PLAIN_OPS: [&str; 8] =
    ["hflip", "vflip", "rotate=90", "rotate=180", "rotate=270", "negate", "blur=3", "blur=5"];

/// Noise with many samples at 255, where a sum could overflow.
pub fn noise(rng: &mut Rng, format: &str, width: usize, height: usize) -> Frame {
    Frame::new(format, width, height, |_, _, _| rng.u32(..400).min(255) as u8)
}

/// Converts frames of noise, whose rows have poisoned padding, into a poisoned output, and compares.
fn check(
    backend: &Backend,
    rng: &mut Rng,
    video: &Video,
    ops: &[String],
    format: Format,
    padding: [usize; 2],
) {
    let parsed: Vec<Op> = ops.iter().map(|op| op.parse().unwrap()).collect();
    let mut conversion = Conversion::for_video(video, &parsed, format).unwrap();
    let (width, height) = (video.size.width as usize, video.size.height as usize);
    let (mut input, mut expected) = (Vec::new(), Vec::new());
    for _ in 0..if width < 100 { rng.usize(1..12) } else { 1 } {
        let before = noise(rng, &video.format.to_string(), width, height);
        let after =
            ops.iter().fold(before.clone(), |frame, op| frame.apply(op)).converted(&format.to_string());
        input.extend(before.padded(padding[0], 0xa5));
        expected.extend(after.padded(padding[1], 0));
        conversion = conversion.with_input_pitch(Pitch(before.pitch(padding[0]))).unwrap();
        conversion = conversion.with_output_pitch(Pitch(after.pitch(padding[1]))).unwrap();
    }
    let mut output = vec![0x5a; expected.len()];
    Pipeline::new(&conversion, backend).unwrap().convert(&input, &mut output).unwrap();
    let wrong = output.iter().zip(&expected).position(|(a, b)| a != b);
    assert_eq!(
        wrong, None,
        "the first wrong byte of {} {} {ops:?} {format} {padding:?}",
        video.size, video.format
    );
}

const SIZES: [(u32, u32); 6] = [(1, 1), (1, 37), (2, 2), (131, 67), (672, 18), (2208, 3)];

fn every_operation_and_format_at_every_width(backend: &Backend) {
    let mut rng = Rng::with_seed(1);
    for (width, height) in SIZES {
        let sized = [
            format!("crop={}:{}:{}:{}", width - width / 3, height - height / 2, width / 3, height / 4),
            "resize=1x1".into(),
            format!("resize={}x{}", width * 2 / 3 + 1, height * 3),
        ];
        let shrunk =
            [2, 3, 9999].map(|by| format!("resize={}x{}:area", width.div_ceil(by), height.div_ceil(by)));
        for op in PLAIN_OPS.map(String::from).iter().chain(&sized).chain(&shrunk) {
            // Between them, these have planes of one, two, three and four channels.
            for format in [Format::Bgra, Format::Rgb24, Format::Nv12, Format::Yuv420p] {
                let video = Video::new(Size::new(width, height), format);
                check(backend, &mut rng, &video, std::slice::from_ref(op), format, [0, 0]);
            }
        }
    }
}

fn every_format_becomes_every_other(backend: &Backend) {
    let mut rng = Rng::with_seed(5);
    for (from, to) in FORMATS.into_iter().flat_map(|from| FORMATS.map(|to| (from, to))) {
        for (width, height, padding) in
            [(1, 1, [0, 0]), (131, 35, [0, 0]), (66, 33, [0, 0]), (131, 35, [13, 8]), (672, 4, [3, 64])]
        {
            check(backend, &mut rng, &Video::new(Size::new(width, height), from), &[], to, padding);
        }
    }
}

/// These reach the limits of a CUDA array.
fn the_longest_sides_are_taken(backend: &Backend) {
    let mut rng = Rng::with_seed(7);
    for format in [Format::Bgra, Format::Nv12, Format::Yuv444p] {
        for size in [Size::new(32768, 1), Size::new(2, 32768)] {
            check(backend, &mut rng, &Video::new(size, format), &["rotate=90".into()], format, [0, 0]);
        }
    }
}

fn random_chains_of_operations(backend: &Backend) {
    let mut rng = Rng::with_seed(2);
    for _ in 0..240 {
        let video = Video::new(Size::new(rng.u32(1..70), rng.u32(1..70)), FORMATS[rng.usize(..8)]);
        let (Size { mut width, mut height }, mut ops) = (video.size, Vec::new());
        for _ in 0..rng.usize(1..7) {
            let (x, y) = (rng.u32(..width.div_ceil(2)), rng.u32(..height.div_ceil(2)));
            let kind = rng.usize(..14);
            (width, height) = match kind {
                2 | 4 => (height, width),
                8..12 => (rng.u32(1..=width - x), rng.u32(1..=height - y)),
                12.. => (rng.u32(1..90), rng.u32(1..90)),
                _ => (width, height),
            };
            ops.push(match kind {
                8 | 9 => format!("crop={width}:{height}:{x}:{y}"),
                10 | 11 => format!("resize={width}x{height}:area"),
                12.. => format!("resize={width}x{height}"),
                plain => PLAIN_OPS[plain].into(),
            });
        }
        let format = if rng.bool() { video.format } else { FORMATS[rng.usize(..8)] };
        let padding = [(); 2].map(|()| rng.usize(..16).saturating_sub(8));
        check(backend, &mut rng, &video, &ops, format, padding);
    }
}

/// One frame through a conversion.
fn converted(backend: &Backend, video: &Video, ops: &[Op], format: Format, input: &[u8]) -> Vec<u8> {
    let conversion = Conversion::for_video(video, ops, format).unwrap();
    let mut output = vec![0; conversion.output_bytes()];
    Pipeline::new(&conversion, backend).unwrap().convert(input, &mut output).unwrap();
    output
}

/// Small cases worked out from the formulas, which pin the reference too.
fn known_values(backend: &Backend) {
    let levels = |width, height, op, input: &[u8]| {
        let input: Vec<u8> = input.iter().flat_map(|&level| [level; 4]).collect();
        converted(backend, &Video::new(Size::new(width, height), Format::Bgra), &[op], Format::Gray, &input)
    };
    assert_eq!(levels(3, 2, Op::Rotate90, &[1, 2, 3, 4, 5, 6]), [4, 1, 5, 2, 6, 3]);
    assert_eq!(levels(2, 1, Op::Resize(Size::new(4, 1)), &[0, 102]), [0, 26, 77, 102]);
    assert_eq!(levels(4, 1, Op::Blur3, &[0, 10, 0, 0]), [5, 5, 3, 0]);
    assert_eq!(levels(5, 1, Op::Blur5, &[0, 160, 0, 0, 0]), [80, 70, 40, 10, 0]);
    assert_eq!(levels(2, 2, Op::Blur5, &[255; 4]), [255; 4]);
    assert_eq!(levels(3, 1, Op::Shrink(Size::new(2, 1)), &[0, 30, 90]), [10, 70]);
    // Both means are 2.5.
    assert_eq!(levels(2, 2, Op::Shrink(Size::new(1, 1)), &[1, 2, 3, 4]), [3]);
    assert_eq!(levels(4, 1, Op::Shrink(Size::new(1, 1)), &[1, 2, 3, 4]), [2]);
}

/// Against the exact mean, in whole numbers, at the longest side that is allowed and at a scale of 93.
fn the_area_filter_gives_the_mean(backend: &Backend) {
    let mut rng = Rng::with_seed(6);
    for (from, to) in [(32768, 1), (32768, 3), (465, 5), (1920, 1280), (100, 99)] {
        let input: Vec<u8> = (0..from).map(|_| rng.u8(..)).collect();
        for size in [|side| Size::new(side, 1), |side| Size::new(1, side)] {
            let video = Video::new(size(from), Format::Gray);
            let output = converted(backend, &video, &[Op::Shrink(size(to))], Format::Gray, &input);
            for (i, mean) in (0..to).zip(output) {
                let sum: u32 = (i * from..(i + 1) * from).map(|k| u32::from(input[(k / to) as usize])).sum();
                assert!(
                    (f64::from(sum) / f64::from(from) - f64::from(mean)).abs() < 0.51,
                    "{from} to {to}: {i}"
                );
            }
        }
    }
}

/// Black, white, red, green and blue at full strength, as the standards' formulas give them.
fn colour_bars_have_their_standard_values(backend: &Backend) {
    let rgb = [0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 255, 0, 0, 0, 255];
    let video = |format, matrix, range| {
        let mut video = Video::new(Size::new(5, 1), format);
        (video.matrix, video.range) = (Some(matrix), range);
        video
    };
    let (limited, full) = (Range::Limited, Range::Full);
    for (matrix, range, yuv) in [
        (Matrix::Bt601, limited, [[16, 235, 81, 145, 41], [128, 128, 90, 54, 240], [128, 128, 240, 34, 110]]),
        (
            Matrix::Bt709,
            limited,
            [[16, 235, 63, 173, 32], [128, 128, 102, 42, 240], [128, 128, 240, 26, 118]],
        ),
        (Matrix::Bt601, full, [[0, 255, 76, 150, 29], [128, 128, 85, 44, 255], [128, 128, 255, 21, 107]]),
        (Matrix::Bt709, full, [[0, 255, 54, 182, 18], [128, 128, 99, 30, 255], [128, 128, 255, 12, 116]]),
    ] {
        // Rounding to bytes moves the other side by as much as one.
        let is_near =
            |found: &[u8], wanted: &[u8]| found.iter().zip(wanted).all(|(a, b)| a.abs_diff(*b) <= 1);
        let source = video(Format::Yuv444p, matrix, Some(range));
        let found = converted(backend, &source, &[], Format::Rgb24, yuv.as_flattened());
        assert!(is_near(&found, &rgb), "{matrix:?} {range:?}: {found:?}");
        assert_eq!(converted(backend, &source, &[], Format::Gray, yuv.as_flattened())[..2], [0, 255]);
        let gray = converted(backend, &video(Format::Gray, matrix, Some(range)), &[], Format::Rgb24, &yuv[0]);
        assert_eq!(gray[..6], rgb[..6]);
        if range == limited {
            let found = converted(backend, &video(Format::Rgb24, matrix, None), &[], Format::Yuv444p, &rgb);
            assert!(is_near(&found, yuv.as_flattened()), "{matrix:?}: {found:?}");
        }
    }
}

/// Delivers its bytes in pieces of random length, with interruptions.
pub struct Dribble<'a>(pub &'a [u8], pub Rng);

impl Read for Dribble<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.1.usize(..700).min(buffer.len()) {
            0 => Err(io::ErrorKind::Interrupted.into()),
            len => self.0.read(&mut buffer[..len]),
        }
    }
}

fn a_stream_in_odd_pieces_keeps_its_order(backend: &Backend) {
    let mut rng = Rng::with_seed(3);
    let frames: Vec<Frame> = (0..50).map(|_| noise(&mut rng, "bgra", 131, 5)).collect();
    let input: Vec<u8> = frames.iter().flat_map(|frame| frame.padded(3, 0xa5)).collect();
    let expected: Vec<u8> =
        frames.iter().flat_map(|frame| frame.apply("blur=3").converted("rgb24").padded(7, 0)).collect();
    let conversion = Conversion::new(Size::new(131, 5), &[Op::Blur3], Format::Rgb24).unwrap();
    let conversion = conversion.with_input_pitch(Pitch(527)).unwrap().with_output_pitch(Pitch(400)).unwrap();
    let mut pipeline = Pipeline::new(&conversion, backend).unwrap();
    for (missing, whole) in [(1, 49), (0, 50), (input.len(), 0)] {
        let (mut output, mut count) = (Vec::new(), 0);
        let result =
            pipeline.stream(Dribble(&input[..input.len() - missing], rng.fork()), &mut output, || count += 1);
        assert_eq!((count, result.is_err()), (whole, missing == 1));
        assert!(output == expected[..whole * 2000]);
    }
}

fn a_failure_at_either_end_stops_the_stream(backend: &Backend) {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let conversion = Conversion::new(Size::new(4, 4), &[], Format::Bgra).unwrap();
    let mut pipeline = Pipeline::new(&conversion, backend).unwrap();
    let endless = pipeline.stream(io::repeat(1), &mut [0; 1000][..], || ());
    assert!(matches!(endless, Err(Error::Write { .. })), "{endless:?}");
    let broken = pipeline.stream([1; 200].chain(Broken), io::sink(), || ());
    assert!(matches!(broken, Err(Error::Read { .. })), "{broken:?}");
    assert!(matches!(pipeline.convert(&[0; 128], &mut [0; 64]), Err(Error::Input(_))));
}

/// Copies this long from pinned memory really overlap, so a missing wait would mix frames.
fn many_large_frames_in_flight_stay_apart(device: &Device) {
    let ops = [Op::Resize(Size::new(1344, 752)), Op::Rotate270, Op::Shrink(Size::new(700, 1300))];
    for (from, to) in
        [(Format::Bgra, Format::Rgb24), (Format::Yuv420p, Format::Yuv420p), (Format::Nv12, Format::Yuv420p)]
    {
        let conversion = Conversion::for_video(&Video::new(Size::new(672, 376), from), &ops, to).unwrap();
        let mut input = Pinned::new(device, 40 * conversion.input_bytes()).unwrap();
        let mut output = Pinned::new(device, 40 * conversion.output_bytes()).unwrap();
        Rng::with_seed(4).fill(&mut input);
        let (mut expected, mut streamed) = (vec![0; output.len()], Vec::new());
        Pipeline::new(&conversion, &Backend::Cpu).unwrap().convert(&input, &mut expected).unwrap();
        let mut pipeline = Pipeline::new(&conversion, &Backend::Gpu(device.clone())).unwrap();
        pipeline.convert(&input, &mut output).unwrap();
        pipeline.stream(&input[..], &mut streamed, || ()).unwrap();
        assert!(output[..] == expected && streamed == expected, "{from} to {to}");
    }
}

fn operations_are_written_as_they_are_parsed() {
    for text in PLAIN_OPS.into_iter().chain(["crop=4:3:2:1", "resize=1280x720", "resize=4x3:area"]) {
        assert_eq!(text.to_uppercase().parse::<Op>().unwrap().to_string(), text);
    }
}
