//! One channel of a collection, as image formation reads it.

use super::aperture::Aperture;
pub(super) use super::aperture::Kind;
use super::bursts::Bursts;
use super::echo::Echo;
use super::window::Window;
use crate::Result;
use crate::cuda::{Device, Resident};
use crate::error::require;
use gpu::focus::CoupledGeometry;
use multiversion::multiversion;
use num_complex::Complex32;

/// The samples and the geometry of each of a channel's pulses.
pub(super) struct Channel<'a> {
    aperture: &'a Aperture<'a>,
    echo: &'a dyn Echo,
    in_channel: String,
    kind: Kind,
}

impl<'a> Channel<'a> {
    pub fn new(aperture: &'a Aperture, echo: &'a dyn Echo, in_channel: String) -> Self {
        Self { aperture, echo, in_channel, kind: echo.kind(aperture) }
    }

    /// The words that name the channel in a message.
    pub fn in_channel(&self) -> &str {
        &self.in_channel
    }

    pub fn pulse_count(&self) -> usize {
        self.aperture.task.pulse_count()
    }

    pub fn freq_count(&self) -> usize {
        self.echo.freq_count(self.aperture)
    }

    pub fn bursts(&self) -> &Bursts {
        &self.aperture.bursts
    }

    /// The least and the greatest range at which a pulse serves a pixel.
    pub fn gate_m(&self) -> [f64; 2] {
        self.aperture.task.gate_m.clone().into_inner().into()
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
        self.kind
    }

    pub fn geometry(&self, pulse: usize) -> CoupledGeometry {
        self.echo.geometry(self.aperture, pulse)
    }

    /// A pulse's first frequency, and the step to the next.
    pub fn band_hz(&self, pulse: usize) -> [f64; 2] {
        self.echo.band_hz(self.aperture, pulse)
    }

    /// Fills `samples` with all the frequencies of a pulse, which are finite. Many threads call it at once.
    pub fn read(&self, pulse: usize, samples: &mut [Complex32]) -> Result<()> {
        self.echo.read(self.aperture.channel, pulse, samples)?;
        self.check(pulse, are_finite(bytemuck::cast_slice(samples)))
    }

    /// All its pulses, if they are on this card. They have yet to be checked.
    pub fn on_card(&self, device: &Device) -> Option<Resident> {
        self.echo.on_card(self.aperture.channel).filter(|all| all.device().ordinal() == device.ordinal())
    }

    /// Refuses a pulse that is not finite.
    pub fn check(&self, pulse: usize, is_finite: bool) -> Result<()> {
        require!(
            is_finite,
            "pulse {pulse} of the echo{} has a sample that is not a finite complex64",
            self.in_channel
        );
        Ok(())
    }
}

/// Without their signs, the bits of infinities and of NaN are greater than those of any number.
#[multiversion(targets("x86_64+avx2"))]
fn are_finite(floats: &[u32]) -> bool {
    floats.iter().fold(0, |most, bits| most.max(bits << 1)) < f32::INFINITY.to_bits() << 1
}
