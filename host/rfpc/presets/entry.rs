//! One of a task's `classes`, from a task file or from code.

use super::POLARISATIONS;
use super::catalogue::Preset;
use super::scope::Scope;
use crate::error::require;
use crate::rfpc::model::{PolarimetricClass, Task};
use crate::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// No preset's source gives the correlation of HH and VV. This is a chosen value, between the 1/3 of a cloud of
/// thin twigs and the 1 of a slightly rough surface.
const DEFAULT_CORRELATION: f64 = 0.5;

/// A class of surface.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub(crate) enum ClassEntry {
    /// p1 to p6.
    Coefficients([f64; 6]),
    Object(Box<Backscatter>),
}

/// The backscatter of a class of surface: a preset, or p1 to p6 for each polarisation.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Backscatter {
    /// At L, S and C band: soil, grass, short_vegetation, shrubs, dry_snow or wet_snow. At X band: soil, smooth_soil,
    /// or sea_state_0 to sea_state_6.
    preset: Option<String>,
    /// The preset's band: L, S, C or X.
    band: Option<String>,
    /// HH, HV, VH or VV. Without it, the preset gives each channel the sigma0 of its own polarisation.
    polarisation: Option<String>,
    /// p1 to p6 in HH.
    #[serde(rename = "HH")]
    hh: Option<[f64; 6]>,
    /// p1 to p6 in HV and in VH.
    #[serde(rename = "HV")]
    hv: Option<[f64; 6]>,
    /// p1 to p6 in VV.
    #[serde(rename = "VV")]
    vv: Option<[f64; 6]>,
    /// How alike the speckle of HH and VV is, from 0 to 1. The default is 0.5.
    #[schemars(range(min = 0, max = 1))]
    hh_vv_correlation: Option<f64>,
    /// The mean phase of HH less that of VV. The default is 0.
    hh_vv_phase_deg: Option<f64>,
}

// `untagged` would hide which key of an object is wrong.
impl<'de> Deserialize<'de> for ClassEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct EitherForm;
        impl<'de> Visitor<'de> for EitherForm {
            type Value = ClassEntry;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(
                    "6 coefficients, or an object with `preset` and `band`, or with `HH`, `HV` and `VV`",
                )
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<ClassEntry, A::Error> {
                let numbers: Vec<f64> = std::iter::from_fn(|| list.next_element().transpose())
                    .collect::<std::result::Result<_, _>>()?;
                let six =
                    numbers.try_into().map_err(|all: Vec<_>| A::Error::invalid_length(all.len(), &self))?;
                Ok(ClassEntry::Coefficients(six))
            }

            fn visit_map<A: MapAccess<'de>>(self, object: A) -> std::result::Result<ClassEntry, A::Error> {
                Backscatter::deserialize(MapAccessDeserializer::new(object))
                    .map(|own| ClassEntry::Object(own.into()))
            }
        }
        deserializer.deserialize_any(EitherForm)
    }
}

impl Backscatter {
    const EMPTY: Self = Self {
        preset: None,
        band: None,
        polarisation: None,
        hh: None,
        hv: None,
        vv: None,
        hh_vv_correlation: None,
        hh_vv_phase_deg: None,
    };

    /// The six coefficients of sigma0 in each polarisation. VH has those of HV.
    pub fn new(hh: [f64; 6], hv: [f64; 6], vv: [f64; 6]) -> Self {
        Self { hh: Some(hh), hv: Some(hv), vv: Some(vv), ..Self::EMPTY }
    }

    /// A preset of `docs/terrain.md` in all its polarisations, as `("grass", "C")`.
    pub fn preset(preset: &str, band: &str) -> Self {
        Self { preset: Some(preset.into()), band: Some(band.into()), ..Self::EMPTY }
    }

    /// The same, with this correlation between HH and VV, from 0 to 1, and this mean phase of HH less that of
    /// VV. The defaults are 0.5 and 0.
    pub fn with_hh_vv(self, correlation: f64, phase_deg: f64) -> Self {
        Self { hh_vv_correlation: Some(correlation), hh_vv_phase_deg: Some(phase_deg), ..self }
    }

