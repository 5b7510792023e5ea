//! Every kernel runs on a grid of [`TILE`] x [`TILE`] tiles of its output. A warp takes a row of the tile at
//! a time, so that its stores are contiguous.

use super::area::{self, Block, Cover};
use super::colour::{word, Repack};
use super::{binomial, blend, blend_and_round, mirror, round_blur, Rearrangement, Tap};
use crate::simt::{launch_bounds, WARP};
use crate::with_channels;
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use cuda_std::{gpu_only, kernel, shared_array, thread};

/// The side of a block's tile, in pixels.
pub const TILE: u32 = WARP;
/// Threads in a block.
pub const THREADS: u32 = 256;

/// The shape and place of an image in a pitched buffer. One of four channels has rows that are aligned to 4 bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Samples in a pixel, from 1 to 4.
    pub channels: u32,
    /// Bytes from one row of the buffer to the next.
    pub pitch_bytes: u32,
    /// The room before the image, counted in its own rows.
    pub top: u32,
    /// 1 if each row of the buffer holds two of the image, which then has one channel. Otherwise 0.
    pub paired: u32,
}

impl Plane {
    /// Bytes from the start of the buffer to that of a row.
    #[inline(always)]
    pub fn row_start(self, y: u32) -> usize {
        let row = self.top + y;
        (row >> self.paired) as usize * self.pitch_bytes as usize
            + ((row & self.paired) * self.width) as usize
    }

    #[inline(always)]
    fn contains(self, x: u32, y: u32) -> bool {
        x < self.width && y < self.height
    }

    /// # Safety
    /// `pixels` has this shape, and (x, y) is in it.
    #[inline(always)]
    unsafe fn at<P>(self, pixels: *const P, x: u32, y: u32) -> *mut P {
        pixels.byte_add(self.row_start(y)).add(x as usize).cast_mut()
    }

    /// # Safety
    /// As for [`Self::at`], and there are `N` channels.
    #[inline(always)]
    unsafe fn load<const N: usize>(self, bytes: *const u8, x: u32, y: u32) -> [u8; N] {
        match N {
            4 => channels_of(*self.at(bytes.cast(), x, y)),
            _ => *self.at(bytes.cast(), x, y),
        }
    }

    /// Stores `pixel(x, y)` at each of this thread's places that is inside the plane.
    ///
    /// # Safety
    /// `bytes` has this shape, with `N` channels.
    #[inline(always)]
    unsafe fn fill<const N: usize>(self, bytes: *mut u8, pixel: impl Fn(u32, u32) -> [u8; N]) {
        each_pixel(self, |x, y| match N {
            4 => *self.at(bytes.cast(), x, y) = word(pixel(x, y)),
            _ => *self.at(bytes.cast(), x, y) = pixel(x, y),
        });
    }
}

/// Undoes [`word`].
#[inline(always)]
fn channels_of<const N: usize>(word: u32) -> [u8; N] {
    from_fn(|c| (word >> (8 * c)) as u8)
}

/// Calls `visit(lane, row)` for this thread's share of `rows` rows of a tile.
#[gpu_only]
#[inline(always)]
fn each_in_tile(rows: u32, visit: impl Fn(u32, u32)) {
    const WARPS: u32 = THREADS / WARP;
    let (lane, warp) = (thread::thread_idx_x() % WARP, thread::thread_idx_x() / WARP % WARPS);
    for pass in 0..rows.div_ceil(WARPS) {
        if pass * WARPS + warp < rows {
            visit(lane, pass * WARPS + warp);
        }
    }
}

/// The position in the output of a place in this block's tile.
#[inline(always)]
fn position(column: u32, row: u32) -> (u32, u32) {
    (thread::block_idx_x() * TILE + column, thread::block_idx_y() * TILE + row)
}

