//! The radar's public API against its commands: each gives the other's bytes and figures.

use crate::command::{Folder, flag};
use crate::library::{cancelling_at, refusal};
use crate::released_files::copy_of;
use crate::suite::Suite;
use radiant::rfpc::focus::{Focuser, Settings, Window};
use radiant::rfpc::*;
use radiant::{Backend, Complex32, DVec3, Error, Monitor, Output};
use serde_json::json;
use std::sync::{Arc, Mutex};

pub fn register(suite: &mut Suite) {
    suite.both(the_builder_makes_the_tasks_that_files_do);
    suite.plain(a_string_makes_the_task_that_its_file_does);
    suite.plain(the_builder_refuses_what_a_file_does);
    suite.plain(a_dry_run_has_the_commands_figures);
    suite.plain(the_design_reads_a_coarse_pattern_between_its_rows);
    suite.both(a_writer_makes_the_commands_files);
    suite.plain(a_writer_takes_the_whole_echo_and_no_more);
    suite.both(a_focuser_makes_the_commands_image);
    suite.plain(an_image_replaces_no_input_and_takes_no_wrong_name);
    suite.both(focusing_reports_its_progress_and_can_be_cancelled);
    suite.plain(starters_tracks_and_scatterers_are_the_commands);
    suite.plain(simulate_is_another_name_for_rfpc);
}

fn output(folder: &Folder, name: &str) -> Output {
    Output::create(folder.path(name)).unwrap()
}

/// What the stored tasks have in common.
fn start() -> TaskBuilder {
    let radar = Radar { start_freq_hz: 5.4e9, step_freq_hz: 2e5, freq_count: 16, power_w: 1.0 };
    Task::builder(radar, Reference::Point(DVec3::ZERO))
}

/// Each stored task's name, and the same task from the builder.
fn built(folder: &Folder) -> Vec<(&'static str, TaskBuilder)> {
    let antenna = || Antenna::new(Beam::Aperture { length_m: 1.5, height_m: 0.4 });
    let points = || start().targets([Target::point([0.0; 3], 1.0), Target::point([40.0, -25.0, 3.0], 4.0)]);
    let from_orbit = || points().origin(36.0, -20.0, 0.0).amplitude(Amplitude::Field);
    let (orbit, north) = (Orbit::new(folder.path("orbit.csv")), [0.0, 100.0, 0.0]);
    let flight = Orbit::new(folder.path("flight.csv")).in_local_frame().centred_on(Time::Seconds(2.1));
    let circle = Circle::new([10.0, 0.0, 3000.0], 4000.0, 90.0).with_start_deg(30.0).clockwise();
    let axes = [[0.0, 1.0, 0.0], [0.6, 0.0, 0.8], [0.8, 0.0, -0.6]].map(DVec3::from);
    let pulses = [(0.0, 0.0), (9.0, 0.1), (18.0, 0.2)]
        .map(|(y, time_s)| Pulse::at([-4000.0, y, 3000.0]).with_axes(axes).with_time_s(time_s));
    let with_classes = || {
        start()
            .amplitude(Amplitude::Field)
            .class(1, [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0])
            .preset(2, "grass", "C", "VV")
    };

    let mut fine = Terrain::new(folder.path("dem.tif"), 10.0);
    (fine.land_cover, fine.class, fine.seed) = (Some(folder.path("cover.tif")), Some(1), 7);
    fine.geoid = Some(Geoid::Grid(folder.path("geoid.gtx")));
    fine.extent = Some(Extent::new([-20.0, 120.0], [-100.0, 100.0]));
    (fine.nodata, fine.look_step_deg, fine.shadow_margin_m) = (Some(-77.0), 0.5, Some(100.0));
    let mut coarse = Terrain::new(folder.path("dem.tif"), 25.0);
    (coarse.class, coarse.geoid, coarse.shadows) = (Some(2), Some(Geoid::Offset(30.0)), false);

    vec![
        (
            "line",
            (points().antenna(antenna()).path(Line::centred_on([4000.0, 0.0, 3000.0], north), 8, 20.0))
                .pointing(Pointing::stripmap(None).with_side(Side::Left)),
        ),
        (
            "circle",
            (points().antenna(antenna()).path(circle, 8, 2.0))
                .pointing(Pointing::spotlight([5.0, 5.0, 0.0]).with_side(Side::Right)),
        ),
        ("flight", points().antenna(antenna()).path(flight, 8, 20.0).pointing(Pointing::stripmap(None))),
        (
            "orbit",
            (from_orbit().antenna(antenna()).path(orbit.clone(), 8, 100.0))
                .pointing(Pointing::spotlight(DVec3::ZERO).with_side(Side::Right).with_squint_deg(2.0)),
        ),
        ("dated", from_orbit().path(orbit.starting_at(Time::Utc("2025-06-01T19:00:58.5".into())), 8, 100.0)),
        (
            "inline",
            (with_classes().antenna(Antenna::new(Beam::Sinc { max_gain_db: 20.0, weight: 9.0 })))
                .pulses(pulses)
                .epoch("2024-03-01T10:00:00Z")
                .noise(Noise::from_temperature(300.0, 1e-3).with_seed(5))
                .targets([
                    Target::point([1.0, 2.0, 0.0], 3.0).with_phase(1.0),
                    Target::surface([-20.0, 60.0, 0.0], [-0.1, 0.0, 1.0], 1, 50.0),
                    Target::surface([30.0, 5.0, 1.0], [0.0, 0.2, 1.0], 2, 20.0),
                ]),
        ),
        (
            "terrain",
            (with_classes().terrain(fine).terrain(coarse).origin(0.0, 0.0, 17.0).antenna(antenna()))
                .path(Line::starting_at([-4000.0, -150.0, 2000.0], north), 8, 8.0)
                .pointing(Pointing::stripmap(Some(63.0)).with_side(Side::Right).with_squint_deg(1.0)),
        ),
    ]
}

