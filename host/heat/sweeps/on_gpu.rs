//! Sweeps on a card: picks the kernel and its tiles, and cuts the work into launches.

use super::memory::filled;
use crate::cuda::{Buffer, Device, Shape, Stream, View, ViewMut, launch};
use crate::heat::Plate;
use crate::heat::picture::Palette;
use crate::{Error, Result};
use gpu::heat::paint::COLOURS;
use gpu::heat::{Quad, Row, Rules, SHARED_CELLS_PER_WARP, THREADS, Tiling, resident, tiled};
use gpu::simt::WARP;

/// A launch of the resident kernel then takes 5 ms on an H100.
const RESIDENT_SWEEPS: u32 = 16_384;

pub struct Cells {
    stream: Stream,
    rules: Rules,
    rows: Buffer<Row>,
    current: Buffer<f32>,
    spare: Buffer<f32>,
    colours: Buffer<[u32; COLOURS]>,
    tiles: Tiles,
    /// There is one if the tiles are for the resident kernel.
    mail: Option<Mail>,
    /// Whether the held cells have their temperatures, as they do after any sweep.
    swept: bool,
}

/// A tiling, and the launch that has a block for each tile.
#[derive(Clone, Copy)]
struct Tiles {
    tiling: Tiling,
    shape: Shape,
}

struct Mail {
    letters: Buffer<u64>,
    /// The latest round that may have been posted.
    round: u32,
}

impl Tiles {
    /// The tilings that a kernel can use on this card, from the shortest tile to the tallest.
    fn choices(
        device: &Device,
        rules: Rules,
        [patch_rows, most_warps, halo]: [u32; 3],
    ) -> impl DoubleEndedIterator<Item = Self> + use<> {
        let warps_that_fit =
            device.limits().shared_bytes_per_block / (SHARED_CELLS_PER_WARP * size_of::<f32>() as u32);
        ((3 * halo).div_ceil(patch_rows)..=most_warps.min(warps_that_fit)).map(move |warps| {
            let tiling = Tiling { rows: warps * patch_rows, halo };
            let [across, down] = tiling.tiles(&rules);
            let shape =
                Shape { threads: [WARP, warps, 1], ..Shape::grid(across as usize, down as usize, WARP) };
            Self { tiling, shape: shape.with_shared::<f32>((warps * SHARED_CELLS_PER_WARP) as usize) }
        })
    }

    fn count(&self) -> u32 {
        self.shape.blocks.iter().product()
    }
}

impl Cells {
    /// With the resident kernel if each of its tiles can have a multiprocessor. It is an
    /// [`Error::NoGpu`] if the driver cannot compile the kernels, or refuses to run all tiles at once.
    pub fn new(plate: &Plate, device: &Device) -> Result<Self> {
        let (rules, limits) = (plate.rules(), device.limits());
        let mut choices =
            Tiles::choices(device, rules, [resident::PATCH_ROWS, resident::WARPS, resident::HALO]);
        match choices.find(|tiles| limits.cooperative && tiles.count() <= limits.multiprocessors) {
            Some(tiles) => {
                let tiles = Tiles { shape: tiles.shape.cooperative(), ..tiles };
                let mut cells = Self::with_tiles(plate, device, tiles)?;
                let mut letters = Buffer::new(device, resident::LETTERS_PER_CELL * cells.current.len())?;
                letters.view_mut().zero(&cells.stream)?;
                cells.mail = Some(Mail { letters, round: 0 });
                cells.try_resident()?;
                Ok(cells)
            }
            None => Self::tiled(plate, device),
        }
    }

    /// With the tiled kernel. Taller tiles repeat less work, but shorter ones fill a large card.
    pub fn tiled(plate: &Plate, device: &Device) -> Result<Self> {
        let choices =
            || Tiles::choices(device, plate.rules(), [tiled::PATCH_ROWS, tiled::WARPS, tiled::HALO]);
        let all_at_once = choices().find(|tiles| tiles.count() <= device.limits().multiprocessors);
        let tiles = all_at_once.or(choices().next_back());
        Self::with_tiles(
            plate,
            device,
            tiles.ok_or(Error::Gpu("the card has too little shared memory".into()))?,
        )
    }

