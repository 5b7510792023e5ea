//! Orbits in the formats, frames and time scales that people get them in.

use crate::command::Folder;
use crate::platforms::{assert_near, eof, load_on_earth, local, satellite, utc};
use crate::suite::Suite;
use crate::task_files::{assert_refused, builder};
use radiant::DVec3;
use radiant::rfpc::{Orbit, Target, Task, Time};
use serde_json::{Value, json};
use std::io::{Cursor, Write};

pub fn register(suite: &mut Suite) {
    suite.plain(every_format_gives_the_same_orbit);
    suite.plain(a_receiver_s_log_may_have_latitudes_and_gps_time);
    suite.plain(one_satellite_is_chosen_among_several);
    suite.plain(inertial_vectors_are_turned_with_the_earth);
    suite.plain(inertial_vectors_that_pass_for_fixed_ones_earn_a_warning);
    suite.plain(a_tle_is_flown_where_skyfield_puts_it);
    suite.plain(a_leap_second_does_not_bend_the_path);
    suite.plain(flagged_vectors_earn_a_warning_where_they_are_flown);
    suite.plain(faults_in_orbit_files_name_their_cause);
}

/// Vanguard 1, the first test case of Vallado and others, "Revisiting Spacetrack Report #3" (2006).
const VANGUARD: &str = "1 00005U 58002B   00179.78495062  .00000023  00000-0  28098-4 0  4753
2 00005  34.2682 348.7242 1859667 331.7664  19.3264 10.82419157413667
";

/// A task of two pulses, a second apart, from a file with these further keys.
fn flown(name: &str, contents: impl AsRef<[u8]>, mut orbit: Value) -> radiant::Result<Task> {
    let folder = Folder::new();
    folder.write(name, contents);
    orbit["file"] = name.into();
    load_on_earth(&folder, json!({ "orbit": orbit, "count": 2, "prf_hz": 1 }))
}

fn first_position(task: &Task) -> DVec3 {
    task.pulses().next().unwrap().position
}

fn warnings(task: radiant::Result<Task>) -> String {
    task.unwrap().warnings().join("\n")
}

/// Something for each of [`satellite`]'s vectors from 100 s to 300 s, given its time, position and velocity.
fn each(write: impl Fn(u32, DVec3, DVec3) -> String) -> String {
    let vector = |time_s: u32| {
        let [position, velocity] = satellite(time_s.into());
        write(time_s, position, velocity)
    };
    (100..=300).step_by(10).map(vector).collect()
}

fn joined(vector: DVec3, separator: &str) -> String {
    vector.to_array().map(|number| format!("{number:.9}")).join(separator)
}

fn tags(vector: DVec3, names: [&str; 3]) -> String {
    names
        .into_iter()
        .zip(vector.to_array())
        .map(|(name, number)| format!("<{name}>{number}</{name}>"))
        .collect()
}

fn oem_header(name: &str, frame: &str, scale: &str) -> String {
    format!(
        "CCSDS_OEM_VERS = 2.0\nCOMMENT a = b\n\nMETA_START\nOBJECT_NAME = {name}\nOBJECT_ID = 2024-{name}\n\
         CENTER_NAME = EARTH\nREF_FRAME = {frame}\nTIME_SYSTEM = {scale}\nMETA_STOP\n"
    )
}

fn oem(name: &str, scale: &str, date: impl Fn(u32) -> String) -> String {
    let line =
        |t, p: DVec3, v: DVec3| format!("{} {} {}\n", date(t), joined(p / 1e3, " "), joined(v / 1e3, " "));
    oem_header(name, "ITRF2014", scale) + &each(line)
}

/// In GPS time, which was 18 s ahead of UTC. Each further satellite is 1 km further out along x.
fn sp3(satellites: &[&str], tail: impl Fn(u32) -> &'static str) -> String {
    let epoch = |t: u32, p: DVec3, _| {
        let line = |(name, i)| {
            let DVec3 { x, y, z } = p / 1e3 + DVec3::X * f64::from(i);
            format!("P{name}{x:14.6}{y:14.6}{z:14.6} 999999.999999{:>19}\n", tail(t))
        };
        let lines: String = satellites.iter().zip(0..).map(line).collect();
        format!("*  2024  2 29 23 {:2} {:2}.00000000\n{lines}", (t + 18) / 60, (t + 18) % 60)
    };
    let header = "#dP2024  2 29 23  1 58.00000000      21 ORBIT ITRF  FIT  XXX\n%c L  cc GPS ccc cccc\n";
    format!("{header}{}EOF\n", each(epoch))
}

