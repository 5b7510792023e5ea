//! Cuts a polygon into triangles. It may be concave, and need not be flat.
//!
//! The polygon is seen along its mean normal, where its outline has the most area, and ears are clipped from
//! that outline. The triangles keep the polygon's own vertices and its winding.

use super::super::shape::area;
use earcut::Earcut;
use glam::DVec3;

/// The time to clip ears grows at least as the square of this, for the worst outlines.
pub(super) const MAX_CORNERS: usize = 10_000;

/// Appends two triangles fewer than the polygon has corners, or fewer still if some would have no area.
///
/// Returns the area by which they miss the outline's, which is zero to rounding unless it crosses itself.
pub(super) fn triangulate(vertices: &[DVec3], corners: &[u32], triangles: &mut Vec<[u32; 3]>) -> f64 {
    if let [a, b, c] = *corners {
        triangles.push([a, b, c]);
        return 0.0;
    }
    // Offsets from one corner keep their precision far from the origin.
    let origin = vertices[corners[0] as usize];
    let points: Vec<DVec3> = corners.iter().map(|&index| vertices[index as usize] - origin).collect();
    let fan = || (2..points.len()).map(|last| [0, last - 1, last]);
    let area_vector = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]) / 2.0;
    let whole: DVec3 = fan().map(area_vector).sum();
    let mut append = |triangle: [usize; 3]| triangles.push(triangle.map(|corner| corners[corner]));

    let Some(normal) = whole.try_normalize() else {
        // The corners are in a line, or the outline is a figure of eight whose halves cancel.
        fan().for_each(&mut append);
        return fan().map(|triangle| area(triangle.map(|corner| points[corner]))).sum();
    };
    // Both cuts of a bent quadrilateral may be valid. Other programs cut from its first corner.
    if points.len() == 4 && fan().all(|triangle| area_vector(triangle).dot(normal) > 0.0) {
        fan().for_each(append);
        return 0.0;
    }
    let mut covered = 0.0;
    for [a, b, c] in clip_ears(&points, normal) {
        let seen = area_vector([a, b, c]).dot(normal);
        covered += seen.abs();
        append(if seen < 0.0 { [a, c, b] } else { [a, b, c] });
    }
    (covered - whole.length()).abs()
}

/// The triangles of an outline as seen along `normal`, as indices in `points`.
fn clip_ears(points: &[DVec3], normal: DVec3) -> Vec<[usize; 3]> {
    let (across, up) = normal.any_orthonormal_pair();
    let mut indices: Vec<usize> = Vec::new();
    Earcut::new().earcut(points.iter().map(|point| [point.dot(across), point.dot(up)]), &[], &mut indices);
    let mut triangles = indices.as_chunks().0.to_vec();

    // Clipping passes over a corner that is in line with its neighbours. It may only look so from this side,
    // and stand out of the plane, so each run of such corners is joined to the edge that took its place.
    indices.sort_unstable();
    indices.dedup();
    let count = points.len();
    let ends = indices.iter().skip(1).copied().chain(indices.first().map(|first| first + count));
    for (&start, end) in indices.iter().zip(ends) {
        triangles.extend((start + 1..end).map(|corner| [start, corner % count, (corner + 1) % count]));
    }
    triangles
}
