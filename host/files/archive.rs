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
    unpack(path, is_wanted, |stated, data| whole(stated.unwrap_or(0), limit, data))
}

/// How many bytes [`read`] would give. Only a gzipped file has to be unpacked for that.
pub fn len(path: &Path, limit: u64, is_wanted: impl Fn(&str) -> bool) -> Result<u64> {
    unpack(path, is_wanted, |stated, data| match stated {
        Some(bytes) => check_len(bytes, limit).map(|()| bytes),
        None => Ok(whole(0, limit, data)?.len() as u64),
    })
}

fn whole(least_bytes: u64, limit: u64, data: &mut dyn Read) -> Result<Vec<u8>> {
    check_len(least_bytes, limit)?;
    let mut bytes = Vec::new();
    data.take(limit + 1).read_to_end(&mut bytes).map_err(damaged)?;
    check_len(bytes.len() as u64, limit).map(|()| bytes)
}

fn check_len(bytes: u64, limit: u64) -> Result<()> {
    require!(bytes <= limit, "such a file may have at most {} MiB", limit.div_ceil(1 << 20));
    Ok(())
}

/// Gives `take` the length of a file's unpacked data, if that is stated, and a reader of them.
fn unpack<T>(
    path: &Path,
    is_wanted: impl Fn(&str) -> bool,
    take: impl FnOnce(Option<u64>, &mut dyn Read) -> Result<T>,
) -> Result<T> {
    let file = File::open(path).map_err(Error::read(path))?;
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
            take(Some(entry.size()), &mut entry)
        }
        "gz" => take(None, &mut flate2::read::MultiGzDecoder::new(file)),
        _ => take(Some(file.metadata().map_err(Error::read(path))?.len()), &mut &file),
    }
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Input(format!("it cannot be read: {error}"))
}
