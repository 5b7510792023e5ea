//! DEMs in the systems, units and tiles that people get them in. `peers/check_gdal.py` and
//! `peers/check_systems.py` check many more, against GDAL and PROJ.

use crate::command::Folder;
use crate::geotiff::{DEGREE_M, GEOGRAPHIC, GeoTiff};
use crate::orbit_files::zipped;
use crate::suite::Suite;
use crate::task_files::{builder, echo};
use crate::terrain::{OVERHEAD, scene, task, with_dem};
use radiant::DVec3;
use radiant::rfpc::Terrain;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(national_grids_are_where_proj_puts_them);
    suite.plain(heights_have_the_unit_and_the_sign_that_the_file_gives);
    suite.plain(a_negative_scale_is_north_up);
    suite.plain(tiles_make_the_ground_of_the_whole);
    suite.plain(tiles_on_other_grids_are_interpolated);
    suite.plain(terrains_that_overlap_earn_a_warning);
    suite.plain(targets_under_the_ground_earn_a_warning);
    suite.plain(an_srtm_tile_is_placed_by_its_name);
    suite.plain(a_geoid_may_be_a_geotiff);
}

/// The positions of a terrain's scatterers, and its warnings.
fn ground(folder: &Folder, settings: Value, [lat_deg, lon_deg]: [f64; 2]) -> (Vec<DVec3>, String) {
    let mut task = task(OVERHEAD, settings);
    task["origin"] = json!({"lat_deg": lat_deg, "lon_deg": lon_deg});
    let (scatterers, summary) = scene(folder, &task);
    (scatterers.iter().map(|scatterer| scatterer.position).collect(), summary["warnings"].to_string())
}

#[track_caller]
fn assert_heights(positions: &[DVec3], height_m: impl Fn(f64, f64) -> f64) {
    for position in positions {
        assert!((position.z - height_m(position.x, position.y)).abs() < 0.01, "{position}");
    }
}

fn hill(x: f64, y: f64) -> f64 {
    9.0 * (x / 23.0).sin() * (y / 31.0).cos()
}

/// Some columns of a file.
fn part(whole: &GeoTiff, columns: std::ops::Range<usize>) -> GeoTiff {
    GeoTiff {
        columns: columns.len(),
        values: whole.values.chunks(whole.columns).flat_map(|row| &row[columns.clone()]).copied().collect(),
        corner: [whole.corner[0] + columns.start as f64 * whole.pixel[0], whole.corner[1]],
        ..whole.clone()
    }
}

fn national_grids_are_where_proj_puts_them() {
    // Each place in its system, from PROJ 9 with the datum shift that is named.
    let cases = [
        (5070, [37.3, -113.0], [-1_484_767.733, 1_717_529.482], ""),
        (3035, [45.0, 9.0], [4_242_019.049, 2_432_561.718], ""),
        (3031, [-78.0, 166.0], [316_536.330, -1_269_557.878], ""),
        (3857, [41.9, 12.5], [1_391_493.635, 5_146_011.679], ""),
        (2263, [40.7, -73.5], [1_122_889.661, 194_701.014], ""),
        (7855, [-37.8, 145.0], [323_920.551, 5_814_491.019], ""),
        (2046, [-22.5, 14.6], [41_158.738, 2_489_222.292], ""),
        (27700, [57.0, -5.0], [217_883.713, 793_873.628], "446.448,-125.157,542.06"),
        (2056, [46.0, 7.7], [2_620_248.031, 1_094_304.895], "674.374,15.056,405.346"),
        (26712, [37.3, -113.0], [322_805.330, 4_129_824.839], "-8,160,176"),
    ];
    for (code, place, [x, y], shift) in cases {
        // A funnel whose point is the middle pixel.
        let funnel = GeoTiff::square(5, 1.0, |x, y| 10.0 * (x.abs() + y.abs()));
        let keys = vec![[1024, 1], [3072, code], [4099, 9001]];
        let dem = GeoTiff { corner: [x - 2.5, y + 2.5], pixel: [1.0; 2], keys, ..funnel };
        let (positions, warnings) = ground(&with_dem(&dem), json!({"spacing_m": 0.02}), place);
        let lowest = positions.iter().min_by(|a, b| a.z.total_cmp(&b.z)).unwrap();
        assert!(lowest.truncate().length() < 0.05, "EPSG:{code}: {lowest}");
        assert!(warnings.contains(shift) && warnings.contains("datum") != shift.is_empty(), "{warnings}");
    }
}

