//! The direct method on the CPU, for one pulse. `gpu::rfpc::direct` has the formula.
//!
//! As on the card, all subbands share each target's cosines and sines. Here those fill a vector.

use crate::{Monitor, Result};
use gpu::math::phasor;
use gpu::rfpc::direct::{SUBBAND, Term, unfold};
use gpu::rfpc::pair::{PhaseCentre, Scatterer, Scene};
use multiversion::multiversion;
use num_complex::{Complex32, Complex64};

const HALF: usize = SUBBAND / 2;

/// Adds the targets to a pulse's row. They are summed in f32, `sum_len` at a time, and those sums in f64.
pub fn add_terms(
    scene: &Scene,
    apc: &PhaseCentre,
    targets: &[Scatterer],
    sum_len: usize,
    monitor: &Monitor,
    row: &mut [Complex32],
) -> Result<()> {
    let mut totals = vec![[Complex64::ZERO; SUBBAND]; row.len().div_ceil(SUBBAND)];
    let mut terms = Vec::with_capacity(sum_len);
    for tile in targets.chunks(sum_len) {
        monitor.check()?;
        terms.clear();
        add_tile(scene, apc, tile, &mut terms, &mut totals);
    }
    for (sample, total) in row.iter_mut().zip(totals.as_flattened()) {
        *sample += Complex32::new(total.re as f32, total.im as f32) * scene.physics.unit_amplitude;
    }
    Ok(())
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn add_tile(
    scene: &Scene,
    apc: &PhaseCentre,
    tile: &[Scatterer],
    terms: &mut Vec<Term>,
    totals: &mut [[Complex64; SUBBAND]],
) {
    for (index, target) in tile.iter().enumerate() {
        let pair = match scene.physics.is_plain() {
            true => scene.range_and_amplitude(apc, target),
            false => scene.follow_nth(apc, index, |index| tile[index]),
        };
        if pair.1 != 0.0 {
            terms.push(Term::new(scene.physics, apc, target.phase, pair));
        }
    }
    if terms.is_empty() {
        return;
    }
    let mut phasors = vec![[[0f32; HALF]; 2]; terms.len()];
    for ([cos, sin], term) in phasors.iter_mut().zip(&*terms) {
        for j in 0..HALF {
            Complex32 { re: cos[j], im: sin[j] } = phasor(term.advance(1).wrapping_mul(2 * j as u32 + 1));
        }
    }

    let mut middles = vec![Complex32::ZERO; terms.len()];
    for (subband, totals) in totals.iter_mut().enumerate() {
        for (middle, term) in middles.iter_mut().zip(&*terms) {
            *middle = phasor(term.phase_of_subband(subband * SUBBAND)) * term.amplitude;
        }
        let (mut even, mut odd) = ([[0f32; HALF]; 2], [[0f32; HALF]; 2]);
        for (z, [cos, sin]) in middles.iter().zip(&phasors) {
            for j in 0..HALF {
                even[0][j] = z.re.mul_add(cos[j], even[0][j]);
                even[1][j] = z.im.mul_add(cos[j], even[1][j]);
                odd[0][j] = z.re.mul_add(sin[j], odd[0][j]);
                odd[1][j] = z.im.mul_add(sin[j], odd[1][j]);
            }
        }
        // Passing the arrays whole through `black_box` makes the compiler keep them in vectors in the loop
        // above.
        let (even, odd) = std::hint::black_box((even, odd));
        for j in 0..HALF {
            let [below, above] =
                unfold(Complex32::new(even[0][j], even[1][j]), Complex32::new(odd[0][j], odd[1][j]));
            totals[HALF - 1 - j] += Complex64::new(below.re as f64, below.im as f64);
            totals[HALF + j] += Complex64::new(above.re as f64, above.im as f64);
        }
    }
}
