//! Puts an antenna into the form that the kernels read, and decides where its gain needs f64.
//!
//! `docs/task.md` defines the patterns. An angle that is found in f32 has an error, and the level then has
//! that error times the pattern's slope. Where this could exceed the tolerance, the whole antenna, or one
//! cell of its table, is marked for f64. A target's offset from its neighbours has an error too, which the
//! kernels judge from the slopes that are found here.

use crate::rfpc::model::{self, Antenna, Pattern};
use bytemuck::Zeroable;
use gpu::rfpc::antenna::{Beam, OFFSET_ERROR, STEEPEST_SINC, STEEPNESS_BY_A_NULL, kind};
use gpu::rfpc::table::{Cell, Patterns, Table};
use std::f64::consts::{LN_2, LOG2_10, PI};

/// The relative error of an angle that is found in f32. A test in `gpu::rfpc::antenna` holds it.
const ANGLE_ERROR: f64 = 2.5e-7;

/// A direction this near an edge of a table counts as on it. It is a margin for rounding in f64.
const ON_THE_EDGE_DEG: f64 = 1e-9;

/// A margin for comparing an angle in f32 with a limit.
const ANGLE_MARGIN_RAD: f64 = 1e-5;

/// The largest relative error of a level in f32, however loose the tolerance is. It is a choice, equal to the
/// default tolerance, and it sets the band of doubt around the cutoff.
const LEVEL_ERROR: f64 = 1e-5;

/// The share of a level's allowed error that an offset in f32 may take. It is a choice. `OFFSET_ERROR` is the
/// worst of a million tries, and the usual error is several times less.
const OFFSET_SHARE: f64 = 0.8;

/// Weighted by their amplitudes, targets in a sidelobe lie about this far from a null, in lobes.
const TYPICAL_TO_NULL: f32 = 0.3;

pub struct Gain {
    pub beam: Beam,
    /// The two-way gain where the level is 1.
    pub peak: f64,
    /// Whether levels in f32 would break the tolerance, so that every pair needs f64.
    pub needs_f64: bool,
    /// The relative error of an amplitude from a sinc's level in f32, which grows with its gain. It is 0 for other kinds.
    pub sinc_error: f64,
    /// The tabulated gains, padded to as many as their cells. Without a table, each has one unused element.
    pub gains: Vec<f64>,
    pub cells: Vec<Cell>,
}

