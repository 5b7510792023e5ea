//! Values that may change with time.

use super::numbers::bounded;
use crate::error::require;
use crate::files::table::{Column, Layouts, Table};
use crate::{Error, Result};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, Visitor};
use std::f64::consts::{PI, TAU};
use std::fmt;
use std::path::{Path, PathBuf};

const MAX_POINTS: usize = 10_000_000;
/// Default steps in a period of a sine.
const STEPS_PER_PERIOD: f64 = 100.0;
/// With fewer steps in a period, a sine earns a warning. At this count, a step's mean may miss a tenth of the
/// amplitude.
const LEAST_STEPS_PER_PERIOD: f64 = 8.0;
/// A table earns a warning if no step's mean comes this near to its peak, as a share of its range. It is a
/// choice that lets a zigzag with a corner at every step pass.
const MISSED_SHARE: f64 = 0.55;

#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    Constant(f64),
    /// `mean + amplitude sin(2 pi (t - delay_s) / period_s)`.
    Sine {
        mean: f64,
        amplitude: f64,
        period_s: f64,
        delay_s: f64,
    },
    /// Times, rising, and values. It is linear between them, and level beyond them.
    Points {
        points: Vec<[f64; 2]>,
        /// If they are from a file, the warnings that reading it gave.
        from_file: Option<Vec<String>>,
    },
}

impl Signal {
    pub fn at(&self, time_s: f64) -> f64 {
        match self {
            &Self::Constant(value) => value,
            Self::Sine { mean, amplitude, period_s, delay_s } => {
                mean + amplitude * (TAU * (time_s - delay_s) / period_s).sin()
            }
            Self::Points { points, .. } => match points.partition_point(|[time, _]| *time <= time_s) {
                0 => points[0][1],
                next if next == points.len() => points[next - 1][1],
                next => {
                    let ([t0, a], [t1, b]) = (points[next - 1], points[next]);
                    a + (b - a) * (time_s - t0) / (t1 - t0)
                }
            },
        }
    }

    /// Whether it is a sine that steps of this length follow, so that its samples stand for it.
    pub fn is_slow_sine(&self, step_s: f64) -> bool {
        matches!(self, Self::Sine { period_s, .. } if step_s <= period_s / LEAST_STEPS_PER_PERIOD)
    }

    /// The exact mean over a time.
    pub fn mean(&self, [start_s, end_s]: [f64; 2]) -> f64 {
        match self {
            &Self::Constant(value) => value,
            Self::Sine { mean, period_s, .. } => {
                let half_rad = PI * (end_s - start_s) / period_s;
                mean + (self.at(start_s.midpoint(end_s)) - mean) * half_rad.sin() / half_rad
            }
            Self::Points { .. } => {
                let corners = self.corners([start_s, end_s]);
                let areas =
                    corners.clone().zip(corners.skip(1)).map(|([t0, a], [t1, b])| (t1 - t0) * a.midpoint(b));
                areas.sum::<f64>() / (end_s - start_s)
            }
        }
    }

    /// Its least and its greatest value in a run. A sine is taken to reach both of its peaks.
    pub fn range(&self, duration_s: f64) -> [f64; 2] {
        match self {
            Self::Sine { mean, amplitude, .. } => [mean - amplitude.abs(), mean + amplitude.abs()],
            _ => self.corners([0.0, duration_s]).map(|[_, value]| value).fold([f64::MAX, f64::MIN], widened),
        }
    }

