//! Holds the .json that describes raw samples against the task that is to focus them.

use super::nga::agreement::{SAME_TIME_S, are_same, contradiction, no_waveform};
use crate::rfpc::model::Task;
use crate::rfpc::output::{is_description, settings};
use crate::{Error, Result, files};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};
use std::fmt;
use std::io::BufReader;
use std::path::Path;

/// The keys that decide an image. The track is not among them, so that a task with the true one can be given.
const KEYS: [&str; 10] = [
    "waveform",
    "centre_freq_hz",
    "bandwidth_hz",
    "pulse_length_s",
    "sample_rate_hz",
    "window_start_s",
    "timing",
    "shape",
    "channel_names",
    "duration_s",
];

pub(super) fn check(path: &Path, task: &Task) -> Result<()> {
    let text = BufReader::new(files::open_text(path)?);
    let check = || {
        let window = task.window.ok_or_else(no_waveform)?;
        let not_ours =
            |why: String| Error::Input(format!("this is not the .json that `radiant rfpc` writes: {why}"));
        let found = serde_json::Deserializer::from_reader(text).deserialize_map(Keys);
        let (found, wanted) = (found.map_err(|error| not_ours(error.to_string()))?, settings(task, &window));
        KEYS.into_iter().try_for_each(|key| {
            let (found, wanted) =
                (found.get(key).ok_or_else(|| not_ours(format!("it has no `{key}`")))?, &wanted[key]);
            let agrees = match found.as_f64().zip(wanted.as_f64()) {
                Some((found, wanted)) if key == "duration_s" => (found - wanted).abs() <= SAME_TIME_S,
                Some((found, wanted)) => are_same(found, wanted),
                None => found == wanted,
            };
            if agrees { Ok(()) } else { Err(contradiction(key, found, key, wanted)) }
        })
    };
    check().map_err(|error| error.at(path.display()))
}

/// Warns if the .json beside some raw samples is of another task. It may only be an old one, so they are not refused.
pub(super) fn warning_beside(samples: &Path, task: &Task) -> Option<String> {
    let path = Some(samples.with_extension("json")).filter(|path| path.is_file() && is_description(path))?;
    check(&path, task).err().map(|error| format!("{} may be another task's: {error}", samples.display()))
}

/// Keeps the values of [`KEYS`]. The others, which grow with the pulses, take no memory.
struct Keys;

impl<'de> Visitor<'de> for Keys {
    type Value = Map<String, Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> std::result::Result<Self::Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = object.next_key::<String>()? {
            if KEYS.contains(&key.as_str()) {
                kept.insert(key, object.next_value()?);
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept)
    }
}
