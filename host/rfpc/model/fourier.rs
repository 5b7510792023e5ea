//! Two small aids to Fourier transforms.

use num_complex::{Complex32, Complex64};
use std::iter::successors;

/// The shortest length from `least` on that an FFT is quick for, because it has only the factors 2 and 3, and at most one
/// 5. More fives were measured to cost up to half as much again.
pub(crate) fn fast_len(least: usize) -> usize {
    let odd = [1, 5].into_iter().flat_map(|first| successors(Some(first), |&n| (n < least).then(|| 3 * n)));
    odd.map(|odd| odd * least.div_ceil(odd).next_power_of_two()).min().expect("1 is among them")
}

/// exp(j (first + k step)) for k = 0, 1, 2 and so on.
pub(crate) fn phase_ramp(first_rad: f64, step_rad: f64) -> impl Iterator<Item = Complex32> {
    let step = Complex64::cis(step_rad);
    successors(Some(Complex64::cis(first_rad)), move |turn| Some(turn * step))
        .map(|turn| Complex32::new(turn.re as f32, turn.im as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_length_is_the_next_with_small_factors() {
        let is_fast = |&n: &usize| (5 * 6_u128.pow(12)).is_multiple_of(n as u128);
        for least in 1..2000 {
            assert_eq!(Some(fast_len(least)), (least..).find(is_fast));
        }
    }
}
