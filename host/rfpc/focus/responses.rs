//! Finds the ground's response at every pixel from its values at a few points.
//!
//! The response is a smooth function of a pixel's position. It is found at 3 x 3 x 3 nodes of the box around some
//! pixels, and interpolated between those if it is nearly straight along each axis. Otherwise the box is halved. So
//! only pixels at an edge, as of the gate or of a burst, cost a sum of their own.

use super::grid::Site;
use super::illumination::{Illumination, Response};
use crate::{Monitor, Result};
use glam::{DVec3, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use std::ops::Range;

/// A thread takes a square of this side, which is chosen so that its nodes cost less than its pixels.
const BLOCK_SIDE: usize = 128;

/// A node may lie this far off the mean of its two neighbours, in the logarithm of the power and in a direction's
/// components. Interpolation is then off by a quarter as much, which is 0.01 dB for each axis.
const MOST_BEND: [Vec4; 2] = [Vec4::new(0.002, 0.002, 0.002, 0.01), Vec4::splat(0.002)];

/// So many pixels are taken to be dark if all their nodes are. It is a choice, so that a narrow beam is not missed.
const MOST_IN_THE_DARK: usize = 1 << 10;

/// The steps between neighbouring nodes along each axis.
const STRIDES: [usize; 3] = [1, 3, 9];

/// A [`Response`] as numbers to interpolate.
type Node = [Vec4; 2];

/// A pixel's column and row within its block, and its site.
type Pixel = ([u16; 2], Site);

impl Illumination<'_> {
    /// Fills `values` with the `value` of each pixel of some whole rows, from its site and the response there. It
    /// leaves alone the pixels that have no `site`, which is given a column and a row, or no response.
    pub fn paint<T: Send>(
        &self,
        rows: Range<usize>,
        site: impl Fn(usize, usize) -> Option<Site> + Sync,
        value: impl Fn(&Site, Response) -> T + Sync,
        values: &mut [T],
        monitor: &Monitor,
    ) -> Result<()> {
        let columns = values.len() / rows.len().max(1);
        let across = columns.div_ceil(BLOCK_SIDE);
        let mut blocks = Vec::from_iter((0..across * rows.len().div_ceil(BLOCK_SIDE)).map(|_| Vec::new()));
        for (row, values) in values.chunks_mut(columns.max(1)).enumerate() {
            let blocks = blocks[row / BLOCK_SIDE * across..].iter_mut();
            blocks.zip(values.chunks_mut(BLOCK_SIDE)).for_each(|(block, values)| block.push(values));
        }
        blocks.into_par_iter().enumerate().try_for_each_init(Vec::new, |pixels, (i, mut block)| {
            let (left, top) = (i % across * BLOCK_SIDE, rows.start + i / across * BLOCK_SIDE);
            pixels.clear();
            for (y, row) in block.iter().enumerate() {
                pixels.extend(
                    (0..row.len()).filter_map(|x| Some(([x as u16, y as u16], site(left + x, top + y)?))),
                );
            }
            self.fill(pixels, &mut |&([x, y], ref site), [a, b]| {
                let response = Response { log_power: a.w, slant_normal: a.xyz(), towards: b.xyz() };
                block[usize::from(y)][usize::from(x)] = value(site, response);
            });
            monitor.check()
        })
    }

    /// The fourth number of the second half is the burst, so that a seam is a bend.
    fn node(&self, point: DVec3) -> Option<Node> {
        let Response { log_power, slant_normal, towards } = self.response(point)?;
        Some([slant_normal.extend(log_power), towards.extend(self.burst(point) as f32)])
    }

    /// Gives `take` each pixel that has a response.
    fn fill(&self, pixels: &mut [Pixel], take: &mut impl FnMut(&Pixel, Node)) {
        let bounds =
            |[low, high]: [DVec3; 2], (_, site): &Pixel| [low.min(site.position), high.max(site.position)];
        let [low, high] = pixels.iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], bounds);
        let (size, middle) = (high - low, low.midpoint(high));
        let is_thick = middle.cmplt(high);
        if pixels.len() <= 3_usize.pow(is_thick.bitmask().count_ones()) || !is_thick.any() {
            return pixels.iter().for_each(|pixel| {
                self.node(pixel.1.position).into_iter().for_each(|node| take(pixel, node))
            });
        }

        let mut nodes: [Option<Node>; 27] = [None; 27];
        for i in 0..nodes.len() {
            let steps = STRIDES.map(|stride| i / stride % 3);
            nodes[i] = match (0..3).find(|&axis| steps[axis] > 0 && !is_thick.test(axis)) {
                Some(flat) => nodes[i - STRIDES[flat]],
                None => self.node(low + size * DVec3::from(steps.map(|step| step as f64 / 2.0))),
            };
        }
        if pixels.len() <= MOST_IN_THE_DARK && nodes.iter().all(Option::is_none) {
            return;
        }
        let bends = STRIDES.map(|stride| {
            let lines = (0..27)
                .filter(|i| i / stride % 3 == 1)
                .map(|i| [i - stride, i, i + stride].map(|i| nodes[i]));
            let bend = |line: [Option<Node>; 3]| match line {
                [Some(before), Some(node), Some(after)] => off(node, lerp(before, after, 0.5)),
                [None, None, None] => 0.0,
                _ => f32::INFINITY,
            };
            lines.map(bend).fold(0.0, f32::max).max(1.0)
        });
        if bends == [1.0; 3] && nodes[0].is_some() {
            let (nodes, scale) =
                (nodes.map(Option::unwrap_or_default), DVec3::select(is_thick, 2.0 / size, DVec3::ZERO));
            let at = |pixel: &Pixel| interpolate(&nodes, ((pixel.1.position - low) * scale).as_vec3());
            // Nodes may lie in line by chance, as on the sidelobes of a beam. So a pixel between them is tried too.
            let between = low + size * 0.3;
            let probe = pixels.iter().step_by(pixels.len().isqrt() | 1).min_by(|a, b| {
                a.1.position.distance_squared(between).total_cmp(&b.1.position.distance_squared(between))
            });
            if probe.is_some_and(|pixel| {
                self.node(pixel.1.position).is_some_and(|node| off(node, at(pixel)) <= 1.0)
            }) {
                return pixels.iter().for_each(|pixel| take(pixel, at(pixel)));
            }
        }

        let by_need =
            |&a: &usize, &b: &usize| bends[a].total_cmp(&bends[b]).then(size[a].total_cmp(&size[b]));
        let axis = (0..3).filter(|&axis| is_thick.test(axis)).max_by(by_need).unwrap_or_default();
        let mut below = 0;
        for i in 0..pixels.len() {
            if pixels[i].1.position[axis] <= middle[axis] {
                pixels.swap(below, i);
                below += 1;
            }
        }
        let (first, second) = pixels.split_at_mut(below);
        self.fill(first, take);
        self.fill(second, take);
    }
}

/// How far two nodes are apart, in units of [`MOST_BEND`].
fn off(a: Node, b: Node) -> f32 {
    ((a[0] - b[0]).abs() / MOST_BEND[0]).max((a[1] - b[1]).abs() / MOST_BEND[1]).max_element()
}

#[inline]
fn lerp(a: Node, b: Node, share: f32) -> Node {
    [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share]
}

/// Trilinear interpolation, at a place that runs from 0 to 2 along each axis.
#[inline]
fn interpolate(nodes: &[Node; 27], place: Vec3) -> Node {
    let cell = Vec3::select(place.cmpgt(Vec3::ONE), Vec3::ONE, Vec3::ZERO);
    let (first, share) = (cell.dot(Vec3::new(1.0, 3.0, 9.0)) as usize, place - cell);
    let along_x = |i: usize| lerp(nodes[i], nodes[i + 1], share.x);
    let along_y = |i: usize| lerp(along_x(i), along_x(i + 3), share.y);
    lerp(along_y(first), along_y(first + 9), share.z)
}