pub fn zipped(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_ref()).unwrap();
    gzip.finish().unwrap()
}

fn every_format_gives_the_same_orbit() {
    const XYZ: [&str; 3] = ["x", "y", "z"];
    let annotation = each(|t, p, v| {
        let (time, p, v) = (utc(t), tags(p, XYZ), tags(v, XYZ));
        format!(
            "<orbit><time>{time}</time><frame>Earth Fixed</frame><position>{p}</position><velocity>{v}</velocity></orbit>"
        )
    });
    let annotation = format!(
        "<product><orbitList>{annotation}</orbitList><attitude><time>?</time><frame>GM2000</frame></attitude></product>"
    );
    let nisar = each(|t, p, _| {
        let covariance = "<covariance><x>2 0 0</x></covariance>";
        format!("<orbitStateVector><utc>{}</utc>{}{covariance}</orbitStateVector>", utc(t), tags(p, XYZ))
    });
    let oem_xml = each(|t, p, v| {
        let (p, v) = (tags(p / 1e3, ["X", "Y", "Z"]), tags(v / 1e3, ["X_DOT", "Y_DOT", "Z_DOT"]));
        format!("<stateVector><EPOCH>{}</EPOCH>{p}{v}</stateVector>", utc(t + 37))
    });
    let oem_xml = format!(
        "<oem><metadata><REF_FRAME>ITRF-97</REF_FRAME><TIME_SYSTEM>TAI</TIME_SYSTEM></metadata>{oem_xml}</oem>"
    );
    let by_day = |t: u32| utc(t + 18).replace("02-29", "060") + "Z";
    let twice =
        oem("A", "UTC", utc) + "COVARIANCE_START\n1.0\nCOVARIANCE_STOP\n" + &oem("A", "TAI", |t| utc(t + 37));
    let stk = each(|t, p, _| format!("29 Feb 2024 {}   {}\n", &utc(t)[11..], joined(p / 1e3, "   ")));
    let unknown_at_150 = sp3(&["L01"], |_| "").replace(
        &satellite(150.0)[0].to_array().map(|m| format!("{:14.6}", m / 1e3)).concat(),
        &format!("{:14.6}", 0.0).repeat(3),
    );
    let files: [(&str, Vec<u8>); 13] = [
        (
            "a.EOF.zip",
            zipped(&[("__MACOSX/._a.EOF", "?"), ("readme.txt", "?"), ("orbits/a.EOF", &eof(100..=300))]),
        ),
        ("a.xml", annotation.clone().into()),
        (
            "a.zip",
            zipped(&[
                ("a.SAFE/annotation/calibration/c.xml", "?"),
                ("a.SAFE/annotation/s1a-001.xml", &annotation),
            ]),
        ),
        ("nisar.xml", format!("<list>{nisar}</list>").into()),
        ("oem.xml", oem_xml.into()),
        ("a.oem", oem("A", "UTC", utc).replace('\n', "\r\n").into()),
        ("a.txt", oem("A", "GPS", by_day).replace('\n', "\r").into()),
        ("tt.oem", oem("A", "TT", |t| utc(t + 69).replace(".000", ".184")).into()),
        ("segments.oem", twice.into()),
        ("a.sp3", unknown_at_150.into()),
        ("a.SP3.gz", gzipped(&sp3(&["L01"], |_| ""))),
        (
            "stk.txt",
            format!("Time (UTCG)   x (km)   y (km)   z (km)\n-----   ----   ----   ----\n{stk}").into(),
        ),
        (
            "tai.csv",
            ("TAI,x,y,z\n".to_owned() + &each(|t, p, _| format!("{},{}\n", utc(t + 37), joined(p, ","))))
                .into(),
        ),
    ];
    for (name, contents) in files {
        let task = flown(name, contents, json!({ "start": "2024-02-29T23:02:33.25" })).unwrap();
        assert!(first_position(&task).distance(local(satellite(153.25)[0])) < 2e-3, "{name}");
        assert!(task.warnings().is_empty(), "{name}: {:?}", task.warnings());
        assert!(task.notes().concat().contains("from 2024-02-29T23:02:33.250000Z"), "{name}");
    }
    let no_scale = sp3(&["L01"], |_| "").replace("%c", "/*");
    assert!(warnings(flown("a.sp3", no_scale, json!({ "start": utc(150) }))).contains("taken as GPS time"));
}

