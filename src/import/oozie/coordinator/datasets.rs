//! A coordinator's datasets and events, as the paths that its jobs read, write and wait for.

use itertools::Itertools as _;
use jiff::civil::DateTime;
use serde_json::json;

use super::{Coordinator, parse_time};
use crate::diagnostic::Diagnostic;
use crate::import::draft::{Draft, split_paths};
use crate::import::holes::{Offset, Variable, as_operand};
use crate::import::oozie::element::{self, Element};
use crate::import::oozie::expression::Value;
use crate::import::oozie::find;

/// The fields of a URI template, from the coarsest, and how `date` writes them.
const FIELDS: [(&str, &str); 5] =
    [("YEAR", "%Y"), ("MONTH", "%m"), ("DAY", "%d"), ("HOUR", "%H"), ("MINUTE", "%M")];

pub(super) struct Dataset {
    /// The URI template, as a format for `date`.
    format: String,
    frequency: Offset,
    /// How far the current instance lies from the nominal time.
    lag: Offset,
    /// Empty if the folder itself is the flag.
    done_flag: String,
}

/// Paths that must be complete before the workflow starts.
pub(super) struct Dependency {
    paths: Vec<String>,
    /// The same paths, each with its flag.
    flags: Vec<String>,
    done_flag: String,
}

/// A job waits for the datasets that it reads. The first jobs also wait for all others.
pub(super) fn add_waits(draft: &mut Draft, dependencies: &[Dependency]) {
    let is_read = |it: &&Dependency| it.paths.iter().all(|path| draft.inputs.contains(path));
    let (read, others): (Vec<_>, Vec<_>) = dependencies.iter().partition(is_read);
    let reads_only_these =
        draft.inputs.iter().all(|path| read.iter().any(|it| it.paths.contains(path)));
    let one_flag = read
        .iter()
        .map(|it| it.done_flag.as_str())
        .all_equal_value()
        .ok()
        .filter(|_| reads_only_these);
    let mut waits = if draft.after.is_empty() { others } else { Vec::new() };
    match one_flag {
        Some("") => drop(draft.policy.insert("wait-for-input".to_owned(), true.into())),
        Some(flag) => drop(draft.policy.insert("wait-for-input".to_owned(), flag.into())),
        None => waits.extend(read),
    }
    let flags = waits.iter().flat_map(|dependency| &dependency.flags).collect_vec();
    if !flags.is_empty() {
        draft.policy.insert("wait-for".to_owned(), json!(flags));
    }
}

impl Coordinator<'_, '_> {
    pub(super) fn read_datasets(&mut self, datasets: Element<'_>) -> Result<(), Diagnostic> {
        for include in datasets.all("include") {
            let written = self.scope.text_of(self.estate, include);
            let Some(path) = find(include.file.folder(), &written, "datasets.xml") else {
                self.estate
                    .note(&include.span(), format!("`{written}` is not beside the coordinator"));
                continue;
            };
            let file = self.estate.open(&path)?;
            let document = element::parse(&file)?;
            // As in Oozie, an included file includes no others.
            Element::root(&file, &document).all("dataset").for_each(|it| self.read_dataset(it));
        }
        datasets.all("dataset").for_each(|dataset| self.read_dataset(dataset));
        Ok(())
    }

    fn read_dataset(&mut self, dataset: Element<'_>) {
        let Some((template, frequency)) =
            dataset.child("uri-template").zip(self.frequency(dataset))
        else {
            return;
        };
        // The fields wait behind a character that XML cannot hold, while the rest is evaluated.
        let marked = FIELDS.iter().fold(template.text(), |text, (name, field)| {
            text.replace(&format!("${{{name}}}"), &field.replace('%', "\u{1}"))
        });
        let evaluated = self.scope.text(self.estate, &marked, &template.span());
        let format = self.estate.target_path(&evaluated).replace('%', "%%").replace('\u{1}', "%");
        let initial = parse_time(&self.attribute(dataset, "initial-instance"));
        let lag = self.lag(frequency, initial, &format).unwrap_or_else(|| {
            let text = "the dataset's instances do not line up with the coordinator's runs: check its paths";
            self.estate.note(&dataset.span(), text);
            Offset::default()
        });
        let done_flag =
            dataset.child("done-flag").map(|flag| self.scope.text_of(self.estate, flag));
        let done_flag = done_flag.unwrap_or_else(|| "_SUCCESS".to_owned());
        self.datasets.insert(
            dataset.attribute("name").to_owned(),
            Dataset { format, frequency, lag, done_flag },
        );
    }