impl Gain {
    /// `power` is 1 for the field law and 2 for the power law, which doubles a level's relative error.
    pub fn new(antenna: Option<&Antenna>, wavelength_m: f64, power: i32, tolerance: f64) -> Self {
        let (gains, cells) = (vec![0.0], vec![Cell::zeroed()]);
        let mut gain =
            Self { beam: Beam::zeroed(), peak: 1.0, needs_f64: false, sinc_error: 0.0, gains, cells };
        let Some(antenna) = antenna else { return gain };
        let cutoff = antenna.cutoff_db.map_or(0.0, |db| 10f64.powf(db / 20.0));
        let allowed = tolerance.min(LEVEL_ERROR) / power as f64;
        match &antenna.beam {
            &model::Beam::Aperture { length_m, height_m } => {
                gain.beam.kind = kind::APERTURE;
                gain.beam.shape = [length_m / wavelength_m, height_m / wavelength_m];
                gain.peak = (4.0 * PI * gain.beam.shape[0] * gain.beam.shape[1]).powi(2);
                let longest = gain.beam.shape[0].max(gain.beam.shape[1]);
                gain.beam.steepness[0] = longest as f32 * STEEPNESS_BY_A_NULL / TYPICAL_TO_NULL;
                // In f32, `math::split` reduces a sinc's argument only below 2^22, about 4e6.
                gain.needs_f64 = longest > 1e6;
            }
            &model::Beam::Sinc { max_gain_db, weight } => {
                gain.beam.kind = kind::SINC;
                gain.beam.shape = [weight.abs(), max_gain_db / 10.0 * LOG2_10];
                gain.peak = 10f64.powf(max_gain_db / 5.0);
                gain.beam.steepness[0] =
                    (gain.beam.shape[1] * LN_2 * weight.abs() / PI) as f32 * STEEPEST_SINC;
                // The level is 2^(shape[1] (sinc - 1)), and the sinc's error is about that of its angle. This
                // may take half of the allowed error.
                let error = gain.beam.shape[1] * LN_2 * ANGLE_ERROR;
                (gain.needs_f64, gain.sinc_error) = (error > allowed / 2.0, error * f64::from(power));
            }
            model::Beam::Tables { tx, rx } => {
                gain.beam.kind = if tx == rx { kind::TABLE } else { kind::TWO_TABLES };
                gain.beam.clear_sine = 1.0;
                let sending = gain.add_table(tx, allowed, cutoff);
                let receiving = if tx == rx { sending } else { gain.add_table(rx, allowed, cutoff) };
                gain.beam.tables = [sending.0, receiving.0];
                gain.peak = sending.1 * receiving.1;
                // The level is the square root of the product of two gains, neither of which is above 1. So
                // it reaches the cutoff only where each gain reaches `least`.
                let least = if tx == rx { cutoff } else { cutoff * cutoff };
                let widest_deg = widest_deg(tx, least * sending.1).min(widest_deg(rx, least * receiving.1));
                gain.beam.widest_rad = (widest_deg.to_radians() + ANGLE_MARGIN_RAD) as f32;
            }
        }
        gain.beam.cutoff = cutoff;
        gain.beam.most_doubt = (OFFSET_SHARE * allowed) as f32;
        gain.beam.shape_f32 = gain.beam.shape.map(|value| value as f32);
        // A level in f32 is in doubt within three times its error of the cutoff, which is a margin.
        gain.beam.cutoff_f32 = [-3.0, 3.0].map(|side| (cutoff * (1.0 + side * LEVEL_ERROR)) as f32);
        gain
    }

    /// The gain of a transmitter and another receiver: the transmitter's with the tables of both, the
    /// receiver's beam, and the level below which the two together count as zero.
    pub fn of_two(
        antennas: [Option<&Antenna>; 2],
        wavelength_m: f64,
        power: i32,
        tolerance: f64,
    ) -> (Self, Beam, f64) {
        let [mut gain, receiving] = [0, 1].map(|side| {
            let alone = antennas[side].map(|antenna| antenna.one_way(side));
            let mut gain = Self::new(alone.as_ref(), wavelength_m, power, tolerance);
            gain.beam.is_signed = antennas[side].is_some_and(|antenna| antenna.signed_sidelobes).into();
            gain
        });
        let mut receiver = receiving.beam;
        receiver.tables.iter_mut().for_each(|table| table.start += gain.gains.len() as u32);
        gain.gains.extend(receiving.gains);
        gain.cells.extend(receiving.cells);
        gain.sinc_error = gain.sinc_error.max(receiving.sinc_error);
        (gain.peak, gain.needs_f64) =
            (gain.peak.sqrt() * receiving.peak.sqrt(), gain.needs_f64 || receiving.needs_f64);
        (gain, receiver, Antenna::joint_cutoff(antennas))
    }

    /// The widest angle over which targets can usually share a bearing, and still have their levels in f32.
    pub fn widest_group_rad(&self) -> f64 {
        let is_in_f32 = self.beam.kind != kind::NONE && !self.needs_f64;
        let widest_rad = self.beam.most_doubt / (OFFSET_ERROR * self.beam.steepness[0]);
        if is_in_f32 { widest_rad.into() } else { f64::INFINITY }
    }

