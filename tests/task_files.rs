//! Task files and their tables: every spelling gives the echo of the same task built in memory,
//! and every fault an error that names its place.

use crate::command::Folder;
use crate::suite::Suite;
use radiant::rfpc::{
    Antenna, Beam, Options, Pattern, Pulse, Radar, Reference, Target, Task, TaskBuilder, simulate,
};
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(text_tables_are_read_as_people_save_them);
    suite.plain(numpy_tables_are_read_in_any_type_and_order);
    suite.plain(points_and_surfaces_share_a_table);
    suite.plain(a_large_table_is_read_from_the_disk_and_checked_to_its_last_row);
    suite.plain(pulse_and_antenna_tables_are_read);
    suite.plain(a_count_may_be_written_with_a_point);
    suite.plain(faults_in_the_task_name_their_field);
    suite.plain(faults_in_a_table_name_their_line);
    suite.plain(a_damaged_numpy_file_is_refused);
}

/// A small valid task, with these top-level keys replaced.
pub fn task_with(changes: Value) -> String {
    let mut task = json!({
        "radar": { "start_freq_hz": 1e9, "step_freq_hz": 1e6, "freq_count": 16, "power_w": 5 },
        "range": { "reference_m": 1000 },
        "pulses": { "points": [{ "x": -600, "y": 0, "z": 800 }, { "x": -600, "y": 9, "z": 800 }] },
        "targets": [{ "points": [{ "x": 0, "y": 0, "z": 0 }] }],
    });
    task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    task.to_string()
}

/// The radar and the reference of [`task_with`].
pub fn builder() -> TaskBuilder {
    let radar = Radar { start_freq_hz: 1e9, step_freq_hz: 1e6, freq_count: 16, power_w: 5.0 };
    Task::builder(radar, Reference::Range(1000.0))
        .pulses([Pulse::at([-600.0, 0.0, 800.0]), Pulse::at([-600.0, 9.0, 800.0])])
}

pub fn echo(task: radiant::Result<Task>) -> Vec<Complex32> {
    let echo = simulate(&task.unwrap(), &Backend::Cpu, &Options::default()).unwrap();
    assert!(echo.iter().any(|sample| *sample != Complex32::ZERO), "nothing was lit");
    echo
}

/// The r.m.s. distance of the first samples of `found` from `expected`, over the r.m.s. of `expected`.
pub fn relative_error(found: &[Complex32], expected: &[Complex32]) -> f64 {
    let power = |sample: Complex32| f64::from(sample.norm()).powi(2);
    let error: f64 = found.iter().zip(expected).map(|(a, b)| power(a - b)).sum();
    (error / expected.iter().copied().map(power).sum::<f64>()).sqrt()
}

pub fn load(folder: &Folder, changes: Value) -> radiant::Result<Task> {
    folder.write("task.json", task_with(changes));
    Task::load(folder.path("task.json"))
}

pub fn load_targets(name: &str, contents: impl AsRef<[u8]>, classes: Value) -> radiant::Result<Task> {
    let folder = Folder::new();
    folder.write(name, contents);
    load(&folder, json!({ "targets": [{ "file": name }], "classes": classes }))
}

#[track_caller]
pub fn assert_refused(task: radiant::Result<Task>, words: &[&str]) {
    let Err(radiant::Error::Input(message)) = task else { panic!("not refused: {words:?}") };
    assert!(words.iter().all(|word| message.contains(word)), "not all of {words:?} in: {message}");
}

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    start.into_iter().chain(data).collect()
}

