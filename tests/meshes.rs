//! Meshes in a task: their echoes against the sum in f64 and against `rcs`, and their images against geometry.
//!
//! The radar flies north, 4 km to the west of the origin and 3 km up. A cell of its image is about 0.5 m.

use crate::closed_forms::assert_near;
use crate::command::{Folder, flag};
use crate::geotiff::GeoTiff;
use crate::interfere::read_npy;
use crate::library::cancelling_at;
use crate::maps::Map;
use crate::reference::echo::LIGHT;
use crate::solids::Solid;
use crate::suite::Suite;
use num_complex::Complex64;
use radiant::rfpc::focus::{Grid, Settings, Surface, Window, focus};
use radiant::rfpc::*;
use radiant::{Backend, Complex32, DVec3, Error, Monitor};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(the_echo_is_that_of_the_cross_section_at_each_frequency);
    suite.both(every_geometry_keeps_to_the_tolerance);
    suite.both(the_bits_do_not_depend_on_memory_or_on_a_stop);
    suite.both(a_wall_and_its_ground_are_a_dihedral_at_the_wall_s_foot);
    suite.both(a_bounce_echoes_at_its_whole_length);
    suite.both(the_noise_of_the_rays_is_40_db_down);
    suite.both(broad_patches_have_one_echo_whatever_their_size);
    suite.both(a_turning_mesh_is_a_circling_radar);
    suite.both(raw_samples_focus_as_a_phase_history_does);
    suite.both(meshes_and_terrain_shade_each_other);
    suite.plain(two_antennas_see_a_plate_at_the_mirror_angle);
    suite.plain(copies_are_where_their_places_say);
    suite.plain(each_object_has_its_mask);
    suite.plain(a_buried_mesh_is_named);
    suite.plain(a_pivot_on_terrain_is_placed_as_its_mesh_is);
    suite.plain(bad_entries_are_refused);
}

const ANTENNA: DVec3 = DVec3::new(-4000.0, 0.0, 3000.0);
const WAVELENGTH_M: f64 = 0.03;
const FREQ_COUNT: usize = 64;
const STEP_HZ: f64 = 4e6;
const START_HZ: f64 = LIGHT / WAVELENGTH_M - 31.5 * STEP_HZ;
/// The amplitude of 1 m2 at the origin.
const UNIT: f64 = WAVELENGTH_M / (44.546_623_974_653_66 * 5000.0 * 5000.0);

/// With 64 pulses, its image repeats after 37 m in slant range and 32 m in azimuth.
fn task(pulses: usize, targets: Value) -> Value {
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": START_HZ, "step_freq_hz": STEP_HZ, "freq_count": FREQ_COUNT},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {"line": {"middle": ANTENNA, "velocity_m_per_s": [0, 150, 0]}, "count": pulses, "prf_hz": 64},
        "targets": targets,
    })
}

fn with(mut task: Value, keys: Value) -> Value {
    keys.as_object().unwrap().iter().for_each(|(key, value)| task[key] = value.clone());
    task
}

fn polarisations(names: &[&str]) -> Value {
    json!({"channels": Vec::from_iter(names.iter().map(|name| json!({"name": name, "polarisation": name})))})
}

fn read(task: &Value) -> Task {
    Task::from_json(&task.to_string(), ".").unwrap()
}

fn echo(task: &Task, backend: &Backend) -> Vec<Complex32> {
    simulate(task, backend, &Options::default()).unwrap()
}

fn energy(samples: impl IntoIterator<Item = Complex32>) -> f64 {
    samples.into_iter().map(|z| f64::from(z.re).powi(2) + f64::from(z.im).powi(2)).sum()
}

/// The relative L2 distance.
fn distance(found: &[Complex32], expected: &[Complex32]) -> f64 {
    assert_eq!(found.len(), expected.len());
    (energy(found.iter().zip(expected).map(|(a, b)| a - b)) / energy(expected.iter().copied())).sqrt()
}

/// The cross-section that an echo has on average, if it comes from near the origin.
fn dbsm(echo: &[Complex32]) -> f64 {
    10.0 * (energy(echo.iter().copied()) / echo.len() as f64 / (UNIT * UNIT)).log10()
}

