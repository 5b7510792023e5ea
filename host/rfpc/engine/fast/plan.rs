//! Cuts a run of pulses into legs, and chooses for each between every pair and the shortcut.
//!
//! A shorter leg has wider bins and fewer strips, and every leg costs a pass over the targets. The
//! planner halves legs while that is cheaper. It sees the whole run, whichever pulses are wanted.

use super::curve::{self, Curve};
use super::layout::Layout;
use super::stretch::{self, View};
use super::{Fast, bound};
use crate::rfpc::engine::chunk::Chunk;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::interpolate::{NODES, PIECES, TERMS};
use gpu::rfpc::moments::Column;
use gpu::rfpc::pair::Eye;
use gpu::rfpc::stretch::Stretch;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// Keeps the strips' profiles within the rows of one launch.
const MOST_STRIPS: u32 = 1000;

/// Pulses that share a pass over the targets.
pub struct Leg {
    pub pulses: Range<usize>,
    /// For evaluating every pair, and what that costs.
    pub layout: Layout,
    pub cost: f64,
    /// Present where it is within the tolerance and cheaper.
    pub shortcut: Option<Shortcut>,
}

/// Evaluates each strip at the curve's nodes, and interpolates.
pub struct Shortcut {
    pub layout: Layout,
    pub curve: Rc<Curve>,
    pub cost: f64,
}

impl Shortcut {
    /// `columns[strip][node]`.
    pub fn columns(&self) -> Vec<Column> {
        let strips = 0..self.layout.spreading.bins.strip_count as usize;
        strips
            .flat_map(|strip| self.curve.nodes.iter().map(move |node| self.layout.strip_column(strip, node)))
            .collect()
    }
}

/// A run of pulses, with what is known of its legs for any chunk.
pub struct Track<'a> {
    pub eyes: &'a [Eye],
    shapes: HashMap<Range<usize>, (Stretch, Option<Rc<Curve>>)>,
}

impl<'a> Track<'a> {
    pub fn new(eyes: &'a [Eye]) -> Self {
        Self { eyes, shapes: HashMap::new() }
    }

    /// The cheapest legs that cover `pulses`, and their cost.
    pub fn plan(&mut self, fast: &Fast, chunk: &Chunk, pulses: Range<usize>) -> (Vec<Leg>, f64) {
        let leg = self.leg(fast, chunk, pulses.clone());
        let cost = leg.shortcut.as_ref().map_or(leg.cost, |shortcut| shortcut.cost);
        let least_cost = |pulses: &Range<usize>| {
            let evaluated = if fast.interpolates { pulses.len().min(NODES) } else { pulses.len() };
            let transforms = if fast.interpolates { 0 } else { pulses.len() };
            let pairs = (chunk.live * evaluated) as f64 * fast.costs.pair;
            fast.costs.of_pass(chunk.live) + pairs + transforms as f64 * fast.costs.transform
        };
        if let Some([first, second]) = fast.halves(&pulses)
            && least_cost(&first) + least_cost(&second) < cost
        {
            let (mut legs, first_cost) = self.plan(fast, chunk, first);
            if first_cost + least_cost(&second) < cost {
                let (more, second_cost) = self.plan(fast, chunk, second);
                if first_cost + second_cost < cost {
                    legs.extend(more);
                    return (legs, first_cost + second_cost);
                }
            }
        }
        (vec![leg], cost)
    }

    fn leg(&mut self, fast: &Fast, chunk: &Chunk, pulses: Range<usize>) -> Leg {
        let (eyes, costs) = (&self.eyes[pulses.clone()], &fast.costs);
        let has_antenna = fast.laws.physics.beam.kind != kind::NONE;
        let (stretch, curve) = self.shapes.entry(pulses.clone()).or_insert_with(|| {
            let stretch = stretch::around(eyes);
            let may_interpolate = fast.interpolates && eyes.len() >= curve::SHORTEST;
            (stretch, may_interpolate.then(|| Rc::new(Curve::new(eyes, &stretch, has_antenna))))
        });
        let swaying = |stretch: &Stretch, nodes: &[Eye]| match has_antenna {
            true => Stretch {
                sway: stretch::sway(stretch, chunk, eyes.iter().chain(nodes)).as_vec3(),
                ..*stretch
            },
            false => *stretch,
        };
        let spreading_cost = |layout: &Layout, columns: usize| {
            let of_column = chunk.live as f64 * layout.pair_cost(costs);
            let transforms = columns * layout.spreading.bins.strip_count as usize;
            let lanes = columns.next_multiple_of(costs.lanes);
            costs.of_pass(chunk.live) + lanes as f64 * of_column + transforms as f64 * costs.transform
        };

        let stretch = swaying(stretch, &[]);
        let binned =
            View::new(&stretch, chunk).and_then(|view| Layout::binned(fast, &stretch, chunk, &view, 1));
        let layout = binned.unwrap_or_else(|| Layout::lone(fast, &stretch, chunk));
        let cost = spreading_cost(&layout, eyes.len());

        let shortcut = curve.as_ref().and_then(|curve| {
            let view = View::new(&curve.stretch, chunk)?;
            let stretch = swaying(&curve.stretch, &curve.nodes);
            let strips = bound::strips(fast, curve, chunk, &view, stretch.sway.length().into())
                .filter(|&strips| strips <= MOST_STRIPS)?;
            let layout = Layout::binned(fast, &stretch, chunk, &view, strips)?;
            // Cutting a strip into pieces costs about as much as interpolating it at twice their terms.
            let rows = strips as usize * (eyes.len() + 2 * PIECES * TERMS);
            let own_cost = spreading_cost(&layout, NODES) + rows as f64 * costs.interpolation;
            let bytes = strips as usize * (fast.strip_bytes)(&layout, fast.laws.physics.freq_count as usize);
            (own_cost < cost && bytes <= fast.shortcut_bytes).then(|| Shortcut {
                layout,
                curve: curve.clone(),
                cost: own_cost,
            })
        });
        Leg { pulses, layout, cost, shortcut }
    }
}
