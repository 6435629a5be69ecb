//! `rjob doctor`.

use std::path::Path;

use bytes::Bytes;
use itertools::Itertools as _;
use serde::Serialize;
use serde_json::json;

use crate::apply::{ApplyOptions, Outcome, Workspace};
use crate::check::{self, Subject};
use crate::cli::args::Format;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::text::{BAD, CHANGED, GOOD, PENDING, Table, Text};
use crate::cli::ui::{Ui, target_line};
use crate::cli::units;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::hadoop::connection::{Auth, Cluster};
use crate::hadoop::fs::{Content, CreateOptions};
use crate::hadoop::path::FsPath;
use crate::manifest::{self, Graph, LoadOptions};
use crate::observe::ClusterFacts;
use crate::observe::cluster::name_node_says;
use crate::plan::PlanOptions;
use crate::store::uploads;

const TRIAL_INPUT: &str = "b\na\nb\n";
const TRIAL_OUTPUT: &str = "a\t\nb\t\n";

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

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Ok,
    Warning,
    Error,
}

/// One thing that was looked at.
#[derive(Serialize)]
struct Row {
    name: &'static str,
    status: Status,
    detail: String,
    help: Option<String>,
}

impl Row {
    fn new(name: &'static str, result: Result<String, impl Into<Diagnostic>>) -> Self {
        match result {
            Ok(detail) => Self::ok(name, detail),
            Err(error) => Self { name, ..error.into().into() },
        }
    }

    fn ok(name: &'static str, detail: String) -> Self {
        Self { name, status: Status::Ok, detail, help: None }
    }
}

impl From<Diagnostic> for Row {
    fn from(finding: Diagnostic) -> Self {
        let status =
            if finding.severity == Severity::Error { Status::Error } else { Status::Warning };
        Self {
            name: finding.code,
            status,
            detail: finding.message.clone(),
            help: finding.help.clone(),
        }
    }
}

pub async fn cmd_doctor(ui: &Ui, context: &Context, args: &DoctorArgs) -> CommandResult {
    let scratch = tempfile::tempdir()?;
    let trial_manifest = scratch.path().join("rjob.json");
    let mut context = context.clone();
    if context.target.is_none() && context.manifest_file().is_err() {
        std::fs::write(&trial_manifest, json!({ "project": "rjob-doctor" }).to_string())?;
        context.file = Some(trial_manifest.clone());
    }
    let mut workspace = context.workspace().await?;
    let folder = swap_in_trial(&context, &mut workspace, &trial_manifest, args.queue.as_deref())?;
    let (target, setup) = (&workspace.project.target.name, &workspace.connection.setup);
    if args.format == Format::Text {
        ui.print(target_line(target, setup).and("\n\n"))?;
    }

    let mut rows = match &workspace.connection.cluster {
        Some(cluster) => examine(&workspace, cluster).await,
        None => {
            vec![Row::ok("Runner", "built in for streaming; Java jobs need Hadoop here".into())]
        }
    };
    let is_healthy = |rows: &[Row]| rows.iter().all(|row| row.status != Status::Error);
    if args.run && is_healthy(&rows) {
        ui.status("Running a tiny job...");
        let result = run_trial(&workspace, &folder).await;
        let removed = workspace.connection.fs.delete(&folder).await;
        match result {
            Ok(detail) => rows.push(Row::new("Trial job", removed.map(|()| detail))),
            Err(errors) => rows.extend(errors.into_iter().map(|it| Row::new("Trial job", Err(it)))),
        }
    }
    match args.format {
        Format::Text => ui.print(as_text(&rows))?,
        Format::Json => ui.json(&json!({
            "target": target, "user": setup.user, "ok": is_healthy(&rows), "checks": rows,
        }))?,
    }
    if is_healthy(&rows) { Ok(()) } else { Err(CommandError::Reported) }
}