fn a_receiver_s_log_may_have_latitudes_and_gps_time() {
    // Eastwards over the equator at 1e-4 degrees a second, as RTKLIB writes it.
    let line = |t: u32| {
        format!(
            "2024/02/29 23:00:{:02}.000  0.000000000  {:.9}  500.0  1  7 8 9\n",
            t + 18,
            1e-4 * f64::from(t)
        )
    };
    let header = "% program : RTKLIB\n%  GPST  latitude(deg) longitude(deg)  height(m)  Q  vx vy vz\n";
    let task =
        flown("a.pos", header.to_owned() + &(0..7).map(line).collect::<String>(), json!({ "start": utc(3) }));
    let expected = DVec3::new(6_378_637.0, 0.0, 0.0).rotate_z(3e-4_f64.to_radians());
    assert_near(first_position(&task.unwrap()), local(expected), 1e-6);
    for (heights, is_sea_level) in [("ellipsoidal", false), ("geodetic", true)] {
        let log = format!("% (lat/lon/height=WGS84/{heights},Q=1:fix)\n{header}")
            + &(0..7).map(line).collect::<String>();
        assert_eq!(
            warnings(flown("a.pos", log, json!({ "start": utc(3) }))).contains("sea level"),
            is_sea_level
        );
    }
}

fn one_satellite_is_chosen_among_several() {
    let start = utc(150);
    let two = sp3(&["L01", "L02"], |_| "");
    let chosen = flown("a.sp3", &two, json!({ "start": start, "satellite": "l02" })).unwrap();
    assert_near(first_position(&chosen), local(satellite(150.0)[0] + 1e3 * DVec3::X), 2e-3);
    assert_refused(flown("a.sp3", &two, json!({})), &["give `satellite`", "L01, L02"]);
    assert_refused(flown("a.sp3", &two, json!({ "satellite": "G01" })), &["no satellite `G01`", "L01, L02"]);

    let two = oem("A", "UTC", |t| utc(t + 50)) + &oem("B", "UTC", utc);
    assert_refused(flown("a.oem", &two, json!({})), &["A = 2024-A, B = 2024-B"]);
    let folder = Folder::new();
    folder.write("a.oem", two);
    let orbit = Orbit::new(folder.path("a.oem")).of_satellite("2024-B").starting_at(Time::Utc(start));
    let built =
        builder().origin(0.0, 0.0, 0.0).path(orbit, 1, 1.0).targets([Target::point([0.0; 3], 1.0)]).build();
    assert_near(first_position(&built.unwrap()), local(satellite(150.0)[0]), 1e-4);

    assert_refused(flown("a.EOF", eof(0..=200), json!({ "satellite": "A" })), &["`satellite` chooses among"]);
}

