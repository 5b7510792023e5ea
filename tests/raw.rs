//! Raw samples against the plain sum in time, and a hunt for tasks on which they are wrong.

use crate::butterfly::{decades, hunt};
use crate::echo_scenes::{options, rows};
use crate::raw_scenes::*;
use crate::reference::echo::LIGHT;
use crate::reference::raw::{Flight, Point, Scene};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::rfpc::{
    Group, Line, Method, Motion, Nadir, Options, Orbit, RawPlan, Side, Simulator, Sweep, Target, Task,
    Waveform, simulate,
};
use radiant::{Backend, Complex32, DVec3};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.both(chirps_from_orbit_follow_the_motion_within_a_pulse);
    suite.both(a_squinted_or_undersampled_doppler_is_the_true_one);
    suite.both(a_sweep_is_dechirped_with_its_doppler_and_its_video_phase);
    suite.both(beat_frequencies_beyond_the_sample_rate_fold);
    suite.both(echoes_that_are_cut_by_the_window_or_miss_it_do_not_wrap_round);
    suite.both(other_pulses_and_the_nadir_are_heard);
    suite.both(the_targets_that_bound_an_order_are_in_its_gate);
    suite.both(the_nadir_follows_the_antenna);
    suite.both(uneven_pulses_move_their_ambiguities);
    suite.both(a_platform_is_deaf_while_it_transmits);
    suite.both(paths_and_bodies_move_within_a_pulse);
    suite.both(butterflies_serve_raw_samples);
    suite.both(random_raw_tasks_are_accurate);
    suite.plain(one_bright_target_among_many_sets_the_instants);
    suite.plain(echoes_of_which_only_an_end_is_heard_get_more_instants);
    suite.plain(verifying_finds_the_error_of_too_few_instants);
}

/// Holds some rows to a tolerance, each against its own norm or a tenth of the r.m.s. row's. Returns the largest
/// error.
#[track_caller]
fn assert_rows(scene: &Scene, samples: &[Complex32], tolerance: f64) -> f64 {
    let (pulses, count) = (scene.times.len(), samples.len() / scene.times.len());
    let mean = samples.iter().map(|sample| f64::from(sample.norm()).powi(2)).sum::<f64>() / pulses as f64;
    let mut worst = 0.0;
    for pulse in [0, pulses / 3, pulses / 2, pulses - 1] {
        let (found, exact) = (&samples[pulse * count..][..count], scene.row(pulse, count));
        let raised = (0.01 * mean / exact.iter().map(|sample| sample.norm_sqr()).sum::<f64>()).max(1.0);
        let error =
            |[error, energy]: [f64; 2]| if error == 0.0 { 0.0 } else { (error / (energy * raised)).sqrt() };
        let plain = scene.energies(found, &exact, |_| 1.0);
        assert!(
            error(plain) < tolerance.max(1e-2),
            "pulse {pulse} is off by {:.2e}: {scene:?}",
            error(plain)
        );
        // A gap has sharp edges, which no taper hides.
        if !(0..count).any(|sample| scene.is_blank(pulse, sample)) {
            let tapered = error([scene.energies(found, &exact, |x| (PI * x).sin().powi(2))[0], plain[1]]);
            assert!(
                tapered < tolerance,
                "pulse {pulse} is off by {tapered:.2e}, with the tolerance {tolerance:e}: {scene:?}"
            );
        }
        worst = error(plain).max(worst);
    }
    worst
}

/// Holds a task to the default tolerance and to the tightest, and `verify` to the same. Returns the default's plan.
#[track_caller]
fn assert_accurate(backend: &Backend, scene: &Scene, task: impl Fn(f64) -> Task) -> RawPlan {
    let plans = [(1e-2, Method::Fast), (1e-4, Method::Direct)].map(|(tolerance, method)| {
        let mut simulator = Simulator::new(&task(tolerance), backend, &options(method, 1e-5)).unwrap();
        simulator.keep_samples(60);
        assert_rows(scene, &rows(&mut simulator, &[0, scene.times.len()]), tolerance);
        let verified = simulator.verify().unwrap().map_or(0.0, |found| found.rms_error);
        assert!(verified < tolerance, "verify finds {verified:.2e}, with the tolerance {tolerance:e}");
        simulator.raw_plan().unwrap()
    });
    plans[0].clone()
}

