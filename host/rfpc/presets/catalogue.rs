//! Finds a preset's coefficients by its name, its band and its polarisation.

use super::{Fit, ulaby_dobson, x_band};
use crate::{Error, Result, files};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The usual limits of the radar letter bands. They decide only whether a preset earns a warning.
const BANDS_HZ: [(&str, RangeInclusive<f64>); 4] =
    [("L", 1e9..=2e9), ("S", 2e9..=4e9), ("C", 4e9..=8e9), ("X", 8e9..=12e9)];

/// The fits of one surface at one band. There is at least one.
pub(super) struct Preset(Vec<&'static Fit>);

impl Preset {
    pub fn find(name: &str, band: &str) -> Result<Self> {
        let fits =
            narrow(ulaby_dobson::FITS.iter().chain(&x_band::FITS).collect(), "preset", name, |fit| fit.0)?;
        narrow(fits, "band", band, |fit| fit.1).map(Self).map_err(|error| error.at(name))
    }

    /// The same with one polarisation alone.
    pub fn in_polarisation(self, polarisation: &str) -> Result<Self> {
        // Backscatter is reciprocal, so VH has the fit of HV.
        let polarisation = if polarisation.eq_ignore_ascii_case("VH") { "HV" } else { polarisation };
        let name = self.0[0].0;
        narrow(self.0, "polarisation", polarisation, |fit| fit.2).map(Self).map_err(|error| error.at(name))
    }

    /// Those that it has for HH, HV and VV.
    pub fn coefficients(&self) -> [Option<[f64; 6]>; 3] {
        super::POLARISATIONS.map(|wanted| self.0.iter().find(|fit| fit.2 == wanted).map(|fit| fit.3))
    }

    /// Says where the coefficients come from, if that is not what the manual gives for their band.
    pub fn note(&self) -> Option<&'static str> {
        self.0.iter().any(|fit| (fit.0, fit.1, fit.2) == ("soil", "L", "HH")).then_some(
            "the preset for soil at L band HH is a refit by the authors of DartsTST.jl, not Ulaby and Dobson's own row",
        )
    }

    /// A warning, if it is for another band than the radar's.
    pub fn warning(&self, freq_hz: f64) -> Option<String> {
        let band = self.0[0].1;
        let in_band = BANDS_HZ.iter().any(|(name, band_hz)| *name == band && band_hz.contains(&freq_hz));
        (!in_band)
            .then(|| format!("the preset is for {band} band, and the radar is at {:.2} GHz", freq_hz / 1e9))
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
    let mut seen = BTreeSet::new();
    let known: Vec<_> = others.into_iter().map(column).filter(|&value| seen.insert(value)).collect();
    let nearest = files::nearest(wanted, known.iter().copied()).filter(|_| key == "preset");
    let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
    Err(Error::Input(format!("{key} `{wanted}` must be one of {}{hint}", known.join(", "))))
}
