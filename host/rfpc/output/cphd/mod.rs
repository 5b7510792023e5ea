//! Writes an echo as Compensated Phase History Data (CPHD), version 1.1.0 (NGA.STND.0068-1).
//!
//! A file has a text header, an XML block, the parameters of every row, and then the samples. Both go channel by
//! channel, and all binary numbers are big-endian. The standard calls a row a vector, and so its parameters are the
//! per-vector parameters (PVP). `docs/cphd.md` lists the value of each field.
//!
//! In CPHD, a target at the scene's reference point (SRP) has no phase. The echo has no phase at the task's
//! reference range Rref. Where that is a constant, each sample is therefore shifted:
//!
//! ```text
//! signal[p, k] = echo[p, k] exp(-j 4 pi f_k (Rref - Rsrp(p)) / c)
//! ```
//!
//! Here Rsrp(p) is the channel's half path to the SRP at the pulse p, and f_k the frequency. This turns the phase
//! -4 pi f_k (R - Rref) / c of a target at the range R into -4 pi f_k (R - Rsrp(p)) / c, which is the standard's
//! convention with SGN = -1.
//!
//! Raw samples are compressed first, and then follow the standard's precise model.
//!
//! A checkpoint keeps its rows at their offsets in the finished file. So a header of another length is another layout,
//! with a name of its own, and the checkpoints of a release are finished in the layout that they were begun in.

mod antenna;
mod geometry;
mod parameters;
mod pattern;
mod swath;
mod xml;

use super::format::{Format, encode_rows};
use super::nga::blocks::{self, XML_OFFSET, put_samples};
use super::nga::collection::Collection;
use super::stated;
use crate::Result;
use crate::rfpc::model::{Reference, Task, Timing};
use crate::rfpc::raw::Compression;
use antenna::AntennaBlock;
use num_complex::Complex32;
use parameters::Parameters;
use std::io::{self, Write};

pub(crate) use parameters::motion_terms;

/// The CPHD format, for one task.
pub struct Cphd {
    collection: Collection,
    antennas: Option<AntennaBlock>,
    /// For a task whose rows are raw samples.
    compression: Option<Compression>,
    /// All that precedes the vectors' parameters.
    front: Vec<u8>,
    layout: &'static str,
}

impl Cphd {
    /// The layout of release 0.1.0, which has none of the task's settings.
    pub const FIRST_LAYOUT: &str = "cphd";

    pub fn new(task: &Task) -> Result<Self> {
        Self::in_layout(task, "cphd (layout 2)")
    }

    pub fn in_layout(task: &Task, layout: &'static str) -> Result<Self> {
        let (collection, is_first) = (Collection::new(task, "CPHD")?, layout == Self::FIRST_LAYOUT);
        // Release 0.1.0 wrote no Antenna block, so in its layout only a task that it could not read has one.
        let is_new = !is_first || task.has_channels || task.timing != Timing::StopAndGo;
        let has_antenna = (0..task.channel_count()).any(|channel| task.receiver_antenna(channel).is_some());
        let antennas =
            (task.window.is_some() || (is_new && has_antenna)).then(|| AntennaBlock::of(&collection));
        let settings = if is_first { String::new() } else { stated::parameters(task) };
        let xml = xml::describe(&collection, antennas.as_ref(), &settings)?;
        // Nor did it name a steered mode. The XML starts earlier by the letters that the name adds.
        let xml_offset = XML_OFFSET - (collection.mode().len() - collection.plain_mode().len());
        let sizes = [
            ("PVP", task.row_count() * Parameters::new(&collection, antennas.as_ref()).bytes()),
            ("SIGNAL", task.row_count() * task.radar.freq_count * size_of::<Complex32>()),
        ];
        let front = blocks::front("CPHD/1.1.0", xml_offset, &xml, &sizes);
        Ok(Self { collection, antennas, compression: Compression::of(task), front, layout })
    }

    fn parameters(&self) -> Parameters<'_> {
        Parameters::new(&self.collection, self.antennas.as_ref())
    }

    /// Encodes one row's samples, with the module's phase shift if the reference range is a constant.
    fn encode_row(&self, index: usize, row: &[Complex32], bytes: &mut [u8]) {
        let task = &self.collection.task;
        let compressed = self.compression.as_ref().map(|compression| compression.history(index, row));
        let samples = compressed.as_deref().unwrap_or(row).iter().copied();
        let Reference::Range(reference_m) = task.reference else { return put_samples(samples, bytes) };
        let antennas = task.reported(index / task.pulse_count(), index % task.pulse_count());
        let scene_m = antennas.trip(task.reference.scene_point()).range_m();
        let turns = task.radar.phasors(reference_m - scene_m);
        put_samples(samples.zip(turns).map(|(sample, turn)| sample * turn), bytes);
    }
}

impl Format for Cphd {
    fn name(&self) -> &'static str {
        self.layout
    }

    fn header_bytes(&self) -> u64 {
        (self.front.len() + self.collection.task.row_count() * self.parameters().bytes()) as u64
    }

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&self.front)?;
        let (task, parameters) = (&self.collection.task, self.parameters());
        (0..task.row_count()).try_for_each(|row| {
            let words = parameters.of(row / task.pulse_count(), row % task.pulse_count());
            words.into_iter().try_for_each(|word| file.write_all(&word.to_be_bytes()))
        })
    }

    fn row_bytes(&self) -> u64 {
        (self.collection.task.radar.freq_count * size_of::<Complex32>()) as u64
    }

    fn encode(&self, first_row: usize, rows: &[Complex32], bytes: &mut Vec<u8>) {
        let sizes = (self.collection.task.sample_count(), self.row_bytes());
        encode_rows(rows, sizes, bytes, |i, row, bytes| self.encode_row(first_row + i, row, bytes));
    }
}
