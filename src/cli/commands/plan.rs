//! `rjob plan`.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use crate::apply::Workspace;
use crate::cli::args::Selection;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::plan_file;
use crate::cli::ui::{Ui, target_line};
use crate::cli::views::plan_json::PlanJson;
use crate::cli::views::{self, markdown, names};
use crate::diagnostic::Diagnostics;
use crate::hadoop::path::Namespace;
use crate::job::Job;
use crate::plan::saved::SavedPlan;
use crate::plan::{Action, Plan, PlanOptions};

/// Show which jobs would run, and why
///
/// Compares each job's settings, local files and inputs with those of the run that made its output.
/// Changes nothing on the target. Exits with 1 if a job is failed or blocked.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob plan
  rjob plan -t prod sessions+           # a fleet and all that needs it
  rjob plan --format markdown           # for a pull-request comment
  rjob plan --out nightly.plan          # to apply exactly this, later")]
pub struct PlanArgs {
    #[command(flatten)]
    request: PlanRequest,
    /// How to write the plan
    #[arg(long, value_enum, default_value = "text")]
    format: PlanFormat,
    /// List every job on its own, unchanged ones too
    #[arg(long)]
    expand: bool,
    /// Save the plan, for `rjob apply --plan FILE`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit with 2 if apply would do something
    #[arg(long)]
    detailed_exitcode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum PlanFormat {
    Text,
    Json,
    Markdown,
}

// What `plan` and `apply` both take. A doc comment would become part of their help.
#[derive(Debug, clap::Args)]
pub(super) struct PlanRequest {
    #[command(flatten)]
    pub selection: Selection,
    /// Run these jobs though nothing changed (repeatable)
    #[arg(long, value_name = "SELECTOR")]
    rerun: Vec<String>,
    /// Run jobs that were killed, or whose attempts are used up
    #[arg(long)]
    retry_failed: bool,
}

pub async fn cmd_plan(ui: &Ui, context: &Context, args: &PlanArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    let target = target_line(&project.target.name, &workspace.connection.setup);
    if args.format == PlanFormat::Text {
        ui.print(target.clone())?;
    }
    let (plan, warnings) = args.request.plan(ui, &workspace).await?;
    let entries = || views::plan::entries(&plan, &project.jobs, args.expand);
    let summary = views::plan::summary(&plan);
    match args.format {
        PlanFormat::Text => ui.print(views::plan::text(entries(), &summary))?,
        PlanFormat::Json => ui.json(&PlanJson::new(project, &plan, &warnings))?,
        PlanFormat::Markdown => {
            ui.write(markdown::comment(&summary, &target, &entries(), &warnings))?
        }
    }
    if let Some(file) = &args.out {
        let saved = SavedPlan::new(project, &context.load_options(), &workspace.connection, &plan);
        plan_file::write(context, file, &saved)?;
        ui.status(format!("Saved. `{}` applies exactly this.", plan_file::command(context, file)));
    }
    fail_if_stuck(&plan, &project.jobs)?;
    if args.detailed_exitcode && plan.jobs.iter().any(|job| job.action.is_work()) {
        Err(CommandError::ChangesPending)
    } else {
        Ok(())
    }
}

/// Gives the reason for the exit code on stderr, since the plan itself may have gone to a file.
pub(super) fn fail_if_stuck(plan: &Plan, jobs: &[Job]) -> CommandResult {
    let stuck =
        plan.jobs.iter().filter(|job| matches!(job.action, Action::Failed | Action::Blocked));
    match names::collapse(stuck.map(|job| &*jobs[job.job].name)) {
        names if names.is_empty() => Ok(()),
        names => Err(CommandError::new(format!("{names} cannot run"))
            .with_help("the plan names the way out, at each entry that starts with `!`")),
    }
}

impl PlanRequest {
    /// Plans the selected jobs, and shows the warnings met on the way.
    pub async fn plan(&self, ui: &Ui, workspace: &Workspace) -> CommandResult<(Plan, Diagnostics)> {
        let selected = self.selection.resolve(&workspace.project.jobs, &workspace.graph)?;
        let rerun = self.reruns(workspace, &selected)?;
        let options = PlanOptions { selected, rerun, retry_failed: self.retry_failed };
        let mut findings = workspace.project.warnings.clone();
        match workspace.plan(&options).await {
            Ok((mut plan, warnings)) => {
                shorten_local_paths(&mut plan, &workspace.connection.setup.namespace);
                findings.extend(warnings);
                ui.report(&findings);
                Ok((plan, findings))
            }
            Err(errors) => {
                findings.extend(errors);
                Err(findings.into())
            }
        }
    }

    fn reruns(&self, workspace: &Workspace, selected: &[usize]) -> CommandResult<BTreeSet<usize>> {
        let selected: HashSet<_> = selected.iter().collect();
        let mut reruns = BTreeSet::new();
        for selector in &self.rerun {
            let mut jobs =
                workspace.graph.select(&workspace.project.jobs, std::slice::from_ref(selector))?;
            jobs.retain(|job| selected.contains(job));
            if jobs.is_empty() {
                let message = format!("--rerun {selector} names none of the selected jobs");
                return Err(
                    CommandError::new(message).with_help("select it too, or give no selector")
                );
            }
            reruns.extend(jobs);
        }
        Ok(reruns)
    }
}

/// Gives awaited paths from the project's folder, so that a local plan reads the same in any checkout.
fn shorten_local_paths(plan: &mut Plan, namespace: &Namespace) {
    let folder = format!("{}/", namespace.home);
    let waiting = plan.jobs.iter_mut().filter(|job| job.action == Action::Wait);
    for reason in waiting.flat_map(|job| &mut job.reasons).filter(|_| namespace.is_local()) {
        if let Some(relative) = reason.detail.strip_prefix(&folder) {
            reason.detail = relative.to_owned();
        }
    }
}
