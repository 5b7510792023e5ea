//! Decides which targets go through butterflies, and which share theirs.
//!
//! The targets of a region share their nodes, which must serve the nearest of them. So a terrain that reaches
//! from near to far is divided into quarters for as long as that is cheaper, though each has its nodes to
//! choose and its profiles to transform. Where no butterfly pays, the region is left to the NUFFT.

use super::design::Design;
use super::designer::Designer;
use super::forecast::{Forecast, Roughness, SIFTED_TARGETS};
use super::region::{Region, sample_terrain};
use super::settings::Settings;
use super::shape::{Shape, best_shape};
use super::stretch::{Stretch, Units};
use super::table::SortedTable;
use crate::Result;
use crate::rfpc::engine::chunk::{Chunk, Pack};
use crate::rfpc::engine::division::{TileList, quarters};
use crate::rfpc::engine::fast::{self, Fast};
use rayon::prelude::*;

/// The echo's strength is estimated from so many targets if there is an antenna, whose beam they must resolve.
const STRENGTH_SAMPLES: usize = 2048;

/// A region is divided only if its quarters promise to cost less than this share of it.
const WORTH_DIVIDING: f64 = 0.85;

/// Nor is it divided if its radius is less than this share of its range, because its quarters then look alike.
const NARROWEST_DIVIDED: f64 = 0.1;

/// Plans one stretch.
pub struct Planner<'a> {
    pub settings: &'a Settings,
    pub fast: &'a Fast,
    pub stretch: &'a Stretch<'a>,
    /// A chunk of terrain is a square of 2^this cells a side.
    pub chunk_order: usize,
}

/// The numbers of some tiles of terrain, and their butterflies if they are to have any.
pub type Part = (Vec<u32>, Option<Design>);

/// A region of terrain, and the cheapest way that is known to add it whole.
struct Estimate<'a> {
    list: TileList<'a>,
    region: Region,
    roughness: Vec<Roughness>,
    shape: Option<Shape>,
    cost: f64,
}

