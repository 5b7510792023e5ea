//! Reads a small file that may be zipped or gzipped, as data archives serve it.

use crate::error::require;
use crate::{Error, Result};
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub const EXTENSIONS: [&str; 2] = ["zip", "gz"];

/// The unpacked bytes of a file, of which there may be `limit`. Of a zip file with several entries, it reads the
/// one whose name `is_wanted`.
pub fn read(path: &Path, limit: u64, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::read(path))?;
    let whole = |least_bytes: u64, data: &mut dyn Read| {
        let mut bytes = Vec::new();
        if least_bytes <= limit {
            data.take(limit + 1).read_to_end(&mut bytes).map_err(damaged)?;
        }
        require!(
            least_bytes.max(bytes.len() as u64) <= limit,
            "such a file may have at most {} MiB",
            limit.div_ceil(1 << 20)
        );
        Ok(bytes)
    };
    match super::extension(path).as_str() {
        "zip" => {
            let mut zip = zip::ZipArchive::new(file).map_err(damaged)?;
            let mut names = zip
                .file_names()
                .map(|name| name.map(String::from).map_err(damaged))
                .collect::<Result<Vec<_>>>()?;
            names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
            if names.iter().any(|name| is_wanted(name)) {
                names.retain(|name| is_wanted(name));
            }
            require!(
                names.len() == 1,
                "it holds {} files that may be meant: unzip it, and name one",
                names.len()
            );
            let mut entry = zip.by_name(&names[0]).map_err(damaged)?;
            whole(entry.size(), &mut entry)
        }
        "gz" => whole(0, &mut flate2::read::MultiGzDecoder::new(file)),
        _ => whole(file.metadata().map_err(Error::read(path))?.len(), &mut &file),
    }
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Input(format!("it cannot be read: {error}"))
}
