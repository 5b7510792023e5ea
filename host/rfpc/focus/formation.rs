//! Forms a focuser's images, and says how that went.

use super::calibration::{Calibration, Calibrator};
use super::channel::Channel;
use super::engine::Job;
use super::focuser::Focuser;
use super::grid::Sites;
use super::pixels::{Pixels, Strip, Take};
use super::settings::Settings;
use super::verify::Samples;
use crate::cuda::{Device, ViewMut};
use crate::rfpc::{Method, Verification};
use crate::{Monitor, Result};
use num_complex::Complex32;
use std::ops::Range;
use std::time::{Duration, Instant};

/// How an image was formed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Formation {
    /// `Fast` if any pulses were merged, and otherwise `Direct`.
    pub method: Method,
    /// What [`Settings::verified_pixels`](super::Settings::verified_pixels) found in the worst channel. The r.m.s. error
    /// estimates the image's relative L2 distance from the sum in f64. The worst is one pixel's error, over its own
    /// magnitude or the image's r.m.s., whichever is larger.
    pub verification: Option<Verification>,
}

impl Default for Formation {
    fn default() -> Self {
        Self { method: Method::Direct, verification: None }
    }
}

impl Formation {
    /// That of two images together.
    pub(super) fn and(self, other: Self) -> Self {
        let both = self.verification.into_iter().chain(other.verification);
        Self {
            method: if self.method == Method::Fast { self.method } else { other.method },
            verification: both.max_by(|a, b| a.rms_error.total_cmp(&b.rms_error)),
        }
    }
}

impl Focuser<'_> {
    /// Hands over the strips of an image, and returns how they were formed and the time that it took. The pixels
    /// are calibrated as if they lay at `sites`.
    pub(super) fn form_calibrated(
        &self,
        pixels: &Pixels,
        sites: &Sites,
        calibration: Option<Calibration>,
        monitor: &Monitor,
        take: Take,
    ) -> Result<(Formation, Duration)> {
        let mut calibrator =
            calibration.map(|quantity| Calibrator::new(self, quantity, sites)).transpose()?;
        // The clock runs only up to each strip, so it leaves out verifying too.
        let (mut since, mut time) = (Instant::now(), Duration::ZERO);
        let formation = self.form(pixels, self.channels(), monitor, &mut |strip| {
            time += since.elapsed();
            match &mut calibrator {
                Some(own) => {
                    take(&Strip { rows: strip.rows.clone(), channels: &own.apply(strip, monitor)? })?
                }
                None => take(strip)?,
            }
            since = Instant::now();
            Ok(())
        })?;
        calibrator.into_iter().for_each(|calibrator| calibrator.finish(monitor));
        Ok((formation, time))
    }

    /// Forms the images of some channels on some pixels, and hands them over in strips. The monitor's progress
    /// counts the pulses of all of them.
    pub(super) fn form(
        &self,
        pixels: &Pixels,
        channels: Range<usize>,
        monitor: &Monitor,
        take: Take,
    ) -> Result<Formation> {
        self.form_and(pixels, channels, monitor, &|_| (), take)
    }

    /// The same, and while a card is busy, `meanwhile` is told what share of the work is done.
    pub(super) fn form_and(
        &self,
        pixels: &Pixels,
        channels: Range<usize>,
        monitor: &Monitor,
        meanwhile: &dyn Fn(f64),
        take: Take,
    ) -> Result<Formation> {
        let (settings, channels) =
            (&self.settings, Vec::from_iter(channels.map(|number| self.channel(number))));
        let mut samples = vec![Samples::new(settings.verified_pixels, pixels.columns); channels.len()];
        let mut is_lit = vec![false; channels.len()];
        let method = self.with_job(&channels, pixels, monitor, meanwhile, |job| {
            job.run(&self.backend, &mut |strip| {
                for (i, values) in strip.channels.iter().enumerate() {
                    is_lit[i] = is_lit[i] || values.iter().any(|&value| value != Complex32::ZERO);
                    samples[i].offer(strip.rows.start, values);
                }
                monitor.check().and_then(|()| take(strip))
            })
        })?;
        warn_of_unlit(&channels, is_lit, monitor);

        let mut formation = Formation { method, verification: None };
        for (channel, samples) in channels.iter().zip(samples) {
            let Some(found) = samples.verify(channel, pixels, monitor)? else { continue };
            if found.rms_error > settings.tolerance {
                monitor.warn(&format!(
                    "the image{} is {:.1e} from the sum in f64, which is more than the tolerance. That happens where \
                     it is far darker than what lies around it: widen it to take in the bright targets",
                    channel.in_channel(),
                    found.rms_error
                ));
            }
            formation = formation.and(Formation { method, verification: Some(found) });
        }
        Ok(formation)
    }

    /// Forms the images in a card's memory, and verifies nothing.
    pub(super) fn form_on_card(
        &self,
        pixels: &Pixels,
        device: &Device,
        images: ViewMut<Complex32>,
        monitor: &Monitor,
    ) -> Result<Formation> {
        let channels = Vec::from_iter(self.channels().map(|number| self.channel(number)));
        let (method, is_lit) =
            self.with_job(&channels, pixels, monitor, &|_| (), |job| job.run_on_card(device, images))?;
        warn_of_unlit(&channels, is_lit, monitor);
        Ok(Formation { method, verification: None })
    }

    /// Has `run` run the engine's job, whose progress goes to the monitor.
    fn with_job<T>(
        &self,
        channels: &[Channel],
        pixels: &Pixels,
        monitor: &Monitor,
        meanwhile: &dyn Fn(f64),
        run: impl FnOnce(&Job) -> T,
    ) -> T {
        let progress = monitor.start(channels.iter().map(|channel| channel.pulse_count() as u64).sum());
        let done = |pulses| {
            progress.add(pulses);
            meanwhile(progress.share());
            monitor.check()
        };
        let Settings { method, tolerance, .. } = self.settings;
        run(&Job { channels, pixels, method, tolerance, burst: None, done: &done })
    }
}

fn warn_of_unlit(channels: &[Channel], is_lit: Vec<bool>, monitor: &Monitor) {
    for (channel, _) in channels.iter().zip(is_lit).filter(|(_, is_lit)| !is_lit) {
        monitor.warn(&format!(
            "the image{} is all zero: the echo is, or no pixel has ground and is in the gate and the beam",
            channel.in_channel()
        ));
    }
}
