//! The figures by which a collection is designed: resolution, swath and ambiguities.
//!
//! ```text
//! slant resolution    0.886 c / (2 B k)
//! ground resolution   slant resolution / sin(incidence)
//! azimuth resolution  0.886 lambda / (4 k sin(aperture / 2))
//! range period        c / (2 step)
//! azimuth period      lambda / (2 k d)
//! ```
//!
//! B is the bandwidth, lambda the mean wavelength, and the aperture the angle through which the line of
//! sight turns while the scene's centre is in the beam. It turns by d from one pulse to the next. Each
//! resolution is 0.886 over the width of the echo's spectrum in that direction, and each period is 1
//! over the spacing of its samples. `docs/task.md` describes the figures under "The dry run".
//!
//! With two antennas, the line of sight is the bisector of the bistatic angle beta between them. A metre along
//! it is k = cos(beta / 2) metres of half path. With one antenna, k is 1.

use super::aperture::Aperture;
use super::doppler::{Cadence, band_over_prf};
use super::geometry::{Survey, Swath};
use super::pulse_timing::{PulseTiming, doppler_warning};
use crate::Result;
use crate::rfpc::model::{LIGHT_M_PER_S, Task};
use glam::DVec3;

/// The 3 dB width of an unweighted response, over the distance from its peak to its first null.
pub(crate) const SINC_WIDTH: f64 = 0.8859;

/// The resolution, swath and ambiguities of a task, estimated from a sample of its pulses and targets.
///
/// A figure is `None` where the task does not define it, as a PRF without times. The names are the
/// keys of `design` in `--dry-run --json`.
///
/// The figures are those of the first channel. If its receiver is apart from the transmitter, a range is the half
/// path, and the line of sight is the bisector of the directions to the two.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Design {
    /// The name of that channel, if the task has `channels`.
    pub channel: Option<String>,
    /// The mean of the frequencies.
    pub centre_freq_hz: f64,
    /// The count of frequencies times their step, or the waveform's bandwidth.
    pub bandwidth_hz: f64,
    /// The middle of the box around the targets. Angles and resolutions hold there.
    pub scene_centre_m: DVec3,
    /// The angle between z and the line of sight, in the middle of the aperture.
    pub incidence_deg: Option<f64>,
    /// The angle between the directions to the transmitter and to the receiver there, if they are apart.
    pub bistatic_angle_deg: Option<f64>,
    /// The angle through which the line of sight turns while the two-way gain at the centre is within 6 dB of its
    /// peak. For a beam that is steered in bursts, it is that of one burst.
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
    /// The distance from a target to its aliases in range. A chirp has none, and for FMCW it is c fs / (2 K).
    pub range_period_m: Option<f64>,
    /// For a chirp, c / (2 PRF): the distance from a target to its ghosts in the windows of other pulses.
    pub range_ambiguity_m: Option<f64>,
    /// The distance from a target to its aliases in azimuth.
    pub azimuth_period_m: Option<f64>,
    /// The time from the first pulse to the last.
    pub duration_s: Option<f64>,
    /// The mean pulse repetition frequency, without any pauses between bursts.
    pub prf_hz: Option<f64>,
    /// The Doppler band of the targets in the beam, at the highest frequency, over the PRF. Above 1,
    /// azimuth aliases.
    pub doppler_over_prf: f64,
    /// What is wrong with the design of any channel.
    #[serde(skip)]
    warnings: Vec<String>,
}

impl Design {
    /// The figures of a task. They need no backend, and no echo is computed.
    pub fn of(task: &Task) -> Result<Self> {
        Ok(Self::from_survey(task, &Survey::of(task)?))
    }

