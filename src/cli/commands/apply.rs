//! `rjob apply`.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Instant;

use tokio::signal::unix::{SignalKind, signal};

use super::plan::PlanRequest;
use crate::apply::{ApplyOptions, Outcome, Workspace};
use crate::cli::args::Format;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::text::Text;
use crate::cli::ui::{Ui, target_line};
use crate::cli::views::apply_json::ApplyJson;
use crate::cli::views::progress::ProgressView;
use crate::cli::views::{self, names, outcome};
use crate::cli::{plan_file, units};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::manifest::Graph;
use crate::plan::{Action, Plan, Reason};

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
    #[arg(long, value_name = "N")]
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

impl ApplyArgs {
    /// With JSON on stdout, what people read goes to stderr.
    fn show(&self, ui: &Ui, text: Text) -> CommandResult {
        if self.format == Format::Text {
            return ui.print(text);
        }
        ui.status(text);
        Ok(())
    }
}

pub async fn cmd_apply(ui: &Ui, context: &Context, args: &ApplyArgs) -> CommandResult {
    let (saved, resumed) =
        args.plan.as_ref().map(|file| plan_file::open(context, file)).transpose()?.unzip();
    let context = resumed.as_ref().unwrap_or(context);
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    args.show(ui, target_line(&project.target.name, &workspace.connection.setup))?;
    let (mut plan, gone) = match saved {
        Some(saved) => saved.restore(project, &workspace.connection)?,
        None => (args.request.plan(ui, &workspace).await?.0, Vec::new()),
    };
    let entries = views::plan::entries(&plan, &project.jobs, false);
    args.show(ui, views::plan::text(entries, &views::plan::summary(&plan)))?;

    // These stop only some of the jobs, and are told at the end, where they will be seen.
    let mut errors: Diagnostics = gone_from_the_project(&gone).into_iter().collect();
    if let Some(excess) =
        args.max_reruns.and_then(|limit| hold_reruns(&mut plan, &workspace.graph, limit))
    {
        args.show(
            ui,
            format!(
                "Within --max-reruns: {}",
                views::plan::summary(&plan).trim_start_matches("Plan: ")
            )
            .into(),
        )?;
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
    let outcomes = carry_out(ui, &workspace, &plan, &options).await?;
    let ended: Vec<_> = plan.jobs.iter().map(|job| &project.jobs[job.job]).zip(&outcomes).collect();
    if has_work {
        args.show(ui, outcome::closing(&ended, start.elapsed()))?;
    }
    if args.format == Format::Json {
        ui.json(&ApplyJson::new(project, &plan, &outcomes))?;
    }
    tell_what_is_next(ui, context, &args.request.selection.selectors, &ended, &mut errors);
    if errors.has_errors() {
        ui.status("");
        Err(errors.into())
    } else if options.interrupt.is_cancelled() || outcomes.iter().any(Outcome::is_failure) {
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

/// If more than `limit` jobs would rerun, makes every job wait that would replace an output or needs
/// one that would.
fn hold_reruns(plan: &mut Plan, graph: &Graph, limit: usize) -> Option<Diagnostic> {
    let reruns = plan.jobs.iter().filter(|job| job.action == Action::Rerun).count();
    if reruns <= limit {
        return None;
    }
    let mut held = HashSet::new();
    for job in plan.jobs.iter_mut().filter(|job| job.action.is_work()) {
        let needs_a_held_job = graph.needs(job.job).iter().any(|need| held.contains(need));
        if matches!(job.action, Action::Rerun | Action::Restore) || needs_a_held_job {
            held.insert(job.job);
            job.action = Action::Wait;
            job.reasons = vec![Reason { kind: None, detail: "held by --max-reruns".to_owned() }];
        }
    }
    let message = format!(
        "{} would rerun, more than --max-reruns {limit}, so none did",
        units::count(reruns, "job")
    );
    let help = format!(
        "if that is meant, apply with --max-reruns {reruns}; `rjob adopt` accepts the outputs as they are"
    );
    Some(Diagnostic::error("max-reruns", message).with_help(help))
}

/// Applies `plan` and shows its progress. A first signal asks apply to wind down; a second one leaves
/// at once, which the store allows at any point.
async fn carry_out(
    ui: &Ui,
    workspace: &Workspace,
    plan: &Plan,
    options: &ApplyOptions,
) -> CommandResult<Vec<Outcome>> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    let work = plan.jobs.iter().filter(|job| job.action.is_work()).count();
    let mut view = ProgressView::new(ui, workspace, work);
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let mut applying = pin!(workspace.apply(plan, options, &sender));
    loop {
        tokio::select! {
            outcomes = &mut applying => {
                while let Ok(event) = events.try_recv() {
                    view.show(event);
                }
                return Ok(outcomes);
            }
            Some(event) = events.recv() => {
                view.show(event);
                continue;
            }
            _ = interrupts.recv() => {}
            _ = terminations.recv() => {}
        }
        if options.interrupt.is_cancelled() {
            return Err(
                CommandError::new("interrupted").with_help("the next apply picks up from here")
            );
        }
        view.tell("Interrupted: starting nothing more. Ctrl-C again leaves at once.");
        options.interrupt.cancel();
    }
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
