//! The figures of `radiant design`, each against an image of simulated samples.

use crate::reference::echo::LIGHT;
use crate::suite::Suite;
use radiant::rfpc::focus::{Focuser, Grid, Settings, Surface, Window, focus};
use radiant::rfpc::{Mission, Options, Performance, SwathPoint, Task, simulate};
use radiant::{Backend, Complex32, DVec3, Monitor};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(a_chirp_s_resolution_and_nesz_are_the_image_s);
    suite.both(a_steered_beam_s_resolution_and_nesz_are_the_image_s);
    suite.both(other_radars_resolution_and_nesz_are_the_image_s);
    suite.both(ground_at_the_nesz_is_as_bright_as_the_noise);
    suite.both(an_eclipsed_echo_has_the_coarser_resolution);
    suite.both(azimuth_ghosts_have_the_aasr);
    suite.both(range_ghosts_have_the_rasr);
    suite.both(the_aliases_of_fmcw_have_the_rasr);
    suite.plain(the_ratios_over_a_round_earth_are_the_textbook_s);
    suite.plain(a_ghost_straight_ahead_makes_no_spike);
    suite.plain(a_circle_s_swath_is_the_ground_that_stays_in_the_window);
    suite.both(a_baseline_has_its_height_of_ambiguity_and_its_coherence);
    suite.both(a_mover_has_the_phase_that_the_blind_speed_implies);
}

const WAVELENGTH_M: f64 = LIGHT / 5.4e9;
const PLATFORM: DVec3 = DVec3::new(-4.8e5, 0.0, 6.4e5);
const SPEED: f64 = 7500.0;
const PRF_HZ: f64 = 1420.0;

/// A C-band stripmap from 800 km over a flat Earth, with some keys changed. Null takes a key away.
pub fn satellite(changes: Value) -> Value {
    let task = json!({
        "radar": {
            "waveform": "up-chirp", "centre_freq_hz": 5.4e9, "bandwidth_hz": 1e7, "pulse_length_s": 1e-5,
            "sample_rate_hz": 1.2e7, "power_w": 4000,
        },
        "range": { "near_m": 799_000, "far_m": 801_000 },
        "antenna": { "aperture": { "length_m": 12, "height_m": 0.5 } },
        "noise": { "temperature_k": 600, "seed": 1 },
        "pulses": {
            "line": { "middle": PLATFORM, "velocity_m_per_s": [0, SPEED, 0] },
            "count": 721, "prf_hz": PRF_HZ, "pointing": { "stripmap": {} },
        },
    });
    changed(task, changes)
}

/// An X-band FMCW drone, 100 m from the origin.
pub fn drone(changes: Value) -> Value {
    let drone = satellite(json!({
        "radar": {
            "waveform": "fmcw", "centre_freq_hz": 9.6e9, "bandwidth_hz": 3e8, "pulse_length_s": 2e-3,
            "sample_rate_hz": 1.28e5, "power_w": 0.01,
        },
        "range": { "near_m": 80, "far_m": 130 },
        "antenna": { "aperture": { "length_m": 0.4, "height_m": 0.05 } },
        "pulses": { "line": { "middle": [-80, 0, 60], "velocity_m_per_s": [0, 20, 0] }, "count": 451, "prf_hz": 500 },
    }));
    changed(drone, changes)
}

/// The keys that put the satellite on an orbit.
pub fn on_orbit() -> Value {
    let orbit = json!({ "altitude_m": 700e3, "inclination_deg": 98, "incidence_deg": 30.75 });
    json!({ "origin": { "lat_deg": 45, "lon_deg": 10 }, "pulses": { "line": null, "orbit": orbit, "count": 801 } })
}

/// The keys that make the satellite's echo a phase history.
pub fn as_history() -> Value {
    json!({
        "radar": {
            "waveform": null, "centre_freq_hz": null, "bandwidth_hz": null, "pulse_length_s": null, "sample_rate_hz": null,
            "start_freq_hz": 5.395e9, "step_freq_hz": 5e4, "freq_count": 200,
        },
        "range": { "reference_point": [0, 0, 0] },
        "amplitude": "field",
        "noise": { "pulse_length_s": 1e-5 },
    })
}

