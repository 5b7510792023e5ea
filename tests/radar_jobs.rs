//! Jobs run through the library: progress, cancelling, and how a checkpoint recognises its task.

use crate::command::{Folder, flag};
use crate::library::{cancelling_at, refusal};
use crate::released_files::{copy_folder, copy_of};
use crate::suite::Suite;
use radiant::rfpc::*;
use radiant::{Backend, DVec3, Error, Monitor, Result};
use std::path::Path;
use std::sync::{Arc, Mutex};

pub fn register(suite: &mut Suite) {
    suite.both(a_cancelled_job_resumes_to_the_same_bytes);
    suite.both(a_cancelled_job_without_a_checkpoint_leaves_nothing);
    suite.both(a_simulator_stops_within_an_azimuth_block);
    suite.plain(any_change_to_a_task_in_memory_is_noticed);
    suite.plain(a_stored_checkpoint_of_a_task_in_memory_resumes);
    suite.both(the_command_resumes_the_checkpoint_of_a_string);
    suite.plain(a_file_that_changed_since_it_was_read_is_refused);
    suite.plain(a_checkpoint_that_other_outputs_leave_unused_earns_a_warning);
    suite.plain(choices_that_do_not_go_together_are_refused);
    suite.gpu(a_card_and_the_cpu_do_not_share_a_job);
}

const RADAR: Radar = Radar { start_freq_hz: 5.4e9, step_freq_hz: 2e5, freq_count: 4, power_w: 1.0 };

fn line(x: f64) -> Line {
    Line::centred_on([x, 0.0, 3000.0], [0.0, 100.0, 0.0])
}

fn small(pulses: usize) -> TaskBuilder {
    let targets = [Target::point([1.0, 2.0, 0.0], 1.0), Target::point([-30.0, 5.0, 1.0], 3.0)];
    Task::builder(RADAR, Reference::Point(DVec3::ZERO)).path(line(-4000.0), pulses, 1000.0).targets(targets)
}

fn a_cancelled_job_resumes_to_the_same_bytes(backend: &Backend) {
    let (folder, task) = (Folder::new(), || small(13_000).noise(Noise::from_power(1e-40)).build().unwrap());
    Job::new(&task(), backend, [folder.path("plain.npy")]).run(&Monitor::default()).unwrap();
    let mut job = Job::new(&task(), backend, [folder.path("echo.npy")]);
    assert!(matches!(job.run(&cancelling_at(5000).0), Err(Error::Cancelled)));
    assert!(!folder.path("echo.npy").exists() && job.checkpoint_folder().unwrap().is_dir());

    // The task is built anew, as it would be by a program that starts again.
    (job.task, job.checkpointing, job.verified_samples) = (task(), Checkpointing::Resume, 50);
    let missing = job.dry_run().unwrap().missing.unwrap().pulses as u64;
    assert_eq!(missing, 13_000 - 2 * 4096);
    let (monitor, reports) = cancelling_at(u64::MAX);
    let (report, reports) = (job.run(&monitor).unwrap(), reports.lock().unwrap());
    assert!(report.missing.is_nothing() && report.work[0].pulses == missing);
    assert!(report.verification.is_some_and(|found| found.samples == 50 && found.rms_error < 1e-5));
    assert!(
        reports.is_sorted() && (reports[0], reports[reports.len() - 1]) == ((0, missing), (missing, missing))
    );
    assert!(
        folder.read("echo.npy") == folder.read("plain.npy") && !job.checkpoint_folder().unwrap().exists()
    );
}

fn a_cancelled_job_without_a_checkpoint_leaves_nothing(backend: &Backend) {
    let folder = Folder::new();
    folder.write("echo.npy", "earlier");
    let mut job = Job::new(&small(13_000).build().unwrap(), backend, [folder.path("echo.npy")]);
    job.checkpointing = Checkpointing::Off;
    assert!(
        matches!(job.run(&cancelling_at(1).0), Err(Error::Cancelled)) && job.checkpoint_folder().is_none()
    );
    assert_eq!((folder.read("echo.npy"), folder.path("").read_dir().unwrap().count()), ("earlier".into(), 1));
}

