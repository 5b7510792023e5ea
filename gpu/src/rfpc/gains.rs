//! The antenna's gain for the targets of one partial sum of a bin, at `N` pulses side by side, with no
//! arithmetic in f64 for each pair.
//!
//! Each lane takes a [bearing](super::antenna::Bearing) to the sum's first target, and the others are offsets
//! from that one. The bin's centre would not do, because a bin can be far wider in elevation than its targets
//! are.
//!
//! A target near a null has a large relative error, but it is also weak. So the doubts of guarded levels are
//! judged together, weighted by the amplitudes a, as the error of a pulse is. A lane trusts a sum if, over
//! that one and the trusted sums just before it,
//!
//! ```text
//! sum of (a doubt)^2  <=  most_doubt^2  sum of a^2
//! ```

use super::antenna::{kind, Level};
use super::bins::Bins;
use super::pair::{PhaseCentre, Scene};
use crate::math::{dot, fast_recip, fast_rsqrt};
use bytemuck::{cast, Pod, Zeroable};
use core::array::from_fn;
use glam::{DVec3, Mat3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Amplitudes are at most about 1. They are multiplied by this before they are squared, so that f32 can hold
/// the square of one as weak as 1e-33.
const BEFORE_SQUARING: f32 = 1e15;

/// `K` numbers for each lane, with an array for each number so that the CPU can load it as a vector.
#[derive(Clone, Copy)]
struct Lanes<T, const K: usize, const N: usize>([[T; N]; K]);

impl<T: Pod, const K: usize, const N: usize> Lanes<T, K, N> {
    #[inline(always)]
    fn zeroed() -> Self {
        Self([[T::zeroed(); N]; K])
    }

    #[inline(always)]
    fn set<V: Pod>(&mut self, l: usize, value: V) {
        for (numbers, &number) in self.0.iter_mut().zip(&cast::<V, [T; K]>(value)) {
            numbers[l] = number;
        }
    }

    #[inline(always)]
    fn get<V: Pod>(&self, l: usize) -> V {
        cast::<[T; K], V>(from_fn(|i| self.0[i][l]))
    }
}

/// A target's place from the first of its sum, in the subaperture's frame. A bin is long along the track and
/// thin across it, and in that frame the rounding of its length stays out of its width.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Offset {
    vector: Vec3,
    /// The sum of the sizes of its components.
    pub size_m: f32,
}

impl Offset {
    /// The offset that is `difference` in the task's axes.
    #[inline(always)]
    pub fn new(bins: &Bins, difference: DVec3) -> Self {
        let vector = product(cast(bins.subaperture.frame), difference).as_vec3();
        Self { vector, size_m: vector.abs().element_sum() }
    }
}

/// Where the antenna is at `N` pulses, and how it is turned.
pub struct Poses<const N: usize> {
    position: Lanes<f64, 3, N>,
    /// The rows of [`PhaseCentre::to_antenna`].
    to_antenna: Lanes<f64, 9, N>,
}

impl<const N: usize> Poses<N> {
    /// The poses that `apc` gives for each lane.
    #[inline(always)]
    pub fn new<'a>(apc: impl Fn(usize) -> &'a PhaseCentre) -> Self {
        let mut poses = Self { position: Lanes::zeroed(), to_antenna: Lanes::zeroed() };
        for l in 0..N {
            let apc = apc(l);
            poses.position.set(l, apc.position);
            poses.to_antenna.set(l, apc.to_antenna.transpose());
        }
        poses
    }
}

/// The gains of one sum after another, for an antenna of the [`kind`] `BEAM`.
pub struct Gains<const BEAM: u32, const N: usize> {
    /// The rows of the matrix that takes an [`Offset`] into the antenna's axes.
    to_antenna: Lanes<f32, 9, N>,
    bearings: Lanes<f32, 10, N>,
    /// A target whose [`Offset::size_m`] is below this needs no guard.
    clear_m: [f32; N],
    guarded: [bool; N],
    /// The right side of the test of trust less the left, in a unit of its own.
    margin: [f32; N],
}

impl<const BEAM: u32, const N: usize> Gains<BEAM, N> {
    /// Gains at these poses.
    #[inline(always)]
    pub fn new(bins: &Bins, poses: &Poses<N>) -> Self {
        let (to_antenna, bearings) = (Lanes::zeroed(), Lanes::zeroed());
        let mut gains =
            Self { to_antenna, bearings, clear_m: [0.0; N], guarded: [false; N], margin: [0.0; N] };
        gains.turn(bins, poses);
        gains
    }

