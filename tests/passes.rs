//! Repeat passes: ground that moves and decorrelates, seen in its scatterers and in its echo.

use crate::command::Folder;
use crate::geotiff::GeoTiff;
use crate::reference::echo::LIGHT;
use crate::suite::Suite;
use crate::terrain::*;
use num_complex::Complex64;
use radiant::rfpc::{Options, Simulator, Task, simulate};
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.plain(a_displacement_moves_the_scatterers_and_keeps_all_else);
    suite.plain(a_displacement_is_along_the_ground_s_own_axes);
    suite.plain(two_passes_have_the_geometric_mean_of_their_coherences);
    suite.both(an_echo_has_the_phase_and_the_coherence_that_were_put_in);
    suite.both(neutral_keys_change_no_bit);
    suite.both(the_echo_of_a_pass_is_that_of_its_table);
    suite.both(a_pass_has_the_same_bits_in_the_least_memory);
    suite.plain(a_bad_pass_gets_its_cause);
}

/// Level ground, 200 m square.
pub fn plain() -> Folder {
    with_dem(&GeoTiff::square(20, 10.0, |_, _| 0.0))
}

/// The complex amplitude of each scatterer under a law, without the factors that all share.
pub fn amplitudes<'a>(scatterers: impl IntoIterator<Item = &'a Scatterer>, law: &str) -> Vec<Complex64> {
    let exponent = if law == "field" { 0.5 } else { 1.0 };
    scatterers.into_iter().map(|s| Complex64::from_polar(s.area_m2.powf(exponent), s.phase_rad)).collect()
}

pub fn widened(echo: &[Complex32]) -> Vec<Complex64> {
    echo.iter().map(|z| Complex64::new(z.re.into(), z.im.into())).collect()
}

pub fn power(values: &[Complex64]) -> f64 {
    values.iter().map(Complex64::norm_sqr).sum::<f64>() / values.len() as f64
}

/// The mean of the first times the conjugate of the second, over their r.m.s. sizes.
pub fn correlation(first: &[Complex64], second: &[Complex64]) -> Complex64 {
    assert_eq!(first.len(), second.len());
    let sum: Complex64 = first.iter().zip(second).map(|(a, b)| a * b.conj()).sum();
    sum / first.len() as f64 / (power(first) * power(second)).sqrt()
}

pub fn relative_error(found: &[Complex32], expected: &[Complex32]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let errors: Vec<_> = found.iter().zip(expected).map(|(a, b)| a - b).collect();
    (power(&widened(&errors)) / power(&widened(expected))).sqrt()
}

/// A task over [`plain`] with 40,000 scatterers, whose 8,192 samples are all but independent. A correlation or a
/// power then has a standard error of 0.012. The line of sight is (-0.6, 0, 0.8).
pub fn sampling_task(settings: Value) -> Value {
    let mut task = task(OVERHEAD, settings);
    task["targets"][0]["terrain"]["spacing_m"] = 1.into();
    task["radar"] = json!({"start_freq_hz": 5.4e9 - 127.5 * 2e6, "step_freq_hz": 2e6, "freq_count": 256});
    task["pulses"] = json!({"line": {"middle": [-6000, 0, 8000], "velocity_m_per_s": [0, 10, 0]}, "count": 32, "prf_hz": 1});
    task
}

