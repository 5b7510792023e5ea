//! Changes of pixel format. A pixel's channels are gathered from the planes that hold them, and a matrix in
//! fixed point makes those of one plane of the output.

use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// The bits of a weight that lie after the binary point.
pub const FRACTION_BITS: u32 = 20;

/// One channel of the output, as a weighted sum of the first three of the input.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Mix {
    /// The weight of each channel.
    pub weights: [i32; 3],
    /// What is added to the sum, with the half that rounds it.
    pub offset: i32,
}

/// How one plane of the output is made from the planes of another format.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Repack {
    /// The planes that are read: 1 for packed pixels or luma alone, 2 for luma and pairs of chroma, or 3.
    pub planes: u32,
    /// The input's chroma has a sample for every `1 << shift` columns, and rows.
    pub chroma_shift: [u32; 2],
    /// The same for the output's plane, whose pixel is made from the top left of those that it covers.
    pub output_shift: [u32; 2],
    /// A first channel that is below this is raised to it.
    pub floor: u32,
    /// The output's first three channels. A fourth is alpha, which is kept.
    pub mixes: [Mix; 3],
}

impl Repack {
    /// The output's pixel for one of the input.
    #[inline(always)]
    pub fn apply<const N: usize>(&self, pixel: u32) -> [u8; N] {
        let [a, b, c] = [(pixel & 0xff).max(self.floor), pixel >> 8 & 0xff, pixel >> 16 & 0xff];
        let mixed = |Mix { weights, offset }: Mix| {
            let sum = weights[0] * a as i32 + weights[1] * b as i32 + weights[2] * c as i32 + offset;
            (sum >> FRACTION_BITS).clamp(0, 255) as u8
        };
        from_fn(
            #[inline(always)]
            |i| if i < 3 { mixed(self.mixes[i]) } else { (pixel >> 24) as u8 },
        )
    }
}

/// A pixel as a word, with its first channel in the low byte. It is opaque unless it has a fourth.
#[inline(always)]
pub fn word<const N: usize>(pixel: [u8; N]) -> u32 {
    u32::from_le_bytes(from_fn(|c| if c < N { pixel[c] } else { 255 }))
}