    /// Finds what depends on the poses alone. Doing that again changes nothing, but frees registers until
    /// then.
    #[inline(always)]
    pub fn turn(&mut self, bins: &Bins, poses: &Poses<N>) {
        for l in 0..N {
            let column = |i| product(poses.to_antenna.get(l), bins.subaperture.frame.col(i)).as_vec3();
            self.to_antenna.set(l, Mat3::from_cols(column(0), column(1), column(2)).transpose());
        }
    }

    /// Starts a sum whose first target is at this position.
    #[inline(always)]
    pub fn start(&mut self, scene: &Scene, poses: &Poses<N>, first: DVec3) {
        for l in 0..N {
            let ray = product(poses.to_antenna.get(l), first - poses.position.get::<DVec3>(l));
            let bearing = scene.physics.beam.bearing::<BEAM>(ray);
            self.bearings.set(l, bearing);
            // Axes that are not at right angles stretch an offset, by at most the matrix's longest column.
            let [x, y, z]: [Vec3; 3] = self.to_antenna.get(l);
            let squares = x * x + y * y + z * z;
            let per_stretch = fast_rsqrt(squares.x.max(squares.y).max(squares.z));
            self.clear_m[l] = scene.physics.beam.clear_radius::<BEAM>(scene.patterns, &bearing) * per_stretch;
        }
    }

    /// Decides which lanes must guard the next targets, whose [`Offset::size_m`] is at most this, and says
    /// whether any must. Each lane decides alone, so that its bits do not depend on its neighbours.
    #[inline(always)]
    pub fn guard(&mut self, size_m: f32) -> bool {
        self.guarded = from_fn(|l| size_m >= self.clear_m[l]);
        (0..N).fold(false, |any, l| any | self.guarded[l])
    }

    /// Multiplies a target's amplitudes by its gains. `GUARDED` must be set if any lane
    /// [must guard](Gains::guard), and changes nothing if not.
    #[inline(always)]
    pub fn apply<const GUARDED: bool>(&mut self, scene: &Scene, offset: &Offset, amplitudes: &mut [f32; N]) {
        if BEAM == kind::NONE {
            return;
        }
        let (beam, vector) = (&scene.physics.beam, offset.vector);
        for (l, amplitude) in amplitudes.iter_mut().enumerate() {
            let ([x, y, z], bearing) = (self.to_antenna.get::<[Vec3; 3]>(l), self.bearings.get(l));
            let seen = Vec3::new(dot(x, vector), dot(y, vector), dot(z, vector));
            if GUARDED && self.guarded[l] {
                let size = |row: Vec3| dot(row.abs(), vector.abs());
                let sizes = Vec3::new(size(x), size(y), size(z));
                let Level { value, doubt } =
                    beam.guarded_level_near::<BEAM>(scene.patterns, &bearing, seen, sizes);
                *amplitude *= scene.physics.by_law(value);
                let (weight, share) = (*amplitude * BEFORE_SQUARING, doubt * fast_recip(beam.most_doubt));
                self.margin[l] = (weight * weight).mul_add(share.mul_add(-share, 1.0), self.margin[l]);
            } else {
                *amplitude *= scene.physics.by_law(beam.level_near::<BEAM>(scene.patterns, &bearing, seen));
            }
        }
    }

    /// Ends a lane's sum. Unless its result in f32 was `used`, its amplitudes say nothing about the pulse.
    #[inline(always)]
    pub fn finish(&mut self, l: usize, used: bool) {
        self.margin[l] = if used { self.margin[l] } else { 0.0 };
    }

    /// Whether a lane's gains in f32 were accurate enough for this sum.
    #[inline(always)]
    pub fn is_trusted(&self, l: usize) -> bool {
        BEAM == kind::NONE || self.margin[l] >= 0.0
    }
}

/// The product of a matrix, given by its rows, and a vector.
#[inline(always)]
fn product([x, y, z]: [DVec3; 3], v: DVec3) -> DVec3 {
    let dot = |row: DVec3| row.x.mul_add(v.x, row.y.mul_add(v.y, row.z * v.z));
    DVec3::new(dot(x), dot(y), dot(z))
}
