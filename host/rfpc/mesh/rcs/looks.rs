//! The frequencies and the directions at which a cross-section is wanted.

use crate::error::require;
use crate::rfpc::model::MAX_FREQ_HZ;
use crate::{Error, Result};
use glam::DVec3;
use gpu::rfpc::mesh::rcs::Look;

/// The most combinations of a frequency and a direction. It is a chosen limit on memory.
const MAX_LOOKS: usize = 1 << 24;

/// Every combination of some frequencies and some directions towards the radar.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Looks {
    /// The frequencies.
    pub freq_hz: Vec<f64>,
    /// The angles from +z.
    pub theta_deg: Vec<f64>,
    /// The angles from +x towards +y.
    pub phi_deg: Vec<f64>,
}

impl Looks {
    /// They are checked where they are used.
    pub fn new(
        freq_hz: impl Into<Vec<f64>>,
        theta_deg: impl Into<Vec<f64>>,
        phi_deg: impl Into<Vec<f64>>,
    ) -> Self {
        Self { freq_hz: freq_hz.into(), theta_deg: theta_deg.into(), phi_deg: phi_deg.into() }
    }

    /// The numbers that `FIRST:LAST:STEP` stands for, both ends included, or the one that a number does.
    pub fn steps(text: &str) -> Result<Vec<f64>> {
        let numbers: Option<Vec<f64>> = text.split(':').map(|part| part.trim().parse().ok()).collect();
        let (first, last, step) = match numbers.as_deref() {
            Some(&[only]) => (only, only, 1.0),
            Some(&[first, last, step]) => (first, last, step),
            _ => return Err(Error::Input(format!("{text:?} must be a number, or FIRST:LAST:STEP"))),
        };
        require!(
            [first, last, step].iter().all(|x| x.is_finite()) && step != 0.0,
            "{text:?} needs finite numbers, and a step that is not 0"
        );
        let steps = (last - first) / step;
        require!(steps < MAX_LOOKS as f64, "{text:?} has {steps:.2e} steps, and the limit is {MAX_LOOKS}");
        require!(
            steps >= 0.0 && (steps - steps.round()).abs() < 1e-6,
            "in {text:?}, which is FIRST:LAST:STEP, a whole number of steps must lead from {first} to {last}"
        );
        let steps = steps.round();
        Ok((0..=steps as usize).map(|i| first + (last - first) * i as f64 / steps.max(1.0)).collect())
    }

    /// How many frequencies, thetas and phis there are.
    pub fn shape(&self) -> [usize; 3] {
        [&self.freq_hz, &self.theta_deg, &self.phi_deg].map(Vec::len)
    }

    /// Each frequency with each theta and each phi, which runs fastest.
    pub fn iter(&self) -> impl Iterator<Item = [f64; 3]> {
        let directions =
            || self.theta_deg.iter().flat_map(|&theta| self.phi_deg.iter().map(move |&phi| [theta, phi]));
        self.freq_hz.iter().flat_map(move |&freq| directions().map(move |[theta, phi]| [freq, theta, phi]))
    }

    pub(super) fn check(&self) -> Result<()> {
        let count = self.shape().map(|len| len as f64).iter().product();
        require!(
            (1.0..=MAX_LOOKS as f64).contains(&count),
            "there are {count} combinations of frequency, theta and phi, and there must be from 1 to {MAX_LOOKS}"
        );
        for freq in &self.freq_hz {
            require!(
                (1e3..=MAX_FREQ_HZ).contains(freq),
                "the frequency {freq} is in Hz, and must be from 1e3 to {MAX_FREQ_HZ:e}"
            );
        }
        require!(
            self.theta_deg.iter().chain(&self.phi_deg).all(|deg| deg.is_finite()),
            "theta and phi must be finite"
        );
        Ok(())
    }

    /// The directions, in the same order.
    pub(super) fn directions(&self) -> Vec<Look> {
        let look = |theta_deg: f64, phi_deg: f64| {
            let [(sin_theta, cos_theta), (sin_phi, cos_phi)] =
                [theta_deg, phi_deg].map(|deg| deg.to_radians().sin_cos());
            let (toward, h) = (
                DVec3::new(sin_theta * cos_phi, sin_theta * sin_phi, cos_theta),
                DVec3::new(-sin_phi, cos_phi, 0.0),
            );
            Look { toward, polarisations: [h.as_vec3(), h.cross(toward).as_vec3()] }
        };
        self.theta_deg
            .iter()
            .flat_map(|&theta| self.phi_deg.iter().map(move |&phi| look(theta, phi)))
            .collect()
    }
}