fn flash_dbsm(area_m2: f64) -> f64 {
    10.0 * (4.0 * PI * (area_m2 / WAVELENGTH_M).powi(2)).log10()
}

/// The image on the plane z = 0, through a Taylor window, in pixels of 0.1 m.
fn image(task: &Task, echo: &[Complex32], x_m: [f64; 2], y_m: [f64; 2]) -> Vec<Complex32> {
    let (grid, mut settings) = (Grid::new(x_m, y_m, 0.1, Surface::Plane(0.0)).unwrap(), Settings::default());
    settings.window = Window::Taylor;
    focus(task, echo, &grid, &Backend::Cpu, &settings).unwrap()
}

/// The x of the brightest pixel along y = 0.
fn peak_x_m(task: &Task, echo: &[Complex32]) -> f64 {
    let pixels = image(task, echo, [-15.0, 15.0], [0.0, 0.0]);
    (0..pixels.len()).max_by(|&a, &b| pixels[a].norm().total_cmp(&pixels[b].norm())).unwrap() as f64 / 10.0
        - 15.0
}

/// A wall at x = 0 that is 1.5 m wide, and reaches from 1 m under the ground up to 2 m.
fn wall() -> Solid {
    Solid::plate([0.0, -0.75, -1.0], DVec3::Y * 1.5, DVec3::Z * 3.0)
}

/// Two boxes on a deck, with a sloping side.
fn cluster() -> Solid {
    let deck = Solid::block([-1.0, -1.0, 0.2], [1.0, 1.0, 0.4], 1).moved(|p| p.with_x(p.x * (1.2 - p.z)));
    deck.and(Solid::block([0.1, -0.8, 0.4], [0.7, 0.6, 1.0], 1)).and(Solid::block(
        [-0.5, 0.2, 0.4],
        [0.1, 0.6, 0.8],
        1,
    ))
}

/// From 5,000 km the wave is plane, and the engine's sum over the band must be what `rcs` finds afresh at each frequency.
fn the_echo_is_that_of_the_cross_section_at_each_frequency(backend: &Backend) {
    let (solid, far) = (cluster(), DVec3::new(-4e6, -1e6, 3e6));
    // So many rays a wavelength cut it alike for every frequency, and for the task, since it is a little rough.
    let rays = |freq_hz: f64| 0.53 * LIGHT / WAVELENGTH_M / freq_hz;
    let keys = json!({"rays_per_wavelength": 0.53, "edges": false, "material": {"permittivity": [20, -3], "roughness_m": 1e-9}});
    let own = with(task(1, json!([{"mesh": solid.json(keys)}])), polarisations(&["HH", "HV", "VH", "VV"]));
    let found = echo(
        &read(&with(own, json!({"pulses": {"points": [{"x": far.x, "y": far.y, "z": far.z}]}}))),
        backend,
    );
    assert_eq!(found[FREQ_COUNT..2 * FREQ_COUNT], found[2 * FREQ_COUNT..3 * FREQ_COUNT]);

    let (theta, phi) = (far.angle_between(DVec3::Z).to_degrees(), far.y.atan2(far.x).to_degrees());
    let of_sample = |sample: usize| {
        let (freq_hz, mut mesh) = (START_HZ + STEP_HZ * sample as f64, solid.mesh());
        (mesh.rays_per_wavelength, mesh.edges) = (Some(rays(freq_hz)), false);
        mesh.material = Material::dielectric(Complex64::new(20.0, -3.0)).with_roughness(1e-9);
        let matrix = rcs(&mesh, &Looks::new([freq_hz], [theta], [phi]), &Backend::Cpu, &Monitor::default())
            .unwrap()
            .matrices[0];
        matrix.map(|element| element * (UNIT * 25e6 / far.length_squared()) as f32)
    };
    let expected = Vec::from_iter((0..FREQ_COUNT).map(of_sample));
    for element in [0, 3] {
        let expected = Vec::from_iter(expected.iter().map(|matrix| matrix[element]));
        let error = distance(&found[element * FREQ_COUNT..][..FREQ_COUNT], &expected);
        assert!(error < 2e-3, "{error:e} in element {element}");
    }
}

