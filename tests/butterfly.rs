//! The butterfly: that it serves real tracks and terrain, and a hunt for tasks on which it is wrong.
//!
//! Small scenes are quicker by other means, so most of these tests make the simulator favour it.

use crate::command::Folder;
use crate::echo_case::{pointing, task};
use crate::echo_interpolation::random_case;
use crate::echo_scenes::*;
use crate::geotiff::GeoTiff;
use crate::reference::echo::{Beam, Case, LIGHT, Target};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::rfpc::{
    self, Amplitude, Antenna, Channel, Checkpointing, Extent, GroundMap, Job, Method, Options, Pulse, Radar,
    Reference, Simulator, Task, TaskBuilder, Terrain, Timing,
};
use radiant::{Backend, Complex32, DVec3, Error, Monitor};
use std::f64::consts::{PI, TAU};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn register(suite: &mut Suite) {
    suite.both(it_serves_every_antenna_and_tolerance);
    suite.both(it_serves_a_navigation_log);
    suite.both(it_serves_turning_shadows);
    suite.both(it_serves_displaced_ground);
    suite.both(it_serves_the_shadows_of_two_antennas);
    suite.both(what_is_not_smooth_waits_for_a_higher_level);
    suite.both(no_facet_is_lost_near_normal_incidence);
    suite.both(a_beam_that_leaves_the_scene_keeps_its_accuracy);
    suite.both(weak_pulses_are_done_again);
    suite.both(a_large_terrain_takes_it_unasked);
    suite.both(ground_that_no_pulse_sees_is_never_made);
    suite.both(a_job_that_is_cancelled_goes_on_to_the_same_bits);
    suite.both(its_bits_depend_on_neither_range_nor_memory_nor_threads);
    suite.both(random_tasks_are_accurate);
    suite.both(random_tasks_with_terrain_are_accurate);
}

fn energy(row: impl IntoIterator<Item = Complex32>) -> f64 {
    row.into_iter().map(|z| f64::from(z.re).powi(2) + f64::from(z.im).powi(2)).sum()
}

/// An echo through butterflies, with the pulses in the order of their distance from the direct method's.
struct Flown {
    echo: Vec<Complex32>,
    worst_first: Vec<(usize, f64)>,
    simulator: Simulator,
}

fn fly(backend: &Backend, task: &Task, tolerance: f64) -> Flown {
    let mut simulator =
        Simulator::favouring_butterflies(task, backend, &options(Method::Fast, tolerance)).unwrap();
    let echo = rows(&mut simulator, &[0, task.pulse_count()]);
    let direct = rfpc::simulate(task, backend, &options(Method::Direct, 1e-6)).unwrap();
    let error = |(found, direct): (&[Complex32], &[Complex32])| match energy(
        found.iter().zip(direct).map(|(a, b)| a - b),
    ) {
        0.0 => 0.0,
        distance => (distance / energy(direct.iter().copied())).sqrt(),
    };
    let errors = echo.chunks(task.freq_count()).zip(direct.chunks(task.freq_count())).map(error);
    let mut worst_first: Vec<_> = errors.enumerate().collect();
    worst_first.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    Flown { echo, worst_first, simulator }
}

/// The share of a table's pairs that was interpolated. The pulses that are farthest from the direct method's
/// are held against the reference.
#[track_caller]
fn share_of_table(backend: &Backend, case: &Case, tolerance: f64) -> f64 {
    let Flown { echo, worst_first, simulator } = fly(backend, &task(case), tolerance);
    for &(pulse, _) in &worst_first[..12] {
        let error = case.pulse(pulse, 1).error(&echo[pulse * case.freq_count..][..case.freq_count]);
        assert!(error < tolerance, "pulse {pulse} is off by {error:.2e}, with the tolerance {tolerance:e}");
    }
    let live = case.targets.iter().filter(|target| target.surface.is_none_or(|(_, class)| class != 3));
    simulator.work().interpolated_pairs as f64 / (case.pulses.len() * live.count()) as f64
}

