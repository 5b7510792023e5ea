//! Shifts, interpolates and turns profiles, by the formula of `gpu::rfpc::butterfly::merge`, a segment at a
//! time.

use super::sheet::{LANES, Sheet, Vector, vector_mut};
use crate::rfpc::engine::butterfly::Butterfly;
use glam::DVec3;
use gpu::math::{fixed_turns, phasor};
use gpu::rfpc::butterfly::Skeleton;
use gpu::rfpc::butterfly::link::Link;
use gpu::rfpc::butterfly::merge::weight_index;
use gpu::rfpc::butterfly::taps::{SEGMENT, SHIFT_TAPS, ShiftFilter};
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::precise::remainder;
use multiversion::multiversion;
use num_complex::Complex32;
use std::array::from_fn;

/// The outputs that are summed side by side. Their sums fill 12 of the 16 registers of AVX2.
const ROWS: usize = 6;

/// The segments that are shifted side by side, so that no multiply-add waits for the one before.
const SIDE_BY_SIDE: usize = 4;

/// A child's profiles in the cells of its parent.
pub struct Shifted {
    centre: DVec3,
    /// The parent's cell at which they start.
    first_cell: i32,
    /// `[segment][node]`.
    segments: Vec<Vector>,
}

/// Calls `take` with each of `count` segments of a shifted profile, of which the first starts at `first_cell`.
#[inline(always)]
fn each_segment(
    filter: &ShiftFilter,
    profile: &[Complex32],
    (link, level): (&Link, u32),
    (first_cell, count): (i32, usize),
    padded: &mut Vec<Complex32>,
    mut take: impl FnMut(usize, Vector),
) {
    let first = link.first_source(level, first_cell) + profile.len() as i32 / 2;
    padded.clear();
    padded.resize(-first.min(0) as usize, Complex32::ZERO);
    padded.extend_from_slice(profile.get(first.max(0) as usize..).unwrap_or_default());
    padded.resize(count.next_multiple_of(SIDE_BY_SIDE) * SEGMENT + SHIFT_TAPS - 1, Complex32::ZERO);
    if level == 0 {
        return (0..count).for_each(|segment| take(segment, *vector_mut(padded, segment * SEGMENT)));
    }
    let taps = filter.taps::<SHIFT_TAPS>(link.fraction);
    for first in (0..count).step_by(SIDE_BY_SIDE) {
        let cells = &padded[first * SEGMENT..][..SIDE_BY_SIDE * SEGMENT + SHIFT_TAPS - 1];
        let mut sums = [0.0; SIDE_BY_SIDE * LANES];
        for (j, tap) in taps.iter().rev().enumerate() {
            let cells: &[f32] = bytemuck::cast_slice(&cells[j..][..SIDE_BY_SIDE * SEGMENT]);
            for l in 0..SIDE_BY_SIDE * LANES {
                sums[l] = cells[l].mul_add(*tap, sums[l]);
            }
        }
        (first..count).zip(sums.as_chunks().0).for_each(|(segment, sum)| take(segment, *sum));
    }
}

/// `sum += cells * by`.
#[inline(always)]
fn add_turned(sum: &mut Vector, cells: &Vector, by: Complex32) {
    let swapped: Vector = from_fn(|l| cells[l ^ 1]);
    let signed: Vector = from_fn(|l| if l % 2 == 0 { -by.im } else { by.im });
    *sum = from_fn(|l| cells[l].mul_add(by.re, swapped[l].mul_add(signed[l], sum[l])));
}

/// Shifts each profile of a tile by its link. It also gives the energy of the strongest.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub fn shift(
    filter: &ShiftFilter,
    sheet: &Sheet,
    links: &[Link],
    level: u32,
    centre: DVec3,
) -> (Shifted, f32) {
    let (start, end) = links.iter().fold((i32::MAX, i32::MIN), |(start, end), link| {
        (start.min(link.cells(level).start), end.max(link.cells(level).end))
    });
    let count = ((end - start) as usize).div_ceil(SEGMENT);
    let (mut segments, mut padded, mut strongest) =
        (vec![[0.0; LANES]; count * links.len()], Vec::new(), 0f32);
    for (node, link) in links.iter().enumerate() {
        let mut squares = [0f32; LANES];
        each_segment(
            filter,
            sheet.row(node),
            (link, level),
            (start, count),
            &mut padded,
            #[inline(always)]
            |segment, cells| {
                squares = from_fn(|l| cells[l].mul_add(cells[l], squares[l]));
                segments[segment * links.len() + node] = cells;
            },
        );
        strongest = strongest.max(squares.iter().sum());
    }
    (Shifted { centre, first_cell: start, segments }, strongest)
}

