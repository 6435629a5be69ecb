//! Where jobs stand, for people and for programs.

use indexmap::IndexMap;
use itertools::Itertools as _;
use jiff::Timestamp;
use serde::Serialize;

use super::names::{self, MOST_LISTED};
use crate::apply::{Fate, JobStatus};
use crate::cli::text::{BAD, FAINT, GOOD, PENDING, Table, Text, one_line};
use crate::cli::units;
use crate::engine::{Progress, RunState};
use crate::job::Job;

/// Where one job stands.
#[derive(Serialize)]
pub struct Row<'a> {
    name: &'a str,
    #[serde(skip)]
    fleet: &'a str,
    state: &'static str,
    run: Option<&'a str>,
    started: Option<Timestamp>,
    detail: Option<String>,
    progress: Option<&'a Progress>,
}

impl<'a> Row<'a> {
    /// Describes the `status` of `job`.
    pub fn new(job: &'a Job, status: &'a JobStatus) -> Self {
        let (state, detail) = in_words(status);
        Self {
            name: &job.name,
            fleet: &job.fleet,
            state,
            run: status.run.as_ref().map(|run| &*run.id),
            started: status.run.as_ref().map(|run| run.record.started),
            detail,
            progress: match &status.state {
                Some(RunState::Live(progress)) => Some(progress),
                _ => None,
            },
        }
    }
}

/// The state in one word, and what more there is to say.
fn in_words(status: &JobStatus) -> (&'static str, Option<String>) {
    let Some(run) = &status.run else {
        return ("none", None);
    };
    let first_line = |reason: &str| reason.lines().next().map(str::to_owned);
    let recorded_reason = || first_line(run.result.as_ref()?.reason.as_ref()?);
    let unpublished = || Some("the next apply takes it from here".to_owned());
    match (&status.state, run.fate) {
        (Some(RunState::Live(progress)), _) => {
            let shares = format!("map {:.0}%, reduce {:.0}%", progress.map, progress.reduce);
            match &progress.detail {
                detail if !progress.running => ("queued", detail.clone()),
                Some(detail) => ("running", Some(format!("{shares}; {detail}"))),
                None => ("running", Some(shares)),
            }
        }
        (Some(RunState::Succeeded), _) | (None, Fate::Pending) => {
            ("succeeded", Some("the next apply publishes it".to_owned()))
        }
        (Some(RunState::Failed(reason)), _) => ("failed", first_line(reason)),
        (Some(RunState::Killed), _) => ("killed", None),
        (Some(RunState::Ended), _) => ("ended", unpublished()),
        (Some(RunState::Unknown), _) => ("unknown", unpublished()),
        (None, Fate::Failed | Fate::Abandoned) => ("failed", recorded_reason()),
        (None, Fate::Killed) => ("killed", recorded_reason()),
        (None, _) => ("published", None),
    }
}

/// A row for each job. Unless `expand` is set, many instances of a fleet in one state share theirs.
pub fn text(rows: &[Row<'_>], expand: bool) -> Text {
    if rows.is_empty() {
        return "There are no jobs.".into();
    }
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for row in rows {
        groups.entry((row.fleet, row.state)).or_default().push(row);
    }
    groups.retain(|_, group| !expand && group.len() > MOST_LISTED);
    let mut table = Table::with_headings(["Job", "State", "Started", "Run"]);
    for row in rows {
        match groups.get(&(row.fleet, row.state)) {
            None => table.row(cells(&[row])),
            Some(group) if group[0].name == row.name => table.row(cells(group)),
            Some(_) => {}
        }
    }
    table.into()
}

/// The cells of jobs that are in one state. The start shown is the latest.
fn cells(group: &[&Row<'_>]) -> [Text; 5] {
    let state = group[0].state;
    let style = match state {
        "published" | "succeeded" => GOOD,
        "failed" | "killed" => BAD,
        "none" => FAINT,
        _ => PENDING,
    };
    let started = group.iter().filter_map(|row| row.started).max();
    let run = match group {
        [only] => only.run.unwrap_or_default().to_owned(),
        _ => units::count(group.len(), "job"),
    };
    let detail = group.iter().map(|row| row.detail.as_deref()).all_equal_value();
    let detail = detail.unwrap_or(Some("--expand tells of each")).unwrap_or_default();
    [
        names::collapse(group.iter().map(|row| row.name)).into(),
        Text::styled(style, state),
        started.map(units::time).unwrap_or_default().into(),
        run.into(),
        one_line(detail).into(),
    ]
}
