//! The timing diagram against simulated samples, and the warnings about a raw task, whose advice is followed.

use crate::command::Folder;
use crate::performance::{
    as_history, changed, drone, empty, figures, on_orbit, point, satellite, with_points,
};
use crate::reference::echo::LIGHT;
use crate::suite::Suite;
use radiant::rfpc::focus::Settings;
use radiant::rfpc::{Options, TimingDiagram, simulate};
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.both(the_bands_end_where_the_gaps_and_the_nadir_s_echo_do);
    suite.both(the_advised_prfs_work_and_none_nearer_does);
    suite.plain(a_run_and_a_dry_run_warn_of_the_timing);
    suite.plain(the_advice_keeps_to_what_the_task_allows);
    suite.plain(pulses_at_uneven_times_are_judged_one_by_one);
    suite.plain(a_receiver_of_its_own_hears_during_a_pulse);
    suite.plain(the_timing_is_judged_without_noise_and_at_any_duty);
    suite.plain(a_swath_deeper_than_the_beat_frequencies_earns_a_warning);
    suite.plain(the_doppler_advice_suits_the_pulses);
    suite.plain(the_other_warnings_are_true_of_raw_samples);
}

fn at_prf(task: &Value, prf_hz: f64) -> Value {
    changed(task.clone(), json!({ "pulses": { "prf_hz": prf_hz } }))
}

fn timing(task: &Value) -> TimingDiagram {
    figures(task, &Settings::default()).timing.unwrap()
}

/// A short track with no antenna, so that the nadir has all its strength.
fn brief() -> Value {
    satellite(json!({ "antenna": null, "pulses": { "count": 24 } }))
}

/// Whether the first pulse's window has samples that were not taken, and whether it has an echo of the nadir.
fn simulated(task: &Value, backend: &Backend) -> [bool; 2] {
    let first_row = |task: radiant::rfpc::Task| {
        simulate(&task, backend, &Options::default()).unwrap()[..task.sample_count()].to_vec()
    };
    let nadir =
        with_points(&changed(task.clone(), json!({ "noise": null })), vec![point(DVec3::X * -4.8e5, 1.0)]);
    let amplitude =
        (4000.0 / (4.0 * std::f64::consts::PI).powi(3)).sqrt() * (LIGHT / 5.4e9) / 6.4e5f64.powi(2);
    [
        first_row(empty(task)).contains(&Complex32::ZERO),
        first_row(nadir).iter().any(|sample| f64::from(sample.norm()) > 0.5 * amplitude),
    ]
}

fn the_bands_end_where_the_gaps_and_the_nadir_s_echo_do(backend: &Backend) {
    let (diagram, mut edges) = (timing(&brief()), [0, 0]);
    for (kind, bands) in [&diagram.transmit, &diagram.nadir].into_iter().enumerate() {
        for (band, row) in bands.iter().flat_map(|band| [(band, 30), (band, 70)]) {
            let range_m = diagram.range_m[row];
            assert!((diagram.incidence_deg[row] - (6.4e5 / range_m).acos().to_degrees()).abs() < 1e-4);
            let thin = changed(brief(), json!({ "range": { "near_m": range_m, "far_m": range_m } }));
            let shown =
                band.prf_hz[row].into_iter().zip([1.0, -1.0]).filter(|(hz, _)| !diagram.prf_hz.contains(hz));
            for (edge_hz, inwards) in shown {
                // The pulse that is in the way then moves by a quarter of a microsecond, which is three samples.
                let step_hz = 0.25e-6 * edge_hz * edge_hz / band.order as f64;
                for (side, is_inside) in [(inwards, true), (-inwards, false)] {
                    let task = at_prf(&thin, edge_hz + side * step_hz);
                    assert_eq!(
                        simulated(&task, backend)[kind],
                        is_inside,
                        "{kind}: {edge_hz} Hz, {range_m} m"
                    );
                }
                edges[kind] += 1;
            }
        }
    }
    assert!(edges[0] >= 20 && edges[1] >= 4, "{edges:?}");
}

