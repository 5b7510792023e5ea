//! The Antenna block: a coordinate frame, a phase centre and a pattern for the transmitter and for each receiver.
//!
//! A frame's Z is the boresight, its X the part of the task's X that is at right angles to that, and its Y is
//! Z x X. X and Y are given as polynomials in time. If those of any frame cannot follow its pointing, as in TOPS,
//! every vector has its own axes too.

use super::collection::{Collection, Vector};
use super::element::{element, polynomial, xyz};
use super::fit::least_squares;
use super::pattern::GainFit;
use crate::rfpc::gain::Lobe;
use crate::rfpc::model::{Antenna, Beam, LIGHT_M_PER_S, Pulse};
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use glam::{DMat3, DQuat, DVec3};
use rayon::prelude::*;

/// The highest order of an axis's polynomial, which is that of the checker's fit to a track.
const MAX_ORDER: usize = 5;
/// The polynomials follow the pointing if they are this near to it at every pulse. It is a chosen limit, a
/// thousandth of the narrowest beams in orbit.
const FOLLOWS_RAD: f64 = 1e-6;

/// The parameters that a vector gains if the polynomials do not follow, for the transmitter and then the receiver.
pub const PARAMETERS: [(&str, usize); 3] = [("ACX", 3), ("ACY", 3), ("EB", 2)];

/// An antenna of the collection. A receiver is known by the first channel that has it.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Transmitter,
    Receiver(usize),
}

/// All that the file says about one antenna.
struct Description {
    end: End,
    /// The terms of X and of Y, from the constant upwards.
    axes: [Vec<DVec3>; 2],
    /// The phase centre in the frame, whose origin is the antenna's place before its offset.
    centre_m: DVec3,
    gain: GainFit,
}

pub struct AntennaBlock {
    /// The transmitter, and then the receivers.
    antennas: Vec<Description>,
    /// Each channel's receiver among those.
    receivers: Vec<usize>,
    /// Whether the vectors have their own axes.
    pub is_per_vector: bool,
}

impl AntennaBlock {
    /// `None` if the task has no antenna.
    pub fn of(collection: &Collection) -> Option<Self> {
        let task = &collection.task;
        (0..task.channel_count()).find_map(|channel| task.receiver_antenna(channel))?;
        let mut ends = vec![End::Transmitter];
        let receivers = (0..task.channel_count()).map(|channel| {
            let end = End::Receiver(task.first_with_receiver_of(channel));
            ends.iter().position(|&known| known == end).unwrap_or_else(|| {
                ends.push(end);
                ends.len() - 1
            })
        });
        let receivers = receivers.collect();
        let antennas: Vec<_> = ends.into_par_iter().map(|end| Description::of(collection, end)).collect();
        let is_per_vector = !antennas.iter().all(|antenna| {
            let follows =
                |pulse| error_rad(&antenna.axes, antenna.end.frame(collection, pulse)) <= FOLLOWS_RAD;
            (0..task.pulse_count()).into_par_iter().all(follows)
        });
        Some(Self { antennas, receivers, is_per_vector })
    }

    /// The values of [`PARAMETERS`] for a vector.
    pub fn parameters(
        &self,
        collection: &Collection,
        channel: usize,
        pulse: usize,
    ) -> impl Iterator<Item = f64> {
        [0, self.receivers[channel]].into_iter().flat_map(move |i| {
            let (antenna, (_, axes)) = (&self.antennas[i], self.antennas[i].end.frame(collection, pulse));
            axes.to_cols_array().into_iter().take(6).chain(antenna.gain.boresight.to_array())
        })
    }

    /// The element by which a channel names its two antennas.
    pub fn of_channel(&self, channel: usize) -> String {
        let [tx, rcv] = [0, self.receivers[channel]].map(|i| self.antennas[i].end.id());
        element!("Antenna":
            element!("TxAPCId": tx), element!("TxAPATId": tx), element!("RcvAPCId": rcv), element!("RcvAPATId": rcv),
        )
    }

