//! Terrain, seen through `radiant scene` and through its echo: heights, normals, areas, classes and shadows.

use crate::command::Folder;
use crate::geotiff::{DEGREE_M, GEOGRAPHIC, GeoTiff};
use crate::suite::Suite;
use radiant::rfpc::{Method, Options, Simulator, Task, simulate};
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_slope_keeps_its_normal_and_area_up_to_voids_and_edges);
    suite.plain(height_zero_is_ground_and_the_earth_is_curved);
    suite.plain(the_seed_alone_chooses_the_speckle);
    suite.plain(a_geoid_raises_the_ground);
    suite.plain(utm_and_the_antimeridian_are_placed_rightly);
    suite.plain(land_cover_may_be_on_another_grid);
    suite.plain(a_ridge_casts_the_shadow_that_geometry_predicts);
    suite.plain(shadows_match_a_ray_traced_from_each_scatterer);
    suite.both(shadows_turn_with_a_circular_track);
    suite.plain(shadows_are_those_of_the_first_release);
    suite.both(the_echo_of_terrain_is_that_of_its_table);
    suite.both(terrain_has_the_same_bits_in_the_least_memory);
    suite.plain(bad_terrain_gets_its_cause);
    suite.plain(presets_are_their_coefficients);
    suite.plain(noise_is_white_and_gaussian);
}

pub struct Scatterer {
    pub position: DVec3,
    pub normal: DVec3,
    pub class: f64,
    pub area_m2: f64,
    pub phase_rad: f64,
}

pub const OVERHEAD: [f64; 3] = [0.0, 0.0, 5e5];

/// A task with a pulse from `antenna`, whose terrain is `dem.tif` with `settings`.
pub fn task(antenna: [f64; 3], settings: Value) -> Value {
    let mut terrain = json!({"dem": "dem.tif", "class": 1, "spacing_m": 2});
    terrain.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": 5.4e9, "step_freq_hz": 1e5, "freq_count": 64},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {"points": [{"x": antenna[0], "y": antenna[1], "z": antenna[2]}]},
        "targets": [{"terrain": terrain}],
        "classes": {"1": [-10, 0, 0, 0, 0, 0], "2": [-20, 0, 0, 0, 0, 0]},
    })
}

pub fn with_dem(dem: &GeoTiff) -> Folder {
    let folder = Folder::new();
    folder.write("dem.tif", dem.bytes());
    folder
}

pub fn scene(folder: &Folder, task: &Value) -> (Vec<Scatterer>, Value) {
    scene_with(folder, task, "")
}

pub fn scene_with(folder: &Folder, task: &Value, flags: &str) -> (Vec<Scatterer>, Value) {
    folder.write("task.json", task.to_string());
    let summary = folder.json(&format!("scene task.json -o scene.csv {flags}"));
    let table = String::from_utf8(folder.read("scene.csv")).unwrap();
    let rows = table.lines().skip(1).map(|line| {
        let v: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let [position, normal] = [&v[..], &v[3..]].map(DVec3::from_slice);
        Scatterer { position, normal, class: v[6], area_m2: v[7], phase_rad: v[8] }
    });
    let scatterers: Vec<_> = rows.collect();
    assert!(!scatterers.is_empty() && summary["scatterers"] == scatterers.len(), "{summary}");
    (scatterers, summary)
}

pub fn echo(folder: &Folder, task: &Value, backend: &Backend) -> Vec<Complex32> {
    folder.write("task.json", task.to_string());
    simulate(&Task::load(folder.path("task.json")).unwrap(), backend, &Options::default()).unwrap()
}

fn a_slope_keeps_its_normal_and_area_up_to_voids_and_edges() {
    let plane = |x: f64, y: f64| 0.5 * x - 0.25 * y;
    let void = |x: f64, y: f64| {
        ((20.0..50.0).contains(&x) && y.abs() < 20.0) || ((x + 45.0).abs() < 5.0 && (y - 5.0).abs() < 5.0)
    };
    let dem = GeoTiff::square(20, 10.0, |x, y| if void(x, y) { -9999.0 } else { plane(x, y) });
    let (scatterers, _) = scene(&with_dem(&dem), &task(OVERHEAD, json!({})));
    let normal = DVec3::new(-0.5, 0.25, 1.0);
    for s in &scatterers {
        let DVec3 { x, y, z } = s.position;
        assert!((z - plane(x, y)).abs() < 0.01, "{}", s.position);
        assert!(s.normal.distance(normal.normalize()) < 1e-4, "{} at {}", s.normal, s.position);
        assert!((s.area_m2 / (4.0 * normal.length()) - 1.0).abs() < 1e-4);
        assert!(!(void(x - 0.01, y - 0.01) && void(x + 0.01, y + 0.01)), "{}", s.position);
    }
    // 13 of the 400 pixels are void.
    assert!(scatterers.len().abs_diff(387 * 25) <= 2, "{}", scatterers.len());
}

