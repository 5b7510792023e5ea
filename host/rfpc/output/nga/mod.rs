//! What the standards of the NGA, CPHD, CRSD and SICD, have in common.
//!
//! | Module | Its job |
//! |---|---|
//! | `collection` | Puts a task on the Earth, with times from the start of the file |
//! | `blocks` | Lays out a file, and encodes its samples |
//! | `element`, `fields`, `scene` | Make the XML: any element, the layout of a row's parameters, and the scene |
//! | `fit`, `sheet` | Find the coefficients of polynomials, and hold those of two variables |
//! | `platform` | Finds the angles under which an antenna sees the scene |
//! | `end`, `main_lobe` | Give each antenna its frame and its gain |

pub mod blocks;
pub mod collection;
pub mod element;
pub mod end;
pub mod fields;
pub mod fit;
pub mod main_lobe;
pub mod platform;
pub mod scene;
pub mod sheet;
