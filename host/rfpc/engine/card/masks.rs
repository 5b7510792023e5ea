//! Keeps a terrain's shadows for the later channels of the same receiver.
//!
//! A mask depends only on its tiles and on where the antennas are, so the polarisations of one receiver have the
//! same. One that is not kept is cast again, with the same bits.

use crate::Result;
use crate::cuda::{Buffer, Stream, ViewMut};
use crate::rfpc::engine::division::TileList;
use crate::rfpc::model::{Task, Viewpoint};
use gpu::rfpc::terrain::tile::MASK_WORDS;
use std::collections::HashMap;

/// The most memory that is spent on them. It is a choice, and holds 100 aspects of 170 million scatterers.
const MOST_BYTES: usize = 2 << 30;

/// The memory that is worth giving to the masks of a task.
pub fn useful_bytes(task: &Task) -> usize {
    let receivers =
        Vec::from_iter(task.distinct_channels().map(|channel| task.first_with_receiver_of(channel)));
    let is_shared = |&channel: &usize| receivers.iter().filter(|&&first| first == channel).count() > 1;
    let of_channel = |channel: usize| {
        let of_source = task.sources.iter().filter_map(|source| {
            let tiles = source.tiled().filter(|tiled| tiled.has_shadows)?.numbers().len();
            Some(tiles * (1 + task.aspects(channel, &**source).of(task.pulse_count() - 1)))
        });
        of_source.sum::<usize>() * MASK_WORDS * size_of::<u32>()
    };
    (0..task.channel_count()).filter(is_shared).map(of_channel).sum::<usize>().min(MOST_BYTES)
}

/// A source, and the numbers of some of its tiles.
type Tiles = (usize, Vec<u32>);

/// The masks that were cast first, for as long as there is room.
pub struct KeptMasks {
    stream: Stream,
    words: Buffer<u32>,
    used: usize,
    /// Each viewpoint's first word.
    starts: HashMap<Tiles, Vec<(Viewpoint, usize)>>,
}

impl KeptMasks {
    pub fn new(stream: &Stream, bytes: usize) -> Result<Self> {
        let words = Buffer::new(stream.device(), bytes / size_of::<u32>())?;
        Ok(Self { stream: stream.clone(), words, used: 0, starts: HashMap::new() })
    }

    /// Queues the filling of `lit` with a mask for each viewpoint in turn. Unless all are kept, `cast` does that.
    pub fn fill(
        &mut self,
        list: &TileList,
        viewpoints: &[Viewpoint],
        mut lit: ViewMut<u32>,
        cast: impl FnOnce(ViewMut<u32>) -> Result<()>,
    ) -> Result<()> {
        if self.words.len() == 0 {
            return cast(lit);
        }
        let (len, known) = (
            list.numbers.len() * MASK_WORDS,
            self.starts.entry((list.source, list.numbers.to_vec())).or_default(),
        );
        let start =
            |wanted: &Viewpoint| known.iter().find(|(seen, _)| seen == wanted).map(|&(_, start)| start);
        let starts = Vec::from_iter(viewpoints.iter().map(start));
        if starts.iter().all(Option::is_some) {
            return starts.into_iter().flatten().try_for_each(|start| {
                lit.take_front(len).copy(&self.stream, self.words.slice(start..start + len))
            });
        }
        cast(lit.view_mut())?;
        for (viewpoint, start) in viewpoints.iter().zip(starts) {
            let (mask, end) = (lit.take_front(len), self.used + len);
            if start.is_none() && end <= self.words.len() {
                self.words.slice_mut(self.used..end).copy(&self.stream, mask.view())?;
                known.push((*viewpoint, std::mem::replace(&mut self.used, end)));
            }
        }
        Ok(())
    }
}
