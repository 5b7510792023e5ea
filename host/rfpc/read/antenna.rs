//! Reads the `antenna` of a task file. `docs/task.md` gives the gain of each kind under "Antenna".

use crate::Result;
use crate::error::require;
use crate::files::json::needs_one_of;
use crate::files::table::{Column, Layouts, Quantity};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Antenna, Beam, Correction, Pattern};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// The most rows in a pattern's table. It is the least power of two that holds a grid of 0.1 degrees over
/// the whole sphere, which has 1,801 x 3,601 rows.
const MAX_ROWS: usize = 1 << 23;

/// The other names of the gain are CST's and HFSS's, for the gain, the realised gain and the directivity.
const COLUMNS: [Column; 3] = [
    Column::with_unit("theta_deg", Quantity::Degrees, &["theta"]),
    Column::with_unit("phi_deg", Quantity::Degrees, &["phi"]),
    Column::new(
        "gain",
        Quantity::Gain,
        &[
            "gain",
            "gaintotal",
            "totalgain",
            "grlz",
            "realizedgain",
            "realizedgaintotal",
            "dir",
            "directivity",
            "dirtotal",
        ],
    ),
];

/// The two-way gain: one of `tx`, `sinc` and `aperture`. The pulses need axes or a `pointing`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `tx`, `sinc` or `aperture`")]
pub struct AntennaEntry {
    /// A table of the one-way gain when sending: theta_deg, phi_deg, and gain or gain_db, on a regular grid.
    tx: Option<PathBuf>,
    /// A table of the one-way gain when receiving. The default is `tx`.
    rx: Option<PathBuf>,
    sinc: Option<SincEntry>,
    aperture: Option<ApertureEntry>,
    /// The two-way gain is zero where it is more than this far below its peak, as -3.
    cutoff_db: Option<f64>,
    /// Gives an aperture's field its true sign in each sidelobe. Only an echo between two antennas changes, and
    /// over a large scene it is then far quicker.
    #[serde(default)]
    signed_sidelobes: bool,
}

/// A one-way gain in dB of max_gain_db sin(u) / u, with u = weight times the angle from the boresight.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `max_gain_db` and `weight`")]
struct SincEntry {
    /// The one-way gain on the boresight.
    max_gain_db: f64,
    /// The factor on the angle, per radian. A larger one makes the beam narrower.
    weight: f64,
}

/// An antenna that is a uniformly lit rectangle.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `length_m` and `height_m`")]
struct ApertureEntry {
    /// Its side along the antenna's X axis, the direction of flight.
    length_m: f64,
    /// Its side along Y.
    height_m: f64,
}

impl Antenna {
    /// The antenna as a task file has it, or null if that takes tables.
    pub(crate) fn to_json(&self) -> Value {
        let (kind, beam) = match self.beam {
            Beam::Tables { .. } => return Value::Null,
            Beam::Sinc { max_gain_db, weight } => {
                ("sinc", json!({ "max_gain_db": max_gain_db, "weight": weight }))
            }
            Beam::Aperture { length_m, height_m } => {
                ("aperture", json!({ "length_m": length_m, "height_m": height_m }))
            }
        };
        json!({ kind: beam, "cutoff_db": self.cutoff_db, "signed_sidelobes": self.signed_sidelobes })
    }

    /// The inverse. It opens no file, whatever the text names.
    pub(crate) fn from_json(text: &str) -> Result<Self> {
        let entry: AntennaEntry = crate::files::json::parse(text)?;
        entry.antenna(|_| Err(needs_one_of("`sinc` and `aperture`")))
    }
}

impl AntennaEntry {
    pub fn read(&self, draft: &mut Draft) -> Result<Antenna> {
        self.antenna(|name| read_pattern(name, draft))
    }

    fn antenna(&self, mut read_pattern: impl FnMut(&Path) -> Result<Pattern>) -> Result<Antenna> {
        require!(self.rx.is_none() || self.tx.is_some(), "`rx` needs `tx`");
        let beam = match (&self.tx, &self.sinc, &self.aperture) {
            (Some(tx), None, None) => {
                let tx = read_pattern(tx)?;
                let rx = self.rx.as_deref().map(read_pattern).transpose()?;
                Beam::Tables { rx: rx.unwrap_or_else(|| tx.clone()), tx }
            }
            (None, &Some(SincEntry { max_gain_db, weight }), None) => Beam::Sinc { max_gain_db, weight },
            (None, None, &Some(ApertureEntry { length_m, height_m })) => {
                Beam::Aperture { length_m, height_m }
            }
            _ => return Err(needs_one_of("`tx`, `sinc` and `aperture`")),
        };
        Ok(Antenna { beam, cutoff_db: self.cutoff_db, signed_sidelobes: self.signed_sidelobes })
    }
}

fn read_pattern(name: &Path, draft: &mut Draft) -> Result<Pattern> {
    let (pattern, is_rearranged) =
        draft.table(name, Layouts { choices: &[COLUMNS], required: 2 }, |table| {
            let columns = table.columns().clone();
            require!(
                columns.has(2),
                "there must be a column `gain` or `gain_db`, with a row for each theta and phi"
            );
            let rows = table.collect(MAX_ROWS, |row| {
                columns.filled(row, 0..3)?;
                let [theta, phi, gain] = row.map(|cell| cell.unwrap_or(0.0));
                require!(
                    gain >= 0.0,
                    "gain ({gain}) must not be negative; if it is in dB, name the column gain_db"
                );
                Ok([theta, phi, gain])
            })?;
            let pattern = Pattern::from_rows(&rows)?;
            let is_moved = |row: &[f64; 3]| row[0] < pattern.theta.first_deg;
            let is_rearranged = pattern.gain.len() != rows.len() || rows.iter().any(is_moved);
            Ok((pattern, is_rearranged))
        })?;
    draft.task.corrections.extend(is_rearranged.then_some(Correction::Pattern));
    Ok(pattern)
}
