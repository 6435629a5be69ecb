//! `rjob history`.

use jiff::Timestamp;
use serde::Serialize;

use crate::apply::{Fate, PastRun, for_each};
use crate::cli::args::{Format, Selection};
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::json::Listing;
use crate::cli::text::{BAD, GOOD, PENDING, PLAIN, STRONG, Table, Text};
use crate::cli::ui::{Ui, target_line};
use crate::cli::units;
use crate::engine::Counters;

const TASK_COUNTERS: &str = "org.apache.hadoop.mapreduce.TaskCounter";

/// List past runs, with user, commit, time and counters
///
/// The newest 20 runs of each job are kept at least, and of failed runs the latest. JSON has every
/// counter.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob history top-pages
  rjob history sessions --format json")]
pub struct HistoryArgs {
    #[command(flatten)]
    selection: Selection,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct JobJson<'a> {
    name: &'a str,
    runs: Vec<RunJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    id: &'a str,
    state: Fate,
    adopted: bool,
    user: &'a str,
    commit: Option<&'a str>,
    started: Timestamp,
    finished: Option<Timestamp>,
    reason: Option<&'a str>,
    counters: Option<&'a Counters>,
}

pub async fn cmd_history(ui: &Ui, context: &Context, args: &HistoryArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    let jobs = args.selection.resolve(&project.jobs, &workspace.graph)?;
    let histories = for_each(&jobs, async |&job| workspace.history(job).await).await;
    let histories = histories.into_iter().collect::<Result<Vec<_>, _>>()?;
    let named = jobs.iter().map(|&job| &project.jobs[job].name).zip(&histories);
    if args.format == Format::Json {
        let jobs =
            named.map(|(name, runs)| JobJson { name, runs: runs.iter().map(json).collect() });
        return ui.json(&Listing::new(&project.target.name, &jobs.collect::<Vec<_>>()));
    }
    let mut text = target_line(&project.target.name, &workspace.connection.setup).and("\n");
    for (name, runs) in named.filter(|(_, runs)| !runs.is_empty()) {
        let mut table =
            Table::with_headings(["Started", "State", "Took", "User", "Commit", "Records", "Run"]);
        runs.iter().for_each(|run| table.row(cells(run)));
        text.push("\n").line(Text::styled(STRONG, name)).push(table);
    }
    if histories.iter().all(Vec::is_empty) {
        text.push("\nNo runs yet.");
    }
    ui.print(text)
}

fn json(run: &PastRun) -> RunJson<'_> {
    let result = run.result.as_ref();
    RunJson {
        id: &run.id,
        state: run.fate,
        adopted: run.record.run.is_none(),
        user: &run.record.user,
        commit: run.record.commit.as_deref(),
        started: run.record.started,
        finished: result.map(|result| result.finished),
        reason: result.and_then(|result| result.reason.as_deref()),
        counters: result.map(|result| &result.counters),
    }
}

fn cells(run: &PastRun) -> [Text; 7] {
    let PastRun { id, fate, record, result, .. } = run;
    let style = match fate {
        Fate::Published => GOOD,
        Fate::Pending => PENDING,
        Fate::Failed | Fate::Killed => BAD,
        Fate::Retained | Fate::Replaced | Fate::Abandoned => PLAIN,
    };
    let took = result.as_ref().and_then(|result| result.duration(record)).map(units::duration);
    let counter = |name| result.as_ref()?.counters.get(TASK_COUNTERS)?.get(name).map(units::number);
    let written = counter("REDUCE_OUTPUT_RECORDS").or_else(|| counter("MAP_OUTPUT_RECORDS"));
    let records = counter("MAP_INPUT_RECORDS")
        .zip(written)
        .map(|(read, written)| format!("{read} -> {written}"));
    let or_dash = |cell: Option<&str>| Text::from(cell.unwrap_or("-"));
    [
        units::time(record.started).into(),
        Text::styled(style, format!("{fate:?}").to_lowercase()),
        or_dash(took.as_deref()),
        record.user.as_str().into(),
        or_dash(record.commit.as_deref().map(units::short_commit)),
        or_dash(records.as_deref()),
        id.into(),
    ]
}
