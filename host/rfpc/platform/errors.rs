//! Moves an antenna off the track that it reports: true position = reported position + error.

use super::sway::Sway;
use crate::error::require;
use crate::files::table::Quantity::Metres;
use crate::files::table::{Column, Layouts};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{MAX_TABLE_PULSES, Pulse, Track};
use crate::{Error, Result};
use glam::DVec3;
use gpu::random;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const COLUMNS: [Column; 3] = [
    Column::new("dx", Metres, &["dx"]),
    Column::new("dy", Metres, &["dy"]),
    Column::new("dz", Metres, &["dz"]),
];

/// A chosen limit, far above any error of navigation and far below the limit on coordinates.
const MAX_ERROR_M: f64 = 1e6;

/// How far the antenna truly is from where its pulses say: a table, or a random sway. The echo comes from the
/// true track, and all else uses the reported one.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, or with `rms_m` and `correlation_time_s`")]
#[must_use]
pub struct TrackErrors {
    /// A .csv or .npy table with a row for each pulse. Its dx, dy and dz are the true position less the reported one.
    file: Option<PathBuf>,
    #[serde(skip)]
    rows: Option<Vec<DVec3>>,
    /// The r.m.s. of a random sway along each of x, y and z.
    rms_m: Option<Rms>,
    /// The time in which the sway's autocorrelation falls to 1 / e.
    correlation_time_s: Option<f64>,
    /// Chooses the sway. Without one, tracks that start in different places sway independently.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected one number, or three for x, y and z")]
#[schemars(inline)]
enum Rms {
    Same(f64),
    Each([f64; 3]),
}

impl TrackErrors {
    const NONE: Self = Self { file: None, rows: None, rms_m: None, correlation_time_s: None, seed: None };

    /// The true position less the reported one, for each pulse.
    pub fn new(errors_m: impl Into<Vec<DVec3>>) -> Self {
        Self { rows: Some(errors_m.into()), ..Self::NONE }
    }

    /// A smooth random sway with this r.m.s. along x, y and z, whose autocorrelation falls to 1 / e in this time.
    pub fn sway(rms_m: impl Into<DVec3>, correlation_time_s: f64) -> Self {
        let rms_m = Some(Rms::Each(rms_m.into().into()));
        Self { rms_m, correlation_time_s: Some(correlation_time_s), ..Self::NONE }
    }

    /// The sway of this seed. Without one, tracks that start in different places sway independently.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Gives them to the draft's track. If that is a receiver's, `sender` has the times that it may lack.
    pub(crate) fn add_to(self, draft: &mut Draft, sender: Option<Arc<dyn Track>>) -> Result<()> {
        let reported = draft.task.track.clone();
        let errors = self.errors(draft, &*reported, sender).map_err(|error| error.at("errors"))?;
        draft.task.track = Arc::new(Astray { reported, errors });
        Ok(())
    }

