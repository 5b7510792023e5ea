//! Finds where a beam must be split, so that each piece of it meets the same face all over.
//!
//! The shaft of a beam is the prism that its triangle sweeps, as far as the plane that its middle ray ends on. What the
//! beam meets changes only across a crease of the mesh that passes through the shaft, or across a line where a face
//! goes through the plane at either end. This is the beam tracing of Heckbert and Hanrahan (SIGGRAPH 1984).

use super::body::Body;
use super::bvh::{Ray, Triangle, NO_FACE};
use crate::math::{cross, dot, greater, lesser};
use glam::Vec3;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A line that takes less than this share of a triangle's height off it is not worth a cut. It is a choice.
const LEAST_SHARE: f32 = 1e-3;

/// A line across a beam's triangle, as the values at its corners of a linear function that is 0 there.
#[derive(Clone, Copy)]
pub struct Line(pub Vec3);

impl Line {
    /// No line.
    pub const NONE: Self = Self(Vec3::ZERO);

    /// Whether it has corners on both sides.
    #[inline(always)]
    pub fn cuts(&self) -> bool {
        let Vec3 { x, y, z } = self.0;
        lesser(lesser(x, y), z) < 0.0 && greater(greater(x, y), z) > 0.0
    }

    /// Where a triangle goes through a plane, if its centre is so high above that. Its corners are as in a
    /// [`Patch`](super::patch::Patch).
    #[inline(always)]
    pub fn through_plane(corners: [Vec3; 2], normal: Vec3, height_m: f32, touch_m: f32) -> Self {
        let [a, b] = [dot(corners[0], normal), dot(corners[1], normal)];
        let heights_m = Vec3::new(a, b, -(a + b)) + height_m;
        if Self(heights_m - 2.0 * touch_m).cuts() && Self(heights_m + 2.0 * touch_m).cuts() {
            Self(heights_m)
        } else {
            Self::NONE
        }
    }
}

/// What a ray stands for.
#[derive(Clone, Copy)]
pub struct Width {
    /// Two corners of the beam's triangle, from the ray's origin.
    pub corners: [Vec3; 2],
    /// Whether the beam may be split. If not, its ray speaks for all of it.
    pub may_split: bool,
}

impl Width {
    /// That of a ray that stands for itself.
    pub const NONE: Self = Self { corners: [Vec3::ZERO; 2], may_split: false };
}

impl Body<'_> {
    /// The face that stops a ray, as [`Tree::hit`](super::bvh::Tree::hit) gives it, and any line along which its beam must
    /// be split. `end` is the normal of the plane on which the ray ends if it meets no face.
    #[inline(always)]
    pub fn cast<const ANY: bool>(&self, ray: &Ray, width: Width, end: Vec3) -> (u32, Line) {
        let (face, far_m) = self.tree.hit::<ANY>(ray);
        if !width.may_split {
            return (face, Line::NONE);
        }
        let end = if face == NO_FACE { end } else { self.face(face).normal };
        (face, Shaft::line(self, &Ray { far_m, ..*ray }, width.corners, end))
    }
}

/// A point in a shaft's own terms.
#[derive(Clone, Copy)]
struct Place {
    /// The barycentric coordinates of its projection along the ray.
    weights: Vec3,
    /// How far it is beyond the plane where the shaft starts, and before that where it ends.
    depths_m: [f32; 2],
}

/// The shaft around a ray.
struct Shaft {
    origin: Vec3,
    /// The gradients of the first two weights.
    gradients: [Vec3; 2],
    /// The unit normals of its two planes, along the ray, and how far the second plane is from the origin.
    normals: [Vec3; 2],
    end_m: f32,
    /// A point counts as within it where each weight is above these.
    margins: Vec3,
    touch_m: f32,
}

impl Shaft {
    /// A line along which the beam around a ray must be split. The beam starts as a triangle with these corners about
    /// the ray's origin. It ends on a plane with this normal, which its ray meets at its `far_m`.
    #[inline(always)]
    fn line(body: &Body, ray: &Ray, [a, b]: [Vec3; 2], end: Vec3) -> Line {
        let (direction, touch_m, area) = (ray.direction, body.measure.touch_m, cross(a, b));
        let per_volume = 1.0 / dot(area, direction);
        let [x, y] = [cross(b, direction) * per_volume, cross(direction, a) * per_volume];
        let third = (x + y) * (-1.0 / 3.0);
        let margin = |gradient: Vec3| touch_m * dot(gradient, gradient).sqrt() + LEAST_SHARE;
        let start = area * (1.0 / dot(area, area).sqrt()) * if per_volume < 0.0 { -1.0 } else { 1.0 };
        let end = if dot(end, direction) < 0.0 { -end } else { end };
        let cosine = greater(dot(end, direction), 1e-3);
        let shaft = Self {
            origin: ray.origin,
            gradients: [x + third, y + third],
            normals: [start, end],
            end_m: lesser(ray.far_m, 1e20) * cosine,
            margins: Vec3::new(margin(x + third), margin(y + third), margin(third)),
            touch_m,
        };

        let reach = |a: f32, b: f32| greater(greater(a.abs(), b.abs()), (a + b).abs());
        let widths_m = Vec3::new(reach(a.x, b.x), reach(a.y, b.y), reach(a.z, b.z));
        let far_m = (shaft.end_m + reach(dot(a, end), dot(b, end)) + touch_m) / cosine;
        let mut line = Line::NONE;
        body.tree.visit_around(
            &Ray { far_m, ..*ray },
            widths_m,
            #[inline(always)]
            |triangle| {
                line = shaft.crossed_by(triangle);
                line.cuts()
            },
        );
        line
    }

