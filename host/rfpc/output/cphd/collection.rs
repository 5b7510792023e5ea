//! Describes a task in CPHD's terms: Earth-fixed positions, times from the start of the collection, and
//! delays in place of ranges.
//!
//! A pulse that is sent at the time t from the position p, and whose echo from the scene's reference point SRP is
//! received at q, has
//!
//! ```text
//! RcvTime = t + (|p - SRP| + |q - SRP|) / c
//! TxVel   = p[t0, t1] + p[t0, t1, t2] (2 t - t0 - t1)
//! ```
//!
//! The velocity is the slope of the parabola through the three nearest pulses, at the times t0, t1 and t2, written
//! with their divided differences. Under stop-and-go, q and RcvVel are the receiver's at t, and otherwise at RcvTime.
//! The delays TOA1 and TOA2 bound an interval of 1 / (1.2 step), which is centred on the targets.

use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{LIGHT_M_PER_S, Task, Track};
use crate::rfpc::survey::{Survey, finest_resolution_m};
use crate::{Error, Result};
use glam::{DVec2, DVec3, I64Vec2};
use jiff::{SignedDuration, Timestamp};

/// The standard asks that the period in delay, 1 / step, be at least 1.2 times the declared swath. The
/// extra millionth keeps that true after rounding.
const FREQUENCY_OVERSAMPLING: f64 = 1.200_001;

/// The file suggests an image grid, with this many pixels to the finer resolution. This and the next two
/// are chosen values, which do not affect the samples.
const PIXELS_PER_CELL: f64 = 1.5;
/// The grid reaches this many pixels beyond the targets.
const MARGIN_PIXELS: i64 = 16;
/// The pixels are made coarser if the targets would be more than this many across.
const MAX_PIXELS_ACROSS: f64 = 1e6;

/// 2000-01-01, for a task whose times have no date.
const DEFAULT_EPOCH: Timestamp = Timestamp::constant(946_684_800, 0);

/// All that a CPHD file says about a task, apart from its samples.
pub struct Collection {
    pub task: Task,
    /// The task's own axes.
    pub frame: Frame,
    /// East, north and up at the scene's reference point, which is the image's too.
    pub scene: Frame,
    pub scene_ecef: DVec3,
    /// The date from which the file's times count, which is its CollectionStart.
    pub start: Timestamp,
    /// The task's time at `start`.
    start_s: f64,
    /// The first and the last frequency.
    pub band_hz: [f64; 2],
    /// The declared swath, as delays after the scene's reference point.
    pub delays_s: [f64; 2],
    /// The spacing of the suggested image grid.
    pub pixel_m: f64,
    /// The first and the last pixel of the image, east and north of the reference point.
    pub pixels: [I64Vec2; 2],
    /// Whether the beam is steered along the track, as in a sliding spotlight or TOPS.
    pub is_steered: bool,
}

/// An antenna at a time of the file, with its Earth-fixed position and velocity.
#[derive(Clone, Copy)]
pub struct State {
    pub time_s: f64,
    pub position: DVec3,
    pub velocity: DVec3,
}

/// One pulse of one channel: the transmitter as it leaves, and the receiver as the reference point's echo returns.
pub struct Vector {
    pub transmitter: State,
    pub receiver: State,
}

impl Vector {
    /// When the pulse reaches a reference point at this Earth-fixed position.
    pub fn reference_s(&self, scene_ecef: DVec3) -> f64 {
        let [outward_m, back_m] =
            [self.transmitter, self.receiver].map(|end| end.position.distance(scene_ecef));
        self.transmitter.time_s.midpoint(self.receiver.time_s) + (outward_m - back_m) / (2.0 * LIGHT_M_PER_S)
    }
}

impl Collection {
    pub fn new(task: &Task) -> Result<Self> {
        let frame = task.frame.ok_or_else(|| Error::Input("CPHD needs the task's `origin`".into()))?;
        require!(
            task.pulse_count() > 1 && task.radar.freq_count > 1,
            "CPHD needs at least two pulses and two frequencies"
        );
        let mut before_s = f64::NEG_INFINITY;
        for i in 0..task.pulse_count() {
            let time_s = task.track.pulse(i).time_s;
            let time_s =
                time_s.ok_or_else(|| Error::Input("CPHD needs a `time_s` for every pulse".into()))?;
            require!(
                time_s > before_s,
                "CPHD needs rising times, and pulse {i} has time_s {time_s} after {before_s}"
            );
            before_s = time_s;
        }
        // CPHD's times must not be negative, and they lose precision if they count from long ago. So
        // unless the first pulse is within the first day, its whole seconds move into the start.
        let first_s = task.track.pulse(0).time_s.unwrap_or_default();
        let start_s = if (0.0..86_400.0).contains(&first_s) { 0.0 } else { first_s.floor() };
        let start =
            task.epoch.unwrap_or(DEFAULT_EPOCH).checked_add(SignedDuration::from_secs(start_s as i64));
        let start = start.map_err(|_| Error::Input(format!("time_s ({first_s}) is beyond the calendar")))?;

        let survey = Survey::of(task)?;
        let middle_m = survey.offsets_m().ends().map_or(0.0, |[near, far]| near.midpoint(far));
        let half_m = survey.period_m / FREQUENCY_OVERSAMPLING / 2.0;
        let scene_ecef = frame.to_ecef(task.reference.scene_point());
        let scene = Frame::new(frame.geodetic(task.reference.scene_point()));
        let (pixel_m, pixels) =
            image_grid(task, &survey, |local| scene.to_local(frame.to_ecef(local)).truncate());
        Ok(Self {
            task: task.clone(),
            frame,
            scene,
            scene_ecef,
            start,
            start_s,
            band_hz: [0, task.radar.freq_count - 1].map(|k| task.radar.freq_hz(k as f64)),
            delays_s: [middle_m - half_m, middle_m + half_m].map(|m| 2.0 * m / LIGHT_M_PER_S),
            pixel_m,
            pixels,
            is_steered: survey.steering_sign(task, moving_track(task)).is_some(),
        })
    }

