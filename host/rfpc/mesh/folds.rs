//! Finds how a body's faces meet, and walks over its surface.
//!
//! Faces meet where they touch, whatever their vertices' numbers and their winding. So a seam with a crack is no edge,
//! and a wall that stands in the middle of a floor meets that floor.

use super::facets::Facet;
use super::tree::Found;
use crate::rfpc::model::Body;
use glam::DVec3;
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// A current runs on over a surface until that has turned by this much. It is a choice.
pub(super) const SMOOTH_RAD: f64 = 25.0 * PI / 180.0;
/// Faces that turn by less than this lie in one plane, but for the rounding of their corners.
const FLAT_RAD: f64 = 1e-4;
/// A gap of less than so many wavelengths is a crack between two faces, and not two free edges. It is a choice.
const CRACK: f64 = 0.05;
/// A face meets an edge only if the edge leaves its plane at less than this sine.
const ASKEW: f64 = 0.3;
/// An edge is looked at a little off its middle, where other faces often have a corner.
pub(super) const NEAR_MIDDLE: f64 = 0.487_3;
/// A walk ends after so many faces. It is a chosen limit on time.
const MOST_STEPS: usize = 1024;

/// A place on the edge of a face, and one of that face's two sides.
#[derive(Clone, Copy)]
pub(super) struct Brink {
    pub face: usize,
    pub point: DVec3,
    /// The unit vector from the edge into the face.
    pub inward: DVec3,
    /// The face's unit normal on that side.
    pub normal: DVec3,
}

/// What lies beyond a brink.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    /// The angle through the open air to the next face: pi if that goes on flat, and 2 pi for a free edge.
    pub exterior_rad: f32,
    /// The number of that face. For a free edge it is the brink's own.
    pub face: u32,
    /// The side of that face which the air is on, as for [`Folds::brink`].
    pub side: u8,
}

impl Fold {
    pub fn turn_rad(&self) -> f64 {
        f64::from(self.exterior_rad) - PI
    }
}

/// Where a walk over the surface has ended.
pub(super) struct Walk {
    pub length_m: f64,
    /// The sharp fold that stopped it, unless the surface has only curved away.
    pub end: Option<(Brink, Fold)>,
}

pub(super) struct Folds<'a> {
    body: &'a Body,
    facets: &'a [Facet],
    crack_m: f64,
    /// The fold near the middle of each edge of each face, on the side of its normal and on the other.
    known: Vec<[[Fold; 2]; 3]>,
}

impl<'a> Folds<'a> {
    pub fn new(body: &'a Body, facets: &'a [Facet], wavelength_m: f64) -> Self {
        let mut folds = Self { body, facets, crack_m: CRACK * wavelength_m, known: Vec::new() };
        let of_face = |face| [0, 1, 2].map(|edge| folds.find(&folds.brink(face, edge, 0)));
        folds.known = (0..facets.len()).into_par_iter().map(of_face).collect();
        folds
    }

    /// The place near the middle of an edge. Side 0 is that of the face's normal.
    pub fn brink(&self, face: usize, edge: usize, side: usize) -> Brink {
        let ([from, to], normal) = (self.facets[face].edge(edge), self.facets[face].normal());
        let inward = normal.cross(to - from).normalize();
        Brink {
            face,
            point: from.lerp(to, NEAR_MIDDLE),
            inward,
            normal: if side == 0 { normal } else { -normal },
        }
    }

    /// The fold there.
    pub fn at(&self, face: usize, edge: usize, side: usize) -> Fold {
        self.known[face][edge][side]
    }

    /// A bit for each edge of a face at which the surface does not go on flat.
    pub fn creases(&self, face: usize) -> u32 {
        let is_crease = |folds: &[Fold; 2]| folds.iter().any(|fold| fold.turn_rad().abs() > FLAT_RAD);
        (0..).zip(&self.known[face]).map(|(edge, folds)| u32::from(is_crease(folds)) << edge).sum()
    }

