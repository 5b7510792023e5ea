//! The figures by which a collection is designed: resolution, swath and ambiguities.
//!
//! ```text
//! slant resolution    0.886 c / (2 B)
//! ground resolution   slant resolution / sin(incidence)
//! azimuth resolution  0.886 lambda / (4 sin(aperture / 2))
//! range period        c / (2 step)
//! azimuth period      lambda / (2 d)
//! ```
//!
//! B is the bandwidth, lambda the mean wavelength, and the aperture the angle through which the line of
//! sight turns while the scene's centre is in the beam. It turns by d from one pulse to the next. Each
//! resolution is 0.886 over the width of the echo's spectrum in that direction, and each period is 1
//! over the spacing of its samples. `docs/task.md` describes the figures under "The dry run".

use super::geometry::{APERTURE_LEVEL, SAMPLED_PULSES, Survey, sampled_pulses};
use super::interval::Interval;
use crate::Result;
use crate::rfpc::model::{LIGHT_M_PER_S, Task};
use glam::DVec3;
use rayon::prelude::*;
use std::f64::consts::PI;

/// The 3 dB width of an unweighted response, over the distance from its peak to its first null.
pub(crate) const SINC_WIDTH: f64 = 0.8859;

/// The aperture of the scene's centre is found to one part in so many of the track.
const APERTURE_PULSES: usize = 1 << 16;

/// The resolution, swath and ambiguities of a task, estimated from a sample of its pulses and targets.
///
/// A figure is `None` where the task does not define it, as a PRF without times. The names are the
/// keys of `design` in `--dry-run --json`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Design {
    /// The mean of the frequencies.
    pub centre_freq_hz: f64,
    /// The count of frequencies times their step.
    pub bandwidth_hz: f64,
    /// The middle of the box around the targets. Angles and resolutions hold there.
    pub scene_centre_m: DVec3,
    /// The angle between z and the line of sight, in the middle of the aperture.
    pub incidence_deg: Option<f64>,
    /// The angle through which the line of sight turns while the centre is in the one-way 3 dB beam.
    pub aperture_deg: f64,
    /// The 3 dB width of a point's response along the line of sight, with no window.
    pub slant_resolution_m: Option<f64>,
    /// The same on level ground.
    pub ground_resolution_m: Option<f64>,
    /// The same across the line of sight.
    pub azimuth_resolution_m: Option<f64>,
    /// The ranges of the nearest and the farthest target in the gate and the beam, over all pulses.
    pub ranges_m: Option<[f64; 2]>,
    /// The largest difference between two such ranges within one pulse.
    pub swath_m: f64,
    /// The distance from a target to its aliases in range.
    pub range_period_m: Option<f64>,
    /// The distance from a target to its aliases in azimuth.
    pub azimuth_period_m: Option<f64>,
    /// The time from the first pulse to the last.
    pub duration_s: Option<f64>,
    /// The mean pulse repetition frequency.
    pub prf_hz: Option<f64>,
    /// The Doppler band of the targets in the beam, at the highest frequency, over the PRF. Above 1,
    /// azimuth aliases.
    pub doppler_over_prf: f64,
}

impl Design {
    /// The figures of a task. They need no backend, and no echo is computed.
    pub fn of(task: &Task) -> Result<Self> {
        Ok(Self::from_survey(task, &Survey::of(task)?))
    }

    pub(crate) fn from_survey(task: &Task, survey: &Survey) -> Self {
        let radar = &task.radar;
        let centre = survey.bounds[0].midpoint(survey.bounds[1]);
        let aperture = Aperture::of(task, survey, centre);
        let bandwidth_hz = radar.freq_count as f64 * radar.step_freq_hz;
        let slant_m = finite(SINC_WIDTH * survey.period_m / radar.freq_count as f64);
        let time_s = |index| task.track.pulse(index).time_s;
        let duration_s = time_s(0).zip(time_s(task.pulse_count() - 1)).map(|(first, last)| last - first);
        Self {
            centre_freq_hz: LIGHT_M_PER_S / radar.wavelength_m(),
            bandwidth_hz,
            scene_centre_m: centre,
            incidence_deg: aperture.incidence_rad.map(f64::to_degrees),
            aperture_deg: aperture.turn_rad.to_degrees(),
            slant_resolution_m: slant_m,
            ground_resolution_m: slant_m
                .zip(aperture.incidence_rad)
                .and_then(|(m, rad)| finite(m / rad.sin())),
            azimuth_resolution_m: finite(SINC_WIDTH * radar.wavelength_m() / (2.0 * aperture.chord)),
            ranges_m: survey.ranges_m.ends(),
            swath_m: survey.swath_m,
            range_period_m: finite(survey.period_m),
            azimuth_period_m: finite(
                radar.wavelength_m() / (2.0 * aperture.turn_rad / aperture.pulses as f64),
            ),
            duration_s,
            prf_hz: duration_s.filter(|&s| s > 0.0).map(|s| (task.pulse_count() - 1) as f64 / s),
            doppler_over_prf: doppler_over_prf(task, survey),
        }
    }