pub fn changed(mut task: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else { return changes };
    if !task.is_object() {
        task = json!({});
    }
    for (key, change) in changes {
        match change {
            Value::Null => drop(task.as_object_mut().and_then(|keys| keys.remove(&key))),
            change => task[&key] = changed(task[&key].take(), change),
        }
    }
    task
}

pub fn point(at: DVec3, rcs_m2: f64) -> Value {
    json!({ "x": at.x, "y": at.y, "z": at.z, "rcs_m2": rcs_m2 })
}

pub fn with_points(task: &Value, points: Vec<Value>) -> Task {
    Task::from_json(&changed(task.clone(), json!({ "targets": [{ "points": points }] })).to_string(), ".")
        .unwrap()
}

/// A task whose echo is nothing but any noise.
pub fn empty(task: &Value) -> Task {
    with_points(task, vec![point(DVec3::ZERO, 1e-12)])
}

fn noiseless(task: &Value, points: Vec<Value>) -> Task {
    with_points(&changed(task.clone(), json!({ "noise": null })), points)
}

pub fn figures(task: &Value, settings: &Settings) -> Performance {
    Mission::from(&empty(task)).performance(settings).unwrap()
}

fn settings(window: Window, beam_deg: Option<f64>) -> Settings {
    let mut settings = Settings::default();
    (settings.window, settings.beam_deg) = (window, beam_deg);
    settings
}

/// Pixels about a point, so many metres to each side along x and y.
fn around(at: DVec3, [x, y]: [f64; 2], spacing_m: f64) -> Grid {
    Grid::new([at.x - x, at.x + x], [at.y - y, at.y + y], spacing_m, Surface::Plane(at.z)).unwrap()
}

fn image(task: &Task, grid: &Grid, backend: &Backend, settings: &Settings) -> Vec<Complex32> {
    focus(task, &simulate(task, backend, &Options::default()).unwrap(), grid, backend, settings).unwrap()
}

fn power(pixels: &[Complex32]) -> f64 {
    pixels.iter().map(|pixel| f64::from(pixel.norm()).powi(2)).sum()
}

#[track_caller]
fn assert_db(what: &str, figure_db: Option<f64>, measured: f64, tolerance_db: f64) {
    let (figure_db, measured_db) = (figure_db.unwrap(), 10.0 * measured.log10());
    assert!((figure_db - measured_db).abs() < tolerance_db, "{what}: {figure_db} dB is not {measured_db} dB");
}

#[track_caller]
fn assert_near(what: &str, figure: Option<f64>, measured: f64, tolerance: f64) {
    assert!((figure.unwrap() / measured - 1.0).abs() < tolerance, "{what}: {figure:?} is not {measured}");
}

fn check_resolution(what: &str, at: &SwathPoint, focuser: &Focuser, tolerance: f64) {
    let measure = focuser.measure(&[at.position], &Monitor::default()).unwrap()[0].unwrap();
    assert_near(&format!("{what}, range"), at.slant_resolution_m, measure.range.resolution_m, tolerance);
    assert_near(
        &format!("{what}, azimuth"),
        at.azimuth_resolution_m,
        measure.azimuth.resolution_m,
        tolerance,
    );
}

/// Holds one point of the swath against the image of a target there, and against that of the noise. The energy in
/// the image of a square metre is the mean power of ground whose sigma0 is 1.
fn check_point(what: &str, task: &Value, index: usize, backend: &Backend, settings: &Settings) {
    let at = figures(task, settings).swath[index];
    let lit = noiseless(task, vec![point(at.position, 1.0)]);
    let echo = simulate(&lit, backend, &Options::default()).unwrap();
    check_resolution(what, &at, &Focuser::new(&lit, &echo, backend, settings).unwrap(), 0.01);

    let cells_m = [at.ground_resolution_m, at.azimuth_resolution_m].map(Option::unwrap);
    let spacing_m = 0.7 * cells_m[0].min(cells_m[1]);
    let grid = around(at.position, [30.0 * cells_m[0], 20.0 * cells_m[1]], spacing_m);
    let ground = power(&focus(&lit, &echo, &grid, backend, settings).unwrap()) * spacing_m.powi(2);
    let noise = image(&empty(task), &grid, backend, settings);
    assert_db(what, at.nesz_db, power(&noise) / noise.len() as f64 / ground, 0.3);
}

