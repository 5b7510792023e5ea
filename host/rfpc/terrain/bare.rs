//! Terrain that only carries an image's pixels, for an echo that was not simulated from it.

use super::scatterers::Scatterers;
use super::settings::{Geoid, Terrain};
use crate::Result;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Extent, Rectangle, Source, Task};
use std::path::PathBuf;
use std::sync::Arc;

/// The ground reaches beyond the area by this share of its side and a metre, so that it holds a grid that is rounded outwards.
const MARGIN: f64 = 0.02;
/// It has so many cells along its longer side. They have no echo, so it is a choice that only keeps their tiles few.
const CELLS: f64 = 4096.0;

/// Adds the ground of an area to tasks that have one origin, the same notes and files, and no targets.
pub(crate) fn add_ground(
    tasks: &mut [Task],
    dem: &[PathBuf],
    geoid: Option<Geoid>,
    area: Rectangle,
) -> Result<()> {
    let Rectangle { low, high } = area.grown(MARGIN * area.size().max_element() + 1.0);
    let spacing_m = (high - low).max_element() / CELLS;
    let mut terrain = Terrain::mosaic(dem, spacing_m.clamp(1e-3, 1e4));
    (terrain.geoid, terrain.extent) = (geoid, Some(Extent::new([low.x, high.x], [low.y, high.y])));
    let mut draft = Draft::new(tasks[0].radar, tasks[0].reference);
    // Six zeros make a class with no echo.
    draft.task = Task { classes: [(0, [0.0; 6])].into(), ..tasks[0].clone() };
    let ground: Arc<dyn Source> = Arc::new(Scatterers::open(&terrain, &mut draft, Some(area))?);
    let Task { classes, files, notes, warnings, .. } = draft.task;
    for task in tasks {
        (task.sources, task.classes, task.files) = (vec![ground.clone()], classes.clone(), files.clone());
        (task.notes, task.warnings) = (notes.clone(), warnings.clone());
        task.area.get_or_insert(area);
    }
    Ok(())
}
