//! Finds how a GeoTIFF's stored values become heights in metres.
//!
//! A file may give its unit for the band, or in its GeoKeys, or not at all. The band's is about the very values,
//! and so comes first.

use super::crs::{GeoKeys, Vertical, VerticalDatum, map_unit_m, plainly_stated_unit_m};
use super::tags::Tags;
use crate::Result;
use crate::files::table::units::{self, FOOT_M, SURVEY_FOOT_M};

/// A height is `stored * scale + offset` units.
pub(super) struct Heights {
    pub scale: f64,
    pub offset: f64,
    /// The metres in a unit. It is negative for depths.
    pub unit_m: f64,
    pub datum: VerticalDatum,
    pub warning: Option<String>,
    /// Whether release 0.1.0 found another unit.
    pub is_corrected: bool,
}

impl Heights {
    /// Values that stay as they are stored.
    pub const STORED: Self = Self {
        scale: 1.0,
        offset: 0.0,
        unit_m: 1.0,
        datum: VerticalDatum::Unstated,
        warning: None,
        is_corrected: false,
    };

    /// `given_m` is the unit that the task gives.
    pub fn of(tags: Tags, keys: &GeoKeys, given_m: Option<f64>) -> Result<Self> {
        let Vertical { datum, unit_m: keys_m, is_depth } = Vertical::of(keys)?;
        let band = band_unit(tags);
        let band_m = band.and_then(units::length_m);
        let is_foot = |unit_m: &f64| [FOOT_M, SURVEY_FOOT_M].contains(unit_m);
        let (unit_m, doubt) = match (band_m, keys_m, map_unit_m(keys).filter(is_foot)) {
            // `ft` may well stand for the survey foot.
            (Some(band_m), Some(keys_m), _) if (band_m / keys_m - 1.0).abs() < 1e-4 => (keys_m, None),
            (Some(band_m), Some(keys_m), _) if keys_m != 1.0 => (
                band_m,
                Some(format!("its vertical system has a unit of {keys_m:.4} m, and its band another")),
            ),
            (Some(unit_m), ..) => (unit_m, None),
            (None, keys_m, foot_m) => {
                let unknown = band.map(|name| format!("its band's unit, `{name:.40}`, is not known"));
                let unstated = foot_m.filter(|_| keys_m.is_none());
                let as_map = unstated.map(|_| "its map is in feet, and its heights have no unit".into());
                (keys_m.or(foot_m).unwrap_or(1.0), unknown.or(as_map))
            }
        };
        let unit_m = if is_depth { -unit_m } else { unit_m };
        let warning = doubt.filter(|_| given_m.is_none()).map(|doubt| {
            format!("{doubt}, so a unit of height is taken as {unit_m:.4} m; `height_unit_m` sets it")
        });
        let is_corrected = given_m.is_none()
            && unit_m != plainly_stated_unit_m(keys).or(band_m.filter(is_foot)).unwrap_or(1.0);

        // For a file with a vertical datum, GDAL puts the scale and offset in the third axis of the transform.
        let (scale, offset) =
            tags.third_axis().filter(|_| datum != VerticalDatum::Unstated).unwrap_or((1.0, 0.0));
        let unit_m = given_m.unwrap_or(unit_m);
        Ok(Self { scale, offset, unit_m, datum, warning, is_corrected }.scaled_by_band(tags))
    }

    /// Lengths that are not heights. They are in the band's unit or else in metres, whatever the map's unit is.
    pub fn of_lengths(tags: Tags) -> Self {
        let band = band_unit(tags);
        let unit_m = band.and_then(units::length_m);
        let warning = band.filter(|_| unit_m.is_none()).map(|name| {
            format!("its band's unit, `{name:.40}`, is not a known length, so its values are taken as metres")
        });
        Self { unit_m: unit_m.unwrap_or(1.0), warning, ..Self::STORED }.scaled_by_band(tags)
    }

    /// The same with the band's own scale and offset, where it has them.
    pub fn scaled_by_band(self, tags: Tags) -> Self {
        let number =
            |role, default| tags.band_item(role).and_then(|text| text.trim().parse().ok()).unwrap_or(default);
        Self { scale: number("scale", self.scale), offset: number("offset", self.offset), ..self }
    }
}

/// The name of the unit that the band gives.
pub(super) fn band_unit(tags: Tags<'_>) -> Option<&str> {
    tags.band_item("unittype").map(str::trim).filter(|name| !name.is_empty())
}
