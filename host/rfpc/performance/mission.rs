//! A radar and its flight without targets, and the steps from that to its figures.

use super::ambiguity::Ambiguities;
use super::baseline::Partner;
use super::diagram::diagram;
use super::remarks::{incoherence, notes, short_track};
use super::report::{Pair, Performance, SwathPoint};
use super::resolution::resolutions_m;
use super::sensitivity::{nesz, pulse_noise_w};
use super::sensor::Sensor;
use super::swath::CrossTrack;
use crate::Result;
use crate::error::require;
use crate::rfpc::focus::Settings;
use crate::rfpc::model::{LIGHT_M_PER_S, Task};
use crate::rfpc::read::TaskDocument;
use crate::rfpc::survey::{Cadence, PulseTiming, Spot, doppler_warning, finite, pulse_length_s, wrong_unit};
use rayon::prelude::*;
use std::path::Path;

/// An aperture is summed in so many parts for the resolution and the noise, for AASR, and for RASR. Each count keeps
/// its figure of a stripmap within about 0.1% or 0.05 dB of the whole sum.
const LOOKS: usize = 128;
const AZIMUTH_LOOKS: usize = 32;
const RANGE_LOOKS: usize = 6;

/// A radar and its flight, whose [`Performance`] can be found with no targets, no echo and no card.
///
/// ```
/// use radiant::rfpc::{Mission, focus::Settings};
///
/// let performance = Mission::load("examples/sentinel-1.json")?.performance(&Settings::default())?;
/// assert!(performance.swath.iter().all(|point| point.slant_resolution_m.is_some_and(|m| m < 2.3)));
/// assert!(performance.timing.is_some_and(|timing| !timing.is_eclipsed));
/// # Ok::<(), radiant::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Mission {
    /// Neither task's sources are looked at.
    task: Task,
    repeat: Option<Task>,
    channel: usize,
    class: Option<u32>,
}

impl From<&Task> for Mission {
    fn from(task: &Task) -> Self {
        Self { task: task.clone(), repeat: None, channel: 0, class: None }
    }
}

