//! The weights that an image gives to pulses and frequencies, for those who predict it without an echo.

use super::aperture::Aperture;
use super::settings::Settings;
use crate::Result;
use crate::rfpc::model::Task;
use crate::rfpc::survey::Survey;
use glam::DVec3;
use std::f64::consts::PI;
use std::ops::Range;

/// How one channel is focused.
pub(crate) struct Processing<'a> {
    task: &'a Task,
    aperture: Aperture<'a>,
}

impl<'a> Processing<'a> {
    /// For a scene about a point.
    pub fn new(task: &'a Task, channel: usize, settings: &Settings, scene: DVec3) -> Result<Self> {
        let survey = Survey::of_point(task, scene);
        Ok(Self { task, aperture: Aperture::new(task, channel, settings, || Ok(&survey))? })
    }

    /// The width of the processed beam, or `None` if every pixel takes all the pulses.
    pub fn beam_deg(&self) -> Option<f64> {
        self.aperture.beam_deg()
    }

    /// The burst that has the middle pulse. Without bursts, it is all the pulses.
    pub fn middle_burst(&self) -> Range<usize> {
        let (bursts, count) = (&self.aperture.bursts, self.task.pulse_count());
        let mut all = (0..bursts.len()).map(|burst| bursts.pulses(burst));
        all.find(|pulses| pulses.contains(&((count - 1) / 2))).unwrap_or(0..count)
    }

    /// The vectors whose dot products with the directions from the two antennas add up to [`Self::across`].
    pub(super) fn sweeps(&self, pulse: usize) -> [DVec3; 2] {
        self.aperture.sweeps_at(pulse)
    }

    /// A point's place in the processed beam, whose edges are at -1 and 1. Without a beam it is 0.
    pub fn across(&self, pulse: usize, point: DVec3) -> f64 {
        let geometry = self.aperture.bistatic(pulse, self.task.reference);
        let ends = [geometry.transmitter, geometry.receiver].into_iter().zip(geometry.sweeps);
        ends.map(|(antenna, sweep)| sweep.dot((point - antenna).normalize_or_zero())).sum()
    }

    /// The weight of a pulse for a point that is in the gate.
    pub fn pulse_weight(&self, pulse: usize, point: DVec3) -> f64 {
        let polynomial = self.aperture.window_across_beam().polynomial();
        weight_across(polynomial, self.across(pulse, point)) * self.aperture.weight_along_track(pulse)
    }

    /// The weight of frequency `index` of `count`.
    pub fn band_weight(&self, index: usize, count: usize) -> f64 {
        self.aperture.window.weight(index, count)
    }
}

/// The weight that a window's polynomial gives to a place across the processed beam.
pub(super) fn weight_across(polynomial: [f64; 4], across: f64) -> f64 {
    let cos = (PI * across).cos();
    let weight = polynomial.iter().rev().fold(0.0, |sum, coefficient| sum * cos + coefficient);
    if across.abs() <= 1.0 { weight } else { 0.0 }
}
