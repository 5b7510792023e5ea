//! The places at which the polynomials over the image are fitted.
//!
//! At the ends of a strip the track cuts the apertures short, and beyond them the image is empty. What is fitted has a kink
//! at each of those edges, so a place counts by how much of its aperture it has.

use super::flight::{Dwell, Flight};
use super::plane::{Plane, ROUNDS};
use super::polynomial::Wanted;
use crate::rfpc::model::Rectangle;
use crate::rfpc::output::nga::sheet::Sheet;
use glam::DVec2;
use rayon::prelude::*;

/// The places along each side, which is over twice the polynomials' highest degree.
const SIDE: usize = 21;

/// The part of the image that is not empty is sampled anew at most so many times, each of which may make it ten times as
/// narrow. It is a choice.
const REFINEMENTS: usize = 3;

/// The weight of a place where the image is empty. It is chosen to keep the polynomials tame there, and little more.
const EMPTY_WEIGHT: f64 = 0.01;

/// Places all over an image, each with the dwell of its ground.
pub struct Samples {
    pub all: Vec<(DVec2, Dwell)>,
    longest: f64,
}

impl Samples {
    /// `own` is the SCP's dwell.
    pub fn new(flight: &Flight, plane: &Plane, mut area: Rectangle, own: Dwell) -> Self {
        let sample = |place| {
            (
                place,
                (0..ROUNDS)
                    .fold(own, |dwell, _| flight.dwell(plane.ground_at(place, flight.centre_s(dwell)))),
            )
        };
        let mut all = Vec::new();
        for _ in 0..=REFINEMENTS {
            all.retain(|&(place, _): &(DVec2, Dwell)| place != place.clamp(area.low, area.high));
            all.par_extend(Vec::from_iter(area.lattice(SIDE)).into_par_iter().map(sample));
            let served = all.iter().filter(|(_, dwell)| dwell.len() > 0.0).map(|&(place, _)| place);
            let (Rectangle { low, high }, step) =
                (Rectangle::around(served.chain([DVec2::ZERO])), area.size() / (SIDE - 1) as f64);
            let part = Rectangle { low: (low - step).max(area.low), high: (high + step).min(area.high) };
            if 2.0 * part.size().element_product() >= area.size().element_product() {
                break;
            }
            area = part;
        }
        Self { longest: all.iter().map(|(_, dwell)| dwell.len()).fold(own.len(), f64::max), all }
    }

    /// The sheet that has one value at the SCP and is near another at each place, and the most by which it misses one that
    /// has over half of the longest dwell. If it `runs_on`, it goes straight on where the image is empty.
    pub fn fit(
        &self,
        at_scp: f64,
        values: impl Iterator<Item = f64>,
        tolerance: f64,
        runs_on: bool,
    ) -> (Sheet, f64) {
        let wanted = |(&(place, dwell), value): (&(_, Dwell), _)| Wanted {
            place,
            value,
            weight: (dwell.len() / self.longest).powi(2),
        };
        let mut wanted = Vec::from_iter(self.all.iter().zip(values).map(wanted));
        let (straight, _) = Sheet::of_degree(1, at_scp, &wanted);
        for empty in wanted.iter_mut().filter(|at| at.weight == 0.0) {
            (empty.value, empty.weight) =
                (if runs_on { straight.at(empty.place) } else { empty.value }, EMPTY_WEIGHT);
        }
        let sheet = Sheet::fit(at_scp, &wanted, tolerance);
        let misses =
            wanted.iter().filter(|at| at.weight > 0.25).map(|at| (sheet.at(at.place) - at.value).abs());
        let worst = misses.fold(0.0, f64::max);
        (sheet, worst)
    }
}
