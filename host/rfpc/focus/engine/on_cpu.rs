//! Image formation on the CPU. Each thread takes one pulse, merge or tile at a time, with the same arithmetic as the
//! card's kernels.

use super::band::Placed;
use super::compress::Compressor;
use super::coverage::Coverage;
use super::factors::Factors;
use super::projector::{Projector, Room, Step, Sums};
use super::schedule::Part;
use crate::Result;
use crate::memory::zeros;
use crate::rfpc::focus::pixels::Take;
use glam::Vec3;
use gpu::focus::merge::{Merge, Shift, TAPS, Weights};
use gpu::focus::{Anchor, BISTATIC, COUPLED, Cubic, MONOSTATIC, Pulse, Relief, Rules, SIDE, TILE, Tile};
use gpu::math::{add_product, dot, times};
use multiversion::multiversion;
use num_complex::Complex32;
use rayon::prelude::*;
use rustfft::FftPlanner;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// What is taken on at once, which is at most 1.4 GiB. A step takes about half a second of one core.
const ROOM: Room = Room {
    tiles: 1 << 15,
    profile_samples: 1 << 26,
    subimage_samples: 1 << 25,
    step_pairs: 1 << 28,
    least_fast_pixels: 1 << 14,
};

/// The size of a strip, which is chosen to give many threads work.
const STRIP_BYTES: usize = 16 << 20;

/// A merge makes this many cells at a time, whose sums stay in vector registers.
const CELLS: usize = 32;

#[derive(Default)]
pub struct OnCpu {
    reliefs: Vec<Relief>,
    sums: Vec<Complex32>,
    /// The profiles of the batch, and then those of the part.
    samples: Vec<Complex32>,
    tables: Tables,
}

/// The batch's tables.
#[derive(Default)]
struct Tables {
    pulses: Vec<Pulse>,
    nodes: Vec<u32>,
    weights: Vec<Weights>,
}

impl Tables {
    #[inline(always)]
    fn pulse(&self, node: u32) -> &Pulse {
        &self.pulses[self.nodes[node as usize] as usize]
    }
}

/// The first `len` values. If there are fewer, they are replaced by so many zeros.
fn at_least<T: bytemuck::Pod>(values: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if values.len() < len {
        // The old memory is freed first.
        *values = Vec::new();
        *values = zeros(len)?;
    }
    Ok(&mut values[..len])
}

impl Projector for OnCpu {
    fn room(&self) -> Room {
        ROOM
    }

    fn place(
        &mut self,
        count: usize,
        fill: &(dyn Fn(usize, &mut Relief) -> Placed + Sync),
    ) -> Result<Vec<Placed>> {
        Ok(at_least(&mut self.reliefs, count)?
            .par_iter_mut()
            .enumerate()
            .map(|(tile, relief)| fill(tile, relief))
            .collect())
    }

    fn clear(&mut self, len: usize) -> Result<()> {
        self.sums = Vec::new();
        at_least(&mut self.sums, len).map(drop)
    }

