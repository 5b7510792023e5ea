//! The partial sums in a checkpoint: rows that are unfinished, each with the state of its sum.
//!
//! A file holds a batch of consecutive rows, and is replaced as a whole. It names no shard, because a row's
//! sum is the same whoever began it. `docs/long-runs.md` specifies the format.

use super::part::{self, sync_folder};
use super::shard::{gaps, touches};
use crate::Result;
use crate::files::Output;
use crate::rfpc::engine::{Layout, PartialSums, RowState, Store};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use num_complex::Complex32;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

/// What must agree for partial sums to be of use, and how a run keeps them.
pub(crate) struct Saving<'a> {
    /// A hash of the task, the settings, the program's version and the engine's numbering of steps.
    pub tag: [u8; 32],
    /// How much work should pass between two saves.
    pub interval: Duration,
    pub layout: Layout,
    pub warn: &'a (dyn Fn(String) + Sync),
}

/// The start of a file. The rows' states follow, and then their samples.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Header {
    tag: [u8; 32],
    first_pulse: u32,
    order: u32,
    count: u32,
    /// The CRC-32 of all that follows.
    checksum: u32,
}

/// What a file holds: some pulses, and the index of one of their orders.
type Batch = (Range<usize>, usize);

/// The files of partial sums that one shard uses.
pub(super) struct Sums<'a> {
    folder: PathBuf,
    saving: Saving<'a>,
    /// The shard's share of the pulses. A file that reaches beyond it may serve another shard too.
    share: Range<usize>,
    known: Mutex<Known>,
    warning: Once,
}

struct Known {
    /// The files that this process has read or written.
    files: Vec<Batch>,
    /// The pulses of the share that have no record yet.
    unfinished: Vec<Range<usize>>,
}

/// The files that earlier runs left.
#[derive(Default)]
pub(super) struct Found {
    sound: Vec<Batch>,
    /// Those that are damaged, or whose pulses are all finished.
    useless: Vec<Batch>,
    /// The pulses' worth of work that the sound ones hold.
    pub worth: f64,
}

impl<'a> Sums<'a> {
    /// Starts with no files, for a shard that has to compute `to_do` of its `share`.
    pub fn new(folder: PathBuf, saving: Saving<'a>, share: Range<usize>, to_do: &[Range<usize>]) -> Self {
        let known = Mutex::new(Known { files: Vec::new(), unfinished: to_do.to_vec() });
        Self { folder, saving, share, known, warning: Once::new() }
    }

    /// Takes up the sound files that earlier runs left of the pulses to do. Returns the pulses' worth of work
    /// that they hold.
    pub fn adopt(&self) -> f64 {
        let (Found { sound, useless, worth }, mut known) = (self.find(), self.known());
        // Another shard may just have finished some rows, and removed their file.
        if useless.iter().any(|batch| touches(&known.unfinished, &batch.0) && self.path(batch).exists()) {
            let warning = "some partial sums of the checkpoint are damaged or from another version, and are \
                           computed again";
            (self.saving.warn)(warning.into());
        }
        useless.iter().for_each(|batch| self.discard(batch));
        known.files = sound;
        worth
    }

    /// Reads what earlier runs left, and changes nothing.
    pub fn find(&self) -> Found {
        let (unfinished, mut found, mut shares) =
            (&self.known().unfinished, Found::default(), BTreeMap::new());
        let Layout { orders, instants, .. } = self.saving.layout;
        for batch in self.in_folder() {
            let Some((states, _)) = touches(unfinished, &batch.0).then(|| self.read(&batch)).flatten() else {
                found.useless.push(batch);
                continue;
            };
            for (row, state) in (batch.0.start * instants..).zip(states) {
                let share = shares.entry((row, batch.1)).or_insert(0.0);
                *share = state.share.max(*share);
            }
            found.sound.push(batch);
        }
        shares.retain(|&(row, _), _| touches(unfinished, &(row / instants..row / instants + 1)));
        Found { worth: shares.values().sum::<f64>() / (orders * instants) as f64, ..found }
    }

    /// Removes what earlier runs left of this shard's share.
    pub fn discard_earlier(&self) {
        self.in_folder().for_each(|batch| self.discard(&batch));
    }

    /// Notes that these pulses are safe in a log, and removes the files that then serve no more.
    pub fn supersede(&self, logged: impl Iterator<Item = Range<usize>> + Clone) {
        let Known { files, unfinished } = &mut *self.known();
        *unfinished = unfinished.iter().flat_map(|range| gaps(range.clone(), logged.clone())).collect();
        files
            .extract_if(.., |(pulses, _)| !touches(unfinished, pulses))
            .for_each(|batch| self.discard(&batch));
    }

