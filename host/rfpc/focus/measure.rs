//! Measures the response of point targets: where it peaks, how wide it is, and its sidelobes.
//!
//! Each target is focused afresh in its own slant plane, so the figures do not depend on any image's grid.
//! A small patch finds the peak. Two cuts through the peak, along range and along azimuth, then give the
//! power P. On each cut the main lobe ends at the first minimum on either side, and
//!
//! ```text
//! resolution = the width at which P is half its peak
//! PSLR       = 10 log10(greatest P outside the main lobe / peak P)
//! ISLR       = 10 log10(sum of P outside the main lobe / sum of P within it)
//! ```
//!
//! PSLR and ISLR are the peak and the integrated sidelobe ratio. A cell here is a resolution cell, which is
//! the distance from the peak to the first null when there is no window. `docs/focus.md` has the expected
//! figures.

use super::aperture::Aperture;
use super::engine::Job;
use super::focuser::Focuser;
use super::grid::Grid;
use super::pixels::{Layout, Pixels};
use crate::error::require;
use crate::rfpc::Method;
use crate::rfpc::model::{Extent, is_position};
use crate::{Monitor, Result};
use glam::DVec3;
use gpu::focus::{SIDE, TILE};
use serde::Serialize;

/// The patch is one tile, so it has this many pixels a side.
const PATCH_SIDE: usize = SIDE;
/// The patch reaches this many cells from the target. It is chosen to hold the main lobe of every window,
/// of which Hann's and Hamming's are the widest, at two cells.
const PATCH_CELLS: f64 = 2.0;

/// Sidelobes count as far as this from the peak. It is a chosen reach, on which the ISLR depends.
const CUT_CELLS: f64 = 10.0;

/// Something, or why it was not found.
type Found<T> = std::result::Result<T, &'static str>;

const NO_PEAK: &str = "there is no clear peak within two cells";

/// A slant plane: a point in it, and the sides of a resolution cell along range and along azimuth.
type Plane = (DVec3, [DVec3; 2]);

/// A channel, and the number of one of its bursts.
type Burst<'a> = (&'a Aperture<'a>, usize);

/// What is found near one position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measure {
    /// Where the peak is.
    pub position: DVec3,
    /// The magnitude of the image at the peak.
    pub amplitude: f64,
    /// The response along the line of sight, which for two antennas is near their bisector.
    pub range: Cut,
    /// The response across the line of sight, in the slant plane.
    pub azimuth: Cut,
}

/// The response along one direction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cut {
    /// From the position that was asked for to the peak.
    pub offset_m: f64,
    /// The width at half the peak's power.
    pub resolution_m: f64,
    /// That width for a narrow aperture with no weights but the window's.
    pub theory_m: f64,
    /// The peak sidelobe ratio: the highest sidelobe over the peak.
    pub pslr_db: f64,
    /// The integrated sidelobe ratio: the energy outside the first minima over that between them.
    pub islr_db: f64,
}

