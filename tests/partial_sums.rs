//! A job that is stopped within an azimuth block keeps its work, and goes on to the bits of a plain run.

use crate::command::Folder;
use crate::library::{cancelling_at, refusal};
use crate::program;
use crate::released_files::copy_of;
use crate::suite::Suite;
use radiant::rfpc::*;
use radiant::{Backend, DVec3, Error, Monitor};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

pub fn register(suite: &mut Suite) {
    suite.both(a_job_that_is_cancelled_at_every_step_repeats_none);
    suite.both(other_memory_threads_and_shards_take_up_the_sums);
    suite.both(saving_at_every_step_leaves_the_bits_and_no_files);
    suite.plain(sums_that_are_damaged_or_of_another_job_are_not_used);
    suite.plain(sums_that_cannot_be_saved_earn_a_warning);
    suite.plain(a_kill_within_a_block_keeps_the_work);
    suite.plain(a_long_run_shows_the_time_left_and_ctrl_c_keeps_its_work);
    suite.plain(verifying_shows_the_time_left_and_ctrl_c_keeps_the_echo);
}

const FREQ_COUNT: usize = 40;

/// A short track in orbit, with noise, over three terrains that each take steps of their own. The gate cuts
/// off a part of the scene, so the fast method interpolates most targets and evaluates some at every pulse.
fn task(folder: &Folder, pulses: usize, spacing_m: f64) -> Task {
    let radar = Radar { start_freq_hz: 9.6e9, step_freq_hz: 1e6, freq_count: FREQ_COUNT, power_w: 1e3 };
    let middle = DVec3::new(-3e5, 0.0, 5e5);
    let mut builder = Task::builder(radar, Reference::Point(DVec3::ZERO))
        .path(Line::centred_on(middle, [0.0, 1000.0, 0.0]), pulses, 1000.0)
        .gate_m(0.0..=middle.length())
        .amplitude(Amplitude::Field)
        .noise(Noise::from_power(1e-30))
        .origin(0.0, 0.0, 0.0)
        .class(1, [-10.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    for seed in 0..3 {
        let mut terrain = Terrain::new(folder.path("dem.tif"), spacing_m);
        (terrain.extent, terrain.nodata) = (Some(Extent::new([-50.0, 50.0], [-50.0, 50.0])), Some(-77.0));
        (terrain.seed, terrain.shadows) = (seed, false);
        builder = builder.terrain(terrain);
    }
    builder.build().unwrap()
}

/// A job of one azimuth block for each method, and the bytes that it must give.
fn jobs(backend: &Backend) -> impl Iterator<Item = (Folder, Job, Vec<u8>)> {
    [(Method::Direct, 10.0), (Method::Fast, 0.5)].into_iter().map(|(method, spacing_m)| {
        let folder = copy_of("tasks");
        let mut job = Job::new(&task(&folder, 2048, spacing_m), backend, [folder.path("echo.npy")]);
        (job.options.method, job.checkpointing) = (method, Checkpointing::Resume);
        let expected = plain(&job);
        (folder, job, expected)
    })
}

/// The bytes of a run that never saw a checkpoint.
pub fn plain(job: &Job) -> Vec<u8> {
    let (folder, mut job) = (Folder::new(), job.clone());
    (job.outputs, job.checkpointing) = (vec![folder.path("plain.npy")], Checkpointing::Off);
    job.run(&Monitor::default()).unwrap();
    folder.read("plain.npy")
}

/// Runs a job, and cancels it after so many pieces of work. Returns how many it did, and whether it ended.
pub fn run_for(job: &Job, pieces: usize) -> (usize, bool) {
    let (reports, switch) = (Arc::new(AtomicUsize::new(0)), Monitor::default());
    let counted = reports.clone();
    // The first report comes before any work.
    let monitor = switch.clone().on_progress(move |_, _| {
        (counted.fetch_add(1, Ordering::Relaxed) == pieces).then(|| switch.cancel());
    });
    let has_ended = match job.run(&monitor) {
        Err(Error::Cancelled) => false,
        outcome => outcome.map(|_| true).unwrap(),
    };
    (reports.load(Ordering::Relaxed) - 1, has_ended)
}

/// The pulses' worth that a job would still have to compute.
pub fn work_left(job: &Job) -> u64 {
    let (monitor, reports) = cancelling_at(0);
    assert!(matches!(job.run(&monitor), Err(Error::Cancelled)));
    reports.lock().unwrap()[0].1
}

fn sums(folder: &Folder) -> Vec<PathBuf> {
    let files = fs::read_dir(folder.path("echo.npy.checkpoint")).into_iter().flatten().flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().starts_with("sums-"))
        .map(|file| file.path())
        .collect()
}

#[track_caller]
fn check_output(folder: &Folder, expected: &[u8]) {
    assert!(folder.read("echo.npy") == expected && !folder.path("echo.npy.checkpoint").exists());
}

fn a_job_that_is_cancelled_at_every_step_repeats_none(backend: &Backend) {
    for (folder, job, expected) in jobs(backend) {
        let (pieces, _) = run_for(&job, usize::MAX);
        assert!(pieces >= 3);
        for piece in 1..=pieces {
            assert_eq!(run_for(&job, 1), (1, piece == pieces));
        }
        check_output(&folder, &expected);
    }
}

fn other_memory_threads_and_shards_take_up_the_sums(backend: &Backend) {
    for (folder, job, expected) in jobs(backend) {
        let mut cramped = job.clone();
        cramped.options.memory_bytes = Some(1);
        let least = refusal(cramped.dry_run()).split(' ').find_map(|word| word.parse::<u64>().ok()).unwrap();
        cramped.options.memory_bytes = Some(least + 900 * 8 * FREQ_COUNT as u64);
        let shard = |job: &Job, index, count| {
            let mut job = job.clone();
            job.shard = Shard::new(index, count).unwrap();
            job
        };
        let three_threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();

        // Each run leaves some rows further on than their neighbours.
        run_for(&shard(&job, 1, 3), 2);
        let after_one = work_left(&job);
        run_for(&cramped, 1);
        three_threads.install(|| run_for(&shard(&job, 3, 4), 1));
        run_for(&job, 2);
        assert!(work_left(&job) <= after_one && after_one < 2048);

        assert!(run_for(&shard(&cramped, 1, 2), usize::MAX).1);
        let (monitor, reports) = cancelling_at(u64::MAX);
        assert_eq!(job.run(&monitor).unwrap().work[0].pulses, 1024);
        assert!(reports.lock().unwrap().last().is_some_and(|&(done, total)| done == total && total < 1024));
        check_output(&folder, &expected);
    }
}

/// Sums must go once their rows are recorded, or they would come to take as much space as the output.
fn saving_at_every_step_leaves_the_bits_and_no_files(backend: &Backend) {
    let folder = copy_of("tasks");
    let mut job = Job::new(&task(&folder, 20_000, 25.0), backend, [folder.path("echo.npy")]);
    let expected = plain(&job);
    job.save_interval = Duration::ZERO;
    for index in 0..2 {
        job.shard = Shard::new(index, 2).unwrap();
        assert!(run_for_warnings(&job, &Monitor::default()).is_empty() && sums(&folder).is_empty());
    }
    check_output(&folder, &expected);
}

fn sums_that_are_damaged_or_of_another_job_are_not_used() {
    let mut jobs = jobs(&Backend::Cpu);
    let (folder, job, expected) = jobs.next().unwrap();
    let (elsewhere, mut other) = (Folder::new(), job.clone());
    (other.outputs, other.options.tolerance) = (vec![elsewhere.path("echo.npy")], 1e-6);
    run_for(&other, 1);
    let of_other = fs::read(&sums(&elsewhere)[0]).unwrap();

    type Damage<'a> = &'a dyn Fn(&mut Vec<u8>);
    let damages: [Damage; 5] = [
        &|bytes| bytes[50] ^= 1,
        &|bytes| *bytes.last_mut().unwrap() ^= 1,
        &|bytes| bytes.truncate(bytes.len() - 8),
        &Vec::clear,
        &|bytes| bytes.clone_from(&of_other),
    ];
    for damage in damages {
        run_for(&job, 1);
        let path = &sums(&folder)[0];
        let mut bytes = fs::read(path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
        let warnings = run_for_warnings(&job, &Monitor::default());
        assert!(matches!(&warnings[..], [only] if only.contains("partial sums")), "{warnings:?}");
        check_output(&folder, &expected);
    }

    // Nor are sound ones without `--resume`.
    let mut fresh = job.clone();
    (fresh.checkpointing, fresh.shard) = (Checkpointing::Fresh, Shard::new(0, 2).unwrap());
    run_for(&fresh, 1);
    assert!(work_left(&job) < 2048 && work_left(&fresh) == 1024 && sums(&folder).is_empty());
}

fn sums_that_cannot_be_saved_earn_a_warning() {
    let (folder, mut job, expected) = jobs(&Backend::Cpu).next().unwrap();
    job.save_interval = Duration::ZERO;
    let obstacle = folder.path("echo.npy.checkpoint/sums-0-2048");
    let monitor = Monitor::default().on_progress(move |_, _| drop(fs::create_dir(&obstacle)));
    let warnings = run_for_warnings(&job, &monitor);
    assert!(matches!(&warnings[..], [only] if only.contains("are not being saved")), "{warnings:?}");
    assert!(folder.read("echo.npy") == expected);
}

/// All but those of the terrains, which are coarse and lie on each other on purpose.
fn run_for_warnings(job: &Job, monitor: &Monitor) -> Vec<String> {
    let is_of_the_scene =
        |warning: &String| warning.contains("overlaps") || warning.contains("resolution cell");
    job.run(monitor).unwrap().warnings.into_iter().filter(|warning| !is_of_the_scene(warning)).collect()
}

/// A task file of one azimuth block with so many terrains, and its job.
fn task_file(frequencies: usize, spacing_m: f64, terrains: usize) -> (Folder, Job) {
    let (folder, extent) = (copy_of("tasks"), json!({ "x_m": [-50, 50], "y_m": [-50, 50] }));
    let terrain = json!({ "dem": "dem.tif", "nodata": -77, "spacing_m": spacing_m, "extent": extent });
    let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 10, 0] });
    let task = json!({
        "radar": { "start_freq_hz": 1e9, "step_freq_hz": 1e6, "freq_count": frequencies },
        "pulses": { "line": line, "count": 256, "prf_hz": 1000 },
        "origin": { "lat_deg": 0, "lon_deg": 0 },
        "range": { "reference_point": [0, 0, 0] },
        "classes": { "1": [-10, 0, 0, 0, 0, 0] },
        "targets": vec![json!({ "terrain": terrain }); terrains],
    });
    folder.write("task.json", task.to_string());
    let task = Task::load(folder.path("task.json")).unwrap();
    let mut job = Job::new(&task, &Backend::Cpu, [folder.path("echo.npy")]);
    (job.options.method, job.checkpointing) = (Method::Direct, Checkpointing::Resume);
    (folder, job)
}

