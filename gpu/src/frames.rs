//! Operations on images of four 8-bit channels. A pixel is a little-endian word: B, G, R, A from
//! the low byte up. Everything is integer arithmetic, so both backends give the same bytes.
//!
//! Every kernel runs on a grid of [`TILE`] x [`TILE`] tiles of its output. A warp takes a row of
//! the tile at a time, so that its stores are contiguous.

use crate::simt::{launch_bounds, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{gpu_only, kernel, shared_array, thread};

/// The side of a block's tile, in pixels.
pub const TILE: u32 = WARP;
/// Threads in a block.
pub const THREADS: u32 = 256;

/// The shape of an image in pitched memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Bytes from one row to the next.
    pub pitch_bytes: u32,
}

impl Plane {
    #[inline(always)]
    fn contains(self, x: u32, y: u32) -> bool {
        x < self.width && y < self.height
    }

    /// # Safety
    /// `pixels` has this shape, and (x, y) is in it.
    #[inline(always)]
    unsafe fn at<P>(self, pixels: *const P, x: u32, y: u32) -> *mut P {
        pixels.byte_add(y as usize * self.pitch_bytes as usize).add(x as usize).cast_mut()
    }
}

/// Any run of crops, flips, rotations and negations: output (x, y) is the input pixel at
/// `origin + x * right + y * down`, xor `invert`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Rearrangement {
    /// Where the output's top left pixel comes from.
    pub origin: [i32; 2],
    /// The unit step in the input for a step right in the output.
    pub right: [i32; 2],
    /// The unit step in the input for a step down in the output.
    pub down: [i32; 2],
    /// The bits to flip.
    pub invert: u32,
}

impl Rearrangement {
    /// Leaves an image as it is.
    pub const NONE: Self = Self { origin: [0, 0], right: [1, 0], down: [0, 1], invert: 0 };

    /// The input position of an output pixel.
    #[inline(always)]
    pub fn source(&self, x: i32, y: i32) -> [i32; 2] {
        [0, 1].map(|axis| self.origin[axis] + x * self.right[axis] + y * self.down[axis])
    }

    /// Whether the output's rows are columns of the input.
    #[inline(always)]
    pub fn transposes(&self) -> bool {
        self.right[0] == 0
    }

    /// This one followed by `next`.
    pub fn then(self, next: Self) -> Self {
        let turn = Self { origin: [0, 0], ..self };
        Self {
            origin: self.source(next.origin[0], next.origin[1]),
            right: turn.source(next.right[0], next.right[1]),
            down: turn.source(next.down[0], next.down[1]),
            invert: self.invert ^ next.invert,
        }
    }
}

/// The two input columns, or rows, that an output column or row lies between.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Tap {
    /// The first.
    pub low: u16,
    /// The second; the same as the first at an edge.
    pub high: u16,
    /// The share of the second, from 0 to 256.
    pub weight: u32,
}

/// A pixel with 16 bits a channel, in the order B, R, G, A, so that one addition adds all four.
/// There is room for weights that sum to 256.
pub type Wide = u64;

const EVEN_BYTES: u32 = 0x00ff_00ff;

/// Gives each channel 16 bits.
#[inline(always)]
pub fn widen(pixel: u32) -> Wide {
    (pixel & EVEN_BYTES) as u64 | ((pixel >> 8 & EVEN_BYTES) as u64) << 32
}

/// The first half of a bilinear sum, not rounded.
#[inline(always)]
pub fn blend(low: u32, high: u32, weight: u32) -> Wide {
    let half =
        |shift: u32| (low >> shift & EVEN_BYTES) * (256 - weight) + (high >> shift & EVEN_BYTES) * weight;
    half(0) as u64 | (half(8) as u64) << 32
}

/// The second half of a bilinear sum: (sum + 32768) >> 16 in each channel.
#[inline(always)]
pub fn blend_and_round(low: Wide, high: Wide, weight: u32) -> u32 {
    // A sum has 24 bits, so two fit in a word: B and G, then R and A.
    let pair = |shift: u32| {
        let [low, high] = [low, high].map(|wide| wide >> shift & 0xffff_0000_ffff);
        let sums = low * (256 - weight) as u64 + high * weight as u64 + 0x8000_0000_8000;
        (sums >> 16 & 0xff | sums >> 40 & 0xff00) as u32
    };
    pair(0) | pair(16) << 16
}

/// The sum of `N` neighbours, 3 or 5, with weights 1 2 1 or 1 4 6 4 1.
#[inline(always)]
pub fn binomial<const N: usize>(at: impl Fn(usize) -> Wide) -> Wide {
    match N {
        3 => at(0) + 2 * at(1) + at(2),
        _ => at(0) + 4 * (at(1) + at(3)) + 6 * at(2) + at(4),
    }
}

/// Divides a [`binomial`] of binomials by the sum of its weights, rounding halves up.
#[inline(always)]
pub fn round_blur<const N: usize>(sum: Wide) -> u32 {
    let bits = 2 * (N - 1);
    let rounded = (sum + (0x0001_0001_0001_0001 << (bits - 1))) >> bits;
    rounded as u32 & EVEN_BYTES | ((rounded >> 32) as u32 & EVEN_BYTES) << 8
}

/// The position that stands for `i` up to two beyond the ends of `0..len`: ... 2 1 | 0 1 2 ...
/// Any other `i` also gives a position in range.
#[inline(always)]
pub fn mirror(i: i32, len: u32) -> u32 {
    let last = len - 1;
    last.abs_diff(last.abs_diff(i.unsigned_abs())).min(last)
}