    pub(crate) fn from_survey(task: &Task, survey: &Survey) -> Self {
        let (radar, swath, centre, cadence) =
            (&task.radar, &survey.swaths[0], survey.centre(), Cadence::of(task));
        let aperture = aperture(task, survey, swath, &cadence);
        let [slant_resolution_m, ground_resolution_m, azimuth_resolution_m] =
            resolutions_m(task, survey, &aperture);
        let is_chirp = task.waveform().is_some_and(|waveform| !waveform.is_fmcw());
        Self {
            channel: task.channel_names().next().map(Into::into),
            centre_freq_hz: LIGHT_M_PER_S / radar.wavelength_m(),
            bandwidth_hz: task
                .waveform()
                .map_or(radar.freq_count as f64 * radar.step_freq_hz, |waveform| waveform.bandwidth_hz),
            scene_centre_m: centre,
            incidence_deg: aperture.incidence_rad.map(f64::to_degrees),
            bistatic_angle_deg: task.channels[0].is_apart().then(|| aperture.bistatic_rad.to_degrees()),
            aperture_deg: aperture.turn_rad.to_degrees(),
            slant_resolution_m,
            ground_resolution_m,
            azimuth_resolution_m,
            ranges_m: swath.ranges_m.ends(),
            swath_m: swath.width_m,
            range_period_m: finite(survey.period_m).filter(|_| !is_chirp),
            range_ambiguity_m: cadence.prf_hz.filter(|_| is_chirp).map(|hz| LIGHT_M_PER_S / (2.0 * hz)),
            azimuth_period_m: finite(
                radar.wavelength_m() / (2.0 * aperture.shortening() * aperture.step_rad),
            ),
            duration_s: cadence.duration_s,
            prf_hz: cadence.prf_hz,
            doppler_over_prf: band_over_prf(task, survey, &swath.beams, &cadence),
            warnings: warnings(task, survey, &cadence),
        }
    }

    /// What is wrong with the design, apart from what [`Survey::warnings`] says.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}

/// The finer of the first channel's two resolutions on the ground, with all its pulses together. It is infinite
/// if there is neither.
pub(crate) fn finest_resolution_m(task: &Task, survey: &Survey) -> f64 {
    let aperture = Aperture::of(task, &survey.swaths[0].beams, survey.centre(), |_, _| false);
    let [slant_m, ground_m, azimuth_m] = resolutions_m(task, survey, &aperture);
    [ground_m.or(slant_m), azimuth_m].into_iter().flatten().fold(f64::INFINITY, f64::min)
}

/// A receiver's resolutions in ground range and in azimuth, if it has both.
pub(super) fn cell_m(task: &Task, survey: &Survey, swath: &Swath, cadence: &Cadence) -> Option<(f64, f64)> {
    let [_, ground_m, azimuth_m] = resolutions_m(task, survey, &aperture(task, survey, swath, cadence));
    ground_m.zip(azimuth_m)
}

/// A receiver's aperture at the scene's centre.
fn aperture(task: &Task, survey: &Survey, swath: &Swath, cadence: &Cadence) -> Aperture {
    match survey.steering_sign(task, &*task.track) {
        Some(sign) => Aperture::of_one_sweep(task, &swath.beams, survey.centre(), sign),
        None => Aperture::of(task, &swath.beams, survey.centre(), |i, j| cadence.is_pause(i, j)),
    }
}

/// In slant range, in ground range and in azimuth.
fn resolutions_m(task: &Task, survey: &Survey, aperture: &Aperture) -> [Option<f64>; 3] {
    let (radar, shortening) = (&task.radar, aperture.shortening());
    let slant_m = finite(SINC_WIDTH * survey.period_m / radar.freq_count as f64 / shortening);
    [
        slant_m,
        slant_m.zip(aperture.incidence_rad).and_then(|(m, rad)| finite(m / rad.sin())),
        finite(SINC_WIDTH * radar.wavelength_m() / (2.0 * shortening * aperture.chord)),
    ]
}

fn warnings(task: &Task, survey: &Survey, cadence: &Cadence) -> Vec<String> {
    let band =
        |swath: &Swath| Some(band_over_prf(task, survey, &swath.beams, cadence)).filter(|&ratio| ratio > 1.0);
    let doppler = survey.warning(task, band, |ratio| {
        doppler_warning(task, cadence, PulseTiming::of_gate(task, cadence).as_ref(), ratio)
    });
    // Raw samples do mix them, and `PulseTiming` warns of that.
    let reach_m = cadence
        .prf_hz
        .filter(|_| task.window.is_none())
        .map_or(f64::INFINITY, |hz| LIGHT_M_PER_S / (2.0 * hz));
    let mixing = survey.warning(
        task,
        |swath| Some(swath.width_m).filter(|&m| m > reach_m),
        |_| {
            format!(
                "the swath is wider than c / (2 PRF) ({reach_m:.0} m): a real radar would mix the echoes of \
             successive pulses, and the simulation does not"
            )
        },
    );
    doppler.into_iter().chain(mixing).collect()
}

/// The number, unless it is infinite or NaN.
pub(crate) fn finite(figure: f64) -> Option<f64> {
    figure.is_finite().then_some(figure)
}