fn the_builder_makes_the_tasks_that_files_do(backend: &Backend) {
    let folder = copy_of("tasks");
    for (name, builder) in built(&folder) {
        let (task, loaded) =
            (builder.build().unwrap(), Task::load(folder.path(&format!("{name}.json"))).unwrap());
        assert!(task.pulses().eq(loaded.pulses()) && task.epoch() == loaded.epoch(), "{name}");
        assert_eq!(task.notes().len(), loaded.notes().len(), "{name}");

        let kind = if ["orbit", "dated", "terrain"].contains(&name) { "cphd" } else { "npy" };
        let summary = folder.json(&format!("rfpc {name}.json -o command.{kind} {}", flag(backend)));
        let job = Job::new(&task, backend, [folder.path(&format!("library.{kind}"))]);
        let report = job.run(&Monitor::default()).unwrap();
        assert!(folder.read(&format!("library.{kind}")) == folder.read(&format!("command.{kind}")), "{name}");
        assert!(
            report.work[0].lit_pulses > 0 && summary["pulses_lit"] == report.work[0].lit_pulses,
            "{name}"
        );
    }
}

fn a_string_makes_the_task_that_its_file_does() {
    let folder = copy_of("tasks");
    let echo = |task: Task| simulate(&task, &Backend::Cpu, &Options::default()).unwrap();
    for name in ["tables.json", "terrain.json", "orbit.json"] {
        let text = String::from_utf8(folder.read(name)).unwrap();
        let expected = echo(Task::load(folder.path(name)).unwrap());
        assert!(expected == echo(Task::from_json(&text, folder.path("")).unwrap()), "{name}");
        assert!(expected == echo(Task::from_json(&format!("\u{feff}{text}"), folder.path("")).unwrap()));
        assert!(matches!(Task::from_json(&text, folder.path("released")), Err(Error::Read { .. })), "{name}");

        let slip = text.replace("freq_count", "freq_cuont");
        folder.write("slip.json", &slip);
        let message = refusal(Task::from_json(&slip, folder.path("")));
        assert!(message.contains("did you mean `freq_count`"), "{message}");
        assert!(refusal(Task::load(folder.path("slip.json"))).ends_with(&message));
    }
    assert!(refusal(Task::from_json(&"{".repeat(65 << 20), ".")).contains("64 MiB"));
    assert!(refusal(Task::from_json("task.json", ".")).contains("`Task::load`"));
}

