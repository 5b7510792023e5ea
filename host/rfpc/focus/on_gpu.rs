//! Backprojection on a card. The tiles and their sums stay there, and batches of pulses pass through:
//! while the kernels take one, the host compresses the next and a second stream uploads it.

use super::{Batch, Projector, batch_len};
use crate::Result;
use crate::cuda::{Buffer, Device, Event, Shape, Stream, launch};
use gpu::focus::kernels::{self, THREADS};
use gpu::focus::{Anchor, Cubic, Rules, Station, Sums, Tile};
use num_complex::Complex32;
use rayon::prelude::*;

/// At most 2^32 pixel-pulses, which a slow card does in 100 ms.
const TILES_PER_LAUNCH: usize = 1 << 14;

/// How many tiles fit in the card's free memory, beside a batch.
pub(super) fn room_for_tiles(device: &Device, rules: &Rules) -> Result<usize> {
    let batch_bytes = batch_len(rules) * rules.bins as usize * (size_of::<Complex32>() + size_of::<Cubic>());
    let bytes = (device.free_bytes()? / 4 * 3).saturating_sub(batch_bytes);
    Ok((bytes / (size_of::<Tile>() + size_of::<Sums>())).max(1))
}

pub(super) struct OnGpu {
    compute: Stream,
    upload: Stream,
    /// Reached once the last batch's samples are no longer needed, nor the stations of the one before.
    fitted: Event,
    tiles: Buffer<Tile>,
    sums: Buffer<Sums>,
    stations: [Buffer<Station>; 2],
    samples: Buffer<Complex32>,
    profiles: Buffer<Cubic>,
    rules: Rules,
}

impl OnGpu {
    pub fn new(device: &Device, tiles: &[Tile], rules: Rules) -> Result<Self> {
        let (compute, pulses) = (Stream::new(device)?, batch_len(&rules));
        let mut sums = Buffer::new(device, tiles.len())?;
        sums.zero(&compute, 0..tiles.len())?;
        Ok(Self {
            upload: Stream::new(device)?,
            fitted: Event::new(device)?,
            tiles: Buffer::from_slice(&compute, tiles)?,
            sums,
            stations: [Buffer::new(device, pulses)?, Buffer::new(device, pulses)?],
            samples: Buffer::new(device, pulses * rules.bins as usize)?,
            profiles: Buffer::new(device, pulses * rules.bins as usize)?,
            compute,
            rules,
        })
    }
}

impl Projector for OnGpu {
    fn add(&mut self, batch: &Batch) -> Result<()> {
        let (pulses, rules) = (batch.stations.len(), self.rules);
        self.stations.swap(0, 1);
        self.upload.wait_for(&self.fitted)?;
        self.stations[0].upload(&self.upload, 0, &batch.stations)?;
        self.samples.upload(&self.upload, 0, &batch.samples)?;

        let shape = Shape::grid(rules.bins.div_ceil(THREADS) as usize, pulses, THREADS);
        let (samples, profiles) = (self.samples.as_ptr(), self.profiles.as_mut_ptr());
        // SAFETY: both buffers have `bins` elements for as many pulses as `stations` took.
        unsafe { launch!(self.compute, shape, kernels::focus_fit(samples, profiles, rules.bins))? };
        self.compute.record(&self.fitted)?;

        for first in (0..self.tiles.len()).step_by(TILES_PER_LAUNCH) {
            let count = TILES_PER_LAUNCH.min(self.tiles.len() - first);
            let shape = Shape::grid(count, 1, THREADS).with_shared::<Anchor>(THREADS as usize);
            let (tiles, sums) =
                (self.tiles.as_ptr().wrapping_add(first), self.sums.as_mut_ptr().wrapping_add(first));
            let (stations, profiles) = (self.stations[0].as_ptr(), self.profiles.as_ptr());
            // SAFETY: `count` tiles and sums follow `first`. A batch has at most `THREADS` pulses, whose
            // stations are uploaded and whose profiles are fitted earlier on this stream.
            unsafe {
                launch!(
                    self.compute,
                    shape,
                    kernels::focus_backproject(tiles, sums, stations, profiles, pulses as u32, rules)
                )?
            };
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<Sums>> {
        // Threads touch the pages first, while the card still works: the copy would fault them in one by one.
        let mut sums: Vec<Sums> =
            rayon::iter::repeat_n(bytemuck::Zeroable::zeroed(), self.sums.len()).collect();
        self.sums.download(&self.compute, 0, &mut sums)?;
        Ok(sums)
    }
}
