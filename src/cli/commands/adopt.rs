//! `rjob adopt`.

use super::round::{ChangeArgs, Round};
use crate::cli::args::Selection;
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Record existing outputs as up to date
///
/// Takes over outputs that another tool made, accepts changes that someone made to one, or declares
/// that a change to the job needs no rerun. Runs nothing and moves no data; inputs need not exist.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob adopt
  rjob adopt 'sessions/2026-*' --yes")]
pub struct AdoptArgs {
    #[command(flatten)]
    selection: Selection,
    /// Also adopt outputs that hold no _SUCCESS
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

pub async fn cmd_adopt(ui: &Ui, context: &Context, args: &AdoptArgs) -> CommandResult {
    let workspace = &context.workspace().await?;
    let jobs = &args.selection.resolve(&workspace.project.jobs, &workspace.graph)?;
    let proposals = workspace.propose_adoptions(jobs, args.force).await?;
    let round = Round {
        workspace,
        args: &args.change,
        jobs,
        proposals,
        verb: "Adopt",
        done: "Adopted",
        besides: None,
    };
    let describe = |_: &_| "adopt: the output counts as up to date from now on".to_owned();
    round.run(ui, describe, async |ready| Ok(workspace.adopt(ready).await)).await
}
