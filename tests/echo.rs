//! Both methods on both backends, against the sum in f64.

use crate::echo_case::{pointing, task};
use crate::echo_scenes::*;
use crate::reference::echo::{Beam, Case, LIGHT, Table, Target};
use crate::suite::Suite;
use fastrand::Rng;
use glam::DMat3;
use radiant::rfpc::{Method, Options, Simulator, simulate};
use radiant::{Backend, DVec3, Error};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(one_point_has_the_textbook_echo);
    suite.both(ragged_sizes);
    suite.both(one_frequency_and_very_many);
    suite.both(far_from_the_reference);
    suite.both(a_bright_point_over_clutter);
    suite.both(one_range_cell_in_phase);
    suite.both(lattices_whose_terms_cancel);
    suite.both(both_laws_and_both_references);
    suite.both(antennas_with_cutoffs_and_skewed_axes);
    suite.both(deep_in_the_sidelobes);
    suite.both(a_null_far_from_the_first_target_of_its_bin);
    suite.both(an_edge_far_from_the_first_target_of_its_bin);
    suite.both(bins_that_span_the_whole_pattern);
    suite.both(gates_and_facets_that_turn_away);
    suite.both(tracks_around_and_through_the_scene);
    suite.both(long_waves_and_short);
    suite.both(the_ends_of_the_tolerance);
    suite.both(more_than_one_chunk);
    suite.both(bits_do_not_depend_on_memory_threads_or_ranges);
    suite.both(a_dark_scene_is_exactly_zero);
    suite.both(impossible_work_is_refused);
    suite.both(verification_measures_the_error);
}

fn point(position: DVec3, size: f64, phase: f64) -> Target {
    Target { position: position.into(), size, phase, surface: None }
}

fn one_point_has_the_textbook_echo(backend: &Backend) {
    // An eighth of a wavelength beyond the reference is a quarter turn back, and half at twice the frequency.
    let mut case = spotlight([DVec3::Z * 1000.0].into_iter(), 2, 0);
    (case.start_hz, case.step_hz, case.reference, case.field) = (LIGHT, LIGHT, Ok(999.875), false);
    case.targets = vec![point(DVec3::ZERO, 3.0, 0.0)];
    for method in [Method::Direct, Method::Fast] {
        let echo = simulate(&task(&case), backend, &options(method, 1e-6)).unwrap();
        let amplitude = (3e3 / (16.0 * PI * PI * 1e12)) as f32;
        assert!((echo[0] / amplitude + radiant::Complex32::I).norm() < 1e-6, "{echo:?}");
        assert!((echo[1] / amplitude + 1.0).norm() < 1e-6, "{echo:?}");
    }
}

fn ragged_sizes(backend: &Backend) {
    for (pulses, freqs, targets) in
        [(1, 2, 1), (3, 33, 129), (67, 1025, 257), (33, 2049, 31), (2, 7, 4099), (4099, 3, 5)]
    {
        assert_both_accurate(backend, &spotlight(orbit(pulses), freqs, targets + 1));
    }
}

fn one_frequency_and_very_many(backend: &Backend) {
    assert_both_accurate(backend, &Case { step_hz: 0.0, ..spotlight(flight(37, 1.0), 1, 700) });
    let mut case = spotlight(orbit(3), 40_001, 0);
    case.targets = clutter(&mut Rng::with_seed(1), 150, 70e3);
    assert_both_accurate(backend, &case);
}

fn far_from_the_reference(backend: &Backend) {
    let mut case = Case { reference: Ok(600e3), ..spotlight(orbit(19), 300, 900) };
    assert_both_accurate(backend, &case);
    // A swath of many periods.
    case.targets = clutter(&mut Rng::with_seed(2), 900, 100e3);
    assert_both_accurate(backend, &case);
}

fn a_bright_point_over_clutter(backend: &Backend) {
    let mut case = spotlight(orbit(21), 256, 3000);
    case.targets.insert(1234, point(DVec3::new(3.0, -40.0, 1.0), 1e8, 0.0));
    assert_both_accurate(backend, &case);
    // Once the point is gated out, the clutter must be as accurate as if it had never been there.
    case.targets[1234].position[0] = 150.0;
    case.gate[1] = DVec3::from(case.pulses[10].0).length() + 65.0;
    assert_both_accurate(backend, &case);
}

fn one_range_cell_in_phase(backend: &Backend) {
    let mut case = spotlight(orbit(5), 64, 0);
    case.targets = vec![point(DVec3::new(7.3, 0.0, 0.0), 1.7, 0.4); 70_001];
    assert_both_accurate(backend, &case);
    for method in [Method::Direct, Method::Fast] {
        assert_accurate(backend, &case, &options(method, 1e-6));
    }
}

