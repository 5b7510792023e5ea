//! SICD files against their own pixels, and what is refused. `peers/check_sicd.py` has sarkit check and project them.

use crate::command::{Folder, flag};
use crate::geotiff::GeoTiff;
use crate::reference::focus::LIGHT_M_PER_S;
use crate::suite::Suite;
use radiant::rfpc::Task;
use radiant::rfpc::focus::{Focuser, Grid, Rendering, Settings, Surface};
use radiant::{Backend, Complex32, DVec3, Monitor, Output};
use serde_json::{Value, json};
use std::f64::consts::TAU;

pub fn register(suite: &mut Suite) {
    suite.both(a_target_lies_at_its_range_and_its_range_rate_with_its_spectrum);
    suite.plain(the_image_covers_terrain_at_its_heights);
    suite.plain(the_library_writes_the_same_file_and_a_name_stays_text);
    suite.plain(a_file_alone_passes_on_its_names_and_its_marking);
    suite.plain(what_the_standard_cannot_describe_is_refused_with_advice_that_works);
    suite.plain(the_ends_of_a_strip_earn_a_warning_that_a_smaller_extent_avoids);
    suite.plain(a_curved_track_blurs_what_stands_high_and_says_so);
}

const TARGET: DVec3 = DVec3::new(20.0, -30.0, 45.0);

/// A squinted spotlight with cells of about 5 m.
fn task() -> Value {
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": 9.6e9, "step_freq_hz": 5e5, "freq_count": 64},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {
            "line": {"middle": [-4000, -2000, 3000], "velocity_m_per_s": [3, 20, 1]},
            "count": 64, "prf_hz": 64, "pointing": {"spotlight": {}},
        },
        "targets": [{"points": [{"x": TARGET.x, "y": TARGET.y, "z": TARGET.z}]}],
    })
}

fn simulate(folder: &Folder, task: &Value) {
    folder.write("task.json", task.to_string());
    folder.run("rfpc task.json --backend cpu");
}

/// A file with one image segment.
struct Sicd {
    xml: String,
    pixels: Vec<Complex32>,
}

impl Sicd {
    fn read(folder: &Folder, name: &str) -> Self {
        let bytes = folder.read(name);
        let field =
            |at: usize, len: usize| str::from_utf8(&bytes[at..at + len]).unwrap().parse::<usize>().unwrap();
        // FL; HL, LISH and LI; LDSH and LD.
        let (start, len) = (field(354, 6) + field(363, 6), field(369, 10));
        assert_eq!([field(342, 12), start + len + field(391, 4) + field(395, 9)], [bytes.len(); 2]);
        let floats =
            Vec::from_iter(bytes[start..][..len].as_chunks().0.iter().map(|&word| f32::from_be_bytes(word)));
        let xml = String::from_utf8(bytes[start + len + field(391, 4)..].into()).unwrap();
        Self { xml, pixels: bytemuck::cast_slice(&floats).into() }
    }

    /// What the first element at the end of some names holds.
    fn text(&self, path: &str) -> &str {
        path.split('/').fold(&self.xml, |text, name| {
            let start =
                [">", " "].iter().filter_map(|next| text.find(&format!("<{name}{next}"))).min().expect(path);
            text[start..].split_once('>').unwrap().1.split_once(&format!("</{name}>")).unwrap().0
        })
    }

    fn number(&self, path: &str) -> f64 {
        self.text(path).parse().unwrap()
    }

    /// A vector's east, north and up, at latitude and longitude 0.
    fn vector(&self, path: &str) -> DVec3 {
        ["Y", "Z", "X"].map(|axis| self.number(&format!("{path}/{axis}"))).into()
    }

    fn both(&self, name: &str) -> [f64; 2] {
        ["Row", "Col"].map(|axis| self.number(&format!("Grid/{axis}/{name}")))
    }

    fn size(&self) -> [f64; 2] {
        ["NumRows", "NumCols"].map(|name| self.number(name))
    }

