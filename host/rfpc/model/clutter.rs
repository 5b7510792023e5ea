//! Gives a table's facets the polarimetric speckle that terrain has. `gpu::rfpc::terrain::speckle` has the law.

use super::polarisation::Polarimetry;
use super::radar::Amplitude;
use super::target::Target;
use gpu::random;
use gpu::rfpc::terrain::speckle::{Copolar, HH, Speckle, gain_and_turns};
use num_complex::Complex32;
use std::f64::consts::TAU;

impl Polarimetry<'_> {
    /// How VV follows from HH in the class that has this number.
    pub fn copolar(&self, class: u32) -> Copolar {
        self.polarimetric.get(&class).map_or(Copolar::ALIKE, |class| {
            let (size, (sin, cos)) = (class.correlation, class.phase_rad.sin_cos());
            let shared = Complex32::new((size * cos) as f32, (-size * sin) as f32);
            Copolar { shared, own: (1.0 - size * size).sqrt() as f32 }
        })
    }
}

/// Turns a facet as its table has it, which is as HH sees it, into what a polarisation sees. What is random in that
/// depends on the facet's position and phase alone. A point is left as it is.
pub(crate) fn polarise_facet(target: &mut Target, polarimetry: &Polarimetry) {
    let polarisation = polarimetry.polarisation.of_clutter() as u32;
    let Some(class) = target.class.filter(|_| polarisation != HH) else { return };
    // Adding zero makes -0 the same as 0.
    let [x, y, z, phase] = target.position.extend(target.phase_rad).to_array().map(|n| (n + 0.0).to_bits());
    let lasting = random::bits(random::bits(x, [y, z]), [phase, 0]);
    let factor =
        Speckle { coherence: 1.0, lasting, passing: 0 }.factor(polarisation, || polarimetry.copolar(class));
    let (gain, turns) = gain_and_turns(factor, (polarimetry.amplitude == Amplitude::Power).into());
    (target.size_m2, target.phase_rad) = (target.size_m2 * gain, target.phase_rad + TAU * turns);
}

#[cfg(test)]
mod tests {
    use super::super::polarisation::{PolarimetricClass, Polarisation};
    use super::*;
    use num_complex::Complex64;

    #[test]
    fn facets_have_their_class_s_correlation_under_either_law() {
        const COUNT: u32 = 40_000;
        let class = PolarimetricClass { coefficients: [[0.0; 6]; 3], correlation: 0.6, phase_rad: 2.0 };
        let (classes, polarimetric) = (&Default::default(), &[(1, class)].into());
        for (amplitude, exponent) in [(Amplitude::Field, 0.5), (Amplitude::Power, 1.0)] {
            let seen = |mut target: Target, polarisation| {
                polarise_facet(&mut target, &Polarimetry { polarisation, classes, polarimetric, amplitude });
                target
            };
            // They lie on a grid and have one phase, which leaves the hash the least to work on.
            let facet = |i: u32, class| {
                Target::surface([f64::from(i % 200), f64::from(i / 200), 0.0], [0.0, 0.0, 1.0], class, 1.0)
            };
            let mean = |first, second| {
                let z = |i, polarisation| {
                    let Target { size_m2, phase_rad, .. } = seen(facet(i, 1), polarisation);
                    Complex64::from_polar(size_m2.powf(exponent), phase_rad)
                };
                (0..COUNT).map(|i| z(i, first) * z(i, second).conj()).sum::<Complex64>() / f64::from(COUNT)
            };
            let [hh, hv, vh, vv] = Polarisation::ALL;
            for (first, second, expected) in [
                (hh, vv, Complex64::from_polar(0.6, 2.0)),
                (vv, vv, Complex64::ONE),
                (hv, vh, Complex64::ONE),
                (hh, hv, Complex64::ZERO),
                (vv, hv, Complex64::ZERO),
            ] {
                assert!((mean(first, second) - expected).norm() < 0.015, "{first} {second}");
            }
            let point = Target::point([1.0, 2.0, 3.0], 4.0);
            assert_eq!([seen(facet(7, 1), hh), seen(facet(7, 2), vv)], [facet(7, 1), facet(7, 2)]);
            assert_eq!(seen(point, hv), point);
        }
    }
}
