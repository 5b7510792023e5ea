//! `radiant focus` on channels and steered beams, against radar theory. All but the last test
//! make their echoes by a plain sum in f64.

use crate::command::{Folder, flag};
use crate::interfere::{means, npy, read_npy, read_png};
use crate::reference::focus::{LIGHT_M_PER_S, half_path};
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.both(a_bistatic_target_focuses_in_place_in_phase_and_as_theory_says);
    suite.both(still_ground_is_coherent_between_receivers_along_the_track);
    suite.plain(a_sliding_spotlight_takes_its_beam);
    suite.both(a_pixel_of_tops_takes_one_burst);
    suite.plain(polarisations_are_shown_in_the_pauli_basis_and_other_channels_side_by_side);
    suite.plain(a_wrong_channel_or_echo_is_refused);
    suite.both(simulated_channels_from_orbit_focus_in_place_from_npy_and_cphd);
}

const ANTENNA: DVec3 = DVec3::new(-4000.0, 0.0, 3000.0);
const CARRIER_HZ: f64 = 9.6e9;
const BAND_HZ: f64 = 100e6;
const FREQS: usize = 64;
const WAVELENGTH_M: f64 = LIGHT_M_PER_S / CARRIER_HZ;
const REFERENCE_M: f64 = 4990.0;

fn freq_hz(k: usize) -> f64 {
    CARRIER_HZ + BAND_HZ * ((k as f64 + 0.5) / FREQS as f64 - 0.5)
}

/// A flight along y, with each pulse's place and the sine of its squint.
struct Flight(Vec<(DVec3, f64)>);

impl Flight {
    /// `squint` is given the antenna's y.
    fn new(pulses: usize, length_m: f64, squint: impl Fn(f64) -> f64) -> Self {
        let ys = (0..pulses).map(|i| length_m * ((i as f64 + 0.5) / pulses as f64 - 0.5));
        Self(ys.map(|y| (ANTENNA.with_y(y), squint(y))).collect())
    }

    /// A folder with the task, which has these other keys.
    fn folder(&self, targets: &[DVec3], keys: Value) -> Folder {
        let row = |&(position, sine): &(DVec3, f64)| {
            let z = -ANTENNA.normalize() * (1.0 - sine * sine).sqrt() + DVec3::Y * sine;
            let y = z.cross(DVec3::Y).normalize();
            [position, y.cross(z), y, z].map(|v| format!("{},{},{}", v.x, v.y, v.z)).join(",") + "\n"
        };
        let points: Vec<_> = targets.iter().map(|p| json!({"x": p.x, "y": p.y, "z": p.z})).collect();
        let mut task = json!({
            "radar": {"start_freq_hz": freq_hz(0), "step_freq_hz": BAND_HZ / FREQS as f64, "freq_count": FREQS},
            "range": {"reference_m": REFERENCE_M},
            "pulses": {"file": "pulses.csv"},
            "targets": [{"points": points}],
        });
        task.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        let folder = Folder::new();
        folder.write("task.json", task.to_string());
        folder.write(
            "pulses.csv",
            "x,y,z,xx,xy,xz,yx,yy,yz,zx,zy,zz\n".to_owned() + &String::from_iter(self.0.iter().map(row)),
        );
        folder
    }

    /// One channel's echo, with no antenna and no loss. `receiver` is given the transmitter's place.
    fn echo(&self, receiver: impl Fn(DVec3) -> DVec3, targets: &[(DVec3, Complex64)]) -> Vec<Complex32> {
        let mut echo = vec![Complex64::ZERO; self.0.len() * FREQS];
        for (row, &(sender, _)) in echo.chunks_mut(FREQS).zip(&self.0) {
            for &(point, amplitude) in targets {
                let beyond_m = half_path(sender, |_| receiver(sender), point).0 - REFERENCE_M;
                let turn = |hz: f64| Complex64::cis(-4.0 * PI * hz * beyond_m / LIGHT_M_PER_S);
                let (mut term, step) = (amplitude * turn(freq_hz(0)), turn(BAND_HZ / FREQS as f64));
                for sample in row.iter_mut() {
                    (*sample, term) = (*sample + term, term * step);
                }
            }
        }
        echo.iter().map(|z| Complex32::new(z.re as f32, z.im as f32)).collect()
    }

