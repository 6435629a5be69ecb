//! `rjob kill`.

use super::round::{ChangeArgs, Round};
use crate::apply::Victim;
use crate::cli::args::Selection;
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Stop running jobs
///
/// Kills each run and all that it started. The earlier output stays. The job then counts as failed
/// until it changes, or is applied with --retry-failed.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob kill top-pages
  rjob kill --yes   # every job of the project")]
pub struct KillArgs {
    #[command(flatten)]
    selection: Selection,
    /// Also give up runs whose ResourceManager is gone for good
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

pub async fn cmd_kill(ui: &Ui, context: &Context, args: &KillArgs) -> CommandResult {
    let workspace = &context.workspace().await?;
    let jobs = &args.selection.resolve(&workspace.project.jobs, &workspace.graph)?;
    let proposals = workspace.propose_kills(jobs, args.force).await?;
    let round = Round {
        workspace,
        args: &args.change,
        jobs,
        proposals,
        verb: "Kill",
        done: "Killed",
        besides: None,
    };
    let describe = |victim: &Victim| match victim.is_lost {
        true => format!("give up {}, which cannot be stopped from here", victim.id()),
        false => format!("kill {}", victim.id()),
    };
    round.run(ui, describe, async |ready| Ok(workspace.kill(ready).await)).await
}