    pub fn patterns(&self) -> Patterns<'_> {
        Patterns::new(&self.gains, &self.cells)
    }

    /// Appends a pattern to the tables, and returns its grid and its peak gain. A cell in which f32 could
    /// have a relative error above `allowed` is filled with NaN. The beam's steepness grows, and its clear
    /// cone narrows, to hold for this pattern too.
    fn add_table(&mut self, pattern: &Pattern, allowed: f64, cutoff: f64) -> (Table, f64) {
        let Pattern { theta, phi, gain } = pattern;
        let peak = gain.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let start = self.gains.len();
        self.gains.extend(gain.iter().map(|gain| gain / peak));
        let at = |row: usize, column: usize| {
            self.gains[start + row.min(theta.count - 1) * phi.count + column.min(phi.count - 1)]
        };
        // The two ends of a full turn make no seam if they agree to the precision of f32.
        let is_seamless = phi.last_deg - phi.first_deg == 360.0
            && (0..theta.count).all(|row| (at(row, 0) - at(row, phi.count - 1)).abs() <= 1e-7 * at(row, 0));
        // The cells of such a grid start at least half a cell before -90 degrees: see `Table::row_len`.
        let first_column =
            if is_seamless { ((-90.0 - phi.first_deg) / phi.step_deg() - 0.5).floor() } else { 0.0 };
        let row_len = Table::row_len(phi.count as u32) as usize;

        // The error of each angle in f32, in cells. Theta's is in proportion to theta, and phi's is taken as
        // that of half a turn everywhere.
        let theta_error =
            |row: usize| ANGLE_ERROR * ((theta.first_deg / theta.step_deg()).abs() + row as f64 + 1.0);
        let phi_error = ANGLE_ERROR * 180.0 / phi.step_deg();
        self.cells.extend((0..theta.count * row_len).map(|i| {
            let (row, column) = (i / row_len, first_column + (i % row_len) as f64);
            let column = column.rem_euclid((phi.count - 1) as f64) as usize;
            let [a, b, c, d] = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| at(row + i, column + j));
            let error = (b - a).abs().max((d - c).abs()) * theta_error(row)
                + (c - a).abs().max((d - b).abs()) * phi_error;
            // Two gains above 1e-15 have a product that f32 can hold.
            let suits_f32 = error <= allowed * a.min(b).min(c).min(d) && (a == 0.0 || a > 1e-15);
            if suits_f32 && a > 0.0 && row + 1 < theta.count {
                let (most, of_cell) = (&mut self.beam.steepness, steepness(pattern, row, [a, b, c, d]));
                *most = [0, 1].map(|i| most[i].max(of_cell[i] as f32));
            }
            let terms = [(a + b + c + d) / 4.0, (b + d - a - c) / 2.0, (c + d - a - b) / 2.0, a + d - b - c];
            Cell(terms.map(|term| if suits_f32 { term as f32 } else { f32::NAN }))
        }));

        // If the grid is wider than a turn, the turn nearest to -180..180 degrees is used.
        let first_phi = (-180f64).min(phi.last_deg - 360.0).max(phi.first_deg);
        // A direction near an edge of the grid needs f64. The boresight is not an edge, nor are the ends of a
        // grid with no seam. Those are moved outwards, by 1e-3 degrees and by 1 degree, which is well beyond
        // the doubt of an angle in f32.
        let edges = [
            [if theta.first_deg <= 0.0 { -1e-3 } else { theta.first_deg }, theta.last_deg.min(90.0)],
            if is_seamless { [-91.0, 271.0] } else { [first_phi, phi.last_deg.min(first_phi + 360.0)] },
        ];
        // If neither gain is below the cutoff, nor is the level.
        let first_cut = self.gains[start..].iter().position(|&gain| gain < cutoff).map(|i| i / phi.count);
        let lit_deg = first_cut.map_or(90.0, |row| theta.first_deg + (row as f64 - 1.0) * theta.step_deg());
        let clear_deg = if is_seamless && theta.first_deg <= 0.0 {
            lit_deg.clamp(0.0, edges[0][1].max(0.0))
        } else {
            0.0
        };
        self.beam.clear_sine =
            self.beam.clear_sine.min((clear_deg.to_radians().sin() - ANGLE_MARGIN_RAD) as f32);

        let table = Table {
            first_deg: [theta.first_deg, phi.first_deg],
            limits_deg: [
                [theta.first_deg, phi.first_deg].map(|angle| angle - ON_THE_EDGE_DEG),
                [theta.last_deg.min(90.0), phi.last_deg].map(|angle| angle + ON_THE_EDGE_DEG),
            ],
            cells_per_deg: [theta, phi].map(|axis| axis.step_deg().recip()),
            lines: [theta.count as u32, phi.count as u32],
            middle_turns: edges.map(|[first, last]| ((first + last) / 720.0) as f32),
            half_turns: edges.map(|[first, last]| ((last - first) / 720.0) as f32),
            cells_per_turn: [theta, phi].map(|axis| (360.0 / axis.step_deg()) as f32),
            offset_cells: [(theta, 0.0), (phi, first_column)]
                .map(|(axis, first)| (-axis.first_deg / axis.step_deg() - first - 0.5) as f32),
            start: start as u32,
            padding: 0,
        };
        self.gains.resize(self.cells.len(), 0.0);
        (table, peak)
    }
}

