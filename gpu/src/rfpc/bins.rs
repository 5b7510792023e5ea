//! Groups the targets whose ranges stay close together over a whole subaperture.
//!
//! From the middle of the subaperture, a target lies at a distance r in a direction u. By the law of cosines,
//! its range from a pulse at the offset D is
//!
//! ```text
//! R = sqrt(r^2 - 2 r D.u + D^2)
//! ```
//!
//! Targets with nearly the same r and u therefore have nearly the same range at every pulse. So a bin is a
//! box in r and in the three components of u. The farther the track extends along an axis, the more finely
//! that component is divided. A bin's four numbers are packed into a key, by which the targets are sorted.

use super::pair::{CardScene, Scatterer, Scene};
use super::sort::Entry;
use super::subaperture::{Polar, Subaperture};
use super::variation::Variation;
use crate::simt::{atomic_add_i64, ballot, launch_bounds, load_wide, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, shared_array, thread};
use glam::DVec3;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Threads in a block of [`echo_classify`].
pub const THREADS: u32 = 256;

/// The key of a target that a pass leaves out. It sorts last.
pub const LEFT_OUT: u32 = u32::MAX;

/// The values of [`Bins::pass`].
pub mod pass {
    /// Takes every target that may add to the echo during the subaperture.
    pub const ALL: u32 = 0;
    /// Takes the targets that can be interpolated, and marks the rest of [`ALL`] as pending.
    pub const SMOOTH: u32 = 1;
    /// Takes the targets that a [`SMOOTH`] pass marked as pending.
    pub const PENDING: u32 = 2;
    /// Takes every target that has any weight, all with one key, for spreading one pair at a time.
    pub const EVERY: u32 = 3;
}

/// One coordinate, divided into equal intervals. Some bits of a key hold the number of the interval.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// Where the first interval starts.
    pub low: f64,
    /// The width of an interval.
    pub width: f64,
    /// 1 / width, or 0 if there is one interval.
    pub per_width: f64,
    /// The number of intervals.
    pub count: u32,
    /// The lowest bit of the interval's number in a key.
    pub shift: u32,
    /// The bits of that number, before it is shifted.
    pub mask: u32,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

impl Axis {
    #[inline(always)]
    fn key(&self, x: f64) -> u32 {
        (((x - self.low) * self.per_width) as u32).min(self.count - 1) << self.shift
    }

    #[inline(always)]
    fn number(&self, key: u32) -> u32 {
        key >> self.shift & self.mask
    }

    /// The coordinate this many intervals from the start.
    #[inline(always)]
    pub fn at(&self, intervals: f64) -> f64 {
        intervals.mul_add(self.width, self.low)
    }
}

/// The centre of a bin or a strip. It need not be a point in space, because the middle of a box in the
/// components of u need not have length 1.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Centre {
    /// r u, from the subaperture's origin.
    pub ray: DVec3,
    /// The distance r.
    pub distance_m: f64,
    /// r^2 - |r u|^2, which is 0 for a real point.
    pub excess_m2: f64,
}

impl Centre {
    /// The square of its range from a pulse at this offset from the subaperture's origin.
    #[inline(always)]
    pub fn range_m2(&self, offset: DVec3) -> f64 {
        let DVec3 { x, y, z } = self.ray - offset;
        x.mul_add(x, y.mul_add(y, z.mul_add(z, self.excess_m2)))
    }
}

/// How targets are binned for one subaperture.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bins {
    /// The subaperture for which the bins hold.
    pub subaperture: Subaperture,
    /// The intervals of r, which have the lowest bits of a key.
    pub distance: Axis,
    /// The intervals of each component of u, in the subaperture's frame. The first has the highest bits.
    pub direction: [Axis; 3],
    /// At every pulse, a target's range is within this of the range of its bin's centre.
    pub reach_m: f64,
    /// 1 if each target is a bin of its own, as when the track is too long or too near for shared bins.
    pub one_per_target: u32,
    /// One of [`pass`].
    pub pass: u32,
    /// The bit that is set in the key of a target whose amplitude needs f64.
    pub f64_bit: u32,
    /// The bits of a key that need sorting.
    pub key_bits: u32,
    /// A strip is this many intervals of `direction[0]`, and the whole of the other axes.
    pub strip_len: u32,
    /// How many strips there are.
    pub strip_count: u32,
}

/// The numbers of targets that a pass finds.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct BinCounts {
    /// The targets that were given a bin.
    pub taken: u32,
    /// In a [`pass::SMOOTH`], the targets that are left pending. In other passes, those that need f64.
    pub hard: u32,
}

