//! Finds thin gaps between solids that were probably meant to touch.
//!
//! Rounded coordinates leave them between sloping layers. An empty one insulates perfectly, and one that shows the air beneath the
//! layers cools them from within. Either changes the flow many times over.

use super::Mesh;
use crate::heat::scene::geometry::show;
use crate::heat::scene::model::{BACKGROUND, Fill};
use glam::{DVec2, DVec3};
use std::collections::BTreeMap;

/// A gap is thin if it is under this share of the scene, and under this many metres.
const THIN: (f64, f64) = (2e-3, 2e-3);
/// It is no mere corner if its faces are this many times as long as it is wide.
const LONG: f64 = 200.0;

/// A face of the solid, in the mesh's coordinates.
struct Face {
    middle: DVec3,
    outward: DVec3,
    area_m2: f64,
    beyond: usize,
}

/// One for each region that fills such gaps.
pub fn warnings(mesh: &Mesh) -> Vec<String> {
    let scene = mesh.scene();
    let most_m = (THIN.0 * scene.longest_m()).min(THIN.1);
    // A shape that is itself thin, or that insulates, is meant.
    let could_be_a_slip = |region: usize| match (&scene.regions[region].fill, &scene.regions[region].form) {
        (Fill::Insulated, _) => region == BACKGROUND,
        (Fill::Ambient(..) | Fill::Flux(_), Some(form)) => {
            (form.bounds()[1] - form.bounds()[0]).min_element() > 2.0 * most_m
        }
        _ => false,
    };
    let faces = Vec::from_iter(faces(mesh, &Vec::from_iter((0..scene.regions.len()).map(could_be_a_slip))));
    let is_solid = std::cell::LazyCell::new(|| mesh.solid_test());
    let mut gaps = BTreeMap::new();
    for Face { middle, outward, area_m2, beyond } in faces {
        let widths_m = Vec::from_iter(
            std::iter::successors(Some(most_m), |width_m| Some(width_m / 3.0))
                .take_while(|&own| own > scene.touch_m()),
        );
        if let Some(width_m) = widths_m.into_iter().rev().find(|&own| is_solid(middle + own * outward)) {
            let (area, volume, _) = gaps.entry(beyond).or_insert((0.0, 0.0, middle));
            (*area, *volume) = (*area + area_m2, *volume + area_m2 * width_m);
        }
    }
    let depth_m = if scene.is_3d { scene.longest_m() / 2.0 } else { 1.0 };
    let warning = |(region, (area_m2, volume, point)): (usize, (f64, f64, DVec3))| {
        let what = match region {
            BACKGROUND => "is empty, so no heat crosses it".into(),
            _ => format!("shows {}, which then acts inside the solid", scene.regions[region].place),
        };
        (area_m2 / depth_m > LONG * volume / area_m2).then(|| {
            format!(
                "shapes: a gap of under {:.0e} m at {} {what}; if the solids should touch, let the earlier reach under the later",
                1.5 * volume / area_m2,
                show(&mesh.layout.to_scene(point))
            )
        })
    };
    gaps.into_iter().filter_map(warning).collect()
}

/// The flat faces of the solid on the regions that are wanted.
fn faces<'a>(mesh: &'a Mesh, is_wanted: &'a [bool]) -> impl Iterator<Item = Face> {
    let plane = &mesh.plane;
    let solid = mesh.elements().filter(|&(triangle, layer)| mesh.material(triangle, layer).is_some());
    solid.flat_map(move |element @ (triangle, layer)| {
        let own = mesh.layers[layer];
        mesh.faces(element).enumerate().filter(|(_, (beyond, ..))| is_wanted[*beyond]).filter_map(
            move |(index, (beyond, _, area_m2))| {
                let (middle, outward) = if index < 3 {
                    let [from, to] = plane.ends(3 * triangle + index);
                    (from.midpoint(to).extend(own.middle()), (from - to).perp().normalize().extend(0.0))
                } else {
                    let centre = plane.triangle(triangle).into_iter().sum::<DVec2>() / 3.0;
                    if index == 3 {
                        (centre.extend(own.from), -DVec3::Z)
                    } else {
                        (centre.extend(own.to), DVec3::Z)
                    }
                };
                (index >= 3 || plane.arc(3 * triangle + index).is_none()).then_some(Face {
                    middle,
                    outward,
                    area_m2,
                    beyond,
                })
            },
        )
    })
}
