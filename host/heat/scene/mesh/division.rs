//! How a scene is cut into elements at first, and how that is refined where a solution asks for it.

use super::delaunay::Delaunay;
use super::layout::{Layout, Survey};
use super::lines::{Interval, face_at, graded, redivided, slabs, thinnest_at};
use super::pieces::Pieces;
use super::plane::Plane;
use super::{arrangement, most_nodes};
use crate::Result;
use crate::error::require;
use crate::heat::scene::Scene;
use glam::{DVec3, dvec2};
use std::sync::Arc;

/// No first element is larger than the scene over this.
const FIRST_COUNT: f64 = 4.0;
/// No edge is split below this share of the distance at which points touch.
const LEAST_EDGE: f64 = 1e-2;
/// An edge whose misfit is too large is cut into at least this many parts, which is enough for a triangle to be split.
const FEWEST_PARTS: f64 = 1.5;
/// In one round, an edge is cut into at most this many parts, unless it is at a corner.
const MOST_PARTS: f64 = 4.0;
/// At a corner it may be this many.
const MOST_PARTS_AT_CORNER: f64 = 64.0;
/// The last interval of a slab is at a corner if it is this many times as curved as the one before.
const CORNER_CURVATURE: f64 = 2.0;

#[derive(Clone)]
pub struct Division {
    pub layout: Arc<Layout>,
    section: Section,
    pub layers: Vec<Interval>,
}

#[derive(Clone)]
enum Section {
    Triangles(Delaunay),
    /// For boxes in three dimensions. Their edges need elements that are fine across them, and may be long along them.
    /// It has the intervals along each axis, and the column in each slab of the second and of the first.
    Grid([Vec<Interval>; 2], Vec<Vec<u32>>),
}

/// How badly a straight line follows the temperature along an edge.
#[derive(Clone, Copy, Default)]
pub struct Misfit {
    /// The energy of the difference, in any unit.
    pub energy: f64,
    /// Its largest size, where the temperatures beside it count.
    pub degrees: f64,
    /// Into how many parts the edge must be cut in any case.
    pub parts: f64,
}

impl Misfit {
    pub fn add(&mut self, other: Self) {
        *self = Self {
            energy: self.energy + other.energy,
            degrees: self.degrees.max(other.degrees),
            parts: self.parts.max(other.parts),
        };
    }

    /// Into how many parts a smooth edge must be cut for its size to fall to `degrees`.
    fn parts_for(&self, degrees: f64) -> f64 {
        if self.degrees > degrees { (self.degrees / degrees).sqrt().max(FEWEST_PARTS) } else { 0.0 }
            .max(self.parts)
    }
}

/// The misfits of a mesh, each added up over the other direction.
#[derive(Clone, Default)]
pub struct Misfits {
    /// For each side of the plane.
    pub sides: Vec<Misfit>,
    /// For each layer.
    pub layers: Vec<Misfit>,
}

impl Misfits {
    pub fn total(&self) -> Misfit {
        self.sides
            .iter()
            .chain(&self.layers)
            .fold(Misfit::default(), |mut total, &own| (total.add(own), total).1)
    }
}

