//! The echo from straight below the radar.
//!
//! Level ground is a mirror there, whose bright spot follows the antenna. So it is one point, on a body that moves
//! along the track's trace on the ground.

use super::group::Traits;
use crate::Result;
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::earth::Geodetic;
use crate::rfpc::model::{Attitude, HeldRows, Law, RigidMotion, Target, is_position};
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;

/// The trace goes through the places below so many pulses. A point that misses the true place by d has a range that
/// is too long by only d^2 over twice the height, so this is ample.
const MOST_PLACES: usize = 4096;

/// A point on the ground that stays straight below the transmitter. It needs a task with a waveform.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `rcs_m2`")]
pub struct Nadir {
    /// Its cross-section. A perfect plane mirror at the distance h has pi h^2.
    rcs_m2: f64,
    /// The ground's height: above the ellipsoid if the task has an origin, and otherwise its z. The default is 0.
    #[serde(default)]
    height_m: f64,
}

impl Nadir {
    /// A cross-section, on ground that is so high above the ellipsoid, or without an origin at this z.
    pub fn new(rcs_m2: f64, height_m: f64) -> Self {
        Self { rcs_m2, height_m }
    }

    pub(crate) fn add_to(self, draft: &mut Draft) -> Result<()> {
        let (Self { rcs_m2, height_m }, task) = (self, &draft.task);
        require!(
            task.window.is_some(),
            "it needs a `waveform` in `radar`, since a phase history has no echoes of other pulses"
        );
        require!(is_position(DVec3::Z * height_m), "height_m ({height_m}) must be finite and within 1e10 m");
        let (last, count) = (task.pulse_count() - 1, task.pulse_count().min(MOST_PLACES));
        let place = |i: usize| {
            let pulse = i * last / (count - 1).max(1);
            let antenna = task.track.pulse(pulse).position + task.track.error_m(pulse);
            let shift_m = task.frame.map_or(antenna.with_z(height_m), |frame| {
                frame.local(Geodetic { height_m, ..frame.geodetic(antenna) })
            });
            let own_m = task.frame.map_or(antenna.z, |frame| frame.geodetic(antenna).height_m);
            require!(
                own_m > height_m,
                "height_m ({height_m}) must be below the antenna, which is at {own_m:.1} m at pulse {pulse}"
            );
            Ok(Attitude { time_s: task.track.sent_s(pulse), shift_m, angles_rad: DVec3::ZERO })
        };
        let mut places = (0..count).map(place).collect::<Result<Vec<_>>>()?;
        if let [only] = places[..] {
            places.push(Attitude { time_s: only.time_s + 1.0, ..only });
        }
        let point = Target::point(DVec3::ZERO, rcs_m2);
        point.check(&task.classes)?;
        let motion = RigidMotion { pivot: DVec3::ZERO, law: Law::Table(places.into()), middle: DVec3::ZERO };
        Traits::moving(motion).add_source(HeldRows { targets: vec![point], velocities: Vec::new() }, draft)
    }
}
