//! Reads what a CPHD file in the FX domain says of its vectors.
//!
//! Sample k of a vector is at the frequency f = SC0 + k SCSS, and counts if that lies from FX1 to FX2. Times AmpSF, it
//! has from a point P the phase, in cycles,
//!
//! ```text
//! SGN [ f dTOA (1 + aFDOP) + (r(P) - r(S)) (aFRR1 (f - fc) + aFRR2 (f - fc)^2) ]
//! ```
//!
//! (NGA.STND.0068-1, sections 4.3 to 4.7). Here S is the vector's scene reference point (SRP), dTOA the delay of P's echo
//! less that of S's, r the mean of the two antennas' range rates, and fc the middle of FX1 and FX2. The delay of S's echo
//! includes TDTropoSRP and TDIonoSRP, so those are out of the samples already.

use super::antenna::{Aim, AimFields, FileAntenna};
use super::header::{NgaFile, SignalArray};
use super::pointing::Dwell;
use super::scene::{Info, Scene, date};
use super::sightings::{Sighting, Sightings, State};
use super::table::Table;
use super::tasks::{Recorded, Tasks, polarisation};
use super::xml::{Element, shown};
use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{
    LIGHT_M_PER_S, MAX_FREQ_HZ, Polarisation, Radar, Reference, Task, Timing, is_position,
};
use crate::rfpc::survey::Interval;
use crate::{Error, Result};
use glam::DVec3;
use std::ops::Range;
use std::path::Path;

/// A sample that lies this share of a step outside FX1 to FX2 does so by rounding.
const ROUNDING_STEPS: f64 = 1e-3;

/// Chosen limits on aFDOP, aFRR1, aFRR2 and TDTropoSRP, far outside any radar's. They are those of 150 km/s, of a sweep
/// that would take 1,500 s to reach 0 Hz, of one of 700 Hz a second, and of 1,500 m of delay.
const LIMITS: [(&str, f64); 4] = [("aFDOP", 1e-3), ("aFRR1", 1e-5), ("aFRR2", 1e-11), ("TDTropoSRP", 1e-5)];

/// Where a file is to be read otherwise than it says.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Conventions {
    /// Whether SGN is +1.
    pub is_positive: Option<bool>,
    /// Whether the samples still have the delay TDTropoSRP.
    pub has_troposphere: bool,
}

/// What a vector says of its samples.
pub struct Vector {
    /// SC0 and SCSS.
    pub band_hz: [f64; 2],
    /// The samples from FX1 to FX2, and the middle of those two.
    pub valid: Range<usize>,
    pub centre_hz: f64,
    /// AmpSF.
    pub scale: f64,
    /// The half path that has no phase, and r(S).
    pub reference_m: f64,
    pub rate_m_per_s: f64,
    /// aFDOP, aFRR1 and aFRR2.
    pub motion: [f64; 3],
}

/// One channel. It has only the vectors that have a signal.
pub struct Vectors {
    pub array: SignalArray,
    pub sightings: Sightings,
    pub vectors: Vec<Vector>,
    /// The samples that are valid in any vector.
    pub kept: Range<usize>,
    /// For each end, unless the vectors have none.
    aims: [Vec<Aim>; 2],
    /// How many vectors have positions that are not finite.
    lost: usize,
    /// The greatest TDTropoSRP.
    troposphere_s: f64,
}

pub struct Cphd {
    pub file: NgaFile,
    pub scene: Scene,
    pub channels: Vec<Vectors>,
    pub is_positive: bool,
    conventions: Conventions,
}

impl Cphd {
    pub fn open(path: &Path, conventions: Conventions, origin: Option<Frame>) -> Result<Self> {
        let file = NgaFile::open(path, "CPHD", &["CPHD/1.0.1", "CPHD/1.1.0"])?;
        let (global, data) = (file.xml.get("Global")?, file.xml.get("Data")?);
        if global.text("DomainType")? != "FX" {
            return Err(global.wrong("DomainType", "only the FX domain can be read"));
        }
        if data.find("SignalCompressionID").is_some() {
            return Err(data.wrong("SignalCompressionID", "a compressed signal cannot be read"));
        }
        let says_positive = match global.text("SGN")? {
            "+1" | "1" => true,
            "-1" => false,
            _ => return Err(global.wrong("SGN", "must be +1 or -1")),
        };
        let (scene, table) = (Scene::read(&file.xml, origin)?, Table::new(&file, "PVP", data)?);
        let read = |array| Vectors::read(&file, &table, &scene, array, conventions);
        let channels =
            file.signal_arrays(data, "Identifier")?.into_iter().map(read).collect::<Result<_>>()?;
        let is_positive = conventions.is_positive.unwrap_or(says_positive);
        Ok(Self { file, scene, channels, is_positive, conventions })
    }

