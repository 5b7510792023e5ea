//! Shares an image's tolerance out among its sources of error.
//!
//! They are independent, so their squares add:
//!
//! | Source | Share of the tolerance |
//! |---|---|
//! | The cubics between the cells of a range profile | 0.5 |
//! | Rounding of the phase in f32 | 0.25 |
//! | The fast method's shifts, in all its levels | 0.3 |
//! | Its interpolation between pulses, in all its levels | 0.5 |

/// With two cells for each frequency, the cubics miss a flat spectrum by this much. The error falls as the fourth
/// power of the cells.
const CUBIC_ERROR: f64 = 5e-4;

/// A phase that f32 holds is wrong by this many radians for each turn that it reaches in a tile's corner. It is the
/// r.m.s. of a few roundings by 2^-24, over the tile.
const RADIANS_PER_TURN: f64 = 2e-7;

/// The most that any proxy may be missed by at any pulse, as a share of the tolerance. The r.m.s. error of all the
/// levels was at most a fifth of that in a thousand random collections.
const WORST_INTERPOLATION: f64 = 1.2;

#[derive(Clone, Copy)]
pub struct Accuracy {
    /// The fewest cells that a profile has for each frequency. The shifts need two.
    pub oversampling: f64,
    /// The most turns of phase that f32 may have to hold.
    pub most_turns: f64,
    /// The largest error of interpolating a pixel's term at a pulse, at one level.
    pub interpolation: f64,
}

impl Accuracy {
    pub fn new(tolerance: f64) -> Self {
        Self {
            oversampling: 2.0 * (CUBIC_ERROR / (0.5 * tolerance)).max(1.0).powf(0.25),
            most_turns: 0.25 * tolerance / RADIANS_PER_TURN,
            interpolation: WORST_INTERPOLATION * tolerance,
        }
    }
}
