//! OBJ files.

use super::{assert_refused, corners, materials, read};

pub(super) const TEXT: &str = "\
# from C:\\models\\
mtllib missing.mtl
v 500000.001 4000000.002 0
v 500001 4000000 0 2
v 500000 4000001 0 0.5 0.5 0.5 # a colour
vn 0 0 1
f 1 2 3
usemtl unused
usemtl Material #25
f -1//1 -2//1 \\
  -3//1
l 1 2 3
p 1
usemtl glass
f 1/7/1 2/7/1 4/7/1
v 500000 4000000 1
usemtl Material #25
f -1 1 2
";

#[test]
fn faces_keep_their_digits_and_materials() {
    let shape = read("a.OBJ", TEXT).unwrap();
    let (a, b) = ([500_000.001, 4_000_000.002, 0.0], [500_001.0, 4e6, 0.0]);
    let (c, d) = ([5e5, 4_000_001.0, 0.0], [5e5, 4e6, 1.0]);
    assert_eq!(corners(&shape), [[a, b, c], [c, b, a], [a, b, d], [d, a, b]]);
    assert_eq!(materials(&shape), ["", "Material #25", "glass", "Material #25"]);
    assert_eq!(shape.material_names.len(), 3);
}

#[test]
fn the_form_of_the_text_does_not_matter() {
    let plain = read("a.obj", TEXT).unwrap();
    for bytes in [
        format!("\u{feff}{}", TEXT.replace('\n', "\r\n")).into_bytes(),
        TEXT.replace('\n', "\r").into_bytes(),
        TEXT.replace("v ", "\tv\t").replace("usemtl ", "usemtl\t").trim_end().into(),
        [b"# 90\xb0\n", TEXT.as_bytes()].concat(),
        format!("\u{feff}{TEXT}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(read("a.obj", bytes).unwrap(), plain);
    }
    let latin = read("a.obj", [TEXT.as_bytes(), b"usemtl b\xe9ton\nf 1 2 3"].concat()).unwrap();
    assert_eq!(materials(&latin)[4], "béton");
}

#[test]
fn a_wrong_file_is_refused() {
    for (end, cause) in [
        ("l 1 2 3", "no faces"),
        ("f 1 2 4", "vertex index out of bounds"),
        ("f 0 1 2", "vertex index out of bounds"),
        ("f -4 1 2", "vertex index out of bounds"),
        ("f 1 2 4294967299", "vertex index out of bounds"),
        ("f 1 2", "face 1 needs 3"),
        ("f 1 2 3 \\", "cut short"),
        ("v 1 2", "position parse error"),
        ("v 1,5 2 3", "v 1,5 2 3 has a comma"),
        ("v1 2 3", "\"v1 2 3\" is no statement"),
        ("v 0 nan 0\nf 1 2 4", "face 1: the coordinates [0.0, NaN, 0.0]"),
        ("f 1 2 3\nsurf 0 1 0 1 1 2 3", "free-form"),
        ("v 1 1 0\nf 1 2 3 4", "face 1: its outline crosses itself"),
    ] {
        assert_refused(read("a.obj", format!("v 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\n{end}")), cause);
    }
}
