//! When the pulses on a path are sent. Pulse p leaves at p / PRF, or with bursts of N pulses at
//!
//! ```text
//! floor(p / N) cycle + (p mod N) / PRF
//! ```

use crate::Result;
use crate::error::require;

/// The longest cycle, which is the longest interval that a PRF may give.
const MAX_CYCLE_S: f64 = 1e6;

/// Runs of pulses with gaps between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bursts {
    pub pulses: usize,
    /// From the start of one to the start of the next.
    pub cycle_s: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    prf_hz: f64,
    bursts: Option<Bursts>,
}

impl Schedule {
    pub fn new(prf_hz: f64, bursts: Option<Bursts>) -> Result<Self> {
        if let Some(Bursts { pulses, cycle_s }) = bursts {
            require!(pulses > 0, "burst_pulses must be at least 1");
            let length_s = pulses as f64 / prf_hz;
            require!(
                (length_s..=MAX_CYCLE_S).contains(&cycle_s),
                "cycle_s ({cycle_s}) must be from a burst's length, burst_pulses / prf_hz = {length_s}, to {MAX_CYCLE_S:e}"
            );
        }
        Ok(Self { prf_hz, bursts })
    }

    pub fn time_s(&self, pulse: usize) -> f64 {
        match self.bursts {
            None => pulse as f64 / self.prf_hz,
            Some(Bursts { pulses, cycle_s }) => {
                (pulse / pulses) as f64 * cycle_s + (pulse % pulses) as f64 / self.prf_hz
            }
        }
    }

    /// The time from the middle of a pulse's burst to the pulse. It is 0 without bursts.
    pub fn in_burst_s(&self, pulse: usize) -> f64 {
        self.bursts.map_or(0.0, |Bursts { pulses, .. }| {
            ((pulse % pulses) as f64 - (pulses - 1) as f64 / 2.0) / self.prf_hz
        })
    }
}
