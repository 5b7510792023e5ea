//! The partial sums in a checkpoint: rows that are unfinished, each with the state of its sum.
//!
//! A file holds a batch of consecutive rows, and is replaced as a whole. It names no shard, because a row's
//! sum is the same whoever began it. `docs/long-runs.md` specifies the format.

use super::part::{self, sync_folder};
use super::shard::{gaps, touches};
use crate::Result;
use crate::files::Output;
use crate::rfpc::engine::{PartialSums, RowState, Store};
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
    pub warn: &'a (dyn Fn(String) + Sync),
}

/// The start of a file. The rows' states follow, and then their samples.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Header {
    tag: [u8; 32],
    first_pulse: u64,
    count: u32,
    /// The CRC-32 of all that follows.
    checksum: u32,
}

/// The files of partial sums that one shard uses.
pub(super) struct Sums<'a> {
    folder: PathBuf,
    freq_count: usize,
    saving: Saving<'a>,
    /// The shard's share of the pulses. A file that reaches beyond it may serve another shard too.
    share: Range<usize>,
    known: Mutex<Known>,
    warning: Once,
}

struct Known {
    /// The pulses of each file that this process has read or written.
    files: Vec<Range<usize>>,
    /// The pulses of the share that have no record yet.
    unfinished: Vec<Range<usize>>,
}

/// The files that earlier runs left, each as its pulses.
#[derive(Default)]
pub(super) struct Found {
    sound: Vec<Range<usize>>,
    /// Those that are damaged, or whose pulses are all finished.
    useless: Vec<Range<usize>>,
    /// The pulses' worth of work that the sound ones hold.
    pub worth: f64,
}

impl<'a> Sums<'a> {
    /// Starts with no files, for a shard that has to compute `to_do` of its `share`.
    pub fn new(
        folder: PathBuf,
        freq_count: usize,
        saving: Saving<'a>,
        share: Range<usize>,
        to_do: &[Range<usize>],
    ) -> Self {
        let known = Mutex::new(Known { files: Vec::new(), unfinished: to_do.to_vec() });
        Self { folder, freq_count, saving, share, known, warning: Once::new() }
    }

    /// Takes up the sound files that earlier runs left of the pulses to do. Returns the pulses' worth of work
    /// that they hold.
    pub fn adopt(&self) -> f64 {
        let (Found { sound, useless, worth }, mut known) = (self.find(), self.known());
        // Another shard may just have finished some rows, and removed their file.
        if useless.iter().any(|pulses| touches(&known.unfinished, pulses) && self.path(pulses).exists()) {
            let warning = "some partial sums of the checkpoint are damaged or from another version, and are \
                           computed again";
            (self.saving.warn)(warning.into());
        }
        useless.iter().for_each(|pulses| self.discard(pulses));
        known.files = sound;
        worth
    }

    /// Reads what earlier runs left, and changes nothing.
    pub fn find(&self) -> Found {
        let (unfinished, mut found, mut shares) =
            (&self.known().unfinished, Found::default(), BTreeMap::new());
        for pulses in self.in_folder() {
            let Some((states, _)) = touches(unfinished, &pulses).then(|| self.read(&pulses)).flatten() else {
                found.useless.push(pulses);
                continue;
            };
            for (pulse, state) in pulses.clone().zip(states) {
                let share = shares.entry(pulse).or_insert(0.0);
                *share = state.share.max(*share);
            }
            found.sound.push(pulses);
        }
        shares.retain(|&pulse, _| touches(unfinished, &(pulse..pulse + 1)));
        Found { worth: shares.values().sum(), ..found }
    }

    /// Removes what earlier runs left of this shard's share.
    pub fn discard_earlier(&self) {
        self.in_folder().for_each(|pulses| self.discard(&pulses));
    }

    /// Notes that these pulses are safe in a log, and removes the files that then serve no more.
    pub fn supersede(&self, logged: impl Iterator<Item = Range<usize>> + Clone) {
        let Known { files, unfinished } = &mut *self.known();
        *unfinished = unfinished.iter().flat_map(|range| gaps(range.clone(), logged.clone())).collect();
        files.extract_if(.., |pulses| !touches(unfinished, pulses)).for_each(|pulses| self.discard(&pulses));
    }

    pub fn is_empty(&self) -> bool {
        self.known().files.is_empty()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, pulses: &Range<usize>) -> PathBuf {
        self.folder.join(format!("{}{}-{}", part::SUMS_PREFIX, pulses.start, pulses.len()))
    }

    /// The pulses of every file in the folder.
    fn in_folder(&self) -> impl Iterator<Item = Range<usize>> {
        let pulses_of = |path: &Path| {
            let (first, count) =
                path.file_name()?.to_str()?.strip_prefix(part::SUMS_PREFIX)?.split_once('-')?;
            let [first, count] = [first.parse::<u32>().ok()?, count.parse().ok()?].map(|n| n as usize);
            Some(first..first + count)
        };
        part::files(&self.folder).into_iter().filter_map(move |path| pulses_of(&path))
    }

    /// Removes a file, unless it may serve another shard.
    fn discard(&self, pulses: &Range<usize>) {
        if self.share.start <= pulses.start && pulses.end <= self.share.end {
            let _ = fs::remove_file(self.path(pulses));
        }
    }

    fn header(&self, sums: &PartialSums) -> Header {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(cast_slice(sums.states));
        checksum.update(cast_slice(sums.samples));
        Header {
            tag: self.saving.tag,
            first_pulse: sums.first_pulse as u64,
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
    fn read(&self, pulses: &Range<usize>) -> Option<(Vec<RowState>, Vec<Complex32>)> {
        let (mut file, mut header) = (File::open(self.path(pulses)).ok()?, Header::zeroed());
        let row_bytes = size_of::<RowState>() + self.freq_count * size_of::<Complex32>();
        if file.metadata().ok()?.len() != (size_of::<Header>() + pulses.len() * row_bytes) as u64 {
            return None;
        }
        let mut states: Vec<RowState> = bytemuck::zeroed_vec(pulses.len());
        let mut samples: Vec<Complex32> = bytemuck::zeroed_vec(pulses.len() * self.freq_count);
        let parts =
            [bytemuck::bytes_of_mut(&mut header), cast_slice_mut(&mut states), cast_slice_mut(&mut samples)];
        parts.into_iter().try_for_each(|bytes| file.read_exact(bytes)).ok()?;
        let sums = PartialSums { first_pulse: pulses.start, states: &states, samples: &samples };
        (header == self.header(&sums)).then_some((states, samples))
    }
}

impl Store for Sums<'_> {
    fn interval(&self) -> Duration {
        self.saving.interval
    }

    fn save(&self, sums: PartialSums) -> bool {
        let pulses = sums.first_pulse..sums.first_pulse + sums.states.len();
        if let Err(error) = self.write(&self.path(&pulses), &sums) {
            let warning = format!("unfinished pulses are not being saved, so a stop may lose more: {error}");
            self.warning.call_once(|| (self.saving.warn)(warning));
            return false;
        }
        let files = &mut self.known().files;
        if !files.contains(&pulses) {
            files.push(pulses);
        }
        true
    }

    fn load(&self, pulses: &Range<usize>, restore: &mut dyn FnMut(PartialSums) -> Result<()>) -> Result<()> {
        let mut files = self.known().files.clone();
        files.retain(|file| touches(std::slice::from_ref(pulses), file));
        for file in files {
            if let Some((states, samples)) = self.read(&file) {
                restore(PartialSums { first_pulse: file.start, states: &states, samples: &samples })?;
            }
        }
        Ok(())
    }
}
