//! Backscatter presets: classes of surface that a task can give by name.
//!
//! Each preset has the six coefficients of
//!
//! ```text
//! sigma0_dB = p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6)
//! ```
//!
//! where theta is the local incidence in radians. They are the fits of mean backscatter in F. T. Ulaby and
//! M. C. Dobson, *Handbook of Radar Scattering Statistics for Terrain* (1989), as transcribed in
//! DartsTST.jl, except for soil at L band HH, which that project fitted anew. `docs/terrain.md` states their
//! limits.

use crate::{Error, Result, files};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use std::fmt;
use std::ops::RangeInclusive;

/// The usual limits of the radar letter bands. They decide only whether a preset earns a warning.
const BANDS_HZ: [(&str, RangeInclusive<f64>); 3] = [("L", 1e9..=2e9), ("S", 2e9..=4e9), ("C", 4e9..=8e9)];

/// A class of surface.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub(crate) enum ClassEntry {
    /// p1 to p6.
    Coefficients([f64; 6]),
    Preset(Preset),
}

/// Ulaby and Dobson's mean backscatter of a terrain.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Preset {
    /// soil, grass, short_vegetation, shrubs, dry_snow or wet_snow.
    preset: String,
    /// L, S or C.
    band: String,
    /// HH, HV, VH or VV.
    polarisation: String,
}

// `untagged` would hide which key of a preset is wrong.
impl<'de> Deserialize<'de> for ClassEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct EitherForm;
        impl<'de> Visitor<'de> for EitherForm {
            type Value = ClassEntry;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("6 coefficients, or an object with `preset`, `band` and `polarisation`")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<ClassEntry, A::Error> {
                let numbers: Vec<f64> = std::iter::from_fn(|| list.next_element().transpose())
                    .collect::<std::result::Result<_, _>>()?;
                let six =
                    numbers.try_into().map_err(|all: Vec<_>| A::Error::invalid_length(all.len(), &self))?;
                Ok(ClassEntry::Coefficients(six))
            }

            fn visit_map<A: MapAccess<'de>>(self, object: A) -> std::result::Result<ClassEntry, A::Error> {
                Preset::deserialize(MapAccessDeserializer::new(object)).map(ClassEntry::Preset)
            }
        }
        deserializer.deserialize_any(EitherForm)
    }
}

impl ClassEntry {
    pub fn preset(preset: &str, band: &str, polarisation: &str) -> Self {
        Self::Preset(Preset { preset: preset.into(), band: band.into(), polarisation: polarisation.into() })
    }

    /// Says where the coefficients come from, if that is not the book.
    pub fn note(&self) -> Option<&'static str> {
        let Self::Preset(Preset { preset, band, polarisation }) = self else { return None };
        let is_refit = [(preset, "soil"), (band, "L"), (polarisation, "HH")];
        is_refit.iter().all(|(given, name)| given.eq_ignore_ascii_case(name)).then_some(
            "the preset for soil at L band HH is a refit by the authors of DartsTST.jl, not Ulaby and Dobson's own row",
        )
    }

    /// The six coefficients, and a warning if they are for another band than the radar's.
    pub fn resolve(&self, freq_hz: f64) -> Result<([f64; 6], Option<String>)> {
        let Preset { preset, band, polarisation } = match self {
            Self::Coefficients(coefficients) => return Ok((*coefficients, None)),
            Self::Preset(preset) => preset,
        };
        // Backscatter is reciprocal, so VH has the fit of HV.
        let polarisation = if polarisation.eq_ignore_ascii_case("VH") { "HV" } else { polarisation };
        let fits = narrow(FITS.iter().collect(), "preset", preset, |fit| fit.0)?;
        let fits = narrow(fits, "band", band, |fit| fit.1).map_err(|error| error.at(preset))?;
        let &(_, band, _, coefficients) = narrow(fits, "polarisation", polarisation, |fit| fit.2)?[0];
        let in_band = BANDS_HZ.iter().any(|(name, band_hz)| *name == band && band_hz.contains(&freq_hz));
        let warning = format!("the preset is for {band} band, and the radar is at {:.2} GHz", freq_hz / 1e9);
        Ok((coefficients, (!in_band).then_some(warning)))
    }
}