    /// The row and the column of the slant plane's point that has the range and the range rate of another. It is for a
    /// spotlight, whose pixels have one centre of aperture.
    fn pixel(&self, point: DVec3) -> [f64; 2] {
        let [antenna, scp] = ["ARPPos", "SCP/ECF"].map(|path| self.vector(path) - DVec3::Z * 6_378_137.0);
        let (forward, axes) = (
            self.vector("ARPVel").normalize(),
            ["Row", "Col"].map(|axis| self.vector(&format!("Grid/{axis}/UVectECF"))),
        );
        let (sight, across) = (point - antenna, axes[0].reject_from(forward).normalize());
        let within = antenna + sight.project_onto(forward) + across * sight.reject_from(forward).length();
        [0, 1].map(|i| {
            (within - scp).dot(axes[i]) / self.both("SS")[i]
                + self.number(["SCPPixel/Row", "SCPPixel/Col"][i])
        })
    }
}

fn a_target_lies_at_its_range_and_its_range_rate_with_its_spectrum(backend: &Backend) {
    let folder = Folder::new();
    simulate(&folder, &task());
    let flags = format!("--extent -40,40,-40,40 --height 0 --window hann -o a.nitf {}", flag(backend));
    let (summary, sicd) = (folder.json(&format!("focus task.json {flags}")), Sicd::read(&folder, "a.nitf"));
    let ([rows, columns], spacing, bandwidth) =
        (sicd.size().map(|n| n as usize), sicd.both("SS"), sicd.both("ImpRespBW"));
    assert_eq!(summary["sicd"], json!({"rows": rows, "columns": columns, "spacing_m": spacing}));
    assert_eq!(sicd.pixels.len(), rows * columns);
    assert!((bandwidth[0] * LIGHT_M_PER_S / 64e6 - 1.0).abs() < 1e-3);
    assert!((sicd.both("KCtr")[0] * LIGHT_M_PER_S / (2.0 * 9.61575e9) - 1.0).abs() < 1e-5);

    let energy: f32 = sicd.pixels.iter().map(Complex32::norm_sqr).sum();
    let (expected, scp) = (sicd.pixel(TARGET), sicd.number("SCPPixel/Col"));
    // Beside the SCP, the line of sight has turned.
    let centres = [0.0, sicd.both("KCtr")[0] * (expected[1] - scp) * spacing[1] / sicd.number("SlantRange")];
    for (axis, step) in [columns, 1].into_iter().enumerate() {
        let index = |i: usize| [i / columns, i % columns][axis] as f32;
        let middle =
            sicd.pixels.iter().enumerate().map(|(i, pixel)| index(i) * pixel.norm_sqr()).sum::<f32>()
                / energy;
        assert!((f64::from(middle) - expected[axis]).abs() < 0.01, "{middle} for {expected:?}");
        let lag: Complex32 = sicd.pixels.iter().zip(&sicd.pixels[step..]).map(|(a, b)| a.conj() * b).sum();
        let off = (lag * Complex32::cis((-TAU * centres[axis] * spacing[axis]) as f32)).arg();
        assert!(f64::from(off).abs() / (TAU * spacing[axis]) < 0.02 * bandwidth[axis], "{off} rad");
    }
    // Hann's peak holds 1 / 1.5 of what an even spectrum with the same energy would give, along each axis.
    let cell = (0..2).map(|axis| spacing[axis] * bandwidth[axis] / 1.5).product::<f64>();
    let measured = folder
        .json(&format!("focus task.json --measure -o a.npy --spacing 20 --window hann {}", flag(backend)));
    let peak = measured["points"][0]["peak"]["amplitude"].as_f64().unwrap();
    assert!((f64::from(energy) * cell / peak.powi(2) - 1.0).abs() < 0.02);
}

