//! Refines a plane of triangles to given sizes, by splitting and flipping edges.
//!
//! A triangle that is too large is refined along the path of ever longer edges that starts at it (Rivara, 1997), and
//! flips keep the triangulation Delaunay. Linear elements mind wide angles, but not narrow ones (Babuška and Aziz,
//! 1976). So a thin layer keeps long triangles, and the nodes on its two sides are made to face each other.

use super::arrangement::CLEARANCE;
use super::plane::{NO_SIDE, Plane, edge_key, next, previous, room};
use crate::heat::scene::geometry::{Circle, Curve};
use glam::FloatExt;
use std::collections::BTreeMap;

/// An edge is split if it is this many times the geometric mean of the sizes at its ends.
const SLACK: f64 = 1.3;
/// The angle that faces a joint may have no cotangent below this, which is that of 104 degrees.
const WIDEST: f64 = -0.25;
/// A joint is split in place of its triangle's longest edge, if it has this share of that length.
const NEARLY_LONGEST: f64 = 0.8;
/// The first size at a corner is this share of the distance to the nearest other detail,
const AT_CORNER: f64 = 0.5;
/// and along a smooth joint this many times the length of its edges.
const ALONG_JOINT: f64 = 1.5;
/// It grows by this share of the distance from there.
const GROWTH: f64 = 0.8;
/// The steps in which a node may go on to its arc, with flips between them, after each refinement.
const MENDING_STEPS: usize = 6;
/// A dent is left if it is under this many of the shortest edges. Arcs that only touch may overlap by as much.
const LEAST_DENT: f64 = 400.0;

#[derive(Clone)]
pub struct Delaunay {
    pub plane: Plane,
    /// No edge as short as this is split.
    least: f64,
    /// The most nodes.
    most: usize,
}

/// A refinement under way.
struct Refiner<'a> {
    of: &'a mut Delaunay,
    /// How long the edges at each node should be.
    sizes: Vec<f64>,
    /// For the first mesh, the largest size. A new node's size then grows from the lesser of its neighbours', and is otherwise between them.
    largest: Option<f64>,
    /// The new nodes that may not have reached their arcs.
    dents: BTreeMap<u32, Circle>,
    /// The triangles that have changed since they were looked at.
    pending: Vec<usize>,
}

impl Delaunay {
    /// Grades the triangles from the size of the detail at each node, up to `largest`. A solution on a mesh that misses a
    /// detail would look converged.
    pub fn new(plane: Plane, [least, largest]: [f64; 2], most: usize) -> Self {
        let mut own = Self { plane, least, most };
        let sides = Vec::from_iter(0..own.plane.corners.len());
        own.refiner(Vec::new(), None).restore(sides);
        let plane = &own.plane;
        let (corners, mut sizes) = (plane.sharp_nodes(), vec![largest; plane.points.len()]);
        for side in 0..plane.corners.len() {
            let [from, to] = plane.nodes(side).map(|node| node as usize);
            if corners[from] {
                sizes[from] = sizes[from]
                    .min(AT_CORNER * Curve::Line(plane.ends(next(side))).distance(plane.start(side)));
            }
            for node in [from, to].into_iter().filter(|_| plane.is_joint(side)) {
                sizes[node] = sizes[node].min(ALONG_JOINT * plane.length(side));
            }
        }
        own.refiner(sizes, Some(largest)).run();
        own
    }

    /// Refines the triangles until the edges at each node have about its size.
    pub fn refine(&mut self, sizes: Vec<f64>) {
        self.refiner(sizes, None).run();
    }

    fn refiner(&mut self, sizes: Vec<f64>, largest: Option<f64>) -> Refiner<'_> {
        Refiner {
            pending: (0..self.plane.columns.len()).collect(),
            of: self,
            sizes,
            largest,
            dents: BTreeMap::new(),
        }
    }
}

