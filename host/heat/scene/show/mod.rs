//! The forms in which a solution is shown.
//!
//! | Module | Its job |
//! |---|---|
//! | `array` | Temperatures on a regular grid |
//! | `frame`, `painter` | What part of a scene a picture shows, and its colours |
//! | `live` | The window |
//! | `vtk` | The mesh and its field, for ParaView |
//! | `table`, `report` | The figures with their names and units, and the page that has everything |

mod array;
mod frame;
#[cfg(feature = "window")]
mod live;
mod painter;
mod report;
pub mod table;
mod vtk;
