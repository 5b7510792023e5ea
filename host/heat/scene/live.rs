//! A scene in a window: what its keys and the mouse do.

use super::Conduction;
use super::outline::show;
use super::painter::{Framing, Painter};
use crate::heat::picture::Style;
use crate::view::{Live, Viewer};
use crate::{Picture, Result};

impl Conduction {
    /// Shows the scene until the user quits, with a step of a transient run for each frame. The
    /// viewer must have been opened for the scene's [`picture_size`](super::Scene::picture_size).
    /// `say` is given the list of controls and any notices, a line at a time.
    pub fn show(&mut self, viewer: Viewer, style: &Style, say: impl FnMut(&str)) -> Result<()> {
        let painter = Painter::new(self.scene(), style);
        viewer.run(&mut LiveScene { conduction: self, painter, pixels: None }, say)
    }
}

struct LiveScene<'a> {
    conduction: &'a mut Conduction,
    painter: Painter,
    /// What was last painted, until the temperatures change.
    pixels: Option<Vec<u32>>,
}

impl LiveScene<'_> {
    /// The centre and the temperature of the cell under a pixel.
    fn cell_at(&self, [x, y]: [usize; 2]) -> Option<String> {
        let (Framing { zoom, stride, cells }, [width, height]) =
            (self.painter.framing, self.conduction.scene().cell_m());
        let degrees = self
            .painter
            .shown
            .get(y / zoom * cells[0].div_ceil(stride) + x / zoom)
            .filter(|t| !t.is_nan())?;
        let [column, row] = [x, y].map(|pixel| (pixel / zoom * stride) as f64 + 0.5);
        Some(format!("{degrees:.2} degrees at {}", show([column * width, (cells[1] as f64 - row) * height])))
    }
}

impl Live for LiveScene<'_> {
    fn name(&self) -> &'static str {
        "heat"
    }

    fn size(&self) -> [usize; 2] {
        self.painter.framing.pixels()
    }

    fn status(&self) -> String {
        let time = self.conduction.time_s().map_or("steady".into(), |time_s| format!("{} s", time_s as f32));
        format!("{time}, {:.2} to {:.2} degrees", self.painter.range[0], self.painter.range[1])
    }

    fn controls(&self) -> &'static [(&'static str, &'static str)] {
        if self.conduction.time_s().is_some() { &[("z", "start again")] } else { &[] }
    }

    fn advance(&mut self) -> Result<()> {
        if self.conduction.step()? {
            self.pixels = None;
        }
        Ok(())
    }

    fn key(&mut self, key: char) -> Result<()> {
        if key == 'z' {
            self.pixels = None;
            self.conduction.restart()?;
        }
        Ok(())
    }

    fn reading(&mut self, at: [f64; 2]) -> Result<Option<String>> {
        Ok(self.cell_at(at.map(|place| place as usize)))
    }

    fn paint(&mut self) -> Result<Vec<u32>> {
        let pixels = match self.pixels.take() {
            Some(pixels) => pixels,
            None => self.painter.paint(self.conduction)?.pixels,
        };
        Ok(self.pixels.insert(pixels).clone())
    }

    fn picture(&mut self) -> Result<Picture> {
        self.painter.picture(self.conduction)
    }
}
