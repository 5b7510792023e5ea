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
//! A checkpoint keeps its rows at their offsets in the finished file. So the length of the header must never change
//! for a task that a release could read.

mod antenna;
mod collection;
mod element;
mod fit;
mod geometry;
mod parameters;
mod pattern;
mod xml;

use super::format::Format;
use crate::Result;
use crate::rfpc::model::{Reference, Task, Timing};
use crate::rfpc::raw::Compression;
use antenna::AntennaBlock;
use collection::Collection;
use num_complex::Complex32;
use parameters::Parameters;
use rayon::prelude::*;
use std::io::{self, Write};
use xml::{CLASSIFICATION, RELEASE_INFO, STEERED_MODE};

/// The standard's section terminator, a form feed and a line feed. It ends the header and the XML.
const END_OF_SECTION: &str = "\x0c\n";

/// Where the XML starts. It is a round number that the header never reaches, however long its numbers are,
/// so the header's own length does not change the offsets in it.
const XML_OFFSET: usize = 512;

/// The CPHD format, for one task.
pub struct Cphd {
    collection: Collection,
    antennas: Option<AntennaBlock>,
    /// For a task whose rows are raw samples.
    compression: Option<Compression>,
    /// All that precedes the vectors' parameters.
    front: Vec<u8>,
}

impl Cphd {
    pub fn new(task: &Task) -> Result<Self> {
        let collection = Collection::new(task)?;
        // Release 0.1.0 wrote no Antenna block, so only a task that it could not read has one.
        let is_new = task.has_channels || task.timing != Timing::StopAndGo;
        let antennas = is_new.then(|| AntennaBlock::of(&collection)).flatten();
        let xml = xml::describe(&collection, antennas.as_ref())?;
        // Nor did it name a steered mode. The XML starts earlier by the letters that the name adds.
        let added =
            if collection.is_steered { STEERED_MODE.len() - xml::plain_mode(&collection).len() } else { 0 };
        let (xml_offset, rows) = (XML_OFFSET - added, task.row_count());
        let pvp_offset = (xml_offset + xml.len() + 2).next_multiple_of(64);
        let pvp_size = rows * Parameters::new(&collection, antennas.as_ref()).bytes();
        let header = format!(
            "CPHD/1.1.0\n\
             XML_BLOCK_SIZE := {}\nXML_BLOCK_BYTE_OFFSET := {xml_offset}\n\
             PVP_BLOCK_SIZE := {pvp_size}\nPVP_BLOCK_BYTE_OFFSET := {pvp_offset}\n\
             SIGNAL_BLOCK_SIZE := {}\nSIGNAL_BLOCK_BYTE_OFFSET := {}\n\
             CLASSIFICATION := {CLASSIFICATION}\nRELEASE_INFO := {RELEASE_INFO}\n{END_OF_SECTION}",
            xml.len(),
            rows * task.radar.freq_count * size_of::<Complex32>(),
            pvp_offset + pvp_size,
        );
        let mut front = format!("{header:\0<xml_offset$}{xml}{END_OF_SECTION}").into_bytes();
        front.resize(pvp_offset, 0);
        Ok(Self { collection, antennas, compression: Compression::of(task), front })
    }

    fn parameters(&self) -> Parameters<'_> {
        Parameters::new(&self.collection, self.antennas.as_ref())
    }

    /// Encodes one row's samples, with the module's phase shift if the reference range is a constant.
    fn encode_row(&self, index: usize, row: &[Complex32], bytes: &mut [u8]) {
        let task = &self.collection.task;
        let put = |sample: Complex32, bytes: &mut [u8]| {
            bytes.copy_from_slice([sample.re.to_be_bytes(), sample.im.to_be_bytes()].as_flattened());
        };
        let compressed = self.compression.as_ref().map(|compression| compression.history(index, row));
        let samples =
            compressed.as_deref().unwrap_or(row).iter().zip(bytes.chunks_exact_mut(size_of::<Complex32>()));
        let Reference::Range(reference_m) = task.reference else {
            return samples.for_each(|(&sample, bytes)| put(sample, bytes));
        };
        let antennas = task.reported(index / task.pulse_count(), index % task.pulse_count());
        let scene_m = antennas.trip(task.reference.scene_point()).range_m();
        for ((sample, bytes), turn) in samples.zip(task.radar.phasors(reference_m - scene_m)) {
            put(sample * turn, bytes);
        }
    }
}

impl Format for Cphd {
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
        let start = bytes.len();
        let rows = rows.par_chunks(self.collection.task.sample_count());
        bytes.resize(start + rows.len() * self.row_bytes() as usize, 0);
        let encoded = bytes[start..].par_chunks_mut(self.row_bytes() as usize);
        rows.zip(encoded)
            .enumerate()
            .for_each(|(i, (row, bytes))| self.encode_row(first_row + i, row, bytes));
    }
}
