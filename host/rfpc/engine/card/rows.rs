//! The rows of the echo that are being summed, and the phase centre (APC) of each.
//!
//! Finished rows leave the card through a stream of their own. So with a second set of rows, the next pulses
//! are summed meanwhile.

use super::inputs::Step;
use crate::Result;
use crate::cuda::{Buffer, Device, Pinned, Stream, View, ViewMut};
use crate::rfpc::engine::budget::Budget;
use crate::rfpc::engine::costs::H100_MULTIPROCESSORS;
use crate::rfpc::engine::executor::Summed;
use gpu::rfpc::pair::PhaseCentre;
use gpu::simt::AlignedComplex;
use num_complex::Complex32;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

/// How long a group of rows should take on an H100, in nanoseconds. A sum pauses only between groups, so this
/// is chosen to be a few seconds where f64 is 32 times slower.
const H100_GROUP_NS: f64 = 0.2e9;

/// The samples in the pinned buffer that rows pass through, unless the instants of one pulse take more. Its 16 MiB
/// hold two of the longest rows.
const STAGING_LEN: usize = 2 << 20;

pub struct Rows {
    stream: Stream,
    freq_count: usize,
    /// The set that is being summed, or `None` if it has been taken.
    set: Option<RowSet>,
    /// The other sets, and the way back for those that are taken.
    spare: Receiver<RowSet>,
    to_spare: Sender<RowSet>,
    /// The phase centres of an azimuth block. It is empty unless the card has the same ones.
    block: Arc<[PhaseCentre]>,
    block_on_card: Buffer<PhaseCentre>,
    /// The block's pulses that have a row.
    pulses: Range<usize>,
}

/// The memory for some rows, with the means of copying them to the host.
struct RowSet {
    freq_count: usize,
    samples: Buffer<Complex32>,
    stream: Stream,
    staging: Pinned<Complex32>,
}

/// A set that has been taken. It becomes spare when it is dropped.
struct Taken {
    set: Option<RowSet>,
    to_spare: Sender<RowSet>,
}

impl Rows {
    /// Room for the budget's rows, each of so many instants, from azimuth blocks of up to `block_len` pulses.
    pub fn new(
        stream: &Stream,
        budget: &Budget,
        instants: usize,
        freq_count: usize,
        block_len: usize,
    ) -> Result<Self> {
        let (to_spare, spare) = channel();
        for _ in 0..budget.row_sets {
            let _ =
                to_spare.send(RowSet::new(stream.device(), budget.rows * instants, instants, freq_count)?);
        }
        Ok(Self {
            stream: stream.clone(),
            freq_count,
            set: None,
            spare,
            to_spare,
            block: Arc::new([]),
            block_on_card: Buffer::new(stream.device(), block_len)?,
            pulses: 0..0,
        })
    }

    pub fn freq_count(&self) -> usize {
        self.freq_count
    }

    /// How many rows to sum between two chances to pause, if each takes an H100 `row_ns`. It is a multiple of
    /// `side_by_side`.
    pub fn group_len(&self, row_ns: f64, side_by_side: usize) -> usize {
        let size = self.stream.device().limits().multiprocessors as f64 / H100_MULTIPROCESSORS;
        ((H100_GROUP_NS * size / row_ns) as usize / side_by_side).max(1) * side_by_side
    }

    /// Starts a row of zeros for each of these pulses of a block. After an error there are no rows.
    pub fn start(&mut self, block: &Arc<[PhaseCentre]>, pulses: Range<usize>) -> Result<()> {
        assert!(pulses.end <= block.len());
        self.pulses = 0..0;
        self.move_antennas(block)?;
        let set = self.set.get_or_insert_with(|| self.spare.try_recv().expect("a set of rows is spare"));
        set.samples.slice_mut(0..pulses.len() * self.freq_count).zero(&self.stream)?;
        self.pulses = pulses;
        Ok(())
    }

