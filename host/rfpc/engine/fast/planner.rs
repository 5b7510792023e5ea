//! Divides consecutive pulses into subapertures, and chooses for each whether to evaluate every pair or to
//! interpolate between nodes.
//!
//! A shorter subaperture has wider bins and fewer strips, but every subaperture costs a pass that bins and
//! sorts the targets. The planner halves subapertures for as long as that lowers the cost. It plans all the
//! pulses of an aspect within an azimuth block, whichever of them are wanted, so that the bits do not depend
//! on the range that is asked for.

use super::binning::Binning;
use super::bound;
use super::settings::Fast;
use super::subaperture::{self, PolarBox};
use super::track_fit::{self, TrackFit};
use crate::rfpc::engine::chunk::Chunk;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::interpolate::{NODES, PIECES, TERMS};
use gpu::rfpc::moments::Column;
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::subaperture::Subaperture;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// A launch has a row of blocks for each strip at each of the 64 nodes, and CUDA allows 65,535 rows.
const MOST_STRIPS: u32 = 1000;

/// The most pulses that are planned together. This is a choice: more would share little more of their work.
pub const LONGEST: usize = 4096;

/// How to add a chunk to one subaperture. Costs are in nanoseconds, as in `costs.rs`.
pub struct SubaperturePlan {
    pub pulses: Range<usize>,
    /// The binning for evaluating every pair. `cost` is what that takes.
    pub binning: Binning,
    pub cost: f64,
    /// Present where it is within the tolerance and cheaper.
    pub interpolation: Option<Interpolation>,
}

/// The plan for evaluating each strip at the nodes of the fitted track, and interpolating to the pulses.
pub struct Interpolation {
    pub binning: Binning,
    pub fit: Rc<TrackFit>,
    pub cost: f64,
}

impl Interpolation {
    /// `columns[strip][node]`.
    pub fn columns(&self) -> Vec<Column> {
        let strips = 0..self.binning.spreading.bins.strip_count as usize;
        strips
            .flat_map(|strip| self.fit.nodes.iter().map(move |node| self.binning.strip_column(strip, node)))
            .collect()
    }
}

/// Plans some consecutive pulses for one chunk after another.
pub struct Planner<'a> {
    pub apcs: &'a [PhaseCentre],
    /// The bounds of each subaperture that was tried, and its fitted track once that is wanted.
    /// They serve every chunk.
    geometries: HashMap<Range<usize>, (Subaperture, Option<Rc<TrackFit>>)>,
}

impl<'a> Planner<'a> {
    pub fn new(apcs: &'a [PhaseCentre]) -> Self {
        Self { apcs, geometries: HashMap::new() }
    }

    /// The cheapest subapertures that cover `pulses`, and their cost.
    pub fn plan(&mut self, fast: &Fast, chunk: &Chunk, pulses: Range<usize>) -> (Vec<SubaperturePlan>, f64) {
        if chunk.has_velocities || !fast.laws.is_monostatic() {
            let (binning, costs) = (Binning::pairwise(fast, chunk), &fast.costs);
            let of_pulse = chunk.live as f64 * binning.pair_cost(costs) + costs.transform;
            let cost = costs.of_pass(chunk.live) + pulses.len() as f64 * of_pulse;
            return (vec![SubaperturePlan { pulses, binning, cost, interpolation: None }], cost);
        }
        let plan = self.undivided(fast, chunk, pulses.clone());
        let cost = plan.interpolation.as_ref().map_or(plan.cost, |interpolation| interpolation.cost);
        // No plan for these pulses costs less than this, so it can rule a halving out before it is planned.
        let least_cost = |pulses: &Range<usize>| {
            let evaluated = if fast.interpolates { pulses.len().min(NODES) } else { pulses.len() };
            let transforms = if fast.interpolates { 0 } else { pulses.len() };
            let pairs = (chunk.live * evaluated) as f64 * fast.costs.pair;
            fast.costs.of_pass(chunk.live) + pairs + transforms as f64 * fast.costs.transform
        };
        if let Some([first, second]) = fast.halves(&pulses)
            && least_cost(&first) + least_cost(&second) < cost
        {
            let (mut plans, first_cost) = self.plan(fast, chunk, first);
            if first_cost + least_cost(&second) < cost {
                let (more, second_cost) = self.plan(fast, chunk, second);
                if first_cost + second_cost < cost {
                    plans.extend(more);
                    return (plans, first_cost + second_cost);
                }
            }
        }
        (vec![plan], cost)
    }

    /// The plan that takes `pulses` as one subaperture.
    fn undivided(&mut self, fast: &Fast, chunk: &Chunk, pulses: Range<usize>) -> SubaperturePlan {
        let (apcs, costs) = (&self.apcs[pulses.clone()], &fast.costs);
        let has_antenna = fast.laws.physics.beam.kind != kind::NONE;
        let (around, fit) =
            self.geometries.entry(pulses.clone()).or_insert_with(|| (subaperture::around(apcs, 0), None));
        let with_drift = |subaperture: &Subaperture, nodes: &[PhaseCentre]| match has_antenna {
            true => Subaperture {
                beam_drift: subaperture::beam_drift(
                    subaperture,
                    chunk,
                    apcs.iter().chain(nodes).map(|apc| apc.pose(0)),
                )
                .as_vec3(),
                ..*subaperture
            },
            false => *subaperture,
        };
        let spreading_cost = |binning: &Binning, columns: usize| {
            let of_column = chunk.live as f64 * binning.pair_cost(costs);
            let transforms = columns * binning.spreading.bins.strip_count as usize;
            let lanes = columns.next_multiple_of(costs.lanes);
            costs.of_pass(chunk.live) + lanes as f64 * of_column + transforms as f64 * costs.transform
        };

        let subaperture = with_drift(around, &[]);
        let polar = PolarBox::new(&subaperture, chunk);
        let binned = polar.and_then(|polar| Binning::binned(fast, &subaperture, chunk, &polar, 1));
        let binning = binned.unwrap_or_else(|| Binning::one_per_target(fast, &subaperture, chunk));
        let cost = spreading_cost(&binning, apcs.len());

        let is_smooth = |polar: &PolarBox| bound::may_be_smooth(fast, polar, track_fit::least_residual(apcs));
        let may_interpolate =
            fast.interpolates && apcs.len() >= track_fit::SHORTEST && polar.as_ref().is_some_and(is_smooth);
        let fit = may_interpolate
            .then(|| &*fit.get_or_insert_with(|| Rc::new(TrackFit::new(apcs, around, has_antenna))));
        let interpolation = fit.and_then(|fit| {
            let polar = PolarBox::new(&fit.subaperture, chunk)?;
            let subaperture = with_drift(&fit.subaperture, &fit.nodes);
            let strips = bound::strips(fast, fit, chunk, &polar, subaperture.beam_drift.length().into())
                .filter(|&strips| strips <= MOST_STRIPS)?;
            let binning = Binning::binned(fast, &subaperture, chunk, &polar, strips)?;
            // Dividing a strip's interpolant into pieces costs about as much as evaluating it at two pulses
            // for each of their terms.
            let rows = strips as usize * (apcs.len() + 2 * PIECES * TERMS);
            let own_cost = spreading_cost(&binning, NODES) + rows as f64 * costs.interpolation;
            let bytes = strips as usize
                * (fast.strip_bytes)(&binning.spreading, fast.laws.physics.freq_count as usize);
            (own_cost < cost && bytes <= fast.all_strips_bytes).then(|| Interpolation {
                binning,
                fit: fit.clone(),
                cost: own_cost,
            })
        });
        SubaperturePlan { pulses, binning, cost, interpolation }
    }
}
