//! Overlaps reading, converting and writing, by passing a few slots round three threads.

use crate::{Error, Result};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{panic, thread};

/// The memory of one frame under way.
pub(super) trait Slot: Send {
    /// Where the next frame is read to.
    fn input(&mut self) -> Result<&mut [u8]>;
    /// Waits until the frame is converted, and returns it.
    fn output(&mut self) -> Result<&[u8]>;
}

/// The two ends of a stream, and what to call after each frame.
pub(super) struct Ends<'a> {
    pub input: &'a mut (dyn Read + Send),
    pub output: &'a mut (dyn Write + Send),
    pub written: &'a mut (dyn FnMut() + Send),
}

/// Takes each frame through `input`, `start` and `output` of a slot, in that order, and returns
/// the bytes read. A thread that ends closes its channels, which ends the others.
pub(super) fn circulate<S: Slot>(
    slots: Vec<S>,
    Ends { input, output, written }: Ends,
    mut start: impl FnMut(&mut S) -> Result<()>,
) -> Result<u64> {
    let (release, free) = mpsc::channel();
    let (fill, filled) = mpsc::channel();
    let (begin, begun) = mpsc::channel::<S>();
    // Once the next thread has gone, its error is the one to report, so `send`'s is dropped.
    slots.into_iter().for_each(|slot| drop(release.send(slot)));
    thread::scope(|scope| {
        let reader = scope.spawn(move || read(input, free, fill));
        let writer = scope.spawn(move || {
            for mut slot in begun {
                let sent = output.write_all(slot.output()?).and_then(|()| output.flush());
                sent.map_err(Error::write(Path::new("the output")))?;
                written();
                drop(release.send(slot));
            }
            Ok(())
        });
        let started = filled.into_iter().try_for_each(move |mut slot| {
            start(&mut slot)?;
            begin.send(slot).map_err(|_| Error::Failed("the writer has stopped".into()))
        });
        let bytes_read = reader.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        writer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).and(started).and(bytes_read)
    })
}

/// Fills free slots until the input ends, and returns the bytes read.
fn read<S: Slot>(input: &mut dyn Read, free: Receiver<S>, filled: Sender<S>) -> Result<u64> {
    let mut total = 0;
    for mut slot in free {
        let mut rest = slot.input()?;
        while !rest.is_empty() {
            match input.read(rest) {
                Ok(0) => return Ok(total),
                Ok(bytes) => (rest, total) = (&mut rest[bytes..], total + bytes as u64),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // A `Reader` wraps an error of ours, when the fault is in the stream.
                Err(error) => {
                    return Err(error.downcast().unwrap_or_else(Error::read(Path::new("the input"))));
                }
            }
        }
        if filled.send(slot).is_err() {
            break;
        }
    }
    Ok(total)
}
