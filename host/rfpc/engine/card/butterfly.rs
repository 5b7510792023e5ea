//! The butterfly on a card. A chunk is added one butterfly at a time, for as many top tiles at once as the
//! workspace holds. Nothing is read back until the step ends, so the host runs ahead of the card.

use super::inputs::Step;
use super::levels::Levels;
use super::rows::Rows;
use super::transform;
use super::workspace::{Arena, Workspace};
use crate::Result;
use crate::cuda::{Buffer, Outbox, Shape, Stream, View, ViewMut, launch};
use crate::rfpc::engine::butterfly::{Settings, Tree};
use crate::rfpc::engine::executor::{Flight, Totals};
use bytemuck::Pod;
use glam::Vec3;
use gpu::rfpc::butterfly::Indices;
use gpu::rfpc::butterfly::energy::Energy;
use gpu::rfpc::butterfly::sift::Light;
use gpu::rfpc::butterfly::tile::{self, Bounds, Tile};
use gpu::rfpc::fft::Transform;
use gpu::rfpc::moments::{Column, SIDE_TAPS};
use gpu::rfpc::pair::PhaseCentre;
use gpu::simt::WARP;
use num_complex::Complex32;

/// The most pulses in one launch of the transform, whose columns and energies then take little of the
/// workspace. Beyond 16 blocks a pulse there are fewer, since each block reads the whole profile.
const TRANSFORMS_AT_ONCE: usize = 2048;

/// The workspace that a chunk's tree takes. Its smallest tiles have 16 targets in a terrain, and may have only
/// one in a table, where a grid has up to four times as many places as targets.
pub fn tree_bytes(chunk_len: usize) -> usize {
    (chunk_len / 3 + 16) * (size_of::<Tile>() + size_of::<Bounds>())
}

/// What a card keeps for the butterfly.
pub struct Butterflies {
    /// A range profile for each row.
    profiles: Buffer<Complex32>,
    deconvolution: Buffer<f32>,
    outbox: Outbox,
}

impl Butterflies {
    /// Takes the memory for so many rows.
    pub fn new(stream: &Stream, settings: &Settings, rows: usize) -> Result<Self> {
        let device = stream.device();
        Ok(Self {
            profiles: Buffer::new(device, rows * settings.sampling.period as usize)?,
            deconvolution: Buffer::from_slice(stream, &settings.deconvolution)?,
            outbox: Outbox::new(stream)?,
        })
    }
}

/// A chunk on the card, with its tree and the masks of its shadows if there is terrain.
pub struct Chunk<'a> {
    pub step: Step<'a>,
    pub tree: &'a Tree,
    pub light: Light,
    pub lit: Option<View<'a, u32>>,
    /// The pulses of the azimuth block.
    pub apcs: View<'a, PhaseCentre>,
}

/// What one flight adds up, beside the profiles.
pub struct Sums<'a> {
    pub flight: &'a Flight<'a>,
    aspects: Buffer<u32>,
    energies: Buffer<Energy>,
    interpolated: Buffer<i64>,
}

impl<'a> Sums<'a> {
    /// Starts them, and the profiles, from zero.
    pub fn new(stream: &Stream, kept: &mut Butterflies, flight: &'a Flight<'a>) -> Result<Self> {
        kept.profiles
            .slice_mut(0..flight.pulses.len() * flight.settings.sampling.period as usize)
            .zero(stream)?;
        let aspects = Buffer::from_slice(stream, &[flight.stretch.aspects, &[0]].concat())?;
        let energies = Buffer::from_slice(
            stream,
            &vec![Energy::default(); flight.first_energy(flight.butterflies.len())],
        )?;
        Ok(Self { interpolated: Buffer::from_slice(stream, &[0])?, flight, aspects, energies })
    }

