//! Turns a coordinator into a time axis over its workflow's jobs, and its datasets into their paths.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools as _;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::json;

use super::element::{self, Element};
use super::expression::{Scope, Value};
use super::{WORKFLOW_PATH, workflow};
use crate::diagnostic::Diagnostic;
use crate::import::draft::{Draft, base_name, split_paths};
use crate::import::estate::{Estate, File};
use crate::import::holes::{Offset, Variable, as_operand, is_fixed};

/// The fields of a URI template, from the coarsest, and how `date` writes them.
const FIELDS: [(&str, &str); 5] =
    [("YEAR", "%Y"), ("MONTH", "%m"), ("DAY", "%d"), ("HOUR", "%H"), ("MINUTE", "%M")];

struct Dataset {
    /// The URI template, as a format for `date`.
    format: String,
    frequency: Offset,
    /// How far the current instance lies from the nominal time.
    lag: Offset,
    /// Empty if the folder itself is the flag.
    done_flag: String,
}

/// Paths that must be complete before the workflow starts.
struct Dependency {
    paths: Vec<String>,
    /// The same paths, each with its flag.
    flags: Vec<String>,
    done_flag: String,
}

struct Coordinator<'a, 'e> {
    estate: &'a mut Estate<'e>,
    scope: Scope,
    root: Element<'a>,
    axis: String,
    start: Option<DateTime>,
    step: Offset,
    datasets: HashMap<String, Dataset>,
}

/// Reads a coordinator and its workflow, which is one of `given` or lies near it. Gives that file.
pub fn read(
    estate: &mut Estate<'_>,
    root: Element<'_>,
    mut scope: Scope,
    given: &[&File],
) -> Result<PathBuf, Diagnostic> {
    scope.add_parameters(root);
    let action = root.child("action").and_then(|action| action.child("workflow"));
    let Some((action, path)) = action.and_then(|action| Some((action, action.child("app-path")?)))
    else {
        let error = Diagnostic::error("import-syntax", "the coordinator names no workflow");
        return Err(error
            .at(&root.span())
            .with_help("add its <app-path>, or import the workflow alone"));
    };
    let remote = scope.text_of(estate, path);
    let file = workflow_file(estate, path, &remote, given)?;
    let name_node = scope.text(estate, "${nameNode}", &root.span());
    estate.add_filesystem(&name_node);
    let name = scope.text(estate, root.attribute("name"), &root.span());
    estate.project.get_or_insert(name.trim_end_matches("-coord").to_owned());

    let datasets = HashMap::new();
    let mut coordinator = Coordinator {
        estate,
        scope,
        root,
        axis: String::new(),
        start: None,
        step: Offset::DAY,
        datasets,
    };
    coordinator.read_schedule();
    for datasets in root.all("datasets") {
        coordinator.read_datasets(datasets)?;
    }
    let dependencies = coordinator.read_events();
    let Coordinator { estate, mut scope, axis, .. } = coordinator;
    let passed = action
        .properties("configuration")
        .map(|(name, value)| (name, scope.text_of(estate, value)));
    let passed = passed.collect_vec();
    let concurrency = root.child("controls").and_then(|controls| controls.child("concurrency"));
    let parallel = concurrency.and_then(|it| scope.text_of(estate, it).parse::<u16>().ok());
    scope.check()?;
    scope.properties.extend(passed);
    scope.properties.insert(WORKFLOW_PATH.to_owned(), remote);

    let first = estate.jobs.len();
    let document = element::parse(&file)?;
    let workflow = Element::root(&file, &document);
    workflow::read(estate, workflow, &mut scope)?;
    for draft in &mut estate.jobs[first..] {
        add_waits(draft, &dependencies);
        draft
            .policy
            .extend(parallel.filter(|it| *it > 0).map(|it| ("parallel".to_owned(), it.into())));
        if draft.outputs.iter().all(|output| is_fixed(output)) {
            draft.note(format!(
                "the output does not change with {axis}: give each run its own, or set `rerun`"
            ));
        }
    }
    Ok(file.path.clone())
}

fn workflow_file(
    estate: &Estate<'_>,
    at: Element<'_>,
    remote: &str,
    given: &[&File],
) -> Result<File, Diagnostic> {
    let found = super::find(at.file.folder(), remote, "workflow.xml");
    let is_meant = |file: &&&File| {
        given.len() == 1
            || found.as_ref() == Some(&file.path)
            || file.path.ends_with(base_name(remote))
            || file.folder().ends_with(base_name(remote))
    };
    match (given.iter().find(is_meant), found.as_ref()) {
        (Some(file), _) => Ok((*file).clone()),
        (None, Some(path)) => estate.open(path),
        (None, None) => {
            Err(Diagnostic::error("import-no-job", "the coordinator's workflow is not beside it")
                .at(&at.span())
                .with_help("import the workflow's file together with the coordinator"))
        }
    }
}

/// A job waits for the datasets that it reads. The first jobs also wait for all others.
fn add_waits(draft: &mut Draft, dependencies: &[Dependency]) {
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
    fn attribute(&mut self, element: Element<'_>, name: &str) -> String {
        self.scope.text(self.estate, element.attribute(name), &element.span())
    }

    fn frequency(&mut self, element: Element<'_>) -> Option<Offset> {
        let frequency =
            match self.scope.value(self.estate, element.attribute("frequency"), &element.span()) {
                Value::Time(offset) => offset,
                Value::Number(minutes) => Offset { months: 0, minutes },
                Value::Text(minutes) => Offset { months: 0, minutes: minutes.parse().ok()? },
                Value::Instance(_) => return None,
            };
        Some(frequency)
            .filter(|it| (1..1200).contains(&it.months) || (1..1 << 24).contains(&it.minutes))
    }

    fn read_schedule(&mut self) {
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

    fn read_datasets(&mut self, datasets: Element<'_>) -> Result<(), Diagnostic> {
        for include in datasets.all("include") {
            let written = self.scope.text_of(self.estate, include);
            let Some(path) = super::find(include.file.folder(), &written, "datasets.xml") else {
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

    fn read_events(&mut self) -> Vec<Dependency> {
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

/// A time as Oozie writes it, in UTC.
fn parse_time(written: &str) -> Option<DateTime> {
    written.parse().ok().map(|time| TimeZone::UTC.to_datetime(time))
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