fn the_advised_prfs_work_and_none_nearer_does(backend: &Backend) {
    let task = changed(brief(), json!({ "range": { "near_m": 785e3, "far_m": 815e3 } }));
    let mut seen = [0; 2];
    for prf_hz in (0..14).map(|i| 1100.0 + 83.0 * f64::from(i)) {
        let diagram = timing(&at_prf(&task, prf_hz));
        let faults = simulated(&at_prf(&task, prf_hz), backend);
        assert_eq!([diagram.is_eclipsed, diagram.has_nadir_echo], faults, "{prf_hz}");
        assert_eq!(diagram.lower_prf_hz.is_some(), faults != [false; 2], "{prf_hz}");
        for advised_hz in diagram.lower_prf_hz.into_iter().chain(diagram.higher_prf_hz) {
            assert_eq!(simulated(&at_prf(&task, advised_hz), backend), [false; 2], "{prf_hz}: {advised_hz}");
            let step_hz = (prf_hz - advised_hz).clamp(-2.0, 2.0);
            for nearer_hz in [advised_hz + step_hz, advised_hz.midpoint(prf_hz + step_hz)] {
                assert_ne!(
                    simulated(&at_prf(&task, nearer_hz), backend),
                    [false; 2],
                    "{prf_hz}: {nearer_hz}"
                );
            }
        }
        seen = [0, 1].map(|kind| seen[kind] + usize::from(faults[kind]));
    }
    assert!(seen.iter().all(|count| (2..12).contains(count)), "{seen:?}");
}

/// What a command warns of, for a task that has a target at the origin unless it has others.
fn warnings(command: &str, task: &Value) -> Vec<String> {
    let folder = Folder::new();
    let targets = json!({ "targets": [{ "points": [point(DVec3::ZERO, 1.0)] }] });
    folder.write("task.json", changed(targets, task.clone()).to_string());
    serde_json::from_value(folder.json(&format!("{command} task.json"))["warnings"].take()).unwrap()
}

const DRY_RUN: &str = "rfpc --backend cpu --dry-run";

/// The one warning that has some words.
#[track_caller]
fn warning(command: &str, task: &Value, words: &str) -> String {
    let all = warnings(command, task);
    let found = Vec::from_iter(all.iter().filter(|warning| warning.contains(words)));
    assert_eq!(found.len(), 1, "`{words}` in {all:?}");
    found[0].clone()
}

/// The numbers that follow some words.
#[track_caller]
pub fn numbers_after(text: &str, words: &str) -> Vec<f64> {
    let rest = text.split_once(words).unwrap_or_else(|| panic!("no `{words}` in: {text}")).1;
    rest.split([' ', ',', '(', ')']).filter_map(|word| word.parse().ok()).collect()
}

fn a_run_and_a_dry_run_warn_of_the_timing() {
    let [raw, orbit, history] = [json!({}), on_orbit(), as_history()]
        .map(|keys| changed(satellite(keys), json!({ "pulses": { "count": 32 } })));
    for (task, prf_hz, words) in [
        (&raw, 1500.0, "arrives during a pulse, and those samples are zero"),
        (&raw, 1874.0, "arrives during a pulse"),
        (&orbit, 1510.0, "the nadir's echo"),
        (&history, 1500.0, "arrives during a pulse, which a real radar could not hear"),
    ] {
        assert_eq!(warnings(DRY_RUN, task), [""; 0]);
        let text = warning(DRY_RUN, &at_prf(task, prf_hz), words);
        assert_eq!(warning("rfpc --backend cpu", &at_prf(task, prf_hz), words), text);
        assert_eq!(warning("design", &at_prf(task, prf_hz), words), text);
        let advised = numbers_after(&text, "the nearest PRFs that work are");
        assert!(advised.len() == 2 && advised[0] < prf_hz && prf_hz < advised[1], "{text}");
        advised.iter().for_each(|&hz| assert_eq!(warnings(DRY_RUN, &at_prf(task, hz)), [""; 0]));
    }
}

