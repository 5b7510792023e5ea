//! A plane of triangles.

use crate::heat::scene::geometry::Circle;
use crate::sets::Sets;
use glam::DVec2;
use rayon::prelude::*;
use std::collections::HashMap;

/// The twin of a side on the border.
pub const NO_SIDE: u32 = u32::MAX;

/// A joint that turns by less than about this many radians has no corner. That takes in the chords of a circle.
const GENTLE_TURN: f64 = 0.45;

/// A node that moves onto an arc takes at most this share of a triangle's area. It is under a half, since two of its sides may be curved.
const MOST_SQUEEZE: f64 = 0.4;

/// Triangle `t` has the sides `3 t` to `3 t + 2`, anticlockwise. An edge is two sides, which are twins.
#[derive(Clone)]
pub struct Plane {
    pub points: Vec<DVec2>,
    /// The node at which each side starts.
    pub corners: Vec<u32>,
    pub twins: Vec<u32>,
    /// Of each triangle.
    pub columns: Vec<u32>,
    /// The circle that an edge stands for, by its [`edge_key`].
    pub arcs: HashMap<[u32; 2], Circle>,
}

/// The following side of the same triangle.
#[inline]
pub fn next(side: usize) -> usize {
    if side % 3 == 2 { side - 2 } else { side + 1 }
}

#[inline]
pub fn previous(side: usize) -> usize {
    next(next(side))
}

pub fn edge_key(a: u32, b: u32) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// The share of a step that the corner of a triangle may take, given the ends of the side that faces it.
pub fn room([from, to]: [DVec2; 2], corner: DVec2, step: DVec2) -> f64 {
    let (area, change) = ((to - from).perp_dot(corner - from), (to - from).perp_dot(step));
    if area * change < 0.0 { (-MOST_SQUEEZE * area / change).min(1.0) } else { 1.0 }
}

impl Plane {
    pub fn new(points: Vec<DVec2>, corners: Vec<u32>, columns: Vec<u32>) -> Self {
        let mut sides = Vec::from_iter(
            (0..corners.len()).map(|side| (edge_key(corners[side], corners[next(side)]), side as u32)),
        );
        sides.par_sort_unstable();
        let mut twins = vec![NO_SIDE; corners.len()];
        for &[(_, one), (_, other)] in sides.array_windows().filter(|[a, b]| a.0 == b.0) {
            (twins[one as usize], twins[other as usize]) = (other, one);
        }
        Self { points, corners, twins, columns, arcs: HashMap::new() }
    }

    #[inline]
    pub fn nodes(&self, side: usize) -> [u32; 2] {
        [self.corners[side], self.corners[next(side)]]
    }

    #[inline]
    pub fn start(&self, side: usize) -> DVec2 {
        self.points[self.corners[side] as usize]
    }

    #[inline]
    pub fn ends(&self, side: usize) -> [DVec2; 2] {
        [self.start(side), self.start(next(side))]
    }

    #[inline]
    pub fn length(&self, side: usize) -> f64 {
        self.start(side).distance(self.start(next(side)))
    }

    #[inline]
    pub fn twin(&self, side: usize) -> Option<usize> {
        (self.twins[side] != NO_SIDE).then_some(self.twins[side] as usize)
    }

    /// The triangle across a side.
    #[inline]
    pub fn beyond(&self, side: usize) -> Option<usize> {
        self.twin(side).map(|twin| twin / 3)
    }

    /// The column across a side. The first four are those outside the left, right, lower and upper border.
    #[inline]
    pub fn column_beyond(&self, side: usize) -> u32 {
        self.beyond(side).map_or_else(
            || {
                let along = self.start(next(side)) - self.start(side);
                if along.x == 0.0 { u32::from(along.y > 0.0) } else { 2 + u32::from(along.x < 0.0) }
            },
            |triangle| self.columns[triangle],
        )
    }

    /// Whether a side parts two columns.
    #[inline]
    pub fn is_joint(&self, side: usize) -> bool {
        self.column_beyond(side) != self.columns[side / 3]
    }

    /// The circle that a joint stands for.
    pub fn arc(&self, side: usize) -> Option<Circle> {
        let [from, to] = self.nodes(side);
        (!self.arcs.is_empty() && self.is_joint(side)).then(|| self.arcs.get(&edge_key(from, to)).copied())?
    }

    /// Whether each node is a corner of the shapes, where joints meet or turn. The temperature is not smooth there.
    pub fn sharp_nodes(&self) -> Vec<bool> {
        // The directions of the two joints of a smooth node all but cancel.
        let mut joints = vec![(0, DVec2::ZERO); self.points.len()];
        for side in (0..self.corners.len())
            .filter(|&side| self.is_joint(side) && self.twin(side).is_none_or(|twin| twin > side))
        {
            let along = (self.start(next(side)) - self.start(side)).normalize();
            for (node, direction) in self.nodes(side).into_iter().zip([along, -along]) {
                joints[node as usize] = (joints[node as usize].0 + 1, joints[node as usize].1 + direction);
            }
        }
        joints.into_iter().map(|(count, sum)| count > 2 || sum.length() > GENTLE_TURN).collect()
    }

