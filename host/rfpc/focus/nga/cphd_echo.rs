//! A CPHD file as an echo to be focused, alone or with a task.
//!
//! A vector has no phase at its own SRP as the file's antennas see that, so the reference range and the terms of the
//! precise model are always the file's. The antennas are the task's if there is one. A task with the true track then
//! focuses a file that has the reported one.

use super::agreement::{self, check_number, check_word};
use super::cphd::{Conventions, Cphd, Vector, Vectors};
use super::sightings::Sighting;
use super::tasks::Tasks;
use crate::rfpc::earth::Frame;
use crate::rfpc::focus::aperture::{Aperture, Kind};
use crate::rfpc::focus::echo::{Echo, Identity, check_shape};
use crate::rfpc::model::{LIGHT_M_PER_S, Reference, Task, Timing};
use crate::rfpc::output::motion_terms;
use crate::rfpc::survey::Interval;
use crate::{Error, Result};
use glam::DVec3;
use gpu::focus::{BistaticGeometry, CoupledGeometry};
use num_complex::Complex32;
use std::path::Path;

/// Ranges that differ by less than this differ only by the rounding of Earth-fixed coordinates. The task's is then taken, so
/// that an image has the same bits as that of the echo's .npy.
const SAME_RANGE_M: f64 = 1e-7;

pub struct CphdEcho {
    file: Cphd,
    timing: Timing,
    /// With a task, every vector is a pulse. Without one, only those that have a signal are.
    has_task: bool,
    warnings: Vec<String>,
}

impl CphdEcho {
    pub fn alone(path: &Path, conventions: Conventions, origin: Option<Frame>) -> Result<(Self, Tasks)> {
        let file = Cphd::open(path, conventions, origin)?;
        let tasks = file.tasks()?;
        Ok((Self { timing: tasks.get(0).timing, has_task: false, warnings: file.warnings(), file }, tasks))
    }

    pub fn of_task(path: &Path, conventions: Conventions, task: &Task) -> Result<Self> {
        let file = Cphd::open(path, conventions, None)?;
        let info = file.info()?;
        agreement::check_names(file.channels.iter().map(|channel| &*channel.array.name), task)?;
        let (radar, chirp_term) = (&task.radar, motion_terms(task, 0, 0)[2]);
        for (index, channel @ Vectors { array, vectors, .. }) in file.channels.iter().enumerate() {
            check_shape(
                &[file.channels.len(), array.rows, array.columns].map(|n| n as u64),
                task,
                radar.freq_count,
            )?;
            for Vector { band_hz: [start_hz, step_hz], motion: [doppler, _, second], .. } in vectors {
                check_number("SC0", *start_hz, "first frequency", radar.start_freq_hz)?;
                check_number("SCSS", *step_hz, "step of frequency", radar.step_freq_hz)?;
                check_number("aFRR2", *second, "aFRR2, from its waveform and timing,", chirp_term)?;
                if chirp_term == 0.0 {
                    check_number("aFDOP", *doppler, "aFDOP, from its waveform and timing,", 0.0)?;
                }
            }
            agreement::check_polarisation(file.polarisation(channel)?, task, index)?;
        }
        // The positions of two antennas do not tell when the receiver's was taken, nor those of one that stands still.
        let moves = file.channels[0].sightings.middle().ends[0].velocity != DVec3::ZERO;
        if info.setting("timing").is_some() || (info.is_monostatic() && moves) {
            check_word("timing", file.timing()?, task.timing)?;
        }
        agreement::check_settings(info, task)?;
        let sightings = file.channels.iter().map(|channel| &channel.sightings);
        let track = agreement::check_tracks(&file.scene.frame, sightings, task, true)?;
        let lacks = |channel: &Vectors| {
            channel.vectors.len() < task.pulse_count()
                || channel.vectors.iter().any(|of| of.valid.len() < radar.freq_count)
        };
        let lacking = file.channels.iter().any(lacks).then(|| agreement::LACKING.into());
        let warnings = file.warnings().into_iter().chain(track).chain(lacking).collect();
        Ok(Self { file, timing: task.timing, has_task: true, warnings })
    }

    /// The vector of a pulse, unless it has no signal.
    fn vector(&self, channel: usize, pulse: usize) -> Option<(&Vector, &Sighting)> {
        let Vectors { vectors, sightings, .. } = &self.file.channels[channel];
        let index = if self.has_task { sightings.of_row(pulse)? } else { pulse };
        Some((&vectors[index], &sightings.0[index]))
    }

