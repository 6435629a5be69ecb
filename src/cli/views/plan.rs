//! A plan for a terminal or a log.

use itertools::Itertools as _;

use super::entry::{entries, look};
use crate::cli::text::{FAINT, STRONG, Table, Text};
use crate::cli::units;
use crate::job::Job;
use crate::plan::{Action, Plan};

/// The entries of a plan and its summary, to follow the line that names the target.
pub fn text(plan: &Plan, jobs: &[Job]) -> Text {
    let entries = entries(plan, jobs);
    let mut headlines = Table::default();
    for entry in &entries {
        let (sign, word, style) = look(entry.action);
        let name = Text::styled(style, sign).and(" ").and(Text::styled(STRONG, &entry.names));
        headlines.row([name, Text::styled(style, word).and(&entry.remark)]);
    }
    let mut text = Text::from("\n");
    for (entry, headline) in entries.iter().zip(headlines.into_lines()) {
        let mut details = Table::default();
        for detail in &entry.details {
            let key = format!("      {}", detail.key).into();
            details.row([key, detail.value.clone(), Text::styled(FAINT, &detail.place)]);
        }
        text.line(headline).push(details);
    }
    if !entries.is_empty() {
        text.push("\n");
    }
    text.and(Text::styled(STRONG, summary(plan)))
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
