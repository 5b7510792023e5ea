//! The geodetic datum of a file: its ellipsoid, its prime meridian, and how it is moved to WGS 84.
//!
//! Modern datums lie within about two metres of WGS 84, and are taken as it. An older one is moved by one
//! Helmert shift for the whole of its area, where PROJ would choose among several or use a grid.

use super::epsg;
use super::keys::*;
use serde_json::Value;

/// The datums that PROJ strings give by name, each with its ellipsoid and the EPSG registry's shift.
const NAMED: [(&str, &str, &str); 10] = [
    ("WGS84", "WGS84", "0,0,0"),
    ("NAD83", "GRS80", "0,0,0"),
    ("NAD27", "clrk66", "-8,160,176"),
    ("OSGB36", "airy", "446.448,-125.157,542.06,0.15,0.247,0.842,-20.489"),
    ("potsdam", "bessel", "598.1,73.7,418.2,0.202,0.045,-2.455,6.7"),
    ("hermannskogel", "bessel", "577.326,90.129,463.919,5.137,1.474,5.297,2.4232"),
    ("ire65", "mod_airy", "482.53,-130.596,564.557,-1.042,-0.214,-0.631,8.15"),
    ("nzgd49", "intl", "59.47,-5.04,187.44,0.47,-0.1,1.024,-4.5993"),
    ("carthage", "clrk80ign", "-263,6,431"),
    ("GGRS87", "GRS80", "-199.87,74.79,246.62"),
];

/// The codes of the datums that are taken as WGS 84, although PROJ 9.5 moves them by 0.3 to 2 m: NAD83(CSRS),
/// NAD83(HARN), six national ones, and six international frames.
const NEARLY_WGS84: [u16; 14] =
    [6140, 6152, 1062, 1065, 1115, 1263, 1268, 1293, 6649, 6656, 1061, 1141, 1165, 1322];
/// PROJ moves NAD83 itself only on Hawaii and the Aleutians, which lie beyond this longitude.
const NAD83: (u16, f64) = (6269, 154.0);
/// Israel's intermediate datum has the ellipsoid of a modern one, and lies 80 m from it.
const FAR_FROM_WGS84: u16 = 1144;

#[derive(Clone)]
pub(super) struct Datum {
    name: String,
    code: Option<u16>,
    /// Whether all that is known of it is a PROJ string.
    is_withdrawn: bool,
    /// As terms of a PROJ string.
    ellipsoid: String,
    meridian: String,
    /// Whether the ellipsoid is WGS 84 or GRS 80, which differ by 0.1 mm.
    is_global: bool,
    /// Three translations in metres, and perhaps three rotations in arcseconds and a scale in parts per million.
    shift: Option<String>,
}

impl Datum {
    pub fn of_keys(keys: &GeoKeys) -> Option<Self> {
        if let Some(code) = keys.code(GEOGRAPHIC_TYPE) {
            return epsg::system(code)
                .and_then(|system| Self::of_system(&system))
                .or_else(|| Self::withdrawn(code));
        }
        let listed = keys.code(DATUM).and_then(|code| epsg::find(&["/datum", "/datum_ensemble"], code));
        let mut datum = listed.and_then(|(system, _)| Self::of_system(&system)).or_else(|| {
            let [axis_m, inverse_flattening] = match keys.number(SEMI_MAJOR_AXIS) {
                Some(axis_m) => {
                    let from_minor = || Some(axis_m / (axis_m - keys.number(SEMI_MINOR_AXIS)?));
                    [axis_m, keys.number(INVERSE_FLATTENING).or_else(from_minor)?]
                }
                None => {
                    let pointers = ["/datum/ellipsoid", "/datum_ensemble/ellipsoid"];
                    figures(&epsg::find(&pointers, keys.code(ELLIPSOID)?)?.1)?
                }
            };
            Some(Self::new("user-defined", axis_m, inverse_flattening))
        })?;
        let listed_deg = |code| epsg::measure(&epsg::find(&["/datum/prime_meridian"], code)?.1["longitude"]);
        let meridian_deg = match (keys.code(PRIME_MERIDIAN), keys.number(PRIME_MERIDIAN_LONGITUDE)) {
            // That is Greenwich.
            (Some(8901), _) => Some(0.0),
            (Some(code), _) => Some(listed_deg(code)?),
            (None, given) => given,
        };
        if let Some(degrees) = meridian_deg {
            datum.meridian = format!("+pm={degrees}");
        }
        if let Some(shift) = keys.numbers.get(&TO_WGS84).filter(|_| !datum.is_wgs84() || datum.code.is_none())
        {
            datum.shift = Some(shift.iter().map(f64::to_string).collect::<Vec<_>>().join(","));
        }
        Some(datum)
    }

