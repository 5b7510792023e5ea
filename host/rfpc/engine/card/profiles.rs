//! The NUFFT on a card: spreads sorted targets over range profiles, and transforms those into spectra.
//! A profile is called a column here. It belongs to a pulse, or to a strip at a node.
//!
//! Many warps add to one cell. So that the sum does not depend on their order, it is held in 64-bit
//! integers: each partial sum (the targets of a bin that one thread adds up in f32) is multiplied by its
//! column's scale s and rounded. With n partial sums, of which none adds more than `peak` to a cell,
//!
//! ```text
//! ROUNDING_MARGIN sqrt(n) / tolerance  <=  s peak  <  LARGEST_SUM / n
//! ```
//!
//! must hold. The right side rules out overflow, and the left keeps n independent roundings small beside
//! the peak. The first scale is a guess. The kernel reports each column's peak, and after a bad guess the
//! targets are spread again.

use super::sort::Sorted;
use super::transform;
use super::workspace::Arena;
use crate::Result;
use crate::cuda::{Arriving, Device, Outbox, Readback, Shape, View, ViewMut, WithViews, launch};
use crate::rfpc::engine::executor::not_finite;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::fft::{self, Transform};
use gpu::rfpc::moments::Column;
use gpu::rfpc::pair::{PhaseCentre, Physics};
use gpu::rfpc::spread::{self, Extent, Spread, THREADS, WARPS};
use gpu::simt::{AlignedComplex, WARP};
use std::ops::Range;

/// Half the range of an i64.
const LARGEST_SUM: f64 = (1u64 << 62) as f64;

/// One rounding has an RMS error of 1 / sqrt(12), so with this margin all of them together come to a
/// hundredth of the tolerance. That share is a choice.
const ROUNDING_MARGIN: f64 = 30.0;

/// Amplitudes are at most about 1, and m of them with random phases add up to about sqrt(m). The first
/// scale allows for a peak so many times that. The figure is only tuned: a bad guess costs time, and no
/// accuracy.
const PEAK_OVER_INCOHERENT: f64 = 8.0;

/// A scale is an f32, which ends at 3.4e38.
const LARGEST_SCALE: f64 = 1e37;

/// The workspace that a column takes.
pub fn column_bytes(cell_count: usize, period: usize) -> usize {
    let of_cells = cell_count * (2 * size_of::<i64>() + size_of::<AlignedComplex>());
    of_cells + size_of::<Column>() + (1 + period.div_ceil(fft::POINTS as usize)) * size_of::<f32>()
}

/// Loads the kernels for this physics.
pub fn load_kernels(device: &Device, physics: &Physics) -> Result<()> {
    match physics.beam.kind {
        _ if !physics.is_plain() => device.load(spread::echo_spread_pairs),
        kind::NONE => device.load(spread::echo_spread),
        kind::APERTURE => device.load(spread::echo_spread_aperture),
        kind::SINC => device.load(spread::echo_spread_sinc),
        kind::TABLE => device.load(spread::echo_spread_table),
        _ => device.load(spread::echo_spread_two_tables),
    }?;
    device.load(spread::echo_profiles)?;
    device.load(fft::echo_transform)
}

/// The range profiles of some sorted targets, in the workspace.
pub struct Profiles<'a> {
    sorted: Sorted<'a>,
    /// What a pair takes on average, on an H100.
    pair_ns: f64,
    columns: Vec<Column>,
    /// The two bounds on s times the peak.
    scaled_peaks: Range<f64>,
    columns_on_card: ViewMut<'a, Column>,
    /// The profiles in f32, once they are summed.
    cells: ViewMut<'a, AlignedComplex>,
    sums: Sums<'a>,
}

/// The integer sums, each column's peak, and the energy of each block of each transform. They lie
/// together, so that one call zeroes them all and one copy reports the last two.
struct Sums<'a> {
    bytes: ViewMut<'a, u8>,
    grid_bytes: usize,
    column_count: usize,
}

impl Sums<'_> {
    /// The integer sums, the peaks and the energies.
    fn parts(&mut self) -> (ViewMut<'_, i64>, ViewMut<'_, f32>, ViewMut<'_, f32>) {
        let (grid, report) = self.bytes.view_mut().split_at(self.grid_bytes);
        let (peaks, energies) = report.cast().split_at(self.column_count);
        (grid.cast(), peaks, energies)
    }

    /// The peaks, followed by the energies.
    fn report(&self) -> View<'_, f32> {
        self.bytes.view().slice(self.grid_bytes..self.bytes.len()).cast()
    }
}

impl<'a> Profiles<'a> {
    /// Takes room for these columns, which are listed strip by strip.
    pub fn new(arena: &mut Arena<'a>, sorted: Sorted<'a>, pair_ns: f64, mut columns: Vec<Column>) -> Self {
        let (binning, taken) = (sorted.binning(), sorted.entries().len() as f64);
        let sums = binning.most_sums.min(taken);
        let scaled_peaks = ROUNDING_MARGIN * sums.sqrt() / binning.tolerance..LARGEST_SUM / sums;
        let guess = scaled_peaks.end / (PEAK_OVER_INCOHERENT * (taken / sums).sqrt());
        columns.iter_mut().for_each(|column| column.scale = guess as f32);

        let (column_count, cell_count) = (columns.len(), binning.spreading.cell_count as usize);
        let grid_bytes = 2 * column_count * cell_count * size_of::<i64>();
        let report_len = column_count * (1 + binning.spreading.period.div_ceil(fft::POINTS) as usize);
        Self {
            sorted,
            pair_ns,
            columns,
            scaled_peaks,
            columns_on_card: arena.take(column_count),
            cells: arena.take(column_count * cell_count),
            sums: Sums {
                bytes: arena.take(grid_bytes + report_len * size_of::<f32>()),
                grid_bytes,
                column_count,
            },
        }
    }