    /// The pulse whose geometry the XML describes, which is the middle one.
    pub fn reference_pulse(&self) -> usize {
        self.task.pulse_count() / 2
    }

    /// Whether the beam follows the scene more nearly than it stays fixed: that is, whether the boresight
    /// turns by more than half as much as the line of sight. A task without axes counts as a spotlight, and
    /// so does a bistatic pair that stands still.
    pub fn is_spotlight(&self) -> bool {
        let middle = self.reference_pulse();
        let [from, to] = [middle / 2, middle].map(|i| moving_track(&self.task).pulse(i));
        let point = self.task.reference.scene_point();
        let sight_turn = (point - from.position).normalize().distance((point - to.position).normalize());
        let axes =
            from.unit_axes().zip(to.unit_axes()).filter(|_| sight_turn > 0.0 || !self.task.has_channels);
        axes.is_none_or(|(from, to)| from.z_axis.distance(to.z_axis) > sight_turn / 2.0)
    }

    /// The file's time at which a pulse leaves.
    pub fn sent_s(&self, pulse: usize) -> f64 {
        self.task.track.pulse(pulse).time_s.unwrap_or_default() - self.start_s
    }

    pub fn vector(&self, channel: usize, pulse: usize) -> Vector {
        let (task, sent_s) = (&self.task, self.sent_s(pulse));
        let (antennas, own) = (task.reported(channel, pulse), &task.channels[channel]);
        let (trip, sending) =
            (antennas.trip(task.reference.scene_point()), self.velocity(&*task.track, pulse));
        let mut receiving = match (antennas.course, &own.track) {
            (Some(course), _) => course.at(trip.delay_s()).velocity,
            (None, Some(track)) => self.velocity(&**track, pulse),
            (None, None) => sending,
        };
        if own.offset_m != DVec3::ZERO {
            receiving += self.swing(channel, pulse);
        }
        let [from, to] =
            [antennas.transmitter.position, trip.arrival].map(|position| self.frame.to_ecef(position));
        let received_s =
            sent_s + (from.distance(self.scene_ecef) + to.distance(self.scene_ecef)) / LIGHT_M_PER_S;
        Vector {
            transmitter: State { time_s: sent_s, position: from, velocity: self.frame.axes() * sending },
            receiver: State { time_s: received_s, position: to, velocity: self.frame.axes() * receiving },
        }
    }

    /// The slope of the parabola through a track's three nearest pulses.
    fn velocity(&self, track: &dyn Track, pulse: usize) -> DVec3 {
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

    /// The velocity that a receiver's offset gains as its axes turn. They jump between two bursts, so it is the
    /// slower of the steps before and after the pulse.
    fn swing(&self, channel: usize, pulse: usize) -> DVec3 {
        let (track, offset_m) = (self.task.receiver_track(channel), self.task.channels[channel].offset_m);
        let offset = |i| track.pulse(i).unit_axes().map_or(DVec3::ZERO, |axes| axes * offset_m);
        let steps = pulse.saturating_sub(1)..(pulse + 1).min(track.len() - 1);
        let slopes = steps.map(|i| (offset(i + 1) - offset(i)) / (self.sent_s(i + 1) - self.sent_s(i)));
        slopes.min_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default()
    }
}

/// The track whose pointing gives the radar's mode: the transmitter's, or if that stands still, a receiver's that does not.
fn moving_track(task: &Task) -> &dyn Track {
    let moves = |track: &&dyn Track| track.pulse(0).position != track.pulse(track.len() / 2).position;
    let receivers = (0..task.channel_count()).map(|channel| task.receiver_track(channel));
    std::iter::once(&*task.track).chain(receivers).find(moves).unwrap_or(&*task.track)
}

/// The spacing, and the first and the last pixel, of a square grid that covers the targets and samples the
/// finer of their two resolutions.
fn image_grid(task: &Task, survey: &Survey, to_image: impl Fn(DVec3) -> DVec2) -> (f64, [I64Vec2; 2]) {
    let [low, high] = survey.bounds;
    let corners = [low, high, low.with_x(high.x), high.with_x(low.x)].map(to_image);
    let [low, high] = [DVec2::min, DVec2::max].map(|end| corners.into_iter().fold(corners[0], end));
    let finest_m = finest_resolution_m(task, survey);
    let pixel_m = (finest_m / PIXELS_PER_CELL).max((high - low).max_element() / MAX_PIXELS_ACROSS);
    let pixel = |place: DVec2| (place / pixel_m).round().as_i64vec2();
    (pixel_m, [pixel(low) - MARGIN_PIXELS, pixel(high) + MARGIN_PIXELS])
}
