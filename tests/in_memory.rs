//! Tasks with arrays in place of files, and echoes and images that stay where they were made.

use crate::suite::Suite;
use radiant::cuda::{Device, Resident};
use radiant::rfpc::focus::{Focuser, Grid, Reading, Recorded, Recording, Settings, Surface, focus};
use radiant::rfpc::{ComplexArray, Job, Options, Task, TaskDocument, simulate};
use radiant::{Array, Backend, Complex32, Error, Monitor, Numbers};
use serde_json::{Value, json};
use std::sync::Arc;

pub fn register(suite: &mut Suite) {
    suite.plain(an_array_gives_the_echo_of_its_rows);
    suite.plain(numbers_that_cannot_be_read_are_refused);
    suite.both(results_in_memory_are_those_of_the_plain_calls);
    suite.gpu(lanes_that_keep_buffers_give_the_same_bits_side_by_side);
    suite.gpu(results_on_a_card_are_joined_and_sliced);
}

const POINTS: [[f32; 3]; 3] = [[4.0, 3.0, 0.0], [-6.5, 1.25, 0.5], [0.0, -8.0, 2.0]];

fn text(targets: Value, pulses: usize) -> String {
    let line = json!({"middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0]});
    let task = json!({
        "amplitude": "field",
        "radar": {"start_freq_hz": 9.5e9, "step_freq_hz": 2e6, "freq_count": 64},
        "range": {"reference_point": [0, 0, 0]},
        "pulses": {"line": line, "count": pulses, "prf_hz": 100},
        "targets": [targets],
    });
    task.to_string()
}

fn listed(pulses: usize) -> Task {
    let points = POINTS.map(|[x, y, z]| json!({"x": x, "y": y, "z": z}));
    Task::from_json(&text(json!({"points": points}), pulses), "").unwrap()
}

fn of_array(array: Array) -> radiant::Result<Task> {
    Task::read(&TaskDocument::Json(text(json!({"file": "mine"}), 50), [("mine".into(), array)].into()))
}

/// So many of the coordinates, from the first that is given, and `step` apart.
fn numbers(dtype: &str, first: usize, step: usize, len: usize) -> radiant::Result<Numbers> {
    let bytes: Vec<u8> =
        POINTS.as_flattened()[first..].iter().flat_map(|value| value.to_le_bytes()).collect();
    Numbers::new(Arc::new(bytes), dtype, 4 * step, len)
}

fn grid() -> Grid {
    Grid::new([-10.0, 10.0], [-9.0, 9.0], 0.5, Surface::Plane(0.0)).unwrap()
}

/// A task's echo and its image.
fn held(task: &Task, backend: &Backend) -> [ComplexArray; 2] {
    let monitor = Monitor::default();
    let (echo, recording, _) = Job::new(task, backend, [""; 0]).run_in_memory(&monitor).unwrap();
    let focuser = Focuser::of_recording(&recording, backend, &Settings::default()).unwrap();
    [echo, focuser.array(&grid(), None, &monitor).unwrap().0]
}

fn values(arrays: &[ComplexArray; 2]) -> [Vec<Complex32>; 2] {
    arrays.each_ref().map(|array| array.on_host().unwrap().into_owned())
}

fn an_array_gives_the_echo_of_its_rows() {
    let echo = |task: Task| simulate(&task, &Backend::Cpu, &Options::default()).unwrap();
    let column = |(i, name): (usize, &str)| (name.to_owned(), numbers("<f4", i, 3, 3).unwrap());
    let columns = Array::Columns(["x", "y", "z"].into_iter().enumerate().map(column).collect());
    for array in [Array::Rows(numbers("<f4", 0, 1, 9).unwrap(), 3), columns] {
        assert!(echo(of_array(array).unwrap()) == echo(listed(50)));
    }
}

fn numbers_that_cannot_be_read_are_refused() {
    #[track_caller]
    fn refused<T>(outcome: radiant::Result<T>, words: &str) {
        assert!(matches!(outcome, Err(Error::Input(message)) if message.contains(words)), "{words}");
    }
    refused(numbers("<f4", 0, 1, 10), "36 bytes cannot hold 10");
    refused(numbers("<f8", 0, 1, 2), "4 bytes apart");
    refused(of_array(Array::Rows(numbers("<c8", 0, 2, 3).unwrap(), 3)), "is <c8");
    for (len, width) in [(9, 0), (8, 3), (8, 2)] {
        refused(of_array(Array::Rows(numbers("<f4", 0, 1, len).unwrap(), width)), "mine");
    }
}

fn results_in_memory_are_those_of_the_plain_calls(backend: &Backend) {
    let (task, settings) = (listed(50), Settings::default());
    let echo = simulate(&task, backend, &Options::default()).unwrap();
    let image = focus(&task, &echo, &grid(), backend, &settings).unwrap();
    let arrays = held(&task, backend);
    let is_on_card = |array: &ComplexArray| matches!(array, ComplexArray::Card(_));
    assert_eq!(arrays.each_ref().map(is_on_card), [matches!(backend, Backend::Gpu(_)); 2]);
    assert!(values(&arrays) == [echo.clone(), image]);

    // The CPU reads an echo wherever it is.
    let recorded = |shape: [usize; 2]| {
        Recording::of_task(&task, Recorded::Array(arrays[0].clone(), shape.into()), &Reading::default())
    };
    let recording = recorded([50, 64]).unwrap();
    let focuser = Focuser::of_recording(&recording, &Backend::Cpu, &settings).unwrap();
    let (on_cpu, _) = focuser.array(&grid(), None, &Monitor::default()).unwrap();
    assert!(*on_cpu.on_host().unwrap() == focus(&task, &echo, &grid(), &Backend::Cpu, &settings).unwrap());
    assert!(matches!(recorded([64, 50]), Err(Error::Input(_))));
}

/// A buffer that is used again holds another job's values, and none of them may show.
fn lanes_that_keep_buffers_give_the_same_bits_side_by_side(plain: &Device) {
    let tasks = [48, 50, 52, 200].map(listed);
    let expected = tasks.each_ref().map(|task| values(&held(task, &Backend::Gpu(plain.clone()))));
    let device = Device::open(0).unwrap();
    device.keep_buffers();
    std::thread::scope(|scope| {
        for first in 0..tasks.len() {
            let (lane, cases) = (Backend::Gpu(device.lane()), tasks.iter().zip(&expected));
            scope.spawn(move || {
                for (task, expected) in cases.cycle().skip(first).take(12) {
                    assert!(values(&held(task, &lane)) == *expected);
                }
            });
        }
    });
}

fn results_on_a_card_are_joined_and_sliced(device: &Device) {
    // The echo is large enough to come home in pieces.
    let arrays = held(&listed(40_000), &Backend::Gpu(device.clone()));
    let [ComplexArray::Card(echo), ComplexArray::Card(image)] = arrays.clone() else { panic!("on the host") };
    let (both, expected) = (Resident::joined(&[image, echo]).unwrap().unwrap(), values(&arrays));
    drop(arrays);
    assert!(both.to_vec::<Complex32>().unwrap() == [&expected[1][..], &expected[0]].concat());
    assert_eq!(both.slice(16..40).to_vec::<Complex32>().unwrap(), expected[1][2..5]);
}
