//! Condensation and mould on an inner surface.

use super::figures::Moisture;

/// That of the inside's air, unless the scene gives another.
const HUMIDITY: f64 = 0.5;
/// ISO 13788 takes mould to grow on a surface whose humidity stays above this.
const MOULD_HUMIDITY: f64 = 0.8;
/// The temperatures of air for which there are figures.
const ROOMS: std::ops::RangeInclusive<f64> = -40.0..=60.0;

/// The constants a and b of ISO 13788's saturation pressure, 610.5 Pa exp(a t / (b + t)), over water or over ice.
fn magnus(is_ice: bool) -> (f64, f64) {
    if is_ice { (21.875, 265.5) } else { (17.269, 237.3) }
}

/// The saturation pressure at a temperature, over that at 0 degrees.
fn pressure(degrees: f64) -> f64 {
    let (a, b) = magnus(degrees < 0.0);
    (a * degrees / (b + degrees)).exp()
}

/// The temperature at which that is reached.
fn saturated_at(pressure: f64) -> f64 {
    let (a, b) = magnus(pressure < 1.0);
    b * pressure.ln() / (a - pressure.ln())
}

impl Moisture {
    pub(super) fn new(inside: f64, humidity: Option<f64>, lowest_surface: f64) -> Option<Self> {
        let humidity = humidity.unwrap_or(HUMIDITY);
        let vapour = humidity * pressure(inside);
        ROOMS.contains(&inside).then(|| Self {
            humidity,
            dew_point: saturated_at(vapour),
            mould_point: saturated_at(vapour / MOULD_HUMIDITY),
            surface_humidity: vapour / pressure(lowest_surface.max(-200.0)),
        })
    }

    /// What becomes of the coldest inner surface.
    pub(super) fn verdict(&self) -> &'static str {
        match self.surface_humidity {
            1.0.. => "it condenses",
            MOULD_HUMIDITY.. => "mould may grow",
            _ => "it stays under 80%",
        }
    }
}
