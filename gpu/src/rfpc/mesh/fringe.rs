//! The fringe currents of one face of a metal wedge: what its true current adds to that of physical optics.
//!
//! They are Michaeli's equivalent edge currents I and M (IEEE Trans. Antennas Propag. 34(7), 1986). Each comes from a
//! strip that runs into the face from the edge. Where the face ends, Johansen's correction (the same, 44(7), 1996) takes
//! away the rest of the strip.
//!
//! x points into the face, y out of it and z along the edge. The wedge's exterior angle is N pi. The wave comes from
//! the angle phi about the edge, and goes at the angle b to it. It is observed in the direction s, and
//!
//! ```text
//! mu = (s_x sin b + s_z cos b - cos^2 b) / sin^2 b,    cos A = -mu,    U = 1 if phi < pi, and otherwise 0
//! D  = sin(phi / N) / (N (cos(phi / N) - cos(A / N)))          - U sin(phi) / (cos(phi) + mu)
//! G  = sin(A / N) / (N sin(A) (cos(phi / N) - cos(A / N)))     - U / (cos(phi) + mu)
//! ```
//!
//! In each, the wedge's term and that of physical optics have the same pole on the specular cone. So this is in f64,
//! and keeps a little away from the pole.

use crate::rfpc::precise::{atan2_turns, exp2, log2, sin_pi};
use core::f64::consts::{FRAC_2_PI, SQRT_2};
use glam::Vec3;
use num_complex::{Complex32, Complex64};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// How far an angle or a cosine is kept from a pole. The change and the rounding then each cost about 1e-5.
const CLEARANCE: f64 = 1e-5;
/// An edge that is seen at a sine below this is end-on, and adds nothing.
const END_ON: f64 = 1e-3;

/// j k I for a unit E_z and for a unit H_z of the incident wave, and j k M for a unit H_z.
pub type Currents = [Complex32; 3];

/// The angles of a wave and an observer at a wedge.
pub struct Angles {
    wedge: f64,
    /// phi over pi.
    phi: f64,
    cos_phi: f64,
    mu: f64,
    sin_b: f64,
    cos_b: f64,
    /// s_y and s_x s_z, over 1 - s_z^2.
    across: f64,
    along: f64,
}

#[inline(always)]
fn cos_pi(x: f64) -> f64 {
    sin_pi(x + 0.5)
}

/// `x`, or the nearest number that is `clearance` from a pole.
#[inline(always)]
fn clear_of(x: f64, pole: f64, clearance: f64) -> f64 {
    if (x - pole).abs() >= clearance {
        x
    } else if x > pole {
        pole + clearance
    } else {
        pole - clearance
    }
}

impl Angles {
    /// From the unit vectors to the source and to the observer, in the face's axes. `None` if either is end-on, or
    /// within the wedge.
    #[inline(always)]
    pub fn new(wedge: f32, source: Vec3, observer: Vec3) -> Option<Self> {
        let (wedge, source, observer) = (wedge as f64, source.as_dvec3(), observer.as_dvec3());
        let about_edge = |x: f64, y: f64| 2.0 * atan2_turns(y, x) + if y < 0.0 { 2.0 } else { 0.0 };
        let (sin_b, cos_b) = ((source.x * source.x + source.y * source.y).sqrt(), -source.z);
        let (phi, spread) =
            (about_edge(source.x, source.y), observer.x * observer.x + observer.y * observer.y);
        if sin_b < END_ON
            || spread < END_ON * END_ON
            || phi > wedge
            || about_edge(observer.x, observer.y) > wedge
        {
            return None;
        }
        // The cosine is flat at pi, so the angle needs more clearance.
        let phi = clear_of(phi, 1.0, 10.0 * CLEARANCE);
        let (cos_phi, mu) =
            (cos_pi(phi), (observer.x * sin_b + (observer.z - cos_b) * cos_b) / (sin_b * sin_b));
        let mu = clear_of(clear_of(mu.min(1.0 - 3.0 * CLEARANCE), -cos_phi, CLEARANCE), -1.0, 1e-12);
        let (across, along) = (observer.y / spread, observer.x * observer.z / spread);
        Some(Self { wedge, phi, cos_phi, mu, sin_b, cos_b, across, along })
    }

