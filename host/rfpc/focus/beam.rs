//! Chooses the processed beam: the part of the antennas' beams whose pulses a pixel takes.
//!
//! With d the unit vector from an antenna to the pixel, and s the unit vector across its boresight along the
//! track, the pixel's place in a beam of width b is
//!
//! ```text
//! u = dot(d, s) / sin(b / 2)
//! ```
//!
//! The pulse serves the pixel if |u| <= 1. As s follows the antenna's axes, that holds however the beam is
//! steered: in stripmap, sliding spotlight and TOPS.
//!
//! Of two antennas, the one whose beam passes over the scene sooner decides. But if their beams move together,
//! u is the mean of its two values. That is the place as seen from their phase centre, so channels whose
//! receivers are offset along the track get the same part of the ground's spectrum, and are coherent.

use crate::error::require;
use crate::rfpc::gain::{APERTURE_LEVEL, Lobe};
use crate::rfpc::model::{Antennas, Pulse, Task};
use crate::rfpc::survey::{SAMPLED_PULSES, Survey};
use crate::{Error, Result};
use glam::DVec3;

/// Which of the sampled pulses is the middle one.
const MIDDLE: usize = SAMPLED_PULSES / 2;

/// A beam that moves by less than this stands still. It is a margin for rounding.
const STILL_RAD: f64 = 1e-9;

/// A sliding spotlight's footprint has at least this share of the platform's speed. It is a choice, which keeps a
/// staring spotlight that is aimed beside the scene's middle from counting as one.
const SLOWEST_SLIDE: f64 = 0.05;

/// Two beams move together if their motions differ by at most this share, and if taking their mean moves the
/// processed beam off the peak of the two-way gain by at most this share of its half width. It is a choice.
const TOGETHER: f64 = 0.25;

/// The part of a channel's beams that is processed.
#[derive(Clone, Copy)]
pub(super) struct ProcessedBeam {
    /// For the transmitter and for the receiver, the antenna's axis that lies along the track (0 for X, 1 for Y),
    /// and the factor on its u.
    shares: [(usize, f64); 2],
    /// The sine of half its width.
    edge: f64,
}

impl ProcessedBeam {
    /// The beam of a channel, of the given width or its antennas' own. It is `None` if pixels take all pulses.
    pub fn choose<'s>(
        task: &Task,
        channel: usize,
        beam_deg: Option<f64>,
        survey: impl FnOnce() -> Result<&'s Survey>,
    ) -> Result<Option<Self>> {
        match beam_deg {
            Some(180.0) => return Ok(None),
            Some(beam_deg) => {
                require!(
                    (1e-6..180.0).contains(&beam_deg),
                    "the beam ({beam_deg}) must be from 1e-6 to 180 degrees"
                );
            }
            None if task.receiver_antenna(channel).is_none() => return Ok(None),
            None => {}
        }
        let [low, high] = survey()?.bounds;
        let mut scans: Vec<_> =
            (0..2).filter_map(|end| Scan::new(task, channel, end, low.midpoint(high))).collect();
        // The sort keeps the transmitter first among equals.
        scans.sort_by(|a, b| b.beams_passed().total_cmp(&a.beams_passed()));
        let no_axes = || Error::Input("a beam needs the pulses' axes: give them, or a `pointing`".into());
        let lead = scans.first().ok_or_else(no_axes)?;

        let (mut shares, mut edge) = ([(0, 0.0); 2], lead.edge);
        shares[lead.end] = (lead.axis, 1.0);
        if let Some((other, sign)) = scans.get(1).and_then(|other| Some((other, lead.moves_with(other)?))) {
            (shares[lead.end].1, shares[other.end]) = (0.5, (other.axis, 0.5 * sign));
            edge = match task.channels[channel].antenna {
                Some(_) => lead.edge.into_iter().chain(other.edge).reduce(f64::min),
                None => task
                    .antenna
                    .as_ref()
                    .and_then(|antenna| half_power_edge(&Lobe::two_way(antenna, task), lead.axis)),
            };
        }
        let asked = beam_deg.map(|beam_deg| (beam_deg / 2.0).to_radians().sin());
        Ok(asked.or(edge.filter(|_| lead.sweeps)).map(|edge| Self { shares, edge }))
    }

    pub fn width_deg(&self) -> f64 {
        2.0 * self.edge.asin().to_degrees()
    }

    /// Whether the transmitter's beam has a share in it.
    pub fn follows_transmitter(&self) -> bool {
        self.shares[0].1 != 0.0
    }

    /// The vector whose dot product with d is the transmitter's own u.
    pub fn of_transmitter(&self, pulse: &Pulse) -> DVec3 {
        sideways(pulse, self.shares[0].0) / self.edge
    }

    /// The vectors whose dot products with d, from the transmitter and from the receiver, add up to u.
    pub fn sweeps(&self, antennas: &Antennas) -> [DVec3; 2] {
        let sweep = |pulse, (axis, share): (usize, f64)| match share {
            0.0 => DVec3::ZERO,
            _ => sideways(pulse, axis) / self.edge * share,
        };
        [sweep(&antennas.transmitter, self.shares[0]), sweep(&antennas.receiver, self.shares[1])]
    }
}