impl Focuser<'_> {
    /// The positions of the task's point targets that lie within a grid, in the task's order. If
    /// there are more than `most`, the strongest are taken. One that moves is where it is at time 0.
    pub fn point_targets(&self, grid: &Grid, most: usize) -> Result<Vec<DVec3>> {
        let Extent { x_m: [west, east], y_m: [south, north] } = grid.extent();
        let is_inside = |p: DVec3| (west..=east).contains(&p.x) && (south..=north).contains(&p.y);
        let (mut points, mut seen) = (Vec::new(), 0_u64..);
        for source in self.task.sources.iter().filter(|source| source.ground().is_none()) {
            for piece in 0..source.piece_count() {
                let mut targets = source.piece(piece, None)?;
                targets.retain(|target| {
                    target.class.is_none() && target.size_m2 > 0.0 && is_inside(target.position)
                });
                points.extend(targets.into_iter().zip(&mut seen));
                points.sort_by(|(a, _), (b, _)| b.size_m2.total_cmp(&a.size_m2));
                points.truncate(most);
            }
        }
        points.sort_by_key(|&(_, order)| order);
        Ok(points.iter().map(|(target, _)| target.position).collect())
    }

    /// For each position, the response of the peak that lies within two resolution cells of it. Where
    /// there is none, the monitor gets a warning that says why. With several channels, all the positions
    /// of the first are followed by those of the second, and so on.
    pub fn measure(&self, positions: &[DVec3], monitor: &Monitor) -> Result<Vec<Option<Measure>>> {
        for position in positions {
            require!(
                is_position(*position),
                "the position to measure, {position}, must be finite and within 1e10 m"
            );
        }
        let mut measures = Vec::new();
        for aperture in &self.apertures[self.channels()] {
            let mut of_channel = vec![None; positions.len()];
            let mut order: Vec<_> =
                positions.iter().map(|&at| aperture.bursts.of_point(at)).zip(0..).collect();
            order.sort();
            for of_burst in order.chunk_by(|a, b| a.0 == b.0) {
                let own: Vec<_> = of_burst.iter().map(|&(_, i): &(usize, usize)| positions[i]).collect();
                let found = self.measure_burst((aperture, of_burst[0].0), &own, monitor)?;
                of_burst.iter().zip(found).for_each(|(&(_, i), found)| of_channel[i] = found);
            }
            measures.append(&mut of_channel);
        }
        Ok(measures)
    }

    /// The same in one channel, for positions that take one burst.
    fn measure_burst(
        &self,
        burst @ (aperture, _): Burst,
        positions: &[DVec3],
        monitor: &Monitor,
    ) -> Result<Vec<Option<Measure>>> {
        let in_channel = self.in_channel(aperture);
        let cells = |&position: &DVec3| {
            let lines_of_sight =
                aperture.lines_of_sight(position).ok_or("no pulse has it in the gate and the beam")?;
            let cells = lines_of_sight.cells().ok_or("it takes a band and a moving antenna to resolve it")?;
            Ok((position, cells.map(|(direction, cell_m)| direction * cell_m)))
        };
        let planes: Vec<_> = positions.iter().map(cells).collect();
        let in_patch = |place: f64| (2.0 * place / PATCH_SIDE as f64 - 1.0) * PATCH_CELLS;
        let on_patch = |(centre, [range, azimuth]): Plane, [x, y]: [f64; 2]| {
            centre + range * in_patch(x) + azimuth * in_patch(y)
        };
        let found: Vec<Plane> = planes.iter().flatten().copied().collect();
        let patch =
            |tile: usize, i: usize| on_patch(found[tile], [i % PATCH_SIDE, i / PATCH_SIDE].map(|n| n as f64));
        let mut patches = self.powers(burst, found.len(), monitor, patch)?.into_iter();
        let peak = |plane: Found<Plane>| {
            let plane = plane?;
            let peak = patches.next().and_then(|powers| peak_of_patch(&powers)).ok_or(NO_PEAK)?;
            Ok((on_patch(plane, peak), plane.1))
        };
        let peaks: Vec<_> = planes.into_iter().map(peak).collect();

        let step_cells = 2.0 * CUT_CELLS / TILE as f64;
        let found: Vec<Plane> = peaks.iter().flatten().copied().collect();
        let cuts = self.powers(burst, 2 * found.len(), monitor, |tile, i| {
            let (peak, cells) = found[tile / 2];
            peak + cells[tile % 2] * step_cells * (i as f64 - (TILE / 2) as f64)
        })?;
        let mut cuts = cuts.chunks(2);
        let measure = |(peak, &asked): (Found<Plane>, &DVec3)| {
            let ((position, cells), powers) = (peak?, cuts.next().ok_or(NO_PEAK)?);
            let [range, azimuth] = [0, 1].map(|i| {
                let (direction, cell_m) = cells[i].normalize_and_length();
                let (width, pslr_db, islr_db) = lobes(&powers[i]).ok_or(NO_PEAK)?;
                Ok(Cut {
                    offset_m: (position - asked).dot(direction),
                    resolution_m: width * step_cells * cell_m,
                    theory_m: aperture.window.width_cells() * cell_m,
                    pslr_db,
                    islr_db,
                })
            });
            let amplitude = powers[0][TILE / 2].sqrt();
            Ok(Measure { position, amplitude, range: range?, azimuth: azimuth? })
        };
        let or_warn = |(found, asked): (Found<Measure>, _)| {
            if found.is_ok_and(|found| found.range.pslr_db.max(found.azimuth.pslr_db) > 0.0) {
                monitor.warn(&format!(
                    "the peak near {asked}{in_channel} has a higher one within ten cells, so it may be a sidelobe or speckle"
                ));
            }
            found.inspect_err(|why| monitor.warn(&format!("{asked} is not measured{in_channel}: {why}"))).ok()
        };
        Ok(peaks.into_iter().zip(positions).map(measure).zip(positions).map(or_warn).collect())
    }

    /// Focuses `count` tiles, and returns the power at each of their pixels. It is in f64 because the power
    /// of an echo from orbit is too small for f32.
    fn powers(
        &self,
        (aperture, burst): Burst,
        count: usize,
        monitor: &Monitor,
        position: impl Fn(usize, usize) -> DVec3 + Sync,
    ) -> Result<Vec<Vec<f64>>> {
        // The tiles lie one below another.
        let position = |column, row| position(row / SIDE, row % SIDE * SIDE + column);
        let pixels = &Pixels { columns: SIDE, rows: count * SIDE, layout: Layout::of_each(position) };
        let (channels, mut powers) = (&[self.channel(aperture.channel)], Vec::new());
        let (tolerance, done) = (self.settings.tolerance, &|_| monitor.check());
        let job = Job { channels, pixels, method: Method::Direct, tolerance, burst: Some(burst), done };
        job.run(&self.backend, &mut |strip| {
            powers.extend(strip.channels[0].iter().map(|sum| f64::from(sum.norm()).powi(2)));
            Ok(())
        })?;
        Ok(powers.chunks(TILE).map(Vec::from).collect())
    }
}

