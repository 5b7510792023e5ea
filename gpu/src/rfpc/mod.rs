//! The kernels that compute the echo of a synthetic-aperture radar, and the arithmetic that the CPU shares
//! with them. `docs/rfpc-method.md` explains how the parts fit, and `docs/glossary.md` has the words.
//!
//! | Module | What it does |
//! |---|---|
//! | [`pair`] | Finds the range and amplitude of one target at one pulse |
//! | [`trip`] | Follows a wave between two antennas, or while they and the targets move |
//! | [`antenna`], [`table`], [`backscatter`] | Give the antenna's gain and a surface's sigma0 |
//! | [`terrain`] | Makes a terrain's scatterers, and casts its shadows |
//! | [`mesh`] | Traces rays over meshes, and adds the echoes of their paths |
//! | [`direct`] | Adds every term of the sum |
//! | [`subaperture`], [`variation`] | Bound how a target's amplitude varies over a subaperture |
//! | [`bins`], [`sort`] | Group the targets that stay at nearly one range over a subaperture |
//! | [`moments`], [`gains`], [`spread`] | Spread each bin over the pulses' range profiles |
//! | [`fft`] | Transforms a range profile to the frequencies |
//! | [`butterfly`] | Merges the echoes of tiles in levels, for large scenes |
//! | [`interpolate`] | Interpolates each strip's echo from the nodes to the pulses |
//!
//! Phases are in turns. As a `u32`, a phase is in units of 2^-32 turns, so that it wraps as the integer does.

pub mod antenna;
pub mod array;
pub mod backscatter;
pub mod bins;
pub mod butterfly;
pub mod direct;
pub mod fft;
pub mod gains;
pub mod interpolate;
pub mod mesh;
pub mod moments;
pub mod pair;
pub mod precise;
pub mod sort;
pub mod spread;
pub mod subaperture;
pub mod table;
pub mod terrain;
pub mod trip;
pub mod variation;
