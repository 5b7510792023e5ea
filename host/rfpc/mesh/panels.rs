//! Decides how finely each face is cut into patches.
//!
//! A patch's own echo is exact at any size. What limits it is the edges of the shadows that fall on it, and of the faces
//! that its reflection goes on to. A broad patch is split along those, but only so many times. So a patch is a small
//! share of its face, and less still near a smaller face. Below a wavelength, one ray can stand for it.

use super::facets::{Facet, sides_m};
use super::tree::Found;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::Body;
use glam::DVec3;
use gpu::rfpc::mesh::patch::{Cut, Panel, flag};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most sites of a body. It is a chosen limit, with which one pulse takes a card about a tenth of a second.
pub(super) const MAX_SITES: u64 = 1 << 30;

/// A patch of a right-angled triangle whose longest side is so many spacings has the area of a square of that spacing.
const SIDE_PER_SPACING: f64 = 2.0;
/// By default, a patch's side is at most a face's size over the first of these, plus the distance from that face over
/// the second. Both are tuned.
const PATCHES_ACROSS: f64 = 8.0;
const GRADING: f64 = 8.0;
/// But no more rays than the first of these start along a wavelength, or than the second on a face that is too small for
/// a broad patch. On a vehicle, the first was seen to be more accurate than 8 with narrow patches.
const MOST_DEFAULT_RAYS: [f64; 2] = [1.0, 4.0];
/// A patch is broad if its side is over so many wavelengths. It is tuned too.
const NARROWEST_BROAD: f64 = 0.75;
/// A panel is cut in four if something nearby asks for patches that are so many times smaller than it is.
const LONGEST_GRADED: f64 = 16.0;

/// What the sizes of patches depend on, besides the mesh.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    pub wavelength_m: f64,
    /// No patch has a longer side.
    pub coarsest_m: f64,
    /// Whether a given number of rays a wavelength counts as the radar sees a face, and not on the face itself.
    pub thins: bool,
}

impl Cutting {
    /// The side of a face's patches, at which their rays are this far apart.
    fn side_at(&self, facet: &Facet, spacing_m: f64) -> f64 {
        let longest_m = sides_m(facet.corners).into_iter().fold(0.0, f64::max);
        (spacing_m * (longest_m / facet.area_m2().sqrt()).min(SIDE_PER_SPACING)).min(self.coarsest_m)
    }

    /// The side of a face's patches, if no other face is near.
    pub fn side_m(&self, facet: &Facet) -> f64 {
        let at = |rays: f64| self.side_at(facet, self.wavelength_m / rays);
        let own_m = ((2.0 * facet.area_m2()).sqrt() / PATCHES_ACROSS).min(self.coarsest_m);
        let is_small =
            sides_m(facet.corners).iter().all(|&side_m| side_m <= NARROWEST_BROAD * self.wavelength_m);
        facet
            .detail
            .rays_per_wavelength
            .map_or_else(|| own_m.max(at(MOST_DEFAULT_RAYS[usize::from(is_small)])), at)
    }

    /// Refuses facets that plainly need too many rays, before any more is done with them.
    pub fn check(&self, facets: &[Facet]) -> Result<()> {
        let count =
            |facet: &Facet| halves(facet.corners).map(|half| cuts(half, self.side_m(facet)).2).sum::<f64>();
        check_count(facets.iter().map(count).sum())
    }

    /// Cuts each of a body's faces, whose sides may be sealed. The panels with narrow patches come before the broad.
    pub fn panels(&self, body: &Body, facets: &[Facet], sealed: &[[bool; 2]]) -> Result<[Vec<Panel>; 2]> {
        let sides_m: Vec<_> = facets.par_iter().map(|facet| self.side_m(facet)).collect();
        let finest_m = body.least(|face| sides_m[face]);
        let grader = Grader {
            body,
            facets,
            sides_m,
            finest_m,
            broad_m: NARROWEST_BROAD * self.wavelength_m,
            count: AtomicU64::new(0),
        };
        let of_face = |(face, facet): (usize, &Facet)| {
            let mut panels = Vec::new();
            halves(facet.corners).for_each(|half| grader.cut(face, half, &mut panels));
            // Thinning would move the speckle of a rough face.
            let thins = self.thins
                && facet.detail.rays_per_wavelength.is_some()
                && body.materials[facet.material as usize].roughness_m2 == 0.0;
            let [front, back] = sealed[face].map(u8::from);
            let flags =
                (front * flag::SEALED_FRONT) | (back * flag::SEALED_BACK) | (u8::from(thins) * flag::THINS);
            panels.into_iter().map(move |(panel, is_broad)| (Panel { flags, ..panel }, is_broad))
        };
        let panels: Vec<_> = facets.par_iter().enumerate().flat_map_iter(of_face).collect();
        check_count(grader.count.into_inner() as f64)?;
        Ok([false, true].map(|wanted| {
            let own = panels.iter().filter(|(_, is_broad)| *is_broad == wanted);
            let numbered = |next: &mut u32, &(panel, _): &(Panel, bool)| {
                Some(Panel { first: std::mem::replace(next, *next + panel.count()), ..panel })
            };
            own.scan(0, numbered).collect()
        }))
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
    /// A patch with a longer side than this is broad.
    broad_m: f64,
    /// The patches so far. The work stops once they are too many.
    count: AtomicU64,
}

impl Grader<'_> {
    /// Adds the panels of a triangle that is part of a face, and whether each is broad.
    fn cut(&self, face: usize, corners @ [a, b, c]: [DVec3; 3], panels: &mut Vec<(Panel, bool)>) {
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
        let panel = Panel {
            first: 0,
            face: face as u32,
            apex,
            sides: [1, 2].map(|i| (corners[(first + i) % 3] - apex).as_vec3()),
            across: across as u32,
            along: along as u16,
            bounces: detail.bounces,
            flags: 0,
        };
        panels.push((panel, side_m.min(lengths_m[0].max(lengths_m[1]).max(lengths_m[2])) > self.broad_m));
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
