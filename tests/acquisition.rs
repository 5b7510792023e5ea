//! Two antennas, the time of flight and targets that move: every way of summing against the reference, and a
//! hunt for tasks on which one is wrong.

use crate::butterfly::{decades, hunt};
use crate::echo_case::{antenna, builder, pointing, target};
use crate::echo_interpolation::random_case;
use crate::echo_scenes::*;
use crate::reference::acquisition::{Acquisition, Body, Receiver};
use crate::reference::echo::{Beam, Case, LIGHT, V};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::rfpc::{self, Channel, Circle, Group, Method, Motion, Pulse, Simulator, Task, Timing};
use radiant::{Backend, Complex32, DVec3};

pub fn register(suite: &mut Suite) {
    suite.both(receivers_are_offset_or_far_or_still);
    suite.both(each_antenna_has_its_own_beam);
    suite.both(an_unsigned_aperture_is_not_interpolated_across_a_null);
    suite.both(the_receiver_flies_on);
    suite.both(a_receiver_on_a_path_follows_the_path_itself);
    suite.both(targets_have_velocities);
    suite.both(bodies_move_and_spin);
    suite.both(random_acquisitions_are_accurate);
    suite.both(a_steep_sinc_keeps_a_tight_tolerance);
    suite.both(random_motions_are_accurate);
}

pub fn task(of: &Acquisition) -> Task {
    let Acquisition { case, receiver, .. } = of;
    let pulses = |rows: &[(V, [V; 3])]| {
        let pulse = |(&(at, axes), &time_s): (&(V, [V; 3]), _)| {
            Pulse::at(at).with_axes(axes.map(DVec3::from)).with_time_s(time_s)
        };
        Vec::from_iter(rows.iter().zip(&of.times).map(pulse))
    };
    let with_sign = |beam: &Beam, cutoff_db| match (antenna(beam, cutoff_db), beam) {
        (antenna, Beam::Aperture { .. }) if of.signed => antenna.with_signed_sidelobes(),
        (antenna, _) => antenna,
    };
    let mut group = Group::new(Vec::from_iter(case.targets.iter().map(target)));
    if !of.velocities.is_empty() {
        group = group.with_velocities(of.velocities.clone());
    }
    if let Some(Body { pivot, velocity, spin }) = of.body {
        group = group.with_motion(Motion::steady(velocity, spin.map(f64::to_degrees)).about(pivot));
    }
    let mut channel = Channel::new("only").with_offset_m(receiver.offset);
    channel = receiver.pulses.iter().fold(channel, |channel, rows| channel.with_pulses(pulses(rows)));
    channel = receiver
        .beam
        .iter()
        .fold(channel, |channel, beam| channel.with_antenna(with_sign(beam, case.cutoff_db)));
    let timing = if of.continuous { Timing::Continuous } else { Timing::StopAndGo };
    let builder = builder(case).pulses(pulses(&case.pulses)).group(group).channel(channel).timing(timing);
    case.beam
        .iter()
        .fold(builder, |builder, beam| builder.antenna(with_sign(beam, case.cutoff_db)))
        .build()
        .unwrap()
}

/// Holds the direct method, the NUFFT and the butterfly against the reference: at some even pulses, and at those
/// where each is farthest from the direct method. Returns the share of the pairs that butterflies interpolated.
#[track_caller]
fn assert_all_accurate(backend: &Backend, of: &Acquisition, tolerance: f64) -> f64 {
    let (task, count, len) = (task(of), of.times.len(), of.case.freq_count);
    let direct = rfpc::simulate(&task, backend, &options(Method::Direct, 1e-6)).unwrap();
    let check = |way: &str, echo: &[Complex32], pulses: &[usize], tolerance: f64| {
        for &pulse in pulses {
            let error = of.pulse(pulse).error(&echo[pulse * len..][..len]);
            assert!(
                error < tolerance,
                "{way}: pulse {pulse} is off by {error:.2e}, with the tolerance {tolerance:e}"
            );
        }
    };
    check("direct", &direct, &[0, count / 3, count - 2, count - 1], 1e-6);
    let worst = |echo: &[Complex32]| {
        let squares =
            |row: &mut dyn Iterator<Item = Complex32>| row.map(|z| f64::from(z.norm()).powi(2)).sum::<f64>();
        let distance = |(found, direct): (&[Complex32], &[Complex32])| {
            squares(&mut found.iter().zip(direct).map(|(a, b)| a - b))
                / (squares(&mut direct.iter().copied()) + 1e-300)
        };
        let mut pulses = Vec::from_iter(echo.chunks(len).zip(direct.chunks(len)).map(distance).enumerate());
        pulses.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        Vec::from_iter(pulses.iter().take(6).map(|&(pulse, _)| pulse))
    };
    let options = options(Method::Fast, tolerance);
    let mut pairwise = Simulator::new(&task, backend, &options).unwrap();
    pairwise.evaluate_every_pair();
    let some = rows(&mut pairwise, &[0, count.min(70)]);
    check("NUFFT", &some, &worst(&some), tolerance);

    let mut simulator = Simulator::favouring_butterflies(&task, backend, &options).unwrap();
    simulator.keep_samples(4);
    let echo = rows(&mut simulator, &[0, count]);
    check("butterfly", &echo, &worst(&echo), tolerance);
    // Four samples may be some times worse than the mean, and a wrong formula would be far worse.
    let verified = simulator.verify().unwrap().unwrap().worst_error;
    assert!(verified < 10.0 * tolerance, "{verified:e}");
    let live = of.case.targets.iter().filter(|target| target.surface.is_none_or(|(_, class)| class != 3));
    simulator.work().interpolated_pairs as f64 / (count * live.count()) as f64
}

