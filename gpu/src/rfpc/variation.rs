//! How a target's amplitude varies over a subaperture, which decides how the target can be summed.

use crate::math::fast_sqrt;

/// What a target's amplitude does over a subaperture. Where several causes act, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variation {
    /// It has no step or kink, so it can be interpolated between pulses.
    Smooth,
    /// It may cross an end of the range gate, or an edge or kink of the beam.
    Abrupt,
    /// The facet may turn away, or its incidence may leave the interval of its backscatter polynomial. It
    /// needs f64 at every pulse.
    NeedsF64,
    /// It is zero throughout.
    Zero,
}

/// Bounds on an antenna's level over a subaperture.
#[derive(Clone, Copy)]
pub struct Levels {
    /// It is negative if the level may have a step or a kink.
    pub lowest: f32,
    /// It is negative if the level is zero throughout.
    pub highest: f32,
}

impl Levels {
    /// Those of a level that is zero throughout.
    pub const ZERO: Self = Self { lowest: -1.0, highest: -1.0 };
    /// Those of one that may do anything.
    pub const ABRUPT: Self = Self { lowest: -1.0, highest: 1.0 };

    /// The bounds on the geometric mean of two levels.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        let mean = |a: f32, b: f32| if a < 0.0 || b < 0.0 { -1.0 } else { fast_sqrt(a) * fast_sqrt(b) };
        Self { lowest: mean(self.lowest, other.lowest), highest: mean(self.highest, other.highest) }
    }

    /// How the level varies, if it is surely cut off below the first of these, and surely not from the second up.
    #[inline(always)]
    pub fn variation(self, [below, above]: [f32; 2]) -> Variation {
        if self.highest < below {
            Variation::Zero
        } else if self.lowest >= above {
            Variation::Smooth
        } else {
            Variation::Abrupt
        }
    }
}