/// [`Beam::steepness`] for one cell in a row of a pattern, whose corners have positive gains. Theta grows
/// from `a` to `b`, and phi from `a` to `c`.
fn steepness(pattern: &Pattern, row: usize, [a, b, c, d]: [f64; 4]) -> [f64; 2] {
    let [step, phi_step] = [pattern.theta, pattern.phi].map(|axis| axis.step_deg().to_radians());
    let inner = pattern.theta.first_deg.to_radians() + row as f64 * step;
    if inner + step <= ANGLE_MARGIN_RAD * step || inner >= PI / 2.0 {
        return [0.0; 2];
    }
    let least = a.min(b).min(c).min(d);
    let by_theta = (b - a).abs().max((d - c).abs()) / (least * step);
    let [by_inner_phi, by_outer_phi] = [c - a, d - b].map(|change| change.abs() / (least * phi_step));
    // A change of direction moves phi by 1 / sin(theta) times as much.
    let outside = by_outer_phi / (inner + step).min(PI / 2.0).sin();
    if inner > step / 2.0 {
        [by_theta.hypot(outside.max(by_inner_phi / inner.sin())), 0.0]
    } else {
        let to_boresight = (-inner / step).max(0.0);
        let on_boresight = (1.0 - to_boresight) * by_inner_phi + to_boresight * by_outer_phi;
        // A gain that depends on phi by less than the precision of f32 does not count as depending on it.
        [by_theta.hypot(outside), if on_boresight < 1e-7 { 0.0 } else { on_boresight }]
    }
}

