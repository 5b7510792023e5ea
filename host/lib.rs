//! GPU physics with every kernel written in Rust.
//!
//! Each job runs on a [`Backend`]: a CUDA card, or the CPU where there is none. Results are
//! written to an [`Output`], a file that appears whole or not at all.
//!
//! Two Cargo features are on by default. `cli` builds the `radiant` command, and `window` adds
//! `Viewer`, in which a job is shown live.

mod backend;
mod bytes;
mod chart;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod cuda;
pub mod doctor;
mod error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod face;
mod files;
pub mod frames;
pub mod heat;
mod memory;
mod monitor;
pub mod pattern;
mod picture;
pub mod rfpc;
mod sets;
#[cfg(feature = "window")]
mod view;

pub use backend::Backend;
pub use error::{Error, Result};
pub use files::{Array, Numbers, Output};
pub use glam::DVec3;
pub use monitor::Monitor;
pub use num_complex::Complex32;
pub use picture::Picture;
#[cfg(feature = "window")]
pub use view::Viewer;
