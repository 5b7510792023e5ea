//! The inner loop of the NUFFT, for `N` pulses side by side: one or two in a GPU thread, and a vector's worth
//! on the CPU. Each of those pulses is called a lane here.
//!
//! A target adds z w(j - x) to cell j of a pulse's range profile, where z is its term at the middle
//! frequency, x its range in cells and w the spreading kernel. With j and x counted from the bin's own cell,
//! x stays within a cell or two, and there w(j - x) is a polynomial in x with the coefficients `taps[j][m]`:
//!
//! ```text
//! profile[j] += sum over m of  taps[j][m] (sum over the bin's targets of  z x^m)
//! ```
//!
//! So a bin sums only the moments z x^m, in registers, and they are turned into cells once.
//!
//! The range needs no square root. Let C be the bin's centre, e the target's offset from it, and D the
//! pulse's offset from the subaperture's origin. With Rc the range of C, Taylor's series gives
//!
//! ```text
//! s = R^2 - Rc^2 = (|C + e|^2 - |C|^2) - 2 D.e,    R = Rc + s / (2 Rc) - s^2 / (8 Rc^3)
//! ```
//!
//! The bracket is the same for every pulse, so a pair costs five multiply-adds in f64. The amplitude is found
//! in f32, and is NaN where f32 cannot decide. A lane whose sums turn to NaN, or which does not trust its
//! [`Gains`], adds the bin again in f64.

use super::backscatter::TERMS;
use super::bins::{Bins, Centre};
use super::gains::{Gains, Offset};
use super::pair::{PhaseCentre, Physics, Scatterer, Scene};
use super::precise::{remainder, rsqrt, sqrt_and_rsqrt, ROUND};
use crate::math::{fast_phasor, fixed_turns, horner, FIXED_POINT};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use glam::DVec3;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The moments that a bin sums. More would allow deeper bins, but each costs a pair two multiply-adds. The
/// host finds the depth of a bin from this number and the tolerance.
pub const MOMENTS: usize = 10;
/// The cells that a bin adds to on either side of its own. They cover half the spreading kernel's width, 4.3
/// cells, from a target up to 1.7 cells away.
pub const SIDE_TAPS: usize = 5;
/// All the cells that it adds to.
pub const TAPS: usize = 2 * SIDE_TAPS + 1;

/// How bins become range profiles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spreading {
    /// The bins.
    pub bins: Bins,
    /// Cells of a profile in a metre of range.
    pub cells_per_m: f64,
    /// `taps[j][m]` is the coefficient of x^m in w(j - x). For -j the odd ones change sign.
    pub taps: [[f32; MOMENTS]; SIDE_TAPS + 1],
    /// A profile repeats after this many cells, a power of two.
    pub period: u32,
    /// The cells that are stored for each profile.
    pub cell_count: u32,
    /// The most targets in one f32 sum. A bin with more is added as several partial sums.
    pub sum_len: u32,
    /// A target's range within its bin is read from its unwrapped phase, in 2^-32 turns. That phase is
    /// shifted right by this much to fit 32 bits.
    pub range_shift: u32,
    /// The metres of range in one unit of the shifted phase.
    pub m_per_unit: f32,
    /// 1 if amplitudes in f32 would break the tolerance, so that every pair needs f64.
    pub all_f64: u32,
    /// A range in f32 that is this near to an end of the gate may truly be on its other side.
    pub gate_doubt_m: f32,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

impl Spreading {
    /// The first of a profile's stored cells that a bin adds to, if it lies so many cells beyond the reference.
    #[inline(always)]
    fn cell(&self, column: &Column, cells: f64) -> u32 {
        let cell = ((cells + ROUND).to_bits() as u32).wrapping_sub(column.first_cell as u32);
        (cell & (self.period - 1)).min(self.cell_count - TAPS as u32)
    }
}

