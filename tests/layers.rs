//! Layers of truth against closed forms, and against the image. `peers/check_layers.py` has GDAL read them.

use crate::command::Folder;
use crate::geotiff::GeoTiff;
use crate::maps::Map;
use crate::suite::Suite;
use radiant::rfpc::Task;
use radiant::rfpc::focus::{Focuser, Grid, Layer, Settings, Surface};
use radiant::{Backend, DVec3, Monitor, Output};
use serde_json::{Value, json};
use tiff_reader::TiffFile;

pub fn register(suite: &mut Suite) {
    suite.plain(a_ramp_is_seen_from_the_middle_of_each_aperture);
    suite.plain(a_ridge_has_its_shadow_and_its_layover);
    suite.plain(looks_join_the_pixels_that_the_image_joins);
    suite.plain(each_channel_has_its_own_view_and_backscatter);
    suite.plain(a_file_alone_on_a_dem_has_the_layers_of_its_shape);
    suite.plain(layers_that_would_not_be_true_are_refused);
}

const WEST_M: f64 = -6000.0;
const UP_M: f64 = 4500.0;
/// Falls with the incidence.
const GRASS: [f64; 6] = [-20.0, 15.0, 2.0, 1.0, 3.0, 0.5];
const SHADOW: u8 = 1;
const LAYOVER: u8 = 2;

/// A flight north, whose middle is so far north of the origin. Its cells are about 6 m.
fn task(north_m: f64) -> Value {
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": 9.6e9, "step_freq_hz": 5e5, "freq_count": 64},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {
            "line": {"middle": [WEST_M, north_m, UP_M], "velocity_m_per_s": [0, 25, 0]},
            "count": 65, "prf_hz": 64, "pointing": {"spotlight": {}},
        },
        "targets": [{"terrain": {"dem": "dem.tif", "land_cover": "cover.tif", "spacing_m": 2}}],
        "classes": {"7": GRASS, "300": [0, 0, 0, 0, 0, 0]},
    })
}

/// The DEM's pixels are 2 m, with their centres at odd metres. There is water north of y = 60 m.
fn simulated(task: &Value, height: impl Fn(f64, f64) -> f64) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task.to_string());
    folder.write("dem.tif", GeoTiff::square(120, 2.0, height).bytes());
    folder.write("cover.tif", GeoTiff::square(12, 20.0, |_, y| if y > 60.0 { 300.0 } else { 7.0 }).bytes());
    folder.run("rfpc task.json --backend cpu");
    folder
}

fn focus(folder: &Folder, flags: &str) {
    folder.run(&format!("focus task.json --backend cpu {flags}"));
}

/// The x and y of each pixel.
fn places(map: &Map) -> impl Iterator<Item = (f64, f64)> {
    let (Map { corner, pixel_m, .. }, columns) = (map, map.size[0]);
    let along = |i: usize, axis: usize| (i as f64 + 0.5) * pixel_m[axis];
    (0..columns * map.size[1])
        .map(move |i| (corner[0] + along(i % columns, 0), corner[1] - along(i / columns, 1)))
}

fn band(folder: &Folder, name: &str) -> Vec<f32> {
    Map::read(folder, name).bands.remove(0)
}

/// With several bands, each pixel has all of them in turn.
fn mask(folder: &Folder, name: &str) -> Vec<u8> {
    TiffFile::open(folder.path(name)).unwrap().read_image::<u8>(0).unwrap().into_iter().collect()
}

fn classes(folder: &Folder, name: &str) -> Vec<i32> {
    bytemuck::cast_vec(band(folder, name))
}

fn grass_db(theta: f64) -> f64 {
    GRASS[0] + GRASS[1] * (-GRASS[2] * theta).exp() + GRASS[3] * (GRASS[4] * theta + GRASS[5]).cos()
}

