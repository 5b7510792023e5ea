//! What a GeoTIFF's keys say of its heights: what they are measured from, in which unit, and in which direction.

use super::epsg;
use super::keys::*;
use crate::{Error, Result};

/// The systems that the `epsg-utils` crate lacks, each with its like in metres and the code of its unit.
const DEPTHS_IN_FEET: [(u16, u16, u16); 4] =
    [(5614, 5789, 9002), (6358, 6357, 9003), (8051, 5715, 9002), (8053, 5715, 9003)];

/// What a file's heights are measured from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum VerticalDatum {
    Unstated,
    Ellipsoid,
    /// A geoid or a sea level, by name.
    Geoid(String),
}

pub(crate) struct Vertical {
    pub datum: VerticalDatum,
    /// The metres in its unit, if the keys say.
    pub unit_m: Option<f64>,
    /// Whether the values are depths, which count downwards.
    pub is_depth: bool,
}

impl Vertical {
    pub fn of(keys: &GeoKeys) -> Result<Self> {
        let depths = DEPTHS_IN_FEET.iter().find(|depths| Some(depths.0) == keys.code(VERTICAL_TYPE));
        let listed = |key| keys.code(key).and_then(epsg::system);
        let has_third_axis =
            |system: &serde_json::Value| system["coordinate_system"]["axis"].get(2).is_some();
        let system = depths
            .map_or_else(|| listed(VERTICAL_TYPE), |depths| epsg::system(depths.1))
            .filter(|system| system["coordinate_system"]["subtype"] == "vertical" || has_third_axis(system));
        let datum = match (keys.codes.get(&VERTICAL_TYPE), &system) {
            (None, _) if listed(GEOGRAPHIC_TYPE).is_some_and(|system| has_third_axis(&system)) => {
                VerticalDatum::Ellipsoid
            }
            (None | Some(0), _) => VerticalDatum::Unstated,
            // GeoTIFF 1.0 numbers the ellipsoids from 5001, and 1.1 gives the 3D system's code.
            (Some(5001..=5033), _) => VerticalDatum::Ellipsoid,
            (_, Some(system)) if has_third_axis(system) => VerticalDatum::Ellipsoid,
            (_, Some(system)) => {
                let name = system["name"].as_str().unwrap_or_default();
                let end = [" height", " depth"].iter().find_map(|kind| name.find(kind));
                VerticalDatum::Geoid(name[..end.unwrap_or(name.len())].into())
            }
            (Some(&USER_DEFINED), _) => VerticalDatum::Geoid(
                keys.texts.get(&VERTICAL_CITATION).map_or("a local datum", |name| name).into(),
            ),
            (Some(code), _) => VerticalDatum::Geoid(format!("EPSG:{code}")),
        };
        let axis = system.as_ref().and_then(|system| system["coordinate_system"]["axis"].as_array()?.last());
        let unknown = |code| Error::Input(format!("its heights are in an unknown unit, EPSG:{code}"));
        let unit_m = match keys.code(VERTICAL_UNIT).or(depths.map(|depths| depths.2)) {
            Some(code) => Some(epsg::unit(code).ok_or_else(|| unknown(code))?),
            None => axis.map(|axis| epsg::unit_size(&axis["unit"])),
        };
        Ok(Self { datum, unit_m, is_depth: axis.is_some_and(|axis| axis["direction"] == "down") })
    }
}

/// The metres in a unit that the keys give themselves, or by one of NAVD88's two systems in feet. Release 0.1.0
/// knew no others.
pub(crate) fn plainly_stated_unit_m(keys: &GeoKeys) -> Option<f64> {
    match (keys.code(VERTICAL_UNIT), keys.code(VERTICAL_TYPE)) {
        (Some(unit @ 9001..=9003), _) => epsg::unit(unit),
        (None, Some(8228)) => epsg::unit(9002),
        (None, Some(6360)) => epsg::unit(9003),
        _ => None,
    }
}
