//! Solves a scene on a coarse mesh and on its halves, and refines both until they agree.
//!
//! | Module | Its job |
//! |---|---|
//! | `tables`, `system` | Put one mesh's equations on a backend, and solve them |
//! | `field` | Extrapolates from the solutions on the two meshes |
//! | `misfits`, `singularities`, `estimate` | Find where a field's error comes from, and judge its size |
//! | `adapt` | Refines the meshes until that is small enough |
//! | `course` | Takes steps in time |

mod adapt;
mod course;
mod estimate;
mod field;
mod misfits;
mod singularities;
mod system;
mod tables;

pub use adapt::{Adapted, Case, Round, adapt};
pub use course::Course;
pub use estimate::Errors;
pub use field::Field;
pub use singularities::Singularities;
pub use system::Conditions;
