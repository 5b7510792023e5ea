//! Every term of one pulse. As in the kernel, a run of frequencies shares each target's cosines and
//! sines, which here fill a vector.

use gpu::math::phasor;
use gpu::rfpc::direct::{RUN, Term, unfold};
use gpu::rfpc::pair::{Eye, Scatterer, Scene};
use multiversion::multiversion;
use num_complex::{Complex32, Complex64};

const HALF: usize = RUN / 2;

/// Adds the targets to a pulse's row, `sum_len` of them to an f32 sum.
pub fn add_terms(scene: &Scene, eye: &Eye, targets: &[Scatterer], sum_len: usize, row: &mut [Complex32]) {
    let mut totals = vec![[Complex64::ZERO; RUN]; row.len().div_ceil(RUN)];
    let mut terms = Vec::with_capacity(sum_len);
    for tile in targets.chunks(sum_len) {
        terms.clear();
        add_tile(scene, eye, tile, &mut terms, &mut totals);
    }
    for (sample, total) in row.iter_mut().zip(totals.as_flattened()) {
        *sample += Complex32::new(total.re as f32, total.im as f32) * scene.physics.unit_amplitude;
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn add_tile(
    scene: &Scene,
    eye: &Eye,
    tile: &[Scatterer],
    terms: &mut Vec<Term>,
    totals: &mut [[Complex64; RUN]],
) {
    for target in tile {
        terms.extend(Some(Term::new(scene, eye, target)).filter(|term| term.amplitude != 0.0));
    }
    if terms.is_empty() {
        return;
    }
    let mut turns = vec![[[0f32; HALF]; 2]; terms.len()];
    for ([cos, sin], term) in turns.iter_mut().zip(&*terms) {
        for j in 0..HALF {
            Complex32 { re: cos[j], im: sin[j] } = phasor(term.advance(1).wrapping_mul(2 * j as u32 + 1));
        }
    }

    let mut middles = vec![Complex32::ZERO; terms.len()];
    for (run, totals) in totals.iter_mut().enumerate() {
        for (middle, term) in middles.iter_mut().zip(&*terms) {
            *middle = phasor(term.phase_of_run(run * RUN)) * term.amplitude;
        }
        let (mut even, mut odd) = ([[0f32; HALF]; 2], [[0f32; HALF]; 2]);
        for (z, [cos, sin]) in middles.iter().zip(&turns) {
            for j in 0..HALF {
                even[0][j] = z.re.mul_add(cos[j], even[0][j]);
                even[1][j] = z.im.mul_add(cos[j], even[1][j]);
                odd[0][j] = z.re.mul_add(sin[j], odd[0][j]);
                odd[1][j] = z.im.mul_add(sin[j], odd[1][j]);
            }
        }
        // Stored whole, so that the loop above keeps them in vectors.
        let (even, odd) = std::hint::black_box((even, odd));
        for j in 0..HALF {
            let [below, above] =
                unfold(Complex32::new(even[0][j], even[1][j]), Complex32::new(odd[0][j], odd[1][j]));
            totals[HALF - 1 - j] += Complex64::new(below.re as f64, below.im as f64);
            totals[HALF + j] += Complex64::new(above.re as f64, above.im as f64);
        }
    }
}
