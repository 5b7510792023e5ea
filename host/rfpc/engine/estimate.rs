//! Foretells how long a task takes, for the dry run.
//!
//! It plans a few stretches of the track, and adds up the fixed costs by which those plans are chosen.
//! Nothing is timed, so the estimate knows a machine only by its count of threads or of multiprocessors.
//! `docs/benchmarks.md` has it beside the times that were measured.

use super::blocks::Block;
use super::butterfly::Stretch;
use super::chunk::{Chunk, records};
use super::costs::H100_MULTIPROCESSORS;
use super::division::{TileList, runs};
use super::fast;
use super::plan::Plan;
use super::regions::with_visible;
use super::visibility::is_dark;
use crate::Result;
use crate::rfpc::model::{Source, Task, Timing};
use gpu::rfpc::interpolate::NODES;
use num_complex::Complex32;
use rayon::prelude::*;

/// The places along the track whose stretches stand for all.
const PLACES: usize = 3;

/// So many tiles are tried over so many parts of a stretch, to find how much is dark.
const SAMPLED_TILES: usize = 64;
const SAMPLED_PARTS: usize = 8;

/// Opening a card and closing it again, and the speed at which the echo is checked and written to memory or
/// to a quick disk. Both are measured.
const CARD_START_S: f64 = 0.5;
const WRITTEN_BYTES_PER_S: f64 = 2e9;

/// The costs are those of a core's inner loops. A thread usually shares its core and its memory with others,
/// and was measured to take this many times as long.
const THREAD_SLOWNESS: f64 = 2.2;

/// A lack of memory earns a warning if it cuts the rows into so many groups, and costs so many seconds. Both are
/// choices.
const FEWEST_WARNED_GROUPS: usize = 4;
const LEAST_WARNED_S: f64 = 3.0;

/// The seconds that one backend takes for a whole task, which has a plan for each order of each channel.
pub(super) fn seconds(task: &Task, plans: &[Plan]) -> Result<f64> {
    let of_channel = |channel: usize| plans.chunks(plans[0].layout.orders).nth(channel).unwrap_or_default();
    let summing_s = task.distinct_channels().flat_map(of_channel).map(summing_s).sum::<Result<f64>>()?;
    let writing_s =
        (task.row_count() * task.sample_count() * size_of::<Complex32>()) as f64 / WRITTEN_BYTES_PER_S;
    if plans[0].backend.card().is_none() {
        return Ok(summing_s + writing_s);
    }
    // All the blocks but one are written while another is summed.
    let blocks = plans.iter().map(|plan| task.pulse_count().div_ceil(plan.budget.rows)).sum::<usize>() as f64;
    Ok(CARD_START_S + summing_s.max(writing_s) + summing_s.min(writing_s) / blocks)
}

/// The seconds that the sum of one plan takes.
fn summing_s(plan: &Plan) -> Result<f64> {
    let (task, count) = (&plan.task, plan.task.pulse_count());
    let mut pulse_ns = 0.0;
    for (index, source) in task.sources.iter().enumerate() {
        pulse_ns += if source.tiled().is_some() {
            let aspects = task.aspects(0, &**source);
            let at = |place: usize| {
                let pulse = (2 * place + 1) * count / (2 * PLACES);
                with_visible(plan, index, &aspects, pulse, |stretch, list| {
                    of_terrain(plan, stretch, list) / stretch.pulses.len() as f64
                })
            };
            (0..PLACES).into_par_iter().map(at).collect::<Vec<_>>().iter().sum::<f64>() / PLACES as f64
        } else if let Some(traced) = source.traced() {
            traced.obstacle().body.sites(plan.step_sites()).map(|sites| sites.cost()).sum::<f64>()
                * plan.site_ns()
        } else {
            let pulses = Block::holding(task, plan.capacity.block_len, count / 2).pulses;
            let block = Block::new(task, source.motion(), pulses);
            of_table(plan, &block.whole(), &**source)? / block.pulses.len() as f64
        };
    }
    Ok(on_backend(plan, pulse_ns * count as f64 + repeated_ns(plan)))
}