impl Planner<'_> {
    fn is_worthwhile(&self, targets: &Chunk) -> bool {
        self.settings.may_pay(targets.live, self.stretch.pulses.len(), &self.fast.costs)
    }

    /// What the NUFFT would take, or more than anything if butterflies are favoured.
    fn rival(&self, nufft_cost: impl FnOnce() -> f64) -> f64 {
        if self.settings.is_favoured { f64::MAX.sqrt() } else { nufft_cost() }
    }

    fn transforms_cost(&self) -> f64 {
        self.stretch.pulses.len() as f64 * self.settings.prices.transform
    }

    fn strength_samples(&self, targets: &Chunk) -> usize {
        let has_antenna = self.settings.laws.has_beam();
        if has_antenna {
            (targets.live / 256).clamp(SIFTED_TARGETS, STRENGTH_SAMPLES)
        } else {
            SIFTED_TARGETS
        }
    }

    /// Sorts a chunk of a table and designs its butterflies, if that pays. `pack` gives its `len` targets.
    /// `nufft` plans the stretch's first pulses, and keeps its fits of the track for whoever uses it next.
    pub fn table(
        &self,
        chunk: &Chunk,
        len: usize,
        pack: &Pack,
        nufft: &mut fast::Planner,
    ) -> Result<Option<(SortedTable, Design)>> {
        let prices = &self.settings.prices;
        if chunk.is_regular() || chunk.has_velocities || !self.is_worthwhile(chunk) {
            return Ok(None);
        }
        // The sort is paid for before the butterfly's cost is known, so it must be a small stake.
        let (sorting, budget) = (
            prices.sorting * chunk.live as f64,
            self.rival(|| self.stretch.nufft_cost(nufft, self.fast, chunk)) - self.transforms_cost(),
        );
        if budget < prices.least_gain + 4.0 * sorting {
            return Ok(None);
        }
        let mut targets = bytemuck::zeroed_vec(len);
        let table = SortedTable::new(pack(0, &mut targets)?, targets);
        let region = table.region(self.strength_samples(chunk));
        let units = self.stretch.units(&self.settings.laws, chunk, &region.samples);
        let design = Forecast::new(self.settings, &region, self.stretch, &[]).and_then(|forecast| {
            let mut designer = Designer { forecast, units: &units };
            let shape = designer.settle_shape(budget)?;
            designer.design(shape)
        });
        Ok(design.map(|design| (table, design)))
    }

    /// Divides some tiles into regions in their order.
    pub fn terrain(&self, list: TileList) -> Vec<Part> {
        if !self.is_worthwhile(&list.summary(&self.settings.laws)) {
            return vec![(list.numbers.to_vec(), None)];
        }
        let (regions, units) = self.regions(list);
        let design = |Estimate { list, region, roughness, shape, .. }| {
            let design = shape.and_then(|shape| {
                let forecast = Forecast::new(self.settings, &region, self.stretch, &roughness)?;
                Designer { forecast, units: &units }.design(shape)
            });
            (list.numbers.to_vec(), design)
        };
        regions.into_par_iter().map(design).collect()
    }

    /// The shape of butterflies for a whole terrain, if they pay. It is a quick guess, for a smooth track.
    pub fn shape_for(&self, list: TileList) -> Option<Shape> {
        let region = Region::of_terrain(&self.settings.laws, &list, self.chunk_order, SIFTED_TARGETS);
        let shape = best_shape(&Forecast::new(self.settings, &region, self.stretch, &[])?);
        shape.filter(|shape| shape.cost + self.transforms_cost() < self.terrain_nufft_cost(list))
    }

    /// What some tiles would take, in the way that [`Self::terrain`] chooses.
    pub fn cost_of_terrain(&self, list: TileList) -> f64 {
        self.regions(list).0.iter().map(|region| region.cost).sum()
    }

    /// The cost of a design, with its transforms.
    pub fn cost_of(&self, design: &Design) -> f64 {
        design.shape.cost + self.transforms_cost()
    }

    fn terrain_nufft_cost(&self, list: TileList) -> f64 {
        self.rival(|| self.stretch.terrain_nufft_cost(self.fast, list, self.chunk_order))
    }

    fn regions<'l>(&self, list: TileList<'l>) -> (Vec<Estimate<'l>>, Units) {
        let (laws, all) = (&self.settings.laws, &list.summary(&self.settings.laws));
        let units = self.stretch.units(laws, all, &sample_terrain(laws, &list, self.strength_samples(all)));
        (self.divide(self.estimate(list, &units, &[]), &units), units)
    }

    /// `roughness` is what a larger region has found.
    fn estimate<'l>(&self, list: TileList<'l>, units: &Units, roughness: &[Roughness]) -> Estimate<'l> {
        let (laws, mut roughness) = (&self.settings.laws, roughness.to_vec());
        let region = Region::of_terrain(laws, &list, self.chunk_order, SIFTED_TARGETS);
        let nufft_cost = self.terrain_nufft_cost(list);

        let forecast = self
            .is_worthwhile(&region.chunk)
            .then(|| Forecast::new(self.settings, &region, self.stretch, &roughness));
        let shape = forecast.flatten().and_then(|forecast| {
            let mut designer = Designer { forecast, units };
            let shape = designer.settle_shape(nufft_cost - self.transforms_cost());
            roughness = designer.forecast.roughness;
            shape
        });
        let cost = shape.as_ref().map_or(nufft_cost, |shape| shape.cost + self.transforms_cost());
        Estimate { list, region, roughness, shape, cost }
    }

    /// The regions into which one is best divided.
    fn divide<'l>(&self, whole: Estimate<'l>, units: &Units) -> Vec<Estimate<'l>> {
        let (chunk, apcs) = (&whole.region.chunk, &self.stretch.apcs[self.stretch.pulses.clone()]);
        let is_near = || {
            chunk
                .nearest_m(&self.settings.laws, apcs)
                .any(|nearest_m| NARROWEST_DIVIDED * nearest_m < chunk.radius_m())
        };
        if whole.list.numbers.len() == 1 || whole.cost < 8.0 * self.settings.prices.least_gain || !is_near() {
            return vec![whole];
        }
        let estimate = |list| self.estimate(list, units, &whole.roughness);
        let quarters: Vec<_> = Vec::from_iter(quarters(whole.list)).into_par_iter().map(estimate).collect();
        let gains = |parts: &[Estimate]| {
            let cost: f64 = parts.iter().map(|part| part.cost).sum();
            parts.iter().any(|part| part.shape.is_some()) && cost < WORTH_DIVIDING * whole.cost
        };
        // A region that has no butterfly may only be too near the antenna, and its smaller parts far enough.
        if whole.shape.is_some() && !gains(&quarters) {
            return vec![whole];
        }
        let parts: Vec<_> =
            quarters.into_par_iter().flat_map(|quarter| self.divide(quarter, units)).collect();
        if gains(&parts) { parts } else { vec![whole] }
    }
}
