//! Forms images, by either method and on either backend. `docs/focus-method.md` explains it.
//!
//! | File | What it does |
//! |---|---|
//! | `band`, `tiling` | Cut the image into bands of rows that fit in memory, and those into tiles |
//! | `accuracy` | Shares the tolerance out |
//! | `compress` | Describes a channel's range compression |
//! | `bounds`, `coverage` | Find which pulses serve each tile, and each larger subimage |
//! | `factors`, `proxies` | Choose the fast method's subapertures, and their nodes |
//! | `schedule` | Lists the merges and the tiles' profiles |
//! | `projector`, `on_gpu`, `on_cpu` | The steps that a backend performs |
//!
//! The direct method is the fast one with no levels.

mod accuracy;
mod band;
mod bounds;
mod compress;
mod coverage;
mod factors;
mod on_cpu;
mod on_gpu;
mod projector;
mod proxies;
mod schedule;
mod tiling;

use super::channel::Channel;
use super::pixels::{Layout, Pixels, Take};
use crate::cuda::{Device, ViewMut};
use crate::rfpc::Method;
use crate::{Backend, Result};
use accuracy::Accuracy;
use band::Selection;
use compress::Compressor;
use coverage::Coverage;
use gpu::focus::{Relief, TILE};
use num_complex::Complex32;
use on_cpu::OnCpu;
use on_gpu::OnGpu;
use projector::{Projector, Step, Sums};
use schedule::{MOST_TILE_SAMPLES, Part, Schedule};
use std::ops::Range;

/// The most pulses in a batch. More would save the fast method little, and each takes time to plan for.
const MOST_BATCH_PULSES: usize = 1 << 14;

/// A pixel adds at most this many profiles in one step, which also keeps the rounding of its sum near 1e-6.
const STEP_PROFILES: usize = 256;

/// The images of some channels on some pixels.
pub(super) struct Job<'a> {
    pub channels: &'a [Channel<'a>],
    pub pixels: &'a Pixels<'a>,
    pub method: Method,
    pub tolerance: f64,
    /// The burst that all pixels take. Without one, each takes its own.
    pub burst: Option<usize>,
    /// Is told how many more pulses are done, for all the pixels. An error from it stops the work.
    pub done: &'a dyn Fn(f64) -> Result<()>,
}

