//! Finds the coordinate reference system (CRS) of a GeoTIFF from its GeoKeys. The systems that are read are
//! longitude and latitude, and UTM, on WGS 84, NAD83 or ETRS89.
//!
//! The three datums lie within about two metres of each other, and are taken as one. The numbers of the
//! keys are those of the OGC GeoTIFF standard, and their values are codes of the EPSG registry.
//! `tests/peers/check_gdal.py` checks this reading against GDAL and PROJ.

use crate::files::table::units::{FOOT_M, SURVEY_FOOT_M};
use crate::{Error, Result};
use glam::DVec2;
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;
use std::collections::BTreeMap;

/// A file's GeoKeys that hold a number, and those that hold text.
#[derive(Default)]
pub(super) struct GeoKeys {
    pub codes: BTreeMap<u16, u16>,
    pub texts: BTreeMap<u16, String>,
}

// The numbers of the GeoKeys that are read.
const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC_TYPE: u16 = 2048;
const GEOGRAPHIC_CITATION: u16 = 2049;
const DATUM: u16 = 2050;
const PRIME_MERIDIAN: u16 = 2051;
const ANGULAR_UNIT: u16 = 2054;
const PROJECTED_TYPE: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const LINEAR_UNIT: u16 = 3076;
const VERTICAL_TYPE: u16 = 4096;
const VERTICAL_CITATION: u16 = 4097;
const VERTICAL_UNIT: u16 = 4099;

/// GeoTIFF's value for a key whose meaning has no EPSG code.
const USER_DEFINED: u16 = 32767;
/// EPSG's code for the metre. The foot is 9002, the US survey foot 9003, and the degree 9102 or 9122.
const METRE: u16 = 9001;

/// EPSG's codes for longitude and latitude on the three datums and their common realisations.
const GEOGRAPHIC: [u16; 11] = [4326, 4979, 9057, 9755, 4269, 4152, 4617, 4759, 6318, 4258, 4937];
/// EPSG's codes for the datums themselves: WGS 84, NAD83 and ETRS89.
const DATUMS: [u16; 3] = [6326, 6269, 6258];

/// Ranges of EPSG's codes for UTM systems. Each has its first code, its last code, and the zone of the
/// first, which is negative in the southern hemisphere.
const UTM: [(u16, u16, i32); 11] = [
    (32601, 32660, 1),  // WGS 84
    (32701, 32760, -1), // WGS 84
    (26901, 26923, 1),  // NAD83
    (9712, 9712, 24),   // NAD83
    (3372, 3373, 59),   // NAD83
    (3740, 3749, 10),   // NAD83(HARN)
    (3708, 3726, 1),    // NAD83(NSRS2007)
    (6328, 6329, 59),   // NAD83(2011)
    (6330, 6348, 1),    // NAD83(2011)
    (25828, 25838, 28), // ETRS89
    (3040, 3049, 28),   // ETRS89, northing first
];

/// The same for the projections alone, which a file may pair with a datum.
const UTM_PROJECTIONS: [(u16, u16, i32); 2] = [(16001, 16060, 1), (16101, 16160, -1)];

/// The UTM zone of a code, if it lies in one of the ranges.
fn zone(code: u16, ranges: &[(u16, u16, i32)]) -> Option<i32> {
    let (first, _, zone) = ranges.iter().find(|(first, last, _)| (first..=last).contains(&&code))?;
    Some(zone + zone.signum() * i32::from(code - first))
}

impl GeoKeys {
    /// The value of a key, unless it is absent, undefined (0) or user-defined.
    fn code(&self, key: u16) -> Option<u16> {
        self.codes.get(&key).copied().filter(|&code| code != 0 && code != USER_DEFINED)
    }

    /// Whether the file's transform gives the centres of pixels, and not their corners.
    pub fn pixel_is_point(&self) -> bool {
        self.code(RASTER_TYPE) == Some(2)
    }

    /// Whether the datum is one of the three, with longitude counted from Greenwich (EPSG 8901).
    fn has_known_datum(&self) -> bool {
        match self.code(GEOGRAPHIC_TYPE) {
            Some(code) => GEOGRAPHIC.contains(&code),
            None => {
                self.code(DATUM).is_some_and(|datum| DATUMS.contains(&datum))
                    && self.code(PRIME_MERIDIAN).is_none_or(|meridian| meridian == 8901)
            }
        }
    }

