//! One band of each kind of pass.

use super::band::{BAND, Band, Image, map};
use crate::frames::pass::Work;
use gpu::frames::area::{self, Block, Cover};
use gpu::frames::{Rearrangement, Tap, binomial, blend, blend_and_round, mirror, round_blur};
use gpu::with_channels;
use multiversion::multiversion;
use std::array::from_fn;

pub fn copy(from: Image, mut to: Band) {
    to.sample_rows().for_each(|(y, row)| row.copy_from_slice(from.samples(y)));
}

#[multiversion(targets("x86_64+avx2"))]
pub fn apply(work: &Work, from: Image, to: Band) {
    let channels = from.layout.channels;
    match work {
        Work::Rearrange(how) if how.transposes() => {
            with_channels!(channels, N => transpose::<N>(how, from, to))
        }
        Work::Rearrange(how) => with_channels!(channels, N => rearrange::<N>(how, from, to)),
        Work::Resize { columns, rows } => with_channels!(channels, N => resize::<N>(columns, rows, from, to)),
        Work::Area { columns, rows, block } if *block == Block::NONE => {
            with_channels!(channels, N => weigh_areas::<N>(columns, rows, from, to))
        }
        Work::Area { block, .. } => with_channels!(channels, N => average_blocks::<N>(*block, from, to)),
        Work::Blur { side: 3 } => blur::<3>(from, to),
        Work::Blur { .. } => blur::<5>(from, to),
    }
}

/// A rearrangement that takes rows to rows.
#[inline(always)]
fn rearrange<const N: usize>(&how: &Rearrangement, from: Image, mut to: Band) {
    for (y, row) in to.rows::<N>() {
        let [x, y] = how.source(0, y as i32).map(|i| i as usize);
        match how.right[0] {
            1 => map(row, &from.row(y)[x..], |pixel| how.inverted(*pixel)),
            _ => map(row, from.row(y)[..=x].iter().rev(), |pixel| how.inverted(*pixel)),
        }
    }
}

/// A rearrangement that takes columns to rows, in squares that stay in the cache.
#[inline(always)]
fn transpose<const N: usize>(&how: &Rearrangement, from: Image, mut to: Band) {
    let width = to.layout.size.width as usize;
    for left in (0..width).step_by(BAND) {
        let lines: [_; BAND] =
            from_fn(|i| from.row::<N>(how.source((left + i).min(width - 1) as i32, 0)[1] as usize));
        for (y, row) in to.rows() {
            let x = how.source(0, y as i32)[0] as usize;
            map(&mut row[left..], &lines, |line| how.inverted(line[x]));
        }
    }
}

/// Blends two rows, and then pairs of pixels along the result.
#[inline(always)]
fn resize<const N: usize>(columns: &[Tap], rows: &[Tap], from: Image, mut to: Band) {
    let mut blended = vec![[0; N]; from.layout.size.width as usize];
    let last = blended.len() - 1;
    for (y, row) in to.rows::<N>() {
        let Tap { low, high, weight } = rows[y];
        let pairs = from.samples(low.into()).iter().zip(from.samples(high.into()));
        map(blended.as_flattened_mut(), pairs, |(low, high)| blend(*low, *high, weight));
        map(row, columns, |column| {
            let [low, high] = [column.low, column.high].map(|x| blended[usize::from(x).min(last)]);
            from_fn(|c| blend_and_round(low[c], high[c], column.weight))
        });
    }
}

/// The area filter at a scale that is not whole.
#[inline(always)]
fn weigh_areas<const N: usize>(columns: &[Cover], rows: &[Cover], from: Image, mut to: Band) {
    let (mut sums, mut means) = (vec![[0.0; N]; columns.len()], vec![0.0; to.layout.row_bytes()]);
    // The row that `sums` is of. Two output rows often share one.
    let mut summed = None;
    for (y, row) in to.sample_rows() {
        means.fill(0.0);
        rows[y].each(
            #[inline(always)]
            |y, weight| {
                if summed.replace(y) != Some(y) {
                    let line = from.row::<N>(y as usize);
                    map(&mut sums, columns, |cover| cover.sum(|x| line[x as usize]));
                }
                means.iter_mut().zip(sums.as_flattened()).for_each(|(mean, sum)| *mean += weight * sum);
            },
        );
        map(row, &means, |mean| area::round(*mean));
    }
}

/// The area filter at a whole scale. The sums are exact, so they may go down the columns first, which
/// vectorises.
#[inline(always)]
fn average_blocks<const N: usize>(block: Block, from: Image, mut to: Band) {
    let (width, height) = (block.width as usize, block.height as usize);
    let mut sums = vec![[0u32; N]; from.layout.size.width as usize];
    for (y, row) in to.rows::<N>() {
        sums.fill([0; N]);
        for line in y * height..(y + 1) * height {
            for (sum, &sample) in sums.as_flattened_mut().iter_mut().zip(from.samples(line)) {
                *sum = sum.wrapping_add(sample.into());
            }
        }
        let mean = |sums: &[[u32; N]]| {
            from_fn(|c| block.mean(sums.iter().fold(0, |total: u64, sum| total.wrapping_add(sum[c].into()))))
        };
        match width {
            // Halving is the commonest scale, and a constant length unrolls.
            2 => map(row, sums.as_chunks::<2>().0, |sums| mean(sums)),
            _ => map(row, sums.chunks_exact(width), mean),
        }
    }
}

/// Sums down the columns into a row with mirrored ends, and then along that.
#[inline(always)]
fn blur<const SIDE: usize>(from: Image, mut to: Band) {
    let (size, channels, len) = (from.layout.size, from.layout.channels, from.layout.row_bytes());
    let (width, reach) = (size.width as usize, SIDE / 2);
    let around = |i: usize, len: u32| mirror(i as i32 - reach as i32, len) as usize;
    let mut sums = vec![0; len + (SIDE - 1) * channels];
    for (y, row) in to.sample_rows() {
        let lines: [_; SIDE] = from_fn(|i| &from.samples(around(y + i, size.height))[..len]);
        map(&mut sums[reach * channels..][..len], 0..len, |x| binomial::<SIDE>(|i| lines[i][x].into()));
        for x in (0..reach).chain(width + reach..width + 2 * reach) {
            let source = (reach + around(x, size.width)) * channels;
            sums.copy_within(source..source + channels, x * channels);
        }
        let shifted: [_; SIDE] = from_fn(|i| &sums[i * channels..][..len]);
        map(&mut row[..len], 0..len, |x| round_blur::<SIDE>(binomial::<SIDE>(|i| shifted[i][x])));
    }
}
