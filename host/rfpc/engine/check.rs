//! Runs each kind of echo kernel on a small scene and compares the result with the CPU's, for `radiant doctor`.

use super::options::{Method, Options};
use super::simulator::Simulator;
use crate::cuda::Device;
use crate::rfpc::terrain::{rubble, shaken_rubble};
use crate::rfpc::{
    Amplitude, Antenna, Beam, Channel, Group, Pattern, Pulse, Radar, Reference, Target, Task, Timing,
};
use crate::{Backend, Error, Result};
use glam::DVec3;
use gpu::random;
use num_complex::Complex32;

/// More than a warp's 32 frequencies, and not a multiple of them.
const FREQ_COUNT: usize = 40;

/// The ways of an echo, each of which has kernels of its own.
#[derive(Clone, Copy, PartialEq)]
enum Geometry {
    Monostatic,
    InFlight,
    /// With one target that moves, too.
    Bistatic,
}

pub(crate) fn check(device: &Device) -> Result<String> {
    let table = |peak: f64| {
        let rows = [0.0, 1.0, 2.0].map(|theta| [0.0, 360.0].map(|phi| [theta, phi, peak - theta]));
        Pattern::from_rows(rows.as_flattened())
    };
    // Each case has a method, pulses, targets and an antenna. The second is large enough to be interpolated,
    // and the later ones reach the spreading for each kind of antenna. The first 70 pulses are compared,
    // which fill a warp and part of another. The case with no targets has terrain instead, where one wrong
    // shadow would miss the tolerance a hundredfold.
    let cases = [
        (Method::Direct, 70, 500, None),
        (Method::Fast, 2048, 40_000, None),
        (Method::Fast, 70, 3000, Some(Beam::Aperture { length_m: 5.0, height_m: 1.0 })),
        (Method::Fast, 70, 3000, Some(Beam::Sinc { max_gain_db: 20.0, weight: 300.0 })),
        (Method::Fast, 70, 3000, Some(Beam::Tables { tx: table(3.0)?, rx: table(3.0)? })),
        (Method::Fast, 70, 3000, Some(Beam::Tables { tx: table(3.0)?, rx: table(5.0)? })),
        (Method::Fast, 70, 0, None),
    ];
    let (mut worst, mut interpolated_pairs) = (0f64, 0);
    // The first three are run with the other geometries as well.
    let followed = [Geometry::InFlight, Geometry::Bistatic].into_iter().flat_map(|geometry| {
        let few = cases[..3].iter().cloned();
        few.map(move |(method, _, targets, beam)| (geometry, (method, 70, targets.min(3000), beam)))
    });
    let cases = Vec::from_iter(cases.iter().map(|case| (Geometry::Monostatic, case.clone())).chain(followed));
    // Those of the fast method are then run through butterflies.
    let plain = cases.iter().map(|case| (false, case));
    for (favours, &(geometry, (method, pulse_count, target_count, ref beam))) in
        plain.chain(cases.iter().filter(|(_, case)| case.0 == Method::Fast).map(|case| (true, case)))
    {
        let (pulse_count, target_count) =
            if favours { (256, target_count.min(3000)) } else { (pulse_count, target_count) };
        let task = scene(geometry, pulse_count, target_count, beam.clone())?;
        let options = Options { method, ..Options::default() };
        let new = if favours { Simulator::favouring_butterflies } else { Simulator::new };
        let first_rows = |backend: Backend| {
            let (mut simulator, mut echo) = (new(&task, &backend, &options)?, Vec::<Complex32>::new());
            simulator.run(0..70, |_, rows| {
                echo.extend(rows);
                Ok(())
            })?;
            Ok((echo, simulator.work().interpolated_pairs))
        };
        let ((found, pairs), (expected, _)) =
            (first_rows(Backend::Gpu(device.clone()))?, first_rows(Backend::Cpu)?);
        interpolated_pairs += pairs;
        let squares = |values: &mut dyn Iterator<Item = Complex32>| {
            values.map(|z| (z.norm() as f64).powi(2)).sum::<f64>()
        };
        let distance = squares(&mut found.iter().zip(&expected).map(|(a, b)| a - b));
        let error = (distance / squares(&mut expected.iter().copied())).sqrt();
        if error.is_nan() || error > options.tolerance {
            return Err(Error::Failed(format!("{method:?} is {error:.1e} from the CPU")));
        }
        worst = worst.max(error);
    }
    match interpolated_pairs {
        0 => Err(Error::Failed("the kernels that interpolate did not run".into())),
        _ => Ok(format!(
            "both methods, all antennas, both timings and terrain are within {worst:.1e} of the CPU"
        )),
    }
}

/// A field of tilted facets, 100 m square, or else some terrain, seen in X band from a height of 500 km.
fn scene(geometry: Geometry, pulse_count: usize, target_count: u64, beam: Option<Beam>) -> Result<Task> {
    let radar = Radar { start_freq_hz: 9.6e9, step_freq_hz: 1e6, freq_count: FREQ_COUNT, power_w: 1e3 };
    let (start, boresight) = (DVec3::new(-3e5, 0.0, 5e5), DVec3::new(3.0, 0.0, -5.0));
    let axes = [DVec3::Y, boresight.cross(DVec3::Y), boresight];
    let pulses: Vec<_> = (0..pulse_count)
        .map(|i| Pulse::at(start + DVec3::Y * i as f64).with_axes(axes).with_time_s(i as f64 / 7e3))
        .collect();
    let target = |i: u64| {
        let [x, y, tilt, phase] = random::uniform(random::bits(1, [i, 0]));
        Target::surface([100.0 * x, 100.0 * y, 0.0], [0.0, tilt - 0.5, 2.0], 1, 1.0).with_phase(6.0 * phase)
    };
    let builder = Task::builder(radar, Reference::Point(DVec3::ZERO))
        .amplitude(Amplitude::Field)
        .class(1, [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0])
        .pulses(pulses)
        .targets((0..target_count.max(1)).map(target).collect::<Vec<_>>());
    let builder = match geometry {
        Geometry::Monostatic => builder,
        Geometry::InFlight => builder.timing(Timing::Continuous),
        Geometry::Bistatic => builder
            .channel(Channel::new("apart").with_offset_m([100.0, 0.0, 0.0]))
            .group(Group::new([target(target_count)]).with_velocities([[10.0, 5.0, 0.0]])),
    };
    let mut task =
        beam.into_iter().fold(builder, |builder, beam| builder.antenna(Antenna::new(beam))).build()?;
    if target_count == 0 {
        task.sources = vec![rubble(0.5, 2.0, 0.0)?, shaken_rubble(0.5, 2.0, 0.0)?];
    }
    Ok(task)
}
