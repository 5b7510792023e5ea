//! The plate in a window: what its keys and the mouse do.

use super::picture::{Palette, Style};
use super::{Pipe, Relaxation};
use crate::cuda::{Device, DeviceSlice, Stream};
use crate::files::Output;
use crate::view::Live;
use crate::{Backend, Result};

pub struct LivePlate<'a> {
    relaxation: &'a mut Relaxation,
    backend: &'a Backend,
    style: Style,
    sweeps_per_frame: u64,
}

impl<'a> LivePlate<'a> {
    /// `backend` is the relaxation's.
    pub fn new(
        relaxation: &'a mut Relaxation,
        backend: &'a Backend,
        style: Style,
        sweeps_per_frame: u64,
    ) -> Self {
        Self { relaxation, backend, style, sweeps_per_frame }
    }

    fn palette(&self) -> Palette {
        self.style.palette(self.relaxation.plate().temperatures().range())
    }
}

impl Live for LivePlate<'_> {
    fn name(&self) -> &'static str {
        "heat"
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
            'j' => return self.relaxation.set_temperatures(&plate.steady(self.backend, None)?.temperatures),
            _ => return Ok(()),
        }
        self.relaxation.set_plate(&plate.with_chamfer(chamfer).with_pipe(pipe)?.with_temperatures(held)?)
    }

    fn point(&mut self, x: i32, y: i32) -> Result<()> {
        let plate = self.relaxation.plate();
        self.relaxation.set_plate(&plate.with_pipe(Pipe { x: x.into(), y: y.into(), ..plate.pipe() })?)
    }

    fn paint(&mut self) -> Result<Vec<u32>> {
        Ok(self.relaxation.picture(&self.palette())?.into_pixels())
    }

    fn card(&self) -> Option<&Device> {
        self.backend.card()
    }

    fn paint_on_card(&mut self, stream: &Stream, pixels: DeviceSlice<u32>) -> Result<()> {
        self.relaxation.paint_on_card(&self.palette(), stream, pixels)
    }

    fn save(&mut self, output: Output) -> Result<()> {
        let palette = self.palette();
        self.relaxation.picture(&palette)?.with_scale(&palette).write(output)
    }
}
