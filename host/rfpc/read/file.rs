//! The top level of a task file.

use super::antenna::AntennaEntry;
use super::channels::ChannelEntry;
use super::pulses::PulsesEntry;
use super::radar::{RadarEntry, RangeEntry};
use super::targets::TargetsEntry;
use crate::rfpc::earth::Geodetic;
use crate::rfpc::model::{Amplitude, Noise, Timing};
use crate::rfpc::presets::ClassEntry;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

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
    /// FMCW needs none.
    pub range: Option<RangeEntry>,
    /// "power" if not given, or with a waveform "field". Terrain and noise usually want "field".
    pub amplitude: Option<Amplitude>,
    /// The antenna's gain. Without an antenna, the gain is 1 in every direction.
    pub antenna: Option<AntennaEntry>,
    pub pulses: PulsesEntry,
    /// The receivers and the polarisations. Each gives an echo of its own.
    pub channels: Option<Vec<ChannelEntry>>,
    /// "stop-and-go" if not given, or with a waveform "continuous".
    pub timing: Option<Timing>,
    /// The echo is the sum over all entries. `radiant design` and `radiant focus` need none.
    #[serde(default)]
    pub targets: Vec<TargetsEntry>,
    /// For each class of surface, p1 to p6 of sigma0_dB = p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6),
    /// where theta is the local incidence in radians; or those for each polarisation; or a preset.
    #[serde(default)]
    pub classes: BTreeMap<u32, ClassEntry>,
    /// Thermal noise to add to the echo. By default there is none.
    pub noise: Option<Noise>,
}
