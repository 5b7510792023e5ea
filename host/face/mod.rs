//! What the two faces of the library, the command and the Python package, have in common: the steps that a command's flags ask
//! for, and the summary that `--json` prints and a Python result has as attributes. Nothing here prints.

pub mod design;
pub mod echo;
pub mod frames;
pub mod heat;
pub mod image;
pub mod interferogram;
pub mod pace;
pub mod products;
pub mod rcs;
pub(crate) mod values;

pub use crate::files::json::parse_unseen as parse_json;
pub use crate::memory::zeros;
