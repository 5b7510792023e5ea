//! Raw samples over terrain, in channels, and through checkpoints and shards.

use crate::command::Folder;
use crate::geotiff::GeoTiff;
use crate::partial_sums::{plain, run_for, work_left};
use crate::reference::echo::LIGHT;
use crate::suite::Suite;
use radiant::rfpc::*;
use radiant::{Backend, Complex32, DVec3, Monitor};
use std::time::Duration;

pub fn register(suite: &mut Suite) {
    suite.both(terrain_with_shadows_and_ambiguities_is_verified);
    suite.both(a_job_that_is_cancelled_at_every_step_goes_on_to_the_same_bytes);
    suite.both(shards_and_memory_change_no_byte);
}

/// A swaying aircraft over steep hills, whose PRF is so high that ground 600 m nearer and farther than the swath is in
/// its window too. It has two receivers, one of which has a twin.
fn hills(folder: &Folder, pulses: usize, spacing_m: f64) -> TaskBuilder {
    let height = |x: f64, y: f64| 40.0 * (x / 60.0).sin() * (y / 45.0).cos();
    folder.write("dem.tif", GeoTiff::square(200, 10.0, height).bytes());
    let chirp = Waveform::new(Sweep::UpChirp, 35e9, 5e7, 1e-6, 8e7).with_power_w(100.0);
    let mut terrain = Terrain::new(folder.path("dem.tif"), spacing_m);
    (terrain.extent, terrain.look_step_deg) = (Some(Extent::new([-650.0, 650.0], [-400.0, 400.0])), 0.005);
    Task::raw_builder(chirp, 3200.0..=3350.0, DVec3::ZERO)
        .origin(0.0, 0.0, 0.0)
        .path(Line::centred_on([-3100.0, 0.0, 1000.0], [0.0, 900.0, 0.0]), pulses, LIGHT / 1200.0)
        .pointing(Pointing::stripmap(None))
        .track_errors(TrackErrors::sway([0.01; 3], 0.1))
        .class(1, [-10.0, 5.0, 2.0, 0.0, 0.0, 0.0])
        .terrain(terrain)
}

fn in_channels(builder: TaskBuilder) -> Task {
    let channels =
        [Channel::new("own"), Channel::new("fore").with_offset_m([0.4, 0.0, 0.0]), Channel::new("twin")];
    channels.into_iter().fold(builder, TaskBuilder::channel).noise(Noise::from_power(1e-22)).build().unwrap()
}

fn terrain_with_shadows_and_ambiguities_is_verified(backend: &Backend) {
    let folder = Folder::new();
    let task = hills(&folder, 600, 8.0).build().unwrap();
    let mut simulator = Simulator::favouring_butterflies(&task, backend, &Options::default()).unwrap();
    simulator.keep_samples(40);
    let mut lit = 0;
    let count = |_, rows: &[Complex32]| {
        lit += rows.iter().filter(|&&sample| sample != Complex32::ZERO).count();
        Ok(())
    };
    simulator.run(0..600, count).unwrap();
    let (plan, error) = (simulator.raw_plan().unwrap(), simulator.verify().unwrap().unwrap().rms_error);
    assert!(plan.orders == [-1, 0, 1] && plan.instants == 2 && error < 1e-2, "{plan:?}: {error:e}");
    assert!(simulator.work().interpolated_pairs > 0 && lit > 600 * 40, "{:?}, {lit}", simulator.work());
}

fn a_job_that_is_cancelled_at_every_step_goes_on_to_the_same_bytes(backend: &Backend) {
    let folder = Folder::new();
    let mut job = Job::new(&in_channels(hills(&folder, 100, 25.0)), backend, [folder.path("raw.npy")]);
    (job.checkpointing, job.save_interval) = (Checkpointing::Resume, Duration::ZERO);
    let (expected, mut left) = (plain(&job), vec![work_left(&job)]);
    while !run_for(&job, 2).1 {
        left.push(work_left(&job));
        assert!(left.len() < 50, "{left:?}");
    }
    assert!(folder.read("raw.npy") == expected && folder.names() == ["dem.tif", "raw.npy"]);
    // Work is kept before any row is finished.
    assert!(
        left.is_sorted_by(|a, b| a >= b)
            && left[0] == 300
            && left.iter().any(|left| (201..300).contains(left)),
        "{left:?}"
    );
}

fn shards_and_memory_change_no_byte(backend: &Backend) {
    let folder = Folder::new();
    let mut job = Job::new(&in_channels(hills(&folder, 100, 25.0)), backend, [folder.path("raw.npy")]);
    let expected = plain(&job);
    // Each refusal gives the least memory of one order of one channel.
    job.options.memory_bytes = Some(1);
    while let Err(error) = job.dry_run() {
        job.options.memory_bytes = error
            .to_string()
            .split(' ')
            .find_map(|word| word.parse::<u64>().ok())
            .map(|least| least + 30_000);
    }
    for index in [2, 0, 3, 1] {
        job.shard = Shard::new(index, 4).unwrap();
        assert_eq!(job.run(&Monitor::default()).unwrap().missing.is_nothing(), index == 1);
    }
    assert!(folder.read("raw.npy") == expected);
}