    fn write_echo(&self, folder: &Folder, channels: &[Vec<Complex32>]) {
        folder.write("echo.npy", npy("<c8", &[channels.len(), self.0.len(), FREQS], &channels.concat()));
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

fn a_bistatic_target_focuses_in_place_in_phase_and_as_theory_says(backend: &Backend) {
    // The first tower is in the plane of zero Doppler, and the second far ahead of it.
    let towers = [DVec3::new(-2000.0, 0.0, 100.0), DVec3::new(-500.0, 2000.0, 100.0)];
    let (flight, amplitude) = (Flight::new(128, 80.0, |_| 0.0), Complex64::from_polar(2.0, 0.7));
    let tower = |name: &str| json!({"name": name, "receiver": {"pulses": {"file": format!("{name}.csv")}}});
    let folder =
        flight.folder(&[DVec3::ZERO], json!({"channels": [{"name": "own"}, tower("abeam"), tower("ahead")]}));
    for (name, p) in ["abeam.csv", "ahead.csv"].into_iter().zip(towers) {
        folder.write(name, "x,y,z\n".to_owned() + &format!("{},{},{}\n", p.x, p.y, p.z).repeat(128));
    }
    let receivers = [None, Some(towers[0]), Some(towers[1])];
    flight.write_echo(
        &folder,
        &receivers.map(|at| flight.echo(|own| at.unwrap_or(own), &[(DVec3::ZERO, amplitude)])),
    );

    let run = |flags: &str| folder.json(&format!("focus task.json -o a.npy {flags} {}", flag(backend)));
    let summary = run("--extent -2,2,-1,1 --spacing 1 --measure");
    let (shape, pixels) = read_npy(&folder, "a.npy");
    assert_eq!(shape, [3, 3, 5]);
    for (i, name) in ["own", "abeam", "ahead"].into_iter().enumerate() {
        let peak = pixels[15 * i + 7] / 128.0;
        assert!(
            (Complex64::new(peak.re.into(), peak.im.into()) / amplitude - 1.0).norm() < 1.5e-3,
            "{name}: {peak}"
        );
        // The half path's gradient, and how far it moves over the aperture.
        let gradient = -(ANTENNA.normalize() + receivers[i].unwrap_or(ANTENNA).normalize()) / 2.0;
        let moved = DVec3::Y * 80.0 / ANTENNA.length() * if i == 0 { 1.0 } else { 0.5 };
        let cells_m = [
            LIGHT_M_PER_S / (2.0 * BAND_HZ * gradient.reject_from(moved).length()),
            WAVELENGTH_M / (2.0 * moved.reject_from(gradient).length()),
        ];
        let point = &summary["points"][i];
        assert!(point["channel"] == name && summary["channels"][i]["name"] == name, "{summary}");
        for (cut, cell_m) in [&point["peak"]["range"], &point["peak"]["azimuth"]].into_iter().zip(cells_m) {
            assert_near(number(&cut["offset_m"]), 0.0, 0.01 * cell_m);
            assert_near(number(&cut["resolution_m"]) / cell_m, 0.8859, 0.005);
            assert_near(number(&cut["theory_m"]) / cell_m, 0.8859, 0.001);
            assert_near(number(&cut["pslr_db"]), -13.26, 0.1);
        }
    }
    run("--extent -2,2,-1,1 --spacing 1 --channel abeam");
    assert!(read_npy(&folder, "a.npy") == (vec![3, 5], pixels[15..30].to_vec()));
    // The finest detail is the first channel's, along y.
    let spacing_m = number(&run("--extent 0,2000,0,0 --channel abeam")["spacing_m"]);
    assert_near(spacing_m, WAVELENGTH_M * ANTENNA.length() / (2.0 * 80.0) / 1.2, 0.015);
}

fn still_ground_is_coherent_between_receivers_along_the_track(backend: &Backend) {
    // The beam is 69 m long on the ground. The phase centres are 3 m apart, which is 12 pulses.
    let (flight, mut random) = (Flight::new(400, 100.0, |_| 0.0), fastrand::Rng::with_seed(3));
    let mut scatterer = || {
        let place = DVec3::new(random.f64() - 0.5, random.f64() - 0.5, 0.0) * 26.0;
        (place, Complex64::cis(2.0 * PI * random.f64()))
    };
    let ground: Vec<_> = (0..500).map(|_| scatterer()).collect();
    let antenna = |length_m: f64| json!({"aperture": {"length_m": length_m, "height_m": 0.3}});
    let fore = json!({"name": "fore", "receiver": {"offset_m": [6, 0, 0], "antenna": antenna(1.0)}});
    let folder =
        flight.folder(&[DVec3::ZERO], json!({"antenna": antenna(2.0), "channels": [{"name": "own"}, fore]}));
    flight
        .write_echo(&folder, &[0.0, 6.0].map(|ahead_m| flight.echo(|own| own + DVec3::Y * ahead_m, &ground)));
    let pair = |flags: &str| {
        folder.run(&format!(
            "focus task.json -o a.npy --extent -10,10,-10,10 --spacing 0.5 {flags} {}",
            flag(backend)
        ));
        means(&folder, "a.npy --looks 41")
    };
    let [coherence, phase_rad] = pair("");
    assert!(coherence > 0.9995 && phase_rad.abs() < 0.005, "{coherence}, {phase_rad}");
    // The manual's loss where both take all the pulses, and its cure.
    assert_near(pair("--beam 180")[0], 1.0 - 3.0 / 100.0, 0.015);
    assert!(pair("--beam 180 --window taylor")[0] > 0.99);
}

/// The summary for a target at the origin, with an antenna of 2 m.
fn measured(flight: &Flight, flags: &str) -> Value {
    let folder =
        flight.folder(&[DVec3::ZERO], json!({"antenna": {"aperture": {"length_m": 2, "height_m": 0.3}}}));
    flight.write_echo(&folder, &[flight.echo(|own| own, &[(DVec3::ZERO, Complex64::ONE)])]);
    folder.json(&format!("focus task.json --measure {flags}"))
}

fn a_sliding_spotlight_takes_its_beam() {
    // The footprint has 0.3 of the platform's speed, so the azimuth cell is 0.3 of a stripmap's.
    let sliding = Flight::new(600, 400.0, |y| -0.7 * y / ANTENNA.length());
    let summary = measured(&sliding, "--spacing 9 --window taylor");
    assert_near(number(&summary["beam_deg"]), (0.8859 * WAVELENGTH_M / 2.0).to_degrees(), 0.002);
    let azimuth = &summary["points"][0]["peak"]["azimuth"];
    assert_near(number(&azimuth["resolution_m"]), 1.1842 * 0.3 / 0.8859, 0.005);
    assert_near(number(&azimuth["pslr_db"]), -35.2, 0.5);

    let staring = Flight::new(600, 400.0, |y| -y / ANTENNA.with_y(y).length());
    assert!(measured(&staring, "--spacing 9")["beam_deg"].is_null());
}

fn a_pixel_of_tops_takes_one_burst(backend: &Backend) {
    // A burst of 60 m starts every 100 m, and its footprint has three times the platform's speed. So each of the
    // two targets is seen by a second burst too.
    let within = |y: f64| (y + 50.0).rem_euclid(100.0) - 50.0;
    let mut flight = Flight::new(1200, 300.0, |y| 2.0 * within(y) / ANTENNA.length());
    flight.0.retain(|(position, _)| within(position.y).abs() < 30.0);
    let places = [DVec3::new(0.0, 55.0, 0.0), DVec3::new(20.0, 45.0, 0.0)];
    let folder = flight.folder(&places, json!({"antenna": {"aperture": {"length_m": 2, "height_m": 0.3}}}));
    flight.write_echo(&folder, &[flight.echo(|own| own, &places.map(|place| (place, Complex64::ONE)))]);
    let run = |flags: &str| folder.json(&format!("focus task.json -o a.npy {flags} {}", flag(backend)));

    // The beam is 69.2 m long, and passes in a third of that.
    let summary = run("--extent -100,100,40,60 --spacing 5 --measure");
    let pixels = read_npy(&folder, "a.npy").1;
    for (i, pixel) in [41 + 20, 3 * 41 + 24].into_iter().enumerate() {
        assert!((pixels[pixel] - 69.2 / 3.0 / 0.25).norm() < 1.5, "{}", pixels[pixel]);
        let azimuth = &summary["points"][i]["peak"]["azimuth"];
        assert_near(number(&azimuth["resolution_m"]), 3.0, 0.06);
        assert_near(number(&azimuth["theory_m"]), 3.0, 0.06);
    }
    // The ground range cell of 1.87 m is the finer one.
    assert_eq!(run("--extent 0,0,-1000,1000")["spacing_m"], 1.5);
}

fn polarisations_are_shown_in_the_pauli_basis_and_other_channels_side_by_side() {
    // A dihedral, one that is rolled by 45 degrees, and a trihedral that is 10 dB fainter, 15 cells apart.
    let flight = Flight::new(128, 78.07, |_| 0.0);
    let places = [15.0, 0.0, -15.0].map(|y| DVec3::Y * y);
    let faint = 0.1_f64.sqrt();
    let picture = |channels: &[(&str, f64)]| {
        let entry = |(i, &(polarisation, offset_m)): (usize, &(&str, f64))| json!({"name": format!("c{i}"), "polarisation": polarisation, "receiver": {"offset_m": [offset_m, 0, 0]}});
        let folder = flight
            .folder(&places, json!({"channels": Vec::from_iter(channels.iter().enumerate().map(entry))}));
        let echo = |&(polarisation, offset_m): &(&str, f64)| {
            let amplitudes = match polarisation {
                "HH" => [1.0, 0.0, faint],
                "VV" => [-1.0, 0.0, faint],
                _ => [0.0, 1.0, 0.0],
            };
            let targets: Vec<_> = places.into_iter().zip(amplitudes.map(Complex64::from)).collect();
            flight.echo(|own| own + DVec3::Y * offset_m, &targets)
        };
        flight.write_echo(&folder, &Vec::from_iter(channels.iter().map(echo)));
        folder.run("focus task.json --extent 0,39,-15,15 --spacing 1 --window hann");
        read_png(&folder, "image.png")
    };
    let assert_column = |rows: &[Vec<[u8; 3]>], column: usize, expected: [[u8; 3]; 3]| {
        let found = [0, 15, 30].map(|row| rows[row][column]);
        let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.all(|(a, &b)| a.abs_diff(b) <= 1), "{found:?} is not {expected:?}");
    };
    for channels in
        [&[("VV", 0.0), ("VH", 0.0), ("HH", 0.0)][..], &[("HH", 1.0), ("HV", 1.0), ("VH", 1.0), ("VV", 1.0)]]
    {
        let rows = picture(channels);
        assert_eq!((rows.len(), rows[0].len()), (31, 40));
        assert_column(&rows, 0, [[255, 0, 0], [0, 255, 0], [0, 0, 204]]);
    }
    // VV has another receiver. Panels are 8 pixels apart.
    let rows = picture(&[("HH", 0.0), ("HV", 0.0), ("VV", 1.0)]);
    for (column, shades) in [(0, [255, 0, 204]), (48, [0, 255, 0]), (96, [255, 0, 204])] {
        assert_column(&rows, column, shades.map(|shade| [shade; 3]));
    }
}

fn a_wrong_channel_or_echo_is_refused() {
    let flight = Flight::new(4, 10.0, |_| 0.0);
    let folder = flight.folder(&[DVec3::ZERO], json!({"channels": [{"name": "fore"}, {"name": "aft"}]}));
    let mut echo = vec![Complex32::ONE; 2 * 4 * FREQS];
    folder.write("rows.npy", npy("<c8", &[8, FREQS], &echo));
    folder.write("one.npy", npy("<c8", &[4, FREQS], &echo));
    folder.write("cut.npy", npy("<c8", &[2, 4, FREQS], &echo[1..]));
    echo[5 * FREQS].re = f32::NAN;
    folder.write("echo.npy", npy("<c8", &[2, 4, FREQS], &echo));
    for (flags, words) in [
        ("rows.npy", &["[8, 64]", "2 channels of 4 pulses of 64 frequencies"][..]),
        ("one.npy", &["[4, 64]", "2 channels"]),
        ("cut.npy", &["cut short"]),
        ("--channel mid", &["--channel", r#""mid""#, r#"["fore", "aft"]"#]),
        ("", &[r#"pulse 1 of the echo in channel "aft""#]),
    ] {
        folder.fails(&format!("focus task.json {flags}"), 2, words);
    }
    let plain = flight.folder(&[DVec3::ZERO], json!({}));
    plain.write("echo.npy", folder.read("echo.npy"));
    plain.write("one.npy", folder.read("one.npy"));
    plain.fails("focus task.json", 2, &["[2, 4, 64]", "no `channels`"]);
    plain.fails("focus task.json one.npy --channel fore", 2, &["--channel", "no `channels`"]);
}

fn simulated_channels_from_orbit_focus_in_place_from_npy_and_cphd(backend: &Backend) {
    let line = |x: f64, y: f64| json!({"middle": [x, y, 6e5], "velocity_m_per_s": [0, 7500, 0]});
    let mut task = json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": freq_hz(0), "step_freq_hz": BAND_HZ / FREQS as f64, "freq_count": FREQS},
        "range": {"reference_m": 721_000},
        "amplitude": "field",
        "timing": "continuous",
        "pulses": {"line": line(-4e5, 0.0), "count": 128, "prf_hz": 200, "pointing": {"stripmap": {}}},
        "channels": [
            {"name": "own"},
            {"name": "<fore & high>", "receiver": {"offset_m": [5, 30, 0]}},
            {"name": "far", "receiver": {"pulses": {"line": line(-3e5, 1e5)}}},
        ],
        "targets": [{"points": [{"x": 20, "y": -30, "z": 0}]}],
    });
    let folder = Folder::new();
    folder.write("task.json", task.to_string());
    folder.run(&format!("rfpc task.json -o echo.npy -o echo.cphd {}", flag(backend)));
    for echo in ["echo.npy", "echo.cphd"] {
        let flags = format!("-o a.npy --extent 20,20,-30,-30 --spacing 1 --measure {}", flag(backend));
        let summary = folder.json(&format!("focus task.json {echo} {flags}"));
        let (shape, peaks) = read_npy(&folder, "a.npy");
        assert_eq!(shape, [3, 1, 1]);
        for (i, peak) in peaks.iter().enumerate() {
            assert_near(peak.arg().into(), 0.0, 2e-3);
            for cut in ["range", "azimuth"] {
                assert_near(number(&summary["points"][i]["peak"][cut]["offset_m"]), 0.0, 0.02);
            }
        }
    }
    task["channels"].as_array_mut().unwrap().swap(0, 2);
    folder.write("task.json", task.to_string());
    folder.fails("focus task.json echo.cphd", 2, &[r#"its channels are ["own", "<fore & high>", "far"]"#]);
}
