//! Estimates the time that a job has left, and says when a log should hear of it.

use indicatif::{FormattedDuration, HumanCount};
use std::time::Duration;

/// A log gets its first line of progress after this long, so that short runs say nothing. The wait for the
/// next then doubles, up to the second figure. Both are choices.
const FIRST_LINE: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// The reports of one job. Times count from its start.
pub struct Pace {
    unit: &'static str,
    total: u64,
    /// The first report of any work, and the latest.
    first: Option<Report>,
    latest: Report,
    next_line: Duration,
}

#[derive(Clone, Copy, Default)]
struct Report {
    time: Duration,
    done: f64,
}

impl Pace {
    pub fn new(total: u64, unit: &'static str) -> Self {
        Self { unit, total, first: None, latest: Report::default(), next_line: FIRST_LINE }
    }

    /// Notes that so much was done by this time, and says whether a line of the log is due.
    pub fn note(&mut self, time: Duration, done: f64) -> bool {
        if done <= self.latest.done {
            return false;
        }
        self.latest = Report { time, done };
        self.first.get_or_insert(self.latest);
        let is_due = time >= self.next_line && done < self.total as f64;
        if is_due {
            self.next_line = time + time.min(LONGEST_SILENCE);
        }
        is_due
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        self.latest.done / self.total.max(1) as f64
    }

    /// As `0.03% of 4,096 pulses, 02:41:10 left`.
    pub fn describe(&self, time: Duration) -> String {
        let left = self.left(time).map(|left| format!(", {} left", FormattedDuration(left)));
        let (percent, total) = (100.0 * self.share(), HumanCount(self.total));
        format!("{percent:.2}% of {total} {}{}", self.unit, left.unwrap_or_default())
    }

    /// It goes by the mean rate, which is steadier than the latest where steps differ in cost. The time up to
    /// the first report includes the set-up, so it is left out once the later reports span as long.
    fn left(&self, time: Duration) -> Option<Duration> {
        let (first, latest) = (self.first?, self.latest);
        let from = if latest.time > 2 * first.time { first } else { Report::default() };
        let seconds_each = (latest.time - from.time).as_secs_f64() / (latest.done - from.done);
        let at_latest = Duration::try_from_secs_f64((self.total as f64 - latest.done) * seconds_each).ok()?;
        Some(at_latest.saturating_sub(time.saturating_sub(latest.time)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn s(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    #[test]
    fn far_less_than_one_unit_gives_the_time_left() {
        let mut pace = Pace::new(2, "pulses");
        assert_eq!(pace.describe(s(1)), "0.00% of 2 pulses");
        // The set-up takes 2 s, and each second then does 1/4096 of a pulse.
        for second in 3..=10 {
            pace.note(s(second), (second - 2) as f64 / 4096.0);
        }
        assert_eq!(pace.describe(s(10)), "0.10% of 2 pulses, 02:16:24 left");
        assert_eq!(pace.describe(s(14)), "0.10% of 2 pulses, 02:16:20 left");
    }

    #[test]
    fn a_log_hears_soon_and_then_seldom() {
        let mut pace = Pace::new(2400, "steps");
        let lines: Vec<_> = (1..=2400).filter(|&second| pace.note(s(second), second as f64)).collect();
        assert_eq!(lines, [5, 10, 20, 40, 80, 160, 320, 640, 1240, 1840]);
    }
}