/// A receiver on a track, which points at the origin.
fn on(track: impl Iterator<Item = DVec3>) -> Receiver {
    let pulses = track.map(|at| (at.into(), pointing(at, DVec3::ZERO, DVec3::Y))).collect();
    Receiver { pulses: Some(pulses), ..Receiver::default() }
}

/// A spotlight from orbit, at 7 km/s.
fn from_orbit(targets: usize) -> Acquisition {
    Acquisition::of(spotlight(orbit(400), 24, targets), 3500.0)
}

fn receivers_are_offset_or_far_or_still(backend: &Backend) {
    let plain = from_orbit(600);
    let receivers = [
        Receiver { offset: DVec3::new(1.5, -0.2, 0.1), ..Receiver::default() },
        on(orbit(400).map(|at| DVec3::new(-0.3 * at.x, 2e5 - at.y, at.z))),
        on(std::iter::repeat_n(DVec3::new(900.0, 2e3, 1500.0), 400)),
    ];
    for (i, receiver) in receivers.into_iter().enumerate() {
        let mut of = Acquisition { receiver, ..plain.clone() };
        of.case.field = i != 1;
        assert!(assert_all_accurate(backend, &of, 1e-5) > 0.9, "receiver {i}");
        // The gate cuts the scene in two, by the half path.
        let ends = [&of.case.pulses, of.receiver.pulses.as_ref().unwrap_or(&of.case.pulses)];
        let half_path = ends.map(|rows| DVec3::from(rows[200].0).length()).iter().sum::<f64>() / 2.0;
        (of.case.gate, of.case.reference) = ([half_path - 20.0, half_path + 500.0], Ok(half_path));
        // The second receiver's ranges walk so far that a long subaperture may find no target that stays inside.
        let share = assert_all_accurate(backend, &of, 1e-5);
        assert!(share < 0.9 && (share > 0.2 || i == 1), "receiver {i}: {share}");
    }
}

fn each_antenna_has_its_own_beam(backend: &Backend) {
    let mut plain = from_orbit(400);
    // A table is smooth only within a cell, away from the boresight.
    plain
        .case
        .pulses
        .iter_mut()
        .for_each(|(at, axes)| *axes = pointing((*at).into(), DVec3::new(-2e3, 700.0, 0.0), DVec3::Y));
    let [aperture, sinc, table, tables] = beams(0.006).map(Some);
    let pairs = [
        (&aperture, &None),
        (&aperture, &sinc),
        (&None, &aperture),
        (&tables, &None),
        (&sinc, &table),
        (&table, &tables),
    ];
    for (i, (sending, receiving)) in pairs.into_iter().enumerate() {
        let receiver =
            Receiver { offset: DVec3::new(200.0, 90.0, 0.0), beam: receiving.clone(), pulses: None };
        let mut of = Acquisition { receiver, continuous: i % 2 == 1, ..plain.clone() };
        (of.case.beam, of.case.field, of.case.cutoff_db) =
            (sending.clone(), i != 4, (i < 2).then_some(-40.0));
        assert!(assert_all_accurate(backend, &of, 1e-5) > 0.3, "pair {i}");
    }
}

