//! Y4M in and out, and the containers that are refused. `oracles/frames_pipelines.py` runs the advice in
//! ffmpeg.

use crate::command::{Folder, flag, for_this_shell};
use crate::frames::{Dribble, noise};
use crate::frames_command::piped;
use crate::suite::Suite;
use fastrand::Rng;
use radiant::frames::{Conversion, Op, Pipeline, Reader, Y4mWriter};
use radiant::{Backend, Error, Result};
use std::io::{Read, Write};

pub fn register(suite: &mut Suite) {
    suite.both(a_pipe_needs_no_flags_and_is_answered_frame_by_frame);
    suite.both(whole_frames_survive_a_cut_anywhere);
    suite.plain(tags_follow_the_operations);
    suite.plain(operations_that_mix_fields_earn_a_warning);
    suite.plain(raw_becomes_y4m_and_back);
    suite.plain(standard_output_gets_nothing_but_the_stream);
    suite.plain(flags_must_agree_with_the_header);
    suite.plain(bad_streams_are_refused);
    suite.plain(a_damaged_stream_is_read_or_refused);
    suite.plain(containers_are_refused_with_a_command);
    suite.plain(plain_pictures_are_not_taken_for_containers);
}

fn stream(tags: &str, frames: &[&[u8]]) -> Vec<u8> {
    let mut bytes = format!("YUV4MPEG2 {tags}\n").into_bytes();
    frames.iter().for_each(|frame| bytes.extend([b"FRAME\n", *frame].concat()));
    bytes
}

/// A stream through the library, in its own format. Returns the warnings.
fn through(
    backend: &Backend,
    input: impl Read + Send,
    ops: &str,
    output: &mut Vec<u8>,
) -> Result<Vec<String>> {
    let ops: Vec<Op> = ops.split_whitespace().map(|op| op.parse().unwrap()).collect();
    let reader = Reader::new(input)?;
    let video = reader.video().ok_or(Error::Input("raw".into()))?;
    let conversion = Conversion::for_video(video, &ops, video.format)?;
    Pipeline::new(&conversion, backend)?.stream(reader, Y4mWriter::new(output, &conversion)?, || ())?;
    Ok(conversion.warnings().to_vec())
}

fn a_pipe_needs_no_flags_and_is_answered_frame_by_frame(backend: &Backend) {
    let (folder, mut rng) = (Folder::new(), Rng::with_seed(1));
    for (space, format) in [
        ("C420mpeg2 XYSCSS=420MPEG2", "yuv420p"),
        ("C422 XYSCSS=422", "yuv422p"),
        ("C444 XYSCSS=444", "yuv444p"),
        ("Cmono", "gray"),
    ] {
        let mut child = piped(&folder, &format!("frames - - --op hflip {}", flag(backend)));
        let mut exchange = |sent: &[u8], expected: &[u8]| {
            child.stdin.as_mut().unwrap().write_all(sent).unwrap();
            let mut answer = vec![0; expected.len()];
            child.stdout.as_mut().unwrap().read_exact(&mut answer).unwrap();
            assert!(answer == expected, "{format}");
        };
        let header = stream(&format!("W67 H35 F30000:1001 Ip A1:1 {space} XCOLORRANGE=FULL"), &[]);
        exchange(&header, &header);
        for line in ["FRAME\n", "FRAME Ip XSCENE=2\n", "FRAME \n"].repeat(3) {
            let frame = noise(&mut rng, format, 67, 35);
            let expected = [b"FRAME\n", &frame.apply("hflip").bytes()[..]].concat();
            exchange(&[line.as_bytes(), &frame.bytes()].concat(), &expected);
        }
        let rest = child.wait_with_output().unwrap();
        assert!(rest.status.success() && rest.stdout.is_empty(), "{rest:?}");
    }
}

