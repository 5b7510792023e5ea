//! Ray tracing over meshes: a cross-section, a chip and a town, on each backend and beside Embree.
//!
//!     RADIANT_DATA=FOLDER cargo bench --bench meshes [-- aircraft vehicle town noise] [--card-only]
//!
//! `--card-only` leaves out the vehicle's and the town's slow runs on the CPU. The aircraft is the Austin RCS Benchmark Suite's, whose zip file must be in `FOLDER/austin`.

mod harness;
#[allow(dead_code)]
#[path = "../tests/solids.rs"]
mod solids;

use harness::{c_peer, measure, uniform, wanted};
use radiant::cuda::Device;
use radiant::rfpc::focus::{Grid, Settings, Surface, Window, focus};
use radiant::rfpc::{Looks, Mesh, Options, Rays, Simulator, Starter, Task, rcs, simulate};
use radiant::{Backend, Complex32, Monitor};
use serde_json::{Value, json};
use solids::Solid;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

fn main() {
    let (folder, card) = (tempfile::tempdir().unwrap(), Device::open(0).map(Backend::Gpu));
    let (folder, card) = (folder.path(), card.inspect_err(|error| println!("{error}")).ok());
    if wanted("aircraft") {
        aircraft(folder, card.as_ref());
    }
    fs::write(folder.join("vehicle.stl"), Solid::vehicle(10).stl()).unwrap();
    if wanted("vehicle") {
        vehicle(folder, card.as_ref());
    }
    if wanted("town") {
        town(&folder.join("town"), card.as_ref());
    }
    if let Some(card) = card.filter(|_| wanted("noise")) {
        noise(folder, &card);
    }
}

fn aircraft(folder: &Path, card: Option<&Backend>) {
    let data = std::env::var("RADIANT_DATA").unwrap_or_default();
    let Ok(file) = File::open(Path::new(&data).join("austin/Closed-Duct_PRIME_model_meshAA.zip")) else {
        return println!("aircraft: its mesh is missing from RADIANT_DATA");
    };
    let mut text = String::new();
    zip::ZipArchive::new(file).unwrap().by_index(0).unwrap().read_to_string(&mut text).unwrap();
    let numbers = Vec::from_iter(text.split_whitespace().map(|word| word.parse::<f64>().unwrap()));
    let (vertices, triangles) = numbers[2..].as_chunks::<3>().0.split_at(numbers[0] as usize);
    let solid =
        Solid(triangles.iter().map(|own| own.map(|number| vertices[number as usize - 1].into())).collect());
    fs::write(folder.join("aircraft.stl"), solid.stl()).unwrap();
    let mut mesh = Mesh::from_file(folder.join("aircraft.stl"));
    mesh.rays_per_wavelength = Some(10.0);

    let (all, few) = (Looks::steps("0:180:0.5").unwrap(), Looks::steps("0:180:60").unwrap());
    let expected = time_rcs("aircraft", &mesh, &Looks::new([10e9], [90.0], &few[..]), &Backend::Cpu);
    if let Some(card) = card {
        let found = time_rcs("aircraft", &mesh, &Looks::new([10e9], [90.0], all), card);
        let shared = Vec::from_iter(found.chunks(4).step_by(120).flatten().copied());
        println!("aircraft: the card is {:.1e} from the CPU", distance(&shared, &expected));
        let flags = "rcs aircraft.stl --freq 10e9 --phi 0:180:0.5 --rays-per-wavelength 10 --backend gpu";
        println!("aircraft: {:.3} s from start to exit", measure(|| drop(run(folder, flags))));
    }
    embree("aircraft", folder, &mesh.rays(&Looks::new([10e9], [90.0], [60.0])).unwrap());
}

/// Times cross-sections from the mesh's file, and returns their elements.
fn time_rcs(name: &str, mesh: &Mesh, looks: &Looks, backend: &Backend) -> Vec<Complex32> {
    let mut found = None;
    let seconds = measure(|| found = Some(rcs(mesh, looks, backend, &Monitor::default()).unwrap()));
    let (found, device) = (found.unwrap(), backend.name());
    let (angles, rays) = (found.matrices.len(), found.rays as f64);
    println!(
        "{name}: {angles} angles and {rays:.3e} rays in {seconds:.3} s, {:.0} M rays/s, on {device}",
        rays / seconds / 1e6
    );
    found.matrices.concat()
}

