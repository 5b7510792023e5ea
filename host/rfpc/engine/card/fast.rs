//! The steps of the fast method, from the sort to the echo.

use super::Inputs;
use super::sort::Sorter;
use super::spread::{self, Job, Profiles, column_bytes};
use super::workspace::{Array, Workspace};
use crate::Result;
use crate::cuda::{Buffer, Shape, Stream, launch};
use crate::rfpc::engine::fast::{Layout, Shortcut, Window, cuts};
use gpu::rfpc::bins::{Bins, Census};
use gpu::rfpc::fft::{self, Transform};
use gpu::rfpc::interpolate::{self, Cut, NODES, PIECES, Pulses, TERMS, WARP_PAIRS};
use gpu::rfpc::pair::Eye;
use gpu::simt::{WARP, Whole};
use num_complex::Complex32;
use std::ops::Range;

/// The workspace that a strip takes.
pub fn strip_bytes(layout: &Layout, freq_count: usize) -> usize {
    NODES * column_bytes(layout.spreading.cell_count as usize)
        + (NODES + PIECES * TERMS) * freq_count * size_of::<Whole>()
}

/// What only the fast method holds.
pub struct Buffers {
    sorter: Sorter,
    weights: Buffer<f32>,
    cuts: Buffer<Cut>,
    nodes: Buffer<Eye>,
    /// Where the last strips' spectra are.
    spectra: Option<Array<Whole>>,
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
            spectra: None,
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
        self.buffers.sorter.classify(self.inputs, bins)
    }

    pub fn add_pairs(
        mut self,
        layout: &Layout,
        taken: usize,
        rows: Range<usize>,
        eyes: &[Eye],
    ) -> Result<()> {
        let entries = self.buffers.sorter.sort(self.inputs, &layout.spreading.bins)?;
        let fitting = self.workspace.clear() / column_bytes(layout.spreading.cell_count as usize);
        let at_once = if fitting < NODES { fitting } else { fitting / NODES * NODES };
        for (row, eyes) in rows.step_by(at_once).zip(eyes.chunks(at_once)) {
            let columns = eyes.iter().map(|eye| layout.pulse_column(eye)).collect();
            let (eyes, echo) = self.rows(row..row + eyes.len());
            self.workspace.clear();
            // SAFETY: the sort leaves the taken entries first, and each column has an eye and a row.
            unsafe {
                let profiles = spread::profiles(
                    self.inputs,
                    self.workspace,
                    Job { layout, entries, taken, eyes, columns },
                )?;
                self.transform(layout, &profiles, Some(self.inputs.physics.unit_amplitude), echo)?;
            }
        }
        Ok(())
    }

    pub fn sum_strips(mut self, shortcut: &Shortcut, taken: usize) -> Result<Vec<f64>> {
        let layout = &shortcut.layout;
        let entries = self.buffers.sorter.sort(self.inputs, &layout.spreading.bins)?;
        self.buffers.nodes.send(&self.inputs.stream, 0, shortcut.curve.nodes.to_vec())?;
        let job =
            Job { layout, entries, taken, eyes: self.buffers.nodes.as_ptr(), columns: shortcut.columns() };
        self.workspace.clear();
        let spectra = self.workspace.cut(job.columns.len() * self.inputs.freq_count());
        self.buffers.spectra = Some(spectra);
        // SAFETY: the sort leaves the taken entries first, and each column has a node and a spectrum.
        unsafe {
            let profiles = spread::profiles(self.inputs, self.workspace, job)?;
            let spectra = self.workspace.address(spectra);
            self.transform(layout, &profiles, None, spectra)?;
            Ok(profiles.energies)
        }
    }

    pub fn add_strips(mut self, shortcut: &Shortcut, start: usize, rows: Range<usize>) -> Result<()> {
        let (Inputs { stream, physics, .. }, freq_count) = (self.inputs, self.inputs.freq_count());
        let (bins, piece_len) = (shortcut.layout.spreading.bins, shortcut.curve.piece_len);
        let spectra = self.workspace.address(self.buffers.spectra.take().expect("the strips were summed"));
        let pieces = self.workspace.cut::<Whole>(bins.strip_count as usize * PIECES * TERMS * freq_count);
        let pieces = self.workspace.address(pieces);
        let pulses =
            Pulses { piece_len: piece_len as u32, start: start as u32, end: (start + rows.len()) as u32 };
        let (eyes, echo) = self.rows(rows);

        let blocks = PIECES / 2 * freq_count.div_ceil(interpolate::THREADS as usize);
        let of_pieces = Shape::grid(blocks, bins.strip_count as usize, interpolate::THREADS);
        let warps = (piece_len / 2).div_ceil(WARP_PAIRS) * freq_count.div_ceil(WARP as usize);
        let of_pulses = Shape::grid(warps.div_ceil(interpolate::WARPS), PIECES, interpolate::THREADS);
        // SAFETY: the spectra are those of this shortcut, the pieces were cut to size above, and
        // each pulse has an eye and a row.
        unsafe {
            let cuts = self.buffers.cuts.as_ptr();
            launch!(
                stream,
                of_pieces,
                interpolate::echo_pieces(physics.freq_count, cuts, spectra.cast_const(), pieces)
            )?;
            launch!(
                stream,
                of_pulses,
                interpolate::echo_interpolate(*physics, bins, pulses, eyes, pieces.cast_const(), echo)
            )
        }
    }

    /// The addresses of some rows' eyes and samples.
    fn rows(&mut self, rows: Range<usize>) -> (*const Eye, *mut Whole) {
        let freq_count = self.inputs.freq_count();
        assert!(rows.end <= self.inputs.eyes.len() && rows.end * freq_count <= self.echo.len());
        let echo = self.echo.as_mut_ptr().wrapping_add(rows.start * freq_count);
        (self.inputs.eyes.as_ptr().wrapping_add(rows.start), echo.cast())
    }

    /// Queues the profiles' transforms. With a factor they are added to `spectra`, and without one
    /// they replace them.
    ///
    /// # Safety
    /// `spectra` has a row for each profile.
    unsafe fn transform(
        &mut self,
        layout: &Layout,
        profiles: &Profiles,
        factor: Option<f32>,
        spectra: *mut Whole,
    ) -> Result<()> {
        let job = Transform {
            period: layout.spreading.period,
            cell_count: layout.spreading.cell_count,
            freq_count: self.inputs.physics.freq_count,
            adds: factor.is_some().into(),
            factor: factor.unwrap_or(1.0),
        };
        let shape =
            Shape::grid(job.period.div_ceil(fft::POINTS) as usize, profiles.energies.len(), fft::THREADS);
        let columns = self.workspace.address(profiles.columns).cast_const();
        let cells = self.workspace.address(profiles.cells).cast_const();
        // SAFETY: the profiles have this layout, and the weights are those of its window.
        unsafe {
            launch!(
                self.inputs.stream,
                shape.with_shared::<Complex32>(fft::SHARED_LEN),
                fft::echo_transform(job, columns, cells, self.buffers.weights.as_ptr(), spectra)
            )
        }
    }
}
