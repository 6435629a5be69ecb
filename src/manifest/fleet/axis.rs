//! The values of one axis of `for-each`.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{MAX_JOBS, table, too_many_jobs};
use crate::diagnostic::{Diagnostic, Span};
use crate::manifest::decode::{decode, invalid};
use crate::manifest::files::Files;
use crate::manifest::model::{AxisTable, Duration, Text};
use crate::manifest::template::{Row, to_value};
use crate::manifest::time::{Precision, Time};
use crate::manifest::tree::{Node, ScalarKind};

/// One value of an axis.
pub(super) struct Point {
    /// Its part of the instance's name.
    pub label: Arc<str>,
    pub node: Node,
    /// The time zone of its range, if that names one.
    pub zone: Option<TimeZone>,
    is_csv_row: bool,
}

impl Point {
    /// What expressions see of `node`, which is this point's or one like it.
    pub fn value_of(&self, node: &Node) -> minijinja::Value {
        match self.is_csv_row {
            true => minijinja::Value::from_object(Row(node.clone())),
            false => to_value(node),
        }
    }
}

/// The values of an axis whose templates are filled in.
pub(super) fn points(
    axis: &Node,
    files: &Files,
    now: Timestamp,
) -> Result<Vec<Arc<Point>>, Diagnostic> {
    if !axis.is_table() {
        return label_each(axis.items(), None);
    }
    let keys: AxisTable = decode(axis)?;
    let is_range = keys.step.is_some() || keys.timezone.is_some();
    match (keys.from, keys.to, keys.csv) {
        (Some(Text(from)), Some(Text(to)), None) if keys.key.is_none() => {
            let zone = keys.timezone.map(|name| {
                TimeZone::get(&name).map_err(|_| {
                    invalid(format!("unknown time zone `{name}`"), &axis.at("timezone").span)
                        .with_help("use a name such as Europe/Berlin, from the tzdata package")
                })
            });
            let zone = zone.transpose()?;
            let range = Range { from, to, step: keys.step.map(|step| step.0), axis };
            let values = match (range.from.parse(), range.to.parse()) {
                (Ok(first), Ok(last)) => range.numbers(first, last)?,
                _ => range.times(now, zone.as_ref().unwrap_or(&TimeZone::UTC))?,
            };
            let point = |text: String| {
                let node = Node::scalar(ScalarKind::of_bare(&text), &text, &axis.span);
                Arc::new(Point { label: text.into(), node, zone: zone.clone(), is_csv_row: false })
            };
            Ok(values.into_iter().map(point).collect())
        }
        (None, None, Some(path)) if !is_range => {
            let span = &axis.at("csv").span;
            let source = files.read(&files.local_path(&path, span).absolute(), Some(span))?;
            let key = keys.key.map(|key| (key.0, &axis.at("key").span));
            let (rows, key) = table::read(&source, key)?;
            label_each(&rows, Some(&key))
        }
        _ => Err(invalid("an axis takes either `from` and `to`, or `csv`", &axis.span)
            .with_help("`step` and `timezone` go with a range, and `key` with `csv`")),
    }
}

/// Names each item by itself, or a table by its `column`, its `name` or its first value.
fn label_each(items: &[Node], column: Option<&str>) -> Result<Vec<Arc<Point>>, Diagnostic> {
    let mut seen = HashMap::<&str, &Span>::with_capacity(items.len());
    let points = items.iter().map(|item| {
        let first = item.entries().first().map(|entry| &entry.node);
        let naming = item.get(column.unwrap_or("name")).or(first).unwrap_or(item);
        let label = check_label(naming)?;
        if let Some(first) = seen.insert(label, &naming.span) {
            return Err(Diagnostic::error("axis-value", format!("`{label}` is on the axis twice"))
                .at(&naming.span)
                .with_help(format!(
                    "it is also at {first}, and each instance needs its own name"
                )));
        }
        let (label, node) = (label.into(), item.clone());
        Ok(Arc::new(Point { label, node, zone: None, is_csv_row: column.is_some() }))
    });
    points.collect()
}

/// A value that names an instance stands in paths too, so it must be exactly one folder's name.
fn check_label(node: &Node) -> Result<&str, Diagnostic> {
    let problem = match node.text() {
        None => "a list or an empty table".to_owned(),
        Some("") => "an empty value".to_owned(),
        Some(label @ ("." | "..")) => format!("`{label}`"),
        Some(label) => match label.chars().find(|&c| c.is_control() || r"/\*?[]{}".contains(c)) {
            Some(c) => format!("a value that holds {c:?}"),
            None => return Ok(label),
        },
    };
    Err(Diagnostic::error("axis-value", format!("{problem} cannot name an instance"))
        .at(&node.span)
        .with_help(
            "for a path or a pattern, use a table such as { name = \"eu\", path = \"/a/b\" }",
        ))
}

struct Range<'a> {
    from: String,
    to: String,
    step: Option<String>,
    axis: &'a Node,
}

impl Range<'_> {
    fn refuse(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        invalid(message, &self.axis.at(key).span)
    }

    fn numbers(&self, first: i64, last: i64) -> Result<Vec<String>, Diagnostic> {
        let is_date = |text: &str| text.len() == 8 && text.parse::<jiff::civil::Date>().is_ok();
        if first > 19_700_000 && is_date(&self.from) && is_date(&self.to) {
            return Err(self
                .refuse(
                    "from",
                    "these dates would be counted as numbers, past the end of each month",
                )
                .with_help("write them as 2026-12-01, and print them with | date('%Y%m%d')"));
        }
        let step = self.step.as_deref().unwrap_or("1").parse::<usize>().ok().filter(|it| *it > 0);
        let step =
            step.ok_or_else(|| self.refuse("step", "the step must be a number above zero"))?;
        let numbers = (first..=last).step_by(step);
        if numbers.clone().nth(MAX_JOBS).is_some() {
            return Err(too_many_jobs(&self.axis.span));
        }
        let width = if self.from.starts_with('0') { self.from.len() } else { 0 };
        Ok(numbers.map(|number| format!("{number:0width$}")).collect())
    }

    fn times(&self, now: Timestamp, zone: &TimeZone) -> Result<Vec<String>, Diagnostic> {
        let read = |key, text| Time::read(text, now, zone).map_err(|cause| self.refuse(key, cause));
        let (mut first, last) = (read("from", &self.from)?, read("to", &self.to)?);
        let step = match self.step.clone().map(Duration::try_from) {
            Some(step) => step.map_err(|cause| self.refuse("step", cause))?.0,
            None if self.from.starts_with("now") => Precision::Hour.unit(),
            None if first.precision > Precision::Hour => {
                return Err(self.refuse("from", "a range that starts at a minute needs a `step`"));
            }
            None => first.precision.unit(),
        };
        if Time::parse(&self.from).is_none() {
            first = first.aligned(step);
        }
        let times = first.series(last.last_second(), step, zone, MAX_JOBS);
        Ok(times
            .ok_or_else(|| too_many_jobs(&self.axis.span))?
            .iter()
            .map(Time::to_string)
            .collect())
    }
}