/// Calls `visit(x, y)` for each of this thread's places that is inside `plane`.
#[inline(always)]
fn each_pixel(plane: Plane, visit: impl Fn(u32, u32)) {
    each_in_tile(TILE, |lane, row| {
        let (x, y) = position(lane, row);
        if plane.contains(x, y) {
            visit(x, y);
        }
    });
}

/// `output(x, y) = input(how.source(x, y)) ^ how.invert`.
///
/// The tile passes through shared memory, so that a warp reads along a row of the input even when
/// that is a column of the output. A spare word a row puts a column's pixels in different banks.
///
/// # Safety
/// The images have these shapes, with equal channels, and do not overlap. `how` maps all of `to` into `from`.
#[kernel]
pub unsafe fn frame_rearrange(input: *const u8, from: Plane, output: *mut u8, to: Plane, how: Rearrangement) {
    launch_bounds::<THREADS, 1>();
    let tile = shared_array![u32; (TILE * (TILE + 1)) as usize];
    let cell = |column: u32, row: u32| tile.add((row * (TILE + 1) + column) as usize);
    with_channels!(from.channels, N => each_in_tile(TILE, |lane, line| {
        let (column, row) = if how.transposes() { (line, lane) } else { (lane, line) };
        let (x, y) = position(column, row);
        if to.contains(x, y) {
            let [x, y] = how.source(x as i32, y as i32);
            *cell(column, row) = word(from.load::<N>(input, x as u32, y as u32));
        }
    }));
    thread::sync_threads();
    with_channels!(to.channels, N => {
        to.fill::<N>(output, |x, y| how.inverted(channels_of(*cell(x % TILE, y % TILE))))
    });
}

/// Bilinear resampling: a thread blends the four input pixels that `columns[x]` and `rows[y]` name.
///
/// # Safety
/// The images have these shapes, with equal channels, and do not overlap. There is a tap for each column and
/// each row of `to`, and all of them point into `from`.
#[kernel]
pub unsafe fn frame_resize(
    input: *const u8,
    from: Plane,
    output: *mut u8,
    to: Plane,
    columns: *const Tap,
    rows: *const Tap,
) {
    launch_bounds::<THREADS, 1>();
    with_channels!(to.channels, N => to.fill::<N>(output, |x, y| {
        let (column, row) = (*columns.add(x as usize), *rows.add(y as usize));
        let down = |x: u16| -> [u16; N] {
            let at = |y: u16| from.load::<N>(input, x.into(), y.into());
            let (low, high) = (at(row.low), at(row.high));
            from_fn(|c| blend(low[c], high[c], row.weight))
        };
        let (low, high) = (down(column.low), down(column.high));
        from_fn(|c| blend_and_round(low[c], high[c], column.weight))
    }));
}

/// The first half of the area filter: `sums(x, y)` is the weighted sum of the pixels of row y that
/// `columns[x]` covers. In two halves, no thread reads more than one row or column, however much the image
/// shrinks.
///
/// # Safety
/// The images have these shapes, with equal heights and channels, and do not overlap. There is a cover for
/// each column of `to`, and all of them lie in `from`.
#[kernel]
pub unsafe fn frame_area_across(
    input: *const u8,
    from: Plane,
    sums: *mut f32,
    to: Plane,
    columns: *const Cover,
) {
    launch_bounds::<THREADS, 1>();
    with_channels!(to.channels, N => each_pixel(to, |x, y| {
        *to.at(sums.cast(), x, y) = (*columns.add(x as usize)).sum(|x| from.load::<N>(input, x, y));
    }));
}