    pub fn info(&self) -> Result<Info<'_>> {
        self.file.xml.get("CollectionID").map(Info)
    }

    fn parameters(&self, channel: &Vectors) -> Result<&Element> {
        self.file.xml.get("Channel")?.with_id("Parameters", "Identifier", &channel.array.name)
    }

    pub fn polarisation(&self, channel: &Vectors) -> Result<Option<Polarisation>> {
        Ok(polarisation(self.parameters(channel)?, ["Polarization/TxPol", "Polarization/RcvPol"]))
    }

    /// The standard has the receiver where the echo finds it. One that is always at the transmitter has not moved.
    pub fn timing(&self) -> Result<Timing> {
        let stops =
            || self.channels.iter().all(|channel| channel.sightings.0.iter().all(Sighting::is_in_one_place));
        let stated = self.info()?.word("timing")?;
        Ok(stated.unwrap_or_else(|| if stops() { Timing::StopAndGo } else { Timing::Continuous }))
    }

    /// What the user should know, with a task or without.
    pub fn warnings(&self) -> Vec<String> {
        let lost: usize = self.channels.iter().map(|channel| channel.lost).sum();
        let lost = (lost > 0)
            .then(|| format!("{lost} vectors have positions that are not finite, and are left out"));
        // The documentation of FastSAR 0.1.8 reports this, from Capella's own images.
        let collector = self.file.xml.text("CollectionID/CollectorName").unwrap_or_default().to_lowercase();
        let is_doubtful =
            collector.starts_with("capella") && self.is_positive && self.conventions.is_positive.is_none();
        let sign = "its SGN is +1, and Capella's files are reported to state that wrongly: if the image is mirrored or \
                    blurred, give `--sign -1`";
        lost.into_iter().chain(is_doubtful.then(|| sign.into())).collect()
    }

    /// The file as tasks.
    pub fn tasks(&self) -> Result<Tasks> {
        let (info, xml) = (self.info()?, &self.file.xml);
        let gate_m = info.number("near_m")?.unwrap_or(0.0)..=info.number("far_m")?.unwrap_or(f64::INFINITY);
        let mut channels = Vec::new();
        for channel @ Vectors { array, sightings, aims, .. } in &self.channels {
            let parameters = self.parameters(channel)?;
            let antennas = parameters.find("Antenna").map(|ids| {
                let [sending, receiving] = [0, 1].map(|end| {
                    FileAntenna::of_cphd(xml, (ids, end), (sightings, &aims[end]), &self.scene.frame)
                });
                Ok([sending?, receiving?])
            });
            channels.push(Recorded {
                name: &array.name,
                polarisation: self.polarisation(channel)?,
                sightings,
                radar: channel.radar(),
                window: None,
                gate_m: gate_m.clone(),
                antennas: antennas.transpose().map_err(array.at())?,
                dwell: Dwell::read(xml.find("Dwell"), parameters.find("DwellTimes")).map_err(array.at())?,
                is_monostatic: info.is_monostatic(),
            });
        }
        let mut common = Task::empty(channels[0].radar, Reference::Point(DVec3::ZERO));
        (common.timing, common.epoch) = (self.timing()?, Some(date(xml, "Global/Timeline/CollectionStart")?));
        common.notes = self.notes();
        Tasks::of_file(&self.scene, info, common, channels)
    }

    fn notes(&self) -> Vec<String> {
        let silent: usize = self.channels.iter().map(|of| of.array.rows - of.vectors.len() - of.lost).sum();
        let silent = (silent > 0).then(|| format!("{silent} vectors whose SIGNAL is 0 are left out"));
        let delay_m =
            self.channels.iter().map(|of| of.troposphere_s).fold(0.0, f64::max) * LIGHT_M_PER_S / 2.0;
        let delay = (delay_m > 0.0).then(|| match self.conventions.has_troposphere {
            true => format!("the troposphere's delay, of up to {delay_m:.2} m in range, is removed"),
            false => format!(
                "the troposphere's delay, of up to {delay_m:.2} m in range, is taken to be out of the samples, as the \
                 standard has it; if it is not, give `--remove-troposphere`"
            ),
        });
        silent.into_iter().chain(delay).collect()
    }
}