#[track_caller]
fn assert_scene(backend: &Backend, scene: &Scene) -> RawPlan {
    assert_accurate(backend, scene, |tolerance| {
        builder(scene, waveform(scene).with_motion_tolerance(tolerance)).build().unwrap()
    })
}

fn samples(backend: &Backend, scene: &Scene) -> Vec<Complex32> {
    simulate(&task(scene), backend, &Options::default()).unwrap()
}

/// How far some samples are from a scene's, in the middle row.
fn distance(samples: &[Complex32], scene: &Scene) -> f64 {
    let (pulse, count) = (scene.times.len() / 2, samples.len() / scene.times.len());
    let [error, energy] =
        scene.energies(&samples[pulse * count..][..count], &scene.row(pulse, count), |_| 1.0);
    (error / energy).sqrt()
}

fn chirps_from_orbit_follow_the_motion_within_a_pulse(backend: &Backend) {
    for waveform in ["up-chirp", "down-chirp"] {
        let scene = Scene { waveform, ..satellite(24) };
        assert_eq!(assert_scene(backend, &scene).orders, [0]);
        let still = Scene { continuous: false, ..scene.clone() };
        assert_eq!(assert_scene(backend, &still).instants, 1);
        assert!(distance(&samples(backend, &still), &scene) > 0.5);
    }
    // The band fills the sample rate, or a small part of it. The pulse is no whole number of samples long.
    for rate in [2e7, 2.013e7, 9.1e7] {
        assert_scene(backend, &Scene { rate, ..satellite(5) });
    }
    let receiver =
        Some(Flight([DVec3::new(-1e5, 3e5, 8.426e5), DVec3::new(500.0, -7400.0, 0.0), DVec3::Z * -8.0]));
    assert_scene(backend, &Scene { receiver, ..satellite(24) });
}

fn a_squinted_or_undersampled_doppler_is_the_true_one(backend: &Backend) {
    // A Doppler shift of 200 kHz turns four times in a pulse, but the whole scene shares it.
    let mut scene = Scene { centre: 9.6e9, points: three_points(300.0), ..satellite(24) };
    scene.transmitter.0[1] = DVec3::new(5200.0, 5400.0, 0.0);
    assert!(assert_scene(backend, &scene).instants <= 2);

    // It moves most of a narrow chirp out of the receiver's band.
    let narrow = Scene { bandwidth: 2.6e5, rate: 3e5, length: 2e-4, times: evenly(6, 100.0), ..scene };
    assert_rows(&narrow, &samples(backend, &narrow), 1e-2);

    // These shifts differ by many times the PRF, and so do those of the movers.
    let wide = Scene {
        points: [-3e4, 0.0, 4e4].map(|y| Point::at([0.0, y, 0.0])).into(),
        centre: 9.6e9,
        ..satellite(24)
    };
    let mut moving = Scene { centre: 9.6e9, ..satellite(24) };
    moving.points[1].velocity = DVec3::new(600.0, 0.0, -50.0);
    for scene in [wide, moving] {
        assert!(assert_scene(backend, &scene).instants > 3);
    }
}

fn a_sweep_is_dechirped_with_its_doppler_and_its_video_phase(backend: &Backend) {
    let mut scene = drone(40);
    scene.points[0].velocity = DVec3::new(9.0, 1.0, 0.0);
    assert!(assert_scene(backend, &scene).instants > 3);
    let still = Scene { continuous: false, ..scene.clone() };
    assert_scene(backend, &still);
    assert!(distance(&samples(backend, &still), &scene) > 0.3);

    // From an aircraft the delay is 6% of the sweep, and the video phase is a hundred turns.
    let transmitter = Flight([DVec3::new(-4e3, 500.0, 3e3), DVec3::Y * 90.0, DVec3::ZERO]);
    let far = Scene {
        transmitter,
        length: 5.5e-4,
        bandwidth: 1e8,
        rate: 1e6,
        swath: [4700.0, 5400.0],
        points: three_points(250.0),
        ..drone(12)
    };
    assert_scene(backend, &far);
    // From orbit it is a quarter of the sweep, and the acceleration takes many instants.
    let long = Scene {
        waveform: "fmcw",
        centre: 9.6e9,
        length: 0.024,
        rate: 4e3,
        times: evenly(5, 40.0),
        points: three_points(20.0),
        ..satellite(1)
    };
    assert!(assert_scene(backend, &long).instants > 10);
    // One point has only its acceleration to follow.
    assert_scene(
        backend,
        &Scene {
            points: vec![Point::at([-65.0, 0.0, 50.0])],
            length: 1e-2,
            times: evenly(9, 100.0),
            ..drone(1)
        },
    );
}

