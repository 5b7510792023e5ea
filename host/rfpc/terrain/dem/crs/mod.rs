//! Finds the coordinate reference system (CRS) of a GeoTIFF from its GeoKeys, and converts between it and WGS 84
//! with the `proj4rs` crate. `tests/peers/check_systems.py` checks this against PROJ.

mod datum;
mod epsg;
pub(crate) mod keys;
mod projection;
mod vertical;

pub(super) use keys::GeoKeys;
pub(crate) use vertical::VerticalDatum;
pub(super) use vertical::{Vertical, plainly_stated_unit_m};

use crate::files::table::units;
use crate::rfpc::earth::Frame;
use crate::rfpc::terrain::chart;
use crate::{Error, Result};
use datum::Datum;
use glam::DVec2;
use keys::*;
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;
use std::sync::Arc;

/// A system of map coordinates. Longitude and latitude are in that order, as are easting and northing.
#[derive(Clone, Default)]
pub(super) struct Crs {
    /// WGS 84 and this system, unless they are one.
    pair: Option<Arc<[Proj; 2]>>,
    unit: Unit,
    datum: Option<Datum>,
    /// With this, the coordinates are the terrain's own about this origin.
    chart: Option<Frame>,
}

/// The size of a system's unit.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Degrees(f64),
    Metres(f64),
}

impl Default for Unit {
    fn default() -> Self {
        Self::Degrees(1.0)
    }
}

impl Crs {
    /// The system of a file's coordinates. If it is not supported, the error is its name.
    pub fn of(keys: &GeoKeys) -> std::result::Result<Self, String> {
        let (parts, code, citation) = match keys.is_geographic() {
            true => (geographic(keys), GEOGRAPHIC_TYPE, GEOGRAPHIC_CITATION),
            false => (projected(keys), PROJECTED_TYPE, PROJECTED_CITATION),
        };
        parts.and_then(|(terms, datum, unit)| Self::new(&terms, &datum, unit)).ok_or_else(|| {
            let name = [citation, CITATION].iter().find_map(|key| keys.texts.get(key));
            let name = keys.esri_text().and_then(|text| text.split('"').nth(1)).or(name.map(String::as_str));
            match (name, keys.code(code)) {
                (Some(name), Some(code)) => format!("{name} (EPSG:{code})"),
                (None, Some(code)) => format!("EPSG:{code}"),
                (Some(name), None) => format!("user-defined ({name})"),
                (None, None) => "user-defined".into(),
            }
        })
    }

    fn new(terms: &str, datum: &Datum, unit: Unit) -> Option<Self> {
        let (Unit::Degrees(size) | Unit::Metres(size)) = unit;
        let is_plain = unit == Unit::default() && datum.is_wgs84() && datum.has_greenwich();
        // A sphere of its own would move Web Mercator's latitudes, if the datum were there too.
        let datum_terms =
            if terms.contains(projection::WEB_MERCATOR) { String::new() } else { datum.terms() };
        let [wgs84, own] =
            ["+proj=longlat +datum=WGS84", &format!("{terms} {datum_terms}")].map(Proj::from_proj_string);
        let pair = Arc::new([wgs84.ok()?, own.ok()?]);
        (size > 0.0).then(|| Self {
            pair: (!is_plain).then_some(pair),
            unit,
            datum: Some(datum.clone()),
            chart: None,
        })
    }

    /// The map coordinates of [`chart`].
    pub fn of_chart(frame: Frame) -> Self {
        Self { unit: Unit::Metres(1.0), chart: Some(frame), ..Self::default() }
    }

    /// What a user should know of its datum, at this longitude.
    pub fn warning(&self, lon_deg: f64) -> Option<String> {
        self.datum.as_ref()?.warning(lon_deg)
    }

    pub fn is_geographic(&self) -> bool {
        matches!(self.unit, Unit::Degrees(_))
    }

    /// The coordinates of a WGS 84 longitude and latitude in degrees.
    pub fn project(&self, lon_lat: DVec2) -> Result<DVec2> {
        if let Some(frame) = &self.chart {
            return Ok(chart::position(frame, lon_lat, frame.origin().height_m).truncate());
        }
        let Some([wgs84, own]) = self.pair.as_deref() else { return Ok(lon_lat) };
        let point = transform_xy(wgs84, own, lon_lat.x.to_radians(), lon_lat.y.to_radians()).map(DVec2::from);
        let point = point.ok().filter(|point| point.is_finite()).ok_or_else(|| {
            let DVec2 { x: lon, y: lat } = lon_lat;
            Error::Input(format!(
                "latitude {lat:.3}, longitude {lon:.3} is far outside the file's projection"
            ))
        })?;
        Ok(match self.unit {
            Unit::Degrees(size) => in_degrees(point, lon_lat.x) / size,
            Unit::Metres(size) => point / size,
        })
    }

