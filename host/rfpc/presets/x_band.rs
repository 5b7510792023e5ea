//! The mean backscatter of bare soil and of the sea at X band.
//!
//! Neither model has the form of a class, so each row is Radiant's own minimax fit to one at 9.5 GHz. The tests
//! below have the models' formulas and sources, and hold each fit to its model.

use super::Fit;

pub(super) static FITS: [Fit; 20] = [
    ("soil", "X", "HH", [-19.22, -2.5697e-3, -5.674, 12.985, 1.151, -0.068]),
    ("soil", "X", "HV", [-28.888, -2.4226e-3, -5.706, 12.067, 1.156, -0.0775]),
    ("soil", "X", "VV", [-18.295, -2.4226e-3, -5.706, 12.067, 1.156, -0.0775]),
    ("smooth_soil", "X", "HH", [-25.771, -4.0055e-3, -5.429, 13.569, 1.185, -0.0609]),
    ("smooth_soil", "X", "HV", [-36.732, -1.5369e-3, -5.961, 11.13, 1.132, -0.0889]),
    ("smooth_soil", "X", "VV", [-23.307, -1.5369e-3, -5.961, 11.13, 1.132, -0.0889]),
    ("sea_state_0", "X", "HH", [13.79, -2.9054e-4, -6.917, 67.301, 0.735, 1.7323]),
    ("sea_state_0", "X", "VV", [-37.097, -1.0438e-4, -7.611, 36.739, 0.614, 0.824]),
    ("sea_state_1", "X", "HH", [26.849, -4.2633e-5, -7.916, 73.579, 0.697, 1.8714]),
    ("sea_state_1", "X", "VV", [-28.087, -2.3370e-5, -8.412, 33.2, 0.589, 1.0087]),
    ("sea_state_2", "X", "HH", [36.464, -3.4750e-6, -9.277, 78.461, 0.68, 1.964]),
    ("sea_state_2", "X", "VV", [-20.292, -5.1681e-6, -9.228, 29.414, 0.609, 1.1874]),
    ("sea_state_3", "X", "HH", [58.849, -1.0724e-8, -12.699, 97.447, 0.608, 2.1252]),
    ("sea_state_3", "X", "VV", [-13.917, -6.0522e-7, -10.446, 28.992, 0.593, 1.3808]),
    ("sea_state_4", "X", "HH", [31.695, -9.7806e-10, -14.0, 66.62, 0.787, 1.9323]),
    ("sea_state_4", "X", "VV", [-7.881, -3.7415e-8, -12.08, 29.212, 0.59, 1.5657]),
    ("sea_state_5", "X", "HH", [16.76, -6.2297e-10, -14.0, 48.972, 0.974, 1.7412]),
    ("sea_state_5", "X", "VV", [-5.583, -1.5270e-9, -14.0, 26.247, 0.663, 1.6307]),
    ("sea_state_6", "X", "HH", [10.211, -3.1790e-10, -13.994, 40.407, 1.119, 1.6079]),
    ("sea_state_6", "X", "VV", [-9.952, -1.3059e-9, -14.0, 17.292, 0.955, 1.3915]),
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rfpc::model::LIGHT_M_PER_S;
    use gpu::rfpc::backscatter::log_sigma0;
    use num_complex::Complex64;
    use std::f64::consts::{FRAC_PI_2, TAU};

    const FREQ_GHZ: f64 = 9.5;

    /// The empirical model of Y. Oh, K. Sarabandi and F. T. Ulaby, IEEE Trans. Geosci. Remote Sens. 30(2), 1992, as
    /// in code 10.5 of Ulaby and Long's *Microwave Radar and Radiometric Remote Sensing*. SenSE has the same
    /// constants. The permittivity is that of the code's own example at 9.5 GHz, for a moisture of 16%.
    #[allow(clippy::approx_constant, reason = "6.28 is a permittivity")]
    fn soil_db(rms_height_m: f64, polarisation: &str, incidence_deg: f64) -> f64 {
        let (permittivity, theta) = (Complex64::new(6.28, -1.53), incidence_deg.to_radians());
        let reflectivity = |theta: f64, weight: Complex64| {
            let (above, below) = (weight * theta.cos(), (permittivity - theta.sin().powi(2)).sqrt());
            ((above - below) / (above + below)).norm_sqr()
        };
        let at_nadir = reflectivity(0.0, Complex64::ONE);
        let both = reflectivity(theta, Complex64::ONE) + reflectivity(theta, permittivity);
        let ks = TAU * FREQ_GHZ * 1e9 / LIGHT_M_PER_S * rms_height_m;
        let mean = 0.7 * (1.0 - (-0.65 * ks.powf(1.8)).exp()) * theta.cos().powi(3) * both;
        let hh_over_mean = 1.0 - (theta / FRAC_PI_2).powf(1.0 / (3.0 * at_nadir)) * (-ks).exp();
        let share = match polarisation {
            "HH" => hh_over_mean,
            "VV" => 1.0 / hh_over_mean,
            _ => 0.23 * at_nadir.sqrt() * (1.0 - (-ks).exp()) / hh_over_mean,
        };
        10.0 * (mean * share).log10()
    }

    /// The Naval Research Laboratory's model, by V. Gregers-Hansen and R. Mital (2012, DTIC ADA559494), as in its
    /// authors' program at github.com/scivision/nrl-radar-sea-clutter. It was fitted up to 60 degrees of grazing.
    fn sea_db(state: f64, polarisation: &str, incidence_deg: f64) -> f64 {
        let c = match polarisation {
            "HH" => [-73.0, 20.781, 7.351, 25.65, 0.0054],
            _ => [-50.796, 25.93, 0.7093, 21.588, 0.00211],
        };
        let grazing_deg = 90.0 - incidence_deg;
        let of_angle = c[1] * grazing_deg.to_radians().sin().log10() + c[4] * grazing_deg.powi(2);
        let of_freq = FREQ_GHZ.log10() * (27.5 + c[2] * grazing_deg) / (1.0 + 0.95 * grazing_deg);
        let of_state = c[3] * (1.0 + state).powf(1.0 / (2.0 + 0.085 * grazing_deg + 0.033 * state));
        c[0] + of_angle + of_freq + of_state
    }

    #[test]
    fn every_fit_follows_its_model() {
        for (name, _, polarisation, p) in FITS {
            let fit_db = |deg: f64| log_sigma0(p, deg.to_radians(), |rate, x| (-rate * x).exp(), f64::cos);
            for deg in (0..=900).map(|tenths| f64::from(tenths) / 10.0) {
                let (model_db, fitted_deg) = match (name, name.strip_prefix("sea_state_")) {
                    (_, Some(state)) => (sea_db(state.parse().unwrap(), polarisation, deg), 30.0..=87.0),
                    ("soil", _) => (soil_db(0.01, polarisation, deg), 0.0..=80.0),
                    _ => (soil_db(0.003, polarisation, deg), 0.0..=80.0),
                };
                let is_near = (fit_db(deg) - model_db).abs() < 0.2;
                assert!(is_near || !fitted_deg.contains(&deg), "{name} {polarisation} at {deg}");
                assert!((-70.0..10.0).contains(&fit_db(deg)), "{name} {polarisation} at {deg}");
            }
        }
    }
}