fn every_geometry_keeps_to_the_tolerance(backend: &Backend) {
    let keys = json!({"heading_deg": 20, "material": {"roughness_m": 0.001}, "ground": {"permittivity": [9, -2]}, "rays_per_wavelength": 0.3});
    let mesh = cluster().json(keys);
    let motion = json!({"velocity_m_per_s": [3, 1, 0], "spin_deg_per_s": [2, 1, 5]});
    let plain = task(6, json!([{"mesh": mesh}, {"points": [{"x": 3, "y": 1, "z": 0}]}]));
    let mut pointed = with(plain.clone(), json!({"antenna": {"aperture": {"length_m": 2, "height_m": 1}}}));
    pointed["pulses"]["pointing"] = json!({"spotlight": {}});
    let apart = json!({"pulses": {"line": {"middle": [-3000, 2000, 2000], "velocity_m_per_s": [0, 0, 0]}}});
    let channels =
        json!([{"name": "a", "polarisation": "VH", "receiver": apart}, {"name": "b", "polarisation": "VV"}]);
    let radar = |count: usize, step_hz: f64| json!({"radar": {"start_freq_hz": START_HZ, "step_freq_hz": step_hz, "freq_count": count}});
    let moving =
        json!([{"mesh": mesh, "motion": motion}, {"mesh": wall().json(json!({"position": [5, 0, 0]}))}]);
    let small = cluster().json(json!({"scale": 0.1, "ground": "metal", "material": {"roughness_m": 0.001}, "rays_per_wavelength": 3}));
    for (name, task, tolerance) in [
        ("narrow patches", task(40, json!([{"mesh": small}])), 1e-5),
        ("plain", plain.clone(), 1e-5),
        ("tight", plain.clone(), 1e-6),
        ("loose", plain.clone(), 1e-2),
        ("an antenna", pointed, 1e-5),
        ("channels", with(plain.clone(), json!({"channels": channels})), 1e-5),
        (
            "a gate",
            with(plain.clone(), json!({"range": {"reference_m": 5000, "near_m": 4999.7, "far_m": 5000.4}})),
            1e-5,
        ),
        ("one frequency", with(plain.clone(), radar(1, 0.0)), 1e-5),
        ("few frequencies", with(plain.clone(), radar(5, 1e8)), 1e-5),
        ("many frequencies", with(plain.clone(), radar(2500, 1e5)), 1e-5),
        ("an octave", with(plain.clone(), radar(255, 4e7)), 1e-5),
        ("motion", with(plain.clone(), json!({"targets": moving})), 1e-5),
        ("in flight", with(plain, json!({"targets": moving, "timing": "continuous"})), 1e-5),
    ] {
        let (task, mut options) = (read(&task), Options::default());
        options.tolerance = tolerance;
        let mut simulator = Simulator::new(&task, backend, &options).unwrap();
        simulator.keep_samples(12);
        // The wide band has far more patches, so fewer of its pulses are taken.
        simulator.run(if name == "an octave" { 0..1 } else { 0..task.row_count() }, |_, _| Ok(())).unwrap();
        let error = simulator.verify().unwrap().unwrap().rms_error;
        assert!(0.0 < error && error < tolerance, "{name}: {error:e}");
    }
}

fn the_bits_do_not_depend_on_memory_or_on_a_stop(backend: &Backend) {
    let (folder, mesh) = (Folder::new(), cluster().json(json!({"rays_per_wavelength": 0.2})));
    let task =
        read(&task(70, json!([{"mesh": mesh}, {"mesh": mesh, "motion": {"velocity_m_per_s": [1, 0, 9]}}])));
    let expected = echo(&task, backend);
    let mut options = Options::default();
    options.memory_bytes = Some(1);
    let Err(Error::Input(refusal)) = simulate(&task, backend, &options) else {
        panic!("one byte was enough")
    };
    options.memory_bytes = refusal.split(' ').find_map(|word| word.parse().ok());
    assert!(simulate(&task, backend, &options).unwrap() == expected);

    let mut job = Job::new(&task, backend, [folder.path("echo.npy")]);
    job.checkpointing = Checkpointing::Resume;
    assert!(matches!(job.run(&cancelling_at(20).0), Err(Error::Cancelled)));
    job.run(&Monitor::default()).unwrap();
    assert!(read_npy(&folder, "echo.npy").1 == expected);
}

