//! Images that are written as they are formed, and GeoTIFFs. `peers/check_maps.py` has GDAL read those.

use crate::command::{Folder, flag};
use crate::geotiff::GeoTiff;
use crate::suite::Suite;
use radiant::rfpc::Task;
use radiant::rfpc::focus::{Focuser, Grid, Rendering, Settings, Surface};
use radiant::{Backend, Complex32, Monitor, Output};
use serde_json::{Value, json};
use tiff_reader::TiffFile;

pub fn register(suite: &mut Suite) {
    suite.both(streamed_files_are_those_of_the_image_in_memory);
    #[cfg(unix)]
    suite.plain(a_pipe_gets_every_channel_in_turn);
    suite.plain(a_reflector_lies_at_its_longitude_on_any_plane_and_on_terrain);
    suite.plain(nodata_is_where_there_is_no_ground_or_no_pulse);
    suite.plain(two_maps_give_the_interferogram_of_their_arrays);
    suite.plain(maps_on_different_grids_are_not_compared);
    suite.plain(what_cannot_be_written_is_refused_at_once);
}

const EQUATOR_RADIUS_M: f64 = 6_378_137.0;

/// A GeoTIFF that Radiant wrote. A complex pixel is two numbers.
pub struct Map {
    pub size: [usize; 2],
    pub corner: [f64; 2],
    pub pixel_m: [f64; 2],
    pub bands: Vec<Vec<f32>>,
}

impl Map {
    pub fn read(folder: &Folder, name: &str) -> Self {
        let bytes = folder.read(name);
        let file = TiffFile::from_bytes(bytes.clone()).unwrap();
        let image = file.ifd(0).unwrap();
        let [columns, rows, wide, high] =
            [image.width(), image.height(), image.tile_width().unwrap(), image.tile_height().unwrap()]
                .map(|n| n as usize);
        let (parts, offsets) =
            (usize::from(image.bits_per_sample().unwrap()[0] / 32), image.tile_offsets().unwrap());
        let band = |tiles: &[u64]| {
            let number = |i: usize| {
                let (row, column) = (i / parts / columns, i / parts % columns);
                let tile = tiles[row / high * columns.div_ceil(wide) + column / wide] as usize;
                let start = tile + 4 * ((row % high * wide + column % wide) * parts + i % parts);
                f32::from_le_bytes(bytes[start..start + 4].try_into().unwrap())
            };
            (0..columns * rows * parts).map(number).collect()
        };
        let [scale, tie] = [33550, 33922].map(|tag| image.tag(tag).unwrap().value.as_f64_vec().unwrap());
        let bands =
            offsets.chunks(offsets.len() / usize::from(image.samples_per_pixel())).map(band).collect();
        Self { size: [columns, rows], corner: [tie[3], tie[4]], pixel_m: [scale[0], scale[1]], bands }
    }

    fn complex(&self, band: usize) -> &[Complex32] {
        bytemuck::cast_slice(&self.bands[band])
    }
}

pub fn npy(folder: &Folder, name: &str) -> Vec<Complex32> {
    npyz::NpyFile::new(&folder.read(name)[..]).unwrap().into_vec().unwrap()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// A radar in the west, with cells of about 6 m, and a reflector.
fn task([x, y, z]: [f64; 3]) -> Value {
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": 9.6e9, "step_freq_hz": 1e6, "freq_count": 32},
        "range": {"reference_point": [x, y, z]},
        "amplitude": "field",
        "pulses": {
            "line": {"middle": [x - 4e5, y, 3e5], "velocity_m_per_s": [0, 1300, 0]},
            "count": 16, "prf_hz": 16, "pointing": {"spotlight": {}},
        },
        "targets": [{"points": [{"x": x, "y": y, "z": z}]}],
        "classes": {"1": [0, 0, 0, 0, 0, 0]},
    })
}