fn a_chirp_s_resolution_and_nesz_are_the_image_s(backend: &Backend) {
    check_point("stripmap", &satellite(json!({})), 16, backend, &Settings::default());
    // The beam's first null is near, and the spectrum of so short a chirp is far from flat.
    let aside = json!({
        "radar": { "waveform": "down-chirp", "pulse_length_s": 2e-6 },
        "pulses": { "pointing": { "stripmap": { "look_deg": 40.5 } } },
    });
    check_point("aside", &satellite(aside), 8, backend, &Settings::default());
    check_point("orbit", &satellite(on_orbit()), 20, backend, &settings(Window::Hamming, Some(0.2)));
    let squinted = json!({ "pulses": { "line": { "middle": [-4.7e5, -1.4e5, 6.32e5] }, "pointing": { "stripmap": { "squint_deg": 10 } } } });
    check_point("squinted", &satellite(squinted), 16, backend, &settings(Window::Taylor, None));
}

fn a_steered_beam_s_resolution_and_nesz_are_the_image_s(backend: &Backend) {
    let tops = json!({ "steering_deg_per_s": 1.5, "burst_pulses": 300, "cycle_s": 0.5 });
    for (mode, keys, count, window) in [
        ("spotlight", json!({}), 401, Window::Hann),
        ("sliding", json!({ "speed_ratio": 0.7 }), 1001, Window::None),
        ("tops", tops, 900, Window::None),
    ] {
        let task =
            satellite(json!({ "pulses": { "count": count, "pointing": { "stripmap": null, mode: keys } } }));
        check_point(mode, &task, 16, backend, &settings(window, None));
    }
}

fn other_radars_resolution_and_nesz_are_the_image_s(backend: &Backend) {
    check_point("FMCW", &drone(json!({})), 16, backend, &Settings::default());
    check_point("history", &satellite(as_history()), 16, backend, &Settings::default());
    let circle = json!({ "centre": [0, 0, 60], "radius_m": 80, "speed_m_per_s": 20 });
    let circling = json!({ "pulses": { "line": null, "circle": circle, "count": 151, "pointing": { "stripmap": null, "spotlight": {} } } });
    check_point("circle", &drone(circling), 16, backend, &settings(Window::Taylor, None));
    let line = json!({ "middle": [-2e5, -2e5, 7.483e5], "velocity_m_per_s": [0, SPEED, 0] });
    let receiver = json!({ "pulses": { "line": line, "pointing": { "spotlight": {} } }, "antenna": { "aperture": { "length_m": 3, "height_m": 1 } } });
    let bistatic = json!({ "channels": [{ "name": "far", "receiver": receiver }] });
    check_point("bistatic", &satellite(bistatic), 16, backend, &settings(Window::Taylor, None));
}

fn ground_at_the_nesz_is_as_bright_as_the_noise(backend: &Backend) {
    let (task, settings) = (satellite(on_orbit()), settings(Window::Taylor, None));
    let at = figures(&task, &settings).swath[16];
    let (rng, count, side_m) = (&mut fastrand::Rng::with_seed(1), 6000, 1200.0);
    let mut facet = || {
        let [x, y] = [at.position.x, at.position.y].map(|m| m + side_m * (rng.f64() - 0.5));
        let area_m2 = side_m * side_m / f64::from(count);
        json!({ "x": x, "y": y, "z": at.position.z, "nx": 0, "ny": 0, "nz": 1, "area_m2": area_m2, "phase_rad": TAU * rng.f64() })
    };
    let level = changed(task.clone(), json!({ "classes": { "1": [at.nesz_db, 0, 0, 0, 0, 0] } }));
    let tasks = [noiseless(&level, (0..count).map(|_| facet()).collect()), empty(&task)];
    let [ground, noise] =
        tasks.map(|task| power(&image(&task, &around(at.position, [500.0; 2], 10.0), backend, &settings)));
    assert_db("ground over noise", Some(0.0), ground / noise, 0.3);
}