/// The floor is a mesh of its own, or the plane of `ground`.
fn a_wall_and_its_ground_are_a_dihedral_at_the_wall_s_foot(backend: &Backend) {
    let floor = Solid::plate([-8.0, -6.0, 0.0], DVec3::X * 20.0, DVec3::Y * 12.0)
        .json(json!({"rays_per_wavelength": 0.1}));
    let wall = |keys: Value| wall().json(with(keys, json!({"position": [4, 0, 0]})));
    // Fresnel's Rs and Rp, for a permittivity of 4 at a cosine of 0.6.
    let (root, rough_db) =
        (3.36f64.sqrt(), -10.0 * (2.0 * TAU / WAVELENGTH_M * 0.002 * 0.6).powi(2) / 10f64.ln());
    let fresnel_db =
        [(root - 0.6) / (root + 0.6), (2.4 - root) / (2.4 + root)].map(|r| 20.0 * r.log10() + rough_db);
    for (targets, losses_db, tolerance_db) in [
        (json!([{"mesh": wall(json!({}))}, {"mesh": floor}]), [0.0; 2], 1.0),
        (json!([{"mesh": wall(json!({"ground": "metal"}))}]), [0.0; 2], 0.3),
        (
            json!([{"mesh": wall(json!({"ground": {"permittivity": 4, "roughness_m": 0.002}}))}]),
            fresnel_db,
            0.4,
        ),
    ] {
        let task = read(&with(task(1, targets), polarisations(&["HH", "VV"])));
        let found = echo(&task, backend);
        let (hh, vv) = found.split_at(FREQ_COUNT);
        for (own, loss_db) in [hh, vv].into_iter().zip(losses_db) {
            assert_near("the double bounce", dbsm(own), flash_dbsm(2.0 * 3.0 * 0.8) + loss_db, tolerance_db);
        }
        assert!((hh[30] / vv[30]).arg().abs() > 2.9, "{}", hh[30] / vv[30]);
        let step = hh.array_windows().map(|[a, b]| b * 1e9 * (a * 1e9).conj()).sum::<Complex32>().arg();
        assert_near("its range", -f64::from(step) * LIGHT / (2.0 * TAU * STEP_HZ), 4.0 * 0.8, 0.02);
    }
}

/// A mirror turns the wave by a right angle onto a plate that is 6 m away, and back again.
fn a_bounce_echoes_at_its_whole_length(backend: &Backend) {
    let (sight, up) = (ANTENNA.normalize(), DVec3::new(0.6, 0.0, 0.8));
    let square = |centre: DVec3, side: DVec3| Solid::plate(centre - (side + DVec3::Y) / 2.0, side, DVec3::Y);
    let solid = square(DVec3::ZERO, sight - up).and(square(up * 6.0, sight));
    let task = read(&task(16, json!([{"mesh": solid.json(json!({}))}])));
    assert_near("x", peak_x_m(&task, &echo(&task, backend)), 6.0 / 0.8, 0.11);
}

/// As the aspect turns, rays cross from face to face, which smears their echo along the track. The first two views have
/// the flashes of a double and of a triple bounce, and the others no flash at all.
fn the_noise_of_the_rays_is_40_db_down(backend: &Backend) {
    for heading_deg in [0, 45, 250, 315] {
        let mut own = task(24, json!([{"mesh": cluster().json(json!({"heading_deg": heading_deg}))}]));
        own["pulses"]["prf_hz"] = 24.into();
        let (task, mut settings) = (read(&own), Settings::default());
        let samples = echo(&task, backend);
        settings.window = Window::Hann;
        let [peak, north, south] = [[-1.5, 1.5], [4.5, 6.0], [-6.0, -4.5]].map(|y_m| {
            let grid = Grid::new([-3.0, 3.0], y_m, 0.1, Surface::Plane(0.0)).unwrap();
            let pixels = focus(&task, &samples, &grid, &Backend::Cpu, &settings).unwrap();
            20.0 * pixels.iter().map(|z| z.norm()).fold(0.0, |a, b| if b < a { a } else { b }).log10()
        });
        assert!(
            north < peak - 40.0 && south < peak - 40.0,
            "{north} and {south} beside {peak} at {heading_deg}"
        );
    }
}

