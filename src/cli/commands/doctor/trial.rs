//! A tiny job whose output is known.

use std::path::Path;
use std::time::Instant;

use bytes::Bytes;
use serde_json::json;

use crate::apply::{ApplyOptions, Outcome, Workspace};
use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::units;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::fs::{Content, CreateOptions};
use crate::hadoop::glob;
use crate::hadoop::path::FsPath;
use crate::manifest::{self, Graph, LoadOptions};
use crate::plan::PlanOptions;
use crate::store::uploads;

const INPUT: &str = "b\na\nb\n";
const OUTPUT: &str = "a\t\nb\t\n";

/// Replaces the project's jobs with one that works in the returned folder.
pub fn swap_in(
    context: &Context,
    workspace: &mut Workspace,
    file: &Path,
    queue: Option<&str>,
) -> CommandResult<FsPath> {
    let setup = &workspace.connection.setup;
    let base = match setup.namespace.is_local() {
        true => FsPath::new(&file.with_file_name("").to_string_lossy()),
        false => uploads::staging_root(setup)?,
    };
    let folder = base.join(&format!("rjob-doctor-{:016x}", fastrand::u64(..)));
    let job = json!({
        "input": glob::escape(folder.join("in").as_str()),
        "output": folder.join("out"),
        "streaming": { "mapper": "cat", "reducer": "uniq" },
        "reducers": 1,
        "timeout": "10m",
    });
    let trial = json!({ "project": "rjob-doctor", "jobs": { "doctor": job } });
    std::fs::write(file, trial.to_string())?;
    let options =
        LoadOptions { target: Some("local"), var_files: &[], vars: &[], ..context.load_options() };
    let mut trial = manifest::load(file, &options)?;
    let usual = workspace.project.jobs.first().and_then(|job| job.queue.as_deref());
    trial.jobs.iter_mut().for_each(|job| job.queue = queue.or(usual).map(str::to_owned));
    workspace.graph = Graph::build(&trial.jobs, &setup.namespace)?;
    (workspace.project.name, workspace.project.jobs) = (trial.name, trial.jobs);
    Ok(folder)
}

/// Runs the job that was swapped in, and says how it went.
pub async fn run(workspace: &Workspace, folder: &FsPath) -> Result<String, Diagnostics> {
    let fs = &workspace.connection.fs;
    let failed = |message: String| {
        Diagnostic::error("trial-failed", message)
            .with_help("run it again with -v; on a cluster, `yarn logs` prints the run's logs")
    };
    fs.create_dirs(folder, Some(uploads::PRIVATE)).await?;
    let input = Content::Bytes(Bytes::from_static(INPUT.as_bytes()));
    fs.create_file(&folder.join("in"), input, CreateOptions::default()).await?;
    let (plan, _) =
        workspace.plan(&PlanOptions { selected: vec![0], ..PlanOptions::default() }).await?;
    let (events, _unread) = tokio::sync::mpsc::unbounded_channel();
    let start = Instant::now();
    match workspace.apply(&plan, &ApplyOptions::default(), &events).await.pop() {
        Some(Outcome::Published { run, .. }) => {
            let output = fs.read(&folder.join("out/part-00000")).await?;
            if output.as_deref() != Some(OUTPUT.as_bytes()) {
                return Err(failed(format!("{run} succeeded, but its output is wrong")).into());
            }
            Ok(format!("{run} gave the right output in {}", units::duration(start.elapsed())))
        }
        Some(Outcome::RunFailed { run, reason, report }) => {
            let (summary, help) = report.cause.map_or((reason, None), |it| (it.summary, it.help));
            let mut finding = failed(format!("{run} failed: {summary}"));
            finding.help = help.or(finding.help.take());
            Err(finding.into())
        }
        Some(Outcome::Error(errors)) => Err(errors),
        Some(Outcome::Refused(why) | Outcome::Waiting(why) | Outcome::Skipped(why)) => {
            Err(failed(why).into())
        }
        _ => Err(failed("the job did not run".to_owned()).into()),
    }
}
