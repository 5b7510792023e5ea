//! 1080p frames a second. `cargo bench --bench frames [-- memory|files]`
//!
//! `memory` runs from memory to memory, beside the bus's own limit from `peers/copy2d.cu`.
//! `files` times whole commands, from start to exit, beside ffmpeg. Its files are in `TMPDIR`.

mod harness;

use harness::{cuda_peer, measure, wanted};
use radiant::Backend;
use radiant::cuda::{Pinned, Size};
use radiant::frames::{Conversion, Format, Op, Pipeline};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const SIZE: Size = Size::new(1920, 1080);
const FRAME_BYTES: usize = 1920 * 1080 * 4;

/// Operations, and ffmpeg's nearest filters, whose bytes differ for `resize` and `blur`.
const CASES: [(&str, &str); 5] = [
    ("", "null"),
    ("rotate=90", "transpose=clock"),
    ("resize=1280x720", "scale=1280:720:flags=bilinear"),
    ("blur=5", "convolution=$w:$w:$w:$w"),
    ("blur=5 resize=1280x720", ""),
];
const BINOMIAL: &str = "1 4 6 4 1 4 16 24 16 4 6 24 36 24 6 4 16 24 16 4 1 4 6 4 1";

fn main() {
    let backend = Backend::auto();
    println!("{}; {}", backend.name(), Backend::Cpu.name());
    if wanted("memory") {
        memory(&backend);
    }
    if wanted("files") {
        files(&backend);
    }
}

fn conversion(ops: &str) -> Conversion {
    let ops: Vec<Op> = ops.split_whitespace().map(|op| op.parse().unwrap()).collect();
    Conversion::new(SIZE, &ops, Format::Bgra).unwrap()
}

fn noise(frames: usize) -> Vec<u8> {
    let mut bytes = vec![0; frames * FRAME_BYTES];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn memory(backend: &Backend) {
    const FRAMES: usize = 100;
    let input = noise(FRAMES);
    let mut card = None;
    if let Backend::Gpu(device) = backend {
        let mut ceiling = f64::NAN;
        for line in cuda_peer("copy2d", &[&FRAMES.to_string()]) {
            let rate = line["frames_per_s"].as_f64().unwrap();
            println!("peer {:<19} {rate:6.0} frames/s", line["variant"].as_str().unwrap());
            if line["variant"] == "link_both" {
                ceiling = rate;
            }
        }
        let mut pinned = [(); 2].map(|()| Pinned::<u8>::new(device, input.len()).unwrap());
        pinned[0].copy_from_slice(&input);
        card = Some((ceiling, pinned));
    }

    let (mut expected, mut pageable) = (vec![0; input.len()], vec![0; input.len()]);
    for (ops, _) in CASES {
        let conversion = conversion(ops);
        let bytes = FRAMES * conversion.output_bytes();
        let mut cpu = Pipeline::new(&conversion, &Backend::Cpu).unwrap();
        let rate = FRAMES as f64 / measure(|| cpu.convert(&input, &mut expected[..bytes]).unwrap());
        print!("{:<24} CPU {rate:5.0}", if ops.is_empty() { "copy" } else { ops });
        if let Some((ceiling, [from, to])) = &mut card {
            let start = Instant::now();
            let mut gpu = Pipeline::new(&conversion, backend).unwrap();
            gpu.convert(&from[..FRAME_BYTES], &mut to[..conversion.output_bytes()]).unwrap();
            let first_ms = start.elapsed().as_secs_f64() * 1e3;
            let rate = FRAMES as f64 / measure(|| gpu.convert(from, &mut to[..bytes]).unwrap());
            assert!(to[..bytes] == expected[..bytes], "the card differs from the CPU");
            let ring = FRAMES as f64 / measure(|| gpu.stream(&input[..], &mut pageable[..], || ()).unwrap());
            assert!(pageable[..bytes] == expected[..bytes], "the card's stream differs from the CPU");
            print!(", GPU {rate:5.0} ({:3.0}% of link_both)", 100.0 * rate / *ceiling);
            print!(", pageable stream {ring:5.0}; set-up and first frame {first_ms:.0} ms");
        }
        println!();
    }
}

fn files(backend: &Backend) {
    const FRAMES: usize = 100;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), noise(FRAMES)).unwrap();
    let kinds: &[&str] = if matches!(backend, Backend::Gpu(_)) { &["cpu", "gpu"] } else { &["cpu"] };
    println!("{:<24} frames/s from file to file / from pipe to pipe", "");
    for (ops, filter) in CASES.into_iter().filter(|(_, filter)| !filter.is_empty()) {
        let flags: String = ops.split_whitespace().map(|op| format!(" --op {op}")).collect();
        let radiant =
            |kind| format!("'{}' frames $in $out --backend {kind}{flags}", env!("CARGO_BIN_EXE_radiant"));
        let raw = "-f rawvideo -pix_fmt bgra";
        let ffmpeg = format!("ffmpeg -nostdin {raw} -s {SIZE} -i $in -vf \"{filter}\" {raw} $out");
        let bytes = FRAMES * conversion(ops).output_bytes();
        print!("{:<24}", if ops.is_empty() { "copy" } else { ops });
        for (name, command) in kinds.iter().map(|&kind| (kind, radiant(kind))).chain([("ffmpeg", ffmpeg)]) {
            let file = format!("in=in out=out; {command} && stat -c %s out");
            let pipe = format!("in=- out=-; cat in | {command} | wc -c");
            match [file, pipe].map(|script| seconds(&script, folder.path(), bytes)) {
                [Some(file), Some(pipe)] => {
                    print!(" {name} {:4.0} / {:4.0}", FRAMES as f64 / file, FRAMES as f64 / pipe)
                }
                _ => print!(" {name} is missing or failed"),
            }
        }
        println!();
    }
}

/// The time of one run of a script, if it prints the number of bytes that it should have made.
fn seconds(script: &str, folder: &Path, bytes: usize) -> Option<f64> {
    let start = Instant::now();
    let output =
        Command::new("sh").args(["-c", script]).env("w", BINOMIAL).current_dir(folder).output().ok()?;
    let seconds = start.elapsed().as_secs_f64();
    let _ = std::fs::remove_file(folder.join("out"));
    (String::from_utf8_lossy(&output.stdout).trim().parse() == Ok(bytes)).then_some(seconds)
}
