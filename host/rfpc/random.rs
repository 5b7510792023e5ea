//! Random numbers that are a function of a seed and a position, so that work can be split anyhow.

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// The output function of Steele, Lea and Flood's SplitMix64.
#[inline(always)]
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// Users' seeds must give the same scenes in every release, so this never changes.
#[inline(always)]
pub(crate) fn bits(seed: u64, position: [u64; 2]) -> u64 {
    let step = |state: u64, n: u64| mix(state.wrapping_add(n.wrapping_add(1).wrapping_mul(GOLDEN)));
    position.into_iter().fold(step(0, seed), step)
}

/// Cuts bits into `N` numbers between 0 and 1, which are neither.
#[inline(always)]
pub(crate) fn uniform<const N: usize>(bits: u64) -> [f64; N] {
    let width = (64 / N).min(32);
    let levels = 1u64 << width;
    std::array::from_fn(|i| (f64::from(((bits >> (i * width)) & (levels - 1)) as u32) + 0.5) / levels as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mixer_is_splitmix64() {
        assert_eq!(mix(GOLDEN), 0xE220_A839_7B1D_CDAF);
    }
}
