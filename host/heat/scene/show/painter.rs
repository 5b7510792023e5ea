//! A scene's picture: its temperatures, under the outlines of its shapes.

use super::array::Sampler;
use super::frame::Frame;
use crate::heat::picture::{Palette, Style};
use crate::heat::scene::{Conduction, Moisture};
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};
use crate::{Picture, Result};

/// The lines of the dew point and of 80% humidity, with the names of their colours.
pub const DAMP_LINES: [(u32, &str); 2] =
    [(u32::from_le_bytes([0, 90, 255, 255]), "blue"), (u32::from_le_bytes([0, 230, 0, 255]), "green")];
/// The slices in one row of a picture.
const IN_A_ROW: usize = 3;

/// Paints the present temperatures of a scene.
pub struct Painter<'a> {
    pub sampler: Sampler<'a>,
    /// The lowest and the highest temperature of the solid and of what is held.
    pub range: [f32; 2],
    /// If its lines are drawn, with the field that gives the temperatures of the surfaces.
    pub moisture: Option<(Moisture, Sampler<'a>)>,
}

impl<'a> Painter<'a> {
    /// The lines of moisture are drawn if the scene gives a humidity, or `always`.
    pub fn new(conduction: &'a Conduction, always: bool) -> Self {
        let (sampler, mesh) = (Sampler::new(conduction.field()), &conduction.field().meshes.fine);
        let solid = (0..mesh.layers.len()).flat_map(|layer| {
            let sides =
                (0..mesh.plane.corners.len()).filter(move |side| mesh.material(side / 3, layer).is_some());
            sides.flat_map(move |side| {
                [layer, layer + 1].map(|plane| mesh.node(plane, mesh.plane.corners[side]))
            })
        });
        let range = solid
            .map(|node| sampler.nodes[node] as f32)
            .fold([f32::MAX, f32::MIN], |[low, high], own| [low.min(own), high.max(own)]);
        let is_wanted =
            always || conduction.scene.bridge.as_ref().is_some_and(|bridge| bridge.humidity.is_some());
        let junction = conduction.junction.as_ref().filter(|_| is_wanted);
        let moisture = junction.and_then(|own| {
            Some((conduction.figures().moisture?, Sampler::new(&conduction.solved[own.surface_case()].0)))
        });
        Self { sampler, range, moisture }
    }

    /// A frame's temperatures and lines.
    pub fn paint(&self, frame: &Frame, palette: &Palette) -> Picture {
        let mut picture =
            Picture::paint(frame.size[0], &self.sampler.temperatures(frame.grid(), 0.0), palette);
        frame.draw_outlines(&mut picture, &self.sampler.field.meshes.fine, palette.outline);
        if let Some((moisture, sampler)) = &self.moisture {
            let temperatures = sampler.temperatures(frame.grid(), 0.0);
            for (level, (colour, _)) in [moisture.dew_point, moisture.mould_point].into_iter().zip(DAMP_LINES)
            {
                picture.contour(&temperatures, level as f32, colour);
            }
        }
        picture
    }

    /// Some frames side by side, with what the lines mean and the scale if the palette has one.
    pub fn picture(&self, frames: &[Frame], palette: &Palette) -> Picture {
        let is_3d = self.sampler.field.meshes.fine.scene().is_3d;
        let picture = arranged(frames, is_3d, |frame| self.paint(frame, palette)).with_scale(palette);
        let Some((moisture, _)) = &self.moisture else { return picture };
        let [(_, dew), (_, mould)] = DAMP_LINES;
        captioned(
            picture,
            &format!(
                "{dew}: dew point, {:.1}   {mould}: 80% humidity, {:.1}",
                moisture.dew_point, moisture.mould_point
            ),
        )
    }
}

/// A picture of each frame, side by side. Slices of three dimensions say where they lie.
pub fn arranged(frames: &[Frame], is_3d: bool, paint: impl Fn(&Frame) -> Picture) -> Picture {
    let pictures = Vec::from_iter(
        frames.iter().map(|frame| if is_3d { captioned(paint(frame), &frame.name()) } else { paint(frame) }),
    );
    Picture::side_by_side(&pictures, pictures.len().min(IN_A_ROW))
}

fn captioned(picture: Picture, text: &str) -> Picture {
    picture.with_legend((text.len() + 2) * LETTER_WIDTH, |width| {
        let mut caption = Picture::blank(width, LETTER_HEIGHT + 8);
        caption.write_text(text, width / 2, 4);
        caption
    })
}

impl Conduction {
    /// A picture of the temperatures with the shapes outlined, and below it the scale if the style has one. Air and whatever else has
    /// no temperature of its own is white. A scene of three dimensions is shown in [slices](super::super::Scene::with_slices).
    pub fn picture(&mut self, style: &Style) -> Result<Picture> {
        let painter = Painter::new(self, false);
        Ok(painter.picture(&self.frames(), &Palette::new(style, painter.range)))
    }
}
