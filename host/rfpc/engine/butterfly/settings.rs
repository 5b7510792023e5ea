//! What the butterfly keeps for a whole task: how profiles are sampled, its two filters, and its shares of
//! the tolerance.

use super::prices::Prices;
use crate::Backend;
use crate::rfpc::engine::chebyshev;
use crate::rfpc::engine::costs::Costs;
use crate::rfpc::engine::fast::{deconvolution, semicircle};
use crate::rfpc::engine::laws::Laws;
use crate::rfpc::engine::options::sum_len;
use gpu::rfpc::butterfly::Sampling;
use gpu::rfpc::butterfly::taps::{Filter, SPREAD_TAPS, ShiftFilter, SpreadFilter, TERMS};
use gpu::rfpc::fft;
use num_complex::Complex32;
use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::Arc;

/// The butterfly is not used below this tolerance, plus the rounding of a sinc's gain. Its own roundings in f32 come to
/// about 6e-7, and interpolation can magnify both several times at a pulse.
pub const TIGHTEST_TOLERANCE: f64 = 3e-6;

/// At no pulse may a skeleton miss any proxy by more than this share of the tolerance. The r.m.s. error over
/// the proxies is then about a tenth of that.
const INTERPOLATION_SHARE: f64 = 0.25;

/// Nor by more than this, however loose the tolerance is. Each digit costs only about three nodes.
const LOOSEST_INTERPOLATION: f64 = 1e-3;

/// The error that rounding and the filters leave in a pulse, over the root of its exposure. It is twice
/// the usual error, as a margin, and `weak_pulses_are_done_again` tests it.
const ROUNDING_ERROR: f64 = 8e-7;

/// The same for interpolation, over its limit.
const INTERPOLATION_ERROR: f64 = 0.2;

pub struct Settings {
    pub laws: Arc<Laws>,
    pub prices: Prices,
    pub sampling: Sampling,
    pub spread: SpreadFilter,
    pub shift: ShiftFilter,
    /// What undoes the spreading at each frequency.
    pub deconvolution: Vec<f32>,
    /// The most that a skeleton may miss a proxy by, relative to the proxy's largest amplitude.
    pub interpolation_error: f64,
    /// A pulse keeps to the tolerance if its exposure is at most this many times its own mean power.
    pub most_exposure: f64,
    /// The energy that a target of amplitude 1 has in a profile.
    pub energy_of_one: f64,
    /// The memory within which one butterfly must do one top tile.
    pub tile_bytes: usize,
    /// For tests: the butterfly is taken wherever it can be, whatever it costs.
    pub is_favoured: bool,
}

impl Settings {
    pub fn new(
        laws: &Arc<Laws>,
        backend: &Backend,
        tolerance: f64,
        tile_bytes: usize,
        is_favoured: bool,
    ) -> Self {
        let (physics, freq_count) = (&laws.physics, laws.physics.freq_count as usize);
        // The shift needs more room between the band and its alias to be flat to less than 1e-6.
        let cells = (freq_count as f64 * if tolerance < 1e-5 { 2.4 } else { 2.0 }).ceil() as usize;
        let points = fft::POINTS as usize;
        let period =
            if cells < points { cells.next_power_of_two().max(16) } else { cells.next_multiple_of(points) };

        let spread = filter(|cells| semicircle(SPREAD_TAPS as f64, SPREAD_STEEPNESS, cells));
        let shift = shift_filter(freq_count as f64 / period as f64);

        let interpolation_error = (INTERPOLATION_SHARE * tolerance).min(LOOSEST_INTERPOLATION);
        Self {
            laws: laws.clone(),
            prices: Prices::new(backend, laws, period),
            sampling: Sampling {
                cells_per_m: physics.step_turns_per_m.abs() * period as f64,
                turns_per_m: physics.turns_per_m,
                period: period as u32,
                sum_len: sum_len(tolerance).max(64) as u32,
            },
            deconvolution: deconvolution(SPREAD_TAPS as f64, SPREAD_STEEPNESS, freq_count, period),
            interpolation_error,
            most_exposure: (tolerance / ROUNDING_ERROR.hypot(INTERPOLATION_ERROR * interpolation_error))
                .powi(2),
            energy_of_one: spread.taps::<SPREAD_TAPS>(0.0).iter().map(|&tap| f64::from(tap * tap)).sum(),
            spread,
            shift,
            tile_bytes,
            is_favoured,
        }
    }

    /// Whether the NUFFT might take long enough over so many targets and pulses for a plan to pay.
    pub fn may_pay(&self, targets: usize, pulses: usize, costs: &Costs) -> bool {
        targets > 0
            && (self.is_favoured || targets as f64 * pulses as f64 * costs.pair > self.prices.least_gain)
    }

