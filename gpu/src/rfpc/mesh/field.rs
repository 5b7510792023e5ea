//! A polarised wave's electric field, and its reflection by Fresnel's formulas.
//!
//! With c the cosine of the incidence, eps the relative permittivity and w = sqrt(eps - 1 + c^2),
//!
//! ```text
//! Rs = (c - w) / (c + w),    Rp = (eps c - w) / (eps c + w)
//! ```
//!
//! multiply the field across the plane of incidence and within it. Metal has Rs = -1 and Rp = 1.

use crate::math::{cross, dot, greater, times};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// What a surface is made of. It is thick: no wave passes through it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Material {
    /// Relative to that of a vacuum, with an imaginary part that is not positive. It is 0 for metal.
    pub permittivity: Complex32,
    /// The mean square of the surface's heights.
    pub roughness_m2: f32,
    /// The size of the reflection coefficient at normal incidence.
    pub reflection: f32,
}

/// A complex vector.
#[derive(Clone, Copy)]
pub struct Field {
    /// Its real part.
    pub re: Vec3,
    /// Its imaginary part.
    pub im: Vec3,
}

impl Field {
    /// A real vector.
    #[inline(always)]
    pub fn real(re: Vec3) -> Self {
        Self { re, im: Vec3::ZERO }
    }

    /// The same linear map of both parts.
    #[inline(always)]
    pub fn map(self, of: impl Fn(Vec3) -> Vec3) -> Self {
        Self { re: of(self.re), im: of(self.im) }
    }

    /// The sum.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }

    /// Its component along a real vector.
    #[inline(always)]
    pub fn along(self, vector: Vec3) -> Complex32 {
        Complex32::new(dot(self.re, vector), dot(self.im, vector))
    }

    /// The dot product, with no conjugate.
    #[inline(always)]
    pub fn dot(self, other: Self) -> Complex32 {
        let (re, im) = (self.along(other.re), self.along(other.im));
        Complex32::new(re.re - im.im, re.im + im.re)
    }

    /// The square of its size.
    #[inline(always)]
    pub fn power(self) -> f32 {
        dot(self.re, self.re) + dot(self.im, self.im)
    }
}

/// A vector's image in a plane with this unit normal.
#[inline(always)]
pub fn mirrored(vector: Vec3, normal: Vec3) -> Vec3 {
    vector - normal * (2.0 * dot(vector, normal))
}

impl Material {
    /// Reflects the fields of a wave that goes along `direction` and meets a surface with this unit normal.
    #[inline(always)]
    pub fn reflect<const N: usize>(&self, fields: [Field; N], direction: Vec3, normal: Vec3) -> [Field; N] {
        let mut reflected = fields;
        for i in 0..N {
            reflected[i] = fields[i].map(|part| -mirrored(part, normal));
        }
        if self.permittivity.re == 0.0 {
            return reflected;
        }
        // Rp times what metal gives is right within the plane of incidence, and Rs + Rp mends the rest. That sum
        // vanishes at normal incidence, where the plane has no direction.
        let (cosine, across) = (dot(direction, normal).abs(), cross(direction, normal));
        let w = root(self.permittivity + (cosine * cosine - 1.0));
        let ratio = |x: Complex32| times(x - w, (x + w).conj()) * (1.0 / (x + w).norm_sqr());
        let rp = ratio(self.permittivity * cosine);
        let rest = (ratio(Complex32::new(cosine, 0.0)) + rp) * (1.0 / greater(dot(across, across), 1e-12));
        for i in 0..N {
            let (Field { re, im }, own) = (reflected[i], times(rest, fields[i].along(across)));
            reflected[i] = Field {
                re: re * rp.re - im * rp.im + across * own.re,
                im: re * rp.im + im * rp.re + across * own.im,
            };
        }
        reflected
    }
}

/// The square root of a number whose real part is not negative.
#[inline(always)]
fn root(z: Complex32) -> Complex32 {
    let re = greater(0.5 * (z.norm_sqr().sqrt() + z.re), 1e-20).sqrt();
    Complex32::new(re, z.im / (2.0 * re))
}
