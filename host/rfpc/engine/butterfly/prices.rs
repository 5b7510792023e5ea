//! What each of the butterfly's steps takes, in the nanoseconds of `costs.rs`. Like those, the figures are
//! tuned and fixed, and a wrong one costs time but not accuracy.

use crate::Backend;
use crate::rfpc::engine::laws::Laws;
use gpu::rfpc::fft;
use gpu::rfpc::pair::geometry;

#[derive(Clone, Copy)]
pub struct Prices {
    /// The nodes that are worked on side by side. Fewer take just as long.
    pub lanes: f64,
    /// The outputs for which a profile is shifted once.
    pub outputs: f64,
    /// The verdict of one skeleton on one target.
    pub verdict: f64,
    /// One target at one node, if it is smooth and if it must be taken exactly.
    pub pair: f64,
    pub exact_pair: f64,
    /// Setting one node up for one tile.
    pub node: f64,
    /// Writing one cell of a profile, and shifting it.
    pub store: f64,
    pub shift: f64,
    /// Multiplying one cell by one weight, and turning one to its parent's phase.
    pub weight: f64,
    pub turn: f64,
    /// Starting one level of one butterfly on one chunk.
    pub level: f64,
    /// Transforming one pulse's profile.
    pub transform: f64,
    /// One proxy at one pulse, and one multiply-add of its decomposition. They are the host's on either
    /// backend.
    pub proxy: f64,
    pub decomposition: f64,
    /// Putting one target of a table into its tile, which is the host's too.
    pub sorting: f64,
    /// How long a step of the sum should take. A sum cannot pause within one.
    pub step: f64,
    /// No sum that takes less than this by other means is worth planning a butterfly for.
    pub least_gain: f64,
    /// Whether the top level's profiles are all held at once.
    pub holds_top: bool,
}

impl Prices {
    pub fn new(backend: &Backend, laws: &Laws, period: usize) -> Self {
        let has_antenna = laws.has_beam();
        let with_antenna = |without: f64, with: f64| if has_antenna { with } else { without };
        let proxy = with_antenna(25.0, 60.0);
        let prices = match backend {
            Backend::Gpu(_) => {
                let (threads, blocks) = (8.0, (period as f64 / fft::POINTS as f64).max(1.0));
                Self {
                    lanes: 32.0,
                    outputs: 256.0,
                    verdict: 0.1,
                    pair: with_antenna(0.0068, 0.008),
                    exact_pair: with_antenna(0.05, 0.1),
                    node: 0.06,
                    store: 0.004,
                    shift: 0.0034,
                    weight: 1.25e-4,
                    turn: 4e-4,
                    level: 30e3,
                    transform: blocks * (30.0 + 8.0 * blocks),
                    proxy: proxy / threads,
                    decomposition: 0.12 / threads,
                    sorting: 100.0 / threads,
                    step: 0.25e9,
                    least_gain: 15e6,
                    holds_top: true,
                }
            }
            Backend::Cpu => Self {
                lanes: 1.0,
                outputs: f64::INFINITY,
                verdict: 50.0,
                pair: with_antenna(2.6, 3.2),
                exact_pair: with_antenna(25.0, 55.0),
                node: 40.0,
                store: 0.6,
                shift: 1.2,
                weight: 0.035,
                turn: 0.4,
                level: 0.0,
                transform: 12.0 * period as f64,
                proxy,
                decomposition: 0.12,
                sorting: 100.0,
                step: 4e9,
                least_gain: 100e6,
                holds_top: false,
            },
        };
        // A second range costs about a third of a pair, and a second antenna as much again. Planning has
        // two ranges to find either way.
        let dearer = match laws.physics.geometry {
            geometry::MONOSTATIC => return prices,
            geometry::IN_FLIGHT => 1.3,
            _ => 1.7,
        };
        let Self { verdict, pair, exact_pair, node, proxy, .. } = prices;
        let [verdict, pair, exact_pair] = [verdict, pair, exact_pair].map(|price| price * dearer);
        Self { verdict, pair, exact_pair, node: 2.0 * node, proxy: 2.0 * proxy, ..prices }
    }
}