fn an_eclipsed_echo_has_the_coarser_resolution(backend: &Backend) {
    // The eighth pulse after its own covers the last 30% of the echo from 800 km.
    let task = satellite(json!({ "pulses": { "prf_hz": 8.0 / (1.6e6 / LIGHT + 7e-6), "count": 801 } }));
    let at = figures(&task, &Settings::default()).swath[16];
    assert!(at.slant_resolution_m.unwrap() > 1.3 * 0.886 * LIGHT / 2e7);
    let lit = noiseless(&task, vec![point(at.position, 1.0)]);
    let echo = simulate(&lit, backend, &Options::default()).unwrap();
    check_resolution(
        "eclipsed",
        &at,
        &Focuser::new(&lit, &echo, backend, &Settings::default()).unwrap(),
        0.03,
    );
}

/// The energy that some targets put into a grid, over that of a square metre in the middle of the swath.
fn ghosts_over_target(
    task: &Value,
    ghosts: Vec<Value>,
    grid: &Grid,
    backend: &Backend,
    settings: &Settings,
) -> f64 {
    let target = vec![point(figures(task, settings).swath[16].position, 1.0)];
    let [ghosts, target] =
        [ghosts, target].map(|points| power(&image(&noiseless(task, points), grid, backend, settings)));
    ghosts / target
}

/// The level ground at a range from a platform that flies along y, so far ahead and to the right (1) or the left (-1).
fn ground_at(platform: DVec3, range_m: f64, ahead_m: f64, side: f64) -> DVec3 {
    DVec3::new(
        platform.x + side * (range_m.powi(2) - platform.z.powi(2) - ahead_m.powi(2)).sqrt(),
        ahead_m,
        0.0,
    )
}

fn azimuth_ghosts_have_the_aasr(backend: &Backend) {
    let task = satellite(json!({}));
    for settings in [Settings::default(), settings(Window::Hann, Some(0.18))] {
        let at = figures(&task, &settings).swath[16];
        // Each is moved a little in range, so that the ghosts lie apart.
        let ghost = |order: f64| {
            let ahead_m = order * at.range_m * WAVELENGTH_M * PRF_HZ / (2.0 * SPEED);
            point(ground_at(PLATFORM, at.range_m + 50.0 * order, ahead_m, 1.0), 1.0)
        };
        let (ghosts, grid) = (
            [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5].map(f64::from).map(ghost),
            around(at.position, [550.0, 120.0], 7.0),
        );
        assert_db(
            "AASR",
            at.aasr_db,
            ghosts_over_target(&task, ghosts.into(), &grid, backend, &settings),
            0.2,
        );
    }
}

/// The points that stand for the ground at ambiguous ranges, on both sides of the track. Each has the cross-section of
/// the ground in a metre of range, over that at the point's own. They are moved a little, so that their ghosts lie apart.
fn range_ghosts(
    platform: DVec3,
    own_m: f64,
    [step_m, apart_m]: [f64; 2],
    sigma0: fn(f64) -> f64,
) -> Vec<Value> {
    let strip = |range_m: f64| {
        let incidence = (platform.z / range_m).acos();
        sigma0(incidence) / incidence.sin()
    };
    let places = [1.0, -1.0]
        .into_iter()
        .flat_map(|side| (-1..=4).map(move |order| (own_m + f64::from(order) * step_m, side)));
    let places = places.filter(|&place| place != (own_m, 1.0) && place.0 > platform.z);
    let ghost = |((range_m, side), slot): ((f64, f64), i32)| {
        point(
            ground_at(platform, range_m + apart_m * f64::from(slot), 0.0, side),
            strip(range_m) / strip(own_m),
        )
    };
    places.zip([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5]).map(ghost).collect()
}

fn range_ghosts_have_the_rasr(backend: &Backend) {
    let task = satellite(json!({ "classes": { "7": [-30, 50, 2, 0, 0, 0] }, "pulses": { "count": 901 } }));
    let of_class: fn(f64) -> f64 = |incidence| 10f64.powf(5.0 * (-2.0 * incidence).exp());
    let (mission, settings) = (Mission::from(&empty(&task)), settings(Window::Taylor, None));
    let mut ratios_db = Vec::new();
    for (mission, sigma0) in
        [(mission.clone(), f64::cos as fn(f64) -> f64), (mission.with_class(7).unwrap(), of_class)]
    {
        let at = mission.performance(&settings).unwrap().swath[16];
        let ghosts = range_ghosts(PLATFORM, at.range_m, [LIGHT / (2.0 * PRF_HZ), 40.0], sigma0);
        let grid = around(at.position, [400.0, 700.0], 7.4);
        assert_db("RASR", at.rasr_db, ghosts_over_target(&task, ghosts, &grid, backend, &settings), 0.3);
        ratios_db.extend(at.rasr_db);
    }
    assert!((ratios_db[0] - ratios_db[1]).abs() > 0.5, "{ratios_db:?}");
}

