//! A GeoTIFF's GeoKeys. Their numbers are those of the OGC GeoTIFF standard, and most of their values are codes
//! of the EPSG registry.

use std::collections::BTreeMap;

pub(crate) const MODEL_TYPE: u16 = 1024;
pub(crate) const RASTER_TYPE: u16 = 1025;
pub(crate) const CITATION: u16 = 1026;
pub(crate) const GEOGRAPHIC_TYPE: u16 = 2048;
pub(super) const GEOGRAPHIC_CITATION: u16 = 2049;
pub(super) const DATUM: u16 = 2050;
pub(super) const PRIME_MERIDIAN: u16 = 2051;
pub(crate) const ANGULAR_UNIT: u16 = 2054;
pub(super) const ELLIPSOID: u16 = 2056;
pub(super) const SEMI_MAJOR_AXIS: u16 = 2057;
pub(super) const SEMI_MINOR_AXIS: u16 = 2058;
pub(super) const INVERSE_FLATTENING: u16 = 2059;
pub(super) const PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
pub(super) const TO_WGS84: u16 = 2062;
pub(crate) const PROJECTED_TYPE: u16 = 3072;
pub(super) const PROJECTED_CITATION: u16 = 3073;
pub(crate) const PROJECTION: u16 = 3074;
pub(crate) const METHOD: u16 = 3075;
pub(crate) const LINEAR_UNIT: u16 = 3076;
pub(super) const LINEAR_UNIT_SIZE: u16 = 3077;
pub(super) const VERTICAL_TYPE: u16 = 4096;
pub(super) const VERTICAL_CITATION: u16 = 4097;
pub(super) const VERTICAL_UNIT: u16 = 4099;

/// GeoTIFF's value for a key whose meaning has no EPSG code.
pub(crate) const USER_DEFINED: u16 = 32767;

/// The keys that hold a code, those that hold numbers, and those that hold text.
#[derive(Default)]
pub(crate) struct GeoKeys {
    pub codes: BTreeMap<u16, u16>,
    pub numbers: BTreeMap<u16, Vec<f64>>,
    pub texts: BTreeMap<u16, String>,
}

impl GeoKeys {
    /// The value of a key, unless it is absent, undefined (0) or user-defined.
    pub fn code(&self, key: u16) -> Option<u16> {
        self.codes.get(&key).copied().filter(|&code| code != 0 && code != USER_DEFINED)
    }

    pub fn number(&self, key: u16) -> Option<f64> {
        self.numbers.get(&key)?.first().copied()
    }

    /// Whether the file's transform gives the centres of pixels, and not their corners.
    pub fn pixel_is_point(&self) -> bool {
        self.code(RASTER_TYPE) == Some(2)
    }

    /// The system as well-known text, which ArcGIS may give in place of the model's type.
    pub(super) fn esri_text(&self) -> Option<&str> {
        self.texts.get(&PROJECTED_CITATION)?.strip_prefix("ESRI PE String = ")
    }

    pub(super) fn is_geographic(&self) -> bool {
        self.code(MODEL_TYPE) == Some(2) || self.esri_text().is_some_and(|text| text.starts_with("GEOGCS"))
    }
}
