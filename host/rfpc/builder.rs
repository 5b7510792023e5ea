//! Makes a task from its parts in memory. Each method stands for a key of the task file.

use super::channel::Channel;
use super::draft::Draft;
use super::earth::Geodetic;
use super::mesh::{Mesh, Meshes};
use super::model::{Amplitude, Antenna, Noise, Pulse, Radar, Reference, Target, Task, Timing, Waveform};
use super::platform::{Flight, FlightPath, Pointing, TrackErrors, parse_utc};
use super::presets::{Backscatter, ClassEntry};
use super::targets::{Group, Motion, Nadir, Traits};
use super::terrain::Terrain;
use crate::Result;
use crate::error::require;
use glam::DVec3;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

impl Task {
    /// Starts a task, which then needs pulses and targets.
    pub fn builder(radar: Radar, reference: Reference) -> TaskBuilder {
        TaskBuilder::new(Draft::new(radar, reference))
    }

    /// Starts a task whose echo is raw samples. Its amplitude law is the field's, and its timing continuous.
    ///
    /// A chirp's receive window holds the whole echoes of these ranges. The point is the one that has no phase once
    /// the samples are compressed.
    ///
    /// ```
    /// use radiant::rfpc::{Line, Options, Sweep, Target, Task, Waveform, simulate};
    ///
    /// let chirp = Waveform::new(Sweep::UpChirp, 9.6e9, 100e6, 2e-6, 120e6).with_power_w(100.0);
    /// let task = Task::raw_builder(chirp, 4900.0..=5100.0, [0.0; 3])
    ///     .path(Line::centred_on([-4000.0, 0.0, 3000.0], [0.0, 100.0, 0.0]), 128, 200.0)
    ///     .targets([Target::point([4.0, 3.0, 0.0], 10.0)])
    ///     .build()?;
    /// let samples = simulate(&task, &radiant::Backend::auto(), &Options::default())?;
    /// assert_eq!((task.sample_count(), samples.len()), (402, 128 * 402));
    /// # Ok::<(), radiant::Error>(())
    /// ```
    pub fn raw_builder(
        waveform: Waveform,
        near_to_far_m: RangeInclusive<f64>,
        reference_point: impl Into<DVec3>,
    ) -> TaskBuilder {
        TaskBuilder::new(Draft::raw(waveform, reference_point.into())).gate_m(near_to_far_m)
    }
}

/// Collects the parts of a [`Task`], in any order. Nothing is read or checked before
/// [`TaskBuilder::build`], and the names of files are relative to the current folder.
#[must_use]
pub struct TaskBuilder {
    draft: Draft,
    origin: Option<Geodetic>,
    epoch: Option<String>,
    classes: BTreeMap<u32, ClassEntry>,
    noise: Option<Noise>,
    flight: Option<Flight>,
    pointing: Option<Pointing>,
    groups: Vec<Group>,
    errors: Option<TrackErrors>,
    terrains: Vec<Terrain>,
    meshes: Vec<(Mesh, Option<Motion>)>,
    nadir: Option<Nadir>,
    channels: Vec<Channel>,
}

impl TaskBuilder {
    fn new(draft: Draft) -> Self {
        Self {
            draft,
            origin: None,
            epoch: None,
            classes: BTreeMap::new(),
            noise: None,
            flight: None,
            pointing: None,
            groups: Vec::new(),
            errors: None,
            terrains: Vec::new(),
            meshes: Vec::new(),
            nadir: None,
            channels: Vec::new(),
        }
    }

    /// Sets the pulses one by one, in place of any path.
    pub fn pulses(mut self, pulses: impl Into<Vec<Pulse>>) -> Self {
        self.draft.task.track = Arc::new(pulses.into());
        Self { flight: None, ..self }
    }

    /// Sends `count` pulses at `prf_hz` along a [`Line`](super::Line), a [`Circle`](super::Circle) or
    /// an [`Orbit`](super::Orbit), in place of any other pulses. They take no memory.
    pub fn path(self, path: impl Into<FlightPath>, count: usize, prf_hz: f64) -> Self {
        Self { flight: Some(Flight { path: path.into(), count, prf_hz }), ..self }
    }

    /// Gives the pulses on a path their axes, which an antenna needs.
    pub fn pointing(self, pointing: Pointing) -> Self {
        Self { pointing: Some(pointing), ..self }
    }

    /// Moves the antenna off its pulses or its path, for the echo alone.
    pub fn track_errors(self, errors: TrackErrors) -> Self {
        Self { errors: Some(errors), ..self }
    }

    /// Adds a channel. With any, the echo has the rows of each in turn.
    pub fn channel(mut self, channel: Channel) -> Self {
        self.channels.push(channel);
        self
    }

    /// Sets whether anything moves while a pulse is in flight.
    pub fn timing(mut self, timing: Timing) -> Self {
        self.draft.task.timing = timing;
        self
    }

    /// Adds targets.
    pub fn targets(self, targets: impl Into<Vec<Target>>) -> Self {
        self.group(Group::new(targets))
    }

    /// Adds targets that move, or whose points depend on the polarisation.
    pub fn group(mut self, group: Group) -> Self {
        self.groups.push(group);
        self
    }