fn a_displacement_moves_the_scatterers_and_keeps_all_else() {
    let folder = hills_with_land_cover();
    // It is bilinear, so a file holds it exactly. The file is 280 m wide, and has a void.
    let up_m = |x: f64, y: f64| 3.0 + 0.02 * x - 1e-4 * x * y;
    let from_void_m = |x: f64, y: f64| (x - 35.0).abs().max((y - 35.0).abs()) - 21.0;
    let file = GeoTiff::square(40, 7.0, |x, y| if from_void_m(x, y) < 0.0 { -9999.0 } else { up_m(x, y) });
    folder.write("up.tif", file.bytes());
    // From so near, the displacement would turn many facets towards the antenna or away from it.
    let pass = |settings| scene(&folder, &task_over_hills(&[[400.0, -100.0, 150.0]], settings));
    let (still, _) = pass(json!({"spacing_m": 3}));
    let (moved, summary) =
        pass(json!({"spacing_m": 3, "displacement": {"east_m": -20, "north_m": 7.5, "up_m": "up.tif"}}));
    assert!(summary["notes"].to_string().contains("0 wherever the file has no value"), "{summary}");
    assert_eq!(still.len(), moved.len());
    let mut counts = [0; 2];
    for (a, b) in still.iter().zip(&moved) {
        assert!((a.normal, a.class, a.area_m2, a.phase_rad) == (b.normal, b.class, b.area_m2, b.phase_rad));
        let DVec3 { x, y, .. } = a.position;
        let within_m = from_void_m(x, y).min(140.0 - x.abs().max(y.abs()));
        if !(-0.1..3.6).contains(&within_m) {
            let expected = DVec3::new(-20.0, 7.5, if within_m > 0.0 { up_m(x, y) } else { 0.0 });
            assert!(
                (b.position - a.position).distance(expected) < 2e-3,
                "{} at {x}, {y}",
                b.position - a.position
            );
            counts[usize::from(within_m > 0.0)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 1000), "{counts:?}");
}

/// The ground is 6 degrees east of the origin, at latitude 60, so its north is turned by 5 degrees.
fn a_displacement_is_along_the_ground_s_own_axes() {
    let dem =
        GeoTiff { corner: [5.9995, 60.0005], pixel: [1e-4; 2], ..GeoTiff::square(10, 10.0, |_, _| 0.0) };
    let folder = with_dem(&dem);
    let positions = |displacement: Value| {
        let mut task = task(OVERHEAD, json!({"spacing_m": 10, "displacement": displacement}));
        task["origin"] = json!({"lat_deg": 60, "lon_deg": 0});
        scene(&folder, &task).0.into_iter().map(|s| s.position)
    };
    let axes = |lon_deg: f64| {
        let ((sin_lat, cos_lat), (sin, cos)) = (60f64.to_radians().sin_cos(), lon_deg.to_radians().sin_cos());
        [[-sin, cos, 0.0], [-sin_lat * cos, -sin_lat * sin, cos_lat], [cos_lat * cos, cos_lat * sin, sin_lat]]
            .map(DVec3::from)
    };
    for (key, own) in ["east_m", "north_m", "up_m"].into_iter().zip(axes(6.0)) {
        let expected = DVec3::from(axes(0.0).map(|axis| axis.dot(own)));
        for (a, b) in positions(json!({})).zip(positions(json!({key: 1}))) {
            assert!((b - a).distance(expected) < 3e-5, "{key}: {}", b - a);
        }
    }
}

/// Each half has 20,000 scatterers, so the standard errors are at most 0.007.
fn two_passes_have_the_geometric_mean_of_their_coherences() {
    let folder = plain();
    // It covers the western half, and the rest keeps a coherence of 1.
    let west = GeoTiff::square(20, 10.0, |_, _| 0.25);
    folder.write("west.tif", GeoTiff { corner: [2.0 * west.corner[0], west.corner[1]], ..west }.bytes());
    for law in ["field", "power"] {
        let halves = |settings: Value| {
            let mut task = sampling_task(settings);
            task["amplitude"] = law.into();
            let (scatterers, _) = scene(&folder, &task);
            [true, false]
                .map(|west| amplitudes(scatterers.iter().filter(|s| (s.position.x < 0.0) == west), law))
        };
        let first = halves(json!({"pass": 1, "coherence": 0.64}));
        for (settings, expected) in [
            (json!({}), [0.8, 0.8]),
            (json!({"pass": 1, "coherence": 0.64}), [1.0, 1.0]),
            (json!({"pass": -1, "coherence": "west.tif"}), [0.4, 0.8]),
            (json!({"pass": 2, "coherence": 0}), [0.0, 0.0]),
        ] {
            for ((first, second), expected) in first.iter().zip(halves(settings.clone())).zip(expected) {
                let (found, power) = (correlation(first, &second), power(&second));
                assert!((found - expected).norm() < 0.02, "{settings}: {found}");
                assert!((power - 1.0).abs() < 0.02, "{settings}: {power}");
            }
        }
    }
}

fn an_echo_has_the_phase_and_the_coherence_that_were_put_in(backend: &Backend) {
    let folder = plain();
    let pass = |settings| widened(&echo(&folder, &sampling_task(settings), backend));
    let (still, first) = (pass(json!({})), pass(json!({"pass": 1, "coherence": 0.9})));
    let displacement = json!({"east_m": 0.005, "up_m": -0.004});
    let sunk = pass(json!({"displacement": displacement}));
    let second = pass(json!({"pass": 2, "coherence": 0.4, "displacement": displacement}));
    let fringe = Complex64::cis(4.0 * PI * (0.6 * 0.005 + 0.8 * 0.004) * 5.4e9 / LIGHT);
    assert!((correlation(&still, &sunk) - fringe).norm() < 2e-3, "{}", correlation(&still, &sunk));
    assert!((correlation(&first, &second) - 0.6 * fringe).norm() < 0.035, "{}", correlation(&first, &second));
    assert!([first, second].iter().all(|pass| (power(pass) / power(&still) - 1.0).abs() < 0.04));
}

fn neutral_keys_change_no_bit(backend: &Backend) {
    let folder = plain();
    folder.write("ones.tif", GeoTiff::square(5, 30.0, |_, _| 1.0).bytes());
    folder.write("zeros.tif", GeoTiff::square(5, 30.0, |_, _| 0.0).bytes());
    let of = |settings| echo(&folder, &task([-3000.0, 0.0, 4000.0], settings), backend);
    let plain = of(json!({}));
    assert!(plain[0].norm() > 0.0);
    assert!(of(json!({"pass": 3, "coherence": 1, "displacement": {"up_m": 0}})) == plain);
    assert!(of(json!({"pass": 3, "coherence": "ones.tif", "displacement": {"up_m": "zeros.tif"}})) == plain);
}

/// Hills whose ground has slipped along a fault, and has every coherence. Both files have voids, and cover only a
/// part of it.
pub fn shaken_hills(antennas: &[[f64; 3]], spacing_m: f64) -> (Folder, Value) {
    let folder = hills_with_land_cover();
    let with_voids = |value: fn(f64, f64) -> f64| {
        GeoTiff::square(60, 8.0, |x, y| if (x * y / 900.0).sin() > 0.95 { -9999.0 } else { value(x, y) })
            .bytes()
    };
    folder.write("slip.tif", with_voids(|x, y| (x - y).signum() * 9.0 + 0.01 * x));
    folder.write(
        "coherence.tif",
        with_voids(|x, y| (0.5 + (x / 30.0).sin() * (y / 20.0).cos()).clamp(0.0, 1.0)),
    );
    let displacement = json!({"east_m": "slip.tif", "north_m": -40, "up_m": "slip.tif"});
    let settings = json!({"spacing_m": spacing_m, "pass": 5, "coherence": "coherence.tif", "displacement": displacement});
    (folder, task_over_hills(antennas, settings))
}

/// The gate holds only ground that has moved into it, so a tile whose box had stayed behind would be missed.
fn the_echo_of_a_pass_is_that_of_its_table(backend: &Backend) {
    let (folder, mut terrain) = shaken_hills(&[[0.0, -3000.0, 1000.0]], 2.3);
    for (law, far_m) in [("field", 1e4), ("power", 1e4), ("field", 2860.0)] {
        (terrain["amplitude"], terrain["range"]["far_m"]) = (law.into(), far_m.into());
        let found = echo(&folder, &terrain, backend);
        folder.run("scene task.json");
        let mut table = terrain.clone();
        table["targets"] = json!([{"file": "targets.npy"}]);
        let error = relative_error(&found, &echo(&folder, &table, &Backend::Cpu));
        assert!(error < 1e-5, "{error:e} under the {law} law, up to {far_m} m");
    }
}

/// In the least memory a card has no room for the files, and the CPU makes its scatterers.
pub fn assert_same_bits_in_the_least_memory(folder: &Folder, task: &Value, backend: &Backend) {
    let (task, mut options) =
        (Task::from_json(&task.to_string(), folder.path("")).unwrap(), Options::default());
    let in_ample_memory = simulate(&task, backend, &options).unwrap();
    options.memory_bytes = Some(1);
    let refusal = Simulator::new(&task, backend, &options).err().unwrap().to_string();
    options.memory_bytes = refusal.split(' ').find_map(|word| word.parse().ok());
    assert!(
        in_ample_memory[0].norm() > 0.0 && simulate(&task, backend, &options).unwrap() == in_ample_memory
    );
}

fn a_pass_has_the_same_bits_in_the_least_memory(backend: &Backend) {
    let (folder, mut task) = shaken_hills(&[[2000.0, -1500.0, 700.0], [10.0, 20.0, 90.0]], 2.9);
    for law in ["field", "power"] {
        task["amplitude"] = law.into();
        assert_same_bits_in_the_least_memory(&folder, &task, backend);
    }
}

fn a_bad_pass_gets_its_cause() {
    let folder = plain();
    let percent = GeoTiff::square(10, 10.0, |x, _| if x < 0.0 { 0.0 } else { 80.0 });
    folder.write("percent.tif", percent.bytes());
    folder.write("far.tif", GeoTiff { corner: [120.0, 40.0], ..percent }.bytes());
    folder.write("holes.tif", GeoTiff::square(10, 10.0, |x, _| if x < 0.0 { -32768.0 } else { 0.5 }).bytes());
    folder.write("void.tif", GeoTiff::square(10, 10.0, |_, _| -9999.0).bytes());
    for (settings, words) in [
        (json!({"coherence": 1.01}), &["targets[0]: terrain: coherence (1.01) must be from 0 to 1"][..]),
        (json!({"coherence": -0.1}), &["coherence (-0.1)"]),
        (json!({"coherence": "percent.tif"}), &["coherence: percent.tif", "80", "from 0 to 1"]),
        (json!({"coherence": "void.tif"}), &["void.tif", "void all over"]),
        (json!({"coherence": [0.5]}), &["coherence", "a number, or the name of a GeoTIFF"]),
        (
            json!({"displacement": {"up_m": "holes.tif"}}),
            &["displacement.up_m: holes.tif", "-32768", "nodata"],
        ),
        (json!({"displacement": {"east_m": "far.tif"}}), &["far.tif", "outside the terrain"]),
        (json!({"displacement": {"north_m": "absent.tif"}}), &["cannot read absent.tif"]),
        (json!({"displacement": {"north_m": 1001}}), &["displacement.north_m (1001)", "-1000 to 1000"]),
        (json!({"displacement": {"up": 1}}), &["`up_m`"]),
        (json!({"displacement": 0.1}), &["an object with `east_m`"]),
        (json!({"pass": 1.5}), &["pass", "a whole number"]),
    ] {
        folder.write("task.json", task(OVERHEAD, settings).to_string());
        folder.fails("scene task.json", 2, words);
    }
    let warnings = |settings| scene(&folder, &task(OVERHEAD, settings)).1["warnings"].to_string();
    assert!(warnings(json!({"coherence": 0.5})).contains("no `pass`"));
    assert_eq!(warnings(json!({"coherence": 0.5, "pass": 0})), "[]");
}
