//! The complex factor by which a scatterer's amplitude differs between passes and between polarisations.
//!
//! Ground of coherence g keeps a part of its echo from pass to pass, and draws the rest anew:
//!
//! ```text
//! z = sqrt(g) exp(j a) + sqrt(1 - g) exp(j b)
//! ```
//!
//! The angle a is the same in every pass, and b is random for each. So the mean of |z|^2 is 1, and that of z in one
//! pass times its conjugate in another is the geometric mean of their g. Three independent z give the
//! polarisations, with r and p the size and the angle of the correlation of HH with VV:
//!
//! ```text
//! HH = z0      VV = exp(-j p) (r z0 + sqrt(1 - r^2) z1)      HV = VH = z2
//! ```
//!
//! All angles count from the scatterer's own phase, and z0 has a = 0. With g = 1, HH is therefore the scatterer as
//! it was. The work is in f32, by operations that IEEE 754 rounds exactly, so both backends get the same bits.

use crate::math::{phasor, times, twice_atan_turns};
use bytemuck::{Pod, Zeroable};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The index of HH among the polarisations of clutter.
pub const HH: u32 = 0;
/// That of HV and VH.
pub const HV: u32 = 1;
/// That of VV.
pub const VV: u32 = 2;

/// How a class's VV follows from z0 and z1.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Copolar {
    /// r exp(-j p).
    pub shared: Complex32,
    /// sqrt(1 - r^2). It needs no phase, since that of z1 is uniform.
    pub own: f32,
}

impl Copolar {
    /// That of a class whose VV has the speckle of its HH.
    pub const ALIKE: Self = Self { shared: Complex32::ONE, own: 0.0 };
}

/// What is random in one scatterer, and its coherence.
#[derive(Clone, Copy)]
pub struct Speckle {
    /// g, from 0 to 1.
    pub coherence: f64,
    /// Random bits for the angles a.
    pub lasting: u64,
    /// Random bits for the angles b.
    pub passing: u64,
}

impl Speckle {
    /// The factor on the amplitude in one polarisation. `copolar` is asked for only in VV.
    #[inline(always)]
    pub fn factor(&self, polarisation: u32, copolar: impl FnOnce() -> Copolar) -> Complex32 {
        let (kept, lost) = (self.coherence.sqrt() as f32, (1.0 - self.coherence).sqrt() as f32);
        // Each b takes 21 of the 64 bits.
        let z = |index: u32, a: u32| {
            phasor(a) * kept + phasor(((self.passing >> (21 * index)) as u32) << 11) * lost
        };
        match polarisation {
            HH => z(0, 0),
            HV => z(2, self.lasting as u32),
            _ => {
                let Copolar { shared, own } = copolar();
                times(shared, z(0, 0)) + z(1, (self.lasting >> 32) as u32) * own
            }
        }
    }
}

/// What multiplies a facet's area, and the turns that are added to its phase, so that its amplitude gets a factor.
/// `squared` is that of [`Physics`](crate::rfpc::pair::Physics).
#[inline(always)]
pub fn gain_and_turns(Complex32 { re, im }: Complex32, squared: u32) -> (f64, f64) {
    let power = re.mul_add(re, im * im);
    let size = power.sqrt();
    let from_axis = if size > 0.0 { f64::from(twice_atan_turns(im / (re.abs() + size))) } else { 0.0 };
    (f64::from(if squared == 1 { size } else { power }), if re < 0.0 { 0.5 - from_axis } else { from_axis })
}
