//! Decides how finely each face is cut into patches.
//!
//! A patch's own echo is exact at any size. Its one ray must only find the edges of shadows, and the faces that the
//! reflection goes on to. So the size follows the detail of the mesh: a small share of the face, and less still near
//! a smaller face, whose shadow and whose reflection fall there. Nothing is gained far below a wavelength.

use super::facets::{Facet, sides_m};
use super::tree::Found;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::Body;
use glam::DVec3;
use gpu::rfpc::mesh::patch::Panel;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most sites of a body. It is a chosen limit, with which one pulse takes a card about a tenth of a second.
pub(super) const MAX_SITES: u64 = 1 << 30;

/// No triangle whose sides are so many spacings long has a greater area than a square of that spacing.
const SIDE_PER_SPACING: f64 = 1.5;
/// By default, a patch's side is at most a face's size over the first of these, plus the distance from that face over
/// the second. But no more rays than the third start along a wavelength. All three are tuned.
const PATCHES_ACROSS: f64 = 12.0;
const GRADING: f64 = 12.0;
const MOST_DEFAULT_RAYS: f64 = 4.0;
/// A panel is cut in four if something nearby asks for patches that are so many times smaller than it is.
const LONGEST_GRADED: f64 = 16.0;

/// What the sizes of patches depend on, besides the mesh.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    pub wavelength_m: f64,
    /// No patch has a longer side.
    pub coarsest_m: f64,
}

impl Cutting {
    fn side_at(&self, rays_per_wavelength: f64) -> f64 {
        (SIDE_PER_SPACING * self.wavelength_m / rays_per_wavelength).min(self.coarsest_m)
    }

    /// The side of a face's patches, if no smaller face is near.
    pub fn side_m(&self, facet: &Facet) -> f64 {
        let own_m = ((2.0 * facet.area_m2()).sqrt() / PATCHES_ACROSS).min(self.coarsest_m);
        facet
            .detail
            .rays_per_wavelength
            .map_or(own_m.max(self.side_at(MOST_DEFAULT_RAYS)), |rays| self.side_at(rays))
    }

    /// Refuses facets that plainly need too many rays, before any more is done with them.
    pub fn check(&self, facets: &[Facet]) -> Result<()> {
        let count =
            |facet: &Facet| halves(facet.corners).map(|half| cuts(half, self.side_m(facet)).2).sum::<f64>();
        check_count(facets.iter().map(count).sum())
    }

    /// Cuts each of a body's faces.
    pub fn panels(&self, body: &Body, facets: &[Facet]) -> Result<Vec<Panel>> {
        let sides_m = Vec::from_iter(facets.iter().map(|facet| self.side_m(facet)));
        let finest_m = body.least(|face| sides_m[face]);
        let grader = Grader { body, facets, sides_m, finest_m, count: AtomicU64::new(0) };
        let of_face = |(face, facet): (usize, &Facet)| {
            let mut panels = Vec::new();
            halves(facet.corners).for_each(|half| grader.cut(face, half, &mut panels));
            panels
        };
        let mut panels: Vec<_> = facets.par_iter().enumerate().flat_map_iter(of_face).collect();
        check_count(grader.count.into_inner() as f64)?;
        // Until now each has held its count in the place of its first.
        panels.iter_mut().fold(0, |first, panel| first + std::mem::replace(&mut panel.first, first));
        Ok(panels)
    }
}

pub(super) fn check_count(sites: f64) -> Result<()> {
    require!(
        sites <= MAX_SITES as f64,
        "at least {sites:.2e} rays would start from it for each pulse or angle, and the limit is {MAX_SITES}. Check its \
         scale, or ask for fewer rays a wavelength"
    );
    Ok(())
}

