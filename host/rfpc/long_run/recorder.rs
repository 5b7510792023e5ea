//! Writes rows to a part of the checkpoint while the next are computed.
//!
//! Whoever hands rows over encodes them, with all threads. One thread writes them: file systems lock a file
//! for each write, so more would be no faster. Another waits until they are on the disk, and only then logs
//! them, so the log never lists a record that a power cut could lose.

use super::outputs::Outputs;
use super::part::{Part, Record, offset, sync_folder};
use super::sums::Sums;
use crate::rfpc::output::Format;
use crate::{Error, Result};
use num_complex::Complex32;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// This many records may wait for the disk before computing pauses. It is a chosen limit of about 64 MiB.
const WAITING_RECORDS: usize = 16;

/// Records that arrive within this time share one wait for the disk. It is chosen to be short, so that a
/// kill loses little, while limiting the syncs of each file to about ten a second.
const COMMIT_INTERVAL: Duration = Duration::from_millis(100);

/// Takes the number of a pulse, and whole rows from that pulse on. Any thread may call it, in any order.
pub type Sink<'a> = &'a (dyn Fn(usize, &[Complex32]) -> Result<()> + Sync);

/// The buffers of records that have been written. Using them again saves the page faults of new ones.
#[derive(Default)]
struct SpareBuffers(Mutex<Vec<Vec<u8>>>);

impl SpareBuffers {
    fn locked(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Adds to `part` all that `compute` hands to its sink, even if it then fails. `to_do` are the pulses to
/// expect.
pub fn record(
    part: &mut Part,
    outputs: &Outputs,
    to_do: &[Range<usize>],
    sums: &Sums,
    compute: impl FnOnce(Sink) -> Result<()>,
) -> Result<()> {
    let (format, row_len, spare) =
        (&*outputs.format, outputs.task().sample_count(), &SpareBuffers::default());
    let path = part.rows();
    let rows = &part.open_rows().map_err(Error::write(&path))?;
    let log = File::options().append(true).open(&part.log).map_err(Error::write(&part.log))?;
    let folders = path.ancestors().skip(1).take(2);
    let logged = &mut part.records;
    let (to_write, unwritten) = sync_channel(WAITING_RECORDS);
    let (to_log, unlogged) = channel();
    std::thread::scope(|scope| {
        let writer = scope.spawn(move || write(rows, format, to_do, unwritten, spare, to_log));
        let logger = scope.spawn(move || {
            folders.for_each(sync_folder);
            commit(rows, log, unlogged, logged, sums)
        });
        let record_pulses = Record::max_pulses(format);
        let computed = compute(&|first, samples| {
            let records = samples.par_chunks(record_pulses * row_len).enumerate().map(|(i, samples)| {
                let (first, mut bytes) =
                    (first + i * record_pulses, spare.locked().pop().unwrap_or_default());
                bytes.clear();
                format.encode(first, samples, &mut bytes);
                let pulses = first..first + samples.len() / row_len;
                (Record { pulses, checksum: crc32fast::hash(&bytes) }, bytes)
            });
            let sent = records.collect::<Vec<_>>().into_iter().try_for_each(|record| to_write.send(record));
            sent.map_err(|_| Error::Failed("writing has stopped".into()))
        });
        drop(to_write);
        // A thread stops early only on an error, which is then the cause of any other.
        let [written, logged] = [writer, logger].map(|thread| thread.join().expect("writing does not panic"));
        written.and(logged).map_err(Error::write(&path)).and(computed)
    })
}

/// The first thread, which writes each record's rows. While it has none, it sets space aside for those to
/// come.
fn write(
    mut rows: &File,
    format: &dyn Format,
    to_do: &[Range<usize>],
    unwritten: Receiver<(Record, Vec<u8>)>,
    spare: &SpareBuffers,
    to_log: Sender<Record>,
) -> io::Result<()> {
    let record_pulses = Record::max_pulses(format);
    let mut unallocated = to_do.iter().flat_map(|pulses| {
        pulses.clone().step_by(record_pulses).map(|first| first..pulses.end.min(first + record_pulses))
    });
    loop {
        let (record, bytes) = match unwritten.try_recv() {
            Ok(next) => next,
            Err(TryRecvError::Disconnected) => return Ok(()),
            Err(TryRecvError::Empty) => {
                if unallocated.next().is_some_and(|pulses| allocate(rows, pulses, format)) {
                    continue;
                }
                let Ok(next) = unwritten.recv() else { return Ok(()) };
                next
            }
        };
        rows.seek(SeekFrom::Start(offset(record.pulses.start, format)))?;
        rows.write_all(&bytes)?;
        spare.locked().push(bytes);
        if to_log.send(record).is_err() {
            return Ok(());
        }
    }
}

/// Sets space aside for some rows, and says whether the file system did. For a file in memory, that is a
/// third of the time of writing them. It also keeps partial sums from filling a disk that the rows need.
#[cfg(target_os = "linux")]
fn allocate(rows: &File, pulses: Range<usize>, format: &dyn Format) -> bool {
    let [start, end] = [pulses.start, pulses.end].map(|pulse| offset(pulse, format));
    rustix::fs::fallocate(rows, rustix::fs::FallocateFlags::KEEP_SIZE, start, end - start).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn allocate(_rows: &File, _pulses: Range<usize>, _format: &dyn Format) -> bool {
    false
}

/// The second thread, which syncs the rows, and then appends their records to the log and syncs that.
fn commit(
    rows: &File,
    mut log: File,
    unlogged: Receiver<Record>,
    logged: &mut Vec<Record>,
    sums: &Sums,
) -> io::Result<()> {
    // Ends any line that a crash left unfinished.
    log.write_all(b"\n")?;
    let mut due = Instant::now();
    while let Ok(first) = unlogged.recv() {
        let later = || unlogged.recv_timeout(due.checked_duration_since(Instant::now())?).ok();
        let mut records: Vec<_> = [first].into_iter().chain(std::iter::from_fn(later)).collect();
        records.extend(unlogged.try_iter());
        due = Instant::now() + COMMIT_INTERVAL;
        rows.sync_data()?;
        log.write_all(records.iter().map(Record::line).collect::<String>().as_bytes())?;
        log.sync_data()?;
        sums.supersede(records.iter().map(|record| record.pulses.clone()));
        logged.append(&mut records);
    }
    Ok(())
}
