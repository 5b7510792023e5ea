//! Opens the rasters that a task names, and passes on their warnings.

use super::dem::{self, Mosaic, Reading};
use crate::Result;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Correction, Task};
use std::path::PathBuf;

/// Opens some files as one mosaic.
pub(super) fn open(names: &[PathBuf], reading: &Reading, draft: &mut Draft) -> Result<Mosaic> {
    let find = |name: &PathBuf| match draft.array(name) {
        Some(array) => (name.clone(), Some(array)),
        None => (draft.path(name), None),
    };
    Mosaic::open(&Vec::from_iter(names.iter().map(find)), reading)
        .inspect(|files| report(files, &mut draft.task))
}

/// Adds what each of some files has to say. Tiles that say the same are named together.
fn report(files: &Mosaic, task: &mut Task) {
    let mut said: Vec<(&String, Vec<_>)> = Vec::new();
    for (warning, path) in
        files.tiles.iter().flat_map(|tile| tile.warnings.iter().zip(std::iter::repeat(&tile.path)))
    {
        match said.iter_mut().find(|(earlier, _)| *earlier == warning) {
            Some((_, paths)) => paths.push(path.clone()),
            None => said.push((warning, vec![path.clone()])),
        }
    }
    task.warnings.extend(said.iter().map(|(warning, paths)| format!("{}: {warning}", dem::list_name(paths))));
    task.corrections.extend(files.tiles.iter().any(|tile| tile.is_corrected).then_some(Correction::Terrain));
}