/// A triangle, or its two halves if it is so flat that none of its sides is short. Each half has a right angle.
fn halves(corners: [DVec3; 3]) -> impl Iterator<Item = [DVec3; 3]> {
    let sides_m = sides_m(corners);
    let top = (0..3).max_by(|&a, &b| sides_m[a].total_cmp(&sides_m[b])).unwrap_or_default();
    let [top, left, right] = [0, 1, 2].map(|i| corners[(top + i) % 3]);
    let foot = left + (top - left).project_onto(right - left);
    let is_flat = sides_m.iter().all(|&side_m| side_m > 3.0 * foot.distance(top));
    let halves = if is_flat { [[top, left, foot], [top, foot, right]] } else { [corners; 2] };
    halves.into_iter().take(1 + usize::from(is_flat))
}

/// The `across` and the `along` of a panel that give the fewest patches of this side, and their count.
fn cuts(corners: [DVec3; 3], side_m: f64) -> (f64, f64, f64) {
    let mut sides_m = sides_m(corners);
    sides_m.sort_by(f64::total_cmp);
    let [shortest, _, longest] = sides_m.map(|own_m| (own_m / side_m).max(1e-9));
    let with = |along: f64| {
        let along = along.clamp(1.0, u16::MAX.into());
        let across = shortest.max(longest / along).ceil();
        (across, along, across * across * (2.0 * along - 1.0))
    };
    let (whole, in_rows) = (with(1.0), with((longest / shortest.ceil()).ceil()));
    if in_rows.2 < whole.2 { in_rows } else { whole }
}

struct Grader<'a> {
    body: &'a Body,
    facets: &'a [Facet],
    /// Those of each face, and the least in each branch of the tree.
    sides_m: Vec<f64>,
    finest_m: Vec<f64>,
    /// The patches so far. The work stops once they are too many.
    count: AtomicU64,
}

impl Grader<'_> {
    /// Adds the panels of a triangle that is part of a face.
    fn cut(&self, face: usize, corners @ [a, b, c]: [DVec3; 3], panels: &mut Vec<Panel>) {
        if self.count.load(Relaxed) > MAX_SITES {
            return;
        }
        let (centre, detail) = ((a + b + c) / 3.0, self.facets[face].detail);
        let radius_m = corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max);
        let (own_m, lengths_m) = (self.sides_m[face], sides_m(corners));
        let side_m = if detail.rays_per_wavelength.is_some() {
            own_m
        } else {
            self.side_near(centre, radius_m, own_m)
        };
        if side_m < own_m && lengths_m.iter().all(|&length_m| length_m > LONGEST_GRADED * side_m) {
            let [ab, bc, ca] = [a.midpoint(b), b.midpoint(c), c.midpoint(a)];
            return [[a, ab, ca], [ab, b, bc], [ca, bc, c], [bc, ca, ab]]
                .into_iter()
                .for_each(|quarter| self.cut(face, quarter, panels));
        }
        let first = (0..3).min_by(|&i, &j| lengths_m[i].total_cmp(&lengths_m[j])).unwrap_or_default();
        let (apex, (across, along, count)) = (corners[first], cuts(corners, side_m));
        self.count.fetch_add((count as u64).min(2 * MAX_SITES), Relaxed);
        panels.push(Panel {
            first: count as u32,
            face: face as u32,
            apex,
            sides: [1, 2].map(|i| (corners[(first + i) % 3] - apex).as_vec3()),
            across: across as u32,
            along: along as u16,
            bounces: detail.bounces,
        });
    }

    /// The shortest side that any face asks for within a ball. One that is more than half the own is not worth
    /// the change.
    fn side_near(&self, centre: DVec3, radius_m: f64, own_m: f64) -> f64 {
        let graded = |side_m: f64, distance_m: f64| side_m + (distance_m - radius_m).max(0.0) / GRADING;
        let mut least_m = own_m / 2.0;
        self.body.search(centre, &mut |found| match found {
            Found::Branch(branch, distance_m) => graded(self.finest_m[branch], distance_m) < 0.9 * least_m,
            Found::Face(face) => {
                least_m = least_m.min(graded(self.sides_m[face], self.facets[face].distance_m(centre)));
                true
            }
        });
        if least_m < own_m / 2.0 { least_m } else { own_m }
    }
}