    fn errors(self, draft: &mut Draft, track: &dyn Track, sender: Option<Arc<dyn Track>>) -> Result<Errors> {
        match (self.file, self.rows, self.rms_m, self.correlation_time_s, self.seed) {
            (Some(file), None, None, None, None) => read(&file, track.len(), draft).map(Errors::Table),
            (None, Some(rows), None, None, None) => {
                for (i, &row) in rows.iter().enumerate() {
                    check(row).map_err(|error| error.at(format_args!("pulse {i}")))?;
                }
                one_for_each_pulse(rows, track.len()).map(Errors::Table)
            }
            (None, None, Some(rms_m), Some(correlation_time_s), seed) => {
                let rms_m = match rms_m {
                    Rms::Same(rms_m) => DVec3::splat(rms_m),
                    Rms::Each(rms_m) => rms_m.into(),
                };
                require!(
                    rms_m.to_array().iter().all(|rms_m| (0.0..=MAX_ERROR_M).contains(rms_m)),
                    "rms_m ({rms_m}) must be from 0 to {MAX_ERROR_M:e}"
                );
                require!(
                    (1e-9..=1e9).contains(&correlation_time_s),
                    "correlation_time_s ({correlation_time_s}) must be from 1e-9 to 1e9"
                );
                let sender = sender.filter(|sender| sender.len() == track.len());
                check_times(track, sender.as_deref())?;
                let seed = seed.unwrap_or_else(|| seed_of(track));
                Ok(Errors::Sway(Sway { rms_m, correlation_time_s, seed }, sender))
            }
            _ => Err(Error::Input(
                "give either a table as `file`, or `rms_m` and `correlation_time_s` and perhaps a `seed`"
                    .into(),
            )),
        }
    }
}

fn read(file: &Path, count: usize, draft: &mut Draft) -> Result<Vec<DVec3>> {
    draft.table(file, Layouts { choices: &[COLUMNS], required: 3 }, |table| {
        let columns = table.columns().clone();
        let rows = table.collect(MAX_TABLE_PULSES, |row| {
            columns.filled(row, 0..3)?;
            check(row.map(Option::unwrap_or_default).into())
        })?;
        one_for_each_pulse(rows, count)
    })
}

fn check(error_m: DVec3) -> Result<DVec3> {
    require!(
        error_m.length() <= MAX_ERROR_M,
        "the error {error_m} must be finite and within {MAX_ERROR_M:e} m"
    );
    Ok(error_m)
}

fn one_for_each_pulse(rows: Vec<DVec3>, count: usize) -> Result<Vec<DVec3>> {
    require!(
        rows.len() == count,
        "there are {} rows, and there must be one for each of the {count} pulses",
        rows.len()
    );
    Ok(rows)
}

fn time_s(track: &dyn Track, sender: Option<&dyn Track>, pulse: usize) -> Option<f64> {
    track.pulse(pulse).time_s.or_else(|| sender?.pulse(pulse).time_s)
}

fn check_times(track: &dyn Track, sender: Option<&dyn Track>) -> Result<()> {
    let is_path = track.position_at(0.0).is_some();
    for pulse in (0..track.len()).take_while(|_| !is_path) {
        require!(
            time_s(track, sender, pulse).is_some_and(|time_s| time_s.abs() <= 1e15),
            "a sway needs a `time_s` within 1e15 for every pulse, and pulse {pulse} has none"
        );
    }
    Ok(())
}

/// A seed from where a track starts. That is rounded to a millimetre, since its last bits may differ between the
/// machines that share a run.
fn seed_of(track: &dyn Track) -> u64 {
    let start_mm =
        (0..track.len()).take(1).flat_map(|first| (track.pulse(first).position * 1e3).round().to_array());
    start_mm.fold(0, |seed, mm| random::bits(seed, [mm as i64 as u64, 0]))
}

enum Errors {
    Table(Vec<DVec3>),
    /// With the transmitter's pulses, if the track is a receiver's.
    Sway(Sway, Option<Arc<dyn Track>>),
}

/// A track with errors.
struct Astray {
    reported: Arc<dyn Track>,
    errors: Errors,
}

impl Track for Astray {
    fn len(&self) -> usize {
        self.reported.len()
    }

    fn pulse(&self, index: usize) -> Pulse {
        self.reported.pulse(index)
    }

    fn position_at(&self, time_s: f64) -> Option<DVec3> {
        self.reported.position_at(time_s)
    }

    fn error_m(&self, index: usize) -> DVec3 {
        match &self.errors {
            Errors::Table(rows) => rows[index],
            Errors::Sway(sway, sender) => {
                sway.at(time_s(&*self.reported, sender.as_deref(), index).unwrap_or_default())
            }
        }
    }

    fn error_at(&self, time_s: f64) -> Option<DVec3> {
        if let Errors::Sway(sway, _) = &self.errors { Some(sway.at(time_s)) } else { None }
    }

    fn has_errors(&self) -> bool {
        true
    }
}