    /// Queues the summing of the profiles. `apcs` has the phase centre of each of a strip's columns.
    pub fn spread(&mut self, outbox: &mut Outbox, apcs: View<PhaseCentre>) -> Result<()> {
        let (step, binning, entries) = (self.sorted.step(), self.sorted.binning(), self.sorted.entries());
        let (stream, spreading, beam) = (step.stream, binning.spreading, step.physics.beam.kind);
        assert_eq!(self.columns.len(), spreading.bins.strip_count as usize * apcs.len());
        outbox.send(&self.columns, self.columns_on_card.view_mut())?;
        self.sums.bytes.zero(stream)?;
        let (columns, column_count) = (self.columns_on_card.view(), self.columns.len() as u32);
        let (mut grid, mut peaks, _) = self.sums.parts();

        // A warp takes one tile of consecutive entries at one group of phase centres.
        let tile_len = binning.tile_len();
        let warp_pulses = if binning.is_pairwise { WARP as usize } else { spread::warp_pulses(beam) };
        let groups = apcs.len().div_ceil(warp_pulses);
        let tile_ns = self.pair_ns * (tile_len * groups * warp_pulses) as f64;
        let launch_len = (step.launch_allowance_ns() / tile_ns).ceil() as usize * tile_len;
        for start in (0..entries.len()).step_by(launch_len) {
            let len = launch_len.min(entries.len() - start);
            let job = WithViews::new(stream.device(), |address| Spread {
                targets: address.of(step.targets),
                entries: address.of(entries),
                apcs: address.of(apcs),
                columns: address.of(columns),
                grid: address.of(grid.view_mut()),
                peaks: address.of(peaks.view_mut().cast::<u32>()),
                tile_len: tile_len as u32,
                start: start as u32,
                end: (start + len) as u32,
                apc_count: apcs.len() as u32,
                column_count,
            });
            let shape = Shape::grid((len.div_ceil(tile_len) * groups).div_ceil(WARPS), 1, THREADS);
            let scene = step.scene();
            // SAFETY: the entries are of this chunk and this binning, and each strip has a column for
            // each phase centre. The grid and the peaks were sized for those columns, and are zero before
            // the first launch. There is a warp for each tile and each group of phase centres.
            unsafe {
                match beam {
                    _ if binning.is_pairwise => {
                        launch!(stream, shape, spread::echo_spread_pairs(scene, spreading, job))
                    }
                    kind::NONE => launch!(stream, shape, spread::echo_spread(scene, spreading, job)),
                    kind::APERTURE => {
                        launch!(stream, shape, spread::echo_spread_aperture(scene, spreading, job))
                    }
                    kind::SINC => launch!(stream, shape, spread::echo_spread_sinc(scene, spreading, job)),
                    kind::TABLE => launch!(stream, shape, spread::echo_spread_table(scene, spreading, job)),
                    _ => launch!(stream, shape, spread::echo_spread_two_tables(scene, spreading, job)),
                }?;
            }
        }

        let extent = Extent { column_count, cell_count: spreading.cell_count };
        let [across, down] = [spreading.cell_count, column_count].map(|count| count.div_ceil(WARP) as usize);
        let (shape, cells) = (Shape::grid(across, down, THREADS), self.cells.view_mut());
        // SAFETY: the arrays were sized for this extent.
        unsafe { launch!(stream, shape, spread::echo_profiles(extent, columns, grid.view(), cells)) }
    }

    /// Queues the transforms. `weights` divide the spreading kernel out, and `spectra` has a row for
    /// each column. With a factor the results are multiplied by it and added to those rows, and without
    /// one they replace them.
    pub fn transform(
        &mut self,
        weights: View<f32>,
        factor: Option<f32>,
        spectra: ViewMut<AlignedComplex>,
    ) -> Result<()> {
        let (stream, spreading) = (self.sorted.step().stream, &self.sorted.binning().spreading);
        assert!(spectra.len() == self.columns.len() * weights.len());
        let (freq_count, adds) = (weights.len() as u32, factor.is_some());
        let job =
            Transform::new(spreading.period, spreading.cell_count, freq_count, adds, factor.unwrap_or(1.0));
        let profiles = (self.columns_on_card.view(), self.cells.view());
        transform::queue(stream, job, profiles, weights, spectra, self.sums.parts().2)
    }

    /// Queues the copy of a report, for the two methods below.
    pub fn report<'r>(&self, readback: &'r mut Readback) -> Result<Arriving<'r, f32>> {
        readback.start(self.sums.report())
    }

    /// Whether every scale was good. Those that were not are corrected, for the next spreading.
    pub fn accept(&mut self, report: &[f32]) -> Result<bool> {
        let mut were_good = true;
        for (column, &peak) in self.columns.iter_mut().zip(report) {
            if !peak.is_finite() {
                return Err(not_finite());
            }
            // Half the upper bound leaves room for the rounding of the scale itself.
            let best = (0.5 * self.scaled_peaks.end / peak as f64).min(LARGEST_SCALE) as f32;
            let is_good = peak == 0.0 || self.scaled_peaks.contains(&(peak as f64 * column.scale as f64));
            if !is_good && column.scale != best {
                (column.scale, were_good) = (best, false);
            }
        }
        Ok(were_good)
    }

    /// The energy of each column, from a report that followed the transforms.
    pub fn energies(&self, report: &[f32]) -> Vec<f64> {
        let of_blocks = &report[self.columns.len()..];
        of_blocks
            .chunks(of_blocks.len() / self.columns.len())
            .map(|blocks| blocks.iter().map(|&e| e as f64).sum())
            .collect()
    }
}
