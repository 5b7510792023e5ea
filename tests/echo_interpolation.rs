//! Interpolation between pulses: that it serves real work, and a hunt for tasks on which it is wrong.

use crate::echo_case::{pointing, task};
use crate::echo_scenes::*;
use crate::reference::echo::{Case, LIGHT, Target};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::rfpc::{Method, Simulator};
use radiant::{Backend, DVec3};
use std::f64::consts::PI;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn register(suite: &mut Suite) {
    suite.both(it_serves_orbits_circles_and_antennas);
    suite.both(it_leaves_out_what_is_not_smooth);
    suite.both(a_flash_spoils_no_other_pulse);
    suite.both(its_bits_do_not_depend_on_the_range);
    suite.both(random_tasks_are_accurate);
}

/// Enough targets for it to pay.
fn many(backend: &Backend) -> usize {
    if matches!(backend, Backend::Cpu) { 6_000 } else { 60_000 }
}

/// The share of the pairs that was interpolated, of an echo that is accurate.
#[track_caller]
fn share(backend: &Backend, case: &Case, tolerance: f64) -> f64 {
    let work = assert_accurate(backend, case, &options(Method::Fast, tolerance));
    // A quarter of the facets are of the class that adds nothing.
    let live = case.targets.iter().filter(|target| target.surface.is_none_or(|(_, class)| class != 3));
    work.interpolated_pairs as f64 / (case.pulses.len() * live.count()) as f64
}

fn it_serves_orbits_circles_and_antennas(backend: &Backend) {
    let from_orbit = spotlight(orbit(2101), 45, many(backend));
    assert_eq!(share(backend, &from_orbit, 1e-5), 1.0);
    assert_eq!(share(backend, &from_orbit, 1e-6), 1.0);
    let arc = (0..1500).map(|i| i as f64 * 1e-5).map(|a| DVec3::new(4e3 * a.cos(), 4e3 * a.sin(), 3e3));
    assert!(share(backend, &spotlight(arc, 45, many(backend)), 1e-5) > 0.9);
    let beam = Some(beams(0.006)[3].clone());
    let mut case = Case { beam, ..from_orbit.clone() };
    // A table is smooth only within a cell, away from the boresight.
    let aside = DVec3::new(-2e3, 700.0, 0.0);
    case.pulses.iter_mut().for_each(|(at, axes)| *axes = pointing((*at).into(), aside, DVec3::Y));
    assert!(share(backend, &case, 1e-5) > 0.5);
    for beam in beams(0.006).into_iter().take(2) {
        let mut case = Case { beam: Some(beam), ..from_orbit.clone() };
        assert_eq!(share(backend, &case, 1e-5), 1.0);
        let axes = case.pulses[1000].1;
        case.pulses.iter_mut().for_each(|pulse| pulse.1 = axes);
        assert!(share(backend, &case, 1e-5) > 0.9);
    }
}

fn it_leaves_out_what_is_not_smooth(backend: &Backend) {
    let smooth = spotlight(orbit(1500), 32, many(backend));
    let range = DVec3::from(smooth.pulses[750].0).length();
    let gated = share(backend, &Case { gate: [range - 40.0, range + 45.0], ..smooth.clone() }, 1e-5);
    assert!(gated > 0.6 && gated < 0.9, "{gated}");

    let (mut case, rng) = (smooth.clone(), &mut Rng::with_seed(5));
    for target in case.targets.iter_mut().step_by(50) {
        target.surface = Some(([600.0, between(rng, -900.0, 900.0), 360.0], 0));
    }
    let turning = share(backend, &case, 1e-5);
    assert!(turning > 0.9 && turning < 0.99, "{turning}");

    // One pulse a millimetre off the track, and then all of them.
    let mut case = smooth;
    case.pulses[0].0[1] += 1e-3;
    let kinked = share(backend, &case, 1e-5);
    assert!(kinked > 0.4 && kinked < 1.0, "{kinked}");
    case.pulses.iter_mut().for_each(|(at, _)| *at = (DVec3::from(*at) + 1e-3 * in_cube(rng)).into());
    assert_eq!(share(backend, &case, 1e-5), 0.0);
}

