//! `rjob clean`.

use itertools::Itertools as _;
use jiff::Timestamp;

use super::round::{ChangeArgs, Round};
use crate::apply::Cleaning;
use crate::cli::args::Selection;
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;
use crate::cli::units::count;
use crate::store::{Doomed, uploads};

/// Drop retained outputs, failed runs and unused uploads
///
/// Published outputs stay. So does the newest retained version of an output that is absent or was
/// changed. With no selector, your uploads that no run has used for 7 days go too.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob clean
  rjob clean sessions --yes")]
pub struct CleanArgs {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    change: ChangeArgs,
}

pub async fn cmd_clean(ui: &Ui, context: &Context, args: &CleanArgs) -> CommandResult {
    let workspace = &context.workspace().await?;
    let jobs = &args.selection.resolve(&workspace.project.jobs, &workspace.graph)?;
    let proposals = workspace.propose_cleanings(jobs).await?;
    let (fs, setup) = (&*workspace.connection.fs, &workspace.connection.setup);
    // The real time: `--now` must not make an upload that is in use look old.
    let now = Timestamp::now().as_millisecond();
    let unused = match workspace.connection.cluster.is_some() && args.selection.selectors.is_empty()
    {
        true => uploads::unused(fs, setup, now).await?.len(),
        false => 0,
    };
    let besides = (unused > 0).then(|| format!("Also drop {}.", count(unused, "unused upload")));
    let round = Round {
        workspace,
        args: &args.change,
        jobs,
        proposals,
        verb: "Clean",
        done: "Cleaned",
        besides,
    };
    round
        .run(ui, describe, async |ready| {
            if unused > 0 {
                uploads::drop_unused(fs, setup, now).await?;
            }
            Ok(workspace.clean(ready).await)
        })
        .await
}

fn describe(cleaning: &Cleaning) -> String {
    let runs = cleaning.doomed.iter().filter(|doomed| matches!(doomed, Doomed::Run(_))).count();
    let parts = [(cleaning.doomed.len() - runs, "retained output"), (runs, "failed run")];
    match parts
        .iter()
        .filter(|(amount, _)| *amount > 0)
        .map(|(amount, what)| count(amount, what))
        .join(" and ")
    {
        nothing if nothing.is_empty() => "finish an earlier clean-up".to_owned(),
        what => format!("drop {what}"),
    }
}