/// Keeps the fits that have `wanted` in one column. If none has, the error lists the values that `key` may
/// take.
fn narrow(
    fits: Vec<&'static Fit>,
    key: &str,
    wanted: &str,
    column: fn(&Fit) -> &str,
) -> Result<Vec<&'static Fit>> {
    let (matching, others): (Vec<_>, Vec<_>) =
        fits.into_iter().partition(|fit| column(fit).eq_ignore_ascii_case(wanted));
    if !matching.is_empty() {
        return Ok(matching);
    }
    let mut known: Vec<_> = others.into_iter().map(column).collect();
    known.dedup();
    let nearest = files::nearest(wanted, known.iter().copied()).filter(|_| key == "preset");
    let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
    Err(Error::Input(format!("{key} `{wanted}` must be one of {}{hint}", known.join(", "))))
}

/// The terrain, the band, the polarisation, and p1 to p6.
type Fit = (&'static str, &'static str, &'static str, [f64; 6]);

// The fits bound p6 at 3.142, which is not a rounded pi that should be exact.
#[allow(clippy::approx_constant)]
static FITS: [Fit; 51] = [
    ("soil", "L", "HH", [2442.0, -3.771, -2.193, -2442.0, 0.1711, -0.07967]),
    ("soil", "L", "HV", [-30.2, 15.261, 3.56, -0.424, 0.0, 0.0]),
    ("soil", "L", "VV", [-94.36, 99.0, 0.365, -3.398, 5.0, -1.739]),
    ("soil", "S", "HH", [-91.2, 99.0, 0.433, 5.063, 2.941, -3.142]),
    ("soil", "S", "HV", [-46.467, 31.788, 2.189, -17.99, 1.34, 1.583]),
    ("soil", "S", "VV", [-97.016, 99.0, 0.27, -2.056, 5.0, -1.754]),
    ("soil", "C", "HH", [-24.855, 26.351, 1.146, 0.204, 0.0, 0.0]),
    ("soil", "C", "HV", [-26.7, 15.055, 1.816, -0.499, 0.0, 0.0]),
    ("soil", "C", "VV", [-24.951, 28.742, 1.043, -1.681, 0.0, 0.0]),
    ("grass", "L", "HH", [-29.325, 37.55, 2.332, -2.615, 5.0, -1.616]),
    ("grass", "L", "HV", [-40.166, 26.833, 2.029, -1.473, 3.738, -1.324]),
    ("grass", "L", "VV", [-28.022, 36.59, 2.53, -1.53, 5.0, -1.513]),
    ("grass", "S", "HH", [-20.361, 25.727, 2.979, -1.13, 5.0, -1.916]),
    ("grass", "S", "HV", [-29.035, 18.055, 2.8, -1.556, 4.554, -0.464]),
    ("grass", "S", "VV", [-21.198, 26.694, 2.828, -0.612, 5.0, -2.079]),
    ("grass", "C", "HH", [-15.75, 17.931, 2.369, -1.502, 4.592, -3.142]),
    ("grass", "C", "HV", [-23.109, 13.591, 1.508, -0.757, 4.491, -3.142]),
    ("grass", "C", "VV", [-93.606, 99.0, 0.22, -5.509, -2.964, 1.287]),
    ("short_vegetation", "L", "HH", [-27.265, 32.39, 2.133, 1.438, -3.847, 3.142]),
    ("short_vegetation", "L", "HV", [-41.6, 22.872, 0.689, -1.238, 0.0, 0.0]),
    ("short_vegetation", "L", "VV", [-24.614, 27.398, 2.265, -1.08, 5.0, -1.999]),
    ("short_vegetation", "S", "HH", [-20.779, 21.867, 2.434, 0.347, -0.013, -0.393]),
    ("short_vegetation", "S", "HV", [-99.0, 85.852, 0.179, 3.687, 2.121, -3.142]),
    ("short_vegetation", "S", "VV", [-20.367, 21.499, 2.151, -1.069, 5.0, -1.95]),
    ("short_vegetation", "C", "HH", [-87.727, 99.0, 0.322, 10.188, -1.747, 3.143]),
    ("short_vegetation", "C", "HV", [-99.0, 93.293, 0.181, 5.359, 1.948, -3.142]),
    ("short_vegetation", "C", "VV", [-88.593, 99.0, 0.326, 9.574, 1.969, -3.142]),
    ("shrubs", "L", "HH", [-26.688, 29.454, 1.814, 0.873, 4.135, -3.142]),
    ("shrubs", "L", "HV", [-99.0, 99.0, 0.086, -21.298, 0.0, 0.0]),
    ("shrubs", "L", "VV", [-81.371, 99.0, 0.567, 16.2, -1.948, 3.142]),
    ("shrubs", "C", "HH", [-91.95, 99.0, 0.27, 6.98, 1.922, -3.142]),
    ("shrubs", "C", "HV", [-99.0, 91.003, 0.156, 3.948, 2.239, -3.142]),
    ("shrubs", "C", "VV", [-91.133, 99.0, 0.294, 8.107, 2.112, -3.142]),
    ("dry_snow", "L", "HH", [-74.019, 99.0, 1.592, -30.0, 1.928, 0.905]),
    ("dry_snow", "L", "HV", [-91.341, 99.0, 1.202, 30.0, 1.79, -2.304]),
    ("dry_snow", "L", "VV", [-77.032, 99.0, 1.415, -30.0, 1.72, 0.997]),
    ("dry_snow", "S", "HH", [-47.055, 30.164, 5.788, 30.0, 1.188, -0.629]),
    ("dry_snow", "S", "HV", [-54.29, 13.292, 10.0, -30.0, -0.715, 3.142]),
    ("dry_snow", "S", "VV", [-40.652, 18.826, 9.211, 30.0, 0.69, 0.214]),
    ("dry_snow", "C", "HH", [-42.864, 20.762, 10.0, 30.0, 0.763, -0.147]),
    ("dry_snow", "C", "HV", [-25.543, 16.64, 10.0, -2.959, 3.116, 2.085]),
    ("dry_snow", "C", "VV", [-19.765, 19.83, 10.0, 7.089, 1.54, -0.012]),
    ("wet_snow", "L", "HH", [-73.069, 95.221, 1.548, 30.0, 1.795, -2.126]),
    ("wet_snow", "L", "HV", [-90.98, 99.0, 1.129, 30.0, 1.827, -2.308]),
    ("wet_snow", "L", "VV", [-75.156, 99.0, 1.446, 30.0, 1.793, -2.179]),
    ("wet_snow", "S", "HH", [-45.772, 25.16, 5.942, 30.0, 0.929, -0.284]),
    ("wet_snow", "S", "HV", [-42.94, 9.935, 15.0, 30.0, 0.438, 0.712]),
    ("wet_snow", "S", "VV", [-39.328, 18.594, 8.046, 30.0, 0.666, 0.269]),
    ("wet_snow", "C", "HH", [-31.91, 17.749, 11.854, 30.0, 0.421, 0.74]),
    ("wet_snow", "C", "HV", [-24.622, 15.102, 15.0, -3.401, 2.431, 3.142]),
    ("wet_snow", "C", "VV", [4.288, 15.642, 15.0, 30.0, 0.535, 1.994]),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fit_is_plausible_and_falls_with_incidence() {
        for (name, band, polarisation, p) in FITS {
            let db = |deg: f64| {
                p[0] + p[1] * (-p[2] * deg.to_radians()).exp() + p[3] * (p[4] * deg.to_radians() + p[5]).cos()
            };
            assert!(-6.0 > db(20.0) && db(20.0) > db(40.0) && db(40.0) > db(60.0) && db(60.0) > -37.0);
            assert!((0..=90).all(|deg| db(deg.into()) < 15.0), "{name} {band} {polarisation}");
        }
    }
}
