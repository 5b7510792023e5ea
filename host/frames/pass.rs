//! The passes that take one plane through the operations.

use super::Op;
use super::format::Subsampling;
use super::layout::PlaneLayout;
use crate::cuda::Size;
use gpu::frames::area::{Block, Cover};
use gpu::frames::{Rearrangement, Tap};

/// One pass over a plane, and the size of its result.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub work: Work,
    pub size: Size,
}

#[derive(Clone, Debug)]
pub(super) enum Work {
    Rearrange(Rearrangement),
    Resize { columns: Vec<Tap>, rows: Vec<Tap> },
    Area { columns: Vec<Cover>, rows: Vec<Cover>, block: Block },
    Blur { side: u32 },
}

/// A plane of the input, and its passes in order.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    input: Size,
    channels: usize,
    pub passes: Vec<Pass>,
}

impl Chain {
    pub fn new(plane: PlaneLayout) -> Self {
        Self { input: plane.size, channels: plane.channels, passes: Vec::new() }
    }

    /// The plane before the first pass, and after each.
    pub fn images(&self) -> impl Iterator<Item = PlaneLayout> {
        let sizes = std::iter::once(self.input).chain(self.passes.iter().map(|pass| pass.size));
        sizes.map(|size| PlaneLayout::tight(size, self.channels))
    }

    /// The plane after its last pass.
    pub fn result(&self) -> PlaneLayout {
        PlaneLayout::tight(self.passes.last().map_or(self.input, |pass| pass.size), self.channels)
    }

    /// Adds this plane's part of an operation that suits the frame.
    pub fn apply(&mut self, op: Op, subsampling: Subsampling) {
        let from = self.result().size;
        let size = match op {
            Op::Crop(region) => subsampling.of(region.size),
            Op::Resize(size) | Op::Shrink(size) => subsampling.of(size),
            Op::Rotate90 | Op::Rotate270 => Size::new(from.height, from.width),
            _ => from,
        };
        let (last_x, last_y) = (from.width as i32 - 1, from.height as i32 - 1);
        let moved = |origin, right, down| Work::Rearrange(Rearrangement { origin, right, down, invert: 0 });
        let mut work = match op {
            Op::Crop(region) => {
                let Subsampling([across, down]) = subsampling;
                moved([(region.x >> across) as i32, (region.y >> down) as i32], [1, 0], [0, 1])
            }
            Op::HFlip => moved([last_x, 0], [-1, 0], [0, 1]),
            Op::VFlip => moved([0, last_y], [1, 0], [0, -1]),
            Op::Rotate90 => moved([0, last_y], [0, -1], [1, 0]),
            Op::Rotate180 => moved([last_x, last_y], [-1, 0], [0, -1]),
            Op::Rotate270 => moved([last_x, 0], [0, 1], [-1, 0]),
            Op::Negate => Work::Rearrange(Rearrangement { invert: 0x00ff_ffff, ..Rearrangement::NONE }),
            Op::Resize(_) => {
                Work::Resize { columns: taps(from.width, size.width), rows: taps(from.height, size.height) }
            }
            Op::Shrink(_) => area(from, size),
            Op::Blur3 => Work::Blur { side: 3 },
            Op::Blur5 => Work::Blur { side: 5 },
        };
        if let (Some(Pass { work: Work::Rearrange(first), .. }), Work::Rearrange(next)) =
            (self.passes.last(), &mut work)
        {
            *next = first.then(*next);
            self.passes.pop();
        }
        self.passes.push(Pass { work, size });
    }

    /// Resizes the plane, unless it has this size. Chroma needs that for another subsampling, and after a
    /// quarter turn of 4:2:2.
    pub fn fit(&mut self, size: Size) {
        if self.result().size != size {
            self.apply(Op::Resize(size), Subsampling::NONE);
        }
    }
}

/// Input samples to an output sample. It is not `from / to`, whose last bit can differ from OpenCV's and so
/// tip a weight.
fn scale(from: u32, to: u32) -> f64 {
    1.0 / (f64::from(to) / f64::from(from))
}

/// Where each of `to` samples falls among `from`, with pixel centres aligned.
fn taps(from: u32, to: u32) -> Vec<Tap> {
    let scale = scale(from, to);
    let index = |position: f64| position.clamp(0.0, f64::from(from - 1)) as u16;
    let tap = |i: u32| {
        let position = scale * (f64::from(i) + 0.5) - 0.5;
        let low = position.floor();
        Tap {
            low: index(low),
            high: index(low + 1.0),
            weight: ((position - low) * 256.0).round_ties_even() as u32,
        }
    };
    (0..to).map(tap).collect()
}

/// The area filter, for a plane that grows along neither axis.
fn area(from: Size, to: Size) -> Work {
    let axes = [(from.width, to.width), (from.height, to.height)];
    // OpenCV judges by the rounded scale, so it takes a few whole ones, such as 93, for fractions.
    let is_whole = axes.iter().all(|&(from, to)| scale(from, to).fract() == 0.0);
    let [columns, rows] = axes.map(|(from, to)| {
        let whole = |i, n| Cover { first: i * n, last: (i + 1) * n - 1, head: 1.0, body: 1.0, tail: 1.0 };
        (0..to).map(|i| if is_whole { whole(i, from / to) } else { cover(i, from, to) }).collect()
    });
    let (width, height) = (from.width / to.width, from.height / to.height);
    let block = Block { width, height, share: 1.0 / (width * height) as f32 };
    Work::Area { columns, rows, block: if is_whole { block } else { Block::NONE } }
}

/// The part of `from` samples that the `i`th of `to` covers.
fn cover(i: u32, from: u32, to: u32) -> Cover {
    /// OpenCV leaves out a sample of which no more than this is covered.
    const SLIVER: f64 = 1e-3;
    let (scale, len) = (scale(from, to), f64::from(from));
    let (start, end) = (f64::from(i) * scale, f64::from(i) * scale + scale);
    let covered = |sample: u32| end.min(f64::from(sample + 1)) - start.max(f64::from(sample));
    let (mut first, mut last) = (start as u32, (end as u32).min(from - 1));
    first += u32::from(covered(first) <= SLIVER);
    last -= u32::from(covered(last) <= SLIVER);
    let weight = |share: f64| (share / scale.min(len - start)) as f32;
    Cover { first, last, head: weight(covered(first)), body: weight(1.0), tail: weight(covered(last)) }
}
