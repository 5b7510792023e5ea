//! Walks a glTF's tree of nodes, to find where each copy of a mesh stands.

use crate::Result;
use crate::error::require;
use glam::{DAffine3, DVec4, Mat4, Quat, Vec3};
use gltf::{Document, Node, scene::Transform};
use std::collections::{HashSet, VecDeque};

/// The index and place of each mesh in the default scene, or else the first. With no scene, all are taken.
pub(super) fn instances(document: &Document) -> Result<Vec<(usize, DAffine3)>> {
    let scene = document.default_scene().or(document.scenes().next());
    let roots: Vec<Node> = if let Some(scene) = &scene {
        scene.nodes().collect()
    } else if document.nodes().len() == 0 {
        let unmoved =
            |mesh: gltf::Mesh| check_weights(mesh.weights()).map(|()| (mesh.index(), DAffine3::IDENTITY));
        return document.meshes().map(unmoved).collect();
    } else {
        let children: HashSet<_> =
            document.nodes().flat_map(|it| it.children()).map(|it| it.index()).collect();
        document.nodes().filter(|node| !children.contains(&node.index())).collect()
    };
    // The format allows only trees, so each node is seen once and the walk is as short as the file.
    let (mut seen, mut instances) = (HashSet::new(), Vec::new());
    let mut pending: VecDeque<_> = roots.into_iter().map(|root| (root, DAffine3::IDENTITY)).collect();
    while let Some((node, parent_to_scene)) = pending.pop_front() {
        let index = node.index();
        require!(seen.insert(index), "node {index} is in a cycle or has two parents, which glTF forbids");
        let to_scene =
            parent_to_scene * to_parent(&node).map_err(|error| error.at(format!("node {index}")))?;
        instances.extend(node.mesh().map(|mesh| (mesh.index(), to_scene)));
        pending.extend(node.children().map(|child| (child, to_scene)));
    }
    require!(
        scene.is_some() || seen.len() == document.nodes().len(),
        "a node is in a cycle, which glTF forbids"
    );
    Ok(instances)
}

/// Refuses a node whose mesh would be in the wrong pose or place if only its transform were applied.
fn to_parent(node: &Node) -> Result<DAffine3> {
    const INSTANCING: &str = "EXT_mesh_gpu_instancing";
    require!(node.skin().is_none(), "skins are not read; apply the pose, and export it without skinning");
    require!(node.extension_value(INSTANCING).is_none(), "{INSTANCING} is not read; export it without that");
    check_weights(node.weights().or(node.mesh().and_then(|mesh| mesh.weights())))?;
    match node.transform() {
        Transform::Matrix { matrix } => {
            let matrix = Mat4::from_cols_array_2d(&matrix).as_dmat4();
            require!(
                matrix.row(3).abs_diff_eq(DVec4::W, 1e-5),
                "its `matrix` must be affine, and listed by columns"
            );
            Ok(DAffine3::from_mat4(matrix))
        }
        Transform::Decomposed { translation, rotation, scale } => {
            let [translation, scale] = [translation, scale].map(|it| Vec3::from(it).as_dvec3());
            let rotation = Quat::from_array(rotation).as_dquat();
            require!(rotation.length() > 0.0, "its `rotation` must be a unit quaternion");
            Ok(DAffine3::from_scale_rotation_translation(scale, rotation.normalize(), translation))
        }
    }
}

fn check_weights(weights: Option<&[f32]>) -> Result<()> {
    let is_unmorphed = weights.unwrap_or_default().iter().all(|&weight| weight == 0.0);
    require!(is_unmorphed, "morph targets are not read; apply them, and export it without any");
    Ok(())
}
