//! Targets that move, as task files and tables give them, and terrain's shadows on points.

use crate::channels::flight;
use crate::command::Folder;
use crate::echo_scenes::{options, rows};
use crate::geotiff::GeoTiff;
use crate::suite::Suite;
use crate::task_files::{assert_refused, echo, load, npy, relative_error};
use radiant::rfpc::{self, Method, Simulator};
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_velocity_may_be_given_in_any_way);
    suite.both(a_large_table_may_hold_a_few_movers);
    suite.plain(a_table_of_poses_is_the_motion_that_it_samples);
    suite.plain(angles_are_applied_as_roll_then_pitch_then_yaw);
    suite.both(terrain_hides_points_from_either_antenna);
    suite.plain(the_dry_run_has_the_doppler_of_a_spin);
    suite.plain(a_target_that_is_buried_in_shadow_earns_a_warning);
    suite.plain(bad_motion_is_refused);
}

fn with_targets(folder: &Folder, targets: Value) -> radiant::Result<rfpc::Task> {
    load(folder, flight(json!({"targets": targets, "timing": "continuous"})))
}

fn a_velocity_may_be_given_in_any_way() {
    let folder = Folder::new();
    let (still, mover) = (json!({"x": -9, "y": 1, "z": 2}), json!({"x": 4, "y": 3, "z": 0}));
    let expected = echo(with_targets(
        &folder,
        json!([{"points": [still, {"x": 4, "y": 3, "z": 0, "vx": 10, "vy": -5}]}]),
    ));
    assert!(
        relative_error(&echo(with_targets(&folder, json!([{"points": [still, mover]}]))), &expected) > 0.5
    );
    folder.write("cars.csv", "x;y;z;VX (km/h);VY (km/h)\n4;3;0;36;-18\n-9;1;2;;\n");
    folder.write("pose.csv", "time_s,dx,dy\n-1,-10,5\n2,20,-10\n");
    let ways = [
        json!([{"file": "cars.csv"}]),
        json!([{"points": [still]}, {"points": [mover], "motion": {"velocity_m_per_s": [10, -5, 0]}}]),
        json!([{"points": [still]}, {"points": [mover], "motion": {"file": "pose.csv"}}]),
    ];
    for targets in ways {
        assert!(relative_error(&echo(with_targets(&folder, targets.clone())), &expected) < 1e-6, "{targets}");
    }
    let untimed = flight(
        json!({"pulses": {"points": [{"x": 0, "y": 0, "z": 900}]}, "targets": [{"file": "cars.csv"}]}),
    );
    assert!(load(&folder, untimed).unwrap().warnings().iter().any(|text| text.contains("stand still")));
}

fn a_large_table_may_hold_a_few_movers(backend: &Backend) {
    let (folder, count) = (Folder::new(), (1 << 18) + 9);
    let row = |i: u32| match i {
        20_001 => [4.0, 3.0, 0.0, 1.0, 10.0],
        _ if i == count - 1 => [1.0, 1.0, 0.0, 2.0, -3.0],
        70_000 => [-9.0, 1.0, 2.0, 1.0, 0.0],
        _ => [0.0f32; 5],
    };
    let descr = "[('x', '<f4'), ('y', '<f4'), ('z', '<f4'), ('rcs_m2', '<f4'), ('vx', '<f4')]";
    folder.write(
        "all.npy",
        npy(descr, "False", &format!("({count},)"), (0..count).flat_map(row).flat_map(f32::to_le_bytes)),
    );
    let points = json!([{"x": 4, "y": 3, "z": 0, "vx": 10}, {"x": 1, "y": 1, "z": 0, "rcs_m2": 2, "vx": -3}, {"x": -9, "y": 1, "z": 2}]);
    let task = with_targets(&folder, json!([{"file": "all.npy"}])).unwrap();
    assert_eq!(task.target_count(), u64::from(count));
    let found = rfpc::simulate(&task, backend, &options(Method::Fast, 1e-5)).unwrap();
    assert!(relative_error(&found, &echo(with_targets(&folder, json!([{"points": points}])))) < 1e-5);
}