    /// The Antenna element, and then a ProductInfo with the limits of each pattern, for which the standard has no field.
    pub fn describe(&self, collection: &Collection) -> String {
        let each = |describe: &dyn Fn(&Description, String) -> String| {
            self.antennas.iter().map(|antenna| describe(antenna, antenna.end.id())).collect::<String>()
        };
        let axis = |terms: &[DVec3]| {
            [("X", 0), ("Y", 1), ("Z", 2)]
                .map(|(name, i)| polynomial(name, terms.iter().map(|term| term[i])))
                .concat()
        };
        let freq_hz = LIGHT_M_PER_S / collection.task.radar.wavelength_m();
        let antenna = element!("Antenna":
            ["NumACFs", "NumAPCs", "NumAntPats"].map(|name| element!(name: self.antennas.len())).concat(),
            each(&|antenna, id| element!("AntCoordFrame":
                element!("Identifier": id),
                element!("XAxisPoly": axis(&antenna.axes[0])),
                element!("YAxisPoly": axis(&antenna.axes[1])),
                if self.is_per_vector { element!("UseACFPVP": true) } else { String::new() },
            )),
            each(&|antenna, id| element!("AntPhaseCenter":
                element!("Identifier": id), element!("ACFId": id), element!("APCXYZ": xyz(antenna.centre_m)),
            )),
            each(&|antenna, id| antenna.gain.describe(&id, freq_hz, self.is_per_vector)),
        );
        let limits = each(
            &|antenna, id| element!("Parameter" [format!(r#"name="GainPoly of {id}""#)]: antenna.gain.limits),
        );
        antenna + &element!("ProductInfo": limits)
    }
}

impl Description {
    fn of(collection: &Collection, end: End) -> Self {
        let task = &collection.task;
        let (lobe, antenna, track, offset_m) = match end {
            End::Transmitter => (Lobe::sending(task), task.antenna.as_ref(), &*task.track, DVec3::ZERO),
            End::Receiver(i) => (
                Lobe::receiving(task, i),
                task.receiver_antenna(i),
                task.receiver_track(i),
                task.channels[i].offset_m,
            ),
        };
        let table = match antenna {
            Some(Antenna { beam: Beam::Tables { tx, rx }, .. }) => {
                Some(if end == End::Transmitter { tx } else { rx })
            }
            _ => None,
        };
        // The task's axes need not be at right angles. Their angles at the middle pulse serve for all.
        let middle = track.pulse(collection.reference_pulse());
        let to_axes = usable_axes(&middle).map_or(DMat3::IDENTITY, |axes| axes.inverse() * square(axes));
        let frames: Vec<_> =
            sampled_pulses(task.pulse_count(), SAMPLED_PULSES).map(|i| end.frame(collection, i)).collect();
        let error_rad = |axes: &_| frames.iter().map(|&frame| error_rad(axes, frame)).fold(0.0, f64::max);
        let fits = (0..=MAX_ORDER).map(|order| [0, 1].map(|axis| fitted(&frames, axis, order)));
        // Of the orders that follow well, the lowest is taken.
        let badness = |axes: &_| error_rad(axes).max(FOLLOWS_RAD / 10.0);
        let mut gain = lobe.map_or_else(GainFit::isotropic, |lobe| GainFit::of(&lobe, table, to_axes));
        if let Some(cutoff_db) = antenna.and_then(|antenna| antenna.cutoff_db) {
            gain.limits += &format!(
                "; the samples have nothing where the two-way gain is below {cutoff_db} dB of its peak"
            );
        }
        Self {
            end,
            axes: fits.min_by(|a, b| badness(a).total_cmp(&badness(b))).unwrap_or_default(),
            centre_m: to_axes.inverse() * offset_m,
            gain,
        }
    }
}

impl End {
    /// Channels count from 1 here.
    fn id(self) -> String {
        match self {
            Self::Transmitter => "Tx".into(),
            Self::Receiver(channel) => format!("Rcv{}", channel + 1),
        }
    }

    /// The file's time for the antenna at a pulse, and the Earth-fixed axes of its frame. Those of pulses with no
    /// axes are east, north and up.
    fn frame(self, collection: &Collection, pulse: usize) -> (f64, DMat3) {
        let task = &collection.task;
        let axes =
            |pulse: &Pulse| collection.frame.axes() * usable_axes(pulse).map_or(DMat3::IDENTITY, square);
        let Self::Receiver(channel) = self else {
            return (collection.sent_s(pulse), axes(&task.track.pulse(pulse)));
        };
        // The echo has the receiver's gain as the pulse leaves. So that the file gives that gain from where the
        // echo arrives, the frame turns as the line of sight does in between.
        let (receiver, Vector { receiver: arrival, .. }) =
            (task.reported(channel, pulse).receiver, collection.vector(channel, pulse));
        let [from, to] = [collection.frame.to_ecef(receiver.position), arrival.position]
            .map(|position| (collection.scene_ecef - position).normalize_or_zero());
        (arrival.time_s, DMat3::from_quat(DQuat::from_scaled_axis(from.cross(to))) * axes(&receiver))
    }
}

/// A pulse's unit axes. Without an antenna they may be missing, or singular.
fn usable_axes(pulse: &Pulse) -> Option<DMat3> {
    pulse.unit_axes().filter(|_| pulse.check(true).is_ok())
}

/// The frame of the module's header.
fn square(axes: DMat3) -> DMat3 {
    let x = axes.x_axis.reject_from(axes.z_axis).normalize();
    DMat3::from_cols(x, axes.z_axis.cross(x), axes.z_axis)
}

/// The terms of one axis in the file's time. They are fitted in a time that runs from -1 to 1, and then expanded.
fn fitted(frames: &[(f64, DMat3)], axis: usize, order: usize) -> Vec<DVec3> {
    let (first_s, last_s) = (frames[0].0, frames[frames.len() - 1].0);
    let (middle_s, half_s) = (first_s.midpoint(last_s), (last_s - first_s) / 2.0);
    let column =
        |power| frames.iter().map(|(time_s, _)| ((time_s - middle_s) / half_s).powi(power as i32)).collect();
    let columns: Vec<_> = (0..=order).map(column).collect();
    let [x, y, z] = [0, 1, 2]
        .map(|i| least_squares(&columns, &Vec::from_iter(frames.iter().map(|(_, axes)| axes.col(axis)[i]))));
    // Horner's rule, on polynomials.
    (0..=order).rev().fold(Vec::new(), |terms, power| {
        let mut next = vec![DVec3::new(x[power], y[power], z[power])];
        next.extend(terms.iter().map(|&term| term / half_s));
        next.iter_mut().zip(terms).for_each(|(next, term)| *next -= term * (middle_s / half_s));
        next
    })
}

/// How far the polynomials of X and Y are from a frame.
fn error_rad(axes: &[Vec<DVec3>; 2], (time_s, frame): (f64, DMat3)) -> f64 {
    let value = |terms: &[DVec3]| terms.iter().rev().fold(DVec3::ZERO, |sum, &term| sum * time_s + term);
    value(&axes[0]).distance(frame.x_axis).max(value(&axes[1]).distance(frame.y_axis))
}
