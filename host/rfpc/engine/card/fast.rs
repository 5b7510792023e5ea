//! The fast method on a card, from sorted targets to rows of the echo. There are two ways:
//!
//! - Every pair is evaluated, by one NUFFT for each pulse.
//! - Each strip gets one NUFFT at each node, and its echo is interpolated from those to the pulses.
//!
//! `docs/rfpc-method.md` derives both, and `engine::nufft` chooses between them.

use super::inputs::Step;
use super::profiles::{Profiles, column_bytes};
use super::rows::Rows;
use super::sort::{Sorted, Sorter};
use super::workspace::Workspace;
use crate::Result;
use crate::cuda::{Buffer, Outbox, Readback, Shape, Stream, launch};
use crate::rfpc::engine::executor::{Binned, is_steady};
use crate::rfpc::engine::fast::{Binning, Interpolation, SpreadingKernel, piece_weights};
use gpu::rfpc::bins::BinCounts;
use gpu::rfpc::interpolate::{self, NODES, PIECES, PieceWeights, Pulses, TERMS, WARP_PAIRS};
use gpu::rfpc::moments::Spreading;
use gpu::rfpc::pair::PhaseCentre;
use gpu::simt::{AlignedComplex, WARP};
use std::ops::Range;

/// The workspace that a strip takes.
pub fn strip_bytes(spreading: &Spreading, freq_count: usize) -> usize {
    NODES * column_bytes_of(spreading) + (NODES + PIECES * TERMS) * freq_count * size_of::<AlignedComplex>()
}

fn column_bytes_of(spreading: &Spreading) -> usize {
    column_bytes(spreading.cell_count as usize, spreading.period as usize)
}

/// The memory that only the fast method needs.
pub struct FastMethod {
    sorter: Sorter,
    buffers: Buffers,
}

/// What the steps after the sort use, besides the workspace.
struct Buffers {
    /// For each frequency, the factor that divides the spreading kernel out.
    weights: Buffer<f32>,
    piece_weights: Buffer<PieceWeights>,
    /// The phase centre at each node of the subaperture.
    nodes: Buffer<PhaseCentre>,
    outbox: Outbox,
    readback: Readback,
}

impl FastMethod {
    /// The card's memory that [`Self::new`] takes.
    pub fn bytes(chunk_len: usize, freq_count: usize) -> usize {
        // By symmetry there are weights only for half of the pieces and half of the nodes.
        let piece_weights = PIECES * NODES / 4 * size_of::<PieceWeights>();
        Sorter::bytes(chunk_len)
            + freq_count * size_of::<f32>()
            + piece_weights
            + NODES * size_of::<PhaseCentre>()
    }

    pub fn new(stream: &Stream, chunk_len: usize, kernel: &SpreadingKernel) -> Result<Self> {
        let buffers = Buffers {
            weights: Buffer::from_slice(stream, &kernel.weights())?,
            piece_weights: Buffer::from_slice(stream, piece_weights())?,
            nodes: Buffer::new(stream.device(), NODES)?,
            outbox: Outbox::new(stream)?,
            readback: Readback::new(stream)?,
        };
        Ok(Self { sorter: Sorter::new(stream.device(), chunk_len)?, buffers })
    }

    /// Sorts the targets that this `pass` takes, ready to be added to `rows`.
    pub fn bin<'a>(
        &'a mut self,
        step: Step<'a>,
        binning: &'a Binning,
        pass: u32,
        workspace: &'a mut Workspace,
        rows: &'a mut Rows,
    ) -> Result<Box<dyn Binned + 'a>> {
        let Self { sorter, buffers } = self;
        let sorted = sorter.sort(step, binning, pass, &mut buffers.readback)?;
        Ok(Box::new(BinnedOnCard { sorted, buffers, workspace, rows }))
    }
}

struct BinnedOnCard<'a> {
    sorted: Sorted<'a>,
    buffers: &'a mut Buffers,
    workspace: &'a mut Workspace,
    rows: &'a mut Rows,
}

