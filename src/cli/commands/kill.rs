//! `rjob kill`.

use super::round::{ChangeArgs, Round};
use crate::apply::for_each;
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
    #[command(flatten)]
    change: ChangeArgs,
}

pub async fn cmd_kill(ui: &Ui, context: &Context, args: &KillArgs) -> CommandResult {
    let workspace = &context.workspace().await?;
    let jobs = &args.selection.resolve(&workspace.project.jobs, &workspace.graph)?;
    let proposals = workspace.propose_kills(jobs).await?;
    let round = Round {
        workspace,
        args: &args.change,
        jobs,
        proposals,
        verb: "Kill",
        done: "Killed",
        besides: None,
    };
    let kill_all =
        async |ready: &[&_]| Ok(for_each(ready, async |victim| workspace.kill(victim).await).await);
    round.run(ui, |victim| format!("kill {}", victim.id), kill_all).await
}