/// Has Embree find the hits of some of Radiant's rays.
fn embree(name: &str, folder: &Path, Rays { triangles, rays }: &Rays) {
    let paths = [("triangles.bin", triangles), ("rays.bin", rays)].map(|(file, rows)| {
        fs::write(folder.join(file), bytemuck::cast_slice(rows)).unwrap();
        folder.join(file).into_os_string().into_string().unwrap()
    });
    for line in c_peer("embree", &["-fopenmp", "-lembree3"], &[&paths[0], &paths[1]]) {
        let [rays, seconds] = ["rays", "seconds"].map(|key| line[key].as_f64().unwrap());
        println!(
            "{name}: Embree {} finds the hits of {rays:.3e} of those rays at {:.0} M rays/s, on {} threads",
            line["version"].as_str().unwrap(),
            rays / seconds / 1e6,
            line["threads"]
        );
    }
}

/// A chip with a resolution of 0.25 m, from 10 km at 30 degrees of grazing.
fn chip(mesh: Value) -> Value {
    json!({
        "radar": {"start_freq_hz": 9.3e9, "step_freq_hz": 2.4e6, "freq_count": 256},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {"line": {"middle": [-8660, 0, 5000], "velocity_m_per_s": [0, 200, 0]}, "count": 256, "prf_hz": 80},
        "targets": [{"mesh": mesh}],
    })
}

fn image(task: &Value, folder: &Path, half_m: f64, backend: &Backend) -> Vec<Complex32> {
    let (task, mut settings) = (Task::from_json(&task.to_string(), folder).unwrap(), Settings::default());
    let grid = Grid::new([-half_m, half_m], [-half_m, half_m], half_m / 128.0, Surface::Plane(0.0)).unwrap();
    settings.window = Window::Taylor;
    focus(&task, &simulate(&task, backend, &Options::default()).unwrap(), &grid, backend, &settings).unwrap()
}

fn vehicle(folder: &Path, card: Option<&Backend>) {
    let task = chip(json!({"file": "vehicle.stl", "heading_deg": 30}));
    fs::write(folder.join("task.json"), task.to_string()).unwrap();
    let rays = on_the_cpu("vehicle", folder);
    if let Some(card) = card {
        let error =
            run(folder, "rfpc task.json --backend gpu --verify 4")["verify"]["rms_error"].as_f64().unwrap();
        let (seconds, reading_s) = (
            measure(|| drop(image(&task, folder, 12.8, card))),
            measure(|| drop(Task::load(folder.join("task.json")))),
        );
        println!(
            "vehicle: {rays:.3e} rays, from its file to a chip in {seconds:.3} s, of which {reading_s:.3} s prepare the mesh; {:.0} M \
             rays/s with an error of {error:.1e}, on {}",
            rays / seconds / 1e6,
            card.name()
        );
        let narrow = chip(json!({"file": "vehicle.stl", "heading_deg": 30, "rays_per_wavelength": 4}));
        println!(
            "vehicle: {:.3} s with 4 rays a wavelength, whose noise is {:.1} dB",
            measure(|| drop(image(&narrow, folder, 12.8, card))),
            noise_db(&image(&narrow, folder, 12.8, card), &image(&task, folder, 12.8, card))
        );
        let on_ground = chip(
            json!({"file": "vehicle.stl", "heading_deg": 30, "ground": {"permittivity": 6, "roughness_m": 0.003}}),
        );
        println!(
            "vehicle: {:.3} s with its bounces off the ground",
            measure(|| drop(image(&on_ground, folder, 12.8, card)))
        );
    }
}

/// Times the meshes of a folder's task on the CPU, with one pulse for each thread, and beside Embree. It returns the
/// rays of the whole task, taken as those of its middle pulse times its pulses.
fn on_the_cpu(name: &str, folder: &Path) -> f64 {
    let task = Task::load(folder.join("task.json")).unwrap();
    println!("{name}: {}", task.notes().join("; "));
    let mut simulator = Simulator::new(&task, &Backend::Cpu, &Options::default()).unwrap();
    let (middle, pulses) = (task.pulse_count() / 2, rayon::current_num_threads().min(task.pulse_count() / 2));
    let (rays, start) = (simulator.rays(middle).unwrap().unwrap(), Instant::now());
    if !std::env::args().any(|arg| arg == "--card-only") {
        simulator.run(middle..middle + pulses, |_, _| Ok(())).unwrap();
        let seconds = start.elapsed().as_secs_f64();
        let rate = (pulses * rays.rays.len()) as f64 / seconds / 1e6;
        println!(
            "{name}: {pulses} of its {} pulses in {seconds:.1} s, {rate:.0} M rays/s, on {}",
            task.pulse_count(),
            Backend::Cpu.name()
        );
        embree(name, folder, &rays);
    }
    (rays.rays.len() * task.pulse_count()) as f64
}

