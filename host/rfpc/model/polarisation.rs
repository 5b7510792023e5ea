//! The polarisation of a channel, and how a class of surface depends on it.

use super::fingerprint::Fingerprint;
use super::radar::Amplitude;
use super::target::Classes;
use num_complex::Complex64;
use serde::de::{Deserializer, Error as _};
use std::collections::BTreeMap;
use std::fmt;

/// What is transmitted, and then what is received: H is horizontal and V vertical.
#[derive(Clone, Copy, Debug, PartialEq, Eq, schemars::JsonSchema)]
#[allow(missing_docs, reason = "a doc comment would turn the schema's plain list of names into a `oneOf`")]
#[non_exhaustive]
pub enum Polarisation {
    HH,
    HV,
    VH,
    VV,
}

impl Polarisation {
    pub(crate) const ALL: [Self; 4] = [Self::HH, Self::HV, Self::VH, Self::VV];

    /// What is transmitted and what is received, each as 0 for H and 1 for V.
    pub(crate) fn indices(self) -> [usize; 2] {
        [self as usize / 2, self as usize % 2]
    }

    /// Its index among HH, HV and VV. Clutter is reciprocal, so VH counts as HV.
    pub(crate) fn of_clutter(self) -> usize {
        self.indices().iter().sum()
    }
}

impl fmt::Display for Polarisation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl<'de> serde::Deserialize<'de> for Polarisation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = Self::ALL.into_iter().find(|known| known.to_string().eq_ignore_ascii_case(&name));
        known.ok_or_else(|| D::Error::custom(format!("`{name}` must be one of HH, HV, VH, VV")))
    }
}

/// What multiplies a point's amplitude in HH, HV, VH and VV.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ScatteringMatrix(pub [Complex64; 4]);

impl ScatteringMatrix {
    pub const TRIHEDRAL: Self = Self([Complex64::ONE, Complex64::ZERO, Complex64::ZERO, Complex64::ONE]);

    pub fn element(&self, polarisation: Polarisation) -> Complex64 {
        self.0[polarisation as usize]
    }
}

/// The backscatter of a class in every polarisation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PolarimetricClass {
    /// The six coefficients of sigma0 in HH, HV and VV.
    pub coefficients: [[f64; 6]; 3],
    /// The size, from 0 to 1, and the angle of the mean of HH times the conjugate of VV, over their amplitudes.
    pub correlation: f64,
    pub phase_rad: f64,
}

/// The classes that depend on the polarisation, by the user's numbers for them.
pub(crate) type PolarimetricClasses = BTreeMap<u32, PolarimetricClass>;

/// What decides how a channel sees a source.
pub(crate) struct Polarimetry<'a> {
    pub polarisation: Polarisation,
    /// All the task's classes, and those of them that depend on the polarisation.
    pub classes: &'a Classes,
    pub polarimetric: &'a PolarimetricClasses,
    pub amplitude: Amplitude,
}

impl PolarimetricClass {
    pub(super) fn fingerprint<'a>(&self, all: &'a mut Fingerprint) -> &'a mut Fingerprint {
        let Self { coefficients, correlation, phase_rad } = self;
        all.numbers(coefficients.as_flattened()).numbers(&[*correlation, *phase_rad])
    }
}
