//! The plate in a window: what its keys and the mouse do.

use super::picture::Style;
use super::{Pipe, Relaxation};
use crate::cuda::{Device, Stream, ViewMut};
use crate::view::{Live, Viewer};
use crate::{Picture, Result};

impl Relaxation {
    /// Shows the plate until the user quits, with `sweeps_per_frame` more sweeps for each frame. The
    /// viewer must have been opened for the plate's width and height. `say` is given the list of
    /// controls and any notices, a line at a time.
    pub fn show(
        &mut self,
        viewer: Viewer,
        style: &Style,
        sweeps_per_frame: u64,
        say: impl FnMut(&str),
    ) -> Result<()> {
        viewer.run(&mut LivePlate { relaxation: self, style: *style, sweeps_per_frame }, say)
    }
}

pub struct LivePlate<'a> {
    pub relaxation: &'a mut Relaxation,
    pub style: Style,
    pub sweeps_per_frame: u64,
}

impl Live for LivePlate<'_> {
    fn name(&self) -> &'static str {
        "heat"
    }

    fn size(&self) -> [usize; 2] {
        [self.relaxation.plate().width(), self.relaxation.plate().height()]
    }

    fn status(&self) -> String {
        let (sweeps, held) = (self.relaxation.sweeps(), self.relaxation.plate().temperatures());
        format!("{sweeps} sweeps, source {}, air {}, ground {}", held.source, held.air, held.ground)
    }

    fn controls(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("click or drag", "move the pipe"),
            ("s S, a A, g G", "source, air, ground temperature -1, +1"),
            ("r R, c C", "radius, chamfer -1, +1"),
            ("z", "reset every cell to the air's temperature"),
            ("j", "jump to the steady state"),
        ]
    }

    fn advance(&mut self) -> Result<()> {
        self.relaxation.sweep(self.sweeps_per_frame)
    }

    fn key(&mut self, key: char) -> Result<()> {
        let plate = self.relaxation.plate();
        let (mut held, mut pipe, mut chamfer) = (plate.temperatures(), plate.pipe(), plate.chamfer());
        let step: i8 = if key.is_uppercase() { 1 } else { -1 };
        match key {
            's' | 'S' => held.source += f32::from(step),
            'a' | 'A' => held.air += f32::from(step),
            'g' | 'G' => held.ground += f32::from(step),
            'r' | 'R' => pipe.radius = (pipe.radius + f64::from(step)).max(0.0),
            'c' | 'C' => chamfer = chamfer.saturating_add(step.into()),
            'z' => return self.relaxation.reset(),
            'j' => {
                let steady = plate.steady(self.relaxation.backend(), None)?;
                return self.relaxation.set_temperatures(&steady.temperatures);
            }
            _ => return Ok(()),
        }
        self.relaxation.set_plate(&plate.with_chamfer(chamfer).with_pipe(pipe)?.with_temperatures(held)?)
    }

    fn uses_clicks(&self) -> bool {
        true
    }

    fn point(&mut self, x: i32, y: i32) -> Result<()> {
        let plate = self.relaxation.plate();
        self.relaxation.set_plate(&plate.with_pipe(Pipe { x: x.into(), y: y.into(), ..plate.pipe() })?)
    }

    fn reading(&mut self, at: [f64; 2]) -> Result<Option<String>> {
        let [column, row] = at.map(|place| place as usize);
        Ok(Some(format!("{:.2} degrees at ({column}, {row})", self.relaxation.temperature(column, row)?)))
    }

    fn legend(&mut self, width: usize) -> Option<Picture> {
        self.relaxation.palette(&self.style).legend(width)
    }

    fn paint(&mut self) -> Result<Vec<u32>> {
        Ok(self.relaxation.paint(&self.relaxation.palette(&self.style))?.pixels)
    }

    fn card(&self) -> Option<&Device> {
        self.relaxation.backend().card()
    }

    fn paint_on_card(&mut self, stream: &Stream, pixels: ViewMut<u32>) -> Result<()> {
        self.relaxation.paint_on_card(&self.relaxation.palette(&self.style), stream, pixels)
    }

    fn picture(&mut self) -> Result<Picture> {
        self.relaxation.picture(&self.style)
    }
}
