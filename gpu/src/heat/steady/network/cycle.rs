//! The passes that apply a network's operator, and that move between it and a coarser network.

use super::pairing::{Pairs, PAIRINGS};
use super::{list_passes, Network, NO_NODE};
use crate::heat::steady::{Array, Tally};

/// `b - A x` at one node, in the precision of the cycle.
#[inline(always)]
unsafe fn defect(network: &Network, b: Array<f32>, x: Array<f32>, node: isize) -> f32 {
    let own = x.get(node);
    b.get(node)
        - network.over_links(node, network.anchor.get(node) as f32 * own, |to, g| g * (own - x.get(to)))
}

list_passes! {
    /// `r = load - A x`. Tallies the peak of `|x|`.
    Residual { network: Network, load: Array<f64>, x: Array<f64>, r: Array<f32> } for i in network.len, tallies => {
        r.set(i, (load.get(i) - network.outflow(i, x)) as f32);
        Tally { sum: 0.0, peak: x.get(i).abs() }
    }

    /// Tallies `p . A p` as a sum of squares. Each link is met from both ends.
    Curvature { network: Network, p: Array<f32> } for i in network.len, tallies => {
        let own = p.get(i);
        let energy = |conductance: f64, drop: f32| conductance * f64::from(drop) * f64::from(drop);
        let links = network.over_links(i, 0.0, |to, g| energy(g.into(), own - p.get(to)));
        Tally { sum: 0.5 * links + energy(network.anchor.get(i), own), peak: 0.0 }
    }

    /// Sets [`Network::inverse`]. The diagonal sums magnitudes, so that no eigenvalue of `inverse A` is over 2.
    Invert { network: Network } for i in network.len => {
        let diagonal = network.over_links(i, network.anchor.get(i) as f32, |_, g| g.abs());
        network.inverse.set(i, if diagonal > f32::MIN_POSITIVE { 1.0 / diagonal } else { 0.0 });
    }

    /// A Jacobi sweep from zero: `to = weight inverse b`.
    FirstSweep { network: Network, b: Array<f32>, to: Array<f32>, weight: f32 } for i in network.len => {
        to.set(i, weight * network.inverse.get(i) * b.get(i));
    }

    /// A Jacobi sweep: `to = x + weight inverse (b - A x)`.
    Sweep { network: Network, b: Array<f32>, x: Array<f32>, to: Array<f32>, weight: f32 } for i in network.len => {
        to.set(i, x.get(i) + weight * network.inverse.get(i) * defect(&network, b, x, i));
    }

    /// `to = b - A x`.
    Defect { network: Network, b: Array<f32>, x: Array<f32>, to: Array<f32> } for i in network.len => {
        to.set(i, defect(&network, b, x, i));
    }

    /// Gives each of `len` coarse nodes the sum over the fine nodes that were merged into it.
    Restrict { pairs: [Pairs; PAIRINGS], fine: Array<f32>, coarse: Array<f32>, len: isize } for i in len => {
        let first = |node| pairs[0].sum(node, |node| fine.get(node as isize));
        coarse.set(i, pairs[2].sum(i as u32, |node| pairs[1].sum(node, first)));
    }

    /// Adds to each of `len` fine nodes the value of its coarse node, times `weight`.
    Prolong { pairs: [Pairs; PAIRINGS], fine: Array<f32>, coarse: Array<f32>, len: isize, weight: f32 } for i in len => {
        let node = pairs[2].parent(pairs[1].parent(pairs[0].parent(i as u32)));
        if node != NO_NODE {
            fine.set(i, fine.get(i) + weight * coarse.get(node as isize));
        }
    }
}
