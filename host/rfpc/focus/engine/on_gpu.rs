//! Image formation on a card, with the kernels of `gpu::focus`.
//!
//! The sums, the reliefs and the profiles stay on the card. The host lists the next part, and takes finished rows, while
//! the card sums this one.

use super::band::Placed;
use super::compress::Compressor;
use super::coverage::Coverage;
use super::factors::Factors;
use super::projector::{Projector, Room, Step, Sums};
use super::schedule::{MOST_TILE_SAMPLES, Part};
use crate::Result;
use crate::cuda::{Buffer, Device, Event, Outbox, Relay, Shape, Stream, ViewMut, launch};
use crate::rfpc::energies::row_energies;
use crate::rfpc::focus::pixels::Take;
use bytemuck::Pod;
use gpu::focus::backproject::{self, Pass, Shared};
use gpu::focus::compress::{self, Digit};
use gpu::focus::merge::{self, Merge, Weights};
use gpu::focus::{BISTATIC, MONOSTATIC, Pulse, Relief, Run, Subimage, TILE, Tile};
use num_complex::Complex32;
use std::ops::Range;

/// What is taken on where the card has the memory, which is 4 GiB. That holds a stripmap slice of 16,000 x 8,000 pixels,
/// and 8,192 pulses of 8,192 frequencies. A step is meant to stay within 100 ms on a slow card.
const ROOM: Room = Room {
    tiles: 1 << 17,
    profile_samples: 1 << 27,
    subimage_samples: 1 << 26,
    step_pairs: 1 << 32,
    least_fast_pixels: 1 << 21,
};

/// The pulses that are compressed together have at most this many cells, so that their two arrays stay in a large cache.
const FFT_CELLS: usize = 1 << 21;

/// The room is not made smaller than this many tiles, which with all else take 32 MiB.
const FEWEST_TILES: usize = 1 << 10;

pub struct OnGpu {
    stream: Stream,
    /// Brings finished rows home while the other stream sums later ones.
    beside: Stream,
    outbox: Outbox,
    relay: Relay,
    /// Reached after the latest step, and after the one before it.
    stepped: [Event; 2],
    room: Room,
    reliefs: Buffer<Relief>,
    sums: Buffer<Complex32>,
    /// The profiles of the batch. After them come its echo and a spare array while it is compressed, and then the
    /// profiles of the part.
    samples: Buffer<Complex32>,
    band_weights: Buffer<f32>,
    /// The batch's tables.
    pulses: Buffer<Pulse>,
    nodes: Buffer<u32>,
    weights: Buffer<Weights>,
    /// The part's tables.
    subimages: Buffer<Subimage>,
    merges: Buffer<Merge>,
    runs: Buffer<Run>,
    tiles: Buffer<Tile>,
}

/// Calls a macro with the path of the kernel that backprojects a kind of geometry.
macro_rules! with_kernel {
    ($kind:expr, $call:ident) => {
        match $kind {
            MONOSTATIC => $call!(focus_backproject),
            BISTATIC => $call!(focus_backproject_bistatic),
            _ => $call!(focus_backproject_coupled),
        }
    };
}

/// Queues the copy of a table to the start of a buffer, which grows if it must.
fn send<T: Pod>(outbox: &mut Outbox, table: &[T], to: &mut Buffer<T>) -> Result<()> {
    if table.is_empty() { Ok(()) } else { outbox.send(table, to.at_least(table.len())?) }
}

