//! Grids with a margin, and the network of conductances on one.

use core::ops::Add;

/// The address of element 0 of an array, on the card or on the host.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Array<T>(pub *mut T);

// SAFETY: it is only an address, and each use of it is unsafe.
unsafe impl<T> Send for Array<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Array<T> {}

impl<T: Copy> Array<T> {
    #[inline(always)]
    pub(super) unsafe fn get(self, index: isize) -> T {
        *self.0.offset(index)
    }

    #[inline(always)]
    pub(super) unsafe fn set(self, index: isize, value: T) {
        *self.0.offset(index) = value;
    }
}

/// Rows of cells. Two more cells on every side hold zero, so no stencil tests for an edge.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Grid {
    /// Columns.
    pub width: isize,
    /// Rows.
    pub height: isize,
    /// Elements from one row to the next. What lies between two rows is the margin of both.
    pub stride: isize,
}

impl Grid {
    /// A grid whose rows start on 32-byte sectors.
    pub fn new(width: usize, height: usize) -> Self {
        Self {
            width: width as isize,
            height: height as isize,
            stride: (width + 2).next_multiple_of(8) as isize,
        }
    }

    /// A list, cut into rows of one block each. The last row may reach beyond it.
    pub fn of_list(len: usize) -> Self {
        let width = super::THREADS as isize;
        Self { width, height: len.div_ceil(width as usize) as isize, stride: width }
    }

    /// The grid of this one's blocks of 2 x 2 cells.
    #[inline(always)]
    pub fn coarser(self) -> Self {
        Self::new((self.width as usize).div_ceil(2), (self.height as usize).div_ceil(2))
    }

    /// Elements of margin before the first row, and after the last.
    pub fn margin(self) -> usize {
        2 * self.stride as usize + 8
    }

    /// Elements in the rows.
    pub fn elements(self) -> usize {
        (self.height * self.stride) as usize
    }

    /// Columns and rows.
    #[inline(always)]
    pub fn extent(self) -> [isize; 2] {
        [self.width, self.height]
    }

    /// Where a cell is in an array; also the distance to the cell that far away.
    #[inline(always)]
    pub fn index(self, column: isize, row: isize) -> isize {
        row * self.stride + column
    }
}

/// How the two cells beside a block's corner cell take their values from the coarser grid.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Weights {
    /// For the next cell in the row: of this block's value, and of the next block's in the row.
    pub across: [f32; 2],
    /// For the next cell in the column: of this block's value, and of the next block's in the column.
    pub down: [f32; 2],
}

/// One grid of the hierarchy, with the operator `(A u)[i] = anchor[i] u[i] + sum of g (u[i] - u[j])`
/// over the neighbours `j` of a cell: four on the finest grid, and eight (`NINE` points) below it.
///
/// The diagonal is never stored. Rounded, it would leak heat from every cell, and next to a metal
/// more than the insulation lets through. Rounding a conductance `g` changes only that one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Level {
    /// The grid of every array here.
    pub grid: Grid,
    /// The conductance to the next column.
    pub east: Array<f32>,
    /// The conductance to the next row.
    pub south: Array<f32>,
    /// The conductance to the next row and column. The finest grid has none.
    pub south_east: Array<f32>,
    /// The conductance to the next row and the previous column. The finest grid has none.
    pub south_west: Array<f32>,
    /// The conductance to fixed temperatures.
    pub anchor: Array<f64>,
    /// One over the diagonal, for relaxation; zero in a cell that is joined to nothing.
    pub inverse: Array<f32>,
    /// What a cycle is given.
    pub residual: Array<f32>,
    /// What a cycle returns: roughly `A^-1 residual`.
    pub correction: Array<f32>,
    /// For the blocks of the next finer grid. The finest has none.
    pub weights: Array<Weights>,
}

/// The sum of `term(dx, dy)` over a cell's neighbours. It is written out, so that after inlining
/// every test of an offset is a constant. A term that is left out should be -0.0, which folds away.
#[inline(always)]
pub(super) fn around<const NINE: bool, T: Add<Output = T>>(term: impl Fn(isize, isize) -> T) -> T {
    let sides = (term(-1, 0) + term(1, 0)) + (term(0, -1) + term(0, 1));
    if NINE {
        sides + ((term(-1, -1) + term(1, 1)) + (term(1, -1) + term(-1, 1)))
    } else {
        sides
    }
}

impl Level {
    /// The conductance from cell `i` to its neighbour at `(dx, dy)`.
    #[inline(always)]
    pub(super) unsafe fn conductance<const NINE: bool>(&self, i: isize, dx: isize, dy: isize) -> f32 {
        // It is kept with whichever of the two comes first.
        let first = if dy < 0 || (dy == 0 && dx < 0) { i + self.grid.index(dx, dy) } else { i };
        match (dx, dy) {
            (_, 0) => self.east.get(first),
            (0, _) => self.south.get(first),
            _ if !NINE => -0.0,
            _ if dx == dy => self.south_east.get(first),
            _ => self.south_west.get(first),
        }
    }

    #[inline(always)]
    pub(super) unsafe fn diagonal<const NINE: bool>(&self, i: isize) -> f64 {
        self.anchor.get(i)
            + around::<NINE, _>(
                #[inline(always)]
                |dx, dy| f64::from(self.conductance::<NINE>(i, dx, dy)),
            )
    }

    /// `(A u)[i]`, where `u(dx, dy)` is the value that far from cell `i`.
    #[inline(always)]
    pub(super) unsafe fn apply<const NINE: bool>(&self, i: isize, u: impl Fn(isize, isize) -> f64) -> f64 {
        let own = u(0, 0);
        self.anchor.get(i) * own
            + around::<NINE, _>(
                #[inline(always)]
                |dx, dy| f64::from(self.conductance::<NINE>(i, dx, dy)) * (own - u(dx, dy)),
            )
    }
}
