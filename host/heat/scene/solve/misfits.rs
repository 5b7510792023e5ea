//! Measures the misfit of each coarse edge: how far the fine solution in its middle is from the mean of that at its ends.

use super::field::Field;
use super::singularities::{Near, Singularities};
use crate::heat::scene::figures::largest;
use crate::heat::scene::mesh::{Misfit, Misfits};
use crate::heat::scene::probes::Probe;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// At a corner the fine solution is itself too straight, and interpolation is out by more. A misfit there counts this many times.
const CORNER_WEIGHT: f64 = 2.5;
/// Along a surface in air, the temperature can change within the length k R of a joint. An edge that is many times as long sees a step,
/// and interpolation is then out by twice its misfit. So that counts up to this many times.
const MOST_FILM_WEIGHT: f64 = 8.0;
/// The triangles that a thread takes at a time.
const CHUNK: usize = 256;

/// What the elements add up to.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    /// Of the coarse solution.
    pub energy: f64,
    /// Of all nodes but those near a singularity.
    pub anywhere: Peaks,
    /// Of those that are watched.
    pub watched: Peaks,
}

#[derive(Clone, Copy, Default)]
pub struct Peaks {
    /// The largest move of a node from the coarse solution to the fine.
    pub moved: f64,
    /// The largest misfit of an edge.
    pub misfit: f64,
}

impl Peaks {
    fn and(self, other: Self) -> Self {
        Self { moved: self.moved.max(other.moved), misfit: self.misfit.max(other.misfit) }
    }
}

/// `allowed` is the error that a temperature may have. In three dimensions only the elements of the probes and of the doubted coarse nodes are
/// watched.
pub fn find(
    field: &Field,
    singularities: &Singularities,
    (probes, doubted): (&[Probe], impl Iterator<Item = usize>),
    allowed: f64,
) -> (Misfits, Sums) {
    let (mesh, scene) = (&field.meshes.coarse, field.meshes.coarse.scene());
    let mut films = vec![0.0; mesh.node_count()];
    for contact in &mesh.contacts {
        // A held surface that meets one in air makes a step too.
        let resistance =
            field.conditions.resistances[contact.region as usize].map_or(0.0, |own| own.max(1e-30) as f32);
        films[contact.node as usize] = resistance.max(films[contact.node as usize]);
    }
    let mut is_watched = vec![!scene.is_3d; mesh.node_count()];
    let spots =
        probes.iter().filter_map(|probe| if let Probe::Solid(spot) = probe { Some(spot) } else { None });
    doubted.for_each(|node| is_watched[node] = true);
    let probed = spots.map(|spot| (spot.triangle, spot.layer)).collect();
    let judge = Judge {
        field,
        singularities,
        is_watched,
        probed,
        films,
        allowed,
        is_sharp: mesh.plane.sharp_nodes(),
    };
    let (mut sides, mut layers) =
        (vec![Misfit::default(); mesh.plane.corners.len()], vec![Misfit::default(); mesh.layers.len()]);
    let chunks: Vec<_> = sides
        .par_chunks_mut(3 * CHUNK)
        .enumerate()
        .map(|(chunk, sides)| judge.triangles(chunk * CHUNK, sides))
        .collect();
    let mut all = Sums::default();
    for (own_layers, own) in chunks {
        layers.iter_mut().zip(own_layers).for_each(|(layer, own)| layer.add(own));
        all = Sums {
            energy: all.energy + own.energy,
            anywhere: all.anywhere.and(own.anywhere),
            watched: all.watched.and(own.watched),
        };
    }
    (Misfits { sides, layers }, all)
}

struct Judge<'a> {
    field: &'a Field,
    singularities: &'a Singularities,
    /// For each coarse node.
    is_watched: Vec<bool>,
    /// Elements, as their triangles and layers.
    probed: BTreeSet<(usize, usize)>,
    /// The surface resistance at each coarse node, or zero.
    films: Vec<f32>,
    allowed: f64,
    /// For each node of the plane.
    is_sharp: Vec<bool>,
}

/// An edge of an element.
struct Edge {
    /// Its coarse nodes.
    ends: [usize; 2],
    /// The fine solution at its start, its middle and its end.
    values: [f64; 3],
    /// What the element adds to the conductance along it, over the conductivity.
    shape_m: f64,
    length_m: f64,
    /// Whether it ends at a corner of the shapes.
    is_sharp: bool,
}

