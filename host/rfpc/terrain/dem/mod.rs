//! Reads the files of a terrain, and says where on the Earth their values are.
//!
//! | Module | Its job |
//! |---|---|
//! | `geotiff`, `hgt`, `array` | Each opens one format, or an array in memory, as a `Tile` |
//! | `tags`, `heights`, `crs` | Find a GeoTIFF's place, its unit of height and its coordinate system |
//! | `grid` | Converts between pixels and places |
//! | `mosaic` | Joins tiles |
//! | `geoid` | Interpolates a geoid |
//! | `advice` | Says how to convert what is not read |

mod advice;
mod array;
mod crs;
pub(super) mod geoid;
mod geotiff;
mod grid;
mod heights;
mod hgt;
mod mosaic;
pub(crate) mod tags;
mod tile;

pub(super) use crs::VerticalDatum;
pub(crate) use crs::keys;
pub(super) use grid::Grid;
pub(super) use mosaic::{Mosaic, list_name};
pub(super) use tile::{Content, Reading};