    pub fn is_empty(&self) -> bool {
        self.known().files.is_empty()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, (pulses, order): &Batch) -> PathBuf {
        let order = if *order > 0 { format!("-{order}") } else { String::new() };
        self.folder.join(format!("{}{}-{}{order}", part::SUMS_PREFIX, pulses.start, pulses.len()))
    }

    /// Every file in the folder.
    fn in_folder(&self) -> impl Iterator<Item = Batch> {
        let batch_of = |path: &Path| {
            let numbers = path.file_name()?.to_str()?.strip_prefix(part::SUMS_PREFIX)?.split('-');
            match numbers
                .map(|number| Some(number.parse::<u32>().ok()? as usize))
                .collect::<Option<Vec<_>>>()?[..]
            {
                [first, count] => Some((first..first + count, 0)),
                [first, count, order] => Some((first..first + count, order)),
                _ => None,
            }
        };
        part::files(&self.folder).into_iter().filter_map(move |path| batch_of(&path))
    }

    /// Removes a file, unless it may serve another shard.
    fn discard(&self, batch @ (pulses, _): &Batch) {
        if self.share.start <= pulses.start && pulses.end <= self.share.end {
            let _ = fs::remove_file(self.path(batch));
        }
    }

    fn header(&self, sums: &PartialSums) -> Header {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(cast_slice(sums.states));
        checksum.update(cast_slice(sums.samples));
        Header {
            tag: self.saving.tag,
            first_pulse: sums.first_pulse as u32,
            order: sums.order as u32,
            count: sums.states.len() as u32,
            checksum: checksum.finalize(),
        }
    }

    fn write(&self, path: &Path, sums: &PartialSums) -> Result<()> {
        let (mut output, header) = (Output::create(path)?, self.header(sums));
        let parts = [bytes_of(&header), cast_slice(sums.states), cast_slice(sums.samples)];
        parts.into_iter().try_for_each(|bytes| output.write(bytes))?;
        output.finish()?;
        sync_folder(&self.folder);
        Ok(())
    }

    /// The states and the samples in a file, if it is as this job would have written it.
    fn read(&self, batch @ (pulses, order): &Batch) -> Option<(Vec<RowState>, Vec<Complex32>)> {
        let (mut file, mut header) = (File::open(self.path(batch)).ok()?, Header::zeroed());
        let Layout { instants, freq_count, .. } = self.saving.layout;
        let rows = pulses.len() * instants;
        let row_bytes = size_of::<RowState>() + freq_count * size_of::<Complex32>();
        if file.metadata().ok()?.len() != (size_of::<Header>() + rows * row_bytes) as u64 {
            return None;
        }
        let mut states: Vec<RowState> = bytemuck::zeroed_vec(rows);
        let mut samples: Vec<Complex32> = bytemuck::zeroed_vec(rows * freq_count);
        let parts =
            [bytemuck::bytes_of_mut(&mut header), cast_slice_mut(&mut states), cast_slice_mut(&mut samples)];
        parts.into_iter().try_for_each(|bytes| file.read_exact(bytes)).ok()?;
        let sums =
            PartialSums { first_pulse: pulses.start, order: *order, states: &states, samples: &samples };
        (header == self.header(&sums)).then_some((states, samples))
    }
}

impl Store for Sums<'_> {
    fn interval(&self) -> Duration {
        self.saving.interval
    }

    fn save(&self, sums: PartialSums) -> bool {
        let batch = (
            sums.first_pulse..sums.first_pulse + sums.states.len() / self.saving.layout.instants,
            sums.order,
        );
        if let Err(error) = self.write(&self.path(&batch), &sums) {
            let warning = format!("unfinished pulses are not being saved, so a stop may lose more: {error}");
            self.warning.call_once(|| (self.saving.warn)(warning));
            return false;
        }
        let files = &mut self.known().files;
        if !files.contains(&batch) {
            files.push(batch);
        }
        true
    }

    fn load(
        &self,
        pulses: &Range<usize>,
        order: usize,
        restore: &mut dyn FnMut(PartialSums) -> Result<()>,
    ) -> Result<()> {
        let mut files = self.known().files.clone();
        files.retain(|file| file.1 == order && touches(std::slice::from_ref(pulses), &file.0));
        for file in files {
            if let Some((states, samples)) = self.read(&file) {
                restore(PartialSums {
                    first_pulse: file.0.start,
                    order,
                    states: &states,
                    samples: &samples,
                })?;
            }
        }
        Ok(())
    }
}
