//! The direct method on a card, which adds every term of
//!
//! ```text
//! echo[p, f] += sum over targets t of  z(p, t) exp(j (f - middle) d(p, t))
//! ```
//!
//! Here z is a pair's complex amplitude at the middle frequency, and d is the step of its phase from
//! one frequency to the next. One kernel finds z and d for a slice of the targets at some pulses, and
//! a second adds them up. `gpu::rfpc::direct` has the arithmetic.

use super::inputs::Step;
use super::rows::Rows;
use super::workspace::Workspace;
use crate::Result;
use crate::cuda::{Device, Shape, launch};
use gpu::rfpc::direct::{self, BLOCK_FREQS, SHARED_LEN, SLICE, Sum, THREADS, Term};
use num_complex::{Complex32, Complex64};
use std::ops::Range;

/// What one term takes on an H100, in nanoseconds. It is the measured figure that `costs.rs` uses too.
const TERM_NS: f64 = 1e-4;

/// The workspace that a row takes.
pub fn row_bytes(chunk_len: usize, freq_count: usize) -> usize {
    chunk_len.min(SLICE) * size_of::<Term>() + freq_count * size_of::<Complex64>()
}

/// The fewest rows that keep a card busy. Four blocks of threads to a multiprocessor is a tuned figure.
pub fn rows_side_by_side(device: &Device, freq_count: usize) -> usize {
    (4 * device.limits().multiprocessors as usize).div_ceil(freq_count.div_ceil(BLOCK_FREQS))
}

pub fn load_kernels(device: &Device, is_plain: bool) -> Result<()> {
    if is_plain { device.load(direct::echo_terms) } else { device.load(direct::echo_terms_followed) }?;
    device.load(direct::echo_sum)
}

/// Queues the adding of a chunk to the `wanted` rows, with at most `sum_len` terms in one f32 sum.
pub fn add_terms(
    step: &Step,
    workspace: &mut Workspace,
    rows: &mut Rows,
    wanted: Range<usize>,
    sum_len: usize,
) -> Result<()> {
    let (len, freq_count) = (step.targets.len(), step.freq_count());
    // A launch takes as many rows as the workspace and its time allow, and all take about as many.
    let row_ns = TERM_NS * (len.min(SLICE) * freq_count.next_multiple_of(BLOCK_FREQS)) as f64;
    let by_time = (step.launch_allowance_ns() / row_ns).ceil() as usize;
    let most_rows = (workspace.usable_bytes() / row_bytes(len, freq_count)).min(by_time);
    let at_once = wanted.len().div_ceil(wanted.len().div_ceil(most_rows));
    let mut arena = workspace.arena();
    let mut terms = arena.take::<Term>(at_once * len.min(SLICE));
    // The sums in f64, which pass from each slice of the targets to the next.
    let mut carry = arena.take::<Complex64>(at_once * freq_count);

    for row in wanted.clone().step_by(at_once) {
        let (apcs, mut echo) = rows.on_card(step, row..wanted.end.min(row + at_once));
        for start in (0..len).step_by(SLICE) {
            let targets = step.targets.slice(start..len.min(start + SLICE));
            let sum = Sum {
                count: targets.len() as u32,
                sum_len: sum_len as u32,
                freq_count: freq_count as u32,
                continues: (start > 0).into(),
                finishes: (start + targets.len() == len).into(),
                unit_amplitude: step.physics.unit_amplitude,
            };
            let of_terms = Shape::grid(targets.len().div_ceil(THREADS as usize), apcs.len(), THREADS);
            let of_sums = Shape::grid(freq_count.div_ceil(BLOCK_FREQS), apcs.len(), THREADS);
            // SAFETY: each row of the grids has a phase centre and a row of the echo, and there are at
            // most `at_once` of them, for which `terms` and `carry` have room. A slice is even, so it
            // does not part a target from its velocity.
            unsafe {
                let (scene, count, into) = (step.scene(), sum.count, terms.view_mut());
                match step.physics.is_plain() {
                    true => {
                        launch!(step.stream, of_terms, direct::echo_terms(scene, apcs, targets, count, into))
                    }
                    false => launch!(
                        step.stream,
                        of_terms,
                        direct::echo_terms_followed(scene, apcs, targets, count, into)
                    ),
                }?;
                launch!(
                    step.stream,
                    of_sums.with_shared::<Complex32>(SHARED_LEN),
                    direct::echo_sum(sum, terms.view(), carry.view_mut(), echo.view_mut())
                )?;
            }
        }
    }
    Ok(())
}
