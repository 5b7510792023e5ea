//! Makes raw samples from the engine's phase history, and compresses them back into one.
//!
//! Let D(t) be the delay of the wave that leaves at the time t, and E(t, F) the sum over the targets of
//! a exp(-j 2 pi F D(t)), which is what the engine computes. The echo of the pulse w(u) whose centre leaves at t
//! then has, at the frequency f from the carrier fc, the spectrum
//!
//! ```text
//! S(f) = integral over the pulse of  w(u) exp(-j 2 pi f u) E(t + u, fc + f) du
//! ```
//!
//! E changes little in so short a time, so it is interpolated from a few instants in each pulse. `docs/raw.md` has
//! the formulas of the samples, and `docs/raw-method.md` explains the method.
//!
//! | Module | Its job |
//! |---|---|
//! | `census` | Bounds the targets, and draws some that stand for all |
//! | `orders` | Finds which pulses have echoes in a window |
//! | `glimpse` | Estimates the echoes of one pulse |
//! | `interpolant` | Chooses the instants, and interpolates between them |
//! | `synthesis`, with `chirp` and `fmcw` | Turns the engine's rows into samples |
//! | `adc` | Quantises them, and blanks those that are taken while the radar transmits |
//! | `compression` | Turns samples into a phase history |

mod adc;
mod census;
mod chirp;
mod compression;
mod fmcw;
mod glimpse;
mod interpolant;
mod modulation;
mod orders;
mod synthesis;

pub(crate) use adc::{digitise, settle_full_scale};
pub(crate) use compression::Compression;
pub(crate) use synthesis::{Sender, Synthesis};