    #[inline(always)]
    fn place(&self, offset: Vec3) -> Place {
        let [first, second] = [dot(offset, self.gradients[0]), dot(offset, self.gradients[1])];
        Place {
            weights: Vec3::new(first, second, -(first + second)) + 1.0 / 3.0,
            depths_m: [dot(offset, self.normals[0]), self.end_m - dot(offset, self.normals[1])],
        }
    }

    /// Five numbers that are all positive within the shaft.
    #[inline(always)]
    fn room(&self, Place { weights, depths_m }: &Place) -> [f32; 5] {
        let Vec3 { x, y, z } = *weights - self.margins;
        [x, y, z, depths_m[0] + self.touch_m, depths_m[1] + self.touch_m]
    }

    /// The line of a crease of a triangle that passes through, or of its meeting with one of the two planes.
    #[inline(always)]
    fn crossed_by(&self, triangle: &Triangle) -> Line {
        let corner = triangle.corner - self.origin;
        let mut places = [
            self.place(corner),
            self.place(corner + triangle.sides[0]),
            self.place(corner + triangle.sides[1]),
        ];
        // Bit 3 kind + i is set if the edge from corner i is a crease whose line cuts the beam, for kind 0, and if corner
        // i is alone on its side of either plane, for kinds 1 and 2. Most triangles have no bit.
        let mut left = 0;
        for i in 0..3 {
            let [first, second, third] = [&places[i], &places[(i + 1) % 3], &places[(i + 2) % 3]];
            left |= (first.line_to(second).cuts() as u32 & triangle.creases >> i) << i;
            for plane in 0..2 {
                let [own, next, last] =
                    [first.depths_m[plane], second.depths_m[plane], third.depths_m[plane]];
                let is_alone = (own * next < 0.0) & (own * last <= 0.0);
                let goes_through = lesser(own.abs(), greater(next.abs(), last.abs())) > self.touch_m;
                left |= ((is_alone & goes_through) as u32) << (3 * (plane + 1) + i);
            }
        }
        // The corners take turns as the first, since a card cannot index its registers.
        while left != 0 {
            let [first, second, third] = places;
            let mut kinds = left & 0b001_001_001;
            while kinds != 0 {
                let depth_m =
                    |place: &Place| if kinds & 0b1000 != 0 { place.depths_m[0] } else { place.depths_m[1] };
                let met = |other: &Place| {
                    first.towards(other, depth_m(&first) / (depth_m(&first) - depth_m(other)))
                };
                let [from, to] = if kinds & 1 == 1 { [first, second] } else { [met(&second), met(&third)] };
                if self.holds_some_of(&from, &to) {
                    return from.line_to(&to);
                }
                kinds &= kinds - 1;
            }
            (places, left) = ([second, third, first], (left & !0b001_001_001) >> 1);
        }
        Line::NONE
    }

    /// Whether some of the straight line between two places is within it, and is not seen end-on.
    #[inline(always)]
    fn holds_some_of(&self, from: &Place, to: &Place) -> bool {
        let (first, last, step) = (self.room(from), self.room(to), to.weights - from.weights);
        let (mut enters, mut leaves) = (0.0, 1.0);
        for i in 0..5 {
            if first[i] <= 0.0 && last[i] <= 0.0 {
                return false;
            } else if first[i] <= 0.0 {
                enters = greater(enters, first[i] / (first[i] - last[i]));
            } else if last[i] <= 0.0 {
                leaves = lesser(leaves, first[i] / (first[i] - last[i]));
            }
        }
        enters < leaves && dot(step, step) > LEAST_SHARE * LEAST_SHARE
    }
}

impl Place {
    #[inline(always)]
    fn line_to(&self, other: &Self) -> Line {
        Line(cross(self.weights, other.weights - self.weights))
    }

    #[inline(always)]
    fn towards(&self, other: &Self, share: f32) -> Self {
        let between = |i: usize| self.depths_m[i] + (other.depths_m[i] - self.depths_m[i]) * share;
        Self {
            weights: self.weights + (other.weights - self.weights) * share,
            depths_m: [between(0), between(1)],
        }
    }
}