    /// What is wrong with the design, apart from what [`Survey::warnings`] says.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let ratio = self.doppler_over_prf;
        if ratio > 1.0 {
            let cure = match self.prf_hz {
                Some(prf_hz) => {
                    format!("the PRF ({prf_hz:.1} Hz) is at least {:.0} Hz", (ratio * prf_hz).ceil())
                }
                None => "the pulses are that much closer".into(),
            };
            warnings.push(format!(
                "the Doppler band is {ratio:.2} times the PRF: azimuth will alias unless {cure}"
            ));
        }
        if let Some(reach_m) = self.prf_hz.map(|hz| LIGHT_M_PER_S / (2.0 * hz)).filter(|&m| m < self.swath_m)
        {
            warnings.push(format!(
                "the swath is wider than c / (2 PRF) ({reach_m:.0} m): a real radar would mix the echoes of \
                 successive pulses, and the simulation does not"
            ));
        }
        warnings
    }
}

fn finite(figure: f64) -> Option<f64> {
    figure.is_finite().then_some(figure)
}

/// The pulses that have one point in their beam.
struct Aperture {
    pulses: usize,
    turn_rad: f64,
    /// The largest difference between two of their unit lines of sight.
    chord: f64,
    incidence_rad: Option<f64>,
}

impl Aperture {
    fn of(task: &Task, survey: &Survey, point: DVec3) -> Self {
        let sights: Vec<_> = sampled_pulses(task, APERTURE_PULSES)
            .map(|index| {
                let view = survey.viewpoint(task, index);
                let sight = (view.pulse.position - point).try_normalize();
                sight.filter(|_| view.level(point) >= APERTURE_LEVEL).map(|sight| (index, sight))
            })
            .collect();
        let steps = sights.windows(2).filter_map(|pair| pair[0].zip(pair[1]));
        let (pulses, turn_rad) = steps.fold((0, 0.0), |(pulses, turn_rad), ((i, from), (j, to))| {
            (pulses + j - i, turn_rad + 2.0 * (from.distance(to) / 2.0).asin())
        });
        let lit: Vec<_> = sights.into_iter().flatten().map(|(_, sight)| sight).collect();
        // N pulses fill N steps of aperture, as N frequencies fill N steps of band.
        let filled = if turn_rad < PI / 2.0 { 1.0 + 1.0 / pulses.max(1) as f64 } else { 1.0 };
        Self {
            pulses,
            turn_rad,
            chord: lit.iter().map(|sight| sight.distance(lit[0])).fold(0.0, f64::max) * filled,
            incidence_rad: lit.get(lit.len() / 2).map(|sight| sight.angle_between(DVec3::Z)),
        }
    }
}

/// The spread, in turns, of the targets' change of phase from one pulse to the next. It is taken
/// about the boresight's, which a processor removes, or without an antenna the reference's.
fn doppler_over_prf(task: &Task, survey: &Survey) -> f64 {
    let steps_m = sampled_pulses(task, SAMPLED_PULSES).filter(|_| task.pulse_count() > 1).map(|index| {
        let index = index.min(task.pulse_count() - 2);
        let view = survey.viewpoint(task, index);
        let (from, to) = (view.pulse.position, task.track.pulse(index + 1).position);
        let boresight = view.pulse.unit_axes().filter(|_| task.antenna.is_some()).map(|axes| axes.z_axis);
        let seen = survey.targets.iter().filter(|&&target| view.level(target) >= APERTURE_LEVEL);
        let steps_m = seen.map(|&target| match boresight {
            Some(boresight) => (boresight - (target - from).normalize()).dot(to - from),
            None => {
                let offset_m = |antenna| target.distance(antenna) - task.reference.range_m(antenna);
                offset_m(to) - offset_m(from)
            }
        });
        steps_m.collect::<Interval>()
    });
    let highest_hz = task.radar.freq_hz((task.freq_count() - 1) as f64);
    steps_m.reduce(|| Interval::EMPTY, Interval::join).width() * 2.0 * highest_hz / LIGHT_M_PER_S
}
