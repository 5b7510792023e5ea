//! Jacobi sweeps on a plate small enough for all its tiles to be on the card at once.
//!
//! A launch costs as much as ten sweeps of such a plate, so here the tiles stay in registers for
//! thousands. Every `halo` sweeps each tile posts the cells that its neighbours need in a mailbox
//! in global memory, and collects its own halo.
//!
//! A letter is a cell and the number of its round in one 64-bit word, which arrives whole. So no
//! fence or flag is needed: a reader looks until the number is right. Rounds alternate between two
//! mailboxes. A tile cannot post round n + 2 before it has its neighbours' round n + 1, which they
//! post only after they have read round n, so no letter is overwritten unread.

use super::patch::{Patch, Place, Tiling, TILE_COLUMNS};
use super::{Quad, Row, Rules};
use crate::simt::{launch_bounds, load_relaxed, store_relaxed, WARP};
use cuda_std::kernel;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Rows that a warp holds.
pub const PATCH_ROWS: u32 = 6;
/// The most warps in a block.
pub const WARPS: u32 = 12;
/// The halo, and so the sweeps in a round.
pub const HALO: u32 = 8;
/// Letters in the two mailboxes for each cell of the plate.
pub const LETTERS_PER_CELL: usize = 2;

const ROWS: usize = PATCH_ROWS as usize;

/// `to` = `from` after `sweeps` sweeps of `0.25 * (((left + right) + up) + down)`.
///
/// Each cell has a weight and an offset, (0.25, -0) if it is free and (0, its temperature) if it is
/// held, so that one fused multiply-add is exact for both.
///
/// # Safety
/// - The launch is cooperative, and otherwise as for [`super::tiled::heat_sweep_tiled`].
/// - `mail` has `LETTERS_PER_CELL * pitch * height` letters, none of a round later than `round`.
///   The launch posts up to `sweeps / tiling.halo` further rounds.
#[kernel]
pub unsafe fn heat_sweep_resident(
    from: *const Quad,
    to: *mut Quad,
    rows: *const Row,
    mail: *mut u64,
    rules: Rules,
    tiling: Tiling,
    sweeps: u32,
    round: u32,
) {
    launch_bounds::<{ WARP * WARPS }, 1>();
    let place = Place::new(&rules, tiling, ROWS);
    let mut patch = Patch::<ROWS>::load(from, &rules, &place);
    let (mut weight, mut offset) = ([[0.0; 4]; ROWS], [[0.0; 4]; ROWS]);
    for r in 0..ROWS {
        for c in 0..4 {
            let held = place.held(&rules, rows, r, c);
            (weight[r][c], offset[r][c]) = held.map_or((0.25, -0.0), |temperature| (0.0, temperature));
        }
    }
    let route = Route::new(&rules, tiling, &place);

    let (mut left, mut round) = (sweeps, round);
    loop {
        let now = left.min(tiling.halo);
        let rule = |r: usize, c: usize, sum: f32, _| sum.mul_add(weight[r][c], offset[r][c]);
        // Unrolling by four saves a tenth of the instructions.
        for _ in 0..now / 4 {
            for _ in 0..4 {
                patch.sweep(rule);
            }
        }
        for _ in 0..now % 4 {
            patch.sweep(rule);
        }
        if left <= tiling.halo {
            break;
        }
        left -= tiling.halo;
        round += 1;
        route.exchange(&mut patch, mail, round);
    }
    patch.store(to, &rules, &place, 1.0);
}

/// Which rows of its patch a thread posts and collects, and where.
///
/// A mailbox is two planes, for the left and the right halves of quads, so that the lanes of a warp
/// touch adjacent words.
struct Route {
    posts: [bool; ROWS],
    collects: [bool; ROWS],
    /// The first row's place in a plane, the step to the next row, and a plane's size, in letters.
    first: u32,
    pitch: u32,
    plane: u32,
}

impl Route {
    #[inline(always)]
    fn new(rules: &Rules, tiling: Tiling, place: &Place) -> Self {
        let overlaps =
            |offset: u32, size: u32| (offset < 2 * tiling.halo) | (offset + 2 * tiling.halo >= size);
        let (mut posts, mut collects) = ([false; ROWS], [false; ROWS]);
        for r in 0..ROWS {
            let (x, y) = (place.x.first, place.y.first + r as u32);
            let shared = overlaps(x - place.x.tile, TILE_COLUMNS) | overlaps(y - place.y.tile, tiling.rows);
            posts[r] = place.owns(r) & shared;
            collects[r] = !place.owns(r) & (x < rules.width) & (y < rules.height);
        }
        let pitch = rules.pitch() / 2;
        Self { posts, collects, first: 2 * place.quad(rules, 0) as u32, pitch, plane: pitch * rules.height }
    }

    #[inline(always)]
    unsafe fn exchange(&self, patch: &mut Patch<ROWS>, mail: *mut u64, round: u32) {
        let mailbox = round % 2 * 2 * self.plane + self.first;
        let slot = |r: usize, half: usize| {
            mail.wrapping_add((mailbox + half as u32 * self.plane + r as u32 * self.pitch) as usize)
        };
        let letter = |cell: f32| u64::from(round) << 32 | u64::from(cell.to_bits());

        let mut letters = [[[0; 2]; 2]; ROWS];
        for r in 0..ROWS {
            for half in 0..2 {
                letters[r][half] = [letter(patch.cells[r][2 * half]), letter(patch.cells[r][2 * half + 1])];
                if self.posts[r] {
                    store_relaxed(slot(r, half), letters[r][half]);
                }
            }
        }
        loop {
            // All the loads are under way before any is looked at.
            for r in 0..ROWS {
                for half in 0..2 {
                    if self.collects[r] {
                        letters[r][half] = load_relaxed(slot(r, half));
                    }
                }
            }
            let mut stale = 0;
            for r in 0..ROWS {
                for c in 0..4 {
                    let letter = letters[r][c / 2][c % 2];
                    patch.cells[r][c] = f32::from_bits(letter as u32);
                    stale |= (letter >> 32) as u32 ^ round;
                }
            }
            if stale == 0 {
                return;
            }
        }
    }
}
