//! Finds solid that no held or convective surface reaches, which has no steady state.

use super::mesh::Mesh;
use super::outline::show;
use crate::Result;
use crate::error::require;
use rayon::prelude::*;
use std::ops::Range;

/// Joins the runs of solid cells in neighbouring rows into pieces, and requires an anchor on each.
pub fn require_anchors(mesh: &Mesh) -> Result<()> {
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
    let mut sets = Sets((0..=runs.len()).collect());
    for (lower, run) in runs.iter().enumerate() {
        let above =
            (run_from(run.start + stride)..runs.len()).take_while(|&i| runs[i].start < run.end + stride);
        above.for_each(|upper| sets.join(lower, upper));
    }
    anchors().for_each(|face| sets.join(run_from(mesh.index(face.cell)), runs.len()));
    for (i, run) in runs.iter().enumerate() {
        let cell = [run.start % stride, run.start / stride].map(|n| n as isize);
        require!(
            sets.find(i) == sets.find(runs.len()),
            "{}: the solid at {} is cut off from every held or convective boundary, so it has no steady state",
            mesh.scene.regions[mesh.region(cell)].place,
            show(mesh.centre(cell))
        );
    }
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