fn height_zero_is_ground_and_the_earth_is_curved() {
    let folder = with_dem(&GeoTiff::square(40, 1000.0, |_, _| 0.0));
    let (scatterers, _) = scene(&folder, &task(OVERHEAD, json!({"spacing_m": 400})));
    assert!(scatterers.len().abs_diff(10_000) <= 2);
    // On the equator the ellipsoid's centre is straight down, and its polar axis is y.
    let radii = DVec3::new(6_378_137.0, 6_356_752.314, 6_378_137.0);
    for s in &scatterers {
        let scaled = (s.position + DVec3::Z * radii.z) / radii;
        assert!((scaled.length() - 1.0).abs() * radii.z < 0.005, "{}", s.position);
        assert!(s.normal.distance((scaled / radii).normalize()) < 5e-5);
    }
}

fn the_seed_alone_chooses_the_speckle() {
    let folder = with_dem(&GeoTiff::square(40, 10.0, |x, y| 0.1 * x + 0.001 * y * y));
    let within = |seed: u32, half_m: f64| {
        let settings = json!({"seed": seed, "extent": {"x_m": [-half_m, half_m], "y_m": [-half_m, half_m]}});
        let (mut scatterers, summary) = scene(&folder, &task(OVERHEAD, settings));
        assert_eq!(summary["cells"].as_f64(), Some(half_m * half_m));
        scatterers.retain(|s| s.position.truncate().length() < 50.0);
        scatterers.sort_by(|a, b| a.position.x.total_cmp(&b.position.x));
        scatterers
    };
    let (small, large, other) = (within(1, 60.0), within(1, 150.0), within(2, 60.0));
    assert_eq!(small.len(), large.len());
    assert!(
        small
            .iter()
            .zip(&large)
            .all(|(a, b)| a.phase_rad == b.phase_rad && a.position.distance(b.position) < 1e-9)
    );
    assert!(small.iter().zip(&other).all(|(a, b)| a.phase_rad != b.phase_rad));
    let mean =
        small.iter().map(|s| Complex32::cis(s.phase_rad as f32)).sum::<Complex32>() / small.len() as f32;
    assert!(mean.norm() < 3.0 / (small.len() as f32).sqrt());
}

fn a_geoid_raises_the_ground() {
    let mut dem = GeoTiff::square(10, 10.0, |_, _| 7.0);
    dem.keys.push([4096, 5773]);
    let folder = with_dem(&dem);
    // A global grid of 4 x 3 nodes from longitude 0, so the DEM lies across its seam.
    let header = [-90.0, 0.0, 90.0, 90.0].map(f64::to_be_bytes).concat();
    let heights =
        [[0.0; 4], [30.0, 120.0, 0.0, -60.0], [0.0; 4]].concat().into_iter().flat_map(f32::to_be_bytes);
    folder.write("geoid.gtx", [header, [3, 4].map(i32::to_be_bytes).concat(), heights.collect()].concat());

    for (geoid, height_m) in [(Value::Null, 7.0), (json!(48.6), 55.6), (json!("geoid.gtx"), 37.0)] {
        let (scatterers, summary) = scene(&folder, &task(OVERHEAD, json!({"geoid": geoid})));
        assert!(scatterers.iter().all(|s| (s.position.z - height_m).abs() < 0.005), "{geoid}");
        assert_eq!(summary["warnings"].to_string().contains("above EGM96"), geoid.is_null(), "{summary}");
        assert_eq!(summary["notes"].to_string().contains("above EGM96"), !geoid.is_null(), "{summary}");
        assert!(summary["notes"].to_string().contains("ellipsoid"));
    }
}

