//! `rjob rollback`.

use super::round::{ChangeArgs, Round};
use crate::apply::Rollback;
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;
use crate::cli::units;

/// Bring back a job's earlier output
///
/// Swaps in the newest retained output, and retains the present one. Later applies leave the job alone
/// until it or its input changes.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob rollback top-pages
  rjob rollback 'sessions/2027-01-01/*' --yes")]
pub struct RollbackArgs {
    /// Jobs, fleets or globs; +NAME adds what it needs, NAME+ what needs it
    #[arg(value_name = "SELECTOR", required = true)]
    selectors: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub async fn cmd_rollback(ui: &Ui, context: &Context, args: &RollbackArgs) -> CommandResult {
    let workspace = &context.workspace().await?;
    let jobs = &workspace.graph.select(&workspace.project.jobs, &args.selectors)?;
    let proposals = workspace.propose_rollbacks(jobs).await?;
    let round = Round {
        workspace,
        args: &args.change,
        jobs,
        proposals,
        verb: "Roll back",
        done: "Rolled back",
        besides: None,
    };
    let describe = |Rollback { id, record, .. }: &Rollback| {
        format!("roll back to {id} ({}, {})", units::time(record.started), record.user)
    };
    round.run(ui, describe, async |ready| Ok(workspace.roll_back(ready).await)).await
}
