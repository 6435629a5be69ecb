//! Months, days and hours as manifests write them: wall-clock times that know how exact they are.

use std::fmt;

use itertools::Itertools as _;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan as _};

use super::model::Duration;

/// The earliest time, in full. Its tail completes a time that is written less exactly.
const PATTERN: &str = "0000-01-01T00:00:00";

/// The smallest unit that a time is written in. Each stands for the length of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precision {
    Month = 7,
    Day = 10,
    Hour = 13,
    Minute = 16,
    Second = 19,
}

impl Precision {
    const ALL: [Self; 5] = [Self::Month, Self::Day, Self::Hour, Self::Minute, Self::Second];

    /// The precision that it takes to show a move by `span`.
    pub fn of(span: Span) -> Self {
        if span.get_seconds() != 0 {
            Self::Second
        } else if span.get_minutes() != 0 {
            Self::Minute
        } else if span.get_hours() != 0 {
            Self::Hour
        } else if span.get_days() != 0 || span.get_weeks() != 0 {
            Self::Day
        } else {
            Self::Month
        }
    }

    pub fn unit(self) -> Span {
        match self {
            Self::Month => 1.month(),
            Self::Day => 1.day(),
            Self::Hour => 1.hour(),
            Self::Minute => 1.minute(),
            Self::Second => 1.second(),
        }
    }
}

/// A period on the wall clock, such as `2026-12` or `2026-12-01T05`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Time {
    pub start: DateTime,
    pub precision: Precision,
}

impl Time {
    /// Reads a time that does not depend on the clock.
    pub fn parse(text: &str) -> Option<Self> {
        let precision = Precision::ALL.into_iter().find(|it| *it as usize == text.len())?;
        let fits = |(written, wanted): (u8, u8)| match wanted {
            b'T' => matches!(written, b'T' | b' '),
            _ => written == wanted || (written.is_ascii_digit() && wanted.is_ascii_digit()),
        };
        if !text.bytes().zip(PATTERN.bytes()).all(fits) {
            return None;
        }
        Some(Self { start: [text, &PATTERN[text.len()..]].concat().parse().ok()?, precision })
    }

    /// Reads a fixed time, or `today` or `now` with an optional offset.
    pub fn read(text: &str, now: Timestamp, zone: &TimeZone) -> Result<Self, String> {
        let (offset, precision) = match (text.strip_prefix("today"), text.strip_prefix("now")) {
            (Some(offset), _) => (offset, Precision::Day),
            (_, Some(offset)) => (offset, Precision::Second),
            _ => {
                return Self::parse(text).ok_or_else(|| {
                    format!(
                        "`{text}` is not a time such as 2026-12, 2026-12-01, 2026-12-01T05, \
                         today-7d or now"
                    )
                });
            }
        };
        let base = Self { start: zone.to_datetime(now), precision }.truncated(precision);
        match offset.replace(' ', "").as_str() {
            "" => Ok(base),
            offset => base.shift(Duration::parse_signed(offset)?, zone),
        }
    }

    /// The period of another length in which this one starts.
    pub fn truncated(self, precision: Precision) -> Self {
        let time = Self { start: self.start, precision };
        Self::parse(&time.to_string()).unwrap_or(time)
    }

    /// The last multiple of `step` since midnight, so that a range that starts from the clock names
    /// the same instances whenever it is read.
    pub fn aligned(self, step: Span) -> Self {
        let time = self.truncated(Precision::of(step));
        let day = self.truncated(Precision::Day).start;
        match jiff::SignedDuration::try_from(step).map(|step| step.as_secs()) {
            Ok(seconds) if seconds > 0 => {
                let excess = time.start.duration_since(day).as_secs() % seconds;
                Self { start: time.start.saturating_sub(excess.seconds()), ..time }
            }
            _ => time,
        }
    }

    /// The period's last second.
    pub fn last_second(self) -> DateTime {
        self.start.saturating_add(self.precision.unit()).saturating_sub(1.second())
    }

    /// Moves along the wall clock, and on past an hour that daylight saving leaves out.
    pub fn shift(self, by: Span, zone: &TimeZone) -> Result<Self, String> {
        let start = self.start.checked_add(by).ok().filter(|start| start.year() > 0);
        let start = start.ok_or_else(|| format!("{self} moved by {by:#} is out of range"))?;
        let precision = self.precision.max(Precision::of(by));
        Ok(on_the_clock(start, precision, zone, by.is_negative()))
    }

    /// This time and each `step` after it, up to `last`; `None` if there are more than `limit`.
    /// An hour that daylight saving repeats comes once, and one that it leaves out does not come.
    pub fn series(
        self,
        last: DateTime,
        step: Span,
        zone: &TimeZone,
        limit: usize,
    ) -> Option<Vec<Self>> {
        let beyond = step.checked_mul(limit as i64).and_then(|all| self.start.checked_add(all));
        if beyond.is_ok_and(|beyond| beyond <= last) {
            return None;
        }
        let precision = self.precision.max(Precision::of(step));
        let starts = self.start.series(step).take_while(|start| *start <= last).take(limit);
        let times = starts.map(|start| on_the_clock(start, precision, zone, false));
        Some(times.unique_by(|time| time.start).collect())
    }
}

/// The period at `start`, or the one after or before it if the clocks of `zone` leave it out.
fn on_the_clock(start: DateTime, precision: Precision, zone: &TimeZone, backwards: bool) -> Time {
    // A day still exists where the clocks leave out its midnight.
    if precision <= Precision::Day {
        return Time { start, precision };
    }
    let candidates = zone.to_ambiguous_timestamp(start);
    let instant = if backwards { candidates.earlier() } else { candidates.later() };
    Time { start: instant.map_or(start, |instant| zone.to_datetime(instant)), precision }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let full = self.start.to_string();
        f.write_str(full.get(..self.precision as usize).unwrap_or(&full))
    }
}