fn utm_and_the_antimeridian_are_placed_rightly() {
    let ramp = GeoTiff::square(20, 10.0, |x, y| 0.5 * x + 0.25 * y);
    let utm = |code: u16, northing: f64| GeoTiff {
        corner: [500_000.0 - 100.0 * 0.9996, northing + 100.0 * 0.9996],
        pixel: [10.0 * 0.9996; 2],
        keys: vec![[1024, 1], [3072, code]],
        ..ramp.clone()
    };
    let beyond_180 = GeoTiff { corner: [180.0 + ramp.corner[0], ramp.corner[1]], ..ramp.clone() };
    let by_centres = GeoTiff {
        corner: [-95.0 / DEGREE_M[0], 95.0 / DEGREE_M[1]],
        keys: vec![GEOGRAPHIC[0], [1025, 2], GEOGRAPHIC[1]],
        ..ramp.clone()
    };
    // The meridian from the equator to latitude 45 is 4,984,944.378 m long.
    let north_m = 4_984_944.378 * 0.9996;
    for (dem, lat_deg, lon_deg) in [
        (utm(32633, north_m), 45, 15),
        (utm(32719, 1e7 - north_m), -45, -69),
        (utm(26912, north_m), 45, -111),
        (utm(25832, north_m), 45, 9),
        (beyond_180, 0, -180),
        (by_centres, 0, 0),
    ] {
        let mut task = task(OVERHEAD, json!({"spacing_m": 5}));
        task["origin"] = json!({"lat_deg": lat_deg, "lon_deg": lon_deg});
        let (scatterers, _) = scene(&with_dem(&dem), &task);
        assert!(scatterers.len().abs_diff(1600) <= 2, "{lon_deg}");
        assert!(
            scatterers.iter().all(|s| s.position.dot(DVec3::new(0.5, 0.25, -1.0)).abs() < 0.01),
            "{lon_deg}"
        );
    }
}

fn land_cover_may_be_on_another_grid() {
    let folder = with_dem(&GeoTiff::square(20, 10.0, |_, _| 0.0));
    // It is 140 m wide, and void north of 56 m.
    let cover = |x: f64, y: f64| {
        if y > 56.0 {
            -9999.0
        } else if x < 21.0 {
            2.0
        } else {
            1.0
        }
    };
    folder.write("cover.tif", GeoTiff::square(20, 7.0, cover).bytes());

    let (scatterers, summary) =
        scene(&folder, &task(OVERHEAD, json!({"land_cover": "cover.tif", "class": null})));
    assert!(
        scatterers.len().abs_diff(70 * 63) <= 2 && summary["warnings"].to_string().contains("no land cover")
    );
    assert!(scatterers.iter().all(|s| s.class == cover(s.position.x, s.position.y)));

    let (filled, _) = scene(&folder, &task(OVERHEAD, json!({"land_cover": "cover.tif"})));
    assert!(filled.len().abs_diff(10_000) <= 2);
    assert!(filled.iter().filter(|s| s.position.y > 56.0).all(|s| s.class == 1.0));
}

/// A north-south ridge with its crest at x = 2.5 m, on a pixel.
fn ridge() -> GeoTiff {
    GeoTiff::square(200, 5.0, |x, _| (100.0 - 2.0 * (x - 2.5).abs()).max(0.0))
}

fn a_ridge_casts_the_shadow_that_geometry_predicts() {
    let folder = with_dem(&ridge());
    // From an aircraft and from orbit; and with the ridge outside the extent.
    for (antenna, west_m) in
        [([-3000.0, 0.0, 1000.0], -100), ([-6e5, 3e5, 4e5], -100), ([-3000.0, 0.0, 1000.0], 100)]
    {
        let settings = json!({"spacing_m": 0.5, "extent": {"x_m": [west_m, 400], "y_m": [-4, 4]}});
        let (scatterers, _) = scene(&folder, &task(antenna, settings));
        let end_m = 2.5 + 100.0 * (2.5 - antenna[0]) / (antenna[2] - 100.0);
        let xs = || scatterers.iter().map(|s| s.position.x);
        let first_lit_m = xs().filter(|&x| x > 2.51).fold(f64::INFINITY, f64::min);
        // A ray's samples are 0.625 m apart, so one of them is within 0.63 m of the crest's height.
        assert!((-2.2..0.2).contains(&(first_lit_m - end_m)), "{first_lit_m} for {end_m}");
        let lit_between = |from: f64, to: f64| xs().filter(|x| (from..to).contains(x)).count();
        assert_eq!(
            lit_between(end_m.ceil() + 0.25, 390.25).abs_diff(32 * (390 - end_m.ceil() as usize)) / 12,
            0
        );
        assert!(west_m > 0 || lit_between(-200.0, 2.0).abs_diff(32 * 102) <= 1);
    }
    let unshadowed = json!({"shadows": false, "extent": {"x_m": [0, 400], "y_m": [-4, 4]}});
    assert_eq!(scene(&folder, &task([-3000.0, 0.0, 1000.0], unshadowed)).0.len(), 800);
}

