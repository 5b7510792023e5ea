//! Where the solid meets its boundaries.

use super::Mesh;
use crate::heat::scene::model::Fill;
use rayon::prelude::*;

/// A node's share of the surface on one boundary that is not insulated.
#[derive(Clone, Copy)]
pub struct Contact {
    pub node: u32,
    pub region: u32,
    pub area_m2: f64,
}

pub fn find(mesh: &Mesh) -> Vec<Contact> {
    let (plane, layout, scene) = (&mesh.plane, &mesh.layout, mesh.scene());
    let is_surface = |solid: usize, beyond: usize| {
        scene.material(solid).is_some()
            && matches!(scene.regions[beyond].fill, Fill::Ambient(..) | Fill::Flux(_))
    };
    let contact = |at: usize, own: u32, region: usize, area_m2| Contact {
        node: mesh.node(at, own) as u32,
        region: region as u32,
        area_m2,
    };
    let faces = Vec::from_iter(
        (0..mesh.planes()).map(|at| (at, mesh.slabs_at(at))).filter(|(_, [below, above])| below != above),
    );
    let of_side = |side: usize| {
        let (column, mut found) = (plane.columns[side / 3], Vec::new());
        for (index, layer) in mesh.layers.iter().enumerate().take_while(|_| plane.is_joint(side)) {
            let beyond = layout.region(plane.column_beyond(side), layer.slab);
            if is_surface(layout.region(column, layer.slab), beyond) {
                let (quarter_m2, [from, to]) = (plane.length(side) * layer.length() / 4.0, plane.nodes(side));
                found.extend(
                    [(index, from), (index, to), (index + 1, from), (index + 1, to)]
                        .map(|(at, own)| contact(at, own, beyond, quarter_m2)),
                );
            }
        }
        for &(at, slabs) in &faces {
            let [below, above] = slabs.map(|slab| layout.region(column, slab));
            for (_, beyond) in [(below, above), (above, below)]
                .into_iter()
                .filter(|&(solid, beyond)| is_surface(solid, beyond))
            {
                found.push(contact(at, plane.corners[side], beyond, plane.share(side)));
            }
        }
        found
    };
    let mut all: Vec<Contact> = (0..plane.corners.len()).into_par_iter().flat_map_iter(of_side).collect();
    all.par_sort_by_key(|contact| (contact.node, contact.region));
    all.dedup_by(|later, first| {
        let is_same = (later.node, later.region) == (first.node, first.region);
        first.area_m2 += if is_same { later.area_m2 } else { 0.0 };
        is_same
    });
    all
}
