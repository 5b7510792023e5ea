//! Collects the faces of a file and their materials, and makes a [`Shape`] of them.

use super::super::shape::{Shape, area, check_corners, check_triangle_count};
use super::polygon::{MAX_CORNERS, triangulate};
use crate::Result;
use crate::error::require;
use glam::DVec3;
use std::collections::HashMap;

/// An outline that crosses itself has no one meaning. Artists' models often have a few tiny ones, so a mesh
/// is refused only if more than this part of its area is in doubt.
const MAX_DOUBTFUL_PART: f64 = 1e-4;

#[derive(Default)]
pub(super) struct Faces {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    materials: Vec<u32>,
    material_indices: HashMap<String, u32>,
    /// The faces so far. Messages number them from 1.
    count: usize,
    doubtful_area: f64,
    /// The most area that one face leaves in doubt, and that face.
    worst: (f64, usize),
}

impl Faces {
    /// Adds faces of one material, each as indices in `vertices`.
    pub fn add<F: AsRef<[u32]>>(
        &mut self,
        material: &str,
        vertices: Vec<DVec3>,
        faces: impl IntoIterator<Item = F>,
    ) -> Result<()> {
        let (first_vertex, first_triangle) = (self.vertices.len() as u32, self.triangles.len());
        for face in faces {
            self.count += 1;
            let (number, corners) = (self.count, face.as_ref().len());
            require!(
                (3..=MAX_CORNERS).contains(&corners),
                "face {number} needs 3 to {MAX_CORNERS} vertices, and has {corners}"
            );
            check_corners(&vertices, face.as_ref()).map_err(|error| error.at(format!("face {number}")))?;
            let doubt = triangulate(&vertices, face.as_ref(), &mut self.triangles);
            check_triangle_count(self.triangles.len())?;
            self.doubtful_area += doubt;
            if doubt > self.worst.0 {
                self.worst = (doubt, number);
            }
        }
        if self.triangles.len() > first_triangle {
            self.triangles[first_triangle..].as_flattened_mut().iter_mut().for_each(|it| *it += first_vertex);
            self.vertices.extend(vertices);
            let unused = self.material_indices.len() as u32;
            let index = *self.material_indices.entry(material.into()).or_insert(unused);
            self.materials.resize(self.triangles.len(), index);
        }
        Ok(())
    }

    pub fn into_shape(self) -> Result<Shape> {
        let areas = self.triangles.iter().map(|it| area(it.map(|index| self.vertices[index as usize])));
        require!(
            self.doubtful_area <= MAX_DOUBTFUL_PART * areas.sum::<f64>(),
            "face {}: its outline crosses itself; list its vertices in order around it, or export the mesh \
             as triangles",
            self.worst.1
        );
        let mut material_names = vec![String::new(); self.material_indices.len()];
        for (name, index) in self.material_indices {
            material_names[index as usize] = name;
        }
        Ok(Shape { materials: self.materials, material_names, ..Shape::new(self.vertices, self.triangles)? })
    }
}
