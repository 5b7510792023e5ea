//! A task's antennas at each pulse of each channel.
//!
//! A track may have errors. The echo then comes from where the antennas truly are, while the reference range
//! and all that is written or focused use where they are reported to be.

use super::antenna::Antenna;
use super::aspect::{Aspects, Viewpoint};
use super::course::Course;
use super::pulse::{Pulse, Track};
use super::radar::{LIGHT_M_PER_S, Reference};
use super::source::Source;
use super::task::Task;
use super::timing::{Antennas, Timing};
use glam::DVec3;

/// A path's course is taken through positions this far apart in time. Their rounding and the path's change of
/// acceleration then each move an echo's arrival by less than a nanometre.
const COURSE_STEP_S: f64 = 0.01;

impl Task {
    /// The pulses of a channel's receiver, before its offset.
    pub(crate) fn receiver_track(&self, channel: usize) -> &dyn Track {
        self.channels[channel].track.as_deref().unwrap_or(&*self.track)
    }

    /// The antenna of a channel's receiver.
    pub(crate) fn receiver_antenna(&self, channel: usize) -> Option<&Antenna> {
        self.channels[channel].antenna.as_ref().or(self.antenna.as_ref())
    }

    /// Where the antennas are said to be.
    pub(crate) fn reported(&self, channel: usize, pulse: usize) -> Antennas {
        let (own, transmitter) = (&self.channels[channel], self.track.pulse(pulse));
        let carrier = own.track.as_ref().map_or(transmitter, |track| track.pulse(pulse));
        let is_offset = own.offset_m != DVec3::ZERO;
        let offset =
            is_offset.then(|| carrier.unit_axes()).flatten().map_or(DVec3::ZERO, |axes| axes * own.offset_m);
        let receiver = Pulse { position: carrier.position + offset, time_s: transmitter.time_s, ..carrier };
        let course = (self.timing == Timing::Continuous).then(|| {
            let path_m = [transmitter, receiver].map(|antenna| antenna.position.distance(self.middle));
            let (track, after_s) = (self.receiver_track(channel), (path_m[0] + path_m[1]) / LIGHT_M_PER_S);
            let course = self.course(
                pulse,
                after_s,
                |time_s| track.position_at(time_s),
                |row| track.pulse(row).position,
            );
            Course { position: course.position + offset, ..course }
        });
        Antennas { transmitter, receiver, course }
    }

    /// Where they truly are.
    pub(crate) fn actual(&self, channel: usize, pulse: usize) -> Antennas {
        let mut antennas = self.reported(channel, pulse);
        let track = self.receiver_track(channel);
        antennas.transmitter.position += self.track.error_m(pulse);
        antennas.receiver.position += track.error_m(pulse);
        if let Some(course) = antennas.course.as_mut().filter(|_| track.has_errors()) {
            let error =
                self.course(pulse, course.time_s, |time_s| track.error_at(time_s), |row| track.error_m(row));
            course.position += error.position;
            course.velocity += error.velocity;
            course.acceleration += error.acceleration;
        }
        antennas
    }

    /// Where the antennas truly are as a pulse leaves.
    pub(crate) fn viewpoint(&self, channel: usize, pulse: usize) -> Viewpoint {
        let Antennas { transmitter, receiver, .. } = self.actual(channel, pulse);
        let receiver = Some(receiver.position).filter(|&position| position != transmitter.position);
        Viewpoint {
            transmitter: transmitter.position,
            receiver,
            time_s: transmitter.time_s.unwrap_or_default(),
        }
    }

    /// The pulses of a channel that share the shadows on a source.
    pub(crate) fn aspects(&self, channel: usize, source: &dyn Source) -> Aspects {
        let count = self.pulse_count();
        Aspects::new(count, source.aspect_starts(count, &|pulse| self.viewpoint(channel, pulse)))
    }

    /// The range that has no phase.
    pub(crate) fn reference_m(&self, channel: usize, pulse: usize) -> f64 {
        match self.reference {
            Reference::Range(range_m) => range_m,
            Reference::Point(point) => self.reported(channel, pulse).trip(point).range_m(),
        }
    }

    /// The course of a position or an error, so long after a pulse and with times that count from that pulse. It is
    /// known `at_time` or else only `at_row`. The transmitter's times, which must rise, serve every track.
    fn course(
        &self,
        pulse: usize,
        after_s: f64,
        at_time: impl Fn(f64) -> Option<DVec3>,
        at_row: impl Fn(usize) -> DVec3,
    ) -> Course {
        let time_s = |pulse: usize| self.track.pulse(pulse).time_s.unwrap_or_default();
        let (sent_s, count) = (time_s(pulse), self.pulse_count());
        let on_path = |step: f64| {
            let when_s = sent_s + (after_s + step * COURSE_STEP_S);
            Some((when_s - sent_s, at_time(when_s)?))
        };
        if let [Some(before), Some(now), Some(after)] = [-1.0, 0.0, 1.0].map(on_path) {
            return Course::through(&[before, now, after], after_s);
        }
        // A table has the parabola through its three nearest rows.
        let (mut nearest, mut end) = (pulse, count - 1);
        while nearest < end {
            let row = nearest.midpoint(end);
            match (time_s(row) - sent_s).midpoint(time_s(row + 1) - sent_s) < after_s {
                true => nearest = row + 1,
                false => end = row,
            }
        }
        let first = nearest.saturating_sub(1).min(count.saturating_sub(3));
        // Beyond the table's end, close rows would magnify their rounding. So there they lie as far apart as
        // the end is from the time that is wanted.
        let beyond_s = after_s - (time_s(count - 1) - sent_s);
        let rows_beyond = beyond_s * (count - 1) as f64 / (time_s(count - 1) - time_s(0));
        let step = (rows_beyond.ceil() as usize).min((count - 1) / 2).max(1);
        let rows = (first - 2 * (step - 1)..count).step_by(step).take(3);
        Course::through(&Vec::from_iter(rows.map(|row| (time_s(row) - sent_s, at_row(row)))), after_s)
    }
}