fn a_table_of_poses_is_the_motion_that_it_samples() {
    let (folder, points) = (Folder::new(), json!([{"x": 14, "y": 3, "z": 0}, {"x": -9, "y": 1, "z": 2}]));
    let with = |motion: Value| echo(with_targets(&folder, json!([{"points": points, "motion": motion}])));
    // The yaw passes from 359 degrees to 0, between rows that are not evenly spaced.
    let row = |t: f64| format!("{t},{},{}\n", 3.0 * t, (-40.0 * t).rem_euclid(360.0));
    folder.write(
        "pose.csv",
        "time_s,dx,yaw_deg\n".to_owned() + &[-0.1, 0.0, 0.03, 0.11, 0.2].map(row).concat(),
    );
    let steady =
        with(json!({"velocity_m_per_s": [3, 0, 0], "spin_deg_per_s": [0, 0, -40], "pivot": [1, 2, 0]}));
    assert!(relative_error(&with(json!({"file": "pose.csv", "pivot": [1, 2, 0]})), &steady) < 1e-6);

    // A steady acceleration is followed exactly. Here it is the antenna's, seen from the other side.
    folder.write(
        "fall.csv",
        "time_s,dz\n".to_owned() + &[0.0, 0.08, 0.1, 0.2].map(|t| format!("{t},{}\n", -5.0 * t * t)).concat(),
    );
    let track = |rise: f64| {
        Vec::from_iter(
            (0..9)
                .map(|i| f64::from(i) / 40.0)
                .map(|t| json!({"x": 0, "y": 0, "z": 900.0 + rise * t * t, "time_s": t})),
        )
    };
    let task = |rise: f64, motion: Value| {
        let targets = json!([{"points": points, "motion": motion}]);
        echo(load(
            &folder,
            flight(
                json!({"range": {"reference_m": 900}, "pulses": {"points": track(rise)}, "targets": targets}),
            ),
        ))
    };
    assert!(relative_error(&task(0.0, json!({"file": "fall.csv"})), &task(5.0, Value::Null)) < 1e-6);
}

fn angles_are_applied_as_roll_then_pitch_then_yaw() {
    let folder = Folder::new();
    folder.write("pose.csv", "time_s,roll_deg,pitch_deg,yaw_deg\n0,90,90,90\n1,90,90,90\n");
    let turned = with_targets(
        &folder,
        json!([{"points": [{"x": 1, "y": 2, "z": 3}], "motion": {"file": "pose.csv"}}]),
    );
    // (1, 2, 3) becomes (1, -3, 2), then (2, -3, -1), and then (3, 2, -1).
    let expected = with_targets(&folder, json!([{"points": [{"x": 3, "y": 2, "z": -1}]}]));
    assert!(relative_error(&echo(turned), &echo(expected)) < 1e-6);
}

fn terrain_hides_points_from_either_antenna(backend: &Backend) {
    // A wall 60 m high, south of y = 0, whose shadow falls 80 m to the east. The ground itself has no echo.
    let folder = Folder::new();
    folder.write(
        "wall.tif",
        GeoTiff::square(100, 4.0, |x, y| if x.abs() < 10.0 && y < 0.0 { 60.0 } else { 0.0 }).bytes(),
    );
    let lit = |point: Value, shadows: bool, receiver: Option<DVec3>| {
        let terrain = json!({"dem": "wall.tif", "spacing_m": 40, "shadows_on_targets": shadows});
        let pulses =
            receiver.map(|at| json!({"line": {"start": at.to_array(), "velocity_m_per_s": [0, 0, 0]}}));
        let mut task = flight(json!({
            "origin": {"lat_deg": 0, "lon_deg": 0},
            "classes": {"1": [0, 0, 0, 0, 0, 0]},
            "channels": [{"name": "a", "receiver": {"pulses": pulses}}],
            "targets": [{"points": [point]}, {"terrain": terrain}],
        }));
        task["pulses"]["count"] = 400.into();
        let mut simulator =
            Simulator::new(&load(&folder, task).unwrap(), backend, &Default::default()).unwrap();
        simulator.keep_samples(20);
        let echo = rows(&mut simulator, &[0, 400]);
        assert!(simulator.verify().unwrap().unwrap().worst_error < 1e-5);
        echo.chunks(16).filter(|row| row[0] != Complex32::ZERO).count()
    };
    let [behind, before] = [40, -40].map(|x| json!({"x": x, "y": -100, "z": 0}));
    assert_eq!(
        [lit(behind.clone(), false, None), lit(behind, true, None), lit(before.clone(), true, None)],
        [400, 0, 400]
    );
    let [east, west] = [4e3, -4e3].map(|x| Some(DVec3::new(x, 0.0, 3e3)));
    assert_eq!([lit(before.clone(), true, east), lit(before, true, west)], [0, 400]);
    // A car leaves the shadow halfway through.
    let car = lit(json!({"x": 40, "y": -50, "z": 0, "vy": 50}), true, None);
    assert!((160..=240).contains(&car), "{car}");
}

