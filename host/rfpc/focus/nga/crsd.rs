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
use super::header::{NgaFile, SignalArray};
use super::pointing::Dwell;
use super::scene::{Info, Scene, date};
use super::sightings::{Sighting, Sightings, State};
use super::table::{Split, Table};
use super::tasks::{Recorded, Tasks, polarisation};
use super::xml::{Element, shown};
use crate::error::require;
use crate::rfpc::model::{
    LIGHT_M_PER_S, MAX_TABLE_PULSES, Polarisation, ReceiveWindow, Reference, Sweep, Task, Timing, Waveform,
};
use crate::rfpc::survey::Interval;
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use std::path::Path;

/// TXmt is cut by up to this share, so that sweeps which fill their intervals do not overlap by rounding.
pub const SAME_LENGTH: f64 = 1e-4;

/// What must be the same in all of a channel's vectors. The last is the mixer's, and the others are the pulse's.
const SHAPE: [&str; 6] = ["FxFreq0", "FxRate", "TXmt", "FX1", "FX2", "FICRate"];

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
    pub fn open(path: &Path) -> Result<Self> {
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
            Self { scene: Scene::read(&file.xml)?, file, channels: Vec::new(), warnings: Vec::new() };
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
        for channel @ Vectors { array, sightings, aims, .. } in &self.channels {
            let (parameters, centre) =
                (self.parameters(array)?, self.scene.position(self.scene.area.centre()));
            let (window, [near_m, far_m]) =
                channel.window(stated_m, info.number("power_w")?, centre).map_err(array.at())?;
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

impl Vectors {
    fn waveform(&self) -> Result<Waveform> {
        let [centre_hz, rate, length_s, low_hz, high_hz, mixer_rate] = self.shape;
        let sweep = match mixer_rate {
            0.0 if rate > 0.0 => Sweep::UpChirp,
            0.0 if rate < 0.0 => Sweep::DownChirp,
            _ if mixer_rate == rate && rate > 0.0 => Sweep::Fmcw,
            _ => {
                return Err(Error::Input(format!(
                    "its FxRate is {rate:e} and its FICRate {mixer_rate:e}. Only a chirp, whose FICRate is 0, and rising \
                     FMCW, whose FICRate is its FxRate, can be read"
                )));
            }
        };
        let swept_hz = rate.abs() * length_s;
        let bandwidth_hz = if (swept_hz / (high_hz - low_hz) - 1.0).abs() <= SAME_LENGTH {
            high_hz - low_hz
        } else {
            swept_hz
        };
        let waveform =
            Waveform::new(sweep, centre_hz, bandwidth_hz, bandwidth_hz / rate.abs(), self.sample_rate_hz);
        waveform.check().map_err(|error| error.at("from its FxFreq0, FxRate, TXmt and Fs")).map(|()| waveform)
    }

    /// The middle vector's window, and the ranges that any vector hears whole. Unless those are stated, FMCW has the ranges
    /// about the scene's `centre` that its beat frequencies tell apart.
    fn window(
        &self,
        stated_m: Option<(f64, f64)>,
        power_w: Option<f64>,
        centre: DVec3,
    ) -> Result<(ReceiveWindow, [f64; 2])> {
        let (waveform, count) = (self.waveform()?.with_power_w(power_w.unwrap_or(1.0)), self.array.columns);
        let Waveform { pulse_length_s: length_s, sample_rate_hz: rate_hz, .. } = waveform;
        let (middle, window_s) = (self.sightings.middle(), (count - 1) as f64 / rate_hz);
        let starts_s: Interval = self.sightings.0.iter().map(|sighting| sighting.after_s).collect();
        let [earliest_s, latest_s] = starts_s.ends().unwrap_or_default();
        let heard_m = |start_s: f64| {
            [start_s + length_s / 2.0, start_s + window_s - length_s / 2.0]
                .map(|s| (s * LIGHT_M_PER_S / 2.0).max(0.0))
        };
        let (swath_m, gate_m) = if waveform.is_fmcw() {
            let off_s = [earliest_s, latest_s].map(|start_s| (start_s + length_s / 2.0).abs());
            require!(
                off_s[0].max(off_s[1]) * rate_hz <= 1.0 && (length_s * rate_hz - count as f64).abs() <= 1.5,
                "its samples are dechirped, but last {window_s:e} s from {earliest_s:e} s after TxTime, and its TXmt is \
                 {length_s:e}. Only FMCW whose window is its sweep can be read"
            );
            let period_m = LIGHT_M_PER_S * rate_hz / (2.0 * waveform.chirp_rate_hz_per_s());
            let [outward_m, back_m] = middle.ends.map(|end| end.position.distance(centre));
            let near_m = (outward_m.midpoint(back_m) - period_m / 2.0).max(0.0);
            let swath_m = [near_m, (near_m + period_m).min(LIGHT_M_PER_S * length_s / 4.0).max(near_m)];
            (swath_m, swath_m)
        } else {
            require!(
                window_s >= length_s * (1.0 - SAME_LENGTH),
                "its NumSamples ({count}) last {window_s:e} s, and must hold a whole pulse of TXmt ({length_s:e})"
            );
            (heard_m(middle.after_s), [heard_m(earliest_s)[0], heard_m(latest_s)[1]])
        };
        let [swath_m, gate_m] =
            [swath_m, gate_m].map(|[near, far]| stated_m.map_or([near, far.max(near)], Into::into));
        let window = ReceiveWindow::new(waveform, &(swath_m[0]..=swath_m[1]))?;
        Ok((ReceiveWindow { sample_count: count, ..window }, gate_m))
    }
}