fn the_aliases_of_fmcw_have_the_rasr(backend: &Backend) {
    let (task, settings) = (drone(json!({ "pulses": { "count": 801 } })), settings(Window::Taylor, None));
    let at = figures(&task, &settings).swath[16];
    let period_m = LIGHT * 1.28e5 * 2e-3 / (2.0 * 3e8);
    let ghosts = range_ghosts(DVec3::new(-80.0, 0.0, 60.0), at.range_m, [period_m, 1.5], f64::cos);
    let grid = around(at.position, [6.0, 12.0], 0.2);
    assert_db("FMCW's RASR", at.rasr_db, ghosts_over_target(&task, ghosts, &grid, backend, &settings), 0.3);
}

/// The sums over a sphere that any textbook has, with the antenna's two cuts taken apart.
fn the_ratios_over_a_round_earth_are_the_textbook_s() {
    let wide = json!({ "range": { "near_m": 785e3, "far_m": 815e3 } });
    let (task, radius_m) = (changed(satellite(on_orbit()), wide), 6.388e6);
    let (performance, orbit_m) = (figures(&task, &Settings::default()), radius_m + 700e3);
    let incidence =
        |m: f64| ((orbit_m * orbit_m - radius_m * radius_m - m * m) / (2.0 * radius_m * m)).acos();
    let look = |incidence: f64| (incidence.sin() * radius_m / orbit_m).asin();
    let two_way = |cycles: f64| ((PI * cycles).sin() / (PI * cycles)).powi(4);
    let echo = |range_m: f64, side: f64| {
        let (incidence, off) =
            (incidence(range_m), side * look(incidence(range_m)) - look(30.75f64.to_radians()));
        let power = two_way(0.5 * off.sin() / WAVELENGTH_M) / incidence.tan() / range_m.powi(3);
        if incidence < PI / 2.0 && off.cos() > 0.0 { power } else { 0.0 }
    };
    let band_hz = performance.doppler_band_hz.unwrap();
    assert_near("Doppler band", Some(band_hz), 0.886 * 2.0 * 7590.0 / 12.0, 0.005);
    let in_band = |order: i32| {
        (0..100)
            .map(|i| two_way(0.886 * ((f64::from(i) - 49.5) / 100.0 + f64::from(order) * PRF_HZ / band_hz)))
            .sum::<f64>()
    };
    for at in performance.swath.iter().step_by(8) {
        assert!((at.incidence_deg - incidence(at.range_m).to_degrees()).abs() < 0.02, "{at:?}");
        let ranges_m = (-5..=21).map(|order| at.range_m + f64::from(order) * LIGHT / (2.0 * PRF_HZ));
        let all: f64 = ranges_m.map(|m| echo(m, 1.0) + echo(m, -1.0)).sum();
        assert_db("RASR", at.rasr_db, all / echo(at.range_m, 1.0) - 1.0, 0.2);
        assert_db("AASR", at.aasr_db, 2.0 * (1..20).map(in_band).sum::<f64>() / in_band(0), 0.1);
    }
}

/// At some points of these swaths, an ambiguous Doppler shift is the highest that the ground has.
fn a_ghost_straight_ahead_makes_no_spike() {
    for prf_hz in [200, 250, 300, 350] {
        let swath = figures(&drone(json!({ "pulses": { "prf_hz": prf_hz } })), &Settings::default()).swath;
        let steps_db =
            swath.windows(2).map(|pair| (pair[0].aasr_db.unwrap() - pair[1].aasr_db.unwrap()).abs());
        assert!(steps_db.clone().all(|db| db < 0.5), "{prf_hz}: {:?}", Vec::from_iter(steps_db));
    }
}

