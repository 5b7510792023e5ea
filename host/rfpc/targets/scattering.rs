//! The scattering matrices of points.

use crate::Result;
use crate::error::require;
use crate::rfpc::model::ScatteringMatrix;
use num_complex::Complex64;
use schemars::JsonSchema;
use serde::Deserialize;

/// A chosen limit, far beyond any use, which keeps a target's size within the kernels' f32.
const MAX_ELEMENT: f64 = 1e6;

/// How points scatter each polarisation. A point's amplitude is multiplied by an element of this matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Scattering(Kind);

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
#[schemars(inline)]
enum Kind {
    /// An odd number of bounces: HH and VV are 1.
    #[default]
    Trihedral,
    /// Two bounces: HH is cos 2r, VV is -cos 2r, and HV and VH are sin 2r.
    Dihedral {
        /// r, the angle of its seam from the horizontal, about the line of sight.
        #[serde(default)]
        roll_deg: f64,
    },
    /// A thin wire: HH is cos^2 r, VV is sin^2 r, and HV and VH are cos r sin r.
    Dipole {
        /// r, its angle from the horizontal, about the line of sight.
        #[serde(default)]
        roll_deg: f64,
    },
    /// Any matrix. An element that is left out is 0, but VH is then HV.
    #[serde(rename_all = "UPPERCASE")]
    Matrix { hh: Option<Element>, hv: Option<Element>, vh: Option<Element>, vv: Option<Element> },
}

/// A real number, or a real and an imaginary part.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a number, or its real and imaginary parts as [re, im]")]
enum Element {
    Real(f64),
    Complex([f64; 2]),
}

impl Scattering {
    /// A dihedral whose seam is so far from the horizontal. The default is a trihedral.
    pub fn dihedral(roll_deg: f64) -> Self {
        Self(Kind::Dihedral { roll_deg })
    }

    /// A thin wire at this angle from the horizontal.
    pub fn dipole(roll_deg: f64) -> Self {
        Self(Kind::Dipole { roll_deg })
    }

    /// Any matrix, by its elements HH, HV, VH and VV. The first letter is what is transmitted.
    pub fn matrix(elements: [Complex64; 4]) -> Self {
        let [hh, hv, vh, vv] = elements.map(|z| Some(Element::Complex([z.re, z.im])));
        Self(Kind::Matrix { hh, hv, vh, vv })
    }

    pub(super) fn resolve(self) -> Result<ScatteringMatrix> {
        let elements = match self.0 {
            Kind::Trihedral => return Ok(ScatteringMatrix::TRIHEDRAL),
            Kind::Dihedral { roll_deg } => {
                let (sin, cos) = (2.0 * roll_deg).to_radians().sin_cos();
                [cos, sin, sin, -cos].map(Complex64::from)
            }
            Kind::Dipole { roll_deg } => {
                let (sin, cos) = roll_deg.to_radians().sin_cos();
                [cos * cos, cos * sin, cos * sin, sin * sin].map(Complex64::from)
            }
            Kind::Matrix { hh, hv, vh, vv } => [hh, hv, vh.or(hv), vv].map(|element| match element {
                None => Complex64::ZERO,
                Some(Element::Real(re)) => re.into(),
                Some(Element::Complex([re, im])) => Complex64::new(re, im),
            }),
        };
        require!(
            elements.iter().all(|element| element.norm() <= MAX_ELEMENT),
            "the elements of the matrix must be finite, and at most {MAX_ELEMENT:e} in size"
        );
        // The cosine of a right angle rounds to 6e-17, which would leave a channel an echo too faint to hold.
        let is_rounding =
            |element: Complex64| !matches!(self.0, Kind::Matrix { .. }) && element.norm() < 1e-15;
        Ok(ScatteringMatrix(
            elements.map(|element| if is_rounding(element) { Complex64::ZERO } else { element }),
        ))
    }
}
