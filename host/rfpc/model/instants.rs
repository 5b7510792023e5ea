//! Instants within each pulse of a raw task, as the pulses of a task of their own.
//!
//! The engine computes a phase history, in which each row belongs to one instant. Raw samples follow the motion
//! within a pulse by interpolating between a few such rows. So each row of raw samples needs one for each instant.

use super::aspect::{Aspects, Viewpoint};
use super::pulse::{Pulse, Track};
use super::radar::{Radar, Reference};
use super::source::Source;
use super::stand_in::StandIn;
use super::task::Task;
use super::timing::Antennas;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) struct Instants {
    /// The raw task, with one channel.
    pub task: Task,
    /// The rows for the window of pulse p belong to the pulse p - `order`.
    pub order: isize,
    /// The times of the instants, from the centre of a pulse.
    pub offsets_s: Vec<f64>,
}

impl Instants {
    /// The task whose phase history has these instants, frequencies and ranges.
    pub fn into_task(self, radar: Radar, reference_m: f64, gate_m: RangeInclusive<f64>) -> Task {
        let instants = Arc::new(self);
        Task {
            radar,
            reference: Reference::Range(reference_m),
            gate_m,
            track: instants.clone(),
            window: None,
            noise: None,
            stand_in: Some(instants.clone()),
            ..instants.task.clone()
        }
    }
}

impl StandIn for Instants {
    /// Where a row's pulse was never sent, it has the nearest that was.
    fn antennas(&self, row: usize) -> Antennas {
        let (count, last) = (self.offsets_s.len(), self.task.pulse_count() - 1);
        let pulse = (row / count).saturating_add_signed(-self.order).min(last);
        self.task.within_pulse(0, pulse, self.offsets_s[row % count])
    }

    fn aspects(&self, source: &dyn Source) -> Aspects {
        let count = self.task.pulse_count();
        self.task.aspects(0, source).renumbered(self.len(), |pulse| {
            pulse.saturating_add_signed(self.order).min(count) * self.offsets_s.len()
        })
    }

    fn viewpoint(&self, pulse: usize) -> Viewpoint {
        self.task.viewpoint(0, pulse)
    }
}

impl Track for Instants {
    fn len(&self) -> usize {
        self.task.pulse_count() * self.offsets_s.len()
    }

    fn pulse(&self, row: usize) -> Pulse {
        self.antennas(row).transmitter
    }
}
