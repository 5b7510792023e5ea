//! Shares a backend's memory out between rows of the echo, chunks of targets and a workspace.
//!
//! Less memory means more repeated work, but never other bits.

use crate::Result;
use crate::error::require;

/// What a backend needs for a task, in bytes.
pub(super) struct Needs {
    /// Whatever the budget is.
    pub fixed: usize,
    /// For a row of the echo, and for a chunk.
    pub row: usize,
    pub chunk: usize,
    /// The workspace is never smaller than this, and has this much use for each further row.
    pub least_workspace: usize,
    pub workspace_per_row: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Budget {
    /// Rows of the echo that are held at once.
    pub rows: usize,
    /// Chunks that are held at once.
    pub slots: usize,
    pub workspace_bytes: usize,
    pub total_bytes: usize,
}

/// A larger workspace makes nothing quicker.
const AMPLE_WORKSPACE_BYTES: usize = 1 << 30;

impl Needs {
    /// With one row and one chunk.
    pub fn least_bytes(&self) -> usize {
        self.fixed + self.row + self.chunk + self.least_workspace
    }

    /// Spends at most `limit` bytes, on at most so many rows and chunks. `source` names the limit.
    pub fn budget(&self, limit: usize, source: &str, rows: usize, chunks: usize) -> Result<Budget> {
        let least = self.least_bytes();
        require!(least <= limit, "this task needs {least} bytes of working memory, and {source} {limit}");
        let mut spare = limit - least;
        let more_workspace = ((rows - 1) * self.workspace_per_row).min(AMPLE_WORKSPACE_BYTES).min(spare / 4);
        spare -= more_workspace;
        let mut one_and_more = |bytes: usize, most: usize| {
            let more = (spare / bytes).min(most - 1);
            spare -= more * bytes;
            1 + more
        };
        let (rows, slots) = (one_and_more(self.row, rows), one_and_more(self.chunk, chunks));
        let workspace_bytes = self.least_workspace + more_workspace;
        Ok(Budget { rows, slots, workspace_bytes, total_bytes: limit - spare })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_kept() {
        let needs = Needs { fixed: 70, row: 8, chunk: 100, least_workspace: 22, workspace_per_row: 5 };
        assert!(needs.budget(199, "", 40, 3).is_err());
        for limit in 200..2000 {
            let Budget { rows, slots, workspace_bytes, total_bytes } =
                needs.budget(limit, "", 40, 3).unwrap();
            assert_eq!(total_bytes, 70 + 8 * rows + 100 * slots + workspace_bytes);
            assert!(total_bytes <= limit && rows <= 40 && slots <= 3);
        }
        assert_eq!(needs.budget(2000, "", 40, 3).unwrap().total_bytes, 70 + 320 + 300 + 22 + 39 * 5);
    }
}
