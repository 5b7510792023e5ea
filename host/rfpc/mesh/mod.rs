//! Triangle meshes as targets. `docs/meshes.md` is the manual, and `docs/mesh-method.md` has the method.
//!
//! This module prepares what `gpu::rfpc::mesh` traces.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings`, `material` | Hold what the user asks for |
//! | `read`, `shape` | Read a file's triangles |
//! | `open`, `placed` | Read all that an entry names, and put a copy of it at each of its places |
//! | `assembly` | Joins meshes into a body, by the steps below |
//! | `facets`, `tree` | Hold all the triangles of a body, and search among them |
//! | `panels` | Decides where rays start |
//! | `folds`, `rims`, `sealed` | Find how the faces meet, which edges diffract, and which sides are inside a solid |
//! | `ground` | Finds the plane that each part stands on |
//! | `source` | Makes a task's sources of its meshes |
//! | `rcs` | Computes a mesh's cross-section |

mod assembly;
mod burial;
mod facets;
mod folds;
mod ground;
mod material;
mod open;
mod panels;
mod placed;
mod rcs;
mod read;
mod rims;
mod sealed;
mod settings;
mod shape;
mod source;
mod tree;

pub use material::Material;
pub(crate) use open::Meshes;
pub use rcs::{CrossSections, Looks, rcs};
pub use settings::{Mesh, Place};
