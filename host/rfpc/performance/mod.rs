//! Predicts the image that a radar would make of level ground, with no targets and no echo. `docs/design.md` is the
//! manual.
//!
//! | Module | Its job |
//! |---|---|
//! | `mission` | Takes a task, and makes its [`Performance`] from the modules below |
//! | `report`, `remarks` | The figures, and their notes and warnings |
//! | `sensor` | One channel with its processing, and how a pulse sees a point |
//! | `swath` | Chooses the points across the swath |
//! | `resolution`, `sensitivity`, `ambiguity` | The figures at one of those |
//! | `baseline` | The same for a pair of channels or of passes |
//! | `diagram` | The transmit and nadir bands |
//! | `picture` | Draws them all |
//! | `search` | Finds edges and roots |

mod ambiguity;
mod baseline;
mod diagram;
mod mission;
mod picture;
mod remarks;
mod report;
mod resolution;
mod search;
mod sensitivity;
mod sensor;
mod swath;

pub use mission::Mission;
pub use report::{Baseline, BlindBand, Pair, Performance, SwathPoint, TimingDiagram};