fn the_builder_refuses_what_a_file_does() {
    let folder = copy_of("tasks");
    let line = Line::centred_on([-4000.0, 0.0, 3000.0], [0.0, 100.0, 0.0]);
    let good = || start().targets([Target::point(DVec3::ZERO, 1.0)]).path(line, 8, 20.0);
    let orbit = || Orbit::new(folder.path("orbit.csv"));
    let terrain = |spacing_m| Terrain::new(folder.path("dem.tif"), spacing_m);
    assert!(good().build().is_ok());
    for (builder, words) in [
        (good().path(line, 0, 20.0), "count (0)"),
        (good().path(line, 8, f64::NAN), "prf_hz (NaN)"),
        (good().path(Line::centred_on(DVec3::NAN, DVec3::Y), 8, 20.0), "must be finite"),
        (good().path(Circle::new(DVec3::Z, -1.0, 5.0), 8, 20.0), "radius_m (-1)"),
        (good().path(orbit(), 8, 20.0), "`origin`"),
        (good().origin(36.0, -20.0, 0.0).path(orbit().starting_at(Time::Seconds(1.0)), 8, 20.0), "has dates"),
        (
            good().origin(36.0, -20.0, 0.0).path(orbit(), 8, 20.0).epoch("2020-01-01T00:00"),
            "needs no `epoch`",
        ),
        (good().origin(91.0, 0.0, 0.0), "lat_deg (91)"),
        (good().epoch("noon"), "not a date and time"),
        (good().antenna(Antenna::new(Beam::Sinc { max_gain_db: 9.0, weight: 1.0 })), "needs `pointing`"),
        (good().pointing(Pointing::stripmap(None).with_side(Side::Left)), "other `side`"),
        (good().pointing(Pointing::stripmap(None)).pulses([Pulse::at(DVec3::Z)]), "goes with a path"),
        (good().noise(Noise::from_power(f64::NAN)), "noise: power_w"),
        (good().preset(1, "gras", "C", "VV"), "did you mean `grass`"),
        (good().class(1, [1.0; 6]).terrain(terrain(10.0)), "needs an origin"),
        (good().class(1, [1.0; 6]).origin(0.0, 0.0, 0.0).terrain(terrain(f64::NAN)), "spacing_m (NaN)"),
    ] {
        let message = refusal(builder.build());
        assert!(message.contains(words), "no `{words}` in: {message}");
    }
}

fn a_dry_run_has_the_commands_figures() {
    let folder = copy_of("tasks");
    let task = Task::load(folder.path("terrain.json")).unwrap();
    let summary = folder.json("rfpc terrain.json -o echo.cphd -o echo.png --dry-run --backend cpu");
    let job = Job::new(&task, &Backend::Cpu, ["echo.cphd", "echo.png"].map(|name| folder.path(name)));
    let found = job.dry_run().unwrap();
    assert!(!folder.path("echo.cphd").exists() && !job.checkpoint_folder().unwrap().exists());
    assert_eq!(found.design, Design::of(&task).unwrap());
    assert_eq!((&json!(found.design), &json!(found.method)), (&summary["design"], &summary["method"]));
    assert_eq!(found.working_bytes, summary["working_bytes"]);
    assert!(!found.warnings.is_empty() && json!(found.warnings) == summary["warnings"]);
    job.run(&Monitor::default()).unwrap();
    assert_eq!(found.output_bytes, [Some(folder.read("echo.cphd").len() as u64), None]);
}

fn the_design_reads_a_coarse_pattern_between_its_rows() {
    // The one-way gain falls in a straight line from 1 to 0.2 at 4 degrees, and so halves at 2.5.
    let rows = [[0.0, 1.0], [4.0, 0.2]].map(|[theta, gain]| [-180.0, 180.0].map(|phi| [theta, phi, gain]));
    let pattern = Pattern::from_rows(rows.as_flattened()).unwrap();
    let builder = start()
        .antenna(Antenna::new(Beam::Tables { tx: pattern.clone(), rx: pattern }))
        .path(Line::centred_on([-4000.0, 0.0, 3000.0], [0.0, 100.0, 0.0]), 10_000, 1000.0)
        .pointing(Pointing::stripmap(None))
        .targets([Target::point(DVec3::ZERO, 1.0)]);
    let aperture_deg = Design::of(&builder.build().unwrap()).unwrap().aperture_deg;
    assert!((aperture_deg - 5.0).abs() < 0.005, "{aperture_deg}");
}

fn a_writer_makes_the_commands_files(backend: &Backend) {
    let folder = copy_of("tasks");
    folder.run(&format!("rfpc terrain.json -o command.npy -o command.cphd -o command.png {}", flag(backend)));
    let (task, kinds) = (Task::load(folder.path("terrain.json")).unwrap(), ["npy", "cphd", "png"]);
    let mut writer =
        EchoWriter::create(kinds.map(|kind| folder.path(&format!("library.{kind}"))), &task).unwrap();
    for rows in simulate(&task, backend, &Options::default()).unwrap().chunks(3 * task.freq_count()) {
        writer.write(rows).unwrap();
    }
    writer.finish().unwrap();
    for kind in kinds {
        assert!(folder.read(&format!("library.{kind}")) == folder.read(&format!("command.{kind}")), "{kind}");
    }
}

