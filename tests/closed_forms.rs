//! Whole chains of `rfpc`, `focus` and `interfere`, against the textbook's formulas.
//!
//! The radar flies north, 3 km to the west of the origin and 4 km up. Its resolution cell is 1 m by 1 m in the
//! slant plane.

use crate::command::{Folder, flag};
use crate::geotiff::GeoTiff;
use crate::interfere::read_npy;
use crate::reference::focus::LIGHT_M_PER_S;
use crate::suite::Suite;
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(a_mover_is_displaced_and_has_the_phase_of_its_speed);
    suite.both(a_cross_track_pair_gives_back_the_dem);
    suite.both(a_bowl_gives_its_fringes);
    suite.both(a_map_of_coherence_comes_out_as_it_was_put_in);
    suite.both(reflectors_separate_in_the_pauli_basis);
    suite.both(a_sway_makes_paired_echoes_and_the_true_track_removes_them);
}

const ANTENNA: DVec3 = DVec3::new(-3000.0, 0.0, 4000.0);
const RANGE_M: f64 = 5000.0;
const SPEED_M_PER_S: f64 = 100.0;
const WAVELENGTH_M: f64 = 0.05;
/// The phase of a metre of half path.
const RAD_PER_M: f64 = 4.0 * PI / WAVELENGTH_M;
const PULSES: usize = 256;
const PRF_HZ: f64 = 204.8;

fn line(middle: DVec3) -> Value {
    json!({"middle": middle, "velocity_m_per_s": [0, SPEED_M_PER_S, 0]})
}

fn task(targets: Value) -> Value {
    let step_hz = LIGHT_M_PER_S / 2.0 / 192.0;
    let start_hz = LIGHT_M_PER_S / WAVELENGTH_M - 95.5 * step_hz;
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": start_hz, "step_freq_hz": step_hz, "freq_count": 192},
        "range": {"reference_m": RANGE_M},
        "amplitude": "field",
        "pulses": {"line": line(ANTENNA), "count": PULSES, "prf_hz": PRF_HZ, "pointing": {"spotlight": {}}},
        "targets": targets,
        "classes": {"1": [-10, 0, 0, 0, 0, 0]},
    })
}

/// Simulates a task, and focuses it into a file.
fn image(folder: &Folder, task: &Value, flags: &str, name: &str, backend: &Backend) -> Vec<Complex32> {
    folder.write("task.json", task.to_string());
    folder.run(&format!("rfpc task.json {}", flag(backend)));
    folder.run(&format!("focus task.json -o {name} {flags} {}", flag(backend)));
    read_npy(folder, name).1
}

/// A GeoTIFF that is 200 m square.
fn map(value: impl Fn(f64, f64) -> f64) -> Vec<u8> {
    GeoTiff::square(100, 2.0, value).bytes()
}

/// The grid of the images of terrain: 160 by 160 pixels about the origin.
const GROUND: &str = "--extent -59.625,59.625,-59.625,59.625 --spacing 0.75 --height 0 --window taylor";

/// The middle and the complex coherence of each block of images on [`GROUND`].
fn blocks(folder: &Folder, images: &str, looks: usize) -> Vec<(DVec3, Complex32)> {
    folder.run(&format!("interfere {images} -o ifg.npy --looks {looks}"));
    let (side, coherences) = (160 / looks, read_npy(folder, "ifg.npy").1);
    assert_eq!(coherences.len(), side * side);
    let metres = |block: usize| (block as f64 + 0.5) * looks as f64 * 0.75 - 60.0;
    (0..).map(|i| DVec3::new(metres(i % side), -metres(i / side), 0.0)).zip(coherences).collect()
}

#[track_caller]
pub fn assert_near(what: &str, found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() < tolerance, "{what}: {found} is not {expected}");
}