    fn compress(&mut self, coverage: &Coverage, subimage_samples: usize) -> Result<()> {
        let channel = coverage.compressor;
        self.tables.pulses.clone_from(&coverage.pulses);
        let samples = at_least(&mut self.samples, coverage.pulses.len() * channel.cells + subimage_samples)?;
        let fft = FftPlanner::new().plan_fft_inverse(channel.cells);
        let scratch = || vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
        let profiles = samples.par_chunks_mut(channel.cells).zip(&coverage.pulses).enumerate();
        let outcomes = profiles.map_init(scratch, |scratch, (i, (profile, pulse))| {
            let (band, padding) = profile.split_at_mut(channel.weights.len());
            channel.channel.read(coverage.first + i, band)?;
            band.iter_mut()
                .zip(&channel.weights)
                .for_each(|(sample, weight)| *sample *= weight * pulse.weight as f32);
            padding.fill(Complex32::ZERO);
            profile.rotate_left(channel.carrier());
            fft.process_with_scratch(profile, scratch);
            Ok(())
        });
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    fn load(&mut self, factors: &Factors) -> Result<()> {
        (self.tables.nodes, self.tables.weights) = (factors.nodes.clone(), factors.weights.clone());
        Ok(())
    }

    fn merge(&mut self, channel: &Compressor, part: &Part) -> Result<()> {
        let mut made = self.tables.pulses.len() * channel.cells;
        for level in &part.merges {
            let (earlier, mut rest) = self.samples.split_at_mut(made);
            let len = |merge: &Merge| (merge.outputs[1] * part.subimages[merge.to as usize].width) as usize;
            let outputs: Vec<_> = level.iter().filter_map(|merge| rest.split_off_mut(..len(merge))).collect();
            (level.par_iter().zip(outputs)).for_each_init(Vec::new, |shifted, (job, output)| {
                merge(channel, (&self.tables, part), job, earlier, shifted, output);
            });
            made += level.iter().map(len).sum::<usize>();
        }
        Ok(())
    }

    fn backproject(&mut self, channel: &Compressor, part: &Part, step: &Step) -> Result<()> {
        let sums = Mutex::new(&mut self.sums[step.sums.clone()]);
        part.tiles[step.tiles.clone()].par_iter().for_each(|tile| {
            let (rules, tables, samples) = (&channel.rules, &self.tables, &self.samples[..]);
            let work = TileWork {
                rules,
                tables,
                part,
                samples,
                tile,
                relief: self.reliefs.get(tile.relief as usize),
            };
            let own = match rules.kind {
                MONOSTATIC => backproject::<MONOSTATIC>(&work, step.profiles.clone()),
                BISTATIC => backproject::<BISTATIC>(&work, step.profiles.clone()),
                _ => backproject::<COUPLED>(&work, step.profiles.clone()),
            };
            let mut sums = sums.lock().unwrap_or_else(PoisonError::into_inner);
            for (i, own) in own.iter().enumerate().filter(|(i, _)| tile.has(i % SIDE, i / SIDE)) {
                sums[tile.first_sum as usize + i / SIDE * step.columns + i % SIDE] += own;
            }
        });
        Ok(())
    }

    fn hand_over(&mut self, sums: &Sums, rows: Range<usize>, take: Take) -> Result<()> {
        let of = |rows: &Range<usize>| Vec::from_iter(sums.of(rows).map(|range| &self.sums[range]));
        sums.strips(rows, STRIP_BYTES)
            .try_for_each(|rows| Sums::give(rows.clone(), of(&rows).into_iter(), take))
    }
}

/// The real and the imaginary parts of some cells, in turn.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Segment([f32; 2 * CELLS]);

impl Segment {
    #[inline(always)]
    fn add(&mut self, parts: &[f32], factor: f32) {
        self.0.iter_mut().zip(&parts[..2 * CELLS]).for_each(|(sum, part)| *sum = part.mul_add(factor, *sum));
    }
}

/// Makes the profiles of one merge. `shifted` is room for a segment of each input.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+fma", "x86_64+avx2+fma"))]
fn merge(
    channel: &Compressor,
    (tables, part): (&Tables, &Part),
    &Merge { from, to, inputs: [first_input, inputs], first_weights, .. }: &Merge,
    samples: &[Complex32],
    shifted: &mut Vec<Segment>,
    output: &mut [Complex32],
) {
    let subimages = [from, to].map(|number| &part.subimages[number as usize]);
    let (width, mut shifts) = (subimages[1].width as usize, Vec::with_capacity(inputs as usize));
    for node in first_input..first_input + inputs {
        let shift = Shift::new(channel.rules.kind, subimages, node, tables.pulse(node));
        shifts.push((shift, channel.filter.taps::<TAPS>(shift.fraction)));
    }
    for first in (0..width).step_by(CELLS) {
        shifted.clear();
        for (shift, taps) in &shifts {
            let gathered: [_; CELLS + TAPS - 1];
            let cells = match shift.row.unbroken(first as u32, (CELLS + TAPS - 1) as u32) {
                Some(start) => &samples[start as usize..][..CELLS + TAPS - 1],
                None => {
                    gathered = shift.row.cells(first as u32, |i| samples[i]);
                    &gathered
                }
            };
            let mut segment = Segment([0.0; 2 * CELLS]);
            for (i, &tap) in taps.iter().enumerate() {
                segment.add(bytemuck::cast_slice(&cells[i..]), tap);
            }
            for cell in bytemuck::cast_slice_mut::<_, Complex32>(&mut segment.0) {
                *cell = times(*cell, shift.turn);
            }
            shifted.push(segment);
        }
        for (node, profile) in output.chunks_mut(width).enumerate() {
            let mut sum = Segment([0.0; 2 * CELLS]);
            for (segment, weights) in shifted.iter().zip(&tables.weights[first_weights as usize..]) {
                sum.add(&segment.0, weights.0[node]);
            }
            let (sum, len) = (sum.0, CELLS.min(width - first));
            profile[first..][..len].copy_from_slice(&bytemuck::cast_slice(&sum)[..len]);
        }
    }
}

/// A tile, and all that it reads.
struct TileWork<'a> {
    rules: &'a Rules,
    tables: &'a Tables,
    part: &'a Part,
    samples: &'a [Complex32],
    tile: &'a Tile,
    relief: Option<&'a Relief>,
}