    /// The currents of a face that has no end.
    #[inline(always)]
    pub fn currents(&self) -> Currents {
        let &Self { wedge, phi, cos_phi, mu, sin_b, cos_b, across, along } = self;
        // These are sin(A), cos(A / N) and sin(A / N). Below mu = -1, A is imaginary, and both sines lose a factor j.
        let sin_a = (1.0 - mu * mu).abs().sqrt();
        let (cos_part, sin_part) = if mu > -1.0 {
            let part = 2.0 * atan2_turns(sin_a, -mu) / wedge;
            (cos_pi(part), sin_pi(part))
        } else {
            let growth = exp2(log2(sin_a - mu) / wedge);
            (0.5 * (growth + 1.0 / growth), 0.5 * (growth - 1.0 / growth))
        };
        let lit = if phi < 1.0 { 1.0 } else { 0.0 };
        let (of_wedge, of_optics) = (1.0 / (wedge * (cos_pi(phi / wedge) - cos_part)), lit / (cos_phi + mu));
        let d = sin_pi(phi / wedge) * of_wedge - sin_pi(phi) * of_optics;
        let g = sin_part / sin_a * of_wedge - of_optics;
        let (cot_b, factor) = (cos_b / sin_b, 2.0 / sin_b);
        let real = |x: f64| Complex32::new((x * factor) as f32, 0.0);
        [real(-d / sin_b), real((along - mu * cot_b) * g - cot_b * (lit - 1.0 / wedge)), real(across * g)]
    }

    /// The length of the strip that starts so far from the face's two ends along z, if the face is so deep.
    #[inline(always)]
    pub fn strip_m(&self, depth_m: f32, room_m: [f32; 2]) -> f64 {
        let room_m = if self.cos_b < 0.0 { room_m[0] } else { room_m[1] };
        (depth_m as f64 / self.sin_b).min(room_m.max(0.0) as f64 / self.cos_b.abs().max(1e-9))
    }

    /// How much longer the path by the end of such a strip is than that by its start.
    #[inline(always)]
    pub fn detour_m(&self, strip_m: f64) -> f64 {
        strip_m * self.sin_b * self.sin_b * (1.0 - self.mu)
    }

    /// What the end of a strip adds to the currents, at this wavenumber and without the phase of its detour.
    #[inline(always)]
    pub fn correction(&self, wavenumber: f32, strip_m: f64) -> Currents {
        let &Self { wedge, phi, cos_phi, mu, sin_b, cos_b, across, along } = self;
        let (cos_half, sin_half, r) = (cos_pi(0.5 * phi), sin_pi(0.5 * phi), (1.0 - mu).sqrt());
        let root_l = (wavenumber as f64 * strip_m).sqrt() * sin_b;
        let per_pole = 1.0 / (cos_phi + mu);
        let first =
            fresnel(SQRT_2 * root_l * cos_half.abs()) * if cos_half < 0.0 { -per_pole } else { per_pole };
        let second = fresnel(root_l * r) * SQRT_2;
        let w = sin_pi(1.0 / wedge) / (wedge * (cos_pi(1.0 / wedge) - cos_pi(phi / wedge)) * r);
        let (cot_b, of_optics) = (cos_b / sin_b, 0.5 * r * per_pole / cos_half);
        let q = cot_b * cos_phi + along;
        let narrowed =
            |z: Complex64| Complex32::new((z.re * -2.0 / sin_b) as f32, (z.im * -2.0 / sin_b) as f32);
        [
            narrowed((first * (2.0 * cos_half) - second * (r * per_pole)) * (sin_half / sin_b)),
            narrowed(second * (q * of_optics + w * (cot_b - along)) - first * q),
            narrowed((second * (of_optics - w) - first) * across),
        ]
    }
}

/// sqrt(j / pi) exp(j x^2) times the integral of exp(-j t^2) from x on, to 2e-3. It is made from Abramowitz and
/// Stegun's 7.3.32 and 7.3.33. Those are smooth, so the poles of [`Angles::correction`] still cancel.
#[inline(always)]
fn fresnel(x: f64) -> Complex64 {
    let u = x * FRAC_2_PI.sqrt();
    let f = (1.0 + 0.926 * u) / (2.0 + u * (1.792 + 3.104 * u));
    let g = 1.0 / (2.0 + u * (4.142 + u * (3.492 + 6.670 * u)));
    Complex64::new(0.5 * (g + f), 0.5 * (g - f))
}
