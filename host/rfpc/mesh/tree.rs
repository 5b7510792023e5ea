//! Builds a body's bounding-volume hierarchy, and searches it for the faces near a point.
//!
//! The `obvhs` crate builds it, by Meister and Bittner's parallel locally-ordered clustering.

use super::facets::{Facet, bounds};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::Body;
use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use gpu::rfpc::mesh::body::{Face, Measure};
use gpu::rfpc::mesh::bvh::{DEPTH, LEAF, Node, Triangle};
use gpu::rfpc::mesh::field::Material;
use obvhs::BvhBuildParams;
use obvhs::bvh2::builder::build_bvh2_from_tris;
use rayon::prelude::*;

/// Surfaces coincide within this share of the body's radius. That is some thirty times the rounding of f32.
const TOUCH: f64 = 2e-6;

/// A body with its faces and their tree, which still lacks its sites and its ground. Every facet must have an area.
pub(super) fn build(facets: &[Facet], materials: Vec<Material>) -> Result<Body> {
    let [low, high] = bounds(facets.iter().flat_map(|facet| facet.corners));
    let (centre, touch_m) = (low.midpoint(high), (TOUCH * low.distance(high) / 2.0) as f32);
    let narrowed = |facet: &Facet| {
        let [v0, v1, v2] = facet.corners.map(|corner| (corner - centre).as_vec3().to_array().into());
        obvhs::triangle::Triangle { v0, v1, v2 }
    };
    let settings = BvhBuildParams { collapse_traversal_cost: 2.0, ..BvhBuildParams::fast_build() };
    let built =
        build_bvh2_from_tris(&Vec::from_iter(facets.iter().map(narrowed)), settings, &mut Default::default());

    // The nodes are laid out depth first, each with the boxes of its two children. A lone leaf is both of the root's.
    let (mut nodes, mut triangles) = (vec![Node::zeroed()], Vec::new());
    let first =
        if built.nodes[0].is_leaf() { [0, 0] } else { [0, 1].map(|i| built.nodes[0].first_index + i) };
    let mut waiting = vec![(0, 1, first[1], 1), (0, 0, first[0], 1)];
    while let Some((parent, side, index, depth)) = waiting.pop() {
        require!(
            depth < DEPTH,
            "its faces overlap too much, or differ too much in size, to be sorted for tracing"
        );
        let own = &built.nodes[index as usize];
        let [low, high] = [own.aabb().min, own.aabb().max].map(|corner| Vec3::from(corner.to_array()));
        nodes[parent].boxes[side] = [low.midpoint(high), (high - low + touch_m) / 2.0];
        if own.is_leaf() {
            nodes[parent].children[side] = LEAF | triangles.len() as u32;
            for left in (0..own.prim_count).rev() {
                let face = built.primitive_indices[(own.first_index + left) as usize];
                let [a, b, c] = facets[face as usize].corners;
                let (corner, sides) = ((a - centre).as_vec3(), [(b - a).as_vec3(), (c - a).as_vec3()]);
                triangles.push(Triangle { corner, sides, face, is_last: (left == 0).into(), creases: 0 });
            }
        } else {
            nodes[parent].children[side] = nodes.len() as u32;
            waiting.extend([1, 0].map(|side| (nodes.len(), side, own.first_index + side as u32, depth + 1)));
            nodes.push(Node::zeroed());
        }
    }
    let face = |facet @ &Facet { corners, material, part, object, .. }: &Facet| Face {
        corner: corners[0],
        normal: facet.normal().as_vec3(),
        material,
        part,
        object,
    };
    Ok(Body {
        measure: Measure { centre, touch_m, wavenumber: f32::NAN },
        nodes,
        triangles,
        faces: facets.par_iter().map(face).collect(),
        materials,
        panels: Vec::new(),
        broad_panels: Vec::new(),
        rims: Vec::new(),
        grounds: Vec::new(),
        bounds: [low, high],
        area_m2: facets.iter().map(Facet::area_m2).sum(),
    })
}

/// What a search of the tree is shown.
pub(super) enum Found {
    /// A child of a node, by its index among all the nodes' children, and the distance to its box.
    Branch(usize, f64),
    /// A face in a leaf, by its number.
    Face(usize),
}

impl Body {
    /// Goes down the tree from a point, to the nearer child first. `enter` says of each branch whether to go into it.
    pub(super) fn search(&self, point: DVec3, enter: &mut impl FnMut(Found) -> bool) {
        self.search_from(0, point - self.measure.centre, enter)
    }

    fn search_from(&self, child: u32, point: DVec3, enter: &mut impl FnMut(Found) -> bool) {
        if child & LEAF != 0 {
            return self.leaf(child).for_each(|face| _ = enter(Found::Face(face)));
        }
        let Node { boxes, children, .. } = &self.nodes[child as usize];
        let distances_m = boxes.map(|[centre, half]| {
            ((point - centre.as_dvec3()).abs() - half.as_dvec3()).max(DVec3::ZERO).length()
        });
        for side in if distances_m[0] <= distances_m[1] { [0, 1] } else { [1, 0] } {
            if enter(Found::Branch(2 * child as usize + side, distances_m[side])) {
                self.search_from(children[side], point, enter);
            }
        }
    }

    /// The numbers of a leaf's faces.
    fn leaf(&self, child: u32) -> impl Iterator<Item = usize> {
        let triangles = &self.triangles[(child & !LEAF) as usize..];
        let len = 1 + triangles.iter().take_while(|triangle| triangle.is_last == 0).count();
        triangles[..len].iter().map(|triangle| triangle.face as usize)
    }

    /// For each branch, as [`Found`] counts them, the least of some value over its faces.
    pub(super) fn least(&self, of_face: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut least = vec![f64::INFINITY; 2 * self.nodes.len()];
        // A node's children come after it.
        for branch in (0..least.len()).rev() {
            least[branch] = match self.nodes[branch / 2].children[branch % 2] {
                child if child & LEAF != 0 => self.leaf(child).map(&of_face).fold(f64::INFINITY, f64::min),
                child => least[2 * child as usize].min(least[2 * child as usize + 1]),
            };
        }
        least
    }

    /// How far a point is from its nearest face, or a little less.
    pub(super) fn distance_m(&self, facets: &[Facet], point: DVec3) -> f64 {
        let [low, high] = self.bounds;
        let mut nearest_m = point.distance(point.clamp(low, high));
        if nearest_m < low.distance(high) {
            nearest_m = f64::INFINITY;
            self.search(point, &mut |found| match found {
                Found::Branch(_, distance_m) => distance_m < nearest_m,
                Found::Face(face) => {
                    nearest_m = nearest_m.min(facets[face].distance_m(point));
                    true
                }
            });
        }
        nearest_m
    }
}