    /// The times and values at both ends of a time, and of a table's points between them.
    fn corners(&self, [start_s, end_s]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> + Clone {
        let points = if let Self::Points { points, .. } = self { &points[..] } else { &[] };
        let later = &points[points.partition_point(|[time, _]| *time <= start_s)..];
        let within = later.iter().copied().take_while(move |[time, _]| *time < end_s);
        [[start_s, self.at(start_s)]].into_iter().chain(within).chain([[end_s, self.at(end_s)]])
    }

    /// What its file, or a run of so many steps, makes of it that was probably not meant.
    pub fn warnings(&self, duration_s: f64, steps: u64) -> impl Iterator<Item = String> {
        let of_file = if let Self::Points { from_file, .. } = self { from_file.clone() } else { None };
        let missed = self.missed_times(duration_s).or_else(|| self.missed_peak(duration_s, steps));
        of_file.into_iter().flatten().chain(missed)
    }

    /// A few points often end early on purpose, but a file of measurements should cover the run.
    fn missed_times(&self, duration_s: f64) -> Option<String> {
        let Self::Points { points, from_file } = self else { return None };
        let [[first_s, _], .., [last_s, _]] = points[..] else { return None };
        let covered_s = last_s.min(duration_s) - first_s.max(0.0);
        (covered_s <= if from_file.is_some() { duration_s / 2.0 } else { 0.0 }).then(|| {
            format!(
                "its times run from {first_s} to {last_s} s, and the run from 0 to {duration_s} s. It is taken as \
                 level outside its times, which must be seconds from the start of the run"
            )
        })
    }

    fn missed_peak(&self, duration_s: f64, steps: u64) -> Option<String> {
        let step_s = duration_s / steps as f64;
        let is_missed = match self {
            Self::Constant(_) => false,
            Self::Sine { amplitude, .. } => *amplitude != 0.0 && !self.is_slow_sine(step_s),
            Self::Points { .. } => {
                let [low, high] = self.range(duration_s);
                let means = (0..steps).map(|step| self.mean([step, step + 1].map(|n| n as f64 * step_s)));
                let ends = [0.0, duration_s].map(|time_s| self.at(time_s));
                let [least, most] = means.chain(ends).fold([f64::MAX, f64::MIN], widened);
                (least - low).max(high - most) > MISSED_SHARE * (high - low)
            }
        };
        is_missed.then(|| {
            format!(
                "it peaks more briefly than steps of {step_s} s can follow. Each step takes in its whole mean, but \
                 the peaks of temperature need a shorter `step_s`"
            )
        })
    }

    /// The longest step that follows it well. It is infinite for a constant.
    pub fn step_s(&self) -> f64 {
        match self {
            Self::Sine { period_s, .. } => period_s / STEPS_PER_PERIOD,
            Self::Points { points, .. } if points.len() > 1 => {
                (points[points.len() - 1][0] - points[0][0]) / (points.len() - 1) as f64
            }
            _ => f64::INFINITY,
        }
    }
}

fn widened([low, high]: [f64; 2], value: f64) -> [f64; 2] {
    [low.min(value), high.max(value)]
}

/// A signal as a file has it: a number, or an object.
pub enum SignalEntry {
    Number(f64),
    Varying(Box<Varying>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Varying {
    mean: Option<f64>,
    amplitude: Option<f64>,
    period_s: Option<f64>,
    delay_s: Option<f64>,
    points: Option<Vec<[f64; 2]>>,
    table: Option<PathBuf>,
}

impl SignalEntry {
    /// A table is looked for in `folder`, and added to `tables`.
    pub fn signal(self, folder: &Path, tables: &mut Vec<PathBuf>) -> Result<Signal> {
        let Varying { mean, amplitude, period_s, delay_s, points, table } = match self {
            Self::Number(value) => return bounded(value).map(Signal::Constant),
            Self::Varying(varying) => *varying,
        };
        match (mean.or(delay_s), amplitude, period_s, points, table) {
            (_, Some(amplitude), Some(period_s), None, None) => {
                require!(period_s > 0.0, "`period_s` must be positive, not {period_s}");
                let (mean, delay_s) = (bounded(mean.unwrap_or(0.0))?, bounded(delay_s.unwrap_or(0.0))?);
                Ok(Signal::Sine { mean, amplitude: bounded(amplitude)?, period_s, delay_s })
            }
            (None, None, None, Some(points), None) => {
                points.as_flattened().iter().try_for_each(|&number| bounded(number).map(drop))?;
                in_order(points, None)
            }
            (None, None, None, None, Some(table)) => {
                let path = folder.join(table);
                let signal = read(&path).map_err(|error| error.at(path.display()));
                tables.push(path);
                signal
            }
            _ => Err(Error::Input("give `amplitude` and `period_s`, or `points`, or `table`".into())),
        }
    }
}

fn read(path: &Path) -> Result<Signal> {
    let choices = &[[Column::TIME_S, Column::plain("value")]];
    let mut table = Table::open(path, Layouts { choices, required: 2 })?;
    let columns = table.columns().clone();
    let points = table.collect(MAX_POINTS, |row| {
        columns.filled(row, 0..2)?;
        let [time_s, value] = row.map(|cell| bounded(cell.unwrap_or_default()));
        Ok([time_s?, value?])
    })?;
    in_order(points, Some(table.warnings(path)))
}

fn in_order(points: Vec<[f64; 2]>, from_file: Option<Vec<String>>) -> Result<Signal> {
    require!(!points.is_empty(), "there must be at least one time and value");
    for [[earlier, _], [later, _]] in points.array_windows() {
        require!(earlier < later, "times must rise, and {later} s follows {earlier} s");
    }
    Ok(Signal::Points { points, from_file })
}

impl<'de> Deserialize<'de> for SignalEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct NumberOrObject;
        impl<'de> Visitor<'de> for NumberOrObject {
            type Value = SignalEntry;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number, or an object with `amplitude` and `period_s`, `points` or `table`")
            }

            fn visit_f64<E>(self, value: f64) -> std::result::Result<SignalEntry, E> {
                Ok(SignalEntry::Number(value))
            }

            fn visit_i64<E>(self, value: i64) -> std::result::Result<SignalEntry, E> {
                Ok(SignalEntry::Number(value as f64))
            }

            fn visit_u64<E>(self, value: u64) -> std::result::Result<SignalEntry, E> {
                Ok(SignalEntry::Number(value as f64))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> std::result::Result<SignalEntry, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(SignalEntry::Varying)
            }
        }
        deserializer.deserialize_any(NumberOrObject)
    }
}