/// Beyond this theta, the pattern has no gain that is both positive and at least `least`.
fn widest_deg(pattern: &Pattern, least: f64) -> f64 {
    // The 1e-9 is a margin for rounding, which keeps a gain that is exactly at the cutoff.
    let last = pattern.gain.iter().rposition(|&gain| gain > 0.0 && gain >= least * (1.0 - 1e-9));
    let lines = last.map_or(0, |last| last / pattern.phi.count + 1);
    (pattern.theta.first_deg + lines as f64 * pattern.theta.step_deg()).min(pattern.theta.last_deg).min(90.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;
    use glam::{DMat3, DVec3, Vec3};
    use gpu::math::dot;

    /// The error that a level in f32 may have with no offset at all. For a table and a sinc it is what
    /// [`Gain::new`] allows at the default tolerance, and for an aperture that of its sincs.
    const OWN_ERRORS: [f64; 5] = [0.0, 1e-6, 5e-6, 1e-5, 1e-5];

    fn in_cube(rng: &mut Rng) -> DVec3 {
        DVec3::from([(); 3].map(|()| 2.0 * rng.f64() - 1.0))
    }

    /// A beam that is wider along X than along Y, and whose gain on the boresight depends on phi by `dimple`.
    fn pattern([first_phi, last_phi]: [f64; 2], dimple: f64) -> Pattern {
        let row = |i: usize| {
            let (theta, phi) =
                ((i / 28) as f64 * 0.2, first_phi + (last_phi - first_phi) * (i % 28) as f64 / 27.0);
            let (sin, cos) = phi.to_radians().sin_cos();
            [theta, phi, (1.0 + dimple * cos) * (-0.1 * theta * theta * (1.0 + sin * sin)).exp()]
        };
        Pattern::from_rows(&(0..28 * 30).map(row).collect::<Vec<_>>()).unwrap()
    }

    /// Holds levels near random bearings against those in f64, and returns the share that needed no guard.
    fn clear_share<const KIND: u32>(beam: model::Beam, cutoff_db: Option<f64>) -> f64 {
        let gain = Gain::new(Some(&Antenna { cutoff_db, ..Antenna::new(beam) }), 0.03, 1, 1e-5);
        let (beam, patterns, rng) = (&gain.beam, gain.patterns(), &mut Rng::with_seed(1));
        let (count, mut clear, mut undecided) = (200_000, 0, 0);
        for _ in 0..count {
            let ray = (DVec3::Z + 0.1 * rng.f64() * in_cube(rng)) * 7e5;
            let turn = DMat3::from_axis_angle(in_cube(rng).normalize(), rng.f64().powi(4));
            let step = in_cube(rng) * 10f64.powf(5.0 * rng.f64());
            let exact = beam.level(patterns, ray + turn * step);

            let rows = [0, 1, 2].map(|i| turn.row(i).as_vec3());
            let offset = Vec3::from(rows.map(|row| dot(row, step.as_vec3())));
            let sizes = Vec3::from(rows.map(|row| dot(row.abs(), step.as_vec3().abs())));
            let bearing = beam.bearing::<KIND>(ray);
            let check = |level: f32, doubt: f32| {
                let allowed = (OWN_ERRORS[KIND as usize] + doubt as f64) * exact;
                assert!(
                    level.is_nan() || (level as f64 - exact).abs() <= allowed,
                    "{level} for {exact}, {doubt}"
                );
            };
            let guarded = beam.guarded_level_near::<KIND>(patterns, &bearing, offset, sizes);
            check(guarded.value, guarded.doubt);
            undecided += u32::from(guarded.value.is_nan());
            if sizes.length() < beam.clear_radius::<KIND>(patterns, &bearing) {
                check(beam.level_near::<KIND>(patterns, &bearing, offset), beam.most_doubt);
                clear += 1;
            }
        }
        assert!(undecided < count / 20, "{undecided}");
        clear as f64 / count as f64
    }

    #[test]
    fn levels_near_a_bearing_are_within_their_doubts() {
        let tables = |tx: &Pattern, rx: &Pattern| model::Beam::Tables { tx: tx.clone(), rx: rx.clone() };
        let (round, dimpled) = (pattern([-180.0, 180.0], 0.0), pattern([0.0, 360.0], 0.2));
        for (cutoff_db, least) in [(None, 0.4), (Some(-30.0), 0.03)] {
            let aperture = model::Beam::Aperture { length_m: 12.0, height_m: 0.8 };
            let sinc = model::Beam::Sinc { max_gain_db: 30.0, weight: 80.0 };
            assert!(clear_share::<{ kind::APERTURE }>(aperture, cutoff_db) > least);
            assert!(clear_share::<{ kind::SINC }>(sinc, cutoff_db) > least);
            assert!(clear_share::<{ kind::TABLE }>(tables(&round, &round), cutoff_db) > least);
            assert!(clear_share::<{ kind::TWO_TABLES }>(tables(&round, &dimpled), cutoff_db) > least);
            let partial = pattern([-100.0, 160.0], 0.0);
            assert_eq!(clear_share::<{ kind::TABLE }>(tables(&partial, &partial), cutoff_db), 0.0);
        }
    }
}
