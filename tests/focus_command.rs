//! From a task through `radiant rfpc` to `radiant focus`: images against radar theory.

use crate::command::{Folder, flag};
use crate::geotiff::GeoTiff;
use crate::reference::focus::LIGHT_M_PER_S;
use crate::suite::Suite;
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.both(point_targets_focus_as_theory_says);
    suite.plain(windows_have_their_published_widths_and_sidelobes);
    suite.plain(a_misplaced_target_is_found_where_it_is);
    suite.plain(stripmap_takes_the_beam_and_spotlight_the_whole_track);
    suite.plain(cphd_and_npy_give_one_image_with_north_up);
    suite.both(flat_ground_is_rayleigh_with_the_mean_of_its_sigma0);
    suite.plain(a_ridge_is_in_place_and_its_shadow_is_dark);
    suite.both(the_summary_has_the_method_and_what_was_verified);
    suite.plain(bad_input_gets_its_cause);
}

const ANTENNA: DVec3 = DVec3::new(-6000.0, 0.0, 4500.0);
const CARRIER_HZ: f64 = 9.6e9;
const BAND_HZ: f64 = 100e6;
const WAVELENGTH_M: f64 = LIGHT_M_PER_S / CARRIER_HZ;

/// A flight along y, over an aperture of `aperture_m`.
fn task(freqs: usize, pulses: usize, aperture_m: f64, targets: Value) -> Value {
    let step_hz = BAND_HZ / freqs as f64;
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": CARRIER_HZ - (BAND_HZ - step_hz) / 2.0, "step_freq_hz": step_hz, "freq_count": freqs},
        "range": {"reference_m": 7490},
        "amplitude": "field",
        "pulses": {
            "line": {"middle": ANTENNA, "velocity_m_per_s": [0, aperture_m, 0]},
            "count": pulses, "prf_hz": pulses, "pointing": {"stripmap": {}},
        },
        "targets": [targets],
        "classes": {"1": [-12, 0, 0, 0, 0, 0]},
    })
}

fn points(positions: &[[f64; 3]]) -> Value {
    json!({"points": positions.iter().map(|[x, y, z]| json!({"x": x, "y": y, "z": z})).collect::<Vec<_>>()})
}

fn simulated(task: &Value, dem: Option<GeoTiff>, flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task.to_string());
    dem.inspect(|dem| folder.write("dem.tif", dem.bytes()));
    folder.run(&format!("rfpc task.json {flags}"));
    folder
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

/// The rows of a complex image.
fn read_image(folder: &Folder, name: &str) -> Vec<Vec<Complex32>> {
    let bytes = folder.read(name);
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    let columns = file.shape()[1] as usize;
    file.into_vec::<Complex32>().unwrap().chunks(columns).map(<[_]>::to_vec).collect()
}

fn power(pixel: &Complex32) -> f64 {
    f64::from(pixel.norm()).powi(2)
}

