//! Warns of a grid on which targets appear more than once, or where they are not.
//!
//! Frequencies that are a step apart cannot tell ranges that differ by the range period, c / (2 step). Pulses cannot tell
//! two points whose ranges change from one pulse to the next by amounts that are half a wavelength apart, since their Doppler
//! shifts then differ by the PRF. Only the pixels that a pulse serves count.

use super::aperture::Aperture;
use super::dwell::Sent;
use super::focuser::Focuser;
use super::grid::Grid;
use crate::Result;
use crate::rfpc::model::Rectangle;
use crate::rfpc::survey::{Interval, box_around, sampled_pulses};
use glam::DVec3;
use rayon::prelude::*;

/// So many pulses are judged, on so many pixels along each side. They are chosen to be cheap.
const PULSES: usize = 17;
const SIDE: usize = 33;

/// The ranges of some points at one pulse, and the changes of those to the next.
type Spread = [Interval; 2];

impl Focuser<'_> {
    /// Warnings if a grid is wider than the range period or than the PRF allows, or lies where the scene appears again.
    pub fn ambiguities(&self, grid: &Grid) -> Result<Vec<String>> {
        let pixels = grid.pixels(self.task)?;
        let [columns, rows] =
            [pixels.columns, pixels.rows].map(|len| sampled_pulses(len, SIDE).collect::<Vec<_>>());
        let places = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (column, row)));
        let points = Vec::from_iter(places.filter_map(|(column, row)| pixels.position(column, row)));
        let scene = match (self.task.area, self.task.has_targets()) {
            (Some(area), _) => {
                Vec::from_iter(area.cell_centres(SIDE).map(|at| at.extend(self.task.middle.z)))
            }
            (None, true) => self.survey()?.targets.clone(),
            (None, false) => Vec::new(),
        };

        let scene_box = box_around(&scene);

        let (mut deepest, mut bands, mut has_ghosts) = ([0.0, 1.0], 0.0_f64, false);
        for aperture in &self.apertures[self.channels()] {
            let radar = &aperture.task.radar;
            let period_m = if radar.freq_count > 1 { radar.period_m() } else { f64::INFINITY };
            let periods_m = [period_m, radar.wavelength_m() / 2.0];
            let of_pulse = |pulse| {
                let image = joined(served(aperture, pulse, &points))?;
                // Ghosts need a whole period between the image and some target, and a small scene seldom has room for that.
                let all = joined([image, bound(aperture, pulse, scene_box)].into_iter())?;
                let has_room = !self.task.has_targets() || (0..2).any(|i| all[i].width() >= periods_m[i]);
                let scene = || self.scene_at(aperture, pulse, &scene, image);
                Some((image, has_room && holds_ghosts(image, &scene(), periods_m)))
            };
            let seen: Vec<_> =
                sampled_pulses(aperture.task.pulse_count(), PULSES).filter_map(of_pulse).collect();
            let [depth_m, spread_m] =
                [0, 1].map(|i| seen.iter().map(|(image, _)| image[i].width()).fold(0.0, f64::max));
            if depth_m / period_m > deepest[0] / deepest[1] {
                deepest = [depth_m, period_m];
            }
            bands = bands.max(spread_m / periods_m[1]);
            // What only a few pulses put there is smeared.
            has_ghosts |= 2 * seen.iter().filter(|(_, holds)| *holds).count() > seen.len();
        }

        let [depth_m, period_m] = deepest;
        let in_range = (depth_m > period_m).then(|| {
            format!(
                "the extent ({depth_m:.1} m in range) is wider than the range period ({period_m:.1} m), so targets appear \
                 again that far nearer and farther: give a smaller extent"
            )
        });
        let in_azimuth = (bands > 1.0).then(|| {
            format!(
                "the extent is wider than the PRF allows: its Doppler band is {bands:.2} times the PRF, so targets appear \
                 again along the track: give a smaller extent, or a narrower beam"
            )
        });
        let too_wide = Vec::from_iter(in_range.into_iter().chain(in_azimuth));
        Ok(if too_wide.is_empty() && has_ghosts { vec![beside(&scene)] } else { too_wide })
    }

    /// What a pulse has the echo of: each target, or else a file's swath of ranges, over its image area's Doppler band.
    fn scene_at(&self, aperture: &Aperture, pulse: usize, scene: &[DVec3], image: Spread) -> Vec<Spread> {
        let seen = served(aperture, pulse, scene);
        if self.task.has_targets() {
            return seen.collect();
        }
        let whole = if scene.is_empty() { Some(image) } else { joined(seen) };
        let swath = self
            .echo
            .swath_m()
            .map(|offsets_m| offsets_m.shifted(self.echo.geometry(aperture, pulse).bistatic.reference_m));
        Vec::from_iter(whole.map(|[ranges, changes]| [swath.unwrap_or(ranges), changes]))
    }
}

