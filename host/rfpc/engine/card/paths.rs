//! Adds a body's paths to the rows on a card, and casts its shadows on terrain.
//!
//! The profiles are summed in 64-bit integers. Their scale lets the brightest flash that the body could give just fit,
//! so nothing can overflow, and a rounding is some 1e-17 of that flash.

use super::inputs::Step;
use super::rows::Rows;
use super::transform;
use super::workspace::Workspace;
use crate::Result;
use crate::cuda::{Shape, Stream, View, ViewMut, WithViews, launch};
use crate::rfpc::engine::executor::{ASPECTS_AT_ONCE, not_finite};
use crate::rfpc::engine::paths::{PathBand, Tracing};
use crate::rfpc::held::HeldBody;
use crate::rfpc::model::{Body, Kind, Obstacle, Task, Viewpoint};
use gpu::rfpc::array::CardArray;
use gpu::rfpc::fft::Transform;
use gpu::rfpc::mesh::echo::Stance;
use gpu::rfpc::mesh::kernels::{self, Shading, Sites, THREADS};
use gpu::rfpc::moments::{Column, SIDE_TAPS};
use gpu::rfpc::pair::Scatterer;
use gpu::rfpc::spread::{self, Extent};
use gpu::simt::{AlignedComplex, WARP};
use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

/// The narrow patches of one step, which then takes an H100 about a millisecond for each row.
pub const STEP_SITES: usize = 1 << 22;

/// What a narrow patch takes at one pulse on an H100, and a scatterer's shadow ray, in nanoseconds.
pub const SITE_NS: f64 = 0.3;
const SHADOW_NS: f64 = 0.05;

/// A launch ends with a few slow patches that leave the card idle, so it may take so many times as long as another
/// kernel's. Tracing is nearly all in f32, and needs less margin for other cards.
const LAUNCH_ALLOWANCES: f64 = 3.0;

/// The workspace that a row takes.
pub fn row_bytes(band: &PathBand) -> usize {
    let of_transform = transform::blocks(band.profiles.period) * size_of::<f32>();
    band.cell_count() * (2 * size_of::<i64>() + size_of::<AlignedComplex>())
        + band.nodes.len() * size_of::<Column>()
        + of_transform
        + size_of::<Stance>()
}

/// The workspace that is needed besides.
pub fn fixed_bytes(band: &PathBand) -> usize {
    size_of_val(&band.weights[..])
        + size_of_val(&band.nodes[..])
        + STEP_SITES / 8
        + ASPECTS_AT_ONCE * size_of::<Shading>()
}

/// A task's bodies on a card.
pub struct Bodies {
    stream: Stream,
    held: Vec<(Arc<Body>, HeldBody)>,
}

impl Bodies {
    /// Loads the kernels, and copies the bodies.
    pub fn new(stream: &Stream, task: &Task) -> Result<Self> {
        let bodies = task.traced().map(|traced| &traced.obstacle().body);
        let held = bodies
            .map(|body| Ok((body.clone(), HeldBody::new(stream, body)?)))
            .collect::<Result<Vec<_>>>()?;
        if !held.is_empty() {
            stream.device().load(kernels::mesh_echo_patches)?;
            stream.device().load(kernels::mesh_echo_broad_patches)?;
            stream.device().load(kernels::mesh_echo_segments)?;
        }
        Ok(Self { stream: stream.clone(), held })
    }

    fn held(&self, body: &Arc<Body>) -> &HeldBody {
        &self.held.iter().find(|(own, _)| Arc::ptr_eq(own, body)).expect("the card holds the task's bodies").1
    }

    /// Adds the paths to the `wanted` rows, as many at a time as the workspace holds.
    pub fn add(
        &self,
        step: &Step,
        tracing: &Tracing,
        workspace: &mut Workspace,
        rows: &mut Rows,
        wanted: Range<usize>,
    ) -> Result<()> {
        let most = (workspace.usable_bytes() - fixed_bytes(tracing.band)) / row_bytes(tracing.band);
        // Whole warps take one site.
        let at_once = if most >= WARP as usize { most - most % WARP as usize } else { most };
        (wanted.clone().step_by(at_once)).try_for_each(|row| {
            self.add_at_once(step, tracing, workspace, rows, row..wanted.end.min(row + at_once))
        })
    }

