//! The beams of a channel, and what they see at one pulse.
//!
//! A level is the square root of the two-way gain over its peak, so the level L is 20 log10(L) dB of two-way
//! gain. With two antennas it is the geometric mean of their one-way gains, each over its own peak, and the
//! higher of their cutoffs applies to that mean.

use super::prepared::Gain;
use crate::rfpc::model::{Amplitude, Antenna, Antennas, Pulse, Task};
use glam::{DMat3, DVec3};

/// A target belongs to the swath while its two-way gain is within 26 dB of the peak. That just leaves out
/// the first sidelobe of a uniformly lit antenna, which is 2 x 13.26 dB down.
pub(crate) const SWATH_LEVEL: f64 = 0.05;
/// A pulse belongs to a target's aperture while the two-way gain is within 6 dB of the peak. For one antenna that
/// is the one-way 3 dB beam.
pub(crate) const APERTURE_LEVEL: f64 = 0.5;

/// An antenna's gain in f64, as the engine finds it.
pub(crate) struct Lobe(Gain);

impl Lobe {
    /// An antenna that sends and receives.
    pub fn two_way(antenna: &Antenna, task: &Task) -> Self {
        // The level in f64 depends neither on the amplitude law nor on the tolerance.
        Self(Gain::new(Some(antenna), task.radar.wavelength_m(), 1, 1.0))
    }

    /// The transmitter's antenna alone. Its level is its one-way gain over its peak, with no cutoff.
    pub fn sending(task: &Task) -> Option<Self> {
        Some(Self::two_way(&task.antenna.as_ref()?.one_way(0), task))
    }

    /// The same for a channel's receiver.
    pub fn receiving(task: &Task, channel: usize) -> Option<Self> {
        Some(Self::two_way(&task.receiver_antenna(channel)?.one_way(1), task))
    }

    /// The level in a direction that is given in the antenna's axes.
    pub fn level(&self, direction: DVec3) -> f64 {
        self.0.beam.level(self.0.patterns(), direction)
    }

    /// The one-way gain where the level is 1.
    pub fn peak_db(&self) -> f64 {
        5.0 * self.0.peak.log10()
    }
}

/// The antennas of one channel. `None` has the same gain everywhere.
pub(crate) struct Beams {
    pub channel: usize,
    /// A monostatic channel's one antenna, or else the transmitter's and the receiver's.
    lobes: Vec<Option<Lobe>>,
    /// A level of two antennas that is below this counts as zero.
    cutoff: f64,
}

impl Beams {
    pub fn of(task: &Task, channel: usize) -> Self {
        let lobes = match task.channels[channel].is_monostatic() {
            true => vec![task.antenna.as_ref().map(|antenna| Lobe::two_way(antenna, task))],
            false => vec![Lobe::sending(task), Lobe::receiving(task, channel)],
        };
        Self {
            channel,
            lobes,
            cutoff: Antenna::joint_cutoff([task.antenna.as_ref(), task.receiver_antenna(channel)]),
        }
    }

    /// The two-way gain where the level is 1.
    pub fn peak_gain(&self) -> f64 {
        let product: f64 = self.lobes.iter().flatten().map(|lobe| lobe.0.peak).product();
        if self.lobes.len() == 1 { product } else { product.sqrt() }
    }

    /// What is seen at a pulse, from where the antennas are reported to be.
    pub fn view<'a>(&'a self, task: &'a Task, pulse: usize) -> View<'a> {
        self.view_from(task, task.reported(self.channel, pulse))
    }

    pub fn view_from<'a>(&'a self, task: &'a Task, antennas: Antennas) -> View<'a> {
        let has_lobe = |side: usize| self.lobes.get(side).is_some_and(Option::is_some);
        let to_axes = [
            antennas.transmitter.direction_in_axes(has_lobe(0)),
            antennas.receiver.direction_in_axes(has_lobe(1)),
        ];
        View { task, beams: self, antennas, to_axes }
    }
}

/// What a channel sees at one pulse.
pub(crate) struct View<'a> {
    task: &'a Task,
    beams: &'a Beams,
    pub antennas: Antennas,
    /// The matrices that write a direction in each antenna's axes.
    to_axes: [DMat3; 2],
}

impl View<'_> {
    /// The half path to a target.
    #[inline]
    pub fn range_m(&self, target: DVec3) -> f64 {
        self.antennas.trip(target).range_m()
    }

    /// The level towards a target, or 0 outside the range gate.
    pub fn level(&self, target: DVec3) -> f64 {
        if self.task.gate_m.contains(&self.range_m(target)) { self.ungated_level(target) } else { 0.0 }
    }

    /// The level towards a target at any range.
    pub fn ungated_level(&self, target: DVec3) -> f64 {
        let sides = self.beams.lobes.iter().zip(&self.to_axes).zip(self.pulses());
        let levels = sides.map(|((lobe, &to_axes), pulse)| {
            lobe.as_ref().map_or(1.0, |lobe| lobe.level(to_axes * (target - pulse.position)))
        });
        let product: f64 = levels.product();
        match self.beams.lobes.len() {
            1 => product,
            _ if product.sqrt() < self.beams.cutoff => 0.0,
            _ => product.sqrt(),
        }
    }

    /// The amplitude of the echo of 1 m^2 at a point, if the level there were 1.
    pub fn amplitude_at_peak(&self, point: DVec3, law: Amplitude) -> f64 {
        let (radar, trip) = (&self.task.radar, self.antennas.trip(point));
        law.of(
            self.beams.peak_gain() * radar.power_w / (trip.outward_m * trip.back_m).powi(2),
            radar.wavelength_m(),
        )
    }

    /// The position and the boresight of each antenna that has a beam.
    pub fn boresights(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let sides = self.beams.lobes.iter().zip(self.pulses()).filter(|(lobe, _)| lobe.is_some());
        sides.filter_map(|(_, pulse)| Some((pulse.position, pulse.unit_axes()?.z_axis)))
    }

    /// The unit vector from a point that halves the angle between the two antennas.
    pub fn bisector(&self, point: DVec3) -> Option<DVec3> {
        let [from, to] = self.pulses().map(|pulse| (pulse.position - point).try_normalize());
        if from == to { from } else { (from? + to?).try_normalize() }
    }

    /// That angle.
    pub fn bistatic_rad(&self, point: DVec3) -> f64 {
        let [from, to] = self.pulses().map(|pulse| pulse.position - point);
        from.cross(to).length().atan2(from.dot(to))
    }

    fn pulses(&self) -> [&Pulse; 2] {
        [&self.antennas.transmitter, &self.antennas.receiver]
    }
}