fn whole_frames_survive_a_cut_anywhere(backend: &Backend) {
    let header = "W3 H2 F1:1 Ip A1:1 Cmono";
    let whole = stream(header, &[b"FRAME\n", b"abcdef"]);
    let start = stream(header, &[]).len();
    for len in start..=whole.len() {
        let mut output = Vec::new();
        let result = through(backend, Dribble(&whole[..len], Rng::with_seed(len as u64)), "", &mut output);
        let (frames, rest) = ((len - start) / 12, (len - start) % 12);
        assert_eq!(output, whole[..len - rest]);
        match result {
            Err(Error::Input(message)) if rest > 0 => {
                assert!(message.starts_with(&format!("frame {} is cut short", frames + 1)), "{message}")
            }
            other => assert!(other.is_ok() && rest == 0, "{len}: {other:?}"),
        }
    }
    let folder = Folder::new();
    folder.write("in", &whole[..whole.len() - 2]);
    let words = ["in: frame 2 is cut short: found 4 bytes, expected 6", "written: 1"];
    folder.fails(&format!("frames in out {}", flag(backend)), 2, &words);
    assert_eq!(folder.read("out"), whole[..start + 12]);
    assert_eq!(folder.json(&format!("frames in out --count 1 {}", flag(backend)))["frames"], 1);
}

fn tags_follow_the_operations() {
    for (before, ops, after) in [
        ("W8 H4", "", "W8 H4 F25:1 I? A0:0 C420jpeg XYSCSS=420JPEG"),
        ("H4  W8 C420 F24:1 A0:0", "rotate=90", "W4 H8 F24:1 I? A0:0 C420jpeg"),
        ("W8 H4 XYSCSS=444", "", "C444 XYSCSS=444"),
        ("W8 H4 XCOLORRANGE=LIMITED XLENGTH=9 Xé", "negate", "XCOLORRANGE=LIMITED XLENGTH=9 Xé"),
        ("W720 H576 A16:15", "rotate=270", "W576 H720 F25:1 I? A15:16"),
        ("W720 H576 A16:15", "resize=768x576", " A1:1"),
        ("W1920 H1080 A1:1", "resize=1440x1080:area crop=8:8:0:0", " A4:3"),
        ("W3 H1 A2147483647:1", "resize=1x1", " A2147483647:1"),
        ("W8 H4 It", "hflip negate resize=4x4 crop=2:2:1:2", " It"),
        ("W8 H4 It", "vflip", " Ib"),
        ("W8 H5 It", "vflip", " It"),
        ("W8 H4 Ib", "rotate=180", " It"),
        ("W8 H4 Ib", "crop=8:2:0:1", " It"),
        ("W8 H4 It", "rotate=90", " Ip"),
        ("W8 H4 C420mpeg2", "vflip blur=3 resize=6x4", "C420mpeg2 XYSCSS=420MPEG2"),
        // Chroma on the right or at the top has no name, and the middle is nearest.
        ("W8 H4 C420mpeg2", "hflip", "C420jpeg XYSCSS=420JPEG"),
        ("W8 H4 C420mpeg2", "rotate=90", "C420jpeg"),
        ("W8 H4 C420mpeg2", "hflip hflip", "C420mpeg2"),
        ("W8 H4 C420mpeg2", "resize=2x2:area", "C420jpeg"),
        ("W8 H4 C420paldv", "rotate=90 hflip", "C420paldv"),
        ("W8 H4 C420paldv", "vflip", "C420mpeg2"),
    ] {
        let mut output = Vec::new();
        through(&Backend::Cpu, &stream(before, &[])[..], ops, &mut output).unwrap();
        let header = String::from_utf8(output).unwrap();
        assert!(header.contains(after), "{before} after {ops}: {header}");
    }
}

fn operations_that_mix_fields_earn_a_warning() {
    for (tags, op, mixes) in [
        ("It", "blur=3", true),
        ("Ib", "resize=8x4", true),
        ("It", "rotate=270", true),
        ("It", "crop=8:4:0:2", true),
        ("It C422", "crop=8:4:0:2", false),
        ("It", "crop=8:4:0:4", false),
        ("It", "vflip", false),
        ("Ip", "blur=3", false),
    ] {
        let input = stream(&format!("W8 H8 {tags}"), &[]);
        let warnings = through(&Backend::Cpu, &input[..], op, &mut Vec::new()).unwrap();
        assert_eq!(warnings.iter().any(|warning| warning.contains("two fields")), mixes, "{tags} {op}");
    }
}

