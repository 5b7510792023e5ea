//! Spells a map projection as terms of a PROJ string, from the EPSG registry or from a file's own GeoKeys.
//!
//! The two number their methods and parameters differently. Both are put into the registry's methods and PROJ's
//! parameters, in degrees and metres.

use super::epsg;
use super::keys::{GeoKeys, METHOD};
use serde_json::Value;
use std::collections::BTreeMap;

/// Each of PROJ's parameters, with the codes that the registry has for it and then its GeoKeys.
const PARAMETERS: [(&str, &[u16], &[u16]); 9] = [
    ("lat_0", &[8801, 8811, 8821, 8832], &[3081, 3085, 3089]),
    ("lon_0", &[8802, 8812, 8822, 8833], &[3080, 3084, 3088, 3095]),
    ("lat_1", &[8823], &[3078]),
    ("lat_2", &[8824], &[3079]),
    ("k_0", &[8805, 8815, 8819, 1038], &[3092, 3093]),
    ("x_0", &[8806, 8816, 8826], &[3082, 3086, 3090]),
    ("y_0", &[8807, 8817, 8827], &[3083, 3087, 3091]),
    ("alpha", &[8813], &[3094]),
    ("gamma", &[8814], &[3096]),
];

/// The methods that proj4rs has: the start of each one's PROJ string, its codes in the registry, and its codes
/// in GeoTIFF. `+over` lets a map of the world run on across the antimeridian.
const METHODS: [(&str, &[u16], &[u16]); 21] = [
    ("etmerc", &[9807, 1111], &[1]),
    ("etmerc +axis=wsu", &[9808], &[27]),
    ("lcc", &[9801, 9802, 1051], &[8, 9]),
    ("aea", &[9822], &[11]),
    ("laea", &[9820], &[10]),
    ("stere", &[], &[14]),
    (POLAR, &[9810, 9829], &[15]),
    ("sterea", &[9809], &[16]),
    ("omerc +no_uoff", &[9812], &[3]),
    ("omerc", &[9815], &[9815]),
    ("merc +over", &[9804, 9805], &[7]),
    (WEB_MERCATOR, &[1024], &[]),
    ("cass", &[9806], &[18]),
    ("poly", &[9818], &[22]),
    ("krovak", &[9819, 1041], &[]),
    ("aeqd", &[1125, 9832], &[12]),
    ("eqearth", &[1078], &[]),
    ("cea +over", &[9835], &[28]),
    ("eqc +over", &[1028], &[17]),
    ("eqdc", &[], &[13]),
    ("sinu", &[], &[24]),
];
/// PROJ passes over the flag, which only tells this method from the oblique one.
const POLAR: &str = "stere +polar";
/// It has the equations of a sphere, although its latitudes are those of the ellipsoid.
pub(super) const WEB_MERCATOR: &str = "merc +over +R=6378137";

type Parameters = BTreeMap<&'static str, f64>;

/// The terms for one of the registry's systems. Some old grids of central Europe count south and then west.
pub(super) fn of_system(system: &Value) -> Option<String> {
    let axes = &system["coordinate_system"]["axis"];
    let is_reversed = axes[0]["direction"] == "south" && axes[1]["direction"] == "west";
    Some(of_conversion(&system["conversion"])? + if is_reversed { " +axis=swu" } else { "" })
}

/// The terms for one of the registry's conversions.
pub(super) fn of_conversion(conversion: &Value) -> Option<String> {
    let code = epsg::code_of(&conversion["method"])?;
    let given = conversion["parameters"].as_array()?;
    let value = |codes: &[u16]| {
        epsg::measure(
            given.iter().find(|given| epsg::code_of(given).is_some_and(|code| codes.contains(&code)))?,
        )
    };
    let parameters = PARAMETERS.iter().filter_map(|&(name, codes, _)| Some((name, value(codes)?)));
    Some(terms(METHODS.iter().find(|method| method.1.contains(&code))?.0, parameters.collect()))
}

/// The terms for a projection that a file defines itself, with its lengths in a unit of so many metres.
pub(super) fn of_keys(keys: &GeoKeys, unit_m: f64) -> Option<String> {
    let code = keys.code(METHOD)?;
    let parameters = PARAMETERS.iter().filter_map(|&(name, _, numbers)| {
        let value = numbers.iter().find_map(|&key| keys.number(key))?;
        Some((name, if matches!(name, "x_0" | "y_0") { value * unit_m } else { value }))
    });
    Some(terms(METHODS.iter().find(|method| method.2.contains(&code))?.0, parameters.collect()))
}

/// The terms for a system that the registry has withdrawn.
pub(super) fn withdrawn(code: u16) -> Option<String> {
    /// The strings of these differ from PROJ's own definitions by kilometres.
    const MISTAKEN: [u16; 8] = [3973, 3974, 3975, 6200, 6996, 6997, 26591, 26592];
    let terms = epsg::proj_terms(code).filter(|_| !MISTAKEN.contains(&code))?;
    let is_own = |key: &str| {
        !["datum", "ellps", "a", "b", "towgs84", "nadgrids", "pm", "units", "to_meter"].contains(&key)
    };
    let spell = |&(key, value): &(&str, &str)| {
        if value.is_empty() { format!("+{key}") } else { format!("+{key}={value}") }
    };
    Some(terms.iter().filter(|(key, _)| is_own(key)).map(spell).collect::<Vec<_>>().join(" "))
}

/// Some methods call a parameter by another name, or leave one to be understood.
fn terms(mut method: &str, mut parameters: Parameters) -> String {
    let lat_0 = parameters.get("lat_0").copied().unwrap_or(0.0);
    // The Swiss and the Hungarian grids are oblique Mercators whose line runs due east.
    if method == "omerc" && ["alpha", "gamma"].iter().all(|name| parameters.get(name) == Some(&90.0)) {
        method = "somerc";
    }
    let value = |name| parameters.get(name).copied();
    let more = match method.split(' ').next() {
        Some("merc" | "cea" | "eqc") => Vec::from_iter(value("lat_1").map(|lat| ("lat_ts", lat))),
        Some("omerc") => Vec::from_iter(value("lon_0").map(|lon| ("lonc", lon))),
        Some("lcc") => vec![("lat_1", value("lat_1").unwrap_or(lat_0))],
        // The latitude that is given is the one of true scale.
        _ if method == POLAR => vec![("lat_0", 90_f64.copysign(lat_0)), ("lat_ts", lat_0)],
        _ => Vec::new(),
    };
    parameters.extend(more);
    let parameters = parameters.iter().map(|(name, value)| format!(" +{name}={value}"));
    format!("+proj={method}{}", parameters.collect::<String>())
}
