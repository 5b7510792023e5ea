//! The velocities that files give to the antennas.
//!
//! A track's velocity at the time t is the slope of the parabola through its three nearest pulses. With their times
//! t0, t1 and t2, and the divided differences of the position p, that is
//!
//! ```text
//! p[t0, t1] + p[t0, t1, t2] (2 t - t0 - t1)
//! ```

use crate::rfpc::model::{Task, Track};
use glam::DVec3;

/// A path with a single pulse has the slope between its positions so long before and after. It is a choice.
const HALF_STEP_S: f64 = 0.01;

/// The velocities of a task's antennas, in its own axes. Its pulses must have rising times.
pub struct Velocities<'a> {
    pub task: &'a Task,
    /// Times count from this one.
    pub start_s: f64,
}

impl Velocities<'_> {
    fn sent_s(&self, pulse: usize) -> f64 {
        self.task.track.sent_s(pulse) - self.start_s
    }

    /// A track's velocity as a pulse leaves. A table of one row has none.
    pub fn along(&self, track: &dyn Track, pulse: usize) -> DVec3 {
        if track.len() == 1 {
            let [from, to] =
                [-HALF_STEP_S, HALF_STEP_S].map(|s| track.position_at(self.task.track.sent_s(0) + s));
            return from.zip(to).map_or(DVec3::ZERO, |(from, to)| (to - from) / (2.0 * HALF_STEP_S));
        }
        let sample = |i| (self.sent_s(i), track.pulse(i).position);
        let first = pulse.saturating_sub(1).min(track.len().saturating_sub(3));
        let [(t0, p0), (t1, p1)] = [first, first + 1].map(sample);
        let mut velocity = (p1 - p0) / (t1 - t0);
        if track.len() > 2 {
            let (t2, p2) = sample(first + 2);
            velocity += ((p2 - p1) / (t2 - t1) - velocity) / (t2 - t0) * (2.0 * self.sent_s(pulse) - t0 - t1);
        }
        velocity
    }

    /// A receiver's velocity, from that of the track which carries it. Its offset adds some as the axes turn. They
    /// jump between two bursts, so that part is the slower of the steps before and after the pulse.
    pub fn with_swing(&self, carried: DVec3, channel: usize, pulse: usize) -> DVec3 {
        let (track, offset_m) = (self.task.receiver_track(channel), self.task.channels[channel].offset_m);
        if offset_m == DVec3::ZERO {
            return carried;
        }
        let offset = |i| track.pulse(i).unit_axes().map_or(DVec3::ZERO, |axes| axes * offset_m);
        let steps = pulse.saturating_sub(1)..(pulse + 1).min(track.len() - 1);
        let slopes = steps.map(|i| (offset(i + 1) - offset(i)) / (self.sent_s(i + 1) - self.sent_s(i)));
        carried + slopes.min_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default()
    }
}