/// How one antenna's beam moves over the scene.
struct Scan {
    /// 0 for the transmitter, and 1 for the receiver.
    end: usize,
    pulses: [Pulse; SAMPLED_PULSES],
    /// The point at the scene's distance at which the middle pulse aims.
    aim: DVec3,
    /// The axis along which that point moves off the boresight, and the sine of the furthest that it gets.
    axis: usize,
    furthest: f64,
    /// The sine of half the width of the antenna's one-way 3 dB beam.
    edge: Option<f64>,
    /// Whether the beam moves over the scene, rather than follow one place or stand still.
    sweeps: bool,
}

impl Scan {
    /// It is `None` unless all the antenna's pulses have axes.
    ///
    /// A beam sweeps if its aim moves off the boresight by more than half as much as the line of sight turns, as
    /// in stripmap and TOPS. One that slides more slowly sweeps if its aim leaves the 3 dB beam.
    fn new(task: &Task, channel: usize, end: usize, scene: DVec3) -> Option<Self> {
        let (track, lobe) = match end {
            0 => (&*task.track, Lobe::sending(task)),
            _ => (task.receiver_track(channel), Lobe::receiving(task, channel)),
        };
        if lobe.is_none() && (0..track.len()).any(|pulse| track.pulse(pulse).check(true).is_err()) {
            return None;
        }
        let pulses: [_; SAMPLED_PULSES] = std::array::from_fn(|i| {
            let antennas = task.reported(channel, i * (track.len() - 1) / (SAMPLED_PULSES - 1));
            [antennas.transmitter, antennas.receiver][end]
        });
        let middle = pulses[MIDDLE];
        let aim = middle.position + middle.axes?[2].normalize() * scene.distance(middle.position);
        let direction = |pulse: &Pulse| (aim - pulse.position).normalize_or_zero();
        let turned =
            pulses.iter().map(|pulse| direction(pulse).distance(direction(&middle))).fold(0.0, f64::max);
        let [x, y] =
            [0, 1].map(|axis| sines(&pulses, axis, aim).into_iter().map(f64::abs).fold(0.0, f64::max));
        let (axis, furthest) = (usize::from(y > x), x.max(y));
        let edge = lobe.and_then(|lobe| half_power_edge(&lobe, axis));
        let slides = furthest > SLOWEST_SLIDE * turned && edge.is_some_and(|edge| furthest > edge);
        let sweeps = furthest > STILL_RAD && (furthest > turned / 2.0 || slides);
        Some(Self { end, pulses, aim, axis: if sweeps { axis } else { 0 }, furthest, edge, sweeps })
    }

    /// How far the beam moves, in its own half widths. One with no edge is as wide as can be.
    fn beams_passed(&self) -> f64 {
        if self.sweeps { self.furthest / self.edge.unwrap_or(1.0) } else { 0.0 }
    }

    /// If the other beam moves with this one, 1 where their axes point the same way, and -1 where they do not.
    fn moves_with(&self, other: &Self) -> Option<f64> {
        let [own, others] = [self, other].map(|scan| sines(&scan.pulses, scan.axis, self.aim));
        let moves = || own.iter().zip(others).map(|(a, b)| (a - own[MIDDLE], b - others[MIDDLE]));
        let sign = moves().map(|(a, b)| a * b).sum::<f64>().signum();
        let apart = moves().map(|(a, b)| (a - sign * b).abs()).fold(0.0, f64::max);
        // The product of two Gaussian beams peaks this share of the way from the first to the second.
        let [edge, others_edge] = [self, other].map(|scan| scan.edge.unwrap_or(1.0));
        let peak = edge.powi(2) / (edge.powi(2) + others_edge.powi(2));
        let off_peak = (others[MIDDLE] * (0.5 - peak)).abs();
        (apart <= TOGETHER * self.furthest && off_peak <= TOGETHER * edge).then_some(sign)
    }
}

/// The module's dot(d, s) for a point, at each of some pulses.
fn sines(pulses: &[Pulse; SAMPLED_PULSES], axis: usize, point: DVec3) -> [f64; SAMPLED_PULSES] {
    pulses.map(|pulse| sideways(&pulse, axis).dot((point - pulse.position).normalize_or_zero()))
}

/// The unit vector s of the module's formula. It is normal to the boresight and to the antenna's other
/// axis, so it lies along `axis`, up to its sign, if the axes are orthogonal.
fn sideways(pulse: &Pulse, axis: usize) -> DVec3 {
    pulse.axes.map_or(DVec3::ZERO, |axes| axes[1 - axis].normalize().cross(axes[2].normalize()).normalize())
}

/// The sine of the angle from the boresight, along an axis, at which the one-way gain has halved on both
/// sides. The search widens the angle by 0.05% at a time. It is `None` if the gain never halves, or is
/// already below half its peak on the boresight.
fn half_power_edge(lobe: &Lobe, axis: usize) -> Option<f64> {
    let inside = |sine: f64| {
        let direction = DVec3::AXES[axis] * sine + DVec3::Z * (1.0 - sine * sine).sqrt();
        lobe.level(direction) >= APERTURE_LEVEL
    };
    let mut sines =
        std::iter::successors(Some(1e-6), |sine| Some(sine * 1.0005)).take_while(|&sine| sine < 1.0);
    sines.find(|&sine| !inside(sine) && !inside(-sine)).filter(|_| inside(0.0))
}
