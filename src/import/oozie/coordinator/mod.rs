//! Turns a coordinator into a time axis over its workflow's jobs, and its datasets into their paths.

mod datasets;
mod schedule;

use std::collections::HashMap;
use std::path::PathBuf;

use datasets::{Dataset, add_waits};
use itertools::Itertools as _;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::element::{self, Element};
use super::expression::{Scope, Value};
use super::{WORKFLOW_PATH, workflow};
use crate::diagnostic::Diagnostic;
use crate::import::draft::base_name;
use crate::import::estate::{Estate, File};
use crate::import::holes::{Offset, is_fixed};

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
}

/// A time as Oozie writes it, in UTC.
fn parse_time(written: &str) -> Option<DateTime> {
    written.parse().ok().map(|time| TimeZone::UTC.to_datetime(time))
}