impl Bins {
    /// A target's key in this pass, or [`LEFT_OUT`]. A [`pass::SMOOTH`] writes `pending`, and a
    /// [`pass::PENDING`] reads it.
    #[inline(always)]
    pub fn classify(&self, scene: &Scene, target: &Scatterer, pending: &mut bool) -> u32 {
        if self.pass == pass::PENDING && !*pending {
            return LEFT_OUT;
        }
        if self.pass == pass::EVERY {
            return if target.weight == 0.0 { LEFT_OUT } else { 0 };
        }
        let polar = self.subaperture.polar(target.position);
        let Polar { distance_m: distance, direction, .. } = polar;
        let variation = self.subaperture.variation(scene, target, &polar);
        if self.pass == pass::SMOOTH {
            *pending = matches!(variation, Variation::Abrupt | Variation::NeedsF64);
        }
        if variation == Variation::Zero || (self.pass == pass::SMOOTH && *pending) {
            return LEFT_OUT;
        }
        let [first, second, third] = &self.direction;
        let flag = if variation == Variation::NeedsF64 { self.f64_bit } else { 0 };
        flag | first.key(direction.x)
            | second.key(direction.y)
            | third.key(direction.z)
            | self.distance.key(distance)
    }

    /// Whether a target with this key and this pending mark counts in [`BinCounts::hard`].
    #[inline(always)]
    pub fn is_hard(&self, key: u32, pending: bool) -> bool {
        if self.pass == pass::SMOOTH {
            pending
        } else {
            key != LEFT_OUT && key & self.f64_bit != 0
        }
    }

    /// The centre of a key's bin. `first` gives the position of the bin's first target, which is the centre
    /// if each target has its own bin.
    #[inline(always)]
    pub fn centre(&self, key: u32, first: impl FnOnce() -> DVec3) -> Centre {
        if self.one_per_target == 1 {
            let ray = first() - self.subaperture.origin;
            return Centre { ray, distance_m: ray.length_squared().sqrt(), excess_m2: 0.0 };
        }
        let middle = |axis: &Axis| axis.at(axis.number(key) as f64 + 0.5);
        let [first, second, third] = &self.direction;
        self.centre_at(middle(&self.distance), DVec3::new(middle(first), middle(second), middle(third)))
    }

    /// The strip that a key's bin lies in.
    #[inline(always)]
    pub fn strip(&self, key: u32) -> u32 {
        if self.strip_count == 1 {
            0
        } else {
            self.direction[0].number(key) / self.strip_len
        }
    }

    /// The centre of a strip.
    #[inline(always)]
    pub fn strip_centre(&self, strip: u32) -> Centre {
        let middle = |axis: &Axis| axis.at(0.5 * axis.count as f64);
        let [first, second, third] = &self.direction;
        let along = first.at((strip as f64 + 0.5) * self.strip_len as f64);
        self.centre_at(middle(&self.distance), DVec3::new(along, middle(second), middle(third)))
    }

    #[inline(always)]
    fn centre_at(&self, distance_m: f64, direction: DVec3) -> Centre {
        let ray = self.subaperture.frame * (direction * distance_m);
        Centre { ray, distance_m, excess_m2: distance_m.mul_add(distance_m, -ray.length_squared()) }
    }
}

/// Gives each target its key and counts them, a thread for each.
///
/// # Safety
/// `targets`, `pending` and `entries` have `count` elements. `bin_counts` starts at zero. In a
/// [`pass::PENDING`], a [`pass::SMOOTH`] has filled `pending`.
#[kernel]
pub unsafe fn echo_classify(
    scene: CardScene,
    bins: Bins,
    targets: *const Scatterer,
    count: u32,
    pending: *mut u8,
    entries: *mut Entry,
    bin_counts: *mut BinCounts,
) {
    launch_bounds::<THREADS, 4>();
    const WARPS: usize = (THREADS / WARP) as usize;
    let t = thread::thread_idx_x();
    let index = thread::block_idx_x() * THREADS + t;
    let (mut key, mut mark) = (LEFT_OUT, false);
    if index < count {
        mark = bins.pass == pass::PENDING && *pending.add(index as usize) == 1;
        let target = load_wide(targets.add(index as usize));
        key = bins.classify(&scene.get(), &target, &mut mark);
        *entries.add(index as usize) = Entry { key, index };
        if bins.pass == pass::SMOOTH {
            *pending.add(index as usize) = mark as u8;
        }
    }

    // The two counts are the halves of one 64-bit word, so a block needs one atomic addition.
    let of_warps = shared_array![i64; WARPS];
    let (taken, hard) = (ballot(key != LEFT_OUT), ballot(bins.is_hard(key, mark)));
    if t.is_multiple_of(WARP) {
        *of_warps.add((t / WARP) as usize) = taken.count_ones() as i64 | (hard.count_ones() as i64) << 32;
    }
    thread::sync_threads();
    if t == 0 {
        atomic_add_i64(bin_counts.cast(), (0..WARPS).map(|warp| *of_warps.add(warp)).sum());
    }
}