    /// The system of the file's coordinates. If it is not supported, the error is its name.
    pub fn crs(&self) -> std::result::Result<Crs, String> {
        // ArcGIS may leave the model undefined, and give the system as well-known text.
        let esri =
            self.texts.get(&PROJECTED_CITATION).and_then(|text| text.strip_prefix("ESRI PE String = "));
        let geographic =
            self.code(MODEL_TYPE) == Some(2) || esri.is_some_and(|text| text.starts_with("GEOGCS"));
        let (code, citation) = if geographic {
            let degrees = self.code(ANGULAR_UNIT).is_none_or(|unit| unit == 9102 || unit == 9122);
            if self.has_known_datum() && degrees {
                return Ok(Crs::Geographic);
            }
            (self.code(GEOGRAPHIC_TYPE), GEOGRAPHIC_CITATION)
        } else {
            let zone = match (self.code(PROJECTED_TYPE), self.code(PROJECTION)) {
                (Some(code), _) => zone(code, &UTM),
                (None, Some(code)) if self.has_known_datum() => zone(code, &UTM_PROJECTIONS),
                _ => None,
            };
            let metres = self.codes.get(&LINEAR_UNIT).is_none_or(|&unit| unit == METRE);
            if let Some(crs) = zone.filter(|_| metres).and_then(Crs::utm) {
                return Ok(crs);
            }
            (self.code(PROJECTED_TYPE), PROJECTED_CITATION)
        };
        let name = [citation, CITATION].iter().find_map(|key| self.texts.get(key));
        let name = esri.and_then(|text| text.split('"').nth(1)).or(name.map(String::as_str));
        Err(match (name, code) {
            (Some(name), Some(code)) => format!("{name} (EPSG:{code})"),
            (None, Some(code)) => format!("EPSG:{code}"),
            (Some(name), None) => format!("user-defined ({name})"),
            (None, None) => "user-defined".into(),
        })
    }

    /// What the file says that its heights are measured from.
    pub fn vertical_datum(&self) -> VerticalDatum {
        let named = |name: &str| VerticalDatum::Geoid(name.into());
        match self.codes.get(&VERTICAL_TYPE) {
            None if matches!(self.code(GEOGRAPHIC_TYPE), Some(4979 | 4937)) => VerticalDatum::Ellipsoid,
            None | Some(0) => VerticalDatum::Unstated,
            // GeoTIFF 1.0 numbers the ellipsoids from 5001, and 1.1 gives the 3D system's code.
            Some(5001..=5033 | 4979 | 4937 | 6319) => VerticalDatum::Ellipsoid,
            Some(5773) => named("EGM96"),
            Some(3855) => named("EGM2008"),
            Some(5703 | 6360 | 8228) => named("NAVD88"),
            Some(&USER_DEFINED) => named(self.texts.get(&VERTICAL_CITATION).map_or("a local datum", |s| s)),
            Some(code) => named(&format!("EPSG:{code}")),
        }
    }

    /// The metres in a unit of height, if the keys say.
    pub fn vertical_unit_m(&self) -> Option<f64> {
        match (self.code(VERTICAL_UNIT), self.code(VERTICAL_TYPE)) {
            (Some(METRE), _) => Some(1.0),
            (Some(9002), _) | (None, Some(8228)) => Some(FOOT_M),
            (Some(9003), _) | (None, Some(6360)) => Some(SURVEY_FOOT_M),
            _ => None,
        }
    }
}

/// What a file's heights are measured from.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum VerticalDatum {
    Unstated,
    Ellipsoid,
    /// A geoid or a sea level, by name.
    Geoid(String),
}

/// A system of map coordinates. Longitude and latitude are in degrees, in that order.
pub(super) enum Crs {
    Geographic,
    Utm { geographic: Box<Proj>, projected: Box<Proj> },
}

impl Crs {
    fn utm(zone: i32) -> Option<Self> {
        let south = if zone < 0 { "+south" } else { "" };
        let projected = format!("+proj=utm +zone={} {south} +datum=WGS84", zone.abs());
        Some(Self::Utm {
            geographic: Proj::from_proj_string("+proj=longlat +datum=WGS84").ok()?.into(),
            projected: Proj::from_proj_string(&projected).ok()?.into(),
        })
    }

    pub fn project(&self, lon_lat: DVec2) -> Result<DVec2> {
        let Self::Utm { geographic, projected } = self else { return Ok(lon_lat) };
        let point = transform_xy(geographic, projected, lon_lat.x.to_radians(), lon_lat.y.to_radians());
        point.map(DVec2::from).map_err(|_| {
            Error::Input(format!("longitude {:.3} is far outside the file's UTM zone", lon_lat.x))
        })
    }

    pub fn unproject(&self, point: DVec2) -> Result<DVec2> {
        let Self::Utm { geographic, projected } = self else { return Ok(point) };
        let lon_lat = transform_xy(projected, geographic, point.x, point.y);
        lon_lat
            .map(|(lon, lat)| DVec2::new(lon.to_degrees(), lat.to_degrees()))
            .map_err(|_| Error::Input(format!("{point} is not a place in the file's UTM zone")))
    }
}
