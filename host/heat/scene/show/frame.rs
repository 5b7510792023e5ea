//! The part of a scene that a picture shows.

use crate::Picture;
use crate::heat::scene::geometry::{AXES, Bounds, across};
use crate::heat::scene::mesh::{Mesh, Steps};
use crate::heat::scene::{Conduction, Scene};
use glam::{DVec2, dvec2};

/// The pixels along the longest side of a scene, in two dimensions and in a slice of three.
pub const PIXELS: [f64; 2] = [1200.0, 600.0];

/// A rectangle in a slice of a scene, and its pixels. A scene of two dimensions is its own slice across z.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The axis that it lies across, and where.
    pub slice: (usize, f64),
    /// Along the other two axes.
    pub bounds: Bounds,
    pub size: [usize; 2],
}

impl Frame {
    /// All of a slice, with so many pixels along the scene's longest side.
    pub fn whole(scene: &Scene, (axis, level): (usize, f64), pixels: f64) -> Self {
        let sides = DVec2::from(across(axis).map(|axis| scene.size_m[axis]));
        let size =
            (sides * pixels / scene.longest_m()).round().max(DVec2::ONE).to_array().map(|side| side as usize);
        // A slice on the far edge of the scene must lie within it.
        Self {
            slice: (axis, level.min((1.0 - 1e-6) * scene.size_m[axis])),
            bounds: [DVec2::ZERO, sides],
            size,
        }
    }

    /// The middles of its pixels, top row first.
    pub fn grid(&self) -> [Steps; 3] {
        let ([low, high], [first, second]) = (self.bounds, across(self.slice.0));
        let mut grid = [Steps::only(self.slice.1); 3];
        (grid[first], grid[second]) =
            (Steps::between([low.x, high.x], self.size[0]), Steps::between([high.y, low.y], self.size[1]));
        grid
    }

    /// Draws lines whose ends are in the slice's coordinates.
    pub fn draw(&self, picture: &mut Picture, lines: impl IntoIterator<Item = [DVec2; 2]>, colour: u32) {
        let ([low, high], size) = (self.bounds, dvec2(self.size[0] as f64, self.size[1] as f64));
        // A line on the border of two pixels then falls in the same one all the way.
        let pixel = |point: DVec2| dvec2(point.x - low.x, high.y - point.y) / (high - low) * size - 1e-3;
        lines.into_iter().for_each(|ends| picture.line(ends.map(pixel), colour));
    }

    pub fn draw_outlines(&self, picture: &mut Picture, mesh: &Mesh, colour: u32) {
        self.draw(picture, mesh.outlines(self.slice.0, self.slice.1), colour);
    }

    /// Where a slice of three dimensions lies.
    pub fn name(&self) -> String {
        format!(
            "{} = {} m",
            AXES[self.slice.0],
            format!("{:.4e}", self.slice.1).parse::<f32>().unwrap_or_default()
        )
    }
}

impl Conduction {
    /// What its picture shows. Unless the scene has slices, one crosses each axis just inside the solid at the coldest inner surface,
    /// or else in the middle.
    pub(super) fn frames(&self) -> Vec<Frame> {
        let scene = &self.scene;
        let slices = match (scene.is_3d, &scene.slices[..]) {
            (false, _) => vec![(2, 0.5)],
            (true, []) => {
                let coldest = self.figures().bridge_3d.map(|bridge| bridge.lowest_surface_at_m.into());
                let point = coldest.map_or(scene.size_m / 2.0, |point| {
                    let beside = (0..8).map(|corner| {
                        point
                            + 10.0
                                * scene.touch_m()
                                * glam::DVec3::from(
                                    [1, 2, 4].map(|bit| if corner & bit == 0 { 1.0 } else { -1.0 }),
                                )
                    });
                    beside
                        .into_iter()
                        .find(|&own| scene.material(scene.region_at(own)).is_some())
                        .unwrap_or(point)
                });
                (0..3).map(|axis| (axis, point[axis])).collect()
            }
            (true, slices) => slices.into(),
        };
        slices.into_iter().map(|slice| Frame::whole(scene, slice, PIXELS[usize::from(scene.is_3d)])).collect()
    }
}

impl Scene {
    /// The width and the height in pixels of what a window shows of it. In two dimensions that is its picture, without the scale.
    pub fn picture_size(&self) -> [usize; 2] {
        if self.is_3d { [PIXELS[0] as usize; 2] } else { Frame::whole(self, (2, 0.5), PIXELS[0]).size }
    }
}
