//! Chooses the few pulses from which a family of functions can be interpolated to all the others.
//!
//! This is the interpolative decomposition (Cheng, Gimbutas, Martinsson and Rokhlin, SIAM J. Sci. Comput. 26,
//! 2005). A matrix has a row for each pulse, and two columns for each proxy: its real and its imaginary part.
//! Gram-Schmidt takes the row that the earlier ones explain least, until they explain all. Then
//!
//! ```text
//! matrix = L Q + residual,   and so   matrix = L L[nodes]^-1 matrix[nodes] + residual
//! ```
//!
//! with orthonormal rows in Q. The weights L L[nodes]^-1 are real, and the pivoting keeps them near 1 or
//! below.
//!
//! Nothing here assumes that the track is smooth. A track that sways or jitters has more nodes, and that is
//! all.
//!
//! The weights are a least-squares fit to the proxies, and would flatter them. So each proxy is judged by the
//! residual that it would have if it had been left out of the fit, which is its own over 1 - h. Its leverage h
//! is the sum of the squares of its column of Q.

use multiversion::multiversion;

/// Sums are kept in this many parts, which the compiler turns into vectors. A row's length is a multiple of
/// it.
pub const LANES: usize = 16;

/// The nodes of a subaperture.
pub struct Decomposition {
    /// The rows that were chosen, ascending.
    pub nodes: Vec<usize>,
    /// `[row][node]`: what each node's value adds to each row's.
    pub weights: Vec<f32>,
}

/// Decomposes a matrix with rows of `row_len`, so that no proxy is missed by more than `error` at any row. It
/// is `None` if that takes more than `most_nodes`.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub fn decompose(
    mut residual: Vec<f64>,
    row_len: usize,
    error: f64,
    most_nodes: usize,
) -> Option<Decomposition> {
    let rows = residual.len() / row_len;
    let mut squares: Vec<f64> = residual.chunks(row_len).map(|row| dot(row, row)).collect();
    let (mut chosen, mut lower, mut leverage) = (Vec::new(), Vec::new(), vec![0.0; row_len]);
    while chosen.len() < rows {
        let pivot = (0..rows).max_by(|&a, &b| squares[a].total_cmp(&squares[b]))?;
        let may_suffice = squares[pivot] <= error * error * (row_len / 2) as f64;
        if may_suffice && !chosen.is_empty() && is_within(&residual, &leverage, error) {
            break;
        }
        if chosen.len() == most_nodes || !squares[pivot].is_normal() {
            return None;
        }
        let scale = squares[pivot].sqrt().recip();
        let unit: Vec<f64> =
            residual[pivot * row_len..][..row_len].iter().map(|value| value * scale).collect();
        for (row, square) in residual.chunks_mut(row_len).zip(&mut squares) {
            let along = dot(row, &unit);
            for (value, unit) in row.iter_mut().zip(&unit) {
                *value = unit.mul_add(-along, *value);
            }
            *square = dot(row, row);
            lower.push(along);
        }
        leverage.iter_mut().zip(&unit).for_each(|(sum, unit)| *sum += unit * unit);
        chosen.push(pivot);
    }

    // L is held by columns, and is triangular in the chosen rows. Back substitution turns it into the weights.
    for k in (0..chosen.len()).rev() {
        let (earlier, rest) = lower.split_at_mut(k * rows);
        let (own, diagonal) = (&mut rest[..rows], chosen[k]);
        let scale = own[diagonal].recip();
        own.iter_mut().for_each(|value| *value *= scale);
        for column in earlier.chunks_mut(rows) {
            let factor = column[diagonal];
            for (value, own) in column.iter_mut().zip(&*own) {
                *value = own.mul_add(-factor, *value);
            }
        }
    }
    let mut order: Vec<usize> = (0..chosen.len()).collect();
    order.sort_by_key(|&k| chosen[k]);
    let weights =
        (0..rows).flat_map(|row| order.iter().map(move |k| k * rows + row)).map(|i| lower[i] as f32);
    Some(Decomposition { nodes: order.iter().map(|&k| chosen[k]).collect(), weights: weights.collect() })
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for l in 0..LANES {
            sums[l] = a[l].mul_add(b[l], sums[l]);
        }
    }
    let halve = |sums: &[f64], l: usize| sums[l] + sums[l + sums.len() / 2];
    let eight: [f64; 8] = std::array::from_fn(|l| halve(&sums, l));
    let four: [f64; 4] = std::array::from_fn(|l| halve(&eight, l));
    (four[0] + four[2]) + (four[1] + four[3])
}

/// Whether every proxy, had it been left out, would be within `error` at every row.
#[inline(always)]
fn is_within(residual: &[f64], leverage: &[f64], error: f64) -> bool {
    let growth: Vec<f64> = leverage.iter().map(|h| (1.0 - h).recip()).collect();
    residual.chunks(leverage.len()).all(|row| {
        let proxies = row.as_chunks::<2>().0.iter().zip(growth.as_chunks::<2>().0);
        proxies.fold(true, |all, ([re, im], [a, b])| {
            all & ((re * a).powi(2) + (im * b).powi(2) <= error * error)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::{FRAC_PI_2, TAU};

    #[test]
    fn waves_that_it_never_saw_are_interpolated() {
        let (rows, proxies, cycles) = (200, 64, 6.0);
        let wave = |cycles: f64, row: usize| (TAU * cycles * row as f64 / rows as f64).sin_cos();
        let proxy = |j: usize| cycles * (FRAC_PI_2 * j as f64 / proxies as f64).cos();
        let matrix =
            (0..rows).flat_map(|row| (0..proxies).flat_map(move |j| <[f64; 2]>::from(wave(proxy(j), row))));
        let matrix: Vec<f64> = matrix.collect();
        assert!(decompose(matrix.clone(), 2 * proxies, 1e-6, 20).is_none());

        let Decomposition { nodes, weights } = decompose(matrix, 2 * proxies, 1e-6, 30).unwrap();
        for (row, weights) in weights.chunks(nodes.len()).enumerate() {
            assert!(weights.iter().map(|weight| weight * weight).sum::<f32>() < 16.0);
            for cycles in (0..=100).map(|i| cycles * f64::from(i) / 100.0) {
                let found: f64 =
                    nodes.iter().zip(weights).map(|(&i, &w)| f64::from(w) * wave(cycles, i).0).sum();
                assert!((found - wave(cycles, row).0).abs() < 1e-6, "{cycles} cycles at row {row}");
            }
        }
    }
}
