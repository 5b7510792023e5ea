//! Classes of surface as a task gives them: by their coefficients or by the name of a preset, and for one
//! polarisation or for each.
//!
//! In each polarisation, a class has the six coefficients of
//!
//! ```text
//! sigma0_dB = p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6)
//! ```
//!
//! where theta is the local incidence in radians. `docs/terrain.md` states the presets' sources and limits.

mod catalogue;
mod entry;
mod scope;
mod ulaby_dobson;
mod x_band;

pub use entry::Backscatter;
pub(crate) use entry::ClassEntry;
pub(crate) use scope::Scope;

/// In the order of [`Polarisation::of_clutter`](super::Polarisation::of_clutter).
const POLARISATIONS: [&str; 3] = ["HH", "HV", "VV"];

/// The surface, the band, the polarisation, and p1 to p6.
type Fit = (&'static str, &'static str, &'static str, [f64; 6]);