impl Vectors {
    fn read(
        file: &NgaFile,
        table: &Table,
        scene: &Scene,
        array: SignalArray,
        conventions: Conventions,
    ) -> Result<Self> {
        let times = table.fields::<f64, 2>(["TxTime", "RcvTime"])?;
        let places = table.fields::<DVec3, 3>(["TxPos", "RcvPos", "SRPPos"])?;
        let velocities = table.fields::<DVec3, 2>(["TxVel", "RcvVel"])?;
        let frequencies = table.fields::<f64, 4>(["SC0", "SCSS", "FX1", "FX2"])?;
        let terms = table.fields::<f64, 4>(LIMITS.map(|(name, _)| name))?;
        let (scale, signal) = (table.optional::<f64>("AmpSF")?, table.optional::<i64>("SIGNAL")?);
        let [sending, receiving] = ["Tx", "Rcv"].map(|end| {
            let is_given = file.xml.find(&format!("PVP/{end}Antenna")).is_some();
            is_given.then(|| AimFields::new(table, &format!("{end}Antenna/{end}"))).transpose()
        });
        let aim_fields = [sending?, receiving?];

        let (mut sightings, mut vectors, mut aims) =
            (Sightings::default(), Vec::new(), [Vec::new(), Vec::new()]);
        let (mut lost, mut troposphere_s) = (0, 0.0_f64);
        let read = table.read(array.parameters_offset, array.rows, |index, row| {
            let positions = places.map(|field| row.get(field));
            if signal.is_some_and(|signal| row.get(signal) == 0) {
                return Ok(());
            } else if !positions.iter().all(|position| position.is_finite()) {
                lost += 1;
                return Ok(());
            }
            let [sending, receiving] = [0, 1].map(|end| {
                let (time_s, velocity) = (row.get(times[end]), row.get(velocities[end]));
                State::new(&scene.frame, ["Tx", "Rcv"][end], time_s, positions[end], velocity)
            });
            require!(is_position(positions[2]), "its SRPPos ({}) must be within 1e10 m", positions[2]);
            let (ends, srp) = ([sending?, receiving?], scene.frame.to_local(positions[2]));
            let [(outward, outward_m), (back, back_m)] =
                ends.map(|end| (end.position - srp).normalize_and_length());
            sightings.push(Sighting {
                row: index,
                ends,
                after_s: (outward_m + back_m) / LIGHT_M_PER_S,
                srp,
            })?;

            let values @ [doppler, first, second, delay_s] = terms.map(|field| row.get(field));
            for (value, (name, most)) in values.into_iter().zip(LIMITS) {
                require!(value.abs() <= most, "its {name} ({value:e}) must be finite and within {most:e}");
            }
            troposphere_s = troposphere_s.max(delay_s);
            let left_m = if conventions.has_troposphere { delay_s * LIGHT_M_PER_S / 2.0 } else { 0.0 };
            let scale = scale.map_or(1.0, |scale| row.get(scale));
            require!((scale as f32).is_finite(), "its AmpSF ({scale:e}) must be finite");
            let band @ [start_hz, step_hz, low_hz, high_hz] = frequencies.map(|field| row.get(field));
            vectors.push(Vector {
                band_hz: [start_hz, step_hz],
                valid: valid_samples(band, array.columns)?,
                centre_hz: low_hz.midpoint(high_hz),
                scale,
                reference_m: outward_m.midpoint(back_m) - left_m,
                rate_m_per_s: outward.dot(ends[0].velocity).midpoint(back.dot(ends[1].velocity)),
                motion: [doppler, first, second],
            });
            for (aims, fields) in aims.iter_mut().zip(aim_fields) {
                aims.extend(fields.map(|fields| fields.get(row)));
            }
            Ok(())
        });
        read.map_err(array.at())?;
        let valid = vectors.iter().map(|vector| vector.valid.clone());
        let kept =
            valid.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).ok_or_else(|| {
                Error::Input(format!(
                    "channel {} has no vector with a SIGNAL and finite positions",
                    shown(&array.name)
                ))
            })?;
        Ok(Self { array, sightings, vectors, kept, aims, lost, troposphere_s })
    }

    /// The first frequency that is kept of a vector, and the step.
    pub fn band_hz(&self, Vector { band_hz: [start_hz, step_hz], .. }: &Vector) -> [f64; 2] {
        [start_hz + self.kept.start as f64 * step_hz, *step_hz]
    }

    /// The band of every vector, or if they differ, one that holds them all.
    fn radar(&self) -> Radar {
        let (freq_count, first @ [start_hz, step_hz]) = (self.kept.len(), self.band_hz(&self.vectors[0]));
        let (bands, last) =
            (|| self.vectors.iter().map(|vector| self.band_hz(vector)), (freq_count - 1) as f64);
        let all: Interval =
            bands().flat_map(|[start_hz, step_hz]| [start_hz, start_hz + last * step_hz]).collect();
        let [start_freq_hz, step_freq_hz] = match all.ends() {
            Some([low_hz, high_hz]) if last > 0.0 && bands().any(|band| band != first) => {
                [low_hz, (high_hz - low_hz) / last]
            }
            _ => [start_hz, step_hz],
        };
        Radar { start_freq_hz, step_freq_hz, freq_count, power_w: 1.0 }
    }
}

/// Which of so many samples lie from FX1 to FX2.
fn valid_samples([start_hz, step_hz, low_hz, high_hz]: [f64; 4], count: usize) -> Result<Range<usize>> {
    require!(
        start_hz >= 1.0 && step_hz >= 1e-3 && start_hz + step_hz * count as f64 <= MAX_FREQ_HZ,
        "its SC0 ({start_hz:e}) and SCSS ({step_hz:e}) must give rising frequencies from 1 to {MAX_FREQ_HZ:e} Hz"
    );
    let [low, high] = [low_hz, high_hz].map(|hz| (hz - start_hz) / step_hz);
    let valid = (low - ROUNDING_STEPS).ceil() as usize..((high + ROUNDING_STEPS + 1.0) as usize).min(count);
    require!(
        low <= high && !valid.is_empty(),
        "its FX1 ({low_hz:e}) and FX2 ({high_hz:e}) must have a sample between them, and its SC0 is {start_hz:e} and its \
         SCSS {step_hz:e}"
    );
    Ok(valid)
}
