//! Turns state vectors from axes that are fixed to the stars into Earth-fixed ones, and recognises vectors
//! that should have been turned.
//!
//! Precession, nutation and sidereal time are the IAU's models, from the `sofars` crate, which derives from the
//! IAU's SOFA library. What only measurement can give is left out: UT1 is taken as UTC, and the pole as still.

use super::ephemeris::{Ephemeris, StateVector};
use super::path::Path;
use super::time::{Instant, Scale};
use crate::rfpc::earth::Frame;
use glam::{DMat3, DVec3};
use sofars::{erst, pnp};

/// The Earth's spin in rad/s and its GM in m^3/s^2, which are defining parameters of WGS 84.
pub(super) const SPIN: DVec3 = DVec3::new(0.0, 0.0, 7.292_115e-5);
pub(super) const GM: f64 = 3.986_004_418e14;

/// Leap seconds keep UT1 within 0.9 s of UTC, and the pole has stayed within 0.7 arcseconds of its place.
const MAX_TURN_RAD: f64 = 0.9 * SPIN.z + 3.4e-6;

/// Earth-centred axes that do not turn with the Earth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Inertial {
    /// EME2000 or the GCRF. They differ by 0.02 arcseconds.
    J2000,
    /// The true equator and the mean equinox of the date, in which SGP4 works.
    Teme,
    /// The true equator and equinox of the date.
    TrueOfDate,
}

impl Inertial {
    /// The same vector in Earth-fixed axes, given its date.
    pub fn to_earth_fixed(self, vector: StateVector, instant: Instant) -> StateVector {
        let ([day, part], [tt_day, tt_part]) =
            (instant.julian_date(Scale::Utc), instant.julian_date(Scale::TT));
        let turn = match self {
            Self::J2000 => {
                DMat3::from_cols_array_2d(&pnp::c2t00b(tt_day, tt_part, day, part, 0.0, 0.0)).transpose()
            }
            Self::Teme => DMat3::from_rotation_z(-erst::gmst82(day, part)),
            Self::TrueOfDate => DMat3::from_rotation_z(-erst::gst00b(day, part)),
        };
        let position = turn * vector.position;
        let velocity = vector.velocity.map(|velocity| turn * velocity - SPIN.cross(position));
        StateVector { position, velocity, ..vector }
    }
}

/// How far [`Inertial::to_earth_fixed`] may misplace a platform that is this far from the Earth's centre.
pub(super) fn misplacement_m(radius_m: f64) -> f64 {
    MAX_TURN_RAD * radius_m
}

/// Whether a path that is said to be Earth-fixed falls freely as an inertial one would.
///
/// On the turning Earth a satellite also has the Coriolis and centrifugal accelerations, of about 1 m/s^2. Each
/// of some times has a vote, unless those two nearly cancel there.
pub(super) fn lacks_the_earths_spin(path: &Ephemeris, frame: &Frame) -> bool {
    const VOTES: u32 = 16;
    /// The Earth's flattening adds up to 0.03 m/s^2 to a point mass's pull, and this is twice that.
    const DECISIVE: f64 = 0.06;
    const STEP_S: f64 = 0.01;
    let [first_s, last_s] = path.interval_s();
    let vote = |i: u32| {
        let time_s = first_s + (last_s - first_s) * (f64::from(i) + 0.37) / f64::from(VOTES);
        let [now, next] = [time_s, time_s + STEP_S].map(|time_s| path.at(time_s));
        let (position, velocity) = (frame.to_ecef(now.position), frame.axes() * now.velocity);
        let acceleration = frame.axes() * (next.velocity - now.velocity) / STEP_S;
        let gravity = -GM * position / position.length().powi(3);
        let apparent = (2.0 * SPIN.cross(velocity) + SPIN.cross(SPIN.cross(position))).length();
        (apparent > DECISIVE).then(|| acceleration.distance(gravity) < apparent / 2.0)
    };
    let votes: Vec<_> = (0..VOTES).filter_map(vote).collect();
    2 * votes.iter().filter(|&&is_inertial| is_inertial).count() > votes.len()
}
