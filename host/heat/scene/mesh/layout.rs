//! Which region lies where. The plane is divided into columns, each of which has one region in each slab.

use super::lines::{Interval, face_at};
use super::pieces::Pieces;
use crate::Result;
use crate::error::require;
use crate::heat::scene::Scene;
use crate::heat::scene::model::BACKGROUND;
use glam::{DVec2, DVec3};
use std::collections::HashMap;

/// The most columns times slabs.
const MAX_ENTRIES: usize = 1 << 24;

pub struct Layout {
    pub scene: Scene,
    /// The scene's axis for each of the mesh's. The triangles lie across the last.
    pub axes: [usize; 3],
    /// For each column, its region in each slab, and in one more outside each end. Plain solids of one material all have
    /// the first region of that material, so that the mesh need not follow their joints.
    pub columns: Vec<Vec<u16>>,
    /// Whether any of each region is left uncovered.
    pub is_seen: Vec<bool>,
}

impl Layout {
    #[inline]
    pub fn region(&self, column: u32, slab: usize) -> usize {
        self.columns[column as usize][slab].into()
    }

    pub fn to_mesh(&self, point: DVec3) -> DVec3 {
        self.axes.map(|axis| point[axis]).into()
    }

    /// A point of the mesh as the scene has it, with two coordinates or three.
    pub fn to_scene(&self, point: DVec3) -> Vec<f64> {
        let mut own = vec![0.0; 3];
        self.axes.iter().zip(point.to_array()).for_each(|(&axis, at)| own[axis] = at);
        own.truncate(self.scene.dimensions());
        own
    }
}

/// Numbers the columns as it meets them.
pub struct Survey<'a> {
    pub layout: Layout,
    pieces: &'a Pieces,
    slabs: &'a [Interval],
    /// The region that stands for each.
    firsts: Vec<u16>,
    numbers: HashMap<Vec<u16>, u32>,
}

impl<'a> Survey<'a> {
    pub fn new(scene: &Scene, pieces: &'a Pieces, slabs: &'a [Interval]) -> Self {
        let (axes, count, mut of_kind) = (pieces.axes, scene.regions.len(), HashMap::new());
        let firsts =
            (0..count).map(|region| *of_kind.entry(scene.kind(region)).or_insert(region as u16)).collect();
        let columns =
            (0..4).map(|side| vec![(2 * axes[side / 2] + side % 2) as u16; slabs.len() + 2]).collect();
        let layout = Layout { scene: scene.clone(), axes, columns, is_seen: vec![false; count] };
        Self { layout, pieces, slabs, firsts, numbers: HashMap::new() }
    }

    pub fn column_at(&mut self, point: DVec2) -> Result<u32> {
        let (layout, mut regions) = (&mut self.layout, vec![BACKGROUND as u16; self.slabs.len()]);
        for piece in self.pieces.at(point) {
            let [from, to] = piece.form.span.map(|end| face_at(self.slabs, end));
            regions[from..to]
                .iter_mut()
                .filter(|own| **own == BACKGROUND as u16)
                .for_each(|own| *own = piece.region as u16);
        }
        regions.iter().for_each(|&region| layout.is_seen[usize::from(region)] = true);
        let (lower_edge, inner) =
            (2 * layout.axes[2] as u16, regions.iter().map(|&region| self.firsts[usize::from(region)]));
        let column = Vec::from_iter([lower_edge].into_iter().chain(inner).chain([lower_edge + 1]));
        require!(
            layout.columns.len() * column.len() <= MAX_ENTRIES,
            "shapes: their faces cut the scene into more than {MAX_ENTRIES} blocks"
        );
        Ok(*self.numbers.entry(column).or_insert_with_key(|column| {
            layout.columns.push(column.clone());
            layout.columns.len() as u32 - 1
        }))
    }
}