fn beat_frequencies_beyond_the_sample_rate_fold(backend: &Backend) {
    let mut scene = drone(8);
    scene.points.extend([[-75.0, 0.0, 50.0], [400.0, 30.0, 0.0]].map(|position| Point {
        rcs: 1e-4 * DVec3::from(position).distance(scene.transmitter.0[0]).powi(4) / 1e4,
        ..Point::at(position)
    }));
    assert!(assert_scene(backend, &scene).frequencies > 4 * 256);
}

fn echoes_that_are_cut_by_the_window_or_miss_it_do_not_wrap_round(backend: &Backend) {
    let mut scene = satellite(6);
    let outwards = -scene.transmitter.0[0].normalize();
    let beyond_m = [-9e3, -4.2e3, -3.9e3, -2e3, -1e3, 1e3, 2.5e3, 3.95e3, 4.1e3, 6e3, 2e4];
    scene.points = beyond_m.map(|m| Point { phase: m, ..Point::at(outwards * m) }).into();
    assert_eq!(assert_scene(backend, &scene).orders, [0]);

    scene.points = vec![Point::at(outwards * 2e4)];
    assert!(samples(backend, &scene).iter().all(|&sample| sample == Complex32::ZERO));
}

fn other_pulses_and_the_nadir_are_heard(backend: &Backend) {
    // The nadir is 180 km nearer than the origin, which is two pulse intervals.
    let mut scene = Scene { times: evenly(16, LIGHT / 180.2e3), swath: [899e3, 901e3], ..satellite(1) };
    let nadir = Point::at([-5.4e5, 0.0, 0.0]);
    scene.points.extend([nadir, ambiguous(&scene, 1.0), ambiguous(&scene, 3.004), ambiguous(&scene, 1.5)]);
    // A receiver that flies along has the same echoes, and no gaps.
    scene.receiver = Some(scene.transmitter);
    assert_eq!(assert_scene(backend, &scene).orders, [-2, 0, 1, 3]);

    // No later pulse lights the nadir for the last two windows.
    scene.points = vec![nadir];
    let (samples, count) = (samples(backend, &scene), task(&scene).sample_count());
    let is_lit =
        Vec::from_iter(samples.chunks(count).map(|row| row.iter().any(|&sample| sample != Complex32::ZERO)));
    assert_eq!(is_lit, Vec::from_iter((0..16).map(|pulse| pulse < 14)));
}

/// Nothing moves, so the bounds on their delays are the delays themselves.
fn the_targets_that_bound_an_order_are_in_its_gate(backend: &Backend) {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..12 {
        let mut scene = Scene { continuous: false, points: clutter(rng, 2, 1000.0), ..satellite(3) };
        scene.points.extend([ambiguous(&scene, 1.0), ambiguous(&scene, -1.0)]);
        scene.receiver = Some(scene.transmitter);
        assert_rows(&scene, &samples(backend, &scene), 1e-3);
    }
}