fn a_writer_takes_the_whole_echo_and_no_more() {
    let folder = copy_of("tasks");
    let (task, echo) = (Task::load(folder.path("tables.json")).unwrap(), [Complex32::ONE; 9 * 16]);
    let mut writer = EchoWriter::create([folder.path("echo.npy")], &task).unwrap();
    assert!(refusal(writer.write(&echo[..17])).contains("not whole rows"));
    assert!(refusal(writer.write(&echo)).contains("8 pulses left"));
    assert!(refusal(writer.write(&[Complex32::new(0.0, f32::NAN); 16])).contains("not finite"));
    writer.write(&echo[..7 * 16]).unwrap();
    assert!(refusal(writer.finish()).contains("lacks its last 1 pulses"));
    assert!(!folder.path("echo.npy").exists());
    assert!(
        refusal(EchoWriter::create([folder.path("targets.npy")], &task)).contains("the task reads this file")
    );
}

fn a_focuser_makes_the_commands_image(backend: &Backend) {
    let folder = Folder::new();
    let task = Task::load(&Starter::Points.write(folder.path("")).unwrap()[0]).unwrap();
    let echo = simulate(&task, backend, &Options::default()).unwrap();
    folder.run(&format!("rfpc task.json -o echo.cphd {}", flag(backend)));
    let flags =
        "--extent=-5,35,-5,15 --spacing 0.25 --window hann --looks 2 --measure --measure-at=1e5,1e5,1e5";
    let summary = folder
        .json(&format!("focus task.json echo.cphd -o command.npy -o command.png {flags} {}", flag(backend)));

    let mut settings = Settings::default();
    settings.window = Window::Hann;
    let from_file = Focuser::open(&task, folder.path("echo.cphd"), backend, &settings).unwrap();
    for focuser in [from_file, Focuser::new(&task, &echo, backend, &settings).unwrap()] {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let heard = warnings.clone();
        let monitor = Monitor::default().on_warning(move |text| heard.lock().unwrap().push(text.to_owned()));
        let grid = focuser.grid(Some(Extent::new([-5.0, 35.0], [-5.0, 15.0])), Some(0.25), None).unwrap();
        let image = focuser.image(&grid, &monitor).unwrap();
        image.write_npy(output(&folder, "library.npy")).unwrap();
        let levels_db = image.write_png(output(&folder, "library.png"), 2, None).unwrap();
        assert!(folder.read("library.npy") == folder.read("command.npy"));
        assert!(
            folder.read("library.png") == folder.read("command.png") && json!(levels_db) == summary["png_db"]
        );
        assert!(refusal(image.write_png(output(&folder, "bad.png"), 0, None)).contains("looks (0)"));
        assert!(
            refusal(image.write_png(output(&folder, "bad.png"), 1, Some([3.0, f64::NAN]))).contains("black")
        );

        let mut positions = vec![DVec3::splat(1e5)];
        positions.extend(focuser.point_targets(&grid, 32).unwrap());
        let measures = focuser.measure(&positions, &monitor).unwrap();
        let peaks: Vec<_> =
            summary["points"].as_array().unwrap().iter().map(|point| &point["peak"]).collect();
        assert!(positions.len() == 3 && json!(measures.iter().flatten().collect::<Vec<_>>()) == json!(peaks));
        assert_eq!(json!(*warnings.lock().unwrap()), summary["warnings"]);
        assert!(refusal(focuser.measure(&[DVec3::NAN], &monitor)).contains("finite"));
    }
}

