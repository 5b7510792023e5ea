//! What a user should know of the part of an orbit that is flown.

use super::ephemeris::Ephemeris;
use super::gaps::Gap;
use super::inertial;
use super::path::Path;
use super::time::Clock;
use super::vectors::{Centred, Vectors};
use crate::rfpc::earth::Frame;

/// A path that may be wrong by more than this earns a warning. It is a chosen threshold: at X band, a
/// centimetre of range is already 4 rad of two-way phase.
pub(super) const DOUBTFUL_M: f64 = 0.01;

/// Nothing orbits the Earth beyond this. Metres that are read as kilometres lie there.
const FARTHEST_ORBIT_M: f64 = 1.5e9;

/// An orbit, on the clock of its file.
pub(super) struct Doubts<'a> {
    pub orbit: &'a Ephemeris,
    pub read: &'a Vectors,
    /// The task's place on the Earth, unless the vectors are in the task's own axes.
    pub frame: Option<Frame>,
    pub clock: Clock,
    /// The times of the first and the last pulse.
    pub flown_s: [f64; 2],
}

impl Doubts<'_> {
    pub fn warnings(&self, gaps: &[Gap]) -> Vec<String> {
        let found = [self.of_axes(), self.of_flags(), self.of_gaps(gaps), self.of_roughness(gaps)];
        self.read.warnings.iter().cloned().chain(found.into_iter().flatten()).collect()
    }

    fn of_axes(&self) -> Option<String> {
        let frame = self.frame?;
        let radius_m = frame.to_ecef(self.orbit.at(self.flown_s[0]).position).length();
        if radius_m > FARTHEST_ORBIT_M {
            return Some(format!(
                "the platform is {:.0} km from the Earth: check the file's unit",
                radius_m / 1e3
            ));
        }
        if let Some(Centred::Inertial(_)) = self.read.axes {
            let radii_m =
                self.flown_times_s().map(|time_s| frame.to_ecef(self.orbit.at(time_s).position).length());
            return Some(format!(
                "its inertial positions are turned with the Earth as if UT1 were UTC and the pole stood still, \
                 which may shift the whole track by up to {:.0} m",
                inertial::misplacement_m(radii_m.fold(0.0, f64::max)).ceil()
            ));
        }
        inertial::lacks_the_earths_spin(self.orbit, &frame).then(|| {
            "the vectors are taken as Earth-fixed, but move as inertial ones do, with no Coriolis acceleration; \
             if they are, correct the frame that the file names, or for a table give `frame` as \"j2000\" or \"teme\""
                .into()
        })
    }

    /// A flagged vector matters if the path goes by it, which it does up to four vectors away.
    fn of_flags(&self) -> Option<String> {
        let [first, last] = self.flown_s.map(|time_s| self.orbit.next_after(time_s));
        let [from_s, to_s] =
            [first.saturating_sub(4), (last + 3).min(self.orbit.len() - 1)].map(|i| self.orbit.time_s(i));
        let flags = self.read.flags.iter().filter(|(time_s, _)| (from_s..=to_s).contains(time_s));
        let ((first_s, mark), (last_s, _)) = flags.clone().next().zip(flags.clone().next_back())?;
        Some(format!(
            "it marks the vectors from {} as `{mark:.40}`, and the pulses depend on them",
            self.clock.show_span([*first_s, *last_s])
        ))
    }

    fn of_gaps(&self, gaps: &[Gap]) -> Option<String> {
        let doubt_m = |gap: &Gap| gap.doubt_m.unwrap_or(f64::INFINITY);
        let worst = gaps.iter().max_by(|a, b| doubt_m(a).total_cmp(&doubt_m(b)))?;
        let (length_s, span) = (worst.times_s[1] - worst.times_s[0], self.clock.show_span(worst.times_s));
        let which = match gaps.len() {
            1 => "the pulses cross a gap".into(),
            count => format!("the pulses cross {count} gaps. The worst is one"),
        };
        let there = match worst.doubt_m {
            None => "is a guess, as there are too few vectors beside it to test one".into(),
            Some(doubt_m) if doubt_m <= DOUBTFUL_M => return None,
            Some(doubt_m) => {
                format!(
                    "may be off by {:.2} m, if it flew as it did nearby",
                    (doubt_m * 100.0).ceil() / 100.0
                )
            }
        };
        Some(format!("{which} of {length_s:.2} s, from {span}, where the path {there}"))
    }

    fn of_roughness(&self, gaps: &[Gap]) -> Option<String> {
        let is_bridged =
            |time_s: &f64| gaps.iter().any(|gap| (gap.times_s[0]..gap.times_s[1]).contains(time_s));
        let times_s = self.flown_times_s().filter(|time_s| !is_bridged(time_s));
        let doubt_m = times_s.map(|time_s| self.orbit.doubt_m(time_s)).fold(0.0, f64::max);
        (doubt_m > DOUBTFUL_M).then(|| {
            format!(
                "the vectors are so sparse or rough that the path between them may be off by {doubt_m:.2} m"
            )
        })
    }

    fn flown_times_s(&self) -> impl Iterator<Item = f64> {
        let [from_s, to_s] = self.flown_s;
        (0..=256).map(move |i| from_s + (to_s - from_s) * f64::from(i) / 256.0)
    }
}