    fn add_at_once(
        &self,
        step: &Step,
        tracing: &Tracing,
        workspace: &mut Workspace,
        rows: &mut Rows,
        wanted: Range<usize>,
    ) -> Result<()> {
        let (&Tracing { band, body, rules, sites, .. }, stream) = (tracing, &self.stream);
        let (held, count, stances) = (self.held(body), wanted.len(), &tracing.stances[wanted.clone()]);
        let highest_per_m =
            band.profiles.waves_per_m + f64::from(band.nodes.iter().copied().fold(0.0, f32::max));
        let scale = (i64::MAX as f64 / body.greatest_amplitude_m(TAU * highest_per_m)) as f32;
        let column = |stance| Column {
            reference_m: 0.0,
            first_cell: SIDE_TAPS as i32,
            scale: scale / band.unit_of(stance),
        };
        let columns = Vec::from_iter(band.nodes.iter().flat_map(|_| stances.iter().map(column)));

        let mut arena = workspace.arena();
        let (columns, stances) = (arena.copy(stream, &columns)?, arena.copy(stream, stances)?);
        let (nodes, weights) = (arena.copy(stream, &band.nodes)?, arena.copy(stream, &band.weights)?);
        let (hidden, mut fault) = (arena.copy(stream, tracing.hidden)?, arena.copy(stream, &[0u32])?);
        let mut grid = arena.take::<i64>(2 * band.cell_count() * count);
        grid.zero(stream)?;
        let (apcs, mut echo) = rows.on_card(step, wanted);

        let launch_len = (LAUNCH_ALLOWANCES * step.launch_allowance_ns()
            / (SITE_NS * (count * sites.kind.cost()) as f64)) as usize;
        for part in sites.cut(launch_len.max(1)) {
            let job = WithViews::new(stream.device(), |address| kernels::Tracing {
                rules,
                profiles: band.profiles,
                apcs: address.of(apcs),
                stances: address.of(stances.view()),
                grounds: held.grounds.parameter(address),
                hidden: CardArray { start: address.of(hidden.view()), len: hidden.len() },
                nodes: CardArray { start: address.of(nodes.view()), len: nodes.len() },
                grid: address.of(grid.view_mut()),
                fault: address.of(fault.view_mut()),
                scale,
                pulse_count: count as u32,
                first_masked: sites.numbers.start,
            });
            let shape = Shape::covering(part.numbers.len() * count, THREADS);
            let (scene, body, own) = (
                step.scene(),
                held.parameter(stream),
                Sites { start: part.numbers.start, end: part.numbers.end },
            );
            // SAFETY: the sites are the body's own, there is a stance for each phase centre, and the grid was sized for
            // them and zeroed. There is a thread for each pulse and each site.
            unsafe {
                match sites.kind {
                    Kind::Patches => {
                        launch!(stream, shape, kernels::mesh_echo_patches(scene, body, job, own))
                    }
                    Kind::BroadPatches => {
                        launch!(stream, shape, kernels::mesh_echo_broad_patches(scene, body, job, own))
                    }
                    Kind::Segments => {
                        launch!(stream, shape, kernels::mesh_echo_segments(scene, body, job, own))
                    }
                }?;
            }
        }

        let (period, freq_count) = (band.profiles.period, step.freq_count());
        let mut cells = arena.take::<AlignedComplex>(band.cell_count() * count);
        let mut energies = arena.take::<f32>(transform::blocks(period) * count);
        let extent = Extent { column_count: columns.len() as u32, cell_count: period };
        let shape = Shape::grid(
            period.div_ceil(WARP) as usize,
            columns.len().div_ceil(WARP as usize),
            spread::THREADS,
        );
        // SAFETY: the arrays were sized for this extent.
        unsafe {
            launch!(
                stream,
                shape,
                spread::echo_profiles(extent, columns.view(), grid.view(), cells.view_mut())
            )
        }?;
        let job = Transform::new(period, period, freq_count as u32, true, band.physics.unit_amplitude);
        for node in 0..nodes.len() {
            let nth = |len: usize| node * len..(node + 1) * len;
            let (cells, weights) =
                (cells.view().slice(nth(count * period as usize)), weights.view().slice(nth(freq_count)));
            transform::queue(
                stream,
                job,
                (columns.view(), cells),
                weights,
                echo.view_mut(),
                energies.view_mut(),
            )?;
        }
        if fault.view().to_vec(stream)? == [0] { Ok(()) } else { Err(not_finite()) }
    }

    /// Queues the clearing, in each viewpoint's mask, of the bits of the scatterers that an obstacle hides.
    pub fn shade(
        &self,
        obstacle: &Obstacle,
        viewpoints: &[Viewpoint],
        scatterers: View<Scatterer>,
        workspace: &mut Workspace,
        mut lit: ViewMut<u32>,
    ) -> Result<()> {
        let (stream, words) = (&self.stream, scatterers.len() / WARP as usize);
        assert!(scatterers.len().is_multiple_of(THREADS as usize) && lit.len() == viewpoints.len() * words);
        let at_once = (super::inputs::launch_allowance_ns(stream) / (SHADOW_NS * scatterers.len() as f64))
            .ceil() as usize;
        let mut shadings = workspace.arena().take::<Shading>(viewpoints.len());
        for side in 0..viewpoints.iter().map(|viewpoint| viewpoint.antennas().count()).max().unwrap_or(0) {
            let shading = |of: &Viewpoint| {
                obstacle.shading(of.antennas().nth(side).unwrap_or(of.transmitter), of.time_s)
            };
            shadings.upload(stream, &Vec::from_iter(viewpoints.iter().map(shading)))?;
            for first in (0..viewpoints.len()).step_by(at_once) {
                let rows = first..viewpoints.len().min(first + at_once);
                let shape = Shape::grid(scatterers.len() / THREADS as usize, rows.len(), THREADS);
                let (body, lit) = (
                    self.held(&obstacle.body).parameter(stream),
                    lit.view_mut().slice(rows.start * words..rows.end * words),
                );
                // SAFETY: each row of the grid has a shading and a mask, and the scatterers fill its blocks, as asserted.
                unsafe {
                    launch!(
                        stream,
                        shape,
                        kernels::mesh_shade(body, shadings.view().slice(rows), scatterers, lit)
                    )
                }?;
            }
        }
        Ok(())
    }
}