impl OnGpu {
    /// If the card cannot do the job, this is the only step that fails with `Error::NoGpu`.
    ///
    /// Each channel has so many `pixels`, for which `pixel_bytes` cross the bus, either way.
    pub fn new(device: &Device, channels: &[Compressor], pixels: usize, pixel_bytes: usize) -> Result<Self> {
        macro_rules! load {
            ($kernel:ident) => {
                device.load(backproject::$kernel)
            };
        }
        device.load(compress::focus_compress)?;
        device.load(merge::focus_merge)?;
        channels.iter().try_for_each(|channel| with_kernel!(channel.rules.kind, load))?;

        let profile_samples =
            channels.iter().map(|of| of.channel.pulse_count() * of.cells).max().unwrap_or(0);
        let tiles = (channels.len() * pixels).div_ceil(TILE);
        let wanted = Room { tiles, profile_samples, subimage_samples: tiles * MOST_TILE_SAMPLES, ..ROOM };
        // A quarter of the free memory is left for the tables, the driver, and whoever shares the card.
        let (mut room, usable_bytes) = (ROOM, device.room_for(wanted.bytes())? / 4 * 3);
        while room.bytes() > usable_bytes && room.tiles > FEWEST_TILES {
            [&mut room.tiles, &mut room.profile_samples, &mut room.subimage_samples]
                .into_iter()
                .for_each(|len| *len /= 2);
        }
        let on_host =
            channels.iter().map(|of| of.channel).filter(|channel| channel.on_card(device).is_none());
        let echo_bytes =
            on_host.map(|channel| channel.pulse_count() * channel.freq_count() * size_of::<Complex32>());
        let stream = Stream::new(device)?;
        Ok(Self {
            outbox: Outbox::new(&stream)?,
            relay: Relay::new(&stream, echo_bytes.fold(pixel_bytes, usize::max))?,
            stream,
            beside: Stream::new(device)?,
            stepped: [Event::new(device)?, Event::new(device)?],
            room,
            reliefs: Buffer::new(device, 0)?,
            sums: Buffer::new(device, 0)?,
            samples: Buffer::new(device, 0)?,
            band_weights: Buffer::new(device, 0)?,
            pulses: Buffer::new(device, 0)?,
            nodes: Buffer::new(device, 0)?,
            weights: Buffer::new(device, 0)?,
            subimages: Buffer::new(device, 0)?,
            merges: Buffer::new(device, 0)?,
            runs: Buffer::new(device, 0)?,
            tiles: Buffer::new(device, 0)?,
        })
    }

    /// Copies a band's sums to their rows of the whole images, and says for each channel whether any is not zero.
    pub fn copy(&mut self, sums: &Sums, mut images: ViewMut<Complex32>) -> Result<Vec<bool>> {
        let image_len = images.len() / sums.channels;
        let of_channel = |band: Range<usize>| {
            let (band, start) = (self.sums.slice(band), sums.rows.start * sums.columns);
            images.take_front(image_len).slice(start..start + band.len()).copy(&self.stream, band)?;
            Ok(row_energies(&self.stream, sums.columns, band.cast())?.into_iter().any(|energy| energy != 0.0))
        };
        sums.of(&sums.rows).map(of_channel).collect()
    }
}

impl Projector for OnGpu {
    fn room(&self) -> Room {
        self.room
    }

    fn place(
        &mut self,
        count: usize,
        fill: &(dyn Fn(usize, &mut Relief) -> Placed + Sync),
    ) -> Result<Vec<Placed>> {
        self.relay.send(self.reliefs.at_least(count)?, 1, |tile, relief| Ok(fill(tile, &mut relief[0])))
    }

    fn clear(&mut self, len: usize) -> Result<()> {
        self.sums.at_least(len)?.zero(&self.stream)
    }

    fn compress(&mut self, coverage: &Coverage, subimage_samples: usize) -> Result<()> {
        let channel = coverage.compressor;
        let (count, freq_count, cells) = (coverage.pulses.len(), channel.weights.len(), channel.cells);
        send(&mut self.outbox, &channel.weights, &mut self.band_weights)?;
        send(&mut self.outbox, &coverage.pulses, &mut self.pulses)?;

        let most = (FFT_CELLS / cells).clamp(1, count);
        let resident = channel.channel.on_card(self.stream.device());
        let sent_len = if resident.is_some() { 0 } else { count * freq_count };
        let len = count * cells + subimage_samples.max(sent_len + most * cells);
        let (mut samples, rest) = self.samples.at_least(len)?.split_at(count * cells);
        let (mut sent, mut spare) = rest.split_at(sent_len);
        let echo = match &resident {
            Some(all) => {
                let echo = all
                    .view(self.stream.device())?
                    .slice(coverage.first * freq_count..(coverage.first + count) * freq_count);
                let mut energies =
                    (coverage.first..).zip(row_energies(&self.stream, freq_count, echo.cast())?);
                energies.try_for_each(|(pulse, energy)| channel.channel.check(pulse, energy.is_finite()))?;
                echo
            }
            None => {
                let read = |pulse, row: &mut _| channel.channel.read(coverage.first + pulse, row);
                self.relay.send(sent.view_mut(), freq_count, read)?;
                sent.view()
            }
        };
        for first in (0..count).step_by(most) {
            let len = most.min(count - first);
            let echo = echo.slice(first * freq_count..(first + len) * freq_count);
            // The digits go back and forth between two arrays, and the last ends in the profiles.
            let (mut from, mut to) = (samples.take_front(len * cells), spare.view_mut());
            let digits = Digit::all(cells as u32, freq_count as u32, len as u32);
            if digits.len() % 2 == 1 {
                std::mem::swap(&mut from, &mut to);
            }
            for (i, digit) in digits.enumerate() {
                let (shape, input) = (
                    Shape::covering(digit.threads(), compress::THREADS),
                    if i == 0 { echo } else { from.view() },
                );
                let (pulses, weights) = (self.pulses.slice(first..first + len), self.band_weights.view());
                // SAFETY: the echo has the frequencies of so many pulses, and the two other arrays their cells.
                unsafe {
                    launch!(
                        self.stream,
                        shape,
                        compress::focus_compress(digit, pulses, weights, input.cast(), to.view_mut().cast())
                    )?
                };
                std::mem::swap(&mut from, &mut to);
            }
        }
        Ok(())
    }

