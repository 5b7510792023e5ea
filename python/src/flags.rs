//! Reads keyword arguments. They come as JSON, so that a wrong one gets the same kind of message as a wrong key of a task.

use crate::errors::raised;
use clap::ValueEnum;
use pyo3::PyResult;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};
use std::fmt::Display;
use std::str::FromStr;

pub fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    radiant::face::parse_json(json).map_err(raised)
}

/// One of the words that the command's flag takes.
#[derive(Clone, Copy)]
pub struct Choice<T>(pub T);

impl<'de, T: ValueEnum> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let word = String::deserialize(json)?;
        T::from_str(&word, true).map(Self).map_err(|_| {
            let known = T::value_variants().iter().filter_map(T::to_possible_value);
            let known = Vec::from_iter(known.map(|value| format!("{:?}", value.get_name())));
            D::Error::custom(format!("{word:?} must be one of {}", known.join(", ")))
        })
    }
}

/// Text that the library parses.
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        String::deserialize(json)?.parse().map(Self).map_err(D::Error::custom)
    }
}
