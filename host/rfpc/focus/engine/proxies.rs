//! Makes up pixels and frequencies, called proxies, that stand for all that some subimages can hold, and chooses a
//! subaperture's nodes from them.
//!
//! A pixel x of the subimage with the centre c takes the frequency v, in turns a cell, of pulse p by the term
//!
//! ```text
//! K(p) = w(p, x) exp(2 pi j (turns(p, x) - turns(p, c) + v (cells(p, x) - cells(p, c))))
//! ```
//!
//! where w is the window across the beam, continued beyond its edges.

use super::bounds::Bounds;
use super::coverage::Coverage;
use crate::rfpc::engine::{Decomposition, decompose};
use glam::DVec3;
use gpu::focus::Pulse;
use gpu::math::{fixed_turns, horner, phasor};
use gpu::random;
use multiversion::multiversion;
use std::f64::consts::{FRAC_PI_2, PI};

/// The proxies of a subaperture. They can vouch for two thirds as many nodes.
const PROXIES: usize = 96;
const MOST_NODES: usize = 2 * PROXIES / 3;

/// An axis along which a subaperture turns by less than this share of its whole turning is left to chance. It is a choice.
const MINOR_AXIS: f64 = 0.1;

struct Proxy {
    centre: DVec3,
    pixel: DVec3,
    turns_per_cell: f64,
}

/// The fewest of some pulses from which the terms of any of these subimages can be interpolated to the others, within
/// `error`. It is `None` if that takes too many, or there are no subimages.
pub fn choose_nodes(
    coverage: &Coverage,
    pulses: &[&Pulse],
    subimages: &[&Bounds],
    error: f64,
) -> Option<Decomposition> {
    let proxies = proxies(coverage, pulses, subimages)?;
    decompose(terms(coverage, pulses, &proxies), 2 * PROXIES, error, MOST_NODES)
}

/// Half of them are in the subimages nearest to the antennas, where the terms change fastest. Half of either kind lie
/// towards the corner that has the most Doppler, and are denser near it, as Chebyshev's nodes are.
fn proxies(coverage: &Coverage, pulses: &[&Pulse], subimages: &[&Bounds]) -> Option<Vec<Proxy>> {
    let (kind, edge) = (coverage.compressor.rules.kind, coverage.compressor.edge_turns());
    let half = subimages.iter().map(|bounds| bounds.half()).reduce(DVec3::max)?;
    let middle = &pulses[pulses.len() / 2].geometry.bistatic;
    let nearest = |antenna: DVec3| {
        let centres =
            subimages.iter().map(|bounds| (bounds.centre().distance_squared(antenna), bounds.centre()));
        centres.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, centre)| centre)
    };
    let nearest = [nearest(middle.transmitter)?, nearest(middle.receiver)?];
    let proxy = |i: usize| {
        let draw = |n: u64| random::uniform(random::bits(0, [i as u64, n]));
        let ([which, frequency], [x, y], [z, _]) = (draw(0), draw(1), draw(2));
        let centre = nearest.get(i / 2 % 4).copied();
        let centre = centre.unwrap_or_else(|| subimages[(which * subimages.len() as f64) as usize].centre());
        // Like the nodes, these are densest at -1 and 1.
        let (chance, mut frequency) = (DVec3::new(x, y, z).map(|u| (PI * u).cos()), (PI * frequency).cos());
        let mut offset = chance;
        if i.is_multiple_of(2) {
            let slope = |pulse: &Pulse| pulse.sight(kind, centre).gradient() * pulse.turns_per_m;
            let turning = (slope(pulses[pulses.len() - 1]) - slope(pulses[0])) * half;
            let is_minor = turning.abs().cmplt(DVec3::splat(MINOR_AXIS * turning.abs().element_sum()));
            let towards = turning.signum() * (FRAC_PI_2 * i as f64 / PROXIES as f64).cos();
            offset = DVec3::select(is_minor, chance.signum(), towards);
            frequency = if i < PROXIES / 4 { pulses[0].cells_per_m.signum() } else { frequency.signum() };
        }
        Proxy { centre, pixel: centre + offset * half, turns_per_cell: frequency * edge }
    };
    Some((0..PROXIES).map(proxy).collect())
}

/// For each pulse, the real and the imaginary part of each proxy's term.
#[multiversion(targets("x86_64+avx2+fma"))]
fn terms(coverage: &Coverage, pulses: &[&Pulse], proxies: &[Proxy]) -> Vec<f64> {
    let (rules, mut terms) =
        (&coverage.compressor.rules, Vec::with_capacity(2 * pulses.len() * proxies.len()));
    for pulse in pulses {
        for proxy in proxies {
            let sight = pulse.sight(rules.kind, proxy.pixel);
            let delay = sight.delay - pulse.sight(rules.kind, proxy.centre).delay;
            let turn = |turns: f64| phasor(fixed_turns(turns - turns.floor()));
            let mut term = turn(delay.turns + proxy.turns_per_cell * delay.cells);
            if rules.tapered == 1 {
                term *= horner(turn(sight.along(&pulse.geometry.bistatic.sweeps) / 2.0).re, rules.window);
            }
            terms.extend([f64::from(term.re), f64::from(term.im)]);
        }
    }
    terms
}
