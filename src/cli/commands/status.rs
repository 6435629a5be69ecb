//! `rjob status`.

use jiff::Timestamp;
use serde::Serialize;

use crate::apply::{Fate, JobStatus, for_each};
use crate::cli::args::{Format, Selection};
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::text::{BAD, FAINT, GOOD, PENDING, Table, Text, one_line};
use crate::cli::ui::{Ui, target_line};
use crate::cli::units;
use crate::engine::{Progress, RunState};

/// Show the state of each job
///
/// Tells of each job's latest run: queued, running, ended but not yet published, published or failed.
/// Whether an output is still up to date is for `rjob plan` to say.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob status
  rjob status -t prod sessions --format json")]
pub struct StatusArgs {
    #[command(flatten)]
    selection: Selection,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    state: &'static str,
    run: Option<&'a str>,
    started: Option<Timestamp>,
    detail: Option<String>,
    progress: Option<&'a Progress>,
}

pub async fn cmd_status(ui: &Ui, context: &Context, args: &StatusArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    let jobs = args.selection.resolve(&project.jobs, &workspace.graph)?;
    let statuses = for_each(&jobs, async |&job| workspace.status(job).await).await;
    let statuses = statuses.into_iter().collect::<Result<Vec<_>, _>>()?;
    let rows: Vec<_> = jobs
        .iter()
        .zip(&statuses)
        .map(|(&job, status)| row(&project.jobs[job].name, status))
        .collect();
    if args.format == Format::Json {
        return ui.json(&serde_json::json!({ "format_version": 1, "target": project.target.name, "jobs": rows }));
    }
    let mut table = Table::with_headings(["Job", "State", "Started", "Run"]);
    for Row { name, state, run, started, detail, .. } in rows {
        let style = match state {
            "published" | "succeeded" => GOOD,
            "failed" | "killed" => BAD,
            "none" => FAINT,
            _ => PENDING,
        };
        let (started, detail) =
            (started.map(units::time).unwrap_or_default(), one_line(&detail.unwrap_or_default()));
        table.row([
            name.into(),
            Text::styled(style, state),
            started.into(),
            run.unwrap_or_default().into(),
            detail.into(),
        ]);
    }
    ui.print(target_line(&project.target.name, &workspace.connection.setup).and("\n\n").and(table))
}

fn row<'a>(name: &'a str, status: &'a JobStatus) -> Row<'a> {
    let Some(run) = &status.run else {
        return Row { name, state: "none", run: None, started: None, detail: None, progress: None };
    };
    let first_line = |reason: &str| reason.lines().next().map(str::to_owned);
    let recorded_reason = || first_line(run.result.as_ref()?.reason.as_ref()?);
    let unpublished = || Some("the next apply takes it from here".to_owned());
    let mut live = None;
    let (state, detail) = match (&status.state, run.fate) {
        (Some(RunState::Live(progress)), _) => {
            live = Some(progress);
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
    };
    Row {
        name,
        state,
        run: Some(&run.id),
        started: Some(run.record.started),
        detail,
        progress: live,
    }
}