fn text_tables_are_read_as_people_save_them() {
    let targets = [Target::point([1.5, -2.0, 0.0], 1000.0), Target::point([0.0, 7.0, 0.25], 3.0)];
    let expected = echo(builder().targets(targets).build());
    let clean = "x,y,z,rcs_m2\n1.5,-2,0,1000\n0,7,0.25,3\n";
    let texts = [
        clean,
        "\u{feff}X,Y,Z,RCS_M2\r\n1.5,-2,0,1e3\r\n\r\n0,7,.25,+3\r\n,,,\r\n",
        "x,y,z,rcs_m2\r1.5,-2,0,1000\r0,7,0.25,3",
        "sep=;\nReflectors, site x\n\nx;y;z;rcs_m2\n1,5;−2;0;1 000\n0;7;0,25;3\n",
        "x (m)\ty (m)\tz (m)\tRCS (m²)\n1.5\t-2\t0\t1000\n# moved\n0\t7\t0.25\t3\n",
        "# x y z rcs_m2\n  1.5  -2  0     1000\n  0     7  0.25     3\n",
        ",name,rcs_m2, z, y, x,\n0,\"a, b\",1000, 0, -2, 1.5,\n1,#2,3,\"0.25\",7,0,\n",
    ];
    for text in texts {
        assert_eq!(echo(load_targets("t.csv", text, json!({}))), expected, "{text}");
    }
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(echo(load_targets("t.txt", utf16, json!({}))), expected);
    let warnings = load_targets("t.csv", texts[6], json!({})).unwrap().warnings().concat();
    assert!(warnings.ends_with("not used: name"), "{warnings}");
}

fn numpy_tables_are_read_in_any_type_and_order() {
    let rows = [[1.0, -2.0, 3.0], [4.0, 5.0, 6.0]];
    let expected = echo(builder().targets(rows.map(|row| Target::point(row, 1.0))).build());
    let values = rows.as_flattened();
    let record =
        |[x, y, z]: [f64; 3]| [&[z as u8, 0, 0][..], &(y as i16).to_be_bytes(), &x.to_le_bytes()].concat();
    let files = [
        npy("'<f8'", "False", "(2, 3)", values.iter().flat_map(|v| v.to_le_bytes())),
        npy("'>f4'", "False", "(1, 2, 3)", values.iter().flat_map(|&v| (v as f32).to_be_bytes())),
        npy("'<i8'", "True", "(2, 3)", [1_i64, 4, -2, 5, 3, 6].into_iter().flat_map(i64::to_le_bytes)),
        npy(
            "[('z', '|u1'), ('', '|V2'), ('Y', '>i2'), ('x', '<f8')]",
            "False",
            "(2,)",
            rows.map(record).concat(),
        ),
    ];
    for file in files {
        assert_eq!(echo(load_targets("t.NPY", file, json!({}))), expected);
    }
}

fn points_and_surfaces_share_a_table() {
    let soil = [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0];
    let targets = [
        Target::surface([1.0, 2.0, 3.0], [0.1, 0.2, 0.9], 7, 25.0).with_phase(0.5),
        Target::point([4.0, 5.0, 6.0], 2.0).with_phase(1.5),
    ];
    let expected = echo(builder().class(7, soil).targets(targets).build());
    let header = "x,y,z,nx,ny,nz,area_m2,rcs_m2,phase_rad";
    for rows in ["1,2,3,.1,.2,.9,25,,.5\n4,5,6,,,,,2,1.5", "1,2,3,.1,.2,.9,25,0,.5\n4,5,6,0,0,0,0,2,1.5"] {
        assert_eq!(echo(load_targets("t.csv", format!("{header}\n{rows}"), json!({ "7": soil }))), expected);
    }
    let surface =
        json!({ "x": 1, "y": 2, "z": 3, "nx": 0.1, "ny": 0.2, "nz": 0.9, "area_m2": 25, "phase_rad": 0.5 });
    let point = json!({ "x": 4, "y": 5, "z": 6, "rcs_m2": 2, "phase_rad": 1.5 });
    let inline =
        json!({ "targets": [{ "points": [surface] }, { "points": [point] }], "classes": { "7": soil } });
    assert_eq!(echo(load(&Folder::new(), inline)), expected);
}

fn a_large_table_is_read_from_the_disk_and_checked_to_its_last_row() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rows: Vec<[f32; 3]> = (0..270_001).map(|_| [(); 3].map(|()| random.f32() * 50.0)).collect();
    let by_row =
        |rows: &[[f32; 3]]| npy("'<f4'", "False", "(270001, 3)", bytemuck::cast_slice(rows).to_vec());
    let columns = (0..3).flat_map(|axis| rows.iter().flat_map(move |row| row[axis].to_le_bytes()));
    let targets: Vec<_> = rows.iter().map(|row| Target::point(row.map(f64::from), 1.0)).collect();
    let expected = echo(builder().targets(targets).build());
    for file in [by_row(&rows), npy("'<f4'", "True", "(270001, 3)", columns)] {
        assert_eq!(echo(load_targets("t.npy", file, json!({}))), expected);
    }
    rows[270_000][1] = f32::NAN;
    assert_refused(load_targets("t.npy", by_row(&rows), json!({})), &["t.npy: row 270000", "NaN"]);
}

