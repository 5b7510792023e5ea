//! Dates as files spell them, and the time scales that they are in.
//!
//! UTC stands still for each leap second, so two of its dates do not give the time between them. An
//! [`Instant`] is therefore kept in International Atomic Time (TAI), from which every other scale differs by
//! a constant. The leap seconds come from the `sofars` crate.

use crate::{Error, Result};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// The clock by which a file's dates are read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Scale {
    #[default]
    Utc,
    /// A steady clock that is so many milliseconds ahead of TAI.
    Atomic(i64),
}

impl Scale {
    pub const TAI: Self = Self::Atomic(0);
    pub const GPS: Self = Self::Atomic(-19_000);
    /// Terrestrial Time.
    pub const TT: Self = Self::Atomic(32_184);

    /// The scale that an OEM or an SP3 file names. Galileo and QZSS keep GPS time, and BDT is BeiDou's.
    pub fn named(name: &str) -> Result<Self> {
        match name.to_uppercase().as_str() {
            "UTC" => Ok(Self::Utc),
            "TAI" => Ok(Self::TAI),
            "GPS" | "GAL" | "QZS" => Ok(Self::GPS),
            "BDT" => Ok(Self::Atomic(-33_000)),
            "TT" => Ok(Self::TT),
            _ => {
                Err(Error::Input(format!("the time system is `{name:.40}`, and must be UTC, TAI, GPS or TT")))
            }
        }
    }
}

/// A moment, held as what a clock in TAI reads.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Instant(Timestamp);

impl Instant {
    pub fn parse(text: &str, scale: Scale) -> Result<Self> {
        // The parser reads a leap second as the second before it.
        let is_leap = scale == Scale::Utc && text.contains(":59:60");
        Self::when(scale, parse_utc(text)?)?.after(u8::from(is_leap).into())
    }

    /// The moment at which a clock of this scale shows `reading`.
    pub fn when(scale: Scale, reading: Timestamp) -> Result<Self> {
        reading.checked_sub(lead(scale, reading)).map(Self).map_err(|_| out_of_range())
    }

    /// What a clock of this scale shows.
    pub fn reading(self, scale: Scale) -> Timestamp {
        let moved = |near| self.0.saturating_add(lead(scale, near)).unwrap_or(self.0);
        // UTC's lead depends on the date in UTC, which the first step finds to within a second.
        moved(moved(self.0))
    }

    pub fn seconds_since(self, earlier: Self) -> f64 {
        self.0.duration_since(earlier.0).as_secs_f64()
    }

    pub fn after(self, seconds: f64) -> Result<Self> {
        let duration = SignedDuration::try_from_secs_f64(seconds).map_err(|_| out_of_range())?;
        self.0.checked_add(duration).map(Self).map_err(|_| out_of_range())
    }

    /// Whether UTC has a leap second between two moments.
    pub fn leaps_until(self, later: Self) -> bool {
        let [first, second] = [self, later].map(|instant| lead(Scale::Utc, instant.reading(Scale::Utc)));
        first != second
    }

    /// The Julian date in this scale, as whole days and a fraction so that no digits are lost.
    pub fn julian_date(self, scale: Scale) -> [f64; 2] {
        /// The Julian date of the start of 1970, from which a [`Timestamp`] counts.
        const UNIX_EPOCH: f64 = 2_440_587.5;
        const DAY_NS: i128 = 86_400_000_000_000;
        let ns = self.reading(scale).as_nanosecond();
        [UNIX_EPOCH + ns.div_euclid(DAY_NS) as f64, ns.rem_euclid(DAY_NS) as f64 / DAY_NS as f64]
    }
}

/// Gives dates to the seconds of a file. It holds the instant from which they count, or `None` if the file has
/// only seconds.
#[derive(Clone, Copy)]
pub(super) struct Clock(pub Option<Instant>);

impl Clock {
    pub fn instant(self, seconds: f64) -> Option<Instant> {
        self.0?.after(seconds).ok()
    }

    /// Two times, in UTC if they have dates.
    pub fn show_span(self, times_s: [f64; 2]) -> String {
        let show = |seconds: f64| match self.instant(seconds) {
            Some(instant) => format!("{:.6}", instant.reading(Scale::Utc)),
            None => format!("{seconds:.6} s"),
        };
        times_s.map(show).join(" to ")
    }
}

/// How far a scale is ahead of TAI when it shows `reading`. Before 1972, when leap seconds began, UTC is given
/// the lead that it had then.
fn lead(scale: Scale, reading: Timestamp) -> SignedDuration {
    let Scale::Atomic(lead_ms) = scale else {
        let date = Offset::UTC.to_datetime(reading).date().max(jiff::civil::date(1972, 1, 1));
        let lag_s = sofars::ts::dat(date.year().into(), date.month().into(), date.day().into(), 0.0);
        return SignedDuration::from_secs(-lag_s.expect("the date is one of the calendar's") as i64);
    };
    SignedDuration::from_millis(lead_ms)
}

fn out_of_range() -> Error {
    Error::Input("the date is out of range".into())
}

/// A date and time, in UTC unless it has an offset. It may be in ISO 8601, count the day of the year as CCSDS
/// messages do, or name the month as STK's reports do.
pub(crate) fn parse_utc(text: &str) -> Result<Timestamp> {
    let tidy = text.trim().trim_start_matches("UTC=").trim_end_matches("UTC").trim_end().replace('/', "-");
    let spelt = |format| DateTime::strptime(format, tidy.trim_end_matches('Z')).ok();
    let other = || ["%Y-%jT%H:%M:%S%.f", "%d %b %Y %H:%M:%S%.f"].into_iter().find_map(spelt);
    let iso = tidy.parse().or_else(|_| format!("{tidy}Z").parse()).ok();
    iso.or_else(|| Offset::UTC.to_timestamp(other()?).ok())
        .ok_or_else(|| Error::Input(format!("`{text:.40}` is not a date and time, as 2021-12-23T05:11:22.5")))
}
