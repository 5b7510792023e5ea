//! A task's antennas at each pulse of each channel.
//!
//! A track may have errors. The echo then comes from where the antennas truly are, while the reference range
//! and all that is written or focused use where they are reported to be.

use super::antenna::Antenna;
use super::aspect::{Aspects, Viewpoint};
use super::course::Course;
use super::pulse::{Pulse, Track};
use super::radar::LIGHT_M_PER_S;
use super::source::Source;
use super::task::Task;
use super::timing::{Antennas, Timing};
use glam::{DMat3, DVec3};

/// A path's course is taken through positions this far apart in time. Their rounding and the path's change of
/// acceleration then each move an echo's arrival by less than a nanometre.
const COURSE_STEP_S: f64 = 0.01;

/// Axes that turn over so many times as fast on one side of a pulse as on the other jump there. It is a choice.
const JUMP: f64 = 4.0;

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
            let course = self.course_of(track, pulse, [after_s, 0.0]);
            Course { position: course.position + offset, ..course }
        });
        Antennas { transmitter, receiver, course }
    }

    /// Where they truly are.
    pub(crate) fn actual(&self, channel: usize, pulse: usize) -> Antennas {
        if let Some(stand_in) = &self.stand_in {
            return stand_in.antennas(pulse);
        }
        let mut antennas = self.reported(channel, pulse);
        let track = self.receiver_track(channel);
        antennas.transmitter.position += self.track.error_m(pulse);
        antennas.receiver.position += track.error_m(pulse);
        if let Some(course) = antennas.course.as_mut().filter(|_| track.has_errors()) {
            *course = course.plus(self.course_of_error(track, pulse, [course.time_s, 0.0]));
        }
        antennas
    }

    /// Where they truly are for the part of a pulse that leaves `after_s` later than its centre. Under stop-and-go
    /// that makes no difference.
    pub(crate) fn within_pulse(&self, channel: usize, pulse: usize, after_s: f64) -> Antennas {
        let antennas @ Antennas { transmitter, receiver, course } = self.actual(channel, pulse);
        let Some(course) = course.filter(|_| after_s != 0.0) else { return antennas };
        // An antenna's true course so long after that part has left, with the offset that it has at the pulse.
        let later = |antenna: &Pulse, track: &dyn Track, time_s: f64| {
            let mut course = self.course_of(track, pulse, [time_s, after_s]);
            if track.has_errors() {
                course = course.plus(self.course_of_error(track, pulse, [time_s, after_s]));
            }
            let offset = antenna.position - (track.pulse(pulse).position + track.error_m(pulse));
            Course { time_s, position: course.position + offset, ..course }
        };
        let moved = |antenna: &Pulse, track: &dyn Track| Pulse {
            position: later(antenna, track, 0.0).position,
            time_s: antenna.time_s.map(|time_s| time_s + after_s),
            axes: self.axes_within(track, pulse, after_s),
        };
        let (transmitter, track) = (moved(&transmitter, &*self.track), self.receiver_track(channel));
        Antennas {
            transmitter,
            receiver: if self.channels[channel].is_apart() { moved(&receiver, track) } else { transmitter },
            course: Some(later(&receiver, track, course.time_s)),
        }
    }

    /// A track's axes so long after a pulse. They turn as they do towards its two neighbours, unless they jump to
    /// one of those, as between two bursts.
    fn axes_within(&self, track: &dyn Track, pulse: usize, after_s: f64) -> Option<[DVec3; 3]> {
        let axes = track.pulse(pulse).unit_axes()?;
        let rate = |other: usize| {
            Some(
                (track.pulse(other).unit_axes()? - axes)
                    / (self.track.sent_s(other) - self.track.sent_s(pulse)),
            )
        };
        let [before, after] = [pulse.checked_sub(1), Some(pulse + 1).filter(|&next| next < track.len())]
            .map(|other| rate(other?));
        let size = |rate: DMat3| rate.x_axis.length() + rate.z_axis.length();
        let rate = match (before, after) {
            (Some(before), Some(after)) if size(before) > JUMP * size(after) => after,
            (Some(before), Some(after)) if size(after) > JUMP * size(before) => before,
            (Some(before), Some(after)) => (before + after) / 2.0,
            _ => before.or(after).unwrap_or(DMat3::ZERO),
        };
        let DMat3 { x_axis, y_axis, z_axis } = axes + rate * after_s;
        Some([x_axis, y_axis, z_axis])
    }

    /// The reported velocities of the transmitter as a pulse leaves, and of the receiver as the echo of a point
    /// arrives. Under stop-and-go they are zero.
    pub(crate) fn velocities(&self, antennas: &Antennas, pulse: usize, point: DVec3) -> [DVec3; 2] {
        antennas.course.map_or([DVec3::ZERO; 2], |course| {
            [self.course_of(&*self.track, pulse, [0.0; 2]), course.at(antennas.trip(point).delay_s())]
                .map(|of| of.velocity)
        })
    }

    /// How fast the delay of a still point's echo grows during a pulse, in seconds a second. It is minus the
    /// Doppler shift over the frequency.
    pub(crate) fn delay_rate(&self, channel: usize, pulse: usize, point: DVec3) -> f64 {
        let antennas = self.reported(channel, pulse);
        let [sending, receiving] = self.velocities(&antennas, pulse, point);
        let [outward, back] = [antennas.transmitter.position, antennas.trip(point).arrival]
            .map(|end| (end - point).normalize_or_zero());
        (outward.dot(sending) + back.dot(receiving)) / LIGHT_M_PER_S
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
        if let Some(stand_in) = &self.stand_in {
            return stand_in.aspects(source);
        }
        let count = self.pulse_count();
        Aspects::new(count, source.aspect_starts(count, &|pulse| self.viewpoint(channel, pulse)))
    }

    /// Where the shadows of one of those aspects are cast from, if the task has one channel.
    pub(crate) fn viewpoint_of(&self, aspects: &Aspects, aspect: usize) -> Viewpoint {
        let pulse = aspects.middle(aspect);
        self.stand_in.as_ref().map_or_else(|| self.viewpoint(0, pulse), |stand_in| stand_in.viewpoint(pulse))
    }

    /// The range that has no phase.
    pub(crate) fn reference_m(&self, channel: usize, pulse: usize) -> f64 {
        self.reference.range_m(|| self.reported(channel, pulse))
    }

    fn course_of(&self, track: &dyn Track, pulse: usize, after_s: [f64; 2]) -> Course {
        self.course(pulse, after_s, |time_s| track.position_at(time_s), |row| track.pulse(row).position)
    }

    fn course_of_error(&self, track: &dyn Track, pulse: usize, after_s: [f64; 2]) -> Course {
        self.course(pulse, after_s, |time_s| track.error_at(time_s), |row| track.error_m(row))
    }

    /// The course of a position or an error, so long after a pulse and with times that count from that pulse. It is
    /// known `at_time` or else only `at_row`. The transmitter's times, which must rise, serve every track.
    ///
    /// The time has a second part, which lies within the pulse. It chooses no other rows of a table, so that a pulse
    /// follows one parabola.
    fn course(
        &self,
        pulse: usize,
        [after_s, within_s]: [f64; 2],
        at_time: impl Fn(f64) -> Option<DVec3>,
        at_row: impl Fn(usize) -> DVec3,
    ) -> Course {
        let time_s = |pulse: usize| self.track.sent_s(pulse);
        let (sent_s, count) = (time_s(pulse), self.pulse_count());
        let on_path = |step: f64| {
            let when_s = sent_s + (after_s + within_s + step * COURSE_STEP_S);
            Some((when_s - sent_s, at_time(when_s)?))
        };
        if let [Some(before), Some(now), Some(after)] = [-1.0, 0.0, 1.0].map(on_path) {
            return Course::through(&[before, now, after], after_s + within_s);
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
        Course::through(
            &Vec::from_iter(rows.map(|row| (time_s(row) - sent_s, at_row(row)))),
            after_s + within_s,
        )
    }
}