/// A tile's pixels, and where they fall in one profile. Each field is an array of its own, so that the loops over them
/// vectorise.
struct Places {
    offsets: [[f32; TILE]; 3],
    cell: [u32; TILE],
    within_cell: [f32; TILE],
    factor: [[f32; TILE]; 2],
}

impl Places {
    #[inline(always)]
    fn find<const KIND: u32, const WEIGHTED: bool>(&mut self, anchor: Anchor, rules: Rules) {
        for i in 0..TILE {
            let offset = Vec3::new(self.offsets[0][i], self.offsets[1][i], self.offsets[2][i]);
            let place = anchor.place::<KIND, WEIGHTED>(&rules, offset, dot(offset, offset));
            (self.cell[i], self.within_cell[i]) = (place.cell, place.within_cell);
            (self.factor[0][i], self.factor[1][i]) = (place.factor.re, place.factor.im);
        }
    }
}

/// The sums of a tile's pixels over some of its profiles. The look-ups in a profile have a loop of their own, so that the
/// loops before and after it vectorise.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+fma", "x86_64+avx2+fma"))]
#[inline(never)] // Its arrays must stay out of the frames of rayon's recursion.
fn backproject<const KIND: u32>(work: &TileWork, profiles: Range<usize>) -> Vec<Complex32> {
    let TileWork { rules, tables, part, samples, tile, relief } = *work;
    let mut places = Places {
        offsets: [[0.0; TILE]; 3],
        cell: [0; TILE],
        within_cell: [0.0; TILE],
        factor: [[0.0; TILE]; 2],
    };
    let mut sums = Vec::with_capacity(TILE);
    for i in 0..TILE {
        let offset = tile.offset(relief, i % SIDE, i / SIDE);
        [places.offsets[0][i], places.offsets[1][i], places.offsets[2][i]] = offset.as_vec3().to_array();
        sums.push(tile.phasor(offset));
    }
    let (mut values, mut own) = ([Complex32::ZERO; TILE], [[0.0; TILE]; 2]);
    let (mut cubics, width) = ([Cubic([Complex32::ZERO; 4]); TILE], 2 * tile.reach as usize + 1);
    let nodes = part.runs[tile.first_run as usize..]
        .iter()
        .flat_map(|run| (0..run.len).map(move |i| (run, run.first_node + i)));
    for (run, node) in nodes.take(profiles.end.min(tile.profiles as usize)).skip(profiles.start) {
        let subimage = &part.subimages[run.subimage as usize];
        let profile = (subimage, node, subimage.origin(KIND, tables.pulse(node)));
        let anchor = Anchor::new::<KIND>(rules, tile, profile, tables.pulse(node), run.weighted != 0);
        match anchor.weighted {
            true => places.find::<KIND, true>(anchor, *rules),
            false => places.find::<KIND, false>(anchor, *rules),
        }
        // Where the tile spans more cells than it has pixels, each pixel has a cubic of its own.
        for (i, cubic) in cubics.iter_mut().enumerate().take(width) {
            let cell = if width > TILE { std::mem::replace(&mut places.cell[i], i as u32) } else { i as u32 };
            *cubic = Cubic::fit(&anchor.row.cells(cell, |i| samples[i]));
        }
        for (i, value) in values.iter_mut().enumerate() {
            *value = cubics[places.cell[i] as usize % TILE].at(places.within_cell[i]);
        }
        for (i, &value) in values.iter().enumerate() {
            let [sum, factor] = [&own, &places.factor].map(|[re, im]| Complex32::new(re[i], im[i]));
            Complex32 { re: own[0][i], im: own[1][i] } = add_product(sum, value, factor);
        }
    }
    for (i, sum) in sums.iter_mut().enumerate() {
        *sum = times(Complex32::new(own[0][i], own[1][i]), *sum);
    }
    sums
}
