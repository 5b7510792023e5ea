//! What a card is, and whether the kernels give the right results on it.
//!
//! ```
//! use radiant::{cuda::Device, doctor};
//!
//! if let Ok(device) = Device::open(0) {
//!     for (name, outcome) in doctor::checks(&device) {
//!         println!("{name}: {}", outcome?);
//!     }
//! }
//! # Ok::<(), radiant::Error>(())
//! ```

use crate::Result;
use crate::cuda::{self, Device};

/// Runs some kernels on a small case and compares with the CPU. It says how close they came.
type Check = fn(&Device) -> Result<String>;

const CHECKS: &[(&str, Check)] = &[
    ("launch", cuda::probe::check), //
    ("rfpc", crate::rfpc::check),
    ("meshes", crate::rfpc::check_meshes),
    ("heat", crate::heat::sweeps::check),
    ("heat --steady", crate::heat::steady::check),
    ("heat --scene", crate::heat::scene::check),
    ("pattern", crate::pattern::check),
    ("focus", crate::rfpc::focus::check),
    ("frames", crate::frames::check),
];

/// What a card offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// The major and the minor version of its compute capability.
    pub compute_capability: (u32, u32),
    /// Its streaming multiprocessors.
    pub multiprocessors: u32,
    /// The memory that was free when it was asked.
    pub free_bytes: usize,
}

/// Whether kernels can write OpenGL's buffers.
#[cfg(feature = "window")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interop {
    /// OpenGL reads back what the kernels write.
    Works,
    /// They cannot, for this reason. A window then takes its pixels through host memory.
    Unavailable(String),
}

/// The major and the minor version of CUDA that the driver supports.
pub fn driver_version() -> Result<(i32, i32)> {
    cuda::driver_version()
}

/// Asks the driver what a card offers.
pub fn describe(device: &Device) -> Result<Card> {
    let limits = device.limits();
    Ok(Card {
        compute_capability: limits.compute_capability,
        multiprocessors: limits.multiprocessors,
        free_bytes: device.free_bytes()?,
    })
}

/// Runs each job's kernels on a small case and compares them with the CPU, one job for each item.
/// An item has the check's name, and either how close the card came or why it failed.
pub fn checks(device: &Device) -> impl Iterator<Item = (&'static str, Result<String>)> {
    CHECKS.iter().map(move |&(name, check)| (name, check(device)))
}

/// Paints a few frames into an OpenGL buffer on the card, without a display, and reads them back.
/// Pixels that come back changed are an error.
#[cfg(feature = "window")]
pub fn interop(device: &Device) -> Result<Interop> {
    use crate::heat::{Plate, Relaxation, Style, live::LivePlate};
    use crate::pattern::{Pattern, live::LivePattern};

    let ([width, height], backend) = ([331, 203], crate::Backend::Gpu(device.clone()));
    let mut pattern = LivePattern::new(Pattern::new(width, height)?, &backend);
    let relaxation = &mut Relaxation::new(&Plate::new(width, height)?, &backend)?;
    let mut plate = LivePlate { relaxation, style: Style::PLATE, sweeps_per_frame: 50 };
    let why_not =
        crate::view::headless::why_no_interop(device, [width, height], &mut [&mut pattern, &mut plate])?;
    Ok(why_not.map_or(Interop::Works, Interop::Unavailable))
}
