//! The top level of a task file.

use super::antenna::AntennaEntry;
use super::channels::ChannelEntry;
use super::pulses::PulsesEntry;
use super::targets::TargetsEntry;
use crate::Result;
use crate::files::json::needs_one_of;
use crate::rfpc::earth::Geodetic;
use crate::rfpc::model::{Amplitude, Noise, Radar, Reference, Timing};
use crate::rfpc::presets::ClassEntry;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A radar, its pulses and the targets that it sees. Lengths are in metres, and paths are
/// relative to this file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `radar`, `range`, `pulses` and `targets`")]
#[schemars(title = "Radiant task")]
pub struct TaskFile {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// Any remark.
    #[serde(rename = "description")]
    _description: Option<String>,
    /// Makes x, y and z east, north and up at this point.
    pub origin: Option<Geodetic>,
    pub radar: RadarEntry,
    pub range: RangeEntry,
    /// "power" if not given. Terrain and noise usually want "field".
    pub amplitude: Option<Amplitude>,
    /// The antenna's gain. Without an antenna, the gain is 1 in every direction.
    pub antenna: Option<AntennaEntry>,
    pub pulses: PulsesEntry,
    /// The receivers and the polarisations. Each gives an echo of its own.
    pub channels: Option<Vec<ChannelEntry>>,
    #[serde(default)]
    pub timing: Timing,
    /// The echo is the sum over all entries.
    pub targets: Vec<TargetsEntry>,
    /// For each class of surface, p1 to p6 of sigma0_dB = p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6),
    /// where theta is the local incidence in radians; or those for each polarisation; or a preset.
    #[serde(default)]
    pub classes: BTreeMap<u32, ClassEntry>,
    /// Thermal noise to add to the echo. By default there is none.
    pub noise: Option<Noise>,
}

/// The frequencies start_freq_hz + k step_freq_hz, and the transmitted power.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `start_freq_hz`, `step_freq_hz` and `freq_count`")]
pub struct RadarEntry {
    /// The first frequency.
    start_freq_hz: f64,
    /// The echo repeats in range every c / (2 step_freq_hz).
    step_freq_hz: f64,
    /// How many frequencies there are. Each is a column of the echo.
    #[schemars(range(min = 1, max = 1_048_576))]
    #[serde(deserialize_with = "crate::files::json::whole")]
    freq_count: usize,
    /// The transmitted power; 1 if not given.
    power_w: Option<f64>,
}

impl From<RadarEntry> for Radar {
    fn from(RadarEntry { start_freq_hz, step_freq_hz, freq_count, power_w }: RadarEntry) -> Self {
        Self { start_freq_hz, step_freq_hz, freq_count, power_w: power_w.unwrap_or(1.0) }
    }
}

/// The range at which a target has no phase, and the ranges that are received.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `reference_m` or `reference_point`")]
pub struct RangeEntry {
    /// One reference range for all pulses.
    reference_m: Option<f64>,
    /// The reference range is each pulse's distance to this point.
    reference_point: Option<[f64; 3]>,
    /// Nearer targets add nothing.
    near_m: Option<f64>,
    /// Farther targets add nothing.
    far_m: Option<f64>,
}

impl RangeEntry {
    pub fn reference(&self) -> Result<Reference> {
        match (self.reference_m, self.reference_point) {
            (Some(range_m), None) => Ok(Reference::Range(range_m)),
            (None, Some(point)) => Ok(Reference::Point(point.into())),
            _ => Err(needs_one_of("`reference_m` and `reference_point`")),
        }
    }

    pub fn gate_m(&self) -> RangeInclusive<f64> {
        self.near_m.unwrap_or(0.0)..=self.far_m.unwrap_or(f64::INFINITY)
    }
}
