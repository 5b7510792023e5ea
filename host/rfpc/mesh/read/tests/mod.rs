//! Writes small files of each format, and checks what is read from them.

mod gltf;
mod obj;
mod ply;
mod polygon;
mod stl;

use super::super::shape::{Shape, area};
use crate::{Error, Result};
use glam::DVec3;

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Shape> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    super::read(&path, &mut |other| panic!("{other:?} was read too"))
}

#[track_caller]
fn assert_refused(result: Result<Shape>, cause: &str) {
    match result {
        Err(Error::Input(message)) => assert!(message.contains(cause), "{message:?} lacks {cause:?}"),
        other => panic!("expected {cause:?}, and got {other:?}"),
    }
}

/// The coordinates of each triangle's corners.
fn corners(shape: &Shape) -> Vec<[[f64; 3]; 3]> {
    shape
        .triangles
        .iter()
        .map(|triangle| triangle.map(|index| shape.vertices[index as usize].into()))
        .collect()
}

fn total_area(shape: &Shape) -> f64 {
    corners(shape).into_iter().map(|triangle| area(triangle.map(DVec3::from))).sum()
}

/// The name of each triangle's material.
fn materials(shape: &Shape) -> Vec<&str> {
    shape.materials.iter().map(|&index| &*shape.material_names[index as usize]).collect()
}

#[test]
fn an_unknown_format_or_an_empty_file_is_refused() {
    assert_refused(read("ship.fbx", "x"), ".obj, .stl, .ply, .gltf or .glb");
    for name in ["a.obj", "a.STL", "a.Ply", "a.gltf", "a.glb"] {
        assert_refused(read(name, ""), "no faces");
    }
}

#[test]
fn a_binary_file_that_is_cut_anywhere_is_refused() {
    for (name, bytes) in [("a.stl", stl::binary(2)), ("a.ply", ply::binary(true, 4)), ("a.glb", gltf::glb())]
    {
        for length in 0..bytes.len() {
            assert_refused(read(name, &bytes[..length]), "");
        }
    }
}

#[test]
fn damage_gives_an_error_or_a_valid_mesh() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, bytes) in [
        ("a.obj", obj::TEXT.into()),
        ("a.stl", stl::TEXT.into()),
        ("a.stl", stl::binary(2)),
        ("a.ply", ply::TEXT.into()),
        ("a.ply", ply::binary(false, 4)),
        ("a.glb", gltf::glb()),
    ] {
        for _ in 0..200 {
            let mut bytes = bytes.clone();
            for _ in 0..random.usize(1..4) {
                let place = random.usize(..bytes.len());
                bytes[place] = if random.bool() { random.u8(..) } else { random.u8(b'0'..=b'9') };
            }
            match read(name, bytes) {
                Ok(shape) => {
                    assert!(total_area(&shape) > 0.0 && materials(&shape).len() == shape.triangles.len())
                }
                error => assert_refused(error, ""),
            }
        }
    }
}
