//! Takes an echo through range compression and backprojection, on either backend.

use super::bursts::Bursts;
use super::channel::Channel;
use super::channel::Kind;
use super::compress::Compressor;
use super::focuser::Focuser;
use super::on_cpu::OnCpu;
use super::on_gpu::{Backprojected, OnGpu};
use super::pixels::{Pixels, Strip};
use super::projector::{Place, Projector, Take, batch_len};
use super::tiling::Tiling;
use super::window::Window;
use crate::rfpc::model::LIGHT_M_PER_S;
use crate::{Backend, Monitor, Result};
use gpu::focus::{PulseGeometry, Rules, Tile};
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;

const MAX_TILES: usize = 1 << 15;

impl Focuser<'_> {
    /// Forms the images of some channels on some pixels, and hands them over in strips. The monitor's progress
    /// counts the pulses of all of them.
    pub(super) fn form(
        &self,
        pixels: &Pixels,
        channels: Range<usize>,
        monitor: &Monitor,
        take: super::pixels::Take,
    ) -> Result<()> {
        let channels: Vec<_> = channels.map(|number| self.channel(number)).collect();
        let progress = monitor.start(channels.iter().map(|channel| channel.pulse_count() as u64).sum());
        let (tiling, len) =
            (Tiling::new(pixels, LIGHT_M_PER_S / channels[0].band_hz(0)[0]), pixels.columns * pixels.rows);
        let mut all = bytemuck::zeroed_vec(channels.len() * len);
        for (channel, image) in channels.iter().zip(all.chunks_mut(len)) {
            let bursts = channel.bursts();
            for (burst, tiles) in tiles_of_bursts(&tiling, bursts).iter().enumerate() {
                if tiles.is_empty() {
                    progress.add(bursts.pulses(burst).len() as f64);
                }
                for part in tiles.chunks(MAX_TILES) {
                    let place = |i: usize, tile: &mut Tile| {
                        tiling.place(part[i], tile);
                        bursts.keep(burst, tile);
                    };
                    let done = |pulses: usize| {
                        progress.add((pulses * part.len()) as f64 / tiles.len() as f64);
                        monitor.check()
                    };
                    self.project((channel, burst), part.len(), &place, &done, &mut |i, mut sums| {
                        for row in part[i..][..sums.len()].chunk_by(|a, b| a + 1 == *b) {
                            tiling.paste(row[0], sums.split_off(..row.len()).unwrap_or_default(), image);
                        }
                    })?;
                }
            }
            if image.iter().all(|&pixel| pixel == Complex32::ZERO) {
                monitor.warn(&format!(
                    "the image{} is all zero: the echo is, or no pixel is in the gate and the beam",
                    channel.in_channel()
                ));
            }
        }
        for rows in (0..pixels.rows).step_by(96).map(|top| top..pixels.rows.min(top + 96)) {
            let span = rows.start * pixels.columns..rows.end * pixels.columns;
            take(&Strip {
                rows,
                channels: &Vec::from_iter(all.chunks(len).map(|image| &image[span.clone()])),
            })?;
        }
        Ok(())
    }

    pub(super) fn project(
        &self,
        burst @ (channel, _): Burst,
        count: usize,
        place: Place,
        done: Done,
        take: Take,
    ) -> Result<()> {
        let work = (burst, count, place, done, take);
        match channel.kind() {
            _ if count == 0 => Ok(()),
            Kind::Coupled => self.project_from(|pulse| channel.geometry(pulse), work),
            Kind::Bistatic => self.project_from(|pulse| channel.geometry(pulse).bistatic, work),
            Kind::Monostatic => self.project_from(
                |pulse| {
                    let two = channel.geometry(pulse).bistatic;
                    PulseGeometry {
                        position: two.transmitter,
                        reference_m: two.reference_m,
                        sweep: two.sweeps[0] + two.sweeps[1],
                    }
                },
                work,
            ),
        }
    }

    fn project_from<G: Backprojected>(
        &self,
        geometry: impl Fn(usize) -> G,
        (burst @ (channel, _), count, place, done, take): (Burst, usize, Place, Done, Take),
    ) -> Result<()> {
        let compressor = Compressor::new(channel.freq_count(), self.settings.window);
        let ([start_hz, step_hz], across_beam) = (channel.band_hz(0), channel.window_across_beam());
        let _ = channel.window_across_band();
        let rules = Rules {
            turns_per_m: 2.0 * (start_hz + compressor.carrier() as f64 * step_hz) / LIGHT_M_PER_S,
            cells_per_m: compressor.cells() as f64 * 2.0 * step_hz / LIGHT_M_PER_S,
            gate_m: channel.gate_m(),
            window: across_beam.polynomial().map(|c| c as f32),
            cells: compressor.cells() as u32,
            tapered: (across_beam != Window::None).into(),
        };
        match &self.backend {
            Backend::Cpu => {
                feed(OnCpu::new(count, place, rules), (&compressor, rules), geometry, burst, done, take)
            }
            Backend::Gpu(device) => feed(
                OnGpu::new(device, count, place, rules)?,
                (&compressor, rules),
                geometry,
                burst,
                done,
                take,
            ),
        }
    }
}

fn feed<G>(
    mut projector: impl Projector<G>,
    (compressor, rules): (&Compressor, Rules),
    geometry: impl Fn(usize) -> G,
    (channel, burst): Burst,
    done: Done,
    take: Take,
) -> Result<()> {
    let (all, most) = (channel.bursts().pulses(burst), batch_len(&rules));
    for pulses in all.clone().step_by(most).map(|first| first..all.end.min(first + most)) {
        compressor.compress(
            channel,
            pulses.start,
            &mut projector.samples()[..pulses.len() * compressor.cells()],
        )?;
        let geometries: Vec<_> = pulses.map(&geometry).collect();
        projector.add(&geometries)?;
        done(geometries.len())?;
    }
    projector.finish(take)
}

type Done<'a> = &'a dyn Fn(usize) -> Result<()>;

pub(super) type Burst<'a> = (&'a Channel<'a>, usize);

/// For each burst, the numbers of the tiles that have pixels of it.
fn tiles_of_bursts(tiling: &Tiling, bursts: &Bursts) -> Vec<Vec<usize>> {
    if bursts.len() == 1 {
        return vec![(0..tiling.len()).collect()];
    }
    let of_tiles =
        (0..tiling.len()).into_par_iter().map_init(bytemuck::zeroed_box::<Tile>, |tile, number| {
            tiling.place(number, tile);
            bursts.of_tile(tile)
        });
    let mut tiles = vec![Vec::new(); bursts.len()];
    for (number, of_tile) in of_tiles.collect::<Vec<_>>().into_iter().enumerate() {
        tiles[of_tile].iter_mut().for_each(|tiles| tiles.push(number));
    }
    tiles
}
