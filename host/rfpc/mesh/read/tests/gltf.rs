//! glTF files.

use super::{Result, Shape, assert_refused, corners, materials, read, total_area};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::DVec3;
use serde_json::{Value, json};
use std::fs;

/// The corners of a rectangle of 1 by 2, 16 bytes apart, and then the indices of its two triangles.
fn buffer() -> Vec<u8> {
    let vertices = [[0, 0, 0, 9], [1, 0, 0, 9], [0, 2, 0, 9], [1, 2, 0, 9]];
    let vertices = vertices.as_flattened().iter().flat_map(|&value| (value as f32).to_le_bytes());
    vertices.chain([0_u16, 1, 2, 2, 1, 3].into_iter().flat_map(u16::to_le_bytes)).collect()
}

/// A document of that rectangle, in which `changes` replaces whole keys.
fn document(changes: Value) -> String {
    let mut document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{
            "primitives": [{ "attributes": { "POSITION": 0, "_ID": 1 }, "indices": 1, "material": 0 }],
        }],
        "materials": [{ "name": "hull" }],
        "images": [{ "uri": "missing.png" }],
        "extensionsRequired": ["KHR_texture_transform"],
        "accessors": accessors(4, 6),
        "bufferViews": [
            { "buffer": 0, "byteLength": 64, "byteStride": 16 },
            { "buffer": 0, "byteOffset": 60, "byteLength": 16 },
        ],
        "buffers": [{ "uri": format!("data:application/octet-stream;base64,{}", STANDARD.encode(buffer())) }],
    });
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    document.to_string()
}

fn accessors(vertices: u64, indices: u64) -> Value {
    json!([
        { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": vertices },
        { "bufferView": 1, "byteOffset": 4, "componentType": 5123, "type": "SCALAR", "count": indices },
    ])
}

fn read_with(changes: Value) -> Result<Shape> {
    read("a.gltf", document(changes))
}

pub(super) fn glb() -> Vec<u8> {
    let mut json = document(json!({ "buffers": [{}] })).into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [version, length, json_length, buffer_length] =
        [2, 28 + json.len() + buffer().len(), json.len(), buffer().len()].map(|it| (it as u32).to_le_bytes());
    [&b"glTF"[..], &version, &length, &json_length, b"JSON", &json, &buffer_length, b"BIN\0", &buffer()]
        .concat()
}

#[test]
fn y_turns_to_z_with_or_without_a_scene() {
    let shape = read("a.GLB", glb()).unwrap();
    assert_eq!(corners(&shape)[1], [[0.0, 0.0, 2.0], [1.0, 0.0, 0.0], [1.0, 0.0, 2.0]]);
    assert_eq!(materials(&shape), ["hull"; 2]);
    for changes in [json!({}), json!({ "scenes": [] }), json!({ "scenes": [], "nodes": [] })] {
        assert_eq!(read_with(changes).unwrap(), shape);
    }
}

#[test]
fn the_default_scene_places_each_copy() {
    let half = 0.5_f64.sqrt();
    let matrix = json!([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 4_000_000.25, 0, 5, 1]);
    let shape = read_with(json!({
        "scene": 1,
        "scenes": [{ "nodes": [0] }, { "nodes": [1] }],
        "nodes": [
            { "mesh": 0 },
            { "children": [2], "mesh": 0, "matrix": matrix },
            { "mesh": 0, "translation": [0, 1, 0], "rotation": [0, 0, half, half], "scale": [3, 1, 1] },
        ],
    }))
    .unwrap();
    assert_eq!(shape.triangles.len(), 4);
    // The corner at (1, 2, 0), in the parent and in the child.
    assert!(shape.vertices[3].distance(DVec3::new(4_000_002.25, -5.0, 4.0)) < 1e-8);
    assert!(shape.vertices[7].distance(DVec3::new(3_999_996.25, -5.0, 8.0)) < 1e-8);
}

#[test]
fn strips_and_fans_are_read_and_lines_are_not() {
    let primitives = [1, 5, 6].map(|mode| json!({ "attributes": { "POSITION": 0 }, "mode": mode }));
    let shape = read_with(json!({ "meshes": [{ "primitives": primitives }] })).unwrap();
    assert_eq!(shape.triangles, [[0, 1, 2], [1, 3, 2], [4, 5, 6], [4, 6, 7]]);
    assert_eq!(shape.material_names, [""]);
}

#[test]
fn a_sparse_accessor_moves_its_vertices() {
    let read_sparse = |count: u32| {
        // The last index, 3, names the vertex that moves to where the first is.
        let mut accessors = accessors(4, 6);
        accessors[0]["sparse"] = json!({
            "count": count,
            "indices": { "bufferView": 1, "byteOffset": 14, "componentType": 5123 },
            "values": { "bufferView": 0 },
        });
        read_with(json!({ "accessors": accessors }))
    };
    assert_eq!(read_sparse(1).unwrap().vertices[3], DVec3::ZERO);
    assert_refused(read_sparse(0), "cannot hold 0 items");
    assert_refused(read_sparse(2), "cannot hold 2 items");
}

#[test]
fn a_buffer_is_read_only_from_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let (inside, outside) = (root.path().join("model/bin/a b.bin"), root.path().join("outside.bin"));
    fs::create_dir_all(inside.parent().unwrap()).unwrap();
    fs::write(&inside, buffer()).unwrap();
    fs::write(&outside, buffer()).unwrap();
    let mut noted = Vec::new();
    let mut read_uri = |uri: &str| {
        let path = root.path().join("model/a.gltf");
        fs::write(&path, document(json!({ "buffers": [{ "uri": uri }, { "uri": "unused.bin" }] }))).unwrap();
        super::super::read(&path, &mut |file| noted.push(file.to_owned()))
    };
    assert_eq!(total_area(&read_uri("./bin/a%20b.bin").unwrap()), 2.0);
    assert_refused(read_uri("missing.bin"), "missing.bin");
    let absolute = outside.to_str().unwrap();
    for uri in
        ["../outside.bin", "%2e%2e%5coutside.bin", absolute, &format!("file://{absolute}"), "http:a", "bin"]
    {
        assert_refused(read_uri(uri), "is not a file in the mesh's folder");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, root.path().join("model/link.bin")).unwrap();
        assert_refused(read_uri("link.bin"), "is not a file in the mesh's folder");
    }
    assert_eq!(noted, [inside]);
}

