//! Navigation logs and orbits that lack some of their vectors.

use crate::command::Folder;
use crate::platforms::{load_on_earth, local, satellite};
use crate::suite::Suite;
use radiant::DVec3;
use serde_json::json;
use std::ops::Range;

pub fn register(suite: &mut Suite) {
    suite.plain(a_dropout_is_bridged_and_its_warning_is_true);
    suite.plain(a_gap_too_long_to_test_is_called_a_guess);
    suite.plain(an_orbit_needs_no_bridge_over_a_few_lost_vectors);
}

/// Flies a log that lacks the vectors strictly within `gap_s`, from 2 s before that to 2 s after it. Returns the
/// worst error against `truth`, and the warnings about gaps.
fn fly(
    times_s: impl Iterator<Item = f64>,
    gap_s: Range<f64>,
    truth: impl Fn(f64) -> DVec3,
    mut noise: impl FnMut() -> DVec3,
) -> (f64, String) {
    let rows = times_s.filter(|&t| t < gap_s.start + 1e-6 || t > gap_s.end - 1e-6).map(|t| {
        let DVec3 { x, y, z } = truth(t) + noise();
        format!("\n{t:.3},{x:.4},{y:.4},{z:.4}")
    });
    let folder = Folder::new();
    folder.write("log.csv", "time_s,x,y,z".to_owned() + &rows.collect::<String>());
    let (start_s, length_s) = (gap_s.start - 2.0, gap_s.end - gap_s.start + 4.0);
    let orbit = json!({ "file": "log.csv", "frame": "local", "start": start_s });
    let task =
        load_on_earth(&folder, json!({ "orbit": orbit, "count": 400, "prf_hz": 400.0 / length_s })).unwrap();
    let errors_m = task.pulses().map(|pulse| pulse.position.distance(truth(start_s + pulse.time_s.unwrap())));
    let warnings = task.warnings().iter().filter(|warning| warning.contains("gap")).cloned().collect();
    (errors_m.max_by(f64::total_cmp).unwrap(), warnings)
}

/// Noise with a standard deviation of 1 cm on each axis.
fn centimetre(seed: u64) -> impl FnMut() -> DVec3 {
    let mut random = fastrand::Rng::with_seed(seed);
    move || DVec3::from([0; 3].map(|_| 0.01 * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0)))
}

fn at_10_hz(seconds: u32) -> impl Iterator<Item = f64> {
    (0..=10 * seconds).map(|i| f64::from(i) / 10.0)
}

fn straight(time_s: f64) -> DVec3 {
    DVec3::new(-100.0, 5.0 * time_s - 100.0, 100.0)
}

fn a_dropout_is_bridged_and_its_warning_is_true() {
    for seed in 0..60 {
        // The first third fly straight, and the others sway by up to a metre.
        let mut random = fastrand::Rng::with_seed(1000 + seed);
        let (sway_m, rate, from_s) =
            (random.f64() * f64::from(seed >= 20), 3.0 * random.f64(), random.u32(5..50));
        let truth = |t: f64| straight(t) + sway_m * DVec3::new((rate * t).sin(), 0.0, (0.7 * rate * t).cos());
        let (from_s, length_s) = (f64::from(from_s), [0.5, 2.0, 4.0][seed as usize % 3]);
        let (error_m, warning) = fly(at_10_hz(60), from_s..from_s + length_s, truth, centimetre(seed));
        assert!(warning.contains(&format!("a gap of {length_s:.2} s, from {from_s:.6} s")), "{warning}");
        let stated_m: f64 =
            warning.split("off by ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!(error_m < stated_m, "seed {seed}: {error_m} m, and {warning}");
        assert!(
            sway_m > 0.0 || (error_m < 0.06 && stated_m < 0.15),
            "seed {seed}: {error_m} m, and {warning}"
        );
    }
}

fn a_gap_too_long_to_test_is_called_a_guess() {
    let (error_m, warning) = fly(at_10_hz(40), 8.0..32.0, straight, centimetre(0));
    assert!(warning.contains("is a guess") && error_m < 0.5, "{error_m} m, and {warning}");
}

fn an_orbit_needs_no_bridge_over_a_few_lost_vectors() {
    let times_s = (0..60).map(|i| 10.0 * f64::from(i));
    let (error_m, warning) = fly(times_s, 300.0..340.0, |t| local(satellite(t)[0]), || DVec3::ZERO);
    assert!(warning.is_empty() && error_m < 0.002, "{error_m} m, and {warning}");
}
