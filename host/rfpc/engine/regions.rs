//! Plans a terrain for some pulses: which of its tiles they may see, and which of those go through
//! butterflies.

use super::blocks::Block;
use super::butterfly::{Part, Stretch};
use super::division::TileList;
use super::executor::ASPECTS_AT_ONCE;
use super::plan::Plan;
use super::visibility::visible_tiles;
use crate::rfpc::model::{Aspects, Task, Viewpoint};

/// The aspects of a terrain during an azimuth block, counted from the block's first.
pub(super) struct Sighting {
    /// The aspect of each pulse. It is empty if there are no shadows.
    of_pulses: Vec<u32>,
    /// Where each one's shadows are cast from.
    pub viewpoints: Vec<Viewpoint>,
}

impl Sighting {
    pub fn new(task: &Task, source: usize, aspects: &Aspects, block: &Block) -> Self {
        let all = aspects.of(block.pulses.start)..=aspects.of(block.pulses.end - 1);
        let has_shadows = task.sources[source].tiled().is_some_and(|tiled| tiled.has_shadows);
        let of_pulses = block
            .pulses
            .clone()
            .filter(|_| has_shadows)
            .map(|pulse| (aspects.of(pulse) - all.start()) as u32);
        Self {
            of_pulses: of_pulses.collect(),
            viewpoints: all.map(|aspect| task.viewpoint_of(aspects, aspect)).collect(),
        }
    }

    /// Cuts the block into the fewest stretches whose shadows can each be cast at once.
    pub fn stretches<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = Stretch<'a>> {
        let (all, count) = (self.viewpoints.len(), self.viewpoints.len().div_ceil(ASPECTS_AT_ONCE));
        let start =
            move |i: usize| self.of_pulses.partition_point(|&aspect| (aspect as usize) < i * all / count);
        let end = move |i: usize| if i + 1 == count { block.pulses.len() } else { start(i + 1) };
        (0..count).map(move |i| Stretch {
            apcs: &block.apcs,
            aspects: &self.of_pulses,
            pulses: start(i)..end(i),
        })
    }
}

/// The regions into which the visible tiles of a terrain are divided, for one stretch.
pub(super) struct Regions {
    /// The source, the stretch's first pulse in the task, and whether butterflies were allowed.
    pub key: (usize, usize, bool),
    pub parts: Vec<Part>,
}

impl Regions {
    /// Plans the stretch that starts at a pulse.
    pub fn new(plan: &Plan, source: usize, aspects: &Aspects, pulse: usize, has_butterflies: bool) -> Self {
        let parts = with_visible(plan, source, aspects, pulse, |stretch, visible| {
            let planner = plan.planner(stretch).filter(|_| has_butterflies && !visible.numbers.is_empty());
            planner.map_or_else(|| vec![(visible.numbers.to_vec(), None)], |planner| planner.terrain(visible))
        });
        Self { key: (source, pulse, has_butterflies), parts }
    }
}

/// Calls `work` with the stretch that holds a pulse, and the tiles of a terrain that it may see.
pub(super) fn with_visible<T>(
    plan: &Plan,
    source: usize,
    aspects: &Aspects,
    pulse: usize,
    work: impl FnOnce(&Stretch, TileList) -> T,
) -> T {
    let block = Block::holding(&plan.task, plan.capacity.block_len, pulse);
    let (sighting, tiled) = (
        Sighting::new(&plan.task, source, aspects, &block),
        plan.task.sources[source].tiled().expect("it is terrain"),
    );
    let holds = |stretch: &Stretch| stretch.pulses.contains(&(pulse - block.pulses.start));
    let (stretch, mut visible) =
        (sighting.stretches(&block).find(holds).expect("they cover the block"), Vec::new());
    let all = TileList { source, tiled, numbers: &tiled.numbers() };
    visible_tiles(&plan.laws, &block.apcs[stretch.pulses.clone()], all, &mut visible);
    work(&stretch, TileList { numbers: &visible, ..all })
}

/// Does `work` on this thread, while rayon's make a plan if there is one to make.
pub(super) fn meanwhile<T>(
    plan: Option<impl FnOnce() -> Regions + Send>,
    work: impl FnOnce() -> T,
) -> (T, Option<Regions>) {
    let Some(plan) = plan else { return (work(), None) };
    let mut planned = None;
    let done = rayon::in_place_scope(|scope| {
        scope.spawn(|_| planned = Some(plan()));
        work()
    });
    (done, planned)
}
