//! Radiant's kernels, their parameters and tile sizes, and the per-element maths that the CPU
//! backend shares with them.
//!
//! The crate is compiled twice: to PTX by `build.rs`, and for the host as an ordinary library.
//! Kernels take raw pointers and `#[repr(C)]` `Pod` structs, never slices.

#![cfg_attr(target_os = "cuda", no_std, feature(asm_experimental_arch))]
// Kernel parameters cross from Rust to Rust, though `#[kernel]` calls them `extern "C"`.
#![allow(improper_ctypes_definitions)]
// Loops over a constant range unroll, which is what keeps their arrays in registers.
#![allow(clippy::needless_range_loop)]

// `#[kernel]` expands to this attribute, which the code generator supplies.
#[cfg(target_os = "cuda")]
#[macro_use(nvvm_internal)]
extern crate cuda_std;

pub mod focus;
pub mod frames;
pub mod heat;
pub mod math;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
pub mod pattern;
pub mod probe;
pub mod random;
pub mod rfpc;
pub mod simt;