fn an_image_replaces_no_input_and_takes_no_wrong_name() {
    let folder = copy_of("tasks");
    folder.run("rfpc tables.json -o echo.npy");
    let (task, inputs) = (Task::load(folder.path("tables.json")).unwrap(), ["echo.npy", "targets.npy"]);
    let before = inputs.map(|name| folder.read(name));
    let focuser = Focuser::open(&task, folder.path("echo.npy"), &Backend::Cpu, &Settings::default()).unwrap();
    let grid = focuser.grid(Some(Extent::new([-9.0, 9.0], [-9.0, 9.0])), Some(1.0), None).unwrap();
    let image = focuser.image(&grid, &Monitor::default()).unwrap();
    for name in inputs {
        assert!(refusal(image.write_npy(output(&folder, name))).contains("cannot be the output"));
        assert!(refusal(image.write_png(output(&folder, name), 1, None)).contains("cannot be the output"));
    }
    assert!(before == inputs.map(|name| folder.read(name)));
    assert!(refusal(image.write_npy(output(&folder, "image.png"))).contains("must end in .npy"));
    assert!(refusal(image.write_png(output(&folder, "image.npy"), 1, None)).contains("must end in .png"));
    assert!(refusal(task.write_track(output(&folder, "track.npy"))).contains("must end in .csv"));
    image.write_npy(output(&folder, "IMAGE.NPY")).unwrap();
}

fn focusing_reports_its_progress_and_can_be_cancelled(backend: &Backend) {
    let line = Line::centred_on([-4000.0, 0.0, 3000.0], [0.0, 100.0, 0.0]);
    let task = start().path(line, 1000, 500.0).targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap();
    let echo = simulate(&task, backend, &Options::default()).unwrap();
    let focuser = Focuser::new(&task, &echo, backend, &Settings::default()).unwrap();
    let grid = focuser.grid(Some(Extent::new([-9.0, 9.0], [-9.0, 9.0])), Some(0.5), None).unwrap();
    let follow = |cancel_at: u64| {
        let (monitor, reports) = cancelling_at(cancel_at);
        (focuser.image(&grid, &monitor), reports.lock().unwrap().clone())
    };
    let (image, reports) = follow(u64::MAX);
    assert!(image.is_ok() && reports.is_sorted() && reports.len() > 3);
    assert_eq!((reports[0], reports[reports.len() - 1]), ((0, 1000), (1000, 1000)));
    let (image, reports) = follow(1);
    assert!(matches!(image, Err(Error::Cancelled)) && reports.len() == 2);
}

fn starters_tracks_and_scatterers_are_the_commands() {
    let folder = copy_of("tasks");
    folder.run("init points command");
    for path in Starter::Points.write(folder.path("library")).unwrap() {
        let name = path.file_name().unwrap().display();
        assert!(folder.read(&format!("library/{name}")) == folder.read(&format!("command/{name}")), "{name}");
    }
    assert_eq!(folder.run("schema").stdout, (Task::schema() + "\n").as_bytes());

    let task = Task::load(folder.path("dated.json")).unwrap();
    assert_eq!(folder.json("track dated.json -o command.csv")["epoch"], "2025-06-01T19:00:58.5Z");
    task.write_track(output(&folder, "library.csv")).unwrap();
    assert!(folder.read("library.csv") == folder.read("command.csv"));
    assert!(
        refusal(task.write_scatterers(output(&folder, "none.npy"), 0, &Monitor::default()))
            .contains("no `terrain`")
    );

    let (task, monitor) = (Task::load(folder.path("terrain.json")).unwrap(), Monitor::default());
    let summary = folder.json("scene terrain.json -o command.npy --pulse 3");
    assert_eq!(
        summary["scatterers"],
        task.write_scatterers(output(&folder, "library.npy"), 3, &monitor).unwrap()
    );
    assert!(
        folder.read("library.npy") == folder.read("command.npy")
            && summary["cells"] == task.scatterer_count()
    );
    monitor.cancel();
    let cancelled = task.write_scatterers(output(&folder, "none.npy"), 3, &monitor);
    assert!(matches!(cancelled, Err(Error::Cancelled)) && !folder.path("none.npy").exists());

    // A table of scatterers must not replace a table that the task reads.
    let text = String::from_utf8(folder.read("terrain.json")).unwrap();
    folder.write("both.json", text.replace(r#""targets": ["#, r#""targets": [{"file": "targets.npy"}, "#));
    folder.fails("scene both.json -o targets.npy", 2, &["the task reads this file"]);
}

fn simulate_is_another_name_for_rfpc() {
    let folder = copy_of("tasks");
    folder.run("rfpc line.json -o first.npy");
    folder.run("simulate line.json -o second.npy");
    assert!(folder.read("first.npy") == folder.read("second.npy"));
    let help = String::from_utf8(folder.run("--help").stdout).unwrap();
    assert!(help.contains("range-frequency pulse coherence") && help.contains("simulate"), "{help}");
}
