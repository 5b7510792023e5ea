//! A small network, solved exactly on the host.
//!
//! Its nodes are removed one by one, by the star-mesh transform: a node with the conductances g_j and their sum d leaves
//! g_j g_k / d between each two of its neighbours. That is a sparse Cholesky factorisation in which a pivot is a sum
//! and not a difference, so it keeps its digits between a metal and an insulator.

use super::workspace::Workspace;
use crate::Result;
use gpu::heat::steady::Array;
use gpu::heat::steady::network::{Link, NO_NODE, Network};
use std::ops::Range;

/// The factors. Nodes are numbered in the order of their removal.
pub struct Elimination {
    /// How many nodes the network has.
    len: usize,
    /// The network's number of each node that is solved for.
    nodes: Vec<usize>,
    /// Where each node's entries start in `later` and `shares`, and where the last one's end.
    starts: Vec<usize>,
    /// The neighbours that a node has when it is removed, in order.
    later: Vec<u32>,
    /// Their g / d.
    shares: Vec<f64>,
    /// Each node's d.
    pivots: Vec<f64>,
}

impl Elimination {
    /// `room` is the length of the network's list of links.
    pub fn new(workspace: &Workspace, network: Network, room: usize) -> Result<Self> {
        let len = network.len as usize;
        let (spans, links) =
            (workspace.download(network.spans, len)?, workspace.download(network.links, room)?);
        let (anchors, inverses) =
            (workspace.download(network.anchor, len)?, workspace.download(network.inverse, len)?);
        let links_of = |node: usize| &links[spans[node].start as usize..spans[node].end as usize];
        let nodes = least_fill_order(len, (0..len).filter(|&node| inverses[node] > 0.0).collect(), links_of);
        let mut own =
            Self { len, nodes, starts: vec![0], later: Vec::new(), shares: Vec::new(), pivots: Vec::new() };
        own.factorise(links_of, &anchors);
        Ok(own)
    }

    fn entries(&self, node: usize) -> Range<usize> {
        self.starts[node]..self.starts[node + 1]
    }

    /// Each node in turn collects what the removal of its earlier neighbours has left it.
    fn factorise<'a>(&mut self, links_of: impl Fn(usize) -> &'a [Link], given_anchors: &[f64]) {
        let (count, numbers) = (self.nodes.len(), numbers(self.len, &self.nodes));
        let (mut conductances, mut anchors) = (vec![0.0; count], vec![0.0; count]);
        // A removed node waits in the list of the next neighbour that is still to come, with that one's entry.
        let (mut firsts, mut nexts, mut entries) =
            (vec![NO_NODE; count], vec![NO_NODE; count], vec![0; count]);
        let mut neighbours = Vec::new();
        for node in 0..count {
            anchors[node] = given_anchors[self.nodes[node]];
            for link in links_of(self.nodes[node]) {
                match numbers[link.to as usize] {
                    NO_NODE => anchors[node] += f64::from(link.conductance),
                    to if to as usize > node => {
                        conductances[to as usize] += f64::from(link.conductance);
                        neighbours.push(to);
                    }
                    _ => {}
                }
            }
            let mut waiting = firsts[node];
            while waiting != NO_NODE {
                let earlier = waiting as usize;
                let (entry, Range { start, end }) = (entries[earlier], self.entries(earlier));
                let (rest, conductance) = (entry + 1..end, self.shares[entry] * self.pivots[earlier]);
                anchors[node] += self.shares[entry] * anchors[earlier];
                for (&to, share) in self.later[rest.clone()].iter().zip(&self.shares[rest.clone()]) {
                    conductances[to as usize] += conductance * share;
                }
                // A node hands its other neighbours on to the first, which hands them on in its turn.
                if entry == start {
                    neighbours.extend_from_slice(&self.later[rest.clone()]);
                }
                waiting = nexts[earlier];
                if let Some(&to) = self.later[rest].first() {
                    (nexts[earlier], firsts[to as usize], entries[earlier]) =
                        (firsts[to as usize], earlier as u32, entry + 1);
                }
            }
            neighbours.sort();
            neighbours.dedup();
            let sum = anchors[node] + neighbours.iter().map(|&to| conductances[to as usize]).sum::<f64>();
            let pivot = if sum > 0.0 { sum } else { f64::MAX };
            if let Some(&to) = neighbours.first() {
                (nexts[node], firsts[to as usize], entries[node]) =
                    (firsts[to as usize], node as u32, self.later.len());
            }
            self.shares
                .extend(neighbours.iter().map(|&to| std::mem::take(&mut conductances[to as usize]) / pivot));
            self.later.append(&mut neighbours);
            self.starts.push(self.later.len());
            self.pivots.push(pivot);
        }
    }

    /// `x = A^-1 b`.
    pub fn solve(&self, workspace: &mut Workspace, b: Array<f32>, x: Array<f32>) -> Result<()> {
        let mut values = workspace.download(b, self.len)?;
        let mut own = Vec::from_iter(self.nodes.iter().map(|&node| f64::from(values[node])));
        let entries = |node| self.later[self.entries(node)].iter().zip(&self.shares[self.entries(node)]);
        for node in 0..own.len() {
            let heat = own[node];
            entries(node).for_each(|(&to, share)| own[to as usize] += share * heat);
        }
        values.fill(0.0);
        for node in (0..own.len()).rev() {
            own[node] = own[node] / self.pivots[node]
                + entries(node).map(|(&to, share)| share * own[to as usize]).sum::<f64>();
            values[self.nodes[node]] = own[node] as f32;
        }
        workspace.upload(x, &values)
    }
}

/// The place of each of `len` nodes in a list of some of them.
fn numbers(len: usize, nodes: &[usize]) -> Vec<u32> {
    let mut numbers = vec![NO_NODE; len];
    nodes.iter().zip(0..).for_each(|(&node, number)| numbers[node] = number);
    numbers
}

/// The nodes in an order whose removal makes few new links.
fn least_fill_order<'a>(len: usize, nodes: Vec<usize>, links_of: impl Fn(usize) -> &'a [Link]) -> Vec<usize> {
    let (numbers, mut starts, mut neighbours) = (numbers(len, &nodes), vec![0], Vec::new());
    for (&node, own) in nodes.iter().zip(0..) {
        let start = neighbours.len();
        neighbours
            .extend(links_of(node).iter().map(|link| numbers[link.to as usize]).filter(|&to| to != NO_NODE));
        neighbours.push(own);
        neighbours[start..].sort_unstable();
        starts.push(neighbours.len() as u32);
    }
    let ordered = amd::order(nodes.len() as u32, &starts, &neighbours, &amd::Control::default());
    ordered.expect("the pattern is valid").0.into_iter().map(|own| nodes[own as usize]).collect()
}
