//! Warns of meshes that are under their ground, and so have no echo.

use super::facets::Facet;
use super::placed::Placed;
use crate::rfpc::model::{Traced, corners};
use gpu::rfpc::mesh::radar::Plane;
use std::collections::HashSet;

/// A mesh that moves is looked at after each of so many equal shares of the task's time.
const STEPS: u32 = 64;

/// A warning for each mesh that has a copy wholly under the ground. `grounds` has that of each part, or is empty.
pub(super) fn of_still(all: &[Placed], facets: &[Facet], grounds: &[Plane]) -> Vec<String> {
    let is_buried = |facet: &Facet| {
        let is_over = |ground: &Plane| facet.corners.iter().all(|&corner| ground.height_m(corner) < 0.0);
        grounds.get(facet.part as usize).is_some_and(|ground| ground.exists() && is_over(ground))
    };
    let mut objects =
        Vec::from_iter(facets.iter().filter(|facet| !is_buried(facet)).map(|facet| facet.object));
    objects.dedup();
    let showing = HashSet::<_>::from_iter(objects);
    let warning = |placed: &Placed| {
        let mut buried =
            (placed.first_object..).zip(&placed.places).filter(|(object, _)| !showing.contains(object));
        let (first, others) = (buried.next()?.1.position(), buried.count());
        let more = if others > 0 { format!(" and at {others} more of its places") } else { String::new() };
        Some(format!("{}: at {first}{more} it is wholly under the ground, and has no echo", placed.name))
    };
    all.iter().filter_map(warning).collect()
}

/// A warning if a mesh that moves is wholly under the ground at some time between these two, or if terrain takes
/// half of its height.
pub(super) fn of_moving(placed: &Placed, source: &dyn Traced, [first_s, last_s]: [f64; 2]) -> Option<String> {
    let obstacle = source.obstacle();
    let top = |step: u32| {
        let time_s = first_s + (last_s - first_s) * f64::from(step) / f64::from(STEPS);
        let ground = Some(source.passing_ground(time_s)).filter(Plane::exists)?;
        let to_task = obstacle.to_body(time_s).inverse();
        let heights_m =
            corners(obstacle.body.bounds).map(|corner| ground.height_m(to_task.transform_point3(corner)));
        Some((heights_m.into_iter().fold(f64::MIN, f64::max), time_s))
    };
    let (top_m, time_s) = (0..=STEPS).filter_map(top).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let placed_m = placed.places[0].z + placed.top_m();
    let share = match top_m < 0.0 {
        true => "it is wholly",
        false if placed.on_terrain && top_m < placed_m / 2.0 => "over half of it is",
        false => return None,
    };
    Some(format!(
        "{}: at {time_s:.3} s {share} under the ground, where it has no echo. A motion does not follow the terrain, so \
         give it the climb",
        placed.name
    ))
}
