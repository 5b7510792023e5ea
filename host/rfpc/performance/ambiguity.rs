//! The ambiguity-to-signal ratios of even ground, in range (RASR) and in azimuth (AASR).
//!
//! A pulse cannot tell a point from the ground whose range differs by k steps and whose Doppler shift differs by m times
//! the PRF. The step is c / (2 PRF), or for FMCW the range period. Each such place adds to the pixel the power
//! w^2 sigma0 a^2 / J that `sensor` derives, whether or not it is in focus there. The ratios are sums of those powers
//! over the pulses, divided by the point's own:
//!
//! ```text
//! AASR:  k = 0 and m != 0
//! RASR:  k != 0, and the mirror image of the point on the other side of the track
//! ```
//!
//! The ground at one range is a ring about the nadir. The places are found by following that ring, which serves any
//! squint and any pair of antennas.

use super::search::root;
use super::sensor::{Look, Sensor, Sight};
use crate::rfpc::model::{LIGHT_M_PER_S, sigma0_db};
use crate::rfpc::survey::Spot;
use glam::DVec3;
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

/// The largest |m| at the point's own range, and at the others. A uniform aperture's ambiguities fall as 1 / m^4, so
/// those beyond the first limit add under 0.01 dB.
const DOPPLER_ORDERS: f64 = 10.0;
const DOPPLER_ORDERS_ELSEWHERE: f64 = 1.0;

/// The largest |k|. It reaches the horizon of a low orbit at 3 kHz.
const RANGE_ORDERS: i32 = 48;

/// A ring is cut into so many arcs, over each of which the Doppler shift is taken to rise or to fall throughout.
const ARCS: usize = 16;

/// A place is found to within this share of the PRF, or in so many rounds, and a ring to within this share of its range.
const DOPPLER_TOLERANCE: f64 = 1e-3;
const ROUNDS: usize = 16;
const RANGE_TOLERANCE: f64 = 1e-8;

/// The ambiguities of one channel.
pub struct Ambiguities<'a> {
    pub sensor: &'a Sensor<'a>,
    /// The coefficients of sigma0. Without them, it goes as the cosine of the incidence.
    pub class: Option<[f64; 6]>,
}

/// The ground at one range.
struct Ring<'a> {
    sensor: &'a Sensor<'a>,
    sight: &'a Sight<'a>,
    nadir: Spot,
    /// Level unit vectors, of which the first is along the track.
    axes: [DVec3; 2],
    range_m: f64,
}

/// A place on a ring.
#[derive(Clone, Copy)]
struct Place {
    angle_rad: f64,
    radius_m: f64,
    spot: Spot,
    doppler_turns: f64,
}

