//! All that decides the bytes of an echo. Rows are only ever joined under one identity.

use crate::rfpc::{Method, Task};
use crate::{Backend, Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// A file's hash is that of its pieces' hashes, so that every core can work on it.
const PIECE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// The version of the program. Another's rows keep to the tolerance too, so they are accepted.
    pub(super) radiant: String,
    /// The task file, and then those that it names.
    files: Vec<Input>,
    backend: String,
    method: String,
    tolerance: f64,
    /// How rows are stored: as in an `npy` or a `cphd` file.
    layout: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Input {
    /// For messages only: a task may be moved or renamed.
    name: String,
    hash: String,
}

impl Identity {
    pub fn new(task: &Task, backend: &Backend, method: Method, tolerance: f64, layout: &str) -> Result<Self> {
        let files = task.files.iter().map(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into();
            Ok(Input { name, hash: hash(path).map_err(Error::read(path))? })
        });
        Ok(Self {
            radiant: env!("CARGO_PKG_VERSION").into(),
            files: files.collect::<Result<_>>()?,
            backend: backend.kind().into(),
            method: serde_json::json!(method).as_str().unwrap_or_default().into(),
            tolerance,
            layout: layout.into(),
        })
    }

    /// What keeps the rows of a `stored` identity from joining ours, to follow "the checkpoint".
    pub(super) fn difference(&self, stored: &Self) -> Option<String> {
        let is_stored = |i: usize, file: &Input| stored.files.get(i).is_some_and(|old| old.hash == file.hash);
        if let Some((_, file)) = self.files.iter().enumerate().find(|&(i, file)| !is_stored(i, file)) {
            return Some(format!("is from another task: {} has changed", file.name));
        }
        let settings = |of: &Self| {
            let Self { backend, method, tolerance, layout, .. } = of;
            [
                format!("--backend {backend}"),
                format!("--method {method}"),
                format!("--tolerance {tolerance:e}"),
                format!("outputs that keep its rows as .{layout}"),
            ]
        };
        let (ours, theirs) = settings(self).into_iter().zip(settings(stored)).find(|(a, b)| a != b)?;
        Some(format!("was made with {theirs}, and this run has {ours}"))
    }

    pub(super) fn digest(&self) -> String {
        format!("{:x}", Sha256::digest(serde_json::json!(self).to_string()))
    }
}

fn hash(path: &Path) -> io::Result<String> {
    let pieces = (0..path.metadata()?.len().div_ceil(PIECE_BYTES)).into_par_iter().map(|piece| {
        let (mut file, mut hasher) = (File::open(path)?, Sha256::new());
        file.seek(SeekFrom::Start(piece * PIECE_BYTES))?;
        io::copy(&mut io::BufReader::with_capacity(64 << 10, file.take(PIECE_BYTES)), &mut hasher)?;
        Ok(<[u8; 32]>::from(hasher.finalize()))
    });
    Ok(format!("{:x}", Sha256::digest(pieces.collect::<io::Result<Vec<_>>>()?.as_flattened())))
}
