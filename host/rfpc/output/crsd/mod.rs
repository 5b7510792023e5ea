//! Writes raw samples as Compensated Radar Signal Data (CRSD), version 1.0 (NGA.STND.0080), in its kind for SAR.
//!
//! After the header and the XML, a file has the support arrays, the parameters of every pulse that is sent (PPP), those
//! of every row that is received (PVP), and the samples. `docs/crsd.md` lists the value of each field.
//!
//! | Module | Its job |
//! |---|---|
//! | `clock` | Moves each window onto the ADC's clock, and its samples with it |
//! | `parameters` | The PPP and the PVP |
//! | `antenna`, `support` | The antennas' frames and polarisations, and the arrays of their gains |
//! | `xml`, `geometry` | The XML block, and the angles in it |

mod antenna;
mod clock;
mod geometry;
mod parameters;
mod support;
mod xml;

use super::format::{Format, encode_rows};
use super::nga::blocks::{self, XML_OFFSET, put_samples};
use super::nga::collection::Collection;
use crate::Result;
use crate::rfpc::model::{ReceiveWindow, Task};
use antenna::Antennas;
use clock::Clock;
use num_complex::Complex32;
use parameters::Parameters;
use std::io::{self, Write};
use support::SupportArray;

/// The CRSD format, for one task.
pub struct Crsd {
    parameters: Parameters,
    /// All that precedes the pulses' parameters.
    front: Vec<u8>,
    header_bytes: u64,
}

impl Crsd {
    pub fn new(task: &Task, window: ReceiveWindow) -> Result<Self> {
        let collection = Collection::new(task, "CRSD")?;
        let (clock, antennas) = (Clock::new(&collection, window)?, Antennas::of(&collection));
        let arrays = SupportArray::all(&antennas, &window.waveform);
        let parameters = Parameters::new(collection, window, clock, antennas);
        let support = Vec::from_iter(arrays.iter().flat_map(SupportArray::bytes));
        let sizes = [
            ("SUPPORT", support.len()),
            ("PPP", parameters.antennas.sequences.len() * task.pulse_count() * Parameters::pulse_bytes()),
            ("PVP", task.row_count() * Parameters::vector_bytes()),
            ("SIGNAL", task.row_count() * window.sample_count * size_of::<Complex32>()),
        ];
        let mut front =
            blocks::front("CRSDsar/1.0", XML_OFFSET, &xml::describe(&parameters, &arrays)?, &sizes);
        front.extend(support);
        Ok(Self { parameters, header_bytes: (front.len() + sizes[1].1 + sizes[2].1) as u64, front })
    }
}

impl Format for Crsd {
    fn name(&self) -> &'static str {
        "crsd"
    }

    fn header_bytes(&self) -> u64 {
        self.header_bytes
    }

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&self.front)?;
        let (parameters, task) = (&self.parameters, &self.parameters.collection.task);
        for _ in &parameters.antennas.sequences {
            (0..task.pulse_count()).try_for_each(|pulse| file.write_all(&parameters.of_pulse(pulse)))?;
        }
        (0..task.row_count()).try_for_each(|row| {
            file.write_all(&parameters.of_vector(row / task.pulse_count(), row % task.pulse_count()))
        })
    }

    fn row_bytes(&self) -> u64 {
        (self.parameters.window.sample_count * size_of::<Complex32>()) as u64
    }

    fn encode(&self, first_row: usize, rows: &[Complex32], bytes: &mut Vec<u8>) {
        let Parameters { collection, window, clock, .. } = &self.parameters;
        encode_rows(rows, (window.sample_count, self.row_bytes()), bytes, |i, row, bytes| {
            put_samples(clock.resampled(collection, first_row + i, row), bytes);
        });
    }
}
