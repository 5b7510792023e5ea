//! The images of raw samples.

use crate::closed_forms::assert_near;
use crate::command::Folder;
use crate::geotiff::GeoTiff;
use crate::interfere::read_npy;
use crate::raw_receiver::file;
use crate::raw_scenes::*;
use crate::reference::echo::LIGHT;
use crate::reference::raw::{Flight, Point, Scene};
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::rfpc::focus::{Focuser, Grid, Settings, Surface, focus};
use radiant::rfpc::{Options, simulate};
use radiant::{Backend, Complex32, DVec3};
use serde_json::json;
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(a_point_has_its_own_amplitude_and_phase);
    suite.both(the_reference_s_samples_focus_alike);
    suite.both(a_sweep_s_doppler_does_not_blur_its_image);
    suite.plain(a_compressed_peak_has_the_reference_s_phase);
    suite.plain(an_fmcw_mover_is_shifted_in_range_by_its_doppler);
    suite.plain(the_default_grid_leaves_out_what_is_there_for_its_ghosts);
    suite.plain(the_command_focuses_samples_and_their_phase_history_alike);
}

/// A point's pixel, over the sum of its amplitudes with its own phase.
fn gain_at(backend: &Backend, scene: &Scene, samples: &[Complex32], point: &Point) -> Complex64 {
    let DVec3 { x, y, z } = point.position;
    // The pixel is at a corner of its tile.
    let grid = Grid::new([x, x + 31.0], [y - 31.0, y], 1.0, Surface::Plane(z)).unwrap();
    let pixel = focus(&task(scene), samples, &grid, backend, &Settings::default()).unwrap()[0];
    let expected: Complex64 = (0..scene.times.len()).map(|pulse| scene.wave(point, pulse, 0.0).1).sum();
    Complex64::new(pixel.re.into(), pixel.im.into()) / expected
}

/// Scenes of one point, a kilometre from the reference point if they are seen from orbit.
fn lone_points() -> Vec<Scene> {
    let far = vec![Point { phase: 1.0, ..Point::at([900.0, -700.0, 20.0]) }];
    let mut squinted = Scene { centre: 9.6e9, waveform: "down-chirp", points: far.clone(), ..satellite(40) };
    squinted.transmitter.0[1] = DVec3::new(3000.0, 6900.0, 0.0);
    let receiver =
        Some(Flight([DVec3::new(-1e5, 3e5, 8.426e5), DVec3::new(500.0, -7400.0, 0.0), DVec3::ZERO]));
    let near = Scene { points: vec![Point { phase: -2.0, ..Point::at([15.0, 60.0, 0.0]) }], ..drone(40) };
    vec![
        Scene { points: far.clone(), ..satellite(40) },
        Scene { continuous: false, ..squinted.clone() },
        squinted,
        Scene { receiver, points: far, ..satellite(40) },
        Scene { continuous: false, ..near.clone() },
        // The Doppler shift alone is over half the sample rate.
        Scene {
            transmitter: Flight([near.transmitter.0[0] * 20.0, DVec3::X * 1500.0, DVec3::ZERO]),
            swath: [1940.0, 2070.0],
            length: 4e-3,
            bandwidth: 4e8,
            times: evenly(9, 250.0),
            ..near.clone()
        },
        near,
    ]
}

fn a_point_has_its_own_amplitude_and_phase(backend: &Backend) {
    for (i, scene) in lone_points().iter().enumerate() {
        let gain = gain_at(
            backend,
            scene,
            &simulate(&task(scene), backend, &Options::default()).unwrap(),
            &scene.points[0],
        );
        assert!((gain.norm() - 1.0).abs() < 0.01 && gain.arg().abs() < 0.01, "scene {i}: {gain}");
    }
}

fn the_reference_s_samples_focus_alike(backend: &Backend) {
    for (i, scene) in lone_points().into_iter().enumerate() {
        let scene = Scene { times: scene.times[..4].into(), ..scene };
        let rows = (0..4).flat_map(|pulse| scene.row(pulse, task(&scene).sample_count()));
        let samples = Vec::from_iter(rows.map(|sample| Complex32::new(sample.re as f32, sample.im as f32)));
        let gain = gain_at(backend, &scene, &samples, &scene.points[0]);
        assert!((gain.norm() - 1.0).abs() < 0.01 && gain.arg().abs() < 0.01, "scene {i}: {gain}");
    }
}

/// The point's Doppler shift is 0.8 cycles in a sweep from that of the reference point, so it seems that many cells away.
fn a_sweep_s_doppler_does_not_blur_its_image(backend: &Backend) {
    let scene = Scene { points: vec![Point::at([15.0, 60.0, 0.0])], ..drone(300) };
    let task = task(&scene);
    let samples = simulate(&task, backend, &Options::default()).unwrap();
    let focuser = Focuser::new(&task, &samples, backend, &Settings::default()).unwrap();
    let measure = focuser
        .measure(&[scene.points[0].position], &radiant::Monitor::default())
        .unwrap()
        .remove(0)
        .unwrap();
    for cut in [measure.range, measure.azimuth] {
        assert_near("offset", cut.offset_m / cut.theory_m, 0.0, 0.02);
        assert_near("resolution", cut.resolution_m / cut.theory_m, 1.0, 0.02);
    }
}