/// The figures are those of Vallado and others, "Implementation Issues Surrounding the New IAU Reference
/// Systems for Astrodynamics" (2006), for one satellite at one instant, when UT1 was 0.44 s behind UTC.
fn inertial_vectors_are_turned_with_the_earth() {
    let fixed = DVec3::new(-1_033_479.383, 7_901_295.275, 6_380_356.596);
    let frames = [
        ("GCRF", Some("j2000"), [5_102_508.958, 6_123_011.401, 6_378_136.928]),
        ("TEME", Some("teme"), [5_094_180.162, 6_127_644.660, 6_380_344.533]),
        ("TOD", None, [5_094_514.780, 6_127_366.461, 6_380_344.533]),
    ];
    for (frame, key, position) in frames {
        // It stands still among the stars, so that the velocity too must be turned.
        let rows = |unit_m: f64, gap: &str| {
            let position = joined(DVec3::from(position) / unit_m, gap);
            [18, 38]
                .map(|second| format!("2004-04-06T07:51:{second}.386009{gap}{position}{gap}0{gap}0{gap}0\n"))
                .concat()
        };
        let start = "2004-04-06T07:51:23.386009";
        let message =
            flown("a.oem", oem_header("A", frame, "UTC") + &rows(1e3, " "), json!({ "start": start }));
        let table = key.map(|key| {
            flown(
                "a.csv",
                "time,x,y,z,vx,vy,vz\n".to_owned() + &rows(1.0, ","),
                json!({ "start": start, "frame": key }),
            )
        });
        for task in [message].into_iter().chain(table) {
            let task = task.unwrap();
            // Five seconds early, the Earth has that much further to turn. The pole was 11 m from its place.
            let at_utc = fixed.rotate_z(7.292_115e-5 * 5.0);
            assert_near(first_position(&task), local(at_utc.rotate_z(-7.292_115e-5 * 0.439_962)), 20.0);
            let warning = task.warnings().iter().find(|warning| warning.contains("UT1")).unwrap();
            let bound_m: f64 = warning.split(' ').nth_back(1).unwrap().parse().unwrap();
            assert!(
                (bound_m / 3.0..bound_m).contains(&first_position(&task).distance(local(at_utc))),
                "{warning}"
            );
        }
    }
}

fn inertial_vectors_that_pass_for_fixed_ones_earn_a_warning() {
    for (radius_m, tilt_deg) in [(7.07e6, 98.0), (6.8e6, 51.6), (2.656e7, 55.0), (4.216e7, 10.0)] {
        for (first_rad, is_inertial) in [(0.0, true), (0.0, false), (1.3, true), (1.3, false)] {
            let row = |t: u32| {
                let along = first_rad + f64::from(t) * (3.986_004_418e14 / f64::powi(radius_m, 3)).sqrt();
                let position = (radius_m * DVec3::X).rotate_z(along).rotate_x(f64::to_radians(tilt_deg));
                let turn = if is_inertial { 0.0 } else { -7.292_115e-5 * f64::from(t) };
                format!("\n{t},{}", joined(position.rotate_z(turn), ","))
            };
            let table = "time_s,x,y,z".to_owned() + &(0..200).step_by(10).map(row).collect::<String>();
            let found = warnings(flown("a.csv", table, json!({ "start": 90 })));
            assert_eq!(
                found.contains("move as inertial ones"),
                is_inertial,
                "{radius_m} m from {first_rad}: {found}"
            );
        }
    }
}

fn a_tle_is_flown_where_skyfield_puts_it() {
    // Skyfield 1.55's position in the ITRS, with UT1 0.2048 s ahead of UTC and no polar motion.
    let skyfield = DVec3::new(1_149_184.222_6, -8_055_530.764_1, -3_494_472.423_8);
    let expected = local(skyfield.rotate_z(7.292_115e-5 * 0.204_839));
    let older = VANGUARD.replace("00179.78495062", "00170.78495062").replace("4753", "4754");
    let other = VANGUARD.replace("00005", "00014");
    let files = [
        (VANGUARD.to_owned(), Value::Null),
        (format!("0 VANGUARD 1\n{older}\nVANGUARD 1  \n{VANGUARD}").replace('\n', "\r\n"), Value::Null),
        (format!("OTHER\n{other}VANGUARD 1\n{VANGUARD}"), "vanguard 1".into()),
        (format!("{VANGUARD}{other}"), "5".into()),
    ];
    for (text, satellite) in files {
        let task = flown("a.txt", text, json!({ "middle": "2000-06-28T00:50:00.5", "satellite": satellite }))
            .unwrap();
        assert_near(first_position(&task), expected, 0.05);
        assert!(!task.warnings().concat().contains("elements"), "{:?}", task.warnings());
    }
    let late = warnings(flown("a.tle", VANGUARD, json!({ "start": "2000-07-27T19:00:00" })));
    assert!(late.contains("30 days from the pulses"), "{late}");
    assert!(warnings(flown("a.tle", VANGUARD.replace("4753", "4750"), json!({}))).contains("checksum"));

    // With no time, the middle pulse is abeam of the origin.
    let positions: Vec<_> =
        flown("a.tle", VANGUARD, json!({})).unwrap().pulses().map(|pulse| pulse.position).collect();
    assert!((positions[0].length() - positions[1].length()).abs() < 0.01 && positions[0].z > 0.0);
}

