//! Scatterers made from a digital elevation model (DEM). `docs/terrain.md` has the model.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings` | What the user asks for |
//! | `dem` | Reads the files, and says where on the Earth their values are |
//! | `chart`, `raster`, `surface` | Place the DEM on the ellipsoid, in the task's coordinates |
//! | `open` | Checks the settings against the files, and joins them |
//! | `repeat` | Reads how the ground has moved and decorrelated in a repeat pass |
//! | `report` | Tells the user how the files were understood |
//! | `tiles`, `scatterers` | Number the cells of the ground, and offer their scatterers as a source |
//! | `facets` | Puts a scatterer in each cell of a tile, on the CPU |
//! | `bounds` | Finds the box that holds a tile's scatterers |
//! | `aspects`, `shadow` | Say which pulses share their shadows, and cast those on the CPU |
//! | `bare` | Ground with no scatterers, under the image of a file |
//! | `rubble` | Made-up ground, for checks |
//!
//! The arithmetic of a scatterer and of its shadow is in `gpu::rfpc::terrain`, since a card does it too.

mod aspects;
mod bare;
mod bounds;
mod chart;
mod dem;
mod facets;
mod files;
mod layover;
mod open;
mod raster;
mod repeat;
mod report;
mod rubble;
mod scatterers;
mod settings;
mod shadow;
mod surface;
mod tiles;

pub(crate) use bare::add_ground;
pub(crate) use chart::{MAX_REACH_M, lon_lat};
pub(crate) use dem::{keys, tags};
pub(crate) use facets::{for_each_changed_facet, for_each_facet};
pub(crate) use rubble::{rubble, shaken_rubble};
pub use settings::{Displacement, Geoid, GroundMap, Terrain};
pub(crate) use shadow::Shadows;