/// The starter's town, with 1,000 houses on a square kilometre.
fn town(folder: &Path, card: Option<&Backend>) {
    Starter::Town.write(folder).unwrap();
    let house = |i: u64| {
        let [x, y] = [(i % 32, 0), (i / 32, 1)]
            .map(|(plot, own)| 31.0 * plot as f64 - 484.0 + 7.0 * uniform(3 * i + own));
        format!("{x},{y},{}\n", 360.0 * uniform(3 * i + 2))
    };
    fs::write(
        folder.join("houses.csv"),
        String::from_iter(["x,y,heading_deg\n".into()].into_iter().chain((0..1000).map(house))),
    )
    .unwrap();
    let mut task: Value = serde_json::from_slice(&fs::read(folder.join("task.json")).unwrap()).unwrap();
    task["targets"].as_array_mut().unwrap().truncate(2);
    task["targets"][1]["mesh"]["rays_per_wavelength"] = Value::Null;
    task["targets"][0]["terrain"]["extent"] = json!({"x_m": [-500, 500], "y_m": [-500, 500]});
    (task["radar"]["step_freq_hz"], task["radar"]["freq_count"]) = (json!(170e3), json!(1024));
    (task["pulses"]["count"], task["pulses"]["prf_hz"]) = (json!(1280), json!(1100));
    fs::write(folder.join("task.json"), task.to_string()).unwrap();
    let design = &run(folder, "rfpc task.json --dry-run --backend cpu")["design"];
    let [ground_m, azimuth_m] =
        ["ground_resolution_m", "azimuth_resolution_m"].map(|key| design[key].as_f64().unwrap());
    println!("town: its resolution is {ground_m:.2} by {azimuth_m:.2} m");
    let rays = on_the_cpu("town", folder);
    if let Some(card) = card {
        let error =
            run(folder, "rfpc task.json --backend gpu --verify 2")["verify"]["rms_error"].as_f64().unwrap();
        let [echo_s, image_s] =
            ["rfpc task.json", "focus task.json -o image.tif --spacing 0.5"].map(|flags| {
                let start = Instant::now();
                run(folder, &format!("{flags} --backend gpu"));
                start.elapsed().as_secs_f64()
            });
        println!(
            "town: {rays:.3e} rays, rfpc in {echo_s:.2} s and focus in {image_s:.2} s from start to exit; {:.0} M rays/s \
             with an error of {error:.1e}, on {}",
            rays / echo_s / 1e6,
            card.name()
        );
    }
}

/// How far the image of the default rays is from that of far more, at its worst pixel and relative to its peak.
fn noise(folder: &Path, card: &Backend) {
    Starter::Ship.write(folder.join("ship")).unwrap();
    let ship: Value = serde_json::from_slice(&fs::read(folder.join("ship/circling.json")).unwrap()).unwrap();
    let vehicle = chip(json!({"file": "../vehicle.stl"}));
    for (name, mut task, half_m, rays) in [("vehicle", vehicle, 12.8, 2.0), ("ship", ship, 40.0, 0.5)] {
        // Rough faces would have other speckle.
        task["targets"][0]["mesh"]["material"] = "metal".into();
        let levels = [0, 10, 50, 135, 200].map(|heading_deg| {
            task["targets"][0]["mesh"]["heading_deg"] = heading_deg.into();
            let [found, expected] = [Value::Null, rays.into()].map(|rays| {
                task["targets"][0]["mesh"]["rays_per_wavelength"] = rays;
                image(&task, &folder.join("ship"), half_m, card)
            });
            format!("{:.1} at {heading_deg}", noise_db(&found, &expected))
        });
        println!(
            "noise: the {name}'s in dB, beside {rays} rays a wavelength, by its heading: {}",
            levels.join(", ")
        );
    }
}

/// The difference at an image's worst pixel, relative to its peak.
fn noise_db(found: &[Complex32], expected: &[Complex32]) -> f32 {
    let errors = found.iter().zip(expected).map(|(found, expected)| (found - expected).norm());
    20.0 * (errors.fold(0.0, f32::max) / expected.iter().map(|pixel| pixel.norm()).fold(0.0, f32::max))
        .log10()
}

fn distance(found: &[Complex32], expected: &[Complex32]) -> f32 {
    let errors = found.iter().zip(expected).map(|(found, expected)| (found - expected).norm_sqr());
    (errors.sum::<f32>() / expected.iter().map(Complex32::norm_sqr).sum::<f32>()).sqrt()
}

/// Runs the command, and returns its summary.
fn run(folder: &Path, arguments: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_radiant"));
    let output = command
        .args(arguments.split(' '))
        .arg("--json")
        .current_dir(folder)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