fn heights_have_the_unit_and_the_sign_that_the_file_gives() {
    const SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;
    let level = GeoTiff::square(4, 10.0, |_, _| 9000.0);
    let cases: [(&[[u16; 2]], Value, f64); 8] = [
        (&[[4096, 5702]], Value::Null, SURVEY_FOOT_M),
        (&[[4096, 8050]], Value::Null, 0.3048),
        (&[[4096, 8052]], Value::Null, SURVEY_FOOT_M),
        (&[[4096, 5715]], Value::Null, -1.0),
        (&[[4096, 6358]], Value::Null, -SURVEY_FOOT_M),
        (&[[4096, 5703], [4099, 9002]], Value::Null, 0.3048),
        (&[[4099, 1033]], Value::Null, 0.01),
        (&[[4096, 5702]], json!(0.1), 0.1),
    ];
    for (keys, given_m, unit_m) in cases {
        let dem = GeoTiff { keys: [&GEOGRAPHIC, keys].concat(), ..level.clone() };
        let (positions, warnings) =
            ground(&with_dem(&dem), json!({"geoid": 0, "height_unit_m": given_m}), [0.0; 2]);
        assert!(
            positions.iter().all(|p| (p.z - 9000.0 * unit_m).abs() < 1e-3) && warnings == "[]",
            "{keys:?}"
        );
    }

    // New York's State Plane, whose map is in feet.
    let dem = GeoTiff {
        corner: [984_230.0, 194_330.0],
        pixel: [10.0; 2],
        keys: vec![[1024, 1], [3072, 2263]],
        ..level
    };
    let (positions, warnings) = ground(&with_dem(&dem), json!({}), [40.7, -74.0]);
    assert_heights(&positions, |_, _| 9000.0 * SURVEY_FOOT_M);
    assert!(warnings.contains("map is in feet") && warnings.contains("height_unit_m"), "{warnings}");
}

