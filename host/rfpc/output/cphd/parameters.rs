//! The per-vector parameters (PVP): their layout, and their values.
//!
//! Three of them describe the motion within a pulse. With r the mean of the two antennas' range rates to the scene's
//! reference point, fc the centre frequency and K the chirp rate,
//!
//! ```text
//! aFDOP = -2 r / c,    aFRR2 = 2 / (c K),    aFRR1 = fc aFRR2
//! ```
//!
//! They are zero unless the task has a waveform and continuous timing, since otherwise each frequency has the phase
//! of its plain delay. There is no atmosphere, so the troposphere's delay is zero too.

use super::antenna::{self, AntennaBlock};
use super::swath::delays_s;
use crate::rfpc::model::{LIGHT_M_PER_S, Task, Timing};
use crate::rfpc::output::nga::collection::{Collection, State, Vector};
use crate::rfpc::output::nga::element::element;
use crate::rfpc::output::nga::fields::{self, Field, Fields, words};

/// The parameters that every file has.
const PARAMETERS: &Fields = &[
    ("TxTime", Field::Number),
    ("TxPos", Field::Xyz),
    ("TxVel", Field::Xyz),
    ("RcvTime", Field::Number),
    ("RcvPos", Field::Xyz),
    ("RcvVel", Field::Xyz),
    ("SRPPos", Field::Xyz),
    ("aFDOP", Field::Number),
    ("aFRR1", Field::Number),
    ("aFRR2", Field::Number),
    ("FX1", Field::Number),
    ("FX2", Field::Number),
    ("TOA1", Field::Number),
    ("TOA2", Field::Number),
    ("TDTropoSRP", Field::Number),
    ("SC0", Field::Number),
    ("SCSS", Field::Number),
];

/// The parameters of a file's vectors.
#[derive(Clone, Copy)]
pub struct Parameters<'a> {
    collection: &'a Collection,
    /// The Antenna block, if each vector has its own axes.
    antennas: Option<&'a AntennaBlock>,
}

impl<'a> Parameters<'a> {
    pub fn new(collection: &'a Collection, antennas: Option<&'a AntennaBlock>) -> Self {
        Self { collection, antennas: antennas.filter(|antennas| antennas.is_per_vector) }
    }

    /// The size of one vector's parameters.
    pub fn bytes(&self) -> usize {
        (words(PARAMETERS) + self.antennas.map_or(0, |_| 2 * words(antenna::PARAMETERS))) * size_of::<f64>()
    }

    /// The PVP element.
    pub fn describe(&self) -> String {
        let offset = &mut 0;
        let mut all = fields::describe("", PARAMETERS, offset);
        if self.antennas.is_some() {
            all += &element!("TxAntenna": fields::describe("Tx", antenna::PARAMETERS, offset));
            all += &element!("RcvAntenna": fields::describe("Rcv", antenna::PARAMETERS, offset));
        }
        element!("PVP": all)
    }

    /// The values of one vector, in that order.
    pub fn of(&self, channel: usize, pulse: usize) -> Vec<f64> {
        let Collection { task, scene_ecef, .. } = self.collection;
        let Vector { transmitter, receiver } = self.collection.vector(channel, pulse);
        let mut words = Vec::with_capacity(self.bytes() / size_of::<f64>());
        for State { time_s, position, velocity } in [transmitter, receiver] {
            words.extend([time_s].into_iter().chain(position.to_array()).chain(velocity.to_array()));
        }
        let rest: [&[f64]; 5] = [
            &scene_ecef.to_array(),
            &motion_terms(task, channel, pulse),
            &band_hz(task),
            &delays_s(self.collection, channel, pulse),
            &[0.0, task.radar.start_freq_hz, task.radar.step_freq_hz],
        ];
        words.extend(rest.into_iter().flatten());
        words.extend(
            self.antennas.into_iter().flat_map(|block| block.parameters(self.collection, channel, pulse)),
        );
        words
    }
}

/// The first and the last frequency.
pub fn band_hz(task: &Task) -> [f64; 2] {
    [0, task.radar.freq_count - 1].map(|k| task.radar.freq_hz(k as f64))
}

/// aFDOP, aFRR1 and aFRR2.
pub fn motion_terms(task: &Task, channel: usize, pulse: usize) -> [f64; 3] {
    task.waveform().filter(|_| task.timing == Timing::Continuous).map_or([0.0; 3], |waveform| {
        let second = 2.0 / (LIGHT_M_PER_S * waveform.chirp_rate_hz_per_s());
        [
            -task.delay_rate(channel, pulse, task.reference.scene_point()),
            waveform.centre_freq_hz * second,
            second,
        ]
    })
}