    /// The current instance is the latest one at or before the nominal time.
    fn lag(&self, frequency: Offset, initial: Option<DateTime>, format: &str) -> Option<Offset> {
        let midnight = jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0);
        let (initial, start) = (initial.unwrap_or(midnight), self.start.unwrap_or(midnight));
        let minutes = |time: DateTime, since: DateTime| time.duration_since(since).as_mins();
        let lag = |minutes: i64| Some(Offset { months: 0, minutes: -minutes });
        // Where paths are no finer than the dataset, formatting a time rounds it down.
        let units = ["month", "day", "hour"].map(Offset::of_unit);
        let unit = units.iter().position(|unit| *unit == Some(frequency));
        let is_coarse =
            unit.is_some_and(|at| FIELDS[at + 2..].iter().all(|(_, it)| !format.contains(it)));
        if frequency.months != 0 {
            return lag(minutes(initial, initial.first_of_month().start_of_day()))
                .filter(|_| is_coarse);
        }
        let phase = minutes(initial, midnight).rem_euclid(frequency.minutes);
        let step = if self.step.months == 0 { self.step } else { Offset::DAY };
        match step.minutes % frequency.minutes {
            _ if is_coarse && phase == 0 => lag(0),
            0 => lag(minutes(start, initial).rem_euclid(frequency.minutes)),
            _ => lag(phase).filter(|_| is_coarse),
        }
    }

    pub(super) fn read_events(&mut self) -> Vec<Dependency> {
        let mut dependencies = Vec::new();
        let lists = self.root.all("input-events").chain(self.root.all("output-events"));
        for event in lists.flat_map(Element::elements) {
            let name = event.attribute("name");
            let paths = self.paths(event, false).unwrap_or_else(|| {
                let variable = Variable::doubtful(
                    "stands for instances that only Oozie could pick",
                    &event.span(),
                );
                self.estate.holes.variable(&format!("event {name}"), name, variable)
            });
            if let Some(flags) = self.paths(event, true).filter(|_| event.name() == "data-in") {
                let [paths, flags] = [&paths, &flags]
                    .map(|it| split_paths(it).into_iter().map(str::to_owned).collect());
                let done_flag = self.datasets[event.attribute("dataset")].done_flag.clone();
                dependencies.push(Dependency { paths, flags, done_flag });
            }
            self.scope.events.insert(name.to_owned(), paths);
        }
        dependencies
    }

    /// An event's folders, or their flags, joined by commas.
    fn paths(&mut self, event: Element<'_>, of_flags: bool) -> Option<String> {
        let dataset = self.datasets.get(event.attribute("dataset"))?;
        let format = match of_flags && !dataset.done_flag.is_empty() {
            true => format!("{}/{}", dataset.format, dataset.done_flag.replace('%', "%%")),
            false => dataset.format.clone(),
        };
        let (frequency, lag) = (dataset.frequency, dataset.lag);
        let mut offset_of = |instance: Element<'_>| {
            let count = match self.scope.value(self.estate, &instance.text(), &instance.span()) {
                Value::Instance(count) => count,
                // An offset is rounded inwards, to the instances that lie within the window.
                Value::Time(offset) if frequency.months == 0 && offset.months == 0 => {
                    let minutes = offset.minutes.checked_sub(lag.minutes)?;
                    let rounds_up =
                        instance.name() == "start-instance" && minutes % frequency.minutes != 0;
                    minutes.div_euclid(frequency.minutes) + i64::from(rounds_up)
                }
                _ => return None,
            };
            Some(lag.plus(frequency.times(count)))
        };
        if let Some((start, end)) = event.child("start-instance").zip(event.child("end-instance")) {
            let [start, end] =
                [offset_of(start)?, offset_of(end)?].map(|it| it.plus(lag.times(-1)).written());
            let time = lag.applied_to(&self.axis);
            let step = match frequency {
                Offset::DAY => String::new(),
                other => format!(", step='{}'", other.written()),
            };
            let format = as_operand(&format);
            return Some(
                self.estate
                    .holes
                    .list(format!("{time} | span('{start}', '{end}'{step}) | date({format})")),
            );
        }
        let offsets = event.all("instance").map(offset_of).collect::<Option<Vec<_>>>()?;
        let paths = offsets.into_iter().map(|offset| self.path_at(offset, &format)).join(",");
        Some(paths).filter(|paths| !paths.is_empty())
    }

    /// Only the stretch from the first field to the last is formatted, so that the path reads as one.
    fn path_at(&mut self, offset: Offset, format: &str) -> String {
        let Some((first, last)) = format.find('%').zip(format.rfind('%')) else {
            return format.to_owned();
        };
        let end = if format[..=last].ends_with("%%") { last + 1 } else { last + 2 };
        let Some((fields, after)) = format.get(first..end).zip(format.get(end..)) else {
            return format.to_owned();
        };
        let time = offset.applied_to(&self.axis);
        let formatted =
            self.estate.holes.expression(format!("{time} | date({})", as_operand(fields)));
        format!("{}{formatted}{after}", &format[..first])
    }
}
