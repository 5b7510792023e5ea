//! A task before it is read.

use super::file::TaskFile;
use super::hints::with_hint;
use crate::Result;
use crate::files::{self, Array, Inputs};
use crate::rfpc::model::Provenance;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A task file, or its contents with arrays in place of some of its files.
#[derive(Clone)]
#[non_exhaustive]
pub enum TaskDocument {
    /// Paths in it are relative to it.
    File(PathBuf),
    /// JSON that a program wrote, so messages give no line. A name in it is that of one of the arrays, or else a path from
    /// the current folder. Messages read best if an array is named for its place, as `targets[0].points`.
    Json(String, BTreeMap<PathBuf, Array>),
}

/// A parsed task, and all that it takes to find what that names.
pub(super) struct Parsed {
    pub file: TaskFile,
    pub folder: PathBuf,
    pub arrays: BTreeMap<PathBuf, Array>,
    pub provenance: Provenance,
    pub files: Inputs,
}

impl TaskDocument {
    /// The keys of a task whose value may name a table, and so an [`Array`].
    pub const TABLE_KEYS: &[&str] = &["file", "tx", "rx", "vertices", "triangles", "places"];
    /// The same for a raster. An array spans its terrain's `extent`, on whose edges its outer values lie.
    pub const RASTER_KEYS: &[&str] = &["dem", "land_cover", "coherence", "east_m", "north_m", "up_m"];

    pub(super) fn read<T>(&self, assemble: impl FnOnce(Parsed) -> Result<T>) -> Result<T> {
        match self {
            Self::File(path) => {
                let mut files = Inputs::default();
                files.add(path);
                let (file, folder) =
                    (files::json::read(path).map_err(with_hint)?, path.parent().unwrap_or(path).into());
                let parsed =
                    Parsed { file, folder, arrays: BTreeMap::new(), provenance: Provenance::File, files };
                assemble(parsed).map_err(|error| error.at(path.display()))
            }
            Self::Json(text, arrays) => {
                let file = files::json::parse_unseen(text).map_err(with_hint)?;
                assemble(Parsed { arrays: arrays.clone(), ..Parsed::of_text(text, file, Path::new("")) })
            }
        }
    }
}

impl Parsed {
    pub fn of_text(text: &str, file: TaskFile, folder: &Path) -> Self {
        let provenance = Provenance::Text(files::hash_bytes(text.as_bytes()));
        Self { file, folder: folder.into(), arrays: BTreeMap::new(), provenance, files: Inputs::default() }
    }
}
