//! The per-vector parameters (PVP): their layout, and their values.
//!
//! The echo's phase is that of the plain delay, with no motion within a pulse and no atmosphere. So the terms for
//! Doppler within a pulse (aFDOP, aFRR1 and aFRR2) and for the troposphere are zero.

use super::antenna::{self, AntennaBlock};
use super::collection::{Collection, State, Vector};
use super::element::element;

/// The standard's name for each parameter that every file has, and how many f64 it takes.
const PARAMETERS: [(&str, usize); 17] = [
    ("TxTime", 1),
    ("TxPos", 3),
    ("TxVel", 3),
    ("RcvTime", 1),
    ("RcvPos", 3),
    ("RcvVel", 3),
    ("SRPPos", 3),
    ("aFDOP", 1),
    ("aFRR1", 1),
    ("aFRR2", 1),
    ("FX1", 1),
    ("FX2", 1),
    ("TOA1", 1),
    ("TOA2", 1),
    ("TDTropoSRP", 1),
    ("SC0", 1),
    ("SCSS", 1),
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
        let words = |parameters: &[(&str, usize)]| parameters.iter().map(|(_, words)| words).sum::<usize>();
        (words(&PARAMETERS) + self.antennas.map_or(0, |_| 2 * words(&antenna::PARAMETERS))) * size_of::<f64>()
    }

    /// The PVP element.
    pub fn describe(&self) -> String {
        let mut offset = 0;
        let mut fields = |prefix: &str, parameters: &[(&str, usize)]| {
            let field = |&(name, size): &(&str, usize)| {
                let (name, format) =
                    (format!("{prefix}{name}"), ["F8", "DCX=F8;DCY=F8;", "X=F8;Y=F8;Z=F8;"][size - 1]);
                offset += size;
                element!(name: element!("Offset": offset - size), element!("Size": size), element!("Format": format))
            };
            parameters.iter().map(field).collect::<String>()
        };
        let mut all = fields("", &PARAMETERS);
        if self.antennas.is_some() {
            all += &element!("TxAntenna": fields("Tx", &antenna::PARAMETERS));
            all += &element!("RcvAntenna": fields("Rcv", &antenna::PARAMETERS));
        }
        element!("PVP": all)
    }

    /// The values of one vector, in that order.
    pub fn of(&self, channel: usize, pulse: usize) -> Vec<f64> {
        let Collection { task, scene_ecef, band_hz, delays_s, .. } = self.collection;
        let Vector { transmitter, receiver } = self.collection.vector(channel, pulse);
        let mut words = Vec::with_capacity(self.bytes() / size_of::<f64>());
        for State { time_s, position, velocity } in [transmitter, receiver] {
            words.extend([time_s].into_iter().chain(position.to_array()).chain(velocity.to_array()));
        }
        let rest: [&[f64]; 5] = [
            &scene_ecef.to_array(),
            &[0.0; 3],
            band_hz,
            delays_s,
            &[0.0, band_hz[0], task.radar.step_freq_hz],
        ];
        words.extend(rest.into_iter().flatten());
        words.extend(
            self.antennas.into_iter().flat_map(|block| block.parameters(self.collection, channel, pulse)),
        );
        words
    }
}
