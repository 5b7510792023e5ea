//! One block of memory on either backend, and the running of passes over the arrays in it.

use crate::cuda::{Buffer, Shape, Stream, WithViews};
use crate::memory::zeroed;
use crate::{Backend, Error, Result};
use bytemuck::Pod;
use gpu::heat::steady::krylov::{Align, Residual};
use gpu::heat::steady::{Array, Compiled, Grid, Pass, THREADS, Tally};
use multiversion::multiversion;
use rayon::prelude::*;
use std::ops::Range;

/// Every array starts on such a boundary, in bytes.
const ALIGNMENT: usize = 256;
/// The most blocks in a launch: several waves of the largest card, and few tallies to fetch.
const MAX_BLOCKS: usize = 4096;
/// Positions that are worth handing to another thread.
const POSITIONS_PER_TASK: usize = 8192;

/// Hands out the arrays of a workspace, one after another.
pub struct Arena {
    base: *mut u8,
    bytes: usize,
}

impl Arena {
    pub fn list<T>(&mut self, len: usize) -> Array<T> {
        let array = Array(self.base.wrapping_add(self.bytes).cast());
        self.bytes += (len * size_of::<T>()).next_multiple_of(ALIGNMENT);
        array
    }

    /// An array on a grid, with its margin.
    pub fn field<T>(&mut self, grid: Grid) -> Array<T> {
        self.list::<T>(grid.margin());
        self.list(grid.elements() + grid.margin())
    }
}

/// Memory that starts as zero. It is a single allocation because a driver takes as long to make
/// a small one as to run several passes.
pub struct Workspace {
    /// The addresses of the memory's bytes.
    addresses: Range<usize>,
    memory: Memory,
}

enum Memory {
    Host(Vec<u8>),
    /// It starts with a tally for each block of a launch.
    Card {
        stream: Stream,
        bytes: Buffer<u8>,
    },
}

impl Workspace {
    /// Makes room for the arrays that `lay_out` asks for. It is called twice: first to count.
    ///
    /// It is an [`Error::NoGpu`] if the driver cannot compile the kernels.
    pub fn new<T>(backend: &Backend, lay_out: impl Fn(&mut Arena) -> T) -> Result<(Self, T)> {
        let lay_out = |base| {
            let mut arena = Arena { base, bytes: 0 };
            arena.list::<Tally>(MAX_BLOCKS);
            (lay_out(&mut arena), arena.bytes)
        };
        let needed = lay_out(std::ptr::null_mut()).1;
        let too_large = |place: &str| {
            let needed = crate::bytes::in_binary_units(needed as u64);
            Error::Failed(format!("the solver needs {needed}, more than is free {place}: use fewer cells"))
        };
        match backend {
            Backend::Cpu => {
                let mut bytes =
                    zeroed::<u8>(needed + ALIGNMENT).ok_or_else(|| too_large("on this machine"))?;
                let start = bytes.as_mut_ptr();
                let arrays = lay_out(start.wrapping_add(start.align_offset(ALIGNMENT))).0;
                let addresses = start.addr()..start.addr() + bytes.len();
                Ok((Self { addresses, memory: Memory::Host(bytes) }, arrays))
            }
            Backend::Gpu(device) => {
                // Every solve starts with these two.
                [Residual::NAME, Align::NAME].into_iter().try_for_each(|name| device.load_named(name))?;
                let stream = Stream::new(device)?;
                let mut bytes =
                    Buffer::<u8>::new(device, needed).map_err(|error| match device.free_bytes() {
                        Ok(free) if free < needed => too_large("on the card"),
                        _ => error,
                    })?;
                bytes.view_mut().zero(&stream)?;
                let start = bytes.view_mut().into_raw();
                let addresses = start.addr()..start.addr() + needed;
                Ok((Self { addresses, memory: Memory::Card { stream, bytes } }, lay_out(start).0))
            }
        }
    }

