//! Scenes for the tests of raw samples, and their tasks.

use crate::reference::echo::LIGHT;
use crate::reference::raw::{Flight, Point, Scene};
use radiant::DVec3;
use radiant::rfpc::{
    Antenna, Beam, Channel, Group, Pulse, Sweep, Target, Task, TaskBuilder, Timing, Waveform,
};

/// Three points that no mirror or turn maps onto each other, within `reach_m` of the origin.
pub fn three_points(reach_m: f64) -> Vec<Point> {
    let point = |([x, y], rcs, phase): ([f64; 2], f64, f64)| Point {
        rcs,
        phase,
        ..Point::at([x * reach_m, y * reach_m, 0.0])
    };
    [([-0.6, -0.3], 1.0, 0.4), ([0.1, 0.9], 4.0, -2.0), ([0.8, -1.0], 2.0, 1.1)].map(point).into()
}

/// So many times at a steady rate, whose middle is 0.
pub fn evenly(count: usize, prf_hz: f64) -> Vec<f64> {
    (0..count).map(|pulse| (pulse as f64 - (count - 1) as f64 / 2.0) / prf_hz).collect()
}

/// An L-band satellite, 900 km from the origin, with ten pulses in flight.
pub fn satellite(pulses: usize) -> Scene {
    let (position, velocity) = (DVec3::new(-5.4e5, 0.0, 7.2e5), DVec3::Y * 7500.0);
    Scene {
        waveform: "up-chirp",
        centre: 1.257e9,
        bandwidth: 2e7,
        length: 2e-5,
        rate: 2.4e7,
        swath: [899e3, 901e3],
        times: evenly(pulses, 1750.0),
        continuous: true,
        transmitter: Flight([position, velocity, DVec3::Z * -8.0]),
        receiver: None,
        aperture: None,
        points: three_points(1200.0),
    }
}

/// An X-band drone, 100 m from the origin, whose sweeps have no pause between them.
pub fn drone(pulses: usize) -> Scene {
    Scene {
        waveform: "fmcw",
        centre: 9.6e9,
        bandwidth: 3e8,
        length: 2e-3,
        rate: 1.28e5,
        swath: [50.0, 150.0],
        times: evenly(pulses, 500.0),
        transmitter: Flight([DVec3::new(-80.0, 0.0, 60.0), DVec3::Y * 12.0, DVec3::new(0.3, -0.2, 0.1)]),
        points: three_points(20.0),
        ..satellite(1)
    }
}

/// The axes of an antenna that looks at the origin at the time 0.
pub fn abeam(Flight([position, velocity, _]): Flight) -> [DVec3; 3] {
    let (boresight, forward) = (-position.normalize(), velocity.reject_from(position).normalize());
    [forward, boresight.cross(forward), boresight]
}

/// A point on the same line of sight as the origin, whose echo comes so many pulse intervals after the origin's.
pub fn ambiguous(scene: &Scene, intervals: f64) -> Point {
    let beyond_m = intervals * (scene.times[1] - scene.times[0]) * LIGHT / 2.0;
    Point::at(-scene.transmitter.0[0].normalize() * beyond_m)
}

pub fn waveform(scene: &Scene) -> Waveform {
    let sweep = match scene.waveform {
        "up-chirp" => Sweep::UpChirp,
        "down-chirp" => Sweep::DownChirp,
        _ => Sweep::Fmcw,
    };
    Waveform::new(sweep, scene.centre, scene.bandwidth, scene.length, scene.rate)
}

/// The scene with any waveform. Its tracks are tables.
pub fn builder(scene: &Scene, waveform: Waveform) -> TaskBuilder {
    let pulses = |flight: Flight| {
        let pulse = |&time_s: &f64| Pulse::at(flight.at(time_s)).with_time_s(time_s);
        Vec::from_iter(
            scene
                .times
                .iter()
                .map(pulse)
                .map(|pulse| scene.aperture.map_or(pulse, |(_, axes)| pulse.with_axes(axes))),
        )
    };
    let target = |point: &Point| Target::point(point.position, point.rcs).with_phase(point.phase);
    let group = Group::new(Vec::from_iter(scene.points.iter().map(target)))
        .with_velocities(Vec::from_iter(scene.points.iter().map(|point| point.velocity)));
    let mut builder = Task::raw_builder(waveform, scene.swath[0]..=scene.swath[1], DVec3::ZERO)
        .timing(if scene.continuous { Timing::Continuous } else { Timing::StopAndGo })
        .pulses(pulses(scene.transmitter))
        .group(group);
    if let Some(([length_m, height_m], _)) = scene.aperture {
        builder = builder.antenna(Antenna::new(Beam::Aperture { length_m, height_m }));
    }
    scene
        .receiver
        .into_iter()
        .fold(builder, |builder, flight| builder.channel(Channel::new("far").with_pulses(pulses(flight))))
}

pub fn task(scene: &Scene) -> Task {
    builder(scene, waveform(scene)).build().unwrap()
}
