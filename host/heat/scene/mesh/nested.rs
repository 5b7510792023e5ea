//! A mesh, and the same with each element halved along every direction.

use super::lines::Interval;
use super::{Division, Mesh};
use std::sync::Arc;

pub struct Nested {
    pub coarse: Arc<Mesh>,
    pub fine: Arc<Mesh>,
    /// For each node of the coarse plane, the fine one in its place.
    pub in_fine: Vec<u32>,
    /// For each node of the fine plane, the two coarse ones that it lies between, or the one in its place twice.
    pub parents: Vec<[u32; 2]>,
}

fn halved(layers: &[Interval], is_3d: bool) -> Vec<Interval> {
    if is_3d { layers.iter().flat_map(|layer| layer.halves()).collect() } else { layers.into() }
}

impl Nested {
    /// The coarse mesh is the division's own, after so many `halvings`.
    pub fn new(division: &Division, halvings: u32) -> Self {
        let (mut plane, mut layers, layout) = (division.plane(), division.layers.clone(), &division.layout);
        for _ in 0..halvings {
            (plane, layers) = (plane.halved(), halved(&layers, layout.scene.is_3d));
        }
        let (coarse, fine) = rayon::join(
            || Arc::new(Mesh::new(layout, &plane, layers.clone())),
            || Arc::new(Mesh::new(layout, &plane.halved(), halved(&layers, layout.scene.is_3d))),
        );
        let (in_fine, parents) = (vec![0; coarse.plane.points.len()], vec![[0; 2]; fine.plane.points.len()]);
        let mut nested = Self { coarse, fine, in_fine, parents };
        // An empty triangle may have another of the nodes in one place than the solid has, so the solid has the last word.
        let has_solid = |triangle: usize| {
            (0..layers.len()).any(|layer| nested.coarse.material(triangle, layer).is_some())
        };
        let (solid, empty): (Vec<_>, Vec<_>) =
            (0..plane.columns.len()).partition(|&triangle| has_solid(triangle));
        for side in empty.into_iter().chain(solid).flat_map(|triangle| 3 * triangle..3 * triangle + 3) {
            let ([from, to], nodes) = (nested.coarse.plane.nodes(side), nested.nodes(side / 3));
            nested.in_fine[from as usize] = nodes[side % 3];
            nested.parents[nodes[side % 3] as usize] = [from; 2];
            nested.parents[nodes[3 + side % 3] as usize] = [from, to];
        }
        nested
    }

    /// The coarse nodes that a fine one is the mean of. Some may be the same.
    #[inline]
    pub fn parents_of(&self, node: usize) -> [usize; 4] {
        let (plane, own) = self.fine.place(node);
        let ([first, second], [below, above]) = (self.parents[own as usize], [plane / 2, plane.div_ceil(2)]);
        [
            self.coarse.node(below, first),
            self.coarse.node(below, second),
            self.coarse.node(above, first),
            self.coarse.node(above, second),
        ]
    }

    /// The fine node in the place of a coarse one.
    pub fn fine_node(&self, node: usize) -> usize {
        let (plane, own) = self.coarse.place(node);
        self.fine.node(2 * plane, self.in_fine[own as usize])
    }

    /// The fine nodes at the corners of a coarse triangle, and then at the middles of its sides.
    #[inline]
    pub fn nodes(&self, triangle: usize) -> [u32; 6] {
        let own = &self.fine.plane.corners[12 * triangle..][..12];
        [own[0], own[3], own[6], own[9], own[10], own[11]]
    }
}
