//! The sum over a body's paths, term by term in f64.
//!
//! The paths are those that the engine traces, since they are what the sum is over. Their gains, their ranges and
//! their spectra are found here a second time.

use super::formula::{C_M_PER_S, Formula, Moment, Sum, Targets};
use crate::rfpc::model::{Target, Timing, Traced, Viewpoint};
use crate::{Monitor, Result};
use glam::{DVec3, Vec3};
use gpu::rfpc::mesh::body::toward;
use gpu::rfpc::mesh::echo::{Rules, Stance};
use gpu::rfpc::mesh::path::Path;
use gpu::rfpc::mesh::radar::{Plane, Radar, Sight, h_and_v};
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use std::f64::consts::TAU;

/// A thread takes so many sites at a time.
const PIECE_LEN: usize = 1 << 14;

/// The sum at one pulse and one frequency.
pub fn sum(
    formula: &Formula,
    traced: &dyn Traced,
    viewpoint: &Viewpoint,
    [pulse, freq]: [usize; 2],
    monitor: &Monitor,
) -> Result<Sum> {
    let (task, obstacle) = (formula.task, traced.obstacle());
    let (actual, motion) = (task.actual(0, pulse), obstacle.motion.as_ref());
    let mut antennas = [actual.transmitter.position, actual.receiver.position];
    let mut time_s = actual.transmitter.time_s.unwrap_or_default();
    if let Some(motion) = motion {
        if task.timing == Timing::Continuous {
            time_s += motion.at(time_s).to_world(motion.middle).distance(antennas[0]) / C_M_PER_S;
        }
        antennas = antennas.map(|antenna| motion.at(time_s).to_body(antenna));
    }
    let (stance, moment) = (traced.stance(time_s, antennas)?, &Moment::of(actual));
    let (rules, reference_m) =
        (traced.rules([*task.gate_m.start(), *task.gate_m.end()]), formula.reference_m(pulse));
    let wavenumber = TAU * (task.radar.start_freq_hz + task.radar.step_freq_hz * freq as f64) / C_M_PER_S;
    let of_piece = |sites| {
        monitor.check()?;
        let (site, sum) = Default::default();
        let mut listener =
            Listener { formula, traced, moment, antennas, stance, rules, reference_m, wavenumber, site, sum };
        obstacle.body.trace(&sites, &traced.hidden(&sites, viewpoint), &mut listener);
        Ok(listener.sum)
    };
    let pieces = Vec::from_iter(obstacle.body.sites(PIECE_LEN));
    pieces.into_par_iter().map(of_piece).try_reduce(Sum::default, |a, b| Ok(a.and(b)))
}

struct Listener<'a> {
    formula: &'a Formula<'a>,
    traced: &'a dyn Traced,
    moment: &'a Moment,
    /// In the body's frame.
    antennas: [DVec3; 2],
    stance: Stance,
    rules: Rules,
    reference_m: f64,
    wavenumber: f64,
    /// The range and the amplitude of 1 m2 at the latest site, and the length of the straight path by it.
    site: (f64, f64, f64),
    sum: Sum,
}

impl Radar<1> for Listener<'_> {
    fn sight(&self, antenna: usize, point: DVec3) -> Sight {
        let (toward, length_m) = toward(point, self.antennas[antenna]);
        Sight { toward, distance_m: length_m as f32, length_m }
    }

    fn polarisations(&self, antenna: usize, toward: Vec3) -> [Vec3; 1] {
        [h_and_v(self.stance.up, toward)[self.rules.polarisations[antenna] as usize]]
    }

    fn is_monostatic(&self) -> bool {
        self.formula.task.channels[0].is_monostatic()
    }

    fn is_outside(&self) -> bool {
        self.stance.is_outside == 1
    }

    fn ground(&self, part: u32) -> Plane {
        *self.traced.obstacle().body.grounds.get(part as usize).unwrap_or(&self.stance.ground)
    }

    fn longest_m(&self) -> f32 {
        2.0 * self.rules.detour_m
    }

    fn widest_m(&self) -> f32 {
        self.rules.spread_m
    }

    fn start(&mut self, site: DVec3) -> bool {
        let motion = self.traced.obstacle().motion.as_ref();
        let point = Targets { targets: &[Target::point(site, 1.0)], velocities: &[], motion };
        let (range_m, amplitude) = self.formula.echo(self.moment, &point, 0, |_| true);
        self.site =
            (range_m, amplitude.unwrap_or_default(), self.antennas.iter().map(|at| at.distance(site)).sum());
        amplitude.is_some()
    }

    fn receive(&mut self, path: &Path, [[own]]: [[Complex32; 1]; 1]) {
        let ((range_m, amplitude, straight_m), k) = (self.site, self.wavenumber);
        let detour_m = (path.length_m - straight_m) / 2.0;
        let is_kept = detour_m as f32 <= self.rules.detour_m && path.spread_m() <= self.rules.spread_m;
        if is_kept && self.formula.task.gate_m.contains(&(range_m + detour_m)) {
            let [a, b] = path.offsets_m.map(|offset_m| -k * f64::from(offset_m));
            let mean = if path.is_line { mean_along(a, b) } else { k * mean_over([a, b, -a - b]) };
            let size = amplitude
                * (straight_m / path.length_m).powi(2)
                * (-k * k * f64::from(path.roughness_m2)).exp();
            let phasor = Complex64::from_polar(size, -2.0 * k * (range_m + detour_m - self.reference_m));
            let value = Complex64::new(own.re.into(), own.im.into()) * mean * phasor;
            self.sum = self.sum.and(Sum { value, squares: value.norm_sqr() });
        }
    }
}

/// The mean of exp(j x) along a line on which x runs from a to b.
fn mean_along(a: f64, b: f64) -> Complex64 {
    let half = (b - a) / 2.0;
    Complex64::from_polar(if half == 0.0 { 1.0 } else { half.sin() / half }, a + half)
}

/// The same over a triangle, with these values at its corners. Their sum is 0.
fn mean_over(mut corners: [f64; 3]) -> Complex64 {
    corners.sort_by(f64::total_cmp);
    let [a, b, c] = corners;
    // Below this span the mean differs from 1 by under 1e-9, and above it the rounding is as small.
    if c - a < 1e-4 {
        Complex64::ONE
    } else {
        2.0 * (mean_along(b, c) - mean_along(a, b)) / Complex64::new(0.0, c - a)
    }
}