impl Division {
    pub fn new(scene: &Scene) -> Result<Self> {
        let pieces = Pieces::new(scene)?;
        let largest = scene.longest_m() / FIRST_COUNT;
        if !scene.is_3d {
            let layers = vec![Interval { from: 0.0, to: 1.0, slab: 1 }];
            let mut survey = Survey::new(scene, &pieces, &layers);
            let section = Self::triangles(&pieces, &mut survey, largest, 1)?;
            return Ok(Self { layout: survey.layout.into(), section, layers });
        }
        let boxes = Vec::from_iter(pieces.boxes());
        let slabs = [0, 1, 2].map(|axis| {
            slabs(
                boxes.iter().flat_map(|(_, corners)| corners.map(|corner| corner[axis])),
                pieces.size[axis],
                pieces.touch,
            )
        });
        // A thin shape draws the heat together where it ends, along each axis.
        let mut sizes = slabs
            .each_ref()
            .map(|slabs| Vec::from_iter((0..=slabs.len()).map(|face| 2.0 * thinnest_at(slabs, face))));
        for (_, corners) in &boxes {
            let faces = || {
                corners
                    .iter()
                    .flat_map(|corner: &DVec3| (0..3).map(|axis| (axis, face_at(&slabs[axis], corner[axis]))))
            };
            let edge = |&(axis, face): &(usize, usize)| {
                (face % slabs[axis].len() == 0).then(|| 2 * pieces.axes[axis] + face.min(1))
            };
            let inner = faces().filter(|face| edge(face).is_none());
            let thinnest = inner.map(|(axis, face)| thinnest_at(&slabs[axis], face)).fold(largest, f64::min);
            // It does not end at an insulated edge of the scene, which is a mirror.
            for (axis, face) in faces()
                .filter(|face| edge(face).is_none_or(|edge| scene.regions[edge].fill.signal().is_some()))
            {
                sizes[axis][face] = sizes[axis][face].min(2.0 * thinnest);
            }
        }
        let [first, second, layers] = [0, 1, 2].map(|axis| {
            graded(
                slabs[axis].clone(),
                &slabs[axis],
                &Vec::from_iter(sizes[axis].array_windows().copied()),
                largest,
            )
        });
        let mut survey = Survey::new(scene, &pieces, &slabs[2]);
        let section = if boxes.iter().all(|(piece, _)| piece.form.outline.is_square()) {
            check_count(
                scene,
                8.0 * [&first, &second, &layers].iter().map(|own| own.len() as f64).product::<f64>(),
            )?;
            let mut row = |y: &Interval| {
                slabs[0].iter().map(|x| survey.column_at(dvec2(x.middle(), y.middle()))).collect()
            };
            Section::Grid([first, second], slabs[1].iter().map(&mut row).collect::<Result<_>>()?)
        } else {
            Self::triangles(&pieces, &mut survey, largest, 2 * layers.len() + 1)?
        };
        Ok(Self { layout: survey.layout.into(), section, layers })
    }

    fn triangles(pieces: &Pieces, survey: &mut Survey, largest: f64, planes: usize) -> Result<Section> {
        let plane = arrangement::triangulate(pieces, |point| survey.column_at(point))?;
        let scene = &survey.layout.scene;
        let triangles =
            Delaunay::new(plane, [LEAST_EDGE * pieces.touch, largest], most_nodes(scene) / (4 * planes));
        check_count(scene, (4 * planes * triangles.plane.points.len()) as f64)?;
        Ok(Section::Triangles(triangles))
    }

    /// About how many nodes it has once each element is halved.
    pub fn node_count(&self) -> usize {
        let in_plane = match &self.section {
            Section::Triangles(triangles) => 4 * triangles.plane.points.len(),
            Section::Grid(lines, _) => lines.iter().map(|own| 2 * own.len() + 1).product(),
        };
        in_plane.saturating_mul(if self.layout.scene.is_3d { 2 * self.layers.len() + 1 } else { 1 })
    }

    /// A cell of a grid is two triangles, each of which starts with a side along the first axis and one along the second.
    pub fn plane(&self) -> Plane {
        let ([first, second], columns) = match &self.section {
            Section::Triangles(triangles) => return triangles.plane.clone(),
            Section::Grid(lines, columns) => (lines, columns),
        };
        let mut corners = Vec::new();
        let nodes = |own: &[Interval]| {
            Vec::from_iter([0.0].into_iter().chain(own.iter().map(|interval| interval.to)))
        };
        let (xs, row) = (nodes(first), first.len() as u32 + 1);
        let points = nodes(second).into_iter().flat_map(|y| xs.iter().map(move |&x| dvec2(x, y))).collect();
        for low in (0..second.len() as u32).flat_map(|y| y * row..(y + 1) * row - 1) {
            corners.extend([low, low + 1, low + row + 1, low + row + 1, low + row, low]);
        }
        let columns =
            second.iter().flat_map(|y| first.iter().flat_map(|x| [columns[y.slab - 1][x.slab - 1]; 2]));
        Plane::new(points, corners, columns.collect())
    }

    /// The division with about the fewest elements whose misfits have this much energy together, and none of which is over these degrees.
    pub fn refined(&self, misfits: &Misfits, energy: f64, degrees: f64) -> Self {
        let for_axis = (energy / self.layout.scene.dimensions() as f64, degrees);
        let section = match &self.section {
            Section::Triangles(triangles) => {
                let mut refined = triangles.clone();
                refined.refine(sizes(&triangles.plane, &misfits.sides, (2.0 * for_axis.0, degrees)));
                Section::Triangles(refined)
            }
            Section::Grid(lines, columns) => {
                let mut sums = lines.each_ref().map(|own| vec![Misfit::default(); own.len()]);
                for (triangle, &[along_first, along_second, _]) in
                    misfits.sides.as_chunks().0.iter().enumerate()
                {
                    sums[0][triangle / 2 % lines[0].len()].add(along_first);
                    sums[1][triangle / 2 / lines[0].len()].add(along_second);
                }
                Section::Grid(
                    [0, 1].map(|axis| refined_axis(&lines[axis], &sums[axis], for_axis)),
                    columns.clone(),
                )
            }
        };
        Self {
            layout: self.layout.clone(),
            section,
            layers: refined_axis(&self.layers, &misfits.layers, for_axis),
        }
    }
}

