//! Finds solid that no held or convective surface reaches, which has no steady state.

use super::mesh::Mesh;
use super::outline::show;
use crate::Result;
use crate::error::require;
use rayon::prelude::*;
use std::ops::Range;

/// Crumbs are at most one in this many solid cells.
const CELLS_PER_CRUMB: usize = 100;

/// Joins the runs of solid cells in neighbouring rows into pieces, and requires an anchor on each.
///
/// At any size of cell, the tip of a sharp wedge breaks into crumbs: pieces nowhere two cells thick.
/// Those that have no anchor are left out, with a warning.
pub fn require_anchors(mesh: &mut Mesh) -> Result<()> {
    let anchors = || mesh.faces.iter().filter(|face| face.conductance > 0.0);
    require!(
        anchors().next().is_some(),
        "there is no held or convective boundary, so no steady state: \
         give an edge or a shape that touches the solid a `temperature` or an `ambient`"
    );
    let runs: Vec<_> = (0..mesh.grid.height).into_par_iter().flat_map_iter(|row| runs(mesh, row)).collect();
    let stride = mesh.grid.stride as usize;
    let run_from = |index: usize| runs.partition_point(|run| run.end <= index);

    // The set after the last run holds whatever is anchored.
    let (mut sets, mut thick) = (Sets((0..=runs.len()).collect()), vec![false; runs.len()]);
    for (lower, run) in runs.iter().enumerate() {
        let (start, end) = (run.start + stride, run.end + stride);
        for upper in (run_from(start)..runs.len()).take_while(|&upper| runs[upper].start < end) {
            sets.join(lower, upper);
            thick[lower] |= runs[upper].end.min(end) - runs[upper].start.max(start) > 1;
        }
    }
    anchors().for_each(|face| sets.join(run_from(mesh.index(face.cell)), runs.len()));

    let loose: Vec<usize> = (0..runs.len()).filter(|&i| sets.find(i) != sets.find(runs.len())).collect();
    let Some(&first) = loose.iter().find(|&&i| thick[i]).or(loose.first()) else { return Ok(()) };
    let cell = [runs[first].start % stride, runs[first].start / stride].map(|n| n as isize);
    let (place, point) = (&mesh.scene.regions[mesh.region(cell)].place, show(mesh.centre(cell)));
    let crumbs: usize = loose.iter().map(|&i| runs[i].len()).sum();
    require!(
        !thick[first] && crumbs * CELLS_PER_CRUMB <= runs.iter().map(Range::len).sum(),
        "{place}: the solid at {point} is cut off from every held or convective boundary, so it has no steady state"
    );
    let warning =
        format!("{place}: near {point} it is too narrow for its cells to join up; cells left out: {crumbs}");
    mesh.warnings.push(warning);
    mesh.leave_out(loose.iter().flat_map(|&i| runs[i].clone()));
    Ok(())
}

/// The solid stretches of a row, as indices on the grid.
fn runs(mesh: &Mesh, row: isize) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::<Range<usize>>::new(), mesh.index([0, row]));
    for cells in mesh.row(row).chunk_by(u16::eq) {
        let end = start + cells.len();
        if mesh.scene.material(cells[0].into()).is_some() {
            match runs.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => runs.push(start..end),
            }
        }
        start = end;
    }
    runs
}

/// Disjoint sets, as each member's parent.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}
