//! Forms images, by either method and on either backend. `docs/focus-method.md` explains it.
//!
//! | File | What it does |
//! |---|---|
//! | `tiling` | Cuts the image into bands of rows that fit in memory, and those into tiles |
//! | `accuracy` | Shares the tolerance out |
//! | `compress` | Describes a channel's range compression |
//! | `bounds`, `coverage` | Find which pulses serve each tile, and each larger subimage |
//! | `factors`, `proxies` | Choose the fast method's subapertures, and their nodes |
//! | `schedule` | Lists the merges and the tiles' profiles |
//! | `projector`, `on_gpu`, `on_cpu` | The steps that a backend performs |
//!
//! The direct method is the fast one with no levels.

mod accuracy;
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
use super::pixels::{Pixels, Take};
use crate::rfpc::Method;
use crate::{Backend, Result};
use accuracy::Accuracy;
use compress::Compressor;
use coverage::Coverage;
use gpu::focus::{Mask, TILE};
use on_cpu::OnCpu;
use on_gpu::OnGpu;
use projector::{Projector, Step, Sums};
use schedule::Schedule;
use std::ops::Range;
use tiling::Band;

/// The most pulses in a batch. More would save the fast method little, and each takes time to plan for.
const MOST_BATCH_PULSES: usize = 1 << 14;

/// A pixel adds at most this many profiles in one step, which also keeps the rounding of its sum near 1e-6.
const STEP_PROFILES: usize = 1024;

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
        let (accuracy, mut is_fast) = (Accuracy::new(self.tolerance), false);
        let compressors: Vec<_> =
            self.channels.iter().map(|channel| Compressor::new(channel, accuracy)).collect();
        let projector: &mut dyn Projector = match backend {
            Backend::Cpu => &mut OnCpu::default(),
            Backend::Gpu(device) => &mut OnGpu::new(device, &compressors)?,
        };
        let mut first_row = 0;
        while first_row < self.pixels.rows {
            let band = Band::cut(self.pixels, first_row, &compressors, accuracy, projector)?;
            projector.clear(self.channels.len() * band.len())?;
            for (number, compressor) in compressors.iter().enumerate() {
                let bursts = compressor.channel.bursts();
                let bursts = match self.burst {
                    Some(burst) => vec![(bursts.pulses(burst), band.masks())],
                    None => band.masks_of_bursts(self.pixels, bursts),
                };
                for (pulses, masks) in bursts {
                    let most =
                        (projector.room().profile_samples / compressor.cells).clamp(1, MOST_BATCH_PULSES);
                    let len = pulses.len().div_ceil(pulses.len().div_ceil(most));
                    for batch in pulses.clone().step_by(len).map(|first| first..pulses.end.min(first + len)) {
                        is_fast |= self.add(projector, (number, compressor), batch, (&band, &masks))?;
                    }
                }
            }
            projector.hand_over(
                &Sums { rows: band.rows.clone(), columns: band.columns, channels: compressors.len() },
                take,
            )?;
            first_row = band.rows.end;
        }
        Ok(if is_fast { Method::Fast } else { Method::Direct })
    }

    /// Adds a batch of a channel's pulses to some pixels of a band, and returns whether any pulses were merged.
    fn add(
        &self,
        projector: &mut dyn Projector,
        (number, compressor): (usize, &Compressor),
        batch: Range<usize>,
        (band, masks): (&Band, &[(usize, Mask)]),
    ) -> Result<bool> {
        let (room, share) =
            (projector.room(), (batch.len() * band.rows.len()) as f64 / self.pixels.rows as f64);
        let Some(coverage) = Coverage::new(compressor, batch, band, masks) else {
            return (self.done)(share).map(|()| false);
        };
        let may_merge = match self.method {
            Method::Auto => masks.len() * TILE >= room.least_fast_pixels,
            method => method == Method::Fast,
        };
        let accuracy = may_merge.then(|| Accuracy::new(self.tolerance));
        let schedule = Schedule::new(&coverage, (band, masks), accuracy, room.subimage_samples);

        projector.compress(&coverage, &schedule)?;
        let sums = number * band.len()..(number + 1) * band.len();
        let all_profiles: usize =
            schedule.parts.iter().flat_map(|part| &part.tiles).map(|tile| tile.profiles as usize).sum();
        for part in &schedule.parts {
            projector.merge(compressor, part)?;
            let most = part.tiles.iter().map(|tile| tile.profiles as usize).max().unwrap_or_default();
            for first in (0..most).step_by(STEP_PROFILES) {
                let profiles = first..most.min(first + STEP_PROFILES);
                let len = (room.step_pairs / (TILE * profiles.len())).max(1);
                for tiles in
                    (0..part.tiles.len()).step_by(len).map(|first| first..part.tiles.len().min(first + len))
                {
                    let taken = part.tiles[tiles.clone()].iter().map(|tile| tile.profiles as usize);
                    let taken: usize = taken.map(|count| count.min(profiles.end).saturating_sub(first)).sum();
                    let step =
                        Step { tiles, profiles: profiles.clone(), sums: sums.clone(), columns: band.columns };
                    projector.backproject(compressor, part, &step)?;
                    (self.done)(share * taken as f64 / all_profiles as f64)?;
                }
            }
        }
        Ok(!schedule.weights.is_empty())
    }
}
