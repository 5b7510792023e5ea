//! The frames library against the reference loops.

use crate::reference::frames::{Image, apply, encode};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::cuda::{Device, Pinned, Pitch, Size};
use radiant::frames::{Conversion, Format, Op, Pipeline};
use radiant::{Backend, Error};
use std::io::{self, Read};

pub fn register(suite: &mut Suite) {
    suite.both(every_operation_and_format_at_every_width);
    suite.both(random_chains_of_operations);
    suite.both(known_values);
    suite.both(a_stream_in_odd_pieces_keeps_its_order);
    suite.both(a_failure_at_either_end_stops_the_stream);
    suite.gpu(many_large_frames_in_flight_stay_apart);
    suite.plain(operations_are_written_as_they_are_parsed);
}

const FORMATS: [(Format, &str); 4] =
    [(Format::Bgra, "bgra"), (Format::Rgba, "rgba"), (Format::Rgb24, "rgb24"), (Format::Gray, "gray")];
const PLAIN_OPS: [&str; 8] =
    ["hflip", "vflip", "rotate=90", "rotate=180", "rotate=270", "negate", "blur=3", "blur=5"];

/// Noise with many channels at 255, where a sum could overflow.
pub fn noise(rng: &mut Rng, width: usize, height: usize) -> Image {
    let mut pixel = || [(); 4].map(|()| rng.u32(..400).min(255) as u8);
    (0..height).map(|_| (0..width).map(|_| pixel()).collect()).collect()
}

/// Converts frames whose rows have poisoned padding into a poisoned output, and compares.
fn check(backend: &Backend, frames: &[Image], ops: &[String], format: (Format, &str), padding: [usize; 2]) {
    let size = Size::new(frames[0][0].len() as u32, frames[0].len() as u32);
    let (mut input, mut expected) = (Vec::new(), Vec::new());
    for frame in frames {
        input.extend(encode(frame, "bgra", &vec![0xa5; padding[0]]));
        expected.extend(encode(
            &ops.iter().fold(frame.clone(), |image, op| apply(&image, op)),
            format.1,
            &vec![0; padding[1]],
        ));
    }
    let parsed: Vec<Op> = ops.iter().map(|op| op.parse().unwrap()).collect();
    let conversion = Conversion::new(size, &parsed, format.0).unwrap();
    let pitch = |bytes: &[u8], size: Size| Pitch(bytes.len() / frames.len() / size.height as usize);
    let pitches = [pitch(&input, size), pitch(&expected, conversion.output_size())];
    let conversion = conversion.with_input_pitch(pitches[0]).unwrap().with_output_pitch(pitches[1]).unwrap();
    let mut output = vec![0x5a; expected.len()];
    Pipeline::new(&conversion, backend).unwrap().convert(&input, &mut output).unwrap();
    let wrong = output.iter().zip(&expected).position(|(a, b)| a != b);
    assert_eq!(wrong, None, "the first wrong byte of {size} {ops:?} {} {pitches:?}", format.1);
}

fn every_operation_and_format_at_every_width(backend: &Backend) {
    let mut rng = Rng::with_seed(1);
    for (width, height) in [(1, 1), (1, 37), (2, 2), (131, 67), (672, 9), (2208, 3)] {
        let frames = [noise(&mut rng, width, height)];
        let crop = format!("crop={}:{}:{}:{}", width - width / 3, height - height / 2, width / 3, height / 4);
        let sized = [crop, "resize=1x1".into(), format!("resize={}x{}", width * 2 / 3 + 1, height * 3)];
        for op in PLAIN_OPS.map(String::from).into_iter().chain(sized) {
            check(backend, &frames, &[op], FORMATS[0], [0, 0]);
        }
        for format in FORMATS {
            check(backend, &frames, &[], format, [0, 0]);
            check(backend, &frames, &[], format, [13, 7]);
        }
    }
}