fn mean(numbers: impl IntoIterator<Item = f64>) -> f64 {
    let numbers: Vec<_> = numbers.into_iter().collect();
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

/// The square of the echo of 1 m², by the radar equation.
fn echo_power(range_m: f64) -> f64 {
    WAVELENGTH_M.powi(2) / ((4.0 * PI).powi(3) * range_m.powi(4))
}

fn point_targets_focus_as_theory_says(backend: &Backend) {
    let positions = [[0.0, 0.0, 0.0], [110.0, 63.0, 25.0], [-95.0, -71.0, -8.0]];
    let folder = simulated(&task(256, 300, 120.0, points(&positions)), None, flag(backend));
    let summary = folder.json(&format!("focus task.json --measure {}", flag(backend)));
    for (i, position) in positions.map(DVec3::from).into_iter().enumerate() {
        let (peak, range_m) = (&summary["points"][i]["peak"], position.distance(ANTENNA));
        let cells_m = [LIGHT_M_PER_S / (2.0 * BAND_HZ), WAVELENGTH_M * range_m / (2.0 * 120.0)];
        for (cut, cell_m) in [&peak["range"], &peak["azimuth"]].into_iter().zip(cells_m) {
            assert_near(number(&cut["offset_m"]), 0.0, 0.01 * cell_m);
            assert_near(number(&cut["resolution_m"]) / cell_m, 0.8859, 0.005);
            assert_near(number(&cut["theory_m"]) / cell_m, 0.8859, 0.001);
            assert_near(number(&cut["pslr_db"]), -13.26, 0.1);
            assert_near(number(&cut["islr_db"]), -10.16, 0.1);
        }
        assert_near(number(&peak["amplitude"]) / echo_power(range_m).sqrt(), 300.0, 0.6);
    }
}

fn windows_have_their_published_widths_and_sidelobes() {
    let folder = simulated(&task(200, 200, 120.0, points(&[[0.0; 3]])), None, "");
    // The second way lays the window across a beam that is narrower than the track.
    for beam in ["", "--beam 0.6"] {
        for (window, width, pslr_db) in
            [("taylor", 1.18, -35.2), ("hamming", 1.30, -42.7), ("hann", 1.44, -31.5)]
        {
            let summary =
                folder.json(&format!("focus task.json --spacing 9 --measure --window {window} {beam}"));
            let peak = &summary["points"][0]["peak"];
            assert_near(number(&peak["range"]["resolution_m"]) * 2.0 * BAND_HZ / LIGHT_M_PER_S, width, 0.01);
            for cut in [&peak["range"], &peak["azimuth"]] {
                assert_near(number(&cut["resolution_m"]) / number(&cut["theory_m"]), 1.0, 0.01);
                assert_near(number(&cut["pslr_db"]), pslr_db, 0.3);
            }
        }
    }
}

fn a_misplaced_target_is_found_where_it_is() {
    let folder = simulated(&task(64, 64, 120.0, points(&[[0.0; 3]])), None, "");
    // 0.5 m nearer along the line of sight and 0.7 m along the track; and a place beside the peak's patch.
    let summary = folder.json("focus task.json --measure-at -0.4,0.7,0.3 --measure-at 0,2.3,0");
    let peak = &summary["points"][0]["peak"];
    assert_near(number(&peak["range"]["offset_m"]), 0.5, 0.01);
    assert_near(number(&peak["azimuth"]["offset_m"]), -0.7, 0.01);
    assert!((0..3).all(|axis| number(&peak["position"][axis]).abs() < 0.01), "{peak}");
    assert!(summary["warnings"].to_string().contains("no clear peak"), "{summary}");
}

fn stripmap_takes_the_beam_and_spotlight_the_whole_track() {
    // The pulses are 0.8 m apart, so with all of them a ghost of the target appears 146 m away.
    let mut task = task(32, 600, 480.0, points(&[[0.0; 3]]));
    task["antenna"] = json!({"aperture": {"length_m": 2.4, "height_m": 0.3}});
    let folder = simulated(&task, None, "");
    let ghost_db = |flags: &str| {
        let summary =
            folder.json(&format!("focus task.json -o a.npy --extent 0,0,-5,160 --spacing 0.25 {flags}"));
        let powers: Vec<_> = read_image(&folder, "a.npy").concat().iter().map(power).collect();
        let [ghost, target] =
            [&powers[..320], &powers[320..]].map(|half| half.iter().copied().fold(0.0, f64::max));
        (10.0 * (ghost / target).log10(), number(&summary["beam_deg"]))
    };
    let ((limited_db, beam_deg), (all_db, none)) = (ghost_db(""), ghost_db("--beam 180"));
    assert_near(beam_deg, (0.8859 * WAVELENGTH_M / 2.4).to_degrees(), 0.002);
    assert!(limited_db < -40.0 && all_db > -15.0 && none.is_nan(), "{limited_db}, {all_db}");

    task["pulses"]["pointing"] = json!({"spotlight": {}});
    task["range"]["reference_m"] = 0.into();
    let summary = simulated(&task, None, "").json("focus task.json --spacing 1");
    assert!(summary["beam_deg"].is_null(), "{summary}");
}

fn cphd_and_npy_give_one_image_with_north_up() {
    let folder =
        simulated(&task(96, 96, 120.0, points(&[[12.0, 20.0, 0.0]])), None, "-o echo.npy -o echo.cphd");
    let wide: Vec<f64> =
        read_image(&folder, "echo.npy").concat().iter().flat_map(|z| [z.re, z.im].map(f64::from)).collect();
    let header = folder.read("echo.npy")[..128].to_vec();
    let header =
        [&header[..10], String::from_utf8_lossy(&header[10..]).replace("'<c8', ", "'<c16',").as_bytes()]
            .concat();
    folder.write("wide.npy", [&header, bytemuck::cast_slice(&wide)].concat());

    let image = |echo: &str| {
        folder.run(&format!("focus task.json {echo} --extent -20,30,-10,25 --spacing 0.5 -o a.npy -o a.png"));
        read_image(&folder, "a.npy")
    };
    let (from_cphd, from_wide, from_npy) = (image("echo.cphd"), image("wide.npy"), image("echo.npy"));
    assert!(from_wide == from_npy && (from_npy.len(), from_npy[0].len()) == (71, 101));
    let peak = from_npy[10][64];
    assert_near(
        f64::from(peak.re) / echo_power(ANTENNA.distance([12.0, 20.0, 0.0].into())).sqrt(),
        96.0,
        0.3,
    );
    assert!(
        from_cphd.concat().iter().zip(from_npy.concat()).all(|(a, b)| (a - b).norm() < 3e-3 * peak.norm())
    );

    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read("a.png"))).read_info().unwrap();
    let mut shades = vec![0; 71 * 101];
    reader.next_frame(&mut shades).unwrap();
    for (shade, pixel) in shades.into_iter().zip(from_npy.concat()) {
        let below_db = 10.0 * (power(&peak) / power(&pixel)).log10();
        assert_near(shade.into(), 255.0 * (1.0 - below_db / 50.0).max(0.0), 1.1);
    }
}