fn lattices_whose_terms_cancel(backend: &Backend) {
    // From the first pulse, each column of 300 is in phase.
    let mut case = spotlight([0.0, 37.0].map(|y| DVec3::new(-360e3, y, 600e3)).into_iter(), 32, 0);
    for spacing_m in [0.035, 0.264, 0.2645, 0.265, 1.613] {
        let at = |i: usize| DVec3::new((i % 300) as f64 * spacing_m, (i / 300) as f64 * 0.01, 0.0);
        case.targets = (0..90_000).map(|i| point(at(i), 1.0, 0.0)).collect();
        assert_both_accurate(backend, &case);
    }
}

fn both_laws_and_both_references(backend: &Backend) {
    for field in [false, true] {
        assert_both_accurate(backend, &Case { field, reference: Ok(700e3), ..spotlight(orbit(9), 90, 800) });
        assert_both_accurate(backend, &Case { field, ..spotlight(flight(70, 3.0), 90, 800) });
    }
}

fn antennas_with_cutoffs_and_skewed_axes(backend: &Backend) {
    for (i, beam) in beams(0.015).into_iter().enumerate() {
        let mut case = Case { beam: Some(beam), field: i % 2 == 0, ..spotlight(flight(35, 4.0), 50, 700) };
        let axes = case.pulses[17].1;
        case.pulses.iter_mut().for_each(|pulse| pulse.1 = axes);
        assert_both_accurate(backend, &case);

        let [x, y, z] = axes.map(DVec3::from);
        case.pulses
            .iter_mut()
            .for_each(|pulse| pulse.1 = [3.0 * x + y, 0.5 * y - 0.1 * z, 9.0 * z].map(Into::into));
        assert_both_accurate(backend, &Case { cutoff_db: Some(-6.0), field: !case.field, ..case });
    }
}

fn deep_in_the_sidelobes(backend: &Backend) {
    let beam = Some(Beam::Aperture { length: 3.0, height: 1.0 });
    let mut case = Case { beam, field: false, ..spotlight(flight(40, 150.0), 50, 300) };
    let axes = case.pulses[3].1;
    case.pulses.iter_mut().for_each(|pulse| pulse.1 = axes);
    assert_both_accurate(backend, &case);
    case.targets = vec![point(DVec3::ONE, 1.0, 0.0)];
    assert_both_accurate(backend, &case);
}

/// One pulse, and points of these sizes in these directions of the antenna's axes. They are all at one range,
/// so that they share a bin unless they are far apart along the task's X axis.
fn at_one_range(beam: &Beam, points: impl IntoIterator<Item = (DVec3, f64)>) -> Case {
    let mut case = Case { beam: Some(beam.clone()), field: false, ..spotlight(flight(1, 0.0), 8, 0) };
    let antenna = DVec3::from(case.pulses[0].0);
    case.pulses[0].1 = pointing(antenna, DVec3::new(-4e3, 2e3, 0.0), DVec3::new(1.0, 0.02, 0.0));
    let axes = DMat3::from_cols_array_2d(&case.pulses[0].1);
    let place = |(direction, size): (DVec3, f64)| {
        point(antenna + axes * direction.normalize() * 5e3, size, size.ln())
    };
    case.targets = points.into_iter().map(place).collect();
    case
}

/// The unit direction that has this Y component and no X.
fn elevated(y: f64) -> DVec3 {
    DVec3::new(0.0, y, (1.0 - y * y).sqrt())
}

/// A square aperture whose nulls are 1 / `wavelengths` apart, at the wavelength of [`at_one_range`].
fn square_aperture(wavelengths: f64) -> Beam {
    let Case { start_hz, step_hz, freq_count, .. } = spotlight(flight(1, 0.0), 8, 0);
    let side = wavelengths * LIGHT / (start_hz + step_hz * (freq_count - 1) as f64 / 2.0);
    Beam::Aperture { length: side, height: side }
}

#[track_caller]
fn assert_accurate_at_both_tolerances(backend: &Backend, case: &Case) {
    for tolerance in [1e-5, 1e-6] {
        assert_accurate(backend, case, &options(Method::Fast, tolerance));
    }
}

/// The second target lies beside the fortieth null, and is so large that it still outshines the first.
fn a_null_far_from_the_first_target_of_its_bin(backend: &Backend) {
    for first in [0.3, 38.5, 39.7, 39.99, 40.0001] {
        for to_null in [0.4, -0.03, 1e-3f64] {
            let points = [(first, 1e-15), (40.0 + to_null, to_null.powi(-4))];
            let points = points.map(|(lobes, size)| (elevated(lobes / 3000.0), size));
            assert_accurate_at_both_tolerances(backend, &at_one_range(&square_aperture(3000.0), points));
        }
    }
}