    /// Calls `work`, which runs many passes. On the CPU it does so from a thread of the pool, which
    /// then shares in each pass and need not be woken after it.
    pub fn drive<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> T + Send) -> T {
        match self.memory {
            Memory::Host(_) => rayon::scope(|_| work(self)),
            Memory::Card { .. } => work(self),
        }
    }

    /// Where the first `len` elements of an array lie in the memory. Panics if that is outside it, as it
    /// is for an array of another workspace.
    fn bytes_of<T>(&self, array: Array<T>, len: usize) -> Range<usize> {
        let (start, Range { start: first, end }) = (array.0.addr(), self.addresses.clone());
        assert!((first..=end).contains(&start) && len <= (end - start) / size_of::<T>());
        start - first..start - first + len * size_of::<T>()
    }

    /// Copies `values` to the start of an array.
    pub fn upload<T: Pod>(&mut self, to: Array<T>, values: &[T]) -> Result<()> {
        let (to, values) = (self.bytes_of(to, values.len()), bytemuck::cast_slice::<T, u8>(values));
        match &mut self.memory {
            Memory::Host(bytes) => {
                // SAFETY: the range is inside the memory, which no pass is using.
                unsafe { bytes.as_mut_ptr().add(to.start).copy_from(values.as_ptr(), values.len()) };
                Ok(())
            }
            Memory::Card { stream, bytes } => bytes.slice_mut(to).upload(stream, values),
        }
    }

    /// The first `len` elements of an array.
    pub fn download<T: Pod + Send>(&self, from: Array<T>, len: usize) -> Result<Vec<T>> {
        const CHUNK_BYTES: usize = 1 << 20;
        let mut values = if len * size_of::<T>() > CHUNK_BYTES {
            zeroed(len)
                .ok_or_else(|| Error::Failed("there is not enough memory for the temperatures".into()))?
        } else {
            bytemuck::zeroed_vec(len)
        };
        let (from, to) = (self.bytes_of(from, len), bytemuck::cast_slice_mut::<T, u8>(&mut values));
        // The first touch of fresh pages costs more than the copy, so all threads share it.
        match &self.memory {
            Memory::Host(bytes) => (to.par_chunks_mut(CHUNK_BYTES))
                .zip(bytes[from].par_chunks(CHUNK_BYTES))
                .for_each(|(to, from)| to.copy_from_slice(from)),
            Memory::Card { stream, bytes } => {
                to.par_chunks_mut(CHUNK_BYTES)
                    .for_each(|to| to.iter_mut().step_by(4096).for_each(|b| *b = 1));
                bytes.slice(from).download(stream, to)?;
            }
        }
        Ok(values)
    }

    /// Runs a pass. On a card it is only queued, unless it tallies.
    ///
    /// # Safety
    /// The pass's arrays are this workspace's, and as long as its fields say.
    pub unsafe fn run<P: Compiled>(&mut self, pass: P) -> Result<Tally> {
        let [columns, rows] = pass.extent().map(|n| n as usize);
        let tallies = match &mut self.memory {
            Memory::Host(_) => {
                let band = POSITIONS_PER_TASK.div_ceil(columns.max(1));
                let bands = (0..rows.div_ceil(band)).into_par_iter();
                // SAFETY: the caller vouches for the arrays, and the bands share no position.
                bands.map(|n| unsafe { run_rows(pass, n * band, rows.min((n + 1) * band)) }).collect()
            }
            Memory::Card { stream, bytes } => {
                let across = columns.div_ceil(THREADS as usize).clamp(1, MAX_BLOCKS);
                let down = rows.min(MAX_BLOCKS / across);
                let shared = if P::TALLIES { THREADS as usize } else { 0 };
                let shape = Shape::grid(across, down, THREADS).with_shared::<Tally>(shared);
                let mut tallies = bytes.slice_mut(0..across * down * size_of::<Tally>()).cast::<Tally>();
                // SAFETY: the caller vouches that the arrays lie in `bytes`, where they come after the
                // tallies. There is a tally for each block.
                unsafe {
                    let pass = WithViews::unborrowed(stream.device(), pass);
                    stream.launch_kernel(P::KERNEL, P::NAME, shape, (pass, tallies.view_mut()))?;
                }
                if P::TALLIES { tallies.view().to_vec(stream)? } else { Vec::new() }
            }
        };
        Ok(tallies.into_iter().fold(Tally::NONE, Tally::and))
    }
}

/// Runs a pass on the rows `first..end`.
///
/// # Safety
/// As for [`Pass::at`], and no other thread has these rows.
#[multiversion(targets("x86_64+avx2"))]
unsafe fn run_rows<P: Pass>(pass: P, first: usize, end: usize) -> Tally {
    let mut tally = Tally::NONE;
    for row in first..end {
        // SAFETY: the row is within the extent.
        tally = tally.and(unsafe { pass.row(row as isize) });
    }
    tally
}