fn the_advice_keeps_to_what_the_task_allows() {
    let wide = changed(brief(), json!({ "range": { "near_m": 750e3, "far_m": 870e3 } }));
    let text = warning(DRY_RUN, &wide, "during a pulse");
    assert!(text.ends_with("and no higher one does"), "{text}");
    assert_eq!(warnings(DRY_RUN, &at_prf(&wide, numbers_after(&text, "works is")[0])), [""; 0]);

    // At a lower PRF, a burst would outlast its cycle.
    let tops = json!({ "steering_deg_per_s": 0.1, "burst_pulses": 1500, "cycle_s": 1.003 });
    let bursts = satellite(
        json!({ "pulses": { "count": 1600, "prf_hz": 1500, "pointing": { "stripmap": null, "tops": tops } } }),
    );
    let text = warning(DRY_RUN, &bursts, "during a pulse");
    assert!(text.ends_with("and no lower one does"), "{text}");
    assert_eq!(warnings(DRY_RUN, &at_prf(&bursts, numbers_after(&text, "works is")[0])), [""; 0]);

    let near = drone(json!({
        "radar": { "waveform": "up-chirp", "pulse_length_s": 6e-7, "sample_rate_hz": 3.6e8 },
        "range": { "near_m": 80, "far_m": 130 },
    }));
    let text = warning(DRY_RUN, &near, "whatever the PRF");
    let advice = numbers_after(&text, "a near_m of at least");
    for cure in
        [json!({ "range": { "near_m": advice[0] } }), json!({ "radar": { "pulse_length_s": advice[1] } })]
    {
        let cured = changed(near.clone(), cure);
        assert_eq!(warnings(DRY_RUN, &cured), [""; 0]);
        assert!(
            !simulate(&empty(&cured), &Backend::Cpu, &Options::default()).unwrap().contains(&Complex32::ZERO)
        );
    }
}

fn pulses_at_uneven_times_are_judged_one_by_one() {
    // The mean PRF of 1420 Hz is clear. The larger stagger sends some pulses during the echo of the eighth before.
    for (stagger_s, has_gaps) in [(2e-5, false), (2.97e-4, true)] {
        let pulse = |i: i32| {
            let time_s = f64::from(i) / 1420.0 - if i % 3 == 0 { stagger_s } else { 0.0 };
            json!({ "x": -4.8e5, "y": 7500.0 * time_s, "z": 6.4e5, "time_s": time_s })
        };
        let mut task = brief();
        task["pulses"] = json!({ "points": Vec::from_iter((0..31).map(pulse)) });
        let echo = simulate(&empty(&task), &Backend::Cpu, &Options::default()).unwrap();
        assert_eq!(echo.contains(&Complex32::ZERO), has_gaps);
        assert_eq!(warnings(DRY_RUN, &task).iter().any(|text| text.contains("during a pulse")), has_gaps);
    }
}

fn a_receiver_of_its_own_hears_during_a_pulse() {
    let line = json!({ "middle": [-4.8e5, 300, 6.4e5], "velocity_m_per_s": [0, 7500, 0] });
    let apart = json!({ "name": "apart", "receiver": { "pulses": { "line": line } } });
    let with = |channels: Value| at_prf(&changed(brief(), json!({ "channels": channels })), 1500.0);
    assert_eq!(warnings(DRY_RUN, &with(json!([apart]))), [""; 0]);
    assert!(timing(&with(json!([apart]))).transmit.is_empty());
    assert!(
        warning(DRY_RUN, &with(json!([apart, { "name": "own" }])), "during a pulse")
            .starts_with("channel \"own\": ")
    );
}

fn the_timing_is_judged_without_noise_and_at_any_duty() {
    let task =
        changed(brief(), json!({ "noise": null, "targets": [{ "points": [point(DVec3::ZERO, 1.0)] }] }));
    let deaf = changed(at_prf(&task, 2500.0), json!({ "radar": { "pulse_length_s": 4e-4 } }));
    for command in [DRY_RUN, "design"] {
        let advice = numbers_after(&warning(command, &deaf, "during a pulse"), "that works");
        assert!(warnings(command, &at_prf(&deaf, advice[0])).iter().all(|text| !text.contains("pulse")));
    }
    assert_eq!(figures(&deaf, &Settings::default()).duty_cycle.map(f64::round), Some(1.0));
}

