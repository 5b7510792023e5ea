//! Where a SICD's pixels lie.
//!
//! The grid is the slant plane through the scene centre point (SCP). Its coordinate x runs down the rows, along the
//! line of sight at the SCP's centre of aperture, and y along the columns. By the standard (SICD Volume 3), a pixel
//! stands for all the points that have its range and its range rate at its own centre of aperture. They form a circle
//! about the antenna's velocity, which is called the pixel's contour.
//!
//! From a straight track all those points have one echo. From a curved one they do not, so a pixel is focused where its
//! contour meets the ground, which is taken as level with the SCP.

use super::flight::Flight;
use super::polynomial::Path;
use crate::rfpc::earth::{Frame, Geodetic};
use crate::rfpc::output::nga::collection::State;
use crate::rfpc::output::nga::platform::Platform;
use crate::rfpc::output::nga::sheet::Sheet;
use glam::{DVec2, DVec3};

/// The rounds of a search for a point on a contour. Each leaves a hundredth of the error or less, as the contour
/// hardly depends on the time, nor the vertical on the place.
pub const ROUNDS: usize = 3;

/// The image's coordinates, in the task's axes.
#[derive(Clone)]
pub struct Plane {
    pub scp: DVec3,
    /// The unit vectors of x and y.
    pub axes: [DVec3; 2],
    /// Each pixel's centre of aperture.
    pub centre_s: Sheet,
    arp: Path,
    pub velocity: Path,
}

impl Plane {
    /// The plane in which every pixel has, so far, the SCP's centre of aperture. The antenna at that time comes with it.
    pub fn new(flight: &Flight, frame: &Frame, scp: DVec3, time_s: f64) -> (Self, Platform) {
        let (arp, velocity, scene) =
            (flight.arp.clone(), flight.arp.derivative(), Frame::new(frame.geodetic(scp)));
        let state = State {
            time_s,
            position: frame.to_ecef(arp.at(time_s)),
            velocity: frame.axes() * velocity.at(time_s),
        };
        let platform = Platform::over(&scene, frame.to_ecef(scp), state);
        let axes = [-platform.to_antenna, platform.to_antenna.cross(platform.slant_normal())]
            .map(|axis| frame.axes().transpose() * (scene.axes() * axis));
        (Self { scp, axes, centre_s: Sheet::constant(time_s), arp, velocity }, platform)
    }

    /// The point of the slant plane that has these coordinates.
    fn point(&self, place: DVec2) -> DVec3 {
        self.scp + self.axes[0] * place.x + self.axes[1] * place.y
    }

    /// Where the contour through a point meets the plane through `origin`, on the same side of the track. One that is too
    /// small to reach the plane gives its nearest point.
    #[inline]
    fn along_contour(&self, point: DVec3, time_s: f64, origin: DVec3, normal: DVec3) -> DVec3 {
        let forward = self.velocity.at(time_s).normalize();
        let radial = (point - self.arp.at(time_s)).reject_from_normalized(forward);
        let (centre, radius_m) = (point - radial, radial.length());
        let (up, steepness) = normal.reject_from_normalized(forward).normalize_and_length();
        let (rise_m, sideways) =
            (((origin - centre).dot(normal) / steepness).max(-radius_m).min(radius_m), forward.cross(up));
        centre
            + up * rise_m
            + sideways * ((radius_m - rise_m) * (radius_m + rise_m)).sqrt().copysign(radial.dot(sideways))
    }

    /// Where a pixel would be focused if it had this centre of aperture.
    #[inline]
    pub fn ground_at(&self, place: DVec2, time_s: f64) -> DVec3 {
        self.along_contour(self.point(place), time_s, self.scp, DVec3::Z)
    }

    /// Where a pixel is focused.
    #[inline]
    pub fn ground(&self, place: DVec2) -> DVec3 {
        self.ground_at(place, self.centre_s.at(place))
    }

    /// The coordinates at which any point appears, from a guess at its centre of aperture.
    pub fn place_at(&self, point: DVec3, time_s: f64) -> DVec2 {
        let within = self.along_contour(point, time_s, self.scp, self.axes[0].cross(self.axes[1]));
        self.axes.map(|axis| axis.dot(within - self.scp)).into()
    }

    /// The same, made to agree with the plane's own centre of aperture there.
    pub fn place(&self, point: DVec3, guess_s: f64) -> DVec2 {
        (0..ROUNDS)
            .fold(self.place_at(point, guess_s), |place, _| self.place_at(point, self.centre_s.at(place)))
    }

    /// Whether two points lie on the same side of the track, each at its own time.
    pub fn are_on_one_side(&self, points: [(DVec3, f64); 2]) -> bool {
        let left_m =
            |(point, time_s)| DVec3::Z.cross(self.velocity.at(time_s)).dot(point - self.arp.at(time_s));
        points.map(left_m).iter().product::<f64>() > 0.0
    }

    /// Where a pixel's contour has the SCP's height above the ellipsoid.
    pub fn geodetic(&self, place: DVec2, frame: &Frame) -> Geodetic {
        let height_m = frame.geodetic(self.scp).height_m;
        let nearer = |guess: DVec3, _| {
            let origin = frame.local(Geodetic { height_m, ..frame.geodetic(guess) });
            self.along_contour(self.point(place), self.centre_s.at(place), origin, frame.up_at(guess))
        };
        frame.geodetic((0..ROUNDS).fold(self.scp, nearer))
    }
}
