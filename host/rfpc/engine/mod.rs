//! Computes the echo of a task. For pulse p and frequency f it is
//!
//! ```text
//! echo[p, f] = sum over targets t of  a(p, t) exp(j phase_t) exp(-j 4 pi f (R(p, t) - Rref(p)) / c)
//! ```
//!
//! where a is the target's amplitude, R its range or half its path, Rref the pulse's reference range
//! and c the speed of light. `docs/task.md` defines the terms, `docs/rfpc-method.md` explains the
//! methods, and `docs/glossary.md` has the words.
//!
//! | Module | Its job |
//! |---|---|
//! | `simulator`, `delivery` | Go through the pulses, and hand the finished rows over |
//! | `layout`, `sampling` | For a task with a waveform: count the rows to sum, and turn them into raw samples |
//! | `saving`, `tally` | Keep count of what each row holds, so that a sum can be saved and resumed |
//! | `plan`, `blocks`, `costs`, `budget` | Choose the method and the azimuth blocks, and share out the memory |
//! | `estimate`, `sidelobes` | Foretell the time, and warn of what makes it long |
//! | `laws`, `chunk`, `division` | Put the physics and the targets into the form that the kernels read |
//! | `accumulator`, `pass` | Add every source to the rows |
//! | `regions`, `visibility` | Find what some pulses see of a terrain, and plan it |
//! | `butterfly`, `flights` | Plan the fast method where it merges tiles in levels, and carry that out |
//! | `fast`, `nufft` | Plan how it adds one chunk elsewhere, and carry that out |
//! | `paths` | Plans how the paths of rays over a mesh are added |
//! | `executor`, `card`, `cpu` | The steps that a backend performs |
//! | `check`, `check_meshes` | Compare a card with the CPU, for `radiant doctor` |

mod accumulator;
mod blocks;
mod budget;
mod butterfly;
mod card;
mod chebyshev;
mod check;
mod check_meshes;
mod chunk;
mod costs;
mod cpu;
mod delivery;
mod division;
mod estimate;
mod executor;
mod fast;
mod flights;
mod laws;
mod layout;
mod nufft;
mod options;
mod pass;
mod paths;
mod plan;
mod regions;
mod sampling;
mod saving;
mod sidelobes;
mod simulator;
mod tally;
mod visibility;

pub(crate) use butterfly::{Decomposition, decompose, shift_filter};
pub(crate) use check::check;
pub(crate) use check_meshes::check_meshes;
pub(crate) use delivery::Portion;
pub(crate) use layout::Layout;
pub use options::{Method, Options, Work};
pub use sampling::RawPlan;
pub(crate) use saving::{PartialSums, Store};
pub use simulator::{Simulator, simulate};
pub(crate) use tally::RowState;
