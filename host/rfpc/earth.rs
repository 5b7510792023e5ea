//! WGS 84 positions, and the east-north-up frame that a task's x, y and z are in.
//!
//! A place at the height h above the ellipsoid has the Earth-centred, Earth-fixed (ECEF) position
//!
//! ```text
//! X = (N + h) cos(lat) cos(lon)
//! Y = (N + h) cos(lat) sin(lon)
//! Z = (N (1 - e^2) + h) sin(lat)
//! N = a / sqrt(1 - e^2 sin^2(lat)),    e^2 = f (2 - f)
//! ```
//!
//! Here a is the equatorial radius, f the flattening and e the eccentricity. a and f are defining
//! parameters of the World Geodetic System 1984 (NIMA TR8350.2, chapter 3).
//!
//! For the inverse, the same equations give tan(lat) = (Z + e^2 N sin(lat)) / p, where p is the distance
//! from the polar axis. That is solved by iteration, and then h = p cos(lat) + Z sin(lat) - a^2 / N, which
//! also holds at the poles.

use crate::Result;
use crate::error::require;
use glam::{DMat3, DVec2, DVec3};

pub(crate) const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
const ECCENTRICITY_SQUARED: f64 = FLATTENING * (2.0 - FLATTENING);

/// A WGS 84 position.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Geodetic {
    /// Latitude, positive to the north.
    pub lat_deg: f64,
    /// Longitude, positive to the east.
    pub lon_deg: f64,
    /// Height above the ellipsoid.
    #[serde(default)]
    pub height_m: f64,
}

/// N: the distance along the normal from the ellipsoid to the polar axis.
fn normal_radius_m(sin_lat: f64) -> f64 {
    EQUATOR_RADIUS_M / (1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat).sqrt()
}

impl Geodetic {
    pub fn check(&self) -> Result<()> {
        let Self { lat_deg, lon_deg, height_m } = *self;
        require!(lat_deg.abs() <= 90.0, "lat_deg ({lat_deg}) must be from -90 to 90");
        require!((-180.0..=360.0).contains(&lon_deg), "lon_deg ({lon_deg}) must be from -180 to 360");
        require!(height_m.abs() <= 1e5, "height_m ({height_m}) must be within 100 km of the ellipsoid");
        Ok(())
    }

    /// The ellipsoid's unit normal, in Earth-fixed axes.
    pub fn up(self) -> DVec3 {
        let (sin_lat, cos_lat) = self.lat_deg.to_radians().sin_cos();
        let (sin_lon, cos_lon) = self.lon_deg.to_radians().sin_cos();
        DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
    }

    /// Earth-centred, Earth-fixed coordinates in metres.
    pub fn to_ecef(self) -> DVec3 {
        let up = self.up();
        let radius = normal_radius_m(up.z);
        up * (radius + self.height_m) - DVec3::Z * (ECCENTRICITY_SQUARED * radius * up.z)
    }

    pub fn from_ecef(ecef: DVec3) -> Self {
        let from_axis = ecef.x.hypot(ecef.y);
        let mut lat = ecef.z.atan2(from_axis * (1.0 - ECCENTRICITY_SQUARED));
        // The first guess is exact on the ellipsoid, and within 0.004 rad above it. Each round divides the
        // error by about 1 / e^2 = 150, so six rounds reach the precision of f64.
        for _ in 0..6 {
            lat = (ecef.z + ECCENTRICITY_SQUARED * normal_radius_m(lat.sin()) * lat.sin()).atan2(from_axis);
        }
        let (sin, cos) = lat.sin_cos();
        Self {
            lat_deg: lat.to_degrees(),
            lon_deg: ecef.y.atan2(ecef.x).to_degrees(),
            height_m: from_axis * cos + ecef.z * sin - EQUATOR_RADIUS_M.powi(2) / normal_radius_m(sin),
        }
    }
}

/// Cartesian axes that point east, north and up at one place, and turn with the Earth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    origin: Geodetic,
    origin_ecef: DVec3,
    axes: DMat3,
}

