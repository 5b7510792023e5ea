//! Makes a terrain's scatterers and casts its shadows. `docs/terrain.md` has the model.
//!
//! | Module | What it does |
//! |---|---|
//! | [`lattice`] | Interpolates the geodesy between the places at which it was done exactly |
//! | [`raster`] | Interpolates a file's pixels, and bounds them from above |
//! | [`surface`] | Gives the ground's position and normal |
//! | [`tile`], [`facet`] | Cut the ground into cells, and put a scatterer in each |
//! | [`changes`], [`speckle`] | Move it and change its amplitude, for a repeat pass or a polarisation |
//! | [`shadow`], [`ray`] | Find which scatterers the terrain hides from the antenna |
//! | [`point`] | Finds whether it hides some other target |
//! | [`kernels`] | Make and light whole tiles on a card |
//!
//! A card and the CPU must agree on every scatterer, because one in 1e8 that is lit on one and hidden on the
//! other changes the echo by 1e-4. So the geometry is in f64, and everything uses only the operations that IEEE
//! 754 rounds exactly, which gives both the same bits.

pub mod changes;
pub mod facet;
pub mod kernels;
pub mod lattice;
pub mod point;
pub mod raster;
pub mod ray;
pub mod shadow;
pub mod speckle;
pub mod surface;
pub mod tile;

use super::precise::ROUND;
use glam::DVec2;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

#[inline(always)]
fn length(DVec2 { x, y }: DVec2) -> f64 {
    x.mul_add(x, y * y).sqrt()
}

/// A whole number below 2^51 in size, as an integer. It takes one addition, where `as` takes several steps.
#[inline(always)]
fn integer(whole: f64) -> i64 {
    (whole + ROUND).to_bits().wrapping_sub(ROUND.to_bits()) as i64
}

/// The lesser of two numbers, or `b` if either is NaN. That is one vector instruction, unlike `f64::min`.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b {
        a
    } else {
        b
    }
}

/// The greater of two numbers, or `b` if either is NaN.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b {
        a
    } else {
        b
    }
}