/// Where one range profile lies. It belongs to a pulse, or to a strip at a node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Column {
    /// The range that has no phase.
    pub reference_m: f64,
    /// The stored cells start [`SIDE_TAPS`] before this one, counted from the reference.
    pub first_cell: i32,
    /// Multiplies amplitudes before they are rounded to integers, on the GPU.
    pub scale: f32,
}

/// A target relative to the centre of its bin, with everything that is the same for all pulses.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Staged {
    offset: DVec3,
    /// The square of its distance from the subaperture's origin, less the centre's.
    distance_m2: f64,
    normal: [f32; 3],
    /// The centre's distance times `cosine`, less the target's distance times the cosine of its incidence.
    /// All are as seen from the subaperture's origin.
    cosine_gap_m: f32,
    /// The cosine of incidence about which `polynomial` is expanded.
    cosine: f32,
    phase: u32,
    /// The backscatter's polynomial, times the target's weight.
    polynomial: [f32; TERMS],
    padding: u32,
}

impl Staged {
    /// Stages a target. `place` is its index in the sorted order.
    #[inline(always)]
    pub fn new(scene: &Scene, bins: &Bins, centre: &Centre, target: &Scatterer, place: u32) -> Self {
        let ray = target.position - bins.subaperture.origin;
        let facing = -ray.dot(target.normal);
        let (_, segment) = scene.segment(target, ray, rsqrt(ray.length_squared()));
        // Every other target gets half a turn more and the opposite sign, so that the bias of `fast_phasor`
        // cancels.
        let weight = if place.is_multiple_of(2) { target.weight } else { -target.weight };
        Self {
            offset: ray - centre.ray,
            distance_m2: (ray - centre.ray).dot(ray + centre.ray) - centre.excess_m2,
            normal: target.normal.as_vec3().to_array(),
            cosine_gap_m: centre.distance_m.mul_add(segment.cosine as f64, -facing) as f32,
            cosine: segment.cosine,
            phase: target.phase.wrapping_add(place << 31),
            polynomial: from_fn(|i| segment.polynomial[i] * weight),
            padding: 0,
        }
    }

    /// Its place from another target of its bin.
    #[inline(always)]
    pub fn offset_from(&self, bins: &Bins, first: &Self) -> Offset {
        Offset::new(bins, self.offset - first.offset)
    }
}

/// `N` pulses, with an array for each number so that the CPU can load it as a vector.
#[derive(Clone, Copy)]
pub struct Pulses<const N: usize> {
    /// The gradient of s in the target's offset. It is -2 D, where D is the pulse's offset from the origin.
    gradient: [[f64; N]; 3],
    /// D in f32.
    offset: [[f32; N]; 3],
}

impl<const N: usize> Pulses<N> {
    /// The pulses that `apc` gives for each lane.
    #[inline(always)]
    pub fn new<'a>(bins: &Bins, apc: impl Fn(usize) -> &'a PhaseCentre) -> Self {
        let mut pulses = Self { gradient: [[0.0; N]; 3], offset: [[0.0; N]; 3] };
        for l in 0..N {
            for (i, &offset) in (apc(l).position - bins.subaperture.origin).to_array().iter().enumerate() {
                (pulses.gradient[i][l], pulses.offset[i][l]) = (-2.0 * offset, offset as f32);
            }
        }
        pulses
    }
}

/// How a bin is added at one pulse.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Mode {
    /// It is not added, because it is outside the range gate.
    Gated,
    /// By [`Bin::add`].
    F32,
    /// By [`Bin::add_in_f64`].
    F64,
}

/// `value + slope * x`, for each lane.
#[derive(Clone, Copy)]
struct Line<const N: usize> {
    value: [f32; N],
    slope: [f32; N],
}

impl<const N: usize> Line<N> {
    const ZERO: Self = Self { value: [0.0; N], slope: [0.0; N] };

    #[inline(always)]
    fn set(&mut self, l: usize, at: f32, value: f32, slope: f32) {
        (self.value[l], self.slope[l]) = (slope.mul_add(-at, value), slope);
    }