    fn with_tiles(plate: &Plate, device: &Device, tiles: Tiles) -> Result<Self> {
        let (rules, stream) = (plate.rules(), Stream::new(device)?);
        device.load(gpu::heat::heat_reset)?;
        let len = rules.pitch() as usize * plate.height();
        let [needed, free] = [2 * len * size_of::<f32>(), device.free_bytes()?].map(|n| n as u64);
        if needed > free {
            let [needed, free] = [needed, free].map(crate::bytes::in_binary_units);
            return Err(Error::Gpu(format!(
                "two copies of the plate take {needed}, and the card has {free} free"
            )));
        }
        let mut cells = Self {
            rules,
            rows: Buffer::from_slice(&stream, &plate.rows())?,
            current: Buffer::new(device, len)?,
            spare: Buffer::new(device, len)?,
            colours: Buffer::new(device, 1)?,
            tiles,
            mail: None,
            swept: false,
            stream,
        };
        cells.clear_spare()?;
        cells.reset()?;
        Ok(cells)
    }

    /// Launches the resident kernel for no sweeps. A card may have fewer multiprocessors for this process
    /// than it reports, and only a launch shows that.
    fn try_resident(&mut self) -> Result<()> {
        self.stream.device().load(resident::heat_sweep_resident)?;
        self.launch(0).map(drop).map_err(|error| match error {
            Error::Gpu(why) => Error::NoGpu(format!("the driver refuses a cooperative launch: {why}")),
            other => other,
        })
    }

    /// No sweep writes the padding at the end of a row, which must hold numbers.
    fn clear_spare(&mut self) -> Result<()> {
        self.spare.view_mut().zero(&self.stream)
    }

    pub fn reset(&mut self) -> Result<()> {
        self.swept = false;
        let cells = self.current.view_mut().cast::<Quad>();
        let quads = cells.len();
        let shape = Shape::covering(quads, THREADS);
        // SAFETY: the buffer has that many quads.
        unsafe { launch!(self.stream, shape, gpu::heat::heat_reset(cells, quads as u32, self.rules.air))? };
        self.stream.synchronize()
    }

    /// Panics unless the plate has the size that the buffers were made for.
    pub fn set_plate(&mut self, plate: &Plate) -> Result<()> {
        let rules = plate.rules();
        assert_eq!([rules.width, rules.height], [self.rules.width, self.rules.height]);
        self.rows.view_mut().upload(&self.stream, &plate.rows())?;
        (self.rules, self.swept) = (rules, false);
        Ok(())
    }

    pub fn temperatures(&self) -> Result<Vec<f32>> {
        let (width, pitch) = (self.rules.width as usize, self.rules.pitch() as usize);
        let mut cells = filled(0.0, self.current.len())?;
        self.current.view().download(&self.stream, &mut cells)?;
        if pitch != width {
            for row in 1..self.rows.len() {
                cells.copy_within(row * pitch..row * pitch + width, row * width);
            }
        }
        cells.truncate(self.rows.len() * width);
        Ok(cells)
    }

    #[cfg(feature = "window")]
    pub fn temperature(&self, column: usize, row: usize) -> Result<f32> {
        let index = row * self.rules.pitch() as usize + column;
        Ok(self.current.view().slice(index..index + 1).to_vec(&self.stream)?[0])
    }

    pub fn set_temperatures(&mut self, temperatures: &[f32]) -> Result<()> {
        self.swept = false;
        let (width, pitch) = (self.rules.width as usize, self.rules.pitch() as usize);
        if pitch == width {
            return self.current.view_mut().upload(&self.stream, temperatures);
        }
        let mut padded = filled(0.0, self.current.len())?;
        for (to, from) in padded.chunks_mut(pitch).zip(temperatures.chunks(width)) {
            to[..width].copy_from_slice(from);
        }
        self.current.view_mut().upload(&self.stream, &padded)
    }

    pub fn sweep(&mut self, mut count: u64) -> Result<()> {
        while count > 0 {
            count -= u64::from(self.launch(count.try_into().unwrap_or(u32::MAX))?);
        }
        self.stream.synchronize()
    }

