//! Plans butterflies. `gpu::rfpc::butterfly` explains the method and has its arithmetic, and `flights`
//! carries the plans out.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings`, `prices` | Hold the filters, the shares of the tolerance and the costs, for a whole task |
//! | `stretch` | The pulses that are planned together, and the echo's strength along them |
//! | `region`, `table`, `tree` | Describe the targets that are planned together, and list their tiles |
//! | `planner` | Divides a terrain into regions, and decides where a butterfly pays |
//! | `forecast`, `shape` | Foretell a region's nodes and work, and choose its tiles and subapertures |
//! | `proxies`, `skeleton`, `designer` | Choose the nodes of each subaperture, and their weights |
//! | `design` | The finished plan, and where its profiles lie in memory |

mod design;
mod designer;
mod forecast;
mod planner;
mod prices;
mod proxies;
mod region;
mod settings;
mod shape;
mod skeleton;
mod stretch;
mod table;
mod tree;

pub(super) use design::{Butterfly, Design, Layout};
pub(super) use planner::{Part, Planner};
pub(crate) use settings::shift_filter;
pub(super) use settings::{Settings, TIGHTEST_TOLERANCE};
pub(crate) use skeleton::{Decomposition, decompose};
pub(super) use stretch::Stretch;
pub(super) use table::SortedTable;
pub(super) use tree::Tree;
