//! Jacobi sweeps through the library: the reference's bits, on every backend.

use crate::reference::heat as reference;
use crate::suite::Suite;
use fastrand::Rng;
use radiant::heat::{Pipe, Plate, Relaxation, Temperatures};
use radiant::{Backend, Error};

pub fn register(suite: &mut Suite) {
    suite.both(small_plates_are_exact);
    suite.both(random_plates_are_exact);
    suite.both(ragged_tiles_are_exact);
    suite.both(subnormal_and_huge_temperatures_are_exact);
    suite.both(a_changing_plate_is_exact);
    suite.gpu(long_runs_match_the_cpu);
    suite.both(wrong_temperatures_and_sizes_are_refused);
}

#[track_caller]
fn assert_same_bits(relaxation: &Relaxation, expected: &[f32]) {
    let (plate, found) = (relaxation.plate(), relaxation.temperatures().unwrap());
    assert_eq!(found.len(), expected.len());
    if let Some(i) = (0..found.len()).find(|&i| found[i].to_bits() != expected[i].to_bits()) {
        let (column, row, sweeps) = (i % plate.width(), i / plate.width(), relaxation.sweeps());
        panic!(
            "({column}, {row}) is {:e}, not {:e}, after {sweeps} sweeps of {plate:?}",
            found[i], expected[i]
        );
    }
}

/// Sweeps from `start` by each of `counts` in turn.
#[track_caller]
fn compare(backend: &Backend, plate: &Plate, start: Option<Vec<f32>>, counts: &[u64]) {
    let mut relaxation = Relaxation::new(plate, backend).unwrap();
    if let Some(start) = &start {
        relaxation.set_temperatures(start).unwrap();
    }
    let mut expected = start.unwrap_or_else(|| reference::start(plate));
    for &count in counts {
        relaxation.sweep(count).unwrap();
        expected = reference::sweep(plate, expected, count);
        assert_same_bits(&relaxation, &expected);
    }
}

/// Unlike a uniform start, this shows a wrong neighbour anywhere.
fn noise(plate: &Plate, rng: &mut Rng, size: f32) -> Option<Vec<f32>> {
    Some((0..plate.width() * plate.height()).map(|_| size * (2.0 * rng.f32() - 1.0)).collect())
}

fn random_plate(rng: &mut Rng, width: usize, height: usize) -> Plate {
    let mut around = |side: usize| f64::from(rng.i32(-40..2 * side as i32 + 40)) / 2.0;
    let pipe = Pipe { x: around(width), y: around(height), radius: around(width.min(height) / 2).abs() };
    let [source, air, ground] = [(); 3].map(|()| 600.0 * rng.f32() - 300.0);
    let plate = Plate::new(width, height).unwrap().with_chamfer(rng.i32(-20..width as i32 / 2 + 5));
    plate.with_pipe(pipe).unwrap().with_temperatures(Temperatures { source, air, ground }).unwrap()
}

fn small_plates_are_exact(backend: &Backend) {
    for (width, height) in [(3, 3), (4, 3), (3, 9), (5, 5), (9, 4), (33, 31)] {
        for chamfer in [i32::MIN, 0, 3, 150, i32::MAX] {
            compare(backend, &Plate::new(width, height).unwrap().with_chamfer(chamfer), None, &[0, 1, 1, 5]);
        }
    }
}

fn random_plates_are_exact(backend: &Backend) {
    let mut rng = Rng::with_seed(1);
    for _ in 0..25 {
        let (width, height) = (rng.usize(3..300), rng.usize(3..200));
        let plate = random_plate(&mut rng, width, height);
        compare(backend, &plate, noise(&plate, &mut rng, 100.0), &[rng.u64(1..40), rng.u64(1..10)]);
    }
}

/// The last sizes have more tiles than any card has multiprocessors, and so take the tiled kernel.
fn ragged_tiles_are_exact(backend: &Backend) {
    let mut rng = Rng::with_seed(2);
    for (width, height) in [(128, 48), (129, 49), (241, 193), (7, 30_001), (30_001, 5), (1301, 1203)] {
        let plate = random_plate(&mut rng, width, height);
        compare(backend, &plate, noise(&plate, &mut rng, 100.0), &[41]);
    }
}

/// The tiled kernel leaves out the factor 0.25 only where no bit depends on it.
fn subnormal_and_huge_temperatures_are_exact(backend: &Backend) {
    let mut rng = Rng::with_seed(3);
    let temperatures = Temperatures { source: 1e12, air: 0.0, ground: -1e-36 };
    for (width, height) in [(150, 90), (7001, 401)] {
        let plate =
            Plate::new(width, height).unwrap().with_chamfer(0).with_temperatures(temperatures).unwrap();
        let plate = plate.with_pipe(Pipe { radius: 9.0, ..plate.pipe() }).unwrap();
        // Each sixth of the width has its own size of numbers.
        let size = |i: usize| [0.0, 1e12, 1e-22, 1e-29, 1e-37, 1.0][i % width * 6 / width];
        let start =
            noise(&plate, &mut rng, 1.0).map(|cells| (0..).zip(cells).map(|(i, t)| t * size(i)).collect());
        compare(backend, &plate, start, &[21]);
    }
}

fn a_changing_plate_is_exact(backend: &Backend) {
    let mut rng = Rng::with_seed(4);
    let mut relaxation = Relaxation::new(&random_plate(&mut rng, 211, 97), backend).unwrap();
    let mut expected = reference::start(relaxation.plate());
    for step in 0..6 {
        let plate = random_plate(&mut rng, 211, 97);
        relaxation.set_plate(&plate).unwrap();
        if step == 3 {
            relaxation.reset().unwrap();
            expected = reference::start(&plate);
        }
        relaxation.sweep(25).unwrap();
        expected = reference::sweep(&plate, expected, 25);
        assert_same_bits(&relaxation, &expected);
    }
    assert_eq!(relaxation.sweeps(), 75);
}

/// Thousands of exchanges between tiles, across more than one launch.
fn long_runs_match_the_cpu(device: &radiant::cuda::Device) {
    let plate = Plate::new(643, 637).unwrap();
    let [on_cpu, on_gpu] = [Backend::Cpu, Backend::Gpu(device.clone())].map(|backend| {
        let mut relaxation = Relaxation::new(&plate, &backend).unwrap();
        relaxation.sweep(20_003).unwrap();
        relaxation
    });
    assert_same_bits(&on_gpu, &on_cpu.temperatures().unwrap());
}

fn wrong_temperatures_and_sizes_are_refused(backend: &Backend) {
    let mut relaxation = Relaxation::new(&Plate::new(3, 3).unwrap(), backend).unwrap();
    for cells in [&[0.0; 8][..], &[f32::NAN; 9], &[1e13; 9]] {
        assert!(matches!(relaxation.set_temperatures(cells), Err(Error::Input(_))));
    }
    assert!(matches!(relaxation.set_plate(&Plate::new(3, 4).unwrap()), Err(Error::Input(_))));
    assert_same_bits(&relaxation, &[70.0; 9]);
}
