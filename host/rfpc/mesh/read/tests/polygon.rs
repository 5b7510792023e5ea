//! Faces with more than three vertices.

use super::{Result, Shape, assert_refused, corners, read, total_area};
use glam::{DQuat, DVec2, DVec3};
use std::f64::consts::TAU;

/// Reads an OBJ with a face for each outline.
fn read_outlines(outlines: &[&[DVec3]]) -> Result<Shape> {
    let mut text = String::new();
    for outline in outlines {
        text.extend(outline.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)));
        text.push('f');
        text.extend((1..=outline.len()).rev().map(|back| format!(" -{back}")));
        text.push('\n');
    }
    read("a.obj", text)
}

fn flat(points: &[[i32; 2]]) -> Vec<DVec3> {
    points.iter().map(|&[x, y]| DVec3::new(x.into(), y.into(), 0.0)).collect()
}

#[test]
fn a_concave_face_keeps_its_area_and_winding_in_any_plane() {
    let mut random = fastrand::Rng::with_seed(2);
    for count in 4..120 {
        let star: Vec<DVec2> = (0..count)
            .map(|k| DVec2::from_angle(TAU * k as f64 / count as f64) * (0.1 + random.f64()))
            .collect();
        let area: f64 = (0..count).map(|k| star[k].perp_dot(star[(k + 1) % count]) / 2.0).sum();
        let turn = DQuat::from_array([(); 4].map(|()| random.f64() - 0.5)).normalize();
        let outline: Vec<_> = star.iter().map(|point| turn * point.extend(0.0) + 4e6).collect();
        let shape = read_outlines(&[&outline]).unwrap();
        assert!((total_area(&shape) - area).abs() < 1e-7, "{count} corners");
        for [a, b, c] in corners(&shape).into_iter().map(|triangle| triangle.map(DVec3::from)) {
            assert!((b - a).cross(c - a).dot(turn * DVec3::Z) > -1e-8);
        }
    }
}

#[test]
fn darts_keyholes_and_repeated_corners_are_filled_from_any_start() {
    for (mut outline, area) in [
        (flat(&[[0, 0], [2, 1], [4, 0], [2, 3]]), 4.0),
        (flat(&[[0, 0], [1, 0], [2, 0], [2, 0], [2, 2], [0, 2], [0, 0]]), 4.0),
        (flat(&[[0, 0], [3, 0], [3, 3], [0, 3], [0, 0], [1, 1], [1, 2], [2, 2], [2, 1], [1, 1]]), 8.0),
    ] {
        for _ in 0..outline.len() {
            outline.rotate_left(1);
            assert_eq!(total_area(&read_outlines(&[&outline]).unwrap()), area);
        }
    }
}

#[test]
fn a_bent_face_keeps_every_edge() {
    let mut roof = flat(&[[0, 0], [1, 0], [2, 0], [2, 1], [1, 1], [0, 1]]);
    (roof[1].z, roof[4].z) = (0.5, 0.5);
    for _ in 0..6 {
        roof.rotate_left(1);
        let shape = read_outlines(&[&roof]).unwrap();
        assert_eq!(shape.triangles.len(), 4);
        for edge in (0..6).map(|corner| [corner, (corner + 1) % 6]) {
            assert!(shape.triangles.iter().any(|triangle| edge.iter().all(|end| triangle.contains(end))));
        }
    }
}

#[test]
fn an_outline_that_crosses_itself_is_refused_unless_it_is_tiny() {
    let bow = flat(&[[0, 0], [3, 0], [0, 1], [1, 1]]);
    assert_refused(read_outlines(&[&bow]), "face 1: its outline crosses itself");
    let (floor, line) = (flat(&[[0, 0], [1000, 0], [0, 1000]]), flat(&[[0, 0], [1, 0], [2, 0], [3, 0]]));
    assert!((total_area(&read_outlines(&[&floor, &line, &bow]).unwrap()) - 5e5).abs() <= 2.0);
}