/// The second half: `output(x, y)` is the mean of the sums of column x that `rows[y]` covers.
///
/// # Safety
/// The images have these shapes, with equal widths and one channel, and do not overlap. There is a cover for
/// each row of `to`, and all of them lie in `from`.
#[kernel]
pub unsafe fn frame_area_down(
    sums: *const f32,
    from: Plane,
    output: *mut u8,
    to: Plane,
    rows: *const Cover,
    block: Block,
) {
    launch_bounds::<THREADS, 1>();
    to.fill(output, |x, y| {
        let cover = *rows.add(y as usize);
        if block == Block::NONE {
            let mut mean = 0.0;
            cover.each(|y, weight| mean += weight * *from.at(sums, x, y));
            [area::round(mean)]
        } else {
            // A row's sum is a whole number below 2^24, so it is exact.
            let mut sum = 0;
            cover.each(|y, _| sum += (*from.at(sums, x, y)).to_int_unchecked::<u32>() as u64);
            [block.mean(sum)]
        }
    });
}

/// A `SIDE` x `SIDE` binomial blur. Sums along the tile's rows, and the `SIDE - 1` rows around it, go to
/// shared memory, and are then summed down the columns.
#[inline(always)]
unsafe fn blur<const SIDE: usize>(input: *const u8, from: Plane, output: *mut u8, to: Plane, sums: *mut u16) {
    let reach = SIDE as i32 / 2;
    let cell = |c: usize, column: u32, row: u32| sums.add(c * BLUR_CELLS + (row * TILE + column) as usize);
    with_channels!(from.channels, N => each_in_tile(TILE + SIDE as u32 - 1, |lane, row| {
        let (x, y) = position(lane, row);
        let y = mirror(y as i32 - reach, from.height);
        let mut pixels = [[0; N]; SIDE];
        for i in 0..SIDE {
            pixels[i] = from.load(input, mirror(x as i32 + i as i32 - reach, from.width), y);
        }
        for c in 0..N {
            *cell(c, lane, row) = binomial::<SIDE>(|i| pixels[i][c].into());
        }
    }));
    thread::sync_threads();
    with_channels!(to.channels, N => to.fill::<N>(output, |x, y| {
        from_fn(|c| round_blur::<SIDE>(binomial::<SIDE>(|i| *cell(c, x % TILE, y % TILE + i as u32))))
    }));
}

/// The sums of one channel that a block of the widest blur holds.
const BLUR_CELLS: usize = (TILE * (TILE + 4)) as usize;

/// A binomial blur of 3 x 3 pixels, or of 5 x 5 for any other `side`.
///
/// # Safety
/// The images have these shapes, with one size and equal channels, and do not overlap.
#[kernel]
pub unsafe fn frame_blur(input: *const u8, from: Plane, output: *mut u8, to: Plane, side: u32) {
    launch_bounds::<THREADS, 1>();
    let sums = shared_array![u16; 4 * BLUR_CELLS];
    match side {
        3 => blur::<3>(input, from, output, to, sums),
        _ => blur::<5>(input, from, output, to, sums),
    }
}

/// Makes one plane of a format from the planes of another. `first` holds packed pixels or luma, and `u` and
/// `v` the chroma. If `how.planes` is 2, `u` holds both in pairs.
///
/// # Safety
/// The first `how.planes` inputs have these shapes, and none overlaps the output. The shifts of `how` map all
/// of `to` into them.
#[kernel]
pub unsafe fn frame_repack(
    first: *const u8,
    u: *const u8,
    v: *const u8,
    from: [Plane; 3],
    output: *mut u8,
    to: Plane,
    how: Repack,
) {
    launch_bounds::<THREADS, 1>();
    let gather = |x: u32, y: u32| {
        let (x, y) = (x << how.output_shift[0], y << how.output_shift[1]);
        let (column, row) = (x >> how.chroma_shift[0], y >> how.chroma_shift[1]);
        let mut pixel = 0;
        with_channels!(from[0].channels, N => pixel = word(from[0].load::<N>(first, x, y)));
        let [u, v] = match how.planes {
            1 => return pixel,
            2 => from[1].load(u, column, row),
            _ => [*from[1].at(u, column, row), *from[2].at(v, column, row)],
        };
        word([pixel as u8, u, v])
    };
    with_channels!(to.channels, N => to.fill::<N>(output, |x, y| how.apply(gather(x, y))));
}
