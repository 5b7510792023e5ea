//! The passes of conjugate gradients on `A x = load`, a cell of the finest level to a position.
//!
//! Only `x` and the sums need f64. The residual is taken afresh from `x` in every iteration, so
//! the rounding of the f32 vectors never builds up.

use super::{Array, Level, Pass, Tally};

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

macro_rules! passes {
    ($($(#[$doc:meta])* $name:ident $(($scalar:ident: $type:ty))?, $tallies:literal,
        |$system:ident, $i:ident| $body:block)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            /// The system.
            pub system: System,
            $(#[doc = "The factor."] pub $scalar: $type,)?
        }

        impl Pass for $name {
            const TALLIES: bool = $tallies;

            fn extent(&self) -> [isize; 2] {
                self.system.level.grid.extent()
            }

            #[inline(always)]
            unsafe fn at(&self, column: isize, row: isize) -> Tally {
                let ($system, $i) = (&self.system, self.system.level.grid.index(column, row));
                $(let $scalar = self.$scalar;)?
                $body
            }
        }
    )*};
}

passes! {
    /// `r = load - A x`. Tallies the peak of `|x|`.
    Residual, true, |system, i| {
        let (level, x) = (&system.level, system.solution);
        let (own, flow) = (x.get(i), level.apply::<false>(i, |dx, dy| x.get(i + level.grid.index(dx, dy))));
        level.residual.set(i, (system.load.get(i) - flow) as f32);
        Tally { sum: 0.0, peak: own.abs() }
    }

    /// Tallies `r . z`, and the peak of `|z|`.
    Align, true, |system, i| {
        let (r, z) = (f64::from(system.level.residual.get(i)), f64::from(system.level.correction.get(i)));
        Tally { sum: r * z, peak: z.abs() }
    }

    /// `p = z + beta p`.
    Turn(beta: f32), false, |system, i| {
        system.direction.set(i, system.level.correction.get(i) + beta * system.direction.get(i));
        Tally::NONE
    }

    /// Tallies `p . A p`.
    Curvature, true, |system, i| {
        let (level, p) = (&system.level, system.direction);
        let (own, east, south) = (p.get(i), p.get(i + 1), p.get(i + level.grid.stride));
        // As a sum of squares, in which nothing cancels.
        let energy = |conductance: f64, drop: f32| conductance * f64::from(drop) * f64::from(drop);
        let faces = energy(level.east.get(i).into(), own - east) + energy(level.south.get(i).into(), own - south);
        Tally { sum: faces + energy(level.anchor.get(i), own), peak: 0.0 }
    }

    /// `x += alpha p`.
    Advance(alpha: f64), false, |system, i| {
        system.solution.set(i, system.solution.get(i) + alpha * f64::from(system.direction.get(i)));
        Tally::NONE
    }
}
