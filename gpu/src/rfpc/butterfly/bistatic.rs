//! Finds what a smooth target adds to its tile's profile, when the echo comes back to another place than it
//! left.
//!
//! The trip to the tile's centre is solved exactly. With the receiver where that echo arrives, a target's two
//! ranges exceed the centre's by dt and dr, which [`sight`](super::sight) finds. In flight the receiver goes on
//! while the wave covers those, so that the path exceeds the centre's by
//!
//! ```text
//! s (1 + k + k^2 + q s),    s = dt + dr
//! ```
//!
//! Here k is the slope of Rr in the path, which is the receiver's range rate over c, and q is half its second
//! derivative. Each target has its own k, and the centre's q serves all.

use super::sight::{Beyond, Frame, Incidence, Leg, Look, Rough};
use super::term::{Grid, Sight, Staged, Term};
use super::{Node, Sampling};
use crate::math::{dot, fast_sqrt};
use crate::rfpc::pair::{PhaseCentre, Scatterer, Scene};
use crate::rfpc::precise::sqrt_and_rsqrt;
use crate::rfpc::trip::kind;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The two ranges of a node to the targets of one tile.
#[derive(Clone, Copy)]
struct Legs {
    outward: Leg,
    back: Leg,
    /// k is 1 / Rr times `closing_m` less the dot product of `slope` with the target's offset.
    closing_m: f32,
    slope: Vec3,
    /// q.
    curvature: f32,
}

impl Legs {
    /// The legs to a centre, and the length of the first.
    #[inline(always)]
    fn new(apc: &PhaseCentre, centre: DVec3) -> (Self, f64) {
        let reception = &apc.reception;
        let trip = reception.trip(apc.position, centre);
        let ((arrival, slope), bend) = match reception.kind {
            kind::IN_FLIGHT => (reception.arrival(trip.outward_m + trip.back_m), reception.arrival[2]),
            _ => ((reception.receiver.position, DVec3::ZERO), DVec3::ZERO),
        };
        let ray = centre - arrival;
        let (back_m, per_m) = sqrt_and_rsqrt(ray.length_squared());
        let closing_m = -ray.dot(slope);
        let across = slope.length_squared() - (closing_m * per_m) * (closing_m * per_m);
        let legs = Self {
            outward: Leg::new(centre - apc.position, trip.outward_m),
            back: Leg::new(ray, back_m),
            closing_m: closing_m as f32,
            slope: slope.as_vec3(),
            curvature: ((0.5 * across - ray.dot(bend)) * per_m) as f32,
        };
        (legs, trip.outward_m)
    }

    /// A target's two ranges and its half path, each less the centre's, and the falloff of its field. Unless the
    /// receiver `FLIES` on, k and q must be 0.
    #[inline(always)]
    fn beyond<const FLIES: bool>(&self, scene: &Scene, target: &Staged) -> ([Beyond; 3], f32) {
        let outward = self.outward.beyond(target.offset, &target.offset_f32);
        let back = self.back.beyond(target.offset, &target.offset_f32);
        // Both additions keep what they round away, as in Knuth's two-sum and Dekker's.
        let sum = outward.estimate + back.estimate;
        let of_back = sum - outward.estimate;
        let rounded = (outward.estimate - (sum - of_back)) + (back.estimate - of_back);
        let k = (self.closing_m - dot(self.slope, Vec3::from_slice(&target.offset_f32))) * back.per_m;
        let flown = sum * self.curvature.mul_add(sum, k.mul_add(k, k));
        let path = if FLIES { sum + flown } else { sum };
        let rounded = if FLIES { rounded + (flown - (path - sum)) } else { rounded };
        let correction = (outward.correction + back.correction) + rounded;
        let unit_m = scene.physics.unit_range_m;
        let half = Beyond { estimate: 0.5 * path, correction: 0.5 * correction, per_m: 0.0 };
        ([outward, back, half], (unit_m * outward.per_m) * (unit_m * back.per_m))
    }
}

/// A node with one antenna that flies on while its pulse is away. `BEAM` is as for [`Look`].
#[derive(Clone, Copy)]
pub struct InFlight<const BEAM: u32> {
    legs: Legs,
    look: Look<BEAM>,
    grid: Grid,
}

impl<const BEAM: u32> Sight for InFlight<BEAM> {
    type Target = Staged;
    const IS_MONOSTATIC: bool = false;