fn a_swath_deeper_than_the_beat_frequencies_earns_a_warning() {
    let deep = drone(
        json!({ "range": { "near_m": 90, "far_m": 300 }, "targets": [{ "points": [point(DVec3::ZERO, 1.0)] }] }),
    );
    for command in [DRY_RUN, "design"] {
        let advice = numbers_after(&warning(command, &deep, "have the same beat frequency"), "at least");
        let cured = changed(deep.clone(), json!({ "radar": { "sample_rate_hz": advice[0] } }));
        assert!(warnings(command, &cured).iter().all(|text| !text.contains("beat")));
    }
}

fn the_doppler_advice_suits_the_pulses() {
    let along = |step_m: f64| json!({ "targets": [{ "points": Vec::from_iter((-60..=60).map(|i| point(DVec3::Y * step_m * f64::from(i), 1.0))) }] });
    // The band of 1,107 Hz lies in the sixth transmit band of this swath.
    let chirp =
        changed(satellite(json!({ "range": { "far_m": 820e3 }, "pulses": { "prf_hz": 1000 } })), along(30.0));
    let fmcw = changed(
        drone(json!({ "radar": { "pulse_length_s": 0.016 }, "pulses": { "prf_hz": 60, "count": 65 } })),
        along(0.07),
    );
    for command in [DRY_RUN, "design"] {
        let advice =
            numbers_after(&warning(command, &chirp, "is the first at which the timing works"), "at least");
        warning(command, &at_prf(&chirp, advice[0]), "during a pulse");
        assert_eq!(warnings(command, &at_prf(&chirp, advice[1])), [""; 0]);

        let advice = numbers_after(&warning(command, &fmcw, "with a pulse_length_s of at most"), "at least");
        let cured = changed(at_prf(&fmcw, advice[0]), json!({ "radar": { "pulse_length_s": advice[1] } }));
        assert_eq!(warnings(command, &cured), [""; 0]);
    }
}

fn the_other_warnings_are_true_of_raw_samples() {
    let at = |xs: &[f64]| json!({ "targets": [{ "points": Vec::from_iter(xs.iter().map(|&x| point(DVec3::X * x, 1.0))) }] });
    let missed = changed(brief(), at(&[9000.0, 9500.0]));
    let ends = numbers_after(&warning(DRY_RUN, &missed, "at most their ghosts"), "they lie from");
    assert_eq!(
        warnings(DRY_RUN, &changed(missed, json!({ "range": { "near_m": ends[0], "far_m": ends[1] } }))),
        [""; 0]
    );

    // The far target is out of the swath, but its alias is in it.
    for range in [json!({}), json!(null)] {
        let aliased = changed(drone(json!({ "range": range })), at(&[0.0, 140.0]));
        let text = warning(DRY_RUN, &aliased, "c fs / (2 K) = 127.9 m");
        let advice = numbers_after(&text, "near_m");
        let cure = json!({ "range": { "near_m": advice[0], "far_m": advice[1] }, "radar": { "sample_rate_hz": advice[2] } });
        assert_eq!(warnings(DRY_RUN, &changed(aliased, cure)), [""; 0], "{text}");
    }
    assert_eq!(warnings(DRY_RUN, &changed(drone(json!({})), at(&[0.0, 80.0]))), [""; 0]);

    let wide = changed(
        changed(brief(), json!({ "range": { "near_m": 700e3, "far_m": 900e3 } })),
        at(&[-1.5e5, 1.4e5]),
    );
    let all = warnings(DRY_RUN, &wide).join("\n");
    assert!(
        all.contains("during a pulse") && !all.contains("step_freq_hz") && !all.contains("does not"),
        "{all}"
    );

    let slow =
        json!({ "centre_freq_hz": 9600, "bandwidth_hz": 300, "pulse_length_s": 0.1, "sample_rate_hz": 360 });
    warning(DRY_RUN, &drone(json!({ "radar": slow, "pulses": { "prf_hz": 5 } })), "centre_freq_hz is 9600");

    let folder = Folder::new();
    folder.write("task.json", changed(brief(), at(&[0.0])).to_string());
    let design = folder.json("rfpc task.json --dry-run")["design"].take();
    assert_eq!((&design["bandwidth_hz"], &design["range_period_m"]), (&json!(1e7), &json!(null)));
    assert!((design["range_ambiguity_m"].as_f64().unwrap() - LIGHT / 2840.0).abs() < 1e-3);
}
