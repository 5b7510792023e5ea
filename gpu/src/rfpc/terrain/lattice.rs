//! A square lattice on the map, between whose nodes smooth functions are interpolated.
//!
//! Exact geodesy is too slow to do for every scatterer, so the host does it at the nodes. Take a square with
//! the values a and b at its southern corners, and c and d at its northern ones. At the fractions (s, t) of
//! the way from a to b and from a to c,
//!
//! ```text
//! value = a + (b - a) s + (c - a) t + (a - b - c + d) s t
//! ```

use super::integer;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, UVec2};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The module's formula for one square.
#[derive(Clone, Copy)]
pub struct Bilinear {
    value: f64,
    rise: DVec2,
    twist: f64,
}

impl Bilinear {
    /// The surface through a, b, c and d.
    #[inline(always)]
    pub fn through([a, b, c, d]: [f64; 4]) -> Self {
        Self { value: a, rise: DVec2::new(b - a, c - a), twist: (d - c) - (b - a) }
    }

    /// The value at the fractions (s, t), and its gradient per side of the square.
    #[inline(always)]
    pub fn at(&self, DVec2 { x: s, y: t }: DVec2) -> (f64, DVec2) {
        let slope = DVec2::new(self.twist.mul_add(t, self.rise.x), self.twist.mul_add(s, self.rise.y));
        (slope.y.mul_add(t, self.rise.x.mul_add(s, self.value)), slope)
    }
}

/// Nodes at whole multiples of a step in map coordinates. Their values are kept row by row from the south.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lattice {
    /// The south-west node, in steps from the origin.
    pub first: DVec2,
    /// The reciprocal of the step, which is a power of two.
    pub steps_per_m: f64,
    /// The count of nodes along x and along y. Each is at least 2.
    pub size: UVec2,
}

impl Lattice {
    /// The square that holds a place, or the nearest square if it is off the lattice.
    #[inline(always)]
    pub fn square<const N: usize>(&self, values: &[[f64; N]], map: DVec2) -> Square<N> {
        let along = |metres: f64, first: f64, nodes: u32| {
            integer((metres * self.steps_per_m).floor() - first).min(i64::from(nodes) - 2).max(0) as u32
        };
        let (column, row) =
            (along(map.x, self.first.x, self.size.x), along(map.y, self.first.y, self.size.y));
        let (south, width) = ((row * self.size.x + column) as usize, self.size.x as usize);
        let (a, b, c, d) =
            (&values[south], &values[south + 1], &values[south + width], &values[south + width + 1]);
        let mut functions = [Bilinear::through([0.0; 4]); N];
        for i in 0..N {
            functions[i] = Bilinear::through([a[i], b[i], c[i], d[i]]);
        }
        let corner = self.first + UVec2::new(column, row).as_dvec2();
        Square { corner, steps_per_m: self.steps_per_m, functions }
    }
}

/// `N` functions over one square of a lattice.
#[derive(Clone, Copy)]
pub struct Square<const N: usize> {
    /// The south-west corner, in steps from the origin.
    corner: DVec2,
    pub(super) steps_per_m: f64,
    functions: [Bilinear; N],
}

impl<const N: usize> Square<N> {
    #[inline(always)]
    fn fractions(&self, map: DVec2) -> DVec2 {
        DVec2::new(
            map.x.mul_add(self.steps_per_m, -self.corner.x),
            map.y.mul_add(self.steps_per_m, -self.corner.y),
        )
    }

    /// Whether a place lies in it. If so, this is the square that [`Lattice::square`] gives for that place.
    #[inline(always)]
    pub fn contains(&self, map: DVec2) -> bool {
        // As integers, the numbers from 0 up to 1 come before all others, the negative ones included.
        let DVec2 { x: s, y: t } = self.fractions(map);
        (s.to_bits() < 1f64.to_bits()) & (t.to_bits() < 1f64.to_bits())
    }

    /// One function's value at a place, and its gradient per step. Outside the square it is extrapolated.
    #[inline(always)]
    pub fn at(&self, function: usize, map: DVec2) -> (f64, DVec2) {
        self.functions[function].at(self.fractions(map))
    }
}

impl Square<2> {
    /// The values of both functions.
    #[inline(always)]
    pub fn point(&self, map: DVec2) -> DVec2 {
        DVec2::new(self.at(0, map).0, self.at(1, map).0)
    }
}