    #[inline(always)]
    fn new(
        scene: &Scene,
        sampling: &Sampling,
        [frame, _]: &[Frame; 2],
        node: &Node,
        apc: &PhaseCentre,
    ) -> Self {
        let (legs, outward_m) = Legs::new(apc, frame.centre);
        let look = Look::new(&scene.physics.beam, frame, &apc.pose(0), outward_m);
        Self { legs, look, grid: Grid::new(sampling, frame, node, |point| apc.range_m(point)) }
    }

    #[inline(always)]
    fn stage(scene: &Scene, [frame, _]: &[Frame; 2], target: &Scatterer, index: u32) -> Staged {
        Staged::new(scene, frame, target, index)
    }

    #[inline(always)]
    fn term(&self, scene: &Scene, target: &Staged) -> Term {
        let ([outward, _, half], falloff) = self.legs.beyond::<true>(scene, target);
        let level = self.look.level(
            &scene.physics.beam,
            scene.patterns,
            Vec3::from_slice(&target.offset_f32),
            outward,
        );
        let backscatter = self.look.backscatter(&target.incidence, target.normal, outward);
        self.grid.term(half, target.turns, backscatter * scene.physics.by_law(falloff * level))
    }
}

/// A target as two antennas see it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct StagedTwice {
    sent: Staged,
    received: Incidence,
}

/// A node with two antennas. `BEAM` is as for [`Look`], and holds for both. `FLIES` allows either timing.
#[derive(Clone, Copy)]
pub struct Bistatic<const BEAM: u32, const FLIES: bool = true> {
    legs: Legs,
    /// From the receiver as the pulse leaves, which is where it looks from.
    rough: Rough,
    looks: [Look<BEAM>; 2],
    grid: Grid,
}

/// The same for stop-and-go timing alone, with fewer instructions.
pub type StopAndGo<const BEAM: u32> = Bistatic<BEAM, false>;

impl<const BEAM: u32, const FLIES: bool> Sight for Bistatic<BEAM, FLIES> {
    type Target = StagedTwice;
    const IS_MONOSTATIC: bool = false;

    #[inline(always)]
    fn new(scene: &Scene, sampling: &Sampling, frames: &[Frame; 2], node: &Node, apc: &PhaseCentre) -> Self {
        let ((legs, outward_m), receiver) = (Legs::new(apc, frames[0].centre), &apc.reception.receiver);
        let ray = frames[0].centre - receiver.position;
        let range_m = sqrt_and_rsqrt(ray.length_squared()).0;
        let looks = [
            Look::new(&scene.physics.beam, &frames[0], &apc.pose(0), outward_m),
            Look::new(&scene.physics.receiver, &frames[1], receiver, range_m),
        ];
        let grid = Grid::new(sampling, &frames[0], node, |point| apc.range_m(point));
        Self { legs, rough: Rough::new(ray, range_m), looks, grid }
    }

    #[inline(always)]
    fn stage(scene: &Scene, frames: &[Frame; 2], target: &Scatterer, index: u32) -> StagedTwice {
        let received = Incidence::new(scene, &frames[1], target, target.weight);
        StagedTwice { sent: Staged::new(scene, &frames[0], target, index), received }
    }

    #[inline(always)]
    fn term(&self, scene: &Scene, StagedTwice { sent, received }: &StagedTwice) -> Term {
        let (physics, offset) = (scene.physics, Vec3::from_slice(&sent.offset_f32));
        let ([outward, back, half], falloff) = self.legs.beyond::<FLIES>(scene, sent);
        let back = if FLIES { self.rough.beyond(&sent.offset_f32) } else { back };
        let level = self.looks[0].field(&physics.beam, scene.patterns, offset, outward)
            * self.looks[1].field(&physics.receiver, scene.patterns, offset, back);
        // The geometric mean. Both have the target's weight, and the first has the sign that it was staged with.
        let of_sending = self.looks[0].backscatter(&sent.incidence, sent.normal, outward);
        let of_receiving = self.looks[1].backscatter(received, sent.normal, back);
        let backscatter = fast_sqrt(of_sending.abs()).copysign(of_sending) * fast_sqrt(of_receiving);
        self.grid.term(half, sent.turns, backscatter * physics.by_law(falloff * level))
    }
}