fn a_simulator_stops_within_an_azimuth_block(backend: &Backend) {
    // The shadows turn at every pulse, so the block has many steps.
    let folder = copy_of("tasks");
    let mut terrain = Terrain::new(folder.path("dem.tif"), 25.0);
    (terrain.look_step_deg, terrain.nodata) = (0.0, Some(-77.0));
    let builder = Task::builder(RADAR, Reference::Point(DVec3::ZERO)).path(line(-4000.0), 50, 10.0);
    let task = builder.origin(0.0, 0.0, 0.0).class(1, [-10.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let task = task.terrain(terrain).build().unwrap();
    for method in [Method::Direct, Method::Fast] {
        let mut options = Options::default();
        options.method = method;
        let mut simulator = Simulator::new(&task, backend, &options).unwrap();
        let (monitor, steps) = (Monitor::default(), Arc::new(Mutex::new(0)));
        let counted = steps.clone();
        simulator.cancel_with(&monitor);
        simulator.on_progress(move |_| {
            *counted.lock().unwrap() += 1;
            monitor.cancel();
        });
        let outcome = simulator.run(0..50, |_, _| panic!("rows were handed over"));
        assert!(matches!(outcome, Err(Error::Cancelled)) && *steps.lock().unwrap() == 1);

        // It can go on, and what was stopped halfway leaves no trace in the echo.
        let mut echo = Vec::new();
        simulator.cancel_with(&Monitor::default());
        let keep = |_, rows: &[_]| {
            echo.extend_from_slice(rows);
            Ok(())
        };
        simulator.run(0..50, keep).unwrap();
        assert!(echo == simulate(&task, backend, &options).unwrap());
    }
}

/// Runs one of two shards, which leaves the checkpoint in place until the other has run.
fn run_shard(task: &Task, folder: &Folder, index: u64) -> Result<Report> {
    let mut job = Job::new(task, &Backend::Cpu, [folder.path("echo.npy")]);
    (job.shard, job.checkpointing) = (Shard::new(index, 2)?, Checkpointing::Resume);
    job.run(&Monitor::default())
}

/// A task with every kind of part. `change` picks one value to alter, and 0 picks none.
fn everything(files: &Folder, change: u32) -> (Task, u32) {
    let mut count = 0;
    let mut or = |usual: f64, other: f64| {
        count += 1;
        if count == change { other } else { usual }
    };
    let radar = Radar {
        start_freq_hz: or(5.4e9, 5.3e9),
        step_freq_hz: or(2e5, 1e5),
        freq_count: or(4.0, 5.0) as usize,
        power_w: or(1.0, 2.0),
    };
    let point = Reference::Point(DVec3::X * or(0.0, 1.0));
    let reference = if or(0.0, 1.0) == 0.0 { point } else { Reference::Range(5000.0) };
    let mut table = || {
        let (last_deg, gain) = (or(40.0, 50.0), or(0.5, 0.25));
        let rows =
            [[0.0, 1.0], [last_deg, gain]].map(|[theta, gain]| [0.0, 360.0].map(|phi| [theta, phi, gain]));
        Pattern::from_rows(rows.as_flattened()).unwrap()
    };
    let tables = Beam::Tables { tx: table(), rx: table() };
    let beam = if or(0.0, 1.0) == 0.0 { tables } else { Beam::Sinc { max_gain_db: 9.0, weight: 1.0 } };
    let axes = [DVec3::Y, DVec3::new(3.0, 0.0, 4.0), DVec3::new(4.0, or(0.0, 0.5), -3.0)];
    let mut pulses = [0.0, 1.0, 2.0, or(3.0, 3.5)].map(|y| Pulse::at([-4000.0, y, 3000.0]).with_axes(axes));
    pulses[3].time_s = Some(or(1.0, 2.0));
    let facet = Target::surface(
        [or(1.0, 2.0), 0.0, 0.0],
        [or(0.0, 0.25), 0.0, 1.0],
        or(1.0, 2.0) as u32,
        or(9.0, 8.0),
    );

    let mut terrain =
        Terrain::new(files.path(if or(0.0, 1.0) == 0.0 { "dem.tif" } else { "cover.tif" }), or(25.0, 20.0));
    terrain.land_cover = (or(0.0, 1.0) == 1.0).then(|| files.path("cover.tif"));
    (terrain.class, terrain.seed) = (Some(or(1.0, 2.0) as u32), or(1.0, 2.0) as u64);
    terrain.geoid = Some(Geoid::Offset(or(3.0, 4.0)));
    terrain.extent = Some(Extent::new([-50.0, or(50.0, 75.0)], [or(-50.0, -75.0), 50.0]));
    (terrain.nodata, terrain.shadows) = (Some(or(-77.0, -78.0)), or(0.0, 1.0) == 0.0);
    (terrain.look_step_deg, terrain.shadow_margin_m) = (or(1.0, 2.0), Some(or(10.0, 20.0)));
    terrain.shadows_on_targets = or(0.0, 1.0) == 1.0;
    terrain.pass = (or(0.0, 1.0) == 1.0).then_some(0);
    let moved = &mut terrain.displacement;
    for map in [&mut moved.east_m, &mut moved.north_m, &mut moved.up_m, &mut terrain.coherence] {
        *map = (or(0.0, 1.0) == 1.0).then_some(GroundMap::Uniform(0.5));
    }

    let builder = Task::builder(radar, reference)
        .gate_m(or(10.0, 20.0)..=or(9000.0, 8000.0))
        .amplitude(if or(0.0, 1.0) == 0.0 { Amplitude::Field } else { Amplitude::Power })
        .antenna(Antenna::new(beam).with_cutoff_db(or(-20.0, -30.0)))
        .origin(or(0.0, 1e-5), or(0.0, 1e-5), or(0.0, 1.0))
        .epoch(&format!("2024-03-01T10:00:0{}", or(1.0, 1.5)))
        .noise(Noise::from_power(or(1e-20, 2e-20)).with_seed(or(1.0, 2.0) as u64))
        .class(1, [-10.0, 0.0, 0.0, 0.0, 0.0, or(0.0, 1.0)])
        .class(2, [-15.0, 0.0, 0.0, 0.0, 0.0, 0.0])
        .pulses(pulses)
        .targets([facet.with_phase(or(0.0, 1.0))])
        .targets(vec![Target::point(DVec3::ONE, 1.0); or(1.0, 2.0) as usize])
        .terrain(terrain);
    (builder.build().unwrap(), count)
}

fn any_change_to_a_task_in_memory_is_noticed() {
    let folder = copy_of("tasks");
    let (task, values) = everything(&folder, 0);
    assert!(values > 40 && !run_shard(&task, &folder, 0).unwrap().missing.is_nothing());
    for change in 1..=values {
        let message = refusal(run_shard(&everything(&folder, change).0, &folder, 1));
        assert!(message.contains("is from another task"), "change {change}: {message}");
    }
    // The files count by their contents, so they may move.
    let moved = copy_of("tasks");
    assert!(run_shard(&everything(&moved, 0).0, &folder, 1).unwrap().missing.is_nothing());

    // A long list is hashed in pieces, and its last element counts too.
    for (i, last) in [1.0, 2.0].into_iter().enumerate() {
        let mut targets = vec![Target::point(DVec3::ONE, 1.0); 40_000];
        targets.push(Target::point(DVec3::ONE, last));
        let outcome = run_shard(&small(2).targets(targets).build().unwrap(), &folder, i as u64);
        assert_eq!(outcome.is_ok(), i == 0);
    }
    let folder = Folder::new();
    run_shard(&small(40_000).build().unwrap(), &folder, 0).unwrap();
    let other_path = small(40_000).path(line(-4000.5), 40_000, 1000.0).build().unwrap();
    assert!(refusal(run_shard(&other_path, &folder, 1)).contains("the task in memory has changed"));
}

/// The hash of a task in memory is part of the checkpoint's format.
fn a_stored_checkpoint_of_a_task_in_memory_resumes() {
    let folder = copy_of("tasks");
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/checkpoint-v1/in-memory.checkpoint");
    copy_folder(&stored, &folder.path("echo.npy.checkpoint"));
    let report = run_shard(&everything(&folder, 0).0, &folder, 1).unwrap();
    assert!(report.missing.is_nothing() && report.work[0].pulses == 2 && folder.path("echo.npy").exists());
}

fn the_command_resumes_the_checkpoint_of_a_string(backend: &Backend) {
    let folder = copy_of("tasks");
    let text = String::from_utf8(folder.read("tables.json")).unwrap();
    let mut job =
        Job::new(&Task::from_json(&text, folder.path("")).unwrap(), backend, [folder.path("echo.npy")]);
    job.shard = Shard::new(0, 2).unwrap();
    assert_eq!(job.run(&Monitor::default()).unwrap().missing.shards, [Shard::new(1, 2).unwrap()]);

    job.task = Task::from_json(&text.replace("500", "501"), folder.path("")).unwrap();
    assert!(refusal(job.run(&Monitor::default())).contains("the task's text has changed"));
    assert_eq!(folder.json(&format!("rfpc tables.json --resume {}", flag(backend)))["pulses_computed"], 4);
    folder.run(&format!("rfpc tables.json -o plain.npy {}", flag(backend)));
    assert!(folder.read("echo.npy") == folder.read("plain.npy"));
}

/// Otherwise the rows of the task that was read would be stored under the hash of another.
fn a_file_that_changed_since_it_was_read_is_refused() {
    for name in ["tables.json", "targets.csv"] {
        let folder = copy_of("tasks");
        let task = Task::load(folder.path("tables.json")).unwrap();
        folder.write(name, [folder.read(name), "\n".into()].concat());
        assert!(
            refusal(run_shard(&task, &folder, 0)).contains(&format!("{name} has changed since it was read"))
        );
    }
}

fn a_checkpoint_that_other_outputs_leave_unused_earns_a_warning() {
    let (folder, task) = (Folder::new(), small(5000).origin(0.0, 0.0, 0.0).build().unwrap());
    let mut job = Job::new(&task, &Backend::Cpu, [folder.path("echo.cphd")]);
    assert!(matches!(job.run(&cancelling_at(1).0), Err(Error::Cancelled)));
    job.checkpointing = Checkpointing::Resume;
    let mut with_more = job.clone();
    with_more.outputs.push(folder.path("echo.npy"));
    let warnings = with_more.run(&Monitor::default()).unwrap().warnings;
    assert!(
        matches!(&warnings[..], [only] if only.contains("echo.cphd.checkpoint is not used")),
        "{warnings:?}"
    );

    // Following the advice resumes it.
    let report = job.run(&Monitor::default()).unwrap();
    assert!(report.warnings.is_empty() && report.work[0].pulses == 5000 - 4096);
}

fn choices_that_do_not_go_together_are_refused() {
    let folder = Folder::new();
    let job = Job::new(&small(8).build().unwrap(), &Backend::Cpu, [folder.path("echo.npy")]);
    type Change = fn(&mut Job);
    let changes: [(Change, &str); 5] = [
        (|job| job.outputs.clear(), "needs an output"),
        (|job| job.outputs[0].as_mut_os_string().push(".txt"), "must end in"),
        (|job| job.backends.clear(), "needs a backend"),
        (|job| job.verified_samples = usize::MAX, "at most 100000"),
        (
            |job| (job.shard, job.checkpointing) = ("1/2".parse().unwrap(), Checkpointing::Off),
            "need a checkpoint",
        ),
    ];
    for (change, words) in changes {
        let mut job = job.clone();
        change(&mut job);
        let message = refusal(job.run(&Monitor::default()));
        assert!(message.contains(words), "no `{words}` in: {message}");
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

fn a_card_and_the_cpu_do_not_share_a_job(device: &radiant::cuda::Device) {
    let mut job = Job::new(&small(8).build().unwrap(), &Backend::Cpu, [Folder::new().path("echo.npy")]);
    job.backends.push(Backend::Gpu(device.clone()));
    assert!(refusal(job.run(&Monitor::default())).contains("not both"));
}
