//! STL files.

use super::{assert_refused, corners, read};

const TRIANGLES: [[[f64; 3]; 3]; 2] = [
    [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]],
    [[0.0, 0.0, 3.0], [-1.5, 0.0, 3.0], [0.0, 1.0, 3.0]],
];

pub(super) const TEXT: &str = "\
solid
  facet normal nan nan nan
    outer loop
      vertex 0 0 0
      vertex 1.0e+000 0 0
      vertex 0 2. 0
    endloop
  endfacet
endsolid

SOLID pièce 2
FACET NORMAL 0 0 1
OUTER LOOP
VERTEX 0 0 3
VERTEX -1.5 0 3
VERTEX 0 1 +3
ENDLOOP
ENDFACET
ENDSOLID second part
";

/// Two triangles, under a header that looks like text and claims `count`.
pub(super) fn binary(count: u32) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid part\n").into_bytes();
    bytes.extend(count.to_le_bytes());
    for triangle in TRIANGLES {
        bytes.extend([0; 12]);
        bytes.extend(triangle.as_flattened().iter().flat_map(|&value| (value as f32).to_le_bytes()));
        bytes.extend([0; 2]);
    }
    bytes
}

#[test]
fn text_and_binary_give_the_same_triangles() {
    let windows = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
    for bytes in [TEXT.into(), windows.into(), binary(2), [binary(2), vec![b'\n']].concat()] {
        assert_eq!(corners(&read("a.stl", bytes).unwrap()), TRIANGLES);
    }
}

#[test]
fn a_wrong_file_is_refused() {
    assert_refused(read("a.stl", binary(u32::MAX)), "counts 4294967295 triangles, and it holds 2");
    assert_refused(read("a.stl", binary(1)), "counts 1 triangles, and it holds 2");
    let mut infinite = binary(2);
    infinite[146..150].copy_from_slice(&f32::INFINITY.to_le_bytes());
    assert_refused(read("a.stl", infinite), "face 2: the coordinates [inf");
    assert_refused(read("a.stl", "solid a\nendsolid a\n"), "no faces");
    assert_refused(
        read("a.stl", TEXT.replace("ENDSOLID second part", "")),
        "expected facet normal or endsolid",
    );
    assert_refused(read("a.stl", TEXT.replace("vertex 0 0 0", "")), "expected vertex");
    assert_refused(read("a.stl", TEXT.replace("-1.5", "NaN")), "face 2: the coordinates [NaN");
}
