//! Divides a job's pulses into shards, and finds the gaps that finished ranges of pulses leave.
//!
//! Of P pulses, shard i of n has those from floor(i P / n) up to, but not including, floor((i + 1) P / n).

use crate::error::require;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// A chosen limit, far above the size of a real job, which bounds the list of missing shards.
const MAX_SHARDS: u32 = 1 << 16;

/// One process's share of a job: one of `count` ranges of consecutive pulses, whose lengths differ by
/// one at most. It is written and parsed as `0/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All the pulses.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Shard `index` of `count`, counting from 0. There may be at most 65,536 shards.
    pub fn new(index: u64, count: u64) -> Result<Self> {
        require!(
            (1..=MAX_SHARDS.into()).contains(&count),
            "the count of shards ({count}) must be from 1 to {MAX_SHARDS}"
        );
        require!(index < count, "there is no shard {index} of {count}: they count from 0 to {}", count - 1);
        Ok(Self { index: index as u32, count: count as u32 })
    }

    /// Its number, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many shards its job has.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The shard's pulses, in an echo of `row_count` rows. That is the pulses of all the channels.
    pub fn share(self, row_count: usize) -> Range<usize> {
        let edge = |index: u32| (u64::from(index) * row_count as u64 / u64::from(self.count)) as usize;
        edge(self.index)..edge(self.index + 1)
    }

    /// This shard and the others of its job.
    pub(super) fn siblings(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| Self { index, ..self })
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) => Self::new(index, count),
            _ => Err(Error::Input("expected a shard and their count, as 0/4".into())),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// The ranges of `wanted` that no range of `done` covers, in order.
pub(super) fn gaps(wanted: Range<usize>, done: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut done: Vec<_> = done.into_iter().collect();
    done.sort_by_key(|range| range.start);
    done.push(wanted.end..wanted.end);
    let (mut gaps, mut next) = (Vec::new(), wanted.start);
    for range in done {
        let gap = next..range.start.min(wanted.end);
        gaps.extend((!gap.is_empty()).then_some(gap));
        next = next.max(range.end);
    }
    gaps
}

/// Whether `range` has a pulse in any of `gaps`, which are in order.
pub(super) fn touches(gaps: &[Range<usize>], range: &Range<usize>) -> bool {
    let first = gaps.get(gaps.partition_point(|gap| gap.end <= range.start));
    first.is_some_and(|gap| gap.start.max(range.start) < gap.end.min(range.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_tile_the_pulses() {
        for (pulses, count) in [(10, 3), (2, 5), (4097, 64), (1, 1)] {
            let shares = Shard::new(0, count).unwrap().siblings().map(|shard| shard.share(pulses));
            assert!(shares.flatten().eq(0..pulses));
        }
    }

    #[test]
    fn gaps_are_the_pulses_that_nothing_covers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut range = || {
                let start = random.usize(..30);
                start..start + random.usize(..12)
            };
            let (wanted, probe, done) = (range(), range(), [(); 4].map(|()| range()));
            let left: Vec<_> = wanted.clone().filter(|p| !done.iter().any(|r| r.contains(p))).collect();
            let gaps = gaps(wanted, done);
            assert_eq!(touches(&gaps, &probe), left.iter().any(|p| probe.contains(p)));
            assert!(gaps.into_iter().flatten().eq(left));
        }
    }
}