impl Job<'_> {
    /// Hands over the images, and returns the method that was used. That is `Direct` if no pulses could be merged.
    pub fn run(&self, backend: &Backend, take: Take) -> Result<Method> {
        let compressors = self.compressors();
        match backend {
            Backend::Cpu => self
                .form(&compressors, &mut OnCpu::default(), |cpu, sums, rows| cpu.hand_over(sums, rows, take)),
            Backend::Gpu(device) => {
                let bytes =
                    self.channels.len() * self.pixels.columns * self.pixels.rows * size_of::<Complex32>();
                let card = &mut OnGpu::new(
                    device,
                    &compressors,
                    self.pixels.columns * self.pixels.rows,
                    bytes.max(self.relief_bytes()),
                )?;
                self.form(&compressors, card, |card, sums, rows| card.hand_over(sums, rows, take))
            }
        }
    }

    /// The same, into memory on a card. With the method comes, for each channel, whether any pixel is not zero.
    pub fn run_on_card(
        &self,
        device: &Device,
        mut images: ViewMut<Complex32>,
    ) -> Result<(Method, Vec<bool>)> {
        let (compressors, mut is_lit) = (self.compressors(), vec![false; self.channels.len()]);
        let projector = &mut OnGpu::new(
            device,
            &compressors,
            self.pixels.columns * self.pixels.rows,
            self.relief_bytes(),
        )?;
        let method = self.form(&compressors, projector, |projector, sums, rows| {
            if rows.end == sums.rows.end {
                let found = projector.copy(sums, images.view_mut())?;
                is_lit.iter_mut().zip(found).for_each(|(is_lit, found)| *is_lit |= found);
            }
            Ok(())
        })?;
        Ok((method, is_lit))
    }

    fn compressors(&self) -> Vec<Compressor<'_>> {
        self.channels.iter().map(|channel| Compressor::new(channel, Accuracy::new(self.tolerance))).collect()
    }

    /// About what the reliefs of all the tiles take.
    fn relief_bytes(&self) -> usize {
        let Pixels { columns, rows, layout } = self.pixels;
        if let Layout::Surface(_) = layout {
            (columns * rows).div_ceil(TILE) * size_of::<Relief>()
        } else {
            0
        }
    }

    /// Sums one band after another, and has `finish` take the rows of each in order, once nothing more is added to them.
    fn form<P: Projector>(
        &self,
        compressors: &[Compressor],
        projector: &mut P,
        mut finish: impl FnMut(&mut P, &Sums, Range<usize>) -> Result<()>,
    ) -> Result<Method> {
        let (accuracy, mut is_fast) = (Accuracy::new(self.tolerance), false);
        let mut first_row = 0;
        while first_row < self.pixels.rows {
            let band = tiling::cut(self.pixels, first_row, compressors, accuracy, projector)?;
            projector.clear(self.channels.len() * band.len())?;
            let sums = Sums { rows: band.rows.clone(), columns: band.columns, channels: compressors.len() };
            for (number, compressor) in compressors.iter().enumerate() {
                let bursts = compressor.channel.bursts();
                let selections = match self.burst {
                    Some(burst) => vec![band.whole(bursts.pulses(burst))],
                    None => band.by_burst(self.pixels, bursts),
                };
                let most = (projector.room().profile_samples / compressor.cells).clamp(1, MOST_BATCH_PULSES);
                for (i, selection) in selections.iter().enumerate() {
                    for batch in divide(selection.pulses.clone(), most) {
                        let is_last = (number + 1, i + 1, batch.end)
                            == (compressors.len(), selections.len(), selection.pulses.end);
                        // Rows are taken no faster than they are summed, so that the backend is not kept waiting.
                        let mut stepped = |projector: &mut P, part: &Part, share: f64| {
                            let end = part
                                .first_row
                                .min(first_row + (share * band.rows.len() as f64).ceil() as usize);
                            if is_last && first_row < end {
                                finish(projector, &sums, std::mem::replace(&mut first_row, end)..end)?;
                            }
                            Ok(())
                        };
                        is_fast |=
                            self.add(projector, (number, compressor), batch, selection, &mut stepped)?;
                    }
                }
            }
            finish(projector, &sums, first_row..band.rows.end)?;
            first_row = band.rows.end;
        }
        Ok(if is_fast { Method::Fast } else { Method::Direct })
    }

    /// Adds a batch of a channel's pulses to some pixels of a band, and returns whether any pulses were merged. After each
    /// step, `stepped` is told its part and its share of the batch's work.
    fn add<P: Projector>(
        &self,
        projector: &mut P,
        (number, compressor): (usize, &Compressor),
        batch: Range<usize>,
        selection: &Selection,
        stepped: &mut dyn FnMut(&mut P, &Part, f64) -> Result<()>,
    ) -> Result<bool> {
        let (room, band) = (projector.room(), selection.band);
        let share = (batch.len() * band.rows.len()) as f64 / self.pixels.rows as f64;
        let coverage = Coverage::new(compressor, batch, selection);
        let (tiles, pairs) = coverage.as_ref().map_or((0, 0), Coverage::served);
        let Some(coverage) = coverage.filter(|_| tiles > 0) else {
            return (self.done)(share).map(|()| false);
        };
        let may_merge = match self.method {
            Method::Auto => pairs * TILE >= room.least_fast_pixels * coverage.pulses.len(),
            method => method == Method::Fast,
        };
        let accuracy = may_merge.then(|| Accuracy::new(self.tolerance));
        let subimage_samples =
            if may_merge { room.subimage_samples.min(tiles * MOST_TILE_SAMPLES) } else { 0 };

        // The nodes are chosen while the pulses are read.
        let mut schedule = None;
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| schedule = Some(Schedule::new(&coverage, selection, accuracy, subimage_samples)));
            projector.compress(&coverage, subimage_samples)
        })?;
        let schedule = schedule.expect("a scope waits for its work");
        projector.load(&schedule.factors)?;

        let sums = number * band.len()..(number + 1) * band.len();
        for part in schedule.parts() {
            projector.merge(compressor, &part)?;
            let steps = steps(&part, room.step_pairs);
            let of_batch = part.tiles.len() as f64 / (tiles * steps.len()) as f64;
            for (tiles, profiles) in steps {
                projector.backproject(
                    compressor,
                    &part,
                    &Step { tiles, profiles, sums: sums.clone(), columns: band.columns },
                )?;
                stepped(projector, &part, of_batch)?;
                (self.done)(share * of_batch)?;
            }
        }
        Ok(!schedule.factors.levels.is_empty())
    }
}

/// The tiles and the profiles of each step of a part, which has at most so many pairs of a pixel and a profile.
fn steps(part: &Part, most_pairs: usize) -> Vec<(Range<usize>, Range<usize>)> {
    let most = part.tiles.iter().map(|tile| tile.profiles as usize).max().unwrap_or_default();
    let of_profiles = |profiles: Range<usize>| {
        divide(0..part.tiles.len(), most_pairs / (TILE * profiles.len()))
            .map(move |tiles| (tiles, profiles.clone()))
    };
    divide(0..most, STEP_PROFILES).flat_map(of_profiles).collect()
}

/// The fewest pieces of about one length, none longer than `most`.
fn divide(all: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = all.len().div_ceil(most);
    (0..count).map(move |i| all.start + all.len() * i / count..all.start + all.len() * (i + 1) / count)
}
