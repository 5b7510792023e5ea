//! The pulses of a SICD, and the one antenna that the standard knows.
//!
//! That antenna is the aperture reference point (ARP), which lies midway between the transmitter as a pulse leaves
//! and the receiver as its echo returns. The middle of the time for which a point is in the processed beam is its
//! centre of aperture (COA).

use super::polynomial::{PATH_DEGREE, Path};
use crate::Result;
use crate::error::require;
use crate::rfpc::focus::channel::Channel;
use crate::rfpc::model::LIGHT_M_PER_S;
use crate::rfpc::output::nga::collection::Collection;
use glam::DVec3;
use rayon::prelude::*;
use std::ops::Range;

/// A range from the ARP's polynomial may miss the true half path by this share of a range cell, for each of two
/// causes: two antennas, and a rough track. It is a choice.
const MOST_MISS_CELLS: f64 = 0.1;

/// The polynomial gains no terms once it is this close. It is a choice, far below any wavelength.
const CLOSE_M: f64 = 1e-4;

/// What works for any collection that SICD cannot describe.
pub const OTHER_FORMATS: &str = "A .tif or a .npy can hold this image";

/// One pulse, in the task's axes.
pub struct Sent {
    /// When its ARP is where it is, from the start of the file's times.
    time_s: f64,
    /// The transmitter and the receiver.
    ends: [DVec3; 2],
    sweeps: [DVec3; 2],
}

impl Sent {
    pub fn arp(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    /// The half path to a point.
    pub fn range_m(&self, point: DVec3) -> f64 {
        point.distance(self.ends[0]).midpoint(point.distance(self.ends[1]))
    }

    /// A point's place across the processed beam, which reaches from -1 to 1.
    pub fn across(&self, point: DVec3) -> f64 {
        [0, 1].map(|end| self.sweeps[end].dot((point - self.ends[end]).normalize_or_zero())).iter().sum()
    }
}

/// The part of a flight that serves a point, in pulses from the first. A pulse reaches half a step to each side.
#[derive(Clone, Copy)]
pub struct Dwell(pub [f64; 2]);

impl Dwell {
    /// It is 0 if no pulse serves the point, and the dwell is then where the beam comes nearest.
    pub fn len(self) -> f64 {
        self.0[1] - self.0[0]
    }

    /// The place that lies a share of the way through it.
    pub fn at(self, share: f64) -> f64 {
        self.0[0] + share * self.len()
    }

    /// Its whole pulses.
    pub fn pulses(self) -> Range<usize> {
        self.0[0].ceil() as usize..(self.0[1] + 1.0) as usize
    }
}

/// The pulses of one burst of one channel.
pub struct Flight {
    /// The task's number for the first of them.
    pub first: usize,
    pub pulses: Vec<Sent>,
    /// The collection's time from which the file's times count, which is a whole number of microseconds.
    pub start_s: f64,
    pub arp: Path,
}

impl Flight {
    /// The flight over a point. `number` is the channel's.
    pub fn new(collection: &Collection, channel: &Channel, number: usize, point: DVec3) -> Result<Self> {
        let numbers = channel.bursts().pulses(channel.bursts().of_point(point));
        require!(numbers.len() > 1, "SICD needs at least two pulses. {OTHER_FORMATS}");
        let start_s = (collection.sent_s(0) * 1e6).floor() / 1e6;
        let sent = |pulse: usize| {
            let antennas = collection.task.reported(number, pulse);
            let trip = antennas.trip(point);
            Sent {
                time_s: collection.sent_s(pulse) - start_s
                    + antennas.course.map_or(0.0, |_| trip.delay_s() / 2.0),
                ends: [antennas.transmitter.position, trip.arrival],
                sweeps: channel.geometry(pulse).bistatic.sweeps,
            }
        };
        let pulses: Vec<_> = numbers.clone().into_par_iter().map(sent).collect();

        let cell_m = LIGHT_M_PER_S / (2.0 * channel.band_hz(numbers.start)[1] * channel.freq_count() as f64);
        let most_m = MOST_MISS_CELLS * cell_m;
        let longer_m =
            pulses.iter().map(|sent| sent.range_m(point) - sent.arp().distance(point)).fold(0.0, f64::max);
        require!(
            longer_m <= most_m,
            "SICD 1.3 has one antenna, and the two{} are too far apart to count as one: their half path is {longer_m:.3} m \
             longer than the range from midway between them, and {most_m:.3} m is allowed. {OTHER_FORMATS}",
            channel.in_channel()
        );
        let (arp, miss_m) =
            Path::fit(&Vec::from_iter(pulses.iter().map(|sent| (sent.time_s, sent.arp()))), CLOSE_M);
        require!(
            miss_m <= most_m,
            "SICD gives the track as a polynomial, and one of degree {PATH_DEGREE} misses it by {miss_m:.3} m, where \
             {most_m:.3} m is allowed. {OTHER_FORMATS}"
        );
        Ok(Self { first: numbers.start, pulses, start_s, arp })
    }

    pub fn dwell(&self, point: DVec3) -> Dwell {
        let (all, off) = (0..self.pulses.len(), |pulse: usize| self.pulses[pulse].across(point).abs());
        let Some(first) = all.clone().find(|&pulse| off(pulse) <= 1.0) else {
            let nearest = all.map(|pulse| (off(pulse), pulse)).min_by(|a, b| a.0.total_cmp(&b.0));
            return Dwell([nearest.map_or(0.0, |(_, pulse)| pulse as f64); 2]);
        };
        let last = all.clone().rfind(|&pulse| off(pulse) <= 1.0).unwrap_or(first);
        let reach = |inside: usize, outside: usize| match all.contains(&outside) {
            true => (1.0 - off(inside)) / (off(outside) - off(inside)),
            false => 0.5,
        };
        Dwell([first as f64 - reach(first, first.wrapping_sub(1)), last as f64 + reach(last, last + 1)])
    }

    /// What the pulses have, at a place between two of them or just beyond the ends. `of` takes a pulse's index here.
    pub fn between(&self, place: f64, of: impl Fn(usize) -> f64) -> f64 {
        let before = (place as usize).min(self.pulses.len() - 2);
        let value = of(before);
        value + (of(before + 1) - value) * (place - before as f64)
    }

    pub fn time_s(&self, place: f64) -> f64 {
        self.between(place, |pulse| self.pulses[pulse].time_s)
    }

    /// The time of a dwell's centre of aperture.
    pub fn centre_s(&self, dwell: Dwell) -> f64 {
        self.time_s(dwell.0[0]).midpoint(self.time_s(dwell.0[1]))
    }
}
