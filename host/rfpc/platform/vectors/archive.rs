//! Gets the text of an orbit file, which may be zipped or gzipped as archives serve it.

use crate::error::require;
use crate::{Error, Result, files};
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(super) const EXTENSIONS: [&str; 2] = ["zip", "gz"];

/// A chosen limit, far above the 4.4 MB of a Sentinel-1 precise orbit of 26 hours.
const MAX_BYTES: u64 = 256 << 20;

pub(super) fn text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::read(path))?;
    let bytes = file.metadata().map_err(Error::read(path))?.len();
    match files::extension(path).as_str() {
        "zip" => {
            let mut zip = zip::ZipArchive::new(file).map_err(damaged)?;
            let names = zip.file_names().map(|name| name.map(String::from).map_err(damaged));
            let name = orbit_among(names.collect::<Result<_>>()?)?;
            let entry = zip.by_name(&name).map_err(damaged)?;
            whole(entry.size(), entry)
        }
        "gz" => whole(bytes, flate2::read::MultiGzDecoder::new(file)),
        _ => whole(bytes, file),
    }
}

/// Reads a text that is known to have at least so many bytes.
fn whole(least_bytes: u64, text: impl Read) -> Result<String> {
    let too_large = || format!("an orbit file may have at most {} MiB", MAX_BYTES >> 20);
    require!(least_bytes <= MAX_BYTES, "{}", too_large());
    let mut bytes = Vec::new();
    files::decoded(text).take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(damaged)?;
    require!(bytes.len() as u64 <= MAX_BYTES, "{}", too_large());
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// The name of an archive's orbit. Any annotation of a Sentinel-1 product will do, since each has the orbit of
/// the whole product.
fn orbit_among(mut names: Vec<String>) -> Result<String> {
    names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
    names.sort();
    if let Some(annotation) = names.iter().find(|name| name.contains(".SAFE/annotation/s1")) {
        return Ok(annotation.clone());
    }
    let is_orbit = |name: &String| ["eof", "oem", "sp3", "tle"].contains(&&*files::extension(name.as_ref()));
    if names.iter().any(is_orbit) {
        names.retain(is_orbit);
    }
    require!(
        names.len() == 1,
        "it holds {} files that may be the orbit: unzip it, and name one",
        names.len()
    );
    Ok(names.remove(0))
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Input(format!("it cannot be read: {error}"))
}
