//! `rjob status`.

use crate::apply::for_each;
use crate::cli::args::{Format, Selection};
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::json::Listing;
use crate::cli::ui::{Ui, target_line};
use crate::cli::views::status::{self, Row};

/// Show the state of each job
///
/// Tells of each job's latest run: queued, running, ended but not yet published, published or failed.
/// More than ten instances of a fleet in one state share a row, with their latest start. Whether an
/// output is still up to date is for `rjob plan` to say.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob status
  rjob status -t prod sessions --format json")]
pub struct StatusArgs {
    #[command(flatten)]
    selection: Selection,
    /// List each instance of a fleet by itself
    #[arg(long)]
    expand: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn cmd_status(ui: &Ui, context: &Context, args: &StatusArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    let jobs = args.selection.resolve(&project.jobs, &workspace.graph)?;
    let statuses = for_each(&jobs, async |&job| workspace.status(job).await).await;
    let statuses = statuses.into_iter().collect::<Result<Vec<_>, _>>()?;
    let rows =
        jobs.iter().zip(&statuses).map(|(&job, status)| Row::new(&project.jobs[job], status));
    let (rows, target) = (rows.collect::<Vec<_>>(), &project.target.name);
    match args.format {
        Format::Json => ui.json(&Listing::new(target, &rows)),
        Format::Text => {
            let heading = target_line(target, &workspace.connection.setup).and("\n\n");
            ui.print(heading.and(status::text(&rows, args.expand)))
        }
    }
}