impl Judge<'_> {
    /// Judges the elements of the triangles from `first` on, whose sides these are. It returns the misfits of their layers.
    fn triangles(&self, first: usize, sides: &mut [Misfit]) -> (Vec<Misfit>, Sums) {
        let Field { meshes, fine, moved, .. } = self.field;
        let (mesh, plane) = (&meshes.coarse, &meshes.coarse.plane);
        let shapes = Vec::from_iter(
            (3 * first..3 * first + sides.len())
                .map(|side| (plane.cotangent(side), plane.length(side), plane.share(side))),
        );
        let (mut layers, mut sums) = (vec![Misfit::default(); mesh.layers.len()], Sums::default());
        for (layer, interval) in mesh.layers.iter().enumerate() {
            let is_at_face = mesh.slabs_at(layer)[0] != mesh.slabs_at(layer + 1)[1];
            for ((sides, shapes), triangle) in sides.chunks_mut(3).zip(shapes.chunks(3)).zip(first..) {
                let Some(material) = mesh.material(triangle, layer) else { continue };
                let (nodes, depth_m) = (meshes.nodes(triangle), interval.length());
                let value = |at: usize, node: usize| fine[meshes.fine.node(2 * layer + at, nodes[node])];
                let corners = [0, 1, 2, 3, 4, 5]
                    .map(|own| mesh.node(layer + own / 3, plane.corners[3 * triangle + own % 3]));
                let near = self.singularities.near(&corners);
                let pinch = if near == Near::Pinch { self.singularities.pinch(&corners) } else { 0.0 };
                let is_watched = corners.iter().any(|&node| self.is_watched[node])
                    || self.probed.contains(&(triangle, layer));
                let mut peaks = Peaks { moved: largest(corners.map(|node| moved[node]), 0.0), misfit: 0.0 };
                let mut misfit = |edge| {
                    let (misfit, energy) = self.misfit(edge, material.conductivity, (near, pinch));
                    (peaks.misfit, sums.energy) = (peaks.misfit.max(misfit.degrees), sums.energy + energy);
                    Misfit { degrees: if is_watched { misfit.degrees } else { 0.0 }, ..misfit }
                };
                for (side, &(cotangent, length_m, share_m2)) in shapes.iter().enumerate() {
                    let is_sharp =
                        plane.nodes(3 * triangle + side).iter().any(|&node| self.is_sharp[node as usize]);
                    // No heat flows along the diagonal of a rectangle.
                    for end in (0..2).filter(|_| cotangent.abs() > 1e-9) {
                        let ends = [side, (side + 1) % 3].map(|corner| corners[3 * end + corner]);
                        let values = [side, 3 + side, (side + 1) % 3].map(|node| value(2 * end, node));
                        sides[side].add(misfit(Edge {
                            ends,
                            values,
                            shape_m: cotangent * depth_m / 4.0,
                            length_m,
                            is_sharp,
                        }));
                    }
                    if mesh.scene().is_3d {
                        let (ends, values) =
                            ([corners[side], corners[3 + side]], [0, 1, 2].map(|at| value(at, side)));
                        layers[layer].add(misfit(Edge {
                            ends,
                            values,
                            shape_m: share_m2 / depth_m,
                            length_m: depth_m,
                            is_sharp: is_at_face,
                        }));
                    }
                }
                if near == Near::Nothing {
                    sums.anywhere = sums.anywhere.and(peaks);
                    sums.watched = if is_watched { sums.watched.and(peaks) } else { sums.watched };
                }
            }
        }
        (layers, sums)
    }

    /// It gives the edge's own energy too.
    fn misfit(&self, edge: Edge, conductivity: f64, (near, pinch): (Near, f64)) -> (Misfit, f64) {
        let Edge { ends, values: [from, middle, to], shape_m, length_m, is_sharp } = edge;
        let (degrees, conductance) = ((middle - from.midpoint(to)).abs(), conductivity * shape_m);
        let (energy, of_misfit) =
            (conductance * (to - from).powi(2), 4.0 * conductance.abs() * degrees * degrees);
        if near != Near::Nothing {
            let parts = if degrees > self.allowed { length_m / self.singularities.reach_m } else { 0.0 };
            return (
                Misfit {
                    energy: if near == Near::Jump { 0.0 } else { of_misfit + pinch * energy.abs() },
                    degrees: 0.0,
                    parts,
                },
                energy,
            );
        }
        let (one, other) = (f64::from(self.films[ends[0]]), f64::from(self.films[ends[1]]));
        let steps = if one.min(other) > 0.0 { length_m / (conductivity * one.max(other)) } else { 0.0 };
        let weight = steps.clamp(if is_sharp { CORNER_WEIGHT } else { 1.0 }, MOST_FILM_WEIGHT);
        (Misfit { energy: of_misfit, degrees: weight * degrees, parts: 0.0 }, energy)
    }
}
