//! Backprojection for a transmitter and a receiver in two places. The range R is then the half path,
//! (Rt + Rr) / 2, and each of the two is found from the tile's centre as the parent module has it.
//!
//! Under continuous timing the receiver moves on while the wave travels, so its place depends on the pixel.
//! The anchor has it where the centre's echo arrives. If it stayed there, a pixel's whole path would be longer
//! than the centre's by some D. As it moves at the velocity v, that becomes
//!
//! ```text
//! D / (1 + u.v / c)
//! ```
//!
//! where u is the unit vector from the receiver to the centre. What this leaves out is D v / c times the angle
//! that the tile subtends, which is a micrometre from orbit.

use super::{Anchor, Anchored, Geometry, Leg, PixelRange, Place, Reach, Rules, NEAREST_M};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// No pixel's half path differs from the centre's by more than this times its distance from the centre. It
/// allows for a receiver at a thousandth of the speed of light.
const STEEPEST: f64 = 1.001;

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
    /// have a sum that goes from -1 to 1 across the processed beam.
    pub sweeps: [DVec3; 2],
}

/// A tile's centre as both antennas see it.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct BistaticAnchor {
    /// It has the transmitter's leg, and the centre's half path.
    anchor: Anchor,
    back: Leg,
    /// The receiver's share of the place across the beam, as [`Anchor`] has the transmitter's.
    across: f32,
    across_per_m: Vec3,
    /// 1 / (2 (1 + u.v / c)).
    half: f32,
}

#[inline(always)]
pub(super) fn length_m(vector: DVec3) -> f64 {
    vector.length_squared().sqrt().max(NEAREST_M)
}

impl Geometry for BistaticGeometry {
    type Anchor = BistaticAnchor;

    #[inline(always)]
    fn anchor(&self, rules: &Rules, centre: DVec3, radius_m: f64) -> BistaticAnchor {
        self.stretched(rules, centre, radius_m, None).0
    }
}

impl BistaticGeometry {
    /// The anchor, and the rays from the two antennas to the centre. With a `stretch`, each pixel's half path
    /// differs from the reference by that share more.
    #[inline(always)]
    pub(super) fn stretched(
        &self,
        rules: &Rules,
        centre: DVec3,
        radius_m: f64,
        stretch: Option<f64>,
    ) -> (BistaticAnchor, [DVec3; 2]) {
        let outward = centre - self.transmitter;
        let outward_m = length_m(outward);
        // One step of Newton's method finds the arrival. From orbit it is right to a nanometre, even for a tile
        // whose echo comes a millisecond after the scene's.
        let guess = centre - self.receiver;
        let guess_m = length_m(guess);
        let later_m = (outward_m + guess_m - self.path_m) * guess_m / (guess_m + guess.dot(self.drift));
        let back = guess - (self.drift + self.bend_per_m * (0.5 * later_m)) * later_m;
        let back_m = length_m(back);
        let drift = self.drift + self.bend_per_m * later_m;

        let (per_outward, per_back) = (1.0 / outward_m, 1.0 / back_m);
        let across = [self.sweeps[0].dot(outward) * per_outward, self.sweeps[1].dot(back) * per_back];
        // Two unit vectors differ by at most twice the distance between the vectors over the sum of their
        // lengths (the inequality of Dunkl and Williams).
        let doubt = |sweep: DVec3, range_m: f64| {
            sweep.length_squared().sqrt() * 2.0 * radius_m / (2.0 * range_m - radius_m).max(radius_m)
        };
        let doubt = doubt(self.sweeps[0], outward_m) + doubt(self.sweeps[1], back_m);
        let (range_m, off_beam) = (0.5 * (outward_m + back_m), (across[0] + across[1]).abs());
        let in_beam = [off_beam - doubt <= 1.0, off_beam + doubt <= 1.0];
        let (reference_m, half) = match stretch {
            Some(stretch) => (self.reference_m - stretch * (range_m - self.reference_m), 0.5 + 0.5 * stretch),
            None => (self.reference_m, 0.5),
        };
        let anchor = BistaticAnchor {
            anchor: Anchor::new(
                rules,
                Leg::new(outward, per_outward),
                [range_m, reference_m],
                Reach::of(rules, range_m, STEEPEST * radius_m, in_beam),
                (across[0], self.sweeps[0] * per_outward),
            ),
            back: Leg::new(back, per_back),
            across: across[1] as f32,
            across_per_m: (self.sweeps[1] * per_back).as_vec3(),
            half: (half / (1.0 + back.dot(drift) * per_back)) as f32,
        };
        (anchor, [outward, back])
    }
}

impl Anchored for BistaticAnchor {
    #[inline(always)]
    fn reach(&self) -> Reach {
        self.anchor.reach
    }

    #[inline(always)]
    fn place<const WEIGHTED: bool>(&self, rules: &Rules, offset: Vec3) -> Place {
        self.shifted::<WEIGHTED>(rules, offset, |_| None)
    }
}

impl BistaticAnchor {
    /// A pixel's place, after any shift that follows from its ranges to the two antennas. That has a part in
    /// cells, which leaves the phase as it is, and a part in metres.
    #[inline(always)]
    pub(super) fn shifted<const WEIGHTED: bool>(
        &self,
        rules: &Rules,
        offset: Vec3,
        shift: impl Fn([PixelRange; 2]) -> Option<[f32; 2]>,
    ) -> Place {
        let (mut anchor, outward, back) = (self.anchor, self.anchor.leg.to(offset), self.back.to(offset));
        let across = outward.across(anchor.across_per_m, offset, anchor.across)
            + back.across(self.across_per_m, offset, self.across);
        let mut further_m = (outward.further_m + back.further_m) * self.half;
        if let Some([cells, metres]) = shift([outward, back]) {
            anchor.within_cell += cells;
            further_m += metres;
        }
        anchor.place_at::<WEIGHTED>(rules, further_m, across)
    }
}
