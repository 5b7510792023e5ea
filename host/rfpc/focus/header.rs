//! Reads the header and the XML of a CPHD or CRSD file that `rfpc` wrote, and holds what a file says against its task.

use super::array::{Encoding, Layout, Table};
use crate::error::require;
use crate::rfpc::model::Task;
use crate::{Error, Result};
use num_complex::Complex32;
use std::fmt::Display;

/// Two numbers that differ by a smaller share differ only by rounding.
const SAME: f64 = 1e-12;

/// Times may be counted from long ago, and their rounding then changes an interval by up to this much.
pub(super) const SAME_TIME_S: f64 = 1e-6;

/// The text that follows `after`, up to the end of its line or its element.
pub(super) fn value<'a>(text: &'a str, after: &str) -> Option<&'a str> {
    text.split_once(after)?.1.split(['<', '\n']).next()
}

fn number(text: &str, after: &str) -> Option<u64> {
    value(text, after)?.parse().ok()
}

/// The block of parameters that is named PVP or PPP.
pub(super) fn table(head: &str, name: &str) -> Option<Table> {
    Some(Table {
        offset: number(head, &format!("{name}_BLOCK_BYTE_OFFSET := "))?,
        row_bytes: number(head, &format!("<NumBytes{name}>"))?,
    })
}

/// The layout of the samples, and the name of each channel, which follows the tag `id`.
pub(super) fn signal(head: &str, id: &str) -> Option<(Layout, Vec<String>)> {
    let data = head.split_once("<Data>")?.1.split_once("</Data>")?.0;
    let channels: Vec<_> = data.split("<Channel>").skip(1).collect();
    let size = |channel: &str| Some([number(channel, "<NumVectors>")?, number(channel, "<NumSamples>")?]);
    let [pulses, samples] = size(channels.first()?).filter(|_| data.contains(">CF8<"))?;
    let bytes = pulses.checked_mul(samples)?.checked_mul(size_of::<Complex32>() as u64)?;
    let name = |(channel, i): (&&str, u64)| {
        let is_next = number(channel, "<SignalArrayByteOffset>")? == bytes.checked_mul(i)?;
        let name = quick_xml::escape::unescape(value(channel, id)?).ok()?;
        (is_next && size(channel)? == [pulses, samples]).then(|| name.into_owned())
    };
    let names: Vec<_> = channels.iter().zip(0..).map(name).collect::<Option<_>>()?;
    let (shape, offset) =
        (vec![names.len() as u64, pulses, samples], number(head, "SIGNAL_BLOCK_BYTE_OFFSET := ")?);
    Some((Layout { shape, encoding: Encoding::Cf8, offset }, names))
}

/// Another count of channels is left for the check of the shape.
pub(super) fn check_names(names: &[String], task: &Task) -> Result<()> {
    let wanted: Vec<_> = task.channel_names().collect();
    require!(
        names.len() != wanted.len() || names == wanted,
        "its channels are {names:?}, and the task's are {wanted:?}"
    );
    Ok(())
}

/// The error for a file of raw samples, if the task has none.
pub(super) fn no_waveform() -> Error {
    Error::Input(
        "such a file is for raw samples, and the task has no `waveform`: its echo is a .npy or .cphd file"
            .into(),
    )
}

/// A sixteenth of a wavelength is the usual limit of a range's error, at 45 degrees of phase.
pub(super) fn same_track_m(task: &Task) -> f64 {
    task.radar.wavelength_m() / 16.0
}

/// The error for a field of a file that is not as the task's `key` has it.
pub(super) fn contradiction(field: &str, found: impl Display, key: &str, wanted: impl Display) -> Error {
    Error::Input(format!(
        "its {field} is {found}, and the task's {key} is {wanted}. Give the task that it was made from"
    ))
}

pub(super) fn are_same(found: f64, wanted: f64) -> bool {
    (found - wanted).abs() <= SAME * wanted.abs()
}

/// Holds a number in a field of a file against that of the task's `key`.
pub(super) fn check_number(field: &str, found: f64, key: &str, wanted: f64) -> Result<()> {
    match are_same(found, wanted) {
        true => Ok(()),
        false => Err(contradiction(field, format_args!("{found:?}"), key, format_args!("{wanted:?}"))),
    }
}
