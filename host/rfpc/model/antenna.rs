//! The antenna that a task describes. `docs/task.md` gives each kind's formula for the two-way gain,
//! and `gpu::rfpc::antenna` computes it.

use super::fingerprint::Fingerprint;
use super::pattern::Pattern;
use crate::Result;
use crate::error::require;

/// A beam, and where to cut it off.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Antenna {
    /// The gain in each direction.
    pub beam: Beam,
    /// The gain is zero where it is more than this far below its peak. Not positive.
    pub cutoff_db: Option<f64>,
    /// Whether an aperture's field changes sign at each null. It matters only between two antennas.
    pub signed_sidelobes: bool,
}

/// The two-way gain in the antenna's own axes, where Z is the boresight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Beam {
    /// The product of two tabulated patterns.
    Tables {
        /// The one-way gain when sending.
        tx: Pattern,
        /// The one-way gain when receiving.
        rx: Pattern,
    },
    /// `10^(2 max_gain_db sinc(weight theta) / 10)`.
    Sinc {
        /// The one-way gain on the boresight.
        max_gain_db: f64,
        /// Scales the angle from the boresight, in radians.
        weight: f64,
    },
    /// A uniformly lit rectangle.
    Aperture {
        /// Its side along X.
        length_m: f64,
        /// Its side along Y.
        height_m: f64,
    },
}

impl Antenna {
    /// A beam with no cutoff.
    pub fn new(beam: Beam) -> Self {
        Self { beam, cutoff_db: None, signed_sidelobes: false }
    }

    /// The same antenna, with no gain where it is more than `cutoff_db` (as -3) below its peak.
    pub fn with_cutoff_db(self, cutoff_db: f64) -> Self {
        Self { cutoff_db: Some(cutoff_db), ..self }
    }

    /// The same aperture, with a field that changes sign at each null, as a real one's does. With two antennas,
    /// that is far quicker over a large scene: see `docs/channels.md`.
    pub fn with_signed_sidelobes(self) -> Self {
        Self { signed_sidelobes: true, ..self }
    }

    /// The beam alone, with one pattern for both ways: the transmitter's for side 0, and the receiver's for 1.
    pub(crate) fn one_way(&self, side: usize) -> Self {
        Self::new(match &self.beam {
            Beam::Tables { tx, rx } => {
                Beam::Tables { tx: [tx, rx][side].clone(), rx: [tx, rx][side].clone() }
            }
            beam => beam.clone(),
        })
    }

    /// The root of the two-way gain over its peak, below which two antennas together count as zero.
    pub(crate) fn joint_cutoff(antennas: [Option<&Self>; 2]) -> f64 {
        let cutoffs = antennas.into_iter().flatten().filter_map(|antenna| antenna.cutoff_db);
        cutoffs.map(|db| 10f64.powf(db / 20.0)).fold(0.0, f64::max)
    }

    pub(super) fn fingerprint<'a>(&self, all: &'a mut Fingerprint) -> &'a mut Fingerprint {
        let Self { beam, cutoff_db, signed_sidelobes } = self;
        match beam {
            Beam::Tables { tx, rx } => rx.fingerprint(tx.fingerprint(all.word(0))),
            &Beam::Sinc { max_gain_db, weight } => all.word(1).numbers(&[max_gain_db, weight]),
            &Beam::Aperture { length_m, height_m } => {
                all.word(2 + u64::from(*signed_sidelobes)).numbers(&[length_m, height_m])
            }
        }
        .optional(*cutoff_db, |all, cutoff_db| all.numbers(&[cutoff_db]))
    }

    /// What in its tables is probably not as it was meant.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let Beam::Tables { tx, rx } = &self.beam else { return Vec::new() };
        let tables = [("tx", tx), ("rx", rx)].into_iter().take(if tx == rx { 1 } else { 2 });
        tables
            .flat_map(|(name, table)| table.warnings().into_iter().map(move |text| format!("{name}: {text}")))
            .collect()
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(cutoff) = self.cutoff_db {
            require!((-300.0..=0.0).contains(&cutoff), "cutoff_db ({cutoff}) must be from -300 to 0, as -3");
        }
        require!(
            !self.signed_sidelobes || matches!(self.beam, Beam::Aperture { .. }),
            "signed_sidelobes is for an `aperture`, since the other kinds of gain have no sign"
        );
        match self.beam {
            Beam::Tables { .. } => {}
            Beam::Sinc { max_gain_db, weight } => {
                require!(
                    (0.0..=100.0).contains(&max_gain_db),
                    "max_gain_db ({max_gain_db}) must be from 0 to 100"
                );
                require!(weight.abs() <= 1e5, "weight ({weight}) must be within 100,000");
            }
            Beam::Aperture { length_m, height_m } => {
                for (name, side) in [("length_m", length_m), ("height_m", height_m)] {
                    require!(side > 0.0 && side <= 1e3, "{name} ({side}) must be positive and at most 1,000");
                }
            }
        }
        Ok(())
    }
}
