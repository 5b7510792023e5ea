//! Chooses the points at which the figures are given: a line of ground across the middle pulse's beam.

use super::search::edge;
use super::sensor::{Sensor, Sight};
use crate::rfpc::gain::APERTURE_LEVEL;
use crate::rfpc::survey::{Interval, Spot};
use glam::DVec3;

/// So many points are taken. The count is odd, so that the middle is among them.
const POINTS: usize = 33;

/// A swath stays this far from the nadir, where the ground is not resolved. One whose far edge the task does not give
/// ends before the other angle, unless the beam is aimed beyond that. Both are choices.
const LEAST_INCIDENCE_DEG: f64 = 1.0;
const MOST_INCIDENCE_DEG: f64 = 85.0;

/// The first step of a search along the ground.
const STEP_M: f64 = 0.01;

/// A point's range migration is found from so many of its pulses.
const MIGRATION_PULSES: usize = 33;

/// A line of ground through the aim of the middle pulse, at right angles to the flight as the antenna sees it.
pub struct CrossTrack<'a> {
    sensor: &'a Sensor<'a>,
    pub sight: Sight<'a>,
    aim: Spot,
    /// The level unit vector along which the range grows.
    outward: DVec3,
    /// The distances from the aim at which the line comes too near the nadir, and reaches the horizon.
    pub ends_m: [f64; 2],
}

/// The points of a swath, from near to far.
pub struct Swath {
    pub spots: Vec<Spot>,
    /// Their distances along the line, and the ranges that a window for them needs.
    pub ends_m: [f64; 2],
    pub ranges_m: [f64; 2],
    /// What sets its edges, in words.
    pub source: &'static str,
    pub warning: Option<String>,
}

impl<'a> CrossTrack<'a> {
    /// `None` unless the radar looks down at the ground, and to one side.
    pub fn of(sensor: &'a Sensor<'a>) -> Option<Self> {
        let (sight, aim) = (sensor.sight(sensor.middle), sensor.aim());
        let away = sight.gradient(aim.position);
        let forward = sight.step().reject_from(aim.position - sight.view.antennas.transmitter.position);
        let outward = aim.up.cross(forward).try_normalize().or(away.reject_from(aim.up).try_normalize())?;
        let outward = outward * outward.dot(away).signum();
        let mut line = Self { sensor, sight, aim, outward, ends_m: [0.0; 2] };
        let is_beside = |m: f64| {
            let (spot, least) = (line.spot(m), LEAST_INCIDENCE_DEG.to_radians().sin());
            let outward = outward.reject_from(spot.up).normalize();
            line.sight.sees(spot) && line.sight.gradient(spot.position).dot(outward) >= least
        };
        let is_above = away.dot(aim.up) < 0.0 && is_beside(0.0);
        line.ends_m = is_above.then(|| [-STEP_M, STEP_M].map(|step| edge(0.0, step, is_beside)))?;
        Some(line)
    }

    /// The ground so far beyond the aim.
    pub fn spot(&self, beyond_m: f64) -> Spot {
        self.sensor.ground.at(self.aim.position + self.outward * beyond_m)
    }

    pub fn range_m(&self, beyond_m: f64) -> f64 {
        self.sensor.range_m(self.sensor.middle, self.spot(beyond_m).position)
    }

    pub fn incidence_deg(&self, beyond_m: f64) -> f64 {
        self.sight.incidence_rad(self.spot(beyond_m)).to_degrees()
    }

    /// The place on the line up to which something holds from its near end on.
    pub fn until(&self, holds: impl Fn(f64) -> bool) -> f64 {
        edge(self.ends_m[0], STEP_M, |m| m <= self.ends_m[1] && holds(m))
    }

    /// The width of the 3 dB beam along the track, as a Doppler band over the PRF.
    pub fn doppler_turns(&self) -> Option<f64> {
        let (Self { sensor, sight, aim, .. }, forward) = (self, self.outward.cross(self.aim.up));
        let spot = |m: f64| sensor.ground.at(aim.position + forward * m);
        let level = |m: f64| sight.view.ungated_level(spot(m).position);
        let is_lit = |m: f64| sight.sees(spot(m)) && level(m) >= APERTURE_LEVEL * level(0.0);
        let [behind, ahead] =
            [-STEP_M, STEP_M].map(|step| sight.doppler_turns(spot(edge(0.0, step, is_lit)).position));
        (sensor.has_antenna() && level(0.0) > 0.0).then_some((ahead - behind).abs())
    }

