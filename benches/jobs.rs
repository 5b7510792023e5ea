//! Whole jobs as users bring them, from a GeoTIFF to a CPHD file with the `radiant` command, timed from its
//! start to its exit. The files go to `TMPDIR`, which needs 10 GiB and should be in memory.
//!
//!     TMPDIR=/dev/shm cargo bench --bench jobs [-- stripmap aircraft spotlight drone growth-gpu growth-cpu]
//!     TMPDIR=/dev/shm cargo bench --bench jobs [-- channels-stripmap channels-aircraft channels-spotlight]
//!     TMPDIR=/dev/shm cargo bench --bench jobs [-- raw-stripmap raw-aircraft raw-spotlight raw-drone]
//!     TMPDIR=/dev/shm cargo bench --bench jobs [-- focus-stripmap focus-aircraft focus-spotlight focus-drone]

#[allow(dead_code)]
#[path = "../tests/geotiff.rs"]
mod geotiff;
mod harness;

use geotiff::GeoTiff;
use harness::wanted;
use radiant::DVec3;
use serde_json::{Value, json};
use std::f64::consts::TAU;
use std::io::{BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use tempfile::TempDir;

/// The samples that are computed again in f64. Each is a pass over all the scatterers on the host.
const VERIFIED: usize = 8;

fn main() {
    let mut folder = Folder { files: tempfile::tempdir().unwrap(), output: "echo.cphd" };
    folder.write("field.tif", GeoTiff::square(400, 1.0, hills(60.0)).bytes());
    folder.write("hills.tif", GeoTiff::square(2400, 5.0, hills(3000.0)).bytes());
    folder.write("wide.tif", GeoTiff::square(3000, 30.0, hills(12_000.0)).bytes());
    folder.write("log.csv", navigation_log(true));
    folder.write("line.csv", navigation_log(false));

    let jobs = [
        ("stripmap", stripmap()),
        ("aircraft", aircraft(5000.0, 8192)),
        ("spotlight", spotlight(1.0)),
        ("drone", drone("log.csv", 100.0)),
    ];
    for (name, task) in jobs.into_iter().filter(|(name, _)| wanted(name)) {
        folder.write("task.json", task.to_string());
        let checked = folder.run(&format!("--backend gpu --verify {VERIFIED}")).summary;
        let (error, checksum) = (checked["verify"]["rms_error"].as_f64().unwrap(), folder.checksum());
        assert!(error < 1e-5, "{checked}");
        println!(
            "{name}: {} scatterers, an error of {error:.1e}, on {}",
            checked["targets"], checked["device"]
        );
        for flags in ["--backend gpu", "--backend gpu --memory 6GiB"] {
            folder.time(flags, flags);
            assert_eq!(folder.checksum(), checksum, "the bytes differ with {flags}");
        }
    }

    for (name, task) in
        [("stripmap", stripmap()), ("aircraft", aircraft(5000.0, 8192)), ("spotlight", spotlight(1.0))]
    {
        if wanted(&format!("channels-{name}")) {
            time_variants(&folder, name, &task);
        }
    }

    for (name, task, flags) in [
        ("stripmap", stripmap(), "--spacing 5 --looks 16"),
        ("aircraft", aircraft(5000.0, 8192), "--spacing 1 --looks 8"),
        ("spotlight", spotlight(1.0), "--spacing 1 --looks 8"),
        ("drone", drone("log.csv", 100.0), "--spacing 0.1"),
    ] {
        if wanted(&format!("focus-{name}")) {
            folder.write("task.json", task.to_string());
            folder.run("--backend gpu");
            time_focus(&folder, name, flags);
        }
    }

    // How the time grows: with the data, with the directions of the shadows, and with the roughness of the
    // track.
    for (backend, scale) in
        [("gpu", 1.0), ("cpu", 0.5)].into_iter().filter(|case| wanted(&format!("growth-{}", case.0)))
    {
        let mut one_aspect = aircraft(1000.0, 2048);
        one_aspect["targets"][0]["terrain"]["look_step_deg"] = 180.into();
        let pairs = [
            [("a spotlight", spotlight(scale / 4.0)), ("16 times its data", spotlight(scale))],
            [("an aircraft, with one aspect", one_aspect), ("with one a degree", aircraft(1000.0, 2048))],
            [
                ("a drone on a straight line", drone("line.csv", 100.0 * scale)),
                ("on its log", drone("log.csv", 100.0 * scale)),
            ],
        ];
        for pair in pairs {
            let [first, second] = pair.map(|(name, task)| {
                folder.write("task.json", task.to_string());
                folder.time(&format!("{backend}: {name}"), &format!("--backend {backend}"))
            });
            println!("  the second takes {:.2} times as long", second / first);
        }
    }

    folder.output = "echo.npy";
    for (name, task, waveform, length_s, middle_m) in [
        ("stripmap", stripmap(), "up-chirp", 50e-6, 833.4e3),
        ("aircraft", aircraft(5000.0, 8192), "up-chirp", 5e-6, 27.5e3),
        ("spotlight", spotlight(1.0), "up-chirp", 30e-6, 860.3e3),
        ("drone", drone("log.csv", 100.0), "fmcw", 5e-3, 0.0),
    ] {
        if wanted(&format!("raw-{name}")) {
            time_raw(&folder, name, &task, as_raw(&task, waveform, length_s, middle_m));
        }
    }
}

/// Times `radiant focus` on a job's terrain, from its CPHD to a picture.
fn time_focus(folder: &Folder, name: &str, flags: &str) {
    for method in ["auto", "direct"] {
        let words = format!("focus task.json {} --backend gpu --method {method} {flags}", folder.output);
        let checked = folder.command(&format!("{words} --verify 200")).summary;
        let error = checked["verify"]["rms_error"].as_f64().unwrap();
        assert!(error < 1e-3, "{checked}");
        let mut runs = [(); 3].map(|()| folder.command(&words));
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let (Run { seconds, gib, .. }, [columns, rows, used, device]) =
            (&runs[1], ["columns", "rows", "method", "device"].map(|key| &checked[key]));
        println!(
            "{name}, {columns} x {rows}, {method} ({used}): {seconds:.2} s, {gib:.2} GiB, an error of {error:.1e}, on {device}"
        );
    }
}

/// The same job with a waveform, which has the same band and as many samples as the job has frequencies. A chirp's
/// window is centred on a range.
fn as_raw(plain: &Value, waveform: &str, length_s: f64, middle_m: f64) -> Value {
    let [start_hz, step_hz, count] =
        ["start_freq_hz", "step_freq_hz", "freq_count"].map(|key| plain["radar"][key].as_f64().unwrap());
    let (band_hz, mut raw) = (step_hz * count, plain.clone());
    let rate_hz = if waveform == "fmcw" { count / length_s } else { 1.1 * band_hz };
    raw["radar"] = json!({
        "waveform": waveform,
        "centre_freq_hz": start_hz + band_hz / 2.0,
        "bandwidth_hz": band_hz,
        "pulse_length_s": length_s,
        "sample_rate_hz": rate_hz,
        "power_w": plain["radar"]["power_w"],
    });
    if waveform != "fmcw" {
        let half_m = ((count - 1.5) / rate_hz - length_s) * 299_792_458.0 / 4.0;
        raw["range"] = json!({"near_m": middle_m - half_m, "far_m": middle_m + half_m});
    }
    raw
}

/// Times raw samples beside the phase history, under each timing. Their error is their distance from the samples at
/// the tightest `motion_tolerance`, which are themselves verified.
fn time_raw(folder: &Folder, name: &str, plain: &Value, raw: Value) {
    let (mut continuous, mut tight) = (plain.clone(), raw.clone());
    (continuous["timing"], tight["radar"]["motion_tolerance"]) = ("continuous".into(), 1e-4.into());
    folder.write("task.json", tight.to_string());
    let (checked, exact) = (folder.run("--backend gpu --verify 2").summary, folder.numbers());
    let verified = checked["verify"]["rms_error"].as_f64().unwrap();
    // Facets that turn away within a pulse keep even these from their tolerance, so a tenth of the default must do.
    assert!(verified < 1e-3 && checked["samples"] == plain["radar"]["freq_count"], "{checked}");

    let tasks = [("stop-and-go", plain), ("continuous", &continuous), ("raw", &raw)];
    let [still_s, moving_s, raw_s] = tasks.map(|(kind, task)| {
        folder.write("task.json", task.to_string());
        folder.time(&format!("{name}, {kind}"), "--backend gpu")
    });
    let squares = |(found, exact): (f32, f32)| [found - exact, exact].map(|part| f64::from(part).powi(2));
    let [error, norm] =
        folder.numbers().zip(exact).map(squares).fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    assert!(error < 1e-4 * norm);
    println!(
        "    {:.2} and {:.2} times as long, within {:.1e} of samples that are within {verified:.1e}, by {} on {}",
        raw_s / still_s,
        raw_s / moving_s,
        (error / norm).sqrt(),
        folder.run("--backend gpu --dry-run").summary["raw"],
        checked["device"]
    );
}

/// Times a job with one still, monostatic channel, and then with each of the things that cost more.
fn time_variants(folder: &Folder, name: &str, plain: &Value) {
    // A second platform flies 2 km ahead and 1 km farther out, with an antenna of half the length.
    let (mut bistatic, mut pulses) = (plain.clone(), plain["pulses"].clone());
    let middle: [f64; 3] = serde_json::from_value(pulses["line"]["middle"].clone()).unwrap();
    pulses["line"]["middle"] = json!([middle[0] - 1e3, middle[1] + 2e3, middle[2]]);
    let mut antenna = Value::Null;
    if let Some(length_m) = plain["antenna"]["aperture"]["length_m"].as_f64() {
        bistatic["antenna"]["signed_sidelobes"] = true.into();
        antenna = bistatic["antenna"].clone();
        antenna["aperture"]["length_m"] = (length_m / 2.0).into();
    }
    bistatic["channels"] = json!([{"name": "far", "receiver": {"pulses": pulses, "antenna": antenna}}]);

    let (mut continuous, mut polarised, mut moving) = (plain.clone(), plain.clone(), plain.clone());
    continuous["timing"] = "continuous".into();
    polarised["channels"] =
        ["HH", "HV", "VH", "VV"].map(|name| json!({"name": name, "polarisation": name})).into();
    polarised["classes"]["1"] = json!({"preset": "grass", "band": "C"});
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut within = |most: f64| most * (2.0 * rng.f64() - 1.0);
    let car = |_| json!({"x": within(4e3), "y": within(4e3), "z": 100, "rcs_m2": 1e3, "vx": within(20.0), "vy": within(20.0)});
    moving["targets"].as_array_mut().unwrap().push(json!({"points": Vec::from_iter((0..1000).map(car))}));

    folder.write("task.json", plain.to_string());
    let plain_s = folder.time(&format!("{name}, one still channel"), "--backend gpu");
    let variants = [
        ("bistatic", bistatic),
        ("continuous timing", continuous),
        ("four polarisations", polarised),
        ("a thousand movers", moving),
    ];
    for (name, task) in variants {
        folder.write("task.json", task.to_string());
        let checked = folder.run("--backend gpu --verify 2").summary;
        let error = checked["verify"]["rms_error"].as_f64().unwrap();
        assert!(error < 1e-5, "{checked}");
        let ratio = folder.time(name, "--backend gpu") / plain_s;
        println!("    {ratio:.2} times as long, with an error of {error:.1e}, on {}", checked["device"]);
    }
}

/// Eight waves, each half as long as the last. Slopes reach 50 degrees.
fn hills(longest_m: f64) -> impl Fn(f64, f64) -> f64 {
    move |x, y| {
        let wave = |i: i32| {
            let (length_m, (sin, cos)) = (longest_m / 1.9_f64.powi(i), f64::sin_cos(2.4 * f64::from(i)));
            0.03 * length_m * (TAU * (x * cos + y * sin) / length_m + f64::from(i)).sin()
        };
        (0..8).map(wave).sum()
    }
}

/// A C-band task over a DEM, out to `half_m` from the origin. The band is the first frequency, the step and
/// the count, and the antenna its length and its height.
fn task(
    band: (f64, f64, usize),
    antenna_m: Option<[f64; 2]>,
    pulses: Value,
    (dem, spacing_m): (&str, f64),
    half_m: [f64; 2],
) -> Value {
    let extent = json!({"x_m": [-half_m[0], half_m[0]], "y_m": [-half_m[1], half_m[1]]});
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": band.0, "step_freq_hz": band.1, "freq_count": band.2, "power_w": 1000},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "antenna": antenna_m.map(|[length_m, height_m]| json!({"aperture": {"length_m": length_m, "height_m": height_m}})),
        "pulses": pulses,
        "targets": [{"terrain": {"dem": dem, "spacing_m": spacing_m, "extent": extent}}],
        "classes": {"1": [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0]},
    })
}

