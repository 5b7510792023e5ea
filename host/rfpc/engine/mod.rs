//! Computes the echo of a task. For pulse p and frequency f it is
//!
//! ```text
//! echo[p, f] = sum over targets t of  a(p, t) exp(j phase_t) exp(-j 4 pi f (R(p, t) - Rref(p)) / c)
//! ```
//!
//! where a is the target's amplitude, R its range from the antenna, Rref the pulse's reference range
//! and c the speed of light. `docs/task.md` defines the terms, `docs/rfpc-method.md` explains the
//! methods, and `docs/glossary.md` has the words.
//!
//! | Module | Its job |
//! |---|---|
//! | `simulator` | Goes through the pulses |
//! | `saving`, `delivery` | Save unfinished rows every so often, and hand finished ones over |
//! | `plan`, `costs`, `budget` | Choose the method, and share out the memory |
//! | `division` | Divides each source into chunks |
//! | `laws`, `chunk` | Put the physics and the targets into the form that the kernels read |
//! | `accumulator` | Adds every chunk of targets to the rows |
//! | `tally` | Counts the steps that each row holds, so that a sum can pause |
//! | `fast` | Plans how the fast method adds one chunk |
//! | `nufft` | Carries that plan out, and corrects it once the targets are counted |
//! | `executor`, `card`, `cpu` | The steps that a backend performs |
//! | `check` | Compares a card with the CPU, for `radiant doctor` |

mod accumulator;
mod budget;
mod card;
mod chebyshev;
mod check;
mod chunk;
mod costs;
mod cpu;
mod delivery;
mod division;
mod executor;
mod fast;
mod laws;
mod nufft;
mod options;
mod plan;
mod saving;
mod simulator;
mod tally;

pub(crate) use check::check;
pub(crate) use laws::Gain;
pub use options::{Method, Options, Work};
pub(crate) use saving::{PartialSums, Store};
pub use simulator::{Simulator, simulate};
pub(crate) use tally::RowState;
