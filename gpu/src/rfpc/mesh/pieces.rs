//! Splits a patch into pieces, each of which has one fate: lit or not, and the same faces at every bounce.
//!
//! One ray cannot stand for a patch of many wavelengths that lies across the edge of a shadow or of a face. Split along
//! that edge, the patch has an exact echo, which changes smoothly as the edge moves over it.

use super::patch::Patch;
use super::shaft::Line;
use core::mem::MaybeUninit;
use glam::{Vec2, Vec3};

/// A piece of a piece is split again, up to so many times in all. That falls by one each time that the pieces of a patch
/// have met so many more surfaces. Both are choices, which keep a patch in a cavity from holding up a launch.
const GENERATIONS: u32 = 10;
const SURFACES_A_GENERATION: u32 = 100;
/// Each split adds two pieces, and the first may add the patch itself again.
const ROOM: usize = 2 * GENERATIONS as usize + 2;

/// What is still to be done with a piece.
#[derive(Clone, Copy)]
pub struct Work {
    /// The stages of its tracing that come before this one have been done for a larger piece.
    pub from: u32,
    /// How many splits have made it, or [`Work::DIFFUSE`].
    generation: u32,
}

impl Work {
    /// All the work of a patch that is not split.
    pub const WHOLE: Self = Self { from: 0, generation: 0 };
    /// The generation of a whole patch that has been split, and that still has its diffuse echo to give.
    const DIFFUSE: u32 = u32::MAX;

    /// Whether it may be split at a stage.
    #[inline(always)]
    pub fn may_split(&self, stage: u32) -> bool {
        self.generation < GENERATIONS && stage >= self.from
    }

    /// Whether it gives the paths of physical optics.
    #[inline(always)]
    pub fn is_specular(&self) -> bool {
        self.generation != Self::DIFFUSE
    }

    /// Whether it gives diffuse paths. Those come from the whole patch, so that its speckle stays where it is.
    #[inline(always)]
    pub fn is_diffuse(&self) -> bool {
        self.generation == 0 || self.generation == Self::DIFFUSE
    }
}

/// A triangle within a patch, with its corners as multiples of two of the patch's.
#[derive(Clone, Copy)]
struct Piece {
    corners: [Vec2; 3],
    work: Work,
}

const WHOLE: [Vec2; 3] = [Vec2::X, Vec2::Y, Vec2::NEG_ONE];

/// The pieces of a patch that wait to be traced.
pub struct Pieces {
    patch: Patch,
    stack: [MaybeUninit<Piece>; ROOM],
    len: u32,
    surfaces: u32,
}

impl Pieces {
    /// The whole patch.
    #[inline(always)]
    pub fn whole(patch: &Patch) -> Self {
        let mut pieces = Self { patch: *patch, stack: [MaybeUninit::uninit(); ROOM], len: 0, surfaces: 0 };
        pieces.push(WHOLE, Work::WHOLE);
        pieces
    }

    /// Whether any is left.
    #[inline(always)]
    pub fn are_left(&self) -> bool {
        self.len > 0
    }

    #[inline(always)]
    fn push(&mut self, corners: [Vec2; 3], work: Work) {
        self.stack[self.len as usize].write(Piece { corners, work });
        self.len += 1;
    }

    #[inline(always)]
    fn top(&self) -> Piece {
        // SAFETY: the entries below `len` have been written, and the index is checked.
        unsafe { self.stack[self.len as usize - 1].assume_init() }
    }

    /// The next piece, as a patch of its own whose ray goes through its centre.
    #[inline(always)]
    pub fn next(&self) -> (Patch, Work) {
        let (patch, Piece { corners: [a, b, c], work }) = (&self.patch, self.top());
        let (centre, spanned) =
            ((a + b + c) * (1.0 / 3.0), |Vec2 { x, y }| patch.corners[0] * x + patch.corners[1] * y);
        let is_spent =
            work.is_specular() && work.generation + self.surfaces / SURFACES_A_GENERATION >= GENERATIONS;
        let work = if is_spent { Work { generation: GENERATIONS, ..work } } else { work };
        let corners = [spanned(a - centre), spanned(b - centre)];
        (Patch { centre: patch.centre + spanned(centre).as_dvec3(), corners, aim: [0.0; 2], ..*patch }, work)
    }

    /// Ends the work on that piece, which has met so many surfaces. If a line cuts it, its three parts go on from that stage.
    #[inline(always)]
    pub fn finish(&mut self, (line, stage): (Line, u32), surfaces: u32, is_rough: bool) {
        let Piece { corners: [a, b, c], work } = self.top();
        (self.len, self.surfaces) = (self.len - 1, self.surfaces + surfaces);
        if !line.cuts() {
            return;
        }
        if is_rough && work.generation == 0 {
            self.push(WHOLE, Work { from: stage, generation: Work::DIFFUSE });
        }
        // The first corner is to be the one that is alone on its side.
        let Vec3 { x, y, z } = line.0;
        let ([a, b, c], [x, y, z]) = match ((x > 0.0) == (y > 0.0), (x > 0.0) == (z > 0.0)) {
            (true, _) => ([c, a, b], [z, x, y]),
            (_, true) => ([b, c, a], [y, z, x]),
            _ => ([a, b, c], [x, y, z]),
        };
        let (p, q, work) = (
            a + (b - a) * (x / (x - y)),
            a + (c - a) * (x / (x - z)),
            Work { from: stage, generation: work.generation + 1 },
        );
        for &corners @ [a, b, c] in &[[a, p, q], [p, b, c], [p, c, q]] {
            // A line through a corner leaves a part with no area.
            if (b - a).perp_dot(c - a) > 1e-6 {
                self.push(corners, work);
            }
        }
    }
}