/// A straight flight to the north, looking abeam.
fn line(middle: [f64; 3], speed_m_per_s: f64, count: usize, prf_hz: f64) -> Value {
    let line = json!({"middle": middle, "velocity_m_per_s": [0, speed_m_per_s, 0]});
    json!({"line": line, "count": count, "prf_hz": prf_hz, "pointing": {"stripmap": {}}})
}

/// The size of a Sentinel-1 stripmap slice: 80 km by 40 km, with four scatterers to a cell of 5 m.
fn stripmap() -> Value {
    let pulses = line([-4.5e5, 0.0, 7e5], 7000.0, 12_288, 1850.0);
    task((5.38e9, 2.5e3, 20_000), Some([12.3, 0.41]), pulses, ("wide.tif", 2.5), [40e3, 20e3])
}

/// A flight of 12 km past a square, during which the shadows turn by 26 degrees.
fn aircraft(half_m: f64, freq_count: usize) -> Value {
    let (band, pulses) = (
        (5.36e9, 11e3 * 8192.0 / freq_count as f64, freq_count),
        line([-25e3, 0.0, 9e3], 200.0, 16_384, 273.0),
    );
    task(band, Some([1.4, 0.15]), pulses, ("hills.tif", 1.0), [half_m; 2])
}

/// A square of 10 km times `scale` from orbit. The resolution does not depend on the scale, and the samples
/// do.
fn spotlight(scale: f64) -> Value {
    let (band, count) = ((5.36e9, 11e3 / scale, (8192.0 * scale) as usize), (16_384.0 * scale) as usize);
    task(
        band,
        None,
        line([-5e5, 0.0, 7e5], 9000.0, count, 4096.0 * scale),
        ("hills.tif", 1.0),
        [5000.0 * scale; 2],
    )
}

