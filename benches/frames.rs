//! 1080p frames a second. `cargo bench --bench frames [-- memory|files]`
//!
//! `memory` runs from memory to memory, beside the bus's own limit from `peers/copy2d.cu`.
//! `files` times whole commands, from start to exit, beside ffmpeg. Its files are in `TMPDIR`.

mod harness;

use harness::{cuda_peer, measure, wanted};
use radiant::Backend;
use radiant::cuda::{Pinned, Size};
use radiant::frames::Format::{Bgra, Gray, Nv12, Rgb24, Yuv420p};
use radiant::frames::{Conversion, Format, Op, Pipeline, Video, Y4mWriter};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const SIZE: Size = Size::new(1920, 1080);
/// The input of every case, which is 100 frames of BGRA or more of a smaller format.
const BYTES: usize = 100 * 1920 * 1080 * 4;

/// The input's format, the operations and the output's format.
type Case = (Format, &'static str, Format);

const IN_MEMORY: [Case; 15] = [
    (Bgra, "", Bgra),
    (Bgra, "rotate=90", Bgra),
    (Bgra, "blur=5", Bgra),
    (Bgra, "resize=1280x720", Bgra),
    (Bgra, "resize=1280x720:area", Bgra),
    (Rgb24, "hflip", Rgb24),
    (Gray, "hflip", Gray),
    (Nv12, "hflip", Nv12),
    (Nv12, "", Yuv420p),
    (Yuv420p, "", Yuv420p),
    (Yuv420p, "hflip", Yuv420p),
    (Yuv420p, "rotate=90", Yuv420p),
    (Yuv420p, "blur=5", Yuv420p),
    (Yuv420p, "resize=1280x720:area", Yuv420p),
    (Yuv420p, "", Rgb24),
];

/// Operations on Y4M, and ffmpeg's nearest filters, whose bytes differ for `resize` and `blur`.
const IN_FILES: [(&str, &str); 4] = [
    ("hflip", "hflip"),
    ("rotate=90", "transpose=clock"),
    ("resize=1280x720:area", "scale=1280:720:flags=area"),
    ("blur=5", "convolution=$w:$w:$w:$w"),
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

fn conversion((from, ops, to): Case) -> Conversion {
    let ops: Vec<Op> = ops.split_whitespace().map(|op| op.parse().unwrap()).collect();
    Conversion::for_video(&Video::new(SIZE, from), &ops, to).unwrap()
}

fn noise() -> Vec<u8> {
    let mut bytes = vec![0; BYTES];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn memory(backend: &Backend) {
    let noise = noise();
    let mut card = None;
    if let Backend::Gpu(device) = backend {
        let mut ceiling = f64::NAN;
        for line in cuda_peer("copy2d", &["100"]) {
            let [rate, gb_per_s] = ["frames_per_s", "gb_per_s"].map(|key| line[key].as_f64().unwrap());
            println!(
                "peer {:<19} {rate:6.0} frames/s, {gb_per_s:.1} GB/s",
                line["variant"].as_str().unwrap()
            );
            if line["variant"] == "link_both" {
                ceiling = 1e9 * gb_per_s;
            }
        }
        let mut pinned = [(); 2].map(|()| Pinned::<u8>::new(device, BYTES).unwrap());
        pinned[0].copy_from_slice(&noise);
        card = Some((ceiling, pinned));
    }

    let (mut expected, mut pageable) = (vec![0; BYTES], vec![0; BYTES]);
    for case @ (from, ops, to) in IN_MEMORY {
        let conversion = conversion(case);
        // The share of the bus is that of the busier direction.
        let larger = conversion.input_bytes().max(conversion.output_bytes());
        let frames = BYTES / larger;
        let (input, bytes) =
            (&noise[..frames * conversion.input_bytes()], frames * conversion.output_bytes());
        let mut cpu = Pipeline::new(&conversion, &Backend::Cpu).unwrap();
        let rate = frames as f64 / measure(|| cpu.convert(input, &mut expected[..bytes]).unwrap());
        print!("{:<40} CPU {rate:5.0}", format!("{from} to {to} {ops}"));
        if let Some((ceiling, [from, to])) = &mut card {
            let start = Instant::now();
            let mut gpu = Pipeline::new(&conversion, backend).unwrap();
            gpu.convert(&from[..conversion.input_bytes()], &mut to[..conversion.output_bytes()]).unwrap();
            let first_ms = start.elapsed().as_secs_f64() * 1e3;
            let rate =
                frames as f64 / measure(|| gpu.convert(&from[..input.len()], &mut to[..bytes]).unwrap());
            assert!(to[..bytes] == expected[..bytes], "the card differs from the CPU");
            let ring = frames as f64 / measure(|| gpu.stream(input, &mut pageable[..], || ()).unwrap());
            assert!(pageable[..bytes] == expected[..bytes], "the card's stream differs from the CPU");
            print!(", GPU {rate:5.0} ({:3.0}% of link_both)", 100.0 * rate * larger as f64 / *ceiling);
            print!(", pageable stream {ring:5.0}; set-up and first frame {first_ms:.0} ms");
        }
        println!();
    }
}

fn files(backend: &Backend) {
    let folder = tempfile::tempdir().unwrap();
    let copy = conversion((Yuv420p, "", Yuv420p));
    let frames = BYTES / copy.input_bytes();
    let mut input =
        Y4mWriter::new(std::fs::File::create(folder.path().join("in.y4m")).unwrap(), &copy).unwrap();
    input.write_all(&noise()[..frames * copy.input_bytes()]).unwrap();
    let kinds: &[&str] = if matches!(backend, Backend::Gpu(_)) { &["cpu", "gpu"] } else { &["cpu"] };
    println!("{:<24} frames/s from file to file / from pipe to pipe", "Y4M of yuv420p");
    for (op, filter) in IN_FILES {
        let radiant =
            |kind| format!("'{}' frames $in $out --backend {kind} --op {op}", env!("CARGO_BIN_EXE_radiant"));
        let ffmpeg = format!("ffmpeg -nostdin -i $in -vf \"{filter}\" -f yuv4mpegpipe $out");
        let bytes = frames * ("FRAME\n".len() + conversion((Yuv420p, op, Yuv420p)).output_bytes());
        print!("{op:<24}");
        for (name, command) in kinds.iter().map(|&kind| (kind, radiant(kind))).chain([("ffmpeg", ffmpeg)]) {
            let file = format!("in=in.y4m out=out; {command} && stat -c %s out");
            let pipe = format!("in=- out=-; cat in.y4m | {command} | wc -c");
            match [file, pipe].map(|script| seconds(&script, folder.path(), bytes)) {
                [Some(file), Some(pipe)] => {
                    print!(" {name} {:4.0} / {:4.0}", frames as f64 / file, frames as f64 / pipe)
                }
                _ => print!(" {name} is missing or failed"),
            }
        }
        println!();
    }
}

/// The time of one run of a script, if it prints the bytes of the frames that it should have made and a
/// header.
fn seconds(script: &str, folder: &Path, bytes: usize) -> Option<f64> {
    let start = Instant::now();
    let output =
        Command::new("sh").args(["-c", script]).env("w", BINOMIAL).current_dir(folder).output().ok()?;
    let seconds = start.elapsed().as_secs_f64();
    let _ = std::fs::remove_file(folder.join("out"));
    let made: usize = String::from_utf8_lossy(&output.stdout).trim().parse().ok()?;
    (bytes..bytes + 100).contains(&made).then_some(seconds)
}