fn pulse_and_antenna_tables_are_read() {
    let folder = Folder::new();
    folder.write("p.csv", "x,y,z,time_s,xx,xy,xz,yx,yy,yz,zx,zy,zz\n-600,0,800,0,0,2,0,.8,0,.6,.5,.1,-.8");
    folder.write("tx.csv", "phi_deg,theta_deg,gain\n180,30,4\n-180,0,1\n180,0,2\n-180,30,3");
    folder.write("rx.csv", "theta_deg,phi_deg,gain_db\n0,0,20\n0,360,20\n40,0,0\n40,360,10");
    let tx =
        Pattern::from_rows(&[[0.0, -180.0, 1.0], [0.0, 180.0, 2.0], [30.0, -180.0, 3.0], [30.0, 180.0, 4.0]]);
    let rx =
        Pattern::from_rows(&[[0.0, 0.0, 100.0], [0.0, 360.0, 100.0], [40.0, 0.0, 1.0], [40.0, 360.0, 10.0]]);
    let axes = [[0.0, 2.0, 0.0], [0.8, 0.0, 0.6], [0.5, 0.1, -0.8]].map(DVec3::from);
    let expected = builder()
        .pulses([Pulse::at([-600.0, 0.0, 800.0]).with_axes(axes)])
        .antenna(Antenna::new(Beam::Tables { tx: tx.unwrap(), rx: rx.unwrap() }).with_cutoff_db(-20.0))
        .targets([Target::point(DVec3::ZERO, 1.0)]);
    let antenna = json!({ "tx": "tx.csv", "rx": "rx.csv", "cutoff_db": -20 });
    let task = load(&folder, json!({ "pulses": { "file": "p.csv" }, "antenna": antenna }));
    assert_eq!(echo(task), echo(expected.build()));

    folder.write("p.csv", "x,y,z,xx,xy,xz\n1,2,3,1,0,0");
    let task = load(&folder, json!({ "pulses": { "file": "p.csv" }, "antenna": antenna }));
    assert_refused(task, &["p.csv", "an antenna needs axes", "missing columns: yx yy yz zx zy zz"]);
    folder.write("p.csv", "x,y,z,xx,xy,xz,yx,yy,yz,zx,zy,zz\n1,2,3,1,0,0,0,1,0,1,1,0");
    let task = load(&folder, json!({ "pulses": { "file": "p.csv" }, "antenna": antenna }));
    assert_refused(task, &["p.csv: line 2", "singular"]);
    folder.write("tx.csv", "theta_deg,phi_deg,gain\n0,0,1\n0,9,1\n5,0,1");
    assert_refused(load(&folder, json!({ "antenna": antenna })), &["antenna", "tx.csv", "need 4 rows"]);
}

fn a_count_may_be_written_with_a_point() {
    let with = |count: f64| {
        load(
            &Folder::new(),
            json!({ "radar": { "start_freq_hz": 1e9, "step_freq_hz": 1e6, "freq_count": count } }),
        )
    };
    assert_eq!(with(1e3).unwrap().freq_count(), 1000);
    for count in [2.5, -4.0] {
        assert_refused(with(count), &["radar.freq_count", "expected a whole number"]);
    }
}

