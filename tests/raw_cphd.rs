//! The CPHD of raw samples, read back by the standard's precise model.

use crate::cphd_file::{Cphd, Vector, earth_fixed};
use crate::reference::echo::LIGHT;
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::DVec3;
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.plain(compressed_samples_follow_the_precise_model);
    suite.plain(stop_and_go_has_no_terms_for_motion);
    suite.plain(the_waveform_and_the_window_are_stated);
}

const TARGET: [f64; 3] = [700.0, 720.0, 15.0];
const SWATH_M: [f64; 2] = [919e3, 925e3];

/// A satellite that looks 12 degrees ahead, and a second receiver that looks back. A sweep is long enough for FMCW to
/// reach so far.
fn squinted(waveform: &str) -> Value {
    let (length_s, rate_hz, prf_hz) = if waveform == "fmcw" { (0.08, 5e4, 12) } else { (1e-4, 2.4e7, 1700) };
    let line = |middle: [f64; 3]| json!({ "middle": middle, "velocity_m_per_s": [0, 7500, 0] });
    json!({
        "radar": {
            "waveform": waveform, "centre_freq_hz": 1.257e9, "bandwidth_hz": 2e7, "pulse_length_s": length_s,
            "sample_rate_hz": rate_hz, "motion_tolerance": 1e-3,
        },
        "range": { "near_m": SWATH_M[0], "far_m": SWATH_M[1] },
        "pulses": { "line": line([-5.4e5, -2e5, 7.2e5]), "count": 4, "prf_hz": prf_hz },
        "channels": [
            { "name": "own" },
            { "name": "other", "receiver": { "pulses": { "line": line([-5.5e5, 1e5, 7.33e5]) } } },
        ],
        "targets": [{ "points": [{ "x": TARGET[0], "y": TARGET[1], "z": TARGET[2], "phase_rad": 0.7 }] }],
    })
}

/// An aircraft that looks 50 degrees ahead, at a target a kilometre from the reference point.
fn squinted_sweeps() -> Value {
    let mut task = squinted("fmcw");
    let line = |middle: [f64; 3]| json!({ "middle": middle, "velocity_m_per_s": [0, 150, 0] });
    task["radar"]["pulse_length_s"] = json!(2e-3);
    task["radar"]["sample_rate_hz"] = json!(4e5);
    task["range"] = json!({ "near_m": 3000, "far_m": 6000 });
    task["pulses"] = json!({ "line": line([-1500.0, -3000.0, 2000.0]), "count": 4, "prf_hz": 500 });
    task["channels"][1]["receiver"]["pulses"]["line"] = line([-3000.0, 500.0, 1500.0]);
    task
}

/// The target's delay after the reference point's, and its mean range rate less that point's.
fn differences(vector: &Vector, is_continuous: bool) -> [f64; 2] {
    let [tx, tx_velocity, rcv, rcv_velocity, srp] =
        ["TxPos", "TxVel", "RcvPos", "RcvVel", "SRPPos"].map(|name| vector.xyz(name));
    let rates = |point: DVec3| {
        [tx_velocity.dot((tx - point).normalize()), rcv_velocity.dot((rcv - point).normalize())]
    };
    let (path_m, target) = (|point: DVec3| tx.distance(point) + rcv.distance(point), earth_fixed(TARGET));
    let ([out, back], [srp_out, srp_back]) = (rates(target), rates(srp));
    let stretch = if is_continuous { 1.0 + back / LIGHT } else { 1.0 };
    [(path_m(target) - path_m(srp)) / LIGHT * stretch, (out + back - srp_out - srp_back) / 2.0]
}