    /// Takes the phase centres of a block, which holds the pulses that have been started.
    pub fn move_antennas(&mut self, block: &Arc<[PhaseCentre]>) -> Result<()> {
        if !Arc::ptr_eq(&self.block, block) {
            self.block = Arc::new([]);
            self.block_on_card.slice_mut(0..block.len()).upload(&self.stream, block)?;
            self.block = block.clone();
        }
        Ok(())
    }

    /// Replaces whole rows, from `first_row` on.
    pub fn restore(&mut self, first_row: usize, samples: &[Complex32]) -> Result<()> {
        let start = first_row * self.freq_count;
        started(&mut self.set).samples.slice_mut(start..start + samples.len()).upload(&self.stream, samples)
    }

    /// The phase centres of some rows, in host memory.
    pub fn apcs(&self, rows: Range<usize>) -> &[PhaseCentre] {
        &self.block[self.pulses_of(&rows)]
    }

    /// The phase centres and the samples of some rows, for the kernels of `step`.
    pub fn on_card(
        &mut self,
        step: &Step,
        rows: Range<usize>,
    ) -> (View<'_, PhaseCentre>, ViewMut<'_, AlignedComplex>) {
        assert_eq!(step.freq_count(), self.freq_count);
        let apcs = self.block_on_card.slice(self.pulses_of(&rows));
        (
            apcs,
            started(&mut self.set)
                .samples
                .slice_mut(rows.start * self.freq_count..rows.end * self.freq_count)
                .cast(),
        )
    }

    /// The phase centres of the whole block.
    pub fn block_on_card(&self) -> View<'_, PhaseCentre> {
        self.block_on_card.slice(0..self.block.len())
    }

    /// The samples of some rows.
    pub fn samples(&mut self, rows: Range<usize>) -> ViewMut<'_, AlignedComplex> {
        assert!(rows.end <= self.pulses.len(), "rows {rows:?} have not been started");
        started(&mut self.set)
            .samples
            .slice_mut(rows.start * self.freq_count..rows.end * self.freq_count)
            .cast()
    }

    /// Waits for the sum, and lends the rows.
    pub fn summed(&mut self) -> Result<&mut dyn Summed> {
        self.stream.synchronize()?;
        Ok(started(&mut self.set))
    }

    /// Waits for the sum, and gives the rows away.
    pub fn take(&mut self) -> Result<Box<dyn Summed>> {
        self.stream.synchronize()?;
        self.pulses = 0..0;
        Ok(Box::new(Taken { set: self.set.take(), to_spare: self.to_spare.clone() }))
    }

    /// Where some rows lie in the block. Panics unless they have been started.
    fn pulses_of(&self, rows: &Range<usize>) -> Range<usize> {
        assert!(rows.end <= self.pulses.len(), "rows {rows:?} have not been started");
        self.pulses.start + rows.start..self.pulses.start + rows.end
    }
}

fn started(set: &mut Option<RowSet>) -> &mut RowSet {
    set.as_mut().expect("rows have been started")
}

impl RowSet {
    fn new(device: &Device, rows: usize, instants: usize, freq_count: usize) -> Result<Self> {
        Ok(Self {
            freq_count,
            samples: Buffer::new(device, rows * freq_count)?,
            stream: Stream::new(device)?,
            staging: Pinned::for_staging(
                device,
                (rows * freq_count).min(STAGING_LEN.max(instants * freq_count)),
            )?,
        })
    }
}

impl Summed for RowSet {
    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]> {
        let count = rows.len().min(self.staging.len() / self.freq_count);
        let (start, samples) = (rows.start * self.freq_count, &mut self.staging[..count * self.freq_count]);
        self.samples.slice(start..start + samples.len()).download(&self.stream, samples)?;
        Ok(samples)
    }
}

impl Summed for Taken {
    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]> {
        started(&mut self.set).fetch(rows)
    }

    fn on_card(&self) -> Option<(View<'_, Complex32>, &Stream)> {
        self.set.as_ref().map(|set| (set.samples.view(), &set.stream))
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.set.take().into_iter().for_each(|set| drop(self.to_spare.send(set)));
    }
}