fn raw_becomes_y4m_and_back() {
    let (folder, mut rng) = (Folder::new(), Rng::with_seed(2));
    for (format, flags, tags) in [
        ("bgra", "--rate 29.97", "F2997:100 I? A0:0 C420paldv XYSCSS=420PALDV XCOLORRANGE=LIMITED"),
        (
            "nv12",
            "--rate 30000/1001 --range full",
            "F30000:1001 I? A0:0 C420jpeg XYSCSS=420JPEG XCOLORRANGE=FULL",
        ),
        ("yuv420p", "", "F25:1 I? A0:0 C420jpeg XYSCSS=420JPEG"),
    ] {
        let frame = noise(&mut rng, format, 5, 3);
        folder.write("in", frame.bytes());
        let yuv = frame.converted("yuv420p");
        let expected = stream(&format!("W5 H3 {tags}"), &[&yuv.bytes()]);
        let flags = format!("--size 5x3 --in-format {format} {flags} --backend cpu");
        assert_eq!(folder.json(&format!("frames in out.Y4M {flags}"))["container"], "y4m");
        assert_eq!(folder.read("out.Y4M"), expected);
        assert_eq!(folder.run(&format!("frames in - {flags} --out-container y4m")).stdout, expected);

        for (name, format) in [("back.yuv", "yuv420p"), ("back.raw", "yuv420p"), ("back.nv12", "nv12")] {
            assert_eq!(folder.json(&format!("frames out.Y4M {name} --backend cpu"))["container"], "raw");
            assert_eq!(folder.read(name), yuv.converted(format).bytes());
        }
        for (flag, format) in [("--out-container raw", "yuv420p"), ("--out-format nv12", "nv12")] {
            let output = folder.run(&format!("frames out.Y4M - {flag} --backend cpu"));
            assert_eq!(output.stdout, yuv.converted(format).bytes());
        }
    }
}

fn standard_output_gets_nothing_but_the_stream() {
    let folder = Folder::new();
    folder.write("in", stream("W1 H2 F1:1 It A1:1 Cmono", &[b"ab"]));
    for name in ["-"].into_iter().chain(cfg!(unix).then_some("/dev/stdout")) {
        let output = folder.run(&format!("frames in {name} --op rotate=90"));
        assert_eq!(output.stdout, stream("W2 H1 F1:1 Ip A1:1 Cmono", &[b"ba"]));
        assert!(String::from_utf8_lossy(&output.stderr).contains("warning: rotate=90 mixes"));
    }
}

fn flags_must_agree_with_the_header() {
    let folder = Folder::new();
    folder.write("in", stream("W2 H2 F30000:1001 XCOLORRANGE=FULL", &[b"abcdef"]));
    folder.run("frames in out --size 2x2 --in-format yuv420p --rate 29.97 --range full --backend cpu");
    for (flags, words) in [
        (
            "--size 4x4",
            "--size is 4x4, but the Y4M header says 2x2: leave the flag out, or resize with --op resize=4x4",
        ),
        ("--in-format nv12", "--in-format is nv12, but the Y4M header says yuv420p"),
        ("--rate 30", "says 29.970"),
        ("--range limited", "says full"),
        ("--pitch 4", "--pitch is for raw frames"),
    ] {
        folder.fails(&format!("frames in out {flags} --backend cpu"), 2, &[words]);
    }
}

fn bad_streams_are_refused() {
    let folder = Folder::new();
    folder.write("out", "earlier");
    for (input, words) in [
        (
            stream("W2 H2 C420p10", &[]),
            &*for_this_shell(
                "ffmpeg -i './in.y4m' -pix_fmt yuv420p -f yuv4mpegpipe - | radiant frames - './out'",
            ),
        ),
        (stream("W2 H2 C444p16", &[]), "-pix_fmt yuv444p"),
        (stream("W2 H2 Cmono12", &[]), "-pix_fmt gray"),
        (stream("W2 H2 XYSCSS=411", &[]), "-pix_fmt yuv422p"),
        (stream("W2 H2 Im", &[]), "(Im)"),
        (stream("W2 H2 C420jpeg\r", &[]), r"C420jpeg\r` is not of the form"),
        (stream("W2", &[]), "is not of the form"),
        (stream("W2 H2 F30", &[]), "is not of the form"),
        (stream("W2 H2 Ix", &[]), "is not of the form"),
        (stream("W2 H2 XCOLORRANGE=WIDE", &[]), "is not of the form"),
        (stream("W4294967296 H4294967296", &[]), "is not of the form"),
        (stream("W0 H2", &[]), "from 1 to 32768"),
        (stream("W32768 H32768", &[]), "limit of 1 GiB"),
        (stream(&format!("W2 H2 X{}", "a".repeat(1000)), &[]), "longer than 1000 bytes"),
        (b"YUV4MPEG2 W2 H2".to_vec(), "header is cut short"),
        (b"YUV4MPEG2 W2 H2\nFRAMES\nabcdef".to_vec(), "frame 1 does not start with a FRAME line"),
        (stream("W2 H2", &[]).repeat(2), "second stream"),
        (vec![0; 1920 * 1080 * 4], "does not start with YUV4MPEG2"),
    ] {
        folder.write("in.y4m", input);
        folder.fails("frames in.y4m out --backend cpu", 2, &["in.y4m: ", words]);
        assert_eq!(folder.read("out"), b"earlier");
    }
}