/// The relative error, over the middle 80% of the band, of the model with these aFDOP, aFRR1 and aFRR2.
fn model_error(vector: &Vector, [delay_s, rate]: [f64; 2], [doppler, first, second]: [f64; 3]) -> f64 {
    let ([low_hz, high_hz], target) = (["FX1", "FX2"].map(|name| vector.number(name)), earth_fixed(TARGET));
    let (centre_hz, ranges_m) =
        (low_hz.midpoint(high_hz), ["TxPos", "RcvPos"].map(|name| vector.xyz(name).distance(target)));
    let amplitude = LIGHT / centre_hz / ((4.0 * PI).powf(1.5) * ranges_m[0] * ranges_m[1]);
    let error = |(freq_hz, sample): (f64, Complex64)| {
        let offset_hz = freq_hz - centre_hz;
        let cycles = freq_hz * delay_s * (1.0 + doppler) + rate * offset_hz * (first + second * offset_hz);
        (sample / amplitude - Complex64::cis(0.7 - TAU * cycles)).norm_sqr()
    };
    let in_band =
        vector.samples().filter(|(freq_hz, _)| (freq_hz - centre_hz).abs() < 0.4 * (high_hz - low_hz));
    let errors = Vec::from_iter(in_band.map(error));
    (errors.iter().sum::<f64>() / errors.len() as f64).sqrt()
}

fn compressed_samples_follow_the_precise_model() {
    for task in [squinted("up-chirp"), squinted("down-chirp"), squinted("fmcw"), squinted_sweeps()] {
        let file = Cphd::of(task.clone());
        for id in ["own", "other"] {
            for vector in file.vectors(id) {
                let (found, terms) =
                    (differences(&vector, true), ["aFDOP", "aFRR1", "aFRR2"].map(|name| vector.number(name)));
                let [precise, plain] = [terms, [0.0; 3]].map(|terms| model_error(&vector, found, terms));
                assert!(precise < 1e-2 && plain > 0.05, "{precise}, and {plain} without the terms");
                assert!(vector.number("TOA1") < found[0] && found[0] < vector.number("TOA2"));
            }
        }
    }
}

fn stop_and_go_has_no_terms_for_motion() {
    for mut task in [squinted("down-chirp"), squinted_sweeps()] {
        task["timing"] = json!("stop-and-go");
        for vector in Cphd::of(task).vectors("other") {
            assert_eq!(["aFDOP", "aFRR1", "aFRR2"].map(|name| vector.number(name)), [0.0; 3]);
            let error = model_error(&vector, differences(&vector, false), [0.0; 3]);
            assert!(error < 1e-2, "{error}");
        }
    }
}

fn the_waveform_and_the_window_are_stated() {
    let file = Cphd::of(squinted("down-chirp"));
    let (xml, mut all_s) = (file.xml(), Vec::new());
    for vector in ["own", "other"].into_iter().flat_map(|id| file.vectors(id)) {
        let delay_s = vector.number("RcvTime") - vector.number("TxTime");
        for (name, range_m) in ["TOA1", "TOA2"].into_iter().zip(SWATH_M) {
            assert!(((vector.number(name) + delay_s) * LIGHT / 2.0 - range_m).abs() < 1e-3);
            all_s.push(vector.number(name));
        }
    }
    all_s.sort_by(f64::total_cmp);
    assert_eq!(["TOAMin", "TOAMax"].map(|name| xml.number(name)), [all_s[0], all_s[all_s.len() - 1]]);
    assert_eq!(
        ["TOAFixed", "TOAFixedCPHD", "N0", "GainZero"].map(|name| xml.at(name).0),
        ["false", "false", "0", "0"]
    );
    let (sent, received) = (xml.with_id("TxWFParameters", "other"), xml.with_id("RcvParameters", "other"));
    assert_eq!(
        ["PulseLength", "RFBandwidth", "LFMRate"].map(|name| sent.number(name)),
        [1e-4, 2e7, -2e7 / 1e-4]
    );
    assert_eq!(
        ["SampleRate", "FreqCenter", "LFMRate"].map(|name| received.number(name)),
        [2.4e7, 1.257e9, 0.0]
    );
    assert_eq!(Cphd::of(squinted_sweeps()).xml().number("RcvParameters/LFMRate"), 1e10);
}