    /// A vector's own antennas, with their velocities.
    fn antennas(
        &self,
        aperture: &Aperture,
        pulse: usize,
        sighting: &Sighting,
    ) -> (BistaticGeometry, [DVec3; 2]) {
        let ([sending, receiving], moves) = (sighting.ends, self.timing == Timing::Continuous);
        let geometry = BistaticGeometry {
            transmitter: sending.position,
            receiver: receiving.position,
            path_m: if moves { sighting.after_s * LIGHT_M_PER_S } else { 0.0 },
            drift: if moves { receiving.velocity / LIGHT_M_PER_S } else { DVec3::ZERO },
            bend_per_m: DVec3::ZERO,
            reference_m: 0.0,
            sweeps: aperture.sweeps_at(pulse),
        };
        (geometry, [sending.velocity, receiving.velocity])
    }
}

impl Echo for CphdEcho {
    fn read(&self, channel: usize, pulse: usize, samples: &mut [Complex32]) -> Result<()> {
        let Some((Vector { valid, scale, .. }, sighting)) = self.vector(channel, pulse) else {
            samples.fill(Complex32::ZERO);
            return Ok(());
        };
        let Vectors { array, kept, .. } = &self.file.channels[channel];
        let (below, rest) = samples.split_at_mut(valid.start - kept.start);
        let (within, above) = rest.split_at_mut(valid.len());
        below.fill(Complex32::ZERO);
        above.fill(Complex32::ZERO);
        // An image takes the mean over the band, which for this vector is that over its valid samples.
        let scale = (scale * kept.len() as f64 / valid.len() as f64) as f32;
        let factors = [scale, if self.file.is_positive { -scale } else { scale }];
        let read = array.read(&self.file.file.bytes, [sighting.row, valid.start], factors, within);
        read.map_err(|error: Error| error.at(self.file.file.bytes.path.display()))
    }

    fn has_signal(&self, channel: usize, pulse: usize) -> bool {
        self.vector(channel, pulse).is_some()
    }

    fn freq_count(&self, aperture: &Aperture) -> usize {
        self.file.channels[aperture.channel].kept.len()
    }

    fn band_hz(&self, aperture: &Aperture, pulse: usize) -> [f64; 2] {
        let channel = &self.file.channels[aperture.channel];
        channel
            .band_hz(self.vector(aperture.channel, pulse).map_or(&channel.vectors[0], |(vector, _)| vector))
    }

    fn kind(&self, aperture: &Aperture) -> Kind {
        let Vectors { vectors, sightings, .. } = &self.file.channels[aperture.channel];
        if self.has_task {
            aperture.kind()
        } else if vectors.iter().any(|vector| vector.motion != [0.0; 3]) {
            Kind::Coupled
        } else if self.timing == Timing::StopAndGo && sightings.0.iter().all(Sighting::is_in_one_place) {
            Kind::Monostatic
        } else {
            Kind::Bistatic
        }
    }

    fn geometry(&self, aperture: &Aperture, pulse: usize) -> CoupledGeometry {
        let Some((vector, sighting)) = self.vector(aperture.channel, pulse) else {
            return aperture.geometry(pulse);
        };
        let Vector { reference_m, rate_m_per_s, centre_hz, motion: [doppler, first, second], .. } = *vector;
        let (antennas, velocities) = match self.has_task {
            true => (
                aperture.bistatic(pulse, Reference::Point(aperture.task.reference.scene_point())),
                aperture.velocities(pulse),
            ),
            false => self.antennas(aperture, pulse, sighting),
        };
        let is_same = self.has_task && (antennas.reference_m - reference_m).abs() <= SAME_RANGE_M;
        let reference_m = if is_same { antennas.reference_m } else { reference_m };
        // The shift in range has no phase at fc, and the kernel's has none at the carrier of the range profile.
        let ([start_hz, step_hz], count) = (self.band_hz(aperture, pulse), self.freq_count(aperture));
        let [carrier_hz, mean_hz] =
            [(count / 2) as f64, (count - 1) as f64 / 2.0].map(|k| start_hz + k * step_hz);
        let mean_square =
            aperture.band_variance * (count as f64 * step_hz).powi(2) + (mean_hz - centre_hz).powi(2);
        let phase_share = (carrier_hz - centre_hz + second / first * mean_square) / carrier_hz;
        let time_s = first * LIGHT_M_PER_S / 2.0;
        CoupledGeometry {
            bistatic: BistaticGeometry { reference_m, ..antennas },
            stretch: doppler,
            shears_m: velocities.map(|velocity| -time_s * velocity / 2.0),
            reference_shift_m: time_s * rate_m_per_s,
            phase_share: if first == 0.0 { 0.0 } else { phase_share },
        }
    }

    fn swath_m(&self) -> Option<Interval> {
        let delays_s = self.file.file.xml.pair("Global/TOASwath", ["TOAMin", "TOAMax"]).ok()?;
        Some((delays_s * LIGHT_M_PER_S / 2.0).to_array().into_iter().collect())
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn identity(&self) -> Identity<'_> {
        self.file
            .info()
            .map(|info| info.identity(info.0, ["CollectorName", "CoreName", "Classification"]))
            .unwrap_or_default()
    }
}
