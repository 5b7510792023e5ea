//! Backprojection on a card:
//!
//! ```text
//! sum[pixel] += sum over pulses p of  w(p, pixel) profile_p(R) exp(j 4 pi f R / c)
//! ```
//!
//! Here R is the pixel's range less the pulse's reference range, w its weight in the aperture, f the
//! carrier and c the speed of light. `docs/focus.md` defines the sum, and `gpu::focus` has the arithmetic.
//!
//! The tiles of pixels and their sums stay on the card, and the pulses pass through in batches. One kernel
//! fits a cubic to each cell of a batch's range profiles, and a second adds them to the pixels. Meanwhile
//! the host compresses the next batch in range, and a second stream uploads it.

use super::projector::{Place, Projector, Take, batch_len, place_tiles};
use crate::Result;
use crate::cuda::{Buffer, Device, Event, Pinned, Shape, Stream, View, ViewMut, launch};
use gpu::focus::kernels::{self, THREADS};
use gpu::focus::{BistaticGeometry, CoupledGeometry, Cubic, Geometry, PulseGeometry, Rules, Sums, Tile};
use num_complex::Complex32;

/// With 1,024 pixels in a tile and at most 256 pulses in a batch, a launch then has at most 2^32 pairs
/// of a pixel and a pulse. That is meant to keep it within 100 ms on a slow card.
const TILES_PER_LAUNCH: usize = 1 << 14;

/// Tiles and their sums cross the bus at least so many at a time. The figure is only tuned: a copy of
/// some megabytes is quick, and so is pinning its buffer.
const STAGED_TILES: usize = 512;

/// A kind of geometry, with the kernel that backprojects its pulses.
pub(super) trait Backprojected: Geometry {
    fn load(device: &Device) -> Result<()>;

    /// Adds some pulses to the sums of some tiles.
    ///
    /// # Safety
    /// Each tile has its sums. There are at most `THREADS` geometries, each of which has its profile, and
    /// the stream waits for whatever writes them.
    unsafe fn launch(
        stream: &Stream,
        tiles: (View<Tile>, ViewMut<Sums>),
        pulses: (View<Self>, View<Cubic>),
        rules: Rules,
    ) -> Result<()>;
}

macro_rules! backprojected {
    ($geometry:ty, $kernel:ident) => {
        impl Backprojected for $geometry {
            fn load(device: &Device) -> Result<()> {
                device.load(kernels::$kernel)
            }

            unsafe fn launch(
                stream: &Stream,
                (tiles, sums): (View<Tile>, ViewMut<Sums>),
                (geometries, profiles): (View<Self>, View<Cubic>),
                rules: Rules,
            ) -> Result<()> {
                let shape =
                    Shape::grid(tiles.len(), 1, THREADS).with_shared::<Self::Anchor>(THREADS as usize);
                let pulses = geometries.len() as u32;
                // SAFETY: each tile has a block with room for its anchors, and the caller answers for the rest.
                unsafe {
                    launch!(stream, shape, kernels::$kernel(tiles, sums, geometries, profiles, pulses, rules))
                }
            }
        }
    };
}
backprojected!(PulseGeometry, focus_backproject);
backprojected!(BistaticGeometry, focus_backproject_bistatic);
backprojected!(CoupledGeometry, focus_backproject_coupled);

pub(super) struct OnGpu<G: Backprojected> {
    compute: Stream,
    upload: Stream,
    /// Reached once the latest batch's cubics are fitted. By then no kernel reads that batch's samples,
    /// or the geometries of the batch before it.
    fitted: Event,
    /// The tiles pass through here first, then each batch of samples, and at last the sums.
    staging: Pinned<Complex32>,
    tiles: Buffer<Tile>,
    sums: Buffer<Sums>,
    /// Where each pulse of the latest batch was sent from, and room for the same of the next batch.
    geometries: [Buffer<G>; 2],
    /// A batch's range profiles, as samples and as cubics.
    samples: Buffer<Complex32>,
    profiles: Buffer<Cubic>,
    rules: Rules,
}

