//! `rjob doctor`.

mod row;
mod services;
mod trial;

use serde_json::json;

use self::row::{Row, is_healthy};
use crate::cli::args::Format;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::{Ui, target_line};

/// Tell whether the target can run a job, and if not why
///
/// Outside a project, looks at the cluster that `hadoop` would use.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob doctor -t prod
  rjob doctor -t prod --run   # also run a tiny job")]
pub struct DoctorArgs {
    /// Also run a tiny job, in a folder of its own that is then removed
    #[arg(long)]
    run: bool,
    /// The queue to try [default: that of the project's first job]
    #[arg(long, value_name = "NAME")]
    queue: Option<String>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn cmd_doctor(ui: &Ui, context: &Context, args: &DoctorArgs) -> CommandResult {
    let scratch = tempfile::tempdir()?;
    let trial_manifest = scratch.path().join("rjob.json");
    let mut context = context.clone();
    if context.target.as_ref().is_none_or(|name| name == "local") && context.is_outside_a_project()
    {
        std::fs::write(&trial_manifest, json!({ "project": "rjob-doctor" }).to_string())?;
        context.file = Some(trial_manifest.clone());
    }
    let mut workspace = context.workspace().await?;
    let folder = trial::swap_in(&context, &mut workspace, &trial_manifest, args.queue.as_deref())?;
    let (target, setup) = (&workspace.project.target.name, &workspace.connection.setup);
    if args.format == Format::Text {
        ui.print(target_line(target, setup).and("\n\n"))?;
    }

    let mut rows = match &workspace.connection.cluster {
        Some(cluster) => services::examine(&workspace, cluster).await,
        None => {
            vec![Row::ok("Runner", "built in for streaming; Java jobs need Hadoop here".into())]
        }
    };
    if args.run && is_healthy(&rows) {
        ui.status("Running a tiny job...");
        let result = trial::run(&workspace, &folder).await;
        let removed = workspace.connection.fs.delete(&folder).await;
        match result {
            Ok(detail) => rows.push(Row::new("Trial job", removed.map(|()| detail))),
            Err(errors) => rows.extend(errors.into_iter().map(|it| Row::new("Trial job", Err(it)))),
        }
    }
    match args.format {
        Format::Text => ui.print(row::as_text(&rows))?,
        Format::Json => ui.json(&json!({
            "format_version": 1,
            "target": target,
            "user": setup.user,
            "ok": is_healthy(&rows),
            "checks": rows,
        }))?,
    }
    if is_healthy(&rows) { Ok(()) } else { Err(CommandError::Reported) }
}