fn shadows_match_a_ray_traced_from_each_scatterer() {
    let hills = |x: f64, y: f64| 30.0 * (x / 37.0).sin() * (y / 29.0 + x / 90.0).cos();
    let folder = with_dem(&GeoTiff::square(300, 2.0, hills));
    let (all, _) = scene(&folder, &task(OVERHEAD, json!({"spacing_m": 3, "shadows": false})));
    // Far off at a slant, and low over the middle, where shadows fall every way.
    for antenna in [[2000.0, -1500.0, 700.0], [10.0, 20.0, 60.0]] {
        let (lit, _) = scene(&folder, &task(antenna, json!({"spacing_m": 3})));
        let lit: std::collections::HashSet<_> = lit.iter().map(|s| s.position.x.to_bits()).collect();
        let (mut hidden, mut wrong) = (0, 0);
        for s in all.iter().step_by(7) {
            let ray = (DVec3::from(antenna) - s.position).normalize();
            let steps =
                (1..s.position.distance(antenna.into()) as u32).map(|i| s.position + ray * f64::from(i));
            let mut over_dem = steps.take_while(|p| p.z < 31.0 && p.truncate().abs().max_element() < 300.0);
            let is_hidden = s.normal.dot(ray) <= 0.0 || over_dem.any(|p| p.z + 0.05 < hills(p.x, p.y));
            hidden += usize::from(is_hidden);
            wrong += usize::from(is_hidden == lit.contains(&s.position.x.to_bits()));
        }
        assert!(hidden > all.len() / 7 / 4 && wrong * 100 < hidden, "{wrong} wrong of {hidden} hidden");
    }
}

fn shadows_turn_with_a_circular_track(backend: &Backend) {
    let folder = with_dem(&ridge());
    // Four pulses, from the east on. Only the one from the west has the ridge between it and the ground.
    let mut task = task(OVERHEAD, json!({"extent": {"x_m": [100, 200], "y_m": [-20, 20]}}));
    let circle =
        json!({"centre": [0, 0, 1000], "radius_m": 3000, "speed_m_per_s": 1500.0 * std::f64::consts::PI});
    task["pulses"] = json!({"circle": circle, "count": 4, "prf_hz": 1});
    let of_terrain = echo(&folder, &task, backend);
    let lit: Vec<_> = of_terrain.chunks(64).map(|row| row.iter().any(|sample| sample.norm() > 0.0)).collect();
    assert_eq!(lit, [true, true, false, true]);

    // The table of what a pulse sees gives that pulse's echo.
    folder.run("scene task.json --pulse 0");
    task["targets"] = json!([{"file": "targets.npy"}]);
    let peak = of_terrain[..64].iter().map(|sample| sample.norm()).fold(0.0, f32::max);
    let of_table = echo(&folder, &task, backend);
    assert!(of_table[..64].iter().zip(&of_terrain).all(|(a, b)| (a - b).norm() < 2e-5 * peak));
}

/// Hills with voids, whose land cover has a class with no echo and leaves some ground bare.
pub fn hills_with_land_cover() -> Folder {
    let hills = |x: f64, y: f64| match (x / 23.0).sin() * (y / 17.0).sin() > 0.97 {
        true => -9999.0,
        false => 30.0 * (x / 37.0).sin() * (y / 29.0 + x / 90.0).cos() + 3.0 * (x * y / 200.0).sin(),
    };
    let folder = with_dem(&GeoTiff::square(300, 2.0, hills));
    let cover = |x: f64, y: f64| [1.0, 2.0, 7.0, 1.0, -9999.0][((x + 2.0 * y).abs() / 40.0) as usize % 5];
    folder.write("cover.tif", GeoTiff::square(90, 7.0, cover).bytes());
    folder
}

