//! What the benchmarks share: timing, choosing cases, and running the peers in `peers/`.
//!
//! A benchmark checks its result first and times it second. Peers print a JSON object a line;
//! one that cannot run here is reported as missing, never replaced by a remembered figure.

// Each benchmark is a crate of its own, and uses a part of this.
#![allow(dead_code)]

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Whether the command line names this case, or names none.
pub fn wanted(case: &str) -> bool {
    let names: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    names.is_empty() || names.iter().any(|name| name == case)
}

/// The median wall-clock seconds of `work`, which must wait for the device, after one warm-up:
/// 3 to 21 runs within about a second, as the peers do. A first run over five seconds stands alone.
pub fn measure(mut work: impl FnMut()) -> f64 {
    let mut once = || {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    let first = once();
    if first > 5.0 {
        return first;
    }
    let start = Instant::now();
    let mut seconds = Vec::new();
    while seconds.len() < 3 || (seconds.len() < 21 && start.elapsed().as_secs_f64() < 1.0) {
        seconds.push(once());
    }
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

/// The n-th output of SplitMix64 with seed 0, in [0, 1), as the peers draw it.
pub fn uniform(n: u64) -> f64 {
    let z = (n + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((z ^ (z >> 31)) >> 11) as f64 / (1u64 << 53) as f64
}

fn peers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers")
}

/// Runs `peers/NAME.cu`, which nvcc builds as `target/tmp/NAME` unless that is newer.
pub fn cuda_peer(name: &str, args: &[&str]) -> Vec<Value> {
    let flags = ["-std=c++17", "-arch=native"];
    compiled_peer(name, ["nvcc", "cu"], &flags, args)
}

/// The same for `peers/NAME.c`, which is built with these flags.
pub fn c_peer(name: &str, flags: &[&str], args: &[&str]) -> Vec<Value> {
    compiled_peer(name, ["cc", "c"], flags, args)
}

fn compiled_peer(name: &str, [compiler, extension]: [&str; 2], flags: &[&str], args: &[&str]) -> Vec<Value> {
    let source = peers().join(name).with_extension(extension);
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let modified = |path: &Path| path.metadata().and_then(|m| m.modified()).ok();
    if modified(&program) < modified(&source) {
        run(name, Command::new(compiler).args(["-O3", "-o"]).args([&program, &source]).args(flags));
    }
    run(name, Command::new(program).args(args))
}

/// Runs `peers/NAME.py`.
pub fn python_peer(name: &str, args: &[&str]) -> Vec<Value> {
    run(name, Command::new("python3").arg(peers().join(name).with_extension("py")).args(args))
}

fn run(name: &str, command: &mut Command) -> Vec<Value> {
    match command.stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => {
            let lines = String::from_utf8_lossy(&output.stdout);
            return lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        }
        Ok(output) => println!("peer {name} is missing: {}", output.status),
        Err(error) => println!("peer {name} is missing: {}: {error}", command.get_program().display()),
    }
    Vec::new()
}
