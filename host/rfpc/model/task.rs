//! A whole task: the radar, its pulses and its targets.

use super::antenna::Antenna;
use super::area::Rectangle;
use super::body::Traced;
use super::channel::ReceiveChannel;
use super::correction::Correction;
use super::fingerprint::Fingerprint;
use super::noise::WhiteNoise;
use super::polarisation::PolarimetricClasses;
use super::pulse::{Pulse, Track, check_track, fingerprint_track};
use super::radar::{Amplitude, Radar, Reference};
use super::source::{Ground, Source};
use super::stand_in::StandIn;
use super::target::{Classes, check_classes};
use super::timing::Timing;
use super::waveform::Waveform;
use super::window::ReceiveWindow;
use crate::Result;
use crate::error::require;
use crate::files::{self, Inputs};
use crate::rfpc::earth::{Frame, Geodetic};
use glam::DVec3;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

/// A radar, its pulses and the targets that it sees. Clones share their tables.
#[derive(Clone)]
pub struct Task {
    /// With a waveform, these are the frequencies and the reference of the compressed phase history.
    pub(crate) radar: Radar,
    pub(crate) reference: Reference,
    /// The ranges that are received, or with a waveform those that are imaged. Without a gate they run from 0 to
    /// infinity.
    pub(crate) gate_m: RangeInclusive<f64>,
    /// With this, the echo is raw samples.
    pub(crate) window: Option<ReceiveWindow>,
    /// Set in a task that stands for instants within the pulses of a raw one.
    pub(crate) stand_in: Option<Arc<dyn StandIn>>,
    pub(crate) amplitude: Amplitude,
    pub(crate) antenna: Option<Antenna>,
    /// A class that depends on the polarisation has its coefficients for HH here, and is in `polarimetric` too.
    pub(crate) classes: Classes,
    pub(crate) polarimetric: PolarimetricClasses,
    /// There is always one. Unless the task `has_channels`, that is the default.
    pub(crate) channels: Vec<ReceiveChannel>,
    pub(crate) has_channels: bool,
    pub(crate) timing: Timing,
    /// Under continuous timing, the middle of the targets. A receiver's course is taken as its echo arrives.
    pub(crate) middle: DVec3,
    /// The transmitter's pulses.
    pub(crate) track: Arc<dyn Track>,
    /// The echo is their sum, in this order.
    pub(crate) sources: Vec<Arc<dyn Source>>,
    /// What is to be imaged, in a task that only describes an echo that exists. Any source is then its bare ground.
    pub(crate) area: Option<Rectangle>,
    pub(crate) noise: Option<WhiteNoise>,
    /// Where on the Earth x, y and z are.
    pub(crate) frame: Option<Frame>,
    /// The instant from which the pulses' times count.
    pub(crate) epoch: Option<jiff::Timestamp>,
    pub(crate) provenance: Provenance,
    /// The task file, if there is one, and then every file that the task names.
    pub(crate) files: Inputs,
    pub(crate) corrections: BTreeSet<Correction>,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// How a task was made, which decides how a checkpoint recognises it.
#[derive(Clone)]
pub(crate) enum Provenance {
    /// From the first of its files.
    File,
    /// From a string, which has this hash.
    Text(String),
    /// By a builder.
    Memory,
}

impl Task {
    /// A task that still lacks its pulses and its targets, and so is not valid yet.
    pub(crate) fn empty(radar: Radar, reference: Reference) -> Self {
        Self {
            radar,
            reference,
            gate_m: 0.0..=f64::INFINITY,
            window: None,
            stand_in: None,
            amplitude: Amplitude::Power,
            antenna: None,
            classes: Classes::new(),
            polarimetric: PolarimetricClasses::new(),
            channels: vec![ReceiveChannel::default()],
            has_channels: false,
            timing: Timing::StopAndGo,
            middle: DVec3::ZERO,
            track: Arc::new(Vec::<Pulse>::new()),
            sources: Vec::new(),
            area: None,
            noise: None,
            frame: None,
            epoch: None,
            provenance: Provenance::Memory,
            files: Inputs::default(),
            corrections: BTreeSet::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The frequencies and the power. With a waveform, they are those of the compressed phase history.
    pub fn radar(&self) -> Radar {
        self.radar
    }

    /// The waveform, if the echo is raw samples. Its ADC has the full scale that is used.
    pub fn waveform(&self) -> Option<Waveform> {
        self.window.map(|window| window.waveform)
    }

    /// With a waveform, the time from the centre of a pulse to its first sample.
    pub fn window_start_s(&self) -> Option<f64> {
        self.window.map(|window| window.start_s)
    }

    /// How cross-sections become amplitudes.
    pub fn amplitude(&self) -> Amplitude {
        self.amplitude
    }

    /// How many pulses are sent. Each gives a row of the echo in each channel.
    pub fn pulse_count(&self) -> usize {
        self.track.len()
    }

    /// The transmitter at each pulse, where it is reported to be.
    pub fn pulses(&self) -> impl ExactSizeIterator<Item = Pulse> {
        (0..self.pulse_count()).map(|index| self.track.pulse(index))
    }

    /// The date and time from which the pulses' times count, as `2021-12-23T05:11:22.5Z`, if the task
    /// or its orbit gives one.
    pub fn epoch(&self) -> Option<String> {
        self.epoch.map(|epoch| epoch.to_string())
    }

    /// The columns of the echo: its frequencies, or with a waveform its raw samples.
    pub fn sample_count(&self) -> usize {
        self.window.map_or(self.radar.freq_count, |window| window.sample_count)
    }

    /// The same as [`Task::sample_count`], by its name for a phase history.
    pub fn freq_count(&self) -> usize {
        self.sample_count()
    }

    /// How many targets there are, lit or not. A mesh counts the places where its rays start.
    pub fn target_count(&self) -> u64 {
        self.sources.iter().map(|source| source.count()).sum()
    }

    /// How many of the targets are scatterers of terrain, lit or not.
    pub fn scatterer_count(&self) -> u64 {
        self.terrains().map(|terrain| terrain.len()).sum()
    }

    /// How the task and its files were understood, such as what a DEM's heights are measured from.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What the task's files allow but probably do not mean, such as a column that is not used.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the echo comes from the task's own sources. It does not if it was measured, or if a file describes it.
    pub(crate) fn has_targets(&self) -> bool {
        self.area.is_none() && !self.sources.is_empty()
    }

    /// The sources that are terrain.
    pub(crate) fn terrains(&self) -> impl Iterator<Item = &dyn Source> {
        self.sources.iter().map(|source| &**source).filter(|source| source.ground().is_some())
    }

    /// The surface of each terrain.
    pub(crate) fn grounds(&self) -> impl Iterator<Item = &dyn Ground> {
        self.sources.iter().filter_map(|source| source.ground())
    }

    /// The sources that are meshes.
    pub(crate) fn traced(&self) -> impl Iterator<Item = &dyn Traced> {
        self.sources.iter().filter_map(|source| source.traced())
    }

    pub(crate) fn has_terrain(&self) -> bool {
        self.grounds().next().is_some()
    }

    /// Refuses an output that would replace one of the task's own files.
    pub(crate) fn check_not_input(&self, path: &Path) -> Result<()> {
        let is_input = files::is_among(path, self.files.paths());
        require!(!is_input, "{}: the task reads this file, so it cannot be the output", path.display());
        Ok(())
    }

    /// Checks all but the pulses and the targets.
    pub(crate) fn check_settings(&self) -> Result<()> {
        self.radar.check().map_err(|error| error.at("radar"))?;
        self.reference.check().map_err(|error| error.at("range"))?;
        let (near, far) = self.gate_m.clone().into_inner();
        require!(0.0 <= near && near <= far, "range: near_m ({near}) must be from 0 up to far_m ({far})");
        if let Some(antenna) = &self.antenna {
            antenna.check().map_err(|error| error.at("antenna"))?;
        }
        check_classes(&self.classes)
    }

    pub(crate) fn check_pulses(&self) -> Result<()> {
        check_track(&*self.track, self.antenna.is_some())?;
        self.window
            .iter()
            .try_for_each(|window| window.check_pulses(&*self.track))
            .map_err(|error| error.at("pulses"))
    }

    /// A hash of all that decides the bytes of the outputs, apart from the contents of the files.
    pub(crate) fn fingerprint(&self) -> Result<String> {
        // Every field is named, so that a new one cannot be forgotten here.
        let Self {
            radar: Radar { start_freq_hz, step_freq_hz, freq_count, power_w },
            reference,
            gate_m,
            window,
            stand_in: _,
            amplitude,
            antenna,
            classes,
            polarimetric,
            channels,
            has_channels,
            timing,
            middle: _,
            track,
            sources,
            area: _,
            noise,
            frame,
            epoch,
            provenance: _,
            files: _,
            corrections: _,
            notes: _,
            warnings: _,
        } = self;
        let mut all = Fingerprint::default();
        all.numbers(&[*start_freq_hz, *step_freq_hz, *power_w, *gate_m.start(), *gate_m.end()]);
        all.word(*freq_count as u64).word(*amplitude as u64);
        match *reference {
            Reference::Range(range_m) => all.word(0).numbers(&[range_m]),
            Reference::Point(point) => all.word(1).vector(point),
        };
        all.optional(antenna.as_ref(), |all, antenna| antenna.fingerprint(all));
        all.optional(*noise, |all, WhiteNoise { power_w, seed, .. }| all.numbers(&[power_w]).word(seed));
        all.optional(frame.map(|frame| frame.origin()), |all, Geodetic { lat_deg, lon_deg, height_m }| {
            all.numbers(&[lat_deg, lon_deg, height_m])
        });
        all.optional(*epoch, |all, epoch| {
            all.word(epoch.as_second() as u64).word(epoch.subsec_nanosecond() as u64)
        });
        all.word(classes.len() as u64);
        for (&class, coefficients) in classes {
            all.word(class.into()).numbers(coefficients);
        }
        fingerprint_track(&**track, &mut all)?;
        all.word(sources.len() as u64);
        sources
            .iter()
            .try_for_each(|source| source.fingerprint(all.word(source.ground().is_some().into())))?;
        if *has_channels || *timing != Timing::StopAndGo {
            all.word(*timing as u64).word(u64::from(*has_channels) * channels.len() as u64);
            channels.iter().try_for_each(|channel| channel.fingerprint(&mut all))?;
            for (&number, class) in polarimetric {
                class.fingerprint(all.word(number.into()));
            }
        }
        if let Some(window) = window {
            window.waveform.fingerprint(&mut all);
        }
        Ok(all.finish())
    }
}
