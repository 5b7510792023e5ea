//! Tables as other programs write them: with units, with places on the Earth, and with rows that are no data.

use crate::command::Folder;
use crate::suite::Suite;
use crate::task_files::{assert_refused, builder, echo, load, load_targets, npy, relative_error, task_with};
use radiant::rfpc::{Target, Task};
use radiant::{Complex32, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_heading_may_name_its_unit);
    suite.plain(a_suggestion_never_changes_what_a_number_means);
    suite.plain(normals_have_their_usual_names);
    suite.plain(a_numpy_field_may_have_a_latin_1_name);
    suite.plain(positions_may_be_places_on_the_earth);
    suite.plain(a_stray_quote_hides_no_rows);
    suite.plain(a_count_below_the_header_is_checked);
    suite.plain(a_row_of_totals_is_no_target);
    suite.plain(numbers_meant_for_another_frame_earn_a_warning);
    suite.plain(the_refitted_preset_is_labelled);
}

/// Two echoes agree as well as complex64 lets them.
#[track_caller]
pub fn assert_same_echo(task: radiant::Result<Task>, expected: &[Complex32], what: &str) {
    let error = relative_error(&echo(task), expected);
    assert!(error < 1e-5, "{what}: off by {error}");
}

fn table(text: &str) -> radiant::Result<Task> {
    load_targets("t.csv", text, json!({}))
}

fn a_heading_may_name_its_unit() {
    let target = Target::point([30.48, -3.048, 1.524], 100.0).with_phase(std::f64::consts::FRAC_PI_2);
    let expected = echo(builder().targets([target]).build());
    for text in [
        "x_km,y_km,z_km,rcs_dbsm,phase_deg\n0.03048,-0.003048,0.001524,20,90",
        "X (ft);Y [ft];Z (feet);RCS [dBsm];Phase (°)\n100;-10;5;20;90",
        "East (cm)  North (mm)  Up (m)  sigma (cm^2)  phase [deg]\n3048 -3048 1.524 1e6 90",
        "x_ftUS,y,z,RCS (dBm2),phase_deg\n99.9998,-3.048,1.524,20,90",
    ] {
        assert_same_echo(table(text), &expected, text);
    }
    let folder = Folder::new();
    folder.write("p.csv", "t (ms),x (km),y (km),z (km)\n250,-0.5,0,0.75");
    let task = load(&folder, json!({ "pulses": { "file": "p.csv" } })).unwrap();
    let pulse = task.pulses().next().unwrap();
    assert_eq!((pulse.position, pulse.time_s), (DVec3::new(-500.0, 0.0, 750.0), Some(0.25)));
}

fn a_suggestion_never_changes_what_a_number_means() {
    let message = |task: radiant::Result<Task>| task.err().unwrap().to_string();
    for heading in ["rcs_db", "rcs", "phase", "phase_cycles", "area_acres"] {
        let said = message(table(&format!("x,y,z,{heading}\n1,2,3,4")));
        assert!(said.contains("the unit that it is in") && !said.contains("did you mean"), "{said}");
    }
    let folder = Folder::new();
    folder.write("t.csv", "lat,lon,Height MSL (m)\n0,0,5");
    let on_earth = json!({ "origin": { "lat_deg": 0, "lon_deg": 0 }, "targets": [{ "file": "t.csv" }] });
    assert!(message(load(&folder, on_earth)).contains("if it is the height above ellipsoid"));
    let skipped = table("x,y,z,Peak RCS (dBsm)\n1,2,3,25").unwrap().warnings().concat();
    assert!(skipped.contains("default of 1 m2") && skipped.contains("`rcs_dbsm`"), "{skipped}");
    for key in ["rcs_dbsm", "phase_deg", "x_km"] {
        let points = json!([{ "x": 0, "y": 0, "z": 0, key: 1 }]);
        let said = message(load(&Folder::new(), json!({ "targets": [{ "points": points }] })));
        assert!(said.contains(key) && !said.contains("did you mean"), "{said}");
    }
}

