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
    /// For each cell, the `band` entries before the diagonal, and one over the diagonal.
    rows: Vec<f64>,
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
        let entry = |row: usize, column: usize| row * (band + 1) + band - (row - column);

        let (mut rows, mut cells) = (vec![0.0; count * (band + 1)], vec![0; count]);
        let anchor = workspace.download(level.anchor, grid.elements())?;
        for (x, y) in positions() {
            let n = number(x, y);
            cells[n] = grid.index(x, y) as usize;
            rows[entry(n, n)] = anchor[cells[n]];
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
                rows[entry(a, a)] += conductance;
                rows[entry(b, b)] += conductance;
                rows[entry(a.max(b), a.min(b))] -= conductance;
            }
        }
        factorise(&mut rows, band, if nine { LEAST_PIVOT } else { f64::EPSILON });
        Ok(Self { level, rows, band, cells })
    }

    /// `correction = A^-1 residual`.
    pub fn solve(&self, workspace: &mut Workspace) -> Result<()> {
        let mut values = workspace.download(self.level.residual, self.level.grid.elements())?;
        let padding = std::iter::repeat_n(0.0, self.band);
        let mut x: Vec<f64> = padding.chain(self.cells.iter().map(|&i| values[i].into())).collect();
        substitute(&self.rows, self.band, &mut x);
        for (&i, &x) in self.cells.iter().zip(&x[self.band..]) {
            values[i] = x as f32;
        }
        workspace.upload(self.level.correction, &values)
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn factorise(rows: &mut [f64], band: usize, least_pivot: f64) {
    for n in 0..rows.len() / (band + 1) {
        let (earlier, row) = rows[..(n + 1) * (band + 1)].split_at_mut(n * (band + 1));
        for (k, other) in (0..band).rev().zip(earlier.chunks_exact(band + 1).rev()).rev() {
            row[k] = (row[k] - dot(&row[..k], &other[band - k..band])) * other[band];
        }
        let pivot = (row[band] - dot(&row[..band], &row[..band])).abs().max(least_pivot * row[band]);
        row[band] = if row[band] > 0.0 { pivot.sqrt().recip() } else { 0.0 };
    }
}

/// Solves in place. `x` starts with `band` zeros.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn substitute(rows: &[f64], band: usize, x: &mut [f64]) {
    for (n, row) in rows.chunks_exact(band + 1).enumerate() {
        x[n + band] = (x[n + band] - dot(&row[..band], &x[n..n + band])) * row[band];
    }
    for (n, row) in rows.chunks_exact(band + 1).enumerate().rev() {
        x[n + band] *= row[band];
        let solved = x[n + band];
        x[n..n + band].iter_mut().zip(row).for_each(|(x, entry)| *x -= entry * solved);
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
