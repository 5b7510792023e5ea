//! Turns an image's power into the backscatter of the ground, and a peak into a cross-section.
//!
//! `illumination` has the formulas, and `docs/maps.md` is the manual.

use super::echo::Identity;
use super::focuser::Focuser;
use super::grid::{Site, Sites};
use super::illumination::{Illumination, Response};
use super::measure::Measure;
use super::pixels::Strip;
use crate::error::require;
use crate::rfpc::model::Amplitude;
use crate::{Error, Monitor, Result};
use num_complex::Complex32;
use rayon::prelude::*;

/// The area by which the ground's cross-section is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Calibration {
    /// Per area of the slant plane: the radar's brightness, whatever the slope
    Beta0,
    /// Per area of the sloping ground
    Sigma0,
    /// Per area that is normal to the line of sight: sigma0 over the cosine of the local incidence
    Gamma0,
}

impl Calibration {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Beta0 => "beta0",
            Self::Sigma0 => "sigma0",
            Self::Gamma0 => "gamma0",
        }
    }

    /// The factor on a pixel's amplitude. It is 0 for the gamma0 of ground that faces away, which has none.
    #[inline]
    pub(super) fn factor(self, site: &Site, response: Response) -> f32 {
        let (projection, cosine) =
            (site.normal.dot(response.slant_normal).abs(), response.cos_incidence(site.normal));
        let over_beta0 = match self {
            Self::Beta0 => 1.0,
            Self::Sigma0 => projection,
            Self::Gamma0 if cosine > 0.0 => projection / cosine,
            Self::Gamma0 => 0.0,
        };
        over_beta0.sqrt() * (-0.5 * response.log_power).exp()
    }
}

impl Focuser<'_> {
    /// The cross-section of the reflector that was measured in the channel with this number. It needs the amplitude
    /// law [`Amplitude::Field`], and is `None` if the antennas do not light the place.
    pub fn cross_section_m2(&self, channel: usize, measure: &Measure) -> Result<Option<f64>> {
        self.check_radiometry()?;
        require!(channel < self.task.channel_count(), "the task has no channel {channel}");
        let peak = Illumination::new(self, channel, measure.position)?.peak(measure.position);
        Ok((peak > 0.0).then(|| (measure.amplitude / peak).powi(2)))
    }

    fn check_radiometry(&self) -> Result<()> {
        let is_alone = self.task.area.is_some();
        let reason = match self.echo.identity() {
            _ if self.task.amplitude == Amplitude::Field => return Ok(()),
            identity if is_alone && identity.hides_scale() => {
                "the scale of the samples, and the file does not state it. If Radiant simulated it, give its task"
            }
            Identity { amplitude: Some(Amplitude::Field), .. } => {
                "the antennas' gains, and the file does not state them all: give its task"
            }
            _ => {
                "a task with `\"amplitude\": \"field\"`: only that law is the radar equation. If the echo was simulated \
                 under another, simulate it again"
            }
        };
        Err(Error::Input(format!("calibration needs {reason}")))
    }
}

/// Scales the strips of an image, so that the square of a pixel's magnitude is the quantity. Its phase stays.
pub(super) struct Calibrator<'a> {
    quantity: Calibration,
    sites: &'a Sites<'a>,
    /// Each receiver, with the strips' channels that have it.
    receivers: Vec<(Illumination<'a>, Vec<usize>)>,
    factors: Vec<f32>,
    channels: Vec<Vec<Complex32>>,
    /// How many pixels have had an echo and no response.
    left_out: usize,
    /// Whether only the task vouches for the scale of a file's samples.
    is_scale_assumed: bool,
}

impl<'a> Calibrator<'a> {
    pub fn new(focuser: &'a Focuser, quantity: Calibration, sites: &'a Sites<'a>) -> Result<Self> {
        focuser.check_radiometry()?;
        require!(
            focuser.task.radar.freq_count > 1,
            "calibration needs a band, and the echo has one frequency"
        );
        let (probes, first) = (sites.probes(), focuser.channels().start);
        let receiver = |channels: Vec<usize>| {
            let illumination = Illumination::new(focuser, first + channels[0], probes[probes.len() / 2])?;
            require!(
                !probes.iter().any(|&probe| illumination.is_retraced(probe)),
                "calibration needs pulses that see the ground from each bearing once, and these come back to some, as \
                 on a second lap of a circle: focus one lap"
            );
            Ok((illumination, channels))
        };
        let receivers = focuser.receivers().into_iter().map(receiver).collect::<Result<_>>()?;
        let channels = vec![Vec::new(); focuser.channels().len()];
        let is_scale_assumed = focuser.echo.identity().hides_scale();
        Ok(Self { quantity, sites, receivers, factors: Vec::new(), channels, left_out: 0, is_scale_assumed })
    }

    /// The strip's channels, calibrated. A pixel that cannot be is 0.
    pub fn apply(&mut self, strip: &Strip, monitor: &Monitor) -> Result<Vec<&[Complex32]>> {
        let (quantity, sites, columns) = (self.quantity, self.sites, self.sites.grid.columns());
        for (illumination, own) in &self.receivers {
            let has_echo =
                |i: usize| own.iter().any(|&channel| strip.channels[channel][i] != Complex32::ZERO);
            let site = |column, row| {
                has_echo((row - strip.rows.start) * columns + column).then(|| sites.site(column, row))?
            };
            self.factors.clear();
            self.factors.par_extend(rayon::iter::repeat_n(f32::NAN, strip.rows.len() * columns));
            let factor = |site: &Site, response| quantity.factor(site, response);
            illumination.paint(strip.rows.clone(), site, factor, &mut self.factors, monitor)?;
            let factors = || self.factors.par_iter().with_min_len(columns);
            self.left_out +=
                factors().enumerate().filter(|&(i, factor)| factor.is_nan() && has_echo(i)).count();
            for &channel in own {
                let scaled =
                    factors().zip(strip.channels[channel]).map(|(factor, pixel)| pixel * factor.max(0.0));
                scaled.collect_into_vec(&mut self.channels[channel]);
            }
        }
        Ok(self.channels.iter().map(Vec::as_slice).collect())
    }

    pub fn finish(self, monitor: &Monitor) {
        if self.is_scale_assumed {
            monitor.warn(
                "the echo's file does not state the scale of its samples, so the calibration holds only if Radiant \
                 simulated it from this task",
            );
        }
        if self.left_out > 0 {
            monitor.warn(&format!(
                "{} pixels have no {}: the antennas' gain there is over 40 dB below its peak, or the pulses resolve \
                 nothing there",
                self.left_out,
                self.quantity.name()
            ));
        }
    }
}