#[test]
fn a_wrong_document_is_refused() {
    let doubling: Vec<_> =
        (1..64).map(|next| json!({ "children": [next, next] })).chain([json!({ "mesh": 0 })]).collect();
    let copies = json!({
        "scenes": [],
        "nodes": vec![json!({ "mesh": 0 }); 9],
        "accessors": accessors(4, 3_000_000),
    });
    for (changes, cause) in [
        (json!({ "asset": { "version": "1.0" } }), "only 2 is read"),
        (json!({ "nodes": {} }), "not valid glTF 2"),
        (json!({ "accessors": [] }), "no such accessor"),
        (json!({ "accessors": accessors(0, 6) }), "cannot hold 0 items"),
        (json!({ "extensionsRequired": ["KHR_draco_mesh_compression"] }), "KHR_draco_mesh_compression"),
        (json!({ "extensionsRequired": ["EXT_meshopt_compression"] }), "EXT_meshopt_compression"),
        (json!({ "nodes": [{}] }), "no faces"),
        (json!({ "nodes": [{ "mesh": 1 }] }), "nodes[0].mesh: Index out of bounds"),
        (json!({ "nodes": [{ "mesh": -1 }] }), "integer `-1`"),
        (json!({ "nodes": [{ "children": [0] }] }), "node 0 is in a cycle"),
        (json!({ "scenes": [], "nodes": [{ "mesh": 0 }, { "children": [1] }] }), "a node is in a cycle"),
        (json!({ "nodes": doubling }), "node 1 is in a cycle or has two parents"),
        (json!({ "nodes": [{ "mesh": 0, "skin": 0 }], "skins": [{ "joints": [0] }] }), "skins"),
        (json!({ "nodes": [{ "mesh": 0, "weights": [0.5] }] }), "morph targets"),
        (json!({ "nodes": [{ "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": {} } }] }), "instancing"),
        (json!({ "nodes": [{ "mesh": 0, "scale": [1e30, 1, 1] }] }), "primitive 0: face 1: the coordinates"),
        (json!({ "accessors": accessors(3, 6) }), "primitive 0: there is no vertex 3"),
        (json!({ "accessors": accessors(4, 5) }), "no whole triangles"),
        (json!({ "accessors": accessors(u64::MAX, 6) }), "buffer view 0 cannot hold"),
        (json!({ "buffers": [{ "uri": "data:;base64,AAAA" }] }), "buffer 0 is cut short"),
        (copies, "more than the 8388608 triangles"),
    ] {
        assert_refused(read_with(changes), cause);
    }
}
