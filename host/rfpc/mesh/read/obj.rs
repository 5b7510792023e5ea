//! Reads Wavefront OBJ with `tobj`. Only a material's name matters to a radar, so no .mtl file is opened.

use super::super::shape::{Shape, check_triangle_count};
use super::{decoded, faces::Faces, invalid};
use crate::error::require;
use crate::{Error, Result};
use glam::DVec3;

pub(super) fn read(file: Vec<u8>) -> Result<Shape> {
    // What is not UTF-8 is taken as Latin-1, which keeps different names different.
    let text = String::from_utf8(decoded(file)?);
    let (text, names) =
        surfaces(&text.unwrap_or_else(|it| it.into_bytes().into_iter().map(char::from).collect()))?;
    let library =
        |_: &_| Ok((Vec::new(), (0..names.len()).map(|index| (index.to_string(), index)).collect()));
    let options = tobj::LoadOptions { ignore_points: false, ignore_lines: false, ..Default::default() };
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, library).map_err(invalid("OBJ"))?;
    let mut faces = Faces::default();
    for tobj::Model { mesh, .. } in models {
        // There are no arities if all faces are triangles.
        let (mut rest, mut arities) = (&mesh.indices[..], mesh.face_arities.iter());
        let corners = std::iter::from_fn(|| rest.split_off(..arities.next().map_or(3, |&it| it as usize)));
        let vertices = mesh.positions.chunks(3).map(DVec3::from_slice).collect();
        faces.add(mesh.material_id.map_or("", |index| &names[index]), vertices, corners)?;
    }
    faces.into_shape()
}

/// Keeps only vertices, faces and `usemtl`, whose names become indices in the list that is returned.
///
/// `tobj` would fill a polyline as a face, divide a vertex by its weight, and refuse flaws in colours,
/// normals and texture coordinates. It knows no comment after a statement, and no continued line.
fn surfaces(text: &str) -> Result<(String, Vec<String>)> {
    let (mut kept, mut names, mut face_count) = (String::from("mtllib names\n"), Vec::new(), 0);
    let mut statement = String::new();
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(start) = line.strip_suffix('\\').filter(|start| !start.contains('#')) {
            statement.extend([start, " "]);
            continue;
        }
        statement.push_str(line);
        let mut words = statement.split('#').next().unwrap_or_default().split_whitespace();
        match &*words.next().unwrap_or_default().to_ascii_lowercase() {
            "v" if words.clone().take(3).any(|word| word.contains(',')) => {
                return Err(invalid("OBJ")(format!(
                    "{statement:.80} has a comma: OBJ has decimal points and spaces"
                )));
            }
            "v" => kept.extend(["v"].into_iter().chain(words.take(3)).flat_map(|word| [word, " "])),
            "f" | "fo" => {
                face_count += 1;
                check_triangle_count(face_count)?;
                kept.extend(["f"].into_iter().chain(words).flat_map(|word| [word, " "]));
            }
            "usemtl" => {
                kept += &format!("usemtl {}", names.len());
                // A name may have spaces and a #, as in "Material #25".
                names.push(statement.trim_start()["usemtl".len()..].trim().to_owned());
            }
            "surf" | "call" => {
                return Err(Error::Input(
                    "free-form surfaces and `call` are not read; export polygons, in one file".into(),
                ));
            }
            "curv2" => {}
            word if word.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_') => {}
            // To pass over a damaged vertex would renumber all those after it.
            _ => return Err(invalid("OBJ")(format!("{:?} is no statement", format!("{statement:.16}")))),
        }
        kept.push('\n');
        statement.clear();
    }
    require!(statement.is_empty(), "it is cut short: its last line ends in a backslash");
    Ok((kept, names))
}
