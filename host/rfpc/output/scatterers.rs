//! Writes the scatterers of a task's terrain as a table of targets.

use crate::error::require;
use crate::files::{self, Output, npy};
use crate::rfpc::model::{Target, Task};
use crate::{Monitor, Result};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// This many pieces of the terrain are made in parallel, and then written in order. The count is chosen to
/// occupy every core while bounding the memory.
const PIECES_AT_ONCE: usize = 64;

/// One row of the table, as a structured .npy array stores it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Row {
    position: [f64; 3],
    normal: [f64; 3],
    class: u32,
    area_m2: f64,
    phase_rad: f64,
}

impl npy::Element for Row {
    const DESCR: &str = "[('x', '<f8'), ('y', '<f8'), ('z', '<f8'), ('nx', '<f8'), ('ny', '<f8'), \
                         ('nz', '<f8'), ('class', '<u4'), ('area_m2', '<f8'), ('phase_rad', '<f8')]";
}

const CSV_HEADER: &[u8] = b"x,y,z,nx,ny,nz,class,area_m2,phase_rad\n";

impl Row {
    /// The row of a scatterer, or `None` for a cell that has none or lies in shadow.
    fn of(target: &Target) -> Option<Self> {
        let &Target { position, normal, size_m2: area_m2, phase_rad, class } = target;
        Some(Self { position: position.into(), normal: normal.into(), class: class?, area_m2, phase_rad })
    }

    fn csv(&self) -> String {
        let Self { position: [x, y, z], normal: [nx, ny, nz], class, area_m2, phase_rad } = *self;
        format!("{x},{y},{z},{nx},{ny},{nz},{class},{area_m2},{phase_rad}\n")
    }
}

impl Task {
    /// Writes the scatterers of the terrain that `pulse` sees as a .npy or .csv table of targets, and
    /// returns how many there are. They are the same scatterers that make the echo. The monitor's progress
    /// counts each twice, because they are counted before they are written. Of several channels, it takes the first.
    pub fn write_scatterers(&self, output: Output, pulse: usize, monitor: &Monitor) -> Result<u64> {
        self.channel(0).write_own_scatterers(output, pulse, monitor)
    }

    /// The same for the channel that has this name, whose receiver casts shadows too, and whose polarisation has
    /// speckle of its own.
    pub fn write_scatterers_of(
        &self,
        channel: &str,
        output: Output,
        pulse: usize,
        monitor: &Monitor,
    ) -> Result<u64> {
        self.channel(self.channel_index(channel)?).write_own_scatterers(output, pulse, monitor)
    }

    /// The work of both, on a task with one channel.
    fn write_own_scatterers(&self, output: Output, pulse: usize, monitor: &Monitor) -> Result<u64> {
        let (cells, pulses) = (self.scatterer_count(), self.pulse_count());
        require!(cells > 0, "`targets` has no `terrain` to make scatterers from");
        require!(pulse < pulses, "--pulse {pulse}: there are {pulses} pulses, numbered from 0");
        let lit = write(self, output, pulse, monitor)?;
        if let others @ 1.. = self.target_count() - cells {
            monitor.warn(&format!("the table leaves out the task's targets that are not terrain: {others}"));
        }
        if lit == 0 {
            monitor.warn(&format!("pulse {pulse} sees no ground: is the antenna below it?"));
        }
        Ok(lit)
    }
}

fn write(task: &Task, mut output: Output, pulse: usize, monitor: &Monitor) -> Result<u64> {
    let path = output.path();
    let extension = files::extension(path);
    require!(extension == "npy" || extension == "csv", "{}: the table must be .npy or .csv", path.display());
    task.check_not_input(path)?;
    let viewpoint = task.viewpoint(0, pulse);
    let pieces: Vec<_> = task
        .terrains()
        .flat_map(|terrain| (0..terrain.piece_count()).map(move |piece| (terrain, piece)))
        .collect();
    let progress = monitor.start(2 * task.scatterer_count());
    let rows = |piece: usize| -> Result<Vec<Row>> {
        monitor.check()?;
        let (terrain, piece) = pieces[piece];
        let targets = terrain.piece(piece, Some(&viewpoint))?;
        progress.add(targets.len() as f64);
        Ok(targets.iter().filter_map(Row::of).collect())
    };

    let count =
        (0..pieces.len()).into_par_iter().map(|piece| Ok(rows(piece)?.len())).sum::<Result<usize>>()?;
    output.write(&if extension == "npy" { npy::header::<Row>(&[count]) } else { CSV_HEADER.into() })?;
    let encode = |rows: Vec<Row>| match extension.as_str() {
        "npy" => bytemuck::cast_slice(&rows).to_vec(),
        _ => rows.iter().map(Row::csv).collect::<String>().into_bytes(),
    };
    for first in (0..pieces.len()).step_by(PIECES_AT_ONCE) {
        let some = (first..pieces.len().min(first + PIECES_AT_ONCE)).into_par_iter();
        for bytes in some.map(|piece| rows(piece).map(encode)).collect::<Result<Vec<_>>>()? {
            output.write(&bytes)?;
        }
    }
    output.finish()?;
    Ok(count as u64)
}