    #[inline(always)]
    fn at(&self, l: usize, x: f32) -> f32 {
        self.slope[l].mul_add(x, self.value[l])
    }
}

/// One bin's sums, for `N` pulses.
pub struct Bin<const N: usize> {
    /// The coefficients of the phase in turns, as a quadratic in s. The constant includes `FIXED_POINT`.
    phase: [[f64; N]; 3],
    /// This and the next three are linear functions of the shifted phase, which stands for the range R. This
    /// one is x, the range in cells from the bin's own cell.
    x_cells: Line<N>,
    /// R less the centre's distance from the subaperture's origin.
    beyond_r_m: Line<N>,
    /// 1 / R.
    per_m: Line<N>,
    /// The amplitude's factor for the range.
    falloff: Line<N>,
    /// The ends of the gate, measured from the range at which the shifted phase is 0.
    gate_m: [[f32; N]; 2],
    meets_gate: [bool; N],
    /// The first cell that the bin adds to.
    cell: [u32; N],
    mode: [Mode; N],
    re: [[f32; N]; MOMENTS],
    im: [[f32; N]; MOMENTS],
}

impl<const N: usize> Bin<N> {
    const EMPTY: Self = Self {
        phase: [[0.0; N]; 3],
        x_cells: Line::ZERO,
        beyond_r_m: Line::ZERO,
        per_m: Line::ZERO,
        falloff: Line::ZERO,
        gate_m: [[0.0; N]; 2],
        meets_gate: [false; N],
        cell: [0; N],
        mode: [Mode::F32; N],
        re: [[0.0; N]; MOMENTS],
        im: [[0.0; N]; MOMENTS],
    };

    /// An empty bin.
    #[inline(always)]
    pub fn new(
        scene: &Scene,
        spreading: &Spreading,
        pulses: &Pulses<N>,
        columns: &[Column; N],
        key: u32,
        centre: &Centre,
    ) -> Self {
        let physics = scene.physics;
        let mut bin = Self::EMPTY;
        let needs_f64 = key & spreading.bins.f64_bit != 0 || spreading.all_f64 == 1;
        let (reach_m, m_per_unit) = (spreading.bins.reach_m, spreading.m_per_unit);
        let units_per_turn = (1u64 << (32 - spreading.range_shift)) as f32;
        for (l, column) in columns.iter().enumerate() {
            let offset =
                -0.5 * DVec3::new(pulses.gradient[0][l], pulses.gradient[1][l], pulses.gradient[2][l]);
            let (range, per_m) = sqrt_and_rsqrt(centre.range_m2(offset));
            let beyond_reference = range - column.reference_m;

            // The host keeps bins small enough for the series of the range to stop at s^2.
            let (turns, linear) =
                (remainder(beyond_reference * physics.turns_per_m), 0.5 * physics.turns_per_m * per_m);
            bin.phase[0][l] = turns + FIXED_POINT;
            bin.phase[1][l] = linear;
            bin.phase[2][l] = -0.25 * linear * per_m * per_m;

            let cells = beyond_reference * spreading.cells_per_m;
            bin.cell[l] = spreading.cell(column, cells);

            let (at, per_m) = (turns as f32 * units_per_turn, per_m as f32);
            let falloff = physics.falloff(per_m);
            // The amplitude falls as R^-4 under the power law, and as R^-2 under the field law.
            let exponent = if physics.squared == 1 { -4.0 } else { -2.0 };
            bin.x_cells.set(l, at, remainder(cells) as f32, m_per_unit * spreading.cells_per_m as f32);
            bin.beyond_r_m.set(l, at, (range - centre.distance_m) as f32, m_per_unit);
            bin.per_m.set(l, at, per_m, -m_per_unit * per_m * per_m);
            bin.falloff.set(l, at, falloff, exponent * m_per_unit * per_m * falloff);

            let gated = (range + reach_m < physics.near_m) | (range - reach_m > physics.far_m);
            let inside = (range - reach_m > physics.near_m) & (range + reach_m < physics.far_m);
            bin.meets_gate[l] = !(gated | inside);
            bin.gate_m[0][l] = at.mul_add(m_per_unit, (physics.near_m - range) as f32);
            bin.gate_m[1][l] = at.mul_add(m_per_unit, (physics.far_m - range) as f32);
            let if_not_gated = if needs_f64 { Mode::F64 } else { Mode::F32 };
            bin.mode[l] = if gated { Mode::Gated } else { if_not_gated };
        }
        bin
    }