/// The same for a terrain. Every pulse is held against the direct method, relative to its own norm. That asks
/// more than the tolerance does where speckle fades, so those that fail it, and the worst in any case, are
/// held against the sum in f64 at twice as many samples as they have.
#[track_caller]
fn share_of_terrain(backend: &Backend, task: &Task, tolerance: f64) -> f64 {
    let Flown { worst_first, mut simulator, .. } = fly(backend, task, tolerance);
    let share =
        simulator.work().interpolated_pairs as f64 / (task.pulse_count() as f64 * task.target_count() as f64);
    let passed = worst_first.iter().position(|&(_, error)| error < tolerance).expect("some pulse passes");
    for &(pulse, _) in &worst_first[..passed.max(1)] {
        simulator.keep_samples(2 * task.freq_count());
        rows(&mut simulator, &[pulse, pulse + 1]);
        let error = simulator.verify().unwrap().unwrap().rms_error;
        assert!(error < tolerance, "pulse {pulse} is off by {error:.2e}, with the tolerance {tolerance:e}");
    }
    share
}

/// Sways a track by 2 cm, and rounds it to 0.1 mm.
fn logged(i: usize, at: DVec3) -> DVec3 {
    let sway = 0.02 * DVec3::new((i as f64 / 67.0).sin(), 0.0, (i as f64 / 40.0).cos());
    ((at + sway) * 1e4).round() / 1e4
}

fn it_serves_every_antenna_and_tolerance(backend: &Backend) {
    let plain = spotlight(orbit(1100), 45, 3000);
    for tolerance in [3e-6, 1e-5, 1e-2] {
        assert_eq!(share_of_table(backend, &plain, tolerance), 1.0);
    }
    for (i, beam) in beams(0.006).into_iter().enumerate() {
        let mut case = Case { beam: Some(beam), field: i % 2 == 0, ..plain.clone() };
        // A table is smooth only within a cell, away from the boresight.
        let aside = DVec3::new(-2e3, 700.0, 0.0);
        case.pulses.iter_mut().for_each(|(at, axes)| *axes = pointing((*at).into(), aside, DVec3::Y));
        assert!(share_of_table(backend, &case, 1e-5) > 0.5);
    }
    // One frequency has a single range cell, and 5,000 have a period that is no power of two.
    for freq_count in [1, 5000] {
        assert!(share_of_table(backend, &spotlight(orbit(300), freq_count, 500), 1e-5) > 0.9);
    }
}

fn it_serves_a_navigation_log(backend: &Backend) {
    let mut case = spotlight(flight(2000, 0.02).enumerate().map(|(i, at)| logged(i, at)), 40, 3000);
    assert!(share_of_table(backend, &case, 1e-5) > 0.99);

    // The axes are rounded too, and the airframe shakes by a tenth of a degree.
    let rng = &mut Rng::with_seed(1);
    case.beam = Some(Beam::Aperture { length: 0.3, height: 0.15 });
    for axis in case.pulses.iter_mut().flat_map(|(_, axes)| axes) {
        *axis = (((DVec3::from(*axis) + 1.7e-3 * in_cube(rng)) * 1e4).round() / 1e4).into();
    }
    assert!(share_of_table(backend, &case, 1e-5) > 0.99);
}

/// A radar over hills that cast shadows, whose DEM is in `folder`.
struct Flyover {
    radar: Radar,
    pulses: Vec<Pulse>,
    terrain: Terrain,
    antenna: Option<Antenna>,
    gate_m: [f64; 2],
    amplitude: Amplitude,
}