/// The solids go through one another and through the ground, and most views have no flash. So the whole echo comes from the
/// edges of faces and of shadows, along which the patches must be split.
fn broad_patches_have_one_echo_whatever_their_size(backend: &Backend) {
    let solid = cluster().and(Solid::block([-0.2, -1.3, -0.4], [0.3, -0.4, 0.7], 1)).moved(|p| p * 2.0);
    let apart = json!({"pulses": {"line": {"middle": [-3000, 2000, 2000], "velocity_m_per_s": [0, 0, 0]}}});
    for (heading_deg, ground) in [(250, json!(null)), (160, json!("metal")), (305, json!("metal"))] {
        let [found, expected] = [0.07, 0.4].map(|rays| {
            let keys = json!({"heading_deg": heading_deg, "ground": ground, "rays_per_wavelength": rays, "edges": false, "bounces": 3});
            let channels = json!({"channels": [{"name": "own"}, {"name": "apart", "receiver": apart}]});
            echo(&read(&with(task(2, json!([{"mesh": solid.json(keys)}])), channels)), backend)
        });
        for (found, expected) in found.chunks(2 * FREQ_COUNT).zip(expected.chunks(2 * FREQ_COUNT)) {
            assert!(distance(found, expected) < 0.03, "{:e} at {heading_deg}", distance(found, expected));
        }
    }
}

fn a_turning_mesh_is_a_circling_radar(backend: &Backend) {
    let mesh = cluster().json(json!({"heading_deg": 30, "ground": "metal", "rays_per_wavelength": 0.3}));
    let mut turning = task(16, json!([{"mesh": mesh, "motion": {"spin_deg_per_s": [0, 0, 20]}}]));
    turning["pulses"]["line"]["velocity_m_per_s"] = json!([0, 0, 0]);
    let circle = json!({"centre": [0, 0, 3000], "radius_m": 4000, "speed_m_per_s": 4000.0 * 20f64.to_radians(), "start_deg": 180, "clockwise": true});
    let circling = with(
        task(16, json!([{"mesh": mesh}])),
        json!({"pulses": {"circle": circle, "count": 16, "prf_hz": 64}}),
    );
    let error = distance(&echo(&read(&turning), backend), &echo(&read(&circling), backend));
    assert!(error < 1e-3, "{error:e}");
}

fn raw_samples_focus_as_a_phase_history_does(backend: &Backend) {
    let plain = task(24, json!([{"mesh": wall().json(json!({"position": [4, 0, 0], "ground": "metal"}))}]));
    let expected = image(&read(&plain), &echo(&read(&plain), backend), [4.0, 4.0], [0.0, 0.0])[0];
    for (kind, length_s, rate_hz) in [("up-chirp", 2e-6, 3e8), ("fmcw", 4e-3, 4e6)] {
        let radar = json!({"waveform": kind, "centre_freq_hz": LIGHT / WAVELENGTH_M, "bandwidth_hz": 2.56e8, "pulse_length_s": length_s, "sample_rate_hz": rate_hz});
        let range = json!({"reference_point": [0, 0, 0], "near_m": 4970, "far_m": 5030});
        let raw = read(&with(plain.clone(), json!({"radar": radar, "range": range})));
        let samples = echo(&raw, backend);
        assert_near(kind, peak_x_m(&raw, &samples), 4.0, 0.11);
        let ratio = image(&raw, &samples, [4.0, 4.0], [0.0, 0.0])[0] / expected;
        assert!((ratio - 1.0).norm() < 0.05, "{kind}: {ratio}");

        let mut job = Job::new(&raw, backend, ["never.npy"]);
        job.verified_samples = 1;
        assert!(
            matches!(job.run(&Monitor::default()), Err(Error::Input(text)) if text.contains("cannot be verified"))
        );
    }
}

/// Level grass with a ridge of 12 m at x = -14, whose shadow reaches to x = 2.
fn with_terrain(folder: &Folder, pulses: usize, mut targets: Vec<Value>, sigma0_db: f64) {
    folder
        .write("dem.tif", GeoTiff::square(100, 1.0, |x, _| (12.0 - 4.0 * (x + 14.5).abs()).max(0.0)).bytes());
    targets.push(
        json!({"terrain": {"dem": "dem.tif", "spacing_m": 0.2, "extent": {"x_m": [-6, 30], "y_m": [-8, 8]}}}),
    );
    let classes = json!({"classes": {"1": [sigma0_db, 0, 0, 0, 0, 0]}});
    folder.write("task.json", with(task(pulses, targets.into()), classes).to_string());
}

