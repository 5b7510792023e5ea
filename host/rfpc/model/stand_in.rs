//! A track whose pulses stand for those of another task, and so have that task's antennas and shadows.

use super::aspect::{Aspects, Viewpoint};
use super::source::Source;
use super::timing::Antennas;

pub(crate) trait StandIn: Send + Sync {
    /// Where the antennas truly are for one of its own pulses.
    fn antennas(&self, pulse: usize) -> Antennas;

    /// The other task's aspects of a source, in its own pulses.
    fn aspects(&self, source: &dyn Source) -> Aspects;

    /// The viewpoint of one of the other task's pulses.
    fn viewpoint(&self, pulse: usize) -> Viewpoint;
}
