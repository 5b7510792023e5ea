//! The butterfly, which adds a scene to the echo in a time that follows the sum of their sizes.
//!
//! Take a small tile of the scene, and remove the range of its centre from the echo of its targets. What is
//! left changes slowly along the track, so its range profiles at a few pulses, the nodes, give those at all
//! the others of a long subaperture. Sixteen tiles make one that is four times as wide, whose echo changes
//! four times as fast, and so needs as many nodes in each quarter of that subaperture. Every level of this
//! tree holds about as many samples as the one below. At the top level every pulse is a node.
//!
//! This is the butterfly algorithm (Demanet, Ferrara, Maxwell, Poulson and Ying, SIAM J. Imaging Sci. 5,
//! 2012), and the adjoint of factorised backprojection. The host chooses the nodes, in `engine/butterfly`.
//!
//! | Module | Its step |
//! |---|---|
//! | [`tile`] | Finds the box around each tile's targets |
//! | [`sift`] | Gives each target the longest subapertures over which its amplitude is smooth |
//! | [`term`], [`spread`] | Spread the targets of a subaperture over their tile's profiles at its nodes |
//! | [`sight`], [`bistatic`] | Give `term` what one antenna sees, and join two of those |
//! | [`aperture`] | Gives `sight` an aperture's level more quickly, where a tile is narrow |
//! | [`link`], [`merge`] | Interpolate the profiles to the next level's nodes, and add them to the larger tile's |
//! | [`deposit`] | Adds the top tiles' profiles to those of the pulses, which `fft` then transforms |
//! | [`energy`] | Measures the profiles and the rows, so that the host can tell whether a pulse is accurate |
//! | [`level`] | Lays the profiles out in a card's memory |
//! | [`taps`] | The two filters with which a profile takes a target, and is shifted in range |

pub mod aperture;
pub mod bistatic;
pub mod deposit;
pub mod energy;
pub mod level;
pub mod link;
pub mod merge;
pub mod sift;
pub mod sight;
pub mod spread;
pub mod taps;
pub mod term;
pub mod tile;

use super::subaperture::Subapertures;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use glam::DVec3;
use sight::Frame;

/// Ends a list of indices.
pub const NONE: u32 = u32::MAX;

/// A range of indices that a kernel can read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Indices {
    /// The first.
    pub start: u32,
    /// The one after the last.
    pub end: u32,
}

impl Indices {
    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.end - self.start
    }

    /// The same, for a slice.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Indices {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// A subaperture and its nodes. The skeletons of a butterfly form a tree, whose root is at level 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Skeleton {
    /// Where the antennas are during its pulses.
    pub subaperture: Subapertures,
    /// Its pulses, counted from the start of the azimuth block.
    pub pulses: Indices,
    /// The aspects of those pulses, counted from the block's first. It is empty if there are no shadows.
    pub aspects: Indices,
    /// Its nodes, among the butterfly's.
    pub nodes: Indices,
    /// The skeletons that it divides into at the next level. The top level has none.
    pub children: Indices,
    /// The nodes of those skeletons, to which its own are interpolated.
    pub outputs: Indices,
    /// The level of the tiles whose profiles are held at its nodes.
    pub level: u32,
    /// The skeleton that it is a part of. The root names itself.
    pub parent: u32,
    /// The skeleton that follows it and all its parts in a depth-first walk, or [`NONE`].
    pub next: u32,
    /// Where its weights start, in the layout of [`merge::weight_index`].
    pub weights: u32,
}

impl Skeleton {
    /// The frame of each antenna, for a tile with this centre and, at level 0, that of its parent.
    #[inline(always)]
    pub fn frames(&self, centre: DVec3, parent: Option<DVec3>) -> [Frame; 2] {
        let [sending, receiving] = &self.subaperture.of_antennas;
        [Frame::new(centre, parent, sending.origin), Frame::new(centre, parent, receiving.origin)]
    }
}

/// A pulse at which a level's profiles are held.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The pulse, counted from the start of the azimuth block.
    pub pulse: u32,
    /// The skeleton that it belongs to.
    pub skeleton: u32,
    /// Profiles are held in this unit, which follows the strength of the echo from pulse to pulse. Rounding at
    /// a strong pulse therefore cannot swamp a weak one.
    pub unit: f32,
}

/// How a range becomes a cell of a profile and a phase.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sampling {
    /// Cells in a metre of range.
    pub cells_per_m: f64,
    /// The phase of a metre of range at the middle frequency.
    pub turns_per_m: f64,
    /// A pulse's profile repeats after this many cells, a multiple of [`taps::SEGMENT`].
    pub period: u32,
    /// The most targets in one f32 sum.
    pub sum_len: u32,
}
