//! Joins meshes into a body, and prepares that for a wavelength.

use super::facets::{Facet, bounds};
use super::folds::Folds;
use super::ground::Part;
use super::panels::{Cutting, check_count};
use super::placed::Placed;
use super::{rims, sealed, tree};
use crate::error::require;
use crate::rfpc::model::Body;
use crate::{Error, Result};
use glam::DAffine3;
use std::f64::consts::TAU;

impl Cutting {
    /// Gives a body the sites and the wavenumber of this wavelength.
    pub(super) fn apply(&self, body: &mut Body, facets: &[Facet]) -> Result<()> {
        body.measure.wavenumber = (TAU / self.wavelength_m) as f32;
        let folds = Folds::new(body, facets, self.wavelength_m);
        let [panels, broad] = self.panels(body, facets, &sealed::sealed_sides(facets, &folds))?;
        let rims = rims::rims(body, facets, &folds, self)?;
        let creases: Vec<_> =
            body.triangles.iter().map(|triangle| folds.creases(triangle.face as usize)).collect();
        body.triangles.iter_mut().zip(creases).for_each(|(triangle, creases)| triangle.creases = creases);
        (body.panels, body.broad_panels, body.rims) = (panels, broad, rims);
        check_count(body.site_count() as f64)
    }
}

/// The facets, the parts and the body of some meshes. `transforms` takes one of them to each of its places.
pub(super) fn join(
    all: &[Placed],
    cutting: &Cutting,
    transforms: impl Fn(&Placed) -> Result<Vec<DAffine3>>,
) -> Result<(Vec<Facet>, Vec<Part>, Body)> {
    let (mut facets, mut parts, mut materials) = (Vec::new(), Vec::new(), Vec::new());
    for placed in all {
        let (start, firsts) = (facets.len(), [materials.len() as u32, parts.len() as u32]);
        let added = transforms(placed).and_then(|own| placed.add_facets(&own, firsts, &mut facets));
        let checked = added.and_then(|count| cutting.check(&facets[start..]).map(|()| count));
        let sized = |error: Error| {
            error.at(format_args!("{} ({})", placed.name, placed.description(cutting.wavelength_m)))
        };
        let count = checked.map_err(sized)?;
        materials.extend(placed.materials.iter().chain([&placed.ground.0]));
        let part =
            Part { bounds: bounds([]), ground: materials.len() as u32 - 1, has_own_ground: placed.ground.1 };
        parts.resize(parts.len() + count as usize, part);
    }
    for facet in &facets {
        let [low, high] = &mut parts[facet.part as usize].bounds;
        facet.corners.into_iter().for_each(|corner| (*low, *high) = (low.min(corner), high.max(corner)));
    }
    facets.retain(Facet::has_area);
    require!(!facets.is_empty(), "{}: at its scale and its position, no face has an area", all[0].name);
    let body = tree::build(&facets, materials).map_err(|error| error.at(&all[0].name))?;
    Ok((facets, parts, body))
}
