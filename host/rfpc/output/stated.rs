//! The settings of a task for which CPHD and CRSD have no field. They are written as Parameters, under their names in the
//! task, so that the file alone gives the image that it gives with the task.

use super::nga::element::element;
use super::nga::end::End;
use crate::rfpc::model::{Task, Track};
use rayon::prelude::*;
use serde_json::{Value, json};

/// The Parameter that marks the others as Radiant's.
pub(crate) const SIMULATOR: &str = "Radiant";
/// With the name of a phase centre, this names the Parameter of its antenna. That has the antenna as a task file does, or
/// one of the next two.
pub(crate) const ANTENNA_OF: &str = "antenna of ";
pub(crate) const ISOTROPIC: &str = "isotropic";
pub(crate) const AS_TRANSMITTER: &str = "as Tx";

/// Axes whose cosines with each other are smaller than this are those of the file's frame, which is square. It is a choice.
const SQUARE: f64 = 1e-4;

pub(super) fn parameters(task: &Task) -> String {
    let (adc, (near_m, far_m)) =
        (task.waveform().and_then(|waveform| waveform.adc), task.gate_m.clone().into_inner());
    let settings = [
        (SIMULATOR, json!("the task's settings")),
        ("timing", json!(task.timing)),
        ("amplitude", json!(task.amplitude)),
        ("power_w", json!(task.radar.power_w)),
        ("near_m", json!(near_m)),
        ("far_m", json!(far_m)),
        ("adc.bits", json!(adc.map(|adc| adc.bits))),
        ("adc.full_scale", json!(adc.map(|adc| adc.full_scale))),
    ];
    let antennas =
        End::all(task).0.into_iter().map(|end| (format!("{ANTENNA_OF}{}", end.id()), antenna(task, end)));
    let all = settings.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(antennas);
    let describe = |(name, value): (String, Value)| element!("Parameter" [format!(r#"name="{name}""#)]: value.to_string().trim_matches('"'));
    all.filter(|(_, value)| !value.is_null()).map(describe).collect()
}

/// It is null for an antenna that a line of text cannot give: one with tables, or with skew axes.
fn antenna(task: &Task, end: End) -> Value {
    let (track, own, otherwise) = match end {
        End::Transmitter => (&*task.track, &task.antenna, ISOTROPIC),
        End::Receiver(channel) => {
            (task.receiver_track(channel), &task.channels[channel].antenna, AS_TRANSMITTER)
        }
    };
    match own {
        _ if end.antenna(task).is_some() && !is_square(track) => Value::Null,
        Some(antenna) => antenna.to_json(),
        None => otherwise.into(),
    }
}

fn is_square(track: &dyn Track) -> bool {
    (0..track.len()).into_par_iter().all(|pulse| {
        track
            .pulse(pulse)
            .unit_axes()
            .is_some_and(|axes| (0..3).all(|i| axes.col(i).dot(axes.col((i + 1) % 3)).abs() <= SQUARE))
    })
}
