//! Writes the scatterers of a task's terrain as a table of targets.

use super::model::{Source, Target, Task};
use crate::Result;
use crate::error::require;
use crate::files::{self, Output, npy};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::path::Path;

/// As the engine asks for them, so that these are the very scatterers of the echo.
const PIECE: u64 = 16_384;
const PIECES_AT_ONCE: usize = 64;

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
    fn of(target: &Target) -> Option<Self> {
        let &Target { position, normal, size_m2: area_m2, phase_rad, class } = target;
        Some(Self { position: position.into(), normal: normal.into(), class: class?, area_m2, phase_rad })
    }

    fn csv(&self) -> String {
        let Self { position: [x, y, z], normal: [nx, ny, nz], class, area_m2, phase_rad } = *self;
        format!("{x},{y},{z},{nx},{ny},{nz},{class},{area_m2},{phase_rad}\n")
    }
}

/// Writes those that `pulse` sees as .npy or .csv, and says how many they are. `progress` is told
/// of each scatterer twice, because they are counted first.
pub(crate) fn write(task: &Task, pulse: usize, path: &Path, progress: impl Fn(u64) + Sync) -> Result<u64> {
    let extension = files::extension(path);
    require!(extension == "npy" || extension == "csv", "{}: the table must be .npy or .csv", path.display());
    let mut output = Output::create(path)?;
    let antenna = task.track.pulse(pulse).position;
    let pieces: Vec<_> = (task.terrains.iter())
        .flat_map(|terrain| (0..terrain.len()).step_by(PIECE as usize).map(move |start| (terrain, start)))
        .collect();
    let rows = |piece: usize| -> Result<Vec<Row>> {
        let (terrain, start) = pieces[piece];
        let mut targets = vec![Target::default(); PIECE.min(terrain.len() - start) as usize];
        terrain.fill(start, antenna, &mut targets)?;
        progress(targets.len() as u64);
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
        let batch = (first..pieces.len().min(first + PIECES_AT_ONCE)).into_par_iter();
        for bytes in batch.map(|piece| rows(piece).map(encode)).collect::<Result<Vec<_>>>()? {
            output.write(&bytes)?;
        }
    }
    output.finish()?;
    Ok(count as u64)
}
