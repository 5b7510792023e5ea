//! Adds up a body's scattering matrices at one frequency, on a card or on the CPU.

use crate::cuda::{Buffer, Device, Shape, Stream, launch};
use crate::monitor::Progress;
use crate::rfpc::held::HeldBody;
use crate::rfpc::model::{self, Body, Kind};
use crate::{Error, Monitor, Result};
use bytemuck::Zeroable;
use gpu::rfpc::mesh::kernels::{self, Sites, Sums, THREAD_SITES, THREADS};
use gpu::rfpc::mesh::rcs::{FarRadar, Look};
use num_complex::Complex64;
use rayon::prelude::*;
use std::f64::consts::TAU;

/// The sites times the looks of one launch, for each multiprocessor. That takes an H100 a few milliseconds.
const LAUNCH_SITES: usize = 1 << 18;
/// The host waits for the card after so many launches, to report progress and to see if it should stop.
const LAUNCHES_AT_ONCE: usize = 8;
/// The most looks in a launch, which is the limit of a grid's second dimension.
const MOST_LOOKS: usize = 65_535;
/// The CPU adds so many sites in f32, and so many in one piece of work.
const SUM_LEN: usize = 64;
const PIECE_LEN: usize = 1 << 14;

/// What one look has received: HH, HV, VH and VV, and the count of rays.
pub(super) type Total = ([Complex64; 4], u64);

/// The work at one frequency. Its progress counts looks.
pub(super) struct Tracing<'a> {
    pub body: &'a Body,
    pub looks: &'a [Look],
    pub waves_per_m: f64,
    pub monitor: &'a Monitor,
    pub progress: &'a Progress,
}

fn not_finite() -> Error {
    Error::Failed("the cross-section is not finite".into())
}

pub(super) fn load_kernels(device: &Device) -> Result<()> {
    device.load(kernels::mesh_rcs_patches)?;
    device.load(kernels::mesh_rcs_broad_patches)?;
    device.load(kernels::mesh_rcs_segments)
}

impl Tracing<'_> {
    pub fn on_cpu(&self) -> Result<Vec<Total>> {
        let (pieces, total) = (Vec::from_iter(self.body.sites(PIECE_LEN)), self.body.site_count() as f64);
        let add = |(a, rays): Total, (b, more): Total| ([0, 1, 2, 3].map(|i| a[i] + b[i]), rays + more);
        let of_look = |look: &Look| {
            let of_piece = |piece: &model::Sites| {
                self.monitor.check()?;
                let sums = piece.cut(SUM_LEN).map(|sites| {
                    let sum = &mut Default::default();
                    self.body.trace(&sites, &[], &mut FarRadar { look, waves_per_m: self.waves_per_m, sum });
                    let element = |i: usize| sum.matrix[i / 2][i % 2];
                    (
                        [0, 1, 2, 3].map(element).map(|z| Complex64::new(z.re.into(), z.im.into())),
                        sum.rays.into(),
                    )
                });
                let sum = sums.fold(Total::default(), add);
                self.progress.add(piece.numbers.len() as f64 / total);
                Ok(sum)
            };
            // The pieces are added in order, so that the bits do not depend on the threads.
            let sum = pieces
                .par_iter()
                .map(of_piece)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .fold(Total::default(), add);
            if sum.0.iter().all(|element| element.is_finite()) { Ok(sum) } else { Err(not_finite()) }
        };
        self.looks.par_iter().map(of_look).collect()
    }

    pub fn on_card(&self, stream: &Stream) -> Result<Vec<Total>> {
        let Self { body, waves_per_m, .. } = *self;
        let (held, looks) = (HeldBody::new(stream, body)?, Buffer::from_slice(stream, self.looks)?);
        let mut sums = Buffer::from_slice(stream, &vec![Sums::zeroed(); looks.len()])?;
        let scale = (i64::MAX as f64 / body.greatest_amplitude_m(TAU * waves_per_m)) as f32;
        let (allowance, block_sites) = (
            LAUNCH_SITES * stream.device().limits().multiprocessors as usize,
            (THREADS * THREAD_SITES) as usize,
        );
        let (mut launches, mut done) = (0, 0.0);
        for sites in body.sites(allowance) {
            let (blocks, run) = (
                sites.numbers.len().div_ceil(block_sites),
                Sites { start: sites.numbers.start, end: sites.numbers.end },
            );
            let at_once = (allowance / (blocks * block_sites * sites.kind.cost())).clamp(1, MOST_LOOKS);
            for first in (0..looks.len()).step_by(at_once) {
                let rows = first..looks.len().min(first + at_once);
                let (shape, held) = (Shape::grid(blocks, rows.len(), THREADS), held.parameter(stream));
                let (looks, sums) = (looks.slice(rows.clone()), sums.slice_mut(rows.clone()));
                // SAFETY: the sites are the body's own, and each row of the grid has a look, its sums and enough threads.
                unsafe {
                    match sites.kind {
                        Kind::Patches => launch!(
                            stream,
                            shape,
                            kernels::mesh_rcs_patches(held, run, waves_per_m, scale, looks, sums)
                        ),
                        Kind::BroadPatches => launch!(
                            stream,
                            shape,
                            kernels::mesh_rcs_broad_patches(held, run, waves_per_m, scale, looks, sums)
                        ),
                        Kind::Segments => launch!(
                            stream,
                            shape,
                            kernels::mesh_rcs_segments(held, run, waves_per_m, scale, looks, sums)
                        ),
                    }?;
                }
                (launches, done) = (
                    launches + 1,
                    done + (rows.len() * sites.numbers.len()) as f64 / body.site_count() as f64,
                );
                if launches % LAUNCHES_AT_ONCE == 0 {
                    stream.synchronize()?;
                    self.progress.add(std::mem::take(&mut done));
                    self.monitor.check()?;
                }
            }
        }
        let received = |Sums { matrix, rays, faults }| {
            let element = |i: usize| matrix[i / 2][i % 2].map(|part: i64| part as f64 / f64::from(scale));
            let matrix = [0, 1, 2, 3].map(element).map(|[re, im]| Complex64::new(re, im));
            if faults == 0 { Ok((matrix, rays as u64)) } else { Err(not_finite()) }
        };
        let sums = sums.view().to_vec(stream)?;
        self.progress.add(done);
        sums.into_iter().map(received).collect()
    }
}