    #[inline]
    pub fn triangle(&self, triangle: usize) -> [DVec2; 3] {
        [self.start(3 * triangle), self.start(3 * triangle + 1), self.start(3 * triangle + 2)]
    }

    pub fn area(&self, triangle: usize) -> f64 {
        let [a, b, c] = self.triangle(triangle);
        (b - a).perp_dot(c - a) / 2.0
    }

    /// The cotangent of the angle that faces a side.
    #[inline]
    pub fn cotangent(&self, side: usize) -> f64 {
        let apex = self.start(previous(side));
        let (a, b) = (self.start(side) - apex, self.start(next(side)) - apex);
        a.dot(b) / a.perp_dot(b)
    }

    /// The part of its triangle that is nearest to the node where a side starts. In an obtuse triangle the obtuse
    /// corner has half, so that no share is negative (Meyer and others, 2003).
    pub fn share(&self, side: usize) -> f64 {
        let [own, facing, last] = [side, next(side), previous(side)].map(|side| self.cotangent(side));
        match (facing < 0.0, own < 0.0 || last < 0.0) {
            (true, _) => self.area(side / 3) / 2.0,
            (_, true) => self.area(side / 3) / 4.0,
            _ => (own * self.length(side).powi(2) + last * self.length(previous(side)).powi(2)) / 8.0,
        }
    }

    /// Where a new node goes, a share of the way along a side. On a circle it leaves the chord for the arc, as far as the triangles
    /// beside it have room.
    pub fn place_on(&self, side: usize, share: f64) -> DVec2 {
        let [from, to] = self.ends(side);
        let on_chord = from + share * (to - from);
        let (Some(circle), Some(twin)) = (self.arc(side), self.twin(side)) else { return on_chord };
        let step = circle.nearest(on_chord) - on_chord;
        let (own, other) = (self.start(previous(side)), self.start(previous(twin)));
        let facing = [[from, own], [to, own], [from, other], [to, other]];
        on_chord + step * facing.into_iter().map(|ends| room(ends, on_chord, step)).fold(1.0, f64::min)
    }

    /// Each triangle `t` as the four from `4 t` on. Each of the first three starts at one of its corners, and the last
    /// has the middle of each of its sides.
    pub fn halved(&self) -> Self {
        let (mut points, mut middles, mut arcs) =
            (self.points.clone(), vec![0; self.corners.len()], HashMap::new());
        for side in 0..self.corners.len() {
            middles[side] =
                self.twin(side).filter(|&twin| twin < side).map_or(points.len() as u32, |twin| middles[twin]);
            if middles[side] == points.len() as u32 {
                points.push(self.place_on(side, 0.5));
                arcs.extend(
                    self.arc(side)
                        .into_iter()
                        .flat_map(|arc| self.nodes(side).map(|end| (edge_key(end, middles[side]), arc))),
                );
            }
        }
        let children = |(&[a, b, c], &[ab, bc, ca]): (&[u32; 3], &[u32; 3])| {
            [a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca]
        };
        let corners =
            self.corners.as_chunks().0.iter().zip(middles.as_chunks().0).flat_map(children).collect();
        Self {
            arcs,
            ..Self::new(points, corners, self.columns.iter().flat_map(|&column| [column; 4]).collect())
        }
    }

    /// The same triangles, with their nodes numbered row by row. Solids that meet only at a node get a node each, since no
    /// heat passes through a point.
    pub fn renumbered(&self, is_solid: impl Fn(u32) -> bool) -> Self {
        // Each set is the sides that start at one of the new nodes.
        let (mut fans, mut of_point) = (Sets::new(self.corners.len()), vec![None; self.points.len()]);
        let (solid, other): (Vec<_>, Vec<_>) =
            (0..self.corners.len()).partition(|side| is_solid(self.columns[side / 3]));
        for &side in &solid {
            of_point[self.corners[side] as usize] = Some(side);
            self.twin(side)
                .filter(|twin| is_solid(self.columns[twin / 3]))
                .into_iter()
                .for_each(|twin| fans.join(side, next(twin)));
        }
        other
            .into_iter()
            .for_each(|side| fans.join(side, *of_point[self.corners[side] as usize].get_or_insert(side)));
        let (fans, count) = fans.numbered();
        let mut points = vec![(DVec2::ZERO, 0); count as usize];
        fans.iter().enumerate().for_each(|(side, &fan)| points[fan as usize] = (self.start(side), fan));
        points.par_sort_by(|(a, _), (b, _)| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
        let mut numbers = vec![0; points.len()];
        points.iter().zip(0..).for_each(|(&(_, fan), number)| numbers[fan as usize] = number);
        let corners = Vec::from_iter(fans.into_iter().map(|fan| numbers[fan as usize]));
        let arcs = (0..corners.len())
            .filter_map(|side| Some((edge_key(corners[side], corners[next(side)]), self.arc(side)?)))
            .collect();
        let points = points.into_iter().map(|(point, _)| point).collect();
        Self { points, corners, twins: self.twins.clone(), columns: self.columns.clone(), arcs }
    }
}