    /// The datum of one of the registry's geographic systems.
    pub fn of_system(system: &Value) -> Option<Self> {
        let frame = system.get("datum").or(system.get("datum_ensemble"))?;
        let [axis_m, inverse_flattening] = figures(&frame["ellipsoid"])?;
        let (code, meridian_deg) =
            (epsg::code_of(frame), epsg::measure(&frame["prime_meridian"]["longitude"]));
        // The usual system of a datum from 6001 to 6999 has a code that is 2000 less.
        let usual = code.filter(|code| (6001..7000).contains(code)).map(|code| code - 2000);
        let shift =
            epsg::code_of(system).into_iter().chain(usual).find_map(|code| Self::withdrawn(code)?.shift);
        let meridian = format!("+pm={}", meridian_deg.unwrap_or(0.0));
        Some(Self {
            code,
            meridian,
            shift,
            ..Self::new(system["name"].as_str()?, axis_m, inverse_flattening)
        })
    }

    /// The datum in a system's PROJ string, which is all that there is of a withdrawn one.
    pub fn withdrawn(code: u16) -> Option<Self> {
        let terms = epsg::proj_terms(code)?;
        let term = |key| terms.iter().find(|term| term.0 == key).map(|term| term.1);
        let named = NAMED.iter().find(|named| Some(named.0) == term("datum"));
        let name = named.map(|named| named.1).or(term("ellps"));
        let axes = || Some(format!("+a={} +b={}", term("a")?, term("b")?));
        Some(Self {
            name: format!("that of EPSG:{code}"),
            code: None,
            is_withdrawn: true,
            ellipsoid: name.map(|name| format!("+ellps={name}")).or_else(axes)?,
            meridian: format!("+pm={}", term("pm").unwrap_or("0")),
            is_global: matches!(name, Some("WGS84" | "GRS80")),
            shift: term("towgs84").or(named.map(|named| named.2)).map(Into::into),
        })
    }

    fn new(name: &str, axis_m: f64, inverse_flattening: f64) -> Self {
        let is_sphere = inverse_flattening == 0.0 || inverse_flattening.is_infinite();
        let flattening = if is_sphere { format!("+b={axis_m}") } else { format!("+rf={inverse_flattening}") };
        Self {
            name: name.into(),
            code: None,
            is_withdrawn: false,
            ellipsoid: format!("+a={axis_m} {flattening}"),
            meridian: String::new(),
            is_global: axis_m == 6_378_137.0 && (inverse_flattening - 298.257_223).abs() < 2e-6,
            shift: None,
        }
    }

    pub fn is_wgs84(&self) -> bool {
        self.is_global
            && self.code != Some(FAR_FROM_WGS84)
            && self.shift.iter().flat_map(|shift| shift.split(',')).all(|term| term.parse() == Ok(0.0))
    }

    pub fn has_greenwich(&self) -> bool {
        matches!(&*self.meridian, "" | "+pm=0")
    }

    /// Its terms in a PROJ string.
    pub fn terms(&self) -> String {
        match (self.is_wgs84(), &self.shift) {
            (true, _) => format!("+datum=WGS84 {}", self.meridian),
            (_, Some(shift)) => format!("{} +towgs84={shift} {}", self.ellipsoid, self.meridian),
            (_, None) => format!("{} {}", self.ellipsoid, self.meridian),
        }
    }

    /// What a user should know of how it is moved, at this longitude.
    pub fn warning(&self, lon_deg: f64) -> Option<String> {
        let is_moved = |code| NEARLY_WGS84.contains(&code) || (code == NAD83.0 && lon_deg.abs() > NAD83.1);
        let how = match (self.is_wgs84(), &self.shift) {
            (true, _) if !self.is_withdrawn && !self.code.is_some_and(is_moved) => return None,
            (true, _) => "is taken as WGS 84 with no datum shift, where PROJ may move it by up to 2 m".into(),
            (_, Some(shift)) => format!(
                "is moved to WGS 84 by the datum shift {shift}. A regional shift or a national grid may differ from \
                 that by metres or more"
            ),
            (_, None) => {
                "has no datum shift that Radiant knows, so its latitudes and longitudes are taken as those \
                          of WGS 84, which may be hundreds of metres off"
                    .into()
            }
        };
        Some(format!("its datum, {}, {how}", self.name))
    }
}

/// An ellipsoid's equatorial radius and inverse flattening.
fn figures(ellipsoid: &Value) -> Option<[f64; 2]> {
    Some([epsg::measure(&ellipsoid["semi_major_axis"])?, ellipsoid["inverse_flattening"].as_f64()?])
}
