//! Reads JSON into typed structs, with errors that name the field and suggest the nearest key.
//!
//! The structs should have `#[serde(deny_unknown_fields)]`, and avoid `untagged` and `flatten`,
//! which lose the place of an error.

use crate::error::require;
use crate::{Error, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{ErrorKind, Read};
use std::path::Path;

/// Larger tables belong in files of their own.
const MAX_BYTES: u64 = 64 << 20;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let size = path.metadata().map_err(Error::read(path))?.len();
    require!(size <= MAX_BYTES, "{}: a JSON file may have at most {} MiB", path.display(), MAX_BYTES >> 20);
    let mut text = String::new();
    super::open_text(path)?.take(MAX_BYTES).read_to_string(&mut text).map_err(|error| {
        match error.kind() {
            ErrorKind::InvalidData => Error::Input(format!(
                "{}: JSON is wanted here, and this is not text in UTF-8",
                path.display()
            )),
            _ => Error::read(path)(error),
        }
    })?;
    parse(&text).map_err(|error| error.at(path.display()))
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    require!(text.len() as u64 <= MAX_BYTES, "JSON may have at most {} MiB", MAX_BYTES >> 20);
    // A string that was read from a file may still start with its byte-order mark.
    let mut json = serde_json::Deserializer::from_str(text.strip_prefix('\u{feff}').unwrap_or(text));
    let value = deserialize(&mut json)?;
    json.end().map_err(|error| Error::Input(error.to_string()))?;
    Ok(value)
}

/// The same for text that a program wrote, whose lines and columns would mean nothing in a message.
pub fn parse_unseen<T: DeserializeOwned>(text: &str) -> Result<T> {
    deserialize(parse::<Value>(text)?)
}

fn deserialize<'de, T: Deserialize<'de>>(json: impl Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let message = Error::Input(explain(error.inner().to_string()));
        match error.path().to_string().trim_end_matches(['?', '.']) {
            "" => message,
            place => message.at(place),
        }
    })
}

/// The error for an object that has none, or several, of some keys that exclude each other.
pub fn needs_one_of(keys: &str) -> Error {
    Error::Input(format!("give exactly one of {keys}"))
}

/// A count, for `deserialize_with`. As in JSON Schema, it may be written as 8.0 or 1e3.
pub fn whole<'de, D: Deserializer<'de>, T: DeserializeOwned>(json: D) -> std::result::Result<T, D::Error> {
    let value = Value::deserialize(json)?;
    let float = value.as_f64().filter(|&float| value.is_f64() && float as u64 as f64 == float);
    T::deserialize(float.map_or(value, |float| (float as u64).into())).map_err(D::Error::custom)
}

/// Puts serde's message in the words of those who write JSON.
fn explain(message: String) -> String {
    if message.starts_with("expected value") || message.starts_with("key must be") {
        return format!("{message}: JSON has no comments, NaN or Infinity, and its text is in double quotes");
    }
    if message.starts_with("invalid type: unit variant, expected struct variant") {
        return r#"this name takes an object, which may be empty, as in {"name": {}}"#.into();
    }
    let types = [
        ("f64", "a number"),
        ("usize", "a whole number"),
        ("u64", "a whole number"),
        ("i64", "a whole number"),
        ("u32", "a whole number"),
    ];
    with_suggestion(types.into_iter().fold(message, |message, (rust, plain)| {
        message.replace(&format!("expected {rust}"), &format!("expected {plain}"))
    }))
}

/// serde writes "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: String) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown "));
    match unknown.and_then(|unknown| Some((unknown, super::nearest(unknown, quoted)?))) {
        Some((unknown, nearest)) if is_in_another_unit(unknown, nearest) => {
            format!("{message}; if you mean `{nearest}`, convert the value to that unit too")
        }
        Some((_, nearest)) => format!("{message}; did you mean `{nearest}`?"),
        None => message,
    }
}

/// Whether two keys each end in a word of their own, as `rcs_dbsm` and `rcs_m2` do, or `x_km` and `x`. To take
/// the known key for the unknown one could then change what the value means.
fn is_in_another_unit(unknown: &str, known: &str) -> bool {
    const UNITS: [&str; 11] = ["m", "m2", "m3", "s", "hz", "deg", "rad", "db", "w", "k", "per"];
    let unknown = unknown.to_lowercase();
    let own_words: Vec<_> = unknown.split('_').skip(1).filter(|word| !word.is_empty()).collect();
    let units: Vec<_> = known.split('_').filter(|word| UNITS.contains(word)).collect();
    let is_near = |word: &&str| {
        known.split('_').any(|other| other == *word || (other.len() > 3 && strsim::jaro(word, other) > 0.7))
    };
    !own_words.iter().all(is_near) && (!units.is_empty() || unknown.starts_with(&format!("{known}_")))
}

/// An object whose keys are the user's own names. Unlike a plain map, it refuses a name given twice.
pub struct Named<T>(pub BTreeMap<String, T>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Named<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with a name for each entry")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, T>()? {
            if self.0.insert(name.clone(), value).is_some() {
                return Err(A::Error::custom(format!("`{name}` is there twice")));
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[derive(Debug, serde::Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Size {
        width_m: f64,
        height_m: f64,
    }

    #[test]
    fn an_unknown_key_gets_its_place_and_the_nearest_known_one() {
        let error = parse::<BTreeMap<String, Size>>(r#"{"a": {"hieght": 1}}"#).unwrap_err().to_string();
        assert!(error.starts_with("a.hieght: ") && error.ends_with("did you mean `height_m`?"), "{error}");
    }

    #[test]
    fn a_key_in_another_unit_is_not_simply_renamed() {
        for (unknown, known) in [
            ("rcs_dbsm", "rcs_m2"),
            ("x_km", "x"),
            ("start_freq_ghz", "start_freq_hz"),
            ("speed_km_per_h", "speed_m_per_s"),
        ] {
            assert!(is_in_another_unit(unknown, known), "{unknown}");
        }
        for (unknown, known) in [
            ("rcs", "rcs_m2"),
            ("start_frq_hz", "start_freq_hz"),
            ("freq_cnt", "freq_count"),
            ("widht_m", "width_m"),
        ] {
            assert!(!is_in_another_unit(unknown, known), "{unknown}");
        }
    }

    #[test]
    fn text_after_the_value_is_refused() {
        assert!(parse::<Size>(r#"{"width_m": 1, "height_m": 2} {}"#).is_err());
    }
}
