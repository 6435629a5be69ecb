//! A plan for people.

use itertools::Itertools as _;

use super::entry::{self, Item, Look, Row};
use crate::cli::text::{BAD, CHANGED, FAINT, GOOD, PENDING, STRONG, Text};
use crate::cli::units;
use crate::job::{Job, ReasonKind};
use crate::plan::{Action, JobPlan, Plan, Reason};

/// An action's sign, name and colour.
fn look(action: Action) -> Look {
    match action {
        Action::Create => ("+", "create", GOOD),
        Action::Rerun => ("~", "rerun", CHANGED),
        Action::Restore => ("<", "restore", CHANGED),
        Action::Attach => (">", "attach", PENDING),
        Action::Wait => ("?", "wait", PENDING),
        Action::Failed => ("!", "failed", BAD),
        Action::Blocked => ("!", "blocked", BAD),
        Action::Unchanged => ("=", "unchanged", FAINT),
    }
}

/// The entries of a plan. Unchanged jobs have one only if there is something to note, or if
/// `expand` asks for every job on its own.
pub fn entries(plan: &Plan, jobs: &[Job], expand: bool) -> Vec<Text> {
    let is_shown =
        |job: &&JobPlan| expand || job.action != Action::Unchanged || !job.notes.is_empty();
    let items =
        plan.jobs.iter().filter(is_shown).map(|job| item(&jobs[job.job], job)).collect_vec();
    if expand { entry::expand(&items) } else { entry::collapse(&items) }
}

/// Entries and their summary, to follow the line that names the target.
pub fn text(entries: Vec<Text>, summary: &str) -> Text {
    let gap = if entries.is_empty() { "" } else { "\n" };
    entries
        .into_iter()
        .fold(Text::from("\n"), Text::and)
        .and(gap)
        .and(Text::styled(STRONG, summary))
}

fn item<'a>(job: &'a Job, planned: &'a JobPlan) -> Item<'a> {
    let unshown = |reason: &Reason| {
        let kind =
            reason.kind.filter(|kind| planned.changes.iter().all(|change| change.kind != *kind))?;
        Some(Row::words(kind_name(kind), &reason.detail))
    };
    let rows = itertools::chain!(
        planned.changes.iter().map(Row::change),
        planned.reasons.iter().filter_map(unshown),
        planned.notes.iter().map(|note| Row::words("note", note)),
    );
    let runs = matches!(planned.action, Action::Create | Action::Rerun);
    Item {
        name: &job.name,
        fleet: &job.fleet,
        look: look(planned.action),
        why: planned
            .reasons
            .iter()
            .find(|reason| reason.kind.is_none())
            .map(|reason| &*reason.detail),
        rows: rows.collect(),
        input: if runs { planned.input } else { Default::default() },
        last_run: planned.last_run.as_ref().filter(|_| runs),
    }
}

fn kind_name(kind: ReasonKind) -> &'static str {
    match kind {
        ReasonKind::Config => "config",
        ReasonKind::Artifact => "artifact",
        ReasonKind::Input => "input",
        ReasonKind::Upstream => "upstream",
        ReasonKind::Forced => "forced",
    }
}

/// `Plan: 1 to create, 62 to rerun, 2 waiting.`
pub fn summary(plan: &Plan) -> String {
    if plan.jobs.is_empty() {
        return "No changes. There are no jobs to plan.".to_owned();
    }
    if plan.jobs.iter().all(|job| job.action == Action::Unchanged) {
        return format!("No changes. {} up to date.", units::count(plan.jobs.len(), "job"));
    }
    let counts = plan.jobs.iter().map(|job| job.action).counts();
    let mut parts = counts.into_iter().sorted().map(|(action, count)| {
        let (count, word) = (units::number(count), look(action).1);
        match action {
            Action::Wait => format!("{count} waiting"),
            _ if action.is_work() => format!("{count} to {word}"),
            _ => format!("{count} {word}"),
        }
    });
    format!("Plan: {}.", parts.join(", "))
}
