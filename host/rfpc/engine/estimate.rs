//! Foretells how long a task takes, for the dry run.
//!
//! It plans a few stretches of the track, and adds up the fixed costs by which those plans are chosen.
//! Nothing is timed, so the estimate knows a machine only by its count of threads or of multiprocessors.
//! `docs/benchmarks.md` has it beside the times that were measured.

use super::blocks::Block;
use super::butterfly::Stretch;
use super::chunk::Chunk;
use super::costs::H100_MULTIPROCESSORS;
use super::division::{TileList, runs};
use super::plan::Plan;
use super::regions::with_visible;
use crate::rfpc::model::Source;
use crate::{Backend, Result};
use num_complex::Complex32;
use rayon::prelude::*;

/// The places along the track whose stretches stand for all.
const PLACES: usize = 3;

/// Opening a card and closing it again, and the speed at which the echo is checked and written to memory or
/// to a quick disk. Both are measured.
const CARD_START_S: f64 = 0.5;
const WRITTEN_BYTES_PER_S: f64 = 2e9;

/// The costs are those of a core's inner loops. A thread usually shares its core and its memory with others,
/// and was measured to take this many times as long.
const THREAD_SLOWNESS: f64 = 2.2;

/// The seconds that one backend takes for the whole task.
pub(super) fn seconds(plan: &Plan) -> Result<f64> {
    let (task, count) = (&plan.task, plan.task.pulse_count());
    let mut pulse_ns = 0.0;
    for (index, source) in task.sources.iter().enumerate() {
        pulse_ns += if source.tiled().is_some() {
            let aspects = source.aspects(&*task.track);
            let at = |place: usize| {
                let pulse = (2 * place + 1) * count / (2 * PLACES);
                with_visible(plan, index, &aspects, pulse, |stretch, list| {
                    of_terrain(plan, stretch, list) / stretch.pulses.len() as f64
                })
            };
            (0..PLACES).into_par_iter().map(at).collect::<Vec<_>>().iter().sum::<f64>() / PLACES as f64
        } else {
            let block = Block::holding(task, plan.capacity.block_len, count / 2);
            of_table(plan, &block.whole(), &**source)? / block.pulses.len() as f64
        };
    }
    let summing_s = 1e-9 * pulse_ns * count as f64;
    let writing_s = (count * task.freq_count() * size_of::<Complex32>()) as f64 / WRITTEN_BYTES_PER_S;
    Ok(match &plan.backend {
        Backend::Cpu => summing_s * THREAD_SLOWNESS / rayon::current_num_threads() as f64 + writing_s,
        Backend::Gpu(device) => {
            let summing_s = summing_s * H100_MULTIPROCESSORS / device.limits().multiprocessors as f64;
            // All the blocks but one are written while another is summed.
            let blocks = count.div_ceil(plan.budget.rows) as f64;
            CARD_START_S + summing_s.max(writing_s) + summing_s.min(writing_s) / blocks
        }
    })
}

/// The cost of the tiles that a stretch may see.
fn of_terrain(plan: &Plan, stretch: &Stretch, list: TileList) -> f64 {
    if list.numbers.is_empty() {
        return 0.0;
    }
    let (cells, aspects) =
        (list.summary(&plan.laws).live as f64, stretch.aspects_of(&stretch.pulses).count());
    let summing = match (plan.planner(stretch), &plan.fast) {
        (Some(planner), _) => planner.cost_of_terrain(list),
        (None, Some(fast)) => stretch.terrain_nufft_cost(fast, list, plan.chunk_order()),
        (None, None) => cells * stretch.pulses.len() as f64 * plan.costs.terms,
    };
    summing + cells * (plan.costs.making + f64::from(aspects) * plan.costs.lighting)
}

/// The cost of a table. Its first chunk stands for all.
fn of_table(plan: &Plan, stretch: &Stretch, source: &dyn Source) -> Result<f64> {
    let Some(len) = runs(source, plan.longest_chunk).next().map(|first| first.end as usize) else {
        return Ok(0.0);
    };
    let pack = |start: usize, targets: &mut [_]| Chunk::pack(&plan.laws, source, start as u64, targets);
    let chunk = pack(0, &mut bytemuck::zeroed_vec(len))?;
    let flown = plan.planner(stretch).map(|planner| {
        planner.table(&chunk, len, &pack).map(|table| table.map(|(_, design)| planner.cost_of(&design)))
    });
    let summing = match (flown.transpose()?.flatten(), &plan.fast) {
        (Some(cost), _) => cost,
        (None, Some(fast)) if chunk.live > 0 => stretch.nufft_cost(fast, &chunk),
        _ => chunk.live as f64 * stretch.pulses.len() as f64 * plan.costs.terms,
    };
    Ok((summing / len as f64 + plan.costs.loading) * source.len() as f64)
}
