//! Reads Stanford PLY, as text or binary, with `ply_rs_bw`.
//!
//! The mesh is `x`, `y` and `z` of the element `vertex`, and `vertex_indices` of `face`. Rows are read one at
//! a time, so a false count allocates nothing.

use super::super::shape::{Shape, check_triangle_count};
use super::{decoded, faces::Faces, invalid};
use crate::error::require;
use crate::{Error, Result};
use glam::DVec3;
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{ElementDef, Encoding, Property, PropertyAccess, PropertyAccessResult};

/// What the mesh needs of one row.
#[derive(Default)]
struct Row {
    position: [Option<f64>; 3],
    corners: Option<Vec<u32>>,
}

impl PropertyAccess for Row {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, value: Property) -> PropertyAccessResult {
        if let Some(axis) = ["x", "y", "z"].iter().position(|axis| name.eq_ignore_ascii_case(axis)) {
            self.position[axis] = match value {
                Property::Double(value) => Some(value),
                Property::Int(value) => Some(value.into()),
                Property::UInt(value) => Some(value.into()),
                _ => value.to_f32_lossy().map(f64::from),
            };
        } else if matches!(name, "vertex_indices" | "vertex_index") {
            self.corners = value.to_u32_list();
        }
        PropertyAccessResult::Set
    }
}

pub(super) fn read(file: Vec<u8>) -> Result<Shape> {
    let file = decoded(file)?;
    let mut rest = &file[..];
    // The crate refuses blank lines, and comments that are not UTF-8.
    let mut header = String::new();
    while !header.ends_with("\nend_header\n") && !rest.is_empty() {
        header.extend([&next_line(&mut rest), "\n"]);
    }
    let header = Parser::<Row>::new().read_ply_header(&mut header.as_bytes()).map_err(invalid("PLY"))?;
    let count = |name| header.elements.get(name).map_or(0, |element| element.count);
    require!(count("tristrips") == 0, "`tristrips` are not read; export the mesh with faces");
    require!(count("face") > 0, "it has no faces, and a cloud of points does not reflect");
    check_triangle_count(count("face"))?;

    let (mut vertices, mut corners) = (Vec::new(), Vec::new());
    for (name, element) in header.elements.iter().filter(|(_, element)| !element.properties.is_empty()) {
        let count = element.count;
        require!(
            count <= rest.len(),
            "it is cut short, or too small for the {count} rows of `{name}` that it counts"
        );
        for number in 1..=count {
            let at_row = |error: Error| error.at(format!("{name} {number} of {count}"));
            let wrong = |cause: &str| Err(at_row(Error::Input(cause.into())));
            match (&**name, read_row(&mut rest, element, header.encoding).map_err(at_row)?) {
                ("vertex", Row { position: [Some(x), Some(y), Some(z)], .. }) => {
                    vertices.push(DVec3::new(x, y, z))
                }
                ("vertex", _) => return wrong("it needs x, y and z"),
                ("face", Row { corners: Some(face), .. }) => corners.push(face),
                ("face", _) => return wrong("it needs `vertex_indices`, a list of integers from 0"),
                _ => {}
            }
        }
    }
    require!(rest.trim_ascii().is_empty(), "it holds more than its header counts");
    let mut faces = Faces::default();
    faces.add("", vertices, corners)?;
    faces.into_shape()
}

fn read_row(rest: &mut &[u8], element: &ElementDef, encoding: Encoding) -> Result<Row> {
    require!(!rest.is_empty(), "the file is cut short");
    let parser = Parser::<Row>::new();
    let row = match encoding {
        Encoding::BinaryBigEndian => parser.read_big_endian_element(rest, element),
        Encoding::BinaryLittleEndian => parser.read_little_endian_element(rest, element),
        Encoding::Ascii => {
            let line = next_line(rest);
            let row = parser.read_ascii_element(&line, element).map_err(invalid("PLY"))?;
            // The crate passes over surplus numbers, which mean that the header mislabels the columns.
            let shorter = line.trim_end_matches(|it: char| !it.is_whitespace());
            require!(
                parser.read_ascii_element(shorter, element).is_err(),
                "it has more numbers than the header says"
            );
            Ok(row)
        }
    };
    row.map_err(invalid("PLY, or is cut short"))
}

/// Takes the next line that is not blank.
fn next_line(rest: &mut &[u8]) -> String {
    let text = rest.trim_ascii_start();
    let (line, end) = text.split_at(text.iter().position(|it| b"\r\n".contains(it)).unwrap_or(text.len()));
    *rest = end.strip_prefix(b"\r\n").or(end.get(1..)).unwrap_or_default();
    String::from_utf8_lossy(line).trim_end().into()
}
