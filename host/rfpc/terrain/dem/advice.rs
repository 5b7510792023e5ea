//! The GDAL commands that make a file readable. `tests/peers/check_gdal.py` runs each, and checks its result.

use super::crs::VerticalDatum;
use super::tile::{Content, Reading};
use crate::{Error, files};
use std::path::{Path, PathBuf};

/// Formats that GDAL reads, by their extensions.
const OTHER_FORMATS: [(&[&str], &str); 10] = [
    (&["dt0", "dt1", "dt2"], "DTED"),
    (&["vrt"], "a GDAL virtual raster"),
    (&["asc"], "an Esri ASCII grid"),
    (&["bil", "flt", "adf"], "an Esri binary grid"),
    (&["img"], "an ERDAS Imagine file"),
    (&["nc", "grd"], "a netCDF or GMT grid"),
    (&["dem"], "a USGS DEM"),
    (&["xyz"], "a list of points"),
    (&["gpkg"], "a GeoPackage"),
    (&["jp2"], "JPEG 2000"),
];

/// The last two arguments of a command that converts a file: its name, and one for the result beside it.
pub(super) fn from_and_to(path: &Path) -> String {
    [path, &converted(path)].map(files::quoted).join(" ")
}

fn converted(path: &Path) -> PathBuf {
    path.with_extension("converted.tif")
}

/// The error for a file that is not a TIFF.
pub(super) fn other_format(path: &Path) -> Error {
    let extension = files::extension(path);
    let format = OTHER_FORMATS.iter().find(|(extensions, _)| extensions.contains(&&*extension));
    Error::Input(match &*extension {
        "zip" | "gz" | "tar" | "7z" => "it is an archive: unpack it, and name the GeoTIFF".into(),
        "las" | "laz" => "it is a point cloud, and must be gridded into a GeoTIFF first".into(),
        _ => format!(
            "it is {}not a GeoTIFF. To convert it: gdal_translate {}",
            format.map(|(_, name)| format!("{name}, ")).unwrap_or_default(),
            from_and_to(path)
        ),
    })
}

/// The error for a file in a system that is not read, whose heights have this datum and unit.
///
/// The command projects it about the task's origin, which keeps its pixels square at any latitude. It leaves the
/// values as they are, where gdalwarp would by default add a geoid or change their unit. The new file no longer
/// says what they are, so the task has to. No key gives the unit of other lengths, so a second command puts
/// `band_unit` back.
pub(super) fn other_system(
    name: &str,
    path: &Path,
    reading: &Reading,
    datum: &VerticalDatum,
    unit_m: f64,
    band_unit: Option<&str>,
) -> Error {
    let start = format!("the coordinate system is {name}, which Radiant does not read.");
    let Some(origin) = reading.origin else {
        return Error::Input(format!("{start} Give the task an `origin`, to be shown how to convert it"));
    };
    let mut then = Vec::new();
    if unit_m != 1.0 && reading.content == Content::Heights {
        then.push(format!(r#"give "height_unit_m": {unit_m}"#));
    }
    if let VerticalDatum::Geoid(geoid) = datum {
        then.push(format!("give the `geoid` of {geoid}"));
    }
    let then = if then.is_empty() { String::new() } else { format!(", and then {}", then.join(" and ")) };
    let resampling = if reading.content == Content::Classes { "near" } else { "bilinear -ot Float32" };
    let nodata = reading.nodata.map(|value| format!(" -srcnodata {value}")).unwrap_or_default();
    let restore = band_unit.filter(|_| reading.content == Content::Lengths && unit_m != 1.0).map(|unit| {
        format!(" && gdal_edit.py -units {} {}", files::shell::word(unit), files::quoted(&converted(path)))
    });
    Error::Input(format!(
        "{start} Convert it as follows{then}: gdalwarp -t_srs {} \
         -novshift -r {resampling}{nodata} -dstalpha {}{}",
        files::shell::word(&format!(
            "+proj=laea +lat_0={:.4} +lon_0={:.4} +datum=WGS84",
            origin.lat_deg, origin.lon_deg
        )),
        from_and_to(path),
        restore.unwrap_or_default()
    ))
}