fn an_unsigned_aperture_is_not_interpolated_across_a_null(backend: &Backend) {
    let mut of = Acquisition::of(spotlight(flight(1200, 0.3), 24, 1100), 1000.0);
    let axes = of.case.pulses[600].1;
    of.case.pulses.iter_mut().for_each(|pulse| pulse.1 = axes);
    of.case.beam = Some(Beam::Aperture { length: 1.0, height: 0.2 });
    of.receiver =
        Receiver { offset: DVec3::X, beam: Some(Beam::Aperture { length: 0.6, height: 0.2 }), pulses: None };
    let unsigned = assert_all_accurate(backend, &of, 1e-5);
    let signed = assert_all_accurate(backend, &Acquisition { signed: true, ..of }, 1e-5);
    assert!(unsigned < 0.95 && signed > 0.99, "{unsigned}, {signed}");
}

fn the_receiver_flies_on(backend: &Backend) {
    let plain = Acquisition { continuous: true, ..from_orbit(600) };
    assert!(assert_all_accurate(backend, &plain, 3e-6) > 0.9);
    // Looking far ahead, the range rate is most of the speed.
    let ahead = |at: DVec3| at - 8e5 * DVec3::Y;
    let mut squinted = Acquisition { case: spotlight(orbit(400).map(ahead), 24, 600), ..plain.clone() };
    squinted.case.beam = Some(Beam::Aperture { length: 5.0, height: 1.0 });
    assert!(assert_all_accurate(backend, &squinted, 1e-5) > 0.9);

    // A wide scene, whose echoes arrive over a good part of the time between two pulses.
    let mut wide = plain.clone();
    wide.case.targets = clutter(&mut Rng::with_seed(1), 200, 4e4);
    assert_all_accurate(backend, &wide, 1e-5);

    let still = rfpc::simulate(&task(&from_orbit(600)), backend, &Default::default()).unwrap();
    assert!(plain.pulse(7).error(&still[7 * 24..][..24]) > 0.1);
}

fn a_receiver_on_a_path_follows_the_path_itself(backend: &Backend) {
    // So few pulses on so tight a circle that no parabola through them would do.
    let (radius, speed, prf) = (2e3, 300.0, 2.0);
    let at = |time: f64| {
        DVec3::new(radius * (speed * time / radius).cos(), radius * (speed * time / radius).sin(), 3e4)
    };
    let of = Acquisition {
        continuous: true,
        ..Acquisition::of(spotlight((0..9).map(|i| at(f64::from(i) / prf)), 16, 50), prf)
    };
    let builder = builder(&of.case).targets(Vec::from_iter(of.case.targets.iter().map(target)));
    let task = builder
        .path(Circle::new([0.0, 0.0, 3e4], radius, speed), 9, prf)
        .timing(Timing::Continuous)
        .build()
        .unwrap();
    let echo = rfpc::simulate(&task, backend, &Default::default()).unwrap();
    for (pulse, row) in echo.chunks(16).enumerate() {
        let error =
            of.pulse_with(pulse, of.case.pulses[pulse], |after| at(of.times[pulse] + after)).error(row);
        assert!(error < 2e-6, "pulse {pulse}: {error:e}");
    }
}

fn targets_have_velocities(backend: &Backend) {
    let rng = &mut Rng::with_seed(2);
    let velocities = Vec::from_iter((0..300).map(|i| in_cube(rng) * if i % 3 == 0 { 0.0 } else { 300.0 }));
    let mut of = Acquisition { velocities, ..from_orbit(300) };
    of.case.gate = [6.99e5, 6.9973e5];
    of.case.beam = Some(Beam::Aperture { length: 150.0, height: 1.0 });
    for continuous in [false, true] {
        assert_all_accurate(backend, &Acquisition { continuous, ..of.clone() }, 1e-5);
    }
    of.receiver = on(std::iter::repeat_n(DVec3::new(0.0, 4e5, 5.7e5), 400));
    assert_all_accurate(backend, &Acquisition { continuous: true, ..of }, 1e-6);
}

fn bodies_move_and_spin(backend: &Backend) {
    let body = Body {
        pivot: DVec3::new(20.0, -5.0, 3.0),
        velocity: DVec3::new(40.0, 7.0, -1.0),
        spin: DVec3::new(0.002, 0.001, 0.01),
    };
    let mut of = Acquisition { body: Some(body), ..from_orbit(500) };
    of.case.beam = Some(Beam::Aperture { length: 50.0, height: 1.0 });
    assert!(assert_all_accurate(backend, &of, 1e-5) > 0.9);
    of.receiver.offset = DVec3::new(3.0, 100.0, 0.0);
    assert!(assert_all_accurate(backend, &of, 1e-5) > 0.9);

    // A satellite that tumbles, with parts that move, from a radar on the ground.
    let body =
        Body { pivot: DVec3::X, velocity: DVec3::new(7e3, 2e3, 0.0), spin: DVec3::new(3.0, -1.0, 2.0) };
    let mut of =
        Acquisition::of(spotlight(std::iter::repeat_n(DVec3::new(-5e5, 0.0, 7e5), 40), 24, 300), 100.0);
    (of.body, of.continuous, of.velocities) =
        (Some(body), true, Vec::from_iter((0..300).map(|i| DVec3::Z * f64::from(i % 2))));
    assert_all_accurate(backend, &of, 1e-5);
}