fn flat_ground_is_rayleigh_with_the_mean_of_its_sigma0(backend: &Backend) {
    // A cell is 1.87 m by 1.95 m, and holds 15 scatterers.
    let terrain = json!({"terrain": {"dem": "dem.tif", "spacing_m": 0.5, "seed": 2}});
    let dem = GeoTiff::square(24, 10.0, |_, _| 0.0);
    let folder = simulated(&task(160, 160, 60.0, terrain), Some(dem), flag(backend));
    folder.run(&format!("focus task.json -o a.npy --extent -100,100,-100,100 --spacing 2 {}", flag(backend)));
    let powers: Vec<Vec<_>> =
        read_image(&folder, "a.npy").iter().map(|row| row.iter().map(power).collect()).collect();

    let (range_m, all) = (ANTENNA.length(), powers.concat());
    let cell_m2 = LIGHT_M_PER_S / (2.0 * BAND_HZ) * range_m / 6000.0 * WAVELENGTH_M * range_m / (2.0 * 60.0);
    let expected = 160_f64.powi(2) * echo_power(range_m) * 10_f64.powf(-1.2) * cell_m2;
    let found = mean(all.iter().copied());
    assert_near(10.0 * (found / expected).log10(), 0.0, 0.15);

    // Kolmogorov and Smirnov's distance from an exponential power, which is a Rayleigh amplitude.
    let mut sorted = all.clone();
    sorted.sort_by(f64::total_cmp);
    for (rank, power) in sorted.iter().enumerate() {
        assert_near(1.0 - (-power / found).exp(), rank as f64 / all.len() as f64, 0.02);
    }
    // Without stripes, the mean of a line of 101 independent pixels scatters by a tenth.
    let rows: Vec<_> = powers.iter().map(|row| mean(row.iter().copied())).collect();
    let columns: Vec<_> = (0..101).map(|x| mean(powers.iter().map(|row| row[x]))).collect();
    for lines in [rows, columns] {
        assert_near(mean(lines.iter().map(|line| (line / found - 1.0).powi(2))).sqrt(), 0.1, 0.025);
    }
}

fn a_ridge_is_in_place_and_its_shadow_is_dark() {
    // Its gentle face has no layover, and its back is a cliff.
    let ridge = |x: f64| (30.0 + (0.5 * (x - 1.0)).min(-5.0 * (x - 1.0))).max(0.0);
    let extent = json!({"x_m": [-90, 90], "y_m": [-50, 50]});
    let terrain = json!({"terrain": {"dem": "dem.tif", "spacing_m": 0.7, "extent": extent}});
    let folder =
        simulated(&task(128, 96, 60.0, terrain), Some(GeoTiff::square(100, 2.0, |x, _| ridge(x))), "");
    let dark_interval_m = |flags: &str| {
        folder.run(&format!(
            "focus task.json -o a.npy --extent -80,80,-40,40 --spacing 0.5 --window taylor {flags}"
        ));
        let rows = read_image(&folder, "a.npy");
        let columns: Vec<_> = (0..321).map(|x| mean(rows.iter().map(|row| power(&row[x])))).collect();
        let lit = mean(columns[270..].iter().copied());
        let dark: Vec<_> = (0..321).filter(|&x| columns[x] < lit / 2.0).collect();
        assert!(columns[dark[dark.len() / 2]] < lit / 1000.0);
        [dark[0], dark[dark.len() - 1]].map(|x| x as f64 * 0.5 - 80.0)
    };
    // Beyond the DEM there is no ground.
    folder.run("focus task.json -o a.npy --extent 90,110,0,0 --spacing 4");
    let zeros: Vec<_> =
        read_image(&folder, "a.npy")[0].iter().map(|&pixel| pixel == Complex32::ZERO).collect();
    assert_eq!(zeros, [false, false, false, true, true, true]);

    let end_m = 1.0 + 30.0 * (1.0 - ANTENNA.x) / (ANTENNA.z - 30.0);
    // On a plane the crest is laid over to where the plane has its range.
    let laid_over_m =
        ANTENNA.x + (ANTENNA.distance_squared([1.0, 0.0, 30.0].into()) - ANTENNA.z.powi(2)).sqrt();
    for (flags, start_m) in [("", 1.0), ("--height 0", laid_over_m)] {
        let [start, end] = dark_interval_m(flags);
        assert_near(start, start_m, 2.0);
        assert_near(end, end_m, 2.0);
    }
}

