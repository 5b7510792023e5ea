//! Reads what a CRSD file says of its pulses and its vectors of raw samples.
//!
//! In cycles, at the time t after TxTime and after RcvStart, the transmitter and the receiver's mixer have the phases
//!
//! ```text
//! PhiX0 + FxFreq0 t + FxRate t^2 / 2,     RefPhi0 + (RefFreq + DFIC0) t + FICRate t^2 / 2
//! ```
//!
//! A sample has the first as its wave left, less the second. A task's mixer follows the transmitter: its carrier for a
//! chirp, and its whole sweep for FMCW. So each vector is turned by what the file's mixer differs from that one.

use super::antenna::{Aim, AimFields, FileAntenna, Pairs};
use super::crsd_window::{Reception, SHAPE};
use super::header::{NgaFile, SignalArray};
use super::pointing::Dwell;
use super::scene::{Info, Scene, date};
use super::sightings::{Sighting, Sightings, State};
use super::table::{Split, Table};
use super::tasks::{Recorded, Tasks, polarisation};
use super::xml::{Element, shown};
use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{MAX_TABLE_PULSES, Polarisation, Reference, Task, Timing};
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use std::path::Path;

/// So many elements of a pulse's response over its band are looked at.
const SAMPLED_RESPONSES: u32 = 16;

/// What a vector says of its samples.
pub struct Vector {
    /// AmpSF.
    pub scale: f32,
    /// The phase and the frequency by which the file's mixer is ahead of a task's, at the first sample.
    pub turns: f64,
    pub offset_hz: f64,
}

/// One channel. It has only the vectors that have a signal. A sighting's `after_s` is the time to its first sample.
pub struct Vectors {
    pub array: SignalArray,
    pub sightings: Sightings,
    pub vectors: Vec<Vector>,
    /// The values of [`SHAPE`].
    pub shape: [f64; 6],
    pub sample_rate_hz: f64,
    aims: [Vec<Aim>; 2],
}

/// One pulse that is sent.
struct Sent {
    time: Split,
    place: [DVec3; 2],
    turns: f64,
    shape: [f64; 5],
    aim: Aim,
    response: i64,
}

pub struct Crsd {
    pub file: NgaFile,
    pub scene: Scene,
    pub channels: Vec<Vectors>,
    pub warnings: Vec<String>,
}

impl Crsd {
    pub fn open(path: &Path, origin: Option<Frame>) -> Result<Self> {
        let file = NgaFile::open(path, "CRSD", &["CRSDsar/1.0"])?;
        let (data, sequences) = (file.xml.get("Data/Receive")?, file.xml.get("TxSequence")?);
        if data.find("SignalCompression").is_some() {
            return Err(data.wrong("SignalCompression/Identifier", "a compressed signal cannot be read"));
        }
        if sequences.text("TxWFType")? != "LFM" {
            return Err(sequences.wrong("TxWFType", "only LFM can be read"));
        }
        let arrays = file.signal_arrays(data, "ChId")?;
        let mut crsd =
            Self { scene: Scene::read(&file.xml, origin)?, file, channels: Vec::new(), warnings: Vec::new() };
        let mut sent = (None, Vec::new());
        for array in arrays {
            let id = crsd.parameters(&array)?.text("SARImage/TxId")?.to_owned();
            if sent.0.as_ref() != Some(&id) {
                sent = (Some(id.clone()), crsd.pulses(&id).map_err(array.at())?);
            }
            let (channel, warnings) = crsd.vectors(array, &sent.1)?;
            crsd.channels.push(channel);
            crsd.warnings.extend(warnings);
        }
        Ok(crsd)
    }

