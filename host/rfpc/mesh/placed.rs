//! One entry's mesh, read and checked, with the places of its copies.

use super::facets::{Detail, Facet, bounds};
use super::settings::Place;
use super::shape::{MAX_TRIANGLES, Shape};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::is_position;
use crate::sets::Sets;
use glam::{DAffine3, DQuat, DVec3};
use gpu::rfpc::mesh::field::Material;
use std::collections::HashMap;

/// A mesh that is wider than this is taken for several buildings, each of which stands on its own ground. It is a
/// choice, larger than most vehicles and houses.
const WIDEST_PART_M: f64 = 60.0;

pub(super) struct Placed {
    /// What messages call it.
    pub name: String,
    pub shape: Shape,
    /// One for each of the shape's material names.
    pub materials: Vec<Material>,
    /// What it bounces off, and whether that was given.
    pub ground: (Material, bool),
    pub detail: Detail,
    /// They have the mesh's own heading and scale in them.
    pub places: Vec<Place>,
    pub on_terrain: bool,
    /// The number of its first copy among the task's objects.
    pub first_object: u32,
}

impl Place {
    /// Takes a mesh's coordinates to the task's, if its origin is put at a position where this is up.
    pub(super) fn transform(&self, position: DVec3, up: DVec3) -> DAffine3 {
        let rotation =
            DQuat::from_rotation_arc(DVec3::Z, up) * DQuat::from_rotation_z(-self.heading_deg.to_radians());
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), rotation, position)
    }

    pub(super) fn position(&self) -> DVec3 {
        DVec3::new(self.x, self.y, self.z)
    }
}

impl Placed {
    /// Adds the triangles of all its copies to those of earlier meshes, and refuses too many.
    pub fn check_triangles(&self, earlier: usize) -> Result<usize> {
        let count = earlier + self.shape.triangles.len() * self.places.len();
        require!(
            count <= MAX_TRIANGLES,
            "the meshes have {count} triangles at all their places, and the limit is {MAX_TRIANGLES}"
        );
        Ok(count)
    }

    /// The sides of the box around its first copy, before that is turned.
    pub fn size_m(&self) -> DVec3 {
        let [low, high] = bounds(self.shape.vertices.iter().copied());
        (high - low) * self.places[0].scale
    }

    /// How far its first copy reaches above its own origin.
    pub fn top_m(&self) -> f64 {
        bounds(self.shape.vertices.iter().copied())[1].z * self.places[0].scale
    }

    /// Its size in metres and in wavelengths, so that a wrong unit shows.
    pub fn description(&self, wavelength_m: f64) -> String {
        let [metres, waves] = [1.0, wavelength_m].map(|unit_m| {
            let digits = |size: f64| (2.0 - size.max(1e-9).log10().floor()).clamp(0.0, 9.0) as usize;
            let size = self.size_m() / unit_m;
            size.to_array().map(|side| format!("{side:.*}", digits(size.max_element()))).join(" x ")
        });
        let copies = match self.places.len() {
            1 => String::new(),
            count => format!(" at {count} places"),
        };
        format!("{} triangles{copies}, {metres} m or {waves} wavelengths", self.shape.triangles.len())
    }

    /// Adds the triangles of each copy, which `transforms` put in place. Its materials are numbered from
    /// `first_material` and its parts from `first_part`. It returns the count of those.
    pub fn add_facets(
        &self,
        transforms: &[DAffine3],
        [first_material, first_part]: [u32; 2],
        facets: &mut Vec<Facet>,
    ) -> Result<u32> {
        let Shape { vertices, triangles, materials, .. } = &self.shape;
        let (parts, part_count) = match self.size_m().truncate().max_element() > WIDEST_PART_M {
            true => components(&self.shape),
            false => (vec![0; triangles.len()], 1),
        };
        for (copy, transform) in (0..).zip(transforms) {
            for ((triangle, material), part) in triangles.iter().zip(materials).zip(&parts) {
                let corners = triangle.map(|index| transform.transform_point3(vertices[index as usize]));
                require!(
                    corners.into_iter().all(is_position),
                    "it reaches {}, and must stay within 1e10 m",
                    corners[0]
                );
                let (material, part) = (first_material + material, first_part + copy * part_count + part);
                facets.push(Facet {
                    corners,
                    material,
                    part,
                    object: self.first_object + copy,
                    detail: self.detail,
                });
            }
        }
        Ok(part_count * transforms.len() as u32)
    }
}

/// Numbers the sets of triangles that are joined at their corners, and counts them.
fn components(Shape { vertices, triangles, .. }: &Shape) -> (Vec<u32>, u32) {
    let (mut sets, mut first_at) = (Sets::new(triangles.len()), HashMap::new());
    for (i, &index) in triangles.as_flattened().iter().enumerate() {
        // Adding zero turns -0 into 0.
        let place = (vertices[index as usize] + 0.0).to_array().map(f64::to_bits);
        sets.join(i / 3, *first_at.entry(place).or_insert(i / 3));
    }
    sets.numbered()
}