/// A random case of one antenna, flown at a random speed, with or without a second.
fn random_acquisition(rng: &mut Rng, targets: usize) -> Acquisition {
    let mut case: Case = random_case(rng, targets);
    case.pulses.truncate(rng.usize(300..800));
    let ends = [0, case.pulses.len() - 1].map(|pulse| DVec3::from(case.pulses[pulse].0));
    let (count, range, length) = (case.pulses.len(), ends[0].length(), ends[0].distance(ends[1]));
    // An aircraft is slow, and neither sends its pulses more often than its echoes come back allows thirty times.
    let prf = (count as f64 * (range / 100.0).min(8e3) * decades(rng, -1.0, 0.0) / length)
        .min(30.0 * LIGHT / range);
    let jitter_m = (LIGHT / case.start_hz * decades(rng, -9.0, -2.0)).min(0.1 * length / count as f64);
    case.pulses.iter_mut().for_each(|(at, _)| *at = (DVec3::from(*at) + jitter_m * in_cube(rng)).into());
    let mut of = Acquisition { continuous: rng.bool(), signed: rng.bool(), ..Acquisition::of(case, prf) };
    match rng.u8(..4) {
        0 => of.continuous = true,
        1 => of.receiver.offset = in_cube(rng) * range * decades(rng, -6.0, -2.0),
        _ => {
            let middle = (in_cube(rng) + 1.3 * DVec3::Z).normalize() * range * decades(rng, -0.7, 0.3);
            let along = in_cube(rng).with_z(0.0) * length * f64::from(rng.u8(..3));
            of.receiver = on((0..count)
                .map(|i| middle + along * (i as f64 / count as f64 - 0.5) + jitter_m * in_cube(rng)));
            let shift = (middle.length() - range) / 2.0;
            of.case.gate = of.case.gate.map(|end| (end + shift).max(0.0));
        }
    }
    if of.receiver.pulses.is_some() || (of.receiver.offset != DVec3::ZERO && rng.bool()) {
        let width_rad = decades(rng, -2.0, -0.5) * 0.03 * of.case.start_hz / LIGHT;
        of.receiver.beam =
            (of.case.beam.is_some() || rng.bool()).then(|| beams(width_rad.min(0.3))[rng.usize(..4)].clone());
    }
    of
}

fn random_acquisitions_are_accurate(backend: &Backend) {
    // Two antennas leave fewer targets smooth than one does, most of all over a card's long subapertures.
    hunt(12, 0.3, |rng, tolerance| assert_all_accurate(backend, &random_acquisition(rng, 500), tolerance));
}

/// Interpolation magnifies the rounding of this case's gain, at the peak of the receiver's sinc.
fn a_steep_sinc_keeps_a_tight_tolerance(backend: &Backend) {
    let rng = &mut Rng::with_seed(93);
    rng.usize(..4);
    let of = random_acquisition(rng, 500);
    assert!(matches!(of.receiver.beam, Some(Beam::Sinc { .. })));
    assert!(assert_all_accurate(backend, &of, 3e-6) == 0.0 && assert_all_accurate(backend, &of, 5e-6) > 0.5);
}

fn random_motions_are_accurate(backend: &Backend) {
    hunt(8, 0.3, |rng, tolerance| {
        let mut of = random_acquisition(rng, 500);
        let (duration, wavelength) = (of.times[of.times.len() - 1], LIGHT / of.case.start_hz);
        let size =
            of.case.targets.iter().map(|target| DVec3::from(target.position).length()).fold(0.0, f64::max);
        let speed = (wavelength * decades(rng, 0.0, 2.0) / duration).min(1e3);
        if rng.u8(..4) > 0 {
            of.body = Some(Body {
                pivot: size * in_cube(rng),
                velocity: speed * in_cube(rng),
                spin: speed / size * in_cube(rng),
            });
            of.continuous &= rng.u8(..3) == 0;
        }
        if of.body.is_none() || rng.u8(..3) == 0 {
            of.velocities = (0..500).map(|_| in_cube(rng) * speed * f64::from(rng.u8(..8) == 0)).collect();
        }
        assert_all_accurate(backend, &of, tolerance)
    });
}
