//! What a scene consists of. One that exists is valid.

use super::flank::Flank;
use super::geometry::{AXES, Form};
use super::signal::Signal;
use crate::Result;
use crate::error::require;
use glam::DVec3;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The first regions of every scene lie beyond its edges, at the lower and the upper end of each axis in turn.
pub(super) const EDGES_2D: [&str; 4] = ["left", "right", "bottom", "top"];
pub(super) const EDGES_3D: [&str; 6] = ["left", "right", "front", "back", "bottom", "top"];
/// The region under the shapes, which follow it.
pub(super) const BACKGROUND: usize = EDGES_3D.len();
/// The most cells along one side of the grid of temperatures, and in all of it.
const MAX_SIDE: usize = 1 << 20;
const MAX_CELLS: f64 = (1 << 28) as f64;
pub(super) const MAX_STEPS: u64 = 10_000_000;
/// Points count as one if they are within this share of a scene's longest side.
const TOUCH: f64 = 1e-7;
/// The most slices in a picture.
const MAX_SLICES: usize = 12;

/// A rectangle or a box of materials, its boundaries and its probes, in SI units and degrees Celsius.
///
/// ```
/// use radiant::Backend;
/// use radiant::heat::{Conduction, Scene};
///
/// let wall = Scene::parse(
///     r#"{ "size_m": [0.2, 1],
///          "materials": { "brick": { "conductivity": 0.8 } }, "background": "brick",
///          "edges": { "left": { "temperature": 20 }, "right": { "temperature": 0 } } }"#,
/// )?;
/// let figures = Conduction::steady(&wall, &Backend::auto(), None)?.figures();
/// assert!((figures.heat_flow_w_per_m["left"] - 80.0).abs() < 1e-3);
/// # Ok::<(), radiant::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    /// A scene of two dimensions is a metre deep.
    pub(super) size_m: DVec3,
    pub(super) is_3d: bool,
    /// Of the grid of temperatures.
    pub(super) cells: [usize; 3],
    /// The share by which a flow may be out.
    pub(super) accuracy: f64,
    /// How often the elements that reach that are halved again.
    pub(super) halvings: u32,
    /// For pictures: each an axis, and a coordinate along it.
    pub(super) slices: Vec<(usize, f64)>,
    pub(super) description: Option<String>,
    pub(super) materials: Vec<Material>,
    /// Later ones cover earlier ones.
    pub(super) regions: Vec<Region>,
    pub(super) probes: BTreeMap<String, DVec3>,
    pub(super) transient: Option<Transient>,
    pub(super) bridge: Option<BridgeRequest>,
    /// What was doubtful in its file.
    pub(super) warnings: Vec<String>,
    pub(super) tables: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct Material {
    pub name: String,
    pub conductivity: f64,
    /// Density times heat capacity, in J/(m³ K), where both are given.
    pub capacity: Option<f64>,
}

/// What a scene says of its thermal bridge.
#[derive(Clone, Debug, Default)]
pub(super) struct BridgeRequest {
    pub flanks: BTreeMap<String, Flank>,
    /// That of the inner surfaces, for their temperatures alone.
    pub f_rsi_resistance: Option<f64>,
    /// The relative humidity of the inside's air, from 0 to 1.
    pub humidity: Option<f64>,
}

/// An edge, the background or a shape.
#[derive(Clone, Debug)]
pub(super) struct Region {
    /// Its place in the file, for messages.
    pub place: String,
    /// The name under which its heat flow is reported, if it is. Regions may share one.
    pub flow: Option<String>,
    /// Only shapes have one.
    pub form: Option<Form>,
    pub fill: Fill,
}

#[derive(Clone, Debug)]
pub(super) enum Fill {
    /// An index into the materials, and the heat that arises in it.
    Solid(usize, Option<Source>),
    /// A temperature behind a surface resistance in m² K/W, which is zero where it is held.
    Ambient(Signal, f64),
    /// W/m² into the solid.
    Flux(Signal),
    Insulated,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    /// W/m³.
    Density(Signal),
    /// W/m or W, spread evenly over what is left uncovered of the region.
    Power(Signal),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Transient {
    pub duration_s: f64,
    pub steps: u64,
    /// The temperature at the start, or none to start from the steady state.
    pub initial: Option<f64>,
}

impl Fill {
    pub(super) fn signal(&self) -> Option<&Signal> {
        match self {
            Self::Solid(_, Some(Source::Density(signal) | Source::Power(signal)))
            | Self::Ambient(signal, _)
            | Self::Flux(signal) => Some(signal),
            Self::Solid(_, None) | Self::Insulated => None,
        }
    }

    /// The surface resistance, if it has a temperature.
    pub(super) fn resistance(&self) -> Option<f64> {
        if let Self::Ambient(_, resistance) = *self { Some(resistance) } else { None }
    }
}

impl Scene {
    /// The share by which a flow may be out, unless [`Self::with_accuracy`] sets another.
    pub const ACCURACY: f64 = 0.005;

    /// The same with a grid of temperatures whose cells are the largest that divide it evenly and are no larger than this.
    /// The solver's own elements do not depend on it.
    pub fn with_cell(&self, cell_m: f64) -> Result<Self> {
        require!(cell_m > 0.0 && cell_m.is_finite(), "a cell's size must be positive, not {cell_m}");
        self.with_cells((self.size_m / cell_m - 1e-6).ceil().max(DVec3::ONE))
    }