impl Binned for BinnedOnCard<'_> {
    fn counts(&self) -> BinCounts {
        self.sorted.counts()
    }

    fn group_len(&self, row_ns: f64) -> usize {
        self.rows.group_len(row_ns, NODES)
    }

    fn add_pairs(&mut self, wanted: Range<usize>, pair_ns: f64) -> Result<()> {
        let Self { sorted, ref mut buffers, ref mut workspace, ref mut rows } = *self;
        let (step, binning) = (sorted.step(), sorted.binning());
        // A multiple of 64 pulses leaves no thread of a warp idle.
        let fitting = workspace.usable_bytes() / column_bytes_of(&binning.spreading);
        let at_once = if fitting < NODES { fitting } else { fitting / NODES * NODES };
        for row in wanted.clone().step_by(at_once) {
            let part = row..wanted.end.min(row + at_once);
            let columns = rows.apcs(part.clone()).iter().map(|apc| binning.pulse_column(apc)).collect();
            let mut profiles = Profiles::new(&mut workspace.arena(), sorted, pair_ns, columns);
            let (apcs, echo) = rows.on_card(step, part);
            loop {
                profiles.spread(&mut buffers.outbox, apcs)?;
                let report = profiles.report(&mut buffers.readback)?.wait()?;
                if profiles.accept(report)? {
                    break;
                }
            }
            profiles.transform(buffers.weights.view(), Some(step.physics.unit_amplitude), echo)?;
        }
        Ok(())
    }

    fn add_strips(
        &mut self,
        interpolation: &Interpolation,
        start: usize,
        wanted: Range<usize>,
        pair_ns: f64,
    ) -> Result<bool> {
        let Self { sorted, ref mut buffers, ref mut workspace, ref mut rows } = *self;
        assert!(std::ptr::eq(sorted.binning(), &interpolation.binning));
        let (step, bins) = (sorted.step(), interpolation.binning.spreading.bins);
        let (strips, freq_count) = (bins.strip_count as usize, step.freq_count());
        buffers.outbox.send(&interpolation.fit.nodes, buffers.nodes.view_mut())?;

        let mut arena = workspace.arena();
        let mut pieces = arena.take::<AlignedComplex>(strips * PIECES * TERMS * freq_count);
        let mut spectra = arena.take::<AlignedComplex>(strips * NODES * freq_count);
        let mut profiles = Profiles::new(&mut arena, sorted, pair_ns, interpolation.columns());
        let shape = Shape::grid(freq_count.div_ceil(WARP as usize), strips, interpolate::PIECES_THREADS);
        let report = loop {
            profiles.spread(&mut buffers.outbox, buffers.nodes.view())?;
            profiles.transform(buffers.weights.view(), None, spectra.view_mut())?;
            let report = profiles.report(&mut buffers.readback)?;
            // The report is nearly always good, so the card goes on while the host judges it.
            let weights = buffers.piece_weights.view();
            // SAFETY: the spectra and the pieces were sized above, and the weights are the whole table.
            unsafe {
                launch!(
                    step.stream,
                    shape,
                    interpolate::echo_pieces(freq_count as u32, weights, spectra.view(), pieces.view_mut())
                )?;
            }
            let report = report.wait()?;
            if profiles.accept(report)? {
                break report;
            }
        };
        if !is_steady(&profiles.energies(report)) {
            return Ok(false);
        }
        if wanted.is_empty() {
            return Ok(true);
        }

        let (piece_len, (apcs, echo)) = (interpolation.fit.piece_len, rows.on_card(step, wanted));
        let pulses =
            Pulses { piece_len: piece_len as u32, start: start as u32, end: (start + apcs.len()) as u32 };
        let warps = (piece_len / 2).div_ceil(WARP_PAIRS) * freq_count.div_ceil(WARP as usize);
        let shape = Shape::grid(warps.div_ceil(interpolate::WARPS), PIECES, interpolate::THREADS);
        // SAFETY: `echo_pieces` has filled the pieces, and each pulse has a phase centre and a row.
        unsafe {
            launch!(
                step.stream,
                shape,
                interpolate::echo_interpolate(step.physics, bins, pulses, apcs, pieces.view(), echo)
            )?;
        }
        Ok(true)
    }
}
