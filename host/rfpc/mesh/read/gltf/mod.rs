//! Reads glTF 2, as .gltf or .glb, with the `gltf` crate, and turns its y, which is up, to z.
//!
//! | Module | Its job |
//! |---|---|
//! | `scene` | Finds where each copy of a mesh stands |
//! | `buffers` | Loads the bytes of vertices and indices |

mod buffers;
mod scene;

use super::super::shape::{Shape, check_triangle_count};
use super::{decoded, faces::Faces, invalid};
use crate::error::require;
use crate::{Error, Result};
use buffers::Buffers;
use glam::{DAffine3, DVec3, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::json::validation::{Checked, Error as Flaw, Validate};
use gltf::{Document, Gltf, Primitive, Semantic, mesh::Mode};
use std::path::Path;

/// How the names begin of extensions that do not change the geometry.
const COSMETIC: [&str; 7] = [
    "KHR_materials_",
    "KHR_texture_",
    "KHR_lights_",
    "KHR_techniques_",
    "EXT_texture_",
    "EXT_lights_",
    "MSFT_texture_",
];

pub(super) fn read(file: Vec<u8>, path: &Path, note_file: &mut dyn FnMut(&Path)) -> Result<Shape> {
    let Gltf { document, blob } = parse(file)?;
    // A small file can repeat a mesh many times, so all triangles are counted before any is made.
    let surfaces =
        document.meshes().map(|mesh| mesh.primitives().filter(|it| triangle_count(it) > 0).collect());
    let (surfaces, instances): (Vec<Vec<_>>, _) = (surfaces.collect(), scene::instances(&document)?);
    let copies =
        || instances.iter().flat_map(|&(mesh, place)| surfaces[mesh].iter().map(move |it| (mesh, it, place)));
    let mut count = 0_usize;
    for (_, primitive, _) in copies() {
        count = count.saturating_add(triangle_count(primitive));
        check_triangle_count(count)?;
    }
    let (mut buffers, mut faces) = (Buffers::new(path, blob, note_file), Faces::default());
    for (mesh, primitive, to_scene) in copies() {
        add(primitive, to_scene, &mut buffers, &mut faces)
            .map_err(|error| error.at(format!("mesh {mesh}, primitive {}", primitive.index())))?;
    }
    faces.into_shape()
}

/// The crate's getters panic on a document that is not valid, so all that the geometry uses is validated.
fn parse(file: Vec<u8>) -> Result<Gltf> {
    if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] = file[..] {
        let (length, held) = (u32::from_le_bytes([a, b, c, d]) as usize, file.len());
        require!(
            (12..=held).contains(&length),
            "it is cut short or damaged: it has {held} of {length} bytes"
        );
    }
    let Gltf { document, blob } =
        Gltf::from_slice_without_validation(&decoded(file)?).map_err(invalid("glTF 2"))?;
    let mut root = document.into_json();
    require!(root.asset.version.starts_with("2."), "it is glTF {:?}, and only 2 is read", root.asset.version);
    for name in &root.extensions_required {
        require!(
            COSMETIC.iter().any(|start| name.starts_with(start)),
            "it needs the extension {name:?}, which is not read; export it without compression or extensions"
        );
    }
    for primitive in root.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        primitive.attributes.retain(|name, _| *name == Checked::Valid(Semantic::Positions));
        // Validation itself follows this index.
        let exists = primitive.attributes.values().any(|index| index.value() < root.accessors.len());
        require!(exists, "a primitive has no POSITION, or no such accessor exists");
    }
    for (index, node) in root.nodes.iter().enumerate() {
        let has_parts = node.translation.is_some() || node.rotation.is_some() || node.scale.is_some();
        require!(
            node.matrix.is_none() || !has_parts,
            "node {index} has both a `matrix` and another transform"
        );
    }
    let mut first_flaw = None;
    root.validate(&root, gltf::json::Path::new, &mut |place, flaw| {
        let place = place().0;
        let matters =
            ["accessors", "buffer", "meshes", "nodes", "scene"].iter().any(|it| place.starts_with(it));
        // What may be missing is the bounds of positions, which are not used, or an accessor's data.
        if matters && flaw != Flaw::Missing {
            first_flaw.get_or_insert(format!("{place}: {flaw}"));
        }
    });
    first_flaw.map_or(Ok(()), Err).map_err(invalid("glTF 2"))?;
    Ok(Gltf { document: Document::from_json_without_validation(root), blob })
}

fn corner_count(primitive: &Primitive) -> usize {
    primitive.indices().or(primitive.get(&Semantic::Positions)).map_or(0, |accessor| accessor.count())
}

fn triangle_count(primitive: &Primitive) -> usize {
    match primitive.mode() {
        Mode::Triangles => corner_count(primitive).div_ceil(3),
        Mode::TriangleStrip | Mode::TriangleFan => corner_count(primitive).saturating_sub(2),
        _ => 0,
    }
}

fn add(primitive: &Primitive, to_scene: DAffine3, buffers: &mut Buffers, faces: &mut Faces) -> Result<()> {
    let (mode, count) = (primitive.mode(), corner_count(primitive));
    require!(
        mode != Mode::Triangles || count.is_multiple_of(3),
        "its {count} corners are no whole triangles"
    );
    if let Some(accessor) = primitive.get(&Semantic::Positions) {
        let is_plain = (accessor.dimensions(), accessor.data_type()) == (Dimensions::Vec3, DataType::F32);
        require!(is_plain, "positions must be VEC3 of floats; export them unquantised");
        buffers.load(&accessor)?;
    }
    if let Some(accessor) = primitive.indices() {
        let is_unsigned = matches!(accessor.data_type(), DataType::U8 | DataType::U16 | DataType::U32);
        require!(
            is_unsigned && accessor.dimensions() == Dimensions::Scalar,
            "indices must be unsigned integers"
        );
        buffers.load(&accessor)?;
    }
    let reader = primitive.reader(|buffer| buffers.get(&buffer));
    let corners: Vec<u32> =
        reader.read_indices().map_or_else(|| (0..count as u32).collect(), |it| it.into_u32().collect());

    // Many primitives may each use a few of one long list of vertices, so only those in use are copied.
    let mut used = corners.clone();
    used.sort_unstable();
    used.dedup();
    let (mut positions, mut next, mut vertices) = (reader.read_positions(), 0, Vec::new());
    for &index in &used {
        let position = positions.as_mut().and_then(|it| it.nth(index as usize - next));
        let position = position.ok_or_else(|| Error::Input(format!("there is no vertex {index}")))?;
        let point = to_scene.transform_point3(Vec3::from(position).into());
        vertices.push(DVec3::new(point.x, -point.z, point.y));
        next = index as usize + 1;
    }
    let triangles = (0..triangle_count(primitive)).map(|k| match mode {
        Mode::TriangleStrip => [k, k + 1 + k % 2, k + 2 - k % 2],
        Mode::TriangleFan => [0, k + 1, k + 2],
        _ => [3 * k, 3 * k + 1, 3 * k + 2],
    });
    let copy = |corner: usize| used.partition_point(|&index| index < corners[corner]) as u32;
    faces.add(primitive.material().name().unwrap_or_default(), vertices, triangles.map(|it| it.map(copy)))
}