/// The column and row of a patch's peak, or `None` if that is on its edge. Along each axis, the peak is the
/// vertex of the parabola through the amplitudes of the brightest pixel and its two neighbours.
fn peak_of_patch(powers: &[f64]) -> Option<[f64; 2]> {
    let best = (0..powers.len()).max_by(|&a, &b| powers[a].total_cmp(&powers[b]))?;
    let refine = |place: usize, stride: usize| {
        let inside = (1..PATCH_SIDE - 1).contains(&place).then_some(best)?;
        let [before, at, after] = [inside - stride, inside, inside + stride].map(|i| powers[i].sqrt());
        Some(place as f64 + 0.5 * (after - before) / (2.0 * at - before - after))
            .filter(|place| place.is_finite())
    };
    Some([refine(best % PATCH_SIDE, 1)?, refine(best / PATCH_SIDE, PATCH_SIDE)?])
}

/// Measures a cut that peaks in its middle. It returns the width at half power in samples, and the PSLR and
/// the ISLR in dB.
fn lobes(powers: &[f64]) -> Option<(f64, f64, f64)> {
    let peak = powers[powers.len() / 2];
    let (mut width, mut highest, mut main, mut sidelobes) = (0.0, 0.0, -peak, 0.0);
    let before: Vec<_> = powers[..=powers.len() / 2].iter().rev().copied().collect();
    for side in [&before, &powers[powers.len() / 2..]] {
        let below = side.iter().position(|&power| power < peak / 2.0)?;
        width += below as f64 - (peak / 2.0 - side[below]) / (side[below - 1] - side[below]);
        let (lobe, rest) =
            side.split_at(below + side[below..].windows(2).position(|pair| pair[1] > pair[0])?);
        highest = rest.iter().copied().fold(highest, f64::max);
        main += lobe.iter().sum::<f64>();
        sidelobes += rest.iter().sum::<f64>();
    }
    Some((width, 10.0 * (highest / peak).log10(), 10.0 * (sidelobes / main).log10()))
}