    pub fn info(&self) -> Result<Info<'_>> {
        self.file.xml.get("SARInfo").map(Info)
    }

    fn parameters(&self, array: &SignalArray) -> Result<&Element> {
        self.file.xml.get("Channel")?.with_id("Parameters", "Identifier", &array.name)
    }

    /// The parameters of the pulses that a channel hears.
    fn sequence(&self, array: &SignalArray) -> Result<&Element> {
        let id = self.parameters(array)?.text("SARImage/TxId")?;
        self.file.xml.get("TxSequence")?.with_id("Parameters", "Identifier", id)
    }

    pub fn polarisation(&self, array: &SignalArray) -> Result<Option<Polarisation>> {
        let paths = ["SARImage/TxPolarization/PolarizationID", "RcvPolarization/PolarizationID"];
        Ok(polarisation(self.parameters(array)?, paths))
    }

    fn pulses(&self, id: &str) -> Result<Vec<Sent>> {
        let data = self.file.xml.get("Data/Transmit")?;
        let (table, size) = (Table::new(&self.file, "PPP", data)?, data.with_id("TxSequence", "TxId", id)?);
        let ([time, phase], place) =
            (table.fields::<Split, 2>(["TxTime", "PhiX0"])?, table.fields(["TxPos", "TxVel"])?);
        let shape = table.fields(std::array::from_fn(|i| SHAPE[i]))?;
        let (aim, response, mut pulses) =
            (AimFields::new(&table, "Tx")?, table.field("FxResponseIndex")?, Vec::new());
        table.read(
            size.offset("PPPArrayByteOffset")?,
            size.count("NumPulses", 1, MAX_TABLE_PULSES)?,
            |_, row| {
                let sent = Sent {
                    time: row.get(time),
                    place: place.map(|field| row.get(field)),
                    turns: row.get(phase).fraction,
                    shape: shape.map(|field| row.get(field)),
                    aim: aim.get(row),
                    response: row.get(response),
                };
                require!(sent.shape[2] > 0.0, "its TXmt ({}) must be positive", sent.shape[2]);
                pulses.push(sent);
                Ok(())
            },
        )?;
        Ok(pulses)
    }

    /// A channel, and what its file asks for that is not done.
    fn vectors(&self, array: SignalArray, pulses: &[Sent]) -> Result<(Vectors, Vec<String>)> {
        let (table, frame) =
            (Table::new(&self.file, "PVP", self.file.xml.get("Data/Receive")?)?, &self.scene.frame);
        let ([start, phase], place) = (
            table.fields::<Split, 2>(["RcvStart", "RefPhi0"])?,
            table.fields::<DVec3, 2>(["RcvPos", "RcvVel"])?,
        );
        let numbers = table.fields::<f64, 5>(["RefFreq", "DFIC0", "FICRate", "AmpSF", "DGRGC"])?;
        let ([signal, pulse], aim) =
            (table.fields::<i64, 2>(["SIGNAL", "TxPulseIndex"])?, AimFields::new(&table, "Rcv")?);

        let (mut sightings, mut vectors, mut aims) =
            (Sightings::default(), Vec::new(), [Vec::new(), Vec::new()]);
        let (mut first, mut has_ramp) = (None, false);
        let read = table.read(array.parameters_offset, array.rows, |index, row| {
            // A vector that belongs to no pulse has the index -1.
            let pulse = row.get(pulse);
            if row.get(signal) == 0 || pulse == -1 {
                return Ok(());
            }
            let sent = usize::try_from(pulse).ok().and_then(|pulse| pulses.get(pulse)).ok_or_else(|| {
                Error::Input(format!(
                    "its TxPulseIndex ({pulse}) must be below its NumPulses ({})",
                    pulses.len()
                ))
            })?;
            let [reference_hz, shift_hz, mixer_rate, scale, ramp] = numbers.map(|field| row.get(field));
            let shape: [f64; 6] = std::array::from_fn(|i| sent.shape.get(i).copied().unwrap_or(mixer_rate));
            let (earlier, _) = *first.get_or_insert((shape, sent.response));
            for ((name, found), wanted) in SHAPE.into_iter().zip(shape).zip(earlier) {
                require!(found.is_finite(), "its {name} ({found}) must be finite");
                require!(
                    found == wanted,
                    "its {name} is {found:e} after {wanted:e}, and a waveform that changes cannot be read"
                );
            }
            let (after_s, [position, velocity]) =
                (row.get(start).less(sent.time), place.map(|field| row.get(field)));
            let sending = State::new(frame, "Tx", sent.time.sum(), sent.place[0], sent.place[1])?;
            let ends = [sending, State::new(frame, "Rcv", row.get(start).sum(), position, velocity)?];
            require!(
                after_s.abs() <= 100.0,
                "its RcvStart is {after_s} s from its TxTime, and must be within 100"
            );
            sightings.push(Sighting { row: index, ends, after_s, srp: DVec3::ZERO })?;

            let own_turns = sent.turns + (shape[0] * after_s).fract() + mixer_rate * after_s * after_s / 2.0;
            let turns = row.get(phase).fraction - own_turns;
            let offset_hz = (reference_hz - shape[0]) + (shift_hz - mixer_rate * after_s);
            require!(
                (turns + offset_hz).is_finite() && (scale as f32).is_finite(),
                "its PhiX0, RefPhi0, RefFreq, DFIC0 and AmpSF must be finite"
            );
            vectors.push(Vector { scale: scale as f32, turns: turns - turns.round(), offset_hz });
            aims[0].push(sent.aim);
            aims[1].push(aim.get(row));
            has_ramp |= ramp != 0.0;
            Ok(())
        });
        read.map_err(array.at())?;
        let name = shown(&array.name);
        let (shape, response) =
            first.ok_or_else(|| Error::Input(format!("channel {name} has no vector with a SIGNAL")))?;

        let responses = Pairs::new(&self.file, self.sequence(&array)?.text("FxResponseId")?)?;
        let column = |i: u32| (responses.size.y * f64::from(i) / f64::from(SAMPLED_RESPONSES)).floor();
        let mut sampled =
            (0..SAMPLED_RESPONSES).filter_map(|i| responses.get(DVec2::new(response as f64, column(i))));
        let is_shaped = sampled.any(|pair| pair != DVec2::X);
        let left = [
            (has_ramp, "a gain that changes within a vector (DGRGC)"),
            (is_shaped, "an FxResponseArray that is not flat"),
        ];
        let left = left.into_iter().filter(|&(has, _)| has);
        let warnings =
            left.map(|(_, what)| format!("channel {name} has {what}, which stays in the image")).collect();
        let sample_rate_hz = self.parameters(&array)?.number("Fs")?;
        Ok((Vectors { array, sightings, vectors, shape, sample_rate_hz, aims }, warnings))
    }

    /// The file as tasks.
    pub fn tasks(&self) -> Result<Tasks> {
        let (info, xml, frame) = (self.info()?, &self.file.xml, &self.scene.frame);
        let stated_m = info.number("near_m")?.zip(info.number("far_m")?);
        let mut channels = Vec::new();
        for &Vectors { ref array, ref sightings, ref aims, shape, sample_rate_hz, .. } in &self.channels {
            let reception = Reception { shape, sample_rate_hz, sample_count: array.columns, sightings };
            let (parameters, centre) =
                (self.parameters(array)?, self.scene.position(self.scene.area.centre()));
            let (window, [near_m, far_m]) =
                reception.window(stated_m, info.number("power_w")?, centre).map_err(array.at())?;
            let [sending, receiving] = [(self.sequence(array)?, 0), (parameters, 1)]
                .map(|ids| FileAntenna::of_crsd(&self.file, ids, &aims[ids.1], frame).map_err(array.at()));
            let dwell =
                Dwell::read(xml.find("DwellPolynomials"), parameters.find("SARImage/DwellTimes/Polynomials"));
            channels.push(Recorded {
                name: &array.name,
                polarisation: self.polarisation(array)?,
                sightings,
                radar: window.band(),
                window: Some(window),
                gate_m: near_m..=far_m,
                antennas: Some([sending?, receiving?]),
                dwell: dwell.map_err(array.at())?,
                is_monostatic: false,
            });
        }
        let mut common = Task::empty(channels[0].radar, Reference::Point(DVec3::ZERO));
        common.timing = info.word("timing")?.unwrap_or(Timing::Continuous);
        common.epoch = Some(date(xml, "Global/CollectionRefTime")?);
        let silent: usize = self.channels.iter().map(|of| of.array.rows - of.vectors.len()).sum();
        common.notes.extend(
            (silent > 0).then(|| format!("{silent} vectors with no SIGNAL or no pulse are left out")),
        );
        Tasks::of_file(&self.scene, info, common, channels)
    }
}
