//! `rjob validate`.

use itertools::Itertools as _;
use rayon::prelude::*;
use serde_json::json;

use crate::artifact::Library;
use crate::check::{self, Subject};
use crate::cli::context::{Context, Offline};
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::cli::{findings, units};
use crate::diagnostic::{Diagnostics, Severity};

/// Check the manifests, with no network
///
/// Checks keys and values, templates, the graph of jobs, and what local jars and scripts show.
/// A jar that is not built yet is only a warning here.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob validate
  rjob validate -t prod --strict --format github")]
pub struct ValidateArgs {
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    /// How to write the findings; `github` annotates a pull request
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum FindingsFormat {
    #[default]
    Text,
    Json,
    Github,
}

pub async fn cmd_validate(ui: &Ui, context: &Context, args: &ValidateArgs) -> CommandResult {
    let (mut found, project) = match context.offline() {
        Ok(offline) => (check_jobs(&offline), Some(offline.project)),
        Err(CommandError::Findings(found)) => (found, None),
        Err(other) => return Err(other),
    };
    if args.strict {
        let raised = found.into_iter().update(|finding| finding.severity = Severity::Error);
        found = raised.collect();
    }
    let valid = project.as_ref().filter(|_| !found.has_errors());
    match args.format {
        FindingsFormat::Text => ui.report(&found),
        FindingsFormat::Json => ui.json(&json!({
            "format_version": 1,
            "valid": valid.is_some(),
            "target": project.as_ref().map(|project| &project.target.name),
            "jobs": project.as_ref().map(|project| project.jobs.len()),
            "findings": findings::json(&found),
        }))?,
        FindingsFormat::Github => {
            let file = context.manifest_file().unwrap_or_default();
            ui.write(findings::github(&found, file.parent().unwrap_or(&file)))?;
        }
    }
    let project = valid.ok_or(CommandError::Reported)?;
    if matches!(args.format, FindingsFormat::Json) {
        return Ok(());
    }
    let warnings = match found.iter().count() {
        0 => String::new(),
        count => format!(", with {}", units::count(count, "warning")),
    };
    let jobs = units::count(project.jobs.len(), "job");
    ui.print(format!("Valid: {jobs} on target {}{warnings}.", project.target.name))
}

fn check_jobs(Offline { project, setup, .. }: &Offline) -> Diagnostics {
    let library = Library::default();
    let artifacts: Vec<_> = project.jobs.par_iter().map(|job| library.load(job)).collect();
    let subjects = project.jobs.iter().zip(&artifacts).map(|(job, artifacts)| Subject {
        project: &project.name,
        job,
        artifacts,
        setup,
        cluster: None,
        runs: false,
    });
    let mut found = project.warnings.clone();
    found.extend(check::check(&subjects.collect::<Vec<_>>()));
    found
}