/// Whatever is accepted comes out as a stream that is accepted again, unchanged.
fn a_damaged_stream_is_read_or_refused() {
    let mut rng = Rng::with_seed(3);
    let sound =
        stream("W3 H2 F30:1 It A4:3 C420mpeg2 XYSCSS=420MPEG2 XCOLORRANGE=FULL", &[&[7; 10], &[9; 10]]);
    let mut accepted = 0;
    for _ in 0..2000 {
        let mut input = sound.clone();
        let (at, typed) = (rng.usize(..input.len()), rng.choice(b"0129 :\nWHCIAX\xff").copied());
        input.splice(at..at + rng.usize(..2), typed.filter(|_| rng.bool()));
        let (mut once, mut twice) = (Vec::new(), Vec::new());
        match through(&Backend::Cpu, &input[..], "", &mut once) {
            Ok(_) => {
                through(&Backend::Cpu, &once[..], "", &mut twice).unwrap();
                assert_eq!(once, twice);
                accepted += 1;
            }
            Err(error) => assert!(matches!(error, Error::Input(_)), "{error:?}"),
        }
    }
    assert!((200..1800).contains(&accepted), "{accepted}");
}

fn containers_are_refused_with_a_command() {
    let folder = Folder::new();
    // It is one whole frame of the default size, which must not be enough.
    let mut mp4 = b"\0\0\0\x20ftypisom".to_vec();
    mp4.resize(1920 * 1080 * 4, 0);
    folder.write("it's", &mp4);
    folder.write("in.m2ts", [0; 4]);
    folder.write("in", [0; 4]);
    for (arguments, words) in [
        (
            "it's out.mp4 --op hflip --size 8x8",
            "this is MP4 or QuickTime, not Y4M or raw frames. Decode it: ffmpeg -i ITS \
             -pix_fmt yuv420p -f yuv4mpegpipe - | radiant frames - - --op hflip | ffmpeg -i - './out.mp4'",
        ),
        ("in.m2ts - --size 1x1", "ffmpeg -i './in.m2ts'"),
        (
            "in out.MKV --size 1x1",
            "radiant frames './in' - --size 1x1 --out-container y4m | ffmpeg -i - './out.MKV'",
        ),
    ] {
        let words =
            for_this_shell(words).replace("ITS", if cfg!(windows) { r#"".\it's""# } else { r"'./it'\''s'" });
        folder.fails(&format!("frames {arguments} --backend cpu"), 2, &[&words]);
    }
    assert_eq!(folder.names(), ["in", "in.m2ts", "it's"]);
    let refusal = Reader::new(&mp4[..]).err().unwrap().to_string();
    assert!(refusal.ends_with("ffmpeg -i FILE -pix_fmt yuv420p -f yuv4mpegpipe -"), "{refusal}");
}

/// Flat colours and ramps that start as a signature does, and every start of the Y4M one.
fn plain_pictures_are_not_taken_for_containers() {
    let mut inputs: Vec<Vec<u8>> = (0..9).map(|len| b"YUV4MPEG2"[..len].to_vec()).collect();
    for pixel in [
        b"\0\0\0\x01",
        b"\0\0\x01\xba",
        b"\x1a\x45\xdf\xa3",
        b"\x47\x40\x00\x10",
        b"\xff\xd8\xff\xe0",
        b"RIFF",
    ] {
        inputs.extend([1, 3, 4].map(|channels| pixel[..channels].repeat(400)));
    }
    inputs.extend((0..=255u8).map(|first| (0..40).map(|i| first.wrapping_add(i / 3)).collect()));
    for input in inputs {
        let (mut reader, mut read) = (Reader::new(&input[..]).unwrap(), Vec::new());
        reader.read_to_end(&mut read).unwrap();
        assert!(reader.video().is_none() && read == input);
    }
}
