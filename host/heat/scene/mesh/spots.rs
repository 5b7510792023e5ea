//! Finds the element at a point, and interpolates in it.
//!
//! A coarse element has three fine nodes along each edge, so values in it are taken as quadratic. So is its own shape, which
//! then follows a circle closely. Interpolation never reaches across a joint, where the gradient jumps.

use super::lines::interval_at;
use super::plane::Plane;
use super::{Mesh, Nested};
use crate::heat::scene::geometry::{Curve, Finder, bounds_of};
use glam::{DVec2, DVec3, dvec2};
use rayon::prelude::*;

/// Steps of the iteration that inverts the shape of a curved element. Each at least halves the error.
const UNBENDING_STEPS: usize = 4;

/// A point in the mesh's coordinates, and the coarse element that it belongs to.
#[derive(Clone, Copy)]
pub struct Spot {
    pub point: DVec3,
    pub triangle: usize,
    pub layer: usize,
}

/// Evenly spaced coordinates along an axis.
#[derive(Clone, Copy)]
pub struct Steps {
    pub first: f64,
    /// It may be negative.
    pub step: f64,
    pub count: usize,
}

impl Steps {
    /// The middles of so many equal parts of the way from one coordinate to another.
    pub fn between([from, to]: [f64; 2], count: usize) -> Self {
        let step = (to - from) / count as f64;
        Self { first: from + step / 2.0, step, count }
    }

    pub fn only(at: f64) -> Self {
        Self { first: at, step: 1.0, count: 1 }
    }

    fn at(&self, index: usize) -> f64 {
        self.first + index as f64 * self.step
    }

    /// Those from `low` up to, but not including, `high`.
    fn within(&self, low: f64, high: f64) -> impl Iterator<Item = usize> {
        let [a, b] = [low, high].map(|end| (end - self.first) / self.step);
        let near = a.min(b) as usize..self.count.min((a.max(b) + 2.0) as usize);
        near.filter(move |&index| (low..high).contains(&self.at(index)))
    }
}

impl Mesh {
    /// The triangle that a point in this one belongs to, which is another if it lies between a chord and its arc.
    fn behind_arcs(&self, triangle: usize, point: DVec2) -> usize {
        let plane = &self.plane;
        let is_across = |&side: &usize| {
            plane.arc(side).is_some_and(|circle| {
                let [from, to] = plane.ends(side);
                circle.contains(point) && (to - from).perp_dot(circle.centre - from) < 0.0
            })
        };
        (3 * triangle..3 * triangle + 3)
            .find(is_across)
            .and_then(|side| plane.beyond(side))
            .unwrap_or(triangle)
    }

    /// Says whether a point is in a solid element.
    pub fn solid_test(&self) -> impl Fn(DVec3) -> bool {
        let finder = Finder::new(
            (0..self.plane.columns.len()).map(|triangle| bounds_of(self.plane.triangle(triangle))),
        );
        move |point| {
            let (layer, in_plane) = (interval_at(&self.layers, point.z), point.truncate());
            let holds = |&triangle: &usize| {
                shares(self.plane.triangle(triangle), in_plane).iter().all(|&share| share >= 0.0)
            };
            let is_inside = (self.layers[layer].from..=self.layers[layer].to).contains(&point.z);
            is_inside
                && finder
                    .near([in_plane; 2], 0.0)
                    .find(holds)
                    .is_some_and(|triangle| self.material(triangle, layer).is_some())
        }
    }

    /// `read` at each point of a grid in the scene, with x changing fastest and z slowest. Outside the scene it is given none.
    pub fn sample<T: Send + Clone + Default>(
        &self,
        grid: [Steps; 3],
        read: impl Fn(Option<Spot>) -> T + Sync,
    ) -> Vec<T> {
        let (axes, touch) = (self.layout.axes, self.scene().touch_m());
        // A joint through the very points is then on the same side of all of them, whatever the rounding.
        let nudged = |steps: Steps, by: f64| Steps { first: steps.first + by * touch, ..steps };
        let [first, second, along] =
            [0, 1, 2].map(|axis| nudged(grid[axes[axis]], [1.7e-3, 1e-3, 1e-3][axis]));
        let triangles = triangles_at(&self.plane, first, second);
        let layers = Vec::from_iter((0..along.count).map(|index| interval_at(&self.layers, along.at(index))));
        let inside = 0.0..self.layers[self.layers.len() - 1].to;
        let mut all = vec![T::default(); grid.iter().map(|steps| steps.count).product()];
        all.par_chunks_mut(grid[0].count).enumerate().for_each(|(row, values)| {
            for (column, value) in values.iter_mut().enumerate() {
                let [i, j, k] = axes.map(|axis| [column, row % grid[1].count, row / grid[1].count][axis]);
                let point = DVec3::new(first.at(i), second.at(j), along.at(k));
                let triangle =
                    triangles[j * first.count + i].checked_sub(1).filter(|_| inside.contains(&point.z));
                *value = read(triangle.map(|own| Spot {
                    point,
                    triangle: self.behind_arcs(own as usize, point.truncate()),
                    layer: layers[k],
                }));
            }
        });
        all
    }
}

