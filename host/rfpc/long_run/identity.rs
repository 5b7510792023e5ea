//! The identity of a checkpoint, which is all that decides the bytes of its rows. Rows are joined into one
//! echo only if their identities agree. The fields are stored in every log, so their names are part of the
//! checkpoint's format.

use crate::rfpc::engine::Method;
use crate::rfpc::model::{Provenance, Task};
use crate::{Backend, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What a checkpoint's rows were made from, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// The version of the program. Rows from another version also keep to the tolerance, so a difference
    /// here earns only a warning.
    pub(super) radiant: String,
    /// The task itself, and then the files that it names.
    files: Vec<Input>,
    /// The names of the task's [corrections](crate::rfpc::model::Correction).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    corrections: Vec<String>,
    backend: String,
    method: String,
    tolerance: f64,
    /// How rows are stored: as in an `npy`, a `cphd` or a `crsd` file.
    pub(super) layout: String,
}

/// The hash of the task, or of a file that it names.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Input {
    /// The name is used only in messages, since a task may be moved or renamed.
    name: String,
    hash: String,
}

impl Identity {
    pub fn new(task: &Task, backend: &Backend, method: Method, tolerance: f64, layout: &str) -> Result<Self> {
        // A string has the hash that its file would have, so either can resume the other's checkpoint.
        let unsaved = match &task.provenance {
            Provenance::File => None,
            Provenance::Text(hash) => Some(("the task's text", hash.clone())),
            Provenance::Memory => Some(("the task in memory", task.fingerprint()?)),
        };
        let unsaved = unsaved.map(|(name, hash)| Ok(Input { name: name.into(), hash }));
        let files = task.files.hashes().map(|file| {
            let (path, hash) = file?;
            Ok(Input { name: path.file_name().unwrap_or_default().to_string_lossy().into(), hash })
        });
        Ok(Self {
            radiant: env!("CARGO_PKG_VERSION").into(),
            files: unsaved.into_iter().chain(files).collect::<Result<_>>()?,
            corrections: task.corrections.iter().map(|correction| correction.name().into()).collect(),
            backend: backend.kind().into(),
            method: serde_json::json!(method).as_str().unwrap_or_default().into(),
            tolerance,
            layout: layout.into(),
        })
    }

    /// Why the rows of a `stored` identity cannot join ours, if they cannot. The text completes a sentence
    /// that starts with "the checkpoint".
    pub(super) fn difference(&self, stored: &Self) -> Option<String> {
        let is_stored = |i: usize, file: &Input| stored.files.get(i).is_some_and(|old| old.hash == file.hash);
        if let Some((_, file)) = self.files.iter().enumerate().find(|&(i, file)| !is_stored(i, file)) {
            return Some(format!("is from another task: {} has changed", file.name));
        }
        let is_shared = |name: &&String| self.corrections.contains(name) == stored.corrections.contains(name);
        if let Some(name) = self.corrections.iter().chain(&stored.corrections).find(|name| !is_shared(name)) {
            return Some(format!("is from a version of Radiant that read this task's {name} differently"));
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

    /// The tag of partial sums, whose steps have this numbering. Unlike finished rows, they are of no use to
    /// another version of the program.
    pub fn tag(&self, numbering: &str) -> [u8; 32] {
        let Self { radiant, files, corrections, backend, method, tolerance, layout: _ } = self;
        let hashes: Vec<_> = files.iter().map(|file| &file.hash).collect();
        Sha256::digest(
            serde_json::json!([radiant, hashes, corrections, backend, method, tolerance, numbering])
                .to_string(),
        )
        .into()
    }

    /// A hash of the whole identity, for the receipts.
    pub(super) fn digest(&self) -> String {
        format!("{:x}", Sha256::digest(serde_json::json!(self).to_string()))
    }
}
