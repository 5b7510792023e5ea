//! Plans the adding of a body's paths to the rows. `gpu::rfpc::mesh::echo` has the arithmetic.
//!
//! A path's spectrum, less the phase of its cell, is a mean of exp(j c x) over some c. Here x runs from -1 to 1 across
//! the band. Interpolating that at n Chebyshev nodes has an error of at most 2 (c / 2)^n / n!, which sets n.

use super::chebyshev;
use super::laws::Laws;
use crate::error::require;
use crate::rfpc::model::{Body, LIGHT_M_PER_S, Sites, Task, Traced};
use crate::rfpc::quadrature::lagrange;
use crate::{Monitor, Result};
use gpu::rfpc::mesh::echo::{Profiles, Rules, Stance};
use gpu::rfpc::pair::{PhaseCentre, Physics};
use std::f64::consts::PI;
use std::sync::Arc;

/// The most nodes. It is a chosen limit, which a sample rate of some twenty times the bandwidth would reach.
const MOST_NODES: usize = 96;

/// Amplitudes are summed relative to that of 1 m2 at this range. It is chosen so that any range fits f32.
const UNIT_RANGE_M: f32 = 1e4;

/// How a task's paths become its echo.
pub(super) struct PathBand {
    pub profiles: Profiles,
    /// Each node's frequency less the middle sample's, over the speed of light.
    pub nodes: Vec<f32>,
    /// `weights[node][sample]` is that node's Lagrange polynomial.
    pub weights: Vec<f32>,
    /// The task's, with no gate and with the unit of amplitude.
    pub physics: Physics,
}

/// The tracing of some sites at some rows.
pub(super) struct Tracing<'a> {
    pub band: &'a PathBand,
    pub body: &'a Arc<Body>,
    pub rules: Rules,
    pub sites: &'a Sites,
    /// A bit for each site that terrain hides, or none.
    pub hidden: &'a [u32],
    /// One for each of the executor's rows.
    pub stances: &'a [Stance],
    pub monitor: &'a Monitor,
}

/// How a body lies before the antennas of one pulse, which are in its own frame.
pub(super) fn stance(traced: &dyn Traced, apc: &PhaseCentre) -> Result<Stance> {
    traced.stance(apc.reception.time_s, [0, 1].map(|antenna| apc.pose(antenna).position))
}

impl PathBand {
    /// `None` if the task has no mesh.
    pub fn new(task: &Task, laws: &Laws, tolerance: f64) -> Result<Option<Self>> {
        let spreads_m = task.traced().map(|traced| f64::from(traced.rules([0.0; 2]).spread_m));
        let Some(spread_m) = spreads_m.reduce(f64::max) else { return Ok(None) };
        let (freq_count, step_per_m) = (task.radar.freq_count, -laws.physics.step_turns_per_m / 2.0);
        let period = (2 * freq_count).next_power_of_two().max(16);
        let cells_per_m = 2.0 * step_per_m * period as f64;
        let cell_length_m = if freq_count == 1 { 0.0 } else { 2.0 / cells_per_m };

        // Half the tolerance is left for rounding. One node more serves the factor k of a triangle's echo.
        let half_span = (freq_count - 1) as f64 / 2.0;
        let c = 2.0 * PI * step_per_m * half_span * (spread_m + cell_length_m / 2.0);
        let errors = (1..MOST_NODES)
            .scan(2.0, |error, n| Some(*error * c / (2 * n) as f64).inspect(|next| *error = *next));
        let count = 2 + errors.take_while(|&error| error > tolerance / 2.0).count();
        require!(
            count.min(freq_count) <= MOST_NODES,
            "the band of {:.3e} Hz that must be simulated is too much wider than the pulse's for a mesh: lower the sample rate",
            2.0 * half_span * step_per_m * LIGHT_M_PER_S
        );
        let samples = match freq_count <= count {
            true => Vec::from_iter((0..freq_count).map(|sample| sample as f64)),
            false => (0..count).map(|node| half_span * (1.0 + chebyshev::node(node, count))).collect(),
        };
        let unit_amplitude = (laws.amplitude_at_1m / f64::from(UNIT_RANGE_M).powi(2)) as f32;
        Ok(Some(Self {
            profiles: Profiles {
                waves_per_m: -laws.physics.turns_per_m / 2.0,
                cells_per_m,
                cell_length_m: cell_length_m as f32,
                period: period as u32,
            },
            nodes: samples
                .iter()
                .map(|sample| ((sample - (freq_count / 2) as f64) * step_per_m) as f32)
                .collect(),
            weights: (0..samples.len())
                .flat_map(|node| (0..freq_count).map(move |sample| (node, sample as f64)))
                .map(|(node, sample)| lagrange(&samples, node, sample) as f32)
                .collect(),
            physics: Physics {
                near_m: 0.0,
                far_m: f64::INFINITY,
                unit_range_m: UNIT_RANGE_M,
                unit_amplitude,
                ..laws.physics
            },
        }))
    }

    /// The cells of all the profiles of one row.
    pub fn cell_count(&self) -> usize {
        self.nodes.len() * self.profiles.period as usize
    }

    /// What turns an amplitude in a stance's unit into one in the band's.
    pub fn unit_of(&self, stance: &Stance) -> f32 {
        (self.physics.unit_range_m / stance.unit_range_m).powi(2)
    }
}
