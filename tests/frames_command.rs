//! `radiant frames`, on files and pipes.

use crate::command::{Folder, flag};
use crate::frames::noise;
use crate::reference::frames::{apply, encode};
use crate::suite::Suite;
use radiant::Backend;
use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};

pub fn register(suite: &mut Suite) {
    suite.both(converts_a_file);
    suite.both(answers_each_frame_of_a_pipe_at_once);
    suite.both(a_reader_may_close_early);
    suite.both(an_empty_input_gives_an_empty_output);
    suite.both(whole_frames_survive_a_cut);
    suite.plain(names_the_sizes_that_would_fit);
    suite.plain(refuses_bad_input_and_keeps_the_earlier_output);
    suite.plain(refuses_to_write_over_its_input);
}

fn piped(folder: &Folder, arguments: &str) -> Child {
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
    let frames = [(); 7].map(|()| noise(&mut rng, 131, 9));
    folder.write("in", frames.each_ref().map(|frame| encode(frame, "bgra", &[0xa5; 6])).concat());
    let flags = "--size 131x9 --pitch 530 --op resize=40x7 --op rotate=90 --out-format gray --out-pitch 10";
    let report = folder.json(&format!("frames in out {flags} --count 6 {}", flag(backend)));
    let expected =
        frames.map(|frame| encode(&apply(&apply(&frame, "resize=40x7"), "rotate=90"), "gray", &[0; 3]));
    assert!(folder.read("out") == expected[..6].concat());
    assert_eq!(
        ["frames", "width", "height", "pitch_bytes"].map(|key| report[key].as_u64().unwrap()),
        [6, 7, 40, 10]
    );
}

fn answers_each_frame_of_a_pipe_at_once(backend: &Backend) {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(2));
    let mut child = piped(&folder, &format!("frames - - --size 672x3 --op hflip {}", flag(backend)));
    for _ in 0..9 {
        let frame = noise(&mut rng, 672, 3);
        for piece in encode(&frame, "bgra", &[]).chunks(rng.usize(1..999)) {
            child.stdin.as_mut().unwrap().write_all(piece).unwrap();
        }
        let mut answer = vec![0; 672 * 3 * 4];
        child.stdout.as_mut().unwrap().read_exact(&mut answer).unwrap();
        assert!(answer == encode(&apply(&frame, "hflip"), "bgra", &[]));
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
        ("in out --op crop=4:4", "crop=W:H:X:Y"),
        ("in out --op rotate=45", "rotate=270"),
        ("in out --op blur=4", "blur=5"),
        ("in out --op hflip,vflip", "one operation at a time"),
        ("in out --op mirror", "hflip"),
        ("in - --json", "standard output"),
        ("in /dev/stdout --json", "standard output"),
        ("missing out", "cannot read missing"),
        (". out", "cannot read ."),
    ] {
        folder.fails(&format!("frames {arguments} --backend cpu"), 2, &[words]);
        assert_eq!(folder.read("out"), b"earlier");
    }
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