impl Flyover {
    /// A stripmap from the west, of `half_m` on each side of the origin, with so many cells along a side.
    fn new(folder: &Folder, track: impl Iterator<Item = DVec3>, half_m: f64, cells: usize) -> Self {
        let waves = |x: f64, y: f64| {
            let wave = |i: i32| {
                let (length_m, angle) = (half_m / 1.9f64.powi(i), 2.4 * f64::from(i));
                0.04 * length_m * (TAU * (x * angle.cos() + y * angle.sin()) / length_m + f64::from(i)).sin()
            };
            (0..5).map(wave).sum()
        };
        folder.write("dem.tif", GeoTiff::square(150, half_m / 60.0, waves).bytes());
        let mut terrain = Terrain::new(folder.path("dem.tif"), 2.0 * half_m / cells as f64);
        terrain.extent = Some(Extent::new([-half_m, half_m], [-half_m, half_m]));
        let abeam =
            |at: DVec3| Pulse::at(at).with_axes(pointing(at, DVec3::Y * at.y, DVec3::Y).map(DVec3::from));
        Self {
            radar: Radar {
                start_freq_hz: 1.25e9,
                step_freq_hz: LIGHT / (5.0 * half_m),
                freq_count: 48,
                power_w: 1e3,
            },
            pulses: track.map(abeam).collect(),
            terrain,
            antenna: None,
            gate_m: [0.0, f64::INFINITY],
            amplitude: Amplitude::Field,
        }
    }

    fn task(&self) -> Task {
        self.builder().build().unwrap()
    }

    fn builder(&self) -> TaskBuilder {
        let builder = Task::builder(self.radar, Reference::Point(DVec3::ZERO))
            .origin(0.0, 0.0, 0.0)
            .amplitude(self.amplitude)
            .gate_m(self.gate_m[0]..=self.gate_m[1])
            .class(1, [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0])
            .pulses(self.pulses.clone())
            .terrain(self.terrain.clone());
        self.antenna.clone().into_iter().fold(builder, |builder, antenna| builder.antenna(antenna))
    }
}

/// A straight track at a grazing angle of 18 degrees, 1 km from the origin.
fn low_pass(count: usize, length_m: f64) -> impl Iterator<Item = DVec3> {
    (0..count).map(move |i| DVec3::new(-950.0, length_m * (i as f64 / count as f64 - 0.5), 310.0))
}

fn it_serves_the_shadows_of_two_antennas(backend: &Backend) {
    let folder = Folder::new();
    let mut flyover = Flyover::new(&folder, low_pass(300, 90.0), 15.0, 70);
    (0..).zip(&mut flyover.pulses).for_each(|(i, pulse)| pulse.time_s = Some(f64::from(i) / 300.0));
    let opposite = Vec::from_iter(low_pass(300, 40.0).map(|at| Pulse::at(at.with_x(700.0))));
    let builder =
        flyover.builder().channel(Channel::new("east").with_pulses(opposite)).timing(Timing::Continuous);
    let share = share_of_terrain(backend, &builder.build().unwrap(), 1e-5);
    // Less is seen from both sides than from one.
    let alone = share_of_terrain(backend, &flyover.task(), 1e-5);
    assert!(0.1 < share && share < 0.9 * alone, "{share}, {alone}");
}

fn it_serves_turning_shadows(backend: &Backend) {
    let folder = Folder::new();
    let mut flyover =
        Flyover::new(&folder, low_pass(700, 200.0).enumerate().map(|(i, at)| logged(i, at)), 15.0, 140);
    // That is 11 aspects, and then more than are lit at once.
    for step_deg in [1.0, 0.1] {
        flyover.terrain.look_step_deg = step_deg;
        let share = share_of_terrain(backend, &flyover.task(), 1e-5);
        assert!(share > 0.5 && share < 0.95, "{share}");
    }
}