    /// Adds a target to every lane, in f32 but for its range. `GUARDED` must be set if the bin [meets the
    /// gate](Bin::meets_gate) or the gains [need a guard](Gains::guard), and changes nothing if not.
    #[inline(always)]
    pub fn add<const BEAM: u32, const GUARDED: bool>(
        &mut self,
        scene: &Scene,
        spreading: &Spreading,
        pulses: &Pulses<N>,
        gains: &mut Gains<BEAM, N>,
        target: &Staged,
        offset: &Offset,
    ) {
        let (mut phase, mut range, mut amplitudes) = ([0; N], [0; N], [0.0; N]);
        for l in 0..N {
            (phase[l], range[l]) = self.phase_and_range(l, spreading, pulses, target);
        }
        for l in 0..N {
            // `gap_m` is R times the difference between the polynomial's cosine and the true one. It is built
            // from small terms, so nothing large cancels in f32.
            let range = range[l] as f32;
            let mut gap_m = self.beyond_r_m.at(l, range).mul_add(target.cosine, target.cosine_gap_m);
            for i in 0..3 {
                gap_m = (-pulses.offset[i][l]).mul_add(target.normal[i], gap_m);
            }
            let mut amplitude =
                horner(gap_m * self.per_m.at(l, range), target.polynomial) * self.falloff.at(l, range);
            if GUARDED & self.meets_gate[l] {
                let range_m = range * spreading.m_per_unit;
                let inside_m = (range_m - self.gate_m[0][l]).min(self.gate_m[1][l] - range_m);
                let if_not_inside = if inside_m < -spreading.gate_doubt_m { 0.0 } else { f32::NAN };
                amplitude = if inside_m > spreading.gate_doubt_m { amplitude } else { if_not_inside };
            }
            amplitudes[l] = amplitude;
        }
        gains.apply::<GUARDED>(scene, offset, &mut amplitudes);
        for l in 0..N {
            self.accumulate(l, phase[l], range[l] as f32, amplitudes[l]);
        }
    }

    /// A target's phase in 2^-32 turns, and the shifted phase that stands for its range.
    #[inline(always)]
    fn phase_and_range(
        &self,
        l: usize,
        spreading: &Spreading,
        pulses: &Pulses<N>,
        target: &Staged,
    ) -> (u32, i32) {
        let (DVec3 { x, y, z }, gradient) = (target.offset, &pulses.gradient);
        let square = gradient[0][l]
            .mul_add(x, gradient[1][l].mul_add(y, gradient[2][l].mul_add(z, target.distance_m2)));
        let fixed =
            self.phase[2][l].mul_add(square, self.phase[1][l]).mul_add(square, self.phase[0][l]).to_bits();
        ((fixed as u32).wrapping_add(target.phase), (fixed >> (spreading.range_shift % 32)) as i32)
    }

    /// Adds z x^m to each of a lane's moments.
    #[inline(always)]
    fn accumulate(&mut self, l: usize, phase: u32, range: f32, amplitude: f32) {
        let x = self.x_cells.at(l, range);
        let (x2, z) = (x * x, fast_phasor(phase) * amplitude);
        let (x4, zx) = (x2 * x2, z * x);
        for (half, &power) in [1.0, x2, x4, x4 * x2, x4 * x4].iter().enumerate() {
            for (m, z) in &[(2 * half, z), (2 * half + 1, zx)] {
                self.re[*m][l] = z.re.mul_add(power, self.re[*m][l]);
                self.im[*m][l] = z.im.mul_add(power, self.im[*m][l]);
            }
        }
    }

