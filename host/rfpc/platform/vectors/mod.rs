//! Reads a file of state vectors, whatever its format. `docs/platforms.md` describes the formats.

mod oem;
mod satellites;
mod series;
mod sp3;
mod table;
mod tle;
mod xml;

pub(super) use series::{Centred, Vectors, Wanted};

use crate::files::archive;
use crate::rfpc::draft::Draft;
use crate::{Error, Result, files};
use std::io::Read;
use std::path::Path;

/// A chosen limit on any file but a table, far above the 4.4 MB of a Sentinel-1 precise orbit of 26 hours.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy)]
enum Format {
    Xml,
    Oem,
    Sp3,
    Tle,
}

impl Format {
    /// Names say little here, since a TLE is usually a .txt file. A table has none of these marks.
    fn of(text: &str) -> Option<Self> {
        match text.trim_start().as_bytes() {
            [b'<', ..] => Some(Self::Xml),
            [b'#', b'a'..=b'd', b'P' | b'V', b'1' | b'2', ..] => Some(Self::Sp3),
            _ if text.lines().take(64).any(|line| line.trim_start().starts_with("CCSDS_OEM_VERS")) => {
                Some(Self::Oem)
            }
            _ => text.lines().take(64).any(tle::is_first_line).then_some(Self::Tle),
        }
    }
}

pub(super) fn read(name: &Path, wanted: &Wanted, draft: &mut Draft) -> Result<Vectors> {
    let (path, extension) = (draft.folder.join(name), files::extension(name));
    let in_file = |error: Error| error.at(path.display());
    let is_xml = ["eof", "xml"].contains(&&*extension);
    if !is_xml
        && !archive::EXTENSIONS.contains(&&*extension)
        && Format::of(&head(&path).map_err(in_file)?).is_none()
    {
        satellites::refuse_a_choice(wanted).map_err(in_file)?;
        return table::read(name, draft);
    }
    let bytes = archive::read(&draft.path(name), MAX_BYTES, is_orbit).map_err(in_file)?;
    let text = text(files::decoded(&bytes[..]), &path)?;
    let read = match Format::of(&text).or(is_xml.then_some(Format::Xml)) {
        Some(Format::Xml) => xml::read(&text, wanted),
        Some(Format::Oem) => oem::read(&text, wanted),
        Some(Format::Sp3) => sp3::read(&text, wanted),
        Some(Format::Tle) => tle::read(&text, wanted),
        None => Err(Error::Input("it holds no .EOF, OEM, SP3 or TLE. If it is a table, unpack it".into())),
    };
    read.map_err(in_file)
}

/// The start of a file. A pipe can be read only once, and so is not looked into.
fn head(path: &Path) -> Result<String> {
    if path.is_file() { text(files::open_text(path)?.take(4096), path) } else { Ok(String::new()) }
}

/// A whole text, with one kind of line end.
fn text(mut decoded: impl Read, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    decoded.read_to_end(&mut bytes).map_err(Error::read(path))?;
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Whether an entry of a zip file is an orbit. Each annotation of a Sentinel-1 product has the orbit of the whole
/// product, and its first is numbered 001.
fn is_orbit(name: &str) -> bool {
    ["eof", "oem", "sp3", "tle"].contains(&&*files::extension(name.as_ref()))
        || (name.contains(".SAFE/annotation/s1") && name.ends_with("-001.xml"))
}
