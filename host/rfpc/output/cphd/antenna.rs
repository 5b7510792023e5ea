//! The Antenna block: a coordinate frame, a phase centre and a pattern for the transmitter and for each receiver.
//!
//! The X and Y of a frame are given as polynomials in time. If those of any frame cannot follow its pointing, as in
//! TOPS, every vector has its own axes too.

use super::pattern::GainFit;
use crate::rfpc::model::LIGHT_M_PER_S;
use crate::rfpc::output::nga::collection::Collection;
use crate::rfpc::output::nga::element::{element, polynomial, xyz};
use crate::rfpc::output::nga::end::End;
use crate::rfpc::output::nga::fields::{Field, Fields};
use crate::rfpc::output::nga::fit::least_squares;
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use glam::{DMat3, DVec3};
use rayon::prelude::*;

/// The highest order of an axis's polynomial, which is that of the checker's fit to a track.
const MAX_ORDER: usize = 5;
/// The polynomials follow the pointing if they are this near to it at every pulse. It is a chosen limit, a
/// thousandth of the narrowest beams in orbit.
const FOLLOWS_RAD: f64 = 1e-6;

/// The parameters that a vector gains if the polynomials do not follow, for the transmitter and then the receiver.
pub const PARAMETERS: &Fields = &[("ACX", Field::Xyz), ("ACY", Field::Xyz), ("EB", Field::Cosines)];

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
    pub fn of(collection: &Collection) -> Self {
        let task = &collection.task;
        let (ends, receivers) = End::all(task);
        let antennas: Vec<_> = ends.into_par_iter().map(|end| Description::of(collection, end)).collect();
        let is_per_vector = !antennas.iter().all(|antenna| {
            let follows =
                |pulse| error_rad(&antenna.axes, frame(antenna.end, collection, pulse)) <= FOLLOWS_RAD;
            (0..task.pulse_count()).into_par_iter().all(follows)
        });
        Self { antennas, receivers, is_per_vector }
    }

    /// The values of [`PARAMETERS`] for a vector.
    pub fn parameters(
        &self,
        collection: &Collection,
        channel: usize,
        pulse: usize,
    ) -> impl Iterator<Item = f64> {
        [0, self.receivers[channel]].into_iter().flat_map(move |i| {
            let (antenna, (_, axes)) = (&self.antennas[i], frame(self.antennas[i].end, collection, pulse));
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

    /// The Antenna element.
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
        element!("Antenna":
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
        )
    }

    /// A ProductInfo element with the limits of each pattern, for which the standard has no field.
    pub fn limits(&self) -> String {
        let limits = |Description { end, gain, .. }: &Description| element!("Parameter" [format!(r#"name="GainPoly of {}""#, end.id())]: gain.limits);
        element!("ProductInfo": self.antennas.iter().map(limits).collect::<String>())
    }
}

impl Description {
    fn of(collection: &Collection, end: End) -> Self {
        let task = &collection.task;
        let frames: Vec<_> =
            sampled_pulses(task.pulse_count(), SAMPLED_PULSES).map(|i| frame(end, collection, i)).collect();
        let error_rad = |axes: &_| frames.iter().map(|&frame| error_rad(axes, frame)).fold(0.0, f64::max);
        let fits = (0..=MAX_ORDER).map(|order| [0, 1].map(|axis| fitted(&frames, axis, order)));
        // Of the orders that follow well, the lowest is taken.
        let badness = |axes: &_| error_rad(axes).max(FOLLOWS_RAD / 10.0);
        let mut gain = end.main_lobe(collection).map_or_else(GainFit::isotropic, |lobe| GainFit::of(&lobe));
        if let Some(cutoff_db) = end.antenna(task).and_then(|antenna| antenna.cutoff_db) {
            gain.limits += &format!(
                "; the samples have nothing where the two-way gain is below {cutoff_db} dB of its peak"
            );
        }
        Self {
            end,
            axes: fits.min_by(|a, b| badness(a).total_cmp(&badness(b))).unwrap_or_default(),
            centre_m: end.centre_m(collection),
            gain,
        }
    }
}

/// The file's time for an antenna at a pulse, and the axes of its frame.
fn frame(end: End, collection: &Collection, pulse: usize) -> (f64, DMat3) {
    let state = match end {
        End::Transmitter => collection.transmitter(pulse),
        End::Receiver(channel) => collection.vector(channel, pulse).receiver,
    };
    (state.time_s, end.frame(collection, pulse, state.position))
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
