//! The passes of conjugate gradients on `A x = load`, a cell of the finest level to a position.
//!
//! Only `x` and the sums need f64. The residual is taken afresh from `x` in every iteration, so
//! the rounding of the f32 vectors never builds up.

use super::{Array, Grid, Level, Pass, Tally};

/// The finest level, and the vectors on its grid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct System {
    /// `A`, with the residual `r` and the preconditioned residual `z`.
    pub level: Level,
    /// The heat that would enter each cell if all were at zero.
    pub load: Array<f64>,
    /// `x`.
    pub solution: Array<f64>,
    /// The direction of search, `p`.
    pub direction: Array<f32>,
}

/// The vectors alone, which is all that some passes need. A network has them too, on the grid of a list.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vectors {
    /// The grid of each.
    pub grid: Grid,
    /// `r`.
    pub residual: Array<f32>,
    /// `z`.
    pub correction: Array<f32>,
    /// `x`.
    pub solution: Array<f64>,
    /// `p`.
    pub direction: Array<f32>,
}

impl System {
    /// Its vectors.
    pub fn vectors(&self) -> Vectors {
        let (Level { grid, residual, correction, .. }, Self { solution, direction, .. }) =
            (self.level, *self);
        Vectors { grid, residual, correction, solution, direction }
    }
}

macro_rules! passes {
    ($($(#[$doc:meta])* $name:ident $(($scalar:ident: $type:ty))?, $tallies:literal,
        |$of:ident: $of_type:ty, $i:ident in $($grid:ident).+| $body:block)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            /// What it works on.
            pub $of: $of_type,
            $(#[doc = "The factor."] pub $scalar: $type,)?
        }

        impl Pass for $name {
            const TALLIES: bool = $tallies;

            fn extent(&self) -> [isize; 2] {
                self.$of.$($grid).+.extent()
            }

            #[inline(always)]
            unsafe fn at(&self, column: isize, row: isize) -> Tally {
                let ($of, $i) = (&self.$of, self.$of.$($grid).+.index(column, row));
                $(let $scalar = self.$scalar;)?
                $body
            }
        }
    )*};
}

passes! {
    /// `r = load - A x`. Tallies the peak of `|x|`.
    Residual, true, |system: System, i in level.grid| {
        let (level, x) = (&system.level, system.solution);
        let (own, flow) = (x.get(i), level.apply::<false>(i, |dx, dy| x.get(i + level.grid.index(dx, dy))));
        level.residual.set(i, (system.load.get(i) - flow) as f32);
        Tally { sum: 0.0, peak: own.abs() }
    }

    /// Tallies `r . z`, and the peak of `|z|`.
    Align, true, |vectors: Vectors, i in grid| {
        let (r, z) = (f64::from(vectors.residual.get(i)), f64::from(vectors.correction.get(i)));
        Tally { sum: r * z, peak: z.abs() }
    }

    /// `p = z + beta p`.
    Turn(beta: f32), false, |vectors: Vectors, i in grid| {
        vectors.direction.set(i, vectors.correction.get(i) + beta * vectors.direction.get(i));
        Tally::NONE
    }

    /// Tallies `p . A p`.
    Curvature, true, |system: System, i in level.grid| {
        let (level, p) = (&system.level, system.direction);
        let (own, east, south) = (p.get(i), p.get(i + 1), p.get(i + level.grid.stride));
        // As a sum of squares, in which nothing cancels.
        let energy = |conductance: f64, drop: f32| conductance * f64::from(drop) * f64::from(drop);
        let faces = energy(level.east.get(i).into(), own - east) + energy(level.south.get(i).into(), own - south);
        Tally { sum: faces + energy(level.anchor.get(i), own), peak: 0.0 }
    }

    /// `x += alpha p`.
    Advance(alpha: f64), false, |vectors: Vectors, i in grid| {
        vectors.solution.set(i, vectors.solution.get(i) + alpha * f64::from(vectors.direction.get(i)));
        Tally::NONE
    }
}
