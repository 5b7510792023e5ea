//! Backprojection of a chirp's compressed echo, when the antennas move during the pulse.
//!
//! A Doppler shift looks to a chirp like a delay. With fc the centre frequency and K the chirp rate, a point whose half
//! path R grows at the rate R' lies in the range profile at
//!
//! ```text
//! (R - Rref) (1 + stretch) + (R' - Rref') fc / K
//! ```
//!
//! This is CPHD's precise model, in which the stretch is aFDOP. At the frequency f, the second term also has the phase
//! of a range that is ((f - fc) / fc)^2 times as long. That is small, and its mean over the band stands for it.

use super::bistatic::length_m;
use super::{Anchored, BistaticAnchor, BistaticGeometry, Geometry, Place, Reach, Rules};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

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

/// A tile's centre as such a pulse sees it.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct CoupledAnchor {
    bistatic: BistaticAnchor,
    /// For each antenna, its shear in cells over the centre's range, and the dot product of that with the ray there.
    shears: [(Vec3, f32); 2],
    reference_cells: f32,
    /// The parts of a shift of one cell, as [`BistaticAnchor::shifted`] takes them.
    parts: [f32; 2],
}

impl Geometry for CoupledGeometry {
    type Anchor = CoupledAnchor;

    #[inline(always)]
    fn anchor(&self, rules: &Rules, centre: DVec3, radius_m: f64) -> CoupledAnchor {
        let (bistatic, [outward, back]) =
            self.bistatic.stretched(rules, centre, radius_m, Some(self.stretch));
        let shear = |shear_m: DVec3, ray: DVec3| {
            let cells_per_m = shear_m * (rules.cells_per_m / length_m(ray));
            (cells_per_m.as_vec3(), cells_per_m.dot(ray) as f32)
        };
        CoupledAnchor {
            bistatic,
            shears: [shear(self.shears_m[0], outward), shear(self.shears_m[1], back)],
            reference_cells: (self.reference_shift_m * rules.cells_per_m) as f32,
            parts: [(1.0 - self.phase_share) as f32, (self.phase_share / rules.cells_per_m) as f32],
        }
    }
}

impl Anchored for CoupledAnchor {
    #[inline(always)]
    fn reach(&self) -> Reach {
        self.bistatic.reach()
    }

    #[inline(always)]
    fn place<const WEIGHTED: bool>(&self, rules: &Rules, offset: Vec3) -> Place {
        let [sending, receiving] = self.shears;
        self.bistatic.shifted::<WEIGHTED>(rules, offset, |[outward, back]| {
            let cells =
                outward.across(sending.0, offset, sending.1) + back.across(receiving.0, offset, receiving.1);
            Some(self.parts.map(|part| part * (cells - self.reference_cells)))
        })
    }
}