fn a_circle_s_swath_is_the_ground_that_stays_in_the_window() {
    let circle = json!({ "centre": [0, 0, 60], "radius_m": 80, "speed_m_per_s": 20 });
    let pointing = json!({ "stripmap": null, "spotlight": {} });
    let pulses = json!({ "line": null, "circle": circle, "count": 12_567, "pointing": pointing });
    let performance = figures(&drone(json!({ "pulses": pulses })), &Settings::default());
    // The disc whose rim is never nearer than 80 m.
    assert_near(
        "swath",
        Some(performance.swath_width_m),
        2.0 * (80.0 - (80f64.powi(2) - 3600.0).sqrt()),
        0.005,
    );
    assert_eq!(performance.warnings, [""; 0]);
}

/// The sum of one image times the conjugate of another, over the root of their powers.
fn coherence(first: &[Complex32], second: &[Complex32]) -> Complex32 {
    let [first, second] =
        [first, second].map(|of| Vec::from_iter(of.iter().map(|pixel| pixel / power(of).sqrt() as f32)));
    first.iter().zip(second).map(|(a, b)| a * b.conj()).sum()
}

fn a_baseline_has_its_height_of_ambiguity_and_its_coherence(backend: &Backend) {
    let (across, settings) = (DVec3::new(0.8, 0.0, 0.6), Settings::default());
    // The second platform is also behind the first, and further from the ground.
    let second = PLATFORM + 500.0 * across + DVec3::new(-60.0, -40.0, 80.0);
    let line = json!({ "line": { "middle": second, "velocity_m_per_s": [0, SPEED, 0] }, "pointing": { "stripmap": {} } });
    let channels =
        json!({ "channels": [{ "name": "own" }, { "name": "beside", "receiver": { "pulses": line } }] });
    let mut heights_m = Vec::new();
    for tasks in [vec![satellite(channels)], vec![satellite(json!({})), satellite(json!({ "pulses": line }))]]
    {
        let mut missions = tasks.iter().map(|task| Mission::from(&empty(task)));
        let first = missions.next().unwrap();
        let mission = missions.fold(first, |first, pass| first.with_repeat_pass(&pass).unwrap());
        let performance = mission.performance(&settings).unwrap();
        let (at, pair) = (performance.swath[16].position, performance.pairs[0].swath[16]);
        assert_near("baseline", Some(pair.perpendicular_m), 500.0, 0.002);
        let coherence_of = |target: DVec3| {
            let grid = around(at, [1200.0, 40.0], 7.0);
            let images = tasks.iter().flat_map(|task| {
                image(&noiseless(task, vec![point(target, 1.0)]), &grid, backend, &settings)
            });
            let images = Vec::from_iter(images);
            coherence(&images[..images.len() / 2], &images[images.len() / 2..])
        };
        let [level, raised] = [0.0, 5.0].map(|height_m| coherence_of(at + across * height_m / across.z));
        assert_near(
            "height",
            pair.height_of_ambiguity_m,
            5.0 * TAU / f64::from((raised / level).arg().abs()),
            0.005,
        );
        assert_near("critical", pair.critical_m, 500.0 / f64::from(1.0 - level.norm()), 0.03);
        heights_m.extend(pair.height_of_ambiguity_m);
    }
    assert_near("one transmitter against two", Some(heights_m[0]), 2.0 * heights_m[1], 0.002);
}

fn a_mover_has_the_phase_that_the_blind_speed_implies(backend: &Backend) {
    let channels = json!({ "channels": [{ "name": "aft" }, { "name": "fore", "receiver": { "offset_m": [40, 0, 0] } }] });
    let (task, settings) = (changed(satellite(on_orbit()), channels), settings(Window::Hann, None));
    let performance = figures(&task, &settings);
    let (at, pair) = (performance.swath[16].position, performance.pairs[0].swath[16]);
    assert_eq!(pair.height_of_ambiguity_m, None);
    assert_near("baseline", pair.along_track_m, 40.0, 0.001);
    let velocity = 1.5 * (at - empty(&task).pulses().nth(400).unwrap().position).normalize();
    let mover = changed(point(at, 1.0), json!({ "vx": velocity.x, "vy": velocity.y, "vz": velocity.z }));
    let images = image(&noiseless(&task, vec![mover]), &around(at, [220.0; 2], 10.0), backend, &settings);
    let phase = coherence(&images[..images.len() / 2], &images[images.len() / 2..]).arg();
    assert_near("blind speed", pair.blind_speed_m_per_s, 1.5 * TAU / f64::from(phase.abs()), 0.005);
}
