//! Describes raw samples as JSON: all that a processor needs beside their .npy. `docs/crsd.md` lists the keys.
//!
//! The arrays have a line for each pulse, and are written as they are made. Their numbers all have one width, so the
//! file's size is known without making them.

use super::format::Format;
use super::nga::end::usable_axes;
use super::npy::shape;
use super::velocity::Velocities;
use crate::rfpc::model::{LIGHT_M_PER_S, Pulse, ReceiveWindow, Task, Track};
use glam::DVec3;
use num_complex::Complex32;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// The most characters that an f64 takes.
const WIDTH: usize = 24;

/// Intervals that differ by a smaller share differ only by the rounding of their times.
const EVEN: f64 = 1e-6;

const CHIRP_SIGNAL: &str = "Sample s of pulse p is taken at time_s[p] + v, with v = window_start_s + s / sample_rate_hz. \
    A target whose wave arrives then with the delay tau adds its amplitude times rect(u / T) exp(j pi K u^2) \
    exp(-j 2 pi fc tau), with u = v - tau, through an ideal low-pass filter at +-sample_rate_hz / 2. T is \
    pulse_length_s, K is chirp_rate_hz_per_s, and fc is centre_freq_hz.";
const FMCW_SIGNAL: &str = "Sample s of pulse p is taken at time_s[p] + v, with v = window_start_s + s / sample_rate_hz. \
    A target whose wave arrives then with the delay tau adds its amplitude times \
    exp(-j 2 pi (fc tau + K v tau - K tau^2 / 2)). K is chirp_rate_hz_per_s, and fc is centre_freq_hz.";
const FRAME: &str = "Positions, velocities and boresights are in the task's x, y and z, at time_s, when the centre of a \
    pulse leaves. With an origin, those are east, north and up there, and turn with the Earth: a position's WGS 84 \
    coordinates are origin.ecef_m + x origin.axes_ecef[0] + y origin.axes_ecef[1] + z origin.axes_ecef[2].";

/// The keys that do not grow with the pulses.
pub(crate) fn settings(task: &Task, window: &ReceiveWindow) -> Value {
    let (waveform, track, last) = (window.waveform, &task.track, task.pulse_count() - 1);
    let duration_s = track.sent_s(last) - track.sent_s(0);
    let prf_hz = last as f64 / duration_s;
    let is_even = (0..last).all(|i| ((track.sent_s(i + 1) - track.sent_s(i)) * prf_hz - 1.0).abs() < EVEN);
    json!({
        "waveform": waveform.sweep,
        "centre_freq_hz": waveform.centre_freq_hz,
        "bandwidth_hz": waveform.bandwidth_hz,
        "pulse_length_s": waveform.pulse_length_s,
        "chirp_rate_hz_per_s": waveform.chirp_rate_hz_per_s(),
        "sample_rate_hz": waveform.sample_rate_hz,
        "window_start_s": window.start_s,
        "near_m": window.swath_m[0],
        "far_m": window.swath_m[1],
        "power_w": waveform.power_w,
        "amplitude": task.amplitude,
        "timing": task.timing,
        "adc": waveform.adc.map(|adc| json!({ "bits": adc.bits, "full_scale": adc.full_scale })),
        "noise_power_w": task.noise.map_or(0.0, |noise| noise.power_w),
        "dtype": "complex64",
        "shape": shape(task),
        "channel_names": Vec::from_iter(task.channel_names()),
        "prf_hz": (last > 0 && is_even).then_some(prf_hz),
        "duration_s": duration_s,
        "phase_sign": -1,
        "signal": if waveform.is_fmcw() { FMCW_SIGNAL } else { CHIRP_SIGNAL },
        "light_m_per_s": LIGHT_M_PER_S,
        "epoch": task.epoch(),
        "origin": task.frame.map(|frame| json!({
            "lat_deg": frame.origin().lat_deg,
            "lon_deg": frame.origin().lon_deg,
            "height_m": frame.origin().height_m,
            "ecef_m": frame.to_ecef(DVec3::ZERO),
            "axes_ecef": frame.axes().to_cols_array_2d(),
        })),
        "frame": FRAME,
        "reference_point": task.reference.scene_point(),
    })
}

/// Whether a file is such a description, and not a task or any other JSON.
pub(crate) fn is_description(path: &Path) -> bool {
    /// The key that tells lies well within so many bytes of the start.
    const HEAD_BYTES: u64 = 4096;
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
        && String::from_utf8_lossy(&head).contains("\"window_start_s\"")
}

/// The .json of one task. It is all header.
pub struct Description {
    task: Task,
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    /// The lines of an array.
    Times,
    /// Those of the transmitter, or of a channel's receiver.
    Vectors(Option<usize>, Quantity),
}