    /// Queues as many of the `wanted` sweeps as one launch can do, and returns how many that is.
    fn launch(&mut self, wanted: u32) -> Result<u32> {
        let (Tiles { tiling, shape }, rules) = (self.tiles, self.rules);
        let (from, to) = (self.current.view().cast::<Quad>(), self.spare.view_mut().cast::<Quad>());
        let (rows, stream) = (self.rows.view(), &self.stream);
        let sweeps;
        if let Some(Mail { letters, round }) = &mut self.mail {
            sweeps = wanted.min(RESIDENT_SWEEPS);
            if *round > u32::MAX / 2 {
                letters.view_mut().zero(stream)?;
                *round = 0;
            }
            let (mail, first) = (letters.view_mut(), *round);
            *round += sweeps / tiling.halo;
            // SAFETY: the shape is the tiling's and cooperative, the buffers were sized for these
            // rules, and `first` counts every round of earlier launches.
            unsafe {
                launch!(
                    stream,
                    shape,
                    resident::heat_sweep_resident(from, to, rows, mail, rules, tiling, sweeps, first)
                )?
            };
        } else if self.swept {
            sweeps = wanted.min(tiling.halo);
            // SAFETY: the shape is the tiling's, and the buffers were sized for these rules.
            unsafe {
                launch!(stream, shape, tiled::heat_sweep_tiled(from, to, rows, rules, tiling, sweeps))?
            };
        } else {
            sweeps = 1;
            let shape = Shape::covering(from.len(), THREADS);
            // SAFETY: the buffers were sized for these rules.
            unsafe { launch!(stream, shape, gpu::heat::heat_sweep_once(from, to, rows, rules))? };
        }
        std::mem::swap(&mut self.current, &mut self.spare);
        self.swept |= sweeps > 0;
        Ok(sweeps)
    }

    pub fn paint(&mut self, palette: &Palette) -> Result<Vec<u32>> {
        let mut pixels = filled(0, self.rules.width as usize * self.rows.len())?;
        self.colours.view_mut().upload(&self.stream, &[palette.colours])?;
        // The pixels borrow the spare copy, so that a plate that fits on the card can be painted.
        let mut spare = self.spare.slice_mut(0..pixels.len()).cast();
        let sources = (self.current.view(), self.rows.view(), self.colours.view());
        // SAFETY: the buffers were sized for these rules.
        let painted = unsafe { paint(&self.stream, sources, self.rules, palette, spare.view_mut()) };
        let copied = painted.and_then(|()| spare.view().download(&self.stream, &mut pixels));
        self.clear_spare().and(copied).map(|()| pixels)
    }

    #[cfg_attr(not(feature = "window"), allow(dead_code))]
    pub fn paint_into(&mut self, palette: &Palette, stream: &Stream, pixels: ViewMut<u32>) -> Result<()> {
        // This waits for the sweeps, so the other stream finds them done.
        self.colours.view_mut().upload(&self.stream, &[palette.colours])?;
        let sources = (self.current.view(), self.rows.view(), self.colours.view());
        // SAFETY: the buffers were sized for these rules.
        unsafe { paint(stream, sources, self.rules, palette, pixels) }
    }
}

/// Paints a pixel for each cell, and waits.
///
/// # Safety
/// The cells and the rows have the sizes that `rules` gives.
unsafe fn paint(
    stream: &Stream,
    (cells, rows, colours): (View<f32>, View<Row>, View<[u32; COLOURS]>),
    rules: Rules,
    palette: &Palette,
    pixels: ViewMut<u32>,
) -> Result<()> {
    assert_eq!(pixels.len(), rules.width as usize * rows.len());
    let shape = Shape::covering(pixels.len(), THREADS);
    // SAFETY: there is a pixel for each cell, and the caller answers for the rest.
    unsafe {
        launch!(
            stream,
            shape,
            gpu::heat::paint::heat_paint(cells, rows, colours, pixels, rules, palette.shading)
        )?
    };
    stream.synchronize()
}
