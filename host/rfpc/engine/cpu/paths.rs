//! Adds a body's paths to the rows on the CPU. Each thread takes a pulse, and sums its range profiles in f64.

use crate::Result;
use crate::rfpc::engine::executor::not_finite;
use crate::rfpc::engine::laws::Laws;
use crate::rfpc::engine::paths::{PathBand, Tracing};
use gpu::math::times;
use gpu::rfpc::mesh::echo::{PulseRadar, Stance};
use gpu::rfpc::mesh::path::{Path, Tuned};
use gpu::rfpc::pair::PhaseCentre;
use multiversion::multiversion;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use rustfft::FftPlannerScalar;

/// The narrow patches of one step, which then takes a thread about a tenth of a second for each row.
pub const STEP_SITES: usize = 1 << 18;

/// What a narrow patch takes at one pulse on a server's core, in nanoseconds.
pub const SITE_NS: f64 = 350.0;

/// The nodes that are evaluated side by side, in vectors.
const LANES: usize = 8;

/// The workspace that a thread takes: the profiles, and the FFT's data and scratch space.
pub fn row_bytes(band: &PathBand) -> usize {
    (band.cell_count() + 2 * band.profiles.period as usize) * size_of::<Complex64>()
}

/// Adds to `echo`, which has a row for each phase centre and each stance.
pub fn add(
    laws: &Laws,
    tracing: &Tracing,
    (apcs, stances): (&[PhaseCentre], &[Stance]),
    workspace_bytes: usize,
    echo: &mut [Complex32],
) -> Result<()> {
    let &Tracing { band, body, sites, hidden, monitor, .. } = tracing;
    let (period, freq_count, node_count) =
        (band.profiles.period as usize, band.physics.freq_count as usize, band.nodes.len());
    // It uses no vector instructions, so that every CPU gives the same bits.
    let fft = FftPlannerScalar::new().plan_fft_forward(period);
    let nodes = band.nodes.chunks(LANES).map(|own| std::array::from_fn(|lane| own[lane % own.len()]));
    let nodes = Vec::from_iter(nodes);
    let of_row = |(row, (apc, stance)): (&mut [Complex32], (&PhaseCentre, &Stance))| {
        monitor.check()?;
        let mut cells = vec![Complex64::ZERO; band.cell_count()];
        let take = |path: &Path, range_m: f64, amplitude| {
            let (cell, tuned) = band.profiles.place(path, range_m - apc.reference_m);
            deposit(&tuned, amplitude, &nodes, &mut cells[cell as usize * node_count..][..node_count]);
        };
        let scene = laws.scene(&band.physics);
        body.trace(
            sites,
            hidden,
            &mut PulseRadar::new(scene, &tracing.rules, (apc, stance), &body.grounds, take),
        );

        let (mut sums, factor) = (
            vec![Complex64::ZERO; freq_count],
            f64::from(band.unit_of(stance)) * f64::from(band.physics.unit_amplitude),
        );
        for (node, weights) in band.weights.chunks(freq_count).enumerate() {
            let mut profile = Vec::from_iter(cells[node..].iter().step_by(node_count).copied());
            fft.process(&mut profile);
            for (k, (sum, &weight)) in sums.iter_mut().zip(weights).enumerate() {
                *sum += profile[k.wrapping_sub(freq_count / 2) % period] * (f64::from(weight) * factor);
            }
        }
        row.iter_mut()
            .zip(&sums)
            .for_each(|(sample, sum)| *sample += Complex32::new(sum.re as f32, sum.im as f32));
        if sums.iter().all(|sum| sum.is_finite()) { Ok(()) } else { Err(not_finite()) }
    };
    let rows = echo.par_chunks_mut(freq_count).zip(apcs.par_iter().zip(stances));
    rows.with_min_len(apcs.len().div_ceil((workspace_bytes / row_bytes(band)).max(1))).try_for_each(of_row)
}

/// Adds a path's echo at each node to that node's profile.
#[multiversion(targets("x86_64+avx2+fma"))]
fn deposit(tuned: &Tuned, amplitude: Complex32, nodes: &[[f32; LANES]], cells: &mut [Complex64]) {
    for (nodes, cells) in nodes.iter().zip(cells.chunks_mut(LANES)) {
        let (mut re, mut im) = ([0.0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            Complex32 { re: re[lane], im: im[lane] } = times(amplitude, tuned.at(nodes[lane]));
        }
        for (lane, cell) in cells.iter_mut().enumerate() {
            *cell += Complex64::new(re[lane].into(), im[lane].into());
        }
    }
}
