//! Turns the outlines of pieces into a first triangulation, whose edges follow each of their sides that can be seen.

use super::pieces::Pieces;
use super::plane::{Plane, edge_key};
use crate::heat::scene::geometry::{Circle, Curve, Finder, Outline};
use crate::sets::Sets;
use crate::{Error, Result};
use glam::DVec2;
use rayon::prelude::*;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};
use std::collections::{BTreeMap, HashMap};
use std::f64::consts::PI;

/// The widest arc that one edge stands for, in radians. It is a little over a sixteenth of a circle.
const WIDEST_ARC: f64 = 1.01 * PI / 8.0;
/// An arc is cut until any other side is this many times as far from it as its chord is. Nodes can then move from the
/// chord to the arc, and no triangle turns over.
pub const CLEARANCE: f64 = 8.0;
/// It is not cut once it bulges less than this many times the distance at which points touch, or it would cross a side that it only
/// touches. The second is beside a circle with the same centre, which it cannot cross.
const LEAST_BULGE: [f64; 2] = [16.0, 2.0];

/// The triangles of the scene's plane. `column_at` is asked once for each area that no side parts.
pub fn triangulate(pieces: &Pieces, mut column_at: impl FnMut(DVec2) -> Result<u32>) -> Result<Plane> {
    let (size, touch) = (pieces.size.truncate(), pieces.touch);
    let border = Outline::rectangle([DVec2::ZERO, size]);
    let seen = (0..pieces.all.len()).into_par_iter().flat_map_iter(|index| {
        let border = &border;
        pieces.all[index]
            .form
            .outline
            .sides()
            .flat_map(move |side| visible_parts(pieces, index, side, border))
    });
    let curves = Vec::from_iter(border.sides().chain(seen.collect::<Vec<_>>()));
    let finder = Finder::new(curves.iter().map(Curve::bounds));

    let mut points = Points { size, touch, all: Vec::new(), cells: HashMap::new() };
    curves.iter().flat_map(Curve::ends).for_each(|end| _ = points.number(end));
    let mut edges = BTreeMap::new();
    for curve in &curves {
        let meetings =
            finder.near(curve.bounds(), touch).flat_map(|other| curve.meetings(&curves[other], touch));
        for part in
            cut(curve, meetings, touch).into_iter().flat_map(|part| chords(part, &curves, &finder, touch))
        {
            let [from, to] = part.ends().map(|end| points.number(end));
            if from != to {
                edges.entry(edge_key(from, to)).or_insert(part.circle());
            }
        }
    }

    let (mut plane, parted) = constrained_delaunay(&points.all, &edges, touch)?;
    let mut areas = Sets::new(plane.columns.len());
    for side in (0..plane.corners.len()).filter(|&side| !parted[side]) {
        plane.beyond(side).into_iter().for_each(|other| areas.join(side / 3, other));
    }
    let (areas, count) = areas.numbered();
    // The middle of an area's thickest triangle is well clear of every side.
    let mut thickest = vec![(f64::MIN, DVec2::ZERO); count as usize];
    for (triangle, &area) in areas.iter().enumerate() {
        let [a, b, c] = plane.triangle(triangle);
        let thickness = plane.area(triangle) / (a.distance(b) + b.distance(c) + c.distance(a));
        if thickness > thickest[area as usize].0 {
            thickest[area as usize] = (thickness, (a + b + c) / 3.0);
        }
    }
    let columns = thickest.into_iter().map(|(_, point)| column_at(point)).collect::<Result<Vec<_>>>()?;
    plane.columns = areas.into_iter().map(|area| columns[area as usize]).collect();
    Ok(plane)
}

/// What lies inside the scene, and is hidden by no later piece. A side that runs along a later one counts as hidden.
fn visible_parts(pieces: &Pieces, index: usize, side: Curve, border: &Outline) -> Vec<Curve> {
    let touch = pieces.touch;
    let keep = |parts: Vec<Curve>, outline: &Outline, inside: bool| {
        let cut = |part: &Curve| {
            cut(part, outline.sides().flat_map(|side| Vec::from_iter(part.meetings(&side, touch))), touch)
        };
        let is_kept = |part: &Curve| {
            let middle = part.at(0.5);
            outline.contains(middle) == inside
                && outline.sides().all(|side| side.distance(middle) > touch / 2.0)
        };
        Vec::from_iter(parts.iter().flat_map(cut).filter(is_kept))
    };
    let mut parts = keep(vec![side], border, true);
    for later in pieces.over(index, side.bounds()) {
        if parts.is_empty() {
            break;
        }
        parts = keep(parts, &later.form.outline, false);
    }
    parts
}

