//! The inputs of an image, which its outputs must leave alone.

use crate::Result;
use crate::error::require;
use crate::files::is_among;
use crate::rfpc::model::Task;
use std::path::{Path, PathBuf};

/// What an image is made from.
#[derive(Clone)]
pub(super) struct MadeFrom {
    pub task: Task,
    /// The echo's file, unless the echo is in memory.
    pub echo: Option<PathBuf>,
}

impl MadeFrom {
    pub fn check_not_input(&self, path: &Path) -> Result<()> {
        require!(!is_among(path, &self.echo), "{} is the echo, so it cannot be the output", path.display());
        self.task.check_not_input(path)
    }
}