#[derive(Clone, Copy)]
enum Quantity {
    Position,
    Velocity,
    Boresight,
}

impl Description {
    pub fn new(task: &Task, window: ReceiveWindow) -> Self {
        let (mut this, settings) = (Self { task: task.clone(), pieces: Vec::new() }, settings(task, &window));
        let lines =
            settings.as_object().into_iter().flatten().map(|(key, value)| format!("  \"{key}\": {value},\n"));
        this.text(format!("{{\n{}  \"time_s\": [", lines.collect::<String>()));
        this.pieces.push(Piece::Times);
        this.text("\n  ],\n  \"transmitter\": ");
        this.antenna(None, "  ");
        this.text(",\n  \"channels\": [");
        for (index, channel) in task.channels.iter().enumerate() {
            this.text(format!(
                "{}\n    {{ \"name\": {}, \"polarisation\": {}, \"has_transmit_gaps\": {}, \"receiver\": ",
                if index > 0 { "," } else { "" },
                json!(task.channel_names().nth(index)),
                json!(channel.polarisation.map(|known| known.indices().map(|i| ["H", "V"][i]).concat())),
                (0..task.pulse_count())
                    .any(|pulse| task.transmit_gaps(index, pulse).any(|gap| !gap.is_empty())),
            ));
            this.antenna(Some(index), "    ");
            this.text(" }");
        }
        this.text("\n  ]\n}\n");
        this
    }

    fn text(&mut self, text: impl Into<String>) {
        self.pieces.push(Piece::Text(text.into()));
    }

    /// Adds the object of the transmitter, or of a channel's receiver.
    fn antenna(&mut self, receiver: Option<usize>, indent: &str) {
        let track = self.track(receiver);
        let has_axes = (0..track.len()).all(|pulse| usable_axes(&track.pulse(pulse)).is_some());
        let arrays = [("position_m", Quantity::Position), ("velocity_m_per_s", Quantity::Velocity)];
        let arrays = arrays.into_iter().chain(has_axes.then_some(("boresight", Quantity::Boresight)));
        for (i, (key, quantity)) in arrays.enumerate() {
            self.text(format!("{}\n{indent}  \"{key}\": [", if i == 0 { "{" } else { "," }));
            self.pieces.push(Piece::Vectors(receiver, quantity));
            self.text(format!("\n{indent}  ]"));
        }
        self.text(format!("\n{indent}}}"));
    }

    fn track(&self, receiver: Option<usize>) -> &dyn Track {
        receiver.map_or(&*self.task.track, |channel| self.task.receiver_track(channel))
    }

    fn vector(&self, receiver: Option<usize>, quantity: Quantity, pulse: usize) -> DVec3 {
        let (task, track) = (&self.task, self.track(receiver));
        let antenna = || -> Pulse {
            receiver.map_or_else(|| track.pulse(pulse), |channel| task.reported(channel, pulse).receiver)
        };
        match quantity {
            Quantity::Position => antenna().position,
            Quantity::Velocity => {
                let velocities = Velocities { task, start_s: 0.0 };
                let carried = velocities.along(track, pulse);
                receiver.map_or(carried, |channel| velocities.with_swing(carried, channel, pulse))
            }
            Quantity::Boresight => track.pulse(pulse).unit_axes().map_or(DVec3::ZERO, |axes| axes.z_axis),
        }
    }

    /// The line of an array that a pulse has, without the comma that parts it from the next.
    fn line(&self, array: &Piece, pulse: usize) -> String {
        let number = |number: f64| format!("{:>WIDTH$}", json!(number).to_string());
        match *array {
            Piece::Vectors(receiver, quantity) => {
                format!("\n    [{}]", self.vector(receiver, quantity, pulse).to_array().map(number).join(","))
            }
            _ => format!("\n    {}", number(self.task.track.sent_s(pulse))),
        }
    }
}

impl Format for Description {
    fn name(&self) -> &'static str {
        "json"
    }

    fn header_bytes(&self) -> u64 {
        let bytes = |piece: &Piece| match piece {
            Piece::Text(text) => text.len() as u64,
            array => self.task.pulse_count() as u64 * (self.line(array, 0).len() as u64 + 1) - 1,
        };
        self.pieces.iter().map(bytes).sum()
    }

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()> {
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => file.write_all(text.as_bytes()),
            array => (0..self.task.pulse_count()).try_for_each(|pulse| {
                write!(file, "{}{}", if pulse > 0 { "," } else { "" }, self.line(array, pulse))
            }),
        })
    }

    fn row_bytes(&self) -> u64 {
        0
    }

    fn encode(&self, _first_pulse: usize, _rows: &[Complex32], _bytes: &mut Vec<u8>) {}
}
