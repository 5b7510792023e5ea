//! Two small aids to Fourier transforms.

use num_complex::{Complex32, Complex64};
use std::iter::successors;

/// The shortest length from `least` on that an FFT is quick for, because its only factors are 2, 3 and 5.
pub(crate) fn fast_len(least: usize) -> usize {
    let times =
        |first: usize, factor: usize| successors(Some(first), move |&n| (n < least).then(|| n * factor));
    let odd = times(1, 5).flat_map(|fives| times(fives, 3));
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
        let is_fast = |&n: &usize| 30_u128.pow(12).is_multiple_of(n as u128);
        for least in 1..2000 {
            assert_eq!(Some(fast_len(least)), (least..).find(is_fast));
        }
    }
}