/// The second target lies just to one side of an edge, nearer than its offset in f32 can tell.
fn an_edge_far_from_the_first_target_of_its_bin(backend: &Backend) {
    let flat = Table { theta: [0.0, 2.0], phi: [-30.0, 90.0], gains: vec![vec![1.0; 3]; 3] };
    let (table, edge) = (Beam::Tables([flat.clone(), flat]), 2f64.to_radians().sin());
    let null = 10.02;
    let cutoff_db = Some(40.0 * ((PI * null).sin() / (PI * null)).log10());
    for side in [-1e-8, -3e-10, 3e-10, 1e-8] {
        let first = (DVec3::new(1e-3, 0.02, 1.0), 1.0);
        for second in [elevated(edge + side) + 1e-6 * DVec3::X, DVec3::new(side, 1e-4, 1.0)] {
            assert_accurate_at_both_tolerances(backend, &at_one_range(&table, [first, (second, 1.0)]));
        }
        let beside = [(elevated(0.3), 1.0), (DVec3::new(0.0, 1.0, side), 1.0)];
        assert_accurate_at_both_tolerances(backend, &at_one_range(&square_aperture(0.5), beside));
        let cut = [(elevated(0.005), 1e-15), (elevated(null / 100.0 + side), 1.0)];
        assert_accurate_at_both_tolerances(
            backend,
            &Case { cutoff_db, ..at_one_range(&square_aperture(100.0), cut) },
        );
    }
}

fn bins_that_span_the_whole_pattern(backend: &Backend) {
    let rng = &mut Rng::with_seed(6);
    for beam in beams(0.01).iter().chain(&beams(0.9)) {
        for spread in [0.01, 0.1, 3.0] {
            let ray =
                |_| (in_cube(rng) * DVec3::new(0.01, spread, spread) + DVec3::Z, 1e6f64.powf(rng.f64()));
            let mut case = at_one_range(beam, (0..300).map(ray));
            assert_accurate_at_both_tolerances(backend, &case);
            // These axes are nearly in one plane.
            let [x, y, z] = case.pulses[0].1.map(DVec3::from);
            case.pulses[0].1 = [y + 1e-3 * x, y, z].map(Into::into);
            assert_accurate_at_both_tolerances(backend, &case);
        }
    }
}

fn gates_and_facets_that_turn_away(backend: &Backend) {
    let (mut case, rng) = (spotlight(flight(75, 8.0), 64, 2000), &mut Rng::with_seed(3));
    for (normal, _) in case.targets.iter_mut().filter_map(|target| target.surface.as_mut()) {
        // Grazing, head on, too short to count, or any way at all.
        let choices =
            [DVec3::new(3.0, rng.f64(), 4.0), DVec3::new(-4.0, 0.0, 3.0), DVec3::Z * 1e-3, in_cube(rng)];
        *normal = choices[rng.usize(..4)].into();
    }
    assert_both_accurate(backend, &case);
    for gate in [[4970.0, 5030.0], [5003.0, 5003.2]] {
        assert_both_accurate(backend, &Case { gate, ..case.clone() });
    }
}

fn tracks_around_and_through_the_scene(backend: &Backend) {
    let circle =
        (0..150).map(|i| i as f64 * TAU / 150.0).map(|a| DVec3::new(900.0 * a.cos(), 900.0 * a.sin(), 500.0));
    let through = (0..41).map(|i| DVec3::new(5.0 * i as f64 - 100.0, 1.0, 2.0));
    let rng = &mut Rng::with_seed(4);
    let scattered: Vec<_> = (0..40).map(|_| in_cube(rng) * 3e3).collect();
    for track in [circle.collect(), through.collect(), scattered, vec![DVec3::splat(800.0); 5]] {
        assert_both_accurate(backend, &spotlight(track.into_iter(), 48, 400));
    }
}

fn long_waves_and_short(backend: &Backend) {
    for (start_hz, step_hz) in [(1.0, 1.0), (1e5, 1e6), (3e11, 10.0), (3e11, 1e8)] {
        assert_both_accurate(backend, &Case { start_hz, step_hz, ..spotlight(flight(20, 1.0), 31, 500) });
    }
}

fn the_ends_of_the_tolerance(backend: &Backend) {
    for beam in beams(0.03).into_iter().map(Some).chain([None]) {
        let case = Case { beam, field: false, ..spotlight(flight(20, 1.0), 128, 1500) };
        for (method, tolerance) in [(Method::Direct, 1e-6), (Method::Fast, 1e-6), (Method::Fast, 0.1)] {
            assert_accurate(backend, &case, &options(method, tolerance));
        }
    }
}

/// The smallest budget that a task is accepted with, as its refusal of a smaller one says.
fn least_memory(backend: &Backend, case: &Case, mut options: Options) -> Options {
    options.memory_bytes = Some(1);
    let Err(Error::Input(message)) = Simulator::new(&task(case), backend, &options) else {
        panic!("accepted")
    };
    options.memory_bytes = message.split(' ').find_map(|word| word.parse().ok());
    options
}