    fn load(&mut self, factors: &Factors) -> Result<()> {
        send(&mut self.outbox, &factors.nodes, &mut self.nodes)?;
        send(&mut self.outbox, &factors.weights, &mut self.weights)
    }

    fn merge(&mut self, channel: &Compressor, part: &Part) -> Result<()> {
        send(&mut self.outbox, &part.subimages, &mut self.subimages)?;
        send(&mut self.outbox, &part.merges.concat(), &mut self.merges)?;
        send(&mut self.outbox, &part.runs, &mut self.runs)?;
        send(&mut self.outbox, &part.tiles, &mut self.tiles)?;
        let mut first = 0;
        for level in &part.merges {
            let widest =
                level.iter().map(|merge| part.subimages[merge.to as usize].width).max().unwrap_or_default();
            let shape = Shape::grid(level.len(), widest.div_ceil(merge::CELLS) as usize, merge::THREADS);
            // SAFETY: the schedule's tables name only each other, and the samples that it asked for. A level reads
            // only what earlier ones made.
            unsafe {
                launch!(
                    self.stream,
                    shape.with_shared::<merge::Shared>(1),
                    merge::focus_merge(
                        channel.rules.kind,
                        channel.filter,
                        self.merges.slice(first..first + level.len()),
                        self.subimages.view(),
                        self.nodes.view(),
                        self.pulses.view(),
                        self.weights.view(),
                        self.samples.view_mut().cast(),
                    )
                )?
            };
            first += level.len();
        }
        Ok(())
    }

    fn backproject(&mut self, channel: &Compressor, _: &Part, step: &Step) -> Result<()> {
        let profiles = [step.profiles.start as u32, step.profiles.end as u32];
        let pass = Pass { rules: channel.rules, profiles, columns: step.columns as u64 };
        let shape = Shape::grid(step.tiles.len(), 1, backproject::THREADS).with_shared::<Shared>(1);
        macro_rules! backproject {
            ($kernel:ident) => {
                // SAFETY: the tiles are different ones of the band whose sums and reliefs these are. The schedule's
                // tables name only each other, and profiles that were made earlier on this stream.
                unsafe {
                    launch!(
                        self.stream,
                        shape,
                        backproject::$kernel(
                            pass,
                            self.tiles.slice(step.tiles.clone()),
                            self.reliefs.view(),
                            self.runs.view(),
                            self.subimages.view(),
                            self.nodes.view(),
                            self.pulses.view(),
                            self.samples.view().cast(),
                            self.sums.slice_mut(step.sums.clone()).cast(),
                        )
                    )
                }
            };
        }
        with_kernel!(channel.rules.kind, backproject)?;
        // The host stays one step ahead, so that the card is never idle and the progress is true.
        self.stepped.swap(0, 1);
        self.stream.record(&self.stepped[0])?;
        self.stepped[1].synchronize()
    }

    fn hand_over(&mut self, sums: &Sums, rows: Range<usize>, take: Take) -> Result<()> {
        // Before the band's end, `compress` has waited for the sums to be cleared, and `backproject` for all steps but
        // the latest.
        let stream = if rows.end == sums.rows.end { &self.stream } else { &self.beside };
        let strips: Vec<_> = sums.strips(rows, Relay::HALF_BYTES).collect();
        let views = |rows| sums.of(rows).map(|range| self.sums.slice(range)).collect();
        self.relay.receive(stream, &Vec::from_iter(strips.iter().map(views)), |strip, all| {
            Sums::give(strips[strip].clone(), all.chunks(all.len() / sums.channels), take)
        })
    }
}