fn the_nadir_follows_the_antenna(backend: &Backend) {
    let mut scene =
        Scene { times: evenly(16, LIGHT / 180.2e3), points: three_points(1200.0), ..satellite(1) };
    scene.receiver = Some(scene.transmitter);
    let plain = scene.clone();
    scene.points.push(Point { velocity: DVec3::Y * 7500.0, rcs: 3.0, ..Point::at([-5.4e5, 0.0, 150.0]) });
    let with_nadir = |tolerance| {
        builder(&plain, waveform(&plain).with_motion_tolerance(tolerance)).nadir(Nadir::new(3.0, 150.0))
    };
    assert_eq!(
        assert_accurate(backend, &scene, |tolerance| with_nadir(tolerance).build().unwrap()).orders,
        [-2, 0]
    );

    // On the Earth its range is the altitude, less the ground's height.
    let orbit = Orbit::circular(7e5, 98.0, Side::Right, 35.0);
    let chirp = Waveform::new(Sweep::UpChirp, 5.4e9, 1e7, 1e-5, 1.2e7);
    let task =
        Task::raw_builder(chirp, 6.99e5..=7.01e5, DVec3::ZERO).origin(50.0, 10.0, 0.0).path(orbit, 9, 1000.0);
    let task = task.nadir(Nadir::new(1e9, 400.0)).build().unwrap();
    let (samples, count) = (simulate(&task, backend, &Options::default()).unwrap(), task.sample_count());
    let powers = samples[4 * count..][..count].iter().map(|sample| f64::from(sample.norm()).powi(2));
    let middle = powers.clone().zip(0..).map(|(power, sample)| power * f64::from(sample)).sum::<f64>()
        / powers.sum::<f64>();
    let range_m = (task.window_start_s().unwrap() + middle / 1.2e7) * LIGHT / 2.0;
    assert!((range_m - 699_600.0).abs() < 3.0, "{range_m}");
}

fn uneven_pulses_move_their_ambiguities(backend: &Backend) {
    let mut scene = satellite(30);
    scene.points.extend([ambiguous(&scene, 1.0), ambiguous(&scene, -1.0)]);
    let steady = scene.times.clone();
    // A staggered PRF, and then bursts.
    scene.times =
        steady.iter().enumerate().map(|(pulse, time)| time + 9e-6 * (pulse % 5).pow(2) as f64).collect();
    assert_eq!(assert_scene(backend, &scene).orders, [-1, 0, 1]);
    scene.times = steady.iter().enumerate().map(|(pulse, time)| time + 0.05 * (pulse / 5) as f64).collect();
    assert_eq!(assert_scene(backend, &scene).orders, [-1, 0, 1]);
}

fn a_platform_is_deaf_while_it_transmits(backend: &Backend) {
    // The tenth pulse after a window's own starts as the origin's echo has half arrived.
    let scene = Scene { times: evenly(30, 10.0 / (1.8e6 / LIGHT + 1.03e-5)), ..satellite(1) };
    assert_scene(backend, &scene);
    let (samples, count) = (samples(backend, &scene), task(&scene).sample_count());
    for (pulse, row) in samples.chunks(count).enumerate() {
        let blanks = Vec::from_iter((0..count).filter(|&sample| row[sample] == Complex32::ZERO));
        assert_eq!(blanks, Vec::from_iter((0..count).filter(|&sample| scene.is_blank(pulse, sample))));
        assert_eq!(blanks.len() > 300, pulse < 20);
    }
}

fn paths_and_bodies_move_within_a_pulse(backend: &Backend) {
    for mut scene in [Scene { centre: 9.6e9, ..satellite(12) }, drone(12)] {
        let (prf_hz, velocity) = (1.0 / (scene.times[1] - scene.times[0]), DVec3::new(8.0, -3.0, 0.5));
        scene.times = (0..12).map(|pulse| f64::from(pulse) / prf_hz).collect();
        scene.transmitter.0[2] = DVec3::ZERO;
        scene.points.iter_mut().for_each(|point| point.velocity = velocity);
        let targets =
            scene.points.iter().map(|point| Target::point(point.position, point.rcs).with_phase(point.phase));
        let body = Group::new(Vec::from_iter(targets)).with_motion(Motion::steady(velocity, DVec3::ZERO));
        assert_accurate(backend, &scene, |tolerance| {
            Task::raw_builder(
                waveform(&scene).with_motion_tolerance(tolerance),
                scene.swath[0]..=scene.swath[1],
                DVec3::ZERO,
            )
            .path(Line::starting_at(scene.transmitter.0[0], scene.transmitter.0[1]), 12, prf_hz)
            .group(body.clone())
            .build()
            .unwrap()
        });
    }
}

