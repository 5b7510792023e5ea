//! `radiant frames`, on files and pipes.

use crate::command::{Folder, flag};
use crate::frames::noise;
use crate::suite::Suite;
use radiant::Backend;
use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};

pub fn register(suite: &mut Suite) {
    suite.both(converts_a_file);
    suite.both(takes_each_raw_format);
    suite.both(answers_each_frame_of_a_pipe_at_once);
    suite.both(a_reader_may_close_early);
    suite.both(an_empty_input_gives_an_empty_output);
    suite.both(whole_frames_survive_a_cut);
    suite.plain(names_the_sizes_that_would_fit);
    suite.plain(warns_of_what_may_not_be_meant);
    suite.plain(refuses_bad_input_and_keeps_the_earlier_output);
    suite.plain(refuses_to_write_over_its_input);
}

pub fn piped(folder: &Folder, arguments: &str) -> Child {
    folder
        .command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn converts_a_file(backend: &Backend) {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(1));
    let frames = [(); 7].map(|()| noise(&mut rng, "bgra", 131, 9));
    folder.write("in", frames.each_ref().map(|frame| frame.padded(6, 0xa5)).concat());
    let flags = "--size 131x9 --pitch 530 --op resize=40x7 --op rotate=90 --out-format gray --out-pitch 10";
    let report = folder.json(&format!("frames in out {flags} --count 6 {}", flag(backend)));
    let expected =
        frames.map(|frame| frame.apply("resize=40x7").apply("rotate=90").converted("gray").padded(3, 0));
    assert!(folder.read("out") == expected[..6].concat());
    assert_eq!(
        ["frames", "width", "height", "pitch_bytes"].map(|key| report[key].as_u64().unwrap()),
        [6, 7, 40, 10]
    );
}

fn takes_each_raw_format(backend: &Backend) {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(3));
    for format in ["yuv420p", "nv12", "gray", "rgb24", "rgba"] {
        let frame = noise(&mut rng, format, 33, 17);
        folder.write("in", frame.bytes().repeat(2));
        let flags = format!("--size 33x17 --in-format {format} --op resize=20x9:area {}", flag(backend));
        let expected = frame.apply("resize=20x9:area");
        assert_eq!(folder.json(&format!("frames in out {flags}"))["format"], format);
        assert!(folder.read("out") == expected.bytes().repeat(2), "{format}");
        folder.run(&format!("frames in out.rgb {flags}"));
        assert!(folder.read("out.rgb") == expected.converted("rgb24").bytes().repeat(2), "{format}");
    }
}

fn warns_of_what_may_not_be_meant() {
    let folder = Folder::new();
    ["in", "in.yuv"].iter().for_each(|name| folder.write(name, []));
    for (arguments, warning) in [
        ("in.yuv out", "in.yuv is read as bgra. If it is what its name says, give --in-format yuv420p"),
        ("in.yuv out --size 1920x1080 --in-format bgra", ""),
        ("in out --in-format nv12", "give --size"),
        ("in out.yuyv", "not as its name says"),
        ("in out.gray", "give --out-format gray"),
        ("in out.gray --out-format gray", ""),
        ("in out --size 1920x1080 --in-format nv12 --out-format rgb24", "usually BT.709"),
        ("in out --out-format nv12", "usually BT.709"),
        ("in out --size 1920x1080 --in-format nv12 --out-format rgb24 --matrix bt601", ""),
        ("in out --in-format nv12 --out-format rgb24 --size 720x576", ""),
        ("in out.y4m --size 1920x1080 --in-format nv12", "--rate"),
        ("in out --size 1920x1080 --in-format nv12 --op crop=4:4:0:1", "colour lies a pixel off"),
        ("in out --size 1920x1080 --in-format nv12 --op crop=3:3:2:2", ""),
        ("in out --size 1920x1080 --in-format yuv422p --op crop=4:4:0:1", ""),
    ] {
        let report = folder.json(&format!("frames {arguments} --count 0 --backend cpu"));
        let warnings = report["warnings"].as_array().unwrap();
        assert_eq!(warnings.len(), usize::from(!warning.is_empty()), "{arguments}: {warnings:?}");
        assert!(warnings.iter().all(|found| found.as_str().unwrap().contains(warning)), "{warnings:?}");
    }
}

fn answers_each_frame_of_a_pipe_at_once(backend: &Backend) {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(2));
    let mut child = piped(&folder, &format!("frames - - --size 672x3 --op hflip {}", flag(backend)));
    for _ in 0..9 {
        let frame = noise(&mut rng, "bgra", 672, 3);
        for piece in frame.bytes().chunks(rng.usize(1..999)) {
            child.stdin.as_mut().unwrap().write_all(piece).unwrap();
        }
        let mut answer = vec![0; 672 * 3 * 4];
        child.stdout.as_mut().unwrap().read_exact(&mut answer).unwrap();
        assert!(answer == frame.apply("hflip").bytes());
    }
    let rest = child.wait_with_output().unwrap();
    assert!(rest.status.success() && rest.stdout.is_empty(), "{rest:?}");
}

