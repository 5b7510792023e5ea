//! A scene in a window: what its keys and the mouse do.

use super::frame::Frame;
use super::painter::Painter;
use crate::heat::picture::{Palette, Style};
use crate::heat::scene::Conduction;
use crate::heat::scene::geometry::{AXES, across};
use crate::view::{Live, Part, Viewer};
use crate::{Picture, Result};
use glam::{DVec2, dvec2};

/// A key moves a slice by this share of the scene.
const SLICE_STEP: f64 = 0.01;

impl Conduction {
    /// Shows the scene until the user quits, with a step of a transient run for each frame. The
    /// viewer must have been opened for the scene's [`picture_size`](super::super::Scene::picture_size).
    /// `say` is given the list of controls and any notices, a line at a time.
    pub fn show(&mut self, viewer: Viewer, style: &Style, say: impl FnMut(&str)) -> Result<()> {
        let (slices, range) =
            (self.frames().iter().map(|frame| frame.slice).collect(), Painter::new(self, false).range);
        viewer.run(
            &mut LiveScene { conduction: self, style: *style, slices, range, painted: None, read: None },
            say,
        )
    }
}

/// A part of the whole picture, and the pixels that it fills.
type View = (Part, [usize; 2]);

struct LiveScene<'a> {
    conduction: &'a mut Conduction,
    style: Style,
    /// The first is in view.
    slices: Vec<(usize, f64)>,
    /// The lowest and highest temperatures so far. It only widens, so colours do not flicker.
    range: [f32; 2],
    /// What was last painted and what was last read, until the temperatures or the slice change.
    painted: Option<(View, Vec<u32>)>,
    read: Option<([f64; 2], Option<String>)>,
}

impl LiveScene<'_> {
    /// The frame of a part of the whole picture, in whose middle the slice lies.
    fn frame(&self, Part { corner, size: extent }: Part, size: [usize; 2]) -> Frame {
        let (scene, pixels) = (self.conduction.scene(), DVec2::from(self.size().map(|side| side as f64)));
        let whole = Frame::whole(scene, self.slices[0], 1.0);
        let sides = if scene.is_3d { DVec2::splat(scene.longest_m()) } else { whole.bounds[1] };
        let place =
            |x: f64, y: f64| whole.bounds[1] / 2.0 + dvec2(x / pixels.x - 0.5, 0.5 - y / pixels.y) * sides;
        Frame {
            bounds: [place(corner[0], corner[1] + extent[1]), place(corner[0] + extent[0], corner[1])],
            size,
            ..whole
        }
    }

    fn painted(&mut self, part: Part, size: [usize; 2]) -> Vec<u32> {
        let known = self.painted.take().filter(|(view, _)| *view == (part, size));
        let painted = known.unwrap_or_else(|| {
            let painter = Painter::new(self.conduction, false);
            self.range = [self.range[0].min(painter.range[0]), self.range[1].max(painter.range[1])];
            (
                (part, size),
                painter.paint(&self.frame(part, size), &Palette::new(&self.style, self.range)).pixels,
            )
        });
        self.painted.insert(painted).1.clone()
    }

    /// The temperature of the solid at a place of the whole picture, with its material and its coordinates.
    fn read(&self, at: [f64; 2]) -> Option<String> {
        let (field, frame) =
            (self.conduction.field(), self.frame(Part { corner: at, size: [1e-6; 2] }, [1; 2]));
        let spot = field.meshes.coarse.sample(frame.grid(), |spot| spot)[0]?;
        let material = &field.meshes.coarse.material(spot.triangle, spot.layer)?.name;
        // As many decimals as tell two pixels of the screen apart.
        let pixel_m = self.painted.as_ref().map_or(1e-4, |&((part, size), _)| {
            (self.frame(part, size).bounds[1] - self.frame(part, size).bounds[0]).x / size[0] as f64
        });
        let decimals = (-pixel_m.log10()).ceil().max(0.0) as usize;
        let [first, second] = [0, 1].map(|axis| {
            format!("{} = {:.decimals$}", AXES[across(frame.slice.0)[axis]], frame.bounds[0][axis])
        });
        Some(format!("{:.2} degrees in {material:.20} at {first}, {second}", field.at(spot)))
    }
}

impl Live for LiveScene<'_> {
    fn name(&self) -> &'static str {
        "heat"
    }

    fn size(&self) -> [usize; 2] {
        self.conduction.scene().picture_size()
    }

    fn status(&self) -> String {
        let (scene, [low, high]) = (self.conduction.scene(), self.range);
        let time = self.conduction.time_s().map_or("steady".into(), |time_s| format!("{} s", time_s as f32));
        let slice = if scene.is_3d {
            format!(", {}", Frame::whole(scene, self.slices[0], 1.0).name())
        } else {
            String::new()
        };
        format!("{time}{slice}, {low:.2} to {high:.2} degrees")
    }

    fn controls(&self) -> &'static [(&'static str, &'static str)] {
        let all = &[("v", "show the next slice"), (", .", "move the slice back or on"), ("z", "start again")];
        &all[if self.conduction.scene().is_3d { 0 } else { 2 }..if self.conduction.time_s().is_some() {
            3
        } else {
            2
        }]
    }

    fn advance(&mut self) -> Result<()> {
        if self.conduction.step()? {
            (self.painted, self.read) = (None, None);
        }
        Ok(())
    }

    fn key(&mut self, key: char) -> Result<()> {
        let ((axis, level), scene) = (&mut self.slices[0], self.conduction.scene());
        let side = scene.size_m[*axis];
        match key {
            'z' => self.conduction.restart()?,
            'v' => self.slices.rotate_left(1),
            ',' | '.' if scene.is_3d => {
                *level = (*level + if key == '.' { SLICE_STEP } else { -SLICE_STEP } * side).clamp(0.0, side)
            }
            _ => return Ok(()),
        }
        (self.painted, self.read) = (None, None);
        Ok(())
    }

    fn reading(&mut self, at: [f64; 2]) -> Result<Option<String>> {
        let read = self.read.take().filter(|(known, _)| *known == at).unwrap_or_else(|| (at, self.read(at)));
        Ok(self.read.insert(read).1.clone())
    }

    fn legend(&mut self, width: usize) -> Option<Picture> {
        Palette::new(&self.style, self.range).legend(width)
    }

    fn paint(&mut self) -> Result<Vec<u32>> {
        Ok(self.painted(Part { corner: [0.0; 2], size: self.size().map(|side| side as f64) }, self.size()))
    }

    fn paint_part(&mut self, part: Part, size: [usize; 2]) -> Option<Result<Vec<u32>>> {
        Some(Ok(self.painted(part, size)))
    }

    /// What is in view, with its scale.
    fn picture(&mut self) -> Result<Picture> {
        let whole =
            Frame::whole(self.conduction.scene(), self.slices[0], self.size()[0].max(self.size()[1]) as f64);
        let frame = self.painted.as_ref().map_or(whole, |&((part, size), _)| self.frame(part, size));
        Ok(Painter::new(self.conduction, false).picture(&[frame], &Palette::new(&self.style, self.range)))
    }
}