fn meshes_and_terrain_shade_each_other(backend: &Backend) {
    let (folder, flag) = (Folder::new(), flag(backend));
    for (x_m, is_lit) in [(-5.0, false), (12.0, true)] {
        let keys = json!({"position": [x_m, 0, 0], "on_terrain": true, "ground": "metal"});
        with_terrain(&folder, 1, vec![json!({"mesh": wall().json(keys)})], -60.0);
        folder.run(&format!("rfpc task.json {flag}"));
        let level = dbsm(&read_npy(&folder, "echo.npy").1) - flash_dbsm(4.8);
        assert!(if is_lit { level.abs() < 0.5 } else { level < -60.0 }, "{level} dB at {x_m}");
    }

    // A block that reflects nothing is 6 m high, so its shadow reaches from x = 8 to 20.
    let block = Solid::block([8.0, -4.0, -1.0], [12.0, 4.0, 6.0], 1)
        .json(json!({"material": {"permittivity": 1}, "bounces": 1}));
    for motion in [json!(null), json!({"velocity_m_per_s": [0, 0.1, 0]})] {
        with_terrain(&folder, 64, vec![json!({"mesh": block, "motion": motion})], -10.0);
        let summary = folder.json(&format!("rfpc task.json {flag} --verify 4"));
        assert!(summary["verify"]["rms_error"].as_f64().unwrap() < 1e-5, "{summary}");
        let (task, samples) =
            (Task::load(folder.path("task.json")).unwrap(), read_npy(&folder, "echo.npy").1);
        let power =
            |x_m: f64| 10.0 * energy(image(&task, &samples, [x_m - 0.4, x_m + 0.4], [-3.0, 3.0])).log10();
        let [before, under, behind, beyond] = [6.5, 9.5, 18.5, 21.5].map(power);
        assert!(before.min(beyond) > under.max(behind) + 20.0, "{before}, {under}, {behind}, {beyond}");
    }
}

fn two_antennas_see_a_plate_at_the_mirror_angle() {
    let receiver =
        |x_m: f64| json!({"pulses": {"line": {"middle": [x_m, 0, 3000], "velocity_m_per_s": [0, 0, 0]}}});
    let channels = ["HH", "HV", "VV"]
        .map(|name| json!({"name": name, "polarisation": name, "receiver": receiver(4000.0)}));
    let floor = Solid::plate([-0.5, -0.5, 0.0], DVec3::X, DVec3::Y);
    let found = echo(
        &read(&with(task(1, json!([{"mesh": floor.json(json!({}))}])), json!({"channels": channels}))),
        &Backend::Cpu,
    );
    let [hh, hv, vv] = [0, 1, 2].map(|channel| dbsm(&found[channel * FREQ_COUNT..][..FREQ_COUNT]));
    assert!(
        (hh - flash_dbsm(0.6)).abs() < 0.1 && (vv - flash_dbsm(0.6)).abs() < 0.1 && hv < hh - 40.0,
        "{hh}, {hv}, {vv}"
    );
}

fn copies_are_where_their_places_say() {
    let (folder, solid) = (Folder::new(), cluster());
    folder.write("cluster.stl", solid.clone().moved(|p| p * 100.0).stl());
    folder.write("places.csv", "Plots\n\nX;Y;Heading (deg);Scale\n-3;2;60;1\n4;-1;-30;0,5\n");
    let turned = solid
        .clone()
        .moved(|p| DVec3::new(p.y - 3.0, 2.0 - p.x, p.z))
        .and(solid.moved(|p| p / 2.0 + DVec3::new(4.0, -1.0, 0.0)));
    let keys = json!({"rays_per_wavelength": 0.4, "bounces": 1, "edges": false});
    let expected = echo(&read(&task(2, json!([{"mesh": turned.json(keys.clone())}]))), &Backend::Cpu);
    let mesh =
        with(keys, json!({"file": "cluster.stl", "scale": 0.01, "heading_deg": 30, "places": "places.csv"}));
    let task = Task::from_json(&task(2, json!([{"mesh": mesh}])).to_string(), folder.path("")).unwrap();
    assert!(
        task.notes()[0].starts_with("cluster.stl: 36 triangles at 2 places, 2.00 x 2.00 x 0.80 m or 66.7 x"),
        "{:?}",
        task.notes()
    );
    let error = distance(&echo(&task, &Backend::Cpu), &expected);
    assert!(error < 0.02, "{error:e}");
}

