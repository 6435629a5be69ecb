//! `rjob plan`.

use crate::apply::Workspace;
use crate::cli::args::{Format, Selection};
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::{Ui, target_line};
use crate::cli::views::{self, plan_json::PlanJson};
use crate::diagnostic::Diagnostics;
use crate::plan::{Action, Plan, PlanOptions};

/// Show which jobs would run, and why
///
/// Compares each job's settings, local files and inputs with those of the run that made its output.
/// Changes nothing. Exits with 1 if a job is failed or blocked.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob plan
  rjob plan -t prod sessions+   # a fleet and all that needs it")]
pub struct PlanArgs {
    #[command(flatten)]
    selection: Selection,
    /// How to write the plan
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn cmd_plan(ui: &Ui, context: &Context, args: &PlanArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let project = &workspace.project;
    if args.format == Format::Text {
        ui.print(target_line(&project.target.name, &workspace.connection.setup))?;
    }
    let (plan, warnings) = make_plan(ui, &workspace, &args.selection).await?;
    match args.format {
        Format::Text => ui.print(views::plan::text(&plan, &project.jobs))?,
        Format::Json => ui.json(&PlanJson::new(project, &plan, &warnings))?,
    }
    if plan.jobs.iter().any(|job| matches!(job.action, Action::Failed | Action::Blocked)) {
        return Err(CommandError::Reported);
    }
    Ok(())
}

/// Plans the selected jobs, and shows the warnings met on the way.
pub(super) async fn make_plan(
    ui: &Ui,
    workspace: &Workspace,
    selection: &Selection,
) -> CommandResult<(Plan, Diagnostics)> {
    let selected = selection.resolve(&workspace.project.jobs, &workspace.graph)?;
    let (plan, found) = workspace.plan(&PlanOptions { selected, ..PlanOptions::default() }).await?;
    let mut warnings = workspace.project.warnings.clone();
    warnings.extend(found);
    ui.report(&warnings);
    Ok((plan, warnings))
}