/// A line of targets that are in phase at one pulse, and cancel at most others.
fn a_flash_spoils_no_other_pulse(backend: &Backend) {
    let (mut case, count) = (spotlight(orbit(1024), 8, 0), 20 * many(backend));
    let antenna = DVec3::from(case.pulses[500].0);
    let target = |i: usize| {
        let position = DVec3::Y * (300.0 * i as f64 / count as f64);
        let phase = 4.0 * PI * case.start_hz / LIGHT * (position.distance(antenna) - antenna.length());
        Target {
            position: position.into(),
            size: (PI * i as f64 / count as f64).sin().powi(4),
            phase,
            surface: None,
        }
    };
    case.targets = (0..count).map(target).collect();
    share(backend, &case, 1e-5);
}

fn its_bits_do_not_depend_on_the_range(backend: &Backend) {
    let case = spotlight(orbit(5700), 40, many(backend));
    let mut simulator = Simulator::new(&task(&case), backend, &options(Method::Fast, 1e-5)).unwrap();
    let echo = rows(&mut simulator, &[0, 5700]);
    assert!(simulator.work().interpolated_pairs > 0);
    assert!(echo == rows(&mut simulator, &[0, 1, 777, 4097, 5699, 5700]));
}

/// `RADIANT_HUNT=N cargo test random_tasks` tries N tasks.
fn random_tasks_are_accurate(backend: &Backend) {
    let count = std::env::var("RADIANT_HUNT").map_or(24, |count| count.parse().unwrap());
    let mut interpolated = 0;
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let tolerance = [1e-6, 1e-5, 1e-5, 1e-3][rng.usize(..4)];
        let case = random_case(rng, many(backend));
        let share = catch_unwind(AssertUnwindSafe(|| share(backend, &case, tolerance)));
        interpolated += u64::from(share.unwrap_or_else(|_| panic!("seed {seed}")) > 0.0);
    }
    assert!(3 * interpolated > count, "only {interpolated} of {count} tasks were interpolated");
}

pub fn random_case(rng: &mut Rng, targets: usize) -> Case {
    let decades = |rng: &mut Rng, low: f64, high: f64| 10f64.powf(between(rng, low, high));
    let (range, wavelength) = (decades(rng, 2.5, 6.0), decades(rng, -1.8, 0.0));
    let half_m = range * decades(rng, -4.0, -1.3);
    // From well under one strip to dozens.
    let reach_m =
        (range * range * wavelength / half_m * decades(rng, -0.5, 2.0)).min(0.1 * range * range) / range;

    let middle = (in_cube(rng) + 1.3 * DVec3::Z).normalize() * range;
    let along = in_cube(rng).with_z(0.0).normalize();
    let (bend, wobble) = (in_cube(rng) * decades(rng, -4.0, 0.0), in_cube(rng) * decades(rng, -14.0, -2.0));
    let (cycles, count) = (decades(rng, -0.5, 1.5), rng.usize(600..2500));
    let track = (0..count).map(|i| {
        let t = 2.0 * i as f64 / count as f64 - 1.0;
        middle + reach_m * (along * t + bend * t * t + wobble * (cycles * t).sin())
    });
    let mut case = spotlight(track.collect::<Vec<_>>().into_iter(), rng.usize(1..40), 0);
    case.start_hz = LIGHT / wavelength;
    case.step_hz = case.start_hz * decades(rng, -4.0, -1.5);
    (case.field, case.targets) = (rng.bool(), clutter(rng, targets, half_m));
    if rng.bool() {
        // One target outshines the rest from a corner, where the interpolation is at its worst.
        let position = (in_cube(rng).signum() * DVec3::new(half_m, half_m, half_m / 20.0)).into();
        case.targets[0] = Target { position, size: 1e6, phase: 0.0, surface: None };
    }
    if rng.u8(..3) == 0 {
        case.gate = [range - half_m * rng.f64(), range + reach_m + half_m * rng.f64()];
    }
    if rng.bool() {
        let width_rad = (half_m + reach_m) / range * decades(rng, -0.5, 1.0);
        case.beam = Some(beams((width_rad * 0.03 / wavelength).clamp(1e-4, 0.3))[rng.usize(..4)].clone());
        case.cutoff_db = rng.bool().then(|| between(rng, -30.0, -3.0));
        let sliding = [0.0, 0.4, 1.0][rng.usize(..3)];
        for (at, axes) in &mut case.pulses {
            *axes = pointing((*at).into(), (DVec3::from(*at) - middle) * sliding, along);
        }
    }
    case
}
