//! Polarimetric clutter: the statistics of terrain in HH, HV, VH and VV, in its scatterers and in its echo.

use crate::geotiff::GeoTiff;
use crate::passes::*;
use crate::suite::Suite;
use crate::terrain::{echo, scene_with};
use num_complex::Complex64;
use radiant::Backend;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(scatterers_have_the_correlation_of_their_class);
    suite.plain(every_polarisation_has_the_coherence_of_its_passes);
    suite.both(an_echo_has_the_covariance_of_its_class);
    suite.both(the_echo_of_a_polarisation_is_that_of_its_table);
    suite.both(polarisations_have_the_same_bits_in_the_least_memory);
    suite.plain(an_unknown_channel_gets_the_known_ones);
}

const NAMES: [&str; 4] = ["HH", "HV", "VH", "VV"];
/// The sigma0 of class 1 in each of them.
const SIGMA0_DB: [f64; 4] = [-10.0, -19.0, -19.0, -7.0];

/// The correlation of HH with VV in class 1.
fn copolar() -> Complex64 {
    Complex64::from_polar(0.7, -130f64.to_radians())
}

/// The same task with four channels, in which class 1 is polarimetric.
fn quad(mut task: Value) -> Value {
    let [hh, hv, _, vv] = SIGMA0_DB.map(|db| json!([db, 0, 0, 0, 0, 0]));
    task["classes"]["1"] =
        json!({"HH": hh, "HV": hv, "VV": vv, "hh_vv_correlation": 0.7, "hh_vv_phase_deg": -130});
    task["channels"] = NAMES.map(|name| json!({"name": name, "polarisation": name})).into();
    task
}

/// Each class has 20,000 scatterers, so the standard errors are at most 0.007.
fn scatterers_have_the_correlation_of_their_class() {
    let folder = plain();
    folder.write("cover.tif", GeoTiff::square(20, 10.0, |x, _| if x < 0.0 { 1.0 } else { 2.0 }).bytes());
    for law in ["field", "power"] {
        let mut task = quad(sampling_task(json!({"land_cover": "cover.tif"})));
        task["amplitude"] = law.into();
        let seen = NAMES.map(|name| scene_with(&folder, &task, &format!("--channel {name}")).0);
        assert!(seen.iter().all(|own| own.iter().map(|s| s.position).eq(seen[0].iter().map(|s| s.position))));
        for (class, copolar) in [(1.0, copolar()), (2.0, Complex64::ONE)] {
            let [hh, hv, vh, vv] =
                seen.each_ref().map(|own| amplitudes(own.iter().filter(|s| s.class == class), law));
            assert!(hv == vh && (hh == vv) == (class == 2.0));
            assert!((correlation(&hh, &vv) - copolar).norm() < 0.02, "{}", correlation(&hh, &vv));
            assert!(correlation(&hh, &hv).norm() < 0.02 && correlation(&vv, &hv).norm() < 0.02);
            assert!([hh, hv, vv].iter().all(|own| (power(own) - 1.0).abs() < 0.02));
        }
    }
}

fn every_polarisation_has_the_coherence_of_its_passes() {
    let folder = plain();
    let [first, second] = [(1, 0.9), (2, 0.4)].map(|(pass, coherence)| {
        let task = quad(sampling_task(json!({"pass": pass, "coherence": coherence})));
        ["HH", "HV", "VV"]
            .map(|name| amplitudes(&scene_with(&folder, &task, &format!("--channel {name}")).0, "field"))
    });
    let (one, zero) = (Complex64::ONE, Complex64::ZERO);
    let covariance = [[one, zero, copolar()], [zero, one, zero], [copolar().conj(), zero, one]];
    for (i, j) in (0..9).map(|n| (n / 3, n % 3)) {
        assert!((correlation(&first[i], &second[j]) - 0.6 * covariance[i][j]).norm() < 0.015, "{i} {j}");
        assert!((correlation(&second[i], &second[j]) - covariance[i][j]).norm() < 0.015, "{i} {j}");
        assert!((power(&second[i]) - 1.0).abs() < 0.015);
    }
}

fn an_echo_has_the_covariance_of_its_class(backend: &Backend) {
    let (folder, task) = (plain(), sampling_task(json!({})));
    let (alone, all) = (echo(&folder, &task, backend), echo(&folder, &quad(task), backend));
    let channels: Vec<_> = all.chunks(alone.len()).map(widened).collect();
    let [hh, hv, vh, vv] = &channels[..] else { panic!("there are {} channels", channels.len()) };
    assert!(*hh == widened(&alone) && hv == vh);
    assert!((correlation(hh, vv) - copolar()).norm() < 0.035, "{}", correlation(hh, vv));
    assert!(correlation(hh, hv).norm() < 0.035 && correlation(vv, hv).norm() < 0.035);
    for (own, db) in channels.iter().zip(SIGMA0_DB) {
        let found_db = 10.0 * (power(own) / power(hh)).log10() + SIGMA0_DB[0];
        assert!((found_db - db).abs() < 0.2, "{found_db} dB for {db}");
    }
}

fn the_echo_of_a_polarisation_is_that_of_its_table(backend: &Backend) {
    let (folder, plain) = shaken_hills(&[[2000.0, -1500.0, 700.0]], 3.1);
    let all = echo(&folder, &quad(plain.clone()), backend);
    assert_eq!(all.len(), 4 * 64);
    for ((found, name), db) in all.chunks(64).zip(NAMES).zip(SIGMA0_DB) {
        folder.write("task.json", quad(plain.clone()).to_string());
        folder.run(&format!("scene task.json --channel {name}"));
        let mut table = plain.clone();
        (table["targets"], table["classes"]["1"][0]) = (json!([{"file": "targets.npy"}]), db.into());
        let error = relative_error(found, &echo(&folder, &table, &Backend::Cpu));
        assert!(error < 1e-5, "{error:e} in {name}");
    }
}

fn polarisations_have_the_same_bits_in_the_least_memory(backend: &Backend) {
    let (folder, task) = shaken_hills(&[[2000.0, -1500.0, 700.0]], 2.9);
    assert_same_bits_in_the_least_memory(&folder, &quad(task), backend);
}

fn an_unknown_channel_gets_the_known_ones() {
    let (folder, task) = (plain(), sampling_task(json!({})));
    folder.write("task.json", task.to_string());
    folder.fails("scene task.json --channel VV", 2, &["no `channels`"]);
    folder.write("task.json", quad(task).to_string());
    folder.fails("scene task.json --channel RR", 2, &["\"RR\"", r#"["HH", "HV", "VH", "VV"]"#]);
    assert!(!folder.path("targets.npy").exists());
}
