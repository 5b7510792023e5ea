//! A radar and its flight without targets, and the steps from that to its figures.

use super::ambiguity::Ambiguities;
use super::baseline::Partner;
use super::diagram::diagram;
use super::report::{Pair, Performance, SwathPoint};
use super::resolution::resolutions_m;
use super::search::finite;
use super::sensitivity::{nesz, pulse_noise_w};
use super::sensor::Sensor;
use super::swath::CrossTrack;
use crate::Result;
use crate::error::require;
use crate::rfpc::focus::Settings;
use crate::rfpc::model::{Amplitude, LIGHT_M_PER_S, Task};
use crate::rfpc::survey::{Cadence, PulseTiming, Spot, doppler_warning, pulse_length_s, wrong_unit};
use rayon::prelude::*;
use std::path::Path;

/// An aperture is summed in so many parts for the resolution and the noise, for AASR, and for RASR. Each count keeps
/// its figure of a stripmap within about 0.1% or 0.05 dB of the whole sum.
const LOOKS: usize = 128;
const AZIMUTH_LOOKS: usize = 32;
const RANGE_LOOKS: usize = 6;

/// A point that crosses less than this share of the processed beam earns a warning. It is a choice.
const WHOLE_APERTURE: f64 = 0.95;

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
        Ok(Self::from(&Task::load_without_targets(path.as_ref())?))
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
        performance.notes = self.notes(sensor, &performance, swath.as_ref().map(|swath| swath.source));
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

    /// `swath` says what set its edges, if there is one.
    fn notes(&self, sensor: &Sensor, figures: &Performance, swath: Option<&str>) -> Vec<String> {
        let (task, is_fmcw) = (&self.task, self.task.waveform().is_some_and(|waveform| waveform.is_fmcw()));
        let lacks = |figure: fn(&SwathPoint) -> Option<f64>| {
            figures.swath.iter().all(|point| figure(point).is_none())
        };
        let (has_prf, has_length, has_antenna) =
            (figures.prf_hz.is_some(), figures.pulse_length_s.is_some(), sensor.has_antenna());
        let is_resolved =
            swath.is_some() && !lacks(|point| point.azimuth_resolution_m.and(point.slant_resolution_m));
        let surface =
            if task.frame.is_some() { "the ellipsoid" } else { "a plane, since the task has no `origin`" };
        let first = match swath {
            Some(source) => format!("the swath is the ground {source}, on {surface}"),
            None => "the radar does not look down at the ground and to one side of its track, so there is no swath, \
                     and no NESZ, ambiguity ratio or timing diagram: check its height and `pointing`"
                .into(),
        };
        let others = [
            (
                sensor.bandwidth_hz() == 0.0,
                "a range resolution, NESZ and the ambiguity ratios need a `freq_count` above 1",
            ),
            (
                lacks(|point| point.azimuth_resolution_m),
                "an azimuth resolution, NESZ and the ambiguity ratios need `pulses` that move, and that have the ground in \
                 their beam and their window",
            ),
            (task.noise.is_none() && task.window.is_some(), "NESZ needs `noise`, with its `temperature_k`"),
            (
                task.noise.is_none() && task.window.is_none(),
                "NESZ needs `noise`, with its `temperature_k` and `pulse_length_s`",
            ),
            (task.noise.is_some_and(|noise| noise.power_w == 0.0), "NESZ needs `noise` above zero"),
            (!has_antenna, "RASR, AASR and the Doppler band need an `antenna`"),
            (
                !has_prf,
                "the PRF, RASR, the timing diagram, the duty cycle, the data rate and a blind speed need two pulses or \
                 more, with a rising `time_s`",
            ),
            (
                !has_length,
                "the timing diagram and the duty cycle need `noise.pulse_length_s`, or a `radar.waveform`",
            ),
            (is_fmcw, "FMCW listens while it sends, so it has no timing diagram"),
            (
                !is_fmcw && has_prf && has_length && swath.is_some() && figures.timing.is_none(),
                "`noise.pulse_length_s` outlasts the way to the swath and back, so the radar is taken to listen while it \
                 sends, and has no timing diagram",
            ),
            (
                has_prf && figures.data_rate_bit_per_s.is_none() && task.window.is_some(),
                "a data rate in bits needs `radar.adc`, with its `bits`",
            ),
            (
                has_prf && task.window.is_none(),
                "a data rate in bits needs a `radar.waveform` and `radar.adc`",
            ),
            (
                is_resolved && has_antenna && has_prf && lacks(|point| point.rasr_db),
                "there is no RASR, because the antennas see no ground at an ambiguous range",
            ),
            (
                is_resolved && has_antenna && lacks(|point| point.aasr_db),
                "there is no AASR, because the antennas see no ground at an ambiguous Doppler shift",
            ),
            (
                task.window.is_none() && !lacks(|point| point.rasr_db),
                "RASR is that of a real radar; only a task with a `radar.waveform` simulates range ambiguities",
            ),
            (
                task.amplitude != Amplitude::Field && !lacks(|point| point.nesz_db.or(point.aasr_db)),
                "NESZ and the ambiguity ratios follow the radar equation, which the echo does only with \"amplitude\": \"field\"",
            ),
        ];
        let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into());
        let unpaired = figures.pairs.iter().filter(|pair| pair.swath.is_empty()).map(|pair| {
            format!(
                "{} has no baseline, because none of its pulses sees the swath at this one's Doppler shift: the two \
                 images are not coherent",
                pair.name()
            )
        });
        task.notes.iter().cloned().chain([first]).chain(others).chain(unpaired).collect()
    }
}

/// A warning if the pulses end before the swath's far edge has crossed the processed beam.
fn short_track(sensor: &Sensor, spot: Spot) -> Option<String> {
    let (pulses, count) = (sensor.aperture(spot.position), sensor.task.pulse_count());
    let is_cut =
        pulses.len() > 1 && (pulses.start == 0 || pulses.end == count) && sensor.burst.len() == count;
    let across = |pulse| sensor.processing.across(pulse, spot.position);
    let share = is_cut.then(|| (across(pulses.start) - across(pulses.end - 1)).abs() / 2.0)?;
    (share > 0.0 && share < WHOLE_APERTURE).then(|| {
        format!(
            "the swath's far edge crosses only {:.0}% of the processed beam in these {count} pulses, and the figures are \
             those of that part: a whole aperture takes about {:.0} pulses",
            100.0 * share,
            (pulses.len() as f64 / share).ceil()
        )
    })
}

/// A warning if a pair's baseline is over the critical one.
fn incoherence(pair: &Pair) -> Option<String> {
    let (baseline_m, critical_m) = (pair.swath.iter())
        .filter_map(|point| Some((point.perpendicular_m, point.critical_m?)))
        .find(|(baseline_m, critical_m)| baseline_m > critical_m)?;
    Some(format!(
        "{} has a perpendicular baseline of {baseline_m:.1} m, over the critical {critical_m:.1} m: its image of the \
         ground is not coherent with this one",
        pair.name()
    ))
}
