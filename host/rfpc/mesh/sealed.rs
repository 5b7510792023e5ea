//! Finds the sides of faces that look into a closed solid, which no wave from outside can reach. About half the rays
//! of most meshes would start there.
//!
//! The folds join the sides of faces into surfaces, each of which bounds some air. A closed one encloses its air if
//! its volume is negative, with each normal pointing into that air.

use super::facets::Facet;
use super::folds::Folds;
use crate::sets::Sets;
use glam::DVec3;

/// A surface is closed if it has no free edge, and its normals cancel to this share of its area. That leaves room for
/// cracks and for rounding, and not for a hole that would matter.
const LEAK: f64 = 1e-5;

#[derive(Clone, Copy, Default)]
struct Surface {
    is_open: bool,
    area_m2: f64,
    normals_m2: DVec3,
    /// Three times its volume, about the first point of it that was met.
    volume_m3: f64,
    origin: Option<DVec3>,
}

/// For each face, whether the side of its normal is sealed, and whether the other is.
pub(super) fn sealed_sides(facets: &[Facet], folds: &Folds) -> Vec<[bool; 2]> {
    let (mut sets, mut has_free_edge) = (Sets::new(2 * facets.len()), vec![false; 2 * facets.len()]);
    for (own, has_free_edge) in has_free_edge.iter_mut().enumerate() {
        for fold in (0..3).map(|edge| folds.at(own / 2, edge, own % 2)) {
            // A face that lies on another is left open, like a free edge.
            *has_free_edge |= fold.face as usize == own / 2 || fold.exterior_rad == 0.0;
            sets.join(own, 2 * fold.face as usize + usize::from(fold.side));
        }
    }
    let (numbers, count) = sets.numbered();
    let mut surfaces = vec![Surface::default(); count as usize];
    for (own, &number) in numbers.iter().enumerate() {
        let (facet, surface) = (&facets[own / 2], &mut surfaces[number as usize]);
        let normal_m2 = facet.normal() * facet.area_m2() * if own % 2 == 0 { 1.0 } else { -1.0 };
        surface.is_open |= has_free_edge[own];
        (surface.area_m2, surface.normals_m2) =
            (surface.area_m2 + facet.area_m2(), surface.normals_m2 + normal_m2);
        surface.volume_m3 +=
            normal_m2.dot(facet.corners[0] - *surface.origin.get_or_insert(facet.corners[0]));
    }
    let is_sealed = |number: u32| {
        let Surface { is_open, area_m2, normals_m2, volume_m3, .. } = surfaces[number as usize];
        !is_open && normals_m2.length() < LEAK * area_m2 && volume_m3 < -LEAK * area_m2.powf(1.5)
    };
    // A surface that has both sides of a face is not the inside of anything.
    let of_face = |&[front, back]: &[u32; 2]| [front, back].map(|number| front != back && is_sealed(number));
    numbers.as_chunks().0.iter().map(of_face).collect()
}
