//! The CUDA driver, behind safe owners. Nothing outside this module uses `cust`.
//!
//! There are three layers: `driver` forwards raw calls to `libcuda`, `cust` turns them into
//! `Result`s, and the types here own the resources. Each owner keeps its card's context alive, may
//! move between threads, and waits for the library's own work before it frees anything. No call
//! changes the thread's current context. `docs/embedding.md` says what that means for a program that
//! uses CUDA itself.

mod allocation;
mod argument;
mod buffer;
mod context;
mod copy2d;
mod device;
mod driver;
mod geometry;
mod heap;
mod image;
#[cfg(feature = "window")]
mod interop;
mod launch;
mod module;
mod pages;
mod pinned;
pub(crate) mod probe;
mod queues;
mod relay;
mod resident;
mod stream;
mod transfer;
mod view;

pub(crate) use argument::{Addresses, WithViews};
pub(crate) use buffer::Buffer;
pub use copy2d::{Source, Target};
pub use device::Device;
pub(crate) use device::driver_version;
pub use geometry::{Pitch, Region, Size};
pub(crate) use image::ByteArray;
pub use image::{Array, Pitched, Pixel};
#[cfg(feature = "window")]
pub(crate) use interop::{GlPixels, gl_card};
pub(crate) use launch::{Shape, launch};
pub use pinned::Pinned;
pub(crate) use relay::Relay;
pub use resident::{Handover, Resident};
pub(crate) use stream::{Event, Stream};
pub(crate) use transfer::{Arriving, Outbox, Readback};
pub(crate) use view::{View, ViewMut};
