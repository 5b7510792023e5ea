//! Large arrays on their way to or from a card, a piece at a time. The host works on some pieces while others cross the
//! bus, so a little pinned memory gives nearly the bus's speed.

use super::pinned::Pinned;
use super::stream::{Event, Stream};
use super::view::{View, ViewMut};
use crate::{Error, Result};
use bytemuck::Pod;
use cust::sys;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// So many threads fill pieces at once, each with two of its own. It is only tuned: that many outrun the bus.
const LANES: usize = 16;

/// Pinned memory, which no copy uses between calls.
pub(crate) struct Relay {
    stream: Stream,
    bytes: Pinned<u8>,
    /// For each piece, reached once its latest copy is done.
    copied: Vec<Event>,
}

impl Relay {
    /// Half of the memory. It is only tuned: the bus takes far longer over it than a call to the driver does, and
    /// pinning it is quick.
    pub const HALF_BYTES: usize = 16 << 20;

    /// A relay that suits arrays of up to about `most_bytes`.
    pub fn new(stream: &Stream, most_bytes: usize) -> Result<Self> {
        let half_bytes = most_bytes.min(Self::HALF_BYTES).next_power_of_two();
        let bytes = Pinned::for_staging(stream.device(), 2 * half_bytes)?;
        Ok(Self { stream: stream.clone(), bytes, copied: Vec::new() })
    }

    /// Makes sure that there is room for two pieces of so many bytes, and that there are events, which a relay that is never
    /// used does without.
    fn reserve(&mut self, bytes: usize) -> Result<()> {
        while self.copied.len() < 2 * LANES {
            self.copied.push(Event::new(self.stream.device())?);
        }
        if 2 * bytes > self.bytes.len() {
            self.bytes = Pinned::for_staging(self.stream.device(), 2 * bytes).map_err(Error::under_way)?;
        }
        Ok(())
    }

    /// Writes a view that is made of rows of `row_len`, after what is queued. `fill` is called from many threads with
    /// the number of each row and room for it. It returns what `fill` does for each row, or the first row's error.
    pub fn send<T: Pod + Sync, R: Send>(
        &mut self,
        to: ViewMut<T>,
        row_len: usize,
        fill: impl Fn(usize, &mut [T]) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (to, rows, row_bytes) = (to.view(), to.len() / row_len, row_len * size_of::<T>());
        let piece_rows = (Self::HALF_BYTES / LANES / row_bytes).min(rows / (2 * LANES)).max(1);
        self.reserve(piece_rows * row_bytes)?;
        let (stream, next) = (&self.stream, AtomicUsize::new(0));
        let piece = |first: usize, bytes: &mut [u8], copied: &Event| {
            let len = piece_rows.min(rows - first);
            copied.synchronize()?;
            let values = bytemuck::cast_slice_mut(&mut bytes[..len * row_bytes]).chunks_mut(row_len);
            let found =
                (first..).zip(values).map(|(row, values)| fill(row, values)).collect::<Result<Vec<_>>>()?;
            let to = to.slice(first * row_len..(first + len) * row_len).address_on(stream.device());
            // SAFETY: both sides have so many bytes. The host's are left alone until `copied` or the stream is waited for.
            stream.call(|raw| unsafe {
                sys::cuMemcpyHtoDAsync_v2(to, bytes.as_ptr().cast(), len * row_bytes, raw)
            })?;
            stream.record(copied).map(|()| found)
        };
        let lane = |(bytes, copied): (&mut [u8], &[Event])| {
            let (halves, mut done) = (<[_; 2]>::from(bytes.split_at_mut(bytes.len() / 2)), Vec::new());
            for turn in [0, 1].into_iter().cycle() {
                let first = next.fetch_add(piece_rows, Ordering::Relaxed);
                if first >= rows {
                    break;
                }
                let outcome = piece(first, &mut *halves[turn], &copied[turn]);
                done.push((first, outcome.inspect_err(|_| next.store(rows, Ordering::Relaxed))));
            }
            done
        };
        let lanes =
            self.bytes.par_chunks_exact_mut(2 * piece_rows * row_bytes).zip(self.copied.par_chunks(2));
        let mut pieces: Vec<_> = lanes.with_max_len(1).flat_map_iter(lane).collect();
        stream.synchronize()?;
        pieces.sort_by_key(|&(first, _)| first);
        let mut all = Vec::with_capacity(rows);
        pieces
            .into_iter()
            .try_for_each(|(_, found)| found.map(|mut found| all.append(&mut found)))
            .map(|()| all)
    }

    /// Hands `take` the number and the values of each piece, in order, after what is queued on a stream, which need not be
    /// the relay's. A piece is some views, one after another.
    pub fn receive<T: Pod>(
        &mut self,
        stream: &Stream,
        pieces: &[Vec<View<T>>],
        mut take: impl FnMut(usize, &[T]) -> Result<()>,
    ) -> Result<()> {
        let lens: Vec<usize> =
            pieces.iter().map(|views| views.iter().map(|view| view.bytes()).sum()).collect();
        let most = lens.iter().copied().max().unwrap_or_default();
        self.reserve(most)?;
        let start = self.bytes.as_mut_ptr();
        let half = |piece: usize| (start.wrapping_add(piece % 2 * most), &self.copied[piece % 2]);
        let fetch = |piece: usize| {
            let (mut to, copied) = half(piece);
            for view in pieces.get(piece).into_iter().flatten() {
                let (from, bytes) = (view.address_on(stream.device()), view.bytes());
                // SAFETY: both sides have so many bytes, and the host reads its own only after `copied`.
                stream.call(|raw| unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, raw) })?;
                to = to.wrapping_add(bytes);
            }
            stream.record(copied)
        };
        let hand_over = |piece: usize| {
            let (start, copied) = half(piece);
            fetch(piece + 1).and_then(|()| copied.synchronize())?;
            // SAFETY: so many bytes have arrived, and the copy that is under way goes to the other half.
            take(piece, bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(start, lens[piece]) }))
        };
        let outcome = fetch(0).and_then(|()| (0..pieces.len()).try_for_each(hand_over));
        outcome.and(stream.synchronize())
    }
}
