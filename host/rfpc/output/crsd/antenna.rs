//! The Antenna block: a frame, a phase centre and a pattern for each antenna.
//!
//! In CRSD a pattern has one polarisation, so there is a transmitter for each one that is sent, with a sequence of
//! pulses of its own, and a receiver for each channel. The polarisation is a direction in the frame's X and Y. With L
//! the unit vector from the antenna to the scene's reference point at the middle pulse, it is the one that is seen
//! along L as
//!
//! ```text
//! H = unit(up x L),   or   V = L x H
//! ```

use crate::rfpc::model::{Polarisation, Task};
use crate::rfpc::output::nga::collection::{Collection, State};
use crate::rfpc::output::nga::element::{element, polynomial, xyz};
use crate::rfpc::output::nga::end::End;
use crate::rfpc::output::nga::main_lobe::MainLobe;
use glam::{DMat3, DVec2, DVec3};

/// The names of the polarisations, by their indices.
const NAMES: [&str; 2] = ["H", "V"];

/// The support array of a pattern that is the same everywhere.
pub const ISOTROPIC: &str = "Isotropic";

/// The indices of the polarisations that a channel sends and receives. The standard has no word for an unknown one,
/// so a channel without any is said to be VV.
pub fn polarisations(task: &Task, channel: usize) -> [usize; 2] {
    task.channels[channel].polarisation.unwrap_or(Polarisation::VV).indices()
}

/// The name of the sequence that sends a polarisation, and of its pattern.
pub fn sequence_id(polarisation: usize) -> String {
    End::Transmitter.id() + NAMES[polarisation]
}

/// What an element says of a polarisation at the scene's reference point.
pub fn describe_polarisation(polarisation: usize) -> String {
    [
        element!("PolarizationID": NAMES[polarisation]),
        element!("AmpH": 1 - polarisation),
        element!("AmpV": polarisation),
        element!("PhaseH": 0),
        element!("PhaseV": 0),
    ]
    .concat()
}

pub struct Antenna {
    pub end: End,
    /// `None` if it is isotropic.
    pub lobe: Option<MainLobe>,
}

pub struct Antennas {
    /// The transmitter, and then each receiver, by its first channel.
    pub all: Vec<Antenna>,
    /// Each channel's receiver among those.
    receivers: Vec<usize>,
    /// The polarisations that are sent.
    pub sequences: Vec<usize>,
}

impl Antennas {
    pub fn of(collection: &Collection) -> Self {
        let (task, (ends, receivers)) = (&collection.task, End::all(&collection.task));
        let is_sent =
            |&sent: &usize| (0..task.channel_count()).any(|channel| polarisations(task, channel)[0] == sent);
        Self {
            all: ends.into_iter().map(|end| Antenna { end, lobe: end.main_lobe(collection) }).collect(),
            receivers,
            sequences: (0..NAMES.len()).filter(is_sent).collect(),
        }
    }

    pub fn get(&self, end: End) -> &Antenna {
        match end {
            End::Transmitter => &self.all[0],
            End::Receiver(channel) => &self.all[self.receivers[channel]],
        }
    }

    /// The Antenna element. `receiver` gives a channel's receiver at the middle pulse.
    pub fn describe(
        &self,
        collection: &Collection,
        freq_hz: f64,
        receiver: impl Fn(usize) -> State,
    ) -> String {
        let (task, transmitter) = (&collection.task, collection.transmitter(collection.reference_pulse()));
        let sending =
            self.sequences.iter().map(|&sent| (sequence_id(sent), End::Transmitter, transmitter, sent));
        let receiving = (0..task.channel_count()).map(|channel| {
            let end = End::Receiver(channel);
            (end.id(), end, receiver(channel), polarisations(task, channel)[1])
        });
        let patterns = Vec::from_iter(sending.chain(receiving).map(|(id, end, state, polarisation)| {
            let antenna = self.get(end);
            antenna.pattern(&id, freq_hz, antenna.field(collection, &state, polarisation))
        }));
        let ends = || self.all.iter().map(|antenna| antenna.end);
        element!("Antenna":
            element!("NumACFs": self.all.len()),
            element!("NumAPCs": self.all.len()),
            element!("NumAPATs": patterns.len()),
            String::from_iter(ends().map(|end| element!("AntCoordFrame": element!("Identifier": end.id())))),
            String::from_iter(ends().map(|end| element!("AntPhaseCenter":
                element!("Identifier": end.id()),
                element!("ACFId": end.id()),
                element!("APCXYZ": xyz(end.centre_m(collection))),
            ))),
            patterns.concat(),
        )
    }
}

impl Antenna {
    /// The one-way gain at the peak of the beam.
    pub fn peak_gain(&self) -> f64 {
        self.lobe.as_ref().map_or(1.0, |lobe| 10f64.powf(lobe.peak_db() / 10.0))
    }

    /// The frame's X and Y at a pulse, and the electrical boresight.
    pub fn pointing(
        &self,
        collection: &Collection,
        pulse: usize,
        state: &State,
    ) -> impl Iterator<Item = f64> {
        let boresight = self.lobe.as_ref().map_or(DVec2::ZERO, |lobe| lobe.boresight);
        self.frame(collection, pulse, state).to_cols_array().into_iter().take(6).chain(boresight.to_array())
    }

    /// A pulse with no axes has H, V and L.
    fn frame(&self, collection: &Collection, pulse: usize, state: &State) -> DMat3 {
        match self.end.has_axes(&collection.task, pulse) {
            true => self.end.frame(collection, pulse, state.position),
            false => sight(collection, state),
        }
    }

    /// The direction in the frame of a polarisation's field.
    fn field(&self, collection: &Collection, state: &State, polarisation: usize) -> DVec2 {
        let to_frame = self.frame(collection, collection.reference_pulse(), state).transpose();
        let [wanted, other] =
            [polarisation, 1 - polarisation].map(|i| (to_frame * sight(collection, state).col(i)).truncate());
        let field = other.perp().normalize_or(DVec2::X);
        field * field.dot(wanted).signum()
    }

    /// An AntPattern element. The simulated gain is that at `freq_hz` over the whole band.
    fn pattern(&self, id: &str, freq_hz: f64, field: DVec2) -> String {
        let fixed = element!("DCXSF": 0) + &element!("DCYSF": 0);
        let [amplitudes, cycles] =
            [field.abs().min(DVec2::ONE), field.map(|part| if part < 0.0 { 0.5 } else { 0.0 })];
        element!("AntPattern":
            element!("Identifier": id),
            element!("FreqZero": freq_hz),
            element!("ArrayGPId": self.lobe.as_ref().map_or(ISOTROPIC.into(), |_| self.end.id())),
            element!("ElemGPId": ISOTROPIC),
            element!("EBFreqShift": fixed),
            element!("MLFreqDilation": fixed),
            polynomial("GainBSPoly", [0.0]),
            element!("AntPolRef":
                element!("AmpX": amplitudes.x),
                element!("AmpY": amplitudes.y),
                element!("PhaseX": cycles.x),
                element!("PhaseY": cycles.y),
            ),
        )
    }
}

/// The Earth-fixed H, V and L of an antenna. Straight over the reference point, H is east.
fn sight(collection: &Collection, state: &State) -> DMat3 {
    let axes = collection.scene.axes();
    let along = -collection.scene.to_local(state.position).normalize_or(DVec3::Z);
    let level = DVec3::Z.cross(along).normalize_or(DVec3::X);
    axes * DMat3::from_cols(level, along.cross(level), along)
}
