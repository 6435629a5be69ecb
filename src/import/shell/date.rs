//! Turns `date` into a time axis, so that a script that cron ran each day becomes a fleet by day.

use std::collections::HashMap;

use serde_json::json;

use crate::import::holes::{Holes, Offset, as_operand};

/// The times that a script has asked for.
#[derive(Default)]
pub struct Clock {
    /// The axes of days and of hours, each at the distance from now that was asked for first.
    axes: HashMap<&'static str, (String, Offset)>,
    /// How far from now each printed time is.
    printed: HashMap<String, Offset>,
    /// Whether one of them was in the time zone of the machine.
    pub is_local: bool,
}

impl Clock {
    /// What `date` prints, if that is a day or an hour at a known distance from now.
    pub fn read(&mut self, holes: &mut Holes, arguments: &[String]) -> Option<String> {
        let (mut format, mut offset) = (None, Offset::default());
        let is_local = !arguments.iter().any(|word| word == "-u" || word == "--utc");
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            match argument {
                "-u" | "--utc" => {}
                "-I" => format = Some("%F"),
                "-d" | "--date" => offset = self.distance(arguments.next()?)?,
                _ if argument.starts_with('+') => format = Some(&argument[1..]),
                _ => {
                    let attached = argument.strip_prefix("--date=").or(argument.strip_prefix("-d"));
                    offset = self.distance(attached?)?;
                }
            }
        }
        let format = format?.replace("%F", "%Y-%m-%d");
        let fields =
            format.split('%').skip(1).map(|rest| rest.trim_start_matches('-').chars().next());
        if !fields.clone().all(|field| field.is_some_and(|field| "YymdjbaH".contains(field))) {
            return None;
        }
        let is_hourly = offset.minutes % Offset::DAY.minutes != 0 || format.contains('H');
        let (name, now, step) =
            if is_hourly { ("hour", "now", "1h") } else { ("day", "today", "1d") };
        let (axis, base) = self.axes.entry(name).or_insert_with(|| {
            let base = Offset { months: 0, minutes: offset.minutes / 60 * 60 };
            let time = match base.minutes {
                0 => now.to_owned(),
                ..0 => format!("{now}{}", base.written()),
                1.. => format!("{now}+{}", base.written()),
            };
            let mut range = json!({ "from": time, "to": time });
            if is_hourly {
                range["step"] = step.into();
            }
            (holes.axis(name, range), base)
        });
        let time = offset.plus(base.times(-1)).applied_to(axis);
        let text = match time == *axis && format == "%Y-%m-%d" && !is_hourly {
            true => time,
            false => holes.expression(format!("{time} | date({})", as_operand(&format))),
        };
        self.printed.insert(text.clone(), offset);
        self.is_local |= is_local;
        Some(text)
    }

    /// Reads such as `yesterday`, `2 days ago` and `$DAY -1 week`.
    fn distance(&self, written: &str) -> Option<Offset> {
        let (mut total, mut latest, mut count) = (Offset::default(), Offset::default(), 1);
        let spaced = written.replace("- ", "-").replace("+ ", "+");
        for word in spaced.split_whitespace() {
            let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || "+-".contains(c));
            if unit.len() < word.len() {
                count = word[..word.len() - unit.len()].parse::<i16>().ok()?.into();
            }
            latest = match unit.to_lowercase().as_str() {
                "" | "now" | "today" | "next" => continue,
                "last" => {
                    count = -1;
                    continue;
                }
                "yesterday" => Offset::DAY.times(-1),
                "tomorrow" => Offset::DAY,
                "ago" => latest.times(-2),
                _ => match self.printed.get(word) {
                    Some(earlier) => *earlier,
                    None => Offset::of_unit(unit)?.times(std::mem::replace(&mut count, 1)),
                },
            };
            total = total.plus(latest);
        }
        (count == 1).then_some(total)
    }
}
