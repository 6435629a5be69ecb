//! `rjob logs`.

use serde_json::json;

use crate::apply::Workspace;
use crate::cli::args::Format;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::text::{BAD, STRONG, Text};
use crate::cli::ui::Ui;
use crate::cli::units;
use crate::engine::{LogFile, Run};
use crate::store::{RunFolder, RunHandle};

/// Print the logs of a job's latest run, failed tasks first
///
/// Works while the run goes on, and for as long as the cluster keeps its logs. Of a large job, 50
/// tasks are shown.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob logs sessions/2027-01-01/eu
  rjob logs top-pages --failed --only stderr")]
pub struct LogsArgs {
    /// The job; needed unless the project has only one
    #[arg(value_name = "JOB")]
    job: Option<String>,
    /// An earlier run, by the id that `rjob history` shows
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Leave out the tasks that did not fail
    #[arg(long)]
    failed: bool,
    /// Print only this log of each task
    #[arg(long, value_name = "LOG", value_parser = ["stderr", "stdout", "syslog"])]
    only: Option<String>,
    /// Print at most this much of the end of each log
    #[arg(long, value_name = "BYTES", default_value_t = 64 << 10)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 62))]
    tail: u64,
    /// Print each log whole
    #[arg(long, conflicts_with = "tail")]
    whole: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn cmd_logs(ui: &Ui, context: &Context, args: &LogsArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let jobs = &workspace.project.jobs;
    let job = match workspace.graph.select(jobs, args.job.as_slice())?[..] {
        [job] => job,
        [] => return Err(CommandError::no_jobs()),
        [first, ref others @ ..] => {
            let example = context.command_line("logs", &[&jobs[first].name]);
            let message = format!(
                "logs are of one job, and {} are selected",
                units::number(others.len() + 1)
            );
            return Err(CommandError::new(message).with_help(format!("name one: `{example}`")));
        }
    };
    let (handle, folder) = find_run(context, &workspace, job, args.run.as_deref()).await?;
    let tail = (!args.whole).then_some(args.tail);
    let mut logs = workspace.engine.logs(Run { handle: &handle, folder: &folder }, tail).await?;
    logs.retain(|log| log.failed || !args.failed);
    logs.retain(|log| args.only.as_ref().is_none_or(|name| *name == log.name));
    if args.format == Format::Json {
        return ui.json(
            &json!({ "format_version": 1, "job": jobs[job].name, "run": handle.id, "logs": logs }),
        );
    }
    for log in &logs {
        ui.print(heading(log).and("\n").and(log.text.trim_end()).and("\n\n"))?;
    }
    if logs.is_empty() {
        let such = if args.failed || args.only.is_some() { " such" } else { "" };
        ui.status(format!("The run {} wrote no{such} logs.", handle.id));
    }
    // A log's last line break may have been dropped.
    if logs.iter().any(|log| tail.is_some_and(|tail| log.text.len() as u64 + 1 >= tail)) {
        ui.hint("long logs were cut to their ends; --whole prints all of them");
    }
    Ok(())
}

async fn find_run(
    context: &Context,
    workspace: &Workspace,
    job: usize,
    id: Option<&str>,
) -> CommandResult<(RunHandle, RunFolder)> {
    let name = &workspace.project.jobs[job].name;
    let missing = |message: String, verb: &str, does: &str| {
        let command = context.command_line(verb, &[name]);
        CommandError::new(message).with_help(format!("`{command}` {does}"))
    };
    let Some(id) = id else {
        let run = workspace.latest_run(job).await?;
        return run.ok_or_else(|| missing(format!("{name} has not run"), "apply", "runs it"));
    };
    let run = workspace.history(job).await?.into_iter().find(|run| run.id == id);
    run.and_then(|run| Some((run.record.run?, run.folder)))
        .ok_or_else(|| missing(format!("{name} has no run `{id}`"), "history", "lists its runs"))
}

fn heading(log: &LogFile) -> Text {
    let (style, note) = if log.failed { (BAD.bold(), " (failed)") } else { (STRONG, "") };
    Text::styled(style, format!("==> {} of {}{note} <==", log.name, log.owner))
}
