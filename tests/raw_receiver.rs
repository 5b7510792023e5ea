//! The noise and the ADC of raw samples, their keys in a task file, and what is refused.

use crate::closed_forms::assert_near;
use crate::command::Folder;
use crate::interfere::read_npy;
use crate::library::refusal;
use crate::raw_scenes::*;
use crate::reference::echo::LIGHT;
use crate::reference::raw::{Point, Scene};
use crate::suite::Suite;
use radiant::rfpc::{
    Adc, Amplitude, Channel, Line, Noise, Options, Simulator, Sweep, Target, Task, Waveform, simulate,
};
use radiant::{Backend, Complex32, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_file_and_the_builder_give_the_same_samples);
    suite.plain(a_window_holds_the_whole_echoes_of_its_swath);
    suite.plain(noise_is_white_at_the_sample_rate_and_absent_from_gaps);
    suite.plain(an_adc_rounds_to_its_levels_and_counts_what_it_clips);
    suite.plain(the_default_full_scale_suits_the_echo);
    suite.plain(clipping_earns_a_warning_whose_advice_works);
    suite.plain(bad_waveforms_are_refused_with_advice_that_works);
    suite.plain(a_description_replaces_no_task_and_tells_of_another);
    suite.plain(scenes_past_a_limit_are_refused);
}

