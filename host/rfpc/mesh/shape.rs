//! The triangles of a mesh, in the unit and place of its file, with z up.

use crate::Result;
use crate::error::require;
use glam::DVec3;

pub(crate) const MAX_TRIANGLES: usize = 1 << 23;
/// Leaves room for coordinates from the Earth's centre in millimetres.
const MAX_COORDINATE: f64 = 1e10;

/// A valid mesh: it has at most [`MAX_TRIANGLES`], one of which has an area, and every vertex is finite and
/// belongs to a triangle.
///
/// Triangles may have no area and be wound either way, and neighbours need not share their vertices.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Shape {
    pub vertices: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, an index in `material_names`.
    pub materials: Vec<u32>,
    /// Each name that a triangle has, once. It is "" for faces with no named material.
    pub material_names: Vec<String>,
}

impl Shape {
    /// Checks a mesh with no named materials, and drops the vertices that no triangle uses.
    pub fn new(vertices: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        require!(!triangles.is_empty(), "it has no faces, and points and lines do not reflect");
        check_triangle_count(triangles.len())?;
        for (number, triangle) in triangles.iter().enumerate() {
            check_corners(&vertices, triangle).map_err(|error| error.at(format!("triangle {number}")))?;
        }
        require!(
            triangles.iter().any(|triangle| area(triangle.map(|index| vertices[index as usize])) > 0.0),
            "none of its faces has an area"
        );
        let materials = vec![0; triangles.len()];
        let mut shape = Self { vertices, triangles, materials, material_names: vec![String::new()] };
        shape.drop_unused_vertices();
        Ok(shape)
    }

    fn drop_unused_vertices(&mut self) {
        let mut is_used = vec![false; self.vertices.len()];
        for &index in self.triangles.as_flattened() {
            is_used[index as usize] = true;
        }
        let mut new_indices = vec![0; is_used.len()];
        let mut kept = 0;
        for index in (0..is_used.len()).filter(|&index| is_used[index]) {
            self.vertices[kept] = self.vertices[index];
            new_indices[index] = kept as u32;
            kept += 1;
        }
        self.vertices.truncate(kept);
        for index in self.triangles.as_flattened_mut() {
            *index = new_indices[*index as usize];
        }
    }
}

pub(super) fn area([a, b, c]: [DVec3; 3]) -> f64 {
    (b - a).cross(c - a).length() / 2.0
}

pub(super) fn check_triangle_count(count: usize) -> Result<()> {
    require!(count <= MAX_TRIANGLES, "it has more than the {MAX_TRIANGLES} triangles that a mesh may have");
    Ok(())
}

fn check_vertex(vertex: DVec3) -> Result<()> {
    require!(
        vertex.abs().cmple(DVec3::splat(MAX_COORDINATE)).all(),
        "the coordinates {:?} must be finite and within {MAX_COORDINATE:e} of zero",
        vertex.to_array()
    );
    Ok(())
}

/// Checks that a face's vertices exist and are valid.
pub(super) fn check_corners(vertices: &[DVec3], corners: &[u32]) -> Result<()> {
    for &corner in corners {
        let (index, count) = (corner as usize, vertices.len());
        require!(index < count, "there is no vertex {index}: there are {count}, numbered from 0");
        check_vertex(vertices[index])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unused_vertices_are_dropped_and_slivers_kept() {
        let vertices = vec![DVec3::X, DVec3::NAN, DVec3::Y, DVec3::Z];
        let shape = Shape::new(vertices, vec![[3, 0, 2], [0, 0, 2]]).unwrap();
        assert_eq!(shape.vertices, DVec3::AXES);
        assert_eq!(shape.triangles, [[2, 0, 1], [0, 0, 1]]);
        assert_eq!((shape.materials, shape.material_names), (vec![0, 0], vec![String::new()]));
    }

    #[test]
    fn a_wrong_mesh_is_refused() {
        let vertices = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NAN, DVec3::Z * -2e10];
        for (triangles, cause) in [
            (vec![], "no faces"),
            (vec![[0, 1, 1]], "none of its faces has an area"),
            (vec![[0, 1, 2], [0, 1, 5]], "triangle 1: there is no vertex 5"),
            (vec![[0, 1, 3]], "triangle 0: the coordinates [NaN"),
            (vec![[0, 1, 4]], "within 1e10"),
            (vec![[0; 3]; MAX_TRIANGLES + 1], "more than the 8388608 triangles"),
        ] {
            let message = Shape::new(vertices.to_vec(), triangles).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