/// A point at the height z appears 0.75 z to the west. A mover appears R v / V ahead.
fn each_object_has_its_mask() {
    let (folder, keys) = (
        Folder::new(),
        json!({"places": [{"x": 14, "y": -4}, {"x": 14, "y": 4}], "bounces": 1, "edges": false}),
    );
    let block = Solid::block([0.0, -2.0, -1.0], [4.0, 2.0, 4.0], 1);
    let at = |name: &str, [x_m, y_m]: [f64; 2]| {
        let Map { corner, pixel_m, size, bands, .. } = Map::read(&folder, name);
        let [column, row] =
            [(x_m - corner[0]) / pixel_m[0], (corner[1] - y_m) / pixel_m[1]].map(|place| place as usize);
        bands[0][row * size[0] + column]
    };
    let objects =
        |places: &[[f64; 2]]| Vec::from_iter(places.iter().map(|&place| at("t-object.tif", place).to_bits()));
    with_terrain(
        &folder,
        16,
        vec![json!({"mesh": block.json(with(keys.clone(), json!({"on_terrain": true})))})],
        -10.0,
    );
    folder.run("rfpc task.json");
    folder.run("focus task.json --spacing 0.25 --layers t");
    assert_eq!(
        objects(&[[10.6, -4.0], [11.4, -4.0], [14.6, 4.0], [15.4, 4.0], [13.0, 0.0]]),
        [0, 1, 2, 0, 0]
    );
    assert_eq!(
        [13.6, 14.4, 22.9, 23.8].map(|x_m| at("t-sigma0.tif", [x_m, 4.0]) > 0.0),
        [true, false, false, true]
    );

    // The second is quicker by the blind speed, and the third is under its ground.
    for (velocity, z_m, number) in [(-0.375, 0, 3), (-1.575, 0, 3), (-0.375, -5, 0)] {
        let mesh =
            block.json(json!({"bounces": 1, "edges": false, "position": [0, 0, z_m], "ground": "metal"}));
        let mover = json!({"mesh": mesh, "motion": {"velocity_m_per_s": [velocity, 0, 0]}});
        folder.write("task.json", task(16, json!([{"mesh": block.json(keys.clone())}, mover])).to_string());
        folder.run("rfpc task.json");
        let summary =
            folder.json("focus task.json --spacing 0.25 --extent -10,20,-15,15 --height 0 --layers t");
        assert_eq!(summary["outputs"], json!(["image.png", "t-object.tif"]));
        let x_m = -1.0 - 0.75 * f64::from(z_m);
        assert_eq!(
            objects(&[[12.0, -4.0], [x_m, 0.0], [x_m, 7.5], [x_m, 8.5], [x_m, 11.5], [x_m, 12.5]]),
            [1, 0, 0, number, number, 0]
        );
    }
}

/// Level terrain at 30 m, and a cube of 2 m that may move.
fn cube_on_terrain(keys: Value, motion: Value) -> Task {
    let (folder, cube) = (Folder::new(), Solid::block([-1.0, -1.0, 0.0], [1.0, 1.0, 2.0], 1).json(keys));
    with_terrain(&folder, 16, vec![json!({"mesh": cube, "motion": motion})], -200.0);
    folder.write("dem.tif", GeoTiff::square(100, 1.0, |_, _| 30.0).bytes());
    Task::load(folder.path("task.json")).unwrap()
}