/// A task for [`hills_with_land_cover`], in which each pulse has shadows of its own.
pub fn task_over_hills(antennas: &[[f64; 3]], mut settings: Value) -> Value {
    (settings["land_cover"], settings["class"]) = ("cover.tif".into(), Value::Null);
    settings["look_step_deg"] = 0.into();
    let mut task = task(OVERHEAD, settings);
    task["classes"]["7"] = json!([0, 0, 0, 0, 0, 0]);
    task["pulses"]["points"] = antennas.iter().map(|[x, y, z]| json!({"x": x, "y": y, "z": z})).collect();
    task
}

/// The counts of lit scatterers are those of release 0.1.0. Its checkpoints resume only if none changes sides.
fn shadows_are_those_of_the_first_release() {
    let folder = hills_with_land_cover();
    let lit = [[-6e5, 3e5, 1e5], [2000.0, -1500.0, 700.0], [10.0, 20.0, 60.0]].map(|antenna| {
        [1.1, 8.0].map(|spacing_m| {
            folder
                .write("task.json", task_over_hills(&[antenna], json!({"spacing_m": spacing_m})).to_string());
            folder.json("scene task.json")["scatterers"].as_u64().unwrap()
        })
    });
    assert_eq!(lit, [[40161, 850], [56171, 1134], [73750, 1387]]);
}

/// One scatterer that is wrongly lit or hidden would miss the tolerance a hundredfold.
fn the_echo_of_terrain_is_that_of_its_table(backend: &Backend) {
    let folder = hills_with_land_cover();
    // From orbit, from far off at a slant, and from low over the ground, where a fan has rays all round.
    let antennas = [[-6e5, 3e5, 4e5], [2000.0, -1500.0, 700.0], [10.0, 20.0, 60.0]];
    for (settings, amplitude) in [
        // The whole DEM, with partial tiles and second fans.
        (json!({"spacing_m": 1.7}), "field"),
        // With four samples of a ray to a cell.
        (json!({"spacing_m": 8}), "power"),
        // More than one chunk, with shadows cast from outside.
        (json!({"spacing_m": 0.1, "extent": {"x_m": [-100, 120], "y_m": [3, 7]}}), "field"),
        (json!({"spacing_m": 3, "shadows": false}), "field"),
    ] {
        let mut terrain = task_over_hills(&antennas, settings);
        terrain["amplitude"] = amplitude.into();
        let of_terrain = echo(&folder, &terrain, backend);
        for (pulse, row) in of_terrain.chunks(64).enumerate() {
            folder.write("task.json", terrain.to_string());
            folder.run(&format!("scene task.json --pulse {pulse}"));
            let mut table = terrain.clone();
            table["targets"] = json!([{"file": "targets.npy"}]);
            table["pulses"]["points"] = json!([terrain["pulses"]["points"][pulse]]);
            let expected = echo(&folder, &table, &Backend::Cpu);
            let energy = |z: Complex32| f64::from(z.re).powi(2) + f64::from(z.im).powi(2);
            let error: f64 = row.iter().zip(&expected).map(|(a, b)| energy(a - b)).sum();
            let error = (error / expected.into_iter().map(energy).sum::<f64>()).sqrt();
            assert!(error < 1e-5, "{error:e} at pulse {pulse} of {}", terrain["targets"]);
        }
    }
}

/// In the least memory a card has no room for the DEM, and the CPU makes its scatterers and shadows. So this
/// also shows that the two make the same bits.
fn terrain_has_the_same_bits_in_the_least_memory(backend: &Backend) {
    let folder = hills_with_land_cover();
    // A spiral from over the ground outwards, with more aspects than are lit at once.
    let spiral = |i: i32| {
        let (radius_m, (sin, cos)) = (20.0 * 1.15_f64.powi(i), f64::from(i).sin_cos());
        [radius_m * cos, radius_m * sin, 50.0 + radius_m / 3.0]
    };
    let antennas: Vec<_> = (0..70).map(spiral).collect();
    for (spacing_m, method) in [(2.9, Method::Direct), (4.5, Method::Fast)] {
        folder.write("task.json", task_over_hills(&antennas, json!({"spacing_m": spacing_m})).to_string());
        let (task, mut options) = (Task::load(folder.path("task.json")).unwrap(), Options::default());
        options.method = method;
        let in_ample_memory = simulate(&task, backend, &options).unwrap();

        options.memory_bytes = Some(1);
        let refusal = Simulator::new(&task, backend, &options).err().unwrap().to_string();
        options.memory_bytes = refusal.split(' ').find_map(|word| word.parse().ok());
        assert!(simulate(&task, backend, &options).unwrap() == in_ample_memory, "{method:?}");
    }
}