fn rms(errors: &[f64]) -> f64 {
    (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt()
}

/// The slope of the best line through 0 and these pairs of what is expected and what is found.
fn slope(pairs: &[[f64; 2]]) -> f64 {
    pairs.iter().map(|[x, y]| x * y).sum::<f64>() / pairs.iter().map(|[x, _]| x * x).sum::<f64>()
}

/// The fore phase centre comes to each place sooner by b / V, when a target that approaches is further away.
fn a_mover_is_displaced_and_has_the_phase_of_its_speed(backend: &Backend) {
    let (folder, ahead_m) = (Folder::new(), 1.0);
    for approach_m_per_s in [1.5, -0.7] {
        // It drives over level ground, and passes the origin at the middle pulse.
        let (vx, middle_s) = (approach_m_per_s * RANGE_M / ANTENNA.x, (PULSES - 1) as f64 / PRF_HZ / 2.0);
        let mut task = task(json!([{"points": [{"x": -vx * middle_s, "y": 0, "z": 0, "vx": vx}]}]));
        task["channels"] =
            json!([{"name": "aft"}, {"name": "fore", "receiver": {"offset_m": [ahead_m, 0, 0]}}]);
        let pixels = image(&folder, &task, "--extent -1.5,0,-100,100 --spacing 0.05", "a.npy", backend);
        let peak = (0..31 * 4001).max_by(|&a, &b| pixels[a].norm().total_cmp(&pixels[b].norm())).unwrap();
        let north_m = 100.0 - 0.05 * (peak / 31) as f64;
        assert_near("displacement", north_m, RANGE_M * approach_m_per_s / SPEED_M_PER_S, 0.06);

        folder.run("interfere a.npy -o ifg.npy --looks 1");
        let expected_rad = RAD_PER_M * approach_m_per_s * ahead_m / 2.0 / SPEED_M_PER_S;
        assert_near("phase", read_npy(&folder, "ifg.npy").1[peak].arg().into(), expected_rad, 0.005);
    }
}

/// The second receiver is above the line of sight, and so is nearer to high ground than to its pixel.
fn a_cross_track_pair_gives_back_the_dem(backend: &Backend) {
    let dem_m = |x: f64, y: f64| 14.0 * (-((x - 15.0).powi(2) + (y - 10.0).powi(2)) / 3000.0).exp() - 3.0;
    let (folder, baseline) = (Folder::new(), DVec3::new(2.4, 0.0, 1.8));
    folder.write("dem.tif", map(dem_m));
    let mut task = task(json!([{"terrain": {"dem": "dem.tif", "spacing_m": 0.55}}]));
    task["channels"] = json!([{"name": "own"}, {"name": "high", "receiver": {"pulses": {"line": line(ANTENNA + baseline)}}}]);
    image(&folder, &task, GROUND, "a.npy", backend);

    let heights = |(pixel, coherence): (DVec3, Complex32)| {
        let sight = pixel.with_y(0.0) - ANTENNA;
        let across_m = baseline.reject_from(sight).length() / 2.0;
        let height_m = -f64::from(coherence.arg()) / RAD_PER_M * sight.x / across_m;
        // The ground is at its pixel's range, and so is laid over from further east.
        let east_m = ANTENNA.x + (sight.length_squared() - (ANTENNA.z - height_m).powi(2)).sqrt();
        [dem_m(east_m, pixel.y), height_m]
    };
    let pairs: Vec<_> = blocks(&folder, "a.npy", 8).into_iter().map(heights).collect();
    assert_near("scale", slope(&pairs), 1.0, 0.01);
    assert_near(
        "r.m.s. error",
        rms(&Vec::from_iter(pairs.iter().map(|[dem, found]| found - dem))),
        0.0,
        0.15,
    );
}

/// Focuses level ground into 1.npy, and after a displacement into 2.npy.
fn two_passes(folder: &Folder, coherence: Value, displacement: Value, backend: &Backend) {
    folder.write("dem.tif", map(|_, _| 0.0));
    for (pass, displacement) in [(1, json!({})), (2, displacement)] {
        let terrain = json!({
            "dem": "dem.tif", "spacing_m": 0.55, "extent": {"x_m": [-70, 70], "y_m": [-70, 70]},
            "pass": pass, "coherence": coherence, "displacement": displacement,
        });
        image(folder, &task(json!([{"terrain": terrain}])), GROUND, &format!("{pass}.npy"), backend);
    }
}

/// The bowl is 5 cm deep, which is 1.6 fringes.
fn a_bowl_gives_its_fringes(backend: &Backend) {
    let depth_m = |x: f64, y: f64| 0.05 * (-((x + 10.0).powi(2) + (y - 15.0).powi(2)) / 2500.0).exp();
    let folder = Folder::new();
    folder.write("bowl.tif", map(|x, y| -depth_m(x, y)));
    two_passes(&folder, json!(1), json!({"up_m": "bowl.tif"}), backend);
    let phases = |(pixel, coherence): (DVec3, Complex32)| {
        let expected_rad = RAD_PER_M * depth_m(pixel.x, pixel.y) * ANTENNA.z / ANTENNA.distance(pixel);
        [expected_rad, expected_rad + f64::from((coherence * Complex32::cis(-expected_rad as f32)).arg())]
    };
    let pairs: Vec<_> = blocks(&folder, "1.npy 2.npy", 4).into_iter().map(phases).collect();
    assert_near("scale", slope(&pairs), 1.0, 0.003);
    assert_near(
        "r.m.s. error",
        rms(&Vec::from_iter(pairs.iter().map(|[put, found]| found - put))),
        0.0,
        0.08,
    );
}

/// A quarter has about 1,400 independent looks, so the standard error is 0.019 (1 - g^2).
fn a_map_of_coherence_comes_out_as_it_was_put_in(backend: &Backend) {
    let put_in = |x: f64, y: f64| [[0.3, 0.6], [0.8, 0.95]][usize::from(y > 0.0)][usize::from(x > 0.0)];
    let folder = Folder::new();
    folder.write("coherence.tif", map(put_in));
    two_passes(&folder, json!("coherence.tif"), json!({}), backend);
    for (middle, found) in blocks(&folder, "1.npy 2.npy", 80) {
        let expected = put_in(middle.x, middle.y);
        assert_near("coherence", found.re.into(), expected, 0.06 * (1.0 - expected * expected) + 0.005);
    }
}

/// They are a whole number of cells apart, so each lies in a null of the others.
fn reflectors_separate_in_the_pauli_basis(backend: &Backend) {
    let (sin, cos) = 60_f64.to_radians().sin_cos();
    let reflectors = [
        (40, json!("trihedral"), [1.0, 0.0, 0.0]),
        (0, json!({"dihedral": {"roll_deg": 0}}), [0.0, 1.0, 0.0]),
        (-40, json!({"dihedral": {"roll_deg": 30}}), [0.0, cos, sin]),
    ];
    let entries = (reflectors.iter())
        .map(|(y, scattering, _)| json!({"points": [{"x": 0, "y": y, "z": 0}], "scattering": scattering}));
    let mut task = task(entries.collect());
    task["channels"] =
        json!(["HH", "HV", "VH", "VV"].map(|name| json!({"name": name, "polarisation": name})));
    let pixels =
        image(&Folder::new(), &task, "--extent 0,0,-40,40 --spacing 40 --window hann", "a.npy", backend);
    for (i, (.., expected)) in reflectors.into_iter().enumerate() {
        let [hh, hv, vh, vv] = [0, 1, 2, 3].map(|channel| pixels[3 * channel + i] / (2.0 * peak()));
        for (found, expected) in [hh + vv, hh - vv, hv + vh].into_iter().zip(expected) {
            assert_near("error", (found - expected as f32).norm().into(), 0.0, 2e-3);
        }
    }
}

/// The peak of a target of 1 m^2 at the origin, by the radar equation.
fn peak() -> f32 {
    (PULSES as f64 * WAVELENGTH_M / (4.0 * PI).powf(1.5) / RANGE_M.powi(2)) as f32
}

/// A sway of m cycles along the line of sight multiplies the echo by exp(j b sin(2 pi m u)), where u runs over the
/// aperture. That is the sum of J_n(b) exp(j 2 pi n m u), so the image has echoes of J_n(b) every m cells.
fn a_sway_makes_paired_echoes_and_the_true_track_removes_them(backend: &Backend) {
    // From Abramowitz and Stegun's table 9.1, at b = 2.
    let (b, [j0, j1, j2]) = (2.0, [0.223_891, 0.576_725, 0.352_834]);
    let row = |pulse: usize| {
        let u = (pulse as f64 + 0.5) / PULSES as f64 - 0.5;
        let DVec3 { x, y, z } = -ANTENNA / RANGE_M * b / RAD_PER_M * (TAU * 4.0 * u).sin();
        format!("{x},{y},{z}\n")
    };
    let folder = Folder::new();
    folder.write("sway.csv", format!("dx,dy,dz\n{}", String::from_iter((0..PULSES).map(row))));
    let mut task = task(json!([{"points": [{"x": 0, "y": 0, "z": 0}]}]));
    task["pulses"]["errors"] = json!({"file": "sway.csv"});
    let grid = "--extent 0,0,-8,8 --spacing 4";
    let blurred = image(&folder, &task, grid, "a.npy", backend);

    folder.run("track task.json --true -o true.csv");
    task["pulses"] = json!({"file": "true.csv"});
    folder.write("true.json", task.to_string());
    folder.run(&format!("focus true.json -o b.npy {grid} {}", flag(backend)));
    let restored = read_npy(&folder, "b.npy").1;
    // A CPHD's phase is referred to the reported track.
    folder.run(&format!("rfpc task.json -o echo.cphd {}", flag(backend)));
    let warnings = |task: &str| {
        folder.json(&format!("focus {task} echo.cphd -o c.npy {grid} {}", flag(backend)))["warnings"]
            .to_string()
    };
    assert!(
        !warnings("task.json").contains("another track")
            && warnings("true.json").contains("differ by 0.008 m")
    );
    let (of_cphd, sharp) = (read_npy(&folder, "c.npy").1, [0.0, 0.0, 1.0, 0.0, 0.0]);
    for (pixels, echoes) in [(blurred, [j2, j1, j0, -j1, j2]), (restored, sharp), (of_cphd, sharp)] {
        for (i, y) in [8.0, 4.0, 0.0, -4.0, -8.0].into_iter().enumerate() {
            let further_m = ANTENNA.with_y(y).length() - RANGE_M;
            let expected = Complex32::from_polar(echoes[i], (RAD_PER_M * further_m) as f32);
            assert_near("error", (pixels[i] / peak() - expected).norm().into(), 0.0, 0.01);
        }
    }
}
