//! A network's hierarchy of coarser networks, and its W-cycle.
//!
//! A coarse node stands for some strongly linked fine nodes, which share its value. That follows thin layers, long
//! elements and jumps of conductivity with no knowledge of them. A value that is level over each group has too much
//! energy, so each correction is overdone (Braess, Computing 55, 1995).

use super::elimination::Elimination;
use super::solver::Equations;
use super::workspace::{Arena, Workspace};
use crate::Result;
use gpu::heat::steady::krylov::Vectors;
use gpu::heat::steady::network::Network;
use gpu::heat::steady::network::cycle::{
    Curvature, Defect, FirstSweep, Invert, Prolong, Residual, Restrict, Sweep,
};
use gpu::heat::steady::network::pairing::{
    Accept, Count, Free, Matching, Merge, Number, PAIRINGS, Pairs, Propose,
};
use gpu::heat::steady::{Array, Tally};

/// Coarsening stops at this many nodes.
const COARSEST: usize = 1500;
/// The rounds of proposals in one pairing.
const ROUNDS: usize = 4;
/// The least strength of a link that joins a pair. Inside a regular grid of cubes it is a third.
const STRONG: f32 = 0.1;
/// Two Jacobi sweeps with these weights damp the eigenvalues from 0.35 to 2 as evenly as two can: they are one over the roots of
/// Chebyshev's polynomial there.
const WEIGHTS: [f32; 2] = [0.57, 1.7];
/// By how much a correction is overdone. Below 2, the cycle stays positive.
const OVERCORRECTION: f32 = 1.7;
/// Only so many of the finest levels overdo it, and are visited twice. The launches of a full W-cycle take longer than the iteration
/// that it saves. A level that overdoes it and is visited once would make the cycle negative.
const OVERDONE: usize = 3;

/// A network, and the length of its list of links.
#[derive(Clone, Copy)]
pub struct Graph {
    pub network: Network,
    pub room: usize,
}

impl Graph {
    pub fn new(arena: &mut Arena, len: usize, room: usize) -> Self {
        let (spans, links, anchor, inverse) =
            (arena.list(len), arena.list(room), arena.list(len), arena.list(len));
        Self { network: Network { len: len as isize, spans, links, anchor, inverse }, room }
    }

    fn len(&self) -> usize {
        self.network.len as usize
    }
}

/// A network with what a cycle is given, what it returns, and room to work in.
#[derive(Clone, Copy)]
struct Level {
    graph: Graph,
    b: Array<f32>,
    x: Array<f32>,
    spare: Array<f32>,
}

/// A network's equations, and the coarser networks that approximate their inverse.
pub struct Aggregation {
    vectors: Vectors,
    load: Array<f64>,
    /// The finest first.
    levels: Vec<Level>,
    /// From each level to the next.
    pairs: Vec<[Pairs; PAIRINGS]>,
    coarsest: Elimination,
}

impl Aggregation {
    /// Adds the coarser networks to the workspace. A network of up to `most_direct` nodes gets none.
    ///
    /// # Safety
    /// The arrays were laid out in this workspace for the network, which is complete.
    pub unsafe fn new(
        workspace: &mut Workspace,
        graph: Graph,
        (vectors, load): (Vectors, Array<f64>),
        most_direct: usize,
    ) -> Result<Self> {
        let spare = workspace.extend(|arena| arena.list(graph.len()))?;
        let mut last = Level { graph, b: vectors.residual, x: vectors.correction, spare };
        let (mut levels, mut pairs, mut least) = (vec![last], Vec::new(), STRONG);
        while last.graph.len() > if pairs.is_empty() { most_direct.max(COARSEST) } else { COARSEST } {
            // SAFETY: the caller vouches for the first network, and `coarsen` made the others.
            let (graph, merged) = unsafe { coarsen(workspace, last.graph, least)? };
            // Weak links must do where there are too few strong ones.
            if 3 * graph.len() > last.graph.len() {
                least /= 8.0;
            }
            let [b, x, spare] = workspace.extend(|arena| [(); 3].map(|()| arena.list(graph.len())))?;
            last = Level { graph, b, x, spare };
            levels.push(last);
            pairs.push(merged);
        }
        Ok(Self {
            vectors,
            load,
            levels,
            pairs,
            coarsest: Elimination::new(workspace, last.graph.network, last.graph.room)?,
        })
    }

