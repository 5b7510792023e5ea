//! Scenes for the tests of the echo, and their comparison with the reference.

use crate::echo_case::{pointing, task};
use crate::reference::echo::{Beam, Case, Table, Target};
use fastrand::Rng;
use radiant::rfpc::{Method, Options, Simulator, Work};
use radiant::{Backend, Complex32, DVec3};
use rayon::prelude::*;
use std::f64::consts::TAU;

/// Grass, a class whose terms cancel, one that is steep near the normal, and one that is absent.
const CLASSES: [[f64; 6]; 4] = [
    [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0],
    [2442.0, 12.0, 6.0, -2460.0, 0.05, -0.02],
    [-22.0, 28.0, 5.0, 1.0, 3.0, -0.5],
    [0.0; 6],
];

pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

pub fn in_cube(rng: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| between(rng, -1.0, 1.0)))
}

/// Rough ground and some points, within `half_m` of the origin.
pub fn clutter(rng: &mut Rng, count: usize, half_m: f64) -> Vec<Target> {
    let target = |_| Target {
        position: (in_cube(rng) * DVec3::new(half_m, half_m, half_m / 20.0)).into(),
        size: between(rng, 0.2, 2.0),
        phase: between(rng, -TAU, TAU),
        surface: (rng.u8(..8) > 0).then(|| ((in_cube(rng) * 0.3 + DVec3::Z * 2.0).into(), rng.usize(..4))),
    };
    (0..count).map(target).collect()
}

/// An X-band radar that points at the origin from each position, over 200 m of clutter.
pub fn spotlight(track: impl Iterator<Item = DVec3>, freq_count: usize, targets: usize) -> Case {
    Case {
        start_hz: 9.45e9,
        step_hz: 100e6 / freq_count as f64,
        freq_count,
        power_w: 1e3,
        reference: Err([0.0; 3]),
        gate: [0.0, f64::INFINITY],
        field: true,
        beam: None,
        cutoff_db: None,
        classes: CLASSES.into(),
        pulses: track.map(|at| (at.into(), pointing(at, DVec3::ZERO, DVec3::new(0.1, 1.0, 0.0)))).collect(),
        targets: clutter(&mut Rng::with_seed(targets as u64), targets, 100.0),
    }
}

/// A curved track 700 km from the origin, with 2 m between pulses.
pub fn orbit(count: usize) -> impl Iterator<Item = DVec3> {
    (0..count).map(move |i| {
        let angle = (i as f64 - count as f64 / 2.0) * 2.0 / 7e6;
        DVec3::new(-360e3, 7e6 * angle.sin(), 7e6 * angle.cos() - 6.4e6)
    })
}

/// A straight track 5 km from the origin.
pub fn flight(count: usize, spacing_m: f64) -> impl Iterator<Item = DVec3> {
    (0..count).map(move |i| DVec3::new(-4e3, (i as f64 - count as f64 / 2.0) * spacing_m, 3e3))
}

/// A pattern with a null, out to `theta_deg`.
pub fn table(theta_deg: f64, phi: [f64; 2]) -> Table {
    let gain = |i: usize, j: usize| {
        900.0 * (i as f64 * TAU / 48.0).cos().powi(2) * (1.0 + 0.2 * (j as f64 * TAU / 12.0 + 1.0).sin())
    };
    Table {
        theta: [0.0, theta_deg],
        phi,
        gains: (0..19).map(|i| (0..13).map(|j| gain(i, j)).collect()).collect(),
    }
}

/// One antenna of each kind, whose main lobes reach about so far from the boresight.
pub fn beams(rad: f64) -> [Beam; 4] {
    let (around, degrees) = ([-180.0, 180.0], 1.5 * rad.to_degrees());
    [
        Beam::Aperture { length: 0.03 / rad, height: 0.02 / rad },
        Beam::Sinc { max_db: 25.0, weight: 2.0 / rad },
        Beam::Tables([table(degrees, around), table(degrees, around)]),
        Beam::Tables([table(degrees, [0.0, 360.0]), table(1.3 * degrees, [-100.0, 160.0])]),
    ]
}

pub fn options(method: Method, tolerance: f64) -> Options {
    let mut options = Options::default();
    (options.method, options.tolerance) = (method, tolerance);
    options
}

/// The rows of these ranges of pulses, one after the other.
pub fn rows(simulator: &mut Simulator, cuts: &[usize]) -> Vec<Complex32> {
    let mut echo = Vec::new();
    for range in cuts.windows(2) {
        let keep = |_, rows: &[Complex32]| {
            echo.extend_from_slice(rows);
            Ok(())
        };
        simulator.run(range[0]..range[1], keep).unwrap();
    }
    echo
}

/// Holds pulses against the reference: all of them, or in a large case the two ends and as many
/// between as are quick to sum.
#[track_caller]
pub fn assert_accurate(backend: &Backend, case: &Case, options: &Options) -> Work {
    let (count, freq_count) = (case.pulses.len(), case.freq_count);
    let mut simulator = Simulator::new(&task(case), backend, options).unwrap();
    let echo = rows(&mut simulator, &[0, count]);
    assert_eq!(echo.len(), count * freq_count);

    let checked = (30_000_000 / (case.targets.len() * (freq_count + 100))).max(8).min(count);
    let pulses: Vec<_> = (0..checked).map(|i| i * (count - 1) / (checked - 1).max(1)).collect();
    let error = |&pulse: &usize| case.pulse(pulse, 1).error(&echo[pulse * freq_count..][..freq_count]);
    let errors: Vec<f64> = pulses.par_iter().map(error).collect();
    for (pulse, error) in pulses.into_iter().zip(errors) {
        assert!(error < options.tolerance, "pulse {pulse} of {count} is off by {error:.2e} with {options:?}");
    }
    simulator.work()
}

/// The same for both methods at the default tolerance, on a scene that is lit.
#[track_caller]
pub fn assert_both_accurate(backend: &Backend, case: &Case) {
    for method in [Method::Direct, Method::Fast] {
        assert!(assert_accurate(backend, case, &options(method, 1e-5)).lit_pulses > 0);
    }
}