impl Refiner<'_> {
    fn run(&mut self) {
        while let Some(triangle) = self.pending.pop().filter(|_| self.of.plane.points.len() <= self.of.most) {
            if let Some((side, share)) = self.split_for(triangle) {
                self.pending.push(triangle);
                self.split(side, share);
            }
        }
        (0..MENDING_STEPS).for_each(|_| self.mend_dents());
    }

    /// Moves each dented node as far towards its arc as there is room. A dent would change the shape for every later mesh, where no
    /// estimate could see it.
    fn mend_dents(&mut self) {
        let (plane, dents, least) = (&mut self.of.plane, &mut self.dents, LEAST_DENT * self.of.least);
        dents.retain(|&node, circle| {
            circle.nearest(plane.points[node as usize]).distance(plane.points[node as usize]) > least
        });
        let all = (0..plane.corners.len()).take_while(|_| !dents.is_empty());
        let mut starts = Vec::from_iter(all.filter(|&side| dents.contains_key(&plane.corners[side])));
        starts.sort_by_key(|&side| plane.corners[side]);
        for around in starts.chunk_by(|&a, &b| plane.corners[a] == plane.corners[b]) {
            let (node, point) = (plane.corners[around[0]], plane.start(around[0]));
            let step = dents[&node].nearest(point) - point;
            let share =
                around.iter().map(|&side| room(plane.ends(next(side)), point, step)).fold(1.0, f64::min);
            plane.points[node as usize] += share * step;
        }
        self.restore(starts.into_iter().flat_map(|side| [side, next(side)]).collect());
    }

    /// The side to split next for a triangle's sake, and how far along.
    fn split_for(&self, triangle: usize) -> Option<(usize, f64)> {
        let plane = &self.of.plane;
        let longest = |triangle: usize| {
            (3 * triangle..3 * triangle + 3)
                .max_by(|&a, &b| plane.length(a).total_cmp(&plane.length(b)))
                .unwrap_or(0)
        };
        // The foot of the opposite corner, if that is too wide.
        let foot = |side: usize| {
            let share = Curve::Line(plane.ends(side)).nearest(plane.start(previous(side)));
            let is_clear = share.min(1.0 - share) * plane.length(side) > self.of.least;
            (plane.is_joint(side) && plane.cotangent(side) < WIDEST && is_clear).then_some((side, share))
        };
        let is_long = |side: usize| {
            let [from, to] = plane.nodes(side).map(|node| self.sizes[node as usize]);
            plane.length(side) > (SLACK * (from * to).sqrt()).max(4.0 * self.of.least)
        };
        let mut side = longest(triangle);
        if foot(side).is_some() || ![side, next(side), previous(side)].into_iter().any(is_long) {
            return foot(side);
        }
        while let Some(longer) =
            plane.beyond(side).map(longest).filter(|&other| plane.length(other) > 1.001 * plane.length(side))
        {
            side = longer;
        }
        // An arc goes first if the new node would be in its way.
        let middle = Curve::Line(plane.ends(side)).at(0.5);
        let is_in_the_way = |other: usize| {
            let chord = Curve::Line(plane.ends(other));
            plane.arc(other).is_some_and(|circle| {
                chord.distance(middle) < CLEARANCE * circle.nearest(chord.at(0.5)).distance(chord.at(0.5))
            })
        };
        let is_nearly_longest = |other: usize| {
            plane.is_joint(other) && plane.length(other) >= NEARLY_LONGEST * plane.length(side)
        };
        let mut around =
            [side].into_iter().chain(plane.twin(side)).flat_map(|side| [side, next(side), previous(side)]);
        let first = around.find(|&other| {
            is_nearly_longest(other) || (is_in_the_way(other) && plane.length(other) > 4.0 * self.of.least)
        });
        Some((first.unwrap_or(side), 0.5))
    }

    fn link(&mut self, side: usize, twin: u32) {
        self.of.plane.twins[side] = twin;
        if twin != NO_SIDE {
            self.of.plane.twins[twin as usize] = side as u32;
        }
    }

    fn split(&mut self, side: usize, share: f64) {
        let plane = &mut self.of.plane;
        let ([from, to], node, twin) = (plane.nodes(side), plane.points.len() as u32, plane.twin(side));
        let ([first, last], length) = ([from, to].map(|end| self.sizes[end as usize]), plane.length(side));
        let grown = (first + GROWTH * share * length).min(last + GROWTH * (1.0 - share) * length);
        self.sizes.push(self.largest.map_or(first.lerp(last, share), |largest| grown.min(largest)));
        plane.points.push(plane.place_on(side, share));
        if let Some(circle) = plane.arc(side) {
            self.dents.insert(node, circle);
            plane.arcs.extend([from, to].map(|end| (edge_key(end, node), circle)));
        }
        let own = self.divide(side, node);
        let mut facing = vec![previous(side), next(own)];
        if let Some(twin) = twin {
            let other = self.divide(twin, node);
            self.link(side, other as u32);
            self.link(twin, own as u32);
            facing.extend([previous(twin), next(other)]);
        }
        self.pending.extend(facing.iter().map(|side| side / 3));
        self.restore(facing);
    }

    /// Ends a side at a new node, and gives the rest of its triangle to a new one. Returns the rest of the side.
    fn divide(&mut self, side: usize, node: u32) -> usize {
        let plane = &mut self.of.plane;
        let (rest, outer) = (plane.corners.len(), plane.twins[next(side)]);
        plane.corners.extend([node, plane.corners[next(side)], plane.corners[previous(side)]]);
        plane.twins.extend([NO_SIDE; 3]);
        plane.columns.push(plane.columns[side / 3]);
        plane.corners[next(side)] = node;
        self.link(rest + 1, outer);
        self.link(rest + 2, next(side) as u32);
        rest
    }

    /// Flips edges until the two angles that face each add up to no more than half a turn (Lawson, 1977).
    fn restore(&mut self, mut sides: Vec<usize>) {
        while let Some(side) = sides.pop() {
            let plane = &mut self.of.plane;
            let Some(twin) = plane.twin(side).filter(|_| !plane.is_joint(side)) else { continue };
            let [own, other] = [side, twin].map(|side| plane.cotangent(side));
            let (apex, across) =
                (plane.start(previous(side)), plane.start(previous(twin)) - plane.start(previous(side)));
            let is_convex = (plane.start(side) - apex).perp_dot(across) > 0.0
                && across.perp_dot(plane.start(twin) - apex) > 0.0;
            // The margin keeps rounding from flipping a rectangle's diagonal for ever.
            if own + other < -1e-6 * (1.0 + own.abs().min(other.abs())) && is_convex {
                let [outer, twins_outer] = [side, twin].map(|side| plane.twins[previous(side)]);
                (plane.corners[side], plane.corners[twin]) =
                    (plane.corners[previous(twin)], plane.corners[previous(side)]);
                self.link(side, twins_outer);
                self.link(twin, outer);
                self.link(previous(side), previous(twin) as u32);
                sides.extend([side, next(side), twin, next(twin)]);
                self.pending.extend([side / 3, twin / 3]);
            }
        }
    }
}