/// A wide beam from 80 m up.
fn drone(pulses: &str, half_m: f64) -> Value {
    task((5.7e9, 4e5, 1024), Some([0.1, 0.07]), json!({"file": pulses}), ("field.tif", 0.1), [half_m; 2])
}

/// A flight of 200 m, with 2 cm of sway if it `sways`, and every number rounded to four places.
fn navigation_log(sways: bool) -> String {
    let (boresight, sway_m) = (DVec3::new(150.0, 0.0, -80.0) / 170.0, if sways { 0.02 } else { 0.0 });
    let row = |pulse: u32| {
        let t = f64::from(pulse) / 200.0;
        let position =
            DVec3::new(-150.0 + sway_m * (3.0 * t).sin(), 5.0 * (t - 20.0), 80.0 + sway_m * (5.0 * t).cos());
        let numbers =
            [position, DVec3::Y, boresight.cross(DVec3::Y), boresight].map(|vector| vector.to_array());
        [&[t], numbers.as_flattened()]
            .concat()
            .iter()
            .map(|number| format!("{number:.4}"))
            .collect::<Vec<_>>()
            .join(",")
    };
    ["time_s,x,y,z,xx,xy,xz,yx,yy,yz,zx,zy,zz".into()]
        .into_iter()
        .chain((0..8000).map(row))
        .collect::<Vec<_>>()
        .join("\n")
}