fn normals_have_their_usual_names() {
    let soil = [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0];
    let facet = Target::surface([1.0, 2.0, 3.0], [0.1, 0.2, 0.9], 7, 1.0);
    let expected = echo(builder().class(7, soil).targets([facet]).build());
    for header in
        ["x,y,z,normal_x,normal_y,normal_z", "//X,Y,Z,Nx,Ny,Nz", "x,y,z,Normals:0,Normals:1,Normals:2"]
    {
        let task = load_targets("t.csv", format!("{header}\n1,2,3,.1,.2,.9"), json!({ "7": soil }));
        assert_eq!(echo(task), expected, "{header}");
    }
    let points = table("x,y,z,normal_x,normal_y,normal_z\n1,2,3,.1,.2,.9");
    assert!(points.as_ref().unwrap().warnings().concat().contains("not used: normal_x"));
    assert_eq!(echo(points), echo(table("x,y,z\n1,2,3")));
}

fn a_numpy_field_may_have_a_latin_1_name() {
    let descr = "[('x', '<f8'), ('y', '<f8'), ('z', '<f8'), ('h?he', '<f8')]";
    let mut file = npy(descr, "False", "(1,)", [1.0, 2.0, 3.0, 4.0].into_iter().flat_map(f64::to_le_bytes));
    *file.iter_mut().find(|byte| **byte == b'?').unwrap() = 0xf6;
    let task = load_targets("t.npy", file, json!({}));
    assert!(task.as_ref().unwrap().warnings().concat().contains("höhe"));
    assert_eq!(echo(task), echo(table("x,y,z\n1,2,3")));
}

/// At latitude and longitude 0, east, north and up are the Earth-fixed y, z and x.
fn positions_may_be_places_on_the_earth() {
    const A: f64 = 6_378_137.0;
    let (sin, cos) = 0.5_f64.to_radians().sin_cos();
    let position = DVec3::new((A + 100.0) * sin, 0.0, (A + 100.0) * cos - A);
    let (east, up) = (DVec3::new(cos, 0.0, -sin), DVec3::new(sin, 0.0, cos));
    let (folder, origin) = (Folder::new(), json!({ "lat_deg": 0, "lon_deg": 0 }));
    let axes = "xx,xy,xz,yx,yy,yz,zx,zy,zz";
    let [x, y] = [(A + 100.0) * cos, (A + 100.0) * sin];
    for text in [
        format!("Latitude,Longitude,Height (m),{axes}\n0,0.5,100,1,0,0,0,1,0,0,0,1"),
        format!("lon,lat,alt_km,{axes}\n0.5,0,0.1,1,0,0,0,1,0,0,0,1"),
        format!("x_ecef,y_ecef,z_ecef,{axes}\n{x},{y},0,{},{cos},0,0,0,1,{cos},{sin},0", -sin),
    ] {
        folder.write("p.csv", &text);
        let task = load(&folder, json!({ "origin": origin, "pulses": { "file": "p.csv" } })).unwrap();
        let pulse = task.pulses().next().unwrap();
        assert!(pulse.position.distance(position) < 1e-6, "{text}: {}", pulse.position);
        let mut axes = pulse.axes.unwrap().into_iter().zip([east, DVec3::Y, up]);
        assert!(axes.all(|(axis, expected)| axis.distance(expected) < 1e-12), "{text}");
        assert_eq!(task.notes().concat().contains("above the WGS 84 ellipsoid"), !text.contains("ecef"));
        assert_refused(load(&folder, json!({ "pulses": { "file": "p.csv" } })), &["p.csv", "`origin`"]);
    }
    let targets = |text: &str| {
        folder.write("t.csv", text);
        load(&folder, json!({ "origin": origin, "targets": [{ "file": "t.csv" }] }))
    };
    assert_same_echo(targets("lat,lon,h\n0,0,7"), &echo(table("x,y,z\n0,0,7")), "a target");
    assert_refused(targets("lat,lon,h\n100,0,7"), &["line 2", "lat_deg (100)"]);
    assert_refused(targets("lat,lon,elevation\n0,0,7"), &["height_above_ellipsoid_m"]);
}

fn a_stray_quote_hides_no_rows() {
    for end in ["\n", "\r\n"] {
        for (rows, line) in [
            (&["1,2,3,a", "4,5,6,\"b", "7,8,9,c"][..], "line 3"),
            (&["1,2,3,\"a", "4,5,6,b", "7,8,9,c\"", "1,1,1,d"], "line 2"),
        ] {
            assert_refused(table(&format!("x,y,z,name{end}{}{end}", rows.join(end))), &[line, "quote"]);
        }
    }
    let remarks = table("x,y,z,name\n1,2,3,\"on the roof,\nsince 2020\"\n4,5,6,12\" dish\n7,8,9,c");
    assert_eq!(remarks.unwrap().target_count(), 3);
}

