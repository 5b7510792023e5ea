//! Holds what a file says against the task that is to focus it.

use super::scene::Info;
use super::sightings::{Sighting, Sightings};
use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{Polarisation, Task};
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use crate::{Error, Result};
use glam::DVec3;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use std::fmt::Display;

/// Two numbers that differ by a smaller share differ only by rounding.
const SAME: f64 = 1e-12;

/// Times may be counted from long ago, and their rounding then changes an interval by up to this much.
pub const SAME_TIME_S: f64 = 1e-6;

/// A track that is off by more than this share of its range is another flight, and not a better record of the same one.
/// It is a choice.
const SAME_FLIGHT: f64 = 0.02;

/// A sixteenth of a wavelength is the usual limit of a range's error, at 45 degrees of phase.
const SAME_TRACK_WAVELENGTHS: f64 = 1.0 / 16.0;

/// The warning for a file that says that some of its samples have no signal.
pub(super) const LACKING: &str = "some of the task's pulses or frequencies have no signal in it, and calibration and the \
                                  theory of a resolution count them all";

/// The error for a file of raw samples, if the task has none.
pub fn no_waveform() -> Error {
    Error::Input(
        "such a file is for raw samples, and the task has no `waveform`: its echo is a .npy or .cphd file"
            .into(),
    )
}

/// The error for a field of a file that is not as the task's `key` has it.
pub fn contradiction(field: &str, found: impl Display, key: &str, wanted: impl Display) -> Error {
    Error::Input(format!(
        "its {field} is {found}, and the task's {key} is {wanted}. Give the task that it was made from"
    ))
}

pub fn are_same(found: f64, wanted: f64) -> bool {
    (found - wanted).abs() <= SAME * wanted.abs()
}

/// Holds a number in a field of a file against that of the task's `key`.
pub(super) fn check_number(field: &str, found: f64, key: &str, wanted: f64) -> Result<()> {
    match are_same(found, wanted) {
        true => Ok(()),
        false => Err(contradiction(field, format_args!("{found:?}"), key, format_args!("{wanted:?}"))),
    }
}

/// The same for one of a task file's words.
pub(super) fn check_word<T: Serialize + PartialEq>(key: &str, found: T, wanted: T) -> Result<()> {
    if found == wanted { Ok(()) } else { Err(contradiction(key, json!(found), key, json!(wanted))) }
}

/// Another count of channels is left for the check of the shape.
pub(super) fn check_names<'a>(names: impl Iterator<Item = &'a str>, task: &Task) -> Result<()> {
    let (names, wanted) = (Vec::from_iter(names), Vec::from_iter(task.channel_names()));
    require!(
        names.len() != wanted.len() || names == wanted,
        "its channels are {names:?}, and the task's are {wanted:?}"
    );
    Ok(())
}

pub(super) fn check_polarisation(found: Option<Polarisation>, task: &Task, channel: usize) -> Result<()> {
    match found.zip(task.channels[channel].polarisation) {
        Some((found, wanted)) if found != wanted => {
            Err(contradiction(&format!("polarisation in channel {channel}"), found, "polarisation", wanted))
        }
        _ => Ok(()),
    }
}

/// The settings that a calibrated image depends on, in a file that states them.
pub(super) fn check_settings(info: Info, task: &Task) -> Result<()> {
    info.word("amplitude")?
        .into_iter()
        .try_for_each(|found| check_word("amplitude", found, task.amplitude))?;
    info.number("power_w")?
        .into_iter()
        .try_for_each(|found| check_number("power_w", found, "power_w", task.radar.power_w))
}

/// Refuses a file of another flight, and warns of one whose track is a little off the task's. A task with no `origin` can
/// be judged only by its ranges to its reference point, and only if the file `has_srp`.
pub(super) fn check_tracks<'a>(
    scene: &Frame,
    channels: impl Iterator<Item = &'a Sightings>,
    task: &Task,
    has_srp: bool,
) -> Result<Option<String>> {
    let (mut range_m, mut apart_m) = (0.0_f64, 0.0_f64);
    for (channel, Sightings(all)) in channels.enumerate() {
        for index in sampled_pulses(all.len(), SAMPLED_PULSES).collect::<Vec<_>>() {
            let Sighting { row, ends, srp, .. } = all[index];
            let antennas = task.reported(channel, row);
            let in_task = |position: DVec3| task.frame.map(|frame| frame.to_local(scene.to_ecef(position)));
            let trip = antennas.trip(in_task(srp).unwrap_or(task.reference.scene_point()));
            for (end, name, wanted) in
                [(0, "TxPos", antennas.transmitter.position), (1, "RcvPos", trip.arrival)]
            {
                let Some(found) = in_task(ends[end].position) else { continue };
                if found.distance(wanted) > SAME_FLIGHT * trip.range_m() {
                    let field = format!("{name} in row {row}, in the task's x, y and z,");
                    let key = ["transmitter", "receiver"][end];
                    return Err(contradiction(
                        &field,
                        format_args!("{found:.1}"),
                        key,
                        format_args!("{wanted:.1}"),
                    ));
                }
                apart_m = if end == 0 { apart_m.max(found.distance(wanted)) } else { apart_m };
            }
            if has_srp {
                let [outward_m, back_m] = ends.map(|end| end.position.distance(srp));
                range_m = range_m.max((outward_m.midpoint(back_m) - trip.range_m()).abs());
            }
        }
    }
    let most_m = SAME_TRACK_WAVELENGTHS * task.radar.wavelength_m();
    let difference = match (range_m > most_m, apart_m > most_m) {
        (true, _) => {
            format!("reference point than the task: their ranges to that point differ by {range_m:.3} m")
        }
        (_, true) => format!("origin than the task: their transmitters are up to {apart_m:.3} m apart"),
        _ => return Ok(None),
    };
    Ok(Some(format!("it has another track or {difference}. The image is formed with the task's")))
}