fn a_negative_scale_is_north_up() {
    let ramp = GeoTiff::square(10, 10.0, |_, y| y / 2.0);
    let folder = with_dem(&GeoTiff { pixel: [ramp.pixel[0], -ramp.pixel[1]], ..ramp });
    let (positions, warnings) = ground(&folder, json!({}), [0.0; 2]);
    assert_heights(&positions, |_, y| y / 2.0);
    assert!(warnings.contains("ScaleY"), "{warnings}");

    // Release 0.1.0 read it south up.
    let mut two_pulses = task(OVERHEAD, json!({}));
    two_pulses["pulses"]["points"] = json!([{"x": 0, "y": 0, "z": 900}, {"x": 0, "y": 1, "z": 900}]);
    folder.write("task.json", two_pulses.to_string());
    folder.run("rfpc task.json --backend cpu --shard 0/2");
    let mut parts =
        std::fs::read_dir(folder.path("echo.npy.checkpoint")).unwrap().map(|entry| entry.unwrap().path());
    let log = std::fs::read_to_string(
        parts.find(|path| path.extension().is_some_and(|kind| kind == "log")).unwrap(),
    );
    assert!(log.unwrap().contains(r#""corrections":["terrain"]"#));
}

fn tiles_make_the_ground_of_the_whole() {
    let whole = GeoTiff::square(20, 10.0, hill);
    let folder = with_dem(&whole);
    let (expected, _) = ground(&folder, json!({}), [0.0; 2]);
    let mut holed = part(&whole, 0..15);
    holed.values[27] = -9999.0;
    let mut wrong_but_for_the_hole = part(&whole, 10..20);
    wrong_but_for_the_hole.values[0] += 50.0;
    for tiles in [
        [part(&whole, 0..10), part(&whole, 10..20)],
        [part(&whole, 9..20), part(&whole, 0..10)],
        [holed, wrong_but_for_the_hole],
    ] {
        folder.write("a.tif", tiles[0].bytes());
        folder.write("b.tif", tiles[1].bytes());
        let (positions, warnings) = ground(&folder, json!({"dem": ["a.tif", "b.tif"]}), [0.0; 2]);
        assert!(positions.len() == expected.len() && warnings == "[]", "{warnings}");
        assert!(positions.iter().zip(&expected).all(|(a, b)| a.distance(*b) < 1e-6));
    }

    let built = |terrain| echo(builder().origin(0.0, 0.0, 0.0).class(1, [-9.0; 6]).terrain(terrain).build());
    let tiles = Terrain::mosaic(["a.tif", "b.tif"].map(|name| folder.path(name)), 5.0);
    assert!(
        crate::task_files::relative_error(&built(tiles), &built(Terrain::new(folder.path("dem.tif"), 5.0)))
            < 1e-5
    );

    folder.write(
        "a.tif",
        GeoTiff { keys: [&GEOGRAPHIC[..], &[[4096, 5773]]].concat(), ..whole.clone() }.bytes(),
    );
    folder.write("b.tif", GeoTiff { keys: vec![[1024, 2], [2048, 4979]], ..whole }.bytes());
    folder.fails("scene task.json", 2, &["a.tif and b.tif", "different surfaces"]);
}

fn tiles_on_other_grids_are_interpolated() {
    let ramp = |x: f64, y: f64| 0.5 * x + 0.25 * y;
    // The east is finer, and lies beyond the antimeridian in UTM zone 1, whose scale there is 1.00098.
    let west = part(&GeoTiff::square(10, 20.0, ramp), 0..5);
    let west = GeoTiff { corner: [180.0 + west.corner[0], west.corner[1]], ..west };
    let (east, scale) = (part(&GeoTiff::square(20, 10.0, ramp), 10..20), 1.000_98);
    let keys = vec![[1024, 1], [3072, 32601]];
    let east = GeoTiff { corner: [166_021.443, 100.0 * scale], pixel: [10.0 * scale; 2], keys, ..east };
    let folder = with_dem(&west);
    folder.write("east.tif", east.bytes());
    let (positions, _) = ground(&folder, json!({"dem": ["dem.tif", "east.tif"]}), [0.0, 180.0]);
    assert!(positions.len().abs_diff(10_000) < 10, "{}", positions.len());
    assert_heights(&positions, ramp);
}

fn terrains_that_overlap_earn_a_warning() {
    let whole = GeoTiff::square(200, 2.0, hill);
    for (first_east, extent) in [100, 99].into_iter().flat_map(|first| {
        [Value::Null, json!({"x_m": [-200, 200], "y_m": [-9, 9]})].map(|extent| (first, extent))
    }) {
        let folder = with_dem(&part(&whole, 0..100));
        folder.write("east.tif", part(&whole, first_east..200).bytes());
        let mut both = task(OVERHEAD, json!({"extent": extent}));
        let east = task(OVERHEAD, json!({"dem": "east.tif", "extent": extent}))["targets"][0].take();
        both["targets"].as_array_mut().unwrap().push(east);
        let warnings = scene(&folder, &both).1["warnings"].to_string();
        assert_eq!(warnings.contains("east.tif overlaps"), first_east == 99, "{extent}: {warnings}");
    }
}

fn targets_under_the_ground_earn_a_warning() {
    let folder = with_dem(&GeoTiff::square(10, 10.0, |x, _| 100.0 + x / 5.0));
    for (z, is_buried) in [(100, true), (146, false), (190, false)] {
        let mut task = task(OVERHEAD, json!({"geoid": 46}));
        task["targets"].as_array_mut().unwrap().push(json!({"points": [{"x": 0, "y": 0, "z": z}]}));
        folder.write("task.json", task.to_string());
        let summary = folder.json("rfpc task.json --backend cpu");
        assert_eq!(
            summary["warnings"].to_string().contains("46 m under the terrain"),
            is_buried,
            "{summary}"
        );
        assert!(summary["notes"].to_string().contains("from 91 to 109 m"), "{summary}");
    }
}

fn an_srtm_tile_is_placed_by_its_name() {
    // It rises by 2 m for each pixel to the east and by 1 m to the north, from 0 at its north-east corner.
    let height =
        |i: i32| if i == 1201 * 2 + 1198 { i16::MIN } else { (2 * (i % 1201 - 1200) - i / 1201) as i16 };
    let tile: Vec<_> = (0..1201 * 1201).map(height).flat_map(i16::to_be_bytes).collect();
    let folder = Folder::new();
    folder.write("S01W001.hgt", &tile);
    folder.write("NASADEM_HGT_s01w001.zip", zipped(&[("s01w001.num", &b"?"[..]), ("s01w001.hgt", &tile)]));
    for name in ["S01W001.hgt", "NASADEM_HGT_s01w001.zip"] {
        let settings = json!({"dem": name, "spacing_m": 10, "extent": {"x_m": [-300, 0], "y_m": [-300, 0]}});
        let (positions, warnings) = ground(&folder, settings, [0.0; 2]);
        assert_heights(&positions, |x, y| {
            1200.0 * (2.0 * x / DEGREE_M[0] + y / DEGREE_M[1]) - (x * x + y * y) / 1.27e7
        });
        // The void is one pixel of 92 m by 93 m.
        assert!(
            positions.len().abs_diff(900 - 85) < 8 && warnings.contains("above EGM96"),
            "{}",
            positions.len()
        );
    }
}

fn a_geoid_may_be_a_geotiff() {
    // A global grid of 4 x 3 nodes whose seam, between longitudes 90 and 180, the ground lies in.
    let values = [[0.0; 4], [60.0, 0.0, 0.0, 20.0], [0.0; 4]].concat();
    let keys = [&GEOGRAPHIC[..1], &[[1025, 2]], &GEOGRAPHIC[1..]].concat();
    let level = GeoTiff::square(4, 10.0, |_, _| 7.0);
    let folder = with_dem(&GeoTiff { corner: [157.5 + level.corner[0], level.corner[1]], ..level });
    folder.write(
        "geoid.tif",
        GeoTiff { columns: 4, values, corner: [-180.0, 90.0], pixel: [90.0; 2], keys }.bytes(),
    );
    assert_heights(&ground(&folder, json!({"geoid": "geoid.tif"}), [0.0, 157.5]).0, |_, _| 57.0);
}