impl<G: Backprojected> OnGpu<G> {
    /// Puts `count` tiles on the card, with sums of zero. If the card cannot do the job, this is the
    /// only step that fails with `Error::NoGpu`.
    pub fn new(device: &Device, count: usize, place: Place, rules: Rules) -> Result<Self> {
        device.load(kernels::focus_fit)?;
        G::load(device)?;
        let (pulses, cells) = (batch_len(&rules), batch_len(&rules) * rules.cells as usize);
        let staged = count.min(STAGED_TILES) * size_of::<Tile>() / size_of::<Complex32>();
        let mut own = Self {
            compute: Stream::new(device)?,
            upload: Stream::new(device)?,
            fitted: Event::new(device)?,
            staging: Pinned::new(device, cells.max(staged))?,
            tiles: Buffer::new(device, count)?,
            sums: Buffer::new(device, count)?,
            geometries: [Buffer::new(device, pulses)?, Buffer::new(device, pulses)?],
            samples: Buffer::new(device, cells)?,
            profiles: Buffer::new(device, cells)?,
            rules,
        };
        own.sums.view_mut().zero(&own.compute)?;
        let staging = room_for::<Tile>(&mut own.staging);
        for first in (0..count).step_by(staging.len()) {
            let len = staging.len().min(count - first);
            place_tiles(&mut staging[..len], first, place);
            own.tiles.slice_mut(first..first + len).upload(&own.upload, &staging[..len])?;
        }
        Ok(own)
    }
}

/// The staging buffer, as an array of as many `T` as fit in it.
fn room_for<T: bytemuck::Pod>(staging: &mut [Complex32]) -> &mut [T] {
    bytemuck::pod_align_to_mut(staging).1
}

impl<G: Backprojected> Projector<G> for OnGpu<G> {
    fn samples(&mut self) -> &mut [Complex32] {
        &mut self.staging
    }

    fn add(&mut self, geometries: &[G]) -> Result<()> {
        let (pulses, rules) = (geometries.len(), self.rules);
        let in_use = 0..pulses * rules.cells as usize;
        self.upload.wait_for(&self.fitted)?;
        self.geometries[1].slice_mut(0..pulses).upload(&self.upload, geometries)?;
        self.samples.slice_mut(in_use.clone()).upload(&self.upload, &self.staging[in_use.clone()])?;

        let shape = Shape::grid(rules.cells.div_ceil(THREADS) as usize, pulses, THREADS);
        let (samples, mut profiles) = (self.samples.slice(in_use.clone()), self.profiles.slice_mut(in_use));
        // SAFETY: both views have `cells` elements for each pulse, and the uploads have been waited for.
        unsafe {
            launch!(self.compute, shape, kernels::focus_fit(samples, profiles.view_mut(), rules.cells))?
        };
        self.compute.record(&self.fitted)?;
        // Only now does `fitted` cover the kernels that read the earlier geometries, so after an error
        // above those are not overwritten.
        self.geometries.swap(0, 1);

        let (geometries, profiles) = (self.geometries[0].slice(0..pulses), profiles.view());
        for first in (0..self.tiles.len()).step_by(TILES_PER_LAUNCH) {
            let part = first..self.tiles.len().min(first + TILES_PER_LAUNCH);
            let (tiles, sums) = (self.tiles.slice(part.clone()), self.sums.slice_mut(part));
            // SAFETY: each tile has its sums. The buffers hold at most `THREADS` pulses, whose
            // geometries are uploaded and whose profiles are fitted earlier on this stream.
            unsafe { G::launch(&self.compute, (tiles, sums), (geometries, profiles), rules)? };
        }
        Ok(())
    }

    fn finish(mut self, take: Take) -> Result<()> {
        let staging = room_for::<Sums>(&mut self.staging);
        for first in (0..self.sums.len()).step_by(staging.len()) {
            let len = staging.len().min(self.sums.len() - first);
            self.sums.slice(first..first + len).download(&self.compute, &mut staging[..len])?;
            take(first, &staging[..len]);
        }
        Ok(())
    }
}
