//! A checkpoint as one shard uses it. It finds which pulses the shard still has to compute, records them,
//! and makes the outputs if the whole job is then complete.

use super::identity::Identity;
use super::outputs::Outputs;
use super::part::{self, Part, Record, offset};
use super::receipt;
use super::recorder::{Sink, record};
use super::shard::{Shard, gaps, touches};
use super::sums::{Saving, Sums};
use crate::rfpc::engine::Store;
use crate::{Error, Result};
use std::fs::{self, File};
use std::io::{ErrorKind, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

/// The checkpoint of a job, opened by one shard.
pub(crate) struct Checkpoint {
    outputs: Outputs,
    identity: Identity,
    shard: Shard,
    /// This shard's part, with only the records that are known to be sound.
    own: Option<Part>,
    to_do: Vec<Range<usize>>,
    /// Whether the work of earlier runs is used.
    resumes: bool,
    /// The `.rows` files that this process has seen in the checkpoint. If one disappears, another shard may
    /// have completed the job.
    seen: Vec<PathBuf>,
    /// When a log was last written before this process started. It is set only if the job could have been
    /// completed without this process. Outputs that are newer than this came from this checkpoint.
    logged_at: Option<SystemTime>,
    /// The job was complete before this process started.
    was_complete: bool,
    pub warnings: Vec<String>,
}

/// What a process has to compute, and where the rows go.
pub(crate) struct Assignment<'a> {
    pub pulses: &'a [Range<usize>],
    /// Their count, less the pulses' worth of the partial sums that the store has of them.
    pub work: f64,
    pub store: &'a dyn Store,
    pub sink: Sink<'a>,
}

/// What keeps a job from being complete.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Missing {
    /// How many pulses are not in the checkpoint.
    pub pulses: usize,
    /// The shards that those pulses belong to.
    pub shards: Vec<Shard>,
    /// No pulse is missing, but another shard is still making the outputs.
    pub is_claimed: bool,
}

impl Missing {
    fn new(done: impl IntoIterator<Item = Range<usize>>, shard: Shard, row_count: usize) -> Self {
        let gaps = gaps(0..row_count, done);
        let shards = shard.siblings().filter(|shard| touches(&gaps, &shard.share(row_count)));
        Self { pulses: gaps.iter().map(Range::len).sum(), shards: shards.collect(), is_claimed: false }
    }

    /// Whether the job is complete, and its outputs are there.
    pub fn is_nothing(&self) -> bool {
        self.pulses == 0 && !self.is_claimed
    }

    /// What the checkpoint of these outputs lacks, or `None` if there is no checkpoint. It trusts the logs,
    /// and reads no rows. If the job has been run with different counts of shards, the missing shards are
    /// named by the largest count.
    pub(crate) fn in_checkpoint_of(outputs: &Outputs, identity: &Identity) -> Result<Option<Self>> {
        let (parts, row_count) = (parts_of(outputs, identity)?, outputs.task().row_count());
        let widest = parts.iter().map(|part| part.shard).max_by_key(|shard| shard.count());
        Ok(widest.map(|shard| Self::new(parts.iter().flat_map(pulses), shard, row_count)))
    }
}

impl Checkpoint {
    /// Opens the checkpoint, and finds what this shard has to do. Without `resume`, the shard's earlier
    /// work is discarded, and for [`Shard::WHOLE`] that is the whole checkpoint.
    pub fn open(outputs: Outputs, identity: Identity, shard: Shard, resume: bool) -> Result<Self> {
        let mut this = Self {
            outputs,
            identity,
            shard,
            own: None,
            to_do: Vec::new(),
            resumes: resume,
            seen: Vec::new(),
            logged_at: None,
            was_complete: false,
            warnings: Vec::new(),
        };
        let folder = this.folder();
        if !resume && !this.is_sharded() && part::remove_all(&folder) {
            this.warnings
                .push(format!("starting afresh: without --resume, {} is discarded", folder.display()));
        }
        this.warnings.extend(this.outputs.other_folders().map(|other| {
            format!(
                "{} is not used: to resume it, name the outputs that it was started with",
                other.display()
            )
        }));
        let mut parts = parts_of(&this.outputs, &this.identity)?;
        if resume && this.is_sharded() && this.has_receipts() {
            this.was_complete = true;
            return Ok(this);
        }
        // A shard must not remove half-made outputs, because another may still be writing them.
        match this.is_sharded() {
            true => drop(fs::remove_file(part::claim(&folder))),
            false => part::remove_drafts(&folder),
        }
        this.logged_at =
            parts.iter().filter_map(|part| part.logged_at).max().filter(|_| resume || this.has_no_share());
        if !resume {
            parts.drain(..).filter(|part| part.shard == shard).for_each(|part| part.remove());
        }
        this.seen.extend(parts.iter().map(Part::rows));
        this.take_stock(parts);

        if !this.to_do.is_empty() {
            let share = shard.share(this.row_count());
            let lacking: usize =
                gaps(share.clone(), this.own.iter().flat_map(pulses)).iter().map(Range::len).sum();
            this.outputs
                .check_disks(share.len() - lacking, this.own.as_ref().map_or(0, Part::allocated_bytes))?;
            this.own = Some(this.take_own()?);
        }
        Ok(this)
    }

