//! Nodes at which the temperature jumps, or all but does. No mesh follows it there.

use super::{Mesh, next, previous};
use crate::heat::scene::model::Fill;
use crate::sets::Sets;
use rayon::prelude::*;

/// Two conductors that touch at a point are a pinch if they conduct this many times better than all that lies between
/// them. The temperature near it then goes as a power of the distance that is below a half (Kellogg, 1974).
const PINCHED: f64 = 6.0;
/// The contrast that stands for an empty space between them.
const MOST_CONTRAST: f64 = 1e6;

#[derive(Clone, Copy)]
pub enum Singularity {
    /// These two regions are held at different temperatures. The heat that flows between them has no limit.
    Jump([usize; 2]),
    /// Conductors of this contrast touch. Sharing a node joins them far better than a point does.
    Pinch(f64),
}

/// `differ` says whether two held regions ever have different temperatures.
pub fn find(mesh: &Mesh, differ: impl Fn(usize, usize) -> bool) -> Vec<(usize, Singularity)> {
    let (plane, scene, mut found) = (&mesh.plane, mesh.scene(), Vec::new());
    let is_held = |region: usize| matches!(scene.regions[region].fill, Fill::Ambient(_, 0.0));
    for shared in mesh.contacts.chunk_by(|a, b| a.node == b.node).filter(|shared| shared.len() > 1) {
        let held = || shared.iter().map(|contact| contact.region as usize).filter(|&region| is_held(region));
        let pairs = held()
            .flat_map(|one| held().map(move |other| [one, other]))
            .filter(|&[one, other]| one < other && differ(one, other));
        found.extend(pairs.map(|pair| (shared[0].node as usize, Singularity::Jump(pair))));
    }
    let mut starts = vec![None; plane.points.len()];
    (0..plane.corners.len())
        .filter(|&side| plane.is_joint(side))
        .for_each(|side| starts[plane.corners[side] as usize] = Some(side));
    let pinches = starts.into_par_iter().flatten().flat_map_iter(|side| {
        let (ring, mut last) = (ring(mesh, side), None);
        (0..mesh.planes()).filter_map(move |at| {
            let slabs = mesh.slabs_at(at);
            let conductivity =
                |(column, is_own): (u32, bool), slab: usize| match mesh.layout.region(column, slab) {
                    region if is_held(region) => f64::INFINITY,
                    region => scene
                        .material(region)
                        .filter(|_| is_own)
                        .map_or(0.0, |material| material.conductivity),
                };
            let cells = || {
                slabs.into_iter().flat_map(|slab| {
                    ring.iter().map(move |&own| own.map_or(0.0, |own| conductivity(own, slab)))
                })
            };
            let contrast = last
                .filter(|&(known, _)| known == slabs)
                .map_or_else(|| contrast(&Vec::from_iter(cells())), |(_, known)| known);
            last = Some((slabs, contrast));
            (contrast > PINCHED).then(|| (mesh.node(at, plane.corners[side]), Singularity::Pinch(contrast)))
        })
    });
    found.par_extend(pinches);
    found
}

/// The columns around the node where a side starts, in order, each with whether it has that node and not another in the
/// same place. On the border there is a gap between the two columns outside.
fn ring(mesh: &Mesh, start: usize) -> Vec<Option<(u32, bool)>> {
    let (plane, mut first) = (&mesh.plane, start);
    while let Some(earlier) = plane.twin(first).map(next).filter(|&earlier| earlier != start) {
        first = earlier;
    }
    let sides = Vec::from_iter(std::iter::successors(Some(first), |&side| {
        plane.twin(previous(side)).filter(|&later| later != first)
    }));
    let mut ring = Vec::from_iter(
        sides
            .iter()
            .map(|&side| Some((plane.columns[side / 3], plane.corners[side] == plane.corners[start]))),
    );
    if plane.twin(first).is_none() {
        let outside = |side| Some((plane.column_beyond(side), false));
        ring.extend([outside(previous(sides[sides.len() - 1])), None, outside(first)]);
    }
    ring.dedup();
    ring
}

/// For two rings of conductivities, one above the other: how many times better two of them conduct than the best way
/// between them does. A held region is infinite.
fn contrast(cells: &[f64]) -> f64 {
    let (count, mut worst) = (cells.len() / 2, 1f64);
    let mut levels = cells.to_vec();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    // The cells that conduct better than a level should all be joined.
    for &level in &levels[..levels.len() - 1] {
        let mut sets = Sets::new(cells.len());
        for cell in (0..cells.len()).filter(|&cell| cells[cell] > level) {
            let others = [cell - cell % count + (cell + 1) % count, (cell + count) % cells.len()];
            others.into_iter().filter(|&other| cells[other] > level).for_each(|other| sets.join(cell, other));
        }
        let (sets, set_count) = sets.numbered();
        let mut peaks = vec![0f64; set_count as usize];
        cells.iter().zip(sets).for_each(|(&own, set)| peaks[set as usize] = peaks[set as usize].max(own));
        // Held regions need no way between them, and one that an empty space parts from the solid does not hold the node.
        let has_held = level > 0.0 && peaks.contains(&f64::INFINITY);
        peaks.retain(|&peak| peak > level && peak.is_finite());
        peaks.sort_by(|a, b| b.total_cmp(a));
        worst = peaks.get(usize::from(!has_held)).map_or(worst, |peak| worst.max(peak / level));
    }
    worst.min(MOST_CONTRAST)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_conductors_that_touch_at_a_point_have_a_contrast() {
        let held = f64::INFINITY;
        for (below, above, expected) in [
            ([50.0, 1.0, 20.0, 2.0], [50.0, 1.0, 20.0, 2.0], 10.0),
            ([50.0, 1.0, 20.0, 2.0], [50.0, 50.0, 50.0, 2.0], 1.0),
            ([50.0, 50.0, 1.0, 1.0], [1.0, 1.0, 50.0, 50.0], 50.0),
            ([held, 1.0, 9.0, 1.0], [held, 1.0, 9.0, 1.0], 9.0),
            ([held, 0.0, 9.0, 0.0], [held, 0.0, 9.0, 0.0], 1.0),
            ([held, 1.0, held, 0.0], [held, 1.0, held, 0.0], 1.0),
        ] {
            assert_eq!(super::contrast(&[below, above].concat()), expected, "{below:?}, {above:?}");
        }
    }
}
