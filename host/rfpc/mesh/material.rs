//! What a mesh or its ground is made of.

use crate::Result;
use crate::error::require;
use gpu::rfpc::mesh::field;
use num_complex::{Complex32, Complex64};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use serde_json::Value;

/// Chosen limits, far beyond any use, which keep Fresnel's formulas within f32.
const MAX_PERMITTIVITY: f64 = 1e9;
const MAX_ROUGHNESS_M: f64 = 1e3;

/// Metal, or a dielectric that is too thick for a wave to pass through. Either may be rough.
#[derive(Clone, Copy, Debug, Default, PartialEq, JsonSchema)]
#[schemars(with = "Written")]
#[must_use]
pub struct Material(Surface);

/// "metal", or a permittivity and a roughness.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes the task file")]
enum Written {
    Name(#[schemars(regex(pattern = "^[Mm][Ee][Tt][Aa][Ll]$"))] String),
    Surface(Surface),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#""metal", or an object with `permittivity` or `roughness_m`"#)]
#[schemars(inline)]
struct Surface {
    /// Relative to that of a vacuum, as a number or as [re, im]. The imaginary part is a loss, whatever its sign.
    /// Without it, the surface is metal.
    permittivity: Option<Permittivity>,
    /// The r.m.s. height of the surface.
    #[serde(default)]
    roughness_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a permittivity is a number, or its real and imaginary parts as [re, im]")]
#[schemars(inline)]
enum Permittivity {
    Real(f64),
    Complex([f64; 2]),
}

impl<'de> Deserialize<'de> for Material {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(name) if name.eq_ignore_ascii_case("metal") => Ok(Self::METAL),
            Value::Array(_) => Err(D::Error::custom(r#"give a permittivity as {"permittivity": [re, im]}"#)),
            other => Surface::deserialize(other).map(Self).map_err(D::Error::custom),
        }
    }
}

impl Material {
    /// A smooth and perfect conductor.
    pub const METAL: Self = Self(Surface { permittivity: None, roughness_m: 0.0 });

    /// The ground under a mesh on terrain, unless another is given. It is about the `smooth_soil` of `docs/terrain.md`.
    pub(super) const SOIL: Self =
        Self(Surface { permittivity: Some(Permittivity::Complex([6.3, -1.5])), roughness_m: 0.003 });

    /// A smooth dielectric with this relative permittivity. The imaginary part is a loss, whatever its sign.
    pub fn dielectric(permittivity: Complex64) -> Self {
        let permittivity = Some(Permittivity::Complex([permittivity.re, permittivity.im]));
        Self(Surface { permittivity, roughness_m: 0.0 })
    }

    /// The same, with a surface of this r.m.s. height.
    pub fn with_roughness(self, roughness_m: f64) -> Self {
        Self(Surface { roughness_m, ..self.0 })
    }

    /// Checks it, and gives it as the kernels read it.
    pub(super) fn resolve(self) -> Result<field::Material> {
        let Surface { permittivity, roughness_m } = self.0;
        require!(
            (0.0..=MAX_ROUGHNESS_M).contains(&roughness_m),
            "roughness_m ({roughness_m}) must be from 0 to {MAX_ROUGHNESS_M}"
        );
        let roughness_m2 = roughness_m.powi(2) as f32;
        let [re, im] = match permittivity {
            None => {
                return Ok(field::Material { permittivity: Complex32::ZERO, roughness_m2, reflection: 1.0 });
            }
            Some(Permittivity::Real(re)) => [re, 0.0],
            Some(Permittivity::Complex(parts)) => parts,
        };
        require!(
            (1.0..=MAX_PERMITTIVITY).contains(&re) && im.abs() <= MAX_PERMITTIVITY,
            "the permittivity [{re}, {im}] is relative to that of a vacuum, so its real part must be at least 1, and \
             neither part may exceed {MAX_PERMITTIVITY:e}"
        );
        let index = Complex64::new(re, -im.abs()).sqrt();
        let reflection = ((1.0 - index).norm_sqr() / (1.0 + index).norm_sqr()).sqrt() as f32;
        Ok(field::Material {
            permittivity: Complex32::new(re as f32, -im.abs() as f32),
            roughness_m2,
            reflection,
        })
    }
}