/// Replaces the project's jobs with one that works in the returned folder.
fn swap_in_trial(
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
        "input": crate::hadoop::glob::escape(folder.join("in").as_str()),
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

/// Reaches each service, and then runs the checks that `plan` would.
async fn examine(workspace: &Workspace, cluster: &Cluster) -> Vec<Row> {
    let Workspace { connection, project, .. } = workspace;
    let (setup, yarn) = (&*connection.setup, &cluster.yarn);
    let at = |addresses: Vec<String>, version: Option<String>| {
        let version = version.map(|version| format!(", Hadoop {version}")).unwrap_or_default();
        format!("{}{version}", addresses.join(", "))
    };
    let hdfs = async {
        connection.fs.status(&FsPath::root()).await?;
        let version = name_node_says(&cluster.hdfs, "NameNodeInfo", "SoftwareVersion").await;
        Ok::<_, Diagnostic>(at(cluster.hdfs.service().addresses(), version))
    };
    let resource_manager = async {
        let version = yarn.version().await?;
        // Tells whether it takes jobs from this user over REST, and leaves no trace.
        yarn.new_application().await?;
        Ok::<_, Diagnostic>(at(yarn.resource_manager().addresses(), Some(version)))
    };
    let (hdfs, resource_manager, history) =
        tokio::join!(hdfs, resource_manager, yarn.history_version());
    let is_reached = hdfs.is_ok() && resource_manager.is_ok();
    let method = match cluster.auth {
        Auth::Simple => "by name alone",
        Auth::Kerberos => "by Kerberos",
        Auth::Basic => "by password",
    };
    let history = match yarn.history_server().zip(history) {
        Some((server, Ok(version))) => Ok(at(server.addresses(), Some(version))),
        Some((_, Err(error))) => Err(error.message),
        None => Err("the target names none".to_owned()),
    };
    let history = history.map_err(|problem| {
        Diagnostic::warning("no-history-server", problem)
            .with_help("jobs still run, but show no counters")
    });
    let mut rows = vec![
        Row::ok("Identity", format!("{}, {method}", setup.user)),
        Row::new("HDFS", hdfs),
        Row::new("ResourceManager", resource_manager),
        Row::new("History server", history),
    ];
    let jobs = project.jobs.iter().filter(|_| is_reached).collect_vec();
    let Ok(Some(facts)) = ClusterFacts::observe(connection, &jobs).await else {
        return rows;
    };
    if let Some(nodes) = facts.nodes.as_ref().filter(|nodes| nodes.live > 0) {
        let java = facts.java.map(|release| format!(", Java {release}")).unwrap_or_default();
        rows.push(Row::ok("Nodes", format!("{} live{java}", units::number(nodes.live))));
    }
    if let Some(scheduler) = &facts.scheduler {
        let open = scheduler.queues.iter().filter(|queue| queue.is_leaf && !queue.is_stopped);
        rows.push(Row::ok("Queues", open.map(|queue| &queue.path).join(", ")));
    }
    for job in jobs {
        let (project, artifacts) = (&*project.name, &*workspace.library.load(job));
        let subject = Subject { project, job, artifacts, setup, cluster: Some(&facts), runs: true };
        rows.extend(check::check(&[subject]).into_iter().map(Row::from));
    }
    rows
}

async fn run_trial(workspace: &Workspace, folder: &FsPath) -> Result<String, Diagnostics> {
    let fs = &workspace.connection.fs;
    let failed = |message: String| Diagnostic::error("trial-failed", message);
    fs.create_dirs(folder, Some(uploads::PRIVATE)).await?;
    let input = Content::Bytes(Bytes::from_static(TRIAL_INPUT.as_bytes()));
    fs.create_file(&folder.join("in"), input, CreateOptions::default()).await?;
    let (plan, _) =
        workspace.plan(&PlanOptions { selected: vec![0], ..PlanOptions::default() }).await?;
    let (events, _unread) = tokio::sync::mpsc::unbounded_channel();
    let start = std::time::Instant::now();
    match workspace.apply(&plan, &ApplyOptions::default(), &events).await.pop() {
        Some(Outcome::Published { run, .. }) => {
            let output = fs.read(&folder.join("out/part-00000")).await?;
            if output.as_deref() != Some(TRIAL_OUTPUT.as_bytes()) {
                return Err(failed(format!("{run} succeeded, but its output is wrong")).into());
            }
            Ok(format!("{run} gave the right output in {}", units::duration(start.elapsed())))
        }
        Some(Outcome::RunFailed { run, reason, report }) => {
            let (summary, help) = report.cause.map_or((reason, None), |it| (it.summary, it.help));
            let mut finding = failed(format!("{run} failed: {summary}"));
            finding.help = help;
            Err(finding.into())
        }
        Some(Outcome::Error(errors)) => Err(errors),
        Some(Outcome::Refused(why) | Outcome::Waiting(why) | Outcome::Skipped(why)) => {
            Err(failed(why).into())
        }
        _ => Err(failed("the job did not run".to_owned()).into()),
    }
}

fn as_text(rows: &[Row]) -> Text {
    let mut table = Table::default();
    for Row { name, status, detail, help } in rows {
        let status = match status {
            Status::Ok => Text::styled(GOOD, "ok"),
            Status::Warning => Text::styled(CHANGED, "warning"),
            Status::Error => Text::styled(BAD, "error"),
        };
        table.row([status, name.into(), detail.into()]);
        if let Some(help) = help {
            table.row([
                Text::default(),
                Text::default(),
                Text::styled(PENDING, "help: ").and(help),
            ]);
        }
    }
    table.into()
}