impl Ambiguities<'_> {
    /// AASR as a ratio.
    pub fn azimuth(&self, spot: Spot, looks: &[Look]) -> f64 {
        self.ratio(spot, looks, |sight| {
            let ghosts = self.ghosts(sight, spot, 0.0, -DOPPLER_ORDERS..=DOPPLER_ORDERS);
            ghosts
                .into_iter()
                .filter(|&(order, _)| order != 0.0)
                .map(|(_, ghost)| self.power(sight, ghost))
                .sum()
        })
    }

    /// RASR as a ratio, for ambiguities that are so far apart.
    pub fn range(&self, spot: Spot, looks: &[Look], step_m: f64) -> f64 {
        self.ratio(spot, looks, |sight| {
            let alike = self.ghosts(sight, spot, 0.0, 0.0..=0.0).into_iter().map(|(_, ghost)| ghost);
            let mut ghosts = Vec::from_iter(alike);
            // The nearest of those is the point itself.
            ghosts.sort_by(|a, b| {
                b.position.distance(spot.position).total_cmp(&a.position.distance(spot.position))
            });
            ghosts.pop();
            for side in [-step_m, step_m] {
                let orders = -DOPPLER_ORDERS_ELSEWHERE..=DOPPLER_ORDERS_ELSEWHERE;
                let rings =
                    (1..=RANGE_ORDERS).map(|k| self.ghosts(sight, spot, f64::from(k) * side, orders.clone()));
                let seen = rings.take_while(|ring| ring.iter().any(|&(_, ghost)| sight.sees(ghost)));
                ghosts.extend(seen.flatten().map(|(_, ghost)| ghost));
            }
            ghosts.into_iter().map(|ghost| self.power(sight, ghost)).sum()
        })
    }

    fn ratio(&self, spot: Spot, looks: &[Look], ambiguous: impl Fn(&Sight) -> f64) -> f64 {
        let (mut ghosts, mut own) = (0.0, 0.0);
        for look in looks {
            let (sight, weight) = (self.sensor.sight(look.pulse), look.weight.powi(2));
            (ghosts, own) = (ghosts + weight * ambiguous(&sight), own + weight * self.power(&sight, spot));
        }
        ghosts / own
    }

    /// sigma0 a^2 / J. Between two antennas, sigma0 is the geometric mean of its values at their incidences.
    fn power(&self, sight: &Sight, spot: Spot) -> f64 {
        if !sight.sees(spot) {
            return 0.0;
        }
        let sigma0 = |antenna: DVec3| {
            let cos = spot.up.dot((antenna - spot.position).normalize()).clamp(0.0, 1.0);
            self.class.map_or(cos, |class| 10f64.powf(sigma0_db(class, cos.acos()) / 10.0))
        };
        let antennas = &sight.view.antennas;
        (sigma0(antennas.transmitter.position) * sigma0(antennas.receiver.position)).sqrt()
            * sight.clutter(spot)
    }

    /// The places so much farther than a spot whose Doppler shifts differ from its own by m PRFs, each with its m.
    fn ghosts(
        &self,
        sight: &Sight,
        spot: Spot,
        farther_m: f64,
        orders: RangeInclusive<f64>,
    ) -> Vec<(f64, Spot)> {
        let (sensor, range_m) = (self.sensor, sight.view.range_m(spot.position) + farther_m);
        let Some(nadir) = sight.nadir() else { return Vec::new() };
        let nadir_m = sight.view.range_m(nadir.position);
        // A cell at the nadir is a disc, and a ring inside it stands for no more ground than the disc's rim does.
        let half_cell_m = LIGHT_M_PER_S / (4.0 * sensor.bandwidth_hz());
        if range_m < nadir_m - half_cell_m {
            return Vec::new();
        }
        let along = sight.turning(spot.position).reject_from(nadir.up);
        let along =
            sight.step().reject_from(nadir.up).try_normalize().or(along.try_normalize()).unwrap_or(DVec3::X);
        let range_m = range_m.max(nadir_m + half_cell_m / 2.0);
        let ring = Ring { sensor, sight, nadir, axes: [along, nadir.up.cross(along)], range_m };
        ring.crossings((range_m.powi(2) - nadir_m.powi(2)).sqrt(), sight.doppler_turns(spot.position), orders)
    }
}

impl Ring<'_> {
    fn place(&self, angle_rad: f64, guess_m: f64) -> Option<Place> {
        let (sin, cos) = angle_rad.sin_cos();
        let spot = |m: f64| {
            self.sensor.ground.at(self.nadir.position + (self.axes[0] * cos + self.axes[1] * sin) * m)
        };
        let excess_m = |m: f64| self.sight.view.range_m(spot(m).position) - self.range_m;
        let radius_m = root(guess_m, RANGE_TOLERANCE * self.range_m, excess_m)?;
        let spot = spot(radius_m);
        Some(Place { angle_rad, radius_m, spot, doppler_turns: self.sight.doppler_turns(spot.position) })
    }

    /// Where the Doppler shift is `turns` and one of some whole numbers more.
    fn crossings(&self, mut guess_m: f64, turns: f64, orders: RangeInclusive<f64>) -> Vec<(f64, Spot)> {
        let mut corners = Vec::from_iter((0..ARCS).map(|arc| {
            self.place(TAU * arc as f64 / ARCS as f64, guess_m).inspect(|place| guess_m = place.radius_m)
        }));
        corners.push(corners[0].map(|first| Place { angle_rad: TAU, ..first }));
        let mut found = Vec::new();
        for (from, to) in corners.windows(2).filter_map(|pair| pair[0].zip(pair[1])) {
            let [low, high] = if from.doppler_turns < to.doppler_turns { [from, to] } else { [to, from] };
            let first = (low.doppler_turns - turns).ceil().max(*orders.start());
            let last = ((high.doppler_turns - turns).ceil() - 1.0).min(*orders.end());
            for order in (first as i32..=last as i32).map(f64::from) {
                found.extend(self.between([low, high], turns + order).map(|spot| (order, spot)));
            }
        }
        found
    }

    /// The place between two that has a Doppler shift between theirs, by the rule of false position.
    fn between(&self, [mut low, mut high]: [Place; 2], turns: f64) -> Option<Spot> {
        let mut place = low;
        for _ in 0..ROUNDS {
            if (place.doppler_turns - turns).abs() <= DOPPLER_TOLERANCE {
                break;
            }
            let share = (turns - low.doppler_turns) / (high.doppler_turns - low.doppler_turns);
            let mix = |low: f64, high: f64| low + share * (high - low);
            place = self.place(mix(low.angle_rad, high.angle_rad), mix(low.radius_m, high.radius_m))?;
            if place.doppler_turns < turns { low = place } else { high = place }
        }
        Some(place.spot)
    }
}
