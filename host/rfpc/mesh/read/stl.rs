//! Reads STL, as text or binary, with `mesh_loader`.
//!
//! A binary file has 80 bytes of anything, a count, and 50 bytes for each triangle. Many begin with "solid",
//! as text does, so its length tells them apart. The crate ignores the count, and takes as binary any text
//! whose first line it does not like, so each form is made unmistakable first.

use super::super::shape::{Shape, check_triangle_count};
use super::{decoded, faces::Faces, invalid};
use crate::Result;
use crate::error::require;
use glam::Vec3;

pub(super) fn read(mut file: Vec<u8>) -> Result<Shape> {
    let count = file.get(80..).and_then(<[u8]>::first_chunk).map(|&it| u32::from_le_bytes(it) as usize);
    // Padding that is too short to be a triangle does no harm.
    let held = file.len().saturating_sub(84) / 50;
    if count == Some(held) {
        check_triangle_count(held)?;
        file.truncate(84 + 50 * held);
        file[..80].fill(0);
    } else {
        let mut text = decoded(file)?;
        if let Some(count) = count {
            require!(
                !text.contains(&0),
                "it is cut short or damaged: its header counts {count} triangles, and it holds {held}"
            );
        }
        text.iter_mut().for_each(|it| *it = if it.is_ascii() { it.to_ascii_lowercase() } else { b'?' });
        require!(
            text.trim_ascii().starts_with(b"solid"),
            "it is neither whole binary STL nor text that begins with `solid`"
        );
        file = (String::from_utf8_lossy(&text).replace("solid", "solid ") + "\n").into_bytes();
    }
    let mut faces = Faces::default();
    for solid in mesh_loader::stl::from_slice(&file).map_err(invalid("STL"))?.meshes {
        faces.add("", solid.vertices.into_iter().map(|it| Vec3::from(it).into()).collect(), solid.faces)?;
    }
    faces.into_shape()
}
