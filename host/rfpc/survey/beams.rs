//! The beams of a channel, and what they see at one pulse.
//!
//! A level is the square root of the two-way gain over its peak, so the level L is 20 log10(L) dB of two-way
//! gain. With two antennas it is the geometric mean of their one-way gains, each over its own peak, and the
//! higher of their cutoffs applies to that mean.

use crate::rfpc::engine::{Gain, Options};
use crate::rfpc::model::{Antenna, Antennas, Beam, Pulse, Task};
use glam::{DMat3, DVec3};

/// A target belongs to the swath while its two-way gain is within 26 dB of the peak. That just leaves out
/// the first sidelobe of a uniformly lit antenna, which is 2 x 13.26 dB down.
pub(super) const SWATH_LEVEL: f64 = 0.05;
/// A pulse belongs to a target's aperture while the two-way gain is within 6 dB of the peak. For one antenna that
/// is the one-way 3 dB beam.
pub(crate) const APERTURE_LEVEL: f64 = 0.5;

/// An antenna's gain in f64, as the engine finds it.
pub(crate) struct Lobe(Gain);

impl Lobe {
    /// An antenna that sends and receives.
    pub fn two_way(antenna: &Antenna, task: &Task) -> Self {
        // The level in f64 depends neither on the amplitude law nor on the tolerance.
        Self(Gain::new(Some(antenna), task.radar.wavelength_m(), 1, Options::default().tolerance))
    }

    /// The transmitter's antenna alone. Its level is its one-way gain over its peak, with no cutoff.
    pub fn sending(task: &Task) -> Option<Self> {
        Some(Self::one_way(task.antenna.as_ref()?, 0, task))
    }

    /// The same for a channel's receiver.
    pub fn receiving(task: &Task, channel: usize) -> Option<Self> {
        Some(Self::one_way(task.receiver_antenna(channel)?, 1, task))
    }

    fn one_way(antenna: &Antenna, side: usize, task: &Task) -> Self {
        let beam = match &antenna.beam {
            Beam::Tables { tx, rx } => {
                Beam::Tables { tx: [tx, rx][side].clone(), rx: [tx, rx][side].clone() }
            }
            beam => beam.clone(),
        };
        Self::two_way(&Antenna::new(beam), task)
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
pub(super) struct Beams {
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
        let antennas = task.antenna.iter().chain(task.receiver_antenna(channel));
        let cutoffs = antennas.filter_map(|antenna| antenna.cutoff_db).map(|db| 10f64.powf(db / 20.0));
        Self { channel, lobes, cutoff: cutoffs.fold(0.0, f64::max) }
    }

    pub fn view<'a>(&'a self, task: &'a Task, pulse: usize) -> View<'a> {
        let antennas = task.reported(self.channel, pulse);
        let to_axes = |side: usize, pulse: &Pulse| {
            let axes = self.lobes.get(side).and_then(Option::as_ref).and_then(|_| pulse.unit_axes());
            axes.map_or(DMat3::IDENTITY, |axes| axes.inverse())
        };
        let to_axes = [to_axes(0, &antennas.transmitter), to_axes(1, &antennas.receiver)];
        View { task, beams: self, antennas, to_axes }
    }
}

/// What a channel sees at one pulse.
pub(super) struct View<'a> {
    task: &'a Task,
    beams: &'a Beams,
    pub antennas: Antennas,
    /// The matrices that write a direction in each antenna's axes.
    to_axes: [DMat3; 2],
}

impl View<'_> {
    /// The half path to a target.
    pub fn range_m(&self, target: DVec3) -> f64 {
        self.antennas.trip(target).range_m()
    }

    /// The level towards a target, or 0 outside the range gate.
    pub fn level(&self, target: DVec3) -> f64 {
        if !self.task.gate_m.contains(&self.range_m(target)) {
            return 0.0;
        }
        let sides = self.beams.lobes.iter().zip(self.to_axes).zip(self.pulses());
        let levels = sides.map(|((lobe, to_axes), pulse)| {
            lobe.as_ref().map_or(1.0, |lobe| lobe.level(to_axes * (target - pulse.position)))
        });
        let product: f64 = levels.product();
        match self.beams.lobes.len() {
            1 => product,
            _ if product.sqrt() < self.beams.cutoff => 0.0,
            _ => product.sqrt(),
        }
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

    fn pulses(&self) -> [Pulse; 2] {
        [self.antennas.transmitter, self.antennas.receiver]
    }
}
