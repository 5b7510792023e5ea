//! What the estimate of a solution's error must leave out or allow for, and the warnings that say so.

use crate::heat::scene::geometry::{Finder, show};
use crate::heat::scene::mesh::Mesh;
use crate::heat::scene::mesh::singular::{self, Singularity};
use crate::heat::scene::model::Scene;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The estimate leaves out the temperatures within this share of the scene from a singularity, in two and in three dimensions.
const REACH: [f64; 2] = [1.0 / 256.0, 1.0 / 32.0];

/// Where a mesh's solution is not finite, or nearly so.
#[derive(Default)]
pub struct Singularities {
    all: Vec<(usize, Singularity)>,
    pub reach_m: f64,
    /// For each node, what it is within reach of or shares an element with. It is empty if there are none.
    near: Vec<Near>,
    /// By how much the energy around a pinch understates the resistance that its node hides.
    pinches: HashMap<usize, f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Near {
    Nothing,
    Pinch,
    Jump,
}

impl Singularities {
    pub fn new(mesh: &Mesh) -> Self {
        let scene = mesh.scene();
        let signals =
            |one: usize, other: usize| [one, other].map(|region| scene.regions[region].fill.signal());
        let all = singular::find(mesh, |one, other| match signals(one, other) {
            [Some(one), Some(other)] if scene.transient.is_none() => one.at(0.0) != other.at(0.0),
            [one, other] => one != other,
        });
        if all.is_empty() {
            return Self::default();
        }
        let (reach_m, points) = (REACH[usize::from(scene.is_3d)] * scene.longest_m(), &mesh.plane.points);
        let (mut neighbours, mut near) =
            (vec![Vec::new(); points.len()], vec![Near::Nothing; mesh.node_count()]);
        for triangle in mesh.plane.corners.as_chunks::<3>().0 {
            triangle.iter().for_each(|&node| neighbours[node as usize].extend(triangle));
        }
        let finder = Finder::new(points.iter().map(|&point| [point; 2]));
        // Nodes that share their planes share the work, which matters along a line.
        let mut by_plane = BTreeMap::<_, BTreeSet<u32>>::new();
        for &(node, kind) in &all {
            let ((plane, own), kind) =
                (mesh.place(node), if let Singularity::Jump(_) = kind { Near::Jump } else { Near::Pinch });
            let around = finder.near([points[own as usize]; 2], reach_m).map(|other| other as u32);
            by_plane
                .entry((kind, plane))
                .or_default()
                .extend(around.chain(neighbours[own as usize].iter().copied()));
        }
        for ((kind, own), nodes) in by_plane {
            let is_near = |&plane: &usize| {
                plane.abs_diff(own) <= 1 || (mesh.level(plane) - mesh.level(own)).abs() <= reach_m
            };
            (0..mesh.planes())
                .filter(is_near)
                .for_each(|plane| nodes.iter().for_each(|&node| near[mesh.node(plane, node)] = kind));
        }
        let pinch = |&(node, kind): &(usize, Singularity)| {
            if let Singularity::Pinch(contrast) = kind { Some((node, contrast.sqrt())) } else { None }
        };
        Self { pinches: all.iter().filter_map(pinch).collect(), all, reach_m, near }
    }

    /// What any of some nodes is near.
    #[inline]
    pub fn near(&self, nodes: &[usize]) -> Near {
        nodes.iter().filter_map(|&node| self.near.get(node).copied()).max().unwrap_or(Near::Nothing)
    }

    /// The factor of a pinch at one of some nodes, or else zero.
    pub fn pinch(&self, nodes: &[usize]) -> f64 {
        nodes.iter().filter_map(|node| self.pinches.get(node)).fold(0.0, |a, &b| b.max(a))
    }

    /// The names of the flows that have no limit.
    pub fn unbounded<'a>(&self, scene: &'a Scene) -> BTreeSet<&'a str> {
        let pairs = self
            .all
            .iter()
            .filter_map(|(_, kind)| if let Singularity::Jump(pair) = kind { Some(pair) } else { None });
        pairs.flatten().filter_map(|&region| scene.regions[region].flow.as_deref()).collect()
    }

    /// One for each pair of held regions that meet, and one for all pinches.
    pub fn warnings(&self, mesh: &Mesh) -> Vec<String> {
        let mut firsts = BTreeMap::new();
        for &(node, kind) in &self.all {
            firsts.entry(if let Singularity::Jump(pair) = kind { Some(pair) } else { None }).or_insert(node);
        }
        let warning = |(pair, node): (Option<[usize; 2]>, usize)| {
            let point = show(&mesh.position(node));
            let what = match pair.map(|pair| pair.map(|region| &mesh.scene().regions[region].place)) {
                Some([one, other]) => format!(
                    "{one} and {other} meet at {point} with different temperatures, so their flows have no limit; give one a `resistance`"
                ),
                None => format!(
                    "shapes: two good conductors touch at {point} with no area between them; let them overlap, or part them"
                ),
            };
            format!(
                "{what}. The estimated error leaves out the temperatures within about {:.0e} m",
                2.0 * self.reach_m
            )
        };
        firsts.into_iter().map(warning).collect()
    }
}
