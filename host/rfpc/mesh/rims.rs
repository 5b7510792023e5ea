//! Finds the edges that diffract: those where the surface folds outwards, or ends.
//!
//! A fold inwards does not diffract. Its echo is the double bounce of its two faces.

use super::facets::Facet;
use super::folds::{Brink, Fold, Folds, SMOOTH_RAD};
use super::panels::{Cutting, check_count};
use crate::Result;
use crate::rfpc::model::Body;
use glam::DVec3;
use gpu::rfpc::mesh::diffraction::LIFT;
use gpu::rfpc::mesh::patch::{Cut, Rim};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// A fold that turns by less than this does not diffract. Its fringe is weak, and a smooth mesh has very many such. The
/// Austin aircraft's error is about the same for any limit from 0.5 to 12 degrees, and 1 dB more at 25.
const LEAST_TURN_RAD: f64 = 10.0 * PI / 180.0;
/// Edges with less than so many wavelengths of surface between them diffract as one, as those of a thin plate do. It
/// is a choice.
const THIN: f64 = 0.125;
/// So many thin faces in a row may lie between those two edges, as on one that is rounded.
const MOST_THIN_FACES: usize = 6;
/// A segment is lit whole or not at all, and so must be shorter than a broad patch: by the first of these factors, down
/// to the second in wavelengths. At a factor of 3, the noise of the starter's ship is only 39 dB below its peak.
const SEGMENTS_PER_SIDE: f64 = 5.0;
const SHORT_SEGMENT: f64 = 0.5;

/// The rims of a body.
pub(super) fn rims(body: &Body, facets: &[Facet], folds: &Folds, cutting: &Cutting) -> Result<Vec<Rim>> {
    let finder = Finder { folds, thin_m: THIN * cutting.wavelength_m };
    let lift_m = f64::from(LIFT * body.measure.touch_m);
    let rim = |face: usize, edge: usize, side: usize| {
        let fold = Some(folds.at(face, edge, side)).filter(|fold| fold.turn_rad() > LEAST_TURN_RAD)?;
        let (brink, [from, to]) = (folds.brink(face, edge, side), facets[face].edge(edge));
        let depth_m = folds.walk(brink).length_m;
        let (exterior_rad, other) =
            match finder.broad_face_beyond(brink, fold).filter(|_| fold.turn_rad() > SMOOTH_RAD) {
                // A thin face between broad ones has no edges of its own.
                Some(_) if finder.is_thin_side(brink) => return None,
                Some(wedge) => wedge,
                None => (f64::from(fold.exterior_rad), folds.beyond(&brink, fold)),
            };
        let (middle, along, length_m) =
            (from.midpoint(to), brink.inward.cross(brink.normal), from.distance(to));
        // These two walks start a little way into the face.
        let point = middle + (facets[face].corners[(edge + 2) % 3] - middle) * 0.013;
        let room_m = |inward: DVec3| {
            (folds.walk(Brink { point, inward, ..brink }).length_m + (point - middle).dot(inward)) as f32
        };
        let side_m = cutting.side_m(&facets[face]);
        let segment_m = (side_m / SEGMENTS_PER_SIDE).max(SHORT_SEGMENT * cutting.wavelength_m).min(side_m);
        Some(Rim {
            first: 0,
            face: face as u32,
            middle,
            inward: brink.inward.as_vec3(),
            normal: brink.normal.as_vec3(),
            beyond: (other.point - brink.point + other.normal * lift_m).as_vec3(),
            length_m: length_m as f32,
            wedge: (exterior_rad.min(TAU) / PI) as f32,
            depth_m: depth_m as f32,
            room_m: [room_m(-along), room_m(along)],
            segments: (length_m / segment_m).ceil() as u32,
            padding: 0,
        })
    };
    let faces = (0..facets.len()).into_par_iter().filter(|&face| facets[face].detail.has_edges);
    let mut rims: Vec<_> =
        faces.flat_map_iter(|face| (0..6).filter_map(move |i| rim(face, i / 2, i % 2))).collect();
    check_count(rims.iter().map(Cut::count).map(f64::from).sum())?;
    rims.iter_mut().fold(0, |first, rim| {
        rim.first = first;
        first + rim.segments
    });
    Ok(rims)
}

struct Finder<'a> {
    folds: &'a Folds<'a>,
    thin_m: f64,
}

impl Finder<'_> {
    /// The outward fold that ends a face within `left_m` of a brink, and how far off it is.
    fn thin_end(&self, brink: Brink, left_m: f64) -> Option<(Brink, Fold, f64)> {
        let walk = self.folds.walk(brink);
        let (end, fold) = walk.end.filter(|(_, fold)| walk.length_m < left_m && fold.turn_rad() > 0.0)?;
        Some((end, fold, walk.length_m))
    }

    /// The first broad face beyond a fold, if only thin ones come before it, and the exterior angle to it.
    fn broad_face_beyond(&self, mut brink: Brink, mut fold: Fold) -> Option<(f64, Brink)> {
        let (mut exterior_rad, mut left_m) = (PI, self.thin_m);
        for _ in 0..=MOST_THIN_FACES {
            let next = self.folds.beyond(&brink, fold);
            exterior_rad += fold.turn_rad();
            let Some((end, onward, length_m)) = self.thin_end(next, self.thin_m) else {
                return Some((exterior_rad, next));
            };
            (brink, fold, left_m) = (end, onward, Some(left_m - length_m).filter(|&left_m| left_m > 0.0)?);
        }
        None
    }

    /// Whether a brink's own face is thin, and has a broad one beyond its far edge.
    fn is_thin_side(&self, brink: Brink) -> bool {
        self.thin_end(brink, self.thin_m)
            .is_some_and(|(end, fold, _)| self.broad_face_beyond(end, fold).is_some())
    }
}