fn clutter(rng: &mut Rng, count: usize, reach_m: f64) -> Vec<Point> {
    let mut within = |most: f64| most * (2.0 * rng.f64() - 1.0);
    (0..count)
        .map(|_| Point { phase: within(PI), ..Point::at([within(reach_m), within(reach_m), 0.0]) })
        .collect()
}

fn butterflies_serve_raw_samples(backend: &Backend) {
    let rng = &mut Rng::with_seed(3);
    let scene = Scene {
        centre: 9.6e9,
        length: 8e-5,
        bandwidth: 2e6,
        rate: 2.5e6,
        swath: [899.8e3, 900.2e3],
        points: clutter(rng, 200, 300.0),
        ..satellite(400)
    };
    for scene in [scene, Scene { points: clutter(rng, 200, 6.0), ..drone(400) }] {
        let mut simulator =
            Simulator::favouring_butterflies(&task(&scene), backend, &options(Method::Fast, 1e-5)).unwrap();
        let all = rows(&mut simulator, &[0, 400]);
        assert_rows(&scene, &all, 1e-2);
        let plan = simulator.raw_plan().unwrap();
        assert!(
            plan.instants > 1 && simulator.work().interpolated_pairs > 400 * 100,
            "{plan:?} {:?}",
            simulator.work()
        );
        assert!(rows(&mut simulator, &[0, 1, 130, 399, 400]) == all);
    }
}

fn random_scene(rng: &mut Rng) -> Scene {
    let waveform = ["up-chirp", "down-chirp", "fmcw"][rng.usize(..3)];
    let (range, centre, cycles) = (decades(rng, 2.0, 6.0), decades(rng, 8.7, 10.5), decades(rng, 1.3, 2.6));
    let vector = |rng: &mut Rng| DVec3::from([0; 3].map(|_| 2.0 * rng.f64() - 1.0));
    let speed = range.sqrt() * (0.3 + 7.0 * rng.f64());
    let flight = |rng: &mut Rng| {
        Flight([
            (DVec3::new(-1.5, 0.0, 1.2) + 0.5 * vector(rng)).normalize() * range,
            (DVec3::Y + 0.3 * vector(rng)) * speed,
            5.0 * vector(rng),
        ])
    };
    let (transmitter, receiver) = (flight(rng), (rng.f64() < 0.3).then(|| flight(rng)));
    // A sweep is at least four times as long as the delay, and a chirp as long as half the scene, which limits that.
    let widest = if waveform == "fmcw" {
        LIGHT * LIGHT / (16.0 * centre * speed)
    } else {
        LIGHT * (range / (2.0 * centre * speed)).sqrt()
    };
    let reach = (range * decades(rng, -2.5, -0.7)).min(widest);
    // The Doppler shifts differ by up to about a cycle in a pulse.
    let longest = LIGHT / centre * range / (2.0 * speed * reach);
    let (length, bandwidth, rate, interval) = if waveform == "fmcw" {
        let length = (longest * decades(rng, -2.0, 0.0)).clamp(8.0 * range / LIGHT, 0.03);
        (
            length,
            (cycles * LIGHT / (4.0 * reach)).min(centre),
            cycles / length,
            length * (1.0 + rng.f64().powi(4)),
        )
    } else {
        let length = (longest * decades(rng, -2.0, 0.0))
            .min(8.0 * reach / LIGHT)
            .max(reach / LIGHT)
            .max(cycles / centre);
        let interval = (length + 2.0 * reach / LIGHT) * decades(rng, 0.2, 1.5);
        (length, cycles / length, cycles / length * (1.0 + 0.5 * rng.f64().powi(2)), interval)
    };
    let mover = f64::from(rng.f64() < 0.3) * 0.3 * speed * reach / range;
    let point = |rng: &mut Rng| Point {
        velocity: mover * vector(rng),
        rcs: decades(rng, -2.0, 1.0),
        phase: 6.0 * rng.f64(),
        ..Point::at(reach * vector(rng))
    };
    let points = (0..rng.usize(1..6)).map(|_| point(rng)).collect();
    let stagger = f64::from(rng.bool()) * 0.1 * (interval - length);
    let times =
        evenly(rng.usize(3..12), 1.0 / interval).iter().map(|time| time + stagger * rng.f64()).collect();
    // The targets are in the antenna's far field.
    let largest = (LIGHT / centre * range / 2.0).sqrt();
    let aperture = (receiver.is_none() && rng.bool()).then(|| {
        (
            [0; 2].map(|_| (LIGHT / centre * range / reach * (0.2 + rng.f64())).min(largest)),
            abeam(transmitter),
        )
    });
    let swath = [range - reach * (0.5 + rng.f64()), range + reach * (0.5 + rng.f64())];
    let mut scene = Scene {
        waveform,
        centre,
        bandwidth,
        length,
        rate,
        swath,
        times,
        continuous: rng.f64() < 0.9,
        transmitter,
        receiver,
        aperture,
        points,
    };
    // One echo lies in the window, and is not all in a gap, so that no row is judged by its ringing alone.
    scene.points[0] = Point { position: 0.2 * scene.points[0].position, rcs: 1.0, ..scene.points[0] };
    let delay = scene.wave(&scene.points[0], 0, 0.0).0;
    if waveform != "fmcw" && (delay - (delay / interval).round() * interval).abs() < 0.2 * length + stagger {
        scene.receiver.get_or_insert(transmitter);
    }
    if waveform != "fmcw" && rng.bool() {
        scene.points.push(ambiguous(&scene, rng.u8(1..3).into()));
    }
    scene
}