/// The parts between some places on a curve. Places that touch count as one.
fn cut(curve: &Curve, places: impl Iterator<Item = f64>, touch: f64) -> Vec<Curve> {
    let least = touch / curve.length();
    let mut places =
        Vec::from_iter(places.filter(|share| (least..1.0 - least).contains(share)).chain([0.0, 1.0]));
    places.sort_by(f64::total_cmp);
    places.dedup_by(|later, earlier| *later < 1.0 && *later - *earlier < least);
    places.array_windows().map(|&shares| curve.part(shares)).collect()
}

/// Halves an arc until straight edges can stand for its parts.
fn chords(curve: Curve, all: &[Curve], finder: &Finder, touch: f64) -> Vec<Curve> {
    let Curve::Arc(circle, [from, to]) = curve else { return vec![curve] };
    let reach = CLEARANCE * circle.radius * (1.0 - ((to - from) / 2.0).cos());
    let is_close = |other: &Curve| {
        let ring = other.circle().filter(|other| other.centre.distance(circle.centre) <= touch);
        let is_beside = |end: &DVec2| {
            curve.distance(*end) < reach && curve.ends().iter().all(|own| own.distance(*end) > reach)
        };
        reach > CLEARANCE * LEAST_BULGE[usize::from(ring.is_some())] * touch
            && ring.is_none_or(|ring| (ring.radius - circle.radius).abs() > touch)
            && (other.distance(curve.at(0.5)) < reach || other.ends().iter().any(is_beside))
    };
    let is_crowded = || finder.near(curve.bounds(), reach).any(|other| is_close(&all[other]));
    if to - from > WIDEST_ARC || is_crowded() {
        [[0.0, 0.5], [0.5, 1.0]]
            .into_iter()
            .flat_map(|half| chords(curve.part(half), all, finder, touch))
            .collect()
    } else {
        vec![curve]
    }
}

/// Numbers points, and gives those that touch one number.
struct Points {
    size: DVec2,
    touch: f64,
    all: Vec<DVec2>,
    /// The point in each cell of a grid whose side is `touch`.
    cells: HashMap<[i64; 2], u32>,
}

impl Points {
    fn number(&mut self, point: DVec2) -> u32 {
        let reach = DVec2::splat(2.0 * self.touch);
        let point = DVec2::select(
            point.cmplt(reach),
            DVec2::ZERO,
            DVec2::select(point.cmpgt(self.size - reach), self.size, point),
        );
        let [x, y] = (point / self.touch).as_i64vec2().to_array();
        let known = (0..9).find_map(|i| self.cells.get(&[x + i % 3 - 1, y + i / 3 - 1])).copied();
        known.unwrap_or_else(|| {
            self.all.push(point);
            *self.cells.entry([x, y]).or_insert(self.all.len() as u32 - 1)
        })
    }
}

/// The triangles, with no columns yet, and whether each of their sides is one of the edges.
fn constrained_delaunay(
    points: &[DVec2],
    edges: &BTreeMap<[u32; 2], Option<Circle>>,
    unit: f64,
) -> Result<(Plane, Vec<bool>)> {
    // A power of two changes no digit, and keeps any scene within the crate's range.
    let unit = unit.log2().floor().exp2();
    let vertices = points.iter().map(|point| Point2::new(point.x / unit, point.y / unit)).collect();
    let mut crossing = Vec::new();
    let ends = edges.keys().map(|ends| ends.map(|end| end as usize)).collect();
    let mut cdt =
        ConstrainedDelaunayTriangulation::<_>::try_bulk_load_cdt(vertices, ends, |ends| crossing.push(ends))
            .map_err(|error| Error::Failed(format!("the shapes cannot be meshed: {error}")))?;
    // Moving points together can make two edges cross that only touched.
    for ends in crossing {
        let [from, to] = ends.map(spade::handles::FixedVertexHandle::from_index);
        cdt.add_constraint_and_split(from, to, |point| point);
    }
    let points =
        cdt.vertices().map(|vertex| unit * DVec2::new(vertex.position().x, vertex.position().y)).collect();
    let sides = || cdt.inner_faces().flat_map(|face| face.adjacent_edges());
    let mut plane = Plane::new(
        points,
        sides().map(|side| side.from().index() as u32).collect(),
        vec![0; cdt.num_inner_faces()],
    );
    plane.arcs = edges.iter().filter_map(|(&ends, &circle)| Some((ends, circle?))).collect();
    Ok((plane, sides().map(|side| side.is_constraint_edge()).collect()))
}
