//! The coarsest level, solved exactly by banded Cholesky on the host.
//!
//! A few thousand cells cost less this way than the launches of the levels that they replace, and
//! whatever is still thin at that size needs no coarser grid to represent it.

use super::workspace::Workspace;
use crate::Result;
use gpu::heat::steady::{Grid, Level};

/// The least pivot, over its diagonal. Interpolation can make two coarse cells stand for the same
/// thing, and the pivot of the second is then rounding noise.
const LEAST_PIVOT: f64 = 1e-9;

/// `L` with `L L' = A`. Cells are numbered along the shorter side first.
pub struct Cholesky {
    level: Level,
    /// For each cell, one over the diagonal and the `band` entries below it. `band` columns of
    /// zeros follow, so that no loop tests for the end.
    columns: Vec<f64>,
    band: usize,
    /// Each cell's index on the grid.
    cells: Vec<usize>,
}

impl Cholesky {
    /// The multiplications in a factorisation, roughly.
    pub fn cost(grid: Grid) -> usize {
        (grid.width * grid.height * (grid.width.min(grid.height) + 1).pow(2) / 2) as usize
    }

    /// `nine` says whether the level has slanting conductances.
    pub fn new(workspace: &Workspace, level: Level, nine: bool) -> Result<Self> {
        let grid = level.grid;
        let short = grid.width.min(grid.height);
        let steps = if grid.width == short { [1, short] } else { [short, 1] };
        let (count, band) = ((grid.width * grid.height) as usize, short as usize + 1);
        let number = |x: isize, y: isize| (x * steps[0] + y * steps[1]) as usize;
        let positions = || (0..grid.height).flat_map(|y| (0..grid.width).map(move |x| (x, y)));
        let entry = |row: usize, column: usize| column * (band + 1) + (row - column);

        let (mut columns, mut cells) = (vec![0.0; (count + band) * (band + 1)], vec![0; count]);
        let anchor = workspace.download(level.anchor, grid.elements())?;
        for (x, y) in positions() {
            let n = number(x, y);
            cells[n] = grid.index(x, y) as usize;
            columns[entry(n, n)] = anchor[cells[n]];
        }
        let links =
            [(level.east, 1, 0), (level.south, 0, 1), (level.south_east, 1, 1), (level.south_west, -1, 1)];
        for &(array, dx, dy) in &links[..if nine { 4 } else { 2 }] {
            let conductances = workspace.download(array, grid.elements())?;
            for (x, y) in
                positions().filter(|(x, y)| (0..grid.width).contains(&(x + dx)) && y + dy < grid.height)
            {
                let (a, b) = (number(x, y), number(x + dx, y + dy));
                let conductance = f64::from(conductances[cells[a]]);
                columns[entry(a, a)] += conductance;
                columns[entry(b, b)] += conductance;
                columns[entry(a.max(b), a.min(b))] -= conductance;
            }
        }
        factorise(&mut columns, band, if nine { LEAST_PIVOT } else { f64::EPSILON });
        Ok(Self { level, columns, band, cells })
    }

    /// `correction = A^-1 residual`.
    pub fn solve(&self, workspace: &mut Workspace) -> Result<()> {
        let mut values = workspace.download(self.level.residual, self.level.grid.elements())?;
        let padding = std::iter::repeat_n(0.0, self.band);
        let mut x: Vec<f64> = self.cells.iter().map(|&i| values[i].into()).chain(padding).collect();
        substitute(&self.columns, self.band, &mut x);
        for (&i, &x) in self.cells.iter().zip(&x) {
            values[i] = x as f32;
        }
        workspace.upload(self.level.correction, &values)
    }
}

/// Each column, once finished, is taken from those after it. Unlike dot products along rows, those
/// updates do not wait for each other.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn factorise(columns: &mut [f64], band: usize, least_pivot: f64) {
    let diagonals: Vec<f64> = columns.iter().step_by(band + 1).copied().collect();
    for (n, &diagonal) in diagonals[..diagonals.len() - band].iter().enumerate() {
        let (column, later) = columns[n * (band + 1)..].split_at_mut(band + 1);
        let pivot = column[0].abs().max(least_pivot * diagonal);
        let inverse = if diagonal > 0.0 { pivot.sqrt().recip() } else { 0.0 };
        for entry in &mut *column {
            *entry *= inverse;
        }
        column[0] = inverse;
        for k in 1..band + 1 {
            subtract(&mut later[(k - 1) * (band + 1)..], column[k], &column[k..]);
        }
    }
}

/// Solves in place. `x` ends with `band` zeros.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn substitute(columns: &[f64], band: usize, x: &mut [f64]) {
    let (count, column) = (x.len() - band, |n: usize| &columns[n * (band + 1)..][..band + 1]);
    for n in 0..count {
        x[n] *= column(n)[0];
        let solved = x[n];
        subtract(&mut x[n + 1..], solved, &column(n)[1..]);
    }
    for n in (0..count).rev() {
        x[n] = (x[n] - dot(&column(n)[1..], &x[n + 1..][..band])) * column(n)[0];
    }
}

#[inline(always)]
fn subtract(from: &mut [f64], factor: f64, terms: &[f64]) {
    for (from, term) in from.iter_mut().zip(terms) {
        *from -= factor * term;
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7])) + rest
}
