//! `rjob apply`.

mod max_reruns;
mod watch;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use super::plan::{PlanRequest, fail_if_stuck};
use crate::apply::{ApplyOptions, Outcome};
use crate::cli::args::Format;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::plan_file;
use crate::cli::text::Text;
use crate::cli::ui::{Ui, target_line};
use crate::cli::views::apply_json::ApplyJson;
use crate::cli::views::{self, names, outcome};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// Further causes of failure would scroll the summary away.
const MOST_CAUSES: usize = 3;

/// Run the jobs that the plan shows
///
/// Plans, asks, runs each job after those that it needs, and puts its output in place once it has
/// succeeded. A failure stops only what depends on it. Ctrl-C leaves cluster runs going, and the next
/// apply attaches to them.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob apply
  rjob apply -t prod --yes --max-reruns 20   # from CI or cron
  rjob apply --rerun sessions/2027-01-01
  rjob apply --plan nightly.plan --yes")]
pub struct ApplyArgs {
    #[command(flatten)]
    request: PlanRequest,
    /// Apply what `rjob plan --out FILE` saved, refusing jobs whose facts have changed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["selectors", "rerun", "retry_failed"])]
    plan: Option<PathBuf>,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    /// Run at most this many jobs at once
    #[arg(long, value_name = "N", value_parser = parse_parallel)]
    parallel: Option<NonZeroUsize>,
    /// Return once cluster runs are submitted; a later apply publishes them
    #[arg(long)]
    no_wait: bool,
    /// Start nothing more after a failure
    #[arg(long)]
    fail_fast: bool,
    /// If more jobs than this would rerun, only create new outputs, and exit with 1
    #[arg(long, value_name = "N")]
    max_reruns: Option<usize>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn parse_parallel(written: &str) -> Result<NonZeroUsize, &'static str> {
    written.parse().map_err(|_| "write a whole number, 1 or more")
}

pub async fn cmd_apply(ui: &Ui, context: &Context, args: &ApplyArgs) -> CommandResult {
    let (saved, resumed) =
        args.plan.as_ref().map(|file| plan_file::open(context, file)).transpose()?.unzip();
    let context = resumed.as_ref().unwrap_or(context);
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    ui.show(args.format, target_line(&project.target.name, &workspace.connection.setup))?;
    let (mut plan, gone) = match saved {
        Some(saved) => saved.restore(project, &workspace.connection)?,
        None => (args.request.plan(ui, &workspace).await?.0, Vec::new()),
    };
    let entries = views::plan::entries(&plan, &project.jobs, false);
    ui.show(args.format, views::plan::text(entries, &views::plan::summary(&plan)))?;

    // These stop only some of the jobs, and are told at the end, where they will be seen.
    let mut errors: Diagnostics = gone_from_the_project(&gone).into_iter().collect();
    let limit = args.max_reruns.unwrap_or(usize::MAX);
    if let Some(excess) = max_reruns::hold(&mut plan, &workspace.graph, limit) {
        let summary = views::plan::summary(&plan).replacen("Plan", "Within --max-reruns", 1);
        ui.show(args.format, summary)?;
        errors.push(excess);
    }
    let has_work = plan.jobs.iter().any(|job| job.action.is_work());
    if has_work {
        ui.confirm(&format!("Apply this plan to {}?", project.target.name), args.yes)?;
        ui.status("");
    }

    let options = ApplyOptions {
        parallel: args.parallel.map(NonZeroUsize::get),
        no_wait: args.no_wait,
        fail_fast: args.fail_fast,
        pinned: args.plan.is_some(),
        ..ApplyOptions::default()
    };
    let start = Instant::now();
    let outcomes = watch::carry_out(ui, &workspace, &plan, &options).await?;
    let ended: Vec<_> = plan.jobs.iter().map(|job| &project.jobs[job.job]).zip(&outcomes).collect();
    if has_work {
        ui.show(args.format, outcome::closing(&ended, start.elapsed()))?;
    }
    if args.format == Format::Json {
        ui.json(&ApplyJson::new(project, &plan, &outcomes))?;
    }
    tell_what_is_next(ui, context, &args.request.selection.selectors, &ended, &mut errors);
    if errors.has_errors() {
        ui.status("");
        return Err(errors.into());
    }
    fail_if_stuck(&plan, &project.jobs)?;
    if options.interrupt.is_cancelled() || outcomes.iter().any(Outcome::is_failure) {
        Err(CommandError::Reported)
    } else {
        Ok(())
    }
}

fn gone_from_the_project(jobs: &[String]) -> Option<Diagnostic> {
    let names = names::collapse(jobs.iter().map(String::as_str));
    let message = format!("{names} did not run: the project has lost it since the plan was saved");
    (!jobs.is_empty()).then(|| Diagnostic::error("saved-plan", message).with_help("plan again"))
}

/// Explains failed runs and those left running, and collects rjob's own errors.
fn tell_what_is_next(
    ui: &Ui,
    context: &Context,
    selectors: &[String],
    ended: &[outcome::Ended<'_>],
    errors: &mut Diagnostics,
) {
    let mut explained = HashSet::new();
    for (job, ending) in ended {
        match ending {
            Outcome::RunFailed { run, reason, report } if explained.len() < MOST_CAUSES => {
                let summary = report.cause.as_ref().map_or(reason, |cause| &cause.summary);
                // A fleet's instances mostly fail for one reason, which need not be told for each.
                if !explained.insert((&job.fleet, summary)) {
                    continue;
                }
                ui.status(Text::from("\n").and(outcome::failure(
                    job,
                    run,
                    reason,
                    report.cause.as_ref(),
                )));
                ui.hint(format!(
                    "`{}` prints its logs",
                    context.command_line("logs", &[&job.name])
                ));
            }
            Outcome::Error(findings) => errors.extend(findings.clone()),
            _ => {}
        }
    }
    if ended.iter().any(|(_, ending)| matches!(ending, Outcome::Detached(_))) {
        let [apply, kill] =
            ["apply", "kill"].map(|command| context.command_line(command, selectors));
        ui.hint(format!("`{apply}` attaches and publishes; `{kill}` stops the runs"));
    }
}