fn beside(scene: &[DVec3]) -> String {
    let Rectangle { low, high } = Rectangle::around(scene.iter().map(|point| point.truncate()));
    let place = scene.iter().map(|point| point.z).collect::<Interval>().ends().map(|[lowest, highest]| {
        format!(
            ". The scene has x from {:.0} to {:.0} m and y from {:.0} to {:.0} m, near z = {:.0} m",
            low.x,
            high.x,
            low.y,
            high.y,
            lowest.midpoint(highest)
        )
    });
    format!(
        "the image reaches beyond the scene, to where that appears again by a range period or by the PRF, so it can show \
         ghosts: check the extent and the height{}",
        place.unwrap_or_default()
    )
}

/// A pulse, and the one beside it.
fn with_next(aperture: &Aperture, pulse: usize) -> [Sent; 2] {
    let own = Sent::reported(aperture, pulse);
    // A pause between bursts, or a pulse that is missing, lies to one side only.
    let beside =
        [pulse.wrapping_sub(1), pulse + 1].into_iter().filter(|&other| other < aperture.task.pulse_count());
    let beside = beside.map(|other| Sent::reported(aperture, other));
    [own, beside.min_by(|a, b| step_m(&own, a).total_cmp(&step_m(&own, b))).unwrap_or(own)]
}

/// How far the two antennas go from one pulse to another, on average.
fn step_m(from: &Sent, to: &Sent) -> f64 {
    to.ends[0].distance(from.ends[0]).midpoint(to.ends[1].distance(from.ends[1]))
}

/// A spread that holds those of all the points in a box. The gradient of a range is at most 1, and that of its change at most
/// the step over the least distance to an antenna.
fn bound(aperture: &Aperture, pulse: usize, [low, high]: [DVec3; 2]) -> Spread {
    let ([own, next], centre, radius_m) =
        (with_next(aperture, pulse), low.midpoint(high), low.distance(high) / 2.0);
    let nearest_m = own
        .ends
        .into_iter()
        .chain(next.ends)
        .map(|end| end.distance(centre) - radius_m)
        .fold(f64::INFINITY, f64::min);
    let slope = if nearest_m > 0.0 { step_m(&own, &next) / nearest_m } else { 2.0 };
    let [range_m, next_m] = [own, next].map(|sent| sent.range_m(centre));
    [(range_m, radius_m), (next_m - range_m, slope * radius_m)]
        .map(|(m, reach_m)| Interval::from_iter([m - reach_m, m + reach_m]))
}

/// The spread of each of some points that a pulse serves.
fn served(aperture: &Aperture, pulse: usize, points: &[DVec3]) -> impl Iterator<Item = Spread> {
    let (task, [own, next]) = (aperture.task, with_next(aperture, pulse));
    points.iter().filter_map(move |&point| {
        let (range_m, next_m) = (own.range_m(point), next.range_m(point));
        (own.across(point).abs() <= 1.0 && task.gate_m.contains(&range_m))
            .then(|| [range_m, next_m - range_m].map(|m| Interval::from_iter([m])))
    })
}

fn joined(spreads: impl Iterator<Item = Spread>) -> Option<Spread> {
    spreads.reduce(|a, b| [a[0].join(b[0]), a[1].join(b[1])])
}

/// Whether whole periods take a part of the scene to somewhere in the image that is beyond all the scene.
fn holds_ghosts(image: Spread, scene: &[Spread], periods_m: [f64; 2]) -> bool {
    let Some(whole) = joined(scene.iter().copied()) else { return false };
    let lands = |part: &Spread, i: usize| {
        let ([from, to], [low, high], [first, last]) = (part[i].ends()?, image[i].ends()?, whole[i].ends()?);
        // The least and the most periods that take the part to between two numbers.
        let counts = |low: f64, high: f64| {
            Some([((low - to) / periods_m[i]).ceil(), ((high - from) / periods_m[i]).floor()])
                .filter(|[least, most]| low <= high && least <= most)
        };
        let is_before = counts(low, high.min(first)).is_some_and(|[least, _]| least < 0.0);
        let is_after = counts(low.max(last), high).is_some_and(|[_, most]| most > 0.0);
        counts(low, high).map(|_| is_before || is_after)
    };
    scene.iter().any(|part| lands(part, 0).zip(lands(part, 1)).is_some_and(|(a, b)| a || b))
}