    /// Adds the scatterers of a terrain. It needs an [origin](TaskBuilder::origin) and a class.
    pub fn terrain(mut self, terrain: Terrain) -> Self {
        self.terrains.push(terrain);
        self
    }

    /// Adds a mesh that stands still. It needs [`Amplitude::Field`].
    pub fn mesh(mut self, mesh: Mesh) -> Self {
        self.meshes.push((mesh, None));
        self
    }

    /// Adds a mesh that moves as one rigid body.
    pub fn moving_mesh(mut self, mesh: Mesh, motion: Motion) -> Self {
        self.meshes.push((mesh, Some(motion)));
        self
    }

    /// Adds the echo from straight below the transmitter, to a task with a waveform.
    pub fn nadir(self, nadir: Nadir) -> Self {
        Self { nadir: Some(nadir), ..self }
    }

    /// Defines a class of surface by the six coefficients of its sigma0 in dB,
    /// `p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6)`.
    pub fn class(mut self, class: u32, coefficients: [f64; 6]) -> Self {
        self.classes.insert(class, ClassEntry::Coefficients(coefficients));
        self
    }

    /// Defines a class of surface by a preset of `docs/terrain.md`, as `("grass", "C", "VV")`.
    pub fn preset(mut self, class: u32, preset: &str, band: &str, polarisation: &str) -> Self {
        self.classes.insert(class, ClassEntry::preset(preset, band, polarisation));
        self
    }

    /// Defines a class of surface that depends on the polarisation. Every channel then needs one.
    pub fn polarimetric_class(mut self, class: u32, backscatter: Backscatter) -> Self {
        self.classes.insert(class, ClassEntry::Object(backscatter.into()));
        self
    }

    /// Receives only targets at these ranges. With a waveform, they set the window and gate no target.
    pub fn gate_m(mut self, near_to_far: RangeInclusive<f64>) -> Self {
        self.draft.task.gate_m = near_to_far;
        self
    }

    /// Sets the amplitude law.
    pub fn amplitude(mut self, amplitude: Amplitude) -> Self {
        self.draft.choose_amplitude(amplitude);
        self
    }

    /// Sets the antenna. Every pulse then needs axes.
    pub fn antenna(mut self, antenna: Antenna) -> Self {
        self.draft.task.antenna = Some(antenna);
        self
    }

    /// Adds thermal noise to the echo.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise: Some(noise), ..self }
    }

    /// Makes x, y and z east, north and up at this WGS 84 point, whose height is above the ellipsoid.
    /// Terrain, Earth-fixed orbits and CPHD need it.
    pub fn origin(self, lat_deg: f64, lon_deg: f64, height_m: f64) -> Self {
        Self { origin: Some(Geodetic { lat_deg, lon_deg, height_m }), ..self }
    }

    /// Sets the UTC date and time from which the pulses' times count, as `2021-12-23T05:11:22`.
    pub fn epoch(self, utc: &str) -> Self {
        Self { epoch: Some(utc.into()), ..self }
    }

    /// Reads the files that the parts name, and checks everything.
    pub fn build(self) -> Result<Task> {
        let Self {
            mut draft,
            origin,
            epoch,
            classes,
            noise,
            flight,
            pointing,
            errors,
            groups,
            terrains,
            meshes,
            nadir,
            channels,
        } = self;
        Task::check_channel_count(channels.len().max(1))?;
        let prf_hz = flight.as_ref().map(|flight| flight.prf_hz);
        draft.settle(origin, &classes, noise)?;
        draft.task.epoch = epoch.as_deref().map(parse_utc).transpose().map_err(|error| error.at("epoch"))?;
        require!(
            pointing.is_none() || flight.is_some(),
            "a pointing goes with a path; pulses that are given one by one have their own axes"
        );
        if let Some(flight) = flight {
            flight.add_to(&mut draft, pointing.as_ref()).map_err(|error| error.at("pulses"))?;
        }
        if let Some(errors) = errors {
            errors.add_to(&mut draft, None).map_err(|error| error.at("pulses"))?;
        }
        for (i, channel) in channels.into_iter().enumerate() {
            channel.add_to(&mut draft, prf_hz).map_err(|error| error.at(format_args!("channels[{i}]")))?;
        }
        draft.check_pulses()?;
        for (i, terrain) in terrains.iter().enumerate() {
            terrain.add_to(&mut draft).map_err(|error| error.at(format_args!("terrain {i}")))?;
        }
        nadir
            .into_iter()
            .try_for_each(|nadir| nadir.add_to(&mut draft))
            .map_err(|error| error.at("nadir"))?;
        let mut first = 0;
        for group in groups {
            let len = group.len();
            group.add_to(&mut draft, first)?;
            first += len;
        }
        let mut bodies = Meshes::default();
        for (i, (mesh, motion)) in meshes.iter().enumerate() {
            let place = format!("mesh {i}");
            bodies.add(place.clone(), mesh, motion.as_ref(), &mut draft).map_err(|error| error.at(place))?;
        }
        bodies.finish(&mut draft)?;
        Traits::add_gathered(&mut draft)?;
        draft.finish()
    }
}