/// First the ground is stretched by a tenth, and then it is torn apart by a quarter of its width.
fn it_serves_displaced_ground(backend: &Backend) {
    let folder = Folder::new();
    let mut flyover = Flyover::new(&folder, low_pass(700, 100.0), 15.0, 140);
    let file = Some(GroundMap::Grid(folder.path("slip.tif")));
    (flyover.terrain.displacement.east_m, flyover.terrain.displacement.north_m) = (file.clone(), file);
    (flyover.terrain.pass, flyover.terrain.coherence) = (Some(1), Some(GroundMap::Uniform(0.5)));
    for (strain, tear_m) in [(0.1, 0.0), (0.0, 4.0)] {
        let slip = |x: f64, y: f64| 30.0 + strain * x + tear_m * (x + 0.3 * y).signum();
        folder.write("slip.tif", GeoTiff::square(100, 0.4, slip).bytes());
        let share = share_of_terrain(backend, &flyover.task(), 1e-5);
        assert!(share > 0.5, "{share}");
    }
}

fn what_is_not_smooth_waits_for_a_higher_level(backend: &Backend) {
    let smooth = spotlight(flight(1500, 0.05), 32, 3000);
    let gated = share_of_table(backend, &Case { gate: [4950.0, 5040.0], ..smooth.clone() }, 1e-5);
    assert!(gated > 0.4 && gated < 0.7, "{gated}");

    let (mut case, rng) = (smooth.clone(), &mut Rng::with_seed(5));
    for target in case.targets.iter_mut().step_by(10) {
        target.surface = Some(([600.0, between(rng, -9e3, 9e3), 800.0], 0));
    }
    let turning = share_of_table(backend, &case, 1e-5);
    assert!(turning > 0.9 && turning < 0.99, "{turning}");

    // A mast stands on flat ground. Its tile is taller than any that the planner's sample has seen.
    let folder = Folder::new();
    let mut flyover = Flyover::new(&folder, low_pass(600, 100.0), 20.0, 260);
    folder.write(
        "dem.tif",
        GeoTiff::square(200, 0.25, |x, y| if x.hypot(y - 3.0) < 0.3 { 30.0 } else { 0.0 }).bytes(),
    );
    (flyover.terrain.shadows, flyover.radar.freq_count) = (false, 16);
    assert!(share_of_terrain(backend, &flyover.task(), 1e-5) > 0.9);
}

/// Within a degree of normal incidence, the backscatter's polynomials lie so close that the rounding of a cosine
/// can decide which is nearest, and the first few hold nowhere.
fn no_facet_is_lost_near_normal_incidence(backend: &Backend) {
    let (mut case, rng) = (spotlight(flight(256, 0.001), 8, 20_000), &mut Rng::with_seed(6));
    let antenna = DVec3::from(case.pulses[128].0);
    for target in &mut case.targets {
        let normal = (antenna - DVec3::from(target.position)).normalize() + 0.01 * in_cube(rng);
        target.surface = Some((normal.into(), 0));
    }
    assert!(share_of_table(backend, &case, 1e-5) > 0.2);
    assert_both_accurate(backend, &case);
}

/// The echo falls by 50 dB from the middle of the track to its ends, and by 100 dB under the power law.
fn a_beam_that_leaves_the_scene_keeps_its_accuracy(backend: &Backend) {
    let folder = Folder::new();
    let mut flyover = Flyover::new(&folder, low_pass(900, 300.0), 40.0, 100);
    let antenna = Antenna::new(rfpc::Beam::Aperture { length_m: 8.0, height_m: 0.5 });
    (flyover.terrain.shadows, flyover.antenna) = (false, Some(antenna));
    assert!(share_of_terrain(backend, &flyover.task(), 1e-5) > 0.7);
    flyover.amplitude = Amplitude::Power;
    assert!(share_of_terrain(backend, &flyover.task(), 1e-5) > 0.7);
    flyover.antenna =
        Some(Antenna::new(rfpc::Beam::Aperture { length_m: 1.5, height_m: 0.5 }).with_cutoff_db(-12.0));
    let cut_off = share_of_terrain(backend, &flyover.task(), 1e-5);
    assert!(cut_off > 0.1 && cut_off < 0.6, "{cut_off}");
}

