//! The ways in which a task's files are read today, and were misread by release 0.1.0.
//!
//! A checkpoint knows its task by the hashes of the files, and so cannot see that a reader has changed. A reader
//! therefore notes when it reads a file differently, and a checkpoint from before the change is then refused,
//! where it would otherwise join wrong rows to right ones.

/// What was read differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Correction {
    /// A column under another name or in another unit, a row of totals, or the velocities of targets.
    Table,
    /// A negative theta, or a phi that stops one step short of a turn.
    Pattern,
    /// A gap, or a leap second.
    StateVectors,
    /// A unit or a direction of heights, or the direction of rows.
    Terrain,
}

impl Correction {
    /// Checkpoints store these names, so they never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Pattern => "antenna pattern",
            Self::StateVectors => "state vectors",
            Self::Terrain => "terrain",
        }
    }
}