/// An aircraft with a chirp, 5 km from one point.
pub fn file() -> Value {
    json!({
        "radar": {
            "waveform": "up-chirp", "centre_freq_hz": 9.6e9, "bandwidth_hz": 5e7, "pulse_length_s": 4e-6,
            "sample_rate_hz": 6e7, "power_w": 100
        },
        "range": { "near_m": 4900, "far_m": 5100 },
        "pulses": { "line": { "middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0] }, "count": 40, "prf_hz": 500 },
        "targets": [{ "points": [{ "x": 4, "y": 3, "z": 0, "rcs_m2": 10 }] }],
    })
}

/// The file with some of its values replaced. A null removes its key.
fn changed(changes: &[(&str, Value)]) -> Value {
    let mut task = file();
    for (path, value) in changes {
        let (parent, key) = path.rsplit_once('/').unwrap();
        let parent = task.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        if value.is_null() {
            parent.remove(key)
        } else {
            parent.insert(key.into(), value.clone())
        };
    }
    task
}

fn load(task: &Value) -> radiant::Result<Task> {
    Task::from_json(&task.to_string(), ".")
}

fn samples(task: &Task) -> Vec<Complex32> {
    simulate(task, &Backend::Cpu, &Options::default()).unwrap()
}

fn power(samples: impl IntoIterator<Item = Complex32>) -> f64 {
    let powers = Vec::from_iter(samples.into_iter().map(|sample| f64::from(sample.norm()).powi(2)));
    powers.iter().sum::<f64>() / powers.len() as f64
}

fn a_file_and_the_builder_give_the_same_samples() {
    let chirp = Waveform::new(Sweep::DownChirp, 9.6e9, 5e7, 4e-6, 6e7).with_power_w(100.0);
    let built = Task::raw_builder(
        chirp.with_adc(Adc::new(6)).with_motion_tolerance(1e-3),
        4900.0..=5100.0,
        DVec3::ZERO,
    )
    .path(Line::centred_on([-4000.0, 0.0, 3000.0], [0.0, 100.0, 0.0]), 40, 500.0)
    .targets([Target::point([4.0, 3.0, 0.0], 10.0)])
    .noise(Noise::from_temperature(500.0, 4e-6).with_seed(2))
    .build()
    .unwrap();
    let read = load(&changed(&[
        ("/radar/waveform", json!("down-chirp")),
        ("/radar/adc", json!({ "bits": 6 })),
        ("/radar/motion_tolerance", json!(1e-3)),
        ("/noise", json!({ "temperature_k": 500, "seed": 2 })),
    ]))
    .unwrap();
    assert_eq!(
        (read.waveform(), read.amplitude(), read.warnings()),
        (built.waveform(), Amplitude::Field, &[][..])
    );
    assert!(samples(&read) == samples(&built));
}

fn a_window_holds_the_whole_echoes_of_its_swath() {
    let task = load(&file()).unwrap();
    let (start_s, count) = (task.window_start_s().unwrap(), task.sample_count());
    assert_near("start", start_s, 2.0 * 4900.0 / LIGHT - 2e-6, 1e-15);
    let beyond = (start_s - 2.0 * 5100.0 / LIGHT - 2e-6) * 6e7 + (count - 1) as f64;
    assert!((0.0..1.0).contains(&beyond) && samples(&task).len() == 40 * task.freq_count(), "{beyond}");

    let fmcw = [
        ("/radar/waveform", json!("fmcw")),
        ("/radar/pulse_length_s", json!(2e-3)),
        ("/radar/sample_rate_hz", json!(1e6)),
    ];
    let task = load(&changed(&[&fmcw[..], &[("/range", Value::Null)]].concat())).unwrap();
    assert_eq!((task.window_start_s(), task.sample_count()), (Some(-1e-3), 2000));
}

fn noise_is_white_at_the_sample_rate_and_absent_from_gaps() {
    let scene = Scene { times: evenly(60, 10.0 / (1.8e6 / LIGHT + 1.03e-5)), ..satellite(1) };
    let noisy = builder(&scene, waveform(&scene)).noise(Noise::from_temperature(400.0, scene.length));
    let task = noisy.channel(Channel::new("a")).channel(Channel::new("b")).build().unwrap();
    let (all, count) = (samples(&task), task.sample_count());
    let is_blank = |i: usize| scene.is_blank(i / count % 60, i % count);
    assert!(all.iter().enumerate().all(|(i, &sample)| (sample == Complex32::ZERO) == is_blank(i)));

    // The echo is 90 dB weaker.
    let (taken, expected) =
        (|| all.iter().copied().filter(|&sample| sample != Complex32::ZERO), 1.380_649e-23 * 400.0 * 2.4e7);
    assert_near("power", power(taken()) / expected, 1.0, 0.02);
    for lag in [1, 2, count, 60 * count] {
        let correlation: Complex32 =
            all.iter().zip(&all[lag..]).map(|(a, b)| a * b.conj() / expected as f32).sum();
        assert!(correlation.norm() < 4.0 * (all.len() as f32).sqrt(), "{lag}: {correlation}");
    }
}

fn an_adc_rounds_to_its_levels_and_counts_what_it_clips() {
    let scene = Scene { times: evenly(30, 10.0 / (1.8e6 / LIGHT + 1.03e-5)), ..satellite(1) };
    let exact = samples(&task(&scene));
    let full_scale = 1.5 * power(exact.clone()).sqrt() as f32;
    for bits in [1, 3, 16] {
        let adc = Adc::new(bits).with_full_scale(full_scale.into());
        let task = builder(&scene, waveform(&scene).with_adc(adc)).build().unwrap();
        let mut simulator = Simulator::new(&task, &Backend::Cpu, &Options::default()).unwrap();
        let (found, step) =
            (crate::echo_scenes::rows(&mut simulator, &[0, 30]), 2.0 * full_scale / (1 << bits) as f32);
        for (&found, &exact) in found.iter().zip(&exact) {
            assert_eq!(found == Complex32::ZERO, exact == Complex32::ZERO);
            for (found, exact) in
                [(found.re, exact.re), (found.im, exact.im)].into_iter().filter(|&(found, _)| found != 0.0)
            {
                assert!(((found / step).rem_euclid(1.0) - 0.5).abs() < 0.01 && found.abs() < full_scale);
                assert!((found - exact.clamp(-full_scale, full_scale)).abs() <= 0.51 * step);
            }
        }
        let clipped = exact.iter().filter(|sample| sample.re.abs().max(sample.im.abs()) > full_scale).count();
        assert!(clipped > 100 && simulator.work().clipped_samples == clipped as u64, "{clipped}");
    }
}

/// Max's figure for 6 bits is 29.8 dB. A lone chirp's envelope is steady, and the beam leaves some pulses weak.
fn the_default_full_scale_suits_the_echo() {
    let rng = &mut fastrand::Rng::with_seed(5);
    let mut within = |most: f64| most * (2.0 * rng.f64() - 1.0);
    let clutter = Vec::from_iter(
        (0..5000).map(|_| Point { phase: within(3.2), ..Point::at([within(25.0), within(25.0), 0.0]) }),
    );
    let swept = Scene {
        aperture: Some(([0.1, 0.05], abeam(drone(1).transmitter))),
        points: clutter.clone(),
        ..drone(20)
    };
    for (scene, noise_w) in [
        (satellite(8), 0.0),
        (satellite(8), 1e-20),
        (Scene { points: clutter, ..satellite(8) }, 0.0),
        (swept, 0.0),
    ] {
        let with =
            |waveform| samples(&builder(&scene, waveform).noise(Noise::from_power(noise_w)).build().unwrap());
        let (exact, found) = (with(waveform(&scene)), with(waveform(&scene).with_adc(Adc::new(6))));
        let db = 10.0 * (power(exact.clone()) / power(exact.iter().zip(found).map(|(a, b)| a - b))).log10();
        assert!((24.0..32.0).contains(&db), "{db:.1} dB with {} points", scene.points.len());
    }
}

fn clipping_earns_a_warning_whose_advice_works() {
    let folder = Folder::new();
    let run = |adc: Value| {
        folder.write("task.json", changed(&[("/radar/adc", adc)]).to_string());
        folder.json("rfpc task.json --backend cpu")
    };
    let default = run(json!({ "bits": 8 }));
    assert_eq!(
        (&default["samples_clipped"], &default["warnings"], &default["samples"]),
        (&json!(0), &json!([]), &json!(322))
    );
    assert_eq!(read_npy(&folder, "echo.npy").0, [40, 322]);
    let full_scale = default["raw"]["adc"]["full_scale"].as_f64().unwrap();
    let [low, higher] = [0.2, 0.33].map(|share| run(json!({ "bits": 8, "full_scale": share * full_scale })));
    assert!(low["warnings"][0].as_str().unwrap().contains("raise `full_scale`"), "{low}");
    assert!(higher["samples_clipped"].as_u64() < low["samples_clipped"].as_u64());
    let wasted = run(json!({ "bits": 8, "full_scale": 1 }))["warnings"][0].to_string();
    assert!(
        wasted.contains("only the two middle levels") && wasted.contains(&format!("{full_scale:e} suits")),
        "{wasted}"
    );
    assert!(read_npy(&folder, "echo.npy").1.iter().all(|sample| sample.re.abs() == 1.0 / 256.0));
    let printed = String::from_utf8(folder.run("rfpc task.json --backend cpu").stdout).unwrap();
    assert!(printed.contains("40 pulses x 322 samples") && printed.contains("clipped  "), "{printed}");
}

fn bad_waveforms_are_refused_with_advice_that_works() {
    // A fault, the words of its message, and the change that those advise.
    type Change = (&'static str, Value);
    let cases: [(&[Change], &str, &[Change]); 21] = [
        (
            &[("/radar/sample_rate_hz", json!(4e7))],
            "below bandwidth_hz (5e7), so the chirp would alias: give at least 5e7",
            &[("/radar/sample_rate_hz", json!(5e7))],
        ),
        (
            &[("/radar/pulse_length_s", json!(3e-3))],
            "longer than the 2.000000e-3 s from pulse 0 to the next: shorten the pulse, or send far fewer than 333.333 pulses",
            &[("/pulses/prf_hz", json!(100))],
        ),
        (
            &[("/range/far_m", json!(5e6))],
            "may have at most 500000: bring far_m within 1248530 m of near_m",
            &[("/range/far_m", json!(4900 + 1_248_530))],
        ),
        (
            &[("/radar/pulse_length_s", json!(20))],
            "a pulse of pulse_length_s (2e1) has 1200000000 samples",
            &[],
        ),
        (&[("/range/far_m", Value::Null)], "range: a chirp needs `near_m` and `far_m`", &[]),
        (&[("/range", Value::Null)], "range: a chirp needs `near_m` and `far_m`", &[]),
        (&[("/range/far_m", json!(10))], "near_m (4900) must be from 0 up to far_m (10)", &[]),
        (
            &[("/radar/centre_freq_hz", json!(9.6))],
            "must be less than twice centre_freq_hz (9.6e0); all three are in hertz",
            &[],
        ),
        (
            &[("/radar/bandwidth_hz", json!(50))],
            "bandwidth_hz (5e1) is in hertz, and must be at least 250000",
            &[("/radar/bandwidth_hz", json!(2.5e5))],
        ),
        (&[("/radar/bandwidth_hz", Value::Null)], "radar: missing field `bandwidth_hz`", &[]),
        (&[("/radar/waveform", Value::Null)], "`centre_freq_hz` goes with a `waveform`", &[]),
        (&[("/radar/prf_hz", json!(500))], "; `prf_hz` goes in `pulses`", &[("/radar/prf_hz", Value::Null)]),
        (&[("/radar/waveform", json!("lfm"))], "; a linear FM pulse is an `up-chirp`", &[]),
        (
            &[("/noise", json!({ "noise_figure_db": 3 }))],
            "; give `temperature_k`",
            &[("/noise", json!({ "temperature_k": 579 }))],
        ),
        (
            &[("/channels", json!([{ "name": "a", "offset_m": [1, 0, 0] }]))],
            "goes in the channel's `receiver`",
            &[],
        ),
        (&[("/radar/freq_count", json!(8))], "`freq_count` does not go with a `waveform`", &[]),
        (&[("/radar/adc", json!({ "bits": 17 }))], "radar: adc: bits (17) must be from 1 to 16", &[]),
        (
            &[("/noise", json!({ "temperature_k": 300, "pulse_length_s": 1e-5 }))],
            "is not the waveform's (4e-6): leave it out",
            &[("/noise/pulse_length_s", Value::Null)],
        ),
        (
            &[("/pulses", json!({ "points": [{ "x": 0, "y": 0, "z": 5000 }] }))],
            "a waveform needs a `time_s`",
            &[],
        ),
        (
            &[("/targets", json!([{ "nadir": { "rcs_m2": 1, "height_m": 4000 } }]))],
            "nadir: height_m (4000) must be below the antenna, which is at 3000.0 m",
            &[],
        ),
        (
            &[("/radar/waveform", json!("fmcw"))],
            "comes back over half a sweep late. FMCW with this pulse_length_s (4e-6) reaches 299 m",
            &[("/range", json!({ "far_m": 299 }))],
        ),
    ];
    for (fault, words, cure) in cases {
        let message = refusal(load(&changed(fault)));
        assert!(message.contains(words), "{message}");
        assert!(cure.is_empty() || load(&changed(&[fault, cure].concat())).is_ok(), "{words}");
    }
    let folder = Folder::new();
    folder.write("task.json", changed(&[("/radar/sample_rate_hz", json!(4e7))]).to_string());
    folder.fails("rfpc task.json", 2, &["task.json: radar: sample_rate_hz"]);
}

fn a_description_replaces_no_task_and_tells_of_another() {
    let (folder, other) = (Folder::new(), changed(&[("/radar/bandwidth_hz", json!(4e7))]).to_string());
    folder.write("task.json", file().to_string());
    folder.write("other.json", &other);
    folder.fails("rfpc task.json -o raw.npy -o other.json", 2, &["other.json", "it may be a task"]);
    assert!(folder.read("other.json") == other.as_bytes() && !folder.path("raw.npy").exists());
    for task in ["other.json", "task.json"] {
        folder.run(&format!("rfpc {task} -o raw.npy -o raw.json"));
    }
    let [own, other] = ["task", "other"]
        .map(|task| folder.json(&format!("focus {task}.json raw.npy --spacing 2"))["warnings"].to_string());
    assert!(own == "[]" && other.contains("its bandwidth_hz is 50000000"), "{own} {other}");
    folder.fails("rfpc raw.json", 2, &["is not a task"]);
    folder.fails("focus raw.npy task.json", 2, &["raw.npy: a task comes first"]);
}

fn scenes_past_a_limit_are_refused() {
    let plan = |scene: &Scene| Simulator::new(&task(scene), &Backend::Cpu, &Options::default());
    let mut crowded = satellite(100);
    crowded.points = (0..65).map(|order| ambiguous(&crowded, order.into())).collect();
    assert!(refusal(plan(&crowded)).contains("the echoes of at most 64 pulses"));
    crowded.points.pop();
    assert_eq!(plan(&crowded).unwrap().raw_plan().unwrap().orders.len(), 64);

    let mut fast = drone(10);
    fast.points[0].velocity = DVec3::X * 400.0;
    fast.points[1].velocity = DVec3::X * -400.0;
    assert!(refusal(plan(&fast)).contains("32 instants of it cannot follow them"));
    for cured in [Scene { length: 1e-4, ..fast.clone() }, Scene { continuous: false, ..fast }] {
        plan(&cured).unwrap();
    }

    let far = Scene { points: vec![Point::at([4e5, 0.0, 0.0])], ..drone(10) };
    assert!(refusal(plan(&far)).contains("leave out those beyond 299792 m"));
}