struct Folder {
    files: TempDir,
    /// The name of the echo.
    output: &'static str,
}

struct Run {
    summary: Value,
    seconds: f64,
    /// The most host memory that it held.
    gib: f64,
}

impl Folder {
    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.files.path().join(name), bytes).unwrap();
    }

    /// The real and the imaginary parts of a .npy echo. They can still be read once another has replaced it.
    fn numbers(&self) -> impl Iterator<Item = f32> + use<> {
        let mut file = BufReader::new(std::fs::File::open(self.files.path().join(self.output)).unwrap());
        let mut start = [0; 10];
        file.read_exact(&mut start).unwrap();
        file.seek_relative(u16::from_le_bytes([start[8], start[9]]).into()).unwrap();
        std::iter::from_fn(move || {
            let mut bytes = [0; 4];
            file.read_exact(&mut bytes).ok().map(|()| f32::from_le_bytes(bytes))
        })
    }

    /// The CRC-32 of the echo's file.
    fn checksum(&self) -> u32 {
        let mut file = std::fs::File::open(self.files.path().join(self.output)).unwrap();
        let (mut bytes, mut hasher) = (vec![0; 1 << 20], crc32fast::Hasher::new());
        while let count @ 1.. = file.read(&mut bytes).unwrap() {
            hasher.update(&bytes[..count]);
        }
        hasher.finalize()
    }

    /// Prints the median of three runs, or one that is long, beside the dry run's estimate. Returns its
    /// seconds.
    fn time(&self, name: &str, flags: &str) -> f64 {
        let mut runs = vec![self.run(flags)];
        if runs[0].seconds < 5.0 {
            runs.extend([self.run(flags), self.run(flags)]);
        }
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let Run { seconds, gib, .. } = runs[runs.len() / 2];
        let estimated_s = self.run(&format!("{flags} --dry-run")).summary["estimated_s"].as_f64().unwrap();
        println!(
            "  {name:36} {seconds:6.2} s, estimated at {estimated_s:6.2} s, in {gib:.2} GiB of host memory"
        );
        seconds
    }

    fn run(&self, flags: &str) -> Run {
        if !flags.contains("--dry-run") {
            let _ = std::fs::remove_file(self.files.path().join(self.output));
        }
        self.command(&format!("rfpc task.json -o {} {flags}", self.output))
    }

    fn command(&self, words: &str) -> Run {
        let (start, mut command) = (Instant::now(), Command::new(env!("CARGO_BIN_EXE_radiant")));
        command.args(words.split(' ')).arg("--json");
        let mut child = command
            .current_dir(self.files.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let gib = wait(&mut child, words);
        let seconds = start.elapsed().as_secs_f64();
        Run { summary: serde_json::from_reader(child.stdout.unwrap()).unwrap(), seconds, gib }
    }
}

/// Waits for a run, which must succeed, and gives the most host memory that it had, in GiB.
#[cfg(unix)]
fn wait(child: &mut Child, words: &str) -> f64 {
    let (mut status, mut usage) = (0, std::mem::MaybeUninit::<libc::rusage>::zeroed());
    // SAFETY: the call writes one status and one `rusage`, for which zeros are valid too.
    let usage = unsafe {
        libc::wait4(child.id() as i32, &mut status, 0, usage.as_mut_ptr());
        usage.assume_init()
    };
    assert_eq!(status, 0, "radiant {words}");
    usage.ru_maxrss as f64 / f64::from(1 << 20)
}

/// Here the memory is not measured.
#[cfg(not(unix))]
fn wait(child: &mut Child, words: &str) -> f64 {
    assert!(child.wait().unwrap().success(), "radiant {words}");
    f64::NAN
}
