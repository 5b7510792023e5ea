//! Gauss and Legendre's nodes, and Lagrange's interpolation.

use std::f64::consts::PI;

/// Newton's method doubles the digits in each round, from a first guess that has two.
const ROUNDS: usize = 5;

/// The zeros of Legendre's polynomial of this degree, which lie between -1 and 1, each with its weight in a mean
/// over that interval.
pub(super) fn gauss_legendre(degree: usize) -> Vec<(f64, f64)> {
    let n = degree as f64;
    // The polynomial, by Bonnet's recurrence, and its slope.
    let legendre = |x: f64| {
        let step = |(below, value): (f64, f64), k: f64| {
            (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * below) / k)
        };
        let (below, value) = (1..=degree).map(|k| k as f64).fold((0.0, 1.0), step);
        (value, n * (below - x * value) / (1.0 - x * x))
    };
    let node = |i: usize| {
        let guess = (PI * (i as f64 + 0.5 - n / 2.0) / (n + 0.5)).sin();
        let x = (0..ROUNDS).fold(guess, |x, _| x - legendre(x).0 / legendre(x).1);
        (x, 1.0 / ((1.0 - x * x) * legendre(x).1.powi(2)))
    };
    (0..degree).map(node).collect()
}

/// The polynomial that is 1 at one of the nodes and 0 at the others.
pub(super) fn lagrange(nodes: &[f64], own: usize, x: f64) -> f64 {
    let others = nodes.iter().enumerate().filter(|&(i, _)| i != own);
    others.map(|(_, node)| (x - node) / (nodes[own] - node)).product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_of_a_power_is_exact_below_twice_the_degree() {
        for degree in 1..=32 {
            for power in 0..2 * degree as i32 {
                let mean: f64 = gauss_legendre(degree).iter().map(|(x, weight)| weight * x.powi(power)).sum();
                let expected = if power % 2 == 0 { 1.0 / f64::from(power + 1) } else { 0.0 };
                assert!((mean - expected).abs() < 1e-13, "{degree} {power}: {mean}");
            }
        }
    }
}