    /// How a lane must add the bin. This becomes [`Mode::F64`] once f32 has proved too coarse.
    #[inline(always)]
    pub fn mode<const BEAM: u32>(&self, gains: &Gains<BEAM, N>, l: usize) -> Mode {
        if self.mode[l] == Mode::F32 && !(self.is_finite(l) && gains.is_trusted(l)) {
            Mode::F64
        } else {
            self.mode[l]
        }
    }

    /// Whether the gate may end within the bin, in any lane.
    #[inline(always)]
    pub fn meets_gate(&self) -> bool {
        (0..N).fold(false, |any, l| any | self.meets_gate[l])
    }

    /// Whether a lane's sums are finite.
    #[inline(always)]
    pub fn is_finite(&self, l: usize) -> bool {
        (self.re[0][l] + self.im[0][l]).is_finite()
    }

    /// The first of the stored cells that a lane adds to.
    #[inline(always)]
    pub fn first_cell(&self, l: usize) -> u32 {
        self.cell[l]
    }

    /// What the lanes add to their cells: the real and the imaginary parts of each tap.
    #[inline(always)]
    pub fn taps(&self, spreading: &Spreading) -> [[[f32; N]; 2]; TAPS] {
        let mut taps = [[[0.0; N]; 2]; TAPS];
        for (j, powers) in spreading.taps.iter().enumerate() {
            for (part, moments) in [&self.re, &self.im].iter().enumerate() {
                // The sums over the even and the odd moments.
                let mut sums = [[0.0; N]; 2];
                for m in (0..MOMENTS).rev() {
                    sums[m % 2] = from_fn(|l| powers[m].mul_add(moments[m][l], sums[m % 2][l]));
                }
                let [even, odd] = sums;
                taps[SIDE_TAPS - j][part] = from_fn(|l| even[l] - odd[l]);
                taps[SIDE_TAPS + j][part] = from_fn(|l| if j == 0 { even[l] } else { even[l] + odd[l] });
            }
        }
        taps
    }
}

impl Bin<1> {
    /// The bin of a single target, from its range and its amplitude. `place` is its index in the sorted order.
    #[inline(always)]
    pub fn of_pair(
        physics: &Physics,
        spreading: &Spreading,
        column: &Column,
        (phase, place): (u32, u32),
        (range, amplitude): (f64, f32),
    ) -> Self {
        let (mut bin, beyond_reference) = (Self::EMPTY, range - column.reference_m);
        let cells = beyond_reference * spreading.cells_per_m;
        (bin.cell[0], bin.x_cells.value[0]) = (spreading.cell(column, cells), remainder(cells) as f32);
        // The signs alternate as in `Staged::new`.
        let phase = fixed_turns(remainder(beyond_reference * physics.turns_per_m)).wrapping_add(phase);
        let amplitude = if place.is_multiple_of(2) { amplitude } else { -amplitude };
        bin.accumulate(0, phase.wrapping_add(place << 31), 0.0, amplitude);
        bin
    }

    /// Adds a target with its amplitude from [`Scene::range_and_amplitude`].
    #[inline(always)]
    pub fn add_in_f64(
        &mut self,
        scene: &Scene,
        spreading: &Spreading,
        apc: &PhaseCentre,
        centre: &Centre,
        target: &Scatterer,
        place: u32,
    ) {
        let (_, amplitude) = scene.range_and_amplitude(apc, target);
        if amplitude != 0.0 {
            let staged = Staged::new(scene, &spreading.bins, centre, target, place);
            let (phase, range) =
                self.phase_and_range(0, spreading, &Pulses::new(&spreading.bins, |_| apc), &staged);
            self.accumulate(
                0,
                phase,
                range as f32,
                if place.is_multiple_of(2) { amplitude } else { -amplitude },
            );
        }
    }
}