    fn with_cells(&self, cells: DVec3) -> Result<Self> {
        let cells = if self.is_3d { cells } else { cells.with_z(1.0) };
        let most = cells.max_element();
        require!(
            most <= MAX_SIDE as f64,
            "that makes {most} cells along a side, which may have at most {MAX_SIDE}"
        );
        Ok(Self { cells: cells.to_array().map(|count| count as usize), ..self.clone() })
    }

    /// The same with another aim for the solver: each flow within this share of itself, and each temperature within half of
    /// this share of their range.
    pub fn with_accuracy(&self, share: f64) -> Result<Self> {
        require!(
            (1e-5..=0.1).contains(&share),
            "the accuracy is a share of each flow from 1e-5 to 0.1, as 0.001, and not {share}"
        );
        Ok(Self { accuracy: share, ..self.clone() })
    }

    /// The same with pictures that show these slices of its three dimensions. Each lies across x, y or z, given as 0, 1 or 2,
    /// at so many metres. With none, a picture has one across each axis.
    pub fn with_slices(&self, slices: &[(usize, f64)]) -> Result<Self> {
        require!(self.is_3d || slices.is_empty(), "only a scene of three dimensions has slices");
        require!(slices.len() <= MAX_SLICES, "a picture may have at most {MAX_SLICES} slices");
        for &(axis, level) in slices {
            require!(axis < 3, "an axis is 0, 1 or 2, and not {axis}");
            require!(
                (0.0..=self.size_m[axis]).contains(&level),
                "{} = {level} is outside the scene, 0 to {}",
                AXES[axis],
                self.size_m[axis]
            );
        }
        Ok(Self { slices: slices.into(), ..self.clone() })
    }

    /// The same with elements, cells and time steps of half the size.
    pub fn refined(&self) -> Result<Self> {
        let transient = self.transient.map(|run| Transient { steps: 2 * run.steps, ..run });
        let finer = self.with_cells(DVec3::from(self.cells.map(|count| 2.0 * count as f64)))?;
        Ok(Self { transient, halvings: self.halvings + 1, ..finer })
    }

    /// 2 or 3.
    pub fn dimensions(&self) -> usize {
        2 + usize::from(self.is_3d)
    }

    /// The cells of its grid of temperatures along x and y.
    pub fn cells(&self) -> [usize; 2] {
        [self.cells[0], self.cells[1]]
    }

    /// A cell's size along x and y.
    pub fn cell_m(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.size_m[axis] / self.cells[axis] as f64)
    }

    /// The shape of its grid of temperatures as an array: the cells along z if it has that, and then along y and x.
    pub fn shape(&self) -> Vec<usize> {
        self.cells[..self.dimensions()].iter().rev().copied().collect()
    }

    /// The count and the size of the cells along each axis.
    #[cfg(feature = "cli")]
    pub(crate) fn grid(&self) -> (Vec<usize>, Vec<f64>) {
        (0..self.dimensions())
            .map(|axis| (self.cells[axis], self.size_m[axis] / self.cells[axis] as f64))
            .unzip()
    }

    /// Refuses a grid of temperatures that is too large to make.
    pub(crate) fn check_grid(&self) -> Result<()> {
        let count: f64 = self.cells.iter().map(|&count| count as f64).product();
        require!(
            count <= MAX_CELLS,
            "the grid of temperatures has {count} cells, and may have at most {MAX_CELLS}: raise `cell_m`"
        );
        Ok(())
    }

    /// The steps of its transient run, if it has one.
    pub fn steps(&self) -> Option<u64> {
        self.transient.map(|run| run.steps)
    }

    /// The files of values over time that it was read from. No output should replace one.
    pub fn tables(&self) -> &[PathBuf] {
        &self.tables
    }

    #[inline]
    pub(super) fn material(&self, region: usize) -> Option<&Material> {
        match self.regions[region].fill {
            Fill::Solid(material, _) => Some(&self.materials[material]),
            _ => None,
        }
    }

    pub(super) fn longest_m(&self) -> f64 {
        if self.is_3d { self.size_m.max_element() } else { self.size_m.truncate().max_element() }
    }

    /// The distance within which points count as one.
    pub(super) fn touch_m(&self) -> f64 {
        TOUCH * self.longest_m()
    }

    /// The region at a point, by the shapes themselves and not by a mesh.
    pub(super) fn region_at(&self, point: DVec3) -> usize {
        if let Some(axis) = (0..3).find(|&axis| !(0.0..=self.size_m[axis]).contains(&point[axis])) {
            return 2 * axis + usize::from(point[axis] > 0.0);
        }
        self.regions
            .iter()
            .rposition(|region| region.form.as_ref().is_some_and(|form| form.contains(point)))
            .unwrap_or(BACKGROUND)
    }

    /// A number that two regions share when nothing tells them apart: plain solids of one material.
    pub(super) fn kind(&self, region: usize) -> usize {
        match self.regions[region].fill {
            Fill::Solid(material, None) => self.regions.len() + material,
            _ => region,
        }
    }
}
