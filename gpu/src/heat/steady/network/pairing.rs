//! Makes a coarser network by merging strongly linked nodes in pairs (Notay, ETNA 37, 2010).
//!
//! The nodes find their partners all at once. Each proposes to its best free neighbour, and two that propose to each
//! other are a pair. A few rounds of that leave few nodes single.

use super::{list_passes, Link, Network, Span, NO_NODE};
use crate::heat::steady::Array;

/// The pairings from one level of multigrid to the next, which so has about a seventh of the nodes.
pub const PAIRINGS: usize = 3;
/// The nodes that one thread numbers.
pub const CHUNK: isize = 64;

/// A node is left out of the coarser network if this share of its diagonal is its anchor. Sweeps alone then remove
/// its error.
const ANCHORED: f32 = 0.8;

/// Which nodes were merged.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pairs {
    /// The coarse node of each fine one, or [`NO_NODE`] if that was left out.
    pub parents: Array<u32>,
    /// The fine nodes of each coarse one. The second may be [`NO_NODE`].
    pub members: Array<[u32; 2]>,
}

impl Pairs {
    #[inline(always)]
    pub(super) unsafe fn parent(&self, node: u32) -> u32 {
        if node == NO_NODE {
            node
        } else {
            self.parents.get(node as isize)
        }
    }

    #[inline(always)]
    pub(super) unsafe fn sum(&self, node: u32, term: impl Fn(u32) -> f32) -> f32 {
        let [first, second] = self.members.get(node as isize);
        term(first) + if second == NO_NODE { 0.0 } else { term(second) }
    }
}

/// A network whose nodes are choosing their partners.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Matching {
    /// Its `inverse` is one over the sum of the diagonals that were merged into a node.
    pub fine: Network,
    /// Each node's partner. That is itself while it is free, and [`NO_NODE`] if it is left out.
    pub partners: Array<u32>,
    /// Each node's latest proposal.
    pub proposals: Array<u32>,
    /// For each [`CHUNK`] of nodes, a count of coarse nodes and a count of links.
    pub counts: Array<[u32; 2]>,
}

impl Matching {
    /// How many chunks there are.
    #[inline(always)]
    pub fn chunks(&self) -> isize {
        (self.fine.len + CHUNK - 1) / CHUNK
    }

    /// Shows `visit` each coarse node whose first member is in a chunk, with the most links that it can have.
    #[inline(always)]
    unsafe fn each_coarse(&self, chunk: isize, mut visit: impl FnMut([u32; 2], u32)) {
        for node in chunk * CHUNK..self.fine.len.min((chunk + 1) * CHUNK) {
            let links = |node: isize| self.fine.spans.get(node).indices().len() as u32;
            match self.partners.get(node) {
                NO_NODE => {}
                own if own == node as u32 => visit([own, NO_NODE], links(node)),
                other if other > node as u32 => {
                    visit([node as u32, other], links(node) + links(other as isize) - 2)
                }
                _ => {}
            }
        }
    }
}

/// Orders links alike from both ends. Strengths count only to a factor of two, or a slowly graded mesh would have long
/// chains of proposals and few pairs. Ties then go so that the nodes of a regular grid merge into boxes.
#[inline(always)]
fn rank(strength: f32, a: u32, b: u32) -> u32 {
    let (first, apart) = (a.min(b), a.abs_diff(b));
    let hash = (first ^ apart.rotate_left(16)).wrapping_mul(0x9e37_79b1) >> 15;
    (strength.to_bits() & 0xff80_0000) | (!(first / apart) & 1) << 22 | apart.leading_zeros() << 17 | hash
}

list_passes! {
    /// Frees each node, or leaves it out.
    Free { matching: Matching } for i in matching.fine.len => {
        let inverse = matching.fine.inverse.get(i);
        let is_in = inverse > 0.0 && matching.fine.anchor.get(i) as f32 * inverse < ANCHORED;
        matching.partners.set(i, if is_in { i as u32 } else { NO_NODE });
    }

    /// Each free node proposes along its best link, if that has at least the `least` strength. A link's strength is its
    /// conductance over each node's diagonal, added up.
    Propose { matching: Matching, least: f32 } for i in matching.fine.len => {
        let Matching { fine, partners, proposals, .. } = matching;
        let mut best = (0, NO_NODE);
        if partners.get(i) == i as u32 {
            for index in fine.spans.get(i).indices() {
                let Link { to, conductance } = fine.links.get(index);
                let strength = conductance * (fine.inverse.get(i) + fine.inverse.get(to as isize));
                if strength >= least && partners.get(to as isize) == to && rank(strength, i as u32, to) > best.0 {
                    best = (rank(strength, i as u32, to), to);
                }
            }
        }
        proposals.set(i, best.1);
    }

    /// Pairs the nodes that proposed to each other.
    Accept { matching: Matching } for i in matching.fine.len => {
        let wanted = matching.proposals.get(i);
        if wanted != NO_NODE && matching.proposals.get(wanted as isize) == i as u32 {
            matching.partners.set(i, wanted);
        }
    }

    /// Sets [`Matching::counts`] to what each chunk will have.
    Count { matching: Matching } for chunk in matching.chunks() => {
        let mut count = [0; 2];
        matching.each_coarse(chunk, |_, links| count = [count[0] + 1, count[1] + links]);
        matching.counts.set(chunk, count);
    }

    /// Numbers the coarse nodes, and finds where their links start. [`Matching::counts`] has what lies before each chunk.
    Number { matching: Matching, pairs: Pairs, coarse: Network } for chunk in matching.chunks() => {
        for node in chunk * CHUNK..matching.fine.len.min((chunk + 1) * CHUNK) {
            if matching.partners.get(node) == NO_NODE {
                pairs.parents.set(node, NO_NODE);
            }
        }
        let [mut number, mut start] = matching.counts.get(chunk);
        matching.each_coarse(chunk, |[first, second], links| {
            pairs.parents.set(first as isize, number);
            if second != NO_NODE {
                pairs.parents.set(second as isize, number);
            }
            pairs.members.set(number as isize, [first, second]);
            coarse.spans.set(number as isize, Span { start, end: start });
            (number, start) = (number + 1, start + links);
        });
    }

    /// Gives each coarse node the links of its members. Those that lead to one node are added up, and one to a node
    /// that was left out becomes an anchor.
    Merge { fine: Network, pairs: Pairs, coarse: Network } for i in coarse.len => {
        let ([first, second], mut span) = (pairs.members.get(i), coarse.spans.get(i));
        let (mut anchor, mut diagonal, mut member) = (0.0, 0.0, first);
        while member != NO_NODE {
            anchor += fine.anchor.get(member as isize);
            diagonal += 1.0 / fine.inverse.get(member as isize);
            for index in fine.spans.get(member as isize).indices() {
                let Link { to, mut conductance } = fine.links.get(index);
                let to = pairs.parents.get(to as isize);
                if to == NO_NODE {
                    anchor += f64::from(conductance);
                } else if to != i as u32 {
                    let twin = span.indices().find(|&index| coarse.links.get(index).to == to);
                    match twin {
                        Some(index) => conductance += coarse.links.get(index).conductance,
                        None => span.end += 1,
                    }
                    coarse.links.set(twin.unwrap_or(span.end as isize - 1), Link { to, conductance });
                }
            }
            member = if member == first { second } else { NO_NODE };
        }
        coarse.spans.set(i, span);
        coarse.anchor.set(i, anchor);
        coarse.inverse.set(i, 1.0 / diagonal);
    }
}