fn the_image_covers_terrain_at_its_heights() {
    let (folder, mut task) = (Folder::new(), task());
    let height = |x: f64, y: f64| {
        if x < -30.0 && y < -30.0 {
            90.0
        } else if x > 30.0 && y > 30.0 {
            -60.0
        } else {
            0.0
        }
    };
    folder.write("dem.tif", GeoTiff::square(30, 4.0, height).bytes());
    task["targets"] = json!([{"terrain": {"dem": "dem.tif", "spacing_m": 10}}]);
    task["classes"] = json!({"1": [-10, 0, 0, 0, 0, 0]});
    simulate(&folder, &task);
    folder.run("focus task.json --extent -50,50,-50,50 --spacing 7 -o a.nitf --backend cpu");
    let sicd = Sicd::read(&folder, "a.nitf");
    for (x, y) in [(-50.0, -50.0), (-50.0, 50.0), (50.0, -50.0), (50.0, 50.0)] {
        let pixel = sicd.pixel(DVec3::new(x, y, height(x, y)));
        assert!((0..2).all(|axis| (1.0..sicd.size()[axis] - 2.0).contains(&pixel[axis])), "{pixel:?}");
    }
}

fn the_library_writes_the_same_file_and_a_name_stays_text() {
    let (folder, mut task, name) = (Folder::new(), task(), "</a>&");
    task["channels"] = json!([{"name": "HH", "polarisation": "HH"}, {"name": name, "polarisation": "VV"}]);
    simulate(&folder, &task);
    let focus = "focus task.json --extent 0,40,-40,0 --spacing 2 --height 45 -o a.nitf --backend cpu";
    folder.fails(focus, 2, &["a.nitf", "one channel", "--channel", name]);
    folder.run(&format!("{focus} --channel {name}"));
    let sicd = Sicd::read(&folder, "a.nitf");
    assert_eq!([sicd.text("Parameter"), sicd.text("TxRcvPolarizationProc")], ["&lt;/a&gt;&amp;", "V:V"]);

    let task = Task::load(folder.path("task.json")).unwrap();
    let focuser = Focuser::open(&task, folder.path("echo.npy"), &Backend::Cpu, &Settings::default()).unwrap();
    let (focuser, grid) = (
        focuser.with_channel(name).unwrap(),
        Grid::new([0.0, 40.0], [-40.0, 0.0], 2.0, Surface::Plane(45.0)),
    );
    let outputs = vec![Output::create(folder.path("b.nitf")).unwrap()];
    focuser.write(&grid.unwrap(), outputs, &Rendering::default(), &Monitor::default()).unwrap();
    assert_eq!(folder.read("a.nitf"), folder.read("b.nitf"));
}

fn a_file_alone_passes_on_its_names_and_its_marking() {
    let folder = Folder::new();
    folder.write("task.json", task().to_string());
    folder.run("rfpc task.json -o echo.cphd --backend cpu");
    let replace = |old: &str, new: &str| {
        let mut bytes = folder.read("echo.cphd");
        let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
        folder.write("echo.cphd", bytes);
    };
    let focus = "focus echo.cphd --extent -20,20,-20,20 -o a.nitf --backend cpu";
    replace(">SIMULATION<", ">a&lt;b 123<");
    folder.run(focus);
    assert_eq!(Sicd::read(&folder, "a.nitf").text("CoreName"), "a&lt;b 123");
    replace(">UNCLASSIFIED<", ">Confidential<");
    folder.fails(focus, 2, &["a.nitf", "CONFIDENTIAL", "only as unclassified"]);
}

