//! The standard's polynomials: a position in time, and a number over the image.
//!
//! Each is fitted by least squares, and has the lowest degree that is good enough, since that is the tamest between
//! its samples and beyond them.

use crate::rfpc::output::nga::fit::least_squares;
use crate::rfpc::output::nga::sheet::Sheet;
use glam::{DVec2, DVec3};

/// The highest degrees. They are chosen so that plain powers, which the standard asks for, keep enough digits.
pub const PATH_DEGREE: usize = 10;
const SURFACE_DEGREE: usize = 8;

/// The coefficients of a position, from the constant term upwards.
#[derive(Clone)]
pub struct Path(pub Vec<DVec3>);

impl Path {
    /// A path near positions at rising times that start near 0, and the most by which it misses one.
    pub fn fit(samples: &[(f64, DVec3)], tolerance_m: f64) -> (Self, f64) {
        let (first, last_s) = (samples[0].1, samples[samples.len() - 1].0);
        let fit = |degree: usize| {
            let power =
                |n: usize| samples.iter().map(|(time_s, _)| (time_s / last_s).powi(n as i32)).collect();
            let powers: Vec<_> = (0..=degree).map(power).collect();
            let [x, y, z] = [0, 1, 2].map(|axis| {
                least_squares(&powers, &Vec::from_iter(samples.iter().map(|(_, at)| at[axis] - first[axis])))
            });
            let mut path =
                Self((0..=degree).map(|n| DVec3::new(x[n], y[n], z[n]) / last_s.powi(n as i32)).collect());
            path.0[0] += first;
            let miss_m = samples.iter().map(|&(time_s, at)| path.at(time_s).distance(at)).fold(0.0, f64::max);
            (path, miss_m)
        };
        lowest(1..=PATH_DEGREE, tolerance_m, fit)
    }

    #[inline]
    pub fn at(&self, time_s: f64) -> DVec3 {
        self.0.iter().rev().fold(DVec3::ZERO, |sum, &coefficient| sum * time_s + coefficient)
    }

    /// Whether it stays near the track well beyond its samples. A line's and an orbit's do, and have at most this degree.
    pub fn is_smooth(&self) -> bool {
        self.0.len() <= 1 + 4
    }

    pub fn derivative(&self) -> Self {
        Self(self.0.iter().enumerate().skip(1).map(|(n, &coefficient)| coefficient * n as f64).collect())
    }
}

/// What a [`Sheet`] should be at a place, and the weight of its miss there.
pub struct Wanted {
    pub place: DVec2,
    pub value: f64,
    pub weight: f64,
}

impl Sheet {
    /// The sheet that is exactly `at_origin` there. The tolerance is for the r.m.s. of its weighted misses.
    pub fn fit(at_origin: f64, samples: &[Wanted], tolerance: f64) -> Self {
        lowest(0..=SURFACE_DEGREE, tolerance, |degree| Self::of_degree(degree, at_origin, samples)).0
    }

    /// The same with a given degree, and that r.m.s.
    pub fn of_degree(degree: usize, at_origin: f64, samples: &[Wanted]) -> (Self, f64) {
        let scale = samples.iter().fold(DVec2::ZERO, |scale, sample| scale.max(sample.place.abs()));
        let power = |place: DVec2, [i, j]: [usize; 2]| place.x.powi(i as i32) * place.y.powi(j as i32);
        let weighted =
            |of: &dyn Fn(&Wanted) -> f64| Vec::from_iter(samples.iter().map(|at| of(at) * at.weight));
        let terms = Vec::from_iter((0..=degree).flat_map(|i| (0..=degree - i).map(move |j| [i, j])).skip(1));
        let columns = Vec::from_iter(terms.iter().map(|&term| weighted(&|at| power(at.place / scale, term))));
        let mut sheet = Self::constant(at_origin);
        for (term, found) in
            terms.into_iter().zip(least_squares(&columns, &weighted(&|at| at.value - at_origin)))
        {
            sheet.set(term, found / power(scale, term));
        }
        let [misses, weights] = [weighted(&|at| sheet.at(at.place) - at.value), weighted(&|_| 1.0)]
            .map(|numbers| numbers.iter().map(|number| number * number).sum::<f64>());
        (sheet, (misses / weights).sqrt())
    }
}

/// The first fit whose miss is within the tolerance, or else the last.
fn lowest<T>(
    degrees: std::ops::RangeInclusive<usize>,
    tolerance: f64,
    fit: impl Fn(usize) -> (T, f64),
) -> (T, f64) {
    let highest = *degrees.end();
    (*degrees.start()..highest).map(&fit).find(|&(_, miss)| miss <= tolerance).unwrap_or_else(|| fit(highest))
}