fn random_chains_of_operations(backend: &Backend) {
    let mut rng = Rng::with_seed(2);
    for _ in 0..120 {
        let (width, height) = (rng.usize(1..70), rng.usize(1..70));
        let frames: Vec<Image> = (0..rng.usize(1..7)).map(|_| noise(&mut rng, width, height)).collect();
        let (mut image, mut ops) = (frames[0].clone(), Vec::new());
        for _ in 0..rng.usize(1..7) {
            let (width, height) = (image[0].len(), image.len());
            let (x, y) = (rng.usize(..width.div_ceil(2)), rng.usize(..height.div_ceil(2)));
            let op = match rng.usize(..12) {
                8 | 9 => format!("crop={}:{}:{x}:{y}", rng.usize(1..=width - x), rng.usize(1..=height - y)),
                10 | 11 => format!("resize={}x{}", rng.usize(1..90), rng.usize(1..90)),
                plain => PLAIN_OPS[plain].into(),
            };
            image = apply(&image, &op);
            ops.push(op);
        }
        check(backend, &frames, &ops, FORMATS[rng.usize(..4)], [rng.usize(..9), rng.usize(..9)]);
    }
}

/// Small cases worked out from the formulas, which pin the reference too.
fn known_values(backend: &Backend) {
    let levels = |width, height, op, input: &[u8]| {
        let conversion = Conversion::new(Size::new(width, height), &[op], Format::Gray).unwrap();
        let input: Vec<u8> = input.iter().flat_map(|&level| [level; 4]).collect();
        let mut output = vec![0; conversion.output_bytes()];
        Pipeline::new(&conversion, backend).unwrap().convert(&input, &mut output).unwrap();
        output
    };
    assert_eq!(levels(3, 2, Op::Rotate90, &[1, 2, 3, 4, 5, 6]), [4, 1, 5, 2, 6, 3]);
    assert_eq!(levels(2, 1, Op::Resize(Size::new(4, 1)), &[0, 102]), [0, 26, 77, 102]);
    assert_eq!(levels(4, 1, Op::Blur3, &[0, 10, 0, 0]), [5, 5, 3, 0]);
    assert_eq!(levels(5, 1, Op::Blur5, &[0, 160, 0, 0, 0]), [80, 70, 40, 10, 0]);
    assert_eq!(levels(2, 2, Op::Blur5, &[255; 4]), [255; 4]);
}

/// Delivers its bytes in pieces of random length, with interruptions.
struct Dribble<'a>(&'a [u8], Rng);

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
    let frames: Vec<Image> = (0..50).map(|_| noise(&mut rng, 131, 5)).collect();
    let input: Vec<u8> = frames.iter().flat_map(|frame| encode(frame, "bgra", &[0xa5; 3])).collect();
    let expected: Vec<u8> =
        frames.iter().flat_map(|frame| encode(&apply(frame, "blur=3"), "rgb24", &[0; 7])).collect();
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
    let ops = [Op::Resize(Size::new(1344, 752)), Op::Rotate270];
    let conversion = Conversion::new(Size::new(672, 376), &ops, Format::Rgb24).unwrap();
    let mut input = Pinned::new(device, 12 * conversion.input_bytes()).unwrap();
    let mut output = Pinned::new(device, 12 * conversion.output_bytes()).unwrap();
    Rng::with_seed(4).fill(&mut input);
    let (mut expected, mut streamed) = (vec![0; output.len()], Vec::new());
    Pipeline::new(&conversion, &Backend::Cpu).unwrap().convert(&input, &mut expected).unwrap();
    let mut pipeline = Pipeline::new(&conversion, &Backend::Gpu(device.clone())).unwrap();
    pipeline.convert(&input, &mut output).unwrap();
    pipeline.stream(&input[..], &mut streamed, || ()).unwrap();
    assert!(output[..] == expected && streamed == expected);
}

fn operations_are_written_as_they_are_parsed() {
    for text in PLAIN_OPS.into_iter().chain(["crop=4:3:2:1", "resize=1280x720"]) {
        assert_eq!(text.to_uppercase().parse::<Op>().unwrap().to_string(), text);
    }
}