#[track_caller]
fn assert_near(found: f32, expected: f64, tolerance: f64) {
    assert!(
        (f64::from(found) - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

fn a_ramp_is_seen_from_the_middle_of_each_aperture() {
    let (ramp, normal) = (|x: f64, y: f64| 30.0 + 0.3 * x - 0.5 * y, DVec3::new(-0.3, 0.5, 1.0));
    let mut strip = task(0.0);
    strip["pulses"]["line"]["velocity_m_per_s"][1] = json!(128);
    strip["pulses"]["pointing"] = json!({"stripmap": {}});
    let folder = simulated(&strip, ramp);
    // The track reaches from y = -64 m to 64 m, and the narrow beam 13 m to each side.
    for beam_deg in [180.0, 0.2_f64] {
        focus(
            &folder,
            &format!("--extent -130,130,-100,100 --spacing 10 --beam {beam_deg} -o a.tif --layers a"),
        );
        let (image, heights) = (Map::read(&folder, "a.tif"), Map::read(&folder, "a-height.tif"));
        assert_eq!(
            (image.size, image.corner, image.pixel_m),
            (heights.size, heights.corner, heights.pixel_m)
        );
        let [incidence, sigma0] = ["a-incidence.tif", "a-sigma0.tif"].map(|name| band(&folder, name));
        let (mask, classes) = (mask(&folder, "a-mask.tif"), classes(&folder, "a-class.tif"));
        for (i, (x, y)) in places(&heights).enumerate().filter(|(_, (x, y))| x.abs() != 120.0 && *y != 60.0) {
            let (has_ground, has_pulses) = (x.abs() < 120.0, beam_deg == 180.0 || y.abs() < 77.0);
            assert_eq!(
                classes[i],
                if !has_ground {
                    -1
                } else if y > 60.0 {
                    300
                } else {
                    7
                }
            );
            assert_eq!(heights.bands[0][i].is_nan(), !has_ground);
            assert_eq!(mask[i], if has_ground && has_pulses { 0 } else { 255 }, "at {x}, {y}");
            let are_void = [image.bands[0][2 * i], incidence[i], sigma0[i]].map(f32::is_nan);
            assert_eq!(are_void, [mask[i] == 255; 3]);
            if mask[i] == 0 {
                let ends_m = [y - 13.1, y + 13.1].map(|end| end.clamp(-64.0, 64.0));
                let middle_m = if beam_deg == 180.0 { 0.0 } else { ends_m[0].midpoint(ends_m[1]) };
                let theta = normal.angle_between(DVec3::new(WEST_M - x, middle_m - y, UP_M - ramp(x, y)));
                // The simulator has the Earth flat between the nodes of a lattice, and so up to 3 mm low.
                assert_near(heights.bands[0][i], ramp(x, y) - 0.0015, 0.0016);
                // Another pulse would be 0.01 degrees off, and the middle of the track up to 0.4.
                assert_near(incidence[i], theta.to_degrees(), 0.015);
                assert_near(
                    sigma0[i] / 10_f32.powf(grass_db(theta) as f32 / 10.0),
                    f64::from(y < 60.0),
                    0.002,
                );
            }
        }
    }
}

/// The x and the height of the ridge's near foot, its crest and its far foot. It runs north from y = -40 m.
const RIDGE: [[f64; 2]; 3] = [[-41.0, 0.0], [-21.0, 60.0], [29.0, 0.0]];

fn profile(x: f64) -> f64 {
    let [[near, _], [crest, top], [far, _]] = RIDGE;
    top * ((x - near) / (crest - near)).min((far - x) / (far - crest)).max(0.0)
}

fn ridge(x: f64, y: f64) -> f64 {
    if y > -40.0 { profile(x) } else { 0.0 }
}

fn a_ridge_has_its_shadow_and_its_layover() {
    let [[near, _], [crest, top], [far, _]] = RIDGE;
    let range_m = |x: f64| (x - WEST_M).hypot(UP_M - profile(x));
    let first_with =
        |range: f64, from: f64| (0..).map(|i| from + 0.01 * f64::from(i)).find(|&x| range_m(x) >= range);
    // Layover reaches from the level ground that has the crest's range to the back that has the near foot's.
    let layover = [first_with(range_m(crest), -120.0), first_with(range_m(near), crest)].map(Option::unwrap);
    let shadow_m = WEST_M + (crest - WEST_M) * UP_M / (UP_M - top);
    assert!(layover[0] < near - 20.0 && layover[1] > crest + 10.0 && shadow_m > far + 20.0);

    // Under a squint the shadow falls along the line of sight, but layover still lies across the track.
    for (north_m, has_shadows) in [(0.0, true), (-3000.0, true), (0.0, false)] {
        let mut task = task(north_m);
        task["targets"][0]["terrain"]["shadows"] = json!(has_shadows);
        let folder = simulated(&task, ridge);
        focus(
            &folder,
            "--extent -100,100,-80,50 --spacing 2.5 --window hann --calibrate beta0 -o a.tif --layers a",
        );
        let (image, mask, sigma0) =
            (Map::read(&folder, "a.tif"), mask(&folder, "a-mask.tif"), band(&folder, "a-sigma0.tif"));
        let (mut dark, mut lit) = (Vec::new(), Vec::new());
        for (i, (x, y)) in places(&image).enumerate() {
            let is_clear_of =
                |edges: &[f64]| edges.iter().all(|edge| (x - edge).abs() > 2.5) && (y + 40.0).abs() > 4.0;
            if is_clear_of(&layover) {
                assert_eq!(
                    mask[i] & LAYOVER != 0,
                    y > -40.0 && layover[0] < x && x < layover[1],
                    "at {x}, {y}"
                );
            }
            // Where the line of sight passes over the crest.
            let (over_m, end_m) =
                (y + north_m * (x - crest) / (x - WEST_M), if has_shadows { shadow_m } else { far });
            if is_clear_of(&[crest, end_m]) && (over_m > -36.0 || y < -40.0) {
                assert_eq!(mask[i] & SHADOW != 0, y > -40.0 && crest < x && x < end_m, "at {x}, {y}");
            }
            assert_eq!(sigma0[i] == 0.0, mask[i] & SHADOW != 0);
            match mask[i] {
                SHADOW if over_m > -20.0 && (layover[1] + 12.0..end_m - 15.0).contains(&x) => {
                    dark.push(image.bands[0][i])
                }
                0 => lit.push(image.bands[0][i]),
                _ => {}
            }
        }
        let [dark, lit] = [dark, lit].map(|powers| powers.iter().sum::<f32>() / powers.len() as f32);
        assert!(dark < 0.01 * lit, "{dark} in shadow, and {lit} outside");
    }
}

fn looks_join_the_pixels_that_the_image_joins() {
    let (folder, grid) = (simulated(&task(0.0), ridge), "--extent -130,100,-70,90 --spacing 5");
    focus(&folder, &format!("{grid} --looks 3 -o one.tif -o one.png --layers one"));
    focus(&folder, &format!("{grid} --looks 3 --calibrate sigma0 -o three.tif --layers three"));
    for prefix in ["one", "three"] {
        let [image, layer] = ["", "-sigma0"].map(|name| Map::read(&folder, &format!("{prefix}{name}.tif")));
        assert_eq!((image.size, image.corner, image.pixel_m), (layer.size, layer.corner, layer.pixel_m));
    }
    for (output, size) in [("a.npy", [47, 33]), ("a.npy -o a.png", [47, 33]), ("a.png", [16, 11])] {
        focus(&folder, &format!("{grid} --looks 3 --calibrate sigma0 -o {output} --layers a"));
        assert_eq!(Map::read(&folder, "a-sigma0.tif").size, size, "{output}");
    }
    let within = |square: usize| (0..47 * 33).filter(move |i| i / 47 / 3 * 16 + i % 47 / 3 == square);
    for name in ["height", "incidence", "sigma0"] {
        let [one, three] = ["one", "three"].map(|prefix| band(&folder, &format!("{prefix}-{name}.tif")));
        assert_eq!([one.len(), three.len()], [47 * 33, 16 * 11]);
        for (square, found) in three.into_iter().enumerate() {
            let values =
                Vec::from_iter(within(square).map(|i| f64::from(one[i])).filter(|value| !value.is_nan()));
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            assert!(
                (f64::from(found) - mean).abs() <= 1e-5 * (mean.abs() + 0.01)
                    || values.is_empty() && found.is_nan()
            );
        }
    }
    let [one, three] = ["one", "three"].map(|prefix| mask(&folder, &format!("{prefix}-mask.tif")));
    let [own, joined] = ["one", "three"].map(|prefix| classes(&folder, &format!("{prefix}-class.tif")));
    for square in (0..three.len()).filter(|square| square % 16 > 0) {
        let share = |has: &dyn Fn(usize) -> bool| {
            within(square).filter(|&i| has(i)).count() as f64 / within(square).count() as f64
        };
        for bit in [SHADOW, LAYOVER] {
            assert_eq!(three[square] & bit != 0, share(&|i| one[i] & bit != 0) >= 0.5);
        }
        assert!(share(&|i| own[i] == joined[square]) >= 0.5);
    }

    let task = Task::load(folder.path("task.json")).unwrap();
    let focuser = Focuser::open(&task, folder.path("echo.npy"), &Backend::Cpu, &Settings::default()).unwrap();
    let grid = Grid::new([-130.0, 100.0], [-70.0, 90.0], 5.0, Surface::Terrain).unwrap();
    let outputs = vec![(Layer::Mask, Output::create(folder.path("own.tif")).unwrap())];
    focuser.write_layers(&grid, outputs, 3, &Monitor::default()).unwrap();
    assert_eq!(folder.read("own.tif"), folder.read("three-mask.tif"));
}

fn each_channel_has_its_own_view_and_backscatter() {
    let (mut task, east) = (task(0.0), DVec3::new(3000.0, 0.0, 6000.0));
    let level = |db: f64| json!([db, 0, 0, 0, 0, 0]);
    task["classes"]["7"] = json!({"HH": GRASS, "HV": level(-30.0), "VV": level(-10.0)});
    let receiver = json!({"pulses": {"line": {"middle": east, "velocity_m_per_s": [0, 0, 0]}}});
    task["channels"] = json!([
        {"name": "far", "polarisation": "HH", "receiver": receiver},
        {"name": "HV", "polarisation": "HV"}, {"name": "VV", "polarisation": "VV"},
    ]);
    let folder = simulated(&task, ridge);
    // The pixels are on level ground, at the foot of the ridge's steep side, and behind it.
    focus(&folder, "--extent -110,50,0,0 --spacing 10 -o a.npy --layers a");
    let (sigma0, incidence) =
        (Map::read(&folder, "a-sigma0.tif").bands, Map::read(&folder, "a-incidence.tif").bands);
    let thetas = [(110.0 + WEST_M).atan2(UP_M), (east.x + 110.0).atan2(east.z)];
    assert_near(incidence[0][0], thetas[0].midpoint(thetas[1]).abs().to_degrees(), 0.005);
    assert_near(incidence[1][0], -thetas[0].to_degrees(), 0.005);
    for (band, db) in sigma0.iter().zip([grass_db(-thetas[0]).midpoint(grass_db(thetas[1])), -30.0, -10.0]) {
        assert_near(10.0 * band[0].log10(), db, 0.002);
    }
    let shadows = Vec::from_iter(mask(&folder, "a-mask.tif").iter().map(|bits| bits & SHADOW));
    assert_eq!([0, 6, 16].map(|pixel| &shadows[3 * pixel..][..3]), [[0, 0, 0], [1, 0, 0], [1, 1, 1]]);
    assert_eq!(Map::read(&folder, "a-height.tif").bands.len(), 1);

    focus(&folder, "--extent -110,50,0,0 --spacing 10 -o a.npy --layers b --channel VV");
    assert_eq!(Map::read(&folder, "b-sigma0.tif").bands, sigma0[2..]);
}

fn a_file_alone_on_a_dem_has_the_layers_of_its_shape() {
    let (folder, grid) = (simulated(&task(0.0), ridge), "--extent -104,96,-20,20 --spacing 10");
    folder.run("rfpc task.json -o echo.cphd --backend cpu");
    focus(&folder, &format!("{grid} --layers a"));
    std::fs::create_dir(folder.path("b")).unwrap();
    let summary =
        folder.json(&format!("focus echo.cphd --dem dem.tif --geoid 0 {grid} --layers b/ --backend cpu"));
    assert_eq!(summary["outputs"], json!(["image.png", "b/height.tif", "b/incidence.tif", "b/mask.tif"]));
    assert_eq!(mask(&folder, "a-mask.tif"), mask(&folder, "b/mask.tif"));
    for (own, theirs) in band(&folder, "a-incidence.tif").into_iter().zip(band(&folder, "b/incidence.tif")) {
        assert_near(theirs, own.into(), 0.001);
    }
}

fn layers_that_would_not_be_true_are_refused() {
    let mut task = task(0.0);
    let (folder, focus) = (simulated(&task, ridge), "focus task.json --backend cpu --spacing 40");
    folder.write("a-height.tif", folder.read("dem.tif"));
    let before = folder.names();
    folder.fails(&format!("{focus} --layers b --height 0"), 2, &["--layers", "give no height"]);
    folder.fails(&format!("{focus} --layers b -o ./b-mask.tif"), 2, &["b-mask.tif"]);
    folder.fails(&format!("{focus} --layers missing/b"), 1, &["missing/b-height.tif"]);
    task["targets"][0]["terrain"]["dem"] = json!("a-height.tif");
    folder.write("task.json", task.to_string());
    folder.fails(&format!("{focus} --layers a"), 2, &["a-height.tif", "the task reads this file"]);
    task["classes"]["3000000000"] = json!(GRASS);
    folder.write("task.json", task.to_string());
    folder.fails(&format!("{focus} --layers b"), 2, &["classes.3000000000", "2147483647"]);
    task["targets"] = json!([{"points": [{"x": 0, "y": 0, "z": 0}]}]);
    folder.write("task.json", task.to_string());
    folder.fails(&format!("{focus} --layers b"), 2, &["--layers", "`terrain`"]);
    assert_eq!(folder.names(), before);
}