    pub fn unproject(&self, point: DVec2) -> Result<DVec2> {
        if let Some(frame) = &self.chart {
            return Ok(chart::lon_lat(frame, point));
        }
        let Some([wgs84, own]) = self.pair.as_deref() else { return Ok(point) };
        let (plain, near_lon_deg) = match self.unit {
            Unit::Degrees(size) => ((point * size).map(f64::to_radians), Some(point.x * size)),
            Unit::Metres(size) => (point * size, None),
        };
        let place = transform_xy(own, wgs84, plain.x, plain.y)
            .map(DVec2::from)
            .ok()
            .filter(|place| place.is_finite());
        let place =
            place.ok_or_else(|| Error::Input(format!("{point} is not a place in the file's projection")))?;
        Ok(in_degrees(place, near_lon_deg.unwrap_or(place.x.to_degrees())))
    }
}

/// Of the longitudes that are whole turns from one, the nearest to another.
pub(super) fn nearest_turn(lon_deg: f64, near_deg: f64) -> f64 {
    lon_deg + 360.0 * ((near_deg - lon_deg) / 360.0).round()
}

fn in_degrees(radians: DVec2, near_lon_deg: f64) -> DVec2 {
    DVec2::new(nearest_turn(radians.x.to_degrees(), near_lon_deg), radians.y.to_degrees())
}

/// The size of a listed system's unit.
fn listed_unit(system: &serde_json::Value) -> f64 {
    epsg::unit_size(&system["coordinate_system"]["axis"][0]["unit"])
}

/// The terms of a system's projection, its datum and its unit.
type Parts = Option<(String, Datum, Unit)>;

fn geographic(keys: &GeoKeys) -> Parts {
    Some(("+proj=longlat".into(), Datum::of_keys(keys)?, Unit::Degrees(angular_unit(keys)?)))
}

fn angular_unit(keys: &GeoKeys) -> Option<f64> {
    let listed =
        || keys.code(GEOGRAPHIC_TYPE).and_then(epsg::system).map_or(1.0, |system| listed_unit(&system));
    keys.code(ANGULAR_UNIT).map_or_else(|| Some(listed()), epsg::unit)
}

/// The metres in the unit of a projected system. One among the keys takes the place of the listed system's own,
/// as it does in GDAL.
pub(super) fn map_unit_m(keys: &GeoKeys) -> Option<f64> {
    match (keys.code(LINEAR_UNIT), keys.number(LINEAR_UNIT_SIZE), keys.code(PROJECTED_TYPE)) {
        _ if keys.is_geographic() => None,
        (Some(unit), ..) => epsg::unit(unit),
        (_, Some(size_m), _) => Some(size_m),
        (_, _, Some(code)) => {
            epsg::system(code).map(|system| listed_unit(&system)).or_else(|| withdrawn_unit_m(code))
        }
        _ => Some(1.0),
    }
}

fn withdrawn_unit_m(code: u16) -> Option<f64> {
    match epsg::proj_terms(code)?.into_iter().find(|(key, _)| ["units", "to_meter"].contains(key))? {
        ("units", name) => units::length_m(name),
        (_, metres) => metres.parse().ok(),
    }
}

fn projected(keys: &GeoKeys) -> Parts {
    let unit_m = map_unit_m(keys)?;
    // ArcGIS writes Web Mercator with the keys of a true Mercator, which lies up to 43 km away.
    let is_web = keys.esri_text().is_some_and(|text| text.contains("Mercator_Auxiliary_Sphere"));
    let (terms, datum) = match (keys.code(PROJECTED_TYPE).or(is_web.then_some(3857)), keys.code(PROJECTION)) {
        (Some(code), _) => match epsg::system(code) {
            Some(system) => (projection::of_system(&system), Datum::of_system(&system["base_crs"])),
            None => (projection::withdrawn(code), Datum::withdrawn(code)),
        },
        (_, Some(code)) => {
            (projection::of_conversion(&epsg::find(&["/conversion"], code)?.1), Datum::of_keys(keys))
        }
        // Writers disagree on whether a projection's angles are in the file's unit or in degrees.
        _ => (
            projection::of_keys(keys, unit_m).filter(|_| angular_unit(keys) == Some(1.0)),
            Datum::of_keys(keys),
        ),
    };
    Some((terms?, datum?, Unit::Metres(unit_m)))
}
