//! Estimates the time of each step on each backend, for choosing between ways of doing the same work.
//!
//! The figures are rough nanoseconds on an H100 and on one x86 core. They are tuned, not derived, and a wrong
//! one costs time but not accuracy. They are fixed, and not measured on the machine at hand, because the
//! choices decide the last bits of the echo.

use super::laws::Laws;
use crate::Backend;
use gpu::rfpc::{direct, fft, spread};

/// The multiprocessors of the H100 on which the times were measured.
pub(super) const H100_MULTIPROCESSORS: f64 = 132.0;

/// The CPU spreads this many pulses side by side, which fills a vector of 512 bits with f32.
pub(super) const CPU_LANES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Costs {
    /// The pulses that are spread side by side. Fewer take just as long.
    pub lanes: usize,
    /// Starting a pass over a chunk.
    pub pass: f64,
    /// Binning and sorting one target in a pass.
    pub binning: f64,
    /// One target at one pulse, in f32 and in f64.
    pub pair: f64,
    pub f64_pair: f64,
    /// The same where the physics is not plain, so that each wave is followed in f64.
    pub followed_pair: f64,
    /// Starting one partial sum of a bin at one pulse, and adding it to the range profile.
    pub partial_sum: f64,
    /// Transforming one profile.
    pub transform: f64,
    /// Interpolating one strip at one pulse.
    pub interpolation: f64,
    /// The direct method's terms for one pair, at every frequency.
    pub terms: f64,
    /// Loading one target of a table, making one scatterer of a terrain, and finding whether one aspect
    /// lights it. No choice depends on these.
    pub loading: f64,
    pub making: f64,
    pub lighting: f64,
}

impl Costs {
    pub fn new(backend: &Backend, laws: &Laws, period: usize) -> Self {
        let beam = laws.physics.beam.kind;
        let freq_count = laws.physics.freq_count as usize;
        // One factor serves every kind of antenna. A table takes the inner loop from about 60 instructions to
        // 120, and it also has half as many pulses in a warp.
        let for_antenna = if laws.has_beam() { 2.5 } else { 1.0 };
        let for_both = for_antenna * laws.beams().len() as f64;
        // A size is rounded up to what the backend works on at once: a warp, a vector, a subband or a block.
        let costs = match backend {
            Backend::Gpu(_) => Self {
                lanes: spread::warp_pulses(beam),
                pass: 60e3,
                binning: 0.05,
                pair: 0.0026 * for_antenna,
                f64_pair: 0.03 * for_antenna,
                followed_pair: 0.02 + 0.015 * for_both,
                partial_sum: 0.025,
                transform: 0.01 * period.max(fft::POINTS as usize) as f64,
                interpolation: 0.0013 * freq_count.next_multiple_of(32) as f64,
                loading: 12.0,
                making: 0.1,
                lighting: 0.08,
                terms: 0.015 + 1e-4 * freq_count.next_multiple_of(direct::BLOCK_FREQS) as f64,
            },
            Backend::Cpu => Self {
                lanes: CPU_LANES,
                pass: 30e3,
                binning: 70.0,
                pair: 2.0 * for_antenna,
                f64_pair: 70.0 * for_antenna,
                followed_pair: 50.0 + 35.0 * for_both,
                partial_sum: 25.0,
                transform: 12.0 * period as f64,
                interpolation: 1.0 * freq_count.next_multiple_of(16) as f64,
                loading: 30.0,
                making: 60.0,
                lighting: 25.0,
                terms: 50.0 * for_antenna + 0.1 * freq_count.next_multiple_of(direct::SUBBAND) as f64,
            },
        };
        match laws.is_monostatic() {
            true => costs,
            // Either method follows each wave.
            false => Self { pair: costs.followed_pair, terms: costs.terms + costs.followed_pair, ..costs },
        }
    }

    /// The cost of a pass over so many targets, apart from their pairs.
    pub fn of_pass(&self, targets: usize) -> f64 {
        self.pass + self.binning * targets as f64
    }

    /// Whether the direct method beats the fast one at its worst, which is with a bin for each target.
    pub fn favour_direct(&self, pulses: usize, targets: usize) -> bool {
        let pairs = |pulses: usize| pulses as f64 * targets as f64;
        let spreading = pairs(pulses.next_multiple_of(self.lanes)) * (self.pair + self.partial_sum);
        pairs(pulses) * self.terms < self.of_pass(targets) + spreading + pulses as f64 * self.transform
    }
}
