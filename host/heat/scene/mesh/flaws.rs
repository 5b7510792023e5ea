//! Finds in a scene's first mesh what has no solution, and what is probably a slip of the pen.

use super::{Mesh, gaps};
use crate::Result;
use crate::error::require;
use crate::heat::scene::geometry::show;
use crate::heat::scene::model::Fill;
use crate::sets::Sets;
use glam::DVec3;
use std::collections::BTreeSet;

impl Mesh {
    /// Each element, as its triangle and its layer.
    pub(super) fn elements(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.layers.len())
            .flat_map(|layer| (0..self.plane.columns.len()).map(move |triangle| (triangle, layer)))
    }

    fn centre(&self, (triangle, layer): (usize, usize)) -> Vec<f64> {
        let centre = self.plane.triangle(triangle).into_iter().sum::<glam::DVec2>() / 3.0;
        self.layout.to_scene(centre.extend(self.layers[layer].middle()))
    }

    /// For each face of an element, its three sides first: the region beyond it, the element there if it is inside the scene, and its area.
    pub(super) fn faces(
        &self,
        (triangle, layer): (usize, usize),
    ) -> impl Iterator<Item = (usize, Option<(usize, usize)>, f64)> {
        let (plane, own) = (&self.plane, self.layers[layer]);
        let sides = (3 * triangle..3 * triangle + 3).map(move |side| {
            let beyond = plane.beyond(side).map(|other| (other, layer));
            (
                self.layout.region(plane.column_beyond(side), own.slab),
                beyond,
                plane.length(side) * own.length(),
            )
        });
        let ends = (0..2).filter(|_| self.scene().is_3d).map(move |end| {
            let beyond = (layer + 2 * end).checked_sub(1).filter(|&other| other < self.layers.len());
            let region = self.layout.region(plane.columns[triangle], self.slabs_at(layer + end)[end]);
            (region, beyond.map(|other| (triangle, other)), plane.area(triangle))
        });
        sides.chain(ends)
    }

    /// The elements of some regions, grouped into the pieces that they make. It gives for each piece one of its elements,
    /// and the sum of `amount` over them.
    fn pieces<const N: usize>(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        amount: impl Fn((usize, usize)) -> [f64; N],
    ) -> Vec<((usize, usize), [f64; N])> {
        let number = |(triangle, layer): (usize, usize)| layer * self.plane.columns.len() + triangle;
        let wanted = || self.elements().filter(|&(triangle, layer)| is_wanted(self.region(triangle, layer)));
        let mut sets = Sets::new(self.layers.len() * self.plane.columns.len());
        for element in wanted() {
            let joined =
                self.faces(element).filter_map(|(region, beyond, _)| beyond.filter(|_| is_wanted(region)));
            joined.for_each(|other| sets.join(number(element), number(other)));
        }
        let (sets, count) = sets.numbered();
        let mut pieces = vec![None; count as usize];
        for element in wanted() {
            let (_, sums) = pieces[sets[number(element)] as usize].get_or_insert((element, [0.0; N]));
            sums.iter_mut().zip(amount(element)).for_each(|(sum, own)| *sum += own);
        }
        pieces.into_iter().flatten().collect()
    }
}

/// Refuses solid that no held or convective surface reaches, which has no steady state.
pub fn require_anchors(mesh: &Mesh) -> Result<()> {
    let scene = mesh.scene();
    let is_anchor = |region: usize| matches!(scene.regions[region].fill, Fill::Ambient(..));
    require!(
        mesh.boundaries().into_iter().any(is_anchor),
        "there is no held or convective boundary, so no steady state: \
         give an edge or a shape that touches the solid a `temperature` or an `ambient`"
    );
    let anchored = |element| [mesh.faces(element).filter(|&(region, ..)| is_anchor(region)).count() as f64];
    for (element, [anchors]) in mesh.pieces(|region| scene.material(region).is_some(), anchored) {
        let mut point = DVec3::splat(0.5);
        let centre = mesh.centre(element);
        point.as_mut()[..centre.len()].copy_from_slice(&centre);
        require!(
            anchors > 0.0,
            "{}: the solid at {} is cut off from every held or convective boundary, so it has no steady state",
            scene.regions[scene.region_at(point)].place,
            show(&centre)
        );
    }
    Ok(())
}

/// Warns of shapes that do nothing, and of air where there was probably meant to be none.
pub fn warnings(mesh: &Mesh) -> Vec<String> {
    let (scene, boundaries, mut warnings) = (mesh.scene(), mesh.boundaries(), Vec::new());
    for (index, region) in scene.regions.iter().enumerate() {
        if region.form.is_some() && !mesh.layout.is_seen[index] {
            warnings.push(format!("{}: it is outside the scene, or wholly covered", region.place));
        } else if matches!(region.fill, Fill::Ambient(..) | Fill::Flux(_))
            && boundaries.binary_search(&index).is_err()
        {
            warnings.push(format!("{}: it touches no solid", region.place));
        }
    }
    let gaps = gaps::warnings(mesh);
    if gaps.is_empty() {
        warnings.extend(pocket(mesh));
    }
    [gaps, warnings].concat()
}

/// Warns if a piece of some air is shut in by the solid, while another piece of the same shape is not.
fn pocket(mesh: &Mesh) -> Option<String> {
    let regions = &mesh.scene().regions;
    let is_air = |region: usize| regions[region].fill.resistance().is_some();
    let open_faces = |element| [mesh.faces(element).filter(|(_, beyond, _)| beyond.is_none()).count() as f64];
    let (shut, open): (Vec<_>, Vec<_>) =
        mesh.pieces(is_air, open_faces).into_iter().partition(|(_, [faces])| *faces == 0.0);
    let region = |&((triangle, layer), _): &((usize, usize), _)| mesh.region(triangle, layer);
    let open = BTreeSet::from_iter(open.iter().map(region));
    shut.iter().find(|piece| open.contains(&region(piece))).map(|piece| {
        format!(
            "{}: a pocket of it at {} is shut in by the solid, and keeps its temperature; fill a closed cavity with a material",
            regions[region(piece)].place,
            show(&mesh.centre(piece.0))
        )
    })
}