fn the_dry_run_has_the_doppler_of_a_spin() {
    let line = json!({"start": [-4000, 0, 0], "velocity_m_per_s": [0, 0, 0]});
    let points = [-10, 10].map(|y| json!({"x": 0, "y": y, "z": 0}));
    let task = flight(json!({
        "pulses": {"line": line, "count": 5, "prf_hz": 200},
        "targets": [{"points": points, "motion": {"spin_deg_per_s": [0, 0, 20]}}],
    }));
    let found = rfpc::Design::of(&load(&Folder::new(), task).unwrap()).unwrap().doppler_over_prf;
    let band_hz = 2.0 * 20.0 * 20f64.to_radians() * 9.63e9 / 299_792_458.0;
    assert!((found * 200.0 / band_hz - 1.0).abs() < 1e-3, "{found}");
}

fn a_target_that_is_buried_in_shadow_earns_a_warning() {
    let folder = Folder::new();
    folder.write("flat.tif", GeoTiff::square(10, 10.0, |_, _| 0.0).bytes());
    for (depth_m, shades, warns) in [(10, true, true), (4, true, false), (10, false, false)] {
        let points = [0, 0, -depth_m].map(|z| json!({"x": 0, "y": 0, "z": z}));
        let terrain = json!({"dem": "flat.tif", "spacing_m": 10, "shadows_on_targets": shades});
        let task = flight(json!({
            "origin": {"lat_deg": 0, "lon_deg": 0},
            "classes": {"1": [-10, 0, 0, 0, 0, 0]},
            "targets": [{"terrain": terrain}, {"points": points}],
        }));
        folder.write("task.json", task.to_string());
        assert_eq!(
            folder.json("rfpc task.json --dry-run")["warnings"].to_string().contains("lies 10 m under"),
            warns
        );
    }
}

fn bad_motion_is_refused() {
    let folder = Folder::new();
    let points = json!([{"x": 100, "y": 0, "z": 0}]);
    let refused = |motion: Value, words: &[&str]| {
        assert_refused(with_targets(&folder, json!([{"points": points, "motion": motion}])), words)
    };
    refused(json!({"velocity_m_per_s": [2.9e8, 0, 0]}), &["targets[0]", "motion", "speed of light"]);
    refused(json!({"spin_deg_per_s": [0, 0, 1e8]}), &["targets[0]", "quickest point", "speed of light"]);
    refused(json!({"file": "pose.csv", "spin_deg_per_s": [0, 0, 1]}), &["leave out"]);
    let tables: [(&str, &[&str]); 6] = [
        ("time_s,dx\n0,0\n0.1,1\n", &["pose.csv", "0 to 0.1 s", "0.195"]),
        ("time_s,dx\n0,0\n1,1\n1,2\n", &["must rise"]),
        ("time_s,dx\n0,0\n", &["two rows"]),
        ("time_s,x\n0,0\n1,1\n", &["dx dy dz"]),
        ("time_s,yaw\n0,0\n1,1\n", &["yaw_deg"]),
        ("time_s,dx\n0,0\n1,1e9\n", &["speed of light"]),
    ];
    for (table, words) in tables {
        folder.write("pose.csv", table);
        refused(json!({"file": "pose.csv"}), words);
    }
    let racer = json!([{"points": [{"x": 0, "y": 0, "z": 0, "vz": 1e8}]}]);
    assert_refused(with_targets(&folder, racer), &["points[0]", "speed of light"]);
    folder.write("gap.csv", "x,y,z,vx,vy\n0,0,0,1,\n");
    assert_refused(with_targets(&folder, json!([{"file": "gap.csv"}])), &["`vy` is empty"]);
    assert_refused(
        with_targets(&folder, json!([{"terrain": {"dem": "a.tif", "spacing_m": 1}, "motion": {}}])),
        &["`displacement`"],
    );

    let moving = |pulse: Value| {
        load(
            &folder,
            flight(
                json!({"pulses": {"points": [pulse]}, "targets": [{"points": [{"x": 0, "y": 0, "z": 0, "vx": 1}]}]}),
            ),
        )
    };
    assert_refused(moving(json!({"x": 0, "y": 0, "z": 900})), &["time_s"]);
    assert!(
        moving(json!({"x": 0, "y": 0, "z": 900, "time_s": 1.7e9})).unwrap().warnings()[0].contains("time 0")
    );
}