fn a_leap_second_does_not_bend_the_path() {
    let date = |t: u32| match t {
        ..=160 => format!("2016-12-31T23:59:{:02}", t - 100),
        _ => format!("2017-01-01T00:{:02}:{:02}", (t - 161) / 60, (t - 161) % 60),
    };
    let table = "time,x,y,z\n".to_owned() + &each(|t, p, _| format!("{},{}\n", date(t), joined(p, ",")));
    for t in [155, 160, 161, 165] {
        let task = flown("a.csv", &table, json!({ "start": date(t) })).unwrap();
        assert_near(first_position(&task), local(satellite(t.into())[0]), 1e-4);
        assert!(task.warnings().is_empty());
    }
}

fn flagged_vectors_earn_a_warning_where_they_are_flown() {
    let graded = |mark: &str| {
        let mut text = eof(100..=300).replace("</OSV>", "<Quality>NOMINAL</Quality></OSV>");
        let at = text.match_indices("NOMINAL").nth(5).unwrap().0;
        text.replace_range(at..at + 7, mark);
        text
    };
    let manoeuvre = sp3(&["L01"], |t| if t == 150 { "M" } else { "" });
    for (name, text, mark) in
        [("a.EOF", graded("DEGRADED-MANOEUVRE"), "DEGRADED-MANOEUVRE"), ("a.sp3", manoeuvre, "manoeuvre")]
    {
        let near = warnings(flown(name, &text, json!({ "start": utc(182) })));
        assert!(near.contains(mark) && near.contains("23:02:30"), "{near}");
        assert_eq!(warnings(flown(name, &text, json!({ "start": utc(192) }))), "");
    }
    assert_eq!(warnings(flown("a.EOF", graded("0000000000000"), json!({ "start": utc(150) }))), "");
}

fn faults_in_orbit_files_name_their_cause() {
    let (message, precise) = (oem("A", "UTC", utc), sp3(&["L01"], |_| ""));
    let cases: [(&str, Vec<u8>, &[&str]); 11] = [
        ("a.oem", message.replace("= EARTH", "= MOON").into(), &["line 7", "MOON", "must be EARTH"]),
        ("a.oem", message.replace("ITRF2014", "MCI").into(), &["MCI", "EME2000"]),
        ("a.oem", message.replace("= UTC", "= TDB").into(), &["TDB", "must be UTC"]),
        ("a.oem", message.replace("TIME_SYSTEM", "COMMENT").into(), &["line 11", "TIME_SYSTEM"]),
        ("a.oem", message[..message.len() - 30].into(), &["line 31", "six numbers"]),
        ("a.sp3", precise[..precise.len() - 45].into(), &["line 44", "cut short"]),
        ("a.tle", VANGUARD[..70].into(), &["second is missing"]),
        ("a.zip", zipped(&[("a.EOF", ""), ("b.EOF", "")]), &["2 files", "unzip"]),
        ("a.zip", zipped(&[("a.csv", "time_s,x,y,z")]), &["table", "unpack"]),
        ("a.gz", gzipped(&message)[..200].into(), &["a.gz", "cannot be read"]),
        ("a.xml", "<kml></kml>".into(), &["no state vectors"]),
    ];
    for (name, contents, words) in cases {
        assert_refused(flown(name, contents, json!({})), words);
    }
    for frame in ["teme", "local"] {
        assert_refused(flown("a.oem", &message, json!({ "frame": frame })), &["leave `frame` out"]);
    }
    let in_metres =
        oem_header("A", "ITRF", "UTC") + &each(|t, p, _| format!("{} {} 0 0 0\n", utc(t), joined(p, " ")));
    assert!(
        warnings(flown("a.oem", in_metres, json!({ "start": utc(150) }))).contains("check the file's unit")
    );
    let undated = "time_s,x,y,z\n".to_owned() + &each(|t, p, _| format!("{t},{}\n", joined(p, ",")));
    assert_refused(flown("a.csv", undated, json!({ "frame": "j2000" })), &["need dates"]);
}