    /// The pulses' worth of work that a shard would have to do if it resumed. It trusts the logs, and changes
    /// nothing.
    pub fn work_left(outputs: &Outputs, identity: &Identity, shard: Shard, saving: Saving) -> Result<f64> {
        let (task, parts) = (outputs.task(), parts_of(outputs, identity)?);
        let share = shard.share(task.row_count());
        let to_do = gaps(share.clone(), parts.iter().flat_map(pulses));
        let saved = Sums::new(outputs.folder(), saving, share, &to_do).find().worth;
        Ok(to_do.iter().map(Range::len).sum::<usize>() as f64 - saved)
    }

    /// Finds which pulses of this shard's share the parts lack. Every record within the share is read back
    /// and checked against its checksum.
    fn take_stock(&mut self, mut parts: Vec<Part>) {
        let share = [self.shard.share(self.row_count())];
        let (mut bytes, mut unsound) = (Vec::new(), Vec::new());
        for part in &mut parts {
            let rows = File::open(part.rows());
            let is_sound = |record: &Record, bytes: &mut Vec<u8>| {
                rows.as_ref().is_ok_and(|rows| record.read(rows, &*self.outputs.format, bytes))
            };
            part.records.retain(|record| touches(&share, &record.pulses));
            unsound.extend(part.records.extract_if(.., |record| !is_sound(record, &mut bytes)));
        }
        let [share] = share;
        self.to_do = gaps(share, parts.iter().flat_map(pulses));

        if unsound.iter().any(|record| touches(&self.to_do, &record.pulses)) {
            self.warnings.push("some records of the checkpoint are damaged, and are computed again".into());
        }
        if let Some(other) = parts.iter().find(|part| part.identity.radiant != self.identity.radiant) {
            self.warnings.push(format!(
                "the checkpoint is from version {}: the echo keeps to the tolerance, but its bits may be those of neither version",
                other.identity.radiant
            ));
        }
        parts.retain(|part| part.shard == self.shard && part.rows().exists());
        self.own = parts.into_iter().max_by_key(|part| part.records.len());
    }

    pub fn folder(&self) -> PathBuf {
        self.outputs.folder()
    }

    /// Calls `compute`, which must hand the rows of its [`Assignment`] to the sink. If no other pulses are
    /// then missing, it makes the outputs and removes the checkpoint.
    pub fn complete(
        mut self,
        saving: Saving,
        compute: impl FnOnce(Assignment) -> Result<()>,
    ) -> Result<Missing> {
        let sums = Sums::new(self.folder(), saving, self.shard.share(self.row_count()), &self.to_do);
        let missing = self.record(&sums, compute).and_then(|()| match self.was_complete {
            true => Ok(Missing::default()),
            false => self.assemble(),
        });
        match missing {
            Ok(missing) if missing.is_nothing() => {}
            _ if self.was_overtaken() => {}
            Ok(Missing { pulses, .. }) if !self.is_sharded() => {
                let folder = self.folder();
                return Err(Error::Failed(format!(
                    "{pulses} pulses went from {} during the run",
                    folder.display()
                )));
            }
            Ok(missing) => return Ok(missing),
            Err(error) => {
                self.own
                    .iter()
                    .filter(|part| part.records.is_empty() && sums.is_empty())
                    .for_each(Part::remove);
                if !self.is_sharded() {
                    let _ = fs::remove_dir(self.folder());
                }
                return Err(error);
            }
        }
        part::remove_all(&self.folder());
        Ok(Missing::default())
    }

    fn record(&mut self, sums: &Sums, compute: impl FnOnce(Assignment) -> Result<()>) -> Result<()> {
        let pulses = &self.to_do;
        let mut work = pulses.iter().map(Range::len).sum::<usize>() as f64;
        match self.resumes {
            true => work -= sums.adopt(),
            false => sums.discard_earlier(),
        }
        let compute = |sink: Sink| compute(Assignment { pulses, work, store: sums, sink });
        match self.own.as_mut().filter(|_| !pulses.is_empty()) {
            Some(part) => record(part, &self.outputs, pulses, sums, compute),
            None => compute(&|_, _| Ok(())),
        }
    }

