//! One channel of a collection, as image formation reads it.

use super::aperture::{Aperture, Coupling};
use super::bursts::Bursts;
use super::echo::ChannelEcho;
use super::focuser::Focuser;
use super::window::Window;
use crate::Result;
use crate::rfpc::model::{Reference, Task};
use glam::DVec3;
use gpu::focus::CoupledGeometry;
use num_complex::Complex32;

/// Which terms of a pulse's geometry are in use.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Monostatic,
    Bistatic,
    Coupled,
}

/// The samples and the geometry of each of a channel's pulses.
pub(super) struct Channel<'a> {
    task: &'a Task,
    aperture: &'a Aperture<'a>,
    echo: ChannelEcho<'a>,
    reference: Reference,
    coupling: Option<Coupling>,
}

impl Focuser<'_> {
    /// The channel with this number.
    pub(super) fn channel(&self, number: usize) -> Channel<'_> {
        let (task, aperture) = (self.task, &self.apertures[number]);
        let (first_row, in_channel) = (number * task.pulse_count(), self.in_channel(aperture));
        let echo = ChannelEcho { echo: &*self.echo, first_row, in_channel };
        Channel { task, aperture, echo, reference: self.echo.reference(task), coupling: aperture.coupling() }
    }
}

impl Channel<'_> {
    /// The words that name the channel in a message.
    pub fn in_channel(&self) -> &str {
        &self.echo.in_channel
    }

    pub fn pulse_count(&self) -> usize {
        self.task.pulse_count()
    }

    pub fn freq_count(&self) -> usize {
        self.task.radar.freq_count
    }

    pub fn bursts(&self) -> &Bursts {
        &self.aperture.bursts
    }

    /// The least and the greatest range at which a pulse serves a pixel.
    pub fn gate_m(&self) -> [f64; 2] {
        [*self.task.gate_m.start(), *self.task.gate_m.end()]
    }

    pub fn window_across_band(&self) -> Window {
        self.aperture.window
    }

    pub fn window_across_beam(&self) -> Window {
        self.aperture.window_across_beam()
    }

    /// The factor on a pulse, for all pixels.
    pub fn weight(&self, pulse: usize) -> f64 {
        self.aperture.weight_along_track(pulse)
    }

    /// Which parts of [`Self::geometry`] are in use.
    pub fn kind(&self) -> Kind {
        match self.coupling {
            Some(_) => Kind::Coupled,
            None if self.aperture.is_monostatic() => Kind::Monostatic,
            None => Kind::Bistatic,
        }
    }

    pub fn geometry(&self, pulse: usize) -> CoupledGeometry {
        match self.coupling {
            Some(coupling) => self.aperture.coupled(pulse, coupling),
            None => CoupledGeometry {
                bistatic: self.aperture.bistatic(pulse, self.reference),
                stretch: 0.0,
                shears_m: [DVec3::ZERO; 2],
                reference_shift_m: 0.0,
                phase_share: 0.0,
            },
        }
    }

    /// A pulse's first frequency, and the step to the next.
    pub fn band_hz(&self, _pulse: usize) -> [f64; 2] {
        [self.task.radar.start_freq_hz, self.task.radar.step_freq_hz]
    }

    /// Fills `samples` with all the frequencies of a pulse, which are finite. Many threads call it at once.
    pub fn read(&self, pulse: usize, samples: &mut [Complex32]) -> Result<()> {
        self.echo.read(pulse, samples)
    }
}