fn what_the_standard_cannot_describe_is_refused_with_advice_that_works() {
    let with = |changes: Value| {
        let mut task = task();
        changes.as_object().unwrap().iter().for_each(|(key, value)| task[key] = value.clone());
        task.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        task
    };
    let table = |place: &dyn Fn(f64) -> [f64; 3], has_times: bool| {
        let point = |i: u8| {
            let [x, y, z] = place(i.into());
            if has_times {
                json!({"x": x, "y": y, "z": z, "time_s": i})
            } else {
                json!({"x": x, "y": y, "z": z})
            }
        };
        json!({"pulses": {"points": Vec::from_iter((0..64).map(point))}})
    };
    let line = json!({"middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0]});
    let tops = json!({"tops": {"steering_deg_per_s": 9, "burst_pulses": 20, "cycle_s": 2}});
    let antenna = json!({"aperture": {"length_m": 2, "height_m": 0.1}});
    let flown = |pointing: Value| json!({"antenna": antenna, "pulses": {"line": line, "count": 60, "prf_hz": 100, "pointing": pointing}});
    let circle = json!({"centre": [0, 0, 3000], "radius_m": 4000, "speed_m_per_s": 392});
    let (near, other) = ("--extent -20,20,-20,20", "--extent -20,20,-20,20 -o b.tif");
    // Each has its flags, its reason, and flags that follow its advice.
    for (changes, flags, reason, advised) in [
        (json!({"origin": null}), near, "`origin`", "-o b.npy"),
        (table(&|i| [-4000.0, i, 3000.0], false), near, "`time_s`", "-o b.npy"),
        (table(&|i| [-4000.0, i, 3000.0 + i.sin()], true), near, "polynomial", other),
        (table(&|_| [-4000.0, 0.0, 3000.0], true), near, "moves past", other),
        (
            json!({"channels": [{"name": "far", "receiver": {"offset_m": [0, 300, 0]}}]}),
            near,
            "too far apart",
            other,
        ),
        (json!({"pulses": {"circle": circle, "count": 64, "prf_hz": 1}}), near, "line of sight turns", other),
        (flown(tops), "--extent -20,20,-200,200", "one burst", "--extent -20,20,-20,20 -o b.nitf"),
        (
            flown(json!({"stripmap": {}})),
            "--extent -20,20,300,400",
            "in their beam",
            "--extent -20,20,-9,9 -o b.nitf",
        ),
        (json!({}), "--extent -20,20,-9000,9000", "the spectrum grows", "--extent -20,20,-90,90 -o b.nitf"),
        (json!({}), "--extent -5000,20,-20,20", "ground on both", "--extent -99,20,-20,20 -o b.nitf"),
    ] {
        let (folder, focus) = (Folder::new(), "focus task.json --backend cpu --spacing 10 --height 0");
        simulate(&folder, &with(changes));
        let before = folder.names();
        folder.fails(&format!("{focus} {flags} -o a.png -o a.nitf"), 2, &["a.nitf", reason]);
        assert_eq!(folder.names(), before);
        folder.run(&format!("{focus} {advised}"));
    }
}

fn the_ends_of_a_strip_earn_a_warning_that_a_smaller_extent_avoids() {
    let (folder, mut task) = (Folder::new(), task());
    let line = json!({"middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0]});
    task["pulses"] = json!({"line": line, "count": 300, "prf_hz": 150, "pointing": {"stripmap": {}}});
    task["antenna"] = json!({"aperture": {"length_m": 4, "height_m": 0.2}});
    simulate(&folder, &task);
    for (half_m, expected) in [(2000, [true; 2]), (50, [false; 2])] {
        let flags =
            format!("--extent -9,9,-{half_m},{half_m} --spacing 3 --calibrate beta0 -o a.nitf --backend cpu");
        let warnings = folder.json(&format!("focus task.json {flags}"))["warnings"].to_string();
        assert_eq!(
            ["RCSSFPoly", "DeltaKCOAPoly"].map(|name| warnings.contains(name)),
            expected,
            "{warnings}"
        );
    }
}

fn a_curved_track_blurs_what_stands_high_and_says_so() {
    let (folder, mut task) = (Folder::new(), task());
    let circle = json!({"centre": [0, 0, 300], "radius_m": 400, "speed_m_per_s": 40});
    task["pulses"] = json!({"circle": circle, "count": 64, "prf_hz": 64});
    task["targets"][0]["points"][0] = json!({"x": 0, "y": 0, "z": 30});
    simulate(&folder, &task);
    let [(low, warned), (high, content)] = [0, 30].map(|z| {
        let flags = format!("--extent -1,1,-1,1 --spacing 1 --height {z} -o a.nitf --backend cpu");
        let warnings = folder.json(&format!("focus task.json {flags}"))["warnings"].to_string();
        (Sicd::read(&folder, "a.nitf").pixels.iter().map(|pixel| pixel.norm()).fold(0.0, f32::max), warnings)
    });
    assert!(
        warned.contains("blurs what lies at z = 30.0 m") && !content.contains("SICD"),
        "{warned} {content}"
    );
    assert!(low < 0.7 * high, "{low} and {high}");
}