    /// The memory of one pulse's range profile.
    pub fn profile_bytes(&self) -> usize {
        self.sampling.period as usize * size_of::<Complex32>()
    }

    /// The turns of phase in a metre of range at the middle frequency, and how many more at the band's edge.
    pub fn band_turns_per_m(&self) -> (f64, f64) {
        let physics = &self.laws.physics;
        (physics.turns_per_m.abs(), physics.step_turns_per_m.abs() * (physics.freq_count / 2) as f64)
    }
}

/// The beta of the spreading kernel: 2.30 times its width, as for the kernel in `fast/spreading_kernel.rs`.
const SPREAD_STEEPNESS: f64 = 2.3 * SPREAD_TAPS as f64;

/// The filter that shifts a profile whose band is this share of its sampling rate. It is a sinc under the spreading
/// kernel's window, which is as steep as the gap between the band and its alias allows.
pub fn shift_filter<const HALF: usize>(band_share: f64) -> Filter<HALF> {
    let width = 2.0 * HALF as f64;
    let steepness = PI / 2.0 * width * (1.0 - band_share.max(0.3));
    filter(|cells| (PI * cells).sin() / (PI * cells) * semicircle(width, steepness, cells))
}

/// The polynomials of a filter that has this shape, so many cells from its centre. No Chebyshev node falls on
/// the centre itself.
fn filter<const HALF: usize>(shape: impl Fn(f64) -> f64) -> Filter<HALF> {
    Filter(from_fn(|j| {
        let powers = chebyshev::powers::<TERMS>(|x| shape(j as f64 + 0.5 - HALF as f64 - x / 2.0));
        from_fn(|m| (powers[m] * 2f64.powi(m as i32)) as f32)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rfpc::{Pulse, Radar, Reference, Target, Task};
    use gpu::rfpc::butterfly::taps::SHIFT_TAPS;
    use gpu::rfpc::butterfly::tile::margin;
    use num_complex::Complex64;
    use std::f64::consts::TAU;

    /// A target is spread, and shifted at four levels, each of which cuts off what lies beyond its margin.
    #[test]
    fn the_filters_and_the_margins_cost_a_fifth_of_the_tolerance() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for (freq_count, tolerance) in [(64, 1e-5), (6000, 1e-5), (1700, TIGHTEST_TOLERANCE)] {
            let radar = Radar { start_freq_hz: 1e9, step_freq_hz: 1e3, freq_count, power_w: 1.0 };
            let builder = Task::builder(radar, Reference::Range(1.0)).pulses([Pulse::at([0.0; 3])]);
            let task = builder.targets([Target::point([1.0; 3], 1.0)]).build().unwrap();
            let settings = Settings::new(
                &Arc::new(Laws::new(&task, tolerance).unwrap()),
                &Backend::Cpu,
                tolerance,
                0,
                false,
            );
            for _ in 0..20 {
                let fraction = rng.f32() - 0.5;
                let (mut cells, mut place) = (
                    settings.spread.taps::<SPREAD_TAPS>(fraction).map(f64::from).to_vec(),
                    3.5 + f64::from(fraction),
                );
                for level in 2..6 {
                    let (fraction, mut shifted) = (rng.f32() - 0.5, vec![0.0; cells.len() + SHIFT_TAPS]);
                    place += 8.5 + f64::from(fraction);
                    for (j, tap) in settings.shift.taps::<SHIFT_TAPS>(fraction).into_iter().enumerate() {
                        let kept = (j..)
                            .zip(&cells)
                            .filter(|(n, _)| (*n as f64 - place).abs() <= margin(level).into());
                        kept.for_each(|(n, cell)| shifted[n] += f64::from(tap) * cell);
                    }
                    cells = shifted;
                }
                let square = |(k, &weight): (usize, &f32)| {
                    let turn =
                        -TAU * (k as f64 - (freq_count / 2) as f64) / f64::from(settings.sampling.period);
                    let sum: Complex64 = (0..)
                        .zip(&cells)
                        .map(|(n, cell)| cell * Complex64::cis(turn * (f64::from(n) - place)))
                        .sum();
                    (sum * f64::from(weight) - 1.0).norm_sqr()
                };
                let error = (settings.deconvolution.iter().enumerate().map(square).sum::<f64>()
                    / freq_count as f64)
                    .sqrt();
                assert!(error < tolerance / 5.0, "{error:e} with {freq_count} frequencies");
            }
        }
    }
}