/// One more than the triangle at each point of a grid, or zero.
fn triangles_at(plane: &Plane, columns: Steps, rows: Steps) -> Vec<u32> {
    let mut all = vec![0; columns.count * rows.count];
    for triangle in 0..plane.columns.len() {
        // Each edge is followed upwards, so that both of its triangles find the same crossings.
        let mut corners = plane.triangle(triangle);
        corners.sort_by(|a, b| a.y.total_cmp(&b.y));
        let [low, middle, high] = corners;
        for row in rows.within(low.y, high.y) {
            let crossing = |from: DVec2, to: DVec2| {
                from.x + (to.x - from.x) * ((rows.at(row) - from.y) / (to.y - from.y))
            };
            let [one, other] = [
                crossing(low, high),
                if rows.at(row) < middle.y { crossing(low, middle) } else { crossing(middle, high) },
            ];
            columns
                .within(one.min(other), one.max(other))
                .for_each(|column| all[row * columns.count + column] = triangle as u32 + 1);
        }
    }
    all
}

/// The quadratic weights of a triangle's corners and of the middles of its sides.
fn quadratic(shares: [f64; 3]) -> [f64; 6] {
    let [a, b, c] = shares;
    [a * (2.0 * a - 1.0), b * (2.0 * b - 1.0), c * (2.0 * c - 1.0), 4.0 * a * b, 4.0 * b * c, 4.0 * c * a]
}

/// A point's barycentric coordinates.
fn shares([a, b, c]: [DVec2; 3], point: DVec2) -> [f64; 3] {
    let [second, third] = (dvec2((point - a).perp_dot(c - a), (b - a).perp_dot(point - a))
        / (b - a).perp_dot(c - a))
    .to_array();
    [1.0 - second - third, second, third]
}

impl Nested {
    /// Where a point of a curved triangle would be if its sides were straight.
    fn unbent(&self, triangle: usize, point: DVec2) -> DVec2 {
        let plane = &self.coarse.plane;
        if plane.arcs.is_empty() || (0..3).all(|side| !plane.is_joint(3 * triangle + side)) {
            return point;
        }
        let nodes = self.nodes(triangle).map(|node| self.fine.plane.points[node as usize]);
        let bent = |straight| {
            nodes
                .iter()
                .zip(quadratic(shares(plane.triangle(triangle), straight)))
                .map(|(node, weight)| node * weight)
                .sum::<DVec2>()
        };
        (0..UNBENDING_STEPS).fold(point, |straight, _| straight + (point - bent(straight)))
    }

    /// Interpolates a value that each fine node has.
    pub fn interpolate(&self, Spot { point, triangle, layer }: Spot, value: impl Fn(usize) -> f64) -> f64 {
        let weights =
            quadratic(shares(self.coarse.plane.triangle(triangle), self.unbent(triangle, point.truncate())));
        let nodes = self.nodes(triangle);
        // Differences from one node, so that a uniform region stays exactly uniform.
        let first = value(self.fine.node(2 * layer, nodes[0]));
        let in_plane = |at: usize| {
            nodes
                .iter()
                .zip(weights)
                .map(|(&own, weight)| weight * (value(self.fine.node(2 * layer + at, own)) - first))
                .sum::<f64>()
        };
        if !self.coarse.scene().is_3d {
            return first + in_plane(0);
        }
        let share = (point.z - self.coarse.layers[layer].from) / self.coarse.layers[layer].length();
        let [lower, upper, _, middle, ..] = quadratic([1.0 - share, share, 0.0]);
        first + lower * in_plane(0) + middle * in_plane(1) + upper * in_plane(2)
    }

    /// For each point of the scene, the nearest spot of the solid, if that is within `reach`.
    pub fn solid_spots(&self, points: impl Iterator<Item = DVec3>, reach: f64) -> Vec<Option<Spot>> {
        let (mesh, plane) = (&self.coarse, &self.coarse.plane);
        let bounds =
            |triangle| bounds_of(self.nodes(triangle).map(|node| self.fine.plane.points[node as usize]));
        let finder = std::cell::LazyCell::new(|| Finder::new((0..plane.columns.len()).map(bounds)));
        let nearest_in = |triangle: usize, layer: usize, point: DVec3| {
            let (straight, own) = (self.unbent(triangle, point.truncate()), mesh.layers[layer]);
            let to_sides = (3 * triangle..3 * triangle + 3)
                .map(|side| Curve::Line(plane.ends(side)))
                .map(|side| side.at(side.nearest(straight)) - straight);
            let is_inside = shares(plane.triangle(triangle), straight).iter().all(|&share| share >= 0.0);
            let step = to_sides
                .filter(|_| !is_inside)
                .min_by(|a, b| a.length().total_cmp(&b.length()))
                .unwrap_or_default();
            Spot { point: (point.truncate() + step).extend(point.z.clamp(own.from, own.to)), triangle, layer }
        };
        let spot = |point: DVec3| {
            let layers =
                interval_at(&mesh.layers, point.z - reach)..=interval_at(&mesh.layers, point.z + reach);
            let near = finder
                .near([point.truncate(); 2], reach)
                .flat_map(|triangle| layers.clone().map(move |layer| (triangle, layer)));
            let spots = near
                .filter(|&(triangle, layer)| mesh.material(triangle, layer).is_some())
                .map(|(triangle, layer)| nearest_in(triangle, layer, point));
            let spots = Vec::from_iter(spots.map(|spot| (spot.point.distance(point), spot)));
            let within = spots
                .iter()
                .map(|(distance, _)| distance + mesh.scene().touch_m() / 2.0)
                .fold(reach, f64::min);
            // On a joint the temperature is smoothest in the best conductor.
            let conductivity =
                |spot: &Spot| mesh.material(spot.triangle, spot.layer).map_or(0.0, |own| own.conductivity);
            let nearest =
                spots.into_iter().filter_map(|(distance, spot)| (distance <= within).then_some(spot));
            nearest.max_by(|a, b| conductivity(a).total_cmp(&conductivity(b)))
        };
        points.map(|point| spot(mesh.layout.to_mesh(point))).collect()
    }
}