fn weak_pulses_are_done_again(backend: &Backend) {
    // One target outshines all that the planner samples, and the antenna's nulls pass over it.
    let mut case = spotlight(flight(1024, 0.3), 16, 3000);
    case.targets[1234] = Target { position: [3.0, 0.0, 0.0], size: 1e14, phase: 0.0, surface: None };
    case.beam = Some(Beam::Aperture { length: 3.0, height: 0.2 });
    let axes = case.pulses[512].1;
    case.pulses.iter_mut().for_each(|pulse| pulse.1 = axes);
    assert!(share_of_table(backend, &case, 1e-5) > 0.9);

    // Targets at random places that are all in phase at one pulse.
    let mut case = spotlight(orbit(1024), 8, 30_000);
    let antenna = DVec3::from(case.pulses[500].0);
    case.step_hz /= 1e3;
    for target in &mut case.targets {
        target.phase =
            4.0 * PI * case.start_hz / LIGHT * (antenna.distance(target.position.into()) - antenna.length());
    }
    assert!(share_of_table(backend, &case, 1e-5) > 0.9);
}

/// Its track is too rough for the strips, so only a butterfly can interpolate.
fn a_large_terrain_takes_it_unasked(backend: &Backend) {
    let (folder, cells) = (Folder::new(), if matches!(backend, Backend::Cpu) { 400 } else { 2500 });
    let flyover =
        Flyover::new(&folder, low_pass(4500, 60.0).enumerate().map(|(i, at)| logged(i, at)), 30.0, cells);
    let (task, options) = (flyover.task(), Options::default());
    let mut simulator = Simulator::new(&task, backend, &options).unwrap();
    simulator.keep_samples(12);
    rows(&mut simulator, &[0, 4500]);
    assert!(simulator.work().interpolated_pairs > task.target_count() * 4500 / 2);
    assert!(simulator.verify().unwrap().unwrap().rms_error < options.tolerance / 3.0);
}

/// Ten billion scatterers, which would take hours, of which the gate and the beam leave some thousands.
fn ground_that_no_pulse_sees_is_never_made(backend: &Backend) {
    let folder = Folder::new();
    let mut flyover = Flyover::new(&folder, low_pass(300, 10.0), 500.0, 20_000);
    folder.write("dem.tif", GeoTiff::square(20, 300.0, |x, _| 0.001 * x).bytes());
    flyover.antenna =
        Some(Antenna::new(rfpc::Beam::Aperture { length_m: 40.0, height_m: 0.5 }).with_cutoff_db(-20.0));
    (flyover.gate_m, flyover.terrain.shadows, flyover.radar.freq_count) = ([999.0, 1000.0], false, 16);
    let [vast, small] = [2500.0, 12.0].map(|half_m| {
        flyover.terrain.extent = Some(Extent::new([-half_m, half_m], [-half_m, half_m]));
        rfpc::simulate(&flyover.task(), backend, &Options::default()).unwrap()
    });
    assert!(energy(vast.iter().zip(&small).map(|(a, b)| a - b)) < 1e-10 * energy(small.iter().copied()));
}

/// Two terrains take a step each, and a cancel between them must keep the first.
fn a_job_that_is_cancelled_goes_on_to_the_same_bits(backend: &Backend) {
    let (folder, cells) = (Folder::new(), if matches!(backend, Backend::Cpu) { 300 } else { 2500 });
    let track = low_pass(4000, 60.0).enumerate().map(|(i, at)| logged(i, at));
    let flyover = Flyover::new(&folder, track, 30.0, cells);
    let task = flyover.builder().terrain(flyover.terrain.clone()).build().unwrap();
    let mut job = Job::new(&task, backend, [folder.path("echo.npy")]);
    let pairs = |job: &Job| job.run(&Monitor::default()).unwrap().work[0].interpolated_pairs;
    let (all, expected) = (pairs(&job), folder.read("echo.npy"));

    job.checkpointing = Checkpointing::Resume;
    let switch = Monitor::default();
    let monitor = switch.clone().on_progress(move |done, total| {
        (2 * done + 2 >= total).then(|| switch.cancel());
    });
    assert!(matches!(job.run(&monitor), Err(Error::Cancelled)));
    assert!(all > 0 && 2 * pairs(&job) == all && folder.read("echo.npy") == expected);
}

