//! What a plan says of a job, in words that any layout can use.

use anstyle::Style;

use crate::cli::text::{BAD, CHANGED, FAINT, GOOD, PENDING, Text, one_line};
use crate::cli::units;
use crate::job::{Job, ReasonKind};
use crate::plan::{Action, Change, JobPlan, Plan};

/// An action's sign, name and colour.
pub fn look(action: Action) -> (&'static str, &'static str, Style) {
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

/// One item of a plan.
pub struct Entry {
    pub action: Action,
    pub names: String,
    /// What follows the action's name, from its punctuation on.
    pub remark: String,
    pub details: Vec<Detail>,
}

/// A change, a reason or a note below an entry.
pub struct Detail {
    pub key: String,
    pub value: Text,
    pub place: String,
}

/// The entries of a plan. Unchanged jobs have one only if there is something to note.
pub fn entries(plan: &Plan, jobs: &[Job]) -> Vec<Entry> {
    let shown =
        plan.jobs.iter().filter(|job| job.action != Action::Unchanged || !job.notes.is_empty());
    shown
        .map(|job| Entry {
            action: job.action,
            names: one_line(&jobs[job.job].name),
            remark: remark(job),
            details: details(job),
        })
        .collect()
}

fn remark(job: &JobPlan) -> String {
    let input =
        format!("{}, {}", units::count(job.input.files, "file"), units::size(job.input.bytes));
    let mut remark = String::new();
    match (job.action, job.reasons.first()) {
        (Action::Create | Action::Rerun, _) if job.input.files > 0 => remark = format!(": {input}"),
        (Action::Create | Action::Rerun, _) | (_, None) => {}
        (_, Some(reason)) => remark = format!(": {}", one_line(&reason.detail)),
    }
    if let Some(last) = job.last_run.as_ref().filter(|_| job.action == Action::Rerun)
        && let Some(duration) = last.duration
    {
        let commit = last
            .commit
            .as_deref()
            .map(|commit| format!(", commit {}", units::short_commit(commit)));
        remark += &format!(
            ", about {} last time ({}{})",
            units::duration(duration),
            last.user,
            commit.unwrap_or_default()
        );
    }
    remark
}

fn details(job: &JobPlan) -> Vec<Detail> {
    let words = |key: &str, words: &str| Detail {
        key: key.to_owned(),
        value: one_line(words).into(),
        place: String::new(),
    };
    let changes = job.changes.iter().map(|change| Detail {
        key: one_line(change.key.strip_prefix("properties.").unwrap_or(&change.key)),
        value: change_text(change),
        place: change.origin.as_ref().map(ToString::to_string).unwrap_or_default(),
    });
    let reasons = job
        .reasons
        .iter()
        .filter(|_| matches!(job.action, Action::Create | Action::Rerun))
        .filter_map(|reason| {
            let kind = reason.kind?;
            job.changes
                .iter()
                .all(|change| change.kind != kind)
                .then(|| words(kind_name(kind), &reason.detail))
        });
    changes.chain(reasons).chain(job.notes.iter().map(|note| words("note", note))).collect()
}

fn change_text(change: &Change) -> Text {
    let side = |style, value: &Option<String>| match value.as_deref() {
        None => Text::styled(FAINT, "(unset)"),
        Some(value) if value.is_empty() || value.trim() != value => {
            Text::styled(style, format!("\"{}\"", one_line(value)))
        }
        Some(value) => Text::styled(style, one_line(value)),
    };
    match &change.detail {
        Some(detail) => one_line(detail).into(),
        None => side(BAD, &change.before).and(" -> ").and(side(GOOD, &change.after)),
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