impl Mission {
    /// Reads and checks a task file. It need have no `targets`, and the files that those name are not opened.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&TaskDocument::File(path.as_ref().into()))
    }

    /// The same for a task that may be in memory.
    pub fn read(document: &TaskDocument) -> Result<Self> {
        Ok(Self::from(&Task::read_without_targets(document)?))
    }

    /// The same, with the figures of the channel that has this name, and not of the first.
    pub fn with_channel(self, name: &str) -> Result<Self> {
        Ok(Self { channel: self.task.channel_index(name)?, ..self })
    }

    /// The same over ground of one of the task's `classes`, which the ambiguity ratios then assume.
    pub fn with_class(self, class: u32) -> Result<Self> {
        let known = Vec::from_iter(self.task.classes.keys());
        require!(known.contains(&&class), "there is no class {class}: the task's `classes` are {known:?}");
        require!(
            self.task.classes[&class] != [0.0; 6],
            "class {class} has no echo: its coefficients are all zero"
        );
        Ok(Self { class: Some(class), ..self })
    }

    /// The same, paired with the channel of another pass over the same `origin` at the same frequency.
    pub fn with_repeat_pass(self, pass: &Self) -> Result<Self> {
        require!(
            self.task.frame == pass.task.frame,
            "a repeat pass must have the same `origin` as the first"
        );
        let [own_hz, other_hz] = [&self, pass].map(|of| LIGHT_M_PER_S / of.task.radar.wavelength_m());
        require!(
            (own_hz - other_hz).abs() <= 1e-9 * own_hz,
            "a repeat pass must have the centre frequency of the first ({own_hz:.0} Hz), and has {other_hz:.0} Hz"
        );
        Ok(Self { repeat: Some(pass.task.channel(pass.channel)), ..self })
    }

    /// Refuses an output that would replace one of the files that were read.
    #[cfg(feature = "cli")]
    pub(crate) fn check_not_input(&self, path: &Path) -> Result<()> {
        self.repeat.iter().chain([&self.task]).try_for_each(|task| task.check_not_input(path))
    }

    /// The figures of the image that [`focus`](crate::rfpc::focus) makes with these settings.
    pub fn performance(&self, settings: &Settings) -> Result<Performance> {
        let (task, cadence) = (&self.task, Cadence::of(&self.task));
        let (sensor, prf_hz) = (&Sensor::new(task, self.channel, settings)?, cadence.prf_hz);
        let line = CrossTrack::of(sensor);
        let swath = line.as_ref().map(CrossTrack::swath);
        let spots = swath.as_ref().map_or_else(|| vec![sensor.aim()], |swath| swath.spots.clone());
        let timing = PulseTiming::of_gate(task, &cadence)
            .or_else(|| PulseTiming::of(task, &cadence, swath.as_ref()?.ranges_m));
        let doppler_turns = line.as_ref().and_then(CrossTrack::doppler_turns);
        let duty_cycle = pulse_length_s(task).zip(prf_hz).map(|(s, hz)| s * hz);
        let samples_per_s = prf_hz.map(|hz| hz * (task.sample_count() * task.channel_count()) as f64);
        let bits = task.waveform().and_then(|waveform| waveform.adc).map(|adc| 2.0 * f64::from(adc.bits));
        let mut performance = Performance {
            channel: task.channel_names().nth(self.channel).map(Into::into),
            centre_freq_hz: LIGHT_M_PER_S / task.radar.wavelength_m(),
            bandwidth_hz: task.waveform().map_or(sensor.bandwidth_hz(), |waveform| waveform.bandwidth_hz),
            pulse_length_s: pulse_length_s(task),
            prf_hz,
            duty_cycle,
            mean_power_w: duty_cycle.map(|share| share * task.radar.power_w),
            samples_per_s,
            data_rate_bit_per_s: samples_per_s.zip(bits).map(|(samples, bits)| samples * bits),
            doppler_band_hz: doppler_turns.zip(prf_hz).map(|(turns, hz)| turns * hz),
            window: settings.window,
            beam_deg: sensor.processing.beam_deg(),
            class: self.class,
            swath_width_m: spots
                .windows(2)
                .fold(0.0, |m, pair| m + pair[0].position.distance(pair[1].position)),
            swath: self.points(sensor, &spots, prf_hz, line.is_some()),
            timing: line
                .as_ref()
                .zip(swath.as_ref())
                .zip(timing.as_ref())
                .map(|((l, s), t)| diagram(l, s, t)),
            pairs: self.pairs(sensor, &spots),
            notes: Vec::new(),
            warnings: Vec::new(),
        };
        performance.notes = notes(sensor, &performance, swath.as_ref().map(|swath| swath.source));
        let aliasing = doppler_turns.filter(|&turns| turns > 1.0);
        performance.warnings = (task.warnings.iter().cloned().chain(wrong_unit(task)))
            .chain(swath.and_then(|swath| swath.warning))
            .chain(timing.iter().flat_map(PulseTiming::warnings))
            .chain(duty_cycle.filter(|&share| share > 1.0 + 1e-6).map(|share| {
                format!("noise: pulse_length_s is {share:.3} times the interval between two pulses, and can be at most that")
            }))
            .chain(aliasing.map(|turns| doppler_warning(task, &cadence, timing.as_ref(), turns)))
            .chain(short_track(sensor, spots[spots.len() - 1]))
            .chain(performance.pairs.iter().filter_map(incoherence))
            .collect();
        Ok(performance)
    }

    /// The figures of the ground are left out unless it `is_imaged`.
    fn points(
        &self,
        sensor: &Sensor,
        spots: &[Spot],
        prf_hz: Option<f64>,
        is_imaged: bool,
    ) -> Vec<SwathPoint> {
        let (task, noise_w) = (&self.task, pulse_noise_w(sensor).filter(|_| is_imaged));
        let class = self.class.map(|class| task.channel(self.channel).classes[&class]);
        let has_ghosts = is_imaged && sensor.has_antenna() && sensor.bandwidth_hz() > 0.0;
        let ambiguities = has_ghosts.then_some(Ambiguities { sensor, class });
        let step_m = match task.waveform() {
            Some(waveform) if waveform.is_fmcw() => Some(task.radar.period_m()),
            _ => prf_hz.map(|hz| LIGHT_M_PER_S / (2.0 * hz)),
        };
        let point = |&spot: &Spot| {
            let (position, aperture) = (spot.position, sensor.aperture(spot.position));
            let [looks, azimuth_looks, range_looks] =
                [LOOKS, AZIMUTH_LOOKS, RANGE_LOOKS].map(|most| sensor.looks(position, &aperture, most));
            let [slant_resolution_m, ground_resolution_m, azimuth_resolution_m] =
                resolutions_m(sensor, spot, &looks);
            // A point whose whole echo arrives during a pulse has no image.
            let decibels = |ratio: f64| slant_resolution_m.and(finite(10.0 * ratio.log10()));
            SwathPoint {
                position,
                range_m: sensor.range_m(sensor.middle, position),
                incidence_deg: sensor.sight(sensor.middle).incidence_rad(spot).to_degrees(),
                slant_resolution_m,
                ground_resolution_m,
                azimuth_resolution_m,
                nesz_db: noise_w.and_then(|noise_w| decibels(nesz(sensor, spot, &looks, noise_w))),
                rasr_db: (ambiguities.as_ref().zip(step_m))
                    .and_then(|(all, m)| decibels(all.range(spot, &range_looks, m))),
                aasr_db: ambiguities.as_ref().and_then(|all| decibels(all.azimuth(spot, &azimuth_looks))),
            }
        };
        spots.par_iter().map(point).collect()
    }

    fn pairs(&self, sensor: &Sensor, spots: &[Spot]) -> Vec<Pair> {
        let task = &self.task;
        let others = task.receivers().filter(|&other| other != task.first_with_receiver_of(self.channel));
        let partners = others.map(|channel| Partner { task, channel, is_repeat: false });
        let repeat = self.repeat.as_ref().map(|task| Partner { task, channel: 0, is_repeat: true });
        partners.chain(repeat).map(|partner| partner.pair(sensor, spots)).collect()
    }
}
