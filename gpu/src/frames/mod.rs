//! Operations on a plane of video: an image with one to four channels of a byte each. The arithmetic of one
//! sample is here, and both backends call it, so they give the same bytes.

pub mod area;
pub mod colour;
pub mod kernels;

use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// Evaluates `$body` with the constant `$n` set to a plane's channels, so that loops over them unroll.
#[macro_export]
macro_rules! with_channels {
    ($channels:expr, $n:ident => $body:expr) => {
        $crate::with_channels!($channels, $n => $body, 1 2 3 4)
    };
    ($channels:expr, $n:ident => $body:expr, $($count:literal)+) => {
        match $channels {
            $($count => {
                const $n: usize = $count;
                $body
            })+
            _ => {}
        }
    };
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
    /// The bits to flip, with the first channel in the low byte.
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

    /// A pixel with its bits flipped.
    #[inline(always)]
    pub fn inverted<const N: usize>(&self, pixel: [u8; N]) -> [u8; N] {
        from_fn(|c| pixel[c] ^ (self.invert >> (8 * c)) as u8)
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

/// The first half of a bilinear sum, not rounded.
#[inline(always)]
pub fn blend(low: u8, high: u8, weight: u32) -> u16 {
    low as u16 * (256 - weight) as u16 + high as u16 * weight as u16
}

/// The second half of a bilinear sum.
#[inline(always)]
pub fn blend_and_round(low: u16, high: u16, weight: u32) -> u8 {
    ((low as u32 * (256 - weight) + high as u32 * weight + 32768) >> 16) as u8
}

/// The sum of `SIDE` neighbours, 3 or 5, with weights 1 2 1 or 1 4 6 4 1. A sum of such sums of bytes fits.
#[inline(always)]
pub fn binomial<const SIDE: usize>(at: impl Fn(usize) -> u16) -> u16 {
    match SIDE {
        3 => at(0) + 2 * at(1) + at(2),
        _ => at(0) + 4 * (at(1) + at(3)) + 6 * at(2) + at(4),
    }
}

/// Divides a [`binomial`] of binomials by the sum of its weights, rounding halves up.
#[inline(always)]
pub fn round_blur<const SIDE: usize>(sum: u16) -> u8 {
    let bits = 2 * (SIDE - 1);
    ((sum + (1 << (bits - 1))) >> bits) as u8
}

/// The position that stands for `i` up to two beyond the ends of `0..len`: ... 2 1 | 0 1 2 ...
/// Any other `i` also gives a position in range.
#[inline(always)]
pub fn mirror(i: i32, len: u32) -> u32 {
    let last = len - 1;
    last.abs_diff(last.abs_diff(i.unsigned_abs())).min(last)
}
