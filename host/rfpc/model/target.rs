//! What the radar sees: points, and facets of a surface.
//!
//! A point has the same radar cross-section sigma from every side. A facet of area A has
//!
//! ```text
//! sigma = A 10^(sigma0_dB / 10),  with  sigma0_dB = p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6)
//! ```
//!
//! where theta is the local incidence in radians, and p1 to p6 belong to the facet's class. This is the
//! form of the fits in Ulaby and Dobson, *Handbook of Radar Scattering Statistics for Terrain* (1989).

use super::fingerprint::Fingerprint;
use super::position::{MAX_DISTANCE_M, is_position};
use crate::Result;
use crate::error::require;
use glam::DVec3;
use gpu::rfpc::backscatter::log_sigma0;
use std::collections::BTreeMap;

/// A facet whose normal is no longer than this adds nothing.
pub(crate) const SHORTEST_NORMAL: f64 = 1e-3;

/// Each class takes 8 KiB of the backend's memory.
const MAX_CLASSES: usize = 1024;

/// The kernels hold a size in f32, and this leaves room to multiply it by the largest sigma0.
const MAX_SIZE_M2: f64 = 1e20;

/// The six coefficients of each class's sigma0, by the user's number for it.
pub(crate) type Classes = BTreeMap<u32, [f64; 6]>;

/// A point scatterer, or a small facet of a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Target {
    pub(crate) position: DVec3,
    /// Of any length. Unused for a point.
    pub(crate) normal: DVec3,
    /// The cross-section of a point, or the area of a facet. With 0 the target adds nothing.
    pub(crate) size_m2: f64,
    pub(crate) phase_rad: f64,
    /// `None` for a point.
    pub(crate) class: Option<u32>,
}

impl Target {
    /// A target that is the same from every side.
    pub fn point(position: impl Into<DVec3>, rcs_m2: f64) -> Self {
        Self { position: position.into(), size_m2: rcs_m2, ..Self::default() }
    }

    /// A facet, whose cross-section is its area times its class's sigma0 at the local incidence.
    pub fn surface(position: impl Into<DVec3>, normal: impl Into<DVec3>, class: u32, area_m2: f64) -> Self {
        Self { normal: normal.into(), class: Some(class), ..Self::point(position, area_m2) }
    }

    /// The same target with a phase of its own.
    pub fn with_phase(self, phase_rad: f64) -> Self {
        Self { phase_rad, ..self }
    }

    /// Its cross-section between two antennas, from the rays that point to them.
    pub(crate) fn cross_section_m2(&self, classes: &Classes, rays: [DVec3; 2]) -> f64 {
        let Some(class) = self.class else { return self.size_m2 };
        let (coefficients, normal) = (classes[&class], self.normal);
        if normal.length() <= SHORTEST_NORMAL
            || rays.iter().any(|ray| ray.dot(normal) <= 0.0)
            || coefficients == [0.0; 6]
        {
            return 0.0;
        }
        let [first_db, second_db] = rays.map(|ray| sigma0_db(coefficients, ray.angle_between(normal)));
        self.size_m2 * 10f64.powf(first_db.midpoint(second_db) / 10.0)
    }

    pub(super) fn fingerprint(&self, fingerprint: &mut Fingerprint) {
        let Self { position, normal, size_m2, phase_rad, class } = *self;
        fingerprint.vector(position).vector(normal).numbers(&[size_m2, phase_rad]);
        fingerprint.optional(class, |all, class| all.word(class.into()));
    }

    #[inline]
    pub(crate) fn check(&self, classes: &Classes) -> Result<()> {
        let Self { position, normal, size_m2, phase_rad, class } = *self;
        require!(
            is_position(position),
            "the position {position} must be finite and within {MAX_DISTANCE_M:e} m"
        );
        require!(normal.length_squared().is_finite(), "the normal {normal} must be finite");
        let size = if class.is_some() { "area_m2" } else { "rcs_m2" };
        require!(
            (0.0..=MAX_SIZE_M2).contains(&size_m2),
            "{size} ({size_m2}) must be from 0 to {MAX_SIZE_M2:e}"
        );
        require!(phase_rad.is_finite(), "phase_rad ({phase_rad}) must be finite");
        if let Some(class) = class {
            let known = classes.keys();
            require!(classes.contains_key(&class), "class {class} is unknown; `classes` has {known:?}");
        }
        Ok(())
    }
}

/// A class's backscatter at a local incidence.
pub(crate) fn sigma0_db(coefficients: [f64; 6], incidence_rad: f64) -> f64 {
    log_sigma0(coefficients, incidence_rad, |rate, theta| (-rate * theta).exp(), f64::cos)
}

pub(super) fn check_classes(classes: &Classes) -> Result<()> {
    require!(classes.len() <= MAX_CLASSES, "classes: there may be at most {MAX_CLASSES}");
    for (class, p) in classes {
        require!(p.iter().all(|p| p.is_finite()), "classes.{class}: the six coefficients must be finite");
    }
    Ok(())
}