    /// The folds on a brink's own side and on the other.
    fn find(&self, brink: &Brink) -> [Fold; 2] {
        let (touch_m, edge) = (f64::from(self.body.measure.touch_m), brink.inward.cross(brink.normal));
        let free = [Fold { exterior_rad: TAU as f32, face: brink.face as u32, side: 0 }; 2];
        // Cracks are looked across only if nothing touches the edge, since a thin plate has faces nearer than that.
        for (reach_m, least_rad) in [(touch_m, 1e-3), (self.crack_m.max(touch_m), SMOOTH_RAD)] {
            let (mut folds, mut is_met) = (free, false);
            let mut meet = |face: usize| {
                let (facet, normal) = (&self.facets[face], self.facets[face].normal());
                if normal.dot(edge).abs() > ASKEW || facet.distance_m(brink.point) > reach_m {
                    return;
                }
                // A face that the edge lies in the middle of goes on from it both ways.
                let across = normal.cross(edge).normalize();
                let extents_m = facet.corners.map(|corner| (corner - brink.point).dot(across));
                let ends_m =
                    [1.0, -1.0].map(|sign| extents_m.map(|m| sign * m).into_iter().fold(0.0, f64::max));
                for (way, onward) in [across, -across].into_iter().enumerate() {
                    let angle_rad = onward.dot(brink.normal).atan2(onward.dot(brink.inward));
                    if ends_m[way] <= reach_m.min(ends_m[1 - way]).max(touch_m) {
                        continue;
                    }
                    // A face that lies on the brink's own is no neighbour. But of two such, only the first has edges.
                    let is_twin = angle_rad.abs() < least_rad;
                    if is_twin && (reach_m > touch_m || face > brink.face) {
                        continue;
                    }
                    is_met = true;
                    for (fold, sign) in folds.iter_mut().zip([1.0, -1.0]) {
                        let exterior_rad =
                            if is_twin { 0.0 } else { (sign * angle_rad).rem_euclid(TAU) as f32 };
                        if exterior_rad < fold.exterior_rad {
                            let side = u8::from(sign * onward.cross(edge).dot(normal) < 0.0);
                            *fold = Fold { exterior_rad, face: face as u32, side };
                        }
                    }
                }
            };
            self.body.search(brink.point, &mut |found| match found {
                Found::Branch(_, distance_m) => distance_m <= reach_m,
                Found::Face(face) => (face != brink.face).then(|| meet(face)).is_some(),
            });
            if is_met {
                return folds;
            }
        }
        free
    }

    /// The same place as a brink, on the face beyond its fold.
    pub fn beyond(&self, brink: &Brink, fold: Fold) -> Brink {
        let (sin, cos) = f64::from(fold.exterior_rad).sin_cos();
        let (inward, normal) =
            (cos * brink.inward + sin * brink.normal, sin * brink.inward - cos * brink.normal);
        let own = self.facets[fold.face as usize].normal();
        let normal = own * own.dot(normal).signum();
        Brink {
            face: fold.face as usize,
            inward: inward.reject_from(normal).normalize_or(inward),
            normal,
            ..*brink
        }
    }

    /// Walks from a point of a face along its `inward`, straight on over smooth folds, until the surface has a sharp
    /// one or has turned as far.
    pub fn walk(&self, start: Brink) -> Walk {
        let (mut at, mut length_m) = (start, 0.0);
        for _ in 0..MOST_STEPS {
            let (facet, side) =
                (&self.facets[at.face], usize::from(self.facets[at.face].normal().dot(at.normal) < 0.0));
            let exit = |edge: usize| {
                let brink = self.brink(at.face, edge, side);
                let speed = -at.inward.dot(brink.inward);
                (speed > 1e-6)
                    .then(|| ((at.point - facet.corners[edge]).dot(brink.inward) / speed, edge, brink))
            };
            let Some((step_m, edge, brink)) = (0..3).filter_map(exit).min_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            let brink = Brink { point: at.point + at.inward * step_m.max(0.0), ..brink };
            length_m += step_m.max(0.0);

            // Several faces may meet one edge, and the one at its middle may not be here.
            let mut fold = self.at(at.face, edge, side);
            if self.facets[fold.face as usize].distance_m(brink.point) > self.crack_m {
                fold = self.find(&brink)[0];
            }
            if fold.turn_rad().abs() > SMOOTH_RAD {
                return Walk { length_m, end: Some((brink, fold)) };
            }
            let (next, along) = (self.beyond(&brink, fold), at.inward.reject_from_normalized(brink.inward));
            if next.normal.dot(start.normal) < SMOOTH_RAD.cos() {
                break;
            }
            let inward = (along - next.inward * at.inward.dot(brink.inward)).reject_from(next.normal);
            at = Brink { inward: inward.normalize_or(next.inward), ..next };
        }
        Walk { length_m, end: None }
    }
}
