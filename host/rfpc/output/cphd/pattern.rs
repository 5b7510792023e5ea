//! Describes an antenna's main lobe as CPHD does, by a polynomial for its one-way gain in dB:
//!
//! ```text
//! gain = GainZero + sum of  c[i, j] (x - x0)^i (y - y0)^j
//! ```
//!
//! Here x and y are the cosines of a direction with the axes of the antenna's frame, and (x0, y0) is the
//! electrical boresight, at the lobe's peak. The terms are fitted along rays from the peak to the lobe's edge.

use crate::rfpc::output::nga::element::{constant, element, polynomial, surface};
use crate::rfpc::output::nga::fit::least_squares;
use crate::rfpc::output::nga::main_lobe::MainLobe;
use glam::DVec2;
use std::f64::consts::TAU;

/// The highest sum of exponents. With it, a uniformly lit aperture is within 0.01 dB.
const DEGREE: usize = 8;
/// The samples: so many rays, with so many points on each.
const RAYS: usize = 48;
const POINTS: usize = 16;

/// The main lobe of one antenna.
pub struct GainFit {
    pub boresight: DVec2,
    peak_db: f64,
    terms: Vec<([usize; 2], f64)>,
    /// Where the terms hold, in words.
    pub limits: String,
}

impl GainFit {
    /// An antenna with the same gain everywhere.
    pub fn isotropic() -> Self {
        let limits = "the gain is 0 dB in every direction".into();
        Self { boresight: DVec2::ZERO, peak_db: 0.0, terms: vec![([0, 0], 0.0)], limits }
    }

    pub fn of(lobe: &MainLobe) -> Self {
        let (gain_db, reach) = (|offset| lobe.gain_db(offset), |ray| lobe.reach(ray));
        let reaches = [DVec2::X, DVec2::Y].map(|axis| [reach(-axis), reach(axis)]);
        let scale = DVec2::from(reaches.map(|[back, forth]| back.max(forth).max(1e-9)));
        let samples = (0..RAYS).flat_map(|i| {
            let ray = (DVec2::from_angle(TAU * i as f64 / RAYS as f64) * scale).normalize();
            let edge = ray * reach(ray);
            (1..=POINTS).map(move |j| edge * (j as f64 / POINTS as f64))
        });
        let (offsets, gains_db): (Vec<_>, Vec<_>) =
            samples.map(|offset| (offset, gain_db(offset))).filter(|(_, db)| db.is_finite()).unzip();
        let terms = fitted(&offsets, &gains_db, scale);

        let fit_db =
            |offset| terms.iter().map(|&(exponents, value)| value * power(offset, exponents)).sum::<f64>();
        let error_db = offsets
            .iter()
            .zip(&gains_db)
            .map(|(&offset, db)| (fit_db(offset) - db).abs())
            .fold(0.0, f64::max);
        let (least_db, [[left, right], [down, up]]) = (gains_db.iter().copied().fold(0.0, f64::min), reaches);
        let limits = format!(
            "within {error_db:.3} dB over the main lobe down to {least_db:.1} dB, which reaches from the electrical \
             boresight by -{left:.3e} to {right:.3e} in DCX and by -{down:.3e} to {up:.3e} in DCY; not valid beyond it"
        );
        Self { boresight: lobe.boresight, peak_db: lobe.peak_db(), terms, limits }
    }

    /// The AntPattern element. The simulated gain is that at `freq_hz` over the whole band, and has no phase.
    pub fn describe(&self, id: &str, freq_hz: f64, is_per_vector: bool) -> String {
        element!("AntPattern":
            element!("Identifier": id),
            element!("FreqZero": freq_hz),
            element!("GainZero": self.peak_db),
            element!("EBFreqShift": false),
            element!("MLFreqDilation": false),
            element!("EB":
                polynomial("DCXPoly", [self.boresight.x]),
                polynomial("DCYPoly", [self.boresight.y]),
                if is_per_vector { element!("UseEBPVP": true) } else { String::new() },
            ),
            element!("Array": surface("GainPoly", &self.terms), constant("PhasePoly", 0.0)),
            element!("Element": constant("GainPoly", 0.0), constant("PhasePoly", 0.0)),
        )
    }
}

/// The terms that come nearest to the gains, with no constant. `scale` is about the largest offset along each axis.
fn fitted(offsets: &[DVec2], gains_db: &[f64], scale: DVec2) -> Vec<([usize; 2], f64)> {
    let exponents: Vec<_> = (1..=DEGREE).flat_map(|sum| (0..=sum).map(move |i| [sum - i, i])).collect();
    let column = |&exponents| offsets.iter().map(|&offset| power(offset / scale, exponents)).collect();
    let weights = least_squares(&exponents.iter().map(column).collect::<Vec<_>>(), gains_db);
    // A term that stays below a millionth of a dB is rounding, as the odd ones of a symmetric lobe are.
    let terms = exponents.into_iter().zip(weights).filter(|(_, weight)| weight.abs() > 1e-6);
    let terms = terms.map(|(exponents, weight)| (exponents, weight / power(scale, exponents)));
    std::iter::once(([0, 0], 0.0)).chain(terms).collect()
}

fn power(offset: DVec2, [i, j]: [usize; 2]) -> f64 {
    offset.x.powi(i as i32) * offset.y.powi(j as i32)
}