/// R, G, B, A.
#[inline(always)]
pub fn rgba(pixel: u32) -> [u8; 4] {
    pixel.swap_bytes().rotate_right(8).to_le_bytes()
}

/// R, G, B.
#[inline(always)]
pub fn rgb(pixel: u32) -> [u8; 3] {
    let [b, g, r, _] = pixel.to_le_bytes();
    [r, g, b]
}

/// BT.601 luma at full range, with weights of 15 bits.
#[inline(always)]
pub fn gray(pixel: u32) -> [u8; 1] {
    let [b, g, r] = [0, 8, 16].map(|shift| pixel >> shift & 0xff);
    [((3735 * b + 19235 * g + 9798 * r + 16384) >> 15) as u8]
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

/// Stores `pixel(x, y)` at each of this thread's places that is inside `plane`.
#[inline(always)]
unsafe fn fill_tile<P>(pixels: *mut P, plane: Plane, pixel: impl Fn(u32, u32) -> P) {
    each_in_tile(TILE, |lane, row| {
        let (x, y) = position(lane, row);
        if plane.contains(x, y) {
            *plane.at(pixels, x, y) = pixel(x, y);
        }
    });
}

/// `output(x, y) = input(how.source(x, y)) ^ how.invert`.
///
/// The tile passes through shared memory, so that a warp reads along a row of the input even when
/// that is a column of the output. A spare word a row puts a column's pixels in different banks.
///
/// # Safety
/// The images have these shapes and do not overlap, and `how` maps all of `to` into `from`.
#[kernel]
pub unsafe fn frame_rearrange(
    input: *const u32,
    from: Plane,
    output: *mut u32,
    to: Plane,
    how: Rearrangement,
) {
    launch_bounds::<THREADS, 1>();
    let tile = shared_array![u32; (TILE * (TILE + 1)) as usize];
    let cell = |column: u32, row: u32| tile.add((row * (TILE + 1) + column) as usize);
    each_in_tile(TILE, |lane, line| {
        let (column, row) = if how.transposes() { (line, lane) } else { (lane, line) };
        let (x, y) = position(column, row);
        if to.contains(x, y) {
            let [x, y] = how.source(x as i32, y as i32);
            *cell(column, row) = *from.at(input, x as u32, y as u32);
        }
    });
    thread::sync_threads();
    fill_tile(output, to, |x, y| *cell(x % TILE, y % TILE) ^ how.invert);
}

/// Bilinear resampling: a thread blends the four input pixels that `columns[x]` and `rows[y]` name.
///
/// # Safety
/// The images have these shapes and do not overlap. There is a tap for each column and each row
/// of `to`, and all of them point into `from`.
#[kernel]
pub unsafe fn frame_resize(
    input: *const u32,
    from: Plane,
    output: *mut u32,
    to: Plane,
    columns: *const Tap,
    rows: *const Tap,
) {
    launch_bounds::<THREADS, 1>();
    fill_tile(output, to, |x, y| {
        let (column, row) = (*columns.add(x as usize), *rows.add(y as usize));
        let down = |x: u16| {
            let at = |y: u16| *from.at(input, x.into(), y.into());
            blend(at(row.low), at(row.high), row.weight)
        };
        blend_and_round(down(column.low), down(column.high), column.weight)
    });
}

/// An `N` x `N` binomial blur. Sums along the tile's rows, and the `N - 1` rows around it, go to
/// shared memory, and are then summed down the columns.
#[gpu_only]
#[inline(always)]
unsafe fn blur<const N: usize>(input: *const u32, from: Plane, output: *mut u32, to: Plane, sums: *mut Wide) {
    let reach = N as i32 / 2;
    each_in_tile(TILE + N as u32 - 1, |lane, row| {
        let (x, y) = position(lane, row);
        let y = mirror(y as i32 - reach, from.height);
        *sums.add((row * TILE + lane) as usize) =
            binomial::<N>(|i| widen(*from.at(input, mirror(x as i32 + i as i32 - reach, from.width), y)));
    });
    thread::sync_threads();
    fill_tile(output, to, |x, y| {
        let top = sums.add((y % TILE * TILE + x % TILE) as usize);
        round_blur::<N>(binomial::<N>(|i| *top.add(i * TILE as usize)))
    });
}

/// A binomial blur of 3 x 3 pixels, or of 5 x 5 for any other `side`.
///
/// # Safety
/// The images have these shapes, which are of one size, and do not overlap.
#[kernel]
pub unsafe fn frame_blur(input: *const u32, from: Plane, output: *mut u32, to: Plane, side: u32) {
    launch_bounds::<THREADS, 1>();
    let sums = shared_array![Wide; (TILE * (TILE + 4)) as usize];
    match side {
        3 => blur::<3>(input, from, output, to, sums),
        _ => blur::<5>(input, from, output, to, sums),
    }
}

/// Converts BGRA to the format that has `channels` bytes a pixel: [`rgba`], [`rgb`] or [`gray`].
///
/// # Safety
/// The images have these shapes, which are of one size, and do not overlap. `channels` is 4, 3 or
/// 1, and the output's rows are aligned to 4 bytes.
#[kernel]
pub unsafe fn frame_pack(input: *const u32, from: Plane, output: *mut u8, to: Plane, channels: u32) {
    launch_bounds::<THREADS, 1>();
    let at = |x, y| *from.at(input, x, y);
    match channels {
        4 => fill_tile(output.cast(), to, |x, y| u32::from_le_bytes(rgba(at(x, y)))),
        3 => fill_tile(output.cast(), to, |x, y| rgb(at(x, y))),
        _ => fill_tile(output.cast(), to, |x, y| gray(at(x, y))),
    }
}
