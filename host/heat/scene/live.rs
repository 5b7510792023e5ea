//! A scene's picture, for a file and in a window.

use super::outline::show;
use super::{Conduction, Scene};
use crate::Result;
use crate::files::Output;
use crate::heat::picture::{Picture, Style};
use crate::view::Live;

/// Cells are enlarged until the longer side of a picture has about this many pixels.
const PIXELS: usize = 1200;
/// A picture longer than this shows only every second, third or later cell.
const MAX_PIXELS: usize = 4000;

/// Which cells a picture shows, and how large.
#[derive(Clone, Copy)]
pub struct Framing {
    /// Pixels along a side of a cell.
    zoom: usize,
    /// Cells from one that is shown to the next.
    stride: usize,
    cells: [usize; 2],
}

impl Framing {
    pub fn new(scene: &Scene) -> Self {
        let longer = scene.cells[0].max(scene.cells[1]);
        let zoom = ((PIXELS + longer / 2) / longer).max(1);
        Self { zoom, stride: longer.div_ceil(MAX_PIXELS), cells: scene.cells }
    }

    /// Width and height.
    pub fn pixels(self) -> [usize; 2] {
        self.cells.map(|cells| cells.div_ceil(self.stride) * self.zoom)
    }

    fn shown<T: Copy>(self, cells: &[T]) -> Vec<T> {
        let rows = cells.chunks(self.cells[0]).step_by(self.stride);
        rows.flat_map(|row| row.iter().step_by(self.stride).copied()).collect()
    }
}

pub struct LiveScene<'a> {
    conduction: &'a mut Conduction,
    style: Style,
    framing: Framing,
    /// The lowest and highest temperatures so far. It only widens, so colours do not flicker.
    range: [f32; 2],
    /// What was last painted, until the temperatures change.
    pixels: Option<Vec<u32>>,
    /// The temperatures in it.
    shown: Vec<f32>,
    /// The pixel that was clicked.
    pointed: Option<[usize; 2]>,
}

impl<'a> LiveScene<'a> {
    pub fn new(conduction: &'a mut Conduction, style: Style) -> Self {
        let (framing, range) = (Framing::new(conduction.scene()), [f32::MAX, f32::MIN]);
        Self { conduction, style, framing, range, pixels: None, shown: Vec::new(), pointed: None }
    }

    fn picture(&mut self) -> Result<Picture> {
        let (temperatures, kinds) = self.conduction.drawing()?;
        self.range = temperatures.iter().fold(self.range, |[low, high], &t| [low.min(t), high.max(t)]);
        self.shown = self.framing.shown(&temperatures);
        let (zoom, palette) = (self.framing.zoom, self.style.palette(self.range));
        let mut picture = Picture::paint(self.framing.pixels()[0] / zoom, &self.shown, zoom, &palette);
        picture.outline(&self.framing.shown(&kinds), zoom, &palette);
        Ok(picture)
    }

    /// The centre and the temperature of the cell under a pixel.
    fn reading(&self, [x, y]: [usize; 2]) -> Option<String> {
        let (Framing { zoom, stride, cells }, [width, height]) =
            (self.framing, self.conduction.scene().cell_m());
        let degrees =
            self.shown.get(y / zoom * cells[0].div_ceil(stride) + x / zoom).filter(|t| !t.is_nan())?;
        let [column, row] = [x, y].map(|pixel| (pixel / zoom * stride) as f64 + 0.5);
        Some(format!(
            ", {degrees:.2} degrees at {}",
            show([column * width, (cells[1] as f64 - row) * height])
        ))
    }
}

impl Live for LiveScene<'_> {
    fn name(&self) -> &'static str {
        "heat"
    }

    fn status(&self) -> String {
        let time = self.conduction.time_s().map_or("steady".into(), |time_s| format!("{} s", time_s as f32));
        let reading = self.pointed.and_then(|pixel| self.reading(pixel)).unwrap_or_default();
        format!("{time}, {:.2} to {:.2} degrees{reading}", self.range[0], self.range[1])
    }

    fn controls(&self) -> &'static [(&'static str, &'static str)] {
        let controls = &[("click or drag", "show a cell's temperature in the title"), ("z", "start again")];
        &controls[..if self.conduction.time_s().is_some() { 2 } else { 1 }]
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

    fn point(&mut self, x: i32, y: i32) -> Result<()> {
        let ([width, height], [x, y]) = (self.framing.pixels(), [x, y].map(|pixel| pixel as usize));
        self.pointed = (x < width && y < height).then_some([x, y]);
        Ok(())
    }

    fn paint(&mut self) -> Result<Vec<u32>> {
        let pixels = match self.pixels.take() {
            Some(pixels) => pixels,
            None => self.picture()?.into_pixels(),
        };
        Ok(self.pixels.insert(pixels).clone())
    }

    fn save(&mut self, output: Output) -> Result<()> {
        self.picture()?.with_scale(&self.style.palette(self.range)).write(output)
    }
}
