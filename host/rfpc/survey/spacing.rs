//! Warns of terrain that has too few scatterers for its image to have fully developed speckle.
//!
//! ```text
//! scatterers in a resolution cell = ground resolution * azimuth resolution / spacing^2
//! ```

use super::design::cell_m;
use super::doppler::Cadence;
use super::geometry::{Survey, Swath};
use crate::rfpc::model::Task;

/// With so many scatterers in a cell, an image's amplitudes are close to Rayleigh's distribution.
const ADVISED: f64 = 4.0;
/// Fewer earn the warning. It is chosen to leave room below [`ADVISED`] for a spacing that was rounded up.
const FEWEST: f64 = 3.0;

/// A warning for the coarsest of a task's terrains, if that is too coarse.
pub(super) fn warning(task: &Task, survey: &Survey) -> Option<String> {
    let spacings_m = task.terrains().filter_map(|source| Some(source.tiled()?.terrain.sampling.spacing_m));
    let spacing_m = spacings_m.reduce(f64::max)?;
    let cadence = Cadence::of(task);
    let excess = |swath: &Swath| {
        let (ground_m, azimuth_m) = cell_m(task, survey, swath, &cadence)?;
        let cells_each = spacing_m.powi(2) / (ground_m * azimuth_m);
        (cells_each > FEWEST.recip()).then_some((cells_each, ground_m, azimuth_m))
    };
    survey.warning(task, excess, |(_, ground_m, azimuth_m)| {
        let count = ground_m * azimuth_m / spacing_m.powi(2);
        let advised_m = (ground_m * azimuth_m / ADVISED).sqrt();
        let [count, ground_m, azimuth_m, advised_m] = [count, ground_m, azimuth_m, advised_m].map(two_digits);
        format!(
            "a terrain's spacing of {spacing_m} m puts only {count} scatterers in a resolution cell of {ground_m} by \
             {azimuth_m} m, too few for true speckle: a `spacing_m` of {advised_m} gives {ADVISED}"
        )
    })
}

/// A positive number, rounded down to two significant digits.
fn two_digits(number: f64) -> f64 {
    let places = 1 - number.log10().floor() as i32;
    let scale = 10f64.powi(places.abs());
    if places >= 0 { (number * scale).floor() / scale } else { (number / scale).floor() * scale }
}