    /// Makes the outputs, if the logs have every pulse and no other shard is doing so.
    ///
    /// Each shard logs all its records before it reads the others' logs, so the last one sees them all.
    fn assemble(&mut self) -> Result<Missing> {
        let mut others = parts_of(&self.outputs, &self.identity)?;
        self.seen.extend(others.iter().map(Part::rows));
        others.retain(|part| self.own.as_ref().is_none_or(|own| own.log != part.log));
        let unlogged =
            Missing::new(others.iter().chain(&self.own).flat_map(pulses), self.shard, self.row_count());
        if !unlogged.is_nothing() {
            return Ok(unlogged);
        }
        let claim = part::claim(&self.folder());
        if self.is_sharded()
            && File::create_new(&claim).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
        {
            return Ok(Missing { is_claimed: true, ..unlogged });
        }
        let damaged = self.publish(others);
        if !damaged.as_ref().is_ok_and(Missing::is_nothing) {
            let _ = fs::remove_file(claim);
        }
        damaged
    }

    /// Copies the rows that this shard's part lacks from the other parts' sound records. If the part is
    /// then whole, it makes the outputs from it. It returns what damage has left missing.
    fn publish(&mut self, others: Vec<Part>) -> Result<Missing> {
        let own = self.take_own()?;
        let own = self.own.insert(own);
        let (format, failed) = (&*self.outputs.format, Error::write(self.outputs.name()));
        let (all, mut rows) = (0..self.outputs.task().row_count(), own.open_rows().map_err(&failed)?);
        let (mut done, mut bytes): (Vec<_>, _) = (pulses(own).collect(), Vec::new());
        for part in others {
            let Ok(source) = File::open(part.rows()) else { continue };
            let holes = gaps(all.clone(), done.clone());
            for record in part.records {
                if touches(&holes, &record.pulses) && record.read(&source, format, &mut bytes) {
                    let start = SeekFrom::Start(offset(record.pulses.start, format));
                    rows.seek(start).and_then(|_| rows.write_all(&bytes)).map_err(&failed)?;
                    done.push(record.pulses);
                }
            }
        }
        let damaged = Missing::new(done, self.shard, all.end);
        if damaged.is_nothing() {
            self.outputs.publish(own, &rows)?;
            if self.is_sharded() {
                self.outputs.paths().for_each(|path| receipt::write(path, &self.job()));
            }
        }
        Ok(damaged)
    }

    /// Takes this shard's part, or creates one if it has none.
    fn take_own(&mut self) -> Result<Part> {
        let own =
            self.own.take().map_or_else(|| Part::create(&self.folder(), self.shard, &self.identity), Ok);
        own.map_err(Error::write(self.outputs.name()))
    }

    /// Whether another shard has completed the job meanwhile. That shard removes the checkpoint once the
    /// outputs are whole, so this one may have met missing files, which is then no failure.
    fn was_overtaken(&self) -> bool {
        let is_gone = |rows: &PathBuf| File::open(rows).is_err();
        let mut seen = self.seen.iter().cloned().chain(self.own.iter().map(Part::rows));
        self.is_sharded()
            && self.outputs.have_appeared(self.logged_at)
            && (seen.any(|rows| is_gone(&rows)) || self.has_receipts())
    }

    /// Whether every output is marked as the result of this very job.
    fn has_receipts(&self) -> bool {
        self.outputs.paths().all(|path| receipt::is_on(path, &self.job()))
    }

    /// The text by which a receipt names the job.
    fn job(&self) -> String {
        format!("{} {}", self.identity.digest(), self.shard.count())
    }

    fn is_sharded(&self) -> bool {
        self.shard != Shard::WHOLE
    }

    fn has_no_share(&self) -> bool {
        self.shard.share(self.row_count()).is_empty()
    }

    fn row_count(&self) -> usize {
        self.outputs.task().row_count()
    }
}

/// The parts of the checkpoint, which is refused unless they all have this identity.
fn parts_of(outputs: &Outputs, identity: &Identity) -> Result<Vec<Part>> {
    let folder = outputs.folder();
    let refuse =
        |why| Error::Input(format!("the checkpoint {why}. To start afresh, remove {}", folder.display()));
    let parts = Part::all(&folder).map_err(|error| match error {
        Error::Input(why) => refuse(why),
        other => other,
    })?;
    match parts.iter().find_map(|part| identity.difference(&part.identity)) {
        Some(why) => Err(refuse(why)),
        None => Ok(parts),
    }
}

fn pulses(part: &Part) -> impl Iterator<Item = Range<usize>> {
    part.records.iter().map(|record| record.pulses.clone())
}