fn a_reader_may_close_early(backend: &Backend) {
    let folder = Folder::new();
    let mut child = piped(&folder, &format!("frames /dev/zero - --size 64x64 --op negate {}", flag(backend)));
    let mut first = [0; 4];
    child.stdout.take().unwrap().read_exact(&mut first).unwrap();
    let end = child.wait_with_output().unwrap();
    assert_eq!(first, [255, 255, 255, 0]);
    assert!(end.status.success() && !String::from_utf8_lossy(&end.stderr).contains("error"), "{end:?}");
}

fn an_empty_input_gives_an_empty_output(backend: &Backend) {
    let folder = Folder::new();
    folder.write("in", []);
    assert_eq!(folder.json(&format!("frames in out --size 8x8 {}", flag(backend)))["frames"], 0);
    assert!(folder.read("out").is_empty());
    assert!(folder.json("frames in out --backend cpu")["warnings"].to_string().contains("no frames"));
    folder.write("out.y4m", "earlier");
    folder.fails("frames in out.y4m --backend cpu", 2, &["is empty", "decoder"]);
    assert_eq!(folder.read("out.y4m"), b"earlier");
}

fn whole_frames_survive_a_cut(backend: &Backend) {
    let folder = Folder::new();
    let input: Vec<u8> = (0..1360).map(|i| i as u8).collect();
    folder.write("in", &input);
    let words = ["in: frame 6", "found 80 bytes, expected 256", "10x17 (2 frames)", "written: 5"];
    folder.fails(&format!("frames in out --size 8x8 {}", flag(backend)), 2, &words);
    assert_eq!(folder.read("out"), input[..1280]);
}

fn names_the_sizes_that_would_fit() {
    let folder = Folder::new();
    for (bytes, words) in [
        (672 * 376 * 4 * 3, "672x376 (3 frames)"),
        (1920 * 1080 * 3 / 2, "whole frames of yuv420p"),
        (1001, "No BGRA size fits its 1001 bytes"),
    ] {
        folder.write("in", vec![0; bytes]);
        folder.fails("frames in out --backend cpu", 2, &[words]);
    }
}

fn refuses_bad_input_and_keeps_the_earlier_output() {
    let folder = Folder::new();
    folder.write("in", [0; 256]);
    folder.write("out", "earlier");
    for (arguments, words) in [
        ("in out --size 8x8 --pitch 8", "--pitch: a pitch of 8 bytes is below the 32 bytes"),
        (
            "in out --size 8x8 --out-format rgb24 --out-pitch 23",
            "--out-pitch: a pitch of 23 bytes is below the 24",
        ),
        ("in out --size 8x8 --pitch 18446744073709551615", "limit of 1 GiB"),
        ("in out --size 0x8", "from 1 to 32768"),
        ("in out --size 30000x30000", "limit of 1 GiB"),
        ("in out --size 1080p", "such as 1920x1080"),
        ("in out --size 9x9", "found 256 bytes, expected 324"),
        ("in out --size 8x8 --op resize=4x4 --op crop=4:4:1:0", "crop=4:4:1:0: a region of 4x4 at column 1"),
        ("in out --size 8x8 --op crop=0:4:0:0", "from 1 to 32768"),
        ("in out --size 8x8 --op resize=40000x1", "resize=40000x1: a frame"),
        (
            "in out --size 8x8 --op resize=9x4:area",
            "only shrinks, and the frame is 8x8: to enlarge it, write resize=9x4",
        ),
        ("in out --size 32768x32768 --in-format gray --out-format rgb24", "limit of 1 GiB"),
        ("in out --size 8x8 --in-format nv12 --pitch 7", "--pitch: a pitch of 7 bytes is below the 8 bytes"),
        ("in out --size 8x8 --rate 0", "such as 30"),
        ("in out --size 8x8 --range full", "this one is bgra"),
        ("in out --size 8x8 --out-container y4m --out-format rgb24", "out: Y4M holds yuv420p"),
        ("in out --size 8x8 --out-container y4m --out-pitch 16", "take no pitch"),
        ("in out --op resize=4x4:cubic", "resize=WxH:area"),
        ("in out --op crop=4:4", "crop=W:H:X:Y"),
        ("in out --op rotate=45", "rotate=270"),
        ("in out --op blur=4", "blur=5"),
        ("in out --op hflip,vflip", "one operation at a time"),
        ("in out --op mirror", "hflip"),
        ("in - --json", "standard output"),
        #[cfg(unix)]
        ("in /dev/stdout --json", "standard output"),
        ("missing out", "cannot read missing"),
        (". out", "cannot read ."),
    ] {
        folder.fails(&format!("frames {arguments} --backend cpu"), 2, &[words]);
        assert_eq!(folder.read("out"), b"earlier");
    }
    #[cfg(target_os = "linux")]
    folder.fails("frames in /dev/full --size 8x8 --backend cpu", 1, &["cannot write /dev/full"]);
}

fn refuses_to_write_over_its_input() {
    let folder = Folder::new();
    folder.write("in", [7; 256]);
    std::fs::hard_link(folder.path("in"), folder.path("link")).unwrap();
    for output in ["in", "./in", "link"] {
        folder.fails(&format!("frames in {output} --size 8x8"), 2, &["same file"]);
    }
    let file = || File::options().read(true).append(true).open(folder.path("in")).unwrap();
    let redirected =
        folder.command("frames - - --size 8x8 --count 1").stdin(file()).stdout(file()).output().unwrap();
    assert_eq!(redirected.status.code(), Some(2));
    assert_eq!(folder.read("in"), [7; 256]);
}
