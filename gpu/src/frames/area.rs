//! The area filter: an output pixel is the mean of the input that it covers.
//!
//! The order of the sums and their rounding are those of OpenCV's `INTER_AREA`. Each row is summed in f32
//! from left to right, and then the rows from top to bottom, with no fused multiply-add. Where the output's
//! pixels are whole [`Block`]s of the input's, the sum is exact and is scaled once.

use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// The input columns, or rows, that an output column or row covers, and their weights.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cover {
    /// The first.
    pub first: u32,
    /// The last, which may be the first.
    pub last: u32,
    /// The weight of the first.
    pub head: f32,
    /// The weight of each that is neither the first nor the last.
    pub body: f32,
    /// The weight of the last, unless that is the first.
    pub tail: f32,
}

impl Cover {
    /// Calls `add` with each position and its weight, in order.
    #[inline(always)]
    pub fn each(&self, mut add: impl FnMut(u32, f32)) {
        add(self.first, self.head);
        for i in self.first + 1..self.last {
            add(i, self.body);
        }
        if self.last > self.first {
            add(self.last, self.tail);
        }
    }

    /// The weighted sum of each channel of the pixels of a row.
    #[inline(always)]
    pub fn sum<const N: usize>(&self, at: impl Fn(u32) -> [u8; N]) -> [f32; N] {
        let mut sums = [0.0; N];
        self.each(
            #[inline(always)]
            |x, weight| {
                let pixel = at(x);
                sums = from_fn(|c| sums[c] + pixel[c] as f32 * weight);
            },
        );
        sums
    }
}

/// The input pixels in an output pixel, where both of its sides are whole numbers of them. All of a
/// [`Cover`]'s weights are then 1.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// One over their product.
    pub share: f32,
}

impl Block {
    /// Stands for a scale that is not whole.
    pub const NONE: Self = Self { width: 0, height: 0, share: 0.0 };

    /// The mean of a block's samples. Halves go up in a block of 2 x 2, and to the even number in any other.
    #[inline(always)]
    pub fn mean(&self, sum: u64) -> u8 {
        if self.width == 2 && self.height == 2 {
            ((sum + 2) >> 2) as u8
        } else {
            round(sum as i64 as f32 * self.share)
        }
    }
}

/// The byte nearest to a mean, with halves to the even one.
#[inline(always)]
pub fn round(mean: f32) -> u8 {
    // From 2^23 on an f32 holds only whole numbers, so the addition rounds, and leaves the result in the low
    // bits.
    ((mean + 8_388_608.0).to_bits() & 0xffff).min(255) as u8
}