/// The same with HH and HV, and a receiver that is offset.
fn with_channels(mut task: Value) -> Value {
    task["channels"] = json!([
        {"name": "HH", "polarisation": "HH"}, {"name": "HV", "polarisation": "HV"},
        {"name": "up", "polarisation": "HH", "receiver": {"offset_m": [0, 300, 0]}},
    ]);
    task
}

fn simulated(task: &Value) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task.to_string());
    folder.write("dem.tif", GeoTiff::square(10, 10.0, |_, _| 0.0).bytes());
    folder.run("rfpc task.json");
    folder
}

fn streamed_files_are_those_of_the_image_in_memory(backend: &Backend) {
    let folder = simulated(&with_channels(task([3.0, 2.0, 0.0])));
    folder.run(&format!(
        "focus task.json -o a.npy -o a.png -o a.tif --looks 7 --extent=-130,130,-150,150 --spacing 1 {}",
        flag(backend)
    ));
    let task = Task::load(folder.path("task.json")).unwrap();
    let focuser = Focuser::open(&task, folder.path("echo.npy"), backend, &Settings::default()).unwrap();
    let grid = Grid::new([-130.0, 130.0], [-150.0, 150.0], 1.0, Surface::Plane(0.0)).unwrap();
    let (image, output) = (focuser.image(&grid, &Monitor::default()).unwrap(), |name| {
        Output::create(folder.path(name)).unwrap()
    });
    image.write_npy(output("b.npy")).unwrap();
    image.write_png(output("b.png"), 7, None).unwrap();
    focuser.write(&grid, vec![output("b.tif")], &Rendering::default(), &Monitor::default()).unwrap();
    for extension in ["npy", "png", "tif"] {
        assert!(
            folder.read(&format!("a.{extension}")) == folder.read(&format!("b.{extension}")),
            "{extension}"
        );
    }
    // A trihedral has no echo in HV, which is 0 and not nodata.
    let map = Map::read(&folder, "a.tif");
    assert!(map.bands.len() == 3 && (0..3).map(|band| map.complex(band)).eq(image.channels()));
    assert_eq!((map.size, map.corner, map.pixel_m), ([261, 301], [-130.5, 150.5], [1.0; 2]));
}

#[cfg(unix)]
fn a_pipe_gets_every_channel_in_turn() {
    let folder = simulated(&with_channels(task([0.0; 3])));
    for extension in ["npy", "tif"] {
        std::os::unix::fs::symlink("/dev/stdout", folder.path(&format!("out.{extension}"))).unwrap();
        let piped = folder.run(&format!(
            "focus task.json -o out.{extension} -o a.{extension} --extent 0,9,0,299 --spacing 1"
        ));
        assert!(piped.stdout == folder.read(&format!("a.{extension}")), "{extension}");
    }
}

/// On the equator, a place with the longitude l has x = R sin(l) on the map.
fn a_reflector_lies_at_its_longitude_on_any_plane_and_on_terrain() {
    for (x, origin_m, z, spacing_m, [west, east], is_terrain) in [
        (20.3, 0.0, 0.0, 1.0, [-30.0, 30.0], false),
        (40_000.0, 1500.0, 2500.0, 0.1, [-30.0, 30.0], false),
        // No square pixels fit a plane this wide.
        (40_000.0, 0.0, -125.0, 1.5, [-80_000.0, 30.0], false),
        (40_000.0, 1500.0, 800.0, 0.1, [-30.0, 30.0], true),
    ] {
        let (mut task, folder) = (task([x, 0.0, z]), Folder::new());
        let from_centre_m = EQUATOR_RADIUS_M + origin_m + z;
        let lon = f64::atan2(x, from_centre_m);
        task["origin"]["height_m"] = origin_m.into();
        let mut middle = x;
        if is_terrain {
            let mut dem = GeoTiff::square(20, 10.0, |_, _| x.hypot(from_centre_m) - EQUATOR_RADIUS_M);
            dem.corner[0] += lon.to_degrees();
            folder.write("dem.tif", dem.bytes());
            task["targets"]
                .as_array_mut()
                .unwrap()
                .push(json!({"terrain": {"dem": "dem.tif", "spacing_m": 20}}));
            middle = (EQUATOR_RADIUS_M + origin_m) * lon.sin();
        }
        folder.write("task.json", task.to_string());
        folder.run("rfpc task.json");
        let flags =
            format!("--window hann --spacing {spacing_m} --extent={},{},0,0", middle + west, middle + east);
        folder.run(&format!("focus task.json -o a.tif -o a.npy {flags}"));
        folder.run(&format!("focus task.json -o alone.npy {flags}"));
        assert!(folder.read("a.npy") == folder.read("alone.npy"));

        let (map, expected_m) = (Map::read(&folder, "a.tif"), EQUATOR_RADIUS_M * lon.sin());
        let off_m = |column: usize| map.corner[0] + (column as f64 + 0.5) * map.pixel_m[0] - expected_m;
        let near = || (0..map.size[0]).filter(|&column| off_m(column).abs() < 25.0);
        let power = |column: usize| f64::from(map.complex(0)[column].norm()).powi(2);
        let centroid_m = near().map(|i| off_m(i) * power(i)).sum::<f64>() / near().map(power).sum::<f64>();
        assert!(centroid_m.abs() < 0.05 * spacing_m, "{centroid_m} m off, at {x} and {z} m, with {flags}");
        assert_eq!(map.complex(0) == npy(&folder, "a.npy"), west > -1e3);
    }
}

