//! The factors that turn a calibrated pixel's power into a cross-section, and into the backscatter of level ground.
//!
//! The pixels are scaled as any calibrated image's are, which takes out all that varies quickly. So the factor for the
//! chosen quantity is 1, and those for the other two depend on the incidence alone. That for a cross-section also depends
//! on the resolution, and so bends where the track cuts the aperture short. It is fitted where the aperture is as at the SCP.

use super::flight::Dwell;
use super::plan::Plan;
use super::polynomial::Wanted;
use crate::rfpc::focus::calibration::Calibration;
use crate::rfpc::focus::grid::Site;
use crate::rfpc::focus::illumination::Illumination;
use crate::rfpc::output::nga::sheet::Sheet;
use crate::{Error, Result};
use glam::{DVec2, Vec3};
use rayon::prelude::*;

/// The standard's names for the factors, in its order.
const NAMES: [&str; 4] = ["RCSSFPoly", "SigmaZeroSFPoly", "BetaZeroSFPoly", "GammaZeroSFPoly"];

/// A polynomial gains no terms once it is within this share, and earns a warning if it misses by so many dB. Both are choices.
const CLOSE: f64 = 0.002;
const FAR_DB: f64 = 0.2;

/// A peak costs a sum over all the pulses, so only one in so many of the plan's samples is taken.
const STRIDE: usize = 2;

pub struct Radiometry {
    pub factors: Vec<(&'static str, Sheet)>,
    pub warning: Option<String>,
}

impl Radiometry {
    /// For pixels whose power is this quantity.
    pub fn new(illumination: &Illumination, plan: &Plan, quantity: Calibration) -> Result<Self> {
        let factors_at = |place: DVec2| {
            let site = Site { position: plan.plane.ground(place), normal: Vec3::Z };
            let response = illumination.response(site.position)?;
            let power = |quantity: Calibration| f64::from(quantity.factor(&site, response)).powi(2);
            let [sigma0, beta0, gamma0] =
                [Calibration::Sigma0, Calibration::Beta0, Calibration::Gamma0].map(power);
            let factors = [illumination.peak(site.position).powi(-2), sigma0, beta0, gamma0]
                .map(|own| own / power(quantity));
            factors.iter().all(|factor| factor.is_normal()).then_some(factors)
        };
        let at_scp = factors_at(DVec2::ZERO).ok_or_else(|| {
            Error::Input(
                "a SICD is calibrated from the middle of its extent, which the antenna does not light. Give an extent that it \
                 does, or do not calibrate"
                    .into(),
            )
        })?;
        let cuts = |dwell: Dwell| [dwell.pulses().start == 0, dwell.pulses().end == plan.flight.pulses.len()];
        let sample = |&(place, dwell): &(DVec2, Dwell)| {
            Some((place, cuts(dwell) == cuts(plan.dwell), factors_at(place)?))
        };
        let samples: Vec<_> = plan.samples.all.par_iter().step_by(STRIDE).filter_map(sample).collect();

        let fit = |i: usize| {
            let alike = samples.iter().filter(|(_, is_alike, _)| *is_alike);
            let wanted =
                alike.map(|&(place, _, own)| Wanted { place, value: own[i], weight: own[i].recip() });
            (NAMES[i], Sheet::fit(at_scp[i], &Vec::from_iter(wanted), CLOSE * at_scp[i]))
        };
        let factors = Vec::from_iter((0..NAMES.len()).map(fit));
        let misses = |i: usize| {
            let (name, sheet) = &factors[i];
            let is_near = |(place, _, own): &&(DVec2, bool, [f64; 4])| {
                (10.0 * (sheet.at(*place) / own[i]).log10()).abs() <= FAR_DB
            };
            let share = 1.0 - samples.iter().filter(is_near).count() as f64 / samples.len() as f64;
            (share > 0.0).then(|| format!("{name} on about {:.0}% of the lit image", (100.0 * share).ceil()))
        };
        let misses = Vec::from_iter((0..NAMES.len()).filter_map(misses));
        let warning = (!misses.is_empty()).then(|| {
            format!(
                "the SICD's calibration is over {FAR_DB} dB off in {}. That happens where the track or the gate cuts the \
                 aperture short, which a smaller extent avoids, and where it has only a few pulses",
                misses.join(", and in ")
            )
        });
        Ok(Self { factors, warning })
    }
}
