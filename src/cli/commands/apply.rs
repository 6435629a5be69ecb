//! `rjob apply`.

use std::pin::pin;
use std::time::Instant;

use tokio::signal::unix::{SignalKind, signal};

use super::plan::make_plan;
use crate::apply::{ApplyOptions, Outcome, Workspace};
use crate::cli::args::{Format, Selection};
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::text::Text;
use crate::cli::ui::{Ui, target_line};
use crate::cli::views::apply_json::ApplyJson;
use crate::cli::views::progress::ProgressView;
use crate::cli::views::{self, outcome};
use crate::diagnostic::Diagnostics;
use crate::plan::Plan;

/// A fleet's instances mostly fail for one reason, which need not be told for each.
const MOST_CAUSES: usize = 3;

/// Run the jobs that the plan shows
///
/// Plans, asks, runs each job after those that it needs, and puts its output in place once it has
/// succeeded. Ctrl-C leaves cluster runs going; the next apply attaches to them.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob apply
  rjob apply -t prod --yes   # from CI or cron")]
pub struct ApplyArgs {
    #[command(flatten)]
    selection: Selection,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    /// Return once cluster runs are submitted; a later apply publishes them
    #[arg(long)]
    no_wait: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn cmd_apply(ui: &Ui, context: &Context, args: &ApplyArgs) -> CommandResult {
    // With JSON on stdout, what people read goes to stderr.
    let show = |text: Text| match args.format {
        Format::Text => ui.print(text),
        Format::Json => {
            ui.status(text);
            Ok(())
        }
    };
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    show(target_line(&project.target.name, &workspace.connection.setup))?;
    let (plan, _) = make_plan(ui, &workspace, &args.selection).await?;
    show(views::plan::text(&plan, &project.jobs))?;
    let has_work = plan.jobs.iter().any(|job| job.action.is_work());
    if has_work {
        ui.confirm(&format!("Apply this plan to {}?", project.target.name), args.yes)?;
        ui.status("");
    }

    let options = ApplyOptions { no_wait: args.no_wait, ..ApplyOptions::default() };
    let start = Instant::now();
    let outcomes = carry_out(ui, &workspace, &plan, &options).await?;
    if has_work {
        let counters = plan.jobs.iter().zip(&outcomes).filter_map(|(job, outcome)| match outcome {
            Outcome::Published { report, .. } => Some((&project.jobs[job.job], &report.counters)),
            _ => None,
        });
        explain_failures(ui, context, &workspace, &plan, &outcomes);
        show(
            outcome::counters(counters).and("\n").and(outcome::summary(&outcomes, start.elapsed())),
        )?;
    }
    if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Detached(_))) {
        let (apply, kill) = (
            context.command_line("apply", &args.selection.selectors),
            context.command_line("kill", &args.selection.selectors),
        );
        ui.hint(format!("`{apply}` attaches to the runs and publishes them; `{kill}` stops them"));
    }
    if args.format == Format::Json {
        ui.json(&ApplyJson::new(project, &plan, &outcomes))?;
    }
    if options.interrupt.is_cancelled() || outcomes.iter().any(Outcome::is_failure) {
        return Err(CommandError::Reported);
    }
    Ok(())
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
    let mut view = ProgressView::new(ui, workspace);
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
        ui.status("Interrupted: starting nothing more. Press Ctrl-C again to leave at once.");
        options.interrupt.cancel();
    }
}

fn explain_failures(
    ui: &Ui,
    context: &Context,
    workspace: &Workspace,
    plan: &Plan,
    outcomes: &[Outcome],
) {
    let mut errors = Diagnostics::default();
    let mut explained = 0;
    for (planned, ended) in plan.jobs.iter().zip(outcomes) {
        let job = &workspace.project.jobs[planned.job];
        match ended {
            Outcome::RunFailed { run, reason, report } if explained < MOST_CAUSES => {
                explained += 1;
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
    if !errors.is_empty() {
        ui.status("");
        ui.report(&errors);
    }
}
