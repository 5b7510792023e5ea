//! The echo workloads. E0, E1 and E2 are those of `peers/echo_scene.cuh`, target for target.

use crate::echo_case::pointing;
use crate::harness::uniform;
use crate::reference::echo::{Beam, Case, Table, Target};
use radiant::DVec3;
use rayon::prelude::*;
use std::f64::consts::TAU;

const RANGE_M: f64 = 700e3;
const ALTITUDE_M: f64 = 600e3;
const SCENE_M: f64 = 1500.0;

const CLASSES: [[f64; 6]; 4] = [
    [-12.0, 14.0, 3.0, 1.5, 4.0, 0.25],
    [-9.0, 6.0, 1.5, 0.5, 5.0, 1.0],
    [-22.0, 28.0, 5.0, 1.0, 3.0, -0.5],
    [-6.0, 8.0, 2.0, 2.0, 6.0, 0.5],
];

/// E0 to E3, or "S" and a number: E1 with that many targets on each side.
pub fn workload(name: &str) -> Case {
    match name {
        "E0" => smooth(512, 1024, [40, 25]),
        "E1" => smooth(1024, 4096, [1024; 2]),
        "E2" => smooth(4096, 8192, [4096; 2]),
        "E3" => roughen(workload("E1")),
        _ => smooth(1024, 4096, [name[1..].parse().unwrap(); 2]),
    }
}

/// A jittered raster over rolling terrain, seen from a straight track.
fn smooth(pulse_count: usize, freq_count: usize, [columns, rows]: [u64; 2]) -> Case {
    let (kx, ky) = (TAU / 700.0, TAU / 500.0);
    let target = |t: u64| {
        let x = (((t % columns) as f64 + uniform(4 * t)) / columns as f64 - 0.5) * SCENE_M;
        let y = (((t / columns) as f64 + uniform(4 * t + 1)) / rows as f64 - 0.5) * SCENE_M;
        let nx = -30.0 * kx * (kx * x).cos() * (ky * y).cos() + 0.2 * (uniform(4 * t + 2) - 0.5);
        let ny = 30.0 * ky * (kx * x).sin() * (ky * y).sin() + 0.2 * (uniform(4 * t + 3) - 0.5);
        let square = |place: f64| ((place + SCENE_M / 2.0) / 100.0) as usize;
        let surface = Some(([nx as f32 as f64, ny as f32 as f64, 1.0], (square(x) + square(y)) % 4));
        Target { position: [x, y, 30.0 * (kx * x).sin() * (ky * y).cos()], size: 1.0, phase: 0.0, surface }
    };
    let middle = DVec3::new(-(RANGE_M.powi(2) - ALTITUDE_M.powi(2)).sqrt(), 0.0, ALTITUDE_M);
    let axes = pointing(middle, DVec3::ZERO, DVec3::Y);
    let pulse = |p: usize| (middle.with_y((p as f64 - (pulse_count - 1) as f64 / 2.0) * 1.9).into(), axes);
    Case {
        start_hz: 9.45e9,
        step_hz: 300e6 / freq_count as f64,
        freq_count,
        power_w: 1000.0,
        reference: Ok(RANGE_M),
        gate: [0.0, f64::INFINITY],
        field: false,
        beam: None,
        cutoff_db: None,
        classes: CLASSES.into(),
        pulses: (0..pulse_count).map(pulse).collect(),
        targets: (0..columns * rows).into_par_iter().map(target).collect(),
    }
}

/// Shuffles the targets, jitters the track by 5 cm r.m.s. along each axis, adds a tabulated antenna
/// whose two-way gain is 6 dB down at the scene's edge, and gates out the far fifth of the scene.
fn roughen(mut case: Case) -> Case {
    let mut rng = fastrand::Rng::with_seed(3);
    rng.shuffle(&mut case.targets);
    for coordinate in case.pulses.iter_mut().flat_map(|(position, _)| position) {
        *coordinate += 0.05 * 12f64.sqrt() * (rng.f64() - 0.5);
    }
    let (last_deg, edge_deg) = (0.2, (SCENE_M / 2.0 / RANGE_M).to_degrees());
    let gain = |i: u32, j: u32| {
        let (theta_deg, phi) = (last_deg * i as f64 / 40.0, TAU * j as f64 / 72.0);
        1e4 * 0.5f64.powf((theta_deg / edge_deg).powi(2) * (1.0 + 0.3 * phi.sin().powi(2)))
    };
    let gains = (0..=40).map(|i| (0..=72).map(|j| gain(i, j)).collect()).collect();
    let table = Table { theta: [0.0, last_deg], phi: [-180.0, 180.0], gains };
    case.beam = Some(Beam::Tables([table.clone(), table]));
    case.gate[1] = RANGE_M + 0.3 * SCENE_M * (1.0 - (ALTITUDE_M / RANGE_M).powi(2)).sqrt();
    case
}
