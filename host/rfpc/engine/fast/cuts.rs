//! The matrix that takes a strip's values at the nodes to the series of each piece.

use crate::rfpc::engine::chebyshev::{node, weights};
use gpu::rfpc::interpolate::{Cut, NODES, PIECES, TERMS};
use std::array::from_fn;
use std::sync::LazyLock;

/// `cuts[piece][node]`, for the first half of each.
pub fn cuts() -> &'static [Cut] {
    static CUTS: LazyLock<Vec<Cut>> = LazyLock::new(work_out);
    &CUTS
}

fn work_out() -> Vec<Cut> {
    let nodes: [f64; NODES] = from_fn(|n| node(n, NODES));
    let barycentric: [f64; NODES] =
        from_fn(|n| (1.0 - nodes[n].powi(2)).sqrt() * if n % 2 == 0 { 1.0 } else { -1.0 });
    let lagrange = |time: f64| {
        let shares: [f64; NODES] = from_fn(|n| barycentric[n] / (time - nodes[n]));
        let sum: f64 = shares.iter().sum();
        shares.map(|share| share / sum)
    };
    let to_series = weights::<TERMS>();
    let of_piece = |piece: usize| {
        let values: [_; TERMS] =
            from_fn(|i| lagrange((node(i, TERMS) + (2 * piece + 1) as f64) / PIECES as f64 - 1.0));
        (0..NODES / 2).map(move |n| {
            Cut([1.0, -1.0].map(|sign| {
                let paired = values.map(|at| (at[n] + sign * at[NODES - 1 - n]) / 2.0);
                to_series.map(|row| {
                    row.iter().zip(paired).map(|(weight, value)| weight * value).sum::<f64>() as f32
                })
            }))
        })
    };
    (0..PIECES / 2).flat_map(of_piece).collect()
}