fn bad_input_gets_its_cause() {
    let mut task = task(8, 4, 10.0, points(&[[0.0; 3]]));
    let folder = simulated(&task, None, "");
    let echo = folder.read("echo.npy");
    let edited = |from: &str, to: &str| {
        [&echo[..10], String::from_utf8_lossy(&echo[10..128]).replace(from, to).as_bytes(), &echo[128..]]
            .concat()
    };
    folder.write("cut.npy", &echo[..200]);
    folder.write("turned.npy", edited("4, 8", "8, 4"));
    folder.write("real.npy", edited("<c8", "<f8"));
    folder.write("fortran.npy", edited("False", "True "));
    folder.write("nan.npy", [&echo[..echo.len() - 4], &f32::NAN.to_le_bytes()].concat());
    folder.write("text.cphd", "CPHD/1.1.0\n");
    for (flags, words) in [
        ("absent.npy", &["cannot read absent.npy"][..]),
        ("task.json", &["task.json", ".npy or .cphd"]),
        ("cut.npy", &["cut.npy", "cut short"]),
        ("turned.npy", &["[8, 4]", "4 pulses of 8 frequencies"]),
        ("real.npy", &["<f8", "complex64"]),
        ("fortran.npy", &["Fortran", "ascontiguousarray"]),
        ("nan.npy", &["pulse 3", "finite"]),
        ("text.cphd", &["text.cphd", "not CPHD"]),
        ("-o echo.npy", &["is the echo"]),
        ("-o image.jpg", &[".npy or .png"]),
        ("--spacing -1", &["spacing (-1)", "positive"]),
        ("--spacing 1e-6", &["at most", "larger spacing"]),
        ("--extent 1,0,0,1", &["ascending"]),
        ("--extent 0,1,nan,1", &["4 numbers"]),
        ("--height nan", &["height"]),
        ("--beam 0", &["beam (0)"]),
        ("--db 3,3", &["black must be below"]),
    ] {
        folder.fails(&format!("focus task.json {flags}"), 2, words);
    }
    task["pulses"]["pointing"].take();
    task["range"]["far_m"] = 10.into();
    folder.write("task.json", task.to_string());
    folder.fails("focus task.json --beam 3", 2, &["axes"]);
    folder.fails("focus task.json", 2, &["the gate"]);
    assert!(!folder.path("image.png").exists() && folder.read("echo.npy") == echo);
    let summary = folder.json("focus task.json --extent 0,1,0,1 --spacing 1 --measure");
    assert!(summary["warnings"].to_string().contains("all zero"), "{summary}");
}

fn the_summary_has_the_method_and_what_was_verified(backend: &Backend) {
    let folder = simulated(&task(64, 300, 80.0, points(&[[3.0, 4.0, 0.0]])), None, "--backend cpu");
    let focus = format!("focus task.json echo.npy --extent=-20,20,-20,20 --spacing 0.5 {}", flag(backend));
    for (flags, method, tolerance) in [("", "direct", 1e-3), ("--method fast --tolerance 1e-4", "fast", 1e-4)]
    {
        let summary = folder.json(&format!("{focus} --verify 50 {flags}"));
        assert_eq!((&summary["method"], &summary["tolerance"]), (&json!(method), &json!(tolerance)));
        let error = summary["verify"]["rms_error"].as_f64().unwrap();
        assert!(summary["verify"]["samples"] == 50 && 0.0 < error && error < tolerance, "{summary}");
    }
    assert!(folder.json(&focus)["verify"].is_null());
    assert!(
        String::from_utf8_lossy(&folder.run(&format!("{focus} --verify 9")).stdout)
            .contains("verified   9 pixels")
    );
    folder.fails(&format!("{focus} --tolerance 1e-5"), 2, &["tolerance", "from 1e-4 to 0.1"]);
    folder.fails(&format!("{focus} --verify 100001"), 2, &["at most 100000"]);
}