impl Frame {
    pub fn new(origin: Geodetic) -> Self {
        let (sin_lon, cos_lon) = origin.lon_deg.to_radians().sin_cos();
        let (east, up) = (DVec3::new(-sin_lon, cos_lon, 0.0), origin.up());
        Self { origin, origin_ecef: origin.to_ecef(), axes: DMat3::from_cols(east, up.cross(east), up) }
    }

    pub fn origin(&self) -> Geodetic {
        self.origin
    }

    /// The matrix that turns a local direction into an Earth-fixed one. Its columns are east, north and up.
    pub fn axes(&self) -> DMat3 {
        self.axes
    }

    pub fn to_ecef(self, local: DVec3) -> DVec3 {
        self.origin_ecef + self.axes * local
    }

    pub fn to_local(self, ecef: DVec3) -> DVec3 {
        self.axes.transpose() * (ecef - self.origin_ecef)
    }

    pub fn local(&self, place: Geodetic) -> DVec3 {
        self.to_local(place.to_ecef())
    }

    /// The ellipsoid's unit normal through a point, in these axes.
    pub fn up_at(&self, local: DVec3) -> DVec3 {
        self.axes.transpose() * self.geodetic(local).up()
    }

    pub fn geodetic(&self, local: DVec3) -> Geodetic {
        Geodetic::from_ecef(self.to_ecef(local))
    }

    /// Where the line along z through some x and y meets the near side of the ellipsoid, and the unit normal there.
    pub fn ellipsoid_below(&self, place: DVec2) -> (DVec3, DVec3) {
        // In units of the ellipsoid's radii, the line start + z step meets the unit sphere.
        let radii = EQUATOR_RADIUS_M * DVec3::new(1.0, 1.0, 1.0 - FLATTENING);
        let (start, step) = (self.to_ecef(place.extend(0.0)) / radii, self.axes.z_axis / radii);
        let (along, excess) = (start.dot(step), start.length_squared() - 1.0);
        let z = -excess / (along + (along * along - step.length_squared() * excess).sqrt());
        (place.extend(z), self.axes.transpose() * ((start + step * z) / radii).normalize())
    }

    /// Where the line from the Earth's centre to a point crosses the ellipsoid whose axes are longer by a height, and
    /// the unit normal there. That surface has the same height everywhere, to 2 mm in a kilometre.
    pub fn onto_ellipsoid(&self, local: DVec3, height_m: f64) -> (DVec3, DVec3) {
        let radii = EQUATOR_RADIUS_M * DVec3::new(1.0, 1.0, 1.0 - FLATTENING) + height_m;
        let on_sphere = (self.to_ecef(local) / radii).normalize();
        (self.to_local(on_sphere * radii), self.axes.transpose() * (on_sphere / radii).normalize())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(lat_deg: f64, lon_deg: f64, height_m: f64) -> Geodetic {
        Geodetic { lat_deg, lon_deg, height_m }
    }

    #[test]
    fn the_axes_of_the_ellipsoid_have_their_published_lengths() {
        assert!(place(0.0, 90.0, 10.0).to_ecef().distance(DVec3::Y * 6_378_147.0) < 1e-6);
        assert!(place(-90.0, 0.0, 0.0).to_ecef().distance(DVec3::Z * -6_356_752.314_245) < 1e-6);
    }

    #[test]
    fn places_survive_the_round_trip_from_pole_to_pole_and_up_to_orbit() {
        let frame = Frame::new(place(41.9, 12.5, 60.0));
        for lat in [-90.0, -45.0, 0.0, 33.3, 89.9999, 90.0] {
            for height in [-400.0, 0.0, 7e5, 3.6e7] {
                let local = frame.local(place(lat, -120.0, height));
                let back = frame.geodetic(local);
                assert!((back.height_m - height).abs() < 1e-6 && frame.local(back).distance(local) < 1e-6);
            }
        }
    }

    #[test]
    fn x_is_east_y_north_and_z_up() {
        let frame = Frame::new(place(-33.0, 151.0, 5.0));
        let moved = [place(-33.0, 151.000_01, 5.0), place(-32.999_99, 151.0, 5.0), place(-33.0, 151.0, 6.0)];
        for (moved, axis) in moved.into_iter().zip(DVec3::AXES) {
            assert!(frame.local(moved).normalize().distance(axis) < 1e-6);
        }
    }
}
