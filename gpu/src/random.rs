//! Random numbers that are a function of a seed and a position alone, such as a cell of the ground or a
//! sample of the echo. They have no state, so they do not depend on how the work is divided.
//!
//! The n-th output of Steele, Lea and Flood's SplitMix64 from a state s is mix(s + n GOLDEN). The seed and
//! the two coordinates each choose n in turn, and each output is the next state.

/// SplitMix64's increment: 2^64 over the golden ratio, rounded down.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// The output function of SplitMix64, with its published shifts and multipliers.
#[inline(always)]
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// The 64 random bits of a position. A user's seed must give the same scene in every release, so this
/// function must never change.
#[inline(always)]
pub fn bits(seed: u64, position: [u64; 2]) -> u64 {
    let step = |state: u64, n: u64| mix(state.wrapping_add(n.wrapping_add(1).wrapping_mul(GOLDEN)));
    step(step(step(0, seed), position[0]), position[1])
}

/// Cuts 64 bits into `N` uniform numbers, each strictly between 0 and 1.
#[inline(always)]
pub fn uniform<const N: usize>(bits: u64) -> [f64; N] {
    let width = (64 / N).min(32);
    let levels = 1u64 << width;
    core::array::from_fn(|i| (f64::from(((bits >> (i * width)) & (levels - 1)) as u32) + 0.5) / levels as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mixer_is_splitmix64() {
        assert_eq!(mix(GOLDEN), 0xE220_A839_7B1D_CDAF);
    }
}
