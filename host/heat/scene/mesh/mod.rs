//! Meshes that follow a scene's shapes exactly.
//!
//! A mesh is a plane of triangles, drawn out through layers into prisms. In two dimensions it has one layer, a metre
//! deep, whose two faces share their nodes.
//!
//! | Module | Its job |
//! |---|---|
//! | `pieces`, `layout` | Put the shapes along one axis, and say which region lies where |
//! | `arrangement`, `delaunay`, `plane` | Make the first triangles, refine them, and hold them |
//! | `lines` | Divides an axis |
//! | `division` | Makes the first elements, and refines them by their misfits |
//! | `contacts` | Shares the boundaries out among the nodes |
//! | `flaws`, `gaps`, `singular` | Find what has no solution, what is probably a slip, and where a solution is not finite |
//! | `nested`, `spots`, `cuts` | Pair a mesh with its halves, find points in them, and cut through them for pictures |

mod arrangement;
mod contacts;
mod cuts;
mod delaunay;
mod division;
pub mod flaws;
mod gaps;
mod layout;
mod lines;
mod nested;
mod pieces;
mod plane;
pub mod singular;
mod spots;

pub use contacts::Contact;
pub use division::{Division, Misfit, Misfits};
pub use nested::Nested;
pub use plane::{next, previous};
pub use spots::{Spot, Steps};

use super::model::{Material, Scene};
use glam::DVec3;
use layout::Layout;
use lines::Interval;
use plane::Plane;
use std::sync::Arc;

/// The most nodes of a mesh. One takes about 250 bytes in three dimensions, and 900 in two.
pub fn most_nodes(scene: &Scene) -> usize {
    if scene.is_3d { 1 << 25 } else { 1 << 23 }
}

pub struct Mesh {
    pub layout: Arc<Layout>,
    pub plane: Plane,
    pub layers: Vec<Interval>,
    /// In the order of their nodes.
    pub contacts: Vec<Contact>,
    /// Of each region, in m³.
    pub volumes: Vec<f64>,
}

impl Mesh {
    fn new(layout: &Arc<Layout>, plane: &Plane, layers: Vec<Interval>) -> Self {
        let has_solid =
            |regions: &Vec<u16>| regions.iter().any(|&region| layout.scene.material(region.into()).is_some());
        let is_solid = Vec::from_iter(layout.columns.iter().map(has_solid));
        let plane = plane.renumbered(|column| is_solid[column as usize]);
        let (mut areas, mut volumes) = (vec![0.0; is_solid.len()], vec![0.0; layout.scene.regions.len()]);
        plane
            .columns
            .iter()
            .enumerate()
            .for_each(|(triangle, &column)| areas[column as usize] += plane.area(triangle));
        for (area, column) in areas.into_iter().zip(0..) {
            layers
                .iter()
                .for_each(|layer| volumes[layout.region(column, layer.slab)] += area * layer.length());
        }
        let mut mesh = Self { layout: layout.clone(), plane, layers, contacts: Vec::new(), volumes };
        mesh.contacts = contacts::find(&mesh);
        mesh
    }

    #[inline]
    pub fn scene(&self) -> &Scene {
        &self.layout.scene
    }

    /// How many planes of nodes it has. Layer `l` lies between the planes `l` and `l + 1`.
    pub fn planes(&self) -> usize {
        if self.scene().is_3d { self.layers.len() + 1 } else { 1 }
    }

    pub fn node_count(&self) -> usize {
        self.planes() * self.plane.points.len()
    }

    /// The number of a node, from its plane and its number in that.
    #[inline]
    pub fn node(&self, plane: usize, own: u32) -> usize {
        own as usize + if self.scene().is_3d { plane * self.plane.points.len() } else { 0 }
    }

    /// A node's plane, and its number in that.
    pub fn place(&self, node: usize) -> (usize, u32) {
        (node / self.plane.points.len(), (node % self.plane.points.len()) as u32)
    }

    /// Where a plane lies along the axis.
    pub fn level(&self, plane: usize) -> f64 {
        plane.checked_sub(1).map_or(0.0, |below| self.layers[below].to)
    }

    /// Where a node is in the scene.
    pub fn position(&self, node: usize) -> Vec<f64> {
        let (plane, own) = self.place(node);
        self.layout.to_scene(DVec3::from((self.plane.points[own as usize], self.level(plane))))
    }

    /// The slabs below and above a plane.
    pub fn slabs_at(&self, plane: usize) -> [usize; 2] {
        let last = self.layers.len() - 1;
        match self.scene().is_3d {
            true => [
                plane.checked_sub(1).map_or(0, |below| self.layers[below].slab),
                self.layers.get(plane).map_or(self.layers[last].slab + 1, |above| above.slab),
            ],
            false => [1; 2],
        }
    }

    #[inline]
    pub fn region(&self, triangle: usize, layer: usize) -> usize {
        self.layout.region(self.plane.columns[triangle], self.layers[layer].slab)
    }

    #[inline]
    pub fn material(&self, triangle: usize, layer: usize) -> Option<&Material> {
        self.scene().material(self.region(triangle, layer))
    }

    /// The materials that it has, some more than once.
    pub fn materials(&self) -> impl Iterator<Item = &Material> {
        (0..self.volumes.len())
            .filter(|&region| self.volumes[region] > 0.0)
            .filter_map(|region| self.scene().material(region))
    }

    /// The boundaries that touch the solid.
    pub fn boundaries(&self) -> Vec<usize> {
        let mut touches = vec![false; self.volumes.len()];
        self.contacts.iter().for_each(|contact| touches[contact.region as usize] = true);
        (0..touches.len()).filter(|&region| touches[region]).collect()
    }
}
