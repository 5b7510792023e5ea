//! The `radar` and the `range` of a task file, which together say what the columns of the echo are.

use crate::error::require;
use crate::files::json::needs_one_of;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Adc, Radar, Reference, Sweep, Waveform};
use crate::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

/// The frequencies start_freq_hz + k step_freq_hz of a phase history, or a `waveform` for raw samples.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `start_freq_hz`, `step_freq_hz` and `freq_count`, or with a `waveform`"
)]
#[schemars(extend("oneOf" = [
    { "required": ["start_freq_hz", "step_freq_hz", "freq_count"] },
    { "required": ["waveform", "centre_freq_hz", "bandwidth_hz", "pulse_length_s", "sample_rate_hz"] },
]))]
pub struct RadarEntry {
    /// The first frequency.
    start_freq_hz: Option<f64>,
    /// The echo repeats in range every c / (2 step_freq_hz).
    step_freq_hz: Option<f64>,
    /// How many frequencies there are. Each is a column of the echo.
    #[schemars(range(min = 1, max = 1_048_576))]
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    freq_count: Option<usize>,
    /// The transmitted power, during a pulse; 1 if not given.
    power_w: Option<f64>,
    /// Makes the echo raw samples.
    waveform: Option<Sweep>,
    /// The frequency at the centre of the waveform's pulse.
    centre_freq_hz: Option<f64>,
    /// From its lowest frequency to its highest.
    bandwidth_hz: Option<f64>,
    /// The time that its sweep takes.
    pulse_length_s: Option<f64>,
    /// Complex samples a second. A chirp needs at least its bandwidth.
    sample_rate_hz: Option<f64>,
    /// Quantises the raw samples.
    adc: Option<Adc>,
    /// The relative error that following the motion within a pulse may add; 0.01 if not given.
    #[schemars(range(min = 1e-4, max = 0.1))]
    motion_tolerance: Option<f64>,
}

/// The range at which a target has no phase, and the ranges that are received.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `reference_m` or `reference_point`, or with `near_m` and `far_m`"
)]
pub struct RangeEntry {
    /// One reference range for all pulses.
    reference_m: Option<f64>,
    /// The reference range is each pulse's distance to this point. With a waveform, it is that of the compressed
    /// phase history, and the origin if not given.
    reference_point: Option<[f64; 3]>,
    /// Nearer targets add nothing. With a chirp, the receive window starts as the echo of this range does.
    near_m: Option<f64>,
    /// Farther targets add nothing. With a chirp, the receive window ends as the echo of this range does.
    far_m: Option<f64>,
}

impl RadarEntry {
    /// Starts a task.
    pub fn into_draft(self, range: Option<RangeEntry>) -> Result<Draft> {
        let waveform = self.waveform().map_err(|error| error.at("radar"))?;
        require!(range.is_some() || waveform.is_some(), "missing field `range`");
        let RangeEntry { reference_m, reference_point, near_m, far_m } = range.unwrap_or_default();
        let mut draft = if let Some(waveform) = waveform {
            require!(
                waveform.is_fmcw() || near_m.is_some(),
                "range: a chirp needs `near_m` and `far_m`, which set its receive window"
            );
            let mut draft = Draft::raw(waveform, reference_point.unwrap_or_default().into());
            let unused =
                "range: `reference_m` is not used, because raw samples have the phase of their whole delay";
            draft.task.warnings.extend(reference_m.map(|_| unused.into()));
            draft
        } else {
            let reference = match (reference_m, reference_point) {
                (Some(range_m), None) => Reference::Range(range_m),
                (None, Some(point)) => Reference::Point(point.into()),
                _ => return Err(needs_one_of("`reference_m` and `reference_point`").at("range")),
            };
            Draft::new(self.band().map_err(|error| error.at("radar"))?, reference)
        };
        draft.task.gate_m = near_m.unwrap_or(0.0)..=far_m.unwrap_or(f64::INFINITY);
        Ok(draft)
    }

    fn band(&self) -> Result<Radar> {
        Ok(Radar {
            start_freq_hz: needed("start_freq_hz", self.start_freq_hz)?,
            step_freq_hz: needed("step_freq_hz", self.step_freq_hz)?,
            freq_count: needed("freq_count", self.freq_count)?,
            power_w: self.power_w.unwrap_or(1.0),
        })
    }

    /// It refuses keys of the other kind of radar.
    fn waveform(&self) -> Result<Option<Waveform>> {
        let given = |keys: &[(&'static str, bool)]| keys.iter().find(|key| key.1).map(|key| key.0);
        let numbers = [
            ("centre_freq_hz", self.centre_freq_hz),
            ("bandwidth_hz", self.bandwidth_hz),
            ("pulse_length_s", self.pulse_length_s),
            ("sample_rate_hz", self.sample_rate_hz),
        ];
        let Some(sweep) = self.waveform else {
            let others = [("adc", self.adc.is_some()), ("motion_tolerance", self.motion_tolerance.is_some())];
            return given(&numbers.map(|(key, number)| (key, number.is_some()))).or(given(&others)).map_or(Ok(None), |key| {
                Err(Error::Input(format!(
                    "`{key}` goes with a `waveform`, which is \"up-chirp\", \"down-chirp\" or \"fmcw\". A phase history \
                     has `start_freq_hz`, `step_freq_hz` and `freq_count`"
                )))
            });
        };
        let of_band = [
            ("start_freq_hz", self.start_freq_hz.is_some()),
            ("step_freq_hz", self.step_freq_hz.is_some()),
            ("freq_count", self.freq_count.is_some()),
        ];
        if let Some(key) = given(&of_band) {
            return Err(Error::Input(format!(
                "`{key}` does not go with a `waveform`, whose band is `centre_freq_hz` and `bandwidth_hz`"
            )));
        }
        let [centre, band, length, rate] = numbers.map(|(key, number)| needed(key, number));
        let plain = Waveform::new(sweep, centre?, band?, length?, rate?);
        Ok(Some(Waveform {
            power_w: self.power_w.unwrap_or(plain.power_w),
            adc: self.adc,
            motion_tolerance: self.motion_tolerance.unwrap_or(plain.motion_tolerance),
            ..plain
        }))
    }
}

fn needed<T>(key: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::Input(format!("missing field `{key}`")))
}