fn bad_terrain_gets_its_cause() {
    let flat = GeoTiff::square(10, 10.0, |_, _| 0.0);
    let folder = with_dem(&flat);
    folder.write("nzmg.tif", GeoTiff { keys: vec![[1024, 1], [3072, 27200]], ..flat.clone() }.bytes());
    folder.write("n45.dt1", "UHL1");
    folder.write("N00E000.hgt", [0; 9]);
    folder.write("tile.hgt", vec![0; 2 * 1201 * 1201]);
    folder.write("cut.gtx", [0; 99]);
    folder.write("bare.tif", GeoTiff { keys: vec![], ..flat.clone() }.bytes());
    folder.write("nowhere.tif", GeoTiff { pixel: [0.0, f64::NAN], ..flat.clone() }.bytes());
    folder.write("far.tif", GeoTiff { corner: [120.0, 40.0], ..flat.clone() }.bytes());
    folder.write("void.tif", GeoTiff::square(10, 10.0, |_, _| f64::NAN).bytes());
    folder.write("holes.tif", GeoTiff::square(10, 10.0, |x, _| if x < 0.0 { -32768.0 } else { 5.0 }).bytes());
    folder.write("cut.tif", &flat.bytes()[..300]);
    for (settings, words) in [
        (json!({"dem": "nzmg.tif"}), &["EPSG:27200", "gdalwarp", "-novshift -r bilinear"][..]),
        (json!({"land_cover": "nzmg.tif"}), &["nzmg.tif", "-r near"]),
        (json!({"dem": ["dem.tif", "n45.dt1"]}), &["n45.dt1", "DTED", "gdal_translate"]),
        (json!({"dem": "N00E000.hgt"}), &["9 bytes"]),
        (json!({"dem": "tile.hgt"}), &["N45E009.hgt"]),
        (json!({"dem": []}), &["at least one file"]),
        (json!({"dem": 5}), &["a list of names"]),
        (json!({"height_unit_m": 0}), &["height_unit_m"]),
        (json!({"dem": "bare.tif"}), &["no coordinate system"]),
        (json!({"dem": "nowhere.tif"}), &["where its pixels are"]),
        (json!({"dem": "far.tif"}), &["1000 km", r#""lat_deg": 39.99"#]),
        (json!({"land_cover": "far.tif"}), &["far.tif", "outside the terrain"]),
        (json!({"dem": "void.tif"}), &["void all over"]),
        (json!({"dem": "holes.tif"}), &["-32768", "`nodata`"]),
        (json!({"dem": "cut.tif"}), &["cut.tif", "GeoTIFF"]),
        (json!({"dem": "absent.tif"}), &["cannot read absent.tif"]),
        (json!({"land_cover": "holes.tif"}), &["lacks", "-32768, 5"]),
        (json!({"geoid": "dem.tif"}), &["dem.tif", "no geoid height"]),
        (json!({"geoid": "cut.gtx"}), &["whole .gtx"]),
        (json!({"geoid": true}), &["geoid", "metres"]),
        (json!({"shadows": false, "shadows_on_targets": true}), &["shadows_on_targets needs"]),
        (json!({"class": 3}), &["class 3", "[1, 2]"]),
        (json!({"class": null}), &["`land_cover` or `class`"]),
        (json!({"spacing_m": 0}), &["targets[0]: terrain: spacing_m"]),
        (json!({"spacing": 1}), &["did you mean `spacing_m`"]),
        (json!({"extent": {"x_m": [9, 1], "y_m": [0, 1]}}), &["extent.x_m", "ascending"]),
        (json!({"extent": {"x_m": [900, 990], "y_m": [0, 1]}}), &["no heights within `extent`"]),
        (json!({"extent": {"x_m": [0, 1e6], "y_m": [0, 1e6]}, "spacing_m": 0.001}), &["larger `spacing_m`"]),
    ] {
        folder.write("task.json", task(OVERHEAD, settings).to_string());
        folder.fails("scene task.json", 2, words);
    }
    let mut adrift = task(OVERHEAD, json!({}));
    adrift["origin"].take();
    folder.write("task.json", adrift.to_string());
    folder.fails("scene task.json", 2, &["needs an origin", "lat_deg"]);
    assert!(!folder.path("targets.npy").exists());

    let (scatterers, _) = scene(&folder, &task(OVERHEAD, json!({"dem": "holes.tif", "nodata": -32768})));
    assert!(scatterers.len().abs_diff(1250) <= 1);
}

fn presets_are_their_coefficients() {
    let folder = with_dem(&GeoTiff::square(2, 10.0, |_, _| 0.0));
    let with_class = |class: Value| {
        let mut task = task([-1000.0, 0.0, 1000.0], json!({}));
        task["classes"]["1"] = class;
        task
    };
    let preset = |name, band, polarisation| {
        with_class(json!({"preset": name, "band": band, "polarisation": polarisation}))
    };
    let by_number = echo(&folder, &with_class(json!([-26.7, 15.055, 1.816, -0.499, 0, 0])), &Backend::Cpu);
    assert!(
        by_number[0].norm() > 0.0 && echo(&folder, &preset("Soil", "c", "VH"), &Backend::Cpu) == by_number
    );
    assert!(scene(&folder, &preset("soil", "L", "HH")).1["warnings"].to_string().contains("5.40 GHz"));
    for (task, words) in [
        (preset("gras", "C", "VV"), ["classes.1", "did you mean `grass`"]),
        (preset("shrubs", "S", "VV"), ["shrubs", "one of L, C"]),
        (preset("soil", "C", "RR"), ["polarisation", "HH, HV, VV"]),
        (with_class(json!([1, 2, 3])), ["classes.1", "6 coefficients"]),
    ] {
        folder.write("task.json", task.to_string());
        folder.fails("scene task.json", 2, &words);
    }
}

fn noise_is_white_and_gaussian() {
    const FREQS: usize = 1000;
    let folder = Folder::new();
    let mut task = task(OVERHEAD, json!({}));
    task["radar"]["freq_count"] = FREQS.into();
    task["pulses"]["points"] = vec![json!({"x": 0, "y": 0, "z": 1000}); 100].into();
    task["targets"] = json!([{"points": [{"x": 0, "y": 0, "z": 0}]}]);
    let clean = echo(&folder, &task, &Backend::Cpu);
    task["noise"] = json!({"temperature_k": 500, "pulse_length_s": 1e-5, "seed": 3});
    let noisy = echo(&folder, &task, &Backend::Cpu);

    let rms = (1.380649e-23 * 500.0 * FREQS as f32 / 1e-5).sqrt();
    let noise: Vec<_> = noisy.iter().zip(&clean).map(|(noisy, clean)| (noisy - clean) / rms).collect();
    let mean = |lag: usize, of: fn(Complex32, Complex32) -> Complex32| {
        noise.iter().zip(&noise[lag..]).map(|(&a, &b)| of(a, b)).sum::<Complex32>() / noise.len() as f32
    };
    assert!((mean(0, |a, b| a * b.conj()) - 1.0).norm() < 0.015);
    assert!((mean(0, |a, b| (a * b.conj()).powi(2)) - 2.0).norm() < 0.06);
    let zeros = [
        mean(0, |a, _| a),
        mean(0, |a, b| a * b),
        mean(1, |a, b| a * b.conj()),
        mean(FREQS, |a, b| a * b.conj()),
    ];
    assert!(zeros.iter().all(|zero| zero.norm() < 0.015), "{zeros:?}");

    let loaded = Task::load(folder.path("task.json")).unwrap();
    let mut simulator = radiant::rfpc::Simulator::new(&loaded, &Backend::Cpu, &Options::default()).unwrap();
    let mut part = Vec::new();
    simulator
        .run(37..41, |_, rows| {
            part.extend_from_slice(rows);
            Ok(())
        })
        .unwrap();
    assert!(part == noisy[37 * FREQS..41 * FREQS]);
    task["noise"]["seed"] = 4.into();
    assert!(echo(&folder, &task, &Backend::Cpu)[0] != noisy[0]);
    task["noise"]["power_w"] = 1.into();
    folder.write("task.json", task.to_string());
    folder.fails("rfpc task.json", 2, &["noise: give either"]);
}