fn its_bits_depend_on_neither_range_nor_memory_nor_threads(backend: &Backend) {
    let folder = Folder::new();
    let mut flyover = Flyover::new(&folder, low_pass(1300, 150.0), 30.0, 270);
    flyover.antenna = Some(Antenna::new(rfpc::Beam::Aperture { length_m: 4.0, height_m: 0.5 }));
    let task = flyover.task();
    let simulator = |memory_bytes| {
        let mut options = options(Method::Fast, 1e-5);
        options.memory_bytes = memory_bytes;
        Simulator::favouring_butterflies(&task, backend, &options)
    };
    let mut ample = simulator(None).unwrap();
    let echo = rows(&mut ample, &[0, 1300]);
    let pairs = ample.work().interpolated_pairs;
    assert!(pairs > 0 && echo == rows(&mut ample, &[0, 1, 777, 1299, 1300]));
    assert_eq!(ample.work().interpolated_pairs, 2 * pairs);

    let refusal = simulator(Some(1)).err().unwrap().to_string();
    let least: u64 = refusal.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let mut tight = simulator(Some(least + 900_000)).unwrap();
    let three_threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(echo == three_threads.install(|| rows(&mut tight, &[0, 1300])));
}

/// Tries so many seeds, or `RADIANT_HUNT` of them, and wants over `least_share` of them to be interpolated.
pub fn hunt(count: u64, least_share: f64, share: impl Fn(&mut Rng, f64) -> f64) {
    let count = std::env::var("RADIANT_HUNT").map_or(count, |count| count.parse().unwrap());
    let is_interpolated = |&seed: &u64| {
        let rng = &mut Rng::with_seed(seed);
        let tolerance = [3e-6, 1e-5, 1e-5, 1e-3][rng.usize(..4)];
        catch_unwind(AssertUnwindSafe(|| share(rng, tolerance))).unwrap_or_else(|_| panic!("seed {seed}"))
            > 0.0
    };
    let interpolated = (0..count).filter(is_interpolated).count() as u64;
    assert!(
        interpolated as f64 > least_share * count as f64,
        "only {interpolated} of {count} tasks were interpolated"
    );
}

pub fn decades(rng: &mut Rng, low: f64, high: f64) -> f64 {
    10f64.powf(between(rng, low, high))
}

fn random_tasks_are_accurate(backend: &Backend) {
    hunt(16, 0.5, |rng, tolerance| {
        let mut case = random_case(rng, 1500);
        let (jitter_m, shake) = (LIGHT / case.start_hz * decades(rng, -8.0, -1.0), decades(rng, -10.0, -3.0));
        for (at, axes) in &mut case.pulses {
            *at = (DVec3::from(*at) + jitter_m * in_cube(rng)).into();
            *axes = axes.map(|axis| (DVec3::from(axis) + shake * in_cube(rng)).into());
        }
        share_of_table(backend, &case, tolerance)
    });
}