/// The weights from the nodes of `outer` to those of one of its parts, as `[outputs / ROWS][node]`.
pub fn weights(butterfly: &Butterfly, outer: &Skeleton, part: &Skeleton) -> Vec<[f32; ROWS]> {
    let (first, last) = (part.nodes.start - outer.outputs.start, part.nodes.end - 1 - outer.outputs.start);
    let block = |first: u32| {
        let places: [_; ROWS] = from_fn(|row| weight_index(outer, last.min(first + row as u32), 0));
        let stride = outer.weight_stride() as usize;
        (0..outer.nodes.count() as usize)
            .map(move |node| places.map(|(at, row)| butterfly.weights[at + node * stride].0[row]))
    };
    (first..=last).step_by(ROWS).flat_map(block).collect()
}

/// Adds the children to a parent with this centre, whose nodes have the antennas at `apcs`.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub fn add(
    children: &[Shifted],
    weights: &[[f32; ROWS]],
    apcs: &[&PhaseCentre],
    centre: DVec3,
    turns_per_m: f64,
    sheet: &mut Sheet,
) {
    let (reach, nodes) = (sheet.reach() as i32, weights.len() / apcs.len().div_ceil(ROWS));
    let ranges: Vec<f64> = apcs.iter().map(|apc| apc.range_m(centre)).collect();
    let mut phasors = vec![Complex32::ZERO; apcs.len()];
    for child in children {
        for ((by, apc), range) in phasors.iter_mut().zip(apcs).zip(&ranges) {
            *by = phasor(fixed_turns(remainder((apc.range_m(child.centre) - range) * turns_per_m)));
        }
        let blocks = sheet.cells_mut().chunks_mut(ROWS * 2 * reach as usize).zip(phasors.chunks(ROWS));
        for ((rows, phasors), weights) in blocks.zip(weights.chunks(nodes)) {
            for (start, segments) in
                (child.first_cell + reach..).step_by(SEGMENT).zip(child.segments.chunks(nodes))
            {
                let mut sums = [[0f32; LANES]; ROWS];
                for (cells, weights) in segments.iter().zip(weights) {
                    for row in 0..ROWS {
                        sums[row] = from_fn(|l| cells[l].mul_add(weights[row], sums[row][l]));
                    }
                }
                for ((row, sum), &by) in rows.chunks_mut(2 * reach as usize).zip(&sums).zip(phasors) {
                    if (0..=2 * reach - SEGMENT as i32).contains(&start) {
                        add_turned(vector_mut(row, start as usize), sum, by);
                    } else {
                        // The parent's profile ends within this segment, and what lies beyond it is
                        // negligible.
                        let cells = (start..).zip(bytemuck::cast_slice::<_, Complex32>(sum));
                        cells.for_each(|(at, cell)| {
                            row.get_mut(at as usize).into_iter().for_each(|sum| *sum += cell * by)
                        });
                    }
                }
            }
        }
    }
}

/// Adds a top tile's profile at one node to that pulse's own, which wraps around.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub fn deposit(
    filter: &ShiftFilter,
    tile: &[Complex32],
    link: &Link,
    level: u32,
    unit: f32,
    profile: &mut [Complex32],
) {
    let first_cell = link.cells(level).start & -(SEGMENT as i32);
    let count = ((link.cells(level).end - first_cell) as usize).div_ceil(SEGMENT);
    let (by, mut at) = (phasor(link.phase) * unit, first_cell.rem_euclid(profile.len() as i32) as usize);
    each_segment(
        filter,
        tile,
        (link, level),
        (first_cell, count),
        &mut Vec::new(),
        #[inline(always)]
        |_, cells| {
            add_turned(vector_mut(profile, at), &cells, by);
            at = if at + SEGMENT == profile.len() { 0 } else { at + SEGMENT };
        },
    );
}
