//! Where range profiles are stored, and what they are referred to.
//!
//! All profiles lie in one array of samples. Each belongs to a node, which is a real pulse. The first nodes are all the
//! pulses of a batch, with the whole profiles that range compression made. The others are those that the fast method
//! keeps, and each subimage has a short profile for them, whose middle is the delay of its centre.

use super::geometry::{Delay, Pulse};
use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use num_complex::Complex32;

/// The profiles of consecutive nodes, which hold the echo of a part of the image.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subimage {
    /// In metres.
    pub centre: DVec3,
    /// The node that has the first profile.
    pub first_node: u32,
    /// Where that profile starts.
    pub first_sample: u32,
    /// The cells of each profile.
    pub width: u32,
    /// 1 for the profiles that range compression made. Those repeat after their width, which is a power of two, and
    /// have no use for a centre.
    pub is_whole: u32,
}

/// One profile, from some cell on.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Row {
    first_sample: u32,
    first_cell: u32,
    /// A cell's number is taken with this mask, and then limited to the last.
    mask: u32,
    last_cell: u32,
}

impl Subimage {
    /// The delay at cell 0 of a pulse's profile.
    #[inline(always)]
    pub fn origin(&self, kind: u32, pulse: &Pulse) -> Delay {
        if self.is_whole == 1 {
            return Delay { cells: 0.0, turns: 0.0 };
        }
        pulse.sight(kind, self.centre).delay - Delay { cells: (self.width / 2) as f64, turns: 0.0 }
    }

    /// Where a node's profile starts.
    #[inline(always)]
    pub fn start_of(&self, node: u32) -> u32 {
        self.first_sample + (node - self.first_node) * self.width
    }

    /// A node's profile from a cell on.
    #[inline(always)]
    pub fn row(&self, node: u32, first_cell: i64) -> Row {
        let last_cell = self.width - 1;
        let mask = if self.is_whole == 1 { last_cell } else { u32::MAX };
        Row { first_sample: self.start_of(node), first_cell: first_cell as u32, mask, last_cell }
    }
}

impl Row {
    /// Where `len` cells from this one lie, unless they pass an end of the profile.
    #[inline(always)]
    pub fn unbroken(&self, cell: u32, len: u32) -> Option<u32> {
        let first = self.first_cell.wrapping_add(cell) & self.mask;
        (first < (self.last_cell + 2).saturating_sub(len)).then_some(self.first_sample.wrapping_add(first))
    }

    /// Where a cell lies. That is always within the profile. Beyond the ends of one that does not repeat, it is some
    /// other cell, on which no pixel depends.
    #[inline(always)]
    pub fn index(&self, cell: u32) -> u32 {
        self.first_sample + (self.first_cell.wrapping_add(cell) & self.mask).min(self.last_cell)
    }

    /// `N` cells from this one. `sample` reads the array of samples.
    #[inline(always)]
    pub fn cells<const N: usize>(&self, cell: u32, sample: impl Fn(usize) -> Complex32) -> [Complex32; N] {
        let mut cells = [Complex32::ZERO; N];
        match self.unbroken(cell, N as u32) {
            Some(first) => (0..N).for_each(|i| cells[i] = sample(first as usize + i)),
            None => (0..N).for_each(|i| cells[i] = sample(self.index(cell.wrapping_add(i as u32)) as usize)),
        }
        cells
    }
}