/// A matched filter in time, at the delay of the pulse's centre.
fn a_compressed_peak_has_the_reference_s_phase() {
    for scene in lone_points().iter().filter(|scene| !scene.is_fmcw()) {
        let samples = simulate(&task(scene), &Backend::Cpu, &Options::default()).unwrap();
        let count = samples.len() / scene.times.len();
        let exact = scene.row(7, count);
        let peak: Complex64 = samples[7 * count..]
            .iter()
            .zip(&exact)
            .map(|(found, exact)| Complex64::new(found.re.into(), found.im.into()) * exact.conj())
            .sum();
        assert!(peak.arg().abs() < 1e-3, "{}", peak.arg());
    }
}

fn an_fmcw_mover_is_shifted_in_range_by_its_doppler() {
    let receding = Point { velocity: DVec3::new(16.0, 0.0, -12.0), ..Point::at(DVec3::ZERO) };
    let transmitter = Flight([DVec3::new(-80.0, 0.0, 60.0), DVec3::ZERO, DVec3::ZERO]);
    let scene = Scene { points: vec![receding], transmitter, ..drone(3) };
    let samples = simulate(&task(&scene), &Backend::Cpu, &Options::default()).unwrap();
    let turn: Complex32 =
        samples[256..512].array_windows().map(|[last, next]| 1e6 * next * (1e6 * last).conj()).sum();
    let beat_hz = (-f64::from(turn.arg())).rem_euclid(2.0 * PI) / TAU * scene.rate;
    assert_near(
        "range",
        beat_hz * LIGHT / (2.0 * scene.chirp_rate()),
        100.0 + 20.0 * scene.centre / scene.chirp_rate(),
        0.01,
    );
}

fn the_default_grid_leaves_out_what_is_there_for_its_ghosts() {
    let (folder, mut task) = (Folder::new(), file());
    let area = |task: &serde_json::Value| {
        folder.write("task.json", task.to_string());
        folder.run("rfpc task.json");
        let image = folder.json("focus task.json --spacing 2");
        (
            ["x_m", "y_m"].map(|key| [0, 1].map(|end| image[key][end].as_f64().unwrap())),
            folder.json("rfpc task.json --dry-run")["design"].take(),
        )
    };
    let alone = area(&task);
    let ghosts = [json!({ "nadir": { "rcs_m2": 1e6 } }), json!({ "points": [{ "x": 3e5, "y": 0, "z": 0 }] })];
    task["targets"].as_array_mut().unwrap().extend(ghosts);
    assert_eq!(area(&task), alone);

    // The swath is the ground from x = -126 to 124 m.
    folder.write("dem.tif", GeoTiff::square(100, 20.0, |_, _| 0.0).bytes());
    task["targets"][0] = json!({ "terrain": { "dem": "dem.tif", "spacing_m": 20, "extent": { "x_m": [-900, 900], "y_m": [-60, 60] } } });
    (task["origin"], task["classes"]) =
        (json!({ "lat_deg": 0, "lon_deg": 0 }), json!({ "1": [-10, 0, 0, 0, 0, 0] }));
    let [[west, east], north_south] = area(&task).0;
    assert!(
        (-160.0..-126.0).contains(&west) && (124.0..160.0).contains(&east) && north_south == [-60.0, 60.0],
        "{west} {east} {north_south:?}"
    );
}

fn the_command_focuses_samples_and_their_phase_history_alike() {
    let (folder, mut task) = (Folder::new(), file());
    task["origin"] = json!({ "lat_deg": 10, "lon_deg": 20 });
    folder.write("task.json", task.to_string());
    folder.run("rfpc task.json -o raw.npy -o echo.cphd -o echo.png");
    let [raw, history] = ["raw.npy", "echo.cphd"].map(|echo| {
        let found = folder.json(&format!(
            "focus task.json {echo} -o image.npy --extent -20,20,-20,20 --spacing 1 --measure"
        ));
        assert_near("offset", found["points"][0]["peak"]["range"]["offset_m"].as_f64().unwrap(), 0.0, 0.02);
        read_npy(&folder, "image.npy").1
    });
    let peak = raw.iter().map(|pixel| pixel.norm()).fold(0.0, f32::max);
    assert!(peak > 0.0 && raw.iter().zip(history).all(|(a, b)| (a - b).norm() < 1e-5 * peak));

    task["range"]["far_m"] = 5200.into();
    folder.write("task.json", task.to_string());
    folder.fails(
        "focus task.json raw.npy",
        2,
        &["its shape is [40, 322], and the task has 40 pulses of 362 raw samples"],
    );
}