    /// The least and the greatest range of a place over its aperture.
    fn migration_m(&self, beyond_m: f64) -> [f64; 2] {
        let point = self.spot(beyond_m).position;
        let pulses = Some(self.sensor.aperture(point)).filter(|pulses| !pulses.is_empty());
        let pulses = pulses.unwrap_or(self.sensor.middle..self.sensor.middle + 1);
        let pulse = |i: usize| pulses.start + i * (pulses.len() - 1) / (MIGRATION_PULSES - 1);
        let ranges_m =
            Interval::from_iter((0..MIGRATION_PULSES).map(|i| self.sensor.range_m(pulse(i), point)));
        ranges_m.ends().unwrap_or_default()
    }

    /// The part of the line that is meant to be imaged, before any gate, and what makes it so.
    fn wanted_m(&self) -> ([f64; 2], &'static str) {
        let (task, [near_m, far_m]) = (self.sensor.task, self.ends_m);
        let nadir_m = self.sight.nadir().map_or(0.0, |nadir| self.sight.view.range_m(nadir.position));
        if *task.gate_m.start() >= nadir_m && task.gate_m.end().is_finite() {
            return (self.ends_m, "between near_m and far_m");
        }
        let far_m = self.until(|m| self.incidence_deg(m) <= MOST_INCIDENCE_DEG).max(0.0).min(far_m);
        if self.sensor.has_antenna() {
            let level = |m: f64| self.sight.view.ungated_level(self.spot(m).position);
            let is_lit = |m: f64| (near_m..=far_m).contains(&m) && level(m) >= APERTURE_LEVEL * level(0.0);
            return ([-STEP_M, STEP_M].map(|step| edge(0.0, step, is_lit)), "in the 3 dB beam");
        }
        if task.window.is_some() {
            return ([near_m, far_m], "between near_m and far_m");
        }
        let reference_m = task.reference_m(self.sensor.channel, self.sensor.middle);
        let half_m = if task.radar.freq_count > 1 { task.radar.period_m() / 2.0 } else { 0.0 };
        let ends_m = [-half_m, half_m]
            .map(|m| self.until(|place| place <= far_m && self.range_m(place) <= reference_m + m));
        (ends_m, "in one range period about the reference")
    }

    /// The ground that is wanted, and that stays in the gate over its whole aperture.
    pub fn swath(&self) -> Swath {
        let (([near_m, far_m], source), gate_m) = (self.wanted_m(), &self.sensor.task.gate_m);
        let first_m = self.until(|m| self.range_m(m) < *gate_m.start()).max(near_m);
        let last_m = self.until(|m| self.range_m(m) < *gate_m.end()).min(far_m);
        // In a gate of no width, the two searches end within rounding of each other.
        let is_empty = first_m > last_m + STEP_M || {
            let range_m = self.range_m(first_m.midpoint(last_m));
            !(gate_m.start() - STEP_M..=gate_m.end() + STEP_M).contains(&range_m)
        };
        let middle_m = first_m.midpoint(last_m);
        let stays = |m: f64| {
            (first_m..=last_m).contains(&m) && self.migration_m(m).iter().all(|end| gate_m.contains(end))
        };
        let tries_m = (0..POINTS).map(|i| first_m + (last_m - first_m) * i as f64 / (POINTS - 1) as f64);
        let (aim_m, [least_m, most_m]) = (self.range_m(0.0), [*gate_m.start(), *gate_m.end()]);
        let (ends_m, warning) = if let Some(start_m) =
            [0.0, middle_m].into_iter().chain(tries_m).find(|&m| stays(m))
        {
            let ends_m = [-STEP_M, STEP_M].map(|step| edge(start_m, step, stays));
            let is_aside = self.sensor.has_antenna() && !gate_m.contains(&aim_m);
            let aside = format!(
                "the beam's centre is at a range of {aim_m:.0} m, which is not between near_m and far_m"
            );
            (ends_m, is_aside.then_some(aside))
        } else if !is_empty {
            let [from_m, to_m] = self.migration_m(middle_m);
            let short = format!(
                "no ground stays between near_m and far_m over its whole aperture, which coarsens the azimuth \
                 resolution: the swath's middle moves from {} to {} m",
                from_m.floor(),
                to_m.ceil()
            );
            ([first_m, last_m], Some(short))
        } else {
            let none = format!(
                "no ground that the radar looks at is between near_m ({least_m}) and far_m ({most_m}): it aims at a range \
                 of {aim_m:.0} m"
            );
            ([0.0; 2], Some(none))
        };
        let count = if ends_m[1] - ends_m[0] > STEP_M { POINTS } else { 1 };
        let spot = |i: usize| self.spot(ends_m[0] + (ends_m[1] - ends_m[0]) * i as f64 / (POINTS - 1) as f64);
        let ranges_m = [self.migration_m(ends_m[0])[0], self.migration_m(ends_m[1])[1]];
        Swath { spots: (0..count).map(spot).collect(), ends_m, ranges_m, source, warning }
    }
}