fn a_buried_mesh_is_named() {
    let places =
        |z_m: f64| json!({"on_terrain": true, "places": [{"x": 0, "y": 0}, {"x": 5, "y": 0, "z": z_m}]});
    let (still, sinking) = (Value::Null, |speed: f64| json!({"velocity_m_per_s": [0, 0, -speed]}));
    for (keys, motion, words) in [
        (places(-1.9), still.clone(), ""),
        (places(-2.1), still.clone(), "at [5, 0, -2.1] it is wholly under"),
        (json!({}), still, "wholly under"),
        (json!({"on_terrain": true}), sinking(1.0), ""),
        (json!({"on_terrain": true}), sinking(6.0), "over half of it is under"),
        (json!({"on_terrain": true}), sinking(30.0), "it is wholly under"),
    ] {
        let task = cube_on_terrain(keys, motion);
        let warnings = Vec::from_iter(task.warnings().iter().filter(|warning| warning.contains("under the")));
        assert_eq!(warnings.len(), usize::from(!words.is_empty()), "{warnings:?}");
        assert!(warnings.iter().all(|warning| warning.contains(words)), "{warnings:?}");
    }
}

fn a_pivot_on_terrain_is_placed_as_its_mesh_is() {
    let [found, expected] = [(true, 0), (false, 30)].map(|(on_terrain, z_m)| {
        let motion = json!({"spin_deg_per_s": [0, 5, 0], "pivot": [0, 0, z_m]});
        let task = cube_on_terrain(json!({"on_terrain": on_terrain, "position": [0, 0, z_m]}), motion);
        echo(&task, &Backend::Cpu)
    });
    assert!(distance(&found, &expected) < 1e-3);
}

fn bad_entries_are_refused() {
    let entry = |keys: Value| task(4, json!([{"mesh": wall().json(keys)}]));
    let raw = |mesh: Value| task(4, json!([{"mesh": mesh}]));
    let corners = json!([[0, 0, 0], [1, 0, 0], [0, 1, 0]]);
    let many = Vec::from_iter((0..9000).map(|i| json!({"x": i, "y": 0})));
    for (task, words) in [
        (with(entry(json!({})), json!({"amplitude": "power"})), r#""amplitude": "field""#),
        (entry(json!({"scale": 1e5})), "limit is 1073741824"),
        (entry(json!({"scale": 0})), "scale (0)"),
        (entry(json!({"scale": 1e300})), "within 1e10 m"),
        (entry(json!({"material": "wood"})), r#""metal", or an object"#),
        (entry(json!({"material": {"permittivity": [0.2, 0]}})), "at least 1"),
        (entry(json!({"ground": {"roughness_m": -1}})), "ground: roughness_m"),
        (entry(json!({"materials": {"glass": "metal"}})), r#"no material "glass""#),
        (entry(json!({"on_terrain": true})), "needs a `terrain`"),
        (entry(json!({"places": []})), "places: there are none"),
        (entry(json!({"places": [{"x": 1}]})), "places[0]"),
        (entry(json!({"places": [{"x": 1, "y": 1}], "position": [0, 0, 0]})), "not both"),
        (entry(json!({"file": "a.obj"})), "`file` and `vertices`"),
        (entry(json!({"heading": 3})), "heading_deg"),
        (raw(Solid::vehicle(1).json(json!({"places": many}))), "limit is 8388608"),
        (raw(json!({"vertices": corners})), "go together"),
        (raw(json!({"vertices": corners, "triangles": []})), "no faces"),
        (raw(json!({"vertices": corners, "triangles": [[1, 2, 3]]})), "vert"),
        (raw(json!({"vertices": corners, "triangles": [[0, 1, 1.5]]})), "row 0"),
        (task(4, json!([{"mesh": wall().json(json!({})), "scattering": "trihedral"}])), "`material`"),
        (
            task(4, json!([{"mesh": wall().json(json!({})), "motion": {"spin_deg_per_s": [0, 0, 1e9]}}])),
            "speed of light",
        ),
    ] {
        let Err(Error::Input(text)) = Task::from_json(&task.to_string(), ".") else {
            panic!("no refusal with {words}")
        };
        assert!(text.contains(words) && text.contains("targets[0]"), "{text}");
    }
    let touching = read(&task(1, json!([{"mesh": wall().json(json!({"position": ANTENNA, "scale": 0.1}))}])));
    let outcome = simulate(&touching, &Backend::Cpu, &Options::default());
    assert!(matches!(outcome, Err(Error::Input(text)) if text.contains("within a wavelength")));
}
