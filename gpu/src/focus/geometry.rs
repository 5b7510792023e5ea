//! Where a point lies in a pulse's range profile, in f64.
//!
//! With two antennas the range R is the half path, (Rt + Rr) / 2. Under continuous timing the receiver moves on while
//! the wave travels, so it is taken where the point's echo arrives.
//!
//! A Doppler shift looks to a chirp like a delay. With fc the centre frequency and K the chirp rate, a point whose half
//! path grows at the rate R' lies in the range profile at
//!
//! ```text
//! (R - Rref) (1 + stretch) + (R' - Rref') fc / K
//! ```
//!
//! This is CPHD's precise model, in which the stretch is aFDOP. At the frequency f, the second term also has the phase
//! of a range that is ((f - fc) / fc)^2 times as long. That is small, and its mean over the band stands for it.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// One antenna sends a pulse, and receives its echo in the same place.
pub const MONOSTATIC: u32 = 0;
/// The echo is received in another place.
pub const BISTATIC: u32 = 1;
/// That, and the echo is a chirp's whose range and Doppler are coupled.
pub const COUPLED: u32 = 2;

/// A floor on a range, which avoids dividing by zero for an antenna at the point.
const NEAREST_M: f64 = 1e-6;

/// The two antennas at one pulse. Time is counted in the metres that the wave has travelled.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BistaticGeometry {
    /// In metres.
    pub transmitter: DVec3,
    /// Where the receiver is when the wave has travelled `path_m`.
    pub receiver: DVec3,
    /// About the whole path of the scene's echo.
    pub path_m: f64,
    /// The receiver's velocity over c. It is zero under stop-and-go.
    pub drift: DVec3,
    /// The receiver's acceleration over c^2. It is zero under stop-and-go.
    pub bend_per_m: DVec3,
    /// The half path of cell 0 of the pulse's profile.
    pub reference_m: f64,
    /// The dot products of these with a pixel's unit directions, from the transmitter and from the receiver,
    /// have a sum that goes from -1 to 1 across the processed beam. They are zero if the pulse serves every direction.
    pub sweeps: [DVec3; 2],
}

/// The two antennas at one pulse, with their motion during it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CoupledGeometry {
    /// As they are for the pulse's centre.
    pub bistatic: BistaticGeometry,
    /// The reference's Doppler shift over the frequency.
    pub stretch: f64,
    /// The dot products of these with a pixel's unit directions, from the transmitter and from the receiver, have
    /// the sum R' fc / K.
    pub shears_m: [DVec3; 2],
    /// Rref' fc / K.
    pub reference_shift_m: f64,
    /// The mean of ((f - fc) / fc)^2, under the window.
    pub phase_share: f64,
}

/// All that backprojection knows of a pulse, apart from its samples.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pulse {
    /// Its antennas.
    pub geometry: CoupledGeometry,
    /// Its carrier's turns in a metre of range.
    pub turns_per_m: f64,
    /// Its profile's cells in a metre of range.
    pub cells_per_m: f64,
    /// The factor on all its samples.
    pub weight: f64,
}

/// How much later than the reference an echo arrives.
#[derive(Clone, Copy)]
pub struct Delay {
    /// As a place in the profile.
    pub cells: f64,
    /// As the carrier's phase.
    pub turns: f64,
}

impl core::ops::Sub for Delay {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { cells: self.cells - other.cells, turns: self.turns - other.turns }
    }
}

/// A point as a pulse sees it. Each pair is of the transmitter and the receiver.
#[derive(Clone, Copy)]
pub struct Sight {
    /// The unit vectors from the antennas to the point.
    pub directions: [DVec3; 2],
    /// Its distances from them.
    pub ranges_m: [f64; 2],
    /// The delay in metres grows by this much for each metre of either distance. It is near 1/2.
    pub share: f64,
    /// Where it lies in the pulse's profile.
    pub delay: Delay,
}

impl Sight {
    /// The half path.
    #[inline(always)]
    pub fn range_m(&self) -> f64 {
        0.5 * (self.ranges_m[0] + self.ranges_m[1])
    }

    /// The gradient of the delay in metres. For one antenna it is the line of sight.
    #[inline(always)]
    pub fn gradient(&self) -> DVec3 {
        (self.directions[0] + self.directions[1]) * self.share
    }

    /// The sum of the dot products of the two directions with two vectors.
    #[inline(always)]
    pub fn along(&self, vectors: &[DVec3; 2]) -> f64 {
        self.directions[0].dot(vectors[0]) + self.directions[1].dot(vectors[1])
    }
}

#[inline(always)]
fn length_m(vector: DVec3) -> f64 {
    vector.length_squared().sqrt().max(NEAREST_M)
}

impl Pulse {
    /// How the pulse sees a point. `kind` is that of the [`Rules`](super::Rules).
    #[inline(always)]
    pub fn sight(&self, kind: u32, point: DVec3) -> Sight {
        let CoupledGeometry { bistatic, stretch, shears_m, reference_shift_m, phase_share } = &self.geometry;
        let outward = point - bistatic.transmitter;
        let outward_m = length_m(outward);
        let (direction, delay_m) = (outward * (1.0 / outward_m), outward_m - bistatic.reference_m);
        let delay = Delay { cells: delay_m * self.cells_per_m, turns: delay_m * self.turns_per_m };
        let mut sight = Sight { directions: [direction; 2], ranges_m: [outward_m; 2], share: 0.5, delay };
        if kind == MONOSTATIC {
            return sight;
        }

        // One step of Newton's method finds the arrival. From orbit it is right to a nanometre, even for a point
        // whose echo comes a millisecond after the scene's.
        let guess = point - bistatic.receiver;
        let guess_m = length_m(guess);
        let later_m =
            (outward_m + guess_m - bistatic.path_m) * guess_m / (guess_m + guess.dot(bistatic.drift));
        let back = guess - (bistatic.drift + bistatic.bend_per_m * (0.5 * later_m)) * later_m;
        sight.ranges_m[1] = length_m(back);
        sight.directions[1] = back * (1.0 / sight.ranges_m[1]);
        // A path that is longer by D to a receiver that stands still is longer by D / (1 + u.v / c) to one that moves.
        let drift = bistatic.drift + bistatic.bend_per_m * later_m;
        sight.share = 0.5 * (1.0 + stretch) / (1.0 + sight.directions[1].dot(drift));

        let delay_m = (sight.range_m() - bistatic.reference_m) * (1.0 + stretch);
        let shift_m = sight.along(shears_m) - reference_shift_m;
        sight.delay = Delay {
            cells: (delay_m + shift_m) * self.cells_per_m,
            turns: (delay_m + shift_m * phase_share) * self.turns_per_m,
        };
        sight
    }
}
