//! Blocks of memory on either backend, and the running of passes over the arrays in them.

use crate::cuda::{Buffer, Shape, Stream, WithViews};
use crate::memory::zeroed;
use crate::{Backend, Error, Result};
use bytemuck::Pod;
use gpu::heat::steady::krylov::Align;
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

/// Memory that starts as zero. It comes in a few large blocks, because a driver takes as long to make
/// a small one as to run several passes.
pub struct Workspace {
    /// None on the CPU.
    stream: Option<Stream>,
    /// The first starts with a tally for each block of a launch.
    blocks: Vec<Block>,
}

struct Block {
    /// The addresses of the memory's bytes.
    addresses: Range<usize>,
    memory: Memory,
}

enum Memory {
    Host(Vec<u8>),
    Card(Buffer<u8>),
}

impl Workspace {
    /// Makes room for the arrays that `lay_out` asks for. It is called twice: first to count.
    ///
    /// It is an [`Error::NoGpu`] if the driver cannot compile the kernels.
    pub fn new<T>(backend: &Backend, lay_out: impl Fn(&mut Arena) -> T) -> Result<(Self, T)> {
        // Every solve has this pass.
        let stream =
            backend.card().map(|device| device.load_named(Align::NAME).and_then(|()| Stream::new(device)));
        let mut workspace = Self { stream: stream.transpose()?, blocks: Vec::new() };
        let arrays = workspace.extend(|arena| (arena.list::<Tally>(MAX_BLOCKS), lay_out(arena)).1)?;
        Ok((workspace, arrays))
    }

    /// The same in a further block.
    pub fn extend<T>(&mut self, lay_out: impl Fn(&mut Arena) -> T) -> Result<T> {
        let lay_out = |base| {
            let mut arena = Arena { base, bytes: 0 };
            (lay_out(&mut arena), arena.bytes)
        };
        let needed = lay_out(std::ptr::null_mut()).1 + ALIGNMENT;
        let too_large = |place: &str| {
            let held: usize = self.blocks.iter().map(|block| block.addresses.len()).sum();
            let needed = crate::bytes::in_binary_units((held + needed) as u64);
            Error::Failed(format!("the solver needs at least {needed}, more than is free {place}"))
        };
        let (start, memory) = match &self.stream {
            None => {
                let mut bytes = zeroed::<u8>(needed).ok_or_else(|| too_large("on this machine"))?;
                (bytes.as_mut_ptr(), Memory::Host(bytes))
            }
            Some(stream) => {
                let device = stream.device();
                let mut bytes =
                    Buffer::<u8>::new(device, needed).map_err(|error| match device.free_bytes() {
                        Ok(free) if free < needed => too_large("on the card"),
                        _ => error,
                    })?;
                bytes.view_mut().zero(stream)?;
                (bytes.view_mut().into_raw(), Memory::Card(bytes))
            }
        };
        self.blocks.push(Block { addresses: start.addr()..start.addr() + needed, memory });
        Ok(lay_out(start.wrapping_add(start.align_offset(ALIGNMENT))).0)
    }

    /// Frees the block that an array is in, once the passes that are queued have run.
    pub fn free<T>(&mut self, array: Array<T>) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), Stream::synchronize)?;
        self.blocks.remove(self.bytes_of(array, 0).0);
        Ok(())
    }

    /// Frees all but the first block.
    pub fn shrink(&mut self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), Stream::synchronize)?;
        self.blocks.truncate(1);
        Ok(())
    }

    /// Calls `work`, which runs many passes. On the CPU it does so from a thread of the pool, which
    /// then shares in each pass and need not be woken after it.
    pub fn drive<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> T + Send) -> T {
        if self.stream.is_none() { rayon::scope(|_| work(self)) } else { work(self) }
    }

    /// The block of an array, and where its first `len` elements lie in that. Panics if they are in none, as
    /// they are for an array of another workspace.
    fn bytes_of<T>(&self, array: Array<T>, len: usize) -> (usize, Range<usize>) {
        let start = array.0.addr();
        let block = self.blocks.iter().position(|block| block.addresses.contains(&start));
        let block = block.expect("the array is this workspace's");
        let Range { start: first, end } = self.blocks[block].addresses;
        assert!(len <= (end - start) / size_of::<T>());
        (block, start - first..start - first + len * size_of::<T>())
    }

    /// Copies `values` to the start of an array.
    pub fn upload<T: Pod>(&mut self, to: Array<T>, values: &[T]) -> Result<()> {
        let ((block, to), values) = (self.bytes_of(to, values.len()), bytemuck::cast_slice::<T, u8>(values));
        match &mut self.blocks[block].memory {
            Memory::Host(bytes) => {
                // SAFETY: the range is inside the memory, which no pass is using.
                unsafe { bytes.as_mut_ptr().add(to.start).copy_from(values.as_ptr(), values.len()) };
                Ok(())
            }
            Memory::Card(bytes) => bytes.slice_mut(to).upload(on_card(&self.stream), values),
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
        let ((block, from), to) = (self.bytes_of(from, len), bytemuck::cast_slice_mut::<T, u8>(&mut values));
        // The first touch of fresh pages costs more than the copy, so all threads share it.
        match &self.blocks[block].memory {
            Memory::Host(bytes) => (to.par_chunks_mut(CHUNK_BYTES))
                .zip(bytes[from].par_chunks(CHUNK_BYTES))
                .for_each(|(to, from)| to.copy_from_slice(from)),
            Memory::Card(bytes) => {
                to.par_chunks_mut(CHUNK_BYTES)
                    .for_each(|to| to.iter_mut().step_by(4096).for_each(|b| *b = 1));
                bytes.slice(from).download(on_card(&self.stream), to)?;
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
        let tallies = match &mut self.blocks[0].memory {
            _ if rows == 0 => Vec::new(),
            Memory::Host(_) => {
                let band = POSITIONS_PER_TASK.div_ceil(columns.max(1));
                let bands = (0..rows.div_ceil(band)).into_par_iter();
                // SAFETY: the caller vouches for the arrays, and the bands share no position.
                bands.map(|n| unsafe { run_rows(pass, n * band, rows.min((n + 1) * band)) }).collect()
            }
            Memory::Card(bytes) => {
                let stream = on_card(&self.stream);
                let across = columns.div_ceil(THREADS as usize).clamp(1, MAX_BLOCKS);
                let down = rows.min(MAX_BLOCKS / across);
                let shared = if P::TALLIES { THREADS as usize } else { 0 };
                let shape = Shape::grid(across, down, THREADS).with_shared::<Tally>(shared);
                let mut tallies = bytes.slice_mut(0..across * down * size_of::<Tally>()).cast::<Tally>();
                // SAFETY: the caller vouches that the arrays lie in the blocks, after the tallies.
                // There is a tally for each block.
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

fn on_card(stream: &Option<Stream>) -> &Stream {
    stream.as_ref().expect("memory on a card has a stream")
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
