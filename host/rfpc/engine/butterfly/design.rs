//! A region's butterflies as the backends read them, and where their profiles lie in memory.

use super::shape::Shape;
use glam::{DVec3, Vec3};
use gpu::rfpc::butterfly::level::Level;
use gpu::rfpc::butterfly::link::{Link, Links};
use gpu::rfpc::butterfly::merge::Weights;
use gpu::rfpc::butterfly::sift::Marks;
use gpu::rfpc::butterfly::{Indices, Node, Skeleton};
use gpu::rfpc::pair::Physics;
use num_complex::Complex32;

/// The butterflies that add one region to one stretch.
pub struct Design {
    pub shape: Shape,
    /// With the unit of amplitude that the nodes' units are in.
    pub physics: Physics,
    /// The region's targets, for which the shape's cost was found.
    pub target_count: usize,
    /// From the smallest tiles to the top.
    pub levels: Vec<LevelDesign>,
    /// In the order of their pulses.
    pub butterflies: Vec<Butterfly>,
}

/// What the tiles of a level have in common.
#[derive(Clone, Copy)]
pub struct LevelDesign {
    /// A tile whose box reaches farther than this from its centre is oversize.
    pub limit_m: Vec3,
    /// The greatest depth of a tile, in cells.
    pub most_depth: u32,
    /// The antenna's kind, as `Smooth` takes it.
    pub beam: u32,
    /// The cells of a typical tile's profile.
    pub mean_cells: f64,
}

/// One subaperture of level 0, with all its parts. Its arrays are in the order of the levels.
pub struct Butterfly {
    pub skeletons: Vec<Skeleton>,
    pub nodes: Vec<Node>,
    pub weights: Vec<Weights>,
    /// The skeletons of each level.
    pub levels: Vec<Indices>,
}

impl Butterfly {
    pub fn root(&self) -> &Skeleton {
        &self.skeletons[0]
    }

    /// The nodes of a level.
    pub fn nodes_of(&self, level: usize) -> Indices {
        let skeletons = &self.skeletons[self.levels[level].range()];
        Indices { start: skeletons[0].nodes.start, end: skeletons[skeletons.len() - 1].nodes.end }
    }

    /// The memory of its arrays.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.skeletons[..]) + size_of_val(&self.nodes[..]) + size_of_val(&self.weights[..])
    }

    /// The skeletons below the top level, which come first.
    pub fn interpolating(&self) -> &[Skeleton] {
        &self.skeletons[..self.levels[self.levels.len() - 1].start as usize]
    }
}

/// Where a butterfly keeps the profiles of some top tiles, and of all the tiles beneath them.
pub struct Layout {
    pub levels: Vec<Links>,
    pub marks: Marks,
    /// The words of all the skeletons' marks.
    pub mark_words: usize,
}

impl Layout {
    /// `tiles` has the tiles at each level, and `targets` their targets.
    pub fn new(
        design: &Design,
        butterfly: &Butterfly,
        origin: DVec3,
        tiles: &[Indices],
        targets: Indices,
    ) -> Self {
        let level = |index: usize| {
            let (nodes, next) =
                (butterfly.nodes_of(index), butterfly.nodes_of((index + 1).min(tiles.len() - 1)));
            let (skeletons, most_depth) = (butterfly.levels[index], design.levels[index].most_depth);
            let level =
                Level { origin, tiles: tiles[index], skeletons, nodes, index: index as u32, most_depth };
            Links { level, nodes: Indices { start: nodes.start, end: next.end } }
        };
        let marks = Marks::covering(targets, butterfly.levels[tiles.len() - 1].count());
        Self {
            levels: (0..tiles.len()).map(level).collect(),
            marks,
            mark_words: marks.words() * (butterfly.skeletons.len() + marks.top_count as usize),
        }
    }

    /// The samples of two arrays, in which the even and the odd levels take turns.
    pub fn profile_lens(&self, with_top: bool) -> [usize; 2] {
        let levels = &self.levels[..self.levels.len() - usize::from(!with_top)];
        [0, 1].map(|odd| levels.iter().skip(odd).step_by(2).map(|links| links.level.len()).max().unwrap_or(0))
    }

    /// The most links of one level.
    pub fn link_count(&self) -> usize {
        self.levels.iter().map(Links::count).max().unwrap_or(0)
    }

    pub fn bytes(&self, with_top: bool) -> usize {
        let samples: usize = self.profile_lens(with_top).iter().sum();
        samples * size_of::<Complex32>()
            + self.link_count() * size_of::<Link>()
            + self.mark_words * size_of::<u32>()
    }
}