    /// Improves a level's `x`, or starts it from zero.
    ///
    /// # Safety
    /// The workspace is the one that this was made in.
    unsafe fn cycle(&self, workspace: &mut Workspace, depth: usize, is_first: bool) -> Result<()> {
        let Level { graph: Graph { network, .. }, b, x, spare } = self.levels[depth];
        let Some(&pairs) = self.pairs.get(depth) else { return self.coarsest.solve(workspace, b, x) };
        let (coarse, weight) = (self.levels[depth + 1], if depth < OVERDONE { OVERCORRECTION } else { 1.0 });
        // SAFETY: each array has its level's length.
        unsafe {
            match is_first {
                true => workspace.run(FirstSweep { network, b, to: spare, weight: WEIGHTS[0] })?,
                false => workspace.run(Sweep { network, b, x, to: spare, weight: WEIGHTS[0] })?,
            };
            workspace.run(Sweep { network, b, x: spare, to: x, weight: WEIGHTS[1] })?;
            workspace.run(Defect { network, b, x, to: spare })?;
            workspace.run(Restrict {
                pairs,
                fine: spare,
                coarse: coarse.b,
                len: coarse.graph.network.len,
            })?;
            self.cycle(workspace, depth + 1, true)?;
            if depth + 1 < self.pairs.len().min(OVERDONE) {
                self.cycle(workspace, depth + 1, false)?;
            }
            workspace.run(Prolong { pairs, fine: x, coarse: coarse.x, len: network.len, weight })?;
            workspace.run(Sweep { network, b, x, to: spare, weight: WEIGHTS[1] })?;
            workspace.run(Sweep { network, b, x: spare, to: x, weight: WEIGHTS[0] }).map(drop)
        }
    }
}

impl Equations for Aggregation {
    fn vectors(&self) -> Vectors {
        self.vectors
    }

    unsafe fn correct(&self, workspace: &mut Workspace) -> Result<Tally> {
        let (network, Vectors { solution: x, residual: r, .. }) =
            (self.levels[0].graph.network, self.vectors);
        // SAFETY: the caller vouches for the workspace.
        unsafe {
            let peak = workspace.run(Residual { network, load: self.load, x, r })?;
            self.cycle(workspace, 0, true).map(|()| peak)
        }
    }

    unsafe fn curvature(&self, workspace: &mut Workspace) -> Result<Tally> {
        // SAFETY: as above.
        unsafe {
            workspace.run(Curvature { network: self.levels[0].graph.network, p: self.vectors.direction })
        }
    }
}

/// The next level's network, and how it comes from this one.
///
/// # Safety
/// The network is complete, and is this workspace's.
unsafe fn coarsen(
    workspace: &mut Workspace,
    mut graph: Graph,
    least: f32,
) -> Result<(Graph, [Pairs; PAIRINGS])> {
    let len = graph.len();
    let (partners, proposals, counts) =
        workspace.extend(|arena| (arena.list(len), arena.list(len), arena.list(len)))?;
    let mut all = Vec::new();
    for step in 0..PAIRINGS {
        // SAFETY: no network has more nodes than the first, which the matching has room for.
        let (coarse, pairs) =
            unsafe { pair(workspace, Matching { fine: graph.network, partners, proposals, counts }, least)? };
        if step > 0 {
            workspace.free(graph.network.spans)?;
        }
        graph = coarse;
        all.push(pairs);
    }
    workspace.free(partners)?;
    // SAFETY: `pair` made the network.
    unsafe { workspace.run(Invert { network: graph.network })? };
    Ok((graph, std::array::from_fn(|step| all[step])))
}

/// Merges nodes in pairs, along links of at least this strength.
///
/// # Safety
/// The matching's network is complete, and its arrays are this workspace's.
unsafe fn pair(workspace: &mut Workspace, matching: Matching, least: f32) -> Result<(Graph, Pairs)> {
    let fine = matching.fine;
    // SAFETY: the caller vouches for the matching.
    unsafe {
        workspace.run(Free { matching })?;
        for _ in 0..ROUNDS {
            workspace.run(Propose { matching, least })?;
            workspace.run(Accept { matching })?;
        }
        workspace.run(Count { matching })?;
    }
    let (mut counts, mut sum) = (workspace.download(matching.counts, matching.chunks() as usize)?, [0; 2]);
    for count in &mut counts {
        (*count, sum) = (sum, [sum[0] + count[0], sum[1] + count[1]]);
    }
    workspace.upload(matching.counts, &counts)?;
    let [len, room] = sum.map(|count| count as usize);
    let pairs = workspace
        .extend(|arena| Pairs { parents: arena.list(fine.len as usize), members: arena.list(len) })?;
    let coarse = workspace.extend(|arena| Graph::new(arena, len, room))?;
    // SAFETY: the coarse arrays have the sizes that were counted.
    unsafe {
        workspace.run(Number { matching, pairs, coarse: coarse.network })?;
        workspace.run(Merge { fine, pairs, coarse: coarse.network })?;
    }
    Ok((coarse, pairs))
}
