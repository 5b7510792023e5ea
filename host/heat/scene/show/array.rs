//! A scene's temperatures on a regular grid, and its heat flux at a point.

use crate::Result;
use crate::files::{Output, npy};
use crate::heat::scene::Conduction;
use crate::heat::scene::mesh::{Spot, Steps};
use crate::heat::scene::solve::Field;
use glam::DVec3;

/// A field with the temperature of each of its nodes at hand, for reading many points.
pub struct Sampler<'a> {
    pub field: &'a Field,
    pub nodes: Vec<f64>,
}

impl<'a> Sampler<'a> {
    pub fn new(field: &'a Field) -> Self {
        Self { field, nodes: field.at_nodes() }
    }

    /// At each point of a grid. A region that is not solid has its own temperature if that is behind no more than this resistance, and
    /// is otherwise NaN.
    pub fn temperatures(&self, grid: [Steps; 3], most_resistance: f64) -> Vec<f32> {
        let Field { meshes, conditions, .. } = self.field;
        let at = |spot: Spot| match meshes.coarse.region(spot.triangle, spot.layer) {
            region if meshes.coarse.scene().material(region).is_some() => {
                Some(meshes.interpolate(spot, |node| self.nodes[node]))
            }
            region => conditions.resistances[region]
                .filter(|&own| own <= most_resistance)
                .map(|_| conditions.values[region]),
        };
        meshes.coarse.sample(grid, |spot| spot.and_then(at).unwrap_or(f64::NAN) as f32)
    }

    /// In W/m² along the mesh's axes, at a spot of the solid.
    pub fn flux(&self, spot: Spot) -> Option<DVec3> {
        let (meshes, mesh) = (&self.field.meshes, &self.field.meshes.coarse);
        let conductivity = mesh.material(spot.triangle, spot.layer)?.conductivity;
        // A central difference of a quadratic is exact at any step.
        let step = 1e2 * mesh.scene().touch_m();
        let at = |moved: DVec3| {
            meshes.interpolate(Spot { point: spot.point + moved, ..spot }, |node| self.nodes[node])
        };
        Some(
            DVec3::AXES.map(|axis| conductivity * (at(-step * axis) - at(step * axis)) / (2.0 * step)).into(),
        )
    }
}

impl Conduction {
    /// The temperature in the middle of each cell of the scene's [grid](super::super::Scene::shape). x rises along a row, and y and z
    /// fall from the first row and the first plane to the last. A held shape and air have their own temperatures, and whatever else is
    /// not solid is NaN.
    pub fn temperatures(&mut self) -> Result<Vec<f32>> {
        self.scene.check_grid()?;
        let (size, cells) = (self.scene.size_m, self.scene.cells);
        let grid = [0, 1, 2].map(|axis| {
            Steps::between(if axis == 0 { [0.0, size.x] } else { [size[axis], 0.0] }, cells[axis])
        });
        Ok(Sampler::new(self.field()).temperatures(grid, f64::INFINITY))
    }

    /// Writes [`Self::temperatures`] as a NumPy array of f32.
    pub fn write_npy(&mut self, output: Output) -> Result<()> {
        npy::write(output, &self.scene.shape(), &self.temperatures()?)
    }
}