const SLOWLY: &str = "rfpc task.json --resume --backend cpu --method direct --threads 1";

fn a_kill_within_a_block_keeps_the_work() {
    let (folder, job) = task_file(32, 5.0, 100);
    let (mut left, whole_s) = (256, job.dry_run().unwrap().estimated_s);
    for _ in 0..3 {
        let saved = || sums(&folder).first().and_then(|path| fs::read(path).ok());
        let before = saved();
        let mut child =
            folder.command(&format!("{SLOWLY} --save-interval-ms 0")).stderr(Stdio::null()).spawn().unwrap();
        while saved() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let dry_run = job.dry_run().unwrap();
        let earlier = std::mem::replace(&mut left, work_left(&job));
        assert!(left < earlier && dry_run.missing.unwrap().pulses == 256);
        assert!((256.0 * dry_run.estimated_s / whole_s - left as f64).abs() <= 1.0);
    }
    assert!(!String::from_utf8_lossy(&folder.run(SLOWLY).stderr).contains("partial sums"));
    check_output(&folder, &plain(&job));
}

/// Runs a command until it shows its progress, and interrupts it. Returns that line, and what it said next.
fn interrupted(folder: &Folder, arguments: &str) -> [String; 2] {
    let mut child = folder.command(arguments).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    let progress = (&mut stderr).lines().map(Result::unwrap).find(|line| line.starts_with("progress: "));
    program::interrupt(&child);
    let said = std::io::read_to_string(stderr).unwrap();
    assert!(child.wait().unwrap().code() == Some(130), "{said}");
    [progress.unwrap(), said]
}

/// The whole run would take some minutes.
fn a_long_run_shows_the_time_left_and_ctrl_c_keeps_its_work() {
    let (folder, job) = task_file(1 << 16, 0.3, 1);
    let [progress, said] = interrupted(&folder, SLOWLY);
    assert!(progress.contains("% of 256 pulses, ") && progress.ends_with(" left"), "{progress}");
    assert!(said.contains("--resume") && work_left(&job) < 256, "{said}");
}

/// The echo takes a moment, and verifying it would take minutes.
fn verifying_shows_the_time_left_and_ctrl_c_keeps_the_echo() {
    let (folder, job) = task_file(4, 10.0, 200);
    let [progress, said] = interrupted(&folder, &format!("{SLOWLY} --verify 100000"));
    assert!(
        progress.contains("% of 100,000 samples to verify, ") && progress.ends_with(" left"),
        "{progress}"
    );
    assert!(said.ends_with("interrupted\n"), "{said}");
    check_output(&folder, &plain(&job));
}
