//! What lets a job outlast a process: checkpoints, several cards, and shards on a cluster.
//! `docs/long-runs.md` is the manual, and describes the checkpoint's format.
//!
//! A [`Checkpoint`] says which pulses of a [`Shard`] are missing, and the [`Pool`] computes them. The
//! `recorder` writes their rows to this process's own `part` of the checkpoint, and rows that take long are
//! kept meanwhile as partial `sums`. The process that then finds every pulse recorded makes the `outputs`. No
//! process writes into another's files, and none waits for another.

mod checkpoint;
mod identity;
mod launcher;
mod outputs;
mod part;
mod pool;
mod receipt;
mod recorder;
mod shard;
mod sums;

pub(crate) use checkpoint::Checkpoint;
pub use checkpoint::Missing;
pub(crate) use identity::Identity;
pub(crate) use outputs::Outputs;
pub(crate) use pool::Pool;
pub use shard::Shard;
pub(crate) use sums::Saving;