/// CloudCompare writes one.
fn a_count_below_the_header_is_checked() {
    assert_eq!(table("//X Y Z\n2\n1 2 3\n4 5 6").unwrap().target_count(), 2);
    assert_refused(table("//X Y Z\n3\n1 2 3\n4 5 6"), &["line 2", "3 rows", "2 follow"]);
}

fn a_row_of_totals_is_no_target() {
    let rows = "name,x,y,z,rcs_m2\na,1,2,3,10\nb,4,5,7,20\n";
    for (last, count, words) in [
        ("Total,5,7,10,30", 2, "line 4 is a total"),
        ("Summe:,,,,30", 2, "line 4 is a total"),
        ("MEAN,2.5,3.5,5,15", 2, "line 4 is a total"),
        (",5,7,10,30", 3, "line 4 looks like a total"),
        ("Total,9,9,9,9", 3, "line 4 looks like a total"),
    ] {
        let task = table(&format!("{rows}{last}")).unwrap();
        assert_eq!(task.target_count(), count, "{last}");
        assert!(task.warnings().concat().contains(words), "{last}: {:?}", task.warnings());
    }
    assert!(table("x,y,z\n-1,-1,0\n1,1,0\n0,0,0").unwrap().warnings().is_empty());
}

fn numbers_meant_for_another_frame_earn_a_warning() {
    let folder = Folder::new();
    let warnings = |changes: Value| {
        folder.write("task.json", task_with(changes));
        String::from_utf8(folder.run("rfpc task.json --backend cpu").stderr).unwrap()
    };
    let with = |antenna: [f64; 3], target: [f64; 3]| {
        let [pulses, targets] =
            [antenna, target].map(|[x, y, z]| json!({ "points": [{ "x": x, "y": y, "z": z }] }));
        warnings(json!({ "pulses": pulses, "targets": [targets] }))
    };
    let (aircraft, utm, ecef) = ([-600.0, 0.0, 800.0], [5e5, 4.98e6, 120.0], [4.462e6, 7.06e5, 4.487e6]);
    let slips = [
        (aircraft, utm, "such as UTM"),
        (utm, [0.0; 3], "such as UTM"),
        (ecef, [0.0; 3], "pulses' positions look Earth-fixed"),
        (aircraft, ecef, "targets' positions look Earth-fixed"),
        ([0.0, -600.0, -800.0], [0.0; 3], "north, east and down"),
    ];
    for (antenna, target, words) in slips {
        assert!(with(antenna, target).contains(words), "{words}");
    }
    // Both in UTM, both Earth-fixed, from orbit, and looking up at a slope.
    for (antenna, target) in [
        ([4.99e5, 4.98e6, 900.0], utm),
        (ecef.map(|metres| metres * 1.1), ecef),
        ([-4e5, 0.0, 7e5], [0.0; 3]),
        ([-900.0, 0.0, 2.0], [0.0, 0.0, 300.0]),
    ] {
        let said = with(antenna, target);
        assert!(slips.iter().all(|(.., words)| !said.contains(words)), "{said}");
    }
    folder.write("t.csv", "lat,lon,height\n40,-105,0\n40,105,0");
    let lost_sign = json!({ "origin": { "lat_deg": 40, "lon_deg": -105 }, "targets": [{ "file": "t.csv" }] });
    assert!(warnings(lost_sign).contains("check the signs"));
    for (side, misses) in [("left", true), ("right", false)] {
        let line = json!({ "middle": [-600, 0, 600], "velocity_m_per_s": [0, 9, 0] });
        let pointing = json!({ "stripmap": { "side": side, "look_deg": 40 } });
        let said = warnings(json!({
            "pulses": { "line": line, "count": 2, "prf_hz": 9, "pointing": pointing },
            "antenna": { "aperture": { "length_m": 1, "height_m": 1 } },
        }));
        assert_eq!(said.contains("main beam"), misses, "{said}");
    }
    let in_ghz = json!({ "start_freq_hz": 9.6, "step_freq_hz": 0.001, "freq_count": 16 });
    assert!(warnings(json!({ "radar": in_ghz })).contains("is in hertz"));
}

fn the_refitted_preset_is_labelled() {
    for (polarisation, is_refit) in [("HH", true), ("VV", false)] {
        let class = json!({ "preset": "soil", "band": "L", "polarisation": polarisation });
        let task = load(&Folder::new(), json!({ "classes": { "1": class } })).unwrap();
        assert_eq!(task.notes().concat().contains("refit"), is_refit);
    }
}