fn check_count(scene: &Scene, nodes: f64) -> Result<()> {
    let most = most_nodes(scene);
    require!(
        nodes <= most as f64,
        "shapes: even the coarsest mesh that follows them has more than the limit of {most} nodes"
    );
    Ok(())
}

/// The energy that each element should be left with, so that all have `wanted` together. One that has `e` and is refined
/// to that is left with `left(e, each)` in all its parts.
fn even_share(energies: &[f64], wanted: f64, left: impl Fn(f64, f64) -> f64) -> f64 {
    if energies.iter().sum::<f64>() <= wanted {
        return f64::MAX;
    }
    let (mut low, mut high) = (1e-12 * wanted, energies.iter().copied().fold(0.0, f64::max));
    for _ in 0..12 {
        let each = low.sqrt() * high.sqrt();
        let total: f64 = energies.iter().map(|&own| own.min(left(own, each))).sum();
        if total > wanted { high = each } else { low = each }
    }
    low
}

/// An interval in n parts has n² times less energy, and each part n³ times less. One at a face that is far more curved than its
/// neighbour is taken to end at a corner.
fn refined_axis(intervals: &[Interval], misfits: &[Misfit], (energy, degrees): (f64, f64)) -> Vec<Interval> {
    let energies = Vec::from_iter(misfits.iter().map(|misfit| misfit.energy));
    let each = even_share(&energies, energy, |own, each| each * (own / each).cbrt());
    let mut parts = Vec::from_iter(
        misfits.iter().map(|misfit| (misfit.energy / each).cbrt().max(misfit.parts_for(degrees)).max(1.0)),
    );
    let curvature = |index: usize| (misfits[index].energy / intervals[index].length().powi(3)).sqrt();
    let (mut slabs, mut sizes, mut first) = (Vec::new(), Vec::new(), 0);
    for own in intervals.chunk_by(|a, b| a.slab == b.slab) {
        let last = first + own.len() - 1;
        slabs.push(Interval { to: intervals[last].to, ..own[0] });
        sizes.push([(first, last.min(first + 1)), (last, first.max(last.saturating_sub(1)))].map(
            |(end, inner)| {
                let is_corner = parts[end] > 1.0 && curvature(end) > CORNER_CURVATURE * curvature(inner);
                if is_corner { intervals[end].length() / at_corner(parts[end]) } else { f64::MAX }
            },
        ));
        first = last + 1;
    }
    parts.iter_mut().for_each(|own| *own = own.min(MOST_PARTS));
    graded(redivided(intervals, &parts), &slabs, &sizes, f64::MAX)
}

/// The temperature goes as a power of the distance from a corner that is not 2, but about 3/4.
fn at_corner(parts: f64) -> f64 {
    parts.powf(2.0 / 0.75).min(MOST_PARTS_AT_CORNER)
}

/// The size that each node asks for. A triangle with n times shorter sides has n⁴ times less energy.
fn sizes(plane: &Plane, sides: &[Misfit], (wanted, degrees): (f64, f64)) -> Vec<f64> {
    let (is_sharp, sides) = (plane.sharp_nodes(), sides.as_chunks::<3>().0);
    let energies =
        Vec::from_iter(sides.iter().map(|own| own.iter().map(|misfit| misfit.energy).sum::<f64>()));
    let each = even_share(&energies, wanted, |own, each| own.sqrt() * each.sqrt());
    let mut sizes = vec![f64::MAX.sqrt(); plane.points.len()];
    for (triangle, (own, energy)) in sides.iter().zip(energies).enumerate() {
        let parts =
            own.iter().map(|misfit| misfit.parts_for(degrees)).fold((energy / each).powf(0.25), f64::max);
        let longest = (0..3).map(|side| plane.length(3 * triangle + side)).fold(0.0, f64::max);
        for &node in &plane.corners[3 * triangle..][..3] {
            let parts = if is_sharp[node as usize] && parts > 1.0 {
                at_corner(parts)
            } else {
                parts.clamp(0.25, MOST_PARTS)
            };
            sizes[node as usize] = sizes[node as usize].min(longest / parts);
        }
    }
    sizes
}