/// Warns if much time goes to work that more memory would save.
pub(super) fn memory_warning(plan: &Plan) -> Option<String> {
    let (groups, mib) = (plan.ample.rows.div_ceil(plan.budget.rows), plan.ample.bytes.div_ceil(1 << 20));
    (groups >= FEWEST_WARNED_GROUPS && on_backend(plan, repeated_ns(plan)) > LEAST_WARNED_S).then(|| {
        format!(
            "the working memory holds so few rows that the scene is read {groups} times where once would do, \
             which is slow; {mib}MiB would avoid that"
        )
    })
}

/// The seconds that the backend takes for work of this cost.
pub(super) fn on_backend(plan: &Plan, cost_ns: f64) -> f64 {
    1e-9 * cost_ns
        * match plan.backend.card() {
            Some(device) => H100_MULTIPROCESSORS / device.limits().multiprocessors as f64,
            None => THREAD_SLOWNESS / rayon::current_num_threads() as f64,
        }
}

/// The cost of the work that is repeated for lack of memory. Each further group of rows gets every target
/// again, and the fast method also evaluates it at a subaperture's nodes again.
fn repeated_ns(plan: &Plan) -> f64 {
    let (costs, count) = (&plan.costs, plan.pulse_count());
    let further_groups = count.div_ceil(plan.budget.rows) - count.div_ceil(plan.ample.rows);
    let at_nodes = if plan.fast.is_some() { costs.binning + NODES as f64 * costs.pair } else { 0.0 };
    further_groups as f64 * plan.task.target_count() as f64 * (costs.making + costs.lighting + at_nodes)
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
    let lighting = cells * f64::from(aspects) * plan.laws.beams().len() as f64 * plan.costs.lighting;
    // What is dark is still sorted, and the edges of what is lit are dear. The root is fitted to measured runs.
    (summing + lighting) * lit_share(plan, stretch, list).sqrt() + cells * plan.costs.making
}

/// Roughly the share of a stretch's pairs with these tiles that the gate and the beam's cutoff leave.
fn lit_share(plan: &Plan, stretch: &Stretch, list: TileList) -> f64 {
    let (apcs, step) = (&stretch.apcs[stretch.pulses.clone()], list.numbers.len().div_ceil(SAMPLED_TILES));
    let tiles =
        list.numbers.chunks(1).step_by(step).map(|numbers| TileList { numbers, ..list }.summary(&plan.laws));
    let parts = || apcs.chunks(apcs.len().div_ceil(SAMPLED_PARTS));
    let is_lit =
        Vec::from_iter(tiles.flat_map(|tile| parts().map(move |apcs| !is_dark(&plan.laws, apcs, &tile))));
    (1 + is_lit.iter().filter(|&&is_lit| is_lit).count()) as f64 / (1 + is_lit.len()) as f64
}

/// The cost of a table. Its first chunk stands for all.
fn of_table(plan: &Plan, stretch: &Stretch, source: &dyn Source) -> Result<f64> {
    let Some(len) = runs(source, plan.longest_chunk).next().map(|first| first.end as usize) else {
        return Ok(0.0);
    };
    let pack = |start: usize, targets: &mut [_]| Chunk::pack(&plan.laws, source, None, start as u64, targets);
    let chunk = pack(0, &mut bytemuck::zeroed_vec(len))?;
    let nufft = &mut fast::Planner::new(&stretch.apcs[..stretch.apcs.len().min(fast::LONGEST)]);
    let stands_still = source.motion().is_none() || plan.task.timing == Timing::StopAndGo;
    let flown = plan.planner(stretch).filter(|_| stands_still).map(|planner| {
        planner
            .table(&chunk, len, &pack, nufft)
            .map(|table| table.map(|(_, design)| planner.cost_of(&design)))
    });
    let summing = match (flown.transpose()?.flatten(), &plan.fast) {
        (Some(cost), _) => cost,
        (None, Some(fast)) if chunk.live > 0 => stretch.nufft_cost(nufft, fast, &chunk),
        _ => chunk.live as f64 * stretch.pulses.len() as f64 * plan.costs.terms,
    };
    Ok((summing / len as f64 + plan.costs.loading) * records(source) as f64)
}
