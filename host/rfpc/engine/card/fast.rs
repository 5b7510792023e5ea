//! The steps of the fast method, from the sort to the echo.

use super::Inputs;
use super::profiles::{Profiles, column_bytes};
use super::sort::Sorter;
use super::workspace::{Array, Workspace};
use crate::Result;
use crate::cuda::{Buffer, Readback, Shape, Stream, launch};
use crate::rfpc::engine::fast::{Layout, Shortcut, Window, cuts};
use crate::rfpc::engine::processor::Taken;
use gpu::rfpc::bins::{Bins, Census};
use gpu::rfpc::interpolate::{self, Cut, NODES, PIECES, Pulses, TERMS, WARP_PAIRS};
use gpu::rfpc::pair::Eye;
use gpu::simt::{WARP, Whole};
use num_complex::Complex32;
use std::ops::Range;

/// The workspace that a strip takes.
pub fn strip_bytes(layout: &Layout, freq_count: usize) -> usize {
    NODES * column_bytes_of(layout) + (NODES + PIECES * TERMS) * freq_count * size_of::<Whole>()
}

fn column_bytes_of(layout: &Layout) -> usize {
    column_bytes(layout.spreading.cell_count as usize, layout.spreading.period as usize)
}

/// What only the fast method holds.
pub struct Buffers {
    sorter: Sorter,
    weights: Buffer<f32>,
    cuts: Buffer<Cut>,
    nodes: Buffer<Eye>,
    readback: Readback,
    /// Where the last strips' pieces are.
    pieces: Array<Whole>,
}

impl Buffers {
    pub fn bytes(chunk_len: usize, freq_count: usize) -> usize {
        let cuts = PIECES * NODES / 4 * size_of::<Cut>();
        Sorter::bytes(chunk_len) + freq_count * size_of::<f32>() + cuts + NODES * size_of::<Eye>()
    }

    pub fn new(stream: &Stream, chunk_len: usize, window: &Window) -> Result<Self> {
        Ok(Self {
            sorter: Sorter::new(stream.device(), chunk_len)?,
            weights: Buffer::from_slice(stream, &window.weights())?,
            cuts: Buffer::from_slice(stream, cuts())?,
            nodes: Buffer::new(stream.device(), NODES)?,
            readback: Readback::new(stream.device())?,
            pieces: Array::default(),
        })
    }
}

/// The methods are those of `Processor`.
pub struct Steps<'a> {
    pub(super) inputs: &'a Inputs,
    pub buffers: &'a mut Buffers,
    pub workspace: &'a mut Workspace,
    pub echo: &'a mut Buffer<Complex32>,
}

impl Steps<'_> {
    pub fn classify(self, bins: &Bins) -> Result<Census> {
        self.buffers.sorter.classify(self.inputs, bins, &mut self.buffers.readback)
    }

    pub fn add_pairs(self, layout: &Layout, taken: Taken, rows: Range<usize>, eyes: &[Eye]) -> Result<()> {
        let Self { inputs, buffers, workspace, echo } = self;
        let fitting = workspace.clear() / column_bytes_of(layout);
        let at_once = if fitting < NODES { fitting } else { fitting / NODES * NODES };
        for (row, eyes) in rows.step_by(at_once).zip(eyes.chunks(at_once)) {
            workspace.clear();
            let mut profiles = Profiles::new(
                workspace,
                layout,
                taken,
                eyes.iter().map(|eye| layout.pulse_column(eye)).collect(),
            );
            let (eyes, echo) = inputs.rows(echo, row..row + eyes.len());
            loop {
                // SAFETY: the sorter holds the taken targets, and each column has an eye.
                unsafe { profiles.spread(inputs, workspace, buffers.sorter.entries(), eyes)? };
                profiles.report(inputs, workspace, &mut buffers.readback)?;
                if profiles.accept(buffers.readback.wait()?)? {
                    break;
                }
            }
            // SAFETY: each column has a row.
            unsafe {
                profiles.transform(
                    inputs,
                    workspace,
                    &buffers.weights,
                    Some(inputs.physics.unit_amplitude),
                    echo,
                )?
            };
        }
        Ok(())
    }

    pub fn sum_strips(self, shortcut: &Shortcut, taken: Taken) -> Result<Vec<f64>> {
        let Self { inputs, buffers, workspace, .. } = self;
        let (strips, freq_count) = (shortcut.layout.spreading.bins.strip_count as usize, inputs.freq_count());
        buffers.nodes.send(&inputs.stream, 0, shortcut.curve.nodes.to_vec())?;
        workspace.clear();
        buffers.pieces = workspace.cut(strips * PIECES * TERMS * freq_count);
        let spectra = workspace.cut::<Whole>(strips * NODES * freq_count);
        let (pieces, spectra) = (workspace.address(buffers.pieces), workspace.address(spectra));
        let mut profiles = Profiles::new(workspace, &shortcut.layout, taken, shortcut.columns());
        let shape = Shape::grid(freq_count.div_ceil(WARP as usize), strips, interpolate::PIECES_THREADS);
        loop {
            // SAFETY: the sorter holds the taken targets, each column has a node, and the spectra and
            // the pieces were cut to size above.
            unsafe {
                profiles.spread(inputs, workspace, buffers.sorter.entries(), buffers.nodes.as_ptr())?;
                profiles.transform(inputs, workspace, &buffers.weights, None, spectra)?;
                profiles.report(inputs, workspace, &mut buffers.readback)?;
                // This keeps the card busy while the report is judged.
                let (cuts, spectra) = (buffers.cuts.as_ptr(), spectra.cast_const());
                launch!(
                    inputs.stream,
                    shape,
                    interpolate::echo_pieces(freq_count as u32, cuts, spectra, pieces)
                )?;
            }
            let report = buffers.readback.wait()?;
            if profiles.accept(report)? {
                return Ok(profiles.energies(report));
            }
        }
    }

    pub fn add_strips(self, shortcut: &Shortcut, start: usize, rows: Range<usize>) -> Result<()> {
        let Self { inputs, buffers, workspace, echo } = self;
        let (bins, piece_len) = (shortcut.layout.spreading.bins, shortcut.curve.piece_len);
        assert_eq!(buffers.pieces.len(), bins.strip_count as usize * PIECES * TERMS * inputs.freq_count());
        let pulses =
            Pulses { piece_len: piece_len as u32, start: start as u32, end: (start + rows.len()) as u32 };
        let (pieces, (eyes, echo)) =
            (workspace.address(buffers.pieces).cast_const(), inputs.rows(echo, rows));
        let warps = (piece_len / 2).div_ceil(WARP_PAIRS) * inputs.freq_count().div_ceil(WARP as usize);
        let shape = Shape::grid(warps.div_ceil(interpolate::WARPS), PIECES, interpolate::THREADS);
        // SAFETY: the pieces have their size, as asserted, and each pulse has an eye and a row.
        unsafe {
            launch!(
                inputs.stream,
                shape,
                interpolate::echo_interpolate(inputs.physics, bins, pulses, eyes, pieces, echo)
            )
        }
    }
}