fn nodata_is_where_there_is_no_ground_or_no_pulse() {
    let mut task = task([0.0; 3]);
    task["range"]["near_m"] = 499_980.into();
    task["targets"].as_array_mut().unwrap().push(json!({"terrain": {"dem": "dem.tif", "spacing_m": 20}}));
    let folder = simulated(&task);
    // The gate starts at x = -25 m, and the ground ends at 50 m.
    let flags = "--extent=-43,77,0,0 --spacing 10";
    folder.run(&format!("focus task.json -o a.tif {flags}"));
    folder.run(&format!("focus task.json -o b.tif --calibrate sigma0 --looks 3 {flags}"));
    let voids = Vec::from_iter(Map::read(&folder, "a.tif").complex(0).iter().map(|pixel| pixel.is_nan()));
    assert!(voids.into_iter().eq((0..13).map(|column| !(2..10).contains(&column))));
    let means = Map::read(&folder, "b.tif").bands.remove(0);
    assert!(means.len() == 5 && means[..4].iter().all(|&mean| mean > 0.0) && means[4].is_nan(), "{means:?}");
}

fn two_maps_give_the_interferogram_of_their_arrays() {
    let mut task = with_channels(task([0.0; 3]));
    task["range"]["near_m"] = 499_950.into();
    let folder = simulated(&task);
    let flags = "--extent=-140,140,-130,130 --spacing 1";
    folder.run(&format!("focus task.json -o all.tif -o all.npy {flags}"));
    folder.run(&format!("focus task.json -o up.tif --channel up {flags}"));
    folder.run("interfere all.npy --channels 0,2 --looks 3x8 -o i.npy");
    let summary =
        folder.json("interfere all.tif up.tif --channels 0,0 --looks 3x8 -o i.tif -o j.npy -o i.png");
    assert!(folder.read("i.npy") == folder.read("j.npy") && summary["warnings"] == json!([]));
    folder.run("interfere all.tif --channels 0,2 --looks 3x8 -o j.tif");
    assert!(folder.read("i.tif") == folder.read("j.tif"));

    let (map, expected) = (Map::read(&folder, "i.tif"), npy(&folder, "i.npy"));
    assert_eq!((map.size, map.corner, map.pixel_m), ([36, 87], [-140.5, 130.5], [8.0, 3.0]));
    assert!(expected.contains(&Complex32::ZERO));
    for ((&phase, &coherence), gamma) in map.bands[0].iter().zip(&map.bands[1]).zip(expected) {
        let is_void = gamma == Complex32::ZERO && phase.is_nan() && coherence.is_nan();
        assert!(is_void || (Complex32::from_polar(coherence, phase) - gamma).norm() < 1e-6);
    }
}

