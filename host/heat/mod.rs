//! Heat conduction in two and three dimensions.
//!
//! ```
//! use radiant::Backend;
//! use radiant::heat::{Plate, Relaxation};
//!
//! let plate = Plate::new(640, 640)?;
//! let mut relaxation = Relaxation::new(&plate, &Backend::auto())?;
//! relaxation.sweep(50)?;
//! assert_eq!(relaxation.temperatures()?[320 * 640 + 320], 212.0);
//! # Ok::<(), radiant::Error>(())
//! ```

#[cfg(feature = "window")]
pub(crate) mod live;
mod picture;
mod plate;
pub(crate) mod scene;
pub(crate) mod steady;
pub(crate) mod sweeps;

pub use picture::{ColourMap, Isotherms, Style};
pub use plate::{Pipe, Plate, Temperatures};
pub use scene::{
    Bridge, Bridge3d, Conduction, Coupling, Energy, Energy3d, EstimatedError, Figures, Moisture, Scene,
    Surface,
};
pub use steady::SteadyPlate;
pub use sweeps::{Relaxation, Statistics};