fn faults_in_the_task_name_their_field() {
    let line = json!({ "start": [0, 0, 9], "velocity_m_per_s": [1, 0, 0] });
    let surface = json!({ "x": 0, "y": 0, "z": 0, "nx": 0, "ny": 0, "nz": 1, "class": 3 });
    let cases: [(Value, &[&str]); 11] = [
        (json!({ "amplitud": "field" }), &["did you mean `amplitude`?"]),
        (
            json!({ "range": { "reference_m": 1, "near_m": 9, "far_m": 8 } }),
            &["range", "near_m (9)", "far_m (8)"],
        ),
        (json!({ "range": {} }), &["range", "one of `reference_m` and `reference_point`"]),
        (
            json!({ "radar": { "start_freq_hz": 1, "step_freq_hz": 1, "freq_count": 1_u64 << 40 } }),
            &["freq_count"],
        ),
        (
            json!({ "pulses": { "line": line, "count": 1_u64 << 40, "prf_hz": 1 } }),
            &["pulses", "count", "from 1 to"],
        ),
        (json!({ "pulses": { "line": line, "count": 4 } }), &["pulses", "prf_hz"]),
        (json!({ "antenna": { "sinc": { "max_gain_db": 9, "weight": 1 } } }), &["points[0]", "xx xy xz"]),
        (json!({ "targets": [{ "points": [surface] }] }), &["targets[0]: points[0]", "class 3 is unknown"]),
        (
            json!({ "targets": [{ "points": [{ "x": 0, "y": 0, "z": 0, "rcs": 1 }] }] }),
            &["did you mean `rcs_m2`?"],
        ),
        (json!({ "targets": [] }), &["no targets"]),
        (json!({ "origin": { "lat_deg": 120, "lon_deg": 40 } }), &["origin", "lat_deg (120)"]),
    ];
    for (changes, words) in cases {
        assert_refused(load(&Folder::new(), changes), &[&["task.json"], words].concat());
    }
}

fn faults_in_a_table_name_their_line() {
    let cases: [(&str, &[&str]); 15] = [
        ("x,y,z\n1,2,3\n\n1,NaN,3", &["line 4", "finite"]),
        ("title\r\nx,y,z\r\n1,2,3\r\n\r\n1,two,3\r\n", &["line 5: y", "`two` is not a number"]),
        ("x,y,z\n#N/A,2,3", &["line 2: x", "#N/A"]),
        ("x,y,z,rcs_m2\n1,2,3,", &["line 2", "`rcs_m2` is empty"]),
        ("x,y,z\n1,5,2,5,3,5", &["line 2 has 6 cells"]),
        ("x,y,z\n\"1,234\",2,3", &["line 2", "decimals or thousands"]),
        ("x;y;z\n1,5;2;3\n1.234;2;3", &["`1,5`", "`1.234`", "one decimal mark"]),
        ("x,y,z,rcs\n1,2,3,4", &["unknown column `rcs`", "`rcs_m2`, `rcs_dbsm`"]),
        ("x,y,z,X\n1,2,3,4", &["`x` is there twice"]),
        ("x,y\n1,2", &["missing columns: z"]),
        ("1,2,3\n4,5,6", &["no header", "x y z"]),
        ("x,y,z\n", &["no rows"]),
        ("x,y,z,class\n1,2,3,1", &["missing columns: nx ny nz"]),
        ("x,y,z,nx,ny,nz,class\n1,2,3,0,0,1,2", &["line 2", "class 2 is unknown", "[1]"]),
        ("x,y,z,nx,ny,nz,rcs_m2\n1,2,3,0,0,1,2", &["line 2", "either `rcs_m2`"]),
    ];
    for (text, words) in cases {
        let task = load_targets("t.csv", text, json!({ "1": [0, 1, 0, 0, 0, 0] }));
        assert_refused(task, &[&["t.csv"], words].concat());
    }
}

fn a_damaged_numpy_file_is_refused() {
    let cases = [
        (npy("'<f8'", "False", "(2, 3)", [0; 47]), "47 bytes follow"),
        (npy("'<f8'", "False", "(999999999999999999, 3)", [0; 48]), "promises"),
        (npy("'<f8'", "False", "(3, 2)", [0; 48]), "N x 3"),
        (npy("'<c8'", "False", "(2, 3)", [0; 48]), "float32, float64 or an integer"),
        (b"x,y,z\n1,2,3\n".to_vec(), "not a .npy file"),
    ];
    for (file, words) in cases {
        assert_refused(load_targets("t.npy", file, json!({})), &["t.npy", words]);
    }
}
