//! PLY files.

use super::{assert_refused, corners, read};

const VERTICES: [[f64; 3]; 3] = [[500_000.001, 0.5, -2.0], [500_001.0, 0.5, -2.0], [500_000.0, 1.5, 3.0]];

pub(super) const TEXT: &str = "\
ply
format ascii 1.0
comment a triangle
element vertex 3
property float quality
property double x
property float y
property float z
element face 1
property list uchar float texcoord
property list uchar int vertex_indices
element edge 1
property int vertex1
end_header
0 500000.001 0.5 -2
0 500001 0.5 -2

0 5e5 1.5 3
2 0.5 0.5 3 2 0 1
7
";

/// The same triangle, with its face first, and indices of `index_bytes` each.
pub(super) fn binary(is_big_endian: bool, index_bytes: usize) -> Vec<u8> {
    let (order, bits) = (if is_big_endian { "big" } else { "little" }, 8 * index_bytes);
    let mut bytes = format!(
        "ply\nformat binary_{order}_endian 1.0\nelement nothing 99999999999999\nelement face 1\n\
         property list ushort int{bits} vertex_index\nproperty uchar red\nelement vertex 3\n\
         property double x\nproperty float y\nproperty short z\nend_header\n"
    )
    .into_bytes();
    let mut push = |little_endian: &[u8]| match is_big_endian {
        true => bytes.extend(little_endian.iter().rev()),
        false => bytes.extend(little_endian),
    };
    push(&3_u16.to_le_bytes());
    for index in [2_u64, 0, 1] {
        push(&index.to_le_bytes()[..index_bytes]);
    }
    push(&[255]);
    for [x, y, z] in VERTICES {
        push(&x.to_le_bytes());
        push(&(y as f32).to_le_bytes());
        push(&(z as i16).to_le_bytes());
    }
    bytes
}

#[test]
fn every_encoding_gives_the_same_triangle() {
    let mut files = vec![TEXT.into(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n")).into_bytes()];
    files.push(TEXT.replace('\n', "\r").into_bytes());
    files.extend([1, 2, 4].into_iter().flat_map(|size| [binary(false, size), binary(true, size)]));
    for bytes in files {
        assert_eq!(corners(&read("a.ply", bytes).unwrap()), [[2, 0, 1].map(|index| VERTICES[index])]);
    }
}

#[test]
fn a_wrong_file_is_refused() {
    for (right, wrong, cause) in [
        ("face 1", "face 0", "no faces"),
        ("face 1", "face 4000000000", "more than the 8388608 triangles"),
        ("vertex 3", "vertex 4000000000", "4000000000 rows of `vertex`"),
        ("edge 1", "edge 4000000000", "4000000000 rows of `edge`"),
        ("edge 1", "edge 2", "edge 2 of 2: the file is cut short"),
        ("edge 1", "edge 0", "holds more than its header counts"),
        ("edge 1", "tristrips 1", "`tristrips` are not read"),
        ("float z", "float w", "x, y and z"),
        ("float z", "real z", "property real z"),
        ("vertex_indices", "corners", "`vertex_indices`"),
        ("3 2 0 1", "3 2 0 3", "face 1: there is no vertex 3"),
        ("3 2 0 1", "3 2 0 -1", "integers from 0"),
        ("3 2 0 1", "4000000000 2 0 1", "face 1 of 1: it is not valid PLY"),
        ("3 2 0 1", "3 2 0 1 1", "face 1 of 1: it has more numbers"),
        ("5e5", "nan", "vertex 3 of 3: it is not valid PLY"),
        ("5e5", "5e999", "face 1: the coordinates [inf"),
    ] {
        assert_refused(read("a.ply", TEXT.replace(right, wrong)), cause);
    }
}