/// `RADIANT_HUNT=1000` tries that many.
fn random_raw_tasks_are_accurate(backend: &Backend) {
    hunt(12, 0.3, |rng, _| {
        let (scene, tolerance) = (random_scene(rng), decades(rng, -3.0, -2.0));
        let task = builder(&scene, waveform(&scene).with_motion_tolerance(tolerance)).build().unwrap();
        let mut simulator = Simulator::new(&task, backend, &Options::default()).unwrap();
        assert_rows(&scene, &rows(&mut simulator, &[0, scene.times.len()]), tolerance);
        (simulator.raw_plan().unwrap().instants - 1) as f64
    });
}

fn one_bright_target_among_many_sets_the_instants() {
    let mut scene =
        Scene { centre: 9.6e9, points: clutter(&mut Rng::with_seed(1), 300_000, 50.0), ..satellite(3) };
    let instants = |scene: &Scene| {
        Simulator::new(&task(scene), &Backend::Cpu, &Options::default()).unwrap().raw_plan().unwrap().instants
    };
    scene.points[123_457].position.y = 3e4;
    let faint = instants(&scene);
    scene.points[123_457].rcs = 1e6;
    assert!(faint <= 2 && instants(&scene) >= 3, "{faint} {}", instants(&scene));
}

fn echoes_of_which_only_an_end_is_heard_get_more_instants() {
    let mut gained = 0;
    for half_m in [400.0, 600.0, 900.0, 1400.0, 2000.0] {
        let [whole, cut] = [899e3, 902.4e3].map(|near_m| {
            let points = [-half_m, half_m].map(|y| Point::at([0.05 * y, y, 0.0])).into();
            let scene = Scene { points, swath: [near_m, near_m + 2e3], ..satellite(3) };
            let mut simulator = Simulator::new(&task(&scene), &Backend::Cpu, &Options::default()).unwrap();
            assert_rows(&scene, &rows(&mut simulator, &[0, 3]), 1e-2);
            simulator.raw_plan().unwrap().instants
        });
        gained += cut - whole;
    }
    assert!(gained > 0);
}

fn verifying_finds_the_error_of_too_few_instants() {
    for scene in [Scene { centre: 9.6e9, ..satellite(24) }, drone(24)] {
        let task = builder(&scene, waveform(&scene).with_motion_tolerance(0.1)).build().unwrap();
        let mut simulator = Simulator::new(&task, &Backend::Cpu, &Options::default()).unwrap();
        simulator.keep_samples(400);
        let error = assert_rows(&scene, &rows(&mut simulator, &[0, 24]), 0.1);
        let verified = simulator.verify().unwrap().unwrap().rms_error;
        assert!(error > 5e-3 && (0.5..2.0).contains(&(verified / error)), "{verified:e} {error:e}");
    }
}
