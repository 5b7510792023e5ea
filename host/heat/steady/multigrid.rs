//! The plate's hierarchy of grids, and its V-cycle.

use super::direct::Cholesky;
use super::solver::Equations;
use super::workspace::{Arena, Workspace};
use crate::Result;
use gpu::heat::steady::coarsen::{Project, Weigh};
use gpu::heat::steady::cycle::{self, Prolong, Restrict};
use gpu::heat::steady::krylov::{Curvature, Residual, System, Vectors};
use gpu::heat::steady::{Array, Grid, Level, Tally};

/// Coarsening stops at a grid that factorises in this many multiplications: 70 x 70 cells.
const DIRECT_COST: usize = 12_500_000;

/// The arrays of a solver. The caller writes the finest conductances and anchors, and the load.
pub struct Arrays {
    pub system: System,
    levels: Vec<Level>,
}

impl Arrays {
    pub fn new(arena: &mut Arena, grid: Grid) -> Self {
        let levels = levels(arena, grid);
        let (load, solution, direction) = (arena.field(grid), arena.field(grid), arena.field(grid));
        Self { system: System { level: levels[0], load, solution, direction }, levels }
    }
}

/// Lays out the levels, finest first.
fn levels(arena: &mut Arena, mut grid: Grid) -> Vec<Level> {
    fn coarse_only<T>(arena: &mut Arena, grid: Grid, coarse: bool) -> Array<T> {
        if coarse { arena.field(grid) } else { Array(std::ptr::null_mut()) }
    }
    let mut levels = Vec::new();
    loop {
        let coarse = !levels.is_empty();
        levels.push(Level {
            grid,
            east: arena.field(grid),
            south: arena.field(grid),
            south_east: coarse_only(arena, grid, coarse),
            south_west: coarse_only(arena, grid, coarse),
            anchor: arena.field(grid),
            inverse: arena.field(grid),
            residual: arena.field(grid),
            correction: arena.field(grid),
            weights: coarse_only(arena, grid, coarse),
        });
        if Cholesky::cost(grid) <= DIRECT_COST {
            return levels;
        }
        grid = grid.coarser();
    }
}

/// A system, and the coarser levels that approximate its inverse.
pub struct Multigrid {
    system: System,
    levels: Vec<Level>,
    coarsest: Cholesky,
}

impl Multigrid {
    /// Derives the coarser levels from the finest one's conductances and anchors.
    ///
    /// # Safety
    /// The arrays were laid out in this workspace.
    pub unsafe fn new(workspace: &mut Workspace, Arrays { system, levels }: Arrays) -> Result<Self> {
        for (depth, &[fine, coarse]) in levels.array_windows().enumerate() {
            // SAFETY: each level has all its arrays, but for those that five points do not use.
            unsafe {
                if depth == 0 {
                    workspace.run(Weigh::<false> { fine, coarse })?;
                    workspace.run(Project::<false> { fine, coarse })?;
                } else {
                    workspace.run(Weigh::<true> { fine, coarse })?;
                    workspace.run(Project::<true> { fine, coarse })?;
                }
            }
        }
        let coarsest = Cholesky::new(workspace, levels[levels.len() - 1], levels.len() > 1)?;
        Ok(Self { system, levels, coarsest })
    }

    /// Turns the finest level's residual into its correction.
    ///
    /// # Safety
    /// The workspace is the one that this was made in.
    unsafe fn cycle(&self, workspace: &mut Workspace) -> Result<()> {
        let pairs = || self.levels.array_windows().enumerate();
        for (depth, &[level, coarse]) in pairs() {
            // SAFETY: as in `new`.
            unsafe {
                if depth == 0 {
                    workspace.run(cycle::FirstBlack { level })?;
                    workspace.run(cycle::Red { level })?;
                    workspace.run(Restrict::<false> { fine: level, coarse })?;
                } else {
                    workspace.run(cycle::FirstAcross { level })?;
                    workspace.run(cycle::FirstDown { level })?;
                    workspace.run(cycle::FirstCorner { level })?;
                    workspace.run(cycle::Centre { level })?;
                    workspace.run(Restrict::<true> { fine: level, coarse })?;
                }
            }
        }
        self.coarsest.solve(workspace)?;
        for (depth, &[level, coarse]) in pairs().rev() {
            // SAFETY: as in `new`.
            unsafe {
                workspace.run(Prolong { fine: level, coarse })?;
                if depth == 0 {
                    workspace.run(cycle::Red { level })?;
                    workspace.run(cycle::Black { level })?;
                } else {
                    workspace.run(cycle::Centre { level })?;
                    workspace.run(cycle::Corner { level })?;
                    workspace.run(cycle::Down { level })?;
                    workspace.run(cycle::Across { level })?;
                }
            }
        }
        Ok(())
    }
}

impl Equations for Multigrid {
    fn vectors(&self) -> Vectors {
        self.system.vectors()
    }

    unsafe fn correct(&self, workspace: &mut Workspace) -> Result<Tally> {
        // SAFETY: the caller vouches for the workspace.
        unsafe {
            workspace
                .run(Residual { system: self.system })
                .and_then(|peak| self.cycle(workspace).map(|()| peak))
        }
    }

    unsafe fn curvature(&self, workspace: &mut Workspace) -> Result<Tally> {
        // SAFETY: as above.
        unsafe { workspace.run(Curvature { system: self.system }) }
    }
}
