//! Describes a task in the standards' terms: Earth-fixed positions, and times from the start of the collection.
//!
//! A pulse that is sent at the time t from the position p, and whose echo from the scene's reference point SRP is
//! received at q, has
//!
//! ```text
//! RcvTime = t + (|p - SRP| + |q - SRP|) / c
//! ```
//!
//! Under stop-and-go, q and RcvVel are the receiver's at t, and otherwise at RcvTime.

use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{Antennas, LIGHT_M_PER_S, Task, Track};
use crate::rfpc::output::velocity::Velocities;
use crate::rfpc::survey::{Survey, finest_resolution_m};
use crate::{Error, Result};
use glam::{DVec2, DVec3, I64Vec2};
use jiff::{SignedDuration, Timestamp};
use quick_xml::escape::escape;

/// The file suggests an image grid, with this many pixels to the finer resolution. This and the next two
/// are chosen values, which do not affect the samples.
const PIXELS_PER_CELL: f64 = 1.5;
/// The grid reaches this many pixels beyond the targets.
const MARGIN_PIXELS: i64 = 16;
/// The pixels are made coarser if the targets would be more than this many across.
const MAX_PIXELS_ACROSS: f64 = 1e6;

/// 2000-01-01, for a task whose times have no date.
const DEFAULT_EPOCH: Timestamp = Timestamp::constant(946_684_800, 0);

/// Where and when a task takes place.
pub struct Collection {
    pub task: Task,
    /// The task's own axes.
    pub frame: Frame,
    /// East, north and up at the scene's reference point, which is the image's too.
    pub scene: Frame,
    pub scene_ecef: DVec3,
    /// The date from which the file's times count.
    pub start: Timestamp,
    /// The task's time at `start`.
    start_s: f64,
    /// The middle of the targets' ranges, less that of the scene's reference point.
    pub middle_m: f64,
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
    /// Messages name the `standard`.
    pub fn new(task: &Task, standard: &str) -> Result<Self> {
        let frame =
            task.frame.ok_or_else(|| Error::Input(format!("{standard} needs the task's `origin`")))?;
        require!(
            task.pulse_count() > 1 && task.radar.freq_count > 1,
            "{standard} needs at least two pulses and two frequencies"
        );
        let mut before_s = f64::NEG_INFINITY;
        for i in 0..task.pulse_count() {
            let time_s = task.track.pulse(i).time_s;
            let time_s =
                time_s.ok_or_else(|| Error::Input(format!("{standard} needs a `time_s` for every pulse")))?;
            require!(
                time_s > before_s,
                "{standard} needs rising times, and pulse {i} has time_s {time_s} after {before_s}"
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
            middle_m,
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
    fn is_spotlight(&self) -> bool {
        let middle = self.reference_pulse();
        let [from, to] = [middle / 2, middle].map(|i| moving_track(&self.task).pulse(i));
        let point = self.task.reference.scene_point();
        let sight_turn = (point - from.position).normalize().distance((point - to.position).normalize());
        let axes =
            from.unit_axes().zip(to.unit_axes()).filter(|_| sight_turn > 0.0 || !self.task.has_channels);
        axes.is_none_or(|(from, to)| from.z_axis.distance(to.z_axis) > sight_turn / 2.0)
    }

    /// The radar's mode, were its beam not steered.
    pub fn plain_mode(&self) -> &'static str {
        if self.is_spotlight() { "SPOTLIGHT" } else { "STRIPMAP" }
    }

    pub fn mode(&self) -> &'static str {
        if self.is_steered { "DYNAMIC STRIPMAP" } else { self.plain_mode() }
    }

    pub fn is_bistatic(&self) -> bool {
        self.task.channels.iter().any(|channel| channel.is_apart())
    }

    pub fn collect_type(&self) -> &'static str {
        if self.is_bistatic() { "BISTATIC" } else { "MONOSTATIC" }
    }

    /// The name of a channel, as text for XML.
    pub fn id(&self, channel: usize) -> String {
        escape(self.task.channel_names().nth(channel).unwrap_or("1")).into()
    }

    /// The letters of the polarisations that a channel sends and receives, if it has any.
    pub fn polarisations(&self, channel: usize) -> Option<[&'static str; 2]> {
        Some(self.task.channels[channel].polarisation?.indices().map(|i| ["H", "V"][i]))
    }

    /// What `describe` makes of each channel's number and name, one after another.
    pub fn each_channel(&self, describe: impl Fn(usize, String) -> String) -> String {
        (0..self.task.channel_count()).map(|channel| describe(channel, self.id(channel))).collect()
    }

    /// The file's time at which a pulse leaves.
    pub fn sent_s(&self, pulse: usize) -> f64 {
        self.task.track.pulse(pulse).time_s.unwrap_or_default() - self.start_s
    }

    /// The transmitter as a pulse leaves.
    pub fn transmitter(&self, pulse: usize) -> State {
        let track = &*self.task.track;
        State {
            time_s: self.sent_s(pulse),
            position: self.frame.to_ecef(track.pulse(pulse).position),
            velocity: self.frame.axes() * self.velocities().along(track, pulse),
        }
    }

    /// A channel's receiver so long after a pulse has left. Under stop-and-go it has not moved since then.
    pub fn receiver(&self, channel: usize, pulse: usize, after_s: f64) -> State {
        let (Antennas { receiver, course, .. }, velocities) =
            (self.task.reported(channel, pulse), self.velocities());
        let course = course.map(|course| course.at(after_s));
        let carried = course.map_or_else(
            || velocities.along(self.task.receiver_track(channel), pulse),
            |course| course.velocity,
        );
        State {
            time_s: self.sent_s(pulse) + after_s,
            position: self.frame.to_ecef(course.map_or(receiver.position, |course| course.position)),
            velocity: self.frame.axes() * velocities.with_swing(carried, channel, pulse),
        }
    }

    pub fn vector(&self, channel: usize, pulse: usize) -> Vector {
        let trip = self.task.reported(channel, pulse).trip(self.task.reference.scene_point());
        let (transmitter, position) = (self.transmitter(pulse), self.frame.to_ecef(trip.arrival));
        let path_m = transmitter.position.distance(self.scene_ecef) + position.distance(self.scene_ecef);
        let time_s = transmitter.time_s + path_m / LIGHT_M_PER_S;
        Vector {
            transmitter,
            receiver: State { time_s, position, ..self.receiver(channel, pulse, trip.delay_s()) },
        }
    }

    fn velocities(&self) -> Velocities<'_> {
        Velocities { task: &self.task, start_s: self.start_s }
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
