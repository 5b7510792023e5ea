//! Plans the fast method for one chunk of targets. `docs/rfpc-method.md` explains the method, and `nufft.rs`
//! carries the plan out.
//!
//! | Module | Its job |
//! |---|---|
//! | `planner` | Divides the pulses into subapertures, and chooses whether to interpolate in each |
//! | `subaperture` | Bounds a subaperture's track, and the distances and directions of a chunk from it |
//! | `binning` | Sizes the bins and the range profiles |
//! | `spreading_kernel` | Makes the NUFFT's spreading kernel, and the weights that divide it out |
//! | `track_fit` | Fits polynomials to the track, which give the antenna's place at the nodes |
//! | `bound` | Bounds the error of interpolation, which sets the number of strips |
//! | `piece_weights` | Makes the matrix that turns values at the nodes into short series |
//! | `settings` | Holds what all of these need to know of the task and the backend |

mod binning;
mod bound;
mod piece_weights;
mod planner;
mod settings;
mod spreading_kernel;
pub(super) mod subaperture;
mod track_fit;

pub(super) use binning::Binning;
pub(super) use piece_weights::piece_weights;
pub(super) use planner::{Interpolation, LONGEST, Planner, SubaperturePlan};
pub(super) use settings::Fast;
pub(super) use spreading_kernel::{SpreadingKernel, deconvolution, semicircle};
pub(super) use track_fit::SHORTEST;
