//! The pulses of a SICD, and the one antenna that the standard knows.
//!
//! That antenna is the aperture reference point (ARP), which lies midway between the transmitter as a pulse leaves
//! and the receiver as its echo returns. The middle of the time for which a point is in the processed beam is its
//! centre of aperture (COA).

use super::polynomial::{PATH_DEGREE, Path};
use crate::Result;
use crate::error::require;
use crate::rfpc::focus::channel::Channel;
use crate::rfpc::focus::dwell::{Sent, served};
use crate::rfpc::model::LIGHT_M_PER_S;
use crate::rfpc::output::nga::collection::Collection;
use glam::DVec3;
use std::ops::Range;

/// A range from the ARP's polynomial may miss the true half path by this share of a range cell, for each of two
/// causes: two antennas, and a rough track. It is a choice.
const MOST_MISS_CELLS: f64 = 0.1;

/// The polynomial gains no terms once it is this close. It is a choice, far below any wavelength.
const CLOSE_M: f64 = 1e-4;

/// What works for any collection that SICD cannot describe.
pub const OTHER_FORMATS: &str = "A .tif or a .npy can hold this image";

/// A pulse's ARP.
pub fn arp(sent: &Sent) -> DVec3 {
    sent.ends[0].midpoint(sent.ends[1])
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
    /// When each one's ARP is where it is.
    times_s: Vec<f64>,
    /// The collection's time from which the file's times count, which is a whole number of microseconds.
    pub start_s: f64,
    pub arp: Path,
}

impl Flight {
    /// The flight over a point.
    pub fn new(collection: &Collection, channel: &Channel, point: DVec3) -> Result<Self> {
        let numbers = channel.bursts().pulses(channel.bursts().of_point(point));
        require!(numbers.len() > 1, "SICD needs at least two pulses. {OTHER_FORMATS}");
        let start_s = (collection.sent_s(0) * 1e6).floor() / 1e6;
        let pulses = Sent::of(channel, numbers.clone());
        let time_s = |(pulse, sent): (_, &Sent)| {
            collection.sent_s(pulse) - start_s + sent.path_m / (2.0 * LIGHT_M_PER_S)
        };
        let times_s = Vec::from_iter(numbers.clone().zip(&pulses).map(time_s));

        let cell_m = LIGHT_M_PER_S / (2.0 * channel.band_hz(numbers.start)[1] * channel.freq_count() as f64);
        let most_m = MOST_MISS_CELLS * cell_m;
        let longer_m =
            pulses.iter().map(|sent| sent.range_m(point) - arp(sent).distance(point)).fold(0.0, f64::max);
        require!(
            longer_m <= most_m,
            "SICD 1.3 has one antenna, and the two{} are too far apart to count as one: their half path is {longer_m:.3} m \
             longer than the range from midway between them, and {most_m:.3} m is allowed. {OTHER_FORMATS}",
            channel.in_channel()
        );
        let (arp, miss_m) =
            Path::fit(&Vec::from_iter(times_s.iter().copied().zip(pulses.iter().map(arp))), CLOSE_M);
        require!(
            miss_m <= most_m,
            "SICD gives the track as a polynomial, and one of degree {PATH_DEGREE} misses it by {miss_m:.3} m, where \
             {most_m:.3} m is allowed. {OTHER_FORMATS}"
        );
        Ok(Self { first: numbers.start, pulses, times_s, start_s, arp })
    }

    pub fn dwell(&self, point: DVec3) -> Dwell {
        let (all, off) = (0..self.pulses.len(), |pulse: usize| self.pulses[pulse].across(point).abs());
        let Range { start: first, end } = served(&self.pulses, point);
        if first == end {
            return Dwell([first as f64; 2]);
        }
        let reach = |inside: usize, outside: usize| match all.contains(&outside) {
            true => (1.0 - off(inside)) / (off(outside) - off(inside)),
            false => 0.5,
        };
        Dwell([first as f64 - reach(first, first.wrapping_sub(1)), (end - 1) as f64 + reach(end - 1, end)])
    }

    /// What the pulses have, at a place between two of them or just beyond the ends. `of` takes a pulse's index here.
    pub fn between(&self, place: f64, of: impl Fn(usize) -> f64) -> f64 {
        let before = (place as usize).min(self.pulses.len() - 2);
        let value = of(before);
        value + (of(before + 1) - value) * (place - before as f64)
    }

    pub fn time_s(&self, place: f64) -> f64 {
        self.between(place, |pulse| self.times_s[pulse])
    }

    /// The time of a dwell's centre of aperture.
    pub fn centre_s(&self, dwell: Dwell) -> f64 {
        self.time_s(dwell.0[0]).midpoint(self.time_s(dwell.0[1]))
    }
}
