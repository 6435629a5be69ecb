//! A coordinator's start, end and frequency, as a time axis.

use itertools::Itertools as _;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::json;

use super::{Coordinator, parse_time};
use crate::import::holes::{Offset, is_fixed};
use crate::import::oozie::element::Element;

impl Coordinator<'_, '_> {
    pub(super) fn read_schedule(&mut self) {
        let (root, at) = (self.root, self.root.span());
        let [start, end, zone] =
            ["start", "end", "timezone"].map(|name| self.attribute(root, name));
        self.start = parse_time(&start);
        match self.frequency(root) {
            Some(step) => self.step = step,
            None => {
                let cron = self.attribute(root, "frequency");
                match from_cron(&cron, self.start) {
                    Some((first, step)) => (self.start, self.step) = (Some(first), step),
                    None => self.estate.note(&at, "the frequency is no fixed step: check the axis"),
                }
            }
        }
        let is_daily = self.step.minutes % Offset::DAY.minutes == 0;
        if is_daily && is_fixed(&zone) && !matches!(zone.as_str(), "" | "UTC" | "GMT" | "Etc/UTC") {
            self.estate.note(
                &at,
                format!("the axis is in UTC, and does not follow daylight saving in {zone}"),
            );
        }
        let starts_day =
            self.start.is_none_or(|start| start.time() == jiff::civil::Time::midnight());
        let is_hourly = self.step.minutes % 60 == 0;
        let name = match self.step.months {
            0 if is_daily => "day",
            0 if is_hourly => "hour",
            0 => "time",
            _ => "month",
        };
        let (format, now) = match self.start {
            _ if is_daily && starts_day => ("%Y-%m-%d", "today"),
            Some(start) if is_hourly && start.minute() == 0 => ("%Y-%m-%dT%H", "now"),
            _ => ("%Y-%m-%dT%H:%M", "now"),
        };
        if self.start.is_none() {
            self.estate
                .note(&at, "no file gives the coordinator's start: set `from` in `for-each`");
        }
        // Oozie's end is not included.
        let last = parse_time(&end)
            .and_then(|end| end.checked_sub(jiff::SignedDuration::from_mins(1)).ok());
        let last = last.filter(|last| *last < TimeZone::UTC.to_datetime(self.estate.now));
        let [from, to] = [self.start, last]
            .map(|time| time.map_or(now.to_owned(), |it| it.strftime(format).to_string()));
        let mut range = json!({ "from": from, "to": to });
        if now != "today" || self.step != Offset::DAY {
            range["step"] = self.step.written().into();
        }
        self.axis = self.estate.holes.axis(name, range);
        self.scope.nominal_time = Some(self.axis.clone());
        let zones = root
            .all("datasets")
            .flat_map(|it| it.all("dataset"))
            .map(|it| it.attribute("timezone"));
        self.scope.has_one_zone = zones.chain([root.attribute("timezone")]).all_equal();
        let controls = root.all("controls").flat_map(Element::elements);
        for control in controls.filter(|it| it.name() == "execution" && it.text() != "FIFO") {
            self.estate.note(
                &control.span(),
                "the order of execution is not carried over: every instance runs",
            );
        }
        for logic in root.all("input-logic") {
            self.estate.note(
                &logic.span(),
                "`input-logic` is not carried over: all inputs are waited for",
            );
        }
    }
}

/// The first time and the step of a cron schedule that fires once an hour or once a day.
fn from_cron(cron: &str, start: Option<DateTime>) -> Option<(DateTime, Offset)> {
    let (minute, hour, "*" | "?", "*", "*" | "?") = cron.split_whitespace().collect_tuple()? else {
        return None;
    };
    let (start, minute) = (start?, minute.parse().ok()?);
    let (hour, step) =
        if hour == "*" { (start.hour(), Offset::HOUR) } else { (hour.parse().ok()?, Offset::DAY) };
    let first = start.with().hour(hour).minute(minute).build().ok()?;
    let wait = jiff::SignedDuration::from_mins(if first < start { step.minutes } else { 0 });
    Some((first.checked_add(wait).ok()?, step))
}