fn random_tasks_with_terrain_are_accurate(backend: &Backend) {
    hunt(8, 0.5, |rng, tolerance| {
        let (range_m, wavelength_m, count) =
            (decades(rng, 2.0, 6.0), decades(rng, -1.6, 0.0), rng.usize(300..900));
        let half_m = (range_m * decades(rng, -2.5, -0.6)).min(wavelength_m * decades(rng, 2.0, 3.3));
        let turn_rad = (wavelength_m / half_m * decades(rng, 0.5, 2.3)).min(1.0);
        let (heading, grazing, is_circle) = (between(rng, 0.0, TAU), between(rng, 0.15, 0.9), rng.bool());
        let (sway_m, jitter_m, cycles) = (
            wavelength_m * decades(rng, -4.0, 0.0),
            wavelength_m * decades(rng, -8.0, -2.0),
            decades(rng, 0.0, 1.3),
        );
        let position = |i: usize| {
            let t = i as f64 / count as f64 - 0.5;
            let (sin, cos) = if is_circle { (turn_rad * t).sin_cos() } else { (turn_rad * t, 1.0) };
            let flat = glam::DVec2::from_angle(heading).rotate(glam::DVec2::new(-cos, sin)) * grazing.cos();
            let sway = DVec3::new((TAU * cycles * t).sin(), 0.0, (9.0 * cycles * t).cos());
            flat.extend(grazing.sin()) * range_m + sway_m * sway + jitter_m * in_cube(rng)
        };
        let (track, folder) = (Vec::from_iter((0..count).map(position)), Folder::new());
        let mut flyover = Flyover::new(&folder, track.iter().copied(), half_m, rng.usize(60..170));

        let freq_count = rng.usize(24..80);
        let (start_freq_hz, bandwidth) = (LIGHT / wavelength_m, decades(rng, -3.0, -0.2));
        flyover.radar = Radar {
            start_freq_hz,
            step_freq_hz: start_freq_hz * bandwidth / freq_count as f64,
            freq_count,
            power_w: 1.0,
        };
        (flyover.terrain.seed, flyover.terrain.shadows) = (rng.u64(..), rng.u8(..5) > 0);
        flyover.terrain.look_step_deg = turn_rad.to_degrees() * decades(rng, -1.6, 0.3);
        flyover.amplitude = if rng.u8(..4) == 0 { Amplitude::Power } else { Amplitude::Field };
        if rng.u8(..3) == 0 {
            flyover.gate_m = [range_m - half_m * rng.f64(), range_m + half_m * rng.f64()];
        }
        if rng.bool() {
            let length_m = wavelength_m / (turn_rad + half_m / range_m) * decades(rng, -0.5, 0.7);
            let antenna = Antenna::new(match rng.bool() {
                true => rfpc::Beam::Aperture { length_m, height_m: length_m / 3.0 },
                false => rfpc::Beam::Sinc { max_gain_db: 20.0, weight: 2.0 * length_m / wavelength_m },
            });
            flyover.antenna = Some(if rng.u8(..3) == 0 {
                antenna.with_cutoff_db(between(rng, -40.0, -6.0))
            } else {
                antenna
            });
            let axes = pointing(track[count / 2], DVec3::ZERO, track[count - 1] - track[0]).map(DVec3::from);
            flyover.pulses.iter_mut().for_each(|pulse| pulse.axes = Some(axes));
        }
        // A third have a second antenna, and a third fly on while their pulses are away.
        let prf_hz = count as f64 * (range_m / 100.0).min(7e3) / (turn_rad * range_m);
        (0..).zip(&mut flyover.pulses).for_each(|(i, pulse)| pulse.time_s = Some(f64::from(i) / prf_hz));
        let (turn, mut builder) = (glam::DQuat::from_rotation_z(between(rng, -2.0, 2.0)), flyover.builder());
        if rng.u8(..3) == 0 {
            let moves = rng.bool();
            let receiver = |i: usize| {
                let pulse = flyover.pulses[if moves { i } else { count / 2 }];
                Pulse::at(turn * pulse.position).with_axes(pulse.axes.unwrap().map(|axis| turn * axis))
            };
            builder =
                builder.channel(Channel::new("other").with_pulses(Vec::from_iter((0..count).map(receiver))));
        }
        let timing =
            if rng.u8(..3) == 0 && prf_hz * jitter_m < 1e3 { Timing::Continuous } else { Timing::StopAndGo };
        share_of_terrain(backend, &builder.timing(timing).build().unwrap(), tolerance)
    });
}