fn more_than_one_chunk(backend: &Backend) {
    let count = if matches!(backend, Backend::Cpu) { 1_100_000 } else { 4_300_000 };
    let case = spotlight(orbit(2), 3, count);
    for method in [Method::Direct, Method::Fast] {
        let (ample, tight) = (options(method, 1e-5), least_memory(backend, &case, options(method, 1e-5)));
        assert_accurate(backend, &case, &tight);
        assert!(
            simulate(&task(&case), backend, &tight).unwrap()
                == simulate(&task(&case), backend, &ample).unwrap()
        );
    }
}

fn bits_do_not_depend_on_memory_threads_or_ranges(backend: &Backend) {
    let beam = Some(beams(0.01)[0].clone());
    let case = Case { beam, gate: [4950.0, 5040.0], ..spotlight(flight(70, 5.0), 100, 1500) };
    for method in [Method::Direct, Method::Fast] {
        let (task, options) = (task(&case), options(method, 1e-5));
        let run = |options: &Options, cuts: &[usize]| {
            rows(&mut Simulator::new(&task, backend, options).unwrap(), cuts)
        };
        let echo = run(&options, &[0, 70]);
        assert!(echo == run(&options, &[0, 70]));
        assert!(echo == run(&options, &[0, 1, 18, 18, 69, 70]));
        assert!(echo == run(&least_memory(backend, &case, options), &[0, 70]));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert!(echo == pool.install(|| run(&options, &[0, 70])));
    }
}

fn a_dark_scene_is_exactly_zero(backend: &Backend) {
    let lit = spotlight(flight(5, 1.0), 16, 100);
    let mut behind = Case { beam: Some(beams(0.1)[0].clone()), ..lit.clone() };
    behind.pulses.iter_mut().for_each(|(at, axes)| *axes = pointing(DVec3::ZERO, (*at).into(), DVec3::Y));
    let empty = Case { targets: vec![point(DVec3::ZERO, 0.0, 0.0)], ..lit.clone() };
    for case in [behind, empty, Case { gate: [10.0, 20.0], ..lit }] {
        for method in [Method::Direct, Method::Fast] {
            assert_eq!(assert_accurate(backend, &case, &options(method, 1e-5)).lit_pulses, 0);
        }
    }
}

fn impossible_work_is_refused(backend: &Backend) {
    let refusal = |case: &Case, options: Options| match simulate(&task(case), backend, &options) {
        Err(Error::Input(message)) => message,
        other => panic!("{:?}", other.map(|echo| echo.len())),
    };
    let mut case = spotlight(flight(5, 1.0), 16, 100);
    assert!(refusal(&case, options(Method::Auto, f64::NAN)).contains("tolerance"));
    assert!(
        refusal(&Case { classes: vec![[200.0; 6]; 4], ..case.clone() }, Options::default())
            .contains("classes.0")
    );
    case.targets.push(point(case.pulses[2].0.into(), 1.0, 0.0));
    for method in [Method::Direct, Method::Fast] {
        assert!(refusal(&case, options(method, 1e-5)).contains("lies at the antenna"));
    }
}

/// Verification has formulas of its own, so every law and every kind of antenna is tried.
fn verification_measures_the_error(backend: &Backend) {
    for (i, beam) in beams(0.015).into_iter().map(Some).chain([None]).enumerate() {
        let cutoff_db = beam.as_ref().map(|_| -6.0);
        let plain = Case { beam, field: i % 2 == 0, ..spotlight(flight(20, 4.0), 64, 600) };
        let mut other = Case {
            cutoff_db,
            field: !plain.field,
            reference: Ok(5000.0),
            gate: [4960.0, 5050.0],
            ..plain.clone()
        };
        let [x, y, z] = plain.pulses[7].1.map(DVec3::from);
        other.pulses.iter_mut().for_each(|pulse| pulse.1 = [3.0 * x + y, 0.5 * y, 9.0 * z].map(Into::into));
        for case in [plain, other] {
            let mut simulator = Simulator::new(&task(&case), backend, &options(Method::Fast, 1e-5)).unwrap();
            simulator.keep_samples(600);
            assert_eq!(simulator.verify().unwrap(), None);
            let echo = rows(&mut simulator, &[0, 3, 20]);
            let errors = echo.chunks(64).enumerate().map(|(pulse, row)| case.pulse(pulse, 1).error(row));
            let expected = (errors.map(|error| error * error).sum::<f64>() / 20.0).sqrt();
            let found = simulator.verify().unwrap().unwrap();
            assert!(
                (found.rms_error / expected - 1.0).abs() < 0.3,
                "antenna {i}: {found:?}, and the reference finds {expected:e}"
            );
            assert!(found.samples == 600 && found.worst_error > found.rms_error);
        }
    }
}
