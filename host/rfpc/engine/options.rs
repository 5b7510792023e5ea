//! The caller's choices of how an echo is computed, and the counts of the work that was done.

use crate::Result;
use crate::error::require;

/// How the sum is formed. Both methods keep to the tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Whichever is quicker for the task's size
    #[default]
    Auto,
    /// A non-uniform FFT for each pulse of an echo, and factorised backprojection for an image
    Fast,
    /// Every term of the sum
    Direct,
}

/// The choices that are not part of the physics.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// How the sum is formed.
    pub method: Method,
    /// The largest relative error of a pulse, from 1e-6 to 0.1.
    pub tolerance: f64,
    /// The most working memory to take on the backend. It never changes the result.
    pub memory_bytes: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { method: Method::Auto, tolerance: 1e-5, memory_bytes: None }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        let tolerance = self.tolerance;
        require!(
            (1e-6..=0.1).contains(&tolerance),
            "the tolerance ({tolerance:e}) must be from 1e-6, near the precision of complex64, to 0.1"
        );
        Ok(())
    }
}

/// The most terms that are added in one f32 sum.
///
/// Each addition rounds by up to 2^-24 of the sum so far, so n equal terms in phase have a relative error of
/// up to n 2^-25. That is 3.8e-6 for 128 terms and 9.5e-7 for 32, each below the least tolerance that it
/// serves. `one_range_cell_in_phase` tests such a sum.
pub(super) fn sum_len(tolerance: f64) -> usize {
    if tolerance < 5e-6 { 32 } else { 128 }
}

/// What a [`Simulator`](super::Simulator) has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Work {
    /// Pulses delivered.
    pub pulses: u64,
    /// Those of them whose echo is not all zero.
    pub lit_pulses: u64,
    /// Those of the lit pulses whose samples are so small that complex64 may not hold them to the tolerance.
    pub faint_pulses: u64,
    /// Pulse-target pairs that were interpolated between pulses, not evaluated.
    pub interpolated_pairs: u64,
    /// Raw samples whose I or Q lay beyond the ADC's full scale.
    pub clipped_samples: u64,
}
