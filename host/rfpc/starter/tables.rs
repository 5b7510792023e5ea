//! The starters' made-up tables.

use super::raster::CENTRE;
use glam::{DVec2, DVec3};
use std::fmt::Write;

/// The Earth's gravitational constant and its rate of rotation, as WGS 84 defines them.
const EARTH_GM_M3_PER_S2: f64 = 3.986_004_418e14;
const EARTH_RAD_PER_S: f64 = 7.292_115e-5;

/// Two minutes of a circular orbit, 700 km high, that passes 450 km to the west of the island and heads
/// roughly north. Those figures are chosen to resemble a radar satellite's.
///
/// A circular orbit of radius r turns at sqrt(GM / r^3) in inertial axes. Each position is then turned back
/// by the Earth's rotation since the middle time, which makes it Earth-fixed.
pub(super) fn state_vectors() -> String {
    let centre = CENTRE.to_ecef();
    let (radius_m, up) = (centre.length() + 700e3, centre.normalize());
    let forward = DVec3::Z.reject_from(up).normalize().rotate_axis(up, 10_f64.to_radians());
    let abeam = up.rotate_axis(forward, -450e3 / centre.length());
    let rad_per_s = (EARTH_GM_M3_PER_S2 / radius_m.powi(3)).sqrt();
    let mut table = String::from("time,x,y,z\n");
    for second in (0..=120).step_by(10) {
        let time_s = f64::from(second - 60);
        let (sin, cos) = (rad_per_s * time_s).sin_cos();
        let DVec3 { x, y, z } =
            (radius_m * (abeam * cos + forward * sin)).rotate_z(-EARTH_RAD_PER_S * time_s);
        let _ = writeln!(table, "2025-06-01T19:{:02}:{:02}Z,{x:.6},{y:.6},{z:.6}", second / 60, second % 60);
    }
    table
}

/// Point targets about 0.8 m apart on the outline of an airliner, 36 m long, whose nose is to the north. The
/// corners of its right half were chosen by eye.
pub(super) fn airliner() -> String {
    let nose_and_wing = [[0.0, 18.0], [2.0, 14.0], [2.0, 5.0], [17.0, -4.0], [17.0, -6.0], [2.0, -2.0]];
    let tail = [[1.5, -12.0], [6.5, -16.0], [6.5, -18.0], [0.0, -16.5]];
    let right: Vec<_> = nose_and_wing.into_iter().chain(tail).map(DVec2::from).collect();
    let outline: Vec<_> =
        right.iter().copied().chain(right.iter().rev().map(|corner| corner.with_x(-corner.x))).collect();
    let mut table = String::from("x,y,z,rcs_m2\n");
    for side in outline.windows(2) {
        let count = (side[0].distance(side[1]) / 0.8).round() as u32;
        for i in 0..count {
            let DVec2 { x, y } = side[0].lerp(side[1], f64::from(i) / f64::from(count));
            let _ = writeln!(table, "{x:.3},{y:.3},0,1");
        }
    }
    table
}
