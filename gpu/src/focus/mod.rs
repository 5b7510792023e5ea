//! Backprojection: each pixel sums, over the pulses, the range profile at its own range, with the carrier's
//! phase removed. `docs/focus.md` defines the image:
//!
//! ```text
//! image(x) = sum over pulses p of  w(p, x) profile(p, d) exp(j 4 pi f d / c),   d = R(p, x) - Rref(p)
//! ```
//!
//! where w is the window across the beam, f the carrier, R the pixel's range and Rref the reference range.
//!
//! | Kernel | What it does |
//! |---|---|
//! | [`compress`] | Turns each pulse's frequencies into its range profile |
//! | [`merge`] | For the fast method, replaces the profiles of many pulses by those of a few, over a [`Subimage`] |
//! | [`backproject`] | Adds profiles of either kind to the pixels of each [`Tile`] |

mod anchor;
pub mod backproject;
pub mod compress;
mod geometry;
pub mod merge;
mod profile;
mod subimage;
mod tile;

pub use anchor::{Anchor, Place};
pub use geometry::{BistaticGeometry, CoupledGeometry, Delay, Pulse, Sight, BISTATIC, COUPLED, MONOSTATIC};
pub use profile::{Cubic, SPLINE_ORDER};
pub use subimage::{Row, Subimage};
pub use tile::{Mask, Relief, Run, Tile, SIDE, TILE};

use bytemuck::{Pod, Zeroable};

/// The gate and the window, which all of a channel's pulses share.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// The range gate. A pixel takes nothing from a pulse unless its range lies between these.
    pub gate_m: [f64; 2],
    /// The weight at the place v, from -1 to 1 across the beam, as a polynomial in cos(pi v).
    pub window: [f32; 4],
    /// [`MONOSTATIC`], [`BISTATIC`] or [`COUPLED`].
    pub kind: u32,
    /// 1 if the window is not the constant 1.
    pub tapered: u32,
}