    /// Queues the adding of a chunk to the profiles, through some of the flight's butterflies.
    pub fn add(
        &mut self,
        kept: &mut Butterflies,
        workspace: &mut Workspace,
        chunk: Chunk,
        butterflies: &[usize],
    ) -> Result<()> {
        let (Butterflies { profiles, outbox, .. }, Chunk { step, tree, light, lit, apcs }) = (kept, chunk);
        let (flight, usable) = (self.flight, workspace.usable_bytes());
        let mut arena = workspace.arena();
        let (tiles, mut bounds) = (sent(outbox, &mut arena, &tree.tiles)?, arena.take(tree.tiles.len()));
        let levels =
            tree.levels.iter().zip(&flight.design.levels).map(|(&which, level)| (which, level.limit_m));
        for (which, limit_m) in levels.chain([(tree.bundles(), Vec3::INFINITY)]) {
            find_bounds(&step, tree, which, limit_m, tiles.view(), bounds.view_mut())?;
        }

        for &index in butterflies {
            let (butterfly, mut arena) = (&flight.butterflies[index], arena.rest());
            let skeletons = sent(outbox, &mut arena, &butterfly.skeletons)?;
            let (nodes, weights) =
                (sent(outbox, &mut arena, &butterfly.nodes)?, sent(outbox, &mut arena, &butterfly.weights)?);
            let mut levels = Levels {
                step,
                flight,
                butterfly,
                light,
                skeletons: skeletons.view(),
                nodes: nodes.view(),
                weights: weights.view(),
                apcs,
                aspects: self.aspects.view(),
                tiles: tiles.view(),
                bounds: bounds.view(),
                // Without shadows no kernel reads the masks, and any array will do.
                lit: lit.unwrap_or(self.aspects.view()),
                energies: self.energies.slice_mut(flight.first_energy(index)..flight.first_energy(index + 1)),
                interpolated: self.interpolated.view_mut(),
                profiles: profiles.view_mut().cast(),
            };
            let room =
                usable - tree.tiles.len() * (size_of::<Tile>() + size_of::<Bounds>()) - butterfly.bytes();
            for layout in levels.batches(tree, room) {
                levels.add(tree, &layout, arena.rest())?;
            }
        }
        Ok(())
    }

    /// Transforms the profiles, adds them to their rows, and waits for that.
    pub fn finish(
        &self,
        stream: &Stream,
        kept: &mut Butterflies,
        workspace: &mut Workspace,
        rows: &mut Rows,
    ) -> Result<Totals> {
        let (Butterflies { profiles, deconvolution, outbox }, flight) = (kept, self.flight);
        let (physics, period) = (&flight.operands.physics, flight.settings.sampling.period);
        let job = Transform::new(period, period, physics.freq_count, true, physics.unit_amplitude);
        let (blocks, mut arena) = (transform::blocks(period), workspace.arena());
        let at_once = flight.pulses.len().min(TRANSFORMS_AT_ONCE.div_ceil(blocks.div_ceil(16).pow(2)));
        let column = Column { reference_m: 0.0, first_cell: SIDE_TAPS as i32, scale: 1.0 };
        let (columns, mut energies) =
            (sent(outbox, &mut arena, &vec![column; at_once])?, arena.take(at_once * blocks));
        for first in (0..flight.pulses.len()).step_by(at_once) {
            let count = at_once.min(flight.pulses.len() - first);
            let spectra = rows.samples(flight.first_row + first..flight.first_row + first + count);
            let cells = profiles.slice(first * period as usize..(first + count) * period as usize).cast();
            let weights = deconvolution.view();
            transform::queue(stream, job, (columns.view(), cells), weights, spectra, energies.view_mut())?;
        }
        let interpolated_pairs = self.interpolated.view().to_vec(stream)?[0] as u64;
        Ok(Totals { energies: self.energies.view().to_vec(stream)?, interpolated_pairs })
    }
}

/// Queues a copy of some values to the workspace.
fn sent<'a, T: Pod>(outbox: &mut Outbox, arena: &mut Arena<'a>, values: &[T]) -> Result<ViewMut<'a, T>> {
    let mut array = arena.take(values.len());
    outbox.send(values, array.view_mut())?;
    Ok(array)
}

fn find_bounds(
    step: &Step,
    tree: &Tree,
    which: Indices,
    limit_m: Vec3,
    tiles: View<Tile>,
    bounds: ViewMut<Bounds>,
) -> Result<()> {
    assert!(tree.targets(tree.levels[0]).end as usize <= step.targets.len());
    let shape = Shape::covering((which.count() * WARP) as usize, tile::THREADS);
    // SAFETY: the tree is this chunk's, and its levels are measured from the lowest up.
    unsafe {
        launch!(
            step.stream,
            shape,
            tile::butterfly_bounds(which, tree.origin, limit_m, tiles, step.targets, bounds)
        )
    }
}
