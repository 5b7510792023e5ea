//! The parameters of each pulse (PPP) and of each row, or vector (PVP): their layouts, and their values.
//!
//! In cycles, at the time t after TxTime and after RcvStart, the transmitter and the receiver's mixer have the phases
//!
//! ```text
//! PhiX0 + FxFreq0 t + FxRate t^2 / 2,     RefPhi0 + (RefFreq + DFIC0) t + FICRate t^2 / 2
//! ```
//!
//! A sample has the first as its wave left, less the second. Both follow one oscillator at the centre frequency, whose
//! phase is 0 at the file's time 0. Under FMCW, the mixer also follows the sweep.

use super::antenna::Antennas;
use super::clock::Clock;
use crate::rfpc::model::ReceiveWindow;
use crate::rfpc::output::nga::collection::{Collection, State};
use crate::rfpc::output::nga::element::element;
use crate::rfpc::output::nga::end::End;
use crate::rfpc::output::nga::fields::{self, Field, Fields, words};
use std::f64::consts::PI;

const PULSE: &Fields = &[
    ("TxTime", Field::Split),
    ("TxPos", Field::Xyz),
    ("TxVel", Field::Xyz),
    ("FX1", Field::Number),
    ("FX2", Field::Number),
    ("TXmt", Field::Number),
    ("PhiX0", Field::Split),
    ("FxFreq0", Field::Number),
    ("FxRate", Field::Number),
    ("TxRadInt", Field::Number),
    ("TxACX", Field::Xyz),
    ("TxACY", Field::Xyz),
    ("TxEB", Field::Cosines),
    ("FxResponseIndex", Field::Integer),
];

const VECTOR: &Fields = &[
    ("RcvStart", Field::Split),
    ("RcvPos", Field::Xyz),
    ("RcvVel", Field::Xyz),
    ("FRCV1", Field::Number),
    ("FRCV2", Field::Number),
    ("RefPhi0", Field::Split),
    ("RefFreq", Field::Number),
    ("DFIC0", Field::Number),
    ("FICRate", Field::Number),
    ("RcvACX", Field::Xyz),
    ("RcvACY", Field::Xyz),
    ("RcvEB", Field::Cosines),
    ("SIGNAL", Field::Integer),
    ("AmpSF", Field::Number),
    ("DGRGC", Field::Number),
    ("TxPulseIndex", Field::Integer),
];

/// All that a file says about a task, apart from its samples.
pub struct Parameters {
    pub collection: Collection,
    pub window: ReceiveWindow,
    pub clock: Clock,
    pub antennas: Antennas,
    /// TXmt. A sweep that fills its interval is cut by the rounding of the times, so that none overlaps the next.
    pub length_s: f64,
}

impl Parameters {
    pub fn new(collection: Collection, window: ReceiveWindow, clock: Clock, antennas: Antennas) -> Self {
        let intervals_s =
            (1..collection.task.pulse_count()).map(|i| collection.sent_s(i) - collection.sent_s(i - 1));
        let length_s = intervals_s.fold(window.waveform.pulse_length_s, f64::min);
        Self { collection, window, clock, antennas, length_s }
    }

    pub fn pulse_bytes() -> usize {
        words(PULSE) * size_of::<f64>()
    }

    pub fn vector_bytes() -> usize {
        words(VECTOR) * size_of::<f64>()
    }

    /// The PPP and PVP elements.
    pub fn describe() -> String {
        element!("PPP": fields::describe("", PULSE, &mut 0))
            + &element!("PVP": fields::describe("", VECTOR, &mut 0))
    }

    /// The lowest and the highest frequency of a pulse.
    pub fn band_hz(&self) -> [f64; 2] {
        [-0.5, 0.5].map(|side| self.window.waveform.centre_freq_hz + side * self.window.waveform.bandwidth_hz)
    }

    /// The watts in each steradian at the peak of the beam.
    pub fn radiant_intensity(&self) -> f64 {
        self.window.waveform.power_w * self.antennas.get(End::Transmitter).peak_gain() / (4.0 * PI)
    }

    /// A channel's receiver as it takes the first sample of a pulse.
    pub fn receiver(&self, channel: usize, pulse: usize) -> State {
        self.collection.receiver(channel, pulse, self.clock.start_s(self.collection.sent_s(pulse)))
    }

    pub fn of_pulse(&self, pulse: usize) -> Vec<u8> {
        let (state, waveform) = (self.collection.transmitter(pulse), &self.window.waveform);
        let mut words = Words::default();
        words.split([state.time_s]).motion(&state).numbers(self.band_hz()).numbers([self.length_s]);
        words.split(self.cycles(state.time_s));
        words.numbers([waveform.centre_freq_hz, waveform.chirp_rate_hz_per_s(), self.radiant_intensity()]);
        words
            .numbers(self.antennas.get(End::Transmitter).pointing(&self.collection, pulse, &state))
            .integer(0);
        words.0
    }

    pub fn of_vector(&self, channel: usize, pulse: usize) -> Vec<u8> {
        let (state, sent_s, waveform) =
            (self.receiver(channel, pulse), self.collection.sent_s(pulse), &self.window.waveform);
        let start_s = self.clock.start_s(sent_s);
        let rate = if waveform.is_fmcw() { waveform.chirp_rate_hz_per_s() } else { 0.0 };
        let mut words = Words::default();
        words.split([sent_s, start_s]).motion(&state).numbers(self.band_hz());
        words.split(
            self.cycles(sent_s)
                .into_iter()
                .chain(self.cycles(start_s))
                .chain([rate * start_s * start_s / 2.0]),
        );
        words.numbers([waveform.centre_freq_hz, rate * start_s, rate]);
        words.numbers(self.antennas.get(End::Receiver(channel)).pointing(&self.collection, pulse, &state));
        words.integer(1).numbers([1.0, 0.0]).integer(pulse as i64);
        words.0
    }

    /// The oscillator's cycles in a time, as two numbers whose sum is exact.
    fn cycles(&self, time_s: f64) -> [f64; 2] {
        let freq_hz = self.window.waveform.centre_freq_hz;
        [freq_hz * time_s, freq_hz.mul_add(time_s, -(freq_hz * time_s))]
    }
}

/// The bytes of some parameters.
#[derive(Default)]
struct Words(Vec<u8>);

impl Words {
    fn integer(&mut self, integer: i64) -> &mut Self {
        self.0.extend(integer.to_be_bytes());
        self
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item = f64>) -> &mut Self {
        self.0.extend(numbers.into_iter().flat_map(f64::to_be_bytes));
        self
    }

    fn motion(&mut self, state: &State) -> &mut Self {
        self.numbers(state.position.to_array()).numbers(state.velocity.to_array())
    }

    /// The sum of some terms, as an integer and a fraction from 0 up to 1.
    fn split(&mut self, terms: impl IntoIterator<Item = f64>) -> &mut Self {
        let add = |(whole, rest): (i64, f64), term: f64| {
            (whole.saturating_add(term.floor() as i64), rest + (term - term.floor()))
        };
        let (whole, rest) = terms.into_iter().fold((0, 0.0), add);
        self.integer(whole.saturating_add(rest as i64)).numbers([rest.fract()])
    }
}