    /// The coefficients that it has for HH, HV and VV.
    fn coefficients(&self, class: u32, task: &mut Task) -> Result<[Option<[f64; 6]>; 3]> {
        let own = [self.hh, self.hv, self.vv];
        match (&self.preset, &self.band, &self.polarisation, own) {
            (None, None, None, [Some(_), Some(_), Some(_)]) => Ok(own),
            (Some(name), Some(band), polarisation, [None, None, None]) => {
                let mut preset = Preset::find(name, band)?;
                if let Some(polarisation) = polarisation {
                    preset = preset.in_polarisation(polarisation)?;
                }
                let warning = preset.warning(task.radar.start_freq_hz);
                task.warnings.extend(warning.map(|warning| format!("classes.{class}: {warning}")));
                task.notes.extend(preset.note().map(|note| format!("classes.{class}: {note}")));
                Ok(preset.coefficients())
            }
            _ => Err(Error::Input(
                "give either a `preset` with its `band`, or all of `HH`, `HV` and `VV`; six zeros give no echo".into(),
            )),
        }
    }

    fn add_to(&self, class: u32, task: &mut Task) -> Result<Scope> {
        let given = self.coefficients(class, task)?;
        let coefficients = given.map(Option::unwrap_or_default);
        if let Some(own) = given.iter().position(Option::is_some).filter(|_| self.polarisation.is_some()) {
            require!(
                self.hh_vv_correlation.or(self.hh_vv_phase_deg).is_none(),
                "`hh_vv_correlation` and `hh_vv_phase_deg` need both HH and VV, so leave out `polarisation`"
            );
            task.classes.insert(class, coefficients[own]);
            return Ok(Scope::One(own));
        }
        for (name, six) in POLARISATIONS.iter().zip(coefficients) {
            require!(six.iter().all(|p| p.is_finite()), "{name}: the six coefficients must be finite");
        }
        let correlation = self.hh_vv_correlation.unwrap_or(DEFAULT_CORRELATION);
        let phase_deg = self.hh_vv_phase_deg.unwrap_or_default();
        require!((0.0..=1.0).contains(&correlation), "hh_vv_correlation ({correlation}) must be from 0 to 1");
        require!(phase_deg.abs() <= 360.0, "hh_vv_phase_deg ({phase_deg}) must be from -360 to 360");
        task.classes.insert(class, coefficients[0]);
        let phase_rad = phase_deg.to_radians();
        task.polarimetric.insert(class, PolarimetricClass { coefficients, correlation, phase_rad });
        Ok(Scope::Each(given.map(|six| six.is_some())))
    }
}

impl ClassEntry {
    pub fn preset(preset: &str, band: &str, polarisation: &str) -> Self {
        let polarisation = Some(polarisation.into());
        Self::Object(Backscatter { polarisation, ..Backscatter::preset(preset, band) }.into())
    }

    /// Gives a task this class, with any warning and note about it.
    pub fn add_to(&self, class: u32, task: &mut Task) -> Result<Scope> {
        match self {
            Self::Coefficients(coefficients) => {
                task.classes.insert(class, *coefficients);
                Ok(Scope::Unstated)
            }
            Self::Object(backscatter) => backscatter.add_to(class, task),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rfpc::model::{Radar, Reference};

    fn read(json: &str) -> ([f64; 6], Option<PolarimetricClass>) {
        let radar = Radar { start_freq_hz: 5.4e9, step_freq_hz: 1e6, freq_count: 1, power_w: 1.0 };
        let mut task = Task::empty(radar, Reference::Range(0.0));
        serde_json::from_str::<ClassEntry>(json).unwrap().add_to(7, &mut task).unwrap();
        (task.classes[&7], task.polarimetric.get(&7).copied())
    }

    #[test]
    fn a_polarimetric_class_has_its_coefficients_in_order() {
        let coefficients = [[1.0; 6], [2.0; 6], [3.0; 6]];
        let [hh, hv, vv] = coefficients;
        let own = format!(
            r#"{{"VV": {vv:?}, "HH": {hh:?}, "HV": {hv:?}, "hh_vv_correlation": 0.9, "hh_vv_phase_deg": -90}}"#
        );
        let phase_rad = -std::f64::consts::FRAC_PI_2;
        assert_eq!(read(&own), (hh, Some(PolarimetricClass { coefficients, correlation: 0.9, phase_rad })));

        let singles = POLARISATIONS
            .map(|name| read(&format!(r#"{{"preset": "grass", "band": "C", "polarisation": "{name}"}}"#)));
        assert!(singles.iter().all(|(_, polarimetric)| polarimetric.is_none()));
        let coefficients = singles.map(|(six, _)| six);
        let all = PolarimetricClass { coefficients, correlation: 0.5, phase_rad: 0.0 };
        assert_eq!(read(r#"{"preset": "grass", "band": "C"}"#), (coefficients[0], Some(all)));
    }
}
