//! Reads the file of a mesh as a [`Shape`].
//!
//! | Module | Its job |
//! |---|---|
//! | `obj`, `stl`, `ply`, `gltf` | Each has a crate parse one format, and refuses what it would misread |
//! | `faces` | Collects a file's faces and their materials, and makes the `Shape` |
//! | `polygon` | Cuts a face into triangles |

mod faces;
mod gltf;
mod obj;
mod ply;
mod polygon;
mod stl;
#[cfg(test)]
mod tests;

use super::shape::Shape;
use crate::error::require;
use crate::{Error, Result, files};
use std::fmt::Display;
use std::io::Read;
use std::path::Path;

/// Reads the format that the extension names. The caller adds the file's name to an [`Error::Input`].
///
/// `note_file` is called once for each further file that the geometry comes from.
pub(crate) fn read(path: &Path, note_file: &mut dyn FnMut(&Path)) -> Result<Shape> {
    let contents = || {
        let bytes = std::fs::read(path).map_err(Error::read(path))?;
        require!(!bytes.is_empty(), "it is empty, and so has no faces");
        Ok(bytes)
    };
    match &*files::extension(path) {
        "obj" => obj::read(contents()?),
        "stl" => stl::read(contents()?),
        "ply" => ply::read(contents()?),
        "gltf" | "glb" => gltf::read(contents()?, path, note_file),
        _ => Err(Error::Input("the name of a mesh must end in .obj, .stl, .ply, .gltf or .glb".into())),
    }
}

/// Turns text with a byte order mark into UTF-8 without one, and leaves any other bytes as they are.
fn decoded(file: Vec<u8>) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.len());
    files::decoded(&file[..]).read_to_end(&mut bytes).map_err(invalid("text"))?;
    Ok(bytes)
}

/// For `map_err`, on a parser's error. That may quote any amount of the file, so it is cut to one line.
fn invalid<E: Display>(format: &str) -> impl Fn(E) -> Error {
    move |error| {
        // The PLY parser ends with a dump of its state.
        let cause = error.to_string();
        let cause = cause.split("\n\tError: ParseError").next().unwrap_or_default();
        let cause: String = cause.chars().filter(|&it| it != '\n').take(200).collect();
        Error::Input(format!("it is not valid {format}: {}", cause.replace(char::is_control, " ")))
    }
}
