//! Shares a backend's memory out between rows of the echo, chunks of targets and a workspace.
//!
//! Less memory means that more work is repeated, but it never changes the bits of the echo.

use crate::Result;
use crate::error::require;

/// What a backend needs for a task, in bytes.
pub(super) struct Needs {
    /// What is needed whatever the budget is, such as the tables and the sort's arrays.
    pub fixed: usize,
    /// What one row of the echo takes, and what one chunk takes.
    pub row: usize,
    pub chunk: usize,
    /// What a row takes besides while it is summed: its range profile, if there may be butterflies.
    pub profile: usize,
    /// The smallest workspace that will do, and how much more it can use for each further row.
    pub least_workspace: usize,
    pub workspace_per_row: usize,
    /// The most that is added to the least workspace while rows still lack room.
    pub urgent_workspace: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Budget {
    /// Rows of the echo that are summed at once.
    pub rows: usize,
    /// Sets of so many rows. With two, one is handed over while the other is summed.
    pub row_sets: usize,
    /// Chunks that are held at once.
    pub slots: usize,
    pub workspace_bytes: usize,
    /// For the shadows that one channel keeps for the next.
    pub mask_bytes: usize,
    pub total_bytes: usize,
}

impl Budget {
    /// Gives kept shadows up to `bytes` of what is left below a limit. They come last, since they save the least.
    pub fn with_masks(self, bytes: usize, limit: usize) -> Self {
        // Whole MiB are the same for channels whose tables differ a little.
        let mask_bytes = bytes.min((limit - self.total_bytes) >> 20 << 20);
        Self { mask_bytes, total_bytes: self.total_bytes + mask_bytes, ..self }
    }
}

/// The most that is added to the least workspace. It is a tuned limit, beyond which nothing gets faster.
pub(super) const AMPLE_WORKSPACE_BYTES: usize = 1 << 30;

impl Needs {
    /// The same, if a row of the echo is made from so many that are summed.
    pub fn of_pulses(self, instants: usize) -> Self {
        let [row, profile, workspace_per_row] =
            [self.row, self.profile, self.workspace_per_row].map(|bytes| bytes * instants);
        Self { row, profile, workspace_per_row, ..self }
    }

    /// The memory for one row and one chunk, with the least workspace.
    pub fn least_bytes(&self) -> usize {
        self.fixed + self.row + self.profile + self.chunk + self.least_workspace
    }

    /// The memory with which so many rows are summed at once.
    pub fn bytes_for(&self, rows: usize) -> usize {
        let for_rows = (rows - 1) * (self.row + self.profile);
        self.least_bytes()
            + for_rows
            + self.useful_workspace(rows).min(for_rows.div_ceil(3)).min(self.urgent_workspace)
    }

    /// The most that so many rows can use beyond the least workspace.
    fn useful_workspace(&self, rows: usize) -> usize {
        ((rows - 1) * self.workspace_per_row).min(AMPLE_WORKSPACE_BYTES)
    }

    /// Spends at most `limit` bytes, on at most so many rows, sets of them and chunks. `source` says in an
    /// error where the limit came from.
    pub fn budget(
        &self,
        limit: usize,
        source: &str,
        rows: usize,
        row_sets: usize,
        chunks: usize,
    ) -> Result<Budget> {
        let least = self.least_bytes();
        require!(least <= limit, "this task needs {least} bytes of working memory, and {source} {limit}");
        let mut spare = limit - least;
        // The workspace gets up to a quarter of what is spare, which is a chosen share. Rows come before all
        // but the urgent part of that, because each further group of rows takes every chunk again. A second
        // set of rows only saves waiting for the disk. Chunks get the rest.
        let share = self.useful_workspace(rows).min(spare / 4);
        let rows = rows.min(1 + (spare - share.min(self.urgent_workspace)) / (self.row + self.profile));
        spare -= (rows - 1) * (self.row + self.profile);
        let more_workspace = share.min(spare);
        spare -= more_workspace;
        let mut one_and_more = |bytes: usize, most: usize| {
            let more = (spare / bytes).min(most - 1);
            spare -= more * bytes;
            1 + more
        };
        let (row_sets, slots) = (one_and_more(rows * self.row, row_sets), one_and_more(self.chunk, chunks));
        let workspace_bytes = self.least_workspace + more_workspace;
        Ok(Budget { rows, row_sets, slots, workspace_bytes, mask_bytes: 0, total_bytes: limit - spare })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_kept() {
        for urgent_workspace in [20, AMPLE_WORKSPACE_BYTES] {
            let needs = Needs {
                fixed: 70,
                row: 8,
                profile: 0,
                chunk: 100,
                least_workspace: 22,
                workspace_per_row: 5,
                urgent_workspace,
            };
            assert!(needs.budget(199, "", 40, 2, 3).is_err());
            for limit in 200..2000 {
                let Budget { rows, row_sets, slots, workspace_bytes, total_bytes, .. } =
                    needs.budget(limit, "", 40, 2, 3).unwrap();
                assert_eq!(total_bytes, 70 + 8 * rows * row_sets + 100 * slots + workspace_bytes);
                assert!(total_bytes <= limit && rows <= 40 && slots <= 3);
                assert!(limit < needs.bytes_for(40) || rows == 40);
            }
            assert_eq!(needs.budget(2000, "", 40, 2, 3).unwrap().total_bytes, 70 + 640 + 300 + 22 + 39 * 5);
        }
    }
}