fn maps_on_different_grids_are_not_compared() {
    let mut task = task([0.0; 3]);
    let folder = simulated(&task);
    task["origin"]["lon_deg"] = 1e-6.into();
    folder.write("moved.json", task.to_string());
    folder.run("focus task.json -o a.tif -o a.npy --extent 0,9,0,9 --spacing 1");
    for (arguments, words) in [
        ("task.json --extent 0,8,0,9 --spacing 1", "10 rows of 10"),
        ("task.json --extent 0.01,9.01,0,9 --spacing 1", "different corners"),
        ("task.json --extent 0,18,0,18 --spacing 2", "different spacings"),
        ("task.json --extent 0,9,0,9 --spacing 1 --height 0.1", "different surfaces"),
        ("moved.json --extent 0,9,0,9 --spacing 1", "different origins"),
        ("task.json --extent 0,9,0,9 --spacing 1 --calibrate beta0", "without calibration"),
    ] {
        folder.run(&format!("focus {arguments} -o b.tif"));
        folder.fails("interfere a.tif b.tif -o i.tif", 2, &["b.tif", words]);
    }
    let whole = folder.read("a.tif");
    folder.write("cut.tif", &whole[..whole.len() / 2]);
    folder.write("text.tif", "hello");
    for (name, words) in [
        ("cut.tif", "cut short"),
        ("text.tif", "GeoTIFF"),
        ("dem.tif", "no phase"),
        ("absent.tif", "cannot read"),
    ] {
        folder.fails(&format!("interfere a.tif {name} -o i.tif"), 2, &[name, words]);
    }
    folder.fails("interfere a.tif a.npy -o i.tif", 2, &["i.tif", "Focus both to .tif"]);
    folder.fails("interfere a.tif a.tif -o a.tif", 2, &["one of the images"]);
    assert!(!folder.path("i.tif").exists());

    // Whatever byte of the directory is wrong, nothing panics.
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut bytes = whole.clone();
        bytes[rng.usize(..500)] = rng.u8(..);
        folder.write("b.tif", bytes);
        if let Ok(image) = radiant::rfpc::focus::Slc::open(folder.path("b.tif")) {
            drop(radiant::rfpc::focus::interfere(&image, &image, [2, 2], &Monitor::default()));
        }
    }
}

fn what_cannot_be_written_is_refused_at_once() {
    let mut task = task([0.0; 3]);
    let folder = simulated(&task);
    for (flags, words) in [
        ("--extent 0,1e5,0,1e5 --spacing 1", &["image.png", "268435456", "take 7 looks"][..]),
        ("--extent 0,1e6,0,1e6 --spacing 1", &["at most 68719476736"]),
        ("--extent 0,2e5,0,0 --spacing 0.1 -o a.tif", &["a.tif", "1048576 along a side"]),
        ("--extent 2e6,2e6,0,0 --spacing 1 -o a.tif", &["a.tif", "within 1000 km"]),
    ] {
        folder.fails(&format!("focus task.json {flags}"), 2, words);
    }
    let summary = folder.json("focus task.json --extent 0,1,0,1 --spacing 1 -o a.tif --looks 2");
    assert!(summary["warnings"].to_string().contains("--looks changes no output"), "{summary}");

    task["origin"].take();
    folder.write("task.json", task.to_string());
    folder.fails("focus task.json -o b.npy -o b.tif", 2, &["b.tif", "`origin`"]);
    assert!(!folder.path("b.npy").exists());

    let task = Task::load(folder.path("task.json")).unwrap();
    let focuser = Focuser::open(&task, folder.path("echo.npy"), &Backend::Cpu, &Settings::default()).unwrap();
    let grid = Grid::new([0.0, 1e5], [0.0, 1e5], 1.0, Surface::Plane(0.0)).unwrap();
    assert!(
        focuser
            .image(&grid, &Monitor::default())
            .is_err_and(|error| error.to_string().contains("Focuser::write"))
    );
}
